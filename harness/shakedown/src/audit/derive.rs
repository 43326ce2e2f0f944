//! From what a healthy run did to the faults that apply to it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use shakedown_evidence::Evidence;
use shakedown_faults::units::format_size;
use shakedown_faults::{MemoryMeasure, find};

use super::survey::Probe;
use super::{Candidate, Survey};
use crate::run::is_byte_code;

/// Less growth than this after start-up is not the program's data.
const LEAST_GROWTH: u64 = 16 << 20;

const MOST_REWRITTEN: usize = 5;

/// With several ranks, each fault is also tried on the last of them alone.
pub fn derive(survey: &Survey, ranks: u32) -> Vec<Candidate> {
    let mut candidates = files(survey);
    candidates.extend(host(survey));
    candidates.extend(gpu(survey, ranks));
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
    let (changes, files) = (&survey.run.trace.changes, &survey.run.files);
    let written = changes.keys().filter(|name| !is_byte_code(name.as_ref()));
    let folders: BTreeSet<_> = written.map(|name| folder_of(survey, name)).collect();
    // A folder that was made only to hold another is covered by the fault on that one.
    let holds_another = |folder: &&String| {
        folders.iter().any(|other| {
            other != *folder && folder.len() > 1 && Path::new(other).starts_with(folder)
        })
    };
    let mut candidates = Vec::new();
    for folder in folders.iter().filter(|folder| !holds_another(folder)) {
        let on = |name| Candidate::new(name).with("path", escape(folder));
        let within = files
            .iter()
            .filter(|(name, _)| folder_of(survey, name) == *folder);
        let half = within.map(|(_, file)| file.content.size).sum::<u64>() / 2;
        candidates.extend([on("read-only-dir"), on("disk-full")]);
        candidates.extend((half > 0).then(|| on("disk-full").with("free", format!("{half}B"))));
    }
    // Emptying a file makes room for it, so there the disk is filled by somebody else.
    let unnumbered = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let destroyed = changes.iter().filter(|(_, change)| change.destroyed);
    let destroyed: BTreeSet<_> = destroyed.map(|(name, _)| unnumbered(name)).collect();
    let rewritten = changes.iter().filter(|(name, change)| {
        change.writes > 0 && files.contains_key(*name) && destroyed.contains(&unnumbered(name))
    });
    candidates.extend(rewritten.take(MOST_REWRITTEN).map(|(name, change)| {
        let full = Candidate::new("syscall-error")
            .with("call", "write")
            .with("errno", "ENOSPC");
        full.with("path", escape(name)).with("nth", change.writes)
    }));
    candidates.extend(
        survey
            .met(Probe::Locks)
            .map(|_| Candidate::new("no-file-locks")),
    );
    candidates
}

/// The folder of a written file. In the home, that is the program's own.
fn folder_of(survey: &Survey, name: &str) -> String {
    let file = Path::new(name);
    let steps = match file.iter().next().and_then(|first| first.to_str()) {
        Some("/") => usize::MAX,
        Some("~") if file.starts_with("~/.local") => 4,
        Some("~") if file.starts_with("~/.cache") || file.starts_with("~/.config") => 3,
        Some("~") => 2,
        Some("$TMPDIR") => 1,
        _ => return ".".into(),
    };
    // The file's own name may be made up anew in each run.
    let mut others = survey.run.trace.changes.keys();
    let is_folder =
        !file.is_absolute() && others.any(|other| Path::new(other).parent() == Some(file));
    let folder = file.parent().filter(|_| !is_folder).unwrap_or(file);
    PathBuf::from_iter(folder.iter().take(steps))
        .to_string_lossy()
        .into()
}

/// A file's name, as a scenario's path.
fn escape(name: &str) -> String {
    let start = if name.starts_with("$TMPDIR") { 1 } else { 0 };
    name[..start].to_owned() + &name[start..].replace('$', "$$")
}

/// A limit, as a share of the peak, that start-up fits in and the program's data does not.
/// Start-up lasts as long as it loads libraries, unless it has already printed something.
fn after_start_up(trace: &Evidence, measure: MemoryMeasure) -> Option<String> {
    let peak = trace.peak_memory.by(measure);
    let has_spoken = |at| trace.lines.first().is_some_and(|line| line.at < at);
    let loads = trace
        .memory_at_loads
        .iter()
        .map(|(at, so_far)| (so_far.by(measure), has_spoken(*at)));
    let marks = Vec::from_iter([(0, false)].into_iter().chain(loads).chain([(peak, true)]));
    let mut stretches = marks
        .windows(2)
        .filter(|pair| pair[1].1)
        .map(|pair| (pair[0].0, pair[1].0));
    let (from, to) = stretches.rfind(|(from, to)| to.saturating_sub(*from) >= LEAST_GROWTH)?;
    Some(format!("{:.1}%", (from + to) as f64 * 50.0 / peak as f64))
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
    let limited = |measure| {
        Some(
            Candidate::new("host-memory")
                .with("limit", after_start_up(&survey.run.trace, measure)?),
        )
    };
    candidates.extend(limited(MemoryMeasure::Allocated));
    candidates.extend(limited(MemoryMeasure::ResidentPerRank).map(|it| it.with("mode", "kill")));
    candidates.extend(
        survey
            .met(Probe::UserName)
            .map(|_| Candidate::new("unknown-user")),
    );
    candidates
}

fn gpu(survey: &Survey, ranks: u32) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut when = |applies: bool, names: &[&'static str]| {
        candidates.extend(
            names
                .iter()
                .filter(|_| applies)
                .map(|name| Candidate::new(name)),
        )
    };
    let has_context = !survey.run.trace.devices.is_empty();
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
    // The first call is start-up code, so these strike the time loop too.
    let work = survey.run.trace.gpu_work;
    let [kernels, calls] = [work.launches, work.launches + work.copies]
        .map(|count| count / u64::from(ranks) * 2 / 3 + 1);
    let late = [
        (Candidate::new("illegal-address"), kernels),
        (
            Candidate::new("gpu-hang").with("watchdog", "100ms"),
            kernels,
        ),
        (Candidate::new("ecc-error"), calls),
        (Candidate::new("gpu-lost"), calls),
    ];
    let late = late.into_iter().filter(|&(_, nth)| launches && nth > 1);
    candidates.extend(late.map(|(fault, nth)| fault.with("nth", nth)));
    let free = survey
        .too_little_device_memory()
        .map(|bytes| format_size(bytes).replace(' ', ""));
    candidates.extend(free.map(|free| Candidate::new("device-memory").with("free", free)));
    candidates
}
