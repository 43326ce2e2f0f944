//! The words that start a command's ranks.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use shakedown_agent::find_torchrun;
use shakedown_faults::RANKS;
use shakedown_scenario::Launcher;
use shakedown_supervisor::Job;

use crate::Env;
use crate::environment::find_program;

/// A launcher's own words.
pub fn words(launcher: Option<&Launcher>, env: &Env) -> Vec<OsString> {
    let templates = launcher.iter().flat_map(|launcher| &launcher.0);
    let mut words = Vec::from_iter(templates.map(|word| word.expand(env)));
    // A rank may begin with a shell or an agent, which torchrun would take for a Python script.
    words.extend(find_torchrun(&words).map(|_| "--no-python".into()));
    words
}

/// The Python in which torchrun would have run a command that begins with this word.
pub fn interpreter(launcher: &[OsString], first: &str, env: &Env, dir: &Path) -> Vec<OsString> {
    let is_python = first.ends_with(".py") || first == "-m";
    let Some(at) = find_torchrun(launcher).filter(|_| is_python) else {
        return Vec::new();
    };
    let is_named_python = |word: &&OsString| {
        let name = Path::new(word).file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(b"python")
    };
    let beside = || {
        let python = find_program(&launcher[at], env, dir)?.with_file_name("python");
        python.exists().then(|| python.into())
    };
    let chosen = env.get(OsStr::new("PYTHON_EXEC"));
    let given = chosen.or(launcher[..at].iter().rfind(is_named_python));
    let python = given.cloned().or_else(beside);
    vec![python.unwrap_or("python3".into()), "-u".into()]
}

/// Puts a launcher in front of a job's command. `env` is what its words were expanded in.
pub fn under(launcher: Option<&Launcher>, env: &Env, job: Job) -> Job {
    let Some(launcher) = launcher else { return job };
    let words = words(Some(launcher), env);
    let is_counted = launcher.0.iter().any(|word| word.as_str().contains(RANKS));
    let count = env.get(OsStr::new(RANKS)).filter(|_| is_counted);
    Job {
        ranks: count.and_then(|it| it.to_str()?.parse().ok()).or(Some(1)),
        launchers: vec![words[0].to_string_lossy().into()],
        argv: [words, job.argv].concat(),
        ..job
    }
}
