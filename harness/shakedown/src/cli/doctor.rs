//! `shakedown doctor`.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::Serialize;
use shakedown_faults::units::format_size;
use shakedown_faults::{Definition, Group, catalogue};
use shakedown_report::Report;
use shakedown_report::terminal::{DOUBTFUL, GOOD};
use shakedown_run::{Gpu, Judged, Probe, Result, Runner, find_program, inherited, temp_root};
use shakedown_scenario::Loader;
use shakedown_scenario::text::printable;

use super::flags::{GpuFlag, JsonFlag};
use crate::exit::UNSUPPORTED;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    gpu: GpuFlag,
    #[command(flatten)]
    json: JsonFlag,
}

#[derive(Clone, Serialize)]
struct Check {
    name: &'static str,
    works: bool,
    detail: String,
    remedy: Option<&'static str>,
}

#[derive(Serialize)]
struct Findings {
    checks: Vec<Check>,
    driver: Option<Probe>,
    faults: Vec<Check>,
}

const TRACING_REMEDY: &str = "allow ptrace of children (kernel.yama.ptrace_scope at most 1; in Docker, \
    --cap-add SYS_PTRACE), run outside gdb and strace, and set TMPDIR to a writable folder";

pub fn main(arguments: Arguments) -> Result<u8> {
    let driver = match &arguments.gpu.gpu {
        Gpu::Library(path) => Probe::at(&Path::new(".").join(path)).flatten(),
        _ => Probe::system(),
    };
    let tracing = check(
        "tracing",
        TRACING_REMEDY,
        shakedown_supervisor::probe().and_then(|()| try_a_fault()),
    );
    let mpi = check(
        "MPI",
        "load or install an MPI, so that mpiexec is on PATH",
        version_of("mpiexec", ""),
    );
    let qemu = check("qemu", "install qemu-user", version_of("qemu-x86_64", ""));
    let faults = catalogue().map(|fault| {
        let obstacle = [Some(&tracing), needs(fault, &mpi, &qemu)]
            .into_iter()
            .flatten()
            .find(|check| !check.works);
        match obstacle {
            Some(obstacle) => Check {
                name: fault.name,
                detail: format!("needs {}", obstacle.name),
                ..obstacle.clone()
            },
            None => check(fault.name, "", Ok(String::new())),
        }
    });
    let findings = Findings {
        faults: faults.collect(),
        checks: vec![
            tracing.clone(),
            check(
                "real GPU",
                "none is needed: scenarios run on the virtual GPU",
                driver.clone().and_then(|driver| describe(&driver)),
            ),
            check(
                "toolkit",
                "load the CUDA module, if the program compiles kernels when it runs",
                version_of("nvcc", "release"),
            ),
            mpi.clone(),
            qemu.clone(),
            check(
                "runs' folders",
                temp_root::REMEDY,
                temp_root::obstacle(temp_root::local())
                    .map_or_else(|| Ok(format!("in {}", temp_root::local().display())), Err),
            ),
        ],
        driver: driver.ok(),
    };
    arguments.json.present(&render(&findings), &findings)?;
    let wants_a_card = matches!(arguments.gpu.gpu, Gpu::Real | Gpu::Library(_));
    let is_ready = tracing.works && (findings.driver.is_some() || !wants_a_card);
    Ok(if is_ready { 0 } else { UNSUPPORTED })
}

fn needs<'a>(fault: &Definition, mpi: &'a Check, qemu: &'a Check) -> Option<&'a Check> {
    match fault.group {
        Group::Mpi => Some(mpi),
        _ => fault.option("cpu").map(|_| qemu),
    }
}

fn check(name: &'static str, remedy: &'static str, result: Result<String, String>) -> Check {
    let works = result.is_ok();
    Check {
        name,
        works,
        detail: result.unwrap_or_else(|why| why),
        remedy: (!works).then_some(remedy),
    }
}

/// Runs a whole scenario, since a sandbox may allow ptrace and still not the rest.
fn try_a_fault() -> Result<String, String> {
    const SCENARIO: &str =
        "{command: 'echo > ~/file', faults: [read-only-dir], expect: [clear-error, vague-error]}";
    let scenarios = Loader::new([])
        .text(Path::new("doctor"), Path::new("/"), SCENARIO)
        .map_err(|bad| bad.message)?;
    let judged = Runner::new(&Gpu::Virtual, inherited()).and_then(|it| it.run_one(&scenarios[0]));
    let Judged { trial, verdict } = judged.map_err(|error| error.to_string())?;
    match Report::new(&trial, verdict) {
        report if report.passed => Ok("a test fault was given and seen".into()),
        report => Err(report.reason),
    }
}

/// The first line of `--version` that holds `marker`, and where the program is.
fn version_of(program: &str, marker: &str) -> Result<String, String> {
    let path = find_program(OsStr::new(program), &inherited(), Path::new("."))
        .ok_or(format!("{program} is not on PATH"))?;
    let output = Command::new(&path)
        .arg("--version")
        .stdin(Stdio::null())
        .output();
    let output = output
        .ok()
        .filter(|output| output.status.success())
        .ok_or(format!("{} does not run", path.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let line = text.lines().find(|line| line.contains(marker));
    Ok(format!("{} ({})", line.unwrap_or_default(), path.display()))
}

fn describe(driver: &Probe) -> Result<String, String> {
    let cards = driver.devices.iter().map(|device| {
        let (major, minor) = device.capability;
        format!(
            "{} ({}, capability {major}.{minor})",
            device.name,
            format_size(device.memory)
        )
    });
    match cards.collect::<Vec<_>>().join(", ") {
        cards if cards.is_empty() => Err("the driver shows no device".into()),
        cards => Ok(format!(
            "{cards}; CUDA {} from {}",
            driver.version,
            driver.library.display()
        )),
    }
}

fn render(findings: &Findings) -> String {
    let row = |check: &Check| {
        let (mark, style) = if check.works {
            ("yes", GOOD)
        } else {
            ("no", DOUBTFUL)
        };
        let remedy = check
            .remedy
            .map(|remedy| format!("{:25}help: {remedy}\n", ""))
            .unwrap_or_default();
        format!(
            "{style}{mark:>3}{style:#}  {:<20}{}\n{remedy}",
            check.name,
            printable(&check.detail)
        )
    };
    let (working, lacking): (Vec<_>, Vec<_>) =
        findings.faults.iter().partition(|fault| fault.works);
    let names: Vec<_> = working.iter().map(|fault| fault.name).collect();
    let names: String = names
        .chunks(5)
        .map(|names| format!("     {}\n", names.join(", ")))
        .collect();
    let checks: String = findings.checks.iter().map(row).collect();
    let lacking: String = lacking.into_iter().map(row).collect();
    format!(
        "{checks}\n{} of {} faults work here:\n{names}{lacking}",
        working.len(),
        findings.faults.len()
    )
}
