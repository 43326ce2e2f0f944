//! A harness that cannot fail is worthless: each way to fail a scenario, and its exit status.

use crate::project::Project;

#[test]
fn only_a_clear_error_or_a_recovery_passes_by_default() {
    let project = Project::new();
    let cases = [
        ("-- ./prog clear", "clear-error", 0),
        ("-- ./prog carries-on", "recovered", 0),
        ("-- sh -c './prog segv; exit 0'", "crash", 1),
        ("-- ./prog chatty", "vague-error", 1),
        ("-- ./prog wrong", "wrong-result", 1),
        ("--timeout 3s -- ./prog hangs", "hang", 1),
        ("-- ./prog never-writes", "not-triggered", 1),
        ("-- ./prog broken", "control-failed", 1),
        ("-- sh -c './prog broken; exit 0'", "control-failed", 1),
        ("-- sh -c './prog broken-later | cat'", "control-failed", 1),
        ("-- timeout 3 ./prog clear-then-hangs", "hang", 1),
        ("-- timeout 60 ./prog clear", "clear-error", 0),
        ("-- ./no-such-program", "control-failed", 1),
        ("--setup false -- ./prog clear", "control-failed", 1),
        ("-- sh -c './prog clear 2> /dev/null'", "vague-error", 1),
        ("-- sh -c 'echo > ~/x || kill -PIPE $$'", "crash", 1),
        (
            "-- sh -c 'echo > ~/x && echo 42 > n || echo 24 > n'",
            "wrong-result",
            1,
        ),
        ("--under-test other -- ./prog clear", "control-failed", 1),
        (
            "--result 'lines: no such line' -- ./prog carries-on",
            "control-failed",
            1,
        ),
    ];
    for (arguments, outcome, status) in cases {
        let (code, result) = project.judge(arguments);
        assert_eq!(
            (result["outcome"].as_str(), code),
            (Some(outcome), status),
            "{arguments}: {result:#}"
        );
        assert_eq!(result["passed"], status == 0);
    }
    assert_eq!(project.leftovers(), 0);
}

#[test]
fn each_part_of_expect_can_fail_a_scenario() {
    let project = Project::new();
    let cases = [
        ("{absent: READ-ONLY}", "./prog clear", "a line has"),
        (
            "{outcome: crash, matches: ^sorry}",
            "./prog segv",
            "no line matches",
        ),
        (
            "{outcome: crash, signal: SIGBUS}",
            "./prog segv",
            "did not end by SIGBUS",
        ),
        (
            "{within: 100ms}",
            "sh -c './prog clear || { sleep 0.3; exit 1; }'",
            "not within",
        ),
        (
            "{then: test -f answer.txt}",
            "./prog clear",
            "then exited with code 1",
        ),
        ("{resume: ./prog broken}", "./prog clear", "on the restart"),
        (
            "{resume: echo answer 42}",
            "./prog clear",
            "answer.txt is missing",
        ),
    ];
    for (expect, command, complaint) in cases {
        let (code, result) =
            project.judge(&format!("--file prog --expect '{expect}' -- {command}"));
        assert!(
            code == 1 && result["unmet"].to_string().contains(complaint),
            "{expect}: {result:#}"
        );
    }
    let (code, result) = project.judge("--file prog --expect '{then: test ! -f answer.txt, resume: ./prog, within: 1m}' -- ./prog clear");
    assert_eq!(code, 0, "{result:#}");
}

#[test]
fn a_known_failure_fails_once_it_is_mended_or_worse() {
    let project = Project::new();
    project.write(
        "s.yaml",
        "command: $SCENARIO_DIR/prog $HABIT\nfaults: read-only-dir\nknown: vague-error",
    );
    let known = project.run("run s.yaml --set HABIT=number");
    assert!(
        known.code == Some(0) && known.stdout.contains("0 passed, 0 failed, 1 known"),
        "{}",
        known.stdout
    );
    assert_eq!(project.run("run s.yaml --set HABIT=segv").code, Some(1));
    let mended = project.run("run s.yaml --set HABIT=clear");
    assert!(mended.code == Some(1) && mended.stdout.contains("remove `known`"));
}

#[test]
fn a_skip_is_never_a_pass() {
    let project = Project::new();
    for requires in ["no-such-tool", "{gpu: real}", "{run: 'false'}"] {
        project.write(
            "s.yaml",
            &format!("command: 'true'\nfaults: []\nrequires: [{requires}]"),
        );
        let ran = project.run("run s.yaml --json -");
        let result = &ran.json()["scenarios"][0];
        assert!(
            ran.code == Some(0) && result["outcome"] == "skipped" && result["passed"] == false,
            "{result:#}"
        );
        assert!(ran.stderr.contains("0 passed, 0 failed, 1 skipped"));
    }
    assert_eq!(project.run("run s.yaml --no-skip").code, Some(1));
    assert_eq!(project.run("run s.yaml --skip-code 77").code, Some(77));
}

#[test]
fn what_cannot_be_traced_is_unsupported() {
    let project = Project::new();
    let inner = format!(
        "{} run --json - --fault read-only-dir -- ./prog clear",
        env!("CARGO_BIN_EXE_shakedown")
    );
    let ran = project.run(&format!("exec -- {inner}"));
    assert_eq!(ran.json()["scenarios"][0]["outcome"], "unsupported");
    assert_eq!(ran.code, Some(3));
}

#[test]
fn a_bad_file_stops_everything_before_anything_runs() {
    let project = Project::new();
    project.write(
        "scenarios/a.yaml",
        "command: touch $SCENARIO_DIR/ran\nwritable: ran\nfaults: []",
    );
    project.write("scenarios/b.yaml", "command: x\nfaults:\n  - read-only-dri");
    project.write("scenarios/c.yml", "command: x\nfaults: []\n\nmesage: x");
    for command in ["run", "check"] {
        let ran = project.run(command);
        assert_eq!(ran.code, Some(2));
        for part in [
            "scenarios/b.yaml:3",
            "did you mean `read-only-dir`?",
            "scenarios/c.yml:4",
        ] {
            assert!(ran.stderr.contains(part), "{}", ran.stderr);
        }
    }
    assert!(!project.path("scenarios/ran").exists());
}

#[test]
fn an_outcome_that_changes_between_repeats_is_a_finding() {
    let project = Project::new();
    // The third run, which is the second control, is the first to fail.
    let flaky = "command: echo >> $SCENARIO_DIR/n; test $(wc -l < $SCENARIO_DIR/n) -lt 3\nwritable: n\nfaults: []\nexpect: not-triggered";
    let ran = project.write("s.yaml", flaky).run("run s.yaml --repeat 2");
    assert!(
        ran.code == Some(1) && ran.stdout.contains("flaky"),
        "{}",
        ran.stdout
    );
}

#[test]
fn a_hang_names_the_rank_that_was_hit_and_where_the_others_wait() {
    let ranks = testkit::compile("mpicc", "tests/scenarios/host/ranks.c", &["-g"]);
    let fault = "--fault 'read-only-dir: {path: ., rank: 2}'";
    let ran = Project::new().run(&format!(
        "run --ranks 4 --timeout 10s {fault} -- {} finalizes",
        ranks.display()
    ));
    for part in [
        "FAIL hang",
        "ranks (rank 2), which met the fault, was waiting in MPI_Finalize",
        "ranks (rank 0): 1 thread",
        "ranks.c:",
    ] {
        assert!(ran.stdout.contains(part), "{}", ran.stdout);
    }
}

#[test]
fn a_file_that_outlives_the_control_cannot_be_the_result() {
    let project = Project::new();
    let scenario = "
        command: [sh, -c, 'echo 42 > $SCENARIO_DIR/out/answer; true']
        faults: [read-only-dir: {path: $SCENARIO_DIR/out}]
        files: {from: out, link: true}
        writable: out
        result: {files: $FILE}
        matrix: {FILE: [../../../out/answer, out/answer]}";
    project.write("out/answer", "").write("s.yaml", scenario);
    let report = project.run("run s.yaml --json -").json();
    for result in [0, 1].map(|index| &report["scenarios"][index]) {
        assert_eq!(result["outcome"], "control-failed");
        assert!(
            result["reason"]
                .as_str()
                .unwrap()
                .contains("a file of yours"),
            "{result}"
        );
    }
}

#[test]
fn a_check_with_no_value_or_no_chance_is_refused() {
    let project = Project::new();
    for (keys, complaint) in [
        (
            "expect:\n  then: # test -s out",
            "`expect.then` has no value",
        ),
        ("expect:\n  within:", "`expect.within` has no value"),
        ("result:", "`result` has no value"),
        ("expect: {signal: SIGBUS}", "needs the outcome `crash`"),
    ] {
        project.write("s.yaml", &format!("command: x\nfaults: no-gpu\n{keys}\n"));
        let ran = project.run("check s.yaml");
        assert!(
            ran.code == Some(2) && ran.stderr.contains(complaint),
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn a_recovery_shows_the_programs_note() {
    let (_, result) =
        Project::new().judge("-- sh -c 'true 2> /dev/null > ~/x || echo warning: no cache'");
    assert_eq!(result["outcome"], "recovered");
    assert_eq!(result["message"], "warning: no cache");
}

#[test]
fn a_shell_that_became_its_last_command_is_not_said_to_have_exited() {
    let script = "'true > ~/x && exit 0; exec sleep 600'";
    let (_, result) = Project::new().judge(&format!("--timeout 3s -- bash -c {script}"));
    let reason = result["reason"].as_str().unwrap();
    assert!(reason.ends_with("had gone on to sleep"), "{reason}");
}

#[test]
fn what_the_setup_made_is_no_result_though_the_controls_share_it() {
    let project = Project::new();
    // The faulted run comes between the controls, so its seed alone differs.
    let scenario = r#"
setup: |
  echo >> "$SCENARIO_DIR/runs"
  echo seed $(($(wc -l < "$SCENARIO_DIR/runs") == 2)) > input
writable: runs
command: true > ~/cache; date +%s%N
faults: [read-only-dir]
"#;
    let ran = project.write("s.yaml", scenario).run("run --json - s.yaml");
    assert_eq!(ran.json()["scenarios"][0]["outcome"], "recovered");
}
