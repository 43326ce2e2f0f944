//! `shakedown audit`.

mod gpu;

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::project::Project;

const SOURCE: &str = "harness/shakedown/tests/cli/specimens/planted.c";

/// A project that also has `./planted`, and its input.
fn planted() -> Project {
    let project = Project::new();
    let include = testkit::cuda_home().join("include");
    let source = testkit::root().join(SOURCE);
    let built = project.write("seed.txt", "7").run(&format!(
        "exec -- cc -g -I'{}' '{}' -o planted -lcuda",
        include.display(),
        source.display()
    ));
    assert_eq!(built.code, Some(0), "{}", built.stderr);
    project
}

fn results(report: &Value) -> Vec<(&str, &str)> {
    let scenarios = report["scenarios"].as_array().unwrap().iter();
    scenarios
        .map(|result| {
            (
                result["name"].as_str().unwrap(),
                result["outcome"].as_str().unwrap(),
            )
        })
        .collect()
}

#[test]
fn the_sweep_finds_the_ten_planted_bugs_and_nothing_in_their_twin() {
    let project = planted();
    let source = fs::read_to_string(testkit::root().join(SOURCE)).unwrap();
    let bugs: BTreeSet<u64> = source
        .lines()
        .zip(1..)
        .filter(|(text, _)| text.ends_with("// BUG"))
        .map(|(_, line)| line)
        .collect();
    assert_eq!(bugs.len(), 10);

    let ran = project.run("audit --sweep --json - --file seed.txt -- ./planted buggy");
    let report = ran.json();
    let findings = report["scenarios"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|result| result["passed"] == false);
    let line = |finding: &Value| {
        let frames = finding["faults"][0]["first_hit"]["backtrace"]
            .as_array()
            .unwrap();
        frames
            .iter()
            .find(|frame| frame["function"] == "main")
            .unwrap()["line"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(
        findings.map(line).collect::<BTreeSet<_>>(),
        bugs,
        "{}",
        ran.stderr
    );
    assert_eq!(ran.code, Some(1));
    // The hundred launches of the loop are one site.
    assert_eq!(report["sweep"]["sites"], 19);
    assert_eq!(
        (&report["sweep"]["tried"], &report["sweep"]["handled_well"]),
        (&19.into(), &9.into())
    );

    let twin = project.run("audit --sweep --file seed.txt -- ./planted");
    assert!(
        twin.code == Some(0)
            && twin
                .stdout
                .contains("Tried 19 of 19 call sites; 19 handled well"),
        "{}",
        twin.stdout
    );
}

#[test]
fn a_budget_says_what_it_left_out() {
    let report = planted()
        .run("audit --sweep --budget 0s --seed 3 -j1 --json - --file seed.txt -- ./planted")
        .json();
    let left_out = report["sweep"]["left_out"].as_array().unwrap();
    assert!(
        left_out.len() >= 17
            && left_out
                .iter()
                .all(|site| site.as_str().unwrap().contains("planted.c:")),
        "{left_out:?}"
    );
}

#[test]
fn an_audit_tries_a_limit_or_a_mount_option_only_where_a_healthy_run_would_meet_it() {
    let project = Project::new();
    let specimens = testkit::root().join("tests/scenarios/host");
    let build = format!(
        "for it in segment ulimit plugin; do cc -pthread -o $it \"$0/$it.c\" -ldl -lrt; done
         cc -shared -fPIC -DPLUGIN -o plugin.so \"$0/plugin.c\"' '{}",
        specimens.display()
    );
    assert_eq!(
        project.run(&format!("exec -- sh -ec '{build}'")).code,
        Some(0)
    );
    for (command, fault) in [
        ("./segment careless", "small-shm: {size: 512KiB}"),
        (
            "./ulimit careless stack",
            "resource-limit: {resource: stack}",
        ),
        ("./plugin careless", "noexec-dir: {path: $TMPDIR}"),
    ] {
        let audit = format!("audit --json - --file plugin.so -- {command}");
        let report = project.run(&audit).json();
        let mut results = results(&report);
        let names = ["small-shm", "resource-limit", "noexec-dir"];
        results.retain(|(name, _)| names.iter().any(|it| name.starts_with(it)));
        assert_eq!(results, [(fault, "crash")]);
    }
}

#[test]
fn an_audit_derives_the_faults_that_apply_and_puts_the_worst_first() {
    let report = planted()
        .run("audit --json - --file seed.txt -- ./planted buggy")
        .json();
    let results = results(&report);
    assert_eq!(results[0].1, "wrong-result");
    let expected = [
        ("launch-resources", "wrong-result"),
        ("no-kernel-image", "crash"),
        ("no-gpu", "vague-error"),
        ("read-only-dir: {path: .}", "vague-error"),
        ("no-file-locks", "clear-error"),
        ("device-memory: {free: 128B}", "clear-error"),
    ];
    assert!(
        expected.iter().all(|result| results.contains(result)),
        "{results:#?}"
    );
    assert!(
        !results.iter().any(|(name, _)| name.contains("nvcc")
            || name.contains("managed")
            || name.contains('~')),
        "{results:#?}"
    );
}

#[test]
fn with_ranks_each_fault_is_also_tried_on_one_alone() {
    let report = Project::new()
        .run("audit --json - --ranks 2 -- ./prog carries-on")
        .json();
    assert!(
        results(&report).contains(&("read-only-dir: {path: ~, rank: 1}", "recovered")),
        "{:#?}",
        results(&report)
    );
}

#[test]
fn saved_scenarios_pass_with_todays_failures_as_known() {
    let project = Project::new();
    project.write("data/in.txt", "");
    assert_eq!(
        project
            .run("audit --save tests/faults -- ./prog segv data/in.txt")
            .code,
        Some(1)
    );
    let saved =
        fs::read_to_string(project.path("tests/faults/read-only-dir.shakedown.yaml")).unwrap();
    assert!(
        saved.contains("known: crash") && saved.contains("dir: $SCENARIO_DIR/../..\n"),
        "{saved}"
    );
    let again = project.run("audit --save tests/faults -- ./prog segv data/in.txt");
    assert!(
        again.stdout.contains("Wrote 0 scenarios"),
        "{}",
        again.stdout
    );
    let ran = project.run("run tests/faults");
    assert!(
        ran.code == Some(0) && ran.stdout.contains("KNOWN crash"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}

#[test]
fn a_program_that_fails_without_faults_is_not_audited() {
    let ran = Project::new().run("audit --json - -- ./prog broken");
    assert_eq!(
        (ran.code, results(&ran.json())),
        (Some(1), vec![("./prog broken", "control-failed")])
    );
}

/// The cache is warm, or each point would wait for nvcc.
fn assert_sweep_finds_nothing(project: &Project, workload: &str, arguments: &str) {
    let mut warm = testkit::command(testkit::programs().join(workload));
    testkit::succeed(
        warm.args(["--precompile", "86", "--cache-dir"])
            .arg(project.path("cache")),
    );
    let ran = project.run(&format!(
        "audit --sweep --json - --exit-ok 10 --file cache -- {workload} {arguments} --cache-dir cache"
    ));
    let totals = &ran.json()["sweep"];
    assert!(
        ran.code == Some(0) && totals["handled_well"].as_u64() > Some(20),
        "{}",
        ran.stderr
    );
}

#[test]
fn the_sweep_finds_nothing_in_mini_solver() {
    let project = Project::new();
    project.write(
        "a.mtx",
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n",
    );
    assert_sweep_finds_nothing(&project, "mini-solver", "a.mtx -o x.mtx");
}

#[test]
fn the_sweep_finds_nothing_in_mini_sat() {
    let project = Project::new();
    project.write("a.cnf", "p cnf 2 2\n1 0\n-1 2 0\n");
    assert_sweep_finds_nothing(&project, "mini-sat", "a.cnf");
}

#[test]
fn the_sweep_finds_nothing_in_mini_pic() {
    let arguments = "-g 16 16 --per-cell 2 -s 2 --history h.csv -o out --checkpoint saved";
    assert_sweep_finds_nothing(&Project::new(), "mini-pic", arguments);
}
