//! From what a healthy run did to the faults that apply to it.

use std::collections::BTreeSet;
use std::path::Path;

use shakedown_faults::find;
use shakedown_faults::units::format_size;

use super::survey::Probe;
use super::{Candidate, Survey};

/// Half of a smaller peak is too little even to load a program, which no job is given.
const LEAST_PEAK: u64 = 32 << 20;

/// With several ranks, each fault is also tried on the last of them alone.
pub fn derive(survey: &Survey, ranks: u32) -> Vec<Candidate> {
    let mut candidates = files(survey);
    candidates.extend(host(survey));
    candidates.extend(gpu(survey));
    if ranks > 1 {
        let takes_rank = |candidate: &&Candidate| {
            find(candidate.name).is_some_and(|fault| fault.timing.options().contains(&"rank"))
        };
        let alone: Vec<_> = candidates
            .iter()
            .filter(takes_rank)
            .map(|candidate| candidate.clone().with("rank", ranks - 1))
            .collect();
        candidates.extend(alone);
    }
    candidates
}

fn files(survey: &Survey) -> Vec<Candidate> {
    let folders: BTreeSet<_> = survey
        .evidence
        .changes
        .keys()
        .filter_map(|file| folder_of(survey, Path::new(file)))
        .collect();
    let outside = survey
        .writes_outside()
        .into_iter()
        .filter_map(|file| Path::new(file).parent());
    let folders: BTreeSet<_> = outside
        .map(|folder| folder.to_string_lossy().replace('$', "$$"))
        .chain(folders)
        .collect();
    // A folder that was made only to hold another is covered by the fault on that one.
    let holds_another = |folder: &&String| {
        folders.iter().any(|other| {
            other != *folder && folder.len() > 1 && Path::new(other).starts_with(folder)
        })
    };
    let for_folder = |folder| {
        ["read-only-dir", "disk-full"].map(|name| Candidate::new(name).with("path", folder))
    };
    let mut candidates: Vec<_> = folders
        .iter()
        .filter(|folder| !holds_another(folder))
        .flat_map(for_folder)
        .collect();
    candidates.extend(
        survey
            .met(Probe::Locks)
            .map(|_| Candidate::new("no-file-locks")),
    );
    candidates
}

/// The folder of a written file, as a scenario names it. In the home, that is the program's own.
fn folder_of(survey: &Survey, file: &Path) -> Option<String> {
    let mut named = survey.folders.named.iter();
    let (name, below) =
        named.find_map(|(name, folder)| Some((*name, file.strip_prefix(folder).ok()?)))?;
    let depth = match below {
        _ if name != "~" => 0,
        _ if below.starts_with(".local") => 3,
        _ if below.starts_with(".cache") || below.starts_with(".config") => 2,
        _ => 1,
    };
    // The file's own name may be made up anew in each run.
    let is_folder = || {
        survey
            .evidence
            .changes
            .keys()
            .any(|other| Path::new(other).parent() == Some(file))
    };
    let folders = if is_folder() { below } else { below.parent()? };
    let steps = folders
        .iter()
        .take(depth)
        .map(|step| step.to_string_lossy().replace('$', "$$"));
    Some(
        [name.to_owned()]
            .into_iter()
            .chain(steps)
            .collect::<Vec<_>>()
            .join("/"),
    )
}

fn host(survey: &Survey) -> Vec<Candidate> {
    let for_tool = |tool| match tool {
        "nvcc" => vec![
            Candidate::new("missing-nvcc"),
            Candidate::new("host-compiler"),
        ],
        _ => vec![Candidate::new("missing-tool").with("name", str::replace(tool, '$', "$$"))],
    };
    let mut candidates: Vec<_> = survey.tools().into_iter().flat_map(for_tool).collect();
    let peak = survey.evidence.peak_memory;
    let halved = Candidate::new("host-memory").with("limit", "50%");
    candidates.extend((peak.allocated >= LEAST_PEAK).then(|| halved.clone()));
    candidates.extend((peak.resident_per_rank >= LEAST_PEAK).then(|| halved.with("mode", "kill")));
    candidates.extend(
        survey
            .met(Probe::UserName)
            .map(|_| Candidate::new("unknown-user")),
    );
    candidates
}

fn gpu(survey: &Survey) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut when = |applies: bool, names: &[&'static str]| {
        candidates.extend(
            names
                .iter()
                .filter(|_| applies)
                .map(|name| Candidate::new(name)),
        )
    };
    let has_context = !survey.evidence.devices.is_empty();
    let launches = survey.made_driver_call("cuLaunch");
    when(
        has_context || survey.made_driver_call("cuInit"),
        &["no-gpu"],
    );
    when(
        has_context,
        &["device-ordinal", "gpu-busy", "driver-mismatch"],
    );
    when(
        launches,
        &[
            "no-kernel-image",
            "illegal-address",
            "ecc-error",
            "gpu-lost",
        ],
    );
    when(
        survey.met(Probe::LargeBlocks).is_some(),
        &["launch-resources"],
    );
    when(
        survey.met(Probe::ManagedAccess).is_some() || survey.made_driver_call("cuMemAllocManaged"),
        &["managed-access"],
    );

    candidates.extend(has_context.then(|| Candidate::new("no-gpu").with("driver", "absent")));
    candidates.extend(launches.then(|| Candidate::new("gpu-hang").with("watchdog", "100ms")));
    let free = survey
        .too_little_device_memory()
        .map(|bytes| format_size(bytes).replace(' ', ""));
    candidates.extend(free.map(|free| Candidate::new("device-memory").with("free", free)));
    candidates
}
