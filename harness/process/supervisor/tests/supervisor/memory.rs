use shakedown_evidence::{End, Evidence, Sender};
use shakedown_faults::Effect;
use shakedown_faults::MemoryMeasure::{self, Allocated, ResidentPerNode, ResidentPerRank};
use shakedown_wire::FaultId;

use crate::case::{Case, Inspect, MIB, as_each_user, functions};
use crate::roles::install_launcher;

fn limited(case: &mut Case, mebibytes: u64, measure: MemoryMeasure) -> &mut Case {
    let bytes = mebibytes * MIB;
    case.fault(Effect::MemoryLimit { bytes, measure })
}

fn killed(evidence: &Evidence) -> usize {
    let processes = evidence.processes.iter();
    processes
        .filter(|it| it.ended_by == Some(Sender::Fault(FaultId(0))))
        .count()
}

#[test]
fn allocations_fail_as_under_a_real_data_limit() {
    as_each_user(|case| {
        for actions in [
            "count",
            "take 1 grow 30 grow 50",
            "reserve 500 commit 30 commit 30 commit 50",
        ] {
            let real = case.bare(&format!("ulimit -d 40960; ./do {actions}"));
            let evidence = limited(case, 40, Allocated).sh(&format!("./do {actions}"));
            assert_eq!(case.stdout(), real, "{actions}");
            let hit = evidence.faults[0].first_hit.as_ref().unwrap();
            assert!(functions(&hit.backtrace).contains(&"main"));
        }
    });
}

#[test]
fn thread_stacks_and_shared_maps_do_not_count() {
    as_each_user(|case| {
        for measure in [Allocated, ResidentPerRank] {
            let evidence =
                limited(case, 16, measure).sh("./do deep-threads 32 share 32 take 8 say done");
            assert_eq!((evidence.texts(), evidence.met().0), (vec!["done"], 0));
            assert_eq!(evidence.peak_memory.by(measure) / MIB, 8, "{measure:?}");
        }
        let evidence = limited(case, 16, Allocated).sh("./do threads 32 thread-count");
        assert_eq!(evidence.texts(), ["15"]);
    });
}

#[test]
fn a_short_spike_is_measured_and_killed() {
    as_each_user(|case| {
        for actions in ["take 3", "take 3 free say survived"] {
            let evidence = limited(case, 2, ResidentPerRank).sh(&format!("exec ./do {actions}"));
            assert_eq!(
                (evidence.end, evidence.texts()),
                (End::Signalled(libc::SIGKILL), vec![])
            );
            assert_eq!((killed(&evidence), evidence.met().0), (1, 1));
        }
    });
}

#[test]
fn a_rehearsal_measures_every_way_at_once_and_changes_nothing() {
    let mut case = Case::new();
    let mut faults = Vec::new();
    for measure in [Allocated, ResidentPerRank, ResidentPerNode] {
        faults.append(&mut limited(&mut case, 4, measure).job.faults);
    }
    (case.job.faults, case.job.rehearsal) = (faults, true);
    let evidence = case.sh("./do take 8 free getenv SLURM_MEM_PER_NODE");
    assert_eq!(
        (evidence.end, evidence.texts()),
        (End::Exited(0), vec!["unset"])
    );
    for (fault, measure) in
        evidence
            .faults
            .iter()
            .zip([Allocated, ResidentPerRank, ResidentPerNode])
    {
        assert!(fault.hits > 0);
        assert_eq!(evidence.peak_memory.by(measure) / MIB, 8, "{measure:?}");
    }
}

#[test]
fn pages_that_forks_share_count_once() {
    let evidence =
        limited(&mut Case::new(), 30, ResidentPerRank).sh("./do take 20 fork fork spawn true");
    assert_eq!((evidence.end, evidence.met().0), (End::Exited(0), 0));
    assert_eq!(evidence.peak_memory.resident_per_rank / MIB, 20);
}

#[test]
fn a_nodes_limit_sums_its_ranks_and_kills_the_largest() {
    let mut case = Case::new();
    install_launcher(&case);
    case.bare("mkfifo ready");
    // Rank 1 starts once rank 0 has its memory, and then ends it.
    let script = "./mpiexec.hydra 2 sh -c '
        if [ $PMI_RANK = 0 ]; then exec ./do take 20 say $$ wait >ready; fi
        read first <ready; ./do take 15; kill $first'";
    assert_eq!(
        killed(&limited(&mut case, 30, ResidentPerRank).sh(script)),
        0
    );
    let evidence = limited(&mut case, 30, ResidentPerNode).sh(script);
    let victim = evidence
        .processes
        .iter()
        .find(|it| it.ended_by == Some(Sender::Fault(FaultId(0))));
    assert_eq!((killed(&evidence), victim.unwrap().rank), (1, Some(0)));
}

#[test]
fn a_program_can_learn_its_memory_limit_in_three_ways() {
    as_each_user(|case| {
        for (measure, flag) in [(Allocated, "-d"), (ResidentPerRank, "-m")] {
            let evidence = limited(case, 64, measure).sh(&format!(
                "echo $SLURM_MEM_PER_NODE; ulimit -H {flag}; cd /sys/fs
                 cat cgroup/job/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes"
            ));
            assert_eq!(evidence.texts(), ["64", "65536", "67108864", "67108864"]);
            assert_eq!((evidence.met(), evidence.faults[0].inquiries), ((0, 4), 3));
        }
    });
}
