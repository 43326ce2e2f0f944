//! `explain` and `lint` as commands. Their rules are tested in their own crates.

use std::collections::BTreeSet;
use std::fs;

use crate::project::Project;

#[test]
fn every_reproducing_fault_is_valid() {
    let messages = testkit::root().join("harness/cluster/explain/tests/explain/messages.tsv");
    let messages =
        fs::read_to_string(messages).unwrap() + "\tcat: {a$b},#\\.x: No such file or directory";
    let mut faults = BTreeSet::new();
    let logs = messages
        .lines()
        .filter_map(|row| Some(row.split_once('\t')?.1));
    for log in logs.chain(shakedown_faults::catalogue().map(|fault| fault.clear_line)) {
        let explanation = shakedown_explain::explain(log.replace(" ⏎ ", "\n").as_bytes()).unwrap();
        let others = explanation
            .candidates
            .into_iter()
            .filter_map(|other| other.reproduce);
        faults.extend(others.chain(explanation.reproduce).map(|how| how.fault));
    }
    for definition in shakedown_faults::catalogue() {
        assert!(
            faults
                .iter()
                .any(|fault| fault.starts_with(definition.name)),
            "{}",
            definition.name
        );
    }
    let scenario = |(index, fault)| {
        format!("name: s{index}\nranks: 2\ncommand: 'true'\nfaults:\n  - {fault}\n")
    };
    let scenarios: Vec<_> = faults.iter().enumerate().map(scenario).collect();
    let ran = Project::new()
        .write("all.yaml", &scenarios.join("---\n"))
        .run("check all.yaml");
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
}

#[test]
fn the_printed_command_reproduces_the_failure() {
    let project = Project::new();
    project.write(
        "log",
        "mkdir: cannot create directory '/home/u': Read-only file system\x07\n",
    );
    let ran = project.run("explain log");
    assert!(
        ran.code == Some(1) && !ran.stdout.contains('\x07'),
        "{}",
        ran.stdout
    );
    let command = ran
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("  shakedown "))
        .unwrap();
    let ran = project.run(&command.replace("COMMAND", r#"sh -c 'mkdir "$HOME/x"'"#));
    assert!(
        ran.code == Some(0) && ran.stdout.contains("clear-error"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}

#[test]
fn lint_shows_the_correction_and_runs_nothing() {
    let project = Project::new();
    project.write("job.sh", "#!/bin/sh\n#SBATCH -D=/scratch\ntouch ran\n");
    let ran = project.run("lint job.sh");
    assert_eq!(ran.code, Some(1));
    assert!(
        ran.stdout.starts_with("job.sh:2: short-option-equals")
            && ran.stdout.contains("+ #SBATCH -D /scratch")
    );
    assert_eq!(
        project.run("lint job.sh --allow short-option-equals").code,
        Some(0)
    );
    assert!(!project.path("ran").exists());
}

#[test]
fn bad_input_is_refused_and_left_alone() {
    let project = Project::new();
    project.write("log", "kept");
    for arguments in [
        "explain absent",
        "explain tmp",
        "explain --json log",
        "lint log --json log",
        "lint /dev/zero",
    ] {
        let ran = project.run(arguments);
        assert!(
            ran.code == Some(2) && ran.stderr.starts_with("error: "),
            "{arguments}: {}",
            ran.stderr
        );
    }
    assert_eq!(fs::read_to_string(project.path("log")).unwrap(), "kept");
}
