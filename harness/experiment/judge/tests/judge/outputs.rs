//! What a claim of success is held to.

use shakedown_evidence::Outcome::{self, *};
use shakedown_evidence::{Declared, Expectation, File, Hazard, Run};

use crate::evidence::{Build, against, content, run, usual, verdict};

/// The outcomes where nothing was lost, and where an input was.
fn outcomes(control: impl Fn(usize) -> Run, faulted: Run) -> [Outcome; 2] {
    [Hazard::Refusal, Hazard::Withholds]
        .map(|hazard| verdict(usual(), hazard, &control, faulted.clone().hit()).outcome)
}

fn printing(control: impl Fn(usize) -> String, text: &str) -> [Outcome; 2] {
    outcomes(|nth| run(&control(nth)), run(text))
}

const SAME: [Outcome; 2] = [Recovered, Recovered];
const CHANGED: [Outcome; 2] = [Unverified, WrongResult];
const PLAIN: [Outcome; 2] = [WrongResult, WrongResult];

#[test]
fn a_difference_convicts_if_it_is_plain_or_if_work_was_lost() {
    let control = |nth| format!("step 1\nstep 2\nsum 42\ntook 0.{} s\n", nth + 1);
    for (text, expected) in [
        ("warning: slow\nstep 1\nstep 2\nsum 42\ntook 1.9 s\n", SAME),
        (
            "----\nwarning: slow\nstep 1\nstep 2\n----\nsum 42\ntook 0.2 s\n",
            SAME,
        ),
        ("step 1\r\nstep   2\r\n\r\nsum 42\r\ntook 0.2 s", SAME),
        ("step 1\nstep 2\nsum 41\ntook 0.2 s\n", CHANGED),
        ("step 1\nstep 2\nstep 2\nsum 42\ntook 0.2 s\n", CHANGED),
        ("step 2\nstep 1\nsum 42\ntook 0.2 s\n", CHANGED),
        ("step 1\nstep 2\nsum 0\ntook 0.2 s\n", PLAIN),
        ("step 1\nstep 2\nsum -nan\ntook 0.2 s\n", PLAIN),
        ("step 1\nsum 42\ntook 0.2 s\n", PLAIN),
        ("step 1\nstep 2\ntook 0.2 s\n", PLAIN),
        ("step 1\nstep 2\nsum 42\nTest FAILED\ntook 0.2 s\n", PLAIN),
        (
            "step 1\nstep 2\nsum 42\nhello\ntook 0.2 s\n",
            [Unverified; 2],
        ),
    ] {
        assert_eq!(printing(control, text), expected, "{text}");
    }
}

#[test]
fn a_value_that_varies_is_excused_within_its_range_and_excuses_no_other() {
    let control = |nth| format!("energy 42.5 pi 3.14{nth}1 pid {}", 700 + nth);
    assert_eq!(printing(control, "energy 42.5 pi 3.1502 pid 709"), SAME);
    assert_eq!(printing(control, "energy 42.5 pi 1.5702 pid 709"), CHANGED);
    assert_eq!(printing(control, "energy 42.6 pi 3.1411 pid 701"), CHANGED);
    assert_eq!(printing(control, "energy 42.5 pi 0.0000 pid 701"), PLAIN);
}

#[test]
fn a_time_is_one_value_in_whichever_units_it_is_written() {
    for (quick, slow) in [
        ("60Nmsec = 0.60N sec", "1sec 20msec = 1.020 sec"),
        ("95N ms", "1.2 s"),
        ("0.3Ns", "0m1.50s"),
    ] {
        let lines = |sum, time: &str| format!("sum {sum}\nsimulation time: {time}\n");
        let control = |nth: usize| lines(42, &quick.replace('N', &nth.to_string()));
        assert_eq!(printing(control, &lines(42, slow)), SAME, "{slow}");
        assert_eq!(printing(control, &lines(41, slow)), CHANGED, "{slow}");
    }
    assert_eq!(
        printing(|_| "half-life 3 min".into(), "half-life 3 s"),
        CHANGED
    );
}

#[test]
fn ids_and_stamps_are_excused_and_a_steady_checksum_is_not() {
    for ids in [
        ["0x7ffe12ab", "0x55d0c0ff", "0x12345678"],
        ["3fa85f64c2", "9b2e11d0aa", "0123456789"],
        [
            "3fa85f64-5717-4562-b3fc-2c963f66afa6",
            "9b2e11d0-aaaa-4000-8123-ffffffffffff",
            "12345678-1e34-4d34-9234-123456789012",
        ],
        [
            "Dec 31 23:59:59,250",
            "Jan 1 00:00:01,250",
            "Jan 1 00:00:00,731",
        ],
    ] {
        let line = |id: &str, sum| format!("id {id}, 123456789.5 cells, checksum {sum}");
        let control = |nth: usize| line(ids[nth % 2], "deadbeef");
        assert_eq!(
            printing(control, &line(ids[2], "deadbeef")),
            SAME,
            "{ids:?}"
        );
        assert_eq!(
            printing(control, &line(ids[2], "deadbeee")),
            CHANGED,
            "{ids:?}"
        );
    }
}

#[test]
fn a_time_is_a_result_unless_it_can_be_a_reading_of_the_runs_clock() {
    let given = |wanted: &str, got| printing(|_| wanted.into(), got)[0];
    assert_eq!(given("Wall time (s): 0.0", "Wall time (s): 1.2"), Recovered);
    assert_eq!(given("found in 10 ms", "found in 25 ms"), Recovered);
    assert_eq!(
        given("Total wall time: 0:00:00", "Total wall time: 0:00:01"),
        Recovered
    );
    assert_eq!(given("total time 31.5 s", "total time 32.5 s"), Unverified);
    assert_eq!(
        given("decay time 55.0 ns", "decay time 65.0 ns"),
        Unverified
    );
    assert_eq!(given("period 31.5 s", "period 31.5 ms"), Unverified);
    assert_eq!(given("orbital 2s", "orbital 0s"), WrongResult);
}

#[test]
fn lines_in_an_order_of_chance_still_have_their_values() {
    let control = |nth: usize| {
        [
            "part 0 sum 10\npart 1 sum 1000",
            "part 1 sum 1000\npart 0 sum 10",
        ][nth % 2]
            .to_owned()
    };
    assert_eq!(
        printing(control, "note: x\npart 1 sum 1000\npart 0 sum 10"),
        SAME
    );
    assert_eq!(printing(control, "part 1 sum 500\npart 0 sum 10"), CHANGED);
}

#[test]
fn healthy_noise_is_never_held_against_a_run() {
    let mut state = 1_u64;
    let mut table = move || {
        let mut draw = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            (state >> 11) as f64 / (1_u64 << 53) as f64
        };
        let rows = String::from_iter(
            (0..200).map(|row| format!("{row} {:.6} {:.0}\n", draw() - 0.5, 9.0 * draw())),
        );
        run(&format!("{rows}mean {:.5}\n", draw() + draw() + draw()))
    };
    for _ in 0..200 {
        let faulted = table().hit();
        let verdict = verdict(usual(), Hazard::Withholds, |_| table(), faulted);
        assert_eq!(verdict.outcome, Recovered, "{}", verdict.reason);
    }
}

#[test]
fn a_binary_file_may_differ_in_its_stamp_and_in_the_last_digits_of_its_floats() {
    let file = |stamp: usize, value: &dyn Fn(f64) -> f64| {
        let values = (1..100).flat_map(|at| value(f64::from(at).sqrt()).to_le_bytes());
        let bytes = Vec::from_iter(stamp.to_le_bytes().into_iter().chain([0; 8]).chain(values));
        run("").edit(|run| {
            _ = run.files.insert(
                "field".into(),
                File {
                    content: content(bytes),
                    ..File::default()
                },
            )
        })
    };
    let given =
        |value: &dyn Fn(f64) -> f64| outcomes(|nth| file(nth + 1, &|it| it), file(99, value));
    assert_eq!(given(&|it| it), SAME);
    assert_eq!(given(&f64::next_up), [Recovered, WrongResult]);
    assert_eq!(given(&|it| if it == 7.0 { 7.5 } else { it }), CHANGED);
    assert_eq!(given(&|it| if it > 9.0 { 0.0 } else { it }), PLAIN);
}

#[test]
fn an_unverified_run_comes_with_a_result_that_decides_it() {
    let control = |nth| run(&format!("pid {nth}\nmethod one\nenergy = 1.25 in 0.5 s\n"));
    let unsure = verdict(
        usual(),
        Hazard::Refusal,
        control,
        run("pid 1\nmethod two\nenergy = 1.25 in 0.5 s\n").hit(),
    );
    let result = r"{lines: ['energy =\s*([-+.\w]+)'], tolerance: 1e-5}";
    assert_eq!(
        (unsure.outcome, unsure.result.as_deref()),
        (Unverified, Some(result))
    );
}

#[test]
fn a_declared_result_may_differ_by_its_tolerance() {
    let declared = |tolerance| Expectation {
        result: Some(Declared {
            lines: vec!["=".into()],
            tolerance,
            has_command: false,
        }),
        ..usual()
    };
    let given = |line| against(declared(1e-3), &run("e = 1.0e2"), run(line).hit());
    assert_eq!(given("other\ne = 100.05"), Recovered);
    assert_eq!(given("e =  1.0005D+02"), Recovered);
    for wrong in [
        "e = 100.2",
        "e = -100",
        "e = nan",
        "e = 1e999",
        "f = 100",
        "e = 100 1",
        "",
    ] {
        assert_eq!(given(wrong), WrongResult, "{wrong}");
    }
    let drifting = verdict(
        declared(0.0),
        Hazard::Refusal,
        |nth| run(&format!("e = {nth}")),
        run("e = 8").hit(),
    );
    assert_eq!(drifting.outcome, ControlFailed);
}

#[test]
fn floats_that_vary_in_healthy_runs_are_found_at_any_offset() {
    let file = |nth: usize, slip: f64| {
        let value = |at: usize| {
            (at as f64).sqrt() * (1.0 + (nth * at % 7) as f64 * 1e-11)
                + if at == 50 { slip } else { 0.0 }
        };
        let bytes = Vec::from_iter(
            b"\0odd\0"
                .iter()
                .copied()
                .chain((1..200).flat_map(|at| value(at).to_le_bytes())),
        );
        run("").edit(|run| {
            _ = run.files.insert(
                "state".into(),
                File {
                    content: content(bytes),
                    ..File::default()
                },
            )
        })
    };
    assert_eq!(outcomes(|nth| file(nth % 5, 0.0), file(6, 0.0)), SAME);
    assert_eq!(outcomes(|nth| file(nth % 5, 0.0), file(6, 0.001)), CHANGED);
}

#[test]
fn a_suggestion_is_complete_only_if_it_leaves_out_no_result() {
    let given = |control: &dyn Fn(usize) -> Run| {
        let suggestion = shakedown_judge::suggest(&[&control(1), &control(2)]);
        let suggestion = suggestion.unwrap().unwrap();
        (suggestion.result, suggestion.is_complete)
    };
    let writing = |name: &str, text: String| {
        let file = File {
            content: content(text),
            ..File::default()
        };
        run("sum 42").edit(|run| _ = run.files.insert(name.into(), file))
    };
    let sum = || r"{lines: ['sum\s*([-+.\w]+)'], tolerance: 1e-5}".to_owned();
    assert_eq!(
        given(&|nth| run(&format!("pid {nth}\nsum 42"))),
        (sum(), true)
    );
    assert_eq!(
        given(&|_| run("Tue Dec 29 10:00:00 UTC 2026 sum 42")),
        (sum(), true)
    );
    assert_eq!(
        given(&|nth| writing("run.log", format!("pid {nth}"))),
        (sum(), true)
    );
    assert_eq!(
        given(&|nth| run(&format!("pi 3.1{nth}\nsum 42"))),
        (sum(), false)
    );
    assert_eq!(
        given(&|nth| writing("field", format!("{nth}"))),
        (sum(), false)
    );
    assert_eq!(
        given(&|_| writing("out-2026-12-29", "1".into())),
        (sum(), false)
    );
}

#[test]
fn values_may_change_places_only_in_a_file_that_shows_races() {
    let file = |noise: f64, shift: usize| {
        let value = |at: usize| (((at + shift) % 200 + 1) as f64).sqrt() * (1.0 + noise);
        let content = content(Vec::from_iter(
            (0..200).flat_map(|at| value(at).to_le_bytes()),
        ));
        run("").edit(|run| {
            _ = run.files.insert(
                "atoms".into(),
                File {
                    content,
                    ..File::default()
                },
            )
        })
    };
    assert_eq!(
        outcomes(|nth| file(nth as f64 * 1e-11, 0), file(3e-12, 50)),
        SAME
    );
    assert_eq!(
        outcomes(|nth| file(nth as f64 * 1e-11, 0), file(1e-3, 50)),
        CHANGED
    );
    assert_eq!(outcomes(|_| file(0.0, 0), file(0.0, 50)), CHANGED);
}
