//! What a sweep point costs beyond the program's own time: `cargo bench -p shakedown`.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const BAR: Duration = Duration::from_millis(10);
const BARE_RUNS: u32 = 100;

fn main() {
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
    // The program fails at once at each point, so its own time is at most `bare`. None of that
    // is taken off: the figure is an upper bound, with the survey and the control in it.
    let cost = sweep / points;
    println!(
        "{points} points in {sweep:.2?}: {cost:.2?} each, with a program that takes {bare:.2?} (bar: {BAR:?})"
    );
}
