use super::*;

pub const FAULT: Definition = Definition {
    name: "no-gpu",
    summary: "The job runs on a node with no GPU.",
    modelled: "`cuInit` gives 100 and NVML finds no driver, or the driver's libraries and \
        `nvidia-smi` are missing.",
    not_modelled: "`/dev/nvidia*` stays as it is, and so does the NVML of a real GPU.",
    remedy: "Ask for a GPU (`--gres=gpu:1`) in a partition that has them.",
    advice: "Check the first CUDA call, and say that no GPU or no driver was found: with no \
        driver, CUDA's own text blames the driver's version. If the program links `-lcuda`, the \
        loader stops it first, so use the runtime or `dlopen`.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option(
        "driver",
        Kind::Choice(&["present", "absent"]),
        Default("present"),
        "Whether the node has the driver library.",
    )],
    effects: |fault, _| match fault.text("driver") {
        Some("absent") => vec![
            Effect::HideLibrary {
                name: "libcuda".into(),
            },
            Effect::HideLibrary {
                name: "libnvidia-ml".into(),
            },
            Effect::HideExecutables {
                names: vec!["nvidia-smi".into()],
            },
        ],
        _ => fail(Calls::Init, 100),
    },
    audit: |run, fault| {
        let driverless = fault.with("driver", "absent").when(run.opens_context);
        [fault.when(run.initialises_gpu), driverless].concat()
    },
    reproduce: &[],
    clear_line: "no CUDA-capable device is detected",
    vague_line: "cuInit returned 100",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[r"libcuda\.so|libnvidia-ml\.so"])
        .and(&["cannot open shared|not found|<cannot> (load|find|open)"])
        .options("driver: absent"),
    Error
        .clear(&[
            "no nvidia driver|couldn.t communicate with the nvidia driver",
            "driver (is )?not loaded|stub library",
            "cuda driver (library )?(cannot be|not) found",
            "kernel driver does not appear",
        ])
        .or_code(Cuda, &[34])
        .options("driver: absent"),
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
        .other_causes(&["driver-mismatch"]),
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
            r"\bno (capable|usable|compatible) (\w+ ){1,2}devices? (detected|found|available)",
            r"(device|gpu) count (is|was|returned) (0|zero)\b",
            r"(not|n.t|<cannot>) (find|see|detect|have) (any|an?) (\S+ ){0,2}(gpu|device)",
        ])
        .unless(&[
            "memory|kernel image|space|for platform|no such device",
            r"\b(gpu|device) (implementation|version|support|kernel|variant|code|backend|error)",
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
];
