//! Runs one operation for a strand's lanes.

use std::sync::OnceLock;
use std::sync::atomic::{self, Ordering};
use std::time::Instant;

use super::runner::{LaneTrap, Runner, Step};
use crate::code::{Action, OUTLIVES_BLOCK, Op, Special};
use crate::lanes::{self, LANES, Mask, WARP};
use crate::registers::{self, Active, Class, Lane, Line, Register};
use crate::{TrapKind, window};

impl Active {
    #[inline(always)]
    pub fn keep_for(&self, op: &Op) -> Mask {
        if op.hazards & OUTLIVES_BLOCK == 0 {
            0
        } else {
            self.keep
        }
    }
}

impl Runner<'_, '_> {
    /// # Safety
    ///
    /// `op` must belong to the function whose registers `active` holds. The same goes for every
    /// unsafe method that this one calls.
    #[inline(always)]
    pub unsafe fn execute(&mut self, op: &Op, active: &Active) -> Step {
        // SAFETY: lowering gave each action operands of the classes that it uses.
        unsafe {
            // Most operations are these, and a test is much quicker than a jump through a table.
            let Action::Compute {
                run,
                class,
                subnormals,
                ..
            } = op.action
            else {
                return self.execute_other(op, active);
            };
            self.worker.flushing.require(subnormals);
            self.write(op, active, class, |_, out| Ok(run(out, &op.inputs, active)))
        }
    }

    #[inline(never)]
    unsafe fn execute_other(&mut self, op: &Op, active: &Active) -> Step {
        // SAFETY: as above.
        unsafe {
            match &op.action {
                Action::Compute { .. } => unreachable!("the caller runs these"),
                &Action::Read(special) => {
                    self.write(op, active, special.class(), |this, out| {
                        this.read_special(special, out, active)
                    })?;
                }
                Action::Load(transfer, run) => {
                    self.transfer::<false>(op, transfer, *run, active)?
                }
                Action::Store(transfer, run) => {
                    self.transfer::<true>(op, transfer, *run, active)?
                }
                Action::Atomic(transfer, combine) => self.atomic(op, transfer, *combine, active)?,
                &Action::Allocate { align } => {
                    let sizes = active.file.get(op.inputs.all[0]);
                    let most = lanes::each(active.lanes)
                        .map(|lane| sizes.lane(lane))
                        .fold(0, u64::max);
                    let top = self.group.frames[active.frame].local.end;
                    let part = self.reserve_stack(top, most, align, active.lanes)?;
                    self.group.frames[active.frame].local.end = part.end;
                    self.write(op, active, Class::B64, |_, out| {
                        Ok(fill(out, u64::from(part.start)))
                    })?;
                }
                Action::CheckDivisor => {
                    let by_zero = active.file.get(op.inputs.all[0]).mask() & active.lanes;
                    if by_zero != 0 {
                        self.note_division(lanes::first(by_zero), active.frame as u32, op.location);
                    }
                }
                Action::CheckWarps => {
                    if lanes::warps(active.lanes).any(|(_, bits)| bits != u32::MAX) {
                        let what = "tensor instruction that only part of a warp reaches";
                        let kind = TrapKind::Unsupported(what.into());
                        return Err(LaneTrap::new(kind, lanes::first(active.lanes)));
                    }
                }
                Action::Sample => self.sample(op, active)?,
                Action::Fence => atomic::fence(Ordering::SeqCst),
                Action::Sleep => self.note_poll(true),
            }
        }
        Ok(())
    }

    /// Has `produce` fill the output: directly if nothing there is still needed, and otherwise by
    /// way of the scratch register. It returns whether the result is uniform.
    #[inline(always)]
    unsafe fn write(
        &mut self,
        op: &Op,
        active: &Active,
        class: Class,
        produce: impl Fn(&Self, &mut [Line]) -> Step<bool>,
    ) -> Step {
        let output = active.file.get(op.outputs.all[0]);
        // SAFETY: the output is of this class, and the scratch register fits any.
        unsafe {
            if op.hazards & active.hazards == 0 {
                output.set_uniform(produce(self, output.lines(class))?);
            } else {
                let scratch = Register::within(&mut self.worker.scratch);
                scratch.set_uniform(produce(self, scratch.lines(class))?);
                let keep = active.keep_for(op);
                self.worker.grid.merges[class as usize](output, scratch, active.lanes, keep);
            }
        }
        Ok(())
    }

    /// Returns whether the value is uniform.
    #[inline(never)]
    fn read_special(&self, special: Special, out: &mut [Line], active: &Active) -> Step<bool> {
        let (grid, group) = (self.worker.grid, &*self.group);
        let mut varying = |values: &[u32; LANES]| {
            registers::as_warps(out)
                .as_flattened_mut()
                .copy_from_slice(values);
            Ok(false)
        };
        let uniform: u64 = match special {
            Special::Thread(axis) if grid.launch.block[usize::from(axis)] == 1 => 0,
            Special::Thread(axis) => {
                return varying(&grid.thread_indices[group.number][usize::from(axis)]);
            }
            Special::Rank => {
                return varying(&std::array::from_fn(|lane| {
                    (group.number * LANES + lane) as u32
                }));
            }
            Special::ActiveMask => {
                return varying(&std::array::from_fn(|lane| {
                    lanes::in_warp(active.lanes, lane / WARP)
                }));
            }
            Special::Received => return varying(&group.exchange.received),
            Special::ReceivedFlag => return varying(&group.exchange.flags),
            Special::BlockSize(axis) => grid.launch.block[usize::from(axis)].into(),
            Special::Block(axis) => self.block.index[usize::from(axis)].into(),
            Special::GridSize(axis) => grid.launch.grid[usize::from(axis)].into(),
            Special::Nanoseconds => {
                static EPOCH: OnceLock<Instant> = OnceLock::new();
                EPOCH.get_or_init(Instant::now).elapsed().as_nanos() as u64
            }
            Special::GridWorkspace if grid.launch.cooperative => window::GRID_WORKSPACE,
            Special::GridWorkspace => 0,
            Special::Parameter { offset, .. } => grid.parameter_word(offset as usize),
            Special::Frame => group.frames[active.frame].local.start.into(),
            Special::Shared(id) => match grid
                .footprint
                .shared_offsets
                .iter()
                .find(|(known, _)| *known == id)
            {
                Some(&(_, offset)) => offset.into(),
                None => {
                    let what = "shared variable in a function whose address another kernel took";
                    return Err(LaneTrap::new(
                        TrapKind::Unsupported(what.into()),
                        lanes::first(active.lanes),
                    ));
                }
            },
            Special::DynamicShared => grid.footprint.dynamic_shared.into(),
            Special::DynamicSharedSize => grid.launch.dynamic_shared.into(),
        };
        Ok(match special.class() {
            Class::B64 => fill(out, uniform),
            _ => fill(out, uniform as u32),
        })
    }
}

/// Writes a uniform value, and says so.
fn fill<T: Lane>(out: &mut [Line], value: T) -> bool {
    registers::as_warps(out)[0] = [value; WARP];
    true
}
