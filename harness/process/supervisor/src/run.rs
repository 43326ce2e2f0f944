//! The entry points.

use shakedown_tracer::{Command, Event, Tracer};

use crate::output::capture;
use crate::relay::Handlers;
use crate::threads::apart;
use crate::watch::{Abort, watch};
use crate::{Coordinator, Error, Job, Streams};
use shakedown_evidence::{Encounters, End, Evidence, Gap};

/// Runs a job to its end. No process of it is left afterwards, whatever the result.
///
/// Any number of threads may call this at once. With [`Streams::Inherit`] it takes over the
/// process's terminal and termination signals while it lasts, and passes them on.
pub fn run(job: &Job) -> Result<Evidence, Error> {
    supervise(job, None)
}

/// Runs one rank of a job whose other ranks have supervisors of their own.
pub fn run_with(job: &Job, coordinator: &mut dyn Coordinator) -> Result<Evidence, Error> {
    supervise(job, Some(coordinator))
}

fn supervise<'a>(
    job: &'a Job,
    coordinator: Option<&'a mut dyn Coordinator>,
) -> Result<Evidence, Error> {
    let (pipes, drain) = match &job.streams {
        Streams::Inherit => None,
        Streams::Capture { stdout } => Some(capture(stdout)?),
    }
    .unzip();
    let _handlers = pipes.is_none().then(Handlers::install);
    let (watched, drained) = apart(
        move || watch(job, pipes.as_ref(), coordinator),
        || drain.map_or(Ok(false), |drain| drain.run()),
    )?;
    match watched {
        Ok(evidence) => Ok(Evidence {
            streams_truncated: drained?,
            ..evidence
        }),
        Err(Abort::Failed(error)) => Err(error),
        Err(Abort::Unsupported(what)) => Ok(Evidence {
            end: End::Exited(126),
            faults: vec![Encounters::default(); job.faults.len()],
            gaps: vec![Gap {
                what,
                tolerable: false,
            }],
            ..Evidence::default()
        }),
    }
}

/// Whether programs can be traced here, and if not, why and what to do.
pub fn probe() -> Result<(), String> {
    let trace = || -> Result<(), Abort> {
        let command = Command {
            argv: &["/bin/sh", "-c", ":"].map(Into::into),
            env: &Default::default(),
            dir: "".as_ref(),
            streams: shakedown_tracer::Streams::Inherit,
            known_calls_only: false,
        };
        let mut tracer = Tracer::spawn(&command, &[])?;
        loop {
            match tracer.next(None)? {
                Event::Exec(_) | Event::Finished => return Ok(()),
                Event::Exiting(thread, _) | Event::Signal(thread, _) => thread.resume(),
                _ => {}
            }
        }
    };
    match apart(trace, || ()) {
        Ok((Ok(()), ())) => Ok(()),
        Ok((Err(Abort::Unsupported(what)), ())) => Err(what),
        Ok((Err(Abort::Failed(error)), ())) | Err(error) => Err(error.to_string()),
    }
}
