use super::*;

pub const FAULT: Definition = Definition {
    name: "gpu-busy",
    summary: "The device is in exclusive mode, and another process has it.",
    modelled: "Opening a context gives 46. The compute mode agrees, which is a notice.",
    not_modelled: "The other process, in the `nvidia-smi` of a real GPU.",
    remedy: "Give each rank a GPU of its own, or share one through MPS.",
    advice: "Say that the device is taken, or try the next one.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[],
    effects: |_, _| fail(Calls::OpenContext, 46),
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
