use super::*;

pub const FAULT: Definition = Definition {
    name: "gpu-busy",
    summary: "One device is in exclusive mode, and another process has it.",
    modelled: "Opening a context on it gives 46, and its compute mode agrees, which is a notice. \
        The runtime tries the next device, unless the program has chosen this one.",
    not_modelled: "On a real GPU, NVML and `nvidia-smi` show neither the mode nor the other \
        process, and `device` counts within `CUDA_VISIBLE_DEVICES`.",
    remedy: "Give each rank a GPU of its own, or share one through MPS.",
    advice: "Say that the device is taken, or try the next one.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option(
        "device",
        Kind::AtLeast(0),
        Optional,
        "Its index in `nvidia-smi`; by default the first that the control opened, or 0.",
    )],
    effects: |fault, setting| {
        let opened = setting.control.as_ref().and_then(|it| it.first_card);
        let card = fault.optional_number("device").or(opened);
        gpu(GpuEffect::CardTaken { card })
    },
    audit: |run, fault| fault.when(run.opens_context),
    reproduce: &[],
    clear_line: "CUDA-capable device(s) is/are busy or unavailable",
    vague_line: "cannot create a context",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&["busy or unavailable|error devices? unavailable|device already in use"])
        .or_code(Cuda, &[46, 216]),
    Error
        .diagnostic(&["duplicate gpu detected"])
        .other_causes(&["device-ordinal"]),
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
];
