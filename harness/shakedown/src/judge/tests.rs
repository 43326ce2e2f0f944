//! The judge on made-up evidence. `tests/scenarios/outcomes` does the same with real programs.

use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shakedown_evidence::{Crash, Encounters, End, Evidence, Gap, Line, Process, Role, Sender};
use shakedown_faults::{Effect, Injection, Schedule};
use shakedown_wire::FaultId;

use super::Outcome::{self, *};
use super::record::{Content, Item, Output, Product, Record};
use super::{Texts, Trial};
use crate::scenario::Loader;

const CAUSE: &str = "cache: Read-only file system";

/// A run of one process that printed `stdout` and met no fault.
fn run(stdout: &[&str]) -> Record {
    let program = Process {
        name: "prog".into(),
        ..Process::default()
    };
    let evidence = Evidence {
        processes: vec![program],
        duration: Duration::from_secs(1),
        faults: vec![Encounters::default()],
        ..Evidence::default()
    };
    let stdout = Output::Lines(stdout.iter().map(|line| format!("{line}\n")).collect());
    Record {
        evidence,
        root: "/tmp/run1".into(),
        logs: Vec::new(),
        product: Product::Default {
            stdout,
            files: Default::default(),
        },
    }
}

impl Record {
    fn hit(mut self) -> Self {
        self.evidence.faults[0].hits = 1;
        self
    }

    fn exits(mut self, code: i32) -> Self {
        self.evidence.end = End::Exited(code);
        self.evidence.processes[0].end = End::Exited(code);
        self
    }

    /// The process that was added last says it.
    fn says(mut self, text: &str) -> Self {
        let process = self.evidence.processes.len() - 1;
        self.evidence.lines.extend(text.lines().map(|text| Line {
            process,
            text: text.into(),
            ..Line::default()
        }));
        self
    }

    fn with(mut self, process: Process) -> Self {
        self.evidence.processes.push(Process {
            id: self.evidence.processes.len(),
            ..process
        });
        self
    }

    fn lacking(mut self, tolerable: bool) -> Self {
        self.evidence.gaps.push(Gap {
            what: "cuSomething".into(),
            tolerable,
        });
        self
    }

    fn yielding(self, line: &str) -> Self {
        let content = Content::Text(Output::Lines(format!("{line}\n")));
        Self {
            product: Product::Declared(vec![Item {
                label: "x".into(),
                content,
            }]),
            ..self
        }
    }
}

fn judge(keys: &str, controls: [&Record; 2], faulted: &Record) -> Outcome {
    let text = format!("command: prog\nfaults: [read-only-dir]\n{keys}");
    let spec = &Loader::new([])
        .text(Path::new(""), Path::new("/"), &text)
        .unwrap()[0]
        .spec;
    let texts = Texts {
        message: spec
            .expect
            .message
            .iter()
            .map(|text| text.as_str().into())
            .collect(),
        ..Texts::default()
    };
    let injections = [Injection {
        effects: vec![Effect::ReadOnly { path: "/".into() }],
        schedule: Schedule::default(),
    }];
    let trial = Trial {
        spec,
        texts: &texts,
        injections: &injections,
        rehearsed: &controls[0].evidence.faults,
        control: controls[0],
        faulted,
    };
    super::faulted(&trial, None)
        .or_else(|_| super::faulted(&trial, Some(controls[1])))
        .unwrap()
        .outcome
}

fn outcome(keys: &str, faulted: Record) -> Outcome {
    judge(keys, [&run(&[]), &run(&[])], &faulted)
}

fn failed() -> Record {
    run(&[]).hit().exits(1)
}

fn crashing(role: Role, ended_by: Option<Sender>) -> Process {
    Process {
        role,
        ended_by,
        end: End::Signalled(11),
        crash: Some(Crash {
            signal: 11,
            ..Crash::default()
        }),
        ..Process::default()
    }
}

#[test]
fn only_the_programs_own_words_count() {
    assert_eq!(outcome("", failed().says(CAUSE)), ClearError);
    assert_eq!(
        outcome("", failed().says("\x1b[31mread\x1b[0m-only")),
        ClearError
    );
    for role in [Role::Helper, Role::Wrapper, Role::Launcher] {
        assert_eq!(
            outcome(
                "",
                failed()
                    .with(Process {
                        role,
                        ..Process::default()
                    })
                    .says(CAUSE)
            ),
            VagueError
        );
    }
    let named = Process {
        name: "read-only-test".into(),
        ..Process::default()
    };
    assert_eq!(
        outcome("", failed().with(named).says("read-only-test: failed")),
        VagueError
    );
}

#[test]
fn a_line_is_new_only_if_more_than_its_numbers_and_paths_are() {
    let control = Record {
        root: "/tmp/runX".into(),
        ..run(&[]).says("read-only inputs in /tmp/runX/work:  9 (0x1f)")
    };
    let faulted = failed().says("read-only inputs in /tmp/run1/work: 10 (0xa0)\nfailed");
    assert_eq!(judge("", [&control; 2], &faulted), VagueError);
    assert_eq!(
        judge(
            "expect: {message: [read-only, failed]}",
            [&control; 2],
            &faulted
        ),
        VagueError
    );
}

#[test]
fn expected_texts_replace_the_faults_words_for_a_clear_error_only() {
    assert_eq!(
        outcome(
            "expect: {message: [E17, sorry]}",
            failed().says("Sorry\nE17")
        ),
        ClearError
    );
    assert_eq!(
        outcome("expect: {message: [E17]}", failed().says(CAUSE)),
        VagueError
    );
    assert_eq!(
        outcome(
            "expect: {outcome: vague-error, message: [E17]}",
            failed().says("E17")
        ),
        VagueError
    );
}

#[test]
fn the_death_of_a_helper_or_a_bystander_is_no_crash() {
    let clear = || failed().says(CAUSE);
    assert_eq!(
        outcome("", clear().with(crashing(Role::Program, None))),
        Crash
    );
    assert_eq!(
        outcome("", clear().with(crashing(Role::Helper, None))),
        ClearError
    );
    assert_eq!(
        outcome(
            "",
            clear().with(crashing(Role::Program, Some(Sender::Launcher)))
        ),
        ClearError
    );
    let killed = |role| Process {
        role,
        end: End::Signalled(9),
        ended_by: Some(Sender::Fault(FaultId(0))),
        ..Process::default()
    };
    assert_eq!(outcome("", clear().with(killed(Role::Program))), Killed);
    assert_eq!(outcome("", clear().with(killed(Role::Helper))), ClearError);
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
    assert_eq!(outcome("", rank()), Crash);
    let abort = "Abort(1) on node 1 (rank 1 in comm 0): application called MPI_Abort(MPI_COMM_WORLD, 1) - process 1";
    assert_eq!(outcome("", rank().says(abort)), ClearError);
}

#[test]
fn an_uncaught_error_is_a_crash_unless_raises_names_it() {
    let python = |last: &str| {
        failed().says(&format!("Traceback (most recent call last):\n  File \"x\", line 1\n    raise E('read-only')\n{last}"))
    };
    assert_eq!(outcome("", python("OSError: Read-only file system")), Crash);
    assert_eq!(
        outcome("raises: OSError", python("OSError: Read-only file system")),
        ClearError
    );
    assert_eq!(
        outcome("raises: lib.Oops", python("lib.errors.Oops: sorry")),
        VagueError
    );
    assert_eq!(
        outcome(
            "raises: OSError",
            python("OSError: read-only")
                .says("Traceback (most recent call last):\n  x\nKeyError: 1")
        ),
        Crash
    );
    assert_eq!(
        outcome("", python("OSError: Read-only file system").exits(0)),
        Recovered
    );
    let boxed =
        "╭── Traceback (most recent call last) ──╮\n│ open(path) │\n╰──╯\nOSError: read-only";
    assert_eq!(outcome("", failed().says(boxed)), Crash);
    assert_eq!(outcome("raises: OSError", failed().says(boxed)), ClearError);
    let ruby = || failed().says("a.rb:1:in `write': Read-only file system (Errno::EROFS)");
    assert_eq!(outcome("raises: Errno::EROFS", ruby()), ClearError);
    let perl = "cannot write the cache: Read-only file system at a.pl line 1.";
    assert_eq!(outcome("", failed().says(perl)), ClearError);
    for banner in [
        "thread 'main' (7) panicked at src/main.rs:1:2:",
        "Fortran runtime error: no",
        "Exception in thread \"main\" java.io.IOException: no",
        "a.rb:1:in `write': Read-only file system @ rb_sysopen - x (Errno::EROFS)",
        "a.rb:1:in 'IO.write': no (RuntimeError)",
        "lua: a.lua:1: x: no\nstack traceback:\n\t[C]: in function 'assert'",
        "Can't call method \"print\" on an undefined value at a.pl line 1.",
        "Error: no\n    at open (node:fs:1:2)\n\nNode.js v20.20.2",
    ] {
        assert_eq!(
            outcome("", failed().says(CAUSE).says(banner)),
            Crash,
            "{banner}"
        );
    }
}

#[test]
fn a_gap_never_blames_the_program() {
    assert_eq!(outcome("", run(&[]).hit().lacking(false)), Unsupported);
    assert_eq!(outcome("", failed().says(CAUSE).lacking(true)), Unsupported);
    assert_eq!(outcome("", run(&[]).hit().lacking(true)), Recovered);
    let control = run(&[]).lacking(true);
    assert_eq!(
        judge("", [&control; 2], &failed().says(CAUSE).lacking(true)),
        ClearError
    );
}

#[test]
fn a_notice_counts_only_if_the_control_had_something_to_avoid() {
    let mut noticed = run(&[]);
    noticed.evidence.faults[0].notices = 1;
    assert_eq!(judge("", [&run(&[]); 2], &noticed), NotTriggered);
    assert_eq!(judge("", [&run(&[]).hit(); 2], &noticed), Recovered);
    assert_eq!(judge("", [&run(&[]).hit(); 2], &run(&[])), NotTriggered);
}

#[test]
fn output_counts_where_two_controls_agree() {
    let controls = [
        &run(&["step", "step", "sum 42", "took 1.5 s"]),
        &run(&["step", "step", "sum 42", "took 12 s"]),
    ];
    let given = |lines: &[&str]| judge("", controls, &run(lines).hit());
    assert_eq!(
        given(&["warning", "step", "step", "sum 42", "took 3 s"]),
        Recovered
    );
    assert_eq!(given(&["step", "step", "sum 0", "took 3 s"]), WrongResult);
    assert_eq!(given(&["step", "sum 42", "took 3 s"]), WrongResult);
    assert_eq!(given(&["step", "step", "sum 42"]), WrongResult);
}

#[test]
fn a_number_that_changes_does_not_excuse_its_neighbours() {
    let controls = [
        &run(&["energy 42.5 pid 7 in 0.01 s"]),
        &run(&["energy 42.5 pid 81 in 0.01 s"]),
    ];
    let given = |line| judge("", controls, &run(&[line]).hit());
    assert_eq!(given("energy 42.5 pid 9 in 20 ms"), Recovered);
    assert_eq!(given("energy 0.0 pid 9 in 0.01 s"), WrongResult);
    assert_eq!(given("energy nan pid 9 in 0.01 s"), WrongResult);
}

#[test]
fn nor_does_an_id_in_hexadecimal() {
    let line = |id: &str, sum| format!("id {id}, 123456789.5 cells, checksum {sum}");
    for ids in [
        ["0x7ffe12ab", "0x55d0c0ff", "0x12345678"],
        ["3fa85f64c2", "9b2e11d0aa", "0123456789"],
        [
            "3fa85f64-5717-4562-b3fc-2c963f66afa6",
            "9b2e11d0-aaaa-4000-8123-ffffffffffff",
            "12345678-1e34-4d34-9234-123456789012",
        ],
    ] {
        let controls = [ids[0], ids[1]].map(|id| run(&[&line(id, "deadbeef")]));
        let given = |sum| judge("", controls.each_ref(), &run(&[&line(ids[2], sum)]).hit());
        assert_eq!(given("deadbeef"), Recovered, "{ids:?}");
        assert_eq!(given("deadbeee"), WrongResult, "{ids:?}");
    }
}

#[test]
fn a_stamp_that_two_controls_share_by_chance_is_no_result() {
    let controls = [
        &run(&["12:00:01,250 sum 42"]),
        &run(&["12:00:03,250 sum 42"]),
    ];
    let given = |line| judge("", controls, &run(&[line]).hit());
    assert_eq!(given("12:00:02,731 sum 42"), Recovered);
    assert_eq!(given("12:00:02,250 sum 0"), WrongResult);
}

#[test]
fn a_time_that_is_longer_than_the_run_is_a_result() {
    let control = &run(&["period 31.5 s, found in 10 ms", "orbital 2s"]);
    let given = |lines: &[&str]| judge("", [control; 2], &run(lines).hit());
    assert_eq!(
        given(&["period 31.5 s, found in 1.2 s", "orbital 2s"]),
        Recovered
    );
    assert_eq!(
        given(&["period 0.0 s, found in 10 ms", "orbital 2s"]),
        WrongResult
    );
    assert_eq!(
        given(&["period 31.5 ms, found in 10 ms", "orbital 2s"]),
        WrongResult
    );
    assert_eq!(
        given(&["period 31.5 s, found in 10 ms", "orbital 0s"]),
        WrongResult
    );
}

#[test]
fn numbers_may_differ_by_the_tolerance() {
    let control = run(&[]).yielding("e = 1.0e2");
    let given = |line| {
        judge(
            "result: {lines: e, tolerance: 1e-3}",
            [&control; 2],
            &run(&[]).hit().yielding(line),
        )
    };
    assert_eq!(given("e = 100.05"), Recovered);
    assert_eq!(given("e =  1.0005D+02"), Recovered);
    for wrong in [
        "e = 100.2",
        "e = -100",
        "e = nan",
        "e = 1e999",
        "f = 100",
        "e = 100 1",
    ] {
        assert_eq!(given(wrong), WrongResult, "{wrong}");
    }
    let controls = [&control, &run(&[]).yielding("e = 7")];
    assert_eq!(
        judge(
            "result: {lines: e}",
            controls,
            &run(&[]).hit().yielding("e = 8")
        ),
        ControlFailed
    );
}

prop_compose! {
    fn any_run()(code in 0..2, hits in 0..2_u64, timed_out: bool, names_it: bool, same: bool) -> Record {
        let mut record = run(if same { &["42"] } else { &[] }).exits(code).says(if names_it { CAUSE } else { "no" });
        record.evidence.faults[0].hits = hits;
        record.evidence.timed_out = timed_out;
        record
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pass_needs_a_hit_and_either_the_words_or_the_result(faulted in any_run()) {
        let control = run(&["42"]);
        let run = &faulted.evidence;
        let did_well = match run.end {
            End::Exited(0) => matches!(&faulted.product, Product::Default { stdout: Output::Lines(lines), .. } if !lines.is_empty()),
            _ => run.lines[0].text == CAUSE,
        };
        let passed = matches!(judge("", [&control; 2], &faulted), ClearError | Recovered);
        prop_assert_eq!(passed, did_well && run.faults[0].hits > 0 && !run.timed_out);
    }

    #[test]
    fn a_crash_is_never_a_pass(faulted in any_run()) {
        let control = run(&["42"]);
        let outcome = judge("", [&control; 2], &faulted.with(crashing(Role::Program, None)));
        prop_assert!(matches!(outcome, Crash | Hang | ControlFailed), "{outcome}");
    }
}
