use super::*;

pub const FAULT: Definition = Definition {
    name: "ecc-error",
    summary: "The device's memory has an error that cannot be corrected.",
    modelled: "Calls that give the device work or wait for it give 214, sticky.",
    not_modelled: "Wrong data, page retirement, and the counters of a real GPU.",
    remedy: "Restart on another GPU, and report this one.",
    advice: "Print the error's name, and trust no result since the last checkpoint.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[],
    effects: |_, _| fail(Calls::Work, 214),
    audit: |run, fault| run.early_and_late(fault, run.late_work),
    reproduce: &[],
    clear_line: "uncorrectable ECC error encountered",
    vague_line: "error 214",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Root.clear(&[
        "ecc uncorrectable",
        r"(uncorrectable|double bit|uncontained|contained) (\(\w+\) )?ecc error($|[^s:])",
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
];
