//! Keeps a launcher from starting its ranks through `srun`, in a Slurm job that has only this node.

use std::fs;

use shakedown_tracer::Startup;

/// Hydra starts its proxy through `srun` even on its own node.
const LOCAL_LAUNCH: [(&str, &str); 3] = [
    ("HYDRA_BOOTSTRAP", "fork"),
    ("HYDRA_LAUNCHER", "fork"),
    ("I_MPI_HYDRA_BOOTSTRAP", "fork"),
];

/// Slurm 23.11 and later set these to options of `srun`.
const FOR_SRUN: [&str; 2] = [
    "HYDRA_LAUNCHER_EXTRA_ARGS",
    "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS",
];

pub fn keep_local(launcher: &mut Startup) {
    let node = launcher.variable("SLURMD_NODENAME");
    let Some(node) = node.filter(|_| node == launcher.variable("SLURM_JOB_NODELIST")) else {
        return;
    };
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    // A launcher takes its own node for another host, if Slurm has another name for it.
    let host = host.split(['.', '\n']).next().unwrap_or_default();
    if !host.is_empty() && node != host {
        for name in ["SLURM_NODELIST", "SLURM_JOB_NODELIST"] {
            launcher.set_variable(name, host);
        }
    }
    for (name, value) in LOCAL_LAUNCH {
        launcher.set_variable(name, value);
    }
    FOR_SRUN
        .iter()
        .for_each(|name| launcher.remove_variable(name));
}
