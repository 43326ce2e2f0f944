use super::*;
use crate::DEVICE_ORDINAL;

pub const FAULT: Definition = Definition {
    name: "device-ordinal",
    summary: "The program asks for a device that the job does not have.",
    modelled: "`$DEVICE_ORDINAL` names a device that is not there; if the command never uses it, \
        the job lacks the last device that the control opened. Or only some devices are visible. \
        The driver answers 101.",
    not_modelled: "A program that opens only device 0 cannot meet this on a cluster, so `audit` \
        does not try it; when asked for, that device is counted and yet refused. On a real GPU, \
        NVML and `nvidia-smi` still show every device.",
    remedy: "Count devices from 0 within `CUDA_VISIBLE_DEVICES`, and ask for enough GPUs.",
    advice: "Compare the ordinal with the device count, and print both.",
    group: Group::Gpu,
    timing: Timing::Calls,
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
        )
        .checked_by(excludes_ordinal),
    ],
    effects,
    audit: |run, fault| fault.when(run.can_lack_a_device),
    reproduce: &[],
    clear_line: "CUDA error: invalid device ordinal",
    vague_line: "CUDA error 101",
    signs: SIGNS,
};

fn effects(fault: &Fault, setting: &Setting) -> Vec<Effect> {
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
        let last = setting.control.as_ref().and(ordinals.last());
        effects.push(Effect::Gpu(match last {
            Some(&last @ 1..) => GpuEffect::VisibleDevices { count: last as u32 },
            _ => GpuEffect::RefuseDevices { ordinals },
        }));
    }
    effects
}

fn excludes_ordinal(fault: &Fault) -> Result<(), &'static str> {
    match fault.value("ordinal") {
        Some(_) => Err("`device-ordinal` takes `ordinal` or `visible`, not both"),
        None => Ok(()),
    }
}

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"invalid device ordinal|error invalid device\b",
            r"(invalid|illegal)( value for)? (cuda )?(device|gpu) (index|id|ordinal|number)\b",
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
        .clear(&[
            "(invalid|bad|wrong|unknown|no such|non existent) (CUDA |GPU )?(device|gpu|ordinal)",
        ])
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
];
