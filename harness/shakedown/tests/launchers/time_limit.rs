//! `wall-time` against a real Slurm. `scancel` ends a job as its time limit does, and needs no minute.

use std::fs;

use crate::folder::{Folder, mpi};

testkit::tests_in_namespaces![a_slow_checkpoint_is_saved_exactly_where_slurm_lets_it_be];

fn a_slow_checkpoint_is_saved_exactly_where_slurm_lets_it_be() {
    let ([_, program], folder) = (mpi(None, "checkpoint.c"), Folder::new());
    folder.run_beside_slurm(&format!(
        r#"export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
        export program='{program} 5' two_nodes='-p gpu -N 2 --ntasks-per-node 1'
        real() {{
            job=$(ENDLESS=1 sbatch --parsable -o "$1.log" $two_nodes --wrap "$2")
            until grep -qs computing "$1.log"; do test -n "$(squeue -h -j "$job")"; sleep 0.1; done
            scancel "$job"
            while [ -n "$(squeue -h -j "$job")" ]; do sleep 0.1; done
        }}
        real mpiexec "exec mpiexec -n 2 $program" &
        real srun "srun -n 2 $program" &
        wait
        warn() {{ judge "$1.json" --ranks 2 --fault 'wall-time: {{when: {{line: computing}}, grace: 60s}}' "${{@:2}}" -- $program; }}
        export -f judge warn
        warn mpiexec &
        salloc -Q $two_nodes bash -c 'warn agents' &
        salloc -Q $two_nodes bash -c 'warn srun --launcher srun' &
        wait"#
    ));
    for (launcher, real, is_saved) in [
        ("mpiexec", "mpiexec", false),
        ("agents", "mpiexec", false),
        ("srun", "srun", true),
    ] {
        let log = fs::read_to_string(folder.path(&format!("{real}.log"))).unwrap();
        assert!(log.contains("computing"), "{log}");
        assert_eq!(log.contains("the state is saved"), is_saved, "{log}");
        let outcome = if is_saved { "clear-error" } else { "killed" };
        folder.expect(&format!("{launcher}.json"), outcome);
    }
}
