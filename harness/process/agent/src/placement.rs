//! What a launcher's words and variables say of where the ranks are.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use shakedown_evidence::tools::{TORCHRUN_MODULES, Tool, starts_by_daemon, tool};

pub type Env = BTreeMap<OsString, OsString>;

const HOST_OPTIONS: [&str; 7] = [
    "H",
    "f",
    "host",
    "hosts",
    "hostfile",
    "machinefile",
    "rankfile",
];

/// `mpiexec` finds hosts by itself through these variables.
const HOST_VARIABLES: [&str; 6] = [
    "PBS_NODEFILE",
    "PE_HOSTFILE",
    "LSB_MCPU_HOSTS",
    "HYDRA_HOST_FILE",
    "I_MPI_HYDRA_HOST_FILE",
    "OMPI_MCA_orte_default_hostfile",
];

/// The variables that give a rank's number and the count of ranks. The innermost launcher's come
/// first.
const NUMBERING: [(&str, &str); 7] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("FLUX_TASK_RANK", "FLUX_JOB_SIZE"),
    ("PALS_RANKID", "RANKS"),
    ("ALPS_APP_PE", "RANKS"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];

/// Where torchrun is among a launcher's words, by its own name or as a module.
pub fn find_torchrun(launcher: &[OsString]) -> Option<usize> {
    launcher.iter().position(|word| {
        Path::new(word).ends_with("torchrun") || TORCHRUN_MODULES.iter().any(|it| word == it)
    })
}

/// Whether this launcher may start a rank that is not its own descendant.
pub fn leaves_the_tree(launcher: &[OsString], env: &Env) -> bool {
    let spreads = |word: &OsString| {
        let name = name_of(word);
        let word = word.to_string_lossy();
        let option = word
            .strip_prefix('-')
            .and_then(|rest| rest.trim_start_matches('-').split('=').next());
        starts_by_daemon(&name)
            || name == "salloc"
            || option.is_some_and(|option| HOST_OPTIONS.contains(&option))
    };
    let has_hosts = HOST_VARIABLES
        .iter()
        .any(|name| env.contains_key(OsStr::new(name)));
    let has_other_nodes = text(env, "SLURM_JOB_NODELIST")
        .is_some_and(|nodes| Some(nodes) != text(env, "SLURMD_NODENAME"));
    match find_torchrun(launcher) {
        // torchrun starts workers only on its own node, so what starts it decides.
        Some(at) => {
            let outer = &launcher[..at];
            let is_launcher = |word: &OsString| tool(&name_of(word)) == Some(Tool::Launcher);
            outer.iter().any(spreads)
                || outer.iter().any(is_launcher) && leaves_the_tree(outer, env)
        }
        None => {
            !launcher.is_empty() && (has_hosts || has_other_nodes || launcher.iter().any(spreads))
        }
    }
}

fn name_of(word: &OsStr) -> Cow<'_, str> {
    Path::new(word)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub rank: u32,
    pub ranks: u32,
}

fn text<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    env.get(OsStr::new(name))?.to_str()
}

fn number(env: &Env, name: &str) -> Option<u32> {
    text(env, name)?.parse().ok()
}

pub fn place(env: &Env) -> Option<Place> {
    let read = |&(rank, ranks): &(&str, &str)| {
        Some(Place {
            rank: number(env, rank)?,
            ranks: number(env, ranks)?,
        })
    };
    // PMIx tells the size by a call, not by a variable.
    let by_pmix = || read(&("PMIX_RANK", "RANKS"));
    let by_torchrun = text(env, "TORCHELASTIC_RUN_ID").and(read(&("RANK", "WORLD_SIZE")));
    by_torchrun
        .or_else(|| NUMBERING.iter().find_map(read))
        .or_else(by_pmix)
        .filter(|place| place.rank < place.ranks)
}

/// How many of an `srun` step's tasks share this node. Slurm writes `2(x3),1` for 2, 2, 2, 1.
pub fn tasks_on_this_node(env: &Env) -> Option<u32> {
    let mut node = number(env, "SLURM_NODEID")?;
    for run in text(env, "SLURM_STEP_TASKS_PER_NODE")?.split(',') {
        let (tasks, nodes) = run
            .trim_end_matches(')')
            .split_once("(x")
            .unwrap_or((run, "1"));
        match node.checked_sub(nodes.parse().ok()?) {
            Some(later) => node = later,
            None => return tasks.parse().ok(),
        }
    }
    None
}

/// A rank's environment, from the job's and the one that the launcher gave its agent.
pub fn environment(job: &Env, own: Env) -> Env {
    const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
    const OF_LAUNCHERS: [&str; 8] = [
        "SLURM", "OMPI_", "PMI", "PRTE_", "MPI", "HYDRA_", "PALS_", VISIBLE,
    ];
    // Over ssh the agent starts with a login's variables, and the run's own must win over those.
    let was_passed_on = text(&own, "RUN_DIR") == text(job, "RUN_DIR");
    let mut env = job.clone();
    env.extend(own.into_iter().filter(|(name, _)| {
        let is_launchers = OF_LAUNCHERS
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start));
        was_passed_on || is_launchers || !job.contains_key(name)
    }));
    // The scheduler's list is of real devices, and a job has none only on the virtual GPU.
    if text(job, VISIBLE).is_none() {
        env.remove(OsStr::new(VISIBLE));
    }
    env
}

#[cfg(test)]
mod tests {
    use super::*;

    fn env(text: &str) -> Env {
        let pairs = text.split(' ').filter_map(|pair| pair.split_once('='));
        pairs
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    #[test]
    fn only_launchers_that_may_leave_need_agents() {
        let cases = [
            ("mpiexec -n 4", "", false),
            ("", "SLURM_JOB_NODELIST=n1", false),
            ("mpiexec -n 4", "SLURM_JOB_NODELIST=n1", true),
            (
                "mpiexec -n 4",
                "SLURM_JOB_NODELIST=n1 SLURMD_NODENAME=n1",
                false,
            ),
            ("mpiexec --hostfile=hosts", "", true),
            ("mpirun -H a,b", "", true),
            ("torchrun --standalone", "SLURM_JOB_NODELIST=n1", false),
            ("srun -N 2 python -m torch.distributed.run", "", true),
            ("env A=1 /usr/bin/srun", "", true),
        ];
        for (launcher, variables, leaves) in cases {
            let words: Vec<_> = launcher.split_whitespace().map(Into::into).collect();
            assert_eq!(
                leaves_the_tree(&words, &env(variables)),
                leaves,
                "{launcher}"
            );
        }
    }

    #[test]
    fn mpiexec_numbers_the_ranks_within_a_slurm_step() {
        let nested = env("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 PMI_RANK=3 PMI_SIZE=4");
        assert_eq!(place(&nested), Some(Place { rank: 3, ranks: 4 }));
    }

    #[test]
    fn slurms_list_of_tasks_per_node_is_expanded() {
        let on = |node| {
            tasks_on_this_node(&env(&format!(
                "SLURM_NODEID={node} SLURM_STEP_TASKS_PER_NODE=3,2(x2),1"
            )))
        };
        assert_eq!(
            [0, 1, 2, 3, 4].map(on),
            [Some(3), Some(2), Some(2), Some(1), None]
        );
    }

    #[test]
    fn a_logins_variables_give_way_to_the_runs() {
        let job = env("RUN_DIR=/r HOME=/r/home OMPI_X=old");
        let own = env("HOME=/home/u OMPI_X=new PMIX_RANK=1 CUDA_VISIBLE_DEVICES=3");
        assert_eq!(
            environment(&job, own),
            env("RUN_DIR=/r HOME=/r/home OMPI_X=new PMIX_RANK=1")
        );
    }
}
