//! Calls and returns.

use std::{mem, ptr};

use super::group::{Frame, Strand};
use super::runner::{LaneTrap, Runner, Step};
use super::worker::grow;
use crate::alu::Subnormals;
use crate::code::Control;
use crate::lanes::{self, Mask};
use crate::registers::{Active, Class, File, Line, Reg};
use crate::{TrapKind, window};

const MAX_DEPTH: u32 = 2048;

impl Runner<'_, '_> {
    /// Returns the strand at the function's entry.
    pub fn push_frame(
        &mut self,
        function: usize,
        lanes: Mask,
        caller: Option<(u32, u32)>,
    ) -> Step<Strand> {
        let code = self.worker.grid.kernel.module.code(function);
        let trap = |kind| LaneTrap::new(kind, lanes::first(lanes));
        let (depth, top) = caller.map_or((0, 0), |(frame, _)| {
            let frame = &self.group.frames[frame as usize];
            (frame.depth + 1, frame.local.end)
        });
        if depth > MAX_DEPTH {
            return Err(trap(TrapKind::StackOverflow));
        }
        let local = self.reserve_stack(
            top,
            code.needs.local_bytes.into(),
            code.needs.local_align,
            lanes,
        )?;

        let group = &mut *self.group;
        let number = group.free_frames.pop().unwrap_or(group.frames.len() as u32);
        let strand = Strand {
            lanes,
            frame: number,
            block: 0,
        };
        let mut registers = Vec::new();
        if let Some(frame) = group.frames.get_mut(number as usize) {
            if frame.function == function {
                (frame.lanes, frame.caller, frame.depth, frame.local) =
                    (lanes, caller, depth, local);
                return Ok(strand);
            }
            registers = mem::take(&mut frame.registers);
        }

        grow(&mut registers, code.frame_lines, Line::default()).map_err(trap)?;
        let mut frame = Frame {
            function,
            code,
            registers,
            thread_file: ptr::null_mut(),
            lanes,
            caller,
            depth,
            local,
        };
        let mut active = Active::new(frame.file(), number as usize);
        match group.frames.get_mut(number as usize) {
            Some(slot) => *slot = frame,
            None => group.frames.push(frame),
        }
        active.set_lanes(lanes, lanes);
        for op in &code.prelude {
            // SAFETY: the frame is this function's.
            unsafe { self.execute(op, &active)? };
        }
        Ok(strand)
    }

    /// Gives a kernel's frame the values of the thread prelude, which the worker's first block computes.
    pub fn attach_thread_file(&mut self, strand: Strand) -> Step {
        let (files, number) = (&mut self.worker.thread_files, self.group.number);
        let frame = &mut self.group.frames[strand.frame as usize];
        // A block's groups start in order.
        let is_new = number == files.len();
        if is_new {
            let mut file = Vec::new();
            let grown = grow(&mut file, frame.code.thread_lines, Line::default());
            grown.map_err(|kind| LaneTrap::new(kind, 0))?;
            files.push(file);
        }
        frame.thread_file = files[number].as_mut_ptr();
        if is_new {
            let (code, mut active) = (frame.code, Active::new(frame.file(), strand.frame as usize));
            active.set_lanes(strand.lanes, strand.lanes);
            for op in &code.thread_prelude {
                // SAFETY: the frame and the file are this function's.
                unsafe { self.execute(op, &active)? };
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The arguments must be 64-bit registers of `file`.
    pub unsafe fn call(
        &mut self,
        strand: Strand,
        function: usize,
        arguments: &[Reg],
        file: &File,
    ) -> Step {
        // The function may have yet to be decoded, with its constants.
        self.worker.flushing.require(Subnormals::Keep);
        let module = &self.worker.grid.kernel.module;
        let code = module.code(function);
        // A function that could not be read has no inputs, and says so itself.
        let traps = matches!(code.blocks[0].end.control, Control::Trap(_));
        if module.tables().definition(function).is_kernel
            || code.inputs.len() != arguments.len() && !traps
        {
            let kind = TrapKind::BadCall(window::function_address(function));
            return Err(LaneTrap::new(kind, lanes::first(strand.lanes)));
        }
        self.count_iteration(strand)?;
        let entry = self.push_frame(function, strand.lanes, Some((strand.frame, strand.block)))?;
        let callee = self.group.frames[entry.frame as usize].file();
        let merge = self.worker.grid.merges[Class::B64 as usize];
        for (&to, &from) in code.inputs.iter().zip(arguments) {
            // SAFETY: both are 64-bit registers, of different frames.
            unsafe { merge(callee.get(to), file.get(from), strand.lanes, 0) };
        }
        self.group.make_ready(entry);
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Self::call`].
    pub unsafe fn call_indirect(&mut self, strand: Strand, inputs: &[Reg], file: &File) -> Step {
        let (&target, arguments) = inputs.split_last().expect("the last input is the address");
        // SAFETY: it is a 64-bit register.
        let address_of = |lane| unsafe { file.get(target).lane::<u64>(lane) };
        let functions = self.worker.grid.kernel.module.tables().functions.len();
        let mut rest = strand.lanes;
        while rest != 0 {
            let address = address_of(lanes::first(rest));
            let function = window::function_at(address).filter(|&function| function < functions);
            let function = function
                .ok_or_else(|| LaneTrap::new(TrapKind::BadCall(address), lanes::first(rest)))?;
            let lanes = lanes::filter(rest, |lane| address_of(lane) == address);
            // SAFETY: the caller's promise.
            unsafe { self.call(Strand { lanes, ..strand }, function, arguments, file)? };
            rest &= !lanes;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The results must be 64-bit registers of `file`.
    pub unsafe fn return_from(&mut self, strand: Strand, results: &[Reg], file: &File) {
        let (frame, block) = self
            .group
            .vacate(strand.frame, strand.lanes)
            .expect("a kernel exits instead");
        let caller = &mut self.group.frames[frame as usize];
        let (call, keep) = (
            &caller.code.blocks[block as usize].end,
            caller.lanes & !strand.lanes,
        );
        let (merge, callers) = (self.worker.grid.merges[Class::B64 as usize], caller.file());
        for (&to, &from) in call.outputs.iter().zip(results) {
            // SAFETY: both are 64-bit registers, of different frames.
            unsafe { merge(callers.get(to), file.get(from), strand.lanes, keep) };
        }
        self.group.make_ready(Strand {
            lanes: strand.lanes,
            frame,
            block: call.next[0],
        });
    }
}
