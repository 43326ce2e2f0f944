//! A full disk under the harness is its own error, and never a verdict on the program.

use std::fs::File;
use std::process::Output;

use crate::project::Project;

testkit::tests_in_namespaces![
    a_temporary_folder_that_is_full_or_fills_up_is_an_error,
    a_small_disk_with_room_is_no_error,
    a_report_that_does_not_fit_is_an_error,
];

/// Runs a script with a small disk as `TMPDIR`, and then lists what is left there but for `filler`.
fn on_a_small_disk(project: &Project, script: &str) -> Output {
    let mut shell = testkit::command("sh");
    let script = format!(
        r#"shakedown() {{ "$0" "$@"; }}; {script}; code=$?; rm -rf tmp/filler*; ls -A tmp; exit $code"#
    );
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_shakedown")]);
    shell
        .current_dir(project.path(""))
        .env("TMPDIR", project.path("tmp"));
    shell.env("SHAKEDOWN_GPU", "virtual");
    let disk = (&*project.path("tmp"), "size=1m,nr_inodes=100");
    testkit::with_tmpfs(&shell, &[disk]).output().unwrap()
}

#[track_caller]
fn assert_is_the_harnesss_error(output: &Output, case: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr).to_lowercase();
    let is_the_error = |line: &str| line.starts_with("error:") && line.contains("no space left");
    assert!(
        output.status.code() == Some(2) && stderr.lines().any(is_the_error),
        "{case}: {output:?}"
    );
}

fn a_temporary_folder_that_is_full_or_fills_up_is_an_error() {
    let run = "shakedown run --fault read-only-dir";
    let when_hit = |script| format!("{run} -- sh -c 'touch ~/x || {{ {script}; }}'");
    let cases = [
        format!("cat /dev/zero > tmp/filler; {run} -- ./prog clear"),
        format!("seq -f tmp/filler%g 100 | xargs touch; {run} -- ./prog clear"),
        format!(
            "head -c 2M /dev/zero > big; {run} --file '{{from: big, to: copy}}' -- ./prog clear"
        ),
        format!("{run} --setup 'cat /dev/zero > big' -- ./prog clear"),
        format!("{run} -- sh -c 'cat /dev/zero > big'"),
        format!("{run} -- head -c 2M /dev/zero"),
        format!("{run} --expect '{{then: cat /dev/zero > big}}' -- ./prog clear"),
        when_hit("cat /dev/zero > big"),
        when_hit("cat /dev/zero > big; exit 0"),
        when_hit("seq 100 | xargs touch"),
        // The room is back by the end of the run.
        when_hit("perl -e \"open F, q(>big); print F 0 x 2e6; close F; unlink q(big); exit 1\""),
        when_hit("exec 3> big; rm big; cat /dev/zero >&3"),
        "shakedown audit -- sh -c 'cat /dev/zero > big'".into(),
    ];
    let project = Project::new();
    for case in cases {
        let output = on_a_small_disk(&project, &case);
        assert_is_the_harnesss_error(&output, &case);
        // Neither a verdict nor a file that was left.
        assert_eq!(String::from_utf8_lossy(&output.stdout), "", "{case}");
    }
}

fn a_small_disk_with_room_is_no_error() {
    let script = "shakedown run --fault 'disk-full: {free: 0}' --expect clear-error -- \
                  sh -c 'head -c 100K /dev/zero > out' >&2";
    let output = on_a_small_disk(&Project::new(), script);
    assert!(
        output.status.success() && output.stdout.is_empty(),
        "{output:?}"
    );
}

fn a_report_that_does_not_fit_is_an_error() {
    for report in ["--json tmp/filler2", "--junit tmp/filler2", "> tmp/filler2"] {
        let script = format!(
            "cat /dev/zero > tmp/filler; TMPDIR=$PWD/home
             shakedown run --fault read-only-dir {report} -- ./prog clear"
        );
        assert_is_the_harnesss_error(&on_a_small_disk(&Project::new(), &script), report);
    }
}

#[test]
fn standard_output_that_takes_nothing_is_an_error() {
    let project = Project::new();
    project.write(
        "s.yaml",
        "command: $SCENARIO_DIR/prog clear\nfaults: read-only-dir",
    );
    for arguments in [
        "run s.yaml",
        "run s.yaml --json -",
        "run s.yaml --list",
        "faults",
        "schema",
    ] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let output = project.command(arguments).stdout(full).output().unwrap();
        assert_is_the_harnesss_error(&output, arguments);
    }
    assert_eq!(project.leftovers(), 0);
}

#[test]
fn a_limit_on_file_size_is_a_clear_error() {
    for (arguments, status) in [("exec", 125), ("run --fault no-gpu", 2)] {
        let script = format!(r#"ulimit -f 100; exec "$0" {arguments} --gpu virtual -- true"#);
        let mut shell = testkit::command("sh");
        let ran = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_shakedown")])
            .output()
            .unwrap();
        assert_eq!(ran.status.code(), Some(status));
        assert!(String::from_utf8_lossy(&ran.stderr).contains("`ulimit -f`"));
    }
}
