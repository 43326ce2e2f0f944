//! Faults of a GPU that refuses its work, or fails at it.

use shakedown_wire::{Calls, GpuEffect};

use super::{fail, gpu};
use crate::Family::{Cuda, Xid};
use crate::Presence::{Default, Optional, Required};
use crate::Weight::{Ambiguous, Error, Hint, Loose, Noise, Root, Weak};
use crate::option::option;
use crate::{Definition, Group, Kind, Timing};

pub const FAULTS: &[Definition] = &[
    Definition {
        name: "launch-resources",
        group: Group::Gpu,
        summary: "A smaller card lacks the registers for a large block.",
        modelled: "Larger blocks give 701, which is not sticky, so that a smaller launch works.",
        not_modelled: "Registers and shared memory as such: the limit is the same for all kernels.",
        remedy: "Use fewer threads in a block.",
        advice: "Check each launch, and step down to smaller blocks.",
        options: &[option(
            "max-threads",
            Kind::AtLeast(0),
            Default("32"),
            "The largest block that fits.",
        )],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[
                    "too many resources requested|launch out of resources",
                    "out of resource: (shared memory|threads|registers)",
                    "uses too much shared data|too large team size|team size (is )?too large",
                    "too many threads per block",
                ])
                .or_code(Cuda, &[701, 7]),
            Weak.diagnostic(&["invalid configuration argument|cudaErrorInvalidConfiguration"])
                .or_code(Cuda, &[9])
                .else_from(&["cuda-error"])
                .note("The block is too large, or the grid is empty or too large."),
            Loose.clear(&[
                r"too many registers|regist(er|ers)\b.{0,30}exceed",
                r"exceed.{0,30}\bregisters?\b",
                "(not enough|insufficient|too few|lacks|out of)( the)? registers",
                concat!(
                    "(block size|thread block|threads per block|work group size).{0,50}",
                    "(too (large|big|high)|exceed|(larger|greater|more) than)"
                ),
            ]),
            Ambiguous.clear(&[
                "too many (resources|threads)|out of resources",
                "(not enough|insufficient|too few|lacks)( the)? resources",
                "block.{0,50}(too (large|big)|exceeds)",
                "(smaller|reduce( the)?|fewer) (block|threads)",
            ]),
        ],
        effects: |fault, _| {
            gpu(GpuEffect::MaxThreads {
                per_block: fault.number("max-threads"),
            })
        },
    },
    Definition {
        name: "illegal-address",
        group: Group::Gpu,
        summary: "A kernel reads or writes out of bounds.",
        modelled: "700 at the next synchronising call, sticky.",
        not_modelled: "The damage that the stray access does, and the Xid in the kernel's log.",
        remedy: "Run under `compute-sanitizer` to find the kernel.",
        advice: "Check synchronising calls, print the error's name, and say that an earlier \
            kernel caused it.",
        options: &[option(
            "kernel",
            Kind::Text,
            Optional,
            "Only kernels whose name contains this.",
        )],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[
                    "illegal (memory access|address)|misaligned address",
                    "warp (out.of.range|illegal) address|memory access fault by gpu",
                    "invalid __(global|shared|local)__ (read|write)|mmu fault",
                ])
                .or_code(Cuda, &[700, 716, 717, 77, 74])
                .fatal(),
            Error.diagnostic(&[]).or_code(Xid, &[13, 31]).fatal(),
            Weak.diagnostic(&[
                "unspecified launch failure|error launch failed",
                r"launch failed \(often invalid pointer",
            ])
            .or_code(Cuda, &[719])
            .else_from(&["gpu-lost", "ecc-error"])
            .fatal(),
            Weak.diagnostic(&[])
                .or_code(Xid, &[43])
                .else_from(&["device-assert", "gpu-hang"]),
            Loose.clear(&["<gpu>|kernel"]).and(&[
                concat!(
                    r"(invalid|bad|illegal|stray) (\w+ )?(memory access|address|memory ",
                    "(read|write))"
                ),
                r"(access|read|writ|wrote|memory)\w*.{0,20}out of bounds",
                "out of bounds (memory )?(access|read|write)",
                "kernel (went|ran|is) out of bounds",
            ]),
            Ambiguous.clear(&[
                r"(invalid|bad) (\w+ )?(memory access|address)",
                "out of bounds (memory )?(access|read|write)",
            ]),
        ],
        effects: |fault, _| {
            gpu(GpuEffect::KernelFails {
                kernel: fault.text("kernel").map(String::from),
                code: 700,
            })
        },
    },
    Definition {
        name: "gpu-busy",
        group: Group::Gpu,
        summary: "The device is in exclusive mode, and another process has it.",
        modelled: "Opening a context gives 46.",
        not_modelled: "The other process, in `nvidia-smi`.",
        remedy: "Give each rank a GPU of its own, or share one through MPS.",
        advice: "Say that the device is taken, or try the next one.",
        options: &[],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&["busy or unavailable|error devices? unavailable|device already in use"])
                .or_code(Cuda, &[46, 216]),
            Error
                .diagnostic(&["duplicate gpu detected"])
                .else_from(&["device-ordinal"]),
            Loose
                .clear(&["<gpu>"])
                .and(&[
                    r"\bbusy\b|(device|gpu)( \d+)?( is)? unavailable|\bin use\b|exclusive",
                    "mode prohibited|prohibited (compute )?mode",
                    r"(another|other) (\w+ )?(process|job|user|program|application)",
                    r"someone else|\b(taken|occupied)\b",
                    "already (assigned|used|claimed|reserved|held|locked)|shared with pid",
                ])
                .unless(&[r"device or resource busy|memory|address already|\bport\b"]),
        ],
        effects: |_, _| fail(Calls::OpenContext, 46),
    },
    Definition {
        name: "gpu-lost",
        group: Group::Gpu,
        summary: "The GPU falls off the bus in mid-run.",
        modelled: "From the first call that gives it work, or from `when` or `nth`, all give \
            the code.",
        not_modelled: "Calls that block for ever, and the Xid in the kernel's log.",
        remedy: "Restart on another node, and report this one: it needs a reboot.",
        advice: "`unknown error` helps nobody: say that the GPU may be lost, and name the node.",
        options: &[option("code", Kind::CudaCode, Default("999"), "The error.")],
        timing: Timing::Calls,
        signs: &[
            Root.clear(&["fallen off the bus|gpu is lost|gpu requires reset"])
                .or_code(Xid, &[79])
                .fatal(),
            Root.diagnostic(&["unable to determine the device handle|rminitadapter failed"])
                .fatal(),
            Error
                .diagnostic(&["uncorrectable nvlink error|nvlink uncorrectable"])
                .or_code(Xid, &[61, 62, 74, 120])
                .fatal(),
            Weak.diagnostic(&["unknown error|error unknown"])
                .and(&["<cuda-call>"])
                .unless(&[r"unknown error:? \d"])
                .or_code(Cuda, &[999, 30])
                .else_from(&["driver-mismatch", "no-gpu"]),
            Weak.diagnostic(&[
                "aer: (multiple )?uncorrect(ed|able)|pcie bus error: severity=uncorrect",
            ])
            .else_from(&["mpi-transport"]),
            Hint.diagnostic(&[r"\bXid\b"])
                .and(&["nvrm"])
                .else_from(&["illegal-address", "ecc-error"]),
            Loose
                .clear(&["<gpu>"])
                .and(&[
                    r"(\b|_)lost\b|off the bus|\bgone\b|disappeared|vanished",
                    "hardware (fail|fault|error)|reboot",
                    "no longer (available|accessible|reachable|present)",
                ])
                .unless(&[
                    r"(particles?|atoms?|data|precision) (\w+ )?lost|lost (particles|atoms)",
                ]),
            Ambiguous.clear(&["(gpu|device|card).{0,30}(not|stopped|no longer) (respond|answer)"]),
            Ambiguous.clear(&["<code>"]).unless(&["unknown"]),
        ],
        effects: |fault, _| {
            gpu(GpuEffect::Fail {
                calls: Calls::Work,
                code: fault.number("code"),
                sticky: true,
            })
        },
    },
    Definition {
        name: "gpu-hang",
        group: Group::Gpu,
        summary: "The GPU freezes.",
        modelled: "Work never completes: queries say \"not ready\" and waits block, or end with \
            702 after the watchdog's time.",
        not_modelled: "A process that cannot be killed.",
        remedy: "Restart on another node, and report this one: its GPU needs a reset.",
        advice: "Poll with a deadline where you would wait, and say that the GPU does not answer.",
        options: &[option(
            "watchdog",
            Kind::Time,
            Optional,
            "When a wait gives up.",
        )],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[
                    r"launch time(d )?out|\bgpu (hang|hung|is (hung|frozen|locked up))",
                    "gpu is probably locked",
                ])
                .or_code(Cuda, &[702, 6])
                .with("watchdog: 2s")
                .fatal(),
            Error
                .diagnostic(&[r"ring \w+ timeout"])
                .or_code(Xid, &[8, 109, 119])
                .fatal(),
            Weak.diagnostic(&["watchdog caught collective operation timeout|watchdog got stuck"])
                .else_from(&["rank-death", "mpi-transport"])
                .fatal(),
            Weak.diagnostic(&[r"blocked for more than \d+ seconds"])
                .and(&[r"nvidia|\bnv_|uvm"]),
            Loose
                .clear(&["gpu|cuda|device|kernel"])
                .and(&["<stuck>|watchdog"]),
            Ambiguous
                .clear(&[r"launch|stream|\bevent\b"])
                .and(&["<stuck>|watchdog"]),
        ],
        effects: |fault, _| {
            gpu(GpuEffect::Hang {
                watchdog: fault.time("watchdog"),
            })
        },
    },
    Definition {
        name: "ecc-error",
        group: Group::Gpu,
        summary: "The device's memory has an error that cannot be corrected.",
        modelled: "Calls that give the device work or wait for it give 214, sticky.",
        not_modelled: "Wrong data, page retirement, and the counters in NVML.",
        remedy: "Restart on another GPU, and report this one.",
        advice: "Print the error's name, and trust no result since the last checkpoint.",
        options: &[],
        timing: Timing::Calls,
        signs: &[
            Root.clear(&[
                "ecc uncorrectable",
                concat!(
                    r"(uncorrectable|double bit|uncontained|contained) (\(\w+\) )?ecc error",
                    "($|[^s:])"
                ),
                "uncorrectable double bit",
            ])
            .unless(&[r"error (count )?[:=] 0\b"])
            .or_code(Cuda, &[214, 39])
            .fatal(),
            Root.diagnostic(&[])
                .or_code(Xid, &[48, 64, 94, 95, 140])
                .fatal(),
            Hint.diagnostic(&["uncorrect(able|ed)( ecc)?( errors)? [:=] [1-9]"])
                .or_code(Xid, &[63, 92]),
            Loose
                .clear(&[
                    r"\bECC\b.{0,20}(error|fail|fault)|uncorrectable|double bit",
                    "memory is (faulty|failing|defective)",
                    "(faulty|failing|defective) (gpu |device )?memory",
                ])
                .unless(&["nvlink|pcie"]),
        ],
        effects: |_, _| fail(Calls::Work, 214),
    },
    Definition {
        name: "cuda-error",
        group: Group::Gpu,
        summary: "Any other driver call fails.",
        modelled: "The call is not made, and gives the code, which is sticky if the real one is.",
        not_modelled: "Whether the real call can give that code.",
        remedy: "Look up the code for that call.",
        advice: "Check the call's result, and print the error's name.",
        options: &[
            option(
                "call",
                Kind::DriverCall,
                Required,
                "A runtime call fails through the driver call beneath it.",
            ),
            option("code", Kind::CudaCode, Default("999"), "The error."),
        ],
        timing: Timing::Calls,
        signs: &[
            Ambiguous
                .clear(&["<code>"])
                .unless(&[r"unknown error:? \d"]),
            Error
                .diagnostic(&[
                    "an illegal instruction was encountered",
                    "(cuda error|cudaError|warp) illegal instruction",
                ])
                .note("The GPU met this instruction, not the CPU.")
                .fatal(),
            Weak.diagnostic(&[
                "(?-i:CUDA_ERROR_[A-Z]|cudaError[A-Z])",
                "cuda (runtime |driver )?(api )?error [:(]",
            ])
            .unless(&[
                "no error|success|not ready|unknown|launch fail",
                "invalid (configuration|ptx)|ptx jit|image is invalid",
            ])
            .or_code(
                Cuda,
                &[
                    1, 3, 4, 201, 217, 304, 400, 500, 709, 714, 715, 718, 720, 800, 801, 802, 805,
                ],
            ),
            Noise
                .diagnostic(&[r"unable to register cu\w+ factory|could not find tensorrt"])
                .note("TensorFlow prints this in healthy runs."),
        ],
        effects: |fault, _| fail(Calls::Named(fault.name_in("call")), fault.number("code")),
    },
];
