//! Each launcher gives the same ranks and verdicts alone, and in a job of one node or of two.

use serde_json::{Value, json};

use crate::folder::{FILES, Folder, installed, mpi};

testkit::tests_in_namespaces![open_mpi_4, open_mpi_5, mpich, torchrun];

fn open_mpi_4() {
    check_mpi(None, "");
}

fn open_mpi_5() {
    check_mpi(Some("openmpi5"), "");
}

fn mpich() {
    // MPICH refuses to start if `srun` offers it PMIx beside Hydra's own PMI.
    check_mpi(Some("mpich"), "export SLURM_MPI_TYPE=none");
}

fn torchrun() {
    let launcher = format!("{}/bin/torchrun", installed("torch"));
    check(&launcher, &format!("{FILES}/ranks.py"), "");
}

fn check_mpi(name: Option<&str>, prelude: &str) {
    let [launcher, program] = mpi(name, "ranks.c");
    let without_network = format!(
        "judge down.json --ranks 2 --launcher {launcher} --fault mpi-transport -- {program}"
    );
    let folder = check(
        &launcher,
        &program,
        &format!("{prelude}\n{without_network}"),
    );
    folder.expect("down.json", "clear-error");
}

fn check(launcher: &str, program: &str, prelude: &str) -> Folder {
    let folder = Folder::new();
    // `srun --mpi=pmi2 --pty bash` leaves the first number behind, and Kubernetes the second.
    folder.run_beside_slurm(&format!(
        r#"{prelude}
        in_job() {{ sbatch -Q -o "$1.log" "${{@:2}}" "$FILES/matrix.sh" "$1" {launcher} {program}; }}
        in_job one -n 2
        in_job two -p gpu -N 2 --ntasks-per-node 1
        PMI_RANK=0 RANK=0 "$FILES/matrix.sh" alone {launcher} {program} >&2
        while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done
        cat one.log two.log >&2
        test -s one/exec.json -a -s two/exec.json"#
    ));
    for place in ["alone", "one", "two"] {
        let report = folder.json(&format!("{place}/run.json"));
        let gist = |it: &Value| json!([it["outcome"], it["faults"][0]["first_hit"]["rank"]]);
        let gists = Vec::from_iter(report["scenarios"].as_array().unwrap().iter().map(gist));
        assert_eq!(
            gists,
            [json!(["crash", 0]), json!(["clear-error", 1])],
            "{place}: {report:#}"
        );
        // Under `exec`, only rank 1 is given the ordinal 1.
        for file in ["rank-with-0", "rank-with-1"] {
            assert!(folder.path(place).join(file).exists(), "{place}: {file}");
        }
    }
    folder
}

#[test]
fn a_job_that_never_needs_the_network_has_not_recovered_from_its_loss() {
    let ([_, program], folder) = (mpi(None, "ranks.c"), Folder::new());
    folder.run(&format!(
        "judge out.json --ranks 2 --fault mpi-transport -- env OMPI_MCA_pml=ob1 {program}"
    ));
    folder.expect("out.json", "not-triggered");
}

#[test]
fn exec_refuses_a_rank_that_it_will_not_start() {
    let script = "shakedown exec --ranks 2 --fault 'no-gpu: {rank: 2}' -- true 2>&1 || echo $?";
    let said = Folder::new().run(script);
    assert!(
        said.contains("there is no rank 2") && said.ends_with("125\n"),
        "{said}"
    );
}
