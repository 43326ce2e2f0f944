//! The subcommands and flags around the judging.

use std::fs;

use crate::project::Project;

#[test]
fn exec_exits_as_the_command_did() {
    let project = Project::new();
    let struck = project.run("exec --fault read-only-dir --require-hit -- ./prog clear");
    assert!(struck.code == Some(1) && struck.stderr.contains("home/cache: Read-only file system"));
    assert_eq!(
        project
            .run("exec --fault read-only-dir -- ./prog segv")
            .code,
        None
    );
    assert_eq!(
        project
            .run("exec -- sh -c 'echo $DEVICE_ORDINAL; exit 7'")
            .code,
        Some(7)
    );
    assert_eq!(
        project
            .run("exec --fault 'device-ordinal: {ordinal: 5}' -- echo '$DEVICE_ORDINAL' '$X'")
            .stdout,
        "5 $X\n"
    );
    for unmet in [
        "--fault read-only-dir --require-hit -- true",
        "--fault nonsense -- true",
        "--fault host-memory -- true",
    ] {
        assert_eq!(
            project.run(&format!("exec {unmet}")).code,
            Some(125),
            "{unmet}"
        );
    }
    assert_eq!(project.leftovers(), 0);
}

#[test]
fn a_missing_gpu_is_an_error_and_no_fallback() {
    let project = Project::new();
    // This hides the cards of a machine that has some.
    let output = project
        .command("run --gpu real --fault no-gpu -- ./prog")
        .env("CUDA_VISIBLE_DEVICES", "")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--gpu real needs a GPU"));
    assert_eq!(
        project
            .run("run --gpu virtal --fault no-gpu -- ./prog")
            .code,
        Some(2)
    );
}

#[test]
fn files_that_a_command_removes_stay() {
    let project = Project::new();
    project.write("in/data.txt", "mine\n");
    for path in [
        "in/data.txt".into(),
        project.path("in/data.txt").display().to_string(),
    ] {
        let (_, result) = project.judge(&format!("-- rm '{path}'"));
        assert_eq!(result["outcome"], "not-triggered", "{result:#}");
        assert_eq!(
            fs::read_to_string(project.path("in/data.txt")).unwrap(),
            "mine\n"
        );
    }
}

#[test]
fn an_executable_that_is_only_an_argument_stays_too() {
    let project = Project::new();
    let size = fs::copy(project.path("prog"), project.path("tool")).unwrap();
    assert_eq!(
        project.judge("-- truncate -s0 ./tool").1["outcome"],
        "not-triggered"
    );
    assert_eq!(fs::metadata(project.path("tool")).unwrap().len(), size);
}

#[test]
fn a_run_has_its_own_folders_and_variables() {
    let project = Project::new();
    project.write("in/mesh", "m").write(
        "s.yaml",
        r#"
command: |
  set -eux
  test "$PWD" = "$RUN_DIR"; test "$HOME" != "$REAL_HOME"; test -d "$TMPDIR"
  test "${XDG_CACHE_HOME-unset}${GONE-unset}" = unsetunset
  test "$CARGO_HOME $CACHE $RANKS $GIVEN" = "$REAL_HOME/.cargo $HOME/c/0 1 x"
  case $CUDA_CACHE_PATH in "$HOME"* | "$RUN_DIR"* | "$TMPDIR"*) exit 1; esac
  test -f in/mesh; test -L linked; test -f warm
env: {GONE: null, CACHE: ~/c/$DEVICE_ORDINAL}
files: [in, {from: in/mesh, to: linked, link: true}]
setup: touch warm
faults: []
expect: not-triggered
"#,
    );
    let mut command = project.command("run s.yaml --set GIVEN=x");
    testkit::succeed(
        command
            .env("XDG_CACHE_HOME", "/x")
            .env("GONE", "1")
            .env_remove("CARGO_HOME"),
    );
}

#[test]
fn scenarios_with_the_same_set_up_share_a_control() {
    let project = Project::new();
    let scenario = |fault| {
        format!(
            "command: echo >> $SCENARIO_DIR/runs\nwritable: runs\nfaults: {fault}\nexpect: not-triggered\n"
        )
    };
    project.write(
        "s.yaml",
        &["missing-nvcc", "read-only-dir", "no-gpu"]
            .map(scenario)
            .join("---\n"),
    );
    assert_eq!(project.run("run s.yaml").code, Some(0));
    assert_eq!(fs::read(project.path("runs")).unwrap().len(), 1 + 3);
}

#[test]
fn filters_select_and_nothing_selected_is_an_error() {
    let project = Project::new();
    project.write("scenarios/a.yaml", "command: x\nfaults: no-gpu\ntags: slow");
    project.write("scenarios/b.yaml", "command: x\nfaults: gpu-busy");
    project
        .write("scenarios/extra/c.yaml", "command: x\nfaults: gpu-busy")
        .write("scenarios/extra/.opt-in", "");
    let listed = |filter| {
        project
            .run(&format!("run --list {filter}"))
            .stdout
            .replace("scenarios/", "")
            .replace(".yaml\n", "")
    };
    let filters = [
        "",
        "--tag slow",
        "--skip-tag slow",
        "--fault no-gpu",
        "--name b.y",
        "--shard 2/2",
        "scenarios/extra",
    ];
    assert_eq!(
        filters.map(listed),
        ["ab", "a", "b", "a", "b", "b", "extra/c"]
    );
    assert_eq!(project.run("run --tag none").code, Some(2));
}

#[test]
fn init_writes_a_scenario_that_passes_and_overwrites_none() {
    let project = Project::new();
    assert_eq!(project.run("init").code, Some(0));
    assert_eq!(project.run("init").code, Some(2));
    assert_eq!(
        project.run("init scenarios/own.yaml -- ./prog clear").code,
        Some(0)
    );
    let ran = project.run("run");
    assert!(
        ran.stdout.contains("2 passed, 0 failed"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}

#[test]
fn doctor_says_which_faults_work() {
    let project = Project::new();
    let output = project
        .command("doctor --json -")
        .env("PATH", "/bin/nowhere")
        .output()
        .unwrap();
    let bare: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let fault = |report: &serde_json::Value, name: &str| {
        report["faults"]
            .as_array()
            .unwrap()
            .iter()
            .find(|fault| fault["name"] == name)
            .cloned()
            .unwrap()
    };
    assert!(
        fault(&bare, "rank-death")["works"] == false
            && fault(&bare, "rank-death")["remedy"].is_string()
    );
    let equipped = project.run("doctor --json -").json();
    assert!(
        ["read-only-dir", "rank-death", "illegal-instruction"]
            .iter()
            .all(|name| fault(&equipped, name)["works"] == true),
        "{equipped:#}"
    );
}

#[test]
fn the_fault_reference_is_current() {
    let page = fs::read_to_string(testkit::root().join("docs/faults.md")).unwrap();
    assert!(
        Project::new().run("faults --markdown").stdout == page,
        "run: shakedown faults --markdown > docs/faults.md"
    );
}
