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
fn thread_stacks_do_not_count() {
    as_each_user(|case| {
        // Only a cgroup charges shared memory.
        for (measure, shared) in [(Allocated, "share 32"), (ResidentPerRank, "")] {
            let script = format!("./do deep-threads 32 {shared} take 8 say done");
            let evidence = limited(case, 16, measure).sh(&script);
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
fn shared_memory_is_charged_once_whether_it_is_mapped_or_not() {
    as_each_user(|case| {
        let file = format!("/dev/shm/charged-{}", std::process::id());
        for script in [
            "./do share 20".into(),
            "./do share 20 fork fork spawn true".into(),
            format!("head -c 20M /dev/zero >{file}; rm {file}"),
        ] {
            let evidence = limited(case, 30, ResidentPerRank).sh(&script);
            assert_eq!(evidence.met().0, 0, "{script}");
            let peak = evidence.peak_memory.resident_per_rank;
            assert!(peak.abs_diff(20 * MIB) < MIB, "{script}: {peak}");
        }
        let evidence = limited(case, 16, ResidentPerRank).sh("./do share 20");
        assert_eq!(killed(&evidence), 1);
    });
}

#[test]
fn only_the_largest_process_is_killed() {
    let evidence = limited(&mut Case::new(), 16, ResidentPerRank)
        .sh("./do take 4 spawn 'exec ./do take 20' say survived");
    assert_eq!(evidence.texts(), ["9", "survived"]);
    assert_eq!(killed(&evidence), 1);
}

#[test]
fn shells_and_the_loader_are_never_refused() {
    let bytes = 4096;
    let measure = Allocated;
    let mut case = Case::new();
    let evidence = case
        .fault(Effect::MemoryLimit { bytes, measure })
        .sh("text=$(printf %0999999d 0); ./do count");
    assert_eq!((evidence.end, evidence.texts().len()), (End::Exited(0), 1));
    assert_eq!(
        evidence.process(evidence.first_hit().unwrap().process),
        Some(evidence.named("do"))
    );
}

#[test]
fn a_program_can_learn_its_memory_limit_in_three_ways() {
    as_each_user(|case| {
        for (measure, flag) in [(Allocated, "-d"), (ResidentPerRank, "-m")] {
            let evidence = limited(case, 64, measure).sh(&format!(
                "echo $SLURM_MEM_PER_NODE; ulimit -H {flag}; read group </proc/self/cgroup
                 cd /sys/fs/cgroup/${{group#0::}}; cat ../memory.max ../../../memory.max"
            ));
            assert_eq!(evidence.texts(), ["64", "65536", "67108864", "67108864"]);
            assert_eq!((evidence.met(), evidence.faults[0].inquiries), ((0, 4), 3));
        }
    });
}

#[test]
fn neither_the_tasks_cgroup_nor_the_root_has_the_limit() {
    let evidence = limited(&mut Case::new(), 64, ResidentPerRank).sh(
        "read group </proc/self/cgroup; cat /sys/fs/cgroup/${group#0::}/memory.max
         cd /sys/fs; cat cgroup/memory.max cgroup/memory/memory.limit_in_bytes 2>&- || echo absent
         stat -fc %T cgroup; grep -c ' /sys/fs/cgroup' /proc/self/mountinfo",
    );
    assert_eq!(evidence.texts(), ["max", "absent", "cgroup2fs", "1"]);
    assert_eq!(evidence.faults[0].inquiries, 0);
}

#[test]
fn memory_by_the_cpu_sets_only_its_own_variable() {
    let (mut case, bytes, measure) = (Case::new(), 64 * MIB, ResidentPerRank);
    (case.job.env).insert("SLURM_MEM_PER_NODE".into(), "9999".into());
    let evidence = case
        .fault(Effect::MemoryLimitPerCpu { bytes, measure })
        .sh("./do getenv SLURM_MEM_PER_NODE getenv SLURM_MEM_PER_CPU getenv SLURM_CPUS_ON_NODE");
    assert_eq!(evidence.texts(), ["unset", "64", "1"]);
}
