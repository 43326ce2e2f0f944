//! What the reports look like.

mod github;
mod page;
mod replacing;
mod running;
mod secrets;
mod text;

use std::fs;
use std::process::Command;

use crate::project::{Project, Ran};

const SCENARIOS: &str = "\
name: careful
command: [$SCENARIO_DIR/prog, clear]
faults: [read-only-dir, missing-nvcc]
---
name: careless
command: [$SCENARIO_DIR/prog, segv]
faults: [read-only-dir]
---
name: elsewhere
command: [prog]
faults: [no-gpu]
requires: {gpu: real}
";

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

/// Runs `shakedown` as a step of GitHub Actions would. The job summary is `summary.md`.
fn on_github(project: &Project, arguments: &str) -> Command {
    let mut command = project.command(arguments);
    command
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_WORKSPACE", project.path(""))
        .env("GITHUB_STEP_SUMMARY", project.path("summary.md"));
    command
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    Ran {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Runs one of the checks in `reports/checks.py`, in the project's folder.
#[track_caller]
fn check(project: &Project, name: &str) {
    let script = testkit::root().join("harness/shakedown/tests/cli/reports/checks.py");
    let mut python = testkit::command(testkit::python());
    testkit::succeed(python.arg(script).arg(name).current_dir(project.path("")));
}

/// Leaves out what differs between runs and machines.
fn steady(text: &str) -> String {
    let filters = [
        (r"/[^\s:]*/run[[:alnum:]]{8}/", "/RUN/"),
        (r"/[^\s:\x22]*/cache\.c", "cache.c"),
        (r"\d+\.\d+ s", "T s"),
        (r#"("seconds": |time=")[\d.e-]+"#, "${1}0"),
        (r"(?m)^.*#\d+ (__libc|_start|\?).*\n", ""),
    ];
    filters
        .iter()
        .fold(text.into(), |text: String, (from, to)| {
            regex::Regex::new(from)
                .unwrap()
                .replace_all(&text, *to)
                .into()
        })
}

#[test]
fn terminal_json_and_junit() {
    let project = Project::new();
    let ran = project
        .write("s.yaml", SCENARIOS)
        .run("run s.yaml -j1 --json out/r.json --junit r.xml");
    insta::assert_snapshot!("terminal", steady(&ran.stdout));

    let read = |name| read(&project, name);
    insta::assert_snapshot!("junit", steady(&read("r.xml")));
    let mut json: serde_json::Value = serde_json::from_str(&read("out/r.json")).unwrap();
    for scenario in json["scenarios"].as_array_mut().unwrap() {
        // How deep libc's frames go, and at which offsets, depends on the machine.
        scenario["backtrace"].as_array_mut().unwrap().truncate(1);
        scenario["backtrace"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|frame| frame["offset"] = 0.into());
        if let Some(frames) = scenario.pointer_mut("/faults/0/first_hit/backtrace") {
            frames.as_array_mut().unwrap().clear();
        }
    }
    insta::assert_snapshot!("json", steady(&format!("{json:#}")));
}

#[test]
fn the_replay_command_gives_the_same_result() {
    let project = Project::new();
    project.write("it's.yaml", SCENARIOS);
    for arguments in [
        r#""it's.yaml" --name careless"#,
        "--fault 'read-only-dir: {path: ~}' --exit-ok 3,4 -- sh -c './prog segv; exit 0'",
    ] {
        let first = project.run(&format!("run --json - {arguments}")).json();
        let replay = first["scenarios"][0]["replay"].as_str().unwrap();
        let again = project
            .run(&replay.replacen("shakedown run", "run --json -", 1))
            .json();
        assert_eq!(again["scenarios"].as_array().unwrap().len(), 1, "{replay}");
        assert_eq!(again["scenarios"][0]["outcome"], "crash", "{replay}");
    }
}

#[test]
fn a_report_that_cannot_be_written_stops_the_run_before_it_starts() {
    let project = Project::new();
    let scenario =
        "{command: touch $SCENARIO_DIR/ran, writable: ran, faults: [], expect: not-triggered}";
    let old = r#"{"version": 1, "generator": "shakedown", "scenarios": []}"#;
    project.write("s.yaml", scenario).write("old.json", old);
    std::os::unix::fs::symlink("absent/r", project.path("dangling")).unwrap();
    let touch = format!("-- touch {}", project.path("ran").display());
    for (flags, complaint) in [
        ("--html home", "cannot write home: Is a directory"),
        ("--junit s.yaml/r.xml", "cannot write s.yaml/r.xml"),
        ("--html dangling", "cannot write dangling"),
        ("--html s.yaml", "written over s.yaml"),
        ("--json old.json --html ./old.json", "two reports"),
        ("--json new --html home/../new", "two reports"),
        ("--json - --junit -", "two reports"),
    ] {
        for command in [
            format!("run s.yaml {flags}"),
            format!("audit {flags} {touch}"),
        ] {
            let ran = project.run(&command);
            assert_eq!(ran.code, Some(2), "{command}");
            assert!(ran.stderr.contains(complaint), "{command}: {}", ran.stderr);
        }
    }
    assert!(!project.path("ran").exists() && !project.path("new").exists());
    assert_eq!(read(&project, "s.yaml"), scenario);
    assert_eq!(read(&project, "old.json"), old);

    let ran = project.run("run s.yaml --json /dev/full --html r.html");
    assert!(ran.code == Some(2) && ran.stderr.contains("No space left"));
    assert!(read(&project, "r.html").contains("1 passed"));
}

#[test]
fn a_report_replaces_an_earlier_report_and_no_input() {
    let project = Project::new();
    let script = "#!/bin/sh\n#SBATCH -t 10\n";
    project.write("a.sh", script).write("b.sh", script);
    for command in ["explain", "lint"] {
        let ran = project.run(&format!("{command} --json a.sh b.sh"));
        assert!(
            ran.code == Some(2) && ran.stderr.contains("written over a.sh"),
            "{command}"
        );
    }
    assert_eq!(project.run("exec --json a.sh true").code, Some(125));
    assert_eq!(read(&project, "a.sh"), script);

    project.write("j", "");
    for _ in 0..2 {
        let ran =
            project.run("run --json j --junit x --html h --fault read-only-dir -- ./prog clear");
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    }
}
