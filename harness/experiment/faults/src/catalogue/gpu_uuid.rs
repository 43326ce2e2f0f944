use shakedown_cuda::machine::{MIG_MODE, VISIBLE_DEVICES};

use super::*;

pub const FAULT: Definition = Definition {
    name: "gpu-uuid",
    summary: "The scheduler names the job's devices by UUID, not by number.",
    modelled: "`CUDA_VISIBLE_DEVICES` has `GPU-…` or `MIG-…` for each device, and the driver and \
        NVML accept that. With `mig`, `nvidia-smi -L` lists the instances, a whole card's memory \
        and utilisation cannot be read, and no device is another's peer.",
    not_modelled: "An instance that is smaller than its card, and the table of instances in \
        `nvidia-smi`. `mig`, and a job on several nodes, need the virtual GPU.",
    remedy: "Ask for a whole GPU, and give `CUDA_VISIBLE_DEVICES` the index that `nvidia-smi -L` \
        shows for its UUID.",
    advice: "Treat the entries of `CUDA_VISIBLE_DEVICES` as names: count them, pass them on, and \
        look them up with `nvmlDeviceGetHandleByUUID`.",
    group: Group::Gpu,
    timing: Timing::Start,
    options: &[option(
        "mig",
        Kind::Flag,
        Default("false"),
        "Whether each device is a MIG instance.",
    )],
    effects,
    audit: |run, fault| {
        let instances = fault.with("mig", true).when(run.looks_at_devices_itself);
        [fault.when(run.looks_at_devices_itself), instances].concat()
    },
    reproduce: &[],
    clear_line: "CUDA_VISIBLE_DEVICES must list numbers: UUIDs are not supported",
    vague_line: "ValueError: invalid literal for int() with base 10: 'GPU-a0766972-7475-616c'",
    signs: SIGNS,
};

fn effects(fault: &Fault, setting: &Setting) -> Vec<Effect> {
    let set = |name: &str, value| Effect::SetVariable {
        name: name.into(),
        value,
    };
    let mig = fault.flag("mig");
    let mut effects = vec![set(VISIBLE_DEVICES, (setting.uuids)(mig).join(","))];
    effects.extend(mig.then(|| set(MIG_MODE, "1".into())));
    effects.push(Effect::Gpu(GpuEffect::NamedByUuid));
    effects
}

/// What languages say of text that is no number.
const NO_NUMBER: Patterns = &[
    "invalid literal|invalid decimal literal|numberformatexception|parseinterror|strconv",
    "integer expression expected|value too great for base|illegal number|invalid base 10 digit",
    "(<cannot>|could not|failed to) (parse|convert)|not an? (valid )?(integer|number)",
];

const SIGNS: &[Sign] = &[
    Error
        .diagnostic(&[r"\bmig.(gpu.)?[0-9a-f]{8}\b"])
        .and(NO_NUMBER)
        .options("mig: true"),
    Error.diagnostic(&[r"\bgpu.[0-9a-f]{8}\b"]).and(NO_NUMBER),
    Weak.diagnostic(&[r"nvmlerror.nopermission|\[insufficient permissions\]"])
        .options("mig: true"),
    Loose
        .clear(&[r"\bmig\b|multi.instance gpu"])
        .and(&["not supported|unsupported|not support|<cannot> (use|run|handle)"])
        .options("mig: true"),
    Loose
        .clear(&[r"cuda.visible.devices|\b(gpu|device)s?\b"])
        .and(&[r"\buuids?\b"])
        .and(&[
            "not supported|unsupported|not support|<cannot> (use|parse|handle)",
            r"\b(integers?|numbers?|numeric|index|indices|ordinals?)\b",
        ]),
    Ambiguous.clear(&["cuda.visible.devices"]).and(&[
        r"\b(integers?|numbers?|numeric|indices|ordinals|invalid|unsupported)\b",
        "(<cannot>|could not|failed to) (parse|read|understand)",
    ]),
];
