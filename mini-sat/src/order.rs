//! Which variable to decide next: the one that was most active in recent conflicts.

const DECAY: f64 = 0.95;
const ABSENT: u32 = u32::MAX;

/// A binary heap that knows where each variable is.
pub struct Order {
    activity: Vec<f64>,
    increment: f64,
    heap: Vec<u32>,
    place: Vec<u32>,
}

impl Order {
    /// Each `seed` gives another first order.
    pub fn new(variables: usize, seed: u64) -> Self {
        let jitter = |variable| (variable as u64 * seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut order = Self {
            activity: (0..variables).map(|v| jitter(v) as f64 * 1e-25).collect(),
            increment: 1.0,
            heap: Vec::with_capacity(variables),
            place: vec![ABSENT; variables],
        };
        (0..variables).for_each(|variable| order.insert(variable));
        order
    }

    pub fn insert(&mut self, variable: usize) {
        if self.place[variable] == ABSENT {
            self.heap.push(variable as u32);
            self.rise(self.heap.len() - 1, variable as u32);
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let top = *self.heap.first()? as usize;
        let last = self.heap.pop()?;
        if !self.heap.is_empty() {
            self.sink(last);
        }
        self.place[top] = ABSENT;
        Some(top)
    }

    pub fn bump(&mut self, variable: usize) {
        self.activity[variable] += self.increment;
        if self.place[variable] != ABSENT {
            self.rise(self.place[variable] as usize, variable as u32);
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > 1e100 {
            self.activity
                .iter_mut()
                .for_each(|activity| *activity *= 1e-100);
            self.increment *= 1e-100;
        }
    }

    fn rise(&mut self, mut hole: usize, variable: u32) {
        while hole > 0 && self.outranks(variable, self.heap[(hole - 1) / 2]) {
            self.put(hole, self.heap[(hole - 1) / 2]);
            hole = (hole - 1) / 2;
        }
        self.put(hole, variable);
    }

    fn sink(&mut self, variable: u32) {
        let mut hole = 0;
        while let Some(&left) = self.heap.get(2 * hole + 1) {
            let right = self.heap.get(2 * hole + 2);
            let child = 2 * hole + 1 + usize::from(right.is_some_and(|&r| self.outranks(r, left)));
            if !self.outranks(self.heap[child], variable) {
                break;
            }
            self.put(hole, self.heap[child]);
            hole = child;
        }
        self.put(hole, variable);
    }

    fn outranks(&self, a: u32, b: u32) -> bool {
        self.activity[a as usize] > self.activity[b as usize]
    }

    fn put(&mut self, place: usize, variable: u32) {
        self.heap[place] = variable;
        self.place[variable as usize] = place as u32;
    }
}
