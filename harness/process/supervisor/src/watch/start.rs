//! Sets a run up.

use std::collections::HashMap;
use std::io;
use std::os::fd::AsFd;
use std::time::Instant;

use shakedown_tracer::{self as tracer, Command, Symbols, Tracer, Trap};

use super::coordination::Coordination;
use super::escapes::Tripwire;
use super::events::Watch;
use super::library_copies;
use crate::calls::{Operation, loader_opens, opens_with, traps_for};
use crate::changes::Changes;
use crate::gate::Gate;
use crate::inject::{self, Armed};
use crate::output::{LineBuffering, LineClassifier, Lines, Pipes, StandardStreams};
use crate::overlay::Guard;
use crate::relay::Relay;
use crate::requests::Requests;
use crate::run_state::RunState;
use crate::tree::Tree;
use crate::{Coordinator, Error, Job, Streams, passwd, room, signals, static_runtime};
use shakedown_evidence::Evidence;

/// Why a run gave no evidence.
pub enum Abort {
    /// This machine cannot trace the command.
    Unsupported(String),
    Failed(Error),
}

impl From<Error> for Abort {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<tracer::Error> for Abort {
    fn from(error: tracer::Error) -> Self {
        match error {
            tracer::Error::Interrupted => Error::Interrupted.into(),
            tracer::Error::Io(error) => Error::System(error).into(),
            tracer::Error::Denied(..) => Self::Unsupported(format!(
                "cannot trace the program, as {error}; run shakedown outside any debugger or \
                 tracer, with kernel.yama.ptrace_scope at most 1, and in a container with \
                 --cap-add SYS_PTRACE"
            )),
        }
    }
}

/// Starts the command, and watches it to its end.
pub fn watch<'a>(
    job: &'a Job,
    pipes: Option<&Pipes>,
    coordinator: Option<&'a mut dyn Coordinator>,
) -> Result<Evidence, Abort> {
    let gates = job.faults.iter().map(|fault| Gate::new(&fault.schedule));
    let mut gates = gates.collect::<Result<Vec<_>, _>>()?;
    for fault in &job.surveyed {
        gates[fault.0].sites = Some(Default::default());
    }
    let injectors = inject::arm(job)?;

    // LeakSanitizer traces the process at its exit, and fails it if another tracer is there.
    let mut env = job.env.clone();
    let options = env.entry("LSAN_OPTIONS".into()).or_default();
    options.push(if options.is_empty() { "" } else { ":" });
    options.push("detect_leaks=0");

    // Only an overlay traps all the calls that could spring it.
    let tripwire =
        (pipes.is_some() && job.overlay.is_some()).then(|| Tripwire::set(&job.scratch, &mut env));
    let tripwire = tripwire.transpose().map_err(Error::writing(&job.scratch))?;

    let (streams, standard) = match pipes.map(Pipes::descriptors) {
        Some(all @ [_, out, err]) => (
            tracer::Streams::Detached(all),
            StandardStreams::new(out, err),
        ),
        None => {
            let standard = StandardStreams::new(io::stdout().as_fd(), io::stderr().as_fd());
            (tracer::Streams::Inherit, standard)
        }
    };
    let command = Command {
        argv: &job.argv,
        env: &env,
        dir: &job.dir,
        streams,
        known_calls_only: job.overlay.is_some(),
    };
    let started = Instant::now();
    let changes = (pipes.is_some() || coordinator.is_some()).then(Changes::default);
    let mut traps = traps(job, &gates, &injectors);
    traps.extend(changes.iter().flat_map(|_| Changes::traps()));
    let guard = Guard::of(job, coordinator.is_some());
    traps.extend(guard.iter().flat_map(|_| Guard::traps()));
    let tracer = Tracer::spawn(&command, &traps)?;
    let root = tracer.root();
    let watch = Watch {
        run: RunState {
            job,
            tracer,
            tree: Tree::new(root, job),
            symbols: Symbols::default(),
            evidence: Evidence::default(),
            started,
            failure: None,
        },
        lines: Lines::new(coordinator.is_some()),
        coordination: coordinator.map(|coordinator| Coordination::new(coordinator, &gates)),
        gates,
        injectors,
        streams: standard,
        classifier: LineClassifier::default(),
        requests: Requests::default(),
        compiler_hooks: Default::default(),
        crash_signals: Default::default(),
        relay: pipes.is_none().then(|| Relay::to(root)).flatten(),
        awaited: HashMap::new(),
        held: Vec::new(),
        held_returns: Vec::new(),
        next_tick: Some(started),
        command_ended: None,
        hit_seen: false,
        leftovers: Default::default(),
        census: Default::default(),
        tripwire,
        changes,
        guard,
    };
    watch.run_to_end()
}

fn traps(job: &Job, gates: &[Gate], injectors: &[Armed]) -> Vec<Trap> {
    let mut traps = Requests::traps();
    traps.extend(StandardStreams::traps());
    traps.extend(signals::traps());
    traps.extend(passwd::traps(job));
    traps.extend(opens_with(libc::O_CREAT));
    traps.extend(injectors.iter().flat_map(|armed| armed.injector.traps()));
    if matches!(job.streams, Streams::Capture { .. }) {
        traps.extend(room::TRAPS);
    }
    if job.libraries.is_some() {
        traps.extend(loader_opens());
        traps.extend(library_copies::TRAPS);
    }
    traps.extend(static_runtime::traps(job));
    if gates.iter().any(Gate::awaits_line) {
        traps.extend(LineBuffering::traps());
    }
    if gates.iter().any(Gate::awaits_path) {
        use Operation::{Create, Link, Rename};
        traps.extend(traps_for(|operation| {
            matches!(operation, Create | Link | Rename)
        }));
    }
    traps
}
