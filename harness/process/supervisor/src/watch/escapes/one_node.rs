//! Keeps a launcher from starting its ranks through `srun`, in a Slurm job that has only this node.

use std::fs;

use shakedown_tracer::Startup;

/// Hydra starts its proxy through `srun` even on its own node, and Open MPI does if Slurm has
/// another name for that.
const LOCAL_LAUNCH: [(&str, &str); 5] = [
    ("HYDRA_BOOTSTRAP", "fork"),
    ("HYDRA_LAUNCHER", "fork"),
    ("I_MPI_HYDRA_BOOTSTRAP", "fork"),
    ("OMPI_MCA_plm", "^slurm"),
    ("PRTE_MCA_plm", "^slurm"),
];

/// Slurm 23.11 and later set these to options of `srun`.
const FOR_SRUN: [&str; 2] = [
    "HYDRA_LAUNCHER_EXTRA_ARGS",
    "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS",
];

/// Open MPI would take a node of another name for another host, so it learns only of the slots.
const WITHOUT_NAMES: [[&str; 2]; 2] = [
    ["OMPI_MCA_ras", "OMPI_MCA_orte_set_default_slots"],
    ["PRTE_MCA_ras", "PRTE_MCA_prte_set_default_slots"],
];

pub fn keep_local(launcher: &mut Startup) {
    let node = launcher.variable("SLURMD_NODENAME");
    let Some(node) = node.filter(|_| node == launcher.variable("SLURM_JOB_NODELIST")) else {
        return;
    };
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    if host
        .split(['.', '\n'])
        .next()
        .is_some_and(|host| node != host)
    {
        let slots = launcher
            .variable("SLURM_TASKS_PER_NODE")
            .map(ToOwned::to_owned);
        for [allocator, default_slots] in WITHOUT_NAMES {
            launcher.set_variable(allocator, "^slurm");
            slots
                .iter()
                .for_each(|it| launcher.set_variable(default_slots, it));
        }
    }
    for (name, value) in LOCAL_LAUNCH {
        launcher.set_variable(name, value);
    }
    FOR_SRUN
        .iter()
        .for_each(|name| launcher.remove_variable(name));
}
