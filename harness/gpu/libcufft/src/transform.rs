//! A batch of transforms: its shape, how its data is laid out, and the arithmetic.
//!
//! The data goes into the plan's work area, is transformed there a line at a time, and then goes
//! out. So no layout, in place or not, can overwrite input that is still needed.

use std::sync::{LazyLock, Mutex};

use rustfft::{FftDirection, FftPlannerScalar};
use shakedown_cuda::Lock;
use shakedown_cuda::types::Address;
use shakedown_routines::{Access, Array, Memory, Stopped, Type, Value};

use crate::status::{Result, Status};

/// Counts or steps for the batch and three axes, of which the last varies fastest.
type Axes = [usize; 4];

const LAST: usize = 3;

/// The tables of a longer line are too large to keep between transforms.
const KEPT_LENGTH: usize = 1 << 16;

/// How one side's elements lie, in the terms of `cufftPlanMany`.
pub struct Embedding {
    pub sizes: Vec<i64>,
    pub stride: i64,
    pub distance: i64,
}

#[derive(Clone, Copy)]
pub struct Transform {
    /// These are the input's and the output's.
    pub types: [Type; 2],
    sizes: Axes,
    /// With none, the layout is packed.
    steps: Option<[Axes; 2]>,
}

impl Transform {
    pub fn new(
        types: [Type; 2],
        sizes: &[i64],
        batch: i64,
        layout: Option<[Embedding; 2]>,
    ) -> Result<Self> {
        let all = || sizes.iter().chain([&batch]);
        let bytes = all().try_fold(size_of::<Value>() as i64, |bytes, &size| {
            bytes.checked_mul(size)
        });
        Status::InvalidSize.unless(all().all(|&size| size > 0) && bytes.is_some())?;
        let mut transform = Self {
            types,
            sizes: axes(batch, sizes),
            steps: None,
        };
        if let Some([input, output]) = layout {
            transform.steps = Some([input.steps()?, output.steps()?]);
        }
        Ok(transform)
    }

    pub fn complex_type(&self) -> Type {
        self.types[usize::from(!self.types[0].is_complex())]
    }

    /// Of a real transform's last axis, only the half that is not redundant is kept.
    fn complex_sizes(&self) -> Axes {
        let mut sizes = self.sizes;
        if self.types[0] != self.types[1] {
            sizes[LAST] = sizes[LAST] / 2 + 1;
        }
        sizes
    }

    pub fn work_bytes(&self) -> usize {
        self.complex_sizes().iter().product::<usize>() * self.complex_type().size()
    }

    fn side<'a>(
        &self,
        memory: &'a Memory,
        ends: [Address; 2],
        side: usize,
    ) -> std::result::Result<Grid<'a>, Stopped> {
        let (kind, complex) = (self.types[side], self.complex_sizes());
        let sizes = if kind.is_complex() {
            complex
        } else {
            self.sizes
        };
        let mut room = sizes;
        if !kind.is_complex() && ends[0] == ends[1] {
            room[LAST] = 2 * complex[LAST];
        }
        let steps = self.steps.map_or(packed(room), |steps| steps[side]);
        Grid::open(
            memory,
            ends[side],
            kind,
            sizes,
            steps,
            [Access::Read, Access::Write][side],
        )
    }

    pub fn run(
        &self,
        memory: &Memory,
        ends: [Address; 2],
        work: Address,
        direction: FftDirection,
    ) -> std::result::Result<(), Stopped> {
        // Transforms take turns, since a plan's streams would share its work area.
        static PLANNER: LazyLock<Mutex<FftPlannerScalar<f64>>> =
            LazyLock::new(|| FftPlannerScalar::new().into());
        let mut planner = PLANNER.locked();
        let (input, output) = (self.side(memory, ends, 0)?, self.side(memory, ends, 1)?);
        let sizes = self.complex_sizes();
        let work = Grid::open(
            memory,
            work,
            self.complex_type(),
            sizes,
            packed(sizes),
            Access::Write,
        )?;

        let mut pass = |from: &Grid, to: &Grid, axis: usize| {
            let length = self.sizes[axis];
            let fft = match length {
                ..=KEPT_LENGTH => planner.plan_fft(length, direction),
                _ => FftPlannerScalar::new().plan_fft(length, direction),
            };
            let mut line = vec![Value::ZERO; length];
            let mut scratch = vec![Value::ZERO; fft.get_inplace_scratch_len()];
            for start in from.lines(axis) {
                let given = from.sizes[axis];
                from.read(start, axis, &mut line[..given]);
                for at in given..length {
                    line[at] = line[length - at].conj();
                }
                fft.process_with_scratch(&mut line, &mut scratch);
                to.write(start, axis, &line[..to.sizes[axis]]);
            }
        };
        let outer = (1..LAST).filter(|&axis| self.sizes[axis] > 1);
        if self.types[1].is_complex() {
            pass(&input, &work, LAST);
            outer.for_each(|axis| pass(&work, &work, axis));
            work.copy_to(&output);
        } else {
            input.copy_to(&work);
            outer.for_each(|axis| pass(&work, &work, axis));
            pass(&work, &output, LAST);
        }
        Ok(())
    }
}

impl Embedding {
    fn steps(&self) -> Result<Axes> {
        // The first size is no part of any step, and programs leave it unset.
        let inner = &self.sizes[1..];
        Status::InvalidValue.unless(self.stride > 0 && self.distance >= 0)?;
        Status::InvalidSize.unless(inner.iter().all(|&size| size > 0))?;
        let mut steps =
            packed(axes(1, inner)).map(|step| step.saturating_mul(self.stride as usize));
        steps[0] = self.distance as usize;
        Ok(steps)
    }
}

/// Axes that a transform lacks have one element.
fn axes(batch: i64, sizes: &[i64]) -> Axes {
    let mut axes = [batch, 1, 1, 1];
    axes[4 - sizes.len()..].copy_from_slice(sizes);
    axes.map(|size| size as usize)
}

fn packed([_, x, y, z]: Axes) -> Axes {
    let plane = y.saturating_mul(z);
    [x.saturating_mul(plane), plane, z, 1]
}

struct Grid<'a> {
    array: Array<'a>,
    sizes: Axes,
    steps: Axes,
}

impl<'a> Grid<'a> {
    fn open(
        memory: &'a Memory,
        address: Address,
        kind: Type,
        sizes: Axes,
        steps: Axes,
        access: Access,
    ) -> std::result::Result<Self, Stopped> {
        let extents = (0..4).map(|axis| (sizes[axis] - 1).saturating_mul(steps[axis]));
        let array = memory.array(
            address,
            kind,
            extents.fold(1, usize::saturating_add),
            access,
        )?;
        Ok(Self {
            array,
            sizes,
            steps,
        })
    }

    /// Where each line along `axis` starts.
    fn lines(&self, axis: usize) -> impl Iterator<Item = Axes> + use<> {
        let mut counts = self.sizes;
        counts[axis] = 1;
        let steps = packed(counts);
        (0..counts.iter().product())
            .map(move |line: usize| [0, 1, 2, 3].map(|axis| line / steps[axis] % counts[axis]))
    }

    fn indices(&self, start: Axes, axis: usize) -> impl Iterator<Item = usize> {
        let first: usize = (0..4).map(|axis| start[axis] * self.steps[axis]).sum();
        (0..self.sizes[axis]).map(move |at| first + at * self.steps[axis])
    }

    fn read(&self, start: Axes, axis: usize, line: &mut [Value]) {
        for (index, value) in self.indices(start, axis).zip(line) {
            *value = self.array.get(index);
        }
    }

    fn write(&self, start: Axes, axis: usize, line: &[Value]) {
        for (index, &value) in self.indices(start, axis).zip(line) {
            self.array.set(index, value);
        }
    }

    fn copy_to(&self, other: &Self) {
        for start in self.lines(LAST) {
            for (from, to) in self.indices(start, LAST).zip(other.indices(start, LAST)) {
                other.array.set(to, self.array.get(from));
            }
        }
    }
}
