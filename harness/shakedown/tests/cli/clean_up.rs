//! However a run ends, none of its processes is left.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::project::Project;

/// A daemon in a session of its own, and a shell that ignores polite requests.
const STUBBORN: &str = "\
command: |
  trap '' INT TERM HUP
  (setsid sleep 600 & echo $! >> $SCENARIO_DIR/pids)
  mkdir -p a/b/c/d/e/f/g/h/i/j/k && chmod -R a-w .
  echo $$ >> $SCENARIO_DIR/pids
  sleep 600
faults: []
";

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "never: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn pids(project: &Project) -> Vec<String> {
    fs::read_to_string(project.path("pids"))
        .unwrap_or_default()
        .lines()
        .map(String::from)
        .collect()
}

/// A zombie has no command line.
pub fn is_alive(pid: &String) -> bool {
    fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty())
}

#[test]
fn after_a_timeout() {
    let project = Project::new();
    assert_eq!(
        project
            .write("s.yaml", &format!("{STUBBORN}timeout: 2s"))
            .run("run s.yaml")
            .code,
        Some(1)
    );
    assert_eq!(pids(&project).len(), 2);
    assert!(!pids(&project).iter().any(is_alive));
    assert_eq!(project.leftovers(), 0);
}

#[test]
fn after_a_signal_to_the_harness() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
        let project = Project::new();
        let mut harness = project
            .write("s.yaml", STUBBORN)
            .command("run s.yaml")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the run starts", || pids(&project).len() == 2);
        assert!(pids(&project).iter().any(is_alive));
        kill(Pid::from_raw(harness.id() as i32), signal).unwrap();
        assert_eq!(harness.wait().unwrap().signal(), Some(signal as i32));
        eventually("the run's processes end", || {
            !pids(&project).iter().any(is_alive)
        });
        assert!(signal == Signal::SIGKILL || project.leftovers() == 0);
    }
}
