//! Runs one command under faults, in the caller's own folder, environment and terminal.

use std::ffi::OsString;
use std::path::Path;

use shakedown_evidence::Evidence;
use shakedown_faults::{DEVICE_ORDINAL, Fault, RANKS, Setting};
use shakedown_scenario::{Conditions, Template, from_argument};
use shakedown_supervisor::{Job, Streams};

use crate::Env;
use crate::environment::set_by;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Gpus};
use crate::paths::normalise;

/// Returns the evidence, and the driver that was chosen.
pub fn exec(
    command: &[OsString],
    conditions: &Conditions,
    gpu: &Gpu,
    dir: &Path,
) -> Result<(Evidence, Gpu)> {
    let faults = || conditions.faults.iter().map(|entry| &entry.0);
    let devices = conditions.devices.clone().unwrap_or_default();
    let gpus = Gpus::new(gpu)?;
    let driver = match gpus.choose(&devices, &[], faults().any(Fault::needs_mig_mode)) {
        (driver, None) => driver,
        (_, Some(obstacle)) => return Err(Error::Usage(obstacle.reason)),
    };
    let mut env: Env = std::env::vars_os().collect();
    env.entry(DEVICE_ORDINAL.into()).or_insert("0".into());
    // A real driver's devices stay as the caller has them, unless it asks for fewer.
    let present = driver
        .device_count()
        .filter(|_| conditions.devices.is_none());
    if present.is_none() {
        driver.show(&devices, &mut env);
    }
    driver.expose(&mut env)?;

    let mut known = Env::from([
        ("RUN_DIR".into(), dir.into()),
        ("TMPDIR".into(), std::env::temp_dir().into()),
        (RANKS.into(), "1".into()),
    ]);
    if let Some(home) = std::env::home_dir() {
        known.extend(["HOME", "REAL_HOME"].map(|name| (name.into(), home.clone().into())));
    }
    known.extend(env.clone());
    let names_ordinal = |word: &OsString| word.to_string_lossy().contains(DEVICE_ORDINAL);
    let libraries = driver.libraries()?;
    // Most commands need none, so it is made on demand, and removed with the libraries.
    let scratch = libraries.join("var");
    let setting = Setting {
        scratch: scratch.clone(),
        resolve: &|path| normalise(&dir.join(Template::new(path).expand(&known))),
        devices: present.unwrap_or(devices.count()),
        uuids: &|mig| driver.uuids(&devices, &env, mig),
        uses_ordinal: command.iter().any(names_ordinal),
        control: None,
    };
    let injections = Vec::from_iter(faults().map(|fault| fault.injection(&setting)));
    known.extend(set_by(injections.iter().filter(|it| it.schedule.covers(0))));
    let expand = |(index, word): (usize, &OsString)| match word.to_str() {
        Some(text) if text.contains(DEVICE_ORDINAL) || text.contains(RANKS) => {
            let before = command[..index].last().and_then(|word| word.to_str());
            Template::new(from_argument(text, before)).expand(&known)
        }
        _ => word.clone(),
    };

    let job = Job {
        argv: command.iter().enumerate().map(expand).collect(),
        env,
        dir: dir.into(),
        streams: Streams::Inherit,
        scratch,
        libraries: Some(libraries.into()),
        stand_in_managed: faults().any(|fault| fault.pins_managed_memory()),
        faults: injections,
        ..Job::default()
    };
    Ok((shakedown_supervisor::run(&job)?, driver.gpu.clone()))
}
