//! A job's `ulimit`, held to the kernel's own.

use shakedown_faults::{Effect, Resource, Schedule};

use crate::case::{Case, Inspect, as_each_user};
use crate::roles::install_launcher;

/// Checks what the specimen prints after its questions, with the fault and for an ordinary user
/// with the real limit. `wrapper` goes before the latter.
fn check(resource: Resource, (flag, limit): (&str, u64), wrapper: &str, results: &str, hits: u64) {
    let (half, quarter) = (limit / 2, limit / 4);
    let asked = format!("{limit}/{limit} {limit}/{limit} EPERM EINVAL 0 EPERM {quarter}/{half}");
    let expected = format!("{asked} {results}");
    as_each_user(|case| {
        case.build("cc", "limits.c", &["-pthread"]);
        case.fault(Effect::ResourceLimit { resource, limit });
        let evidence = case.sh(&format!("exec ./limits {flag}"));
        assert_eq!(evidence.texts().join(" "), expected);
        assert_eq!(evidence.met().0, hits);
        if !case.is_root() {
            let real = format!("{wrapper} prlimit --{flag}={limit} ./limits {flag} || echo $?");
            let status = match evidence.end {
                shakedown_evidence::End::Signalled(signal) => format!(" {}", 128 + signal),
                shakedown_evidence::End::Exited(_) => String::new(),
            };
            let real = case.bare(&real).replace('\n', " ");
            assert_eq!(real.trim(), expected.clone() + &status);
        }
    });
}

#[test]
fn locked_memory_is_limited_as_by_the_kernel() {
    let results = "0 0 ENOMEM EAGAIN 0 ENOMEM 0 EAGAIN 0";
    check(Resource::LockedMemory, ("memlock", 65536), "", results, 4);
}

#[test]
fn open_files_are_limited_as_by_the_kernel() {
    let results = "EMFILE 15 EMFILE EMFILE EMFILE";
    check(Resource::OpenFiles, ("nofile", 16), "", results, 4);
}

#[test]
fn the_stack_is_limited_as_by_the_kernel() {
    check(Resource::Stack, ("stack", 1 << 20), "", "524288", 1);
}

#[test]
fn a_files_size_is_limited_as_by_the_kernel() {
    let results = "3072 1024 EFBIG EFBIG EFBIG";
    check(Resource::FileSize, ("fsize", 4096), "", results, 5);
}

testkit::tests_in_namespaces!(processes_are_limited_as_by_the_kernel);

/// In a namespace of its own, the user has no other process.
fn processes_are_limited_as_by_the_kernel() {
    let results = "EAGAIN 7 EAGAIN";
    check(
        Resource::Processes,
        ("nproc", 8),
        "unshare --user",
        results,
        2,
    );
}

#[test]
fn a_limit_on_one_rank_is_lifted_for_the_launcher_and_the_others() {
    as_each_user(|case| {
        install_launcher(case);
        let usual = case.bare("ulimit -n");
        let (resource, limit) = (Resource::OpenFiles, 32);
        let schedule = Schedule {
            ranks: Some(vec![0]),
            ..Schedule::default()
        };
        case.scheduled(Effect::ResourceLimit { resource, limit }, schedule);
        case.sh("./mpiexec.hydra 2 sh -c 'ulimit -n >$PMI_RANK'; cat 0 1");
        assert_eq!(case.stdout(), format!("32\n{usual}"));
    });
}

#[test]
fn a_rehearsal_counts_what_each_limit_would_refuse() {
    let mut case = Case::new();
    case.job.rehearsal = true;
    for (resource, limit, script) in [
        (Resource::OpenFiles, 6, "./do dup 1 dup 1 dup 1 dup 1"),
        (Resource::Processes, 4, "./do threads 4"),
        (Resource::Stack, 65536, "./do exit-deep"),
        (Resource::FileSize, 100, "./do create f write 101"),
    ] {
        let mut hits = |limit| {
            case.fault(Effect::ResourceLimit { resource, limit });
            case.sh(script).met().0
        };
        assert!(hits(limit) > 0 && hits(limit * 4) == 0, "{resource:?}");
    }
}
