//! The HTML report, in a browser.

use super::{SCENARIOS, check, read};
use crate::project::Project;

const MORE: &str = r"
---
name: careful too
command: timeout 600 $SCENARIO_DIR/prog clear
faults: [read-only-dir]
---
name: an old bug
command: [$SCENARIO_DIR/prog, number]
faults: [read-only-dir]
known: vague-error
---
name: 長い名前のシナリオ-wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww
command: [größe, $N]
faults: [gpu-busy]
requires: {gpu: real}
matrix: {N: [1, 2, 3, 4, 5, 6]}
";

#[test]
fn a_cell_opens_its_results() {
    let project = Project::new();
    project.write("s.yaml", &format!("{SCENARIOS}{MORE}"));
    assert_eq!(project.run("run s.yaml --html r.html").code, Some(1));
    check(&project, "grid");
}

#[test]
fn an_audit_has_a_page_too() {
    let project = Project::new();
    assert_eq!(
        project.run("audit --html r.html -- ./prog segv").code,
        Some(1)
    );
    let page = read(&project, "r.html");
    assert!(page.contains("prog under read-only-dir") && page.contains("fall_over at"));
}

#[test]
fn with_no_skip_a_skip_is_a_failure_in_every_report() {
    let project = Project::new();
    let ran = project
        .write("s.yaml", SCENARIOS)
        .run("run s.yaml --name elsewhere --no-skip --html r.html --junit r.xml");
    assert!(ran.code == Some(1) && ran.stdout.contains("FAIL skipped"));
    assert!(read(&project, "r.html").contains("0 passed, 1 failed</title>"));
    assert!(read(&project, "r.xml").contains("<failure"));
}
