//! One step up the stack, by the call frame information in `.eh_frame`.

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, Encoding, EvaluationResult, Location, Register,
    RegisterRule, UnwindContext, UnwindExpression, UnwindSection, Value,
};

use super::image::{Bytes, Elf, section};
use crate::{Registers, Remote, Stopped};

// DWARF's register numbers.
const RBP: usize = 6;
const RSP: usize = 7;
const RIP: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    registers: [u64; 17],
    origin: Origin,
}

/// How a frame was found.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The thread stopped at this instruction.
    Stop,
    /// A signal came at this instruction, and the frames below are its handler's.
    Signal,
    /// The frame is in the call just before this instruction.
    Call,
    /// The frame seems to be in such a call, but no unwind table says so.
    Guess,
}

impl Frame {
    pub fn innermost(Registers(r): &Registers) -> Self {
        let registers = [
            r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
            r.r12, r.r13, r.r14, r.r15, r.rip,
        ];
        Self {
            registers,
            // In a system call, the instruction pointer is already past it.
            origin: if (r.orig_rax as i64) < 0 {
                Origin::Stop
            } else {
                Origin::Call
            },
        }
    }

    /// An address within the instruction that the frame is executing.
    pub fn address(&self) -> u64 {
        let is_past = matches!(self.origin, Origin::Call | Origin::Guess);
        self.registers[RIP].wrapping_sub(is_past.into())
    }

    pub fn stack(&self) -> Remote {
        Remote(self.registers[RSP])
    }

    pub fn is_guess(&self) -> bool {
        self.origin == Origin::Guess
    }

    pub fn is_signal_return(&self) -> bool {
        self.origin == Origin::Signal
    }

    /// `address` is [`Self::address`] as the linker numbered it.
    pub fn caller(&self, thread: &Stopped, elf: &Elf<'_>, address: u64) -> Option<Self> {
        let (eh_frame_at, eh_frame) = section(elf, ".eh_frame")?;
        let eh_frame = EhFrame::from(eh_frame);
        let mut bases = BaseAddresses::default().set_eh_frame(eh_frame_at);
        let header = section(elf, ".eh_frame_hdr").and_then(|(at, bytes)| {
            bases = bases.clone().set_eh_frame_hdr(at);
            EhFrameHdr::from(bytes).parse(&bases, 8).ok()
        });
        let entry = match header.as_ref().and_then(|header| header.table()) {
            Some(index) => {
                index.fde_for_address(&eh_frame, &bases, address, EhFrame::cie_from_offset)
            }
            None => eh_frame.fde_for_address(&bases, address, EhFrame::cie_from_offset),
        };
        let Ok(entry) = entry else {
            return self.caller_by_frame_pointer(thread);
        };

        let mut context = UnwindContext::new();
        let row = entry.unwind_info_for_address(&eh_frame, &bases, &mut context, address);
        let row = row.ok()?;
        let evaluate = |expression: &UnwindExpression<usize>, start| {
            self.evaluate(
                thread,
                expression.get(&eh_frame).ok()?,
                entry.cie().encoding(),
                start,
            )
        };
        let base = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                self.register(*register)?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(expression) => evaluate(expression, None)?,
        };

        let mut registers = self.registers;
        (registers[RSP], registers[RIP]) = (base, 0);
        for (Register(number), rule) in row.registers() {
            let value = match rule {
                RegisterRule::Offset(offset) => word(thread, base.wrapping_add_signed(*offset)),
                RegisterRule::ValOffset(offset) => Some(base.wrapping_add_signed(*offset)),
                RegisterRule::Register(other) => self.register(*other),
                RegisterRule::Expression(at) => word(thread, evaluate(at, Some(base))?),
                RegisterRule::ValExpression(value) => evaluate(value, Some(base)),
                _ => None,
            };
            if let (Some(slot), Some(value)) = (registers.get_mut(usize::from(*number)), value) {
                *slot = value;
            }
        }
        (registers[RIP] != 0).then_some(Self {
            registers,
            origin: if entry.is_signal_trampoline() {
                Origin::Signal
            } else {
                Origin::Call
            },
        })
    }

    /// Finds the caller of code that has no unwind tables, such as the vDSO's or a JIT compiler's.
    pub fn caller_by_frame_pointer(&self, thread: &Stopped) -> Option<Self> {
        let frame = self.registers[RBP];
        let [outer, address] = thread.read_words(Remote(frame)).ok()?;
        let mut caller = self.returning_to(address, frame.wrapping_add(16));
        caller.registers[RBP] = outer;
        (frame >= self.registers[RSP]).then_some(caller)
    }

    /// Finds the caller after a call through a bad pointer, which pushed only its return address.
    pub fn caller_of_nowhere(&self, thread: &Stopped) -> Option<Self> {
        let top = self.registers[RSP];
        let address = word(thread, top).filter(|_| self.origin == Origin::Stop)?;
        Some(self.returning_to(address, top.wrapping_add(8)))
    }

    fn returning_to(&self, address: u64, stack: u64) -> Self {
        let mut registers = self.registers;
        (registers[RIP], registers[RSP]) = (address, stack);
        Self {
            registers,
            origin: Origin::Guess,
        }
    }

    fn register(&self, Register(number): Register) -> Option<u64> {
        self.registers.get(usize::from(number)).copied()
    }

    fn evaluate(
        &self,
        thread: &Stopped,
        expression: gimli::Expression<Bytes<'_>>,
        encoding: Encoding,
        start: Option<u64>,
    ) -> Option<u64> {
        let mut evaluation = expression.evaluation(encoding);
        evaluation.set_max_iterations(100);
        if let Some(start) = start {
            evaluation.set_initial_value(start);
        }
        let mut step = evaluation.evaluate();
        loop {
            step = match step.ok()? {
                EvaluationResult::RequiresMemory { address, .. } => {
                    evaluation.resume_with_memory(Value::Generic(word(thread, address)?))
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(self.register(register)?))
                }
                EvaluationResult::Complete => break,
                _ => return None,
            };
        }
        match evaluation.as_result().first()?.location {
            Location::Address { address } => Some(address),
            _ => None,
        }
    }
}

fn word(thread: &Stopped, address: u64) -> Option<u64> {
    thread.read_words(Remote(address)).ok().map(|[word]| word)
}
