//! The flags that shape a run, and what a terminal shows of it.

use std::path::Path;

use serde_json::json;

use super::{SCENARIOS, check};
use crate::project::Project;

#[test]
fn a_listing_has_what_selects_each_scenario() {
    let project = Project::new();
    project.write("scenarios/s.yaml", SCENARIOS);
    let listing = project
        .run("run --name care --fault missing-nvcc --list --json")
        .json();
    let entry = json!({
        "name": "careful",
        "file": "scenarios/s.yaml",
        "command": "'$SCENARIO_DIR/prog' clear",
        "faults": [{"name": "read-only-dir"}, {"name": "missing-nvcc"}],
        "tags": [],
    });
    assert_eq!(
        listing,
        json!({"version": 1, "generator": "shakedown", "scenarios": [entry]})
    );
    assert_eq!(project.run("run --list --exact --name care").code, Some(2));
    assert_eq!(
        project.run("run --name x --fault no-gpu -- true").code,
        Some(2)
    );
}

#[test]
fn fail_fast_counts_what_it_left_out() {
    let project = Project::new();
    let values: Vec<_> = (0..20).collect();
    project.write(
        "s.yaml",
        &format!("{{command: exit 1, faults: [], matrix: {{N: {values:?}}}}}"),
    );
    let ran = project.run("run s.yaml -j1 --fail-fast");
    assert_eq!(ran.code, Some(1));
    assert!(
        ran.stdout.contains(" 1 failed, 19 not run"),
        "{}",
        ran.stdout
    );
}

#[test]
fn keep_leaves_the_faulted_runs_directory() {
    let project = Project::new();
    let (_, result) = project.judge("--keep -- ./prog carries-on");
    assert!(
        Path::new(result["kept"].as_str().unwrap())
            .join("answer.txt")
            .exists()
    );
    assert_eq!(project.leftovers(), 1);
}

#[test]
fn repeat_finds_an_outcome_that_changes_though_both_are_expected() {
    let project = Project::new();
    project.write(
        "s.yaml",
        "\
command: |
  echo >>$SCENARIO_DIR/runs
  habit=clear; [ $(wc -l <$SCENARIO_DIR/runs) -le 2 ] || habit=carries-on
  $SCENARIO_DIR/prog $habit
under-test: prog
writable: runs
faults: [read-only-dir]
",
    );
    let ran = project.run("run s.yaml --repeat 2");
    assert_eq!(ran.code, Some(1), "{}", ran.stdout);
    assert!(
        ran.stdout
            .contains("flaky: the first time, its outcome was clear-error")
    );
    assert!(ran.stdout.contains("replay │ shakedown run --repeat=2 "));
    let steady = project.run("run s.yaml --repeat 2");
    assert!(steady.code == Some(0) && steady.stdout.contains("2 passed"));
}

#[test]
fn a_terminal_gets_progress_and_colour_and_a_log_gets_neither() {
    let project = Project::new();
    check(project.write("s.yaml", SCENARIOS), "terminal");
}
