//! The executor's speed bars. Fails if a result is wrong or a bar is missed.

#[path = "../tests/execute/rig.rs"]
mod rig;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use rig::Rig;

const KERNELS: usize = 200;
const LOAD_BAR: Duration = Duration::from_millis(100);

fn main() -> ExitCode {
    let ptx = rig::ptx("speed.cu", &[]);
    let kernels_pass = Rig::run_program("speed.cu", &rig::program(&[&ptx]));
    if loading_passes(&ptx) && kernels_pass {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Loads a module made of copies of the benchmark's kernels.
fn loading_passes(ptx: &str) -> bool {
    let mut parts = ptx.split(".visible .entry ");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (number, kernel) in parts.cycle().take(KERNELS).enumerate() {
        text += &format!(".visible .entry copy{number}_{kernel}");
    }
    let start = Instant::now();
    let module = Rig::new(&rig::program(&[&text]), 0).module;
    let loaded = start.elapsed();
    let decoded = module
        .kernels()
        .map(|kernel| kernel.resources())
        .collect::<Vec<_>>()
        .len();
    println!(
        "{decoded} kernels, {} kB: {loaded:.1?} to load (bar {LOAD_BAR:?}), {:.1?} with all decoded",
        text.len() / 1000,
        start.elapsed()
    );
    loaded < LOAD_BAR
}
