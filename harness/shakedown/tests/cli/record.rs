//! `--record` and `shakedown judge`.

use std::fs;

use serde_json::Value;

use crate::project::Project;

const SCENARIOS: &str = "
name: $HABIT
command: [$SCENARIO_DIR/prog, $HABIT]
matrix: {HABIT: [clear, silent, segv, wrong, carries-on, never-writes, broken]}
faults: [read-only-dir]
---
name: skipped
command: prog
requires: [no-such-program]
faults: [read-only-dir]
---
name: binary
command: true > ~/cache && printf 'a\\0b' > out || printf 'a\\0c' > out; truncate -s 1M zeros
faults: [read-only-dir]
---
name: stale lock
command: mkdir lock || exit 1; true > ~/cache || exit 1; rmdir lock
under-test: sh
faults: [read-only-dir]
";

fn by_name(mut report: Value) -> Vec<Value> {
    let mut results: Vec<Value> = serde_json::from_value(report["scenarios"].take()).unwrap();
    results.sort_by_key(|result| result["name"].to_string());
    results
}

#[test]
fn a_record_is_judged_as_its_runs_were_with_no_program_at_hand() {
    let project = Project::new();
    let ran = project
        .write("s.yaml", SCENARIOS)
        .run("run s.yaml --record r --json -");
    fs::remove_file(project.path("prog")).unwrap();
    fs::remove_file(project.path("s.yaml")).unwrap();
    let judged = project.run("judge r --json - --junit j.xml --html p.html");
    assert_eq!(
        (judged.code, by_name(judged.json())),
        (ran.code, by_name(ran.json()))
    );
    assert!(
        fs::read_to_string(project.path("j.xml"))
            .unwrap()
            .contains(r#"<error message="it claimed success"#)
    );
    assert!(
        fs::read_to_string(project.path("p.html"))
            .unwrap()
            .contains("damaged")
    );
    assert!(fs::metadata(project.path("r")).unwrap().len() < 100_000);
    assert_eq!(project.leftovers(), 0);
}

#[test]
fn a_record_of_the_first_format_keeps_its_verdicts() {
    let record = testkit::root().join("harness/shakedown/tests/cli/record/version-1.jsonl");
    let results = by_name(
        Project::new()
            .run(&format!("judge '{}' --json -", record.display()))
            .json(),
    );
    let outcomes = Vec::from_iter(results.iter().map(|it| it["outcome"].as_str().unwrap()));
    let expected = [
        "unverified",
        "control-failed",
        "recovered",
        "clear-error",
        "not-triggered",
        "crash",
        "vague-error",
        "skipped",
        "damaged",
        "wrong-result",
    ];
    assert_eq!(outcomes, expected);
}

#[test]
fn a_file_that_is_no_whole_record_is_refused() {
    let project = Project::new();
    project.run("run --record r --fault read-only-dir -- ./prog carries-on");
    let whole = fs::read_to_string(project.path("r")).unwrap();
    let without = |entry: &str| {
        String::from_iter(
            whole
                .split_inclusive('\n')
                .filter(|it| !it.starts_with(entry)),
        )
    };
    for (text, complaint) in [
        (String::new(), "not a file that --record wrote"),
        (
            r#"{"version": 1, "dt": 0.1}"#.into(),
            "not a file that --record wrote",
        ),
        (
            whole.replacen(r#""version":1"#, r#""version":99"#, 1),
            "needs a newer shakedown",
        ),
        (without(r#"{"end""#), "cut short"),
        (without(r#"{"run""#), "is damaged"),
        (whole[..whole.len() / 2].into(), "is damaged"),
    ] {
        let ran = project.write("bad", &text).run("judge bad");
        assert!(
            ran.code == Some(2) && ran.stderr.contains(complaint),
            "{complaint}: {}",
            ran.stderr
        );
    }
    let saved_on_windows = format!("\u{feff}{}", whole.replace('\n', "\r\n"));
    assert_eq!(
        project
            .write("crlf", &saved_on_windows)
            .run("judge crlf")
            .code,
        Some(0)
    );
}

#[test]
fn an_unverified_run_is_no_pass_until_its_result_is_pasted() {
    let project = Project::new();
    let scenario = "command: true > ~/cache && echo plan A || echo plan B; echo energy = 1.5\nfaults: [read-only-dir]\n";
    let ran = project.write("s.yaml", scenario).run("run s.yaml");
    assert!(
        ran.code == Some(3) && ran.stdout.contains("0 passed, 0 failed, 1 unverified"),
        "{}",
        ran.stdout
    );
    let paste = ran
        .stdout
        .lines()
        .find_map(|line| line.trim().strip_prefix("paste │ "))
        .unwrap();
    for (key, label) in [
        (paste, "PASS recovered"),
        ("known: unverified", "KNOWN unverified"),
        ("expect: unverified", "PASS unverified"),
    ] {
        let ran = project
            .write("s.yaml", &format!("{scenario}{key}\n"))
            .run("run s.yaml");
        assert!(
            ran.code == Some(0) && ran.stdout.contains(label),
            "{}",
            ran.stdout
        );
    }
}
