//! Counts the ranks below each launcher, against those that it should have started.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use shakedown_evidence::tools::starts_by_daemon;
use shakedown_evidence::{End, Evidence, Role};
use shakedown_tracer::{Pid, Startup};

use crate::Job;
use crate::tree::{Member, Tree};

const REMOTE_SHELLS: [&str; 3] = ["ssh", "rsh", "pdsh"];

/// Open MPI starts one of these beside a program that has no launcher.
const SERVERS: [&str; 3] = ["orted", "prte", "prted"];

/// With one of these, a launcher only answers a question.
#[rustfmt::skip]
const QUESTIONS: [&str; 9] =
    ["--version", "-version", "-V", "--help", "-help", "-h", "--usage", "--info", "-info"];

/// The other subcommands of `flux` start no task.
const FLUX_LAUNCHES: [&str; 7] = [
    "alloc",
    "batch",
    "bulksubmit",
    "exec",
    "mini",
    "run",
    "submit",
];

/// The launches, by the id of their process.
#[derive(Default)]
pub struct Census(BTreeMap<usize, Launch>);

#[derive(Default)]
struct Launch {
    name: String,
    by_daemon: bool,
    promised: u32,
    numbered: BTreeSet<u32>,
    /// A scenario's own launcher need not number its ranks.
    unnumbered: u32,
}

impl Census {
    pub fn on_start(
        &mut self,
        pid: Pid,
        startup: &Startup,
        begins_rank: bool,
        tree: &Tree,
        job: &Job,
    ) {
        let Some(member) = tree.get(pid) else { return };
        let (id, name) = (member.record.id, &member.record.name);
        if let (0, Some(promised)) = (id, job.ranks) {
            let name = name.clone();
            self.0.entry(id).or_insert(Launch {
                name,
                promised,
                ..Launch::default()
            });
        }
        let by_daemon = hands_over(member, &startup.args, tree);
        if (by_daemon || is_front_end(member, tree)) && !only_asks(&startup.args) {
            let launch = self.0.entry(id).or_default();
            (launch.name, launch.by_daemon) = (name.clone(), by_daemon);
        } else if begins_rank {
            for above in tree.line_of(member) {
                if let Some(launch) = self.0.get_mut(&above.record.id) {
                    launch.count(member, above);
                }
            }
        }
    }

    /// Says which launcher's tasks are missing, if any are.
    pub fn shortfall(&self, run: &Evidence) -> Option<String> {
        run.processes.iter().find_map(|process| {
            let launch = self.0.get(&process.id)?;
            let (name, promised) = (&launch.name, launch.promised.max(1));
            let seen = match launch.numbered.len() as u32 {
                0 => launch.unnumbered,
                numbered => numbered,
            };
            if launch.by_daemon && seen == 0 {
                let launcher = if REMOTE_SHELLS.contains(&name.as_str()) {
                    "mpiexec"
                } else {
                    name
                };
                return Some(format!(
                    "the command starts {name}, whose tasks meet no fault: give the task as the \
                     command, with `ranks` and `launcher: {launcher}`"
                ));
            }
            let end = if process.id == 0 {
                run.end
            } else {
                process.end
            };
            // A launcher that failed may have had no time to start them all.
            (seen < promised && end == End::Exited(0)).then(|| {
                format!(
                    "{name} succeeded, but started only {seen} of {promised} ranks itself, and any \
                     that a daemon or another node ran met no fault: give the task as the command, \
                     with `ranks` and a `launcher` that names its hosts"
                )
            })
        })
    }
}

impl Launch {
    fn count(&mut self, rank: &Member, launcher: &Member) {
        match rank.record.rank {
            Some(number) => _ = self.numbered.insert(number),
            None => self.unnumbered += 1,
        }
        // A launcher that is itself one task of many starts only its node's share of the ranks.
        if launcher.record.rank.is_none() {
            self.promised = self.promised.max(rank.ranks.unwrap_or(0));
        }
    }
}

/// Whether the process asks a daemon to run its command.
fn hands_over(member: &Member, args: &[OsString], tree: &Tree) -> bool {
    let is_among = |words: &[&str], arg: &OsString| words.iter().any(|word| arg == word);
    match member.record.name.as_str() {
        "flux" => args.iter().take(4).any(|arg| is_among(&FLUX_LAUNCHES, arg)),
        // A program's own `ssh`, as git's or rsync's, moves data.
        name if REMOTE_SHELLS.contains(&name) => {
            let parent = tree.line_of(member).nth(1);
            parent.is_none_or(|it| matches!(it.role(), Role::Wrapper | Role::Launcher))
        }
        name => starts_by_daemon(name),
    }
}

/// Whether the process is a launcher that was asked for ranks, and no part of another.
fn is_front_end(member: &Member, tree: &Tree) -> bool {
    let mut above = tree.line_of(member).skip(1);
    member.role() == Role::Launcher
        && !SERVERS.contains(&member.record.name.as_str())
        && above.all(|it| it.role() != Role::Launcher)
}

fn only_asks(args: &[OsString]) -> bool {
    let is_option = |arg: &&OsString| arg.as_encoded_bytes().starts_with(b"-");
    // A script's name follows its interpreter's, and what follows the options is the task's.
    let own = args
        .iter()
        .take(2)
        .take_while(|arg| !is_option(arg))
        .count();
    let mut options = args[own..].iter().take_while(is_option);
    options.any(|arg| QUESTIONS.iter().any(|question| arg == question))
}
