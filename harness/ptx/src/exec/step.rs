//! Runs one operation for a strand's lanes.

use std::sync::OnceLock;
use std::sync::atomic::{self, Ordering};
use std::time::Instant;

use super::runner::{Fault, Runner, Step};
use crate::code::{Action, Op, Special};
use crate::lanes::{self, LANES, Mask, WARP};
use crate::registers::{self, Class, File, Line, Register};
use crate::{TrapKind, window};

/// The running lanes, and their registers.
pub struct Active {
    pub file: File,
    pub frame: usize,
    pub lanes: Mask,
    /// The frame's other lanes, whose registers must survive.
    pub keep: Mask,
}

impl Active {
    #[inline(always)]
    pub fn keep_for(&self, op: &Op) -> Mask {
        if op.temporary { 0 } else { self.keep }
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
            match &op.action {
                &Action::Compute { run, class, .. } => {
                    let out = self.output(op, active);
                    out.set_uniform(run(
                        out.lines(class),
                        &op.inputs,
                        &active.file,
                        active.lanes,
                    ));
                    self.commit(op, active, class);
                }
                &Action::Read(special) => {
                    let out = self.output(op, active);
                    out.set_uniform(self.read_special(
                        special,
                        out.lines(special.class()),
                        active,
                    )?);
                    self.commit(op, active, special.class());
                }
                Action::Load(transfer, run) => {
                    self.transfer::<false>(op, transfer, *run, active)?
                }
                Action::Store(transfer, run) => {
                    self.transfer::<true>(op, transfer, *run, active)?
                }
                Action::Atomic(transfer, combine) => self.atomic(op, transfer, *combine, active)?,
                Action::Fence => atomic::fence(Ordering::SeqCst),
                Action::Sleep => self.note_poll(true),
            }
        }
        Ok(())
    }

    /// Where to compute a result: in its register, if nothing there is still needed.
    #[inline(always)]
    fn output(&mut self, op: &Op, active: &Active) -> Register {
        if op.in_place || active.keep_for(op) != 0 {
            return Register::within(&mut self.worker.scratch);
        }
        active.file.get(op.outputs.all[0])
    }

    #[inline(always)]
    unsafe fn commit(&mut self, op: &Op, active: &Active, class: Class) {
        let keep = active.keep_for(op);
        if op.in_place || keep != 0 {
            let (to, from) = (
                active.file.get(op.outputs.all[0]),
                Register::within(&mut self.worker.scratch),
            );
            // SAFETY: the scratch register holds a result of the output's class.
            unsafe { self.worker.grid.merges[class as usize](to, from, active.lanes, keep) };
        }
    }

    /// Returns whether the value is uniform.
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
                    return Err(Fault::new(
                        TrapKind::Unsupported(what.into()),
                        lanes::first(active.lanes),
                    ));
                }
            },
            Special::DynamicShared => grid.footprint.dynamic_shared.into(),
            Special::DynamicSharedSize => grid.launch.dynamic_shared.into(),
        };
        match special.class() {
            Class::B64 => registers::as_warps(out)[0] = [uniform; WARP],
            _ => registers::as_warps(out)[0] = [uniform as u32; WARP],
        }
        Ok(true)
    }
}
