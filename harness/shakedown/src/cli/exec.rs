//! `shakedown exec`.

use std::ffi::OsString;
use std::path::Path;

use serde_json::json;
use shakedown_evidence::End;
use shakedown_judge::GARBAGE;
use shakedown_report::{FaultReport, json};
use shakedown_run::{Context, Error, Result, exec};
use shakedown_scenario::text::printable;
use shakedown_scenario::yaml::Node;
use shakedown_scenario::{Conditions, Kernels, Loader};

use super::ad_hoc::{parse, parse_all, usage, yaml_or};
use super::flags::{GpuFlag, JsonFlag};
use crate::{output, signals};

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
    /// Start this many ranks
    #[arg(long, value_name = "N")]
    ranks: Option<String>,
    /// mpiexec, srun, torchrun, or a template such as '[srun, -K, -n, $RANKS]'
    #[arg(long)]
    launcher: Option<String>,
    /// The number of devices, or '{count: 2, memory: 1G}'
    #[arg(long, value_name = "YAML")]
    devices: Option<String>,
    /// With `skip`, kernels that have no PTX do nothing, and the numbers are garbage
    #[arg(long, value_name = "MODE", value_parser = ["run", "skip"])]
    kernels: Option<String>,
    #[command(flatten)]
    gpu: GpuFlag,
    #[command(flatten)]
    json: JsonFlag,
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn main(arguments: Arguments) -> Result<u8> {
    let dir = std::env::current_dir().cannot("find the current directory")?;
    let conditions = arguments.conditions(&dir)?;
    let json = arguments.json.destination()?;
    let (evidence, gpu) = exec(&arguments.command, &conditions, &arguments.gpu.gpu, &dir)?;

    let faults = conditions.faults.iter().enumerate();
    let faults: Vec<_> = faults
        .map(|(index, entry)| FaultReport::new(&entry.0, index, Some(&evidence)))
        .collect();
    let (code, signal) = match evidence.end {
        End::Exited(code) => (Some(code), None),
        End::Signalled(signal) => (None, Some(shakedown_faults::signal_name(signal))),
    };
    let result = json!({"code": code, "signal": signal, "faults": faults, "gpu": gpu.to_string()});
    json.map_or(Ok(()), |file| file.write(&json::document(result)))?;

    let (tolerable, fatal): (Vec<_>, Vec<_>) = evidence.gaps.iter().partition(|gap| gap.tolerable);
    let suspects = tolerable.iter().filter(|_| code != Some(0));
    for note in (evidence.diagnostics.iter()).chain(suspects.map(|gap| &gap.what)) {
        output::warn(&format!("shakedown: note: {}", printable(note)));
    }
    if conditions.kernels == Kernels::Skip {
        output::warn(&format!("shakedown: note: {GARBAGE}"));
    }
    let missed = faults.iter().find(|fault| fault.hits == 0);
    if let Some(gap) = fatal.first() {
        return Err(Error::Usage(format!("unsupported: {}", gap.what)));
    } else if let Some(fault) = missed.filter(|_| arguments.require_hit) {
        let message = format!("--require-hit: the command never hit {}", fault.name);
        return Err(Error::Usage(message));
    }
    Ok(signals::end_as(evidence.end))
}

impl Arguments {
    fn conditions(&self, dir: &Path) -> Result<Conditions> {
        let mut keys = vec![("faults", parse_all(&self.fault)?)];
        if let Some(devices) = &self.devices {
            keys.push(("devices", parse(devices)?));
        }
        for (key, value) in [("ranks", &self.ranks), ("launcher", &self.launcher)] {
            if let Some(value) = value {
                keys.push((key, yaml_or(value, || Node::scalar(value))?));
            }
        }
        keys.extend(self.kernels.iter().map(|it| ("kernels", Node::scalar(it))));
        let conditions = Loader::new([])
            .conditions(&Node::map(keys), dir)
            .map_err(usage)?;
        match conditions.faults.iter().find(|it| it.0.needs_control()) {
            Some(entry) => Err(Error::Usage(format!(
                "`exec` runs no control, so give `{}` a size, not a percentage",
                entry.0.name()
            ))),
            None => Ok(conditions),
        }
    }
}
