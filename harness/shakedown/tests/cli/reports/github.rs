//! Annotations and the job summary.

use super::{SCENARIOS, finish, on_github, read, steady};
use crate::project::Project;

#[test]
fn a_failure_is_marked_on_its_line_and_summed_up() {
    let project = Project::new();
    let saved_on_windows = format!("\u{feff}# größe\n{SCENARIOS}").replace('\n', "\r\n");
    project
        .write("tests/a,b.yaml", &saved_on_windows)
        .write("summary.md", "An earlier command's.");
    let mut command = on_github(&project, "run a,b.yaml --set X=50% --json -");
    std::os::unix::fs::symlink("../prog", project.path("tests/prog")).unwrap();
    let ran = finish(command.current_dir(project.path("tests")));
    assert_eq!(ran.json()["scenarios"].as_array().unwrap().len(), 3);

    let commands = ran.stderr.lines().filter(|line| line.starts_with("::"));
    let [annotation] = Vec::from_iter(commands)[..] else {
        panic!("{}", ran.stderr)
    };
    let start = "::error title=crash%3A careless,file=tests/a%2Cb.yaml,line=6::\
                 why: prog took SIGSEGV at address 0x8%0Aexpected: clear-error or recovered%0A";
    assert!(annotation.starts_with(start), "{annotation}");
    assert!(annotation.ends_with("--set=X=50%25"), "{annotation}");
    insta::assert_snapshot!(
        "summary",
        steady(&read(&project, "summary.md").replace("<br>", "<br>\n"))
    );
}

#[test]
fn unsupported_is_a_warning_and_never_shown_as_a_pass() {
    let project = Project::new();
    // What is traced already cannot be traced again.
    let inner = "shakedown run --html r.html --fault read-only-dir -- ./prog clear";
    let ran = finish(&mut on_github(&project, &format!("exec -- {inner}")));
    assert!(
        ran.stderr
            .starts_with("::warning title=unsupported%3A ./prog clear::why: "),
        "{}",
        ran.stderr
    );
    for report in ["summary.md", "r.html"].map(|name| read(&project, name)) {
        assert!(report.contains("0 passed, 0 failed, 1 unsupported"));
        assert!(!report.contains(['✓', '✅']));
    }
}

#[test]
fn the_github_report_can_be_turned_off_and_never_fails_a_run() {
    let project = Project::new();
    project.write("s.yaml", SCENARIOS);
    let off = finish(&mut on_github(
        &project,
        "run s.yaml --name careless --no-github",
    ));
    assert!(off.stderr.is_empty() && !project.path("summary.md").exists());

    let mut command = on_github(&project, "run s.yaml --name elsewhere");
    let ran = finish(command.env("GITHUB_STEP_SUMMARY", project.path("absent/summary.md")));
    assert_eq!(ran.code, Some(0));
    assert!(
        ran.stderr
            .starts_with("warning: cannot write the job summary")
    );
}

#[test]
fn githubs_limits_are_kept() {
    const LIMIT: usize = 1 << 20;
    let project = Project::new();
    let values: Vec<_> = (0..200).collect();
    let scenario =
        format!("{{command: x, faults: [], requires: {{gpu: real}}, matrix: {{N: {values:?}}}}}");
    project
        .write("s.yaml", &scenario)
        .write("summary.md", &"x".repeat(LIMIT - 5000));
    let ran = finish(&mut on_github(&project, "run s.yaml --no-skip --repeat 2"));
    let annotations: std::collections::HashSet<_> = ran.stderr.lines().collect();
    assert_eq!((annotations.len(), ran.stderr.lines().count()), (10, 10));
    let summary = read(&project, "summary.md");
    assert!(summary.len() <= LIMIT && summary.contains("0 passed, 400 failed"));
    assert!(summary.contains("</details>\n\nThe rest is past GitHub's limit"));
}
