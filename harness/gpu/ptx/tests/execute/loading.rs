//! Reading PTX: ordinary files however they were saved, limits, and garbage.

use proptest::prelude::*;
use proptest::sample::Index;
use shakedown_ptx::{Error, Parameter, TrapKind, VariableKind, link, parse};

use crate::arithmetic::runner;
use crate::rig::{self, Rig, Shape};

const HEADER: &str = ".version 8.4\n.target sm_90a, debug\n.address_size 64\n";
const ONE_WARP: Shape = Shape {
    grid: [1; 3],
    block: [32, 1, 1],
    shared: 0,
    cooperative: 0,
};

const DECLARATIONS: &str = r#"
.global .attribute(.managed) .align 4 .f32 scale = 1.5e0; // A brace in a comment: {
.const .s16 rows[][2] = {{-1}, {0x10, 010}};
.visible .entry first(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .align 16 .b8 c[20])
.maxntid 16, 4 .minnctapersm 2
{
    .shared .align 8 .b8 tile[100]; /* } */
    .local .b32 stack[3];
    .pragma "}";
    ret;
}
.file 1 "/tmp/a \"b\".cu", 0, 0
.section .debug_str { $L__info: .b8 0 }
"#;

fn error(text: &str) -> Error {
    parse(text).err().expect("an error")
}

#[test]
fn declarations_read_the_same_however_the_file_was_saved() {
    let clean = format!("{HEADER}{DECLARATIONS}");
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        format!("// é\n{clean}\0\0"),
        clean,
    ] {
        let program = rig::program(&[&text]);
        assert_eq!((program.version(), program.target()), ((8, 4), 90));
        let variables: Vec<_> = program
            .variables()
            .iter()
            .map(|v| (&*v.name, v.kind))
            .collect();
        assert_eq!(
            variables,
            [
                ("scale", VariableKind::Managed),
                ("rows", VariableKind::Constant)
            ]
        );

        let module = Rig::new(&program, 0).module;
        assert_eq!(module.initial_bytes(0), 1.5_f32.to_le_bytes());
        assert_eq!(module.initial_bytes(1), [255, 255, 0, 0, 16, 0, 8, 0]);
        let kernel = module.kernel("first").unwrap();
        let layout = [(0, 1), (8, 8), (16, 20)].map(|(offset, size)| Parameter { offset, size });
        assert_eq!(kernel.parameters(), layout);
        assert_eq!(kernel.max_threads(), Some(64));
        assert_eq!(
            (kernel.resources().static_shared, kernel.resources().local),
            (100, 12)
        );
    }
}

#[test]
fn errors_give_the_line() {
    assert_eq!(
        error("\x7fELF").to_string(),
        "line 1 of the PTX: expected `.version`, found `\\u{7f}`"
    );
    let truncated = error(&format!("{HEADER}.entry k()\n{{ ret;"));
    assert_eq!(
        truncated.to_string(),
        "line 5 of the PTX: this `{` is never closed"
    );
    assert!(matches!(
        error(&HEADER.replace("64", "32")),
        Error::Unsupported(_)
    ));
}

#[test]
fn limits_are_refused() {
    for excess in [
        format!(".entry k() {}", "{".repeat(1_000_000)),
        format!(".global .b8 x{};", "[1]".repeat(100)),
        ".global .b64 x[0xffffffffffffffff];".into(),
        ".global .b8 x[2][0x4000000000] = {{1}, {2}};".into(),
        ".global .b8 x[2][0x100000] = {{1}, {2}};".repeat(1000),
        format!(".entry k() {{{}}}", " ".repeat(32 << 20)),
        " ".repeat(256 << 20),
        ".entry k(.param .b8 x[40000]) { ret; }".into(),
    ] {
        assert!(
            matches!(error(&format!("{HEADER}{excess}")), Error::Limit(_)),
            "{excess:.40}"
        );
    }
}

#[test]
fn what_is_not_understood_is_named_and_spoils_no_other_kernel() {
    for (body, named) in [
        ("add.novel.s32 %r0, 1, 2;", "instruction `add.novel.s32`"),
        (
            "mma.sync.aligned.m8n8k4.f32 {%r0}, {%r0};",
            "tensor instruction `mma.sync.aligned.m8n8k4.f32`",
        ),
        ("mov.u32 %r0, %clusterid.x;", "register `%clusterid.x`"),
        ("call absent;", "external function `absent`"),
        (
            "add.s32 %r0 1;",
            "syntax: line 5 of the PTX: expected `,`, found `1`",
        ),
    ] {
        let text = format!(
            "{HEADER}.extern .func absent();\n.entry bad() {{ .reg .b32 %r<1>; {body} }} .entry good() {{ ret; }}"
        );
        let rig = Rig::new(&rig::program(&[&text]), 0);
        assert_eq!(
            rig.launch("bad", ONE_WARP, &[]).unwrap_err().kind,
            TrapKind::Unsupported(named.into())
        );
        assert_eq!(rig.module.unsupported(), [named].into());
        assert_eq!(rig.launch("good", ONE_WARP, &[]), Ok(()));
    }
}

/// Swaps words of real PTX around, so that much of it still parses, and runs the result.
#[test]
fn damaged_ptx_never_panics() {
    let ptx = rig::ptx("failing.cu", &["-lineinfo"]);
    let words: Vec<&str> = ptx
        .split_inclusive(|c: char| c.is_whitespace() || ".,;[]".contains(c))
        .collect();
    let edit = (
        any::<Index>(),
        any::<Index>(),
        prop::option::weighted(0.1, ".{0,3}"),
    );
    let survives = |edits: Vec<(Index, Index, Option<String>)>| {
        let mut damaged = words.clone();
        for (at, from, noise) in &edits {
            *at.get_mut(&mut damaged) = noise.as_deref().unwrap_or(words[from.index(words.len())]);
        }
        let Ok(program) = parse(&damaged.concat()).and_then(|unit| link(&[unit])) else {
            return Ok(());
        };
        let rig = Rig::new(&program, 1 << 50);
        rig.memory
            .cancelled
            .store(true, std::sync::atomic::Ordering::Relaxed);
        let parameters = [rig.memory.allocate(4096, true), 1]
            .map(u64::to_le_bytes)
            .concat();
        for kernel in program.kernel_names() {
            let kind = rig
                .launch(kernel, ONE_WARP, &parameters)
                .err()
                .map(|trap| trap.kind);
            prop_assert_ne!(
                kind,
                Some(TrapKind::Unsupported("kernel: the executor failed".into()))
            );
        }
        Ok(())
    };
    runner(600)
        .run(&prop::collection::vec(edit, 1..6), survives)
        .unwrap();
}

#[test]
fn the_manual_lists_every_instruction() {
    let rows: Vec<_> = shakedown_ptx::instructions().collect();
    let mut table = String::from("| Area | Instructions |\n|---|---|\n");
    for area in rows.chunk_by(|a, b| a.0 == b.0) {
        let names: Vec<_> = area.iter().flat_map(|row| row.1).copied().collect();
        table += &format!("| {} | `{}` |\n", area[0].0, names.join("` `"));
    }
    let manual = std::fs::read_to_string(testkit::root().join("docs/ptx.md")).unwrap();
    let is_current = manual.contains(&format!("\n{table}\n"));
    assert!(is_current, "put this table into docs/ptx.md:\n\n{table}");
}
