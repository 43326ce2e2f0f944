use std::time::Duration;

use libc::{SIGKILL, SIGTERM};
use shakedown_evidence::{End, Sender};
use shakedown_faults::{Effect, Schedule, When};
use shakedown_wire::FaultId;

use crate::case::{Case, Inspect, as_each_user};
use crate::roles::install_launcher;

fn failing_fsync() -> Effect {
    Effect::FailSyscall {
        call: "fsync".into(),
        errno: libc::EIO,
        loses_data: false,
        path: None,
    }
}

fn when(when: When) -> Schedule {
    Schedule {
        when: Some(when),
        ..Schedule::default()
    }
}

fn in_rank(rank: u32) -> Schedule {
    Schedule {
        ranks: Some(vec![rank]),
        ..Schedule::default()
    }
}

#[test]
fn nth_and_times_count_in_each_rank() {
    let mut case = Case::new();
    install_launcher(&case);
    case.scheduled(
        failing_fsync(),
        Schedule {
            nth: Some(2),
            times: Some(2),
            ..Schedule::default()
        },
    );
    let evidence = case.sh("./mpiexec.hydra 2 ./do create f fsync fsync fsync fsync");
    for rank in [0, 1] {
        let own = evidence
            .lines
            .iter()
            .filter(|it| evidence.processes[it.process].rank == Some(rank));
        assert_eq!(
            own.map(|it| &it.text).collect::<Vec<_>>(),
            ["0", "EIO", "EIO", "0"]
        );
    }
}

#[test]
fn a_line_begins_a_fault_even_from_a_buffered_stream() {
    as_each_user(|case| {
        case.scheduled(failing_fsync(), when(When::Line(r"^step \d$".into())));
        let evidence = case.sh("./do create f print 'step x' fsync print 'step 2' fsync");
        assert_eq!(evidence.texts(), ["step x", "0", "step 2", "EIO"]);
        assert_eq!(case.sh("test -t 1").end, End::Exited(1));
    });
}

#[test]
fn a_new_path_begins_a_fault_by_any_way_of_making_it() {
    for make in ["./do create out/2.h5", "mv f out/2.h5", "mkdir out/2.h5"] {
        let mut case = Case::new();
        case.bare("mkdir -p out/deep");
        let glob = case.path("out/*.h5").to_str().unwrap().into();
        case.scheduled(failing_fsync(), when(When::Path(glob)));
        let script =
            format!("./do create f create out/deep/1.h5 fsync; {make}; ./do create f fsync");
        assert_eq!(case.sh(&script).texts(), ["0", "EIO"], "{make}");
    }
}

#[test]
fn a_variable_reaches_its_rank_alone_even_through_a_shell_around_the_launcher() {
    as_each_user(|case| {
        install_launcher(case);
        for rank in [0, 1] {
            case.scheduled(
                Effect::SetVariable {
                    name: "V".into(),
                    value: "set".into(),
                },
                in_rank(rank),
            );
            let evidence = case.sh("./mpiexec.hydra 2 sh -c 'echo $PMI_RANK $V'; exit");
            let mut lines = evidence.texts();
            lines.sort_unstable();
            assert_eq!(lines, [["0 set", "1"], ["0", "1 set"]][rank as usize]);
        }
    });
}

#[test]
fn a_faults_signal_comes_on_time_and_sigkill_after_the_grace() {
    as_each_user(|case| {
        let short = Duration::from_millis(200);
        for (actions, grace, end) in [
            ("say now say late", Duration::MAX, End::Signalled(SIGTERM)),
            ("catch-term say now wait", Duration::MAX, End::Exited(0)),
            ("ignore-term say now wait", short, End::Signalled(SIGKILL)),
        ] {
            case.scheduled(
                Effect::Signal {
                    signal: SIGTERM,
                    grace,
                },
                when(When::Line("now".into())),
            );
            let evidence = case.sh(&format!("exec ./do {actions}"));
            assert_eq!(
                (evidence.end, evidence.texts(), evidence.met()),
                (end, vec!["now"], (1, 0))
            );
            assert_eq!(
                evidence.named("do").ended_by,
                Some(Sender::Fault(FaultId(0)))
            );
            assert!(grace != short || evidence.duration >= short);
        }
    });
}

#[test]
fn one_rank_vanishes_after_a_time_and_the_shell_around_the_launcher_stays() {
    let mut case = Case::new();
    install_launcher(&case);
    let time = Duration::from_millis(1500);
    case.scheduled(
        Effect::Vanish,
        Schedule {
            when: Some(When::Time(time)),
            ..in_rank(0)
        },
    );
    let evidence = case.sh("./mpiexec.hydra 2 sh -c '[ $PMI_RANK = 1 ] || ./do wait'; exit 6");
    assert_eq!(evidence.end, End::Exited(6));
    assert_eq!(
        evidence.named("do").ended_by,
        Some(Sender::Fault(FaultId(0)))
    );
    assert!(evidence.faults[0].first_hit.as_ref().unwrap().at >= time);
}

#[test]
fn unrelated_faults_are_rehearsed_at_once_and_each_counts_for_itself() {
    let mut case = Case::new();
    let path = || case.path("f");
    let effects = [
        Effect::ReadOnly { path: path() },
        Effect::HidePath { path: path() },
        Effect::NoLocks { path: path() },
        Effect::LimitSpace {
            path: path(),
            free: 0,
            errno: libc::ENOSPC,
        },
        Effect::Delay {
            path: path(),
            delay: None,
        },
        Effect::HideExecutables {
            names: vec!["do".into()],
        },
        Effect::HideLibrary {
            name: "libc".into(),
        },
        Effect::OutdateLibrary {
            name: "libc".into(),
        },
        Effect::UnknownUser,
        Effect::Vanish,
        failing_fsync(),
    ];
    let script = "./do create f write 5 flock fsync whoami";
    let healthy = case.bare(&format!("{script}; rm f"));
    let faults = effects
        .into_iter()
        .flat_map(|effect| case.fault(effect).job.faults.clone());
    (case.job.faults, case.job.rehearsal) = (faults.collect(), true);
    let evidence = case.sh(script);
    assert_eq!((evidence.end, case.stdout()), (End::Exited(0), healthy));
    assert!(
        evidence.faults.iter().all(|fault| fault.hits > 0),
        "{:#?}",
        evidence.faults
    );
}
