//! Chooses between one tracer for a whole job, and an agent for each rank.

pub mod launch;

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;

use shakedown_evidence::{End, Evidence};
use shakedown_scenario::{Launcher, Spec};
use shakedown_supervisor::{Job, Share, check_room};

use crate::Env;
use crate::environment::find_program;
use crate::error::Result;

const PROGRAM: &str = "shakedown";

/// Where a scenario's runs get their folders. Other nodes see `$TMPDIR` alone.
pub fn temp_root(spec: &Spec, env: &Env) -> PathBuf {
    if may_leave_this_node(spec, env) {
        env::temp_dir()
    } else {
        crate::temp_root::local().into()
    }
}

pub fn may_leave_this_node(spec: &Spec, env: &Env) -> bool {
    let words = launch::words(spec.launcher().as_ref(), env);
    shakedown_agent::leaves_the_tree(&words, env)
}

/// Runs a job that starts as the scenario's command does.
pub fn run(spec: &Spec, job: &Job) -> Result<Evidence> {
    with_room(job, start(spec.launcher().as_ref(), job)?)
}

/// Runs a job on this machine.
pub fn run_here(job: &Job) -> Result<Evidence> {
    with_room(job, shakedown_supervisor::run(job)?)
}

/// Refuses the evidence of a run whose disk was really full.
fn with_room(job: &Job, evidence: Evidence) -> Result<Evidence> {
    check_room(&job.scratch, evidence.end != End::Exited(0))?;
    Ok(evidence)
}

/// Runs a job that begins with this launcher.
pub fn start(launcher: Option<&Launcher>, job: &Job) -> Result<Evidence> {
    let launcher_words = launch::words(launcher, &job.env).len();
    if shakedown_agent::leaves_the_tree(&job.argv[..launcher_words], &job.env) {
        // A test runner that embeds the harness is no agent.
        let own = env::current_exe().ok().filter(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(PROGRAM)
        });
        let program = own.or_else(|| find_program(OsStr::new(PROGRAM), &job.env, &job.dir));
        let agent = [program.map_or(PROGRAM.into(), Into::into), "agent".into()];
        // Without a share, an agent on this node would clear away what later commands are to see.
        let _share = job.overlay.as_ref().map(Share::take);
        return Ok(shakedown_agent::run(job, launcher_words, &agent)?);
    }
    Ok(shakedown_supervisor::run(job)?)
}
