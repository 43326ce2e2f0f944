//! An unruly program gets the right outcome, costs the harness little memory, and leaves nothing.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::libc;
use serde_json::{Value, json};

use crate::clean_up::{is_alive, pids};
use crate::project::Project;

const MOST_MEMORY: i64 = 100_000_000;

testkit::tests_in_namespaces![folders_are_removed_however_deep_and_locked];

/// `unruly.c` says what the arguments mean.
fn unruly(arguments: &str, outcome: &str) -> Value {
    let source = "harness/shakedown/tests/cli/endurance/unruly.c";
    let program = testkit::compile("cc", source, &["-O1", "-pthread"]);
    let words = [program.to_str().unwrap()].into_iter();
    json!({
        "name": arguments,
        "command": words.chain(arguments.split(' ')).collect::<Vec<_>>(),
        "faults": ["read-only-dir"],
        "about": outcome,
    })
}

fn with(mut scenario: Value, key: &str, value: Value) -> Value {
    scenario["name"] = format!("{} with {key}", scenario["name"].as_str().unwrap()).into();
    scenario[key] = value;
    scenario
}

fn into_a_log(scenario: Value) -> Value {
    let scenario = with(scenario, "env", json!({"LOG": "log"}));
    with(scenario, "logs", json!("log"))
}

fn timed(scenario: Value) -> Value {
    with(scenario, "timeout", json!("3s"))
}

fn endure(scenarios: &[Value]) -> Project {
    endure_as(scenarios, |command| command)
}

/// Runs the scenarios, four at a time. The outcome of each must be what its `about` says.
fn endure_as(scenarios: &[Value], wrap: impl Fn(Command) -> Command) -> Project {
    let project = Project::new();
    let document = |mut scenario: Value| {
        scenario["writable"] = "pids".into();
        scenario.to_string()
    };
    let documents: Vec<_> = scenarios.iter().cloned().map(document).collect();
    project.write("s.yaml", &documents.join("\n---\n"));
    let mut command = wrap(project.command("run s.yaml -j 4 --json out.json"));
    command.env("PIDS", project.path("pids"));
    // The harness's input stays open, so a program that inherited it would wait for ever.
    command.stdin(Stdio::piped());
    let peak = peak_memory(command.stdout(File::create(project.path("out.txt")).unwrap()));
    println!("peak memory: {} MB", peak / 1_000_000);

    let results: Value =
        serde_json::from_slice(&fs::read(project.path("out.json")).unwrap()).unwrap();
    let results = results["scenarios"].as_array().unwrap();
    assert_eq!(results.len(), scenarios.len());
    for result in results {
        assert_eq!(
            result["outcome"], result["about"],
            "{}: {}",
            result["name"], result["reason"]
        );
    }
    let shown = fs::read_to_string(project.path("out.txt")).unwrap();
    assert!(shown.len() < 20_000 * scenarios.len() && !shown.contains(['\0', '\x1b']));
    assert!(peak < MOST_MEMORY, "{peak} bytes");
    assert!(!pids(&project).iter().any(is_alive));
    assert_eq!(project.leftovers(), 0);
    project
}

/// In bytes, of the command or of its largest descendant.
#[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
fn peak_memory(command: &mut Command) -> i64 {
    let child = command.spawn().unwrap();
    let pid = child.id() as i32;
    // SAFETY: zeros are a valid `rusage`, and the pointers are to a live one, or null.
    unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::wait4(pid, std::ptr::null_mut(), 0, &mut usage), pid);
        usage.ru_maxrss * 1024
    }
}

#[test]
fn output_without_end_is_a_hang() {
    endure(
        &[
            unruly("lines 0 clear", "control-failed"),
            unruly("lines 1 never-stops", "hang"),
            unruly("one-line 1 never-stops", "hang"),
            unruly("binary 1 never-stops", "hang"),
        ]
        .map(timed),
    );
}

#[test]
fn a_message_is_found_after_a_flood_and_within_one() {
    endure(&[
        unruly("lines 50000 clear", "clear-error"),
        unruly("errors 4000 buries-it", "clear-error"),
        unruly("errors 2000 silent", "vague-error"),
        unruly("one-line 500 clear", "clear-error"),
        unruly("binary 4 clear", "clear-error"),
        unruly("binary 4 crashes", "crash"),
    ]);
}

#[test]
fn a_message_in_a_flooded_log_is_found() {
    endure(
        &[
            unruly("errors 4000 buries-it", "clear-error"),
            unruly("errors 2000 silent", "vague-error"),
            unruly("one-line 2000 clear", "clear-error"),
        ]
        .map(into_a_log),
    );
}

#[test]
fn a_line_in_the_middle_of_the_controls_flood_is_not_new() {
    let script = "flood() { yes $(printf %0900d 0) | head -n 4000; }
        flood; echo inputs are read-only; touch ~/x 2> /dev/null || exit 1; flood";
    let scenario = json!({
        "command": script,
        "under-test": "sh",
        "faults": ["read-only-dir"],
        "about": "vague-error",
    });
    endure(&[scenario]);
}

#[test]
fn long_and_many_results_are_compared() {
    let with_result = |scenario| with(scenario, "result", json!({"files": "."}));
    let results = |script: &str, outcome| {
        let command = format!("true > ~/x && last=9 || last=8; {script}");
        json!({"name": script.replace('$', ""), "command": command, "faults": ["read-only-dir"], "about": outcome})
    };
    // With such long names, these are too many to list.
    let many = |count| {
        format!("p=$(printf '%0250d/' $(seq 12)); mkdir -p $p; cd $p; seq 1 {count} | xargs touch")
    };
    let large =
        "yes $(printf %0900d 0) | head -n 4000 > one; for n in $(seq 12); do ln one $n; done";
    endure(&[
        unruly("lines 20000 carries-on", "recovered"),
        results("seq 20000; echo $last", "unverified"),
        results(&many("100$last"), "wrong-result"),
        with_result(results(&many("1009"), "recovered")),
        with_result(results(
            &format!("{large}; echo $last > last"),
            "wrong-result",
        )),
    ]);
}

#[test]
fn closed_streams_and_a_read_of_input_change_nothing() {
    endure(&[
        unruly("closes 1 clear", "clear-error"),
        unruly("closes-all 1 clear", "vague-error"),
        timed(unruly("closes-all 1 waits", "hang")),
        unruly("reads 1 clear", "clear-error"),
        unruly("reads 1 carries-on", "recovered"),
    ]);
}

#[test]
fn neither_deafness_nor_daemons_outlive_a_run() {
    let project = endure(&[
        timed(unruly("deaf 1 waits", "hang")),
        unruly("daemons 10 clear", "clear-error"),
        unruly("daemons 10 carries-on", "recovered"),
    ]);
    assert!(pids(&project).len() >= 42);
}

#[test]
fn crowds_of_threads_processes_and_hits_hide_nothing() {
    endure(&[
        unruly("threads 1000 clear", "clear-error"),
        unruly("threads 1000 crashes", "crash"),
        unruly("processes 6200 clear", "clear-error"),
        unruly("hits 3000 clear", "clear-error"),
    ]);
}

/// As an ordinary user, since no permission stops root, and with fewer descriptors than levels.
fn folders_are_removed_however_deep_and_locked() {
    endure_as(&[unruly("deep 200 clear", "clear-error")], |command| {
        let mut limited = testkit::with_tmpfs(&command, &[]);
        let few = libc::rlimit {
            rlim_cur: 100,
            rlim_max: 100,
        };
        // SAFETY: this is one system call, with a pointer to a live value.
        unsafe { limited.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_NOFILE, &few))) };
        limited
    });
}
