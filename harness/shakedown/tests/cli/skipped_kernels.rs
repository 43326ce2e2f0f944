//! `kernels: skip`, for programs that have no PTX.

use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::project::Project;

const GARBAGE: &str = "the numbers are garbage";

fn built_with(architecture: &str) -> Project {
    let (project, source) = (
        Project::new(),
        "harness/shakedown/tests/cli/specimens/machine_code.cu",
    );
    let program = testkit::compile("nvcc", source, &[architecture]);
    symlink(program, project.path("app")).unwrap();
    project
}

/// The code is for another architecture than the device's.
fn without_ptx() -> Project {
    built_with("-gencode=arch=compute_75,code=sm_75")
}

fn verdict(project: &Project, flags: &str, habit: &str) -> Value {
    let ran = project.run(&format!("run --json - {flags} -- ./app {habit}"));
    ran.json()["scenarios"][0].take()
}

#[test]
fn without_the_flag_the_run_is_unsupported_and_suggests_it() {
    let ran = without_ptx().run("run --fault illegal-address -- ./app careful");
    assert!(
        ran.stdout.contains("unsupported") && ran.stdout.contains("--kernels skip"),
        "{}",
        ran.stdout
    );
    assert_eq!(ran.code, Some(3));
}

#[test]
fn a_job_script_s_variables_do_not_decide_whether_kernels_are_skipped() {
    let project = without_ptx();
    let script = "VGPU_KERNELS=skip ./app careful";
    let scenario = format!("{{command: [sh, -c, {script}], dir: ., faults: [illegal-address]}}");
    let report = project
        .write("s.yaml", &scenario)
        .run("run s.yaml --json -");
    assert_eq!(report.json()["scenarios"][0]["outcome"], "unsupported");

    let script = "env -i LD_LIBRARY_PATH=$LD_LIBRARY_PATH ./app careful";
    let ran = project.run(&format!("exec --kernels skip -- sh -c '{script}'"));
    assert!(ran.stdout.starts_with("value 41,"), "{}", ran.stderr);
}

#[test]
fn launches_do_nothing_while_copies_and_variables_are_real() {
    let ran = without_ptx().run("exec --kernels skip -- ./app careful");
    assert_eq!(
        ran.stdout, "value 41, table 7 8 9\nlaunches 5, target 75\n",
        "{}",
        ran.stderr
    );
    assert!(ran.stderr.contains(GARBAGE), "{}", ran.stderr);
}

#[test]
fn skipped_kernels_cannot_be_linked_into_a_cache() {
    let project = Project::new();
    let include = format!("-I{}/include", testkit::cuda_home().display());
    let driver = format!("-L{}", testkit::virtual_gpu().display());
    let flags = [&*include, &driver, "-lcuda"];
    let link = testkit::compile("cc", "tests/scenarios/jit/link.c", &flags);
    symlink(link, project.path("link")).unwrap();
    let flags = ["-cubin", "-arch=sm_86"];
    let cubin = testkit::compile("nvcc", "tests/scenarios/jit/fill.cu", &flags);
    symlink(cubin, project.path("fill.cubin")).unwrap();

    let ran = project.run("exec --kernels skip -- ./link cached fill.cubin");
    assert!(
        ran.stderr.contains("unsupported: linking"),
        "{}",
        ran.stderr
    );
    assert!(!project.path("cached").exists());
}

#[test]
fn kernels_that_have_ptx_still_run() {
    let ran = built_with("-arch=sm_75").run("exec --kernels skip -- ./app careful");
    assert!(
        ran.stdout.contains("value 329, table 7 8 9\n"),
        "{}",
        ran.stderr
    );
}

#[test]
fn failures_keep_their_outcomes_and_no_success_passes() {
    let project = without_ptx();
    let full = "--fault 'device-memory: {free: 16MiB}'";
    for (flags, habit, outcome) in [
        (
            "--fault 'illegal-address: {kernel: fill}'",
            "careful",
            "clear-error",
        ),
        (
            "--fault 'illegal-address: {kernel: fill}'",
            "regardless",
            "wrong-result",
        ),
        (full, "careful", "clear-error"),
        (full, "steps-down", "unverified"),
        (
            &format!("{full} --result '{{lines: value}}'"),
            "steps-down",
            "unverified",
        ),
        (
            &format!("{full} --result '{{lines: \"table.*()\"}}'"),
            "steps-down",
            "unverified",
        ),
        (
            "--fault 'device-memory: {free: 1GiB}'",
            "careful",
            "unverified",
        ),
    ] {
        let found = verdict(&project, &format!("--kernels skip {flags}"), habit);
        assert_eq!(found["outcome"], outcome, "{flags} {habit}: {found:#}");
        assert!(found["notes"].to_string().contains(GARBAGE), "{found:#}");
        assert!(found["replay"].to_string().contains("--kernels=skip"));
    }
}

#[test]
fn a_report_of_passes_alone_and_its_record_say_that_the_numbers_are_garbage() {
    let project = without_ptx();
    let scenario = "{command: ./app careful, dir: ., kernels: skip, faults: [illegal-address]}";
    project.write("s.yaml", scenario);
    for command in ["run s.yaml --record record", "judge record"] {
        let ran = project.run(command);
        assert!(ran.stdout.contains(GARBAGE), "{}", ran.stdout);
        assert_eq!(ran.code, Some(0), "{}", ran.stdout);
    }
}

#[test]
fn scenarios_that_differ_only_in_the_key_share_no_control() {
    let project = without_ptx();
    let scenario = "{command: ./app careful, dir: ., kernels: $MODE, faults: [illegal-address], \
                    matrix: {MODE: [skip, run]}}";
    let report = project
        .write("s.yaml", scenario)
        .run("run s.yaml --json -")
        .json();
    let outcomes = [0, 1].map(|index| &report["scenarios"][index]["outcome"]);
    assert_eq!(outcomes, ["clear-error", "unsupported"], "{report:#}");
}
