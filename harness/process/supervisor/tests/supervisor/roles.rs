use std::fs;

use shakedown_evidence::Role::{self, Helper, Launcher, Program, Wrapper};
use shakedown_evidence::{End, Evidence, Sender};
use shakedown_faults::Effect;

use crate::case::{Case, Inspect, as_each_user, functions};

/// `./mpiexec.hydra N COMMAND…` numbers its ranks as MPICH does. If rank 0 exits with 1, it
/// kills the others as MPICH does, with `SIGKILL` to their process groups.
pub fn install_launcher(case: &Case) {
    case.bare(
        r#"cat >mpiexec.hydra <<'END'
#!/bin/sh
count=$1; shift
uname >&- 2>&-
for rank in 0 1 2 3; do [ $rank = $count ] && break; PMI_RANK=$rank setsid "$@" & pids="$pids $!"; done
set -- $pids
wait $1; [ $? = 1 ] && shift && for pid; do kill -9 -$pid; done
wait
END
chmod +x mpiexec.hydra"#,
    );
}

fn roles(evidence: &Evidence) -> Vec<(&str, Role)> {
    evidence
        .processes
        .iter()
        .map(|it| (it.name.as_str(), it.role))
        .collect()
}

#[test]
fn the_program_is_found_through_wrappers_with_its_forks_and_without_its_helpers() {
    as_each_user(|case| {
        let evidence = case.sh("env A=1 timeout 100 ./do fork spawn 'exec /bin/true'; exit");
        let expected = [
            ("sh", Wrapper),
            ("timeout", Wrapper),
            ("do", Program),
            ("do", Program),
            ("true", Helper),
        ];
        assert_eq!(roles(&evidence), expected);
    });
}

#[test]
fn a_script_that_starts_nothing_else_is_the_program() {
    let mut case = Case::new();
    case.bare("printf '#!/usr/bin/env sh\\n(echo hello)\\n' >greet; chmod +x greet");
    let evidence = case.sh("./greet; exit");
    assert_eq!(
        roles(&evidence),
        [("sh", Wrapper), ("greet", Program), ("greet", Program)]
    );
    assert!(evidence.processes.iter().all(|it| it.shell));
}

#[test]
fn what_a_shell_wrote_before_it_became_the_program_stays_the_shells() {
    let evidence = Case::new().sh("echo read-only; exec ./do say own");
    let writers = evidence
        .lines
        .iter()
        .map(|line| evidence.processes[line.process].role);
    assert_eq!(writers.collect::<Vec<_>>(), [Wrapper, Program]);
}

#[test]
fn under_test_replaces_the_default_rule_for_the_program() {
    for name in ["solver", "./solver"] {
        let mut case = Case::new();
        case.bare("cp do solver");
        case.job.under_test = vec![name.into()];
        let evidence = case.sh("exec ./do spawn \"exec ./solver spawn 'exec /bin/true'\"");
        assert_eq!(
            roles(&evidence),
            [("do", Wrapper), ("solver", Program), ("true", Helper)]
        );
    }
}

#[test]
fn a_command_that_cannot_be_executed_ends_as_in_a_shell() {
    let mut case = Case::new();
    case.bare("echo 'echo $1' | tee plain >script; chmod +x script");
    for (command, code, line) in [
        ("absent", 127, "shakedown: absent: command not found"),
        ("./plain", 126, "shakedown: ./plain: Permission denied"),
        ("./script", 0, "argument"),
    ] {
        case.job.argv = vec![command.into(), "argument".into()];
        let evidence = case.run();
        assert_eq!(
            (evidence.end, evidence.texts()),
            (End::Exited(code), vec![line])
        );
    }
}

#[test]
fn ranks_that_a_launcher_kills_are_told_from_the_one_that_failed() {
    as_each_user(|case| {
        install_launcher(case);
        case.bare("mkfifo up");
        let evidence = case.sh("./mpiexec.hydra 2 sh -c '
             if [ $PMI_RANK = 0 ]; then read go <up; exec ./do exit 1; fi; ./do say go wait >up'");
        assert_eq!(evidence.named("uname").role, Launcher);
        let programs = evidence.processes.iter().filter(|it| it.role == Program);
        let mut ends: Vec<_> = programs.map(|it| (it.rank, it.end, it.ended_by)).collect();
        ends.sort_by_key(|end| end.0);
        let bystander = (
            Some(1),
            End::Signalled(libc::SIGKILL),
            Some(Sender::Launcher),
        );
        assert_eq!(ends, [(Some(0), End::Exited(1), None), bystander]);
    });
}

#[test]
fn a_launcher_meets_no_fault() {
    let mut case = Case::new();
    install_launcher(&case);
    case.fault(Effect::HideExecutables {
        names: vec!["uname".into()],
    });
    let evidence = case.sh("./mpiexec.hydra 1 ./do say ran");
    assert_eq!((evidence.texts(), evidence.met()), (vec!["ran"], (0, 0)));
}

#[test]
fn under_open_mpi_a_crash_keeps_its_address_and_the_other_rank_is_a_bystander() {
    let mut case = Case::new();
    case.build("mpicc", "ranks.c", &["-g"]);
    let evidence = case.sh("mpiexec --oversubscribe -n 2 ./ranks crash");
    let rank = |number| {
        evidence
            .processes
            .iter()
            .find(|it| it.rank == Some(number))
            .unwrap()
    };
    let crash = rank(1).crash.as_ref().unwrap();
    assert_eq!((crash.signal, crash.address), (libc::SIGSEGV, Some(16)));
    assert_eq!(functions(&crash.backtrace)[..2], ["crash", "main"]);
    assert_eq!(
        (rank(0).ended_by, &rank(0).crash),
        (Some(Sender::Launcher), &None)
    );
    assert_eq!(evidence.named("mpiexec").role, Launcher);
}

#[test]
fn a_killed_open_mpi_leaves_no_shared_memory_behind() {
    let mut case = Case::new();
    case.build("mpicc", "ranks.c", &["-g"]);
    case.sh("mpiexec --oversubscribe -n 2 ./ranks kill-launcher");
    let segments = fs::read_to_string(case.path("maps")).unwrap();
    let segments: Vec<_> = segments
        .split_whitespace()
        .filter(|it| it.starts_with("/dev/shm/"))
        .collect();
    assert!(!segments.is_empty());
    assert!(
        segments.iter().all(|path| !fs::exists(path).unwrap()),
        "{segments:?}"
    );
}
