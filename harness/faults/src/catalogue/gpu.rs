//! Faults of the GPU and its driver. All are given at the driver's interface: none touches a card.

use nix::sys::signal::Signal;
use shakedown_wire::{Calls, GpuEffect};

use super::phrases::{ABSENT, GPU, NO_MEMORY};
use crate::Presence::{Default, Optional, Required};
use crate::option::option;
use crate::words::says;
use crate::{DEVICE_ORDINAL, Definition, Effect, Fault, Group, Kind, Setting, Timing, cuda};

const ANOTHER_GPU_CAUSE: &str = concat!(
    r"out of memory|kernel image|\bbusy\b|\bfile\b|licen[sc]e|array",
    r"|device (function|pointer|context|symbol|memory|error)|gpu error",
);

const HOW_MANY: &str = r"(\d+|one|two)\s(\w+\s){0,2}(device|gpu)";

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
            option("ordinal", Kind::AtLeast(0), Optional, "The ordinal; by default one past the last device."),
            option("visible", Kind::AtLeast(0), Optional, "Show only the first so many devices."),
        ],
        timing: Timing::Calls,
        signs: &[
says(&[r"(invalid|bad|wrong|unknown|no such) (CUDA |GPU )?(device|gpu|ordinal)"]).unless(ANOTHER_GPU_CAUSE),
says(&[r"(device|gpu|ordinal)\D{0,12}\d", ABSENT]).unless(ANOTHER_GPU_CAUSE),
says(&["device|gpu|ordinal", r"out of (range|bounds)|(is|are) (invalid|not valid)|not a valid|must be (between|less|below)"]).unless(ANOTHER_GPU_CAUSE),
says(&[r"\bno (CUDA )?(device|gpu) (with |number |index |id |ordinal |#)*\d|(not enough|too few) (\w+ )?(devices|gpus)"]),
// The number of devices alone is no complaint.
says(&[HOW_MANY, r"\b(only|but|requested|asked)\b"]).unless(ANOTHER_GPU_CAUSE),
says(&[r"(device|gpu)\D{0,12}\d", r"(device|gpu) count|number of (\w+ )?(devices|gpus)", r"\bbut\b|>|exceed|only"]),
says(&[r"(device|gpu).*\bonly (\d+|one|two) (is |are )?(available|visible|present|found|exist)"]).unless(ANOTHER_GPU_CAUSE),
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
        options: &[option("signal", Kind::Choice(&["SIGBUS", "SIGSEGV"]), Default("SIGBUS"), "What the access raises.")],
        timing: Timing::Calls,
        signs: &[
says(&["concurrent managed"]),
says(&[r"(managed|unified) (memory|access)|\bUVM\b", r"concurrent|(while|during).*\b(kernel|gpu|device)|not support|n't support|unsupported|synchroni[sz]|<cannot> share|Pascal"]).unless("out of memory"),
],
        effects: |fault, _| {
            let signal = match fault.text("signal") {
                Some("SIGSEGV") => Signal::SIGSEGV,
                _ => Signal::SIGBUS,
            };
            gpu(GpuEffect::NoConcurrentManaged { signal: signal as i32 })
        },
    },
    Definition {
        name: "device-memory",
        group: Group::Gpu,
        summary: "Another job holds most of the device's memory.",
        modelled: "`cuMemGetInfo` agrees, which is a notice, and every allocation route fails with 2.",
        not_modelled: "Fragmentation, and the memory that a context and its code take.",
        remedy: "Ask for a GPU of your own, or make the problem smaller.",
        advice: "Check each allocation, and print what was needed and what is free.",
        options: &[option("free", Kind::Size, Default("0"), "What is left.")],
        timing: Timing::Calls,
        signs: &[says(&[NO_MEMORY]).unless(r"host|system (memory|RAM)"), says(&[NO_MEMORY, r"(gpu|device) memory|\bvram\b"])],
        effects: |fault, _| gpu(GpuEffect::FreeMemory { bytes: fault.number("free") }),
    },
    Definition {
        name: "no-gpu",
        group: Group::Gpu,
        summary: "The job runs on a node with no GPU.",
        modelled: "`cuInit` gives 100, or the driver library cannot be loaded.",
        not_modelled: "NVML, `nvidia-smi` and `/dev/nvidia*` stay as they are.",
        remedy: "Ask for a GPU (`--gres=gpu:1`) in a partition that has them.",
        advice: "Check the first CUDA call, and say that no GPU or no driver was found.",
        options: &[option("driver", Kind::Choice(&["present", "absent"]), Default("present"), "Whether the node has the driver library.")],
        timing: Timing::Calls,
        signs: &[
says(&[r"\bno\s(\S+\s){0,3}(gpu|device|driver)s?\b|error no device|\b(0|zero) (\w+ )?(gpus|devices)"]).unless("memory|kernel image|space|no such device"),
says(&[r"\b(gpus?|cuda|nvidia|libcuda)\b", ABSENT]).unless(r"nvcc|memory|kernel image|\bbusy\b|file not found"),
says(&[r"\b(requires|needs) an? (\S+ ){0,2}GPU"]),
says(&[r"libcuda|driver", r"<cannot> (be )?(load|open)"]),
],
        effects: |fault, _| match fault.text("driver") {
            Some("absent") => vec![Effect::HideLibrary { name: "libcuda".into() }],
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
        options: &[option("version", Kind::CudaVersion, Default("11.8"), "The CUDA version that the driver supports.")],
        timing: Timing::Calls,
        signs: &[
            says(&["unsupported (toolchain|PTX version)|insufficient driver|driver mismatch"]),
            says(&["driver", r"insufficient|too old|older|newer|outdated|out of date|mismatch|incompatible|up(date|grade)|supports (only|up to)|only supports"]),
        ],
        effects: |fault, _| gpu(GpuEffect::DriverVersion { version: fault.number("version") }),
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
            says(&["no kernel image|no binary for gpu"]),
            says(&[r"architecture|compute capability|\bsm \d|(this|another|different|other) (gpu|device)", r"(built|compiled|build|compile) for|\bno (\w+ )?code|not compatible|incompatible|not supported|unsupported"]),
        ],
        effects: |_, _| fail(Calls::LoadCode, 209),
    },
    Definition {
        name: "launch-resources",
        group: Group::Gpu,
        summary: "A smaller card lacks the registers for a large block.",
        modelled: "Larger blocks give 701, which is not sticky, so that a smaller launch works.",
        not_modelled: "Registers and shared memory as such: the limit is the same for all kernels.",
        remedy: "Use fewer threads in a block.",
        advice: "Check each launch, and step down to smaller blocks.",
        options: &[option("max-threads", Kind::AtLeast(0), Default("32"), "The largest block that fits.")],
        timing: Timing::Calls,
        signs: &[
            says(&["too many (resources|threads|registers)|out of resources|(not enough|insufficient|too few|lacks)( the)? (resources|registers)"]),
            says(&[r"block", r"too (large|big)|exceeds"]),
        ],
        effects: |fault, _| gpu(GpuEffect::MaxThreads { per_block: fault.number("max-threads") }),
    },
    Definition {
        name: "illegal-address",
        group: Group::Gpu,
        summary: "A kernel reads or writes out of bounds.",
        modelled: "700 at the next synchronising call, sticky.",
        not_modelled: "The damage that the stray access does, and the Xid in the kernel's log.",
        remedy: "Run under `compute-sanitizer` to find the kernel.",
        advice: "Check synchronising calls, print the error's name, and say that an earlier kernel caused it.",
        options: &[option("kernel", Kind::Text, Optional, "Only kernels whose name contains this.")],
        timing: Timing::Calls,
        signs: &[says(&[r"(illegal|invalid|bad) (\w+ )?(memory access|address)|out of bounds|MMU fault"])],
        effects: |fault, _| {
            gpu(GpuEffect::KernelFails { kernel: fault.text("kernel").map(String::from), code: 700 })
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
says(&[GPU, r"\bbusy\b|(device|gpu)( \d+)?( is)? unavailable|in use|exclusive|another (process|job|user)|\btaken\b"]).unless("device or resource busy"),
],
        effects: |_, _| fail(Calls::OpenContext, 46),
    },
    Definition {
        name: "gpu-lost",
        group: Group::Gpu,
        summary: "The GPU falls off the bus in mid-run.",
        modelled: "From the first call that gives it work, or from `when` or `nth`, all give the code.",
        not_modelled: "Calls that block for ever, and the Xid in the kernel's log.",
        remedy: "Restart on another node, and report this one: it needs a reboot.",
        advice: "`unknown error` helps nobody: say that the GPU may be lost, and name the node.",
        options: &[option("code", Kind::CudaCode, Default("999"), "The error.")],
        timing: Timing::Calls,
        signs: &[
            says(&[GPU, r"\blost\b|off the bus|(not|stopped|no longer) (respond|answer)|\bgone\b|disappeared|hardware (fail|fault|error)|reboot"]),
            says(&["<code>"]).unless("unknown"),
        ],
        effects: |fault, _| {
            gpu(GpuEffect::Fail { calls: Calls::Work, code: fault.number("code"), sticky: true })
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
        options: &[option("watchdog", Kind::Time, Optional, "When a wait gives up.")],
        timing: Timing::Calls,
        signs: &[says(&[
            r"gpu|cuda|device|kernel|launch|stream",
            r"timed? out|watchdog|\bh[au]ng|frozen|stuck|unresponsive|(not|n't|never|stopped) (respond|answer|finish|complet)|no (answer|response|progress)",
        ])],
        effects: |fault, _| gpu(GpuEffect::Hang { watchdog: fault.time("watchdog") }),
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
        signs: &[says(&[r"\bECC\b|uncorrectable|double bit|memory is (faulty|failing|defective)"])],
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
            option("call", Kind::DriverCall, Required, "A runtime call fails through the driver call beneath it."),
            option("code", Kind::CudaCode, Default("999"), "The error."),
        ],
        timing: Timing::Calls,
        signs: &[says(&["<code>"]).unless(r"unknown error:? \d")],
        effects: |fault, _| {
            fail(Calls::Named(fault.name_in("call")), fault.number("code"))
        },
    },
];

fn gpu(effect: GpuEffect) -> Vec<Effect> {
    vec![Effect::Gpu(effect)]
}

fn fail(calls: Calls, code: u32) -> Vec<Effect> {
    let sticky = cuda::by_number(code).is_some_and(|code| code.sticky);
    gpu(GpuEffect::Fail {
        calls,
        code,
        sticky,
    })
}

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
