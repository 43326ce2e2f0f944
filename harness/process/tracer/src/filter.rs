//! The seccomp filter, which lets every call that nobody asked for run at full speed.

use libc::sock_filter;
use libc::{BPF_ABS, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W};
use syscalls::Sysno;

use crate::sys::Position;

/// A system call at which the tracer stops. Arguments are compared in their low 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trap {
    pub(crate) call: Sysno,
    pub(crate) condition: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    Always,
    Equals(Position, u32),
    AnyBit(Position, u32),
    NoBit(Position, u32),
}

impl Trap {
    pub const fn always(call: Sysno) -> Self {
        let condition = Condition::Always;
        Self { call, condition }
    }
}

const AUDIT_ARCH_X86_64: u32 = 0xc000_003e;

// Offsets in `struct seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGS: u32 = 16;

/// Goes before a filter, and fails the calls that no trap can name: those of the 32-bit
/// interfaces, and those that are newer than our table.
pub(crate) fn refuse_unknown_calls() -> [sock_filter; 5] {
    [
        load(ARCH),
        branch(BPF_JEQ, AUDIT_ARCH_X86_64, 0, 2),
        load(NUMBER),
        branch(BPF_JGE, Sysno::last().id() as u32 + 1, 0, 1),
        finish(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ]
}

pub(crate) fn compile(traps: &[Trap]) -> Vec<sock_filter> {
    let mut traps = traps.to_vec();
    traps.sort_unstable_by_key(|trap| (trap.call.id(), trap.condition));
    traps.dedup();

    let mut program = vec![
        load(ARCH),
        branch(BPF_JEQ, AUDIT_ARCH_X86_64, 1, 0),
        finish(libc::SECCOMP_RET_ALLOW),
        load(NUMBER),
        // The tracer refuses this call, whoever has asked to see it.
        branch(BPF_JEQ, Sysno::io_uring_setup.id() as u32, 0, 1),
        finish(libc::SECCOMP_RET_TRACE),
    ];
    let calls: Vec<_> = traps.chunk_by(|a, b| a.call == b.call).collect();
    program.extend(search(&calls));
    program
}

/// Compiles a binary search, since older kernels run the filter on every call of the program.
fn search(calls: &[&[Trap]]) -> Vec<sock_filter> {
    const FEW: usize = 6;
    let number = |same_call: &[Trap]| same_call[0].call.id() as u32;
    let mut program = Vec::new();
    if calls.len() > FEW {
        let (lower, upper) = calls.split_at(calls.len() / 2);
        let among_lower = search(lower);
        program.push(branch(BPF_JGE, number(upper[0]), 0, 1));
        program.push(skip(among_lower.len()));
        program.extend(among_lower);
        program.extend(search(upper));
        return program;
    }
    for same_call in calls {
        let body = decide(same_call);
        let length = u8::try_from(body.len()).expect("one call has few conditions");
        program.push(branch(BPF_JEQ, number(same_call), 0, length));
        program.extend(body);
    }
    program.push(finish(libc::SECCOMP_RET_ALLOW));
    program
}

/// Returns the filter's bytes, as the kernel reads them from memory.
pub(crate) fn encode(program: &[sock_filter]) -> Vec<u8> {
    let bytes = |it: &sock_filter| {
        [
            &it.code.to_ne_bytes()[..],
            &[it.jt, it.jf],
            &it.k.to_ne_bytes(),
        ]
        .concat()
    };
    program.iter().flat_map(bytes).collect()
}

fn decide(same_call: &[Trap]) -> Vec<sock_filter> {
    let stop = finish(libc::SECCOMP_RET_TRACE);
    let mut body = Vec::new();
    for trap in same_call {
        let (arg, test) = match trap.condition {
            Condition::Always => return vec![stop],
            Condition::Equals(Position(arg), value) => (arg, branch(BPF_JEQ, value, 0, 1)),
            Condition::AnyBit(Position(arg), mask) => (arg, branch(BPF_JSET, mask, 0, 1)),
            Condition::NoBit(Position(arg), mask) => (arg, branch(BPF_JSET, mask, 1, 0)),
        };
        body.extend([load(ARGS + 8 * arg as u32), test, stop]);
    }
    body.push(finish(libc::SECCOMP_RET_ALLOW));
    body
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

fn branch(test: u32, operand: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    instruction(BPF_JMP | test | BPF_K, operand, skip_if_true, skip_if_false)
}

fn skip(instructions: usize) -> sock_filter {
    instruction(BPF_JMP | BPF_JA, instructions as u32, 0, 0)
}

fn finish(action: u32) -> sock_filter {
    instruction(BPF_RET | BPF_K, action, 0, 0)
}

fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Runs a filter as the kernel would, and returns its action.
    fn interpret(program: &[sock_filter], call: Sysno, args: [u32; 3]) -> u32 {
        let (mut next, mut loaded) = (0, 0);
        loop {
            let sock_filter { code, jt, jf, k } = program[next];
            let either = |holds| usize::from(if holds { jt } else { jf });
            next += 1;
            match (u32::from(code) & 7, u32::from(code) & 0xf0) {
                (BPF_RET, _) => return k,
                (BPF_LD, _) if k == ARCH => loaded = AUDIT_ARCH_X86_64,
                (BPF_LD, _) if k == NUMBER => loaded = call.id() as u32,
                (BPF_LD, _) => loaded = args[(k - ARGS) as usize / 8],
                (BPF_JMP, BPF_JA) => next += k as usize,
                (BPF_JMP, BPF_JEQ) => next += either(loaded == k),
                (BPF_JMP, BPF_JGE) => next += either(loaded >= k),
                (BPF_JMP, BPF_JSET) => next += either(loaded & k != 0),
                _ => panic!("unknown instruction {code:#x}"),
            }
        }
    }

    fn any_trap() -> impl Strategy<Value = Trap> {
        let call = prop::sample::select(Sysno::iter().collect::<Vec<_>>());
        (call, 0..4, 0..3_usize, 0..4_u32).prop_map(|(call, kind, arg, operand)| {
            let condition = match kind {
                0 => Condition::Always,
                1 => Condition::Equals(Position(arg), operand),
                2 => Condition::NoBit(Position(arg), operand),
                _ => Condition::AnyBit(Position(arg), operand),
            };
            Trap { call, condition }
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn a_call_stops_just_when_a_trap_asks_for_it(
            traps in prop::collection::vec(any_trap(), 0..400),
            args in prop::array::uniform3(0..4_u32),
        ) {
            let program = compile(&traps);
            for call in Sysno::iter().filter(|&call| call != Sysno::io_uring_setup) {
                let asks = |trap: &Trap| trap.call == call && match trap.condition {
                    Condition::Always => true,
                    Condition::Equals(Position(arg), value) => args[arg] == value,
                    Condition::AnyBit(Position(arg), mask) => args[arg] & mask != 0,
                    Condition::NoBit(Position(arg), mask) => args[arg] & mask == 0,
                };
                let expected = match traps.iter().any(asks) {
                    true => libc::SECCOMP_RET_TRACE,
                    false => libc::SECCOMP_RET_ALLOW,
                };
                prop_assert_eq!(interpret(&program, call, args), expected, "{}", call);
            }
        }
    }
}
