//! Kernels that fail, and what the launch then says. Device addresses are not host pointers here.

use std::sync::atomic::Ordering;
use std::{fs, thread};

use shakedown_ptx::{Access, Space, Trap, TrapKind};

use crate::rig::{self, Rig, Shape};

const WORDS: u64 = 1000;

struct Failing {
    rig: Rig,
    data: u64,
}

impl Failing {
    fn compiled_with(flag: &str) -> Self {
        let rig = Rig::new(&rig::program(&[&rig::ptx("failing.cu", &[flag])]), 1 << 50);
        let data = rig.memory.allocate(4 * WORDS as usize, true);
        Self { rig, data }
    }

    fn new() -> Self {
        Self::compiled_with("-lineinfo")
    }

    fn launch(&self, kernel: &str, [blocks, threads]: [u32; 2], n: i64) -> Result<(), Box<Trap>> {
        let shape = Shape {
            grid: [blocks, 1, 1],
            block: [threads, 1, 1],
            shared: 0,
            cooperative: 0,
        };
        let parameters = [self.data.to_le_bytes(), n.to_le_bytes()].concat();
        self.rig.launch(kernel, shape, &parameters)
    }

    fn kind(&self, kernel: &str, n: i64) -> TrapKind {
        self.launch(kernel, [1, 64], n).unwrap_err().kind
    }
}

fn access(space: Space, address: u64, size: u32, write: bool) -> Access {
    Access {
        space,
        address,
        size,
        write,
    }
}

fn line_of(comment: &str) -> u32 {
    let source =
        fs::read_to_string(testkit::root().join("harness/gpu/ptx/tests/kernels/failing.cu"))
            .unwrap();
    source
        .lines()
        .position(|line| line.ends_with(comment))
        .unwrap() as u32
        + 1
}

#[test]
fn one_word_past_the_end_names_the_thread_and_the_lines() {
    for flag in ["-lineinfo", "-G"] {
        let failing = Failing::compiled_with(flag);
        assert_eq!(failing.launch("fill", [5, 200], 0), Ok(()));
        let trap = failing.launch("fill", [5, 200], 1).unwrap_err();
        let past_the_end = access(Space::Global, failing.data + 4 * WORDS, 4, true);
        assert_eq!(trap.kind, TrapKind::IllegalAddress(past_the_end));
        assert_eq!(
            (&*trap.kernel, trap.block, trap.thread),
            ("fill", [4, 0, 0], [199, 0, 0])
        );
        let lines: Vec<u32> = trap.source.iter().map(|source| source.line).collect();
        assert_eq!(
            lines,
            [line_of("// the store"), line_of("// its caller")],
            "{flag}"
        );
        assert!(
            trap.to_string()
                .contains(&format!("failing.cu:{}", lines[0])),
            "{trap}"
        );
    }
}

#[test]
fn every_space_is_checked() {
    let mut failing = Failing::new();
    let illegal =
        |space, address, size, write| TrapKind::IllegalAddress(access(space, address, size, write));
    let data = failing.data;
    assert_eq!(
        failing.kind("fill", -1),
        illegal(Space::Global, data - 4, 4, true)
    );
    assert_eq!(
        failing.kind("count", WORDS as i64),
        illegal(Space::Global, data + 4 * WORDS, 4, true)
    );
    assert_eq!(
        failing.kind("read_wide", 4),
        TrapKind::Misaligned(access(Space::Global, data + 4, 8, false))
    );
    assert_eq!(failing.launch("read_shared", [1, 1], 7), Ok(()));
    assert_eq!(
        failing.kind("read_shared", 8),
        illegal(Space::Shared, 32, 4, false)
    );
    assert_eq!(
        failing.kind("read_local", 8),
        illegal(Space::Local, 32, 4, false)
    );

    failing.data = failing.rig.memory.allocate(1024, false);
    assert_eq!(
        failing.kind("fill", 0),
        illegal(Space::Global, failing.data, 4, true)
    );
    failing.data = failing.rig.memory.allocate(12, true);
    assert_eq!(
        failing.kind("read_wide", 8),
        illegal(Space::Global, failing.data + 8, 8, false)
    );
    failing.data = 0;
    assert_eq!(failing.kind("fill", 0), illegal(Space::Global, 0, 4, true));
}

#[test]
fn control_flow_traps() {
    let failing = Failing::new();
    assert_eq!(failing.launch("recurse", [1, 1], 500), Ok(()));
    assert_eq!(failing.kind("recurse", 1 << 40), TrapKind::StackOverflow);
    assert_eq!(failing.kind("call_number", 64), TrapKind::BadCall(64));
    assert_eq!(failing.kind("free_number", 64), TrapKind::BadFree(64));
    assert_eq!(failing.kind("give_up", 9), TrapKind::Trap);
    assert_eq!(failing.kind("split_barrier", 0), TrapKind::Deadlock);
    for shape in [[0, 1], [1, 0], [1, 1025]] {
        assert!(matches!(
            failing.launch("fill", shape, 0).unwrap_err().kind,
            TrapKind::BadLaunch(_)
        ));
    }
}

#[test]
fn a_failed_assertion_is_quoted() {
    let trap = Failing::new().launch("insist", [3, 50], 107).unwrap_err();
    assert_eq!((trap.block[0], trap.thread[0]), (2, 7));
    let text = trap.kind.to_string();
    assert!(
        text.ends_with(": void insist(int *, long): Assertion `RANK != n` failed"),
        "{text}"
    );
}

#[test]
fn an_unsupported_instruction_is_named_only_when_it_is_reached() {
    let failing = Failing::new();
    assert_eq!(failing.launch("sample", [1, 1], 0), Ok(()));
    assert_eq!(
        failing.kind("sample", 1).to_string(),
        "unsupported texture instruction `tex.3d.v4.s32.f32`"
    );
}

#[test]
fn an_endless_kernel_can_be_cancelled() {
    let failing = Failing::new();
    thread::scope(|scope| {
        let launch = scope.spawn(|| failing.launch("wait_for_ever", [500, 64], 0));
        failing.rig.memory.cancelled.store(true, Ordering::Relaxed);
        assert_eq!(
            launch.join().unwrap().unwrap_err().kind,
            TrapKind::Cancelled
        );
    });
}

#[test]
fn printf_formats_as_c_does() {
    let failing = Failing::new();
    failing.launch("report", [1, 2], 14).unwrap();
    let printed = String::from_utf8(failing.rig.memory.printed.into_inner().unwrap()).unwrap();
    let rest = "| 1.75|lo  |gl|x|0xffffffffffffffff|-14|  7|1.000000e+10|100%\n";
    assert_eq!(printed, format!("0{rest}-1{rest}"));
}
