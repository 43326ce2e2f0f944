//! Decides what a process has become when it executes a program.

use std::ffi::OsStr;
use std::path::Path;

use shakedown_tracer::Startup;

use super::Member;
use crate::calls::canonical;
use crate::evidence::Role;
use crate::{Job, Streams};

#[rustfmt::skip]
const SHELLS: &[&str] = &["ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "sh", "tcsh", "zsh"];

#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "chrt", "env", "flock", "hwloc-bind", "ionice", "nice", "nohup", "numactl", "prlimit",
    "setarch", "setpriv", "setsid", "stdbuf", "taskset", "time", "timeout", "xargs",
];

/// A suffix after a dot is ignored, as in `mpiexec.hydra`.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "aprun", "hydra_bstrap_proxy", "hydra_pmi_proxy", "jsrun", "mpiexec", "mpirun", "mpirun_rsh",
    "mpispawn", "orted", "orterun", "prte", "prted", "prterun", "srun",
];

#[rustfmt::skip]
const RANK_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID",
    "ALPS_APP_PE", "SLURM_PROCID",
];

#[rustfmt::skip]
const LOCAL_SIZE_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
];

/// Whether a program of this name only starts another.
pub fn is_wrapper(name: &str) -> bool {
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    WRAPPERS.contains(&name) || LAUNCHERS.contains(&stem)
}

pub struct Identity {
    pub name: String,
    pub role: Role,
    pub shell: bool,
    pub rank: Option<u32>,
    pub local_ranks: u64,
    pub numbers_ranks: bool,
}

/// `executable` is the file that the kernel loaded: for a script, its interpreter.
pub fn identify(before: &Member, startup: &Startup, executable: &Path, job: &Job) -> Identity {
    let name = name_of(before, startup);
    let names = [name.as_str(), &file_name(executable)];
    let among = |list: &[&str]| names.iter().any(|name| list.contains(name));
    let listed = |entries: &[String]| {
        let is_it = |entry: &String| is_named(entry, &name, startup, executable, job);
        entries.iter().any(is_it)
    };

    let shell = among(SHELLS);
    let known_launcher = names.iter().any(|name| {
        let stem = name.split_once('.').map_or(*name, |(stem, _)| stem);
        LAUNCHERS.contains(&stem)
    });
    let plain_wrapper = SHELLS.contains(&names[0]) || WRAPPERS.contains(&names[0]);
    let on_the_way = matches!(before.role(), Role::Wrapper | Role::Launcher);
    let new_rank = rank_in(startup, job).filter(|_| on_the_way);
    let rank = new_rank.or(before.record.rank);

    let role = if listed(&job.under_test) {
        Role::Program
    } else if known_launcher || (listed(&job.launchers) && !plain_wrapper) {
        Role::Launcher
    } else if !on_the_way {
        let same_again = executable == before.executable && name == before.record.name && !shell;
        let by_default = job.under_test.is_empty() && (before.executed || same_again);
        if by_default {
            before.role()
        } else {
            Role::Helper
        }
    } else if before.role() == Role::Launcher && before.numbers_ranks && new_rank.is_none() {
        Role::Launcher
    } else if shell || among(WRAPPERS) || !job.under_test.is_empty() {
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
        role,
        shell,
        rank,
        local_ranks: local_ranks.filter(|_| rank.is_some()).unwrap_or(1).into(),
        numbers_ranks: role == Role::Launcher && (known_launcher || before.numbers_ranks),
    }
}

/// A script keeps its name when `#!/usr/bin/env` hands it on to an interpreter.
fn name_of(before: &Member, startup: &Startup) -> String {
    let by_env = file_name(&before.executable) == "env" && before.record.name != "env";
    if by_env && before.executed {
        return before.record.name.clone();
    }
    file_name(&startup.path)
}

/// An entry is a file name or a path, of the executable or of the script that it is given.
fn is_named(entry: &str, name: &str, startup: &Startup, executable: &Path, job: &Job) -> bool {
    let interprets = |name: &str| SHELLS.contains(&name) || name.starts_with("python");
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
fn rank_in(startup: &Startup, job: &Job) -> Option<u32> {
    let values = RANK_VARIABLES.iter().filter_map(|name| {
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
    fn the_manual_lists_every_name() {
        let manual = std::fs::read_to_string(testkit::root().join("docs/tracing.md")).unwrap();
        for name in [SHELLS, WRAPPERS, LAUNCHERS, RANK_VARIABLES].concat() {
            assert!(manual.contains(&format!("`{name}`")), "{name} is missing");
        }
    }
}
