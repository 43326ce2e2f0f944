//! Whose failure it is, and whether it was explained.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shakedown_evidence::Outcome::*;
use shakedown_evidence::{End, Expectation, Hazard, Process, Role, Run, Sender, Voice};
use shakedown_wire::FaultId;

use crate::evidence::{Build, CAUSE, against, failed, outcome, run, usual, verdict};

fn crashing(role: Role, ended_by: Option<Sender>) -> Process {
    let crash = Some(shakedown_evidence::Crash {
        signal: 11,
        ..Default::default()
    });
    Process {
        role,
        ended_by,
        end: End::Signalled(11),
        crash,
        ..Process::default()
    }
}

fn raising(name: &str, faulted: Run) -> shakedown_evidence::Outcome {
    against(
        Expectation {
            raises: vec![name.into()],
            ..usual()
        },
        &run(""),
        faulted,
    )
}

#[test]
fn only_the_words_of_what_failed_count() {
    assert_eq!(outcome(failed().says(CAUSE)), ClearError);
    assert_eq!(
        outcome(failed().says("\x1b[31mread\x1b[0m-only")),
        ClearError
    );
    for role in [Role::Helper, Role::Wrapper, Role::Launcher, Role::Program] {
        let other = Process {
            role,
            name: "other".into(),
            ..Process::default()
        };
        assert_eq!(
            outcome(failed().with(other).says(CAUSE)),
            VagueError,
            "{role:?}"
        );
    }
    let named = failed().edit(|run| run.trace.processes[0].name = "read-only-test".into());
    assert_eq!(outcome(named.says("read-only-test: failed")), VagueError);
    let by_the_loader = failed()
        .says(CAUSE)
        .edit(|run| run.trace.lines[0].voice = Voice::Loader);
    assert_eq!(outcome(by_the_loader), VagueError);
}

#[test]
fn a_line_is_new_only_if_more_than_its_numbers_and_paths_are() {
    let control = run("")
        .says("read-only inputs in /tmp/runX/work:  9 (0x1f)")
        .edit(|run| run.folder = "runX".into());
    let faulted = || failed().says("read-only inputs in /tmp/run1/work: 10 (0xa0)\nfailed");
    assert_eq!(against(usual(), &control, faulted()), VagueError);
    let message = vec!["read-only".into(), "failed".into()];
    assert_eq!(
        against(Expectation { message, ..usual() }, &control, faulted()),
        VagueError
    );
}

#[test]
fn a_warning_that_the_program_survived_explains_no_later_failure() {
    let control = run("").says("step 1");
    for (lines, expected) in [
        (format!("{CAUSE}; continuing\nexit"), VagueError),
        (format!("warning: {CAUSE}\nerror: invalid mesh"), VagueError),
        (format!("warning: {CAUSE}\nstep 1"), VagueError),
        (format!("{CAUSE}\nstep 1\nerror: invalid mesh"), VagueError),
        (format!("{CAUSE}\nstep 1\nerror: giving up"), VagueError),
        (format!("{CAUSE}\nstep 1\nerror: see above"), ClearError),
        (format!("{CAUSE}; skipping\nstep 1"), VagueError),
        (format!("{CAUSE}; results will not be saved"), ClearError),
        (format!("{CAUSE}. Try using --cache instead"), ClearError),
        (format!("{CAUSE}; use the CPU build"), ClearError),
        (format!("skipped.csv: {CAUSE}"), ClearError),
        ("cannot open read-only.dat".into(), VagueError),
        (
            "Is the mesh valid?\nIs the home read-only?\nIs the disk full?".into(),
            VagueError,
        ),
        (format!("warning: {CAUSE}\nerror: giving up"), ClearError),
        (format!("{CAUSE}\nerror: invalid handle"), ClearError),
        (
            format!("{CAUSE}; continuing\nstep 1\nerror: {CAUSE}"),
            ClearError,
        ),
    ] {
        assert_eq!(
            against(usual(), &control, failed().says(&lines)),
            expected,
            "{lines}"
        );
    }
}

#[test]
fn expected_texts_replace_the_faults_words_for_a_clear_error_only() {
    let given = |outcome, texts: &[&str], said| {
        let message = texts.iter().map(|text| text.to_string()).collect();
        against(
            Expectation {
                outcomes: vec![outcome],
                message,
                ..usual()
            },
            &run(""),
            failed().says(said),
        )
    };
    assert_eq!(
        given(ClearError, &["E17", "sorry"], "Sorry\nE17"),
        ClearError
    );
    assert_eq!(given(ClearError, &["E17"], CAUSE), VagueError);
    assert_eq!(given(VagueError, &["E17"], "E17"), VagueError);
}

#[test]
fn the_death_of_a_helper_or_a_bystander_is_no_crash() {
    let beside = |process| outcome(failed().says(CAUSE).with(process));
    assert_eq!(beside(crashing(Role::Program, None)), Crash);
    assert_eq!(beside(crashing(Role::Helper, None)), ClearError);
    assert_eq!(
        beside(crashing(Role::Program, Some(Sender::Launcher))),
        ClearError
    );
    let killed = |role| Process {
        role,
        end: End::Signalled(9),
        ended_by: Some(Sender::Fault(FaultId(0))),
        ..Process::default()
    };
    assert_eq!(beside(killed(Role::Program)), Killed);
    assert_eq!(beside(killed(Role::Helper)), ClearError);
}

#[test]
fn a_child_that_crashes_in_the_control_too_is_no_crash() {
    let probing = || run("").with(crashing(Role::Program, None));
    assert_eq!(against(usual(), &probing(), probing().hit()), Recovered);
    let twice = probing().with(crashing(Role::Program, None)).hit();
    assert_eq!(against(usual(), &probing(), twice), Crash);
}

#[test]
fn what_a_rank_does_after_mpi_abort_is_no_crash() {
    let rank = || {
        failed()
            .with(Process {
                rank: Some(1),
                ..crashing(Role::Program, None)
            })
            .says(CAUSE)
    };
    assert_eq!(outcome(rank()), Crash);
    let abort = "Abort(1) on node 1 (rank 1 in comm 0): application called MPI_Abort(MPI_COMM_WORLD, 1) - process 1";
    assert_eq!(outcome(rank().says(abort)), ClearError);
}

#[test]
fn an_uncaught_error_is_a_crash_unless_raises_names_it() {
    let python = |last: &str| {
        let frames = "  File \"x.py\", line 1, in main\n    raise E('read-only')\n  File \"/lib/python3/a.py\", line 2, in f";
        failed().says(&format!(
            "Traceback (most recent call last):\n{frames}\n{last}"
        ))
    };
    let clear = || python("OSError: Read-only file system");
    let crash = verdict(usual(), Hazard::Refusal, |_| run(""), clear());
    assert_eq!(
        (
            crash.outcome,
            crash.habit.as_deref(),
            crash.place.as_deref()
        ),
        (Crash, Some("OSError"), Some("main at x.py:1"))
    );
    let declared = Expectation {
        raises: vec!["OSError".into()],
        ..usual()
    };
    let warned = failed()
        .says("warning: failed to find a newer version")
        .says(
            "Traceback (most recent call last):\n  File \"x.py\", line 1, in main\nOSError: sorry",
        );
    let vague = verdict(declared, Hazard::Refusal, |_| run(""), warned);
    assert_eq!(vague.line.as_deref(), Some("OSError: sorry"));
    assert_eq!((vague.outcome, vague.place), (VagueError, crash.place));
    let late = "OSError: out.txt: Read-only file system";
    let twice = failed()
        .says(CAUSE)
        .says(&format!("Traceback (most recent call last):\n  x\n{late}"));
    let shown = verdict(usual(), Hazard::Refusal, |_| run(""), twice).line;
    assert_eq!(shown.as_deref(), Some(late));
    assert_eq!(raising("OSError", clear()), ClearError);
    assert_eq!(
        raising("lib.Oops", python("lib.errors.Oops: sorry")),
        VagueError
    );
    assert_eq!(
        raising(
            "OSError",
            clear().says("Traceback (most recent call last):\n  x\nKeyError: 1")
        ),
        Crash
    );
    assert_eq!(outcome(clear().exits(0)), Recovered);
    let boxed =
        "╭── Traceback (most recent call last) ──╮\n│ open(path) │\n╰──╯\nOSError: read-only";
    assert_eq!(outcome(failed().says(boxed)), Crash);
    assert_eq!(raising("OSError", failed().says(boxed)), ClearError);
    let ruby = "a.rb:1:in `write': Read-only file system (Errno::EROFS)";
    assert_eq!(raising("Errno::EROFS", failed().says(ruby)), ClearError);
    let perl = "cannot write the cache: Read-only file system at a.pl line 1.";
    assert_eq!(outcome(failed().says(perl)), ClearError);
    for banner in [
        "thread 'main' (7) panicked at src/main.rs:1:2:",
        "Fortran runtime error: no",
        "terminate called after throwing an instance of 'std::system_error'",
        "Exception in thread \"main\" java.io.IOException: no",
        "a.rb:1:in `write': Read-only file system @ rb_sysopen - x (Errno::EROFS)",
        "a.rb:1:in 'IO.write': no (RuntimeError)",
        "lua: a.lua:1: x: no\nstack traceback:\n\t[C]: in function 'assert'",
        "Can't call method \"print\" on an undefined value at a.pl line 1.",
        "Error: no\n    at open (node:fs:1:2)\n\nNode.js v20.20.2",
    ] {
        assert_eq!(
            raising("abort", failed().says(CAUSE).says(banner)),
            Crash,
            "{banner}"
        );
    }
}

#[test]
fn a_gap_never_blames_the_program() {
    assert_eq!(outcome(run("").hit().lacking(false)), Unsupported);
    assert_eq!(outcome(failed().says(CAUSE).lacking(true)), Unsupported);
    assert_eq!(outcome(run("").hit().lacking(true)), Recovered);
    assert_eq!(
        against(
            usual(),
            &run("").lacking(true),
            failed().says(CAUSE).lacking(true)
        ),
        ClearError
    );
}

#[test]
fn a_notice_counts_only_if_the_control_had_something_to_avoid() {
    let noticed = || run("").edit(|run| run.trace.faults[0].notices = 1);
    assert_eq!(outcome(noticed()), NotTriggered);
    assert_eq!(against(usual(), &run("").hit(), noticed()), Recovered);
    assert_eq!(against(usual(), &run("").hit(), run("")), NotTriggered);
}

prop_compose! {
    fn any_run()(code in 0..2, hits in 0..2_u64, timed_out: bool, names_it: bool, same: bool) -> Run {
        let run = run(if same { "42\n" } else { "" }).exits(code).says(if names_it { CAUSE } else { "no" });
        run.edit(|run| (run.trace.faults[0].hits, run.trace.timed_out) = (hits, timed_out))
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pass_needs_a_hit_and_either_the_words_or_the_result(faulted in any_run()) {
        let trace = &faulted.trace;
        let did_well = match trace.end {
            End::Exited(0) => faulted.stdout.size > 0,
            _ => trace.lines[0].text == CAUSE,
        };
        let deserves_it = did_well && trace.faults[0].hits > 0 && !trace.timed_out;
        let passed = matches!(against(usual(), &run("42\n"), faulted), ClearError | Recovered);
        prop_assert_eq!(passed, deserves_it);
    }

    #[test]
    fn a_crash_is_never_a_pass(faulted in any_run()) {
        let outcome = against(usual(), &run("42\n"), faulted.with(crashing(Role::Program, None)));
        prop_assert!(matches!(outcome, Crash | Hang | ControlFailed), "{outcome}");
    }
}
