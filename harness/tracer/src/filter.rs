//! The seccomp filter, which lets every call that nobody asked for run at full speed.

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};
use syscalls::Sysno;

/// A system call at which the tracer stops. Arguments are compared in their low 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trap {
    call: Sysno,
    condition: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Condition {
    Always,
    Equals { arg: u32, value: u32 },
    AnyBit { arg: u32, mask: u32 },
}

impl Trap {
    pub const fn always(call: Sysno) -> Self {
        let condition = Condition::Always;
        Self { call, condition }
    }

    /// Only when argument `arg` has this value.
    pub const fn when_equal(call: Sysno, arg: u32, value: i32) -> Self {
        let value = value as u32;
        let condition = Condition::Equals { arg, value };
        Self { call, condition }
    }

    /// Only when argument `arg` has one of these bits.
    pub const fn when_any_bit(call: Sysno, arg: u32, mask: i32) -> Self {
        let mask = mask as u32;
        let condition = Condition::AnyBit { arg, mask };
        Self { call, condition }
    }
}

const AUDIT_ARCH_X86_64: u32 = 0xc000_003e;

// Offsets in `struct seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGS: u32 = 16;

pub(crate) fn compile(traps: &[Trap]) -> Vec<sock_filter> {
    let mut traps = traps.to_vec();
    traps.sort_unstable();
    traps.dedup();

    let mut program = vec![
        load(ARCH),
        branch(BPF_JEQ, AUDIT_ARCH_X86_64, 1, 0),
        finish(libc::SECCOMP_RET_ALLOW),
        load(NUMBER),
        // A ring's operations go round any filter. Programs fall back, as on an old kernel.
        branch(BPF_JEQ, Sysno::io_uring_setup.id() as u32, 0, 1),
        finish(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ];
    for same_call in traps.chunk_by(|a, b| a.call == b.call) {
        let body = decide(same_call);
        let length = u8::try_from(body.len()).expect("one call has few conditions");
        program.push(branch(BPF_JEQ, same_call[0].call.id() as u32, 0, length));
        program.extend(body);
    }
    program.push(finish(libc::SECCOMP_RET_ALLOW));
    program
}

/// The program as it lies in memory.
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
        let (arg, test, operand) = match trap.condition {
            Condition::Always => return vec![stop],
            Condition::Equals { arg, value } => (arg, BPF_JEQ, value),
            Condition::AnyBit { arg, mask } => (arg, BPF_JSET, mask),
        };
        body.extend([load(ARGS + 8 * arg), branch(test, operand, 0, 1), stop]);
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

fn finish(action: u32) -> sock_filter {
    instruction(BPF_RET | BPF_K, action, 0, 0)
}

fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}
