//! An ordinary project works as it stands, and stays as it was.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::project::Project;

const NOBODY: u32 = 65534;

/// Writes a result into the folder that it is given, and says why if it cannot.
const SOLVER: &str = r#"#!/usr/bin/python3
import sys, helper
try:
    with open((sys.argv[1:] or ["results"])[0] + "/out.dat", "w") as out:
        out.write(helper.ANSWER)
except OSError as error:
    sys.exit(f"error: cannot write out.dat: {error.strerror}")
"#;

fn project() -> Project {
    let project = Project::new();
    let job = "#!/bin/sh\n#SBATCH -n 1\nset -e; cd $SLURM_SUBMIT_DIR; ./train.py";
    project
        .write("train.py", SOLVER)
        .write("package/__main__.py", SOLVER)
        .write("helper.py", "ANSWER = '42'")
        .write("Makefile", "run:\n\t./train.py")
        .write("job.sh", job)
        .write("results/notes", "PRECIOUS");
    for script in ["train.py", "job.sh"] {
        fs::set_permissions(project.path(script), Permissions::from_mode(0o755)).unwrap();
    }
    project
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = WalkDir::new(folder).into_iter().map(Result::unwrap);
    let read = |path: PathBuf| (path.clone(), fs::read(path).ok());
    entries.map(|entry| read(entry.into_path())).collect()
}

/// The scenarios of a command that must leave the project as it was.
#[track_caller]
fn results(project: &Project, subcommand: &str, arguments: &str) -> Vec<Value> {
    let before = contents(&project.path(""));
    let ran = project.run(&format!("{subcommand} --json - {arguments}"));
    assert!(contents(&project.path("")) == before, "{arguments}");
    ran.json()["scenarios"].as_array().unwrap().clone()
}

#[track_caller]
fn result(project: &Project, arguments: &str) -> Value {
    results(project, "run", arguments).remove(0)
}

#[test]
fn each_usual_way_to_start_gets_a_verdict_with_no_flag() {
    let (project, elsewhere) = (project(), TempDir::new().unwrap());
    for command in [
        "/usr/bin/python3 train.py",
        "/usr/bin/python3 -m package",
        "./train.py results",
        &format!("./train.py {}", project.path("results").display()),
        &format!("./train.py {}", elsewhere.path().display()),
        "make run",
        "./job.sh",
    ] {
        let result = result(&project, &format!("--fault disk-full -- {command}"));
        assert_eq!(result["outcome"], "clear-error", "{result:#}");
    }
    assert_eq!(fs::read_dir(elsewhere).unwrap().count(), 0);
}

#[test]
fn an_ordinary_users_result_survives_the_run_that_destroys_it() {
    let (project, place) = (project(), TempDir::new().unwrap());
    project.write("results/out.dat", "PRECIOUS");
    let mut command = project.command("run --json - --fault disk-full -- ./job.sh");
    if nix::unistd::geteuid().is_root() {
        // That user may be unable to reach the build.
        fs::set_permissions(&place, Permissions::from_mode(0o755)).unwrap();
        let mut copy = testkit::command("cp");
        testkit::succeed(copy.arg(command.get_program()).arg(place.path()));
        let mut give = testkit::command("chown");
        testkit::succeed(
            give.args(["-Rh", &NOBODY.to_string()])
                .arg(project.path("")),
        );
        let mut other = testkit::command(place.path().join("shakedown"));
        other.args(command.get_args()).current_dir(project.path(""));
        other.envs(
            command
                .get_envs()
                .filter_map(|(name, it)| Some((name, it?))),
        );
        other.uid(NOBODY).gid(NOBODY);
        command = other;
    }
    let before = contents(&project.path(""));
    let report: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert!(contents(&project.path("")) == before);
    assert_eq!(report["scenarios"][0]["outcome"], "damaged", "{report:#}");
}

#[test]
fn an_audit_and_its_saved_scenarios_need_no_flag_either() {
    let (project, shelf) = (project(), TempDir::new().unwrap());
    let shelf = shelf.path().display();
    let names = |results: &[Value]| -> Vec<String> {
        let passed = results.iter().filter(|it| it["outcome"] == "clear-error");
        passed
            .map(|it| it["faults"][0]["name"].to_string())
            .collect()
    };
    let audited = names(&results(
        &project,
        "audit",
        &format!("--save {shelf} -- ./job.sh"),
    ));
    assert!(audited.contains(&r#""disk-full""#.into()), "{audited:?}");
    let saved = names(&results(&project, "run", &shelf.to_string()));
    assert_eq!(saved.len(), audited.len(), "{saved:?}");
    assert!(!results(&project, "audit", "--sweep --budget 0s -- ./job.sh").is_empty());
}

#[test]
fn byte_code_is_no_reason_for_a_fault() {
    let command =
        "-- /usr/bin/python3 -c 'import helper, os; os.mkdir(os.path.expanduser(\"~/x\"))'";
    let results = results(&project(), "audit", command);
    let has = |text| {
        results
            .iter()
            .any(|it| it["name"].to_string().contains(text))
    };
    assert!(has("path: ~") && !has("path: ."), "{results:#?}");
}

#[test]
fn every_command_of_a_scenario_shares_the_copy_and_the_next_run_has_its_own() {
    let project = project();
    let scenario = "
        files: [{from: results, link: true}]
        setup: test ! -e results/made && touch results/made && rm results/notes
        command: test -e results/made && mkdir ~/x; echo 42 >$SCENARIO_DIR/answer
        faults: read-only-dir
        result: {files: $SCENARIO_DIR/ans*, command: ls results/}
        expect: {then: test ! -e $SCENARIO_DIR/results/notes}";
    let result = result(project.write("s.yaml", scenario), "s.yaml");
    assert_eq!(result["passed"], true, "{result:#}");
}

#[test]
fn what_an_earlier_real_run_left_is_not_this_runs_result() {
    let project = project();
    project.write("answer", "42\n");
    let arguments = "--fault 'read-only-dir: {path: .}' -- sh -c 'echo 42 >answer; true'";
    for flag in ["", "--result 'files: answer'"] {
        let result = result(&project, &format!("{flag} {arguments}"));
        assert_eq!(result["outcome"], "wrong-result", "{result:#}");
    }
}

#[test]
fn to_remove_an_input_of_the_users_is_damage() {
    let script = "mkdir ~/x || { rm -r results; exit 1; }";
    let result = result(
        &project(),
        &format!("--fault read-only-dir -- sh -c '{script}'"),
    );
    assert_eq!(result["outcome"], "damaged", "{result:#}");
    assert!(result["reason"].to_string().contains("results/notes"));
}

#[test]
fn an_input_from_elsewhere_covers_the_users_file_of_that_name() {
    let (project, elsewhere) = (project(), TempDir::new().unwrap());
    fs::write(elsewhere.path().join("notes"), "brought").unwrap();
    let from = elsewhere.path().display();
    let arguments = format!(
        "--fault no-gpu --file '{{from: {from}, to: results}}' --file '{{from: {from}, to: a/b}}' \
         -- grep -q brought results/notes"
    );
    assert_eq!(result(&project, &arguments)["outcome"], "not-triggered");
    let refused = result(&project, &format!("--writable results {arguments}"));
    assert_eq!(refused["outcome"], "control-failed", "{refused:#}");
}

#[test]
fn only_what_is_named_is_really_written() {
    let (project, elsewhere) = (project(), TempDir::new().unwrap());
    let outside = elsewhere.path().join("out");
    let script = format!(
        "-- sh -c 'echo >here; echo >results/new; echo >{}'",
        outside.display()
    );
    let written = || {
        [
            project.path("here"),
            project.path("results/new"),
            outside.clone(),
        ]
        .map(|it| it.exists())
    };
    project.run(&format!("audit {script}"));
    assert_eq!(written(), [false, false, false]);
    project.run(&format!("audit --allow-writes {script}"));
    assert_eq!(written(), [false, false, true]);
    project.run(&format!("run --fault no-gpu --writable results {script}"));
    assert_eq!(written(), [false, true, true]);
    project.run(&format!(
        "run --fault no-gpu --writable / --writable . {script}"
    ));
    assert_eq!(written(), [true, true, true]);
}

#[test]
fn what_can_have_no_copy_is_unsupported_and_names_the_flag() {
    let result = result(
        &project(),
        "--fault no-gpu -- sh -c 'cd results; mv ../results ../old'",
    );
    assert_eq!(result["outcome"], "unsupported");
    let reason = result["reason"].as_str().unwrap();
    assert!(
        reason.contains("--writable /") && reason.ends_with("/results"),
        "{reason}"
    );
}

#[test]
fn a_control_that_lacks_a_file_of_the_callers_names_it() {
    let project = project();
    for (keys, file) in [
        ("command: ./train.py\nfiles: train.py", "helper.py"),
        ("command: cat results/notes", "results/notes"),
        ("command: 'true'\nsetup: make run", "Makefile"),
    ] {
        project.write("s.yaml", &format!("faults: disk-full\n{keys}"));
        let notes = result(&project, "s.yaml")["notes"].to_string();
        assert!(
            notes.contains(&format!("{file} is in")) && notes.contains("--file"),
            "{notes}"
        );
    }
}
