use nix::sys::signal::Signal;

use super::*;

pub const FAULT: Definition = Definition {
    name: "managed-access",
    summary: "The device cannot share managed memory with the host while a kernel runs.",
    modelled: "The device reports no concurrent managed access, which is a notice. From a launch \
        until a synchronising call, a host access to any globally attached managed memory raises \
        the signal, whether or not the kernel uses it or has finished.",
    not_modelled: "Migration: managed allocations are pinned host memory, in the control too. On a \
        real card `__managed__` variables are `unsupported`.",
    remedy: "Run without managed memory, or on a device with concurrent managed access.",
    advice: "Query the attribute, and synchronise before the host touches managed memory.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option(
        "signal",
        Kind::Choice(&["SIGBUS", "SIGSEGV"]),
        Default("SIGBUS"),
        "What the access raises.",
    )],
    effects: |fault, _| {
        let signal = match fault.text("signal") {
            Some("SIGSEGV") => Signal::SIGSEGV,
            _ => Signal::SIGBUS,
        };
        gpu(GpuEffect::NoConcurrentManaged {
            signal: signal as i32,
        })
    },
    audit: |run, fault| fault.when(run.uses_managed_memory),
    reproduce: &[],
    clear_line: "this GPU has no concurrent managed access",
    vague_line: "Bus error",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error.clear(&["invalid managed memory access"]).fatal(),
    Error.diagnostic(&[r"cuda_exception_15\b"]).fatal(),
    Root.diagnostic(&["mem (prefetch|advise)"])
        .and(&[r"invalid device ordinal|error invalid device\b"])
        .other_causes(&["device-ordinal"])
        .note(
            "A device without concurrent managed access refuses to prefetch, with \
            this error.",
        ),
    Hint.diagnostic(&[
        r"concurrent managed access\W{1,4}(0|no|false)\b",
        "(no|not support|without) concurrent managed",
    ]),
    Loose.clear(&["concurrent managed"]).and(&[
        r"<unsupported>|\bno\b|without|require|need|missing|fail|\b(0|false)\b",
        "<cannot>",
    ]),
    Loose
        .clear(&[r"(managed|unified) (memory|access|alloc|buffer)|\bUVM\b"])
        .and(&[
            "concurrent|same time|simultaneous",
            r"(while|during).*\b(kernel|gpu|device)|<unsupported>|limited",
            "synchroni[sz]|<cannot> (be )?share|Pascal",
        ])
        .unless(&["<no-memory>|<cannot> synchroni[sz]e"]),
    Symptom
        .diagnostic(&[r"\bbus error|(?-i:\bSIGBUS\b)|\bsignal:? 7\b"])
        .or_code(Exit, &[135])
        .other_causes(&["disk-full", "host-memory", "segfault"])
        .note(
            "Also a full /dev/shm, or a mapped file or the executable cut short \
            while in use.",
        ),
    Context
        .diagnostic(&[
            r"uvm space|cuda uvm|\buvm\b|(managed|unified) memory",
            r"(malloc|alloc) managed|__managed__|(gpu=|tesla:)\S*managed",
        ])
        .note("The program uses managed memory."),
    Context
        .diagnostic(&[r"tesla k\d\d|\b(kepler|jetson|tegra)\b|compute capability[\s:]+[35]\.\d"])
        .only_if_usual()
        .note("On this GPU the host cannot touch managed memory while a kernel runs."),
];
