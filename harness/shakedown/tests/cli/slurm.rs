//! Scenarios, `lint` and `explain` under a real Slurm, which each test starts for itself.

use std::env::{join_paths, split_paths};
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::project::Project;
use crate::static_runtime;

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/slurm");
const SRUN: &str = "srun -K -p gpu -N 2 -n $RANKS";

testkit::tests_in_namespaces![
    mini_pic_meets_a_fault_in_one_rank_of_the_second_node,
    verdicts_are_those_of_one_machine,
    a_timeout_shows_where_ranks_wait_and_cancels_the_step,
    ctrl_c_cancels_the_step,
    ranks_on_two_nodes_share_one_private_copy,
    what_no_agent_saw_is_unsupported,
    agents_redirect_a_static_runtime,
    a_command_above_the_directives_sends_the_job_to_a_node_with_no_gpu,
];

/// Runs a script, which must succeed, beside the cluster. Returns its output.
fn on_cluster(project: &Project, more_programs: Option<&Path>, script: &str) -> String {
    let own = Path::new(env!("CARGO_BIN_EXE_shakedown")).parent();
    let folders = own.into_iter().chain(more_programs).map(Into::into);
    let path = join_paths(folders.chain(split_paths(&testkit::path()))).unwrap();
    let steps = testkit::compile("mpicc", format!("{FILES}/steps.c"), &["-g"]);
    let mut cluster = testkit::command(testkit::root().join("scripts/private-slurm"));
    cluster
        .args(["bash", "-euc", script])
        .current_dir(project.path(""));
    cluster
        .env("PATH", path)
        .env("TMPDIR", project.path("tmp"))
        .env("HOME", project.path("home"));
    cluster
        .env("STEPS", steps)
        .env("FILES", FILES)
        .env("SRUN", SRUN)
        .env("SHAKEDOWN_GPU", "virtual");
    testkit::succeed(&mut cluster)
}

fn json(project: &Project, file: &str) -> Value {
    serde_json::from_slice(&fs::read(project.path(file)).unwrap()).unwrap()
}

fn has_frame(backtrace: &Value, function: &str) -> bool {
    let mut frames = backtrace.as_array().unwrap().iter();
    frames.any(|frame| {
        frame["function"]
            .as_str()
            .is_some_and(|name| name.contains(function))
    })
}

fn mini_pic_meets_a_fault_in_one_rank_of_the_second_node() {
    let project = Project::new();
    let script = r#"
        export CACHE=$PWD/cache
        mini-pic --precompile 86 --cache-dir "$CACHE"
        shakedown run "$FILES/mini-pic.yaml" -j 1 --json out.json"#;
    on_cluster(&project, Some(&testkit::programs()), script);
    let results = json(&project, "out.json");
    let [guarded, unguarded] = &results["scenarios"].as_array().unwrap()[..] else {
        panic!("{results:#}");
    };
    assert_eq!(
        (&guarded["outcome"], &unguarded["outcome"]),
        (&"clear-error".into(), &"crash".into())
    );
    assert_eq!(unguarded["faults"][0]["first_hit"]["rank"], 3);
    assert!(
        has_frame(&unguarded["backtrace"], "mini_pic"),
        "{unguarded:#}"
    );
}

fn agents_redirect_a_static_runtime() {
    let project = Project::new();
    let scenario = format!(
        "{{ranks: 2, launcher: '{SRUN}', command: {}, faults: [no-gpu: {{rank: 1}}]}}",
        static_runtime::program(&[])
    );
    project.write("static.yaml", &scenario);
    let script = "shakedown run static.yaml --json out.json || test $? = 1";
    on_cluster(&project, None, script);
    let result = &json(&project, "out.json")["scenarios"][0];
    assert_eq!(result["outcome"], "wrong-result", "{result:#}");
    assert_eq!(result["faults"][0]["first_hit"]["rank"], 1);
}

fn verdicts_are_those_of_one_machine() {
    let project = Project::new();
    let script = r#"
        sed s/mpiexec/srun/ "$FILES/endings.yaml" >srun.yaml
        on_two_nodes() { salloc -p gpu -N 2 --ntasks-per-node 1 "$@"; }
        shakedown run -j 1 --json one.json "$FILES/endings.yaml"
        on_two_nodes shakedown run -j 1 --json srun.json srun.yaml
        on_two_nodes shakedown run -j 1 --json mpiexec.json "$FILES/endings.yaml" "#;
    on_cluster(&project, None, script);
    let gist = |file: &str| {
        let gist = |result: &Value| {
            let hit = &result["faults"][0]["first_hit"];
            let traced = (
                has_frame(&result["backtrace"], "give_up"),
                has_frame(&hit["backtrace"], "main"),
            );
            let said = (result["outcome"] == "clear-error").then_some(&result["message"]);
            format!(
                "{} {} {} {} {traced:?} {said:?}",
                result["name"], result["outcome"], hit["rank"], hit["call"]
            )
        };
        json(&project, file)["scenarios"]
            .as_array()
            .unwrap()
            .iter()
            .map(gist)
            .collect::<Vec<_>>()
    };
    assert_eq!(gist("one.json").len(), 5);
    assert_eq!(gist("srun.json"), gist("one.json"));
    assert_eq!(gist("mpiexec.json"), gist("one.json"));
}

fn a_timeout_shows_where_ranks_wait_and_cancels_the_step() {
    let project = Project::new();
    let script = r#"
        shakedown run --ranks 2 --launcher "$SRUN" --timeout 8s --expect hang --json out.json \
            --fault 'read-only-dir: {path: steps.txt, rank: 1}' -- "$STEPS" wait >&2
        squeue --noheader --states RUNNING"#;
    assert_eq!(on_cluster(&project, None, script), "");
    let waiting = json(&project, "out.json")["scenarios"][0]["waiting"].take();
    let in_main = waiting
        .as_array()
        .unwrap()
        .iter()
        .filter(|thread| has_frame(&thread["backtrace"], "main"));
    assert_eq!(in_main.count(), 2, "{waiting:#}");
}

fn ctrl_c_cancels_the_step() {
    let project = Project::new();
    let script = r#"
        mkfifo started
        shakedown run --ranks 2 --launcher "$SRUN" --fault read-only-dir -- \
            sh -c "[ \$SLURM_PROCID = 0 ] || echo \$\$ >$PWD/started; exec sleep 600" &
        rank=$(timeout 120 cat started)
        kill -INT $!
        wait $! || echo "status $?"
        squeue --noheader --states RUNNING
        timeout 60 tail --pid "$rank" -s 0.1 -f /dev/null"#;
    assert_eq!(on_cluster(&project, None, script), "status 130\n");
    assert_eq!(project.leftovers(), 0);
}

fn what_no_agent_saw_is_unsupported() {
    let project = Project::new();
    let script = r#"
        judge() { shakedown run --json "$@" || test $? = 3; }
        judge lost.json --ranks 2 --launcher "$SRUN" --fault 'device-ordinal: {rank: 1}' -- \
            sh -c '[ $DEVICE_ORDINAL = 0 ] || { echo invalid device ordinal; kill -KILL $PPID; sleep 60; }'
        judge beside.json --ranks 2 --launcher "${SRUN/-K/-K0 --mpi=none}" --timeout 5s --fault device-ordinal -- \
            sh -c '[ $DEVICE_ORDINAL = 0 ] || { [ $SLURM_PROCID = 1 ] && kill -KILL $PPID; sleep 1; echo invalid device ordinal; exit 1; }'
        judge refused.json --ranks 2 --launcher 'srun -p none -n $RANKS' --fault read-only-dir -- true
        judge inside.json --fault read-only-dir -- srun true"#;
    on_cluster(&project, None, script);
    let cases = [
        ("lost.json", "was lost"),
        ("beside.json", "rank 1 on n2 was lost"),
        ("refused.json", "invalid partition"),
        ("inside.json", "`launcher: srun`"),
    ];
    for (file, words) in cases {
        let result = &json(&project, file)["scenarios"][0];
        assert_eq!(result["outcome"], "unsupported");
        assert!(
            result["reason"].as_str().unwrap().contains(words),
            "{result:#}"
        );
    }
}

/// Incident E1.
fn a_command_above_the_directives_sends_the_job_to_a_node_with_no_gpu() {
    let project = Project::new();
    let (command, directives) = (
        "source ./profile\n",
        "#SBATCH -p gpu\n#SBATCH --gres=gpu:1\n",
    );
    // The cluster's GPUs are pretend ones, so the virtual GPU stands in wherever Slurm gives one.
    let body = r#"echo "on $SLURMD_NODENAME"
        [ -n "$CUDA_VISIBLE_DEVICES" ] || set -- --fault no-gpu
        shakedown exec "$@" -- mini-solver --poisson 4 --unguarded"#;
    project.write("profile", "").write(
        "site.sh",
        "#!/bin/sh\n#SBATCH -J a\n#SBATCH -t 1000:00:00\ntrue\n",
    );
    project.write(
        "wrong.sh",
        &format!("#!/bin/bash\n{command}{directives}{body}"),
    );
    project.write(
        "right.sh",
        &format!("#!/bin/bash\n{directives}{command}{body}"),
    );
    let script = r#"
        for job in wrong right; do sbatch -o $job.log $job.sh; done
        while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done
        for job in wrong right site; do shakedown lint --test-only $job.sh --json $job.json || test $? = 1; done"#;
    on_cluster(&project, Some(&testkit::programs()), script);

    let log = |name| fs::read_to_string(project.path(name)).unwrap();
    assert!(log("wrong.log").starts_with("on c1") && log("right.log").starts_with("on n"));
    assert_eq!(
        project.run("explain wrong.log --json -").json()["cause"],
        "no-gpu",
        "{}",
        log("wrong.log")
    );
    assert_eq!(
        project.run("explain right.log").code,
        Some(0),
        "{}",
        log("right.log")
    );
    let finding = |file| json(&project, file)["findings"][0].clone();
    assert_eq!(
        finding("wrong.json")["fix"],
        format!("{directives}{command}").trim_end()
    );
    assert_eq!(finding("right.json"), Value::Null);
    assert_eq!(
        (&finding("site.json")["rule"], &finding("site.json")["line"]),
        (&"refused-by-site".into(), &3.into())
    );
}

fn ranks_on_two_nodes_share_one_private_copy() {
    let project = Project::new();
    let rank = "
        echo $SLURM_PROCID >>log || exit; : >/dev/shm/segment
        until [ $(wc -l <log) -ge 3 ]; do sleep 0.1; done
        echo done >result$SLURM_PROCID";
    project.write("log", "precious\n").write("rank.sh", rank);
    let script = r#"
        shakedown run --fault disk-full --ranks 2 --launcher "$SRUN" --json out.json \
            --setup 'touch made' -- sh -c 'test -f made && . ./rank.sh' >&2 || true
        cat log; ls made result* /dev/shm/segment 2>&- || true"#;
    assert_eq!(on_cluster(&project, None, script), "precious\n");
    let result = &json(&project, "out.json")["scenarios"][0];
    assert!(result["faults"][0]["hits"].as_u64() > Some(0), "{result:#}");
}
