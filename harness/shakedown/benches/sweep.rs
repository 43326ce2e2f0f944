//! What a sweep point costs beyond the program's own time: `cargo bench -p shakedown`.
//! It fails if that is over the bar.

use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

const BAR: Duration = Duration::from_millis(10);
const BARE_RUNS: u32 = 100;

fn main() -> ExitCode {
    let dir = tempfile::tempdir().expect("a temporary folder");
    let program = testkit::compile("cc", "harness/shakedown/benches/sites.c", &["-g"]);

    let started = Instant::now();
    for _ in 0..BARE_RUNS {
        assert!(
            Command::new(&program)
                .current_dir(&dir)
                .status()
                .expect("it starts")
                .success()
        );
    }
    let bare = started.elapsed() / BARE_RUNS;

    let mut audit = Command::new(env!("CARGO_BIN_EXE_shakedown"));
    audit
        .args(["audit", "--sweep", "-j1", "--json=-", "--"])
        .arg(&program)
        .stderr(Stdio::null());
    let started = Instant::now();
    let report = testkit::succeed(audit.current_dir(&dir));
    let sweep = started.elapsed();

    let report: serde_json::Value = serde_json::from_str(&report).expect("a JSON report");
    let points = report["scenarios"]
        .as_array()
        .expect("a list of results")
        .len() as u32;
    // The survey and the control are counted in, and so is tracing the program's calls.
    let whole = sweep / points;
    let beyond = whole.saturating_sub(bare);
    println!(
        "{points} points of {whole:.2?} each: {beyond:.2?} beyond the program's {bare:.2?} (bar: {BAR:?})"
    );
    ExitCode::from(u8::from(beyond > BAR))
}
