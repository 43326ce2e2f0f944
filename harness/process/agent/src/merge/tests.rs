use shakedown_evidence::{Crash, Frame};

use super::*;

const KILLED: End = End::Signalled(SIGKILL);
const ABORT: &str = "MPI_ABORT was invoked on rank 1";

fn launcher(code: i32) -> LauncherResult {
    LauncherResult {
        name: "srun".into(),
        faults: 1,
        end: End::Exited(code),
        duration: Duration::from_secs(9),
        ..LauncherResult::default()
    }
}

fn ended(rank: u32, end: End) -> Account {
    let evidence = Evidence {
        end,
        processes: vec![Process {
            end,
            ..Process::default()
        }],
        faults: vec![Encounters::default()],
        ..Evidence::default()
    };
    Account {
        rank,
        ranks: 2,
        host: format!("n{rank}"),
        complete: true,
        none_was_lost: end != End::Exited(0),
        missed: None,
        evidence,
    }
}

/// The account of an agent that was killed while its rank ran.
fn cut(rank: u32) -> Account {
    let mut account = Account {
        complete: false,
        none_was_lost: false,
        ..ended(rank, KILLED)
    };
    account.evidence.processes[0].ended_by = Some(Sender::Launcher);
    account
}

fn saying(mut account: Account, text: &str, second: u64) -> Account {
    let at = Duration::from_secs(second);
    account.evidence.lines.push(Line {
        text: text.into(),
        at,
        ..Line::default()
    });
    account
}

#[test]
fn lines_and_hits_keep_their_ranks() {
    let mut accounts = vec![
        saying(ended(0, End::Exited(1)), "late", 5),
        saying(cut(1), "early", 2),
    ];
    for (account, second) in accounts.iter_mut().zip([4, 1]) {
        let first_hit = Some(Encounter {
            at: Duration::from_secs(second),
            ..Encounter::default()
        });
        account.evidence.faults[0] = Encounters {
            hits: 2,
            first_hit,
            ..Encounters::default()
        };
    }
    let stderr = vec!["early".into(), "srun: error".into()];
    let whole = merge(
        LauncherResult {
            stderr,
            ..launcher(1)
        },
        accounts,
    );
    let rank = |id| {
        whole
            .processes
            .iter()
            .find(|process| process.id == id)
            .unwrap()
            .rank
    };
    let lines: Vec<_> = whole
        .lines
        .iter()
        .map(|line| (line.text.as_str(), rank(line.process)))
        .collect();
    assert_eq!(
        lines,
        [("early", Some(1)), ("late", Some(0)), ("srun: error", None)]
    );
    assert_eq!(whole.faults[0].hits, 4);
    assert_eq!(
        rank(whole.faults[0].first_hit.as_ref().unwrap().process),
        Some(1)
    );
    assert_eq!(whole.gaps, []);
}

#[test]
fn a_rank_that_is_ended_after_a_failure_is_a_bystander() {
    for end in [KILLED, End::Signalled(SIGTERM)] {
        let whole = merge(launcher(1), vec![ended(0, end), ended(1, End::Exited(1))]);
        assert_eq!(
            (whole.processes[1].ended_by, whole.processes[2].ended_by),
            (Some(Sender::Launcher), None)
        );
        assert_eq!(whole.gaps, []);
    }
}

#[test]
fn an_abort_explains_why_no_agent_finished() {
    let aborting = Account {
        none_was_lost: true,
        ..saying(cut(1), ABORT, 1)
    };
    assert_eq!(merge(launcher(137), vec![cut(0), aborting]).gaps, []);
    let told = LauncherResult {
        stderr: vec![ABORT.into()],
        ..launcher(1)
    };
    assert_eq!(merge(told, vec![cut(0), cut(1)]).gaps, []);
}

#[test]
fn a_failure_does_not_explain_an_agent_that_was_already_gone() {
    let unanswered = Account {
        none_was_lost: false,
        ..ended(1, End::Exited(1))
    };
    let missing_it_later = Account {
        missed: Some(0),
        ..ended(1, End::Exited(1))
    };
    for other in [unanswered, missing_it_later, saying(cut(1), ABORT, 1)] {
        let relayed = other.evidence.lines.iter().map(|line| line.text.clone());
        let launcher = LauncherResult {
            stderr: relayed.collect(),
            ..launcher(1)
        };
        let gaps = merge(launcher, vec![cut(0), other]).gaps;
        assert!(
            matches!(&gaps[..], [gap] if gap.what.contains("rank 0 on n0 was lost")),
            "{gaps:?}"
        );
    }
}

#[test]
fn a_lost_agent_is_a_gap() {
    let fine = |rank| ended(rank, End::Exited(0));
    let mut stuck = cut(0);
    stuck.evidence.timed_out = true;
    let stopped = || LauncherResult {
        was_stopped: true,
        ..launcher(137)
    };
    let cases = [
        (launcher(1), vec![], "no agent for rank 0"),
        (launcher(0), vec![fine(0)], "no agent for rank 1"),
        (launcher(0), vec![fine(0), cut(1)], "rank 1 on n1 was lost"),
        (
            launcher(0),
            vec![ended(0, End::Exited(1)), cut(1)],
            "rank 1 on n1 was lost",
        ),
        (
            launcher(137),
            vec![fine(0), cut(1)],
            "rank 1 on n1 was lost",
        ),
        (
            launcher(137),
            vec![ended(0, KILLED), cut(1)],
            "rank 1 on n1 was lost",
        ),
        (
            launcher(137),
            vec![ended(0, KILLED), ended(1, KILLED)],
            "rank 0 on n0 was lost",
        ),
        (stopped(), vec![stuck, cut(1)], "rank 1 on n1 was lost"),
        (
            stopped(),
            vec![ended(0, End::Exited(1)), cut(1)],
            "rank 1 on n1 was lost",
        ),
        (stopped(), vec![fine(0), fine(1)], "srun did not end"),
    ];
    for (launcher, accounts, words) in cases {
        let gaps = merge(launcher, accounts).gaps;
        assert!(
            matches!(&gaps[..], [gap] if gap.what.contains(words) && !gap.tolerable),
            "{words}: {gaps:?}"
        );
    }
}

#[test]
fn a_crash_with_a_backtrace_comes_before_a_simultaneous_one_without() {
    let crashed = |rank, backtrace| {
        let mut account = Account {
            complete: false,
            ..ended(rank, End::Signalled(11))
        };
        account.evidence.processes[0].crash = Some(Crash {
            signal: 11,
            address: None,
            backtrace,
        });
        account
    };
    let whole = merge(
        launcher(139),
        vec![crashed(0, vec![]), crashed(1, vec![Frame::default()])],
    );
    assert!(whole.processes[2].ended_at < whole.processes[1].ended_at && whole.gaps.is_empty());
}
