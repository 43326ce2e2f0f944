//! Decides what a process has become when it executes a program.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use shakedown_evidence::tools::{TORCHRUN_MODULES, Tool, tool};
use shakedown_tracer::Startup;

use super::Member;
use super::numbering::Numbers;
use crate::Job;
use crate::calls::canonical;
use shakedown_evidence::Role;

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
    pub ranks: Option<u32>,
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
    let numbers = Numbers::read(|name| startup.variable(name));
    let new_rank = numbers.new_since(&before.numbers, before.role() == Role::Launcher);
    let new_rank = new_rank.filter(|_| on_the_way);
    let rank = new_rank.map(|place| place.rank).or(before.record.rank);
    // A rank may run the same interpreter as its launcher.
    let may_launch = !plain_wrapper && (rank.is_none() || !before.has_started());

    let role = if listed(&job.under_test) {
        Role::Program
    } else if known_launcher || (listed(&job.launchers) && may_launch) {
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
        ranks: new_rank.map_or(before.ranks, |place| place.ranks),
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
    // `conda run` starts its script by the interpreter's own path.
    let is_starter = |name: &String| matches!(tool(name), Some(Tool::Wrapper | Tool::Launcher));
    let name = file_name(&startup.path);
    let script = script_of(&startup.args).filter(|_| name.starts_with("python"));
    match script.map(file_name) {
        Some(module) if TORCHRUN_MODULES.contains(&module.as_str()) => "torchrun".into(),
        script => script.filter(is_starter).unwrap_or(name),
    }
}

/// The script or the module that follows a shell's or Python's own options.
fn script_of(args: &[OsString]) -> Option<&Path> {
    let mut args = args.iter().skip(1);
    loop {
        let arg = args.next()?;
        match arg.as_encoded_bytes() {
            [b'-', b'-', ..] => {}
            [b'-', b'W' | b'X', _, ..] => {}
            [b'-', .., b'c'] => return None,
            [b'-' | b'+', .., b'W' | b'X' | b'o'] => _ = args.next(),
            [b'-' | b'+', ..] => {}
            _ => return Some(arg.as_ref()),
        }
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
    let script = script_of(&startup.args).filter(|_| interprets(&file_name(executable)));
    let mut files = [&startup.path, executable].into_iter().chain(script);
    if entry.contains('/') {
        let wanted = canonical(&job.dir.join(entry));
        files.any(|file| canonical(&job.dir.join(file)) == wanted)
    } else {
        entry == name || files.any(|file| file_name(file) == entry)
    }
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
    fn a_script_is_found_behind_its_interpreters_options() {
        for (line, script) in [
            ("python -u x.py -c y", Some("x.py")),
            (
                "python -X dev -Wignore::ResourceWarning -um pkg.train",
                Some("pkg.train"),
            ),
            ("python -uc x.py", None),
            ("bash --norc -eo pipefail job.sh", Some("job.sh")),
        ] {
            let args = Vec::from_iter(line.split(' ').map(OsString::from));
            assert_eq!(script_of(&args), script.map(Path::new), "{line}");
        }
    }

    #[test]
    fn the_manual_lists_every_tool() {
        let manual = std::fs::read_to_string(testkit::root().join("docs/tracing.md")).unwrap();
        let tools = shakedown_evidence::tools::TOOLS
            .iter()
            .flat_map(|(_, names)| names.split(' '));
        for name in tools {
            assert!(manual.contains(&format!("`{name}`")), "{name} is missing");
        }
    }
}
