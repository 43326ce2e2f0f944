//! A report replaces our own earlier reports, and nothing of the user's.

use std::fs;

use super::read;
use crate::project::Project;

#[test]
fn the_first_releases_reports_are_replaced() {
    let project = Project::new();
    // That release wrote these. Their long lists and the page's style are cut.
    let folder = testkit::root().join("harness/shakedown/tests/cli/reports/first-release");
    let reports: Vec<_> = fs::read_dir(folder).unwrap().flatten().collect();
    assert_eq!(reports.len(), 11);
    for report in reports {
        project.write("old", &fs::read_to_string(report.path()).unwrap());
        let ran = project.run("faults no-gpu --json old");
        assert_eq!(ran.code, Some(0), "{report:?}: {}", ran.stderr);
        assert!(read(&project, "old").contains("generator"));
    }
}

#[test]
fn a_record_replaces_a_record() {
    let project = Project::new();
    for habit in ["segv", "clear"] {
        project.run(&format!(
            "run --record r --fault read-only-dir -- ./prog {habit}"
        ));
    }
    assert_eq!(project.run("judge r").code, Some(0));
}

#[test]
fn a_users_file_of_the_same_format_stays() {
    let project = Project::new();
    for (flag, text) in [
        ("json", r#"{"version": 1, "dt": 0.1}"#),
        ("record", r#"{"version":1,"format":"netcdf"}"#),
        ("json", "{\n  \"version\": 1,\n  \"dt\": 0.1\n}\n"),
        (
            "json",
            "{\n  \"version\": 1,\n  \"scenarios\": [{\"name\": \"drought\"}]\n}\n",
        ),
        (
            "json",
            "{\n  \"version\": 1,\n  \"errors\": [],\n  \"scenarios\": 2,\n  \"dt\": 1\n}\n",
        ),
        ("json", r#"{"version": 1, "generator": "shakedown-plots"}"#),
        (
            "html",
            r#"<!DOCTYPE html><html lang="en"><head><title>shakedown: my notes</title>"#,
        ),
        (
            "junit",
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\"/>",
        ),
        (
            "junit",
            "<?xml version=\"1.0\"?>\n<testsuites name=\"pytest\" tests=\"1\"/>",
        ),
    ] {
        project.write("mine", text);
        let ran = project.run(&format!(
            "run --{flag} mine --fault read-only-dir -- ./prog clear"
        ));
        assert!(
            ran.code == Some(2) && ran.stderr.contains("written over mine"),
            "{text}"
        );
        assert_eq!(read(&project, "mine"), text);
    }
}
