//! Decides what a process has become when it executes a program.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use shakedown_evidence::tools::{Tool, tool};
use shakedown_tracer::Startup;

use super::Member;
use crate::calls::canonical;
use crate::{Job, Streams};
use shakedown_evidence::Role;

#[rustfmt::skip]
const RANK_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID",
    "ALPS_APP_PE", "SLURM_PROCID",
];

#[rustfmt::skip]
const LOCAL_SIZE_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
    "LOCAL_WORLD_SIZE",
];

/// How many bytes of a process's arguments are kept.
const ROOM_FOR_ARGUMENTS: usize = 512;

pub struct Identity {
    pub name: String,
    pub arguments: Vec<String>,
    pub role: Role,
    pub shell: bool,
    pub rank: Option<u32>,
    pub local_ranks: u64,
    pub numbers_ranks: bool,
    pub compiles: bool,
}

/// `executable` is the file that the kernel loaded: for a script, its interpreter.
pub fn identify(before: &Member, startup: &Startup, executable: &Path, job: &Job) -> Identity {
    let name = name_of(before, startup);
    let tools = [tool(&name), tool(&file_name(executable))];
    let is = |wanted| tools.contains(&Some(wanted));
    let listed = |entries: &[String]| {
        let is_it = |entry: &String| is_named(entry, &name, startup, executable, job);
        entries.iter().any(is_it)
    };

    let (shell, known_launcher) = (is(Tool::Shell), is(Tool::Launcher));
    let plain_wrapper = matches!(tools[0], Some(Tool::Shell | Tool::Wrapper));
    let on_the_way = matches!(before.role(), Role::Wrapper | Role::Launcher);
    let new_rank = rank_in(startup, before, job).filter(|_| on_the_way);
    let rank = new_rank.or(before.record.rank);

    let role = if listed(&job.under_test) {
        Role::Program
    } else if known_launcher || (listed(&job.launchers) && !plain_wrapper) {
        Role::Launcher
    } else if !on_the_way {
        let goes_on = before.executed && before.role() == Role::Program;
        let is_tool = before.compiles || tools != [None, None];
        if job.under_test.is_empty() && (goes_on || !is_tool) {
            Role::Program
        } else {
            Role::Helper
        }
    } else if before.role() == Role::Launcher && before.numbers_ranks && new_rank.is_none() {
        Role::Launcher
    } else if shell || is(Tool::Wrapper) || !job.under_test.is_empty() {
        Role::Wrapper
    } else {
        Role::Program
    };
    let local_ranks = LOCAL_SIZE_VARIABLES
        .iter()
        .find_map(|name| number(startup.variable(name)?))
        .or(job.local_ranks);
    Identity {
        name,
        arguments: arguments(startup),
        role,
        shell,
        rank,
        local_ranks: local_ranks.filter(|_| rank.is_some()).unwrap_or(1).into(),
        numbers_ranks: role == Role::Launcher && (known_launcher || before.numbers_ranks),
        compiles: before.compiles || is(Tool::Compiler),
    }
}

/// A script keeps its name when `#!/usr/bin/env` hands it on to an interpreter.
fn name_of(before: &Member, startup: &Startup) -> String {
    let by_env = file_name(&before.executable) == "env" && before.record.name != "env";
    if by_env && before.executed {
        return before.record.name.clone();
    }
    let is_torchrun = |pair: &[OsString]| {
        pair[0] == "-m"
            && (pair[1] == "torch.distributed.run" || pair[1] == "torch.distributed.launch")
    };
    // `conda run` starts its script by the interpreter's own path.
    let script = startup.args.get(1).map(|script| file_name(script.as_ref()));
    let is_starter = |name: &String| matches!(tool(name), Some(Tool::Wrapper | Tool::Launcher));
    match file_name(&startup.path) {
        name if !name.starts_with("python") => name,
        _ if startup.args.windows(2).any(is_torchrun) => "torchrun".into(),
        name => script.filter(is_starter).unwrap_or(name),
    }
}

fn arguments(startup: &Startup) -> Vec<String> {
    let mut room = ROOM_FOR_ARGUMENTS;
    let fitting = startup.args.iter().skip(1).map_while(|argument| {
        room = room.checked_sub(argument.len() + size_of::<String>())?;
        Some(argument.to_string_lossy().into_owned())
    });
    fitting.collect()
}

/// An entry is a file name or a path, of the executable or of the script that it is given.
fn is_named(entry: &str, name: &str, startup: &Startup, executable: &Path, job: &Job) -> bool {
    let interprets = |name: &str| tool(name) == Some(Tool::Shell) || name.starts_with("python");
    let script = startup.args.get(1).map(Path::new);
    let script = script.filter(|_| interprets(&file_name(executable)));
    let mut files = [&startup.path, executable].into_iter().chain(script);
    if entry.contains('/') {
        let wanted = canonical(&job.dir.join(entry));
        files.any(|file| canonical(&job.dir.join(file)) == wanted)
    } else {
        entry == name || files.any(|file| file_name(file) == entry)
    }
}

/// A number that the command was started with belongs to a launcher around the harness. That
/// counts only when the harness is that launcher's task, as in `srun shakedown exec …`.
fn rank_in(startup: &Startup, before: &Member, job: &Job) -> Option<u32> {
    // torchrun's `RANK` is so common a name that it counts only when a launcher sets it.
    let plain = (before.role() == Role::Launcher).then_some(&"RANK");
    let values = RANK_VARIABLES.iter().chain(plain).filter_map(|name| {
        let value = startup.variable(name)?;
        let inherited = job
            .env
            .get(OsStr::new(name))
            .is_some_and(|old| old == value);
        Some((inherited, number(value)?))
    });
    let (inherited, rank) = values.min_by_key(|&(inherited, _)| inherited)?;
    (!inherited || matches!(job.streams, Streams::Inherit)).then_some(rank)
}

fn number(value: &OsStr) -> Option<u32> {
    value.to_str()?.parse().ok()
}

pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_tool_and_rank_variable() {
        let manual = std::fs::read_to_string(testkit::root().join("docs/tracing.md")).unwrap();
        let tools = shakedown_evidence::tools::TOOLS
            .iter()
            .flat_map(|(_, names)| names.split(' '));
        for name in tools.chain(RANK_VARIABLES.iter().copied()) {
            assert!(manual.contains(&format!("`{name}`")), "{name} is missing");
        }
    }
}
