//! The pool of learnt clauses on the GPU, which tells each thread which of them it could use.
//!
//! This is GpuShareSat's idea: a clause that would have helped a thread a moment ago is likely
//! to help it again, and a GPU can test far more clauses than the threads could watch.

use mini_common::cudarc::driver::CudaSlice;
use mini_common::{Gpu, Kernel, Progress, Result, Source, filled, launch};

use crate::formula::Literal;
use crate::search::{Mailbox, Search};

pub const KERNELS: Source = Source {
    program: env!("CARGO_PKG_NAME"),
    code: include_str!("kernels.cu"),
    options: &[],
};

/// The longest clause that is shared.
const WIDTH: usize = 32;
/// The pool is a ring, in which a new clause takes the oldest one's slot.
const SLOTS: usize = 1 << 14;
const END: u32 = u32::MAX;

pub struct Exchange<'a> {
    gpu: &'a Gpu,
    kernel: Kernel,
    progress: Progress,
    threads: usize,
    literals: usize,
    pool: Vec<u32>,
    /// For each slot, a bit for each thread that has had its clause.
    holders: Vec<u32>,
    wanted: Vec<u32>,
    device_pool: CudaSlice<u32>,
    device_falsified: CudaSlice<u32>,
    device_wanted: CudaSlice<u32>,
    /// How many clauses have entered the pool.
    pub shared: usize,
}

impl<'a> Exchange<'a> {
    pub fn new(gpu: &'a Gpu, variables: usize, threads: usize) -> Result<Self> {
        let progress = Progress::new(gpu)?;
        let kernel = Kernel::new(gpu, &gpu.load(&KERNELS)?, "test_clauses", 16)?;
        let literals = 2 * variables;
        let words = SLOTS * (WIDTH + 1) + threads * literals;
        gpu.require("the shared clauses", 4 * words as u64)?;
        Ok(Self {
            gpu,
            kernel,
            progress,
            threads,
            literals,
            pool: filled("the shared clauses", SLOTS * WIDTH, END)?,
            holders: filled("the shared clauses", SLOTS, 0)?,
            wanted: filled("the shared clauses", SLOTS, 0)?,
            device_pool: gpu.zeros("the shared clauses", SLOTS * WIDTH)?,
            device_falsified: gpu.zeros("the assignments", threads * literals)?,
            device_wanted: gpu.zeros("the tests' results", SLOTS)?,
            shared: 0,
        })
    }

    /// Takes the threads' last round, and starts testing it. The threads can go on meanwhile.
    pub fn start(&mut self, searches: &mut [Search]) -> Result<()> {
        let first_new = self.shared;
        for (thread, search) in searches.iter_mut().enumerate() {
            self.take_clauses(thread, &mut search.mailbox);
            let mut words = self.device_falsified.slice_mut(thread * self.literals..);
            self.gpu
                .write("the assignments", &search.mailbox.falsified, &mut words)?;
        }
        let (start, count) = (first_new % SLOTS, (self.shared - first_new).min(SLOTS));
        let wrapped = (start + count).saturating_sub(SLOTS);
        for slots in [start..start + count - wrapped, 0..wrapped] {
            let span = slots.start * WIDTH..slots.end * WIDTH;
            let mut words = self.device_pool.slice_mut(span.start..);
            self.gpu
                .write("the shared clauses", &self.pool[span], &mut words)?;
        }

        let [clauses, width, threads, literals] =
            [self.shared.min(SLOTS), WIDTH, self.threads, self.literals].map(|size| size as u32);
        // SAFETY: the buffers have these sizes, and the first `clauses` slots hold literals of
        // the formula.
        unsafe {
            launch!(
                self.gpu,
                self.kernel,
                clauses,
                &clauses,
                &width,
                &self.device_pool,
                &threads,
                &literals,
                &self.device_falsified,
                &mut self.device_wanted,
                self.progress.argument(),
            )
        }?;
        self.progress.show("clause tests");
        Ok(())
    }

    /// Waits for the tests, and posts each clause to the threads that want it.
    pub fn finish(&mut self, searches: &mut [Search]) -> Result<()> {
        self.gpu
            .read("the clause tests", &self.device_wanted, &mut self.wanted)?;
        for (slot, words) in self.pool.chunks(WIDTH).enumerate().take(self.shared) {
            let takers = self.wanted[slot] & !self.holders[slot];
            if takers == 0 {
                continue;
            }
            self.holders[slot] |= takers;
            let words = words.iter().copied().take_while(|&word| word != END);
            let clause: Vec<_> = words.map(Literal).collect();
            for (thread, search) in searches.iter_mut().enumerate() {
                if takers >> thread & 1 == 1 {
                    search.mailbox.imports.push(&clause);
                }
            }
        }
        Ok(())
    }

    fn take_clauses(&mut self, thread: usize, mailbox: &mut Mailbox) {
        let learnt = std::mem::take(&mut mailbox.learnt);
        for clause in learnt.iter().filter(|clause| clause.len() <= WIDTH) {
            let slot = self.shared % SLOTS;
            for (i, word) in self.pool[slot * WIDTH..][..WIDTH].iter_mut().enumerate() {
                *word = clause.get(i).map_or(END, |literal| literal.0);
            }
            self.holders[slot] = 1 << thread;
            self.shared += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::formula::{Clauses, Formula};

    /// The loader reads its path only at the start, so the test runs itself again.
    #[test]
    fn a_thread_gets_just_the_clauses_that_would_have_helped() {
        if std::env::var_os("ON_VIRTUAL_GPU").is_none() {
            let workload = testkit::Workload::new("mini-sat");
            let mut again = workload.command(std::env::current_exe().unwrap());
            let report = testkit::succeed(again.arg("exchange::").env("ON_VIRTUAL_GPU", "1"));
            return assert!(report.contains("1 passed"), "{report}");
        }
        let literal = |number: i32| Literal::new(number.unsigned_abs() as usize - 1, number > 0);
        let literals = |numbers: &[i32]| numbers.iter().copied().map(literal).collect::<Vec<_>>();
        let formula = Formula {
            variables: 6,
            clauses: Clauses::default(),
        };
        let mut searches = [0, 1].map(|seed| Search::new(&formula, 64, seed).unwrap());
        for (bit, assignment) in [(0, [1, 2, 3]), (31, [1, -2, 4])] {
            for made_true in literals(&assignment) {
                searches
                    .iter_mut()
                    .for_each(|s| s.mailbox.falsified[(!made_true).index()] |= 1 << bit);
            }
        }
        let helpful: [&[i32]; 4] = [&[-1, -2, -3], &[-1, 5, -3], &[6, 2, -4], &[5]];
        let idle: [&[i32]; 3] = [&[-1, 5, 6], &[1, -2, -3], &[-3, -4, 5]];
        for clause in idle.iter().chain(&helpful) {
            searches[0].mailbox.learnt.push(&literals(clause));
        }

        let gpu = Gpu::open(&crate::Arguments::parse_from(["", "-"]).options, 0).unwrap();
        let mut exchange = Exchange::new(&gpu, 6, 2).unwrap();
        for _ in 0..2 {
            exchange.start(&mut searches).unwrap();
            exchange.finish(&mut searches).unwrap();
        }
        let imports = |thread: usize| searches[thread].mailbox.imports.iter().collect::<Vec<_>>();
        assert!(imports(0).is_empty());
        assert_eq!(imports(1), helpful.map(literals));
    }
}
