use shakedown_evidence::Stream::{Stderr, Stdout};

use crate::case::{Case, Inspect, as_each_user};

#[test]
fn each_line_has_its_writer_and_its_stream() {
    as_each_user(|case| {
        let evidence = case.sh("echo shell >&2; ./do say out pieces");
        let (shell, program) = (evidence.processes[0].id, evidence.named("do").id);
        let lines = evidence
            .lines
            .iter()
            .map(|it| (it.process, it.stream, it.text.as_str()));
        let expected = [
            (shell, Stderr, "shell"),
            (program, Stdout, "out"),
            (program, Stderr, "one"),
            (program, Stderr, "two"),
            (program, Stderr, "\u{fffd}"),
        ];
        assert_eq!(lines.collect::<Vec<_>>(), expected);
        assert_eq!(case.stdout(), "out\n");
    });
}

#[test]
fn short_and_refused_writes_are_recorded_once() {
    let evidence = Case::new().sh("./do nonblocking 5000");
    let expected: Vec<_> = (0..5000).map(|number| format!("{number:09}")).collect();
    assert_eq!(evidence.texts(), expected);
}

#[test]
fn a_copied_or_reopened_stream_is_still_heard() {
    let evidence = Case::new().sh(
        "./do threads 1 dup 2 put copied create file put unheard fork dup 1 put forked
         ./do create /dev/stderr put reopened",
    );
    let lines: Vec<_> = evidence
        .lines
        .iter()
        .map(|it| (it.stream, it.text.as_str()))
        .collect();
    assert_eq!(
        lines,
        [(Stderr, "copied"), (Stdout, "forked"), (Stderr, "reopened")]
    );
}

#[test]
fn an_error_after_a_long_progress_bar_is_kept() {
    let evidence =
        Case::new().sh("for i in $(seq 2000); do printf '\\rstep %s' $i; done; echo ' failed'");
    assert!(
        evidence
            .texts()
            .last()
            .unwrap()
            .ends_with("\rstep 2000 failed")
    );
}

#[test]
fn what_a_helper_sends_to_a_file_or_a_pipe_is_data_but_its_errors_are_heard() {
    let script = "./do spawn 'echo data >file; echo data | tr d D >file; echo heard'";
    assert_eq!(Case::new().sh(script).texts(), ["heard", "0"]);
    let evidence = Case::new().sh("./do spawn './do pieces 2>file'");
    assert_eq!(evidence.texts()[..2], ["one", "two"]);
}
