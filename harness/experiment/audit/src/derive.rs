//! Sums up what a healthy run did, and asks each fault whether it applies to that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use shakedown_evidence::tools::{Tool, tool};
use shakedown_evidence::{Evidence, Process, Role};
use shakedown_faults::MemoryMeasure::{Allocated, ResidentPerRank};
use shakedown_faults::cuda::machine::VISIBLE_DEVICES;
use shakedown_faults::{Candidate, Effect, HealthyRun, MemoryMeasure, Resource, catalogue};
use shakedown_run::{Folders, is_byte_code};
use shakedown_scenario::escape;
use shakedown_wire::GpuEffect;

use crate::survey::{DRIVER_CALLS, Probe, Survey, file_call};

const MOST_REWRITTEN: usize = 5;
const MOST_OUTPUTS: usize = 8;
const MOST_PORTS: usize = 3;

/// The device's memory is rehearsed at each of these powers of two, which brackets its peak.
const DEVICE_MEMORY_STEPS: std::ops::Range<u32> = 0..40;

const PORTS: Effect = Effect::TakePort { port: None };
const LARGE_BLOCKS: Effect = Effect::Gpu(GpuEffect::MaxThreads { per_block: 32 });
const MPI_ON_DEVICE: Effect = Effect::Gpu(GpuEffect::MpiOnHostOnly);
const MANAGED_ACCESS: Effect = Effect::Gpu(GpuEffect::NoConcurrentManaged {
    signal: libc::SIGBUS,
});

/// `/dev/shm` is rehearsed at these sizes, of which the first is Docker's.
const SHARED_MEMORY_SIZES: [u64; 3] = [64 << 20, 8 << 20, 512 << 10];

fn low_limit(resource: Resource) -> Effect {
    let limit = resource.default_limit();
    Effect::ResourceLimit { resource, limit }
}

/// The run's home and its `$TMPDIR`, each by name and mounted `noexec`.
fn no_exec(folders: &Folders) -> impl Iterator<Item = (&'static str, Effect)> {
    let named = folders.named[1..].iter().cloned();
    named.map(|(name, path)| (name, Effect::NoExec { path }))
}

fn locks() -> Effect {
    Effect::NoLocks { path: "/".into() }
}

fn device_names() -> Effect {
    let words = [VISIBLE_DEVICES, "nvidia-smi", "nvmlDeviceGetMemoryInfo"];
    Effect::Mention {
        words: words.map(String::from).into(),
    }
}

fn device_memory(bytes: u64) -> Effect {
    Effect::Gpu(GpuEffect::FreeMemory { bytes })
}

pub fn probes(folders: &Folders) -> Vec<Probe> {
    // The first three make the tracer count the writes to each file, and measure the memory.
    let mut effects = vec![file_call("write", &folders.named[0].1, false)];
    let (bytes, measures) = (u64::MAX, [Allocated, ResidentPerRank]);
    effects.extend(measures.map(|measure| Effect::MemoryLimit { bytes, measure }));
    effects.extend([locks(), Effect::UnknownUser, LARGE_BLOCKS, MANAGED_ACCESS]);
    effects.extend([MPI_ON_DEVICE, device_names()]);
    effects.extend(SHARED_MEMORY_SIZES.map(|size| Effect::SmallShm { size }));
    effects.extend(Resource::ALL.map(low_limit));
    effects.extend(no_exec(folders).map(|(_, effect)| effect));
    effects.extend(DEVICE_MEMORY_STEPS.map(|step| device_memory(1 << step)));
    effects.extend([Effect::CutNetwork, Effect::NoMpiTransport]);
    let counted = effects.into_iter().map(|effect| (effect, false));
    counted.chain([(PORTS, true)]).collect()
}

/// With several ranks, each fault is also tried on the last of them alone.
pub fn candidates(survey: &Survey, ranks: u32, uses_ordinal: bool) -> Vec<Candidate> {
    let run = summarise(survey, ranks, uses_ordinal);
    let (mut on_all, mut on_one) = (Vec::new(), Vec::new());
    for fault in catalogue() {
        let candidates = (fault.audit)(&run, Candidate::new(fault.name));
        if ranks > 1 && fault.timing.options().contains(&"rank") {
            let for_all = candidates.iter().filter(|it| !it.has("rank"));
            on_one.extend(for_all.map(|it| it.with("rank", ranks - 1)));
        }
        on_all.extend(candidates);
    }
    [on_all, on_one].concat()
}

fn summarise(survey: &Survey, ranks: u32, uses_ordinal: bool) -> HealthyRun {
    let trace = &survey.run.trace;
    let driver_calls = survey.sites(&DRIVER_CALLS);
    let called = |prefix| driver_calls.iter().any(|it| it.call.starts_with(prefix));
    let mut sizes = DEVICE_MEMORY_STEPS.map(|step| 1 << step);
    let opens_context = !trace.devices.is_empty();
    let two_thirds = |calls: u64| calls / u64::from(ranks) * 2 / 3 + 1;
    let ports = BTreeSet::from_iter(survey.sites(&PORTS).iter().map(|it| it.object.clone()));
    HealthyRun {
        folders: written_folders(survey),
        rewritten: rewritten_files(survey),
        outputs: output_files(survey),
        tools: tools(trace),
        takes_locks: survey.would_hit(&locks()),
        looks_up_user: survey.would_hit(&Effect::UnknownUser),
        ports: Vec::from_iter(ports.into_iter().take(MOST_PORTS)),
        ranks_in_step: if go_in_step(survey) { ranks } else { 0 },
        uses_network: survey.would_hit(&Effect::CutNetwork),
        too_little_allocated: after_start_up(trace, Allocated),
        too_little_resident: after_start_up(trace, ResidentPerRank),
        too_little_shared_memory: (SHARED_MEMORY_SIZES.into_iter())
            .find(|&size| survey.would_hit(&Effect::SmallShm { size })),
        outgrown_limits: (Resource::ALL.into_iter())
            .filter(|&it| survey.would_hit(&low_limit(it)))
            .collect(),
        executes_in: no_exec(&survey.folders)
            .filter_map(|(name, effect)| survey.would_hit(&effect).then_some(name))
            .collect(),
        initialises_gpu: opens_context || called("cuInit"),
        opens_context,
        can_lack_a_device: trace.devices.iter().any(|&it| it > 0 || uses_ordinal),
        looks_at_devices_itself: survey.would_hit(&device_names()),
        gives_mpi_device_pointers: survey.would_hit(&MPI_ON_DEVICE),
        launches: called("cuLaunch"),
        launches_large_blocks: survey.would_hit(&LARGE_BLOCKS),
        uses_managed_memory: survey.would_hit(&MANAGED_ACCESS) || called("cuMemAllocManaged"),
        too_little_device_memory: sizes.rfind(|&it| survey.would_hit(&device_memory(it))),
        late_launch: two_thirds(trace.gpu_work.launches),
        late_work: two_thirds(trace.gpu_work.launches + trace.gpu_work.copies),
    }
}

/// Whether the ranks use MPI or torchrun, and print more than a result.
fn go_in_step(survey: &Survey) -> bool {
    let trace = &survey.run.trace;
    let is_torchrun = trace.processes.iter().any(|it| it.name == "torchrun");
    let writers = trace
        .lines
        .iter()
        .filter_map(|line| trace.process(line.process));
    (is_torchrun || survey.would_hit(&Effect::NoMpiTransport))
        && writers.filter(|it| it.role == Role::Program).count() > 1
}

/// The tools that the program starts itself, or through a shell.
fn tools(trace: &Evidence) -> BTreeSet<String> {
    let parent = |process: &&Process| trace.process(process.parent?);
    let is_direct = |process: &&Process| {
        let mut ancestors = std::iter::successors(parent(process), parent);
        let starter = ancestors.find(|ancestor| !ancestor.shell);
        let is_compiler = |it: &Process| tool(&it.name) == Some(Tool::Compiler);
        starter.is_some_and(|it| {
            it.role == Role::Program && it.name != process.name && !is_compiler(it)
        })
    };
    // A job script's own nvcc is none of the program's, and compute nodes may lack it all the same.
    let is_tool = |it: &&Process| !it.shell && is_direct(it) || it.name == "nvcc";
    let tools = trace.processes.iter().filter(is_tool);
    tools.map(|process| escape(&process.name)).collect()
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
        (as_path(folder), within.map(|it| it.1.content.size).sum())
    };
    let innermost = folders.iter().filter(|folder| !holds_another(folder));
    innermost.map(with_size).collect()
}

/// A file counts also if it replaced one with another number, as checkpoints do.
fn rewritten_files(survey: &Survey) -> BTreeMap<String, u64> {
    let (changes, files) = (&survey.run.trace.changes, &survey.run.files);
    let destroyed = changes.iter().filter(|(_, change)| change.destroyed);
    let destroyed: BTreeSet<_> = destroyed.map(|(name, _)| unnumbered(name)).collect();
    let rewritten = changes.iter().filter(|(name, change)| {
        change.writes > 0 && files.contains_key(*name) && destroyed.contains(&unnumbered(name))
    });
    let writes = rewritten.map(|(name, change)| (as_path(name), change.writes));
    writes.take(MOST_REWRITTEN).collect()
}

/// The last file of each numbered series. A file that is alone is left to `disk-full`.
fn output_files(survey: &Survey) -> BTreeMap<String, u64> {
    let (changes, files) = (&survey.run.trace.changes, &survey.run.files);
    let rewritten = BTreeSet::from_iter(rewritten_files(survey).keys().map(|it| unnumbered(it)));
    let written = changes
        .iter()
        .filter(|(name, change)| change.writes > 0 && !is_byte_code(name.as_ref()));
    let is_alone = written.clone().count() == 1;
    let outputs = written
        .filter(|(name, _)| {
            !is_alone && files.contains_key(*name) && folder_of(survey, name) == "."
        })
        .map(|(name, change)| (unnumbered(&as_path(name)), (as_path(name), change.writes)))
        .filter(|(series, _)| !rewritten.contains(series));
    BTreeMap::from_iter(outputs)
        .into_values()
        .take(MOST_OUTPUTS)
        .collect()
}

fn unnumbered(name: &str) -> String {
    name.replace(|c: char| c.is_ascii_digit(), "")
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
fn as_path(name: &str) -> String {
    let (dollar, rest) = name.split_at(name.starts_with("$TMPDIR").into());
    dollar.to_owned() + &escape(rest)
}

/// A limit, as a percentage of the peak, that start-up fits in and the program's data does not.
fn after_start_up(trace: &Evidence, measure: MemoryMeasure) -> Option<f64> {
    let limit = trace.too_little_memory(measure)?;
    Some(limit as f64 * 100.0 / trace.peak_memory.by(measure) as f64)
}
