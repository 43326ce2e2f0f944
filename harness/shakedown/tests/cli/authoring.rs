//! Scenario files as people write them, and what the program then gets.

use std::fs;

use crate::project::Project;

/// Runs a scenario that has no fault, and returns what its command wrote to `$OUT`.
fn seen(project: &Project, keys: &str) -> String {
    project.write(
        "s.yaml",
        &format!("faults: []\nexpect: not-triggered\nwritable: out\n{keys}"),
    );
    let ran = project.run(&format!(
        "run s.yaml --set 'OUT={}'",
        project.path("out").display()
    ));
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    fs::read_to_string(project.path("out")).unwrap()
}

#[test]
fn variables_keep_their_spelling() {
    let values = "1.10 010 no True off 0x1F 0o7 1e3 1_000 +1 -0 .5 .inf 12:30 2026-01-02 99999999999999999999";
    let entries = values.split(' ').enumerate();
    let env: String = entries
        .clone()
        .map(|(n, value)| format!("  V{n}: {value}\n"))
        .collect();
    let names: String = entries.map(|(n, _)| format!(" $V{n}")).collect();
    let keys = format!("command: echo{names} > $OUT\nenv:\n{env}");
    assert_eq!(seen(&Project::new(), &keys).trim_end(), values);
}

#[test]
fn a_shell_runs_each_command_that_is_text() {
    for shell in ["[bash, -c]", "bash", "bash -ec"] {
        let keys = format!("shell: {shell}\nsetup: echo $0 > $OUT\ncommand: echo $0 >> $OUT");
        assert_eq!(seen(&Project::new(), &keys), "bash\nbash\n");
    }
}

#[test]
fn sizes_reach_the_program() {
    let project = Project::new();
    for (size, kibibytes) in [
        ("512M", "524288"),
        ("512 MiB", "524288"),
        ("1.5G", "1572864"),
    ] {
        let ran = project.run(&format!(
            "exec --fault 'host-memory: {{limit: {size}}}' -- sh -c 'ulimit -d'"
        ));
        assert_eq!(ran.stdout.trim(), kibibytes, "{}", ran.stderr);
    }
}

#[test]
fn paths_may_hold_spaces_and_any_letters() {
    let project = Project::new();
    let scenario = "\
command: [cp, 'maße 1/网格 [a].txt', ~/mön cache/x]
files: maße 1
setup: mkdir ~/'mön cache'
faults:
  read-only-dir: {path: ~/mön cache}
expect: {message: Read-Only, outcome: clear-error}
";
    project.write("my tests é/maße 1/网格 [a].txt", "1");
    project.write("my tests é/première 试.yml", scenario);
    let ran = project.run("run 'my tests é' --json -");
    let result = &ran.json()["scenarios"][0];
    assert_eq!(result["name"], "my tests é/première 试.yml");
    assert_eq!(result["passed"], true, "{result:#}");
}

#[test]
fn check_gives_every_bad_file_with_its_line() {
    let project = Project::new();
    project
        .write(
            "scenarios/a.yaml",
            "command: x\nfaults: []\nexpect:\n  mesage: x",
        )
        .write("scenarios/b.yaml", "command: x\nfaults: []")
        .write(
            "scenarios/c/d.yml",
            "command: x\r\nfaults: read-only-dri\r\n",
        );
    let ran = project.run("check scenarios absent.yaml --json -");
    let errors = serde_json::json!([
        {"file": "scenarios/a.yaml", "line": 4, "message": "unknown key `mesage`", "help": "did you mean `message`?"},
        {"file": "scenarios/c/d.yml", "line": 2, "message": "unknown fault `read-only-dri`", "help": "did you mean `read-only-dir`?"},
        {"file": "absent.yaml", "line": null, "message": "No such file or directory", "help": null},
    ]);
    assert_eq!((ran.code, &ran.json()["errors"]), (Some(2), &errors));
}

#[test]
fn the_schema_accepts_what_the_loader_does_and_refuses_slips() {
    let project = Project::new();
    testkit::succeed(
        testkit::command(testkit::python())
            .arg(testkit::root().join("harness/shakedown/tests/cli/schema.py"))
            .arg(env!("CARGO_BIN_EXE_shakedown"))
            .arg(testkit::root())
            .current_dir(project.path("")),
    );
}
