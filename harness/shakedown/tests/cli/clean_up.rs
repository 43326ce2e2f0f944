//! However a run ends, none of its processes or files is left.

use std::collections::BTreeSet;
use std::convert::identity;
use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{SigHandler, Signal, kill, signal};
use nix::unistd::Pid;

use crate::project::Project;

/// Chooses who runs a command.
type Wrap = fn(Command) -> Command;

/// A daemon in a session of its own, and a shell that ignores polite requests.
const STUBBORN: &str = "\
command: |
  trap '' INT TERM HUP
  (setsid sleep 600 & echo $! >> $SCENARIO_DIR/pids)
  mkdir -p a/b/c/d/e/f/g/h/i/j/k && chmod -R a-w .
  echo $$ >> $SCENARIO_DIR/pids
  sleep 600
faults: []
writable: pids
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

/// Starts a run that makes a segment as Open MPI does, and waits until it is under way.
fn start(project: &Project, wrap: Wrap) -> (Child, PathBuf) {
    let unique = project.path("").file_name().unwrap().to_owned();
    let segment = PathBuf::from(format!("/dev/shm/vader_segment.{}", unique.display()));
    // The segment is a real one, and the other file a private copy.
    let scenario = STUBBORN
        .replace(
            "  trap",
            &format!("  echo x | tee {0} {0}.private\n  trap", segment.display()),
        )
        .replace(
            "writable: pids",
            &format!("writable: [pids, {}]", segment.display()),
        );
    let mut command = wrap(project.write("s.yaml", &scenario).command("run s.yaml"));
    // A shell that starts the tests in the background leaves this one ignored.
    // SAFETY: this is one system call, and installs no handler.
    unsafe { command.pre_exec(|| Ok(_ = signal(Signal::SIGQUIT, SigHandler::SigDfl))) };
    let harness = command.stdout(Stdio::null()).spawn().unwrap();
    eventually("the run starts", || pids(project).len() == 2);
    assert!(pids(project).iter().any(is_alive) && segment.exists());
    (harness, segment)
}

fn end(project: &Project, mut harness: Child, signal: Signal) {
    kill(Pid::from_raw(harness.id() as i32), signal).unwrap();
    assert_eq!(harness.wait().unwrap().signal(), Some(signal as i32));
    eventually("the run's processes end", || {
        !pids(project).iter().any(is_alive)
    });
}

/// The segment, and the harness's own note of it.
fn in_shared_memory(segment: &Path) -> usize {
    let name = segment.file_name().unwrap().to_str().unwrap();
    let files = fs::read_dir("/dev/shm").unwrap().flatten();
    files
        .filter(|file| file.file_name().to_string_lossy().ends_with(name))
        .count()
}

#[test]
fn after_a_signal_to_the_harness() {
    use Signal::{SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGXCPU};
    for signal in [SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGXCPU] {
        let project = Project::new();
        let (harness, segment) = start(&project, identity);
        end(&project, harness, signal);
        assert_eq!(
            (project.leftovers(), in_shared_memory(&segment)),
            (0, 0),
            "{signal}"
        );
    }
}

#[test]
fn after_sigkill_at_the_next_start() {
    check_the_next_start(identity);
}

fn after_sigkill_as_an_ordinary_user() {
    check_the_next_start(|command| testkit::with_tmpfs(&command, &[]));
}

testkit::tests_in_namespaces!(after_sigkill_as_an_ordinary_user);

fn check_the_next_start(wrap: Wrap) {
    let project = Project::new();
    let run = |arguments| wrap(project.command(arguments)).output().unwrap();
    let names = || -> BTreeSet<_> {
        let entries = fs::read_dir(project.path("tmp")).unwrap();
        entries.map(|entry| entry.unwrap().file_name()).collect()
    };
    project.write("tmp/runAbCd1234/work/mine", "");
    run("run --keep --fault read-only-dir -- ./prog clear");
    let kept = names();
    assert_eq!(kept.len(), 2, "{kept:?}");

    let (harness, segment) = start(&project, wrap);
    let live = names();
    let private = |name| Path::new("/dev/shm").join(name).with_added_extension("shm");
    let private = live.iter().map(private).find(|it| it.exists()).unwrap();
    assert!(run("exec true").status.success());
    assert_eq!((names(), in_shared_memory(&segment)), (live, 2));

    // This stands for a later job that has a segment of the same name.
    let in_use = fs::File::open(&segment).unwrap();
    end(&project, harness, Signal::SIGKILL);
    assert_ne!(names(), kept);
    // The next start goes by the locks, which may outlast their owner by a moment.
    eventually("the locks are dropped", || {
        let is_free = |name| {
            fs::File::open(project.path("tmp").join(name))
                .unwrap()
                .try_lock()
                .is_ok()
        };
        names().into_iter().all(is_free)
    });
    assert!(run("exec true").status.success());
    assert_eq!(names(), kept);
    assert!(segment.exists() && !private.exists());

    drop(in_use);
    eventually("the segment goes", || {
        run("exec true").status.success() && in_shared_memory(&segment) == 0
    });
}

#[test]
fn what_is_kept_is_what_the_faulted_run_left() {
    let project = Project::new();
    let scenario = "command: echo run >> runs; mkdir ~/out\nfaults: [read-only-dir]\n";
    let ran = project
        .write("s.yaml", scenario)
        .run("run s.yaml --keep --json -");
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    let kept = Path::new(report["scenarios"][0]["kept"].as_str().unwrap());
    assert_eq!(fs::read_to_string(kept.join("runs")).unwrap(), "run\n");
}
