//! Holds `lint` to the real `sbatch` and `srun`, on generated scripts.

use std::collections::BTreeSet;
use std::fs;

use crate::{check, rules};

/// Options, and values that Slurm takes for them. The mistakes are made from these.
const GOOD: &[(&str, &[&str])] = &[
    ("mem mem-per-cpu tmp", &["100", "1G", "100mb"]),
    (
        "time time-min delay-boot",
        &["5", "5:30", "0-0:10:00", "unlimited"],
    ),
    (
        "ntasks cpus-per-task ntasks-per-node cpus-per-gpu mincpus threads-per-core",
        &["1"],
    ),
    (
        "ntasks-per-core ntasks-per-socket cores-per-socket sockets-per-node",
        &["1"],
    ),
    ("core-spec thread-spec wait-all-nodes nice priority", &["1"]),
    ("nodes", &["1", "1-2"]),
    ("switches", &["1@10"]),
    ("array", &["3", "1-10", "1-9:2", "1,3,5-7%2"]),
    (
        "dependency",
        &["singleton", "afterany:77", "after:77+5,after:78_1"],
    ),
    ("signal", &["USR1", "B:SIGTERM@60", "10@5"]),
    (
        "begin",
        &["16:00", "now+1hour", "2035-01-20T12:34:00", "tomorrow"],
    ),
    ("mail-type", &["END", "begin,fail"]),
    ("gres", &["gpu", "gpu:2"]),
    ("gpus gpus-per-node", &["2"]),
    ("gres-flags", &["enforce-binding"]),
    ("gpu-bind", &["closest", "single:1", "verbose,map_gpu:0,1"]),
    ("gpu-freq", &["high", "memory=900,verbose"]),
    ("cpu-freq", &["high", "1000-2000:ondemand"]),
    ("mem-bind", &["local", "verbose,map_mem:0,1"]),
    ("distribution", &["block", "cyclic:block,pack", "plane=1"]),
    ("extra-node-info", &["1", "1:1:1"]),
    ("hint", &["nomultithread"]),
    ("exclusive", &["user"]),
    ("no-kill", &["off"]),
    ("kill-on-invalid-dep", &["yes"]),
    ("open-mode", &["append"]),
    ("get-user-env", &["10L"]),
    ("profile", &["task"]),
    ("acctg-freq", &["task=30"]),
];

/// This Slurm refuses these. Later releases take lists of nodes, and a site names its resources.
const TAKEN_ELSEWHERE: [&str; 3] = ["--nodes=1,2", "--gres=true", "--gres=two"];

/// With these, `sbatch` refuses what another site may take, so lint may or may not object.
const REASONS_OF_THE_SITE: [&str; 7] = [
    "Requested node configuration is not available",
    "More processors requested than permitted",
    "Memory specification can not be satisfied",
    "Temporary disk specification can not be satisfied",
    "Requested time limit is invalid",
    "Invalid time-min specification (exceeds",
    "Node count specification invalid",
];

/// The value itself, and the slips that people make in typing one.
fn slips(value: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::from([value, "0", "two", "true"].map(String::from));
    all.extend([".5", "x", ",", "s"].map(|end| format!("{value}{end}")));
    all.extend([format!("-{value}"), value.to_uppercase()]);
    let separators = [':', '-', ',', '@', '='];
    for (at, _) in value.match_indices(separators) {
        let (before, after) = (&value[..at], &value[at + 1..]);
        all.extend(separators.map(|other| format!("{before}{other}{after}")));
        all.extend([format!("{before}{after}"), format!("{before};{after}")]);
    }
    all
}

/// Runs a shell script beside the private Slurm, in a folder of numbered batch scripts, and returns
/// what it wrote to each one's `.log`.
fn ask_slurm(scripts: &[String], question: &str) -> Vec<String> {
    let dir = tempfile::tempdir().unwrap();
    let file = |index: usize, ending: &str| dir.path().join(format!("{index}.{ending}"));
    for (index, script) in scripts.iter().enumerate() {
        fs::write(file(index, "sh"), script).unwrap();
    }
    let mut slurm = testkit::command(testkit::root().join("scripts/private-slurm"));
    let each = format!("for s in *.sh; do {{ {question}; }} >$s.log 2>&1; done; true");
    testkit::succeed(slurm.args(["sh", "-c", &each]).current_dir(&dir));
    let log = |index| fs::read_to_string(file(index, "sh.log")).unwrap();
    (0..scripts.len()).map(log).collect()
}

fn disagreements_with_sbatch(directives: &[String]) -> String {
    let script = |directive| format!("#!/bin/sh\n#SBATCH -p gpu {directive}\ntrue\n");
    let scripts = Vec::from_iter(directives.iter().map(script));
    let logs = ask_slurm(&scripts, "sbatch --test-only $s || echo REFUSED");
    let (mut refusals, mut undecided, mut wrong) = (0, 0, String::new());
    for ((directive, script), log) in directives.iter().zip(&scripts).zip(&logs) {
        if REASONS_OF_THE_SITE.iter().any(|it| log.contains(it)) {
            undecided += 1;
            continue;
        }
        let is_refused = log.contains("REFUSED") && !TAKEN_ELSEWHERE.contains(&directive.as_str());
        refusals += usize::from(is_refused);
        let found = rules(&check(script));
        if is_refused == (found == "ok") {
            wrong += &format!("{directive}: {found}, and sbatch says {log:?}\n");
        }
    }
    let all = scripts.len();
    println!("of {all}, sbatch refused {refusals}, and {undecided} more for the site's reasons");
    assert!(0 < refusals && refusals + undecided < all && undecided < all / 2);
    wrong
}

#[test]
fn a_value_is_a_finding_just_when_sbatch_refuses_it() {
    let mut directives = BTreeSet::new();
    for (options, values) in GOOD {
        for option in options.split(' ') {
            let values = values.iter().flat_map(|value| slips(value));
            directives.extend(values.map(|value| format!("--{option}={value}")));
        }
    }
    let wrong = disagreements_with_sbatch(&Vec::from_iter(directives));
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_pair_of_options_is_a_finding_just_when_sbatch_refuses_it() {
    let options = "--mem=10 --mem-per-cpu=10 --mem-per-gpu=10 --cpus-per-task=1 --cpus-per-gpu=1 \
        --gpus-per-task=1 --ntasks-per-gpu=1 --ntasks-per-node=1 --exclusive --oversubscribe \
        --core-spec=1 --thread-spec=1 --hint=nomultithread --threads-per-core=1";
    let options = Vec::from_iter(options.split_whitespace());
    let pairs = options.iter().enumerate().flat_map(|(index, one)| {
        let pair = move |other| format!("--gpus=1 {one} {other}");
        options[..index].iter().map(pair)
    });
    let wrong = disagreements_with_sbatch(&Vec::from_iter(pairs));
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_launch_is_a_finding_just_when_srun_refuses_it() {
    let headers = [
        "-N1 -n2",
        "-N1 -n1 -c4",
        "-N2 -n2",
        "-N2 --ntasks-per-node=2",
        "-n1",
    ];
    let launches = [
        "-n1",
        "-n 2",
        "--ntasks=3",
        "-n5",
        "-n1 -c2",
        "-n2 -c 2",
        "-n1 --cpus-per-task=5",
        "-N1 -n1",
        "-N2",
        "--nodes=3",
        "-N2 -n2",
        "-N3 -n3",
        "-O -n5",
    ];
    let script = |header, body| format!("#!/bin/sh\n#SBATCH -p gpu {header}\n{body}\n");
    let all = launches.map(|it| format!("srun --mpi=none {it} true 2>&-; echo $?"));
    let scripts = headers.map(|header| script(header, all.join("\n")));
    let logs = ask_slurm(
        &scripts,
        "sbatch -Q -o $s.out $s; while squeue -h | grep -q .; do sleep 0.2; done; cat $s.out",
    );
    let mut wrong = String::new();
    for (header, log) in headers.iter().zip(&logs) {
        assert_eq!(log.lines().count(), launches.len(), "{log}");
        for (launch, status) in launches.iter().zip(log.lines()) {
            let found = rules(&check(script(header, format!("srun {launch} ./a"))));
            if (status == "0") != (found == "ok") {
                wrong += &format!("{header}: srun {launch}: {found}, and it exits {status}\n");
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
