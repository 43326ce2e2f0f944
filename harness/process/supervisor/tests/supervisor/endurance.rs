use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;
use std::{fs, thread};

use shakedown_evidence::{End, Stream};
use shakedown_faults::Effect;
use shakedown_supervisor::{Error, Streams, probe, run};

use crate::case::{Case, Inspect, MIB, as_each_user, eventually, state_of};

/// Leaves a daemon in a session of its own, and once that runs, writes both pids down.
const DAEMON: &str = "mkfifo up; (setsid sh -c 'echo $$ >up; exec ./do ignore-term wait' &)
                      echo $(cat up) $$ >new; mv new pids";

fn pids(case: &Case) -> Vec<String> {
    eventually("the daemon starts", || case.path("pids").exists());
    let pids = fs::read_to_string(case.path("pids")).unwrap();
    let pids: Vec<_> = pids.split_whitespace().map(String::from).collect();
    assert_eq!(pids.len(), 2);
    pids
}

fn start_harness(case: &mut Case) -> (Child, Vec<String>) {
    let harness = case
        .script(&format!("{DAEMON}; ./do wait"))
        .harness()
        .spawn()
        .unwrap();
    let pids = pids(case);
    assert!(pids.iter().all(|pid| state_of(pid).is_some()));
    (harness, pids)
}

#[test]
fn a_daemon_does_not_outlive_the_command() {
    as_each_user(|case| {
        let evidence = case.sh(DAEMON);
        assert_eq!((evidence.end, evidence.timed_out), (End::Exited(0), false));
        assert!(pids(case).iter().all(|pid| state_of(pid).is_none()));
    });
}

#[test]
fn nothing_outlives_a_killed_harness() {
    as_each_user(|case| {
        let (mut harness, mut pids) = start_harness(case);
        // The tracer's own helper counts too.
        for task in fs::read_dir(format!("/proc/{}/task", harness.id())).unwrap() {
            let children = fs::read_to_string(task.unwrap().path().join("children"));
            pids.extend(
                children
                    .unwrap_or_default()
                    .split_whitespace()
                    .map(String::from),
            );
        }
        harness.kill().unwrap();
        harness.wait().unwrap();
        eventually("all die", || pids.iter().all(|pid| state_of(pid).is_none()));
    });
}

#[test]
fn an_interrupt_ends_the_run_and_leaves_nothing() {
    let case = &mut Case::new();
    let (mut harness, pids) = start_harness(case);
    // SAFETY: the process is our child.
    unsafe { libc::kill(harness.id() as i32, libc::SIGVTALRM) };
    assert!(harness.wait().unwrap().success());
    assert_eq!(case.evidence(), Err("interrupted".into()));
    assert!(pids.iter().all(|pid| state_of(pid).is_none()));
}

#[test]
fn a_timeout_catches_up_with_a_program_that_keeps_forking() {
    let mut case = Case::new();
    case.job.timeout = Some(Duration::from_millis(700));
    let evidence = case.sh("for i in 1 2 3; do while :; do (./do &); done & done; wait");
    assert!(evidence.timed_out);
    let here =
        |process: &Path| fs::read_link(process.join("cwd")).is_ok_and(|it| it == case.job.dir);
    assert!(
        !fs::read_dir("/proc")
            .unwrap()
            .any(|entry| here(&entry.unwrap().path()))
    );
}

#[test]
fn a_flood_keeps_its_start_its_end_and_what_followed_the_hit_in_little_memory() {
    let mut case = Case::new();
    let line = "x".repeat(999);
    case.fault(Effect::ReadOnly {
        path: case.path("ro"),
    })
    .script(&format!(
        "echo first; yes {line} | head -c 40000000; mkdir ro 2>&1; yes {line} | head -c 40000000
         head -c 1000000 /dev/urandom >&2; echo last"
    ));
    testkit::succeed(&mut case.harness());
    let evidence = case.evidence().unwrap();
    let stdout = evidence
        .lines
        .iter()
        .filter(|line| line.stream == Stream::Stdout);
    let stdout: Vec<_> = stdout.map(|line| line.text.as_str()).collect();
    assert!(evidence.lines_truncated && !evidence.streams_truncated);
    assert_eq!((stdout[0], stdout[stdout.len() - 1]), ("first", "last"));
    assert!(
        evidence
            .texts()
            .iter()
            .any(|text| text.ends_with("Read-only file system"))
    );
    assert!(case.stdout().len() > 80_000_000);
    assert!(
        case.harness_memory() < 50 * MIB,
        "{}",
        case.harness_memory()
    );
}

#[test]
fn a_thousand_threads_and_an_exec_from_one_of_them_are_followed() {
    let evidence = Case::new().sh("./do threads 1000 thread-exec ./do say again exit 4");
    assert_eq!(
        (evidence.end, evidence.texts()),
        (End::Exited(4), vec!["again"])
    );
}

#[test]
fn closed_streams_and_a_read_of_input_end_nothing_early_or_late() {
    let evidence = Case::new().sh("cat; exec <&- >&- 2>&-; sleep 0.3; exit 5");
    assert_eq!((evidence.end, evidence.timed_out), (End::Exited(5), false));
}

#[test]
fn runs_at_once_share_no_descriptor_and_leave_the_hosts_children_alone() {
    let mut own_child = Command::new("sh").args(["-c", "exit 7"]).spawn().unwrap();
    let one_run = |number: usize| {
        let mut case = Case::new();
        for _ in 0..5 {
            case.sh(&format!("echo {number}; ls /proc/self/fd"));
            assert_eq!(case.stdout(), format!("{number}\n0\n1\n2\n3\n"));
        }
    };
    thread::scope(|scope| {
        for number in 1..8 {
            scope.spawn(move || one_run(number));
        }
        one_run(0);
    });
    assert_eq!(own_child.wait().unwrap().code(), Some(7));
}

#[test]
fn a_full_disk_under_the_harness_is_an_error_that_names_the_file() {
    let mut case = Case::new();
    case.job.streams = Streams::Capture {
        stdout: "/dev/full".into(),
    };
    let error = run(&case.script("head -c 1000000 /dev/zero").job).unwrap_err();
    assert!(matches!(error, Error::Full { .. }));
    assert!(
        error
            .to_string()
            .starts_with("the disk that holds /dev/full is full"),
        "{error}"
    );
}

#[test]
fn denied_tracing_is_a_gap() {
    assert_eq!(probe(), Ok(()));
    // What one tracer has, a second cannot have.
    let mut inner = Case::new();
    let harness = inner.script("true").harness();
    let mut outer = Case::new();
    outer.job.argv = vec![std::env::current_exe().unwrap().into()];
    let variables = harness
        .get_envs()
        .filter_map(|(name, value)| Some((name.into(), value?.into())));
    outer.job.env.extend(variables);
    assert_eq!(outer.run().end, End::Exited(0));
    let gaps = inner.evidence().unwrap().gaps;
    assert!(
        gaps[0].what.contains("ptrace is denied") && !gaps[0].tolerable,
        "{gaps:?}"
    );
}

#[test]
fn a_process_that_cannot_be_read_is_a_gap_and_never_a_miss() {
    as_each_user(|case| {
        case.fault(Effect::ReadOnly {
            path: case.path("."),
        });
        let evidence = case.script("./do hide create new").run();
        let told = evidence
            .gaps
            .iter()
            .any(|gap| gap.what.contains("not dumpable") && !gap.tolerable);
        assert!(told != (evidence.met().0 == 1), "{evidence:?}");
    });
}
