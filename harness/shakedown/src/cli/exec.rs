//! `shakedown exec`.

use std::ffi::OsString;
use std::path::Path;

use serde_json::json;
use shakedown_evidence::{End, Evidence};
use shakedown_faults::{DEVICE_ORDINAL, RANKS, Setting};
use shakedown_report::{FaultReport, json};
use shakedown_run::{
    Context, Driver, Env, Error, Gpus, Refusal, Result, stands_in_managed, tidy, variables,
};
use shakedown_scenario::text::printable;
use shakedown_scenario::yaml::Node;
use shakedown_scenario::{Loader, Spec, Template};
use shakedown_supervisor::{Job, Streams};

use super::ad_hoc::{parse, template, usage};
use super::flags::{GpuFlag, JsonFlag};
use super::output::{self, Destination};

/// As for `env` and `timeout`, so that it is not taken for the command's own status.
pub const HARNESS_FAILED: u8 = 125;

#[derive(clap::Args)]
#[command(
    after_help = "Exits as the command did, or with 125 if the harness failed or --require-hit was not met."
)]
pub struct Arguments {
    /// An entry of `faults:`, in YAML
    #[arg(long, value_name = "FAULT")]
    fault: Vec<String>,
    /// Fail unless every fault was hit
    #[arg(long, requires = "fault")]
    require_hit: bool,
    /// The number of devices, or '{count: 2, memory: 1G}'
    #[arg(long, value_name = "YAML")]
    devices: Option<String>,
    #[command(flatten)]
    gpu: GpuFlag,
    #[command(flatten)]
    json: JsonFlag,
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn main(arguments: Arguments) -> Result<u8> {
    let dir = std::env::current_dir().cannot("find the current directory")?;
    let spec = arguments.spec(&dir)?;
    let json = Destination::optional(arguments.json.json.as_deref())?;
    let (evidence, gpu) = {
        let gpus = Gpus::new(&arguments.gpu.gpu)?;
        let refused = |(_, Refusal::Skipped(why) | Refusal::Unsupported(why))| Error::Usage(why);
        let driver = gpus.choose(&spec).map_err(refused)?;
        (arguments.run(&spec, driver, &dir)?, driver.gpu.to_string())
    };

    let faults = spec.faults.iter().enumerate();
    let faults: Vec<_> = faults
        .map(|(index, entry)| FaultReport::new(&entry.0, index, Some(&evidence)))
        .collect();
    let (code, signal) = match evidence.end {
        End::Exited(code) => (Some(code), None),
        End::Signalled(signal) => (None, Some(shakedown_faults::signal_name(signal))),
    };
    let result = json!({"code": code, "signal": signal, "faults": faults, "gpu": gpu});
    json.map_or(Ok(()), |file| file.write(&json::document(result)))?;

    let gaps = evidence
        .gaps
        .iter()
        .filter(|gap| gap.tolerable && code != Some(0))
        .map(|gap| &gap.what);
    evidence
        .diagnostics
        .iter()
        .chain(gaps)
        .for_each(|note| output::warn(&format!("shakedown: note: {}", printable(note))));
    if let Some(gap) = evidence.gaps.iter().find(|gap| !gap.tolerable) {
        return Err(Error::Usage(format!("unsupported: {}", gap.what)));
    } else if let Some(fault) = faults
        .iter()
        .find(|fault| arguments.require_hit && fault.hits == 0)
    {
        return Err(Error::Usage(format!(
            "--require-hit: the command never hit {}",
            fault.name
        )));
    }
    Ok(match evidence.end {
        End::Exited(code) => code as u8,
        End::Signalled(signal) => super::signals::end_by(signal),
    })
}

impl Arguments {
    fn spec(&self, dir: &Path) -> Result<Spec> {
        let faults = self
            .fault
            .iter()
            .map(|fault| parse(fault))
            .collect::<Result<Vec<_>>>()?;
        let mut keys = vec![
            ("command", Node::scalar("unused")),
            ("faults", Node::list(faults)),
        ];
        keys.extend(
            self.devices
                .as_deref()
                .map(parse)
                .transpose()?
                .map(|devices| ("devices", devices)),
        );
        let spec = Loader::new([])
            .document(&Node::map(keys), dir, "")
            .map_err(usage)?
            .remove(0)
            .spec;
        match spec.faults.iter().find(|entry| entry.0.needs_control()) {
            Some(entry) => Err(Error::Usage(format!(
                "`exec` runs no control, so give `{}` a size, not a percentage",
                entry.0.name()
            ))),
            None => Ok(spec),
        }
    }

    fn run(&self, spec: &Spec, driver: &Driver, dir: &Path) -> Result<Evidence> {
        let mut env: Env = std::env::vars_os().collect();
        env.entry(DEVICE_ORDINAL.into())
            .or_insert_with(|| "0".into());
        // A real driver's devices stay as the caller has them, unless it asks for fewer.
        let present = driver.device_count().filter(|_| self.devices.is_none());
        if present.is_none() {
            driver.show(&spec.devices, &mut env);
        }
        driver.expose(&mut env)?;

        let mut known = Env::from([
            ("RUN_DIR".into(), dir.into()),
            ("TMPDIR".into(), std::env::temp_dir().into()),
            (RANKS.into(), "1".into()),
        ]);
        known.extend(
            std::env::home_dir().into_iter().flat_map(|home| {
                ["HOME", "REAL_HOME"].map(|name| (name.into(), home.clone().into()))
            }),
        );
        known.extend(env.clone());
        let setting = Setting {
            resolve: &|path| tidy(&dir.join(Template::new(path).expand(&known))),
            devices: present.unwrap_or(spec.devices.count()),
            uses_ordinal: self
                .command
                .iter()
                .any(|word| word.to_string_lossy().contains(DEVICE_ORDINAL)),
            control: None,
        };
        let faults: Vec<_> = spec
            .faults
            .iter()
            .map(|entry| entry.0.injection(&setting))
            .collect();
        let for_rank_0 = faults.iter().filter(|fault| {
            fault
                .schedule
                .ranks
                .as_ref()
                .is_none_or(|ranks| ranks.contains(&0))
        });
        known.extend(variables(for_rank_0));
        let expand = |(index, word): (usize, &OsString)| match word.to_str() {
            Some(text) if text.contains(DEVICE_ORDINAL) || text.contains(RANKS) => {
                let before = index
                    .checked_sub(1)
                    .and_then(|before| self.command[before].to_str());
                Template::new(template(text, before)).expand(&known)
            }
            _ => word.clone(),
        };

        let libraries = driver.libraries()?;
        let job = Job {
            argv: self.command.iter().enumerate().map(expand).collect(),
            env,
            dir: dir.into(),
            streams: Streams::Inherit,
            // Most commands need none, so it is made on demand, and removed with the libraries.
            scratch: libraries.join("var"),
            libraries: Some(libraries.into()),
            stand_in_managed: stands_in_managed(spec),
            faults,
            ..Job::default()
        };
        Ok(shakedown_supervisor::run(&job)?)
    }
}
