use std::time::Duration;

use libc::{SIGABRT, SIGKILL, SIGSEGV};
use shakedown_evidence::{End, Sender};

use crate::case::{Case, Inspect, as_each_user, functions};

#[test]
fn the_first_signal_is_kept_whatever_the_handler_does_to_end_the_process() {
    as_each_user(|case| {
        for (handler, end) in [
            ("none", End::Signalled(SIGSEGV)),
            ("raise", End::Signalled(SIGSEGV)),
            ("abort", End::Signalled(SIGABRT)),
            ("exit", End::Exited(0)),
        ] {
            let evidence = case.sh(&format!("./do threads 2 handle {handler} segv; exit 0"));
            let program = evidence.named("do");
            let crash = program.crash.as_ref().expect(handler);
            assert_eq!(
                (evidence.end, program.end),
                (End::Exited(0), end),
                "{handler}"
            );
            assert_eq!(
                (crash.signal, crash.address),
                (SIGSEGV, Some(0x1000_0008)),
                "{handler}"
            );
            assert_eq!(
                functions(&crash.backtrace)[..2],
                ["touch", "main"],
                "{handler}"
            );
            assert_eq!(program.ended_by, None);
        }
    });
}

#[test]
fn a_signal_that_was_dealt_with_is_no_crash_and_does_not_hide_a_later_one() {
    for handler in ["mend", "jump"] {
        // The kernel's signal frame still lies in the buffer that it exits below.
        let script = format!("LD_BIND_NOW=1 ./do handle {handler} segv exit-deep");
        let evidence = Case::new().sh(&script);
        assert_eq!(
            (evidence.end, &evidence.named("do").crash),
            (End::Exited(1), &None)
        );

        let evidence = Case::new().sh(&format!("./do handle {handler} segv abort"));
        let crash = evidence.named("do").crash.as_ref().unwrap();
        assert_eq!((crash.signal, crash.address), (SIGABRT, None));
        assert!(functions(&crash.backtrace).contains(&"main"));
    }
}

#[test]
fn a_backtrace_has_demangled_names_inlined_frames_files_and_lines() {
    for linking in ["-pie", "-static"] {
        let mut case = Case::new();
        case.build("c++", "inlined.cpp", &["-g", "-O2", linking]);
        let evidence = case.sh("./inlined");
        let frames = &evidence.named("inlined").crash.as_ref().unwrap().backtrace;
        let names = [
            "mesh::Grid<int>::set(int)",
            "mesh::fill(mesh::Grid<int>&, int)",
            "main",
        ];
        assert_eq!(functions(frames)[..3], names);
        for (frame, line) in frames.iter().zip([5, 9, 15]) {
            assert!(
                frame
                    .file
                    .as_ref()
                    .unwrap()
                    .ends_with("specimens/inlined.cpp")
            );
            assert_eq!((frame.line, frame.object.as_str()), (Some(line), "inlined"));
        }
    }
}

#[test]
fn a_null_call_and_a_stack_overflow_have_backtraces() {
    for (action, function) in [("call-null", "main"), ("overflow", "recurse")] {
        let evidence = Case::new().sh(&format!("ulimit -s 1024; ./do {action}"));
        let crash = evidence.named("do").crash.as_ref().unwrap();
        assert_eq!(functions(&crash.backtrace)[0], function);
    }
}

#[test]
fn a_hang_shows_where_each_thread_waits() {
    as_each_user(|case| {
        case.job.timeout = Some(Duration::from_secs(2));
        let evidence = case.sh("./do ignore-term threads 2 wait");
        let program = evidence.named("do");
        assert!(evidence.timed_out);
        assert_eq!(program.end, End::Signalled(SIGKILL));
        assert_eq!(program.ended_by, Some(Sender::Supervisor));
        assert_eq!(program.stuck.len(), 3);
        for (thread, function) in
            program
                .stuck
                .iter()
                .zip(["main", "wait_for_ever", "wait_for_ever"])
        {
            assert_eq!(thread.call.as_deref(), Some("pause"));
            assert_eq!(functions(&thread.backtrace)[..2], ["pause", function]);
        }
    });
}
