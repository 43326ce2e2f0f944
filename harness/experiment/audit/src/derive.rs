//! From what a healthy run did to the faults that apply to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use shakedown_evidence::Evidence;
use shakedown_faults::{Candidate, HealthyRun, MemoryMeasure, catalogue};
use shakedown_run::is_byte_code;

use crate::Survey;
use crate::survey::Probe;

/// Less growth than this after start-up is not the program's data.
const LEAST_GROWTH: u64 = 16 << 20;

const MOST_REWRITTEN: usize = 5;

/// With several ranks, each fault is also tried on the last of them alone.
pub fn derive(survey: &Survey, ranks: u32) -> Vec<Candidate> {
    let run = summarise(survey, ranks);
    let (mut on_all, mut on_one) = (Vec::new(), Vec::new());
    for fault in catalogue() {
        let candidates = (fault.audit)(&run, Candidate::new(fault.name));
        if ranks > 1 && fault.timing.options().contains(&"rank") {
            on_one.extend(candidates.iter().map(|it| it.with("rank", ranks - 1)));
        }
        on_all.extend(candidates);
    }
    [on_all, on_one].concat()
}

fn summarise(survey: &Survey, ranks: u32) -> HealthyRun {
    let trace = &survey.run.trace;
    let met = |probe| survey.met(probe).is_some();
    let opens_context = !trace.devices.is_empty();
    let two_thirds = |calls: u64| calls / u64::from(ranks) * 2 / 3 + 1;
    HealthyRun {
        folders: written_folders(survey),
        rewritten: rewritten_files(survey),
        tools: survey
            .tools()
            .iter()
            .map(|it| it.replace('$', "$$"))
            .collect(),
        takes_locks: met(Probe::Locks),
        looks_up_user: met(Probe::UserName),
        too_little_allocated: after_start_up(trace, MemoryMeasure::Allocated),
        too_little_resident: after_start_up(trace, MemoryMeasure::ResidentPerRank),
        initialises_gpu: opens_context || survey.made_driver_call("cuInit"),
        opens_context,
        launches: survey.made_driver_call("cuLaunch"),
        launches_large_blocks: met(Probe::LargeBlocks),
        uses_managed_memory: met(Probe::ManagedAccess)
            || survey.made_driver_call("cuMemAllocManaged"),
        too_little_device_memory: survey.too_little_device_memory(),
        late_launch: two_thirds(trace.gpu_work.launches),
        late_work: two_thirds(trace.gpu_work.launches + trace.gpu_work.copies),
    }
}

fn written_folders(survey: &Survey) -> BTreeMap<String, u64> {
    let (changes, files) = (&survey.run.trace.changes, &survey.run.files);
    let written = changes.keys().filter(|name| !is_byte_code(name.as_ref()));
    let folders: BTreeSet<_> = written.map(|name| folder_of(survey, name)).collect();
    // A folder that was made only to hold another is covered by the fault on that one.
    let holds_another = |folder: &&String| {
        folders.iter().any(|other| {
            other != *folder && folder.len() > 1 && Path::new(other).starts_with(folder)
        })
    };
    let with_size = |folder: &String| {
        let within = files.iter().filter(|it| folder_of(survey, it.0) == *folder);
        (escape(folder), within.map(|it| it.1.content.size).sum())
    };
    let innermost = folders.iter().filter(|folder| !holds_another(folder));
    innermost.map(with_size).collect()
}

/// A file counts also if it replaced one with another number, as checkpoints do.
fn rewritten_files(survey: &Survey) -> BTreeMap<String, u64> {
    let (changes, files) = (&survey.run.trace.changes, &survey.run.files);
    let unnumbered = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let destroyed = changes.iter().filter(|(_, change)| change.destroyed);
    let destroyed: BTreeSet<_> = destroyed.map(|(name, _)| unnumbered(name)).collect();
    let rewritten = changes.iter().filter(|(name, change)| {
        change.writes > 0 && files.contains_key(*name) && destroyed.contains(&unnumbered(name))
    });
    let writes = rewritten.map(|(name, change)| (escape(name), change.writes));
    writes.take(MOST_REWRITTEN).collect()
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

/// A limit, as a percentage of the peak, that start-up fits in and the program's data does not.
/// Start-up lasts as long as it loads libraries, unless it has already printed something.
fn after_start_up(trace: &Evidence, measure: MemoryMeasure) -> Option<f64> {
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
    Some((from + to) as f64 * 50.0 / peak as f64)
}
