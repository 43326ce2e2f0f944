//! `printf`, `assert`, `malloc` and `free`.

use super::printf::{self, Arguments};
use super::runner::{LaneTrap, Runner, Step};
use crate::TrapKind;
use crate::code::{Builtin, End};
use crate::lanes;
use crate::registers::Active;

/// A longer string is cut here.
const MAX_STRING_BYTES: usize = 1 << 20;

/// One thread's view of memory.
struct Thread<'t, 'r, 'a> {
    runner: &'t mut Runner<'r, 'a>,
    active: &'t Active,
    lane: usize,
    /// The next of `printf`'s arguments.
    cursor: u64,
}

impl Arguments for Thread<'_, '_, '_> {
    type Error = LaneTrap;

    fn next(&mut self, size: u8) -> Step<u64> {
        let address = self
            .cursor
            .wrapping_add(self.cursor.wrapping_neg() % u64::from(size));
        self.cursor = address.wrapping_add(size.into());
        self.runner
            .read_value(address, size, self.lane, self.active)
    }

    fn string(&mut self, address: u64, limit: usize) -> Step<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < limit.min(MAX_STRING_BYTES) {
            match self.runner.read_value(
                address.wrapping_add(text.len() as u64),
                1,
                self.lane,
                self.active,
            )? {
                0 => break,
                byte => text.push(byte as u8),
            }
        }
        Ok(text)
    }
}

impl Thread<'_, '_, '_> {
    fn text(&mut self, address: u64) -> Step<String> {
        Ok(String::from_utf8_lossy(&self.string(address, usize::MAX)?).into_owned())
    }

    fn call(&mut self, builtin: Builtin, argument: impl Fn(usize) -> u64) -> Step<u64> {
        let (device, first) = (self.runner.worker.grid.launch.device, argument(0));
        let trap = match builtin {
            Builtin::Printf if first == 0 => return Ok(u64::MAX),
            Builtin::Printf => {
                self.cursor = argument(1);
                let (text, count) = printf::format(&self.string(first, usize::MAX)?, self)?;
                device.print(&text);
                return Ok(count);
            }
            Builtin::Malloc => return Ok(device.malloc(first).unwrap_or(0)),
            Builtin::Free if first == 0 || device.free(first) => return Ok(0),
            Builtin::Free => TrapKind::BadFree(first),
            Builtin::Assert => TrapKind::Assert {
                condition: self.text(first)?,
                file: self.text(argument(1))?,
                line: argument(2) as u32,
                function: self.text(argument(3))?,
            },
        };
        Err(LaneTrap::new(trap, self.lane))
    }
}

impl Runner<'_, '_> {
    /// # Safety
    ///
    /// `call` must belong to the function whose registers `active` holds.
    pub unsafe fn call_builtin(&mut self, builtin: Builtin, call: &End, active: &Active) -> Step {
        for lane in lanes::each(active.lanes) {
            // SAFETY: arguments are 64-bit registers.
            let argument =
                |number: usize| unsafe { active.file.get(call.inputs[number]).lane(lane) };
            let result = Thread {
                runner: self,
                active,
                lane,
                cursor: 0,
            }
            .call(builtin, argument)?;
            if let Some(&output) = call.outputs.first() {
                // SAFETY: so are results.
                unsafe { active.file.get(output).vary(!0).as_flattened_mut()[lane] = result };
            }
        }
        Ok(())
    }
}
