//! Faults in what the job is given: which GPU, how much of it, and which driver.

use nix::sys::signal::Signal;
use shakedown_wire::{Calls, GpuEffect};

use super::{fail, gpu};
use crate::Family::{Cuda, Exit};
use crate::Presence::{Default, Optional};
use crate::Weight::{Ambiguous, Context, Error, Hint, Loose, Root, Symptom, Weak};
use crate::option::option;
use crate::{DEVICE_ORDINAL, Definition, Effect, Fault, Group, Kind, Setting, Timing};

pub const FAULTS: &[Definition] = &[
    Definition {
        name: "device-ordinal",
        group: Group::Gpu,
        summary: "The program asks for a device that the job does not have.",
        modelled: "`$DEVICE_ORDINAL` names a device that is not there; if the command never uses \
            it, the devices that the control opened are refused instead. Or only some devices are \
            visible. The driver answers 101.",
        not_modelled: "NVML and `nvidia-smi` still show every device.",
        remedy: "Count devices from 0 within `CUDA_VISIBLE_DEVICES`, and ask for enough GPUs.",
        advice: "Compare the ordinal with the device count, and print both.",
        options: &[
            option(
                "ordinal",
                Kind::AtLeast(0),
                Optional,
                "The ordinal; by default one past the last device.",
            ),
            option(
                "visible",
                Kind::AtLeast(0),
                Optional,
                "Show only the first so many devices.",
            ),
        ],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[
                    r"invalid device ordinal|error invalid device\b",
                    concat!(
                        "(invalid|illegal)( value for)? (cuda )?(device|gpu) (index|id|ordinal",
                        r"|number)\b"
                    ),
                    concat!(
                        r"(device|gpu) (id|index|ordinal)(\s\S+)? (is )?(out of range|invalid",
                        "|did not correspond|exceeds)"
                    ),
                    "101: invalid device|but your machine only has",
                    r"more gpus than (are )?available|but torch.cuda.device_count\(\) is [1-9]",
                ])
                .unless(&[r"\b0 (detected|available|visible)|count\(\) is 0"])
                .or_code(Cuda, &[101, 10]),
            Error.diagnostic(&["device < num_gpus"]),
            Loose
                .clear(&[concat!(
                    "(invalid|bad|wrong|unknown|no such|non existent) (CUDA |GPU )?(device",
                    "|gpu|ordinal)"
                )])
                .unless(&[r"<other-gpu-trouble>|no such device\W*($|or address)"]),
            Loose
                .clear(&[
                    r"(device|gpu|ordinal|cuda:)\D{0,12}\d+\W{0,3}(\w+\s){0,3}<absent>",
                    r"<cannot> find (\w+ )?(device|gpu)\D{0,12}\d",
                    r"<cannot> find\S* (\w+ )?(specified|requested|selected) (\w+ )?(device|gpu)",
                    r"(specified|requested|selected) (\w+ )?(device|gpu).{0,20}<absent>",
                    r"(device|gpu)s? with (ids?|index|ordinal) \d.*<absent>",
                ])
                .unless(&["<other-gpu-trouble>"]),
            Loose
                .clear(&[
                    concat!(
                        "(device|gpu|ordinal)[^:]{0,30}(out of (range|bounds)|(is|are) (invalid",
                        "|not valid)|not a valid|must be (between|less|below|in))"
                    ),
                    "not a valid (cuda )?(device|gpu)",
                ])
                .unless(&["<other-gpu-trouble>"]),
            Loose.clear(&[
                r"\bno (CUDA )?(device|gpu) (with |number |index |id |ordinal |#)*\d",
                r"(not enough|too few|insufficient) (\w+ )?(devices|gpus)",
                r"more (\w+ ){1,3}than (\w+ ){0,3}(devices|gpus)",
                concat!(
                    r"(exceeds|greater than|larger than|>=) (the )?(number of (\w+ ){0,2}",
                    "(devices|gpus)|(device|gpu) count)"
                ),
            ]),
            Loose
                .clear(&[r"\b([1-9]\d*|one|two)\s(\w+\s){0,2}(device|gpu)"])
                .and(&[r"\b(only|but|requested|asked)\b"])
                .unless(&["<other-gpu-trouble>"]),
            Loose
                .clear(&[r"(device|gpu)\D{0,12}\d"])
                .and(&[r"(device|gpu) count|number of (\w+ )?(devices|gpus)"])
                .and(&[r"\bbut\b|>|exceed|only"]),
            Loose
                .clear(&[concat!(
                    r"(device|gpu).*\bonly (\d+|one|two) (is |are |were )?(available|visible",
                    "|present|found|exist|detected)"
                )])
                .unless(&["<other-gpu-trouble>"]),
        ],
        effects: device_ordinal,
    },
    Definition {
        name: "managed-access",
        group: Group::Gpu,
        summary: "The device cannot share managed memory with the host while a kernel runs.",
        modelled: "The device reports no concurrent managed access, which is a notice. From a \
            launch until a synchronising call, a host access to any globally attached managed \
            memory raises the signal, whether or not the kernel uses it or has finished.",
        not_modelled: "Migration: managed allocations are pinned host memory, in the control too. \
            On a real card `__managed__` variables are `unsupported`.",
        remedy: "Run without managed memory, or on a device with concurrent managed access.",
        advice: "Query the attribute, and synchronise before the host touches managed memory.",
        options: &[option(
            "signal",
            Kind::Choice(&["SIGBUS", "SIGSEGV"]),
            Default("SIGBUS"),
            "What the access raises.",
        )],
        timing: Timing::Calls,
        signs: &[
            Error.clear(&["invalid managed memory access"]).fatal(),
            Error.diagnostic(&[r"cuda_exception_15\b"]).fatal(),
            Root.diagnostic(&["mem (prefetch|advise)"])
                .and(&[r"invalid device ordinal|error invalid device\b"])
                .else_from(&["device-ordinal"])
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
                .else_from(&["disk-full", "host-memory", "segfault"])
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
                .diagnostic(&[
                    r"tesla k\d\d|\b(kepler|jetson|tegra)\b|compute capability[\s:]+[35]\.\d",
                ])
                .only_if_usual()
                .note("On this GPU the host cannot touch managed memory while a kernel runs."),
        ],
        effects: |fault, _| {
            let signal = match fault.text("signal") {
                Some("SIGSEGV") => Signal::SIGSEGV,
                _ => Signal::SIGBUS,
            };
            gpu(GpuEffect::NoConcurrentManaged {
                signal: signal as i32,
            })
        },
    },
    Definition {
        name: "device-memory",
        group: Group::Gpu,
        summary: "Another job holds most of the device's memory.",
        modelled: "`cuMemGetInfo` agrees, which is a notice, and every allocation route fails \
            with 2.",
        not_modelled: "Fragmentation, and the memory that a context and its code take.",
        remedy: "Ask for a GPU of your own, or make the problem smaller.",
        advice: "Check each allocation, and print what was needed and what is free.",
        options: &[option("free", Kind::Size, Default("0"), "What is left.")],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&["<no-memory>"])
                .and(&["<on-device>"])
                .unless(&[
                    "<on-host>|nvcc|ptxas|cicc|cc1plus|: cannot allocate memory|srun:",
                    "slurmstepd",
                ]),
            Error
                .clear(&[
                    "cuda error memory allocation|oom when allocating tensor",
                    "resource_exhausted: out of memory",
                    "(blas|dnn|fft|sparse|solver)_(status_)?alloc_failed",
                ])
                .unless(&["by allocator (mkl)?cpu|<on-host>"])
                .or_code(Cuda, &[2]),
            Root.diagnostic(&[r"^\W*memory type: gpu device"]),
            Weak.diagnostic(&[r"(cuda|hip)malloc\w*(\(\))? failed"]),
            Loose.clear(&["<short-of-memory>"]).and(&[
                r"(gpu|device|video) (memory|ram)|\bvram\b",
                r"\bon (the |this )?(gpu|device|card)",
            ]),
            Ambiguous
                .clear(&[
                    "<short-of-memory>|<little-left>",
                    "too (large|big) for (the|this|your) (gpu|device|card)",
                    "(not|n.t) fit (on|in) (the|this|your) (gpu|device|card)",
                ])
                .unless(&[r"host|disk|volume|<on-host>|std::bad_alloc\W*$"])
                .unless_next(&[r"--mem\b|more (host|system) (ram|memory)"]),
        ],
        effects: |fault, _| {
            gpu(GpuEffect::FreeMemory {
                bytes: fault.number("free"),
            })
        },
    },
    Definition {
        name: "no-gpu",
        group: Group::Gpu,
        summary: "The job runs on a node with no GPU.",
        modelled: "`cuInit` gives 100, or the driver library cannot be loaded.",
        not_modelled: "NVML, `nvidia-smi` and `/dev/nvidia*` stay as they are.",
        remedy: "Ask for a GPU (`--gres=gpu:1`) in a partition that has them.",
        advice: "Check the first CUDA call, and say that no GPU or no driver was found. With \
        `-lcuda` the loader stops the program first, so use the runtime or `dlopen`.",
        options: &[option(
            "driver",
            Kind::Choice(&["present", "absent"]),
            Default("present"),
            "Whether the node has the driver library.",
        )],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[r"libcuda\.so|libnvidia-ml\.so"])
                .and(&["cannot open shared|not found|<cannot> (load|find|open)"])
                .with("driver: absent"),
            Error
                .clear(&[
                    "no nvidia driver|couldn.t communicate with the nvidia driver",
                    "driver (is )?not loaded|stub library",
                    "cuda driver (library )?(cannot be|not) found",
                    "kernel driver does not appear",
                ])
                .or_code(Cuda, &[34])
                .with("driver: absent"),
            Error
                .clear(&[
                    "no (cuda|rocm).capable device|error no device|no (cuda|hip) gpus",
                    "no devices were found|device_not_found|no accelerator device found",
                    r"\b(0|zero) (detected|available|visible|compatible) (cuda )?(gpu|device)",
                    r"\b(found|detected) (0|no) (cuda |usable |compatible )?(gpus?\b|devices)",
                    concat!(
                        r"\bno (usable |compatible |visible |supported |available )?(cuda|nvidia",
                        "|gpu|cuda.enabled) (gpu|device)"
                    ),
                    concat!(
                        r"\bno (usable |compatible )?gpus?( is| was| are| were)? (found|detected",
                        "|available|visible)"
                    ),
                ])
                .or_code(Cuda, &[100, 38]),
            Hint.diagnostic(&["no supported devices found for platform"]),
            Error.clear(&[r"cuda.is_available\(\) (is|returned) false"]),
            Weak.diagnostic(&["cuda driver initialization failed"])
                .else_from(&["driver-mismatch"]),
            Loose
                .clear(&[
                    concat!(
                        r"\b(no|0|zero)\s((cuda|nvidia|gpu|valid|free|\S*(ed|ble|al|ive",
                        r"|ing))\s){0,3}(gpu|device|accelerator|driver)s?\b"
                    ),
                    concat!(
                        r"(gpu|cuda|device).{0,40}\bnone (is |are |was |were )?(available|found",
                        "|present|visible|detected)"
                    ),
                    r"(device|gpu) count (is|was|returned) (0|zero)\b",
                    r"(not|n.t|<cannot>) (find|see|detect|have) (any|an?) (\S+ ){0,2}(gpu|device)",
                ])
                .unless(&[
                    "memory|kernel image|space|for platform|no such device",
                    concat!(
                        r"\b(gpu|device) (implementation|version|support|kernel|variant|code",
                        "|backend|error)"
                    ),
                    r"(gpu|device|rank|task)\s0\s+(gpu|device)",
                ]),
            Loose
                .clear(&[
                    r"\b(gpus?|cuda|nvidia|libcuda)\b\W{0,3}(\w+\s){0,4}<absent>",
                    r"(<cannot>|did not) (find|locate|detect) (\w+ ){0,3}(gpu|cuda|nvidia|libcuda)",
                ])
                .unless(&[
                    r"nvcc|toolkit|compiler|memory|kernel|\bbusy\b|\bfile\b|implementation",
                    r"symbol|function\b|header",
                ]),
            Loose.clear(&[
                r"\b(requires|needs) (an?|at least one) (\S+ ){0,2}(GPU|cuda device)",
                "(gpu|cuda device) is required",
            ]),
            Loose
                .clear(&["libcuda|(cuda|nvidia|gpu) driver"])
                .and(&["<cannot> (be )?(load|open)|not (be )?loaded"])
                .unless(&["module|ptx|kernel"]),
        ],
        effects: |fault, _| match fault.text("driver") {
            Some("absent") => vec![Effect::HideLibrary {
                name: "libcuda".into(),
            }],
            _ => fail(Calls::Init, 100),
        },
    },
    Definition {
        name: "driver-mismatch",
        group: Group::Gpu,
        summary: "The node's driver is older than the toolkit.",
        modelled: "The driver reports that version, which is a notice. Newer PTX gives 222, and \
            a newer runtime 35.",
        not_modelled: "An old driver's missing calls and its bugs.",
        remedy: "Build with a toolkit no newer than the driver, or ask for a newer driver.",
        advice: "Compare the driver's version with the toolkit's, and print both.",
        options: &[option(
            "version",
            Kind::CudaVersion,
            Default("11.8"),
            "The CUDA version that the driver supports.",
        )],
        timing: Timing::Calls,
        signs: &[
            Root.clear(&[
                "driver/library version mismatch|nvrm: api mismatch",
                "does not match dso version",
            ])
            .note(
                "The driver's library and its kernel module differ: the node needs a \
                    reboot.",
            ),
            Error
                .clear(&[
                    "driver version is insufficient|insufficient (cuda )?driver",
                    "unsupported ptx version|unsupported toolchain|system driver mismatch",
                    "unsupported display driver|forward compatibility was attempted",
                    "compat not supported|requires (a )?newer (cuda )?driver",
                    r"driver (on your system )?is too old|driver \w+ (is )?older than",
                ])
                .or_code(Cuda, &[35, 36, 222, 803, 804]),
            Error.diagnostic(&[r"unsupported \.version|unsatisfied condition: cuda>="]),
            Weak.diagnostic(&[
                "ptx jit compilation failed|error invalid ptx",
                "device kernel image is invalid",
            ])
            .or_code(Cuda, &[218, 200])
            .else_from(&["no-kernel-image"]),
            Loose.clear(&["driver"]).and(&[
                "insufficient|too old|older|newer|outdated|out of date|mismatch",
                "(not|n.t) match|incompatible|not compatible|up(date|grade)",
                "supports (only|up to)|only supports|or (later|higher)|at least|minimum",
                "(not|n.t) support (cuda|ptx|the required)",
            ]),
        ],
        effects: |fault, _| {
            gpu(GpuEffect::DriverVersion {
                version: fault.number("version"),
            })
        },
    },
    Definition {
        name: "no-kernel-image",
        group: Group::Gpu,
        summary: "The program was built for another GPU.",
        modelled: "Loading device code gives 209.",
        not_modelled: "Which architectures the image really holds: all are refused.",
        remedy: "Build for this GPU's compute capability, or include PTX.",
        advice: "Check the first load or launch, and print the device's compute capability.",
        options: &[],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[
                    "no kernel image|no binary for gpu",
                    "not compatible with the current pytorch",
                    concat!(
                        "not (compiled|built) for (this|the current|your|the selected) (gpu",
                        "|device|accelerator)"
                    ),
                    r"kernels compiled for compute capability [\d.]+ (\S+ \S+ )?on device with",
                    "mismatch of architecture|(compute capability|gpu architecture) mismatch",
                    "(wrong|different) gpu architecture|rebuild this file with -(gpu|ta)=",
                    "status_arch_mismatch",
                ])
                .or_code(Cuda, &[209, 98, 48, 8]),
            Error.diagnostic(&["invalid device function|unable to find code object"]),
            Weak.diagnostic(&[
                "unsupported gpu architecture|not defined for option .gpu-architecture",
                "invalid value for --gpu-architecture",
            ])
            .else_from(&["driver-mismatch"]),
            Loose
                .clear(&[
                    r"(gpu|device|cuda) arch|for architecture|compute capability|\bsm \d",
                    r"\bcc \d",
                    "(this|your|another|different|other|wrong) (gpu|device|architecture)",
                ])
                .and(&[
                    r"(not|n.t) (\w+ )?(built|compiled) (for|with)",
                    r"(built|compiled) (only )?for.*\b(but|only|not|another|different)\b",
                    r"(rebuild|recompile)\b|\bno (\w+ ){0,2}(code|kernels?|binary|cubin)",
                    "not compatible|incompatible|mismatch|(not|n.t) (include|contain)",
                ]),
            Ambiguous
                .clear(&[r"architecture|compute capability|\bsm \d"])
                .and(&["<unsupported>"]),
        ],
        effects: |_, _| fail(Calls::LoadCode, 209),
    },
];

fn device_ordinal(fault: &Fault, setting: &Setting) -> Vec<Effect> {
    if let Some(count) = fault.optional_number("visible") {
        return gpu(GpuEffect::VisibleDevices { count });
    }
    let devices = setting.devices as i32;
    let ordinal = fault.optional_number("ordinal").unwrap_or(devices);
    let mut effects = vec![
        Effect::SetVariable {
            name: DEVICE_ORDINAL.into(),
            value: ordinal.to_string(),
        },
        Effect::Gpu(GpuEffect::AbsentDevice { ordinal }),
    ];
    if !setting.uses_ordinal {
        let opened = setting
            .control
            .as_ref()
            .map(|control| control.devices_opened.to_vec());
        let ordinals = opened.unwrap_or_else(|| (0..devices).collect());
        effects.push(Effect::Gpu(GpuEffect::RefuseDevices { ordinals }));
    }
    effects
}
