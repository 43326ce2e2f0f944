//! Runs one command under faults, in the caller's own folder, environment and terminal.

use std::ffi::OsString;
use std::path::Path;

use shakedown_evidence::Evidence;
use shakedown_faults::{DEVICE_ORDINAL, Fault, Injection, RANKS, Setting};
use shakedown_scenario::{Conditions, Kernels, Template, from_argument};
use shakedown_supervisor::{Job, Streams};

use crate::Env;
use crate::environment::{LAUNCHER_DEFAULTS, set_by};
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Gpus, VirtualOnly};
use crate::nodes::{self, launch};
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
    let virtual_only = VirtualOnly::of(faults().any(Fault::needs_mig_mode), conditions.kernels);
    let driver = match gpus.choose(&devices, &[], virtual_only) {
        (driver, None) => driver,
        (_, Some(obstacle)) => return Err(Error::Usage(obstacle.reason)),
    };
    let mut env: Env = std::env::vars_os().collect();
    env.entry(DEVICE_ORDINAL.into()).or_insert("0".into());
    let launcher = conditions.launcher();
    if launcher.is_some() {
        let ranks = conditions.ranks.map_or(1, u32::from);
        env.insert(RANKS.into(), ranks.to_string().into());
        for (name, value) in LAUNCHER_DEFAULTS {
            env.entry(name.into()).or_insert(value.into());
        }
    }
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
    let is_for_all = |it: &&Injection| match &it.schedule.ranks {
        Some(ranks) => launcher.is_none() && ranks.contains(&0),
        None => true,
    };
    known.extend(set_by(injections.iter().filter(is_for_all)));
    let template = |index: usize| {
        let text = command[index].to_str();
        let text = text.filter(|it| it.contains(DEVICE_ORDINAL) || it.contains(RANKS))?;
        let before = command[..index].last().and_then(|word| word.to_str());
        Some(Template::new(from_argument(text, before)))
    };
    let templates = Vec::from_iter((0..command.len()).map(template));
    let words = templates.iter().zip(command);
    let prefix = launch::words(launcher.as_ref(), &known);
    let mut argv = launch::interpreter(&prefix, &command[0].to_string_lossy(), &env, dir);
    if launcher.is_some() && templates.iter().any(Option::is_some) {
        // Ranks may differ in their variables, so each expands those words for itself.
        let all = argv.iter().map(|_| &None).chain(&templates).zip(1..);
        let script = all.map(|(template, place)| match template {
            Some(template) => format!(" {}", template.shell_word()),
            None => format!(r#" "${{{place}}}""#),
        });
        let shell = [
            "sh",
            "-c",
            &format!("exec{}", String::from_iter(script)),
            "sh",
        ];
        argv = [&shell.map(Into::into), &argv[..], command].concat();
    } else {
        argv.extend(
            words.map(|(it, word)| it.as_ref().map_or(word.clone(), |it| it.expand(&known))),
        );
    }

    let job = Job {
        argv,
        env,
        dir: dir.into(),
        streams: Streams::Inherit,
        scratch,
        libraries: Some(libraries.into()),
        stand_in_managed: faults().any(|fault| fault.pins_managed_memory()),
        skips_kernels: conditions.kernels == Kernels::Skip,
        faults: injections,
        ..Job::default()
    };
    let job = launch::under(launcher.as_ref(), &known, job);
    Ok((nodes::start(launcher.as_ref(), &job)?, driver.gpu.clone()))
}
