//! What an audit finds in a program's own code, and how it tells of that.

use std::fs;

use serde_json::Value;

use crate::project::Project;

/// `habits.py` says what each habit does.
fn python(habit: &str) -> String {
    let script = testkit::root().join("tests/scenarios/verdicts/habits.py");
    format!(
        "'{}' '{}' {habit}",
        testkit::python().display(),
        script.display()
    )
}

fn with_outcome<'a>(report: &'a Value, outcome: &str) -> Vec<&'a str> {
    let results = report["scenarios"].as_array().unwrap().iter();
    results
        .filter(|it| it["outcome"] == outcome)
        .map(|it| it["name"].as_str().unwrap())
        .collect()
}

fn cuda(source: &str) -> String {
    testkit::compile("nvcc", source, &[]).display().to_string()
}

#[test]
fn an_audit_finds_damage_with_no_scenario() {
    for (habit, is_damaging) in [
        ("checkpoints_in_place", true),
        ("rotates_checkpoints", true),
        ("trusts_its_cache", true),
        ("leaves_its_lock", true),
        ("checkpoints_atomically", false),
    ] {
        let report = Project::new()
            .run(&format!("audit --json - -- {}", python(habit)))
            .json();
        assert_eq!(
            !with_outcome(&report, "damaged").is_empty(),
            is_damaging,
            "{habit}: {report:#}"
        );
    }
}

#[test]
fn work_that_the_virtual_gpu_lacks_is_unsupported_though_the_program_goes_on() {
    let program = cuda("tests/scenarios/verdicts/unchecked_graph.cu");
    let report = Project::new()
        .run(&format!("audit --json - -- '{program}' any"))
        .json();
    assert_eq!(with_outcome(&report, "unsupported").len(), 1, "{report:#}");
}

#[test]
fn a_careless_write_is_found_behind_a_careful_one() {
    let project = Project::new();
    project.write(
        "job.sh",
        "seq 1000 > table.txt || exit 1\necho 42 > answer.txt\nexit 0",
    );
    let report = project.run("audit --json - -- bash job.sh").json();
    let fault = "syscall-error: {call: write, errno: ENOSPC, path: answer.txt, nth: 1}";
    assert_eq!(with_outcome(&report, "wrong-result"), [fault], "{report:#}");
}

#[test]
fn a_crash_does_not_hide_what_the_run_destroyed() {
    let project = Project::new();
    project.write(
        "job.py",
        "for step in range(3):\n  with open('checkpoint', 'w') as f: f.write(str(step))",
    );
    let python = testkit::python();
    let shown = project
        .run(&format!("audit -- '{}' job.py", python.display()))
        .stdout;
    assert!(
        shown.contains("a traceback; it destroyed checkpoint"),
        "{shown}"
    );
}

#[test]
fn a_program_that_checks_no_call_passes_no_fault_at_its_start_or_later() {
    let program = cuda("tests/scenarios/verdicts/estimate.cu");
    let report = Project::new()
        .run(&format!("audit --json - -- '{program}' prints"))
        .json();
    assert!(
        with_outcome(&report, "wrong-result").contains(&"gpu-lost: {nth: 2}"),
        "{report:#}"
    );
    assert!(
        report["scenarios"]
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["passed"] == false),
        "{report:#}"
    );
    assert_eq!(report["caveat"], Value::Null);
}

#[test]
fn no_gpu_fault_passes_if_the_control_launched_no_kernel() {
    let project = Project::new();
    let script = "import ctypes, sys\nif ctypes.CDLL('libcuda.so.1').cuInit(0): sys.exit('no CUDA device found')";
    project.write("probe.py", script);
    let ran = project.run(&format!(
        "audit -- '{}' probe.py",
        testkit::python().display()
    ));
    assert!(
        ran.stdout
            .starts_with("Note: the healthy run launched no kernel"),
        "{}",
        ran.stdout
    );
    assert!(
        ran.code == Some(3) && ran.stdout.contains("UNSURE unverified     no-gpu"),
        "{}",
        ran.stdout
    );
}

#[test]
fn the_memory_limit_falls_after_the_imports() {
    let project = Project::new();
    let script = "import sys\nballast = bytearray(200 << 20)\nimport _decimal\n\
        try: data = bytearray(40 << 20)\nexcept MemoryError: sys.exit('not enough memory for the data')";
    project.write("grow.py", script);
    let report = project
        .run(&format!(
            "audit --json - -- '{}' grow.py",
            testkit::python().display()
        ))
        .json();
    let clear = with_outcome(&report, "clear-error");
    assert!(
        clear.iter().any(|name| name.starts_with("host-memory")),
        "{report:#}"
    );
}

#[test]
fn findings_of_one_habit_are_grouped_with_the_flag_that_declares_it() {
    let project = Project::new();
    let shown = project
        .run(&format!("audit -- {}", python("raises")))
        .stdout;
    assert_eq!(shown.matches("FAIL crash").count(), 1, "{shown}");
    for row in [
        "also under │ disk-full",
        "--raises OSError",
        "it was raised in raises at ",
        "habits.py:",
    ] {
        assert!(shown.contains(row), "{row}: {shown}");
    }
    let declared = project.run(&format!("audit --raises OSError -- {}", python("raises")));
    assert_eq!(declared.code, Some(0), "{}", declared.stdout);
}

#[test]
fn init_and_save_write_a_result_of_what_is_steady() {
    let project = Project::new();
    project.run("init first.yaml -- ./prog timed");
    project.run("audit --save saved -- ./prog timed");
    for name in ["first.yaml", "saved/read-only-dir.shakedown.yaml"] {
        let text = fs::read_to_string(project.path(name)).unwrap();
        let result = text
            .lines()
            .find(|line| line.starts_with("result: "))
            .unwrap();
        assert!(
            result.contains("'answer\\s")
                && result.contains("answer.txt")
                && !result.contains("took"),
            "{text}"
        );
        assert_eq!(project.run(&format!("run {name}")).code, Some(0), "{text}");
    }
}

#[test]
fn an_audit_tries_the_cache_the_port_and_the_network_where_they_are_used() {
    let faults = ["cache-race", "port-in-use: {port: 29500}", "no-network"];
    let scenarios = testkit::root().join("tests/scenarios");
    let (scenarios, python) = (scenarios.display(), testkit::python());
    for (used, script, outcome) in [
        (faults[0], "race/jit.py in_place", "crash"),
        (faults[1], "network/serve.py careless", "crash"),
        (
            faults[2],
            "network/fetch.py careful 192.0.2.1",
            "clear-error",
        ),
    ] {
        let command = format!("{} {scenarios}/{script}", python.display());
        let audit = format!("audit --json - -- {scenarios}/network/isolated {command}");
        let report = Project::new().run(&audit).json();
        let results = report["scenarios"].as_array().unwrap().iter();
        let tried = results.filter(|it| faults.iter().any(|fault| it["name"] == *fault));
        let tried = Vec::from_iter(tried.map(|it| (it["name"].clone(), it["outcome"].clone())));
        assert_eq!(tried, [(used.into(), outcome.into())], "{report:#}");
    }
}
