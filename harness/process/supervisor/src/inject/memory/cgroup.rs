//! A node's cgroups as Slurm lays them out under version 2.
//!
//! The limit is on the job's group and on the step's. The task's own says `max`, and the root has
//! no such file, so a program must find its group in `/proc/self/cgroup` and walk up from there.
//!
//! Does not model version 1 or any controller but that of memory.

use std::fs;
use std::path::{Path, PathBuf};

use shakedown_tracer::{Pid, procfs};

use crate::run_state::RunState;

pub const MOUNT: &str = "/sys/fs/cgroup";

/// The folder, within the job's scratch folder, that stands in for the mount.
pub const STAND_IN: &str = "cgroup";

pub struct Task {
    /// Its group, as a path from the root.
    group: PathBuf,
}

impl Task {
    pub fn new(rank: u32, run: &RunState<'_>) -> Self {
        let job = run.job.env.get(std::ffi::OsStr::new("SLURM_JOB_ID"));
        let job = job.and_then(|it| it.to_str()?.parse::<u64>().ok());
        let step = format!("job_{}/step_0/user", job.unwrap_or(1));
        let group = format!("system.slice/slurmstepd.scope/{step}/task_{rank}").into();
        Self { group }
    }

    /// Makes the task's group and those above it, as far as they are missing.
    pub fn lay_out(&self, limit: u64, run: &mut RunState<'_>) -> Option<()> {
        for group in self.group.ancestors() {
            let folder = Path::new(STAND_IN).join(group);
            if run
                .job
                .scratch
                .join(&folder)
                .join("cgroup.controllers")
                .exists()
            {
                break;
            }
            let limit = match has_limit(group) {
                true => format!("{limit}\n"),
                false => "max\n".into(),
            };
            let files = [
                ("cgroup.controllers", "memory\n"),
                ("memory.stat", ""),
                ("memory.max", &limit),
                ("memory.high", &limit),
                ("memory.current", ""),
                ("memory.oom.group", "0\n"),
                ("memory.swap.max", "0\n"),
                ("memory.swap.current", "0\n"),
            ];
            let count = if group.parent().is_none() {
                2
            } else {
                files.len()
            };
            for (name, contents) in &files[..count] {
                run.make_file(folder.join(name), contents)?;
            }
        }
        Some(())
    }

    /// What a file of `/proc` says instead, if it speaks of cgroups.
    pub fn in_proc(&self, path: &Path, pid: Pid) -> Option<String> {
        let with_mount = |name: &str, line: String| {
            let real = fs::read_to_string(procfs::path(pid, name)).ok()?;
            let others = real.lines().filter(|it| !it.contains(&format!(" {MOUNT}")));
            Some(others.chain([&*line]).flat_map(|it| [it, "\n"]).collect())
        };
        match path.file_name()?.to_str()? {
            "cgroup" => Some(format!("0::/{}\n", self.group.display())),
            // Hierarchy 0 says that version 2 has the controller.
            "cgroups" => {
                let rows = ["cpuset", "cpu", "cpuacct", "blkio", "memory", "pids"];
                let rows = rows.map(|name| format!("{name}\t0\t1\t1\n")).concat();
                Some(format!(
                    "#subsys_name\thierarchy\tnum_cgroups\tenabled\n{rows}"
                ))
            }
            name @ "mounts" => with_mount(name, format!("cgroup2 {MOUNT} cgroup2 rw 0 0")),
            name @ "mountinfo" => with_mount(
                name,
                format!("9999 1 0:26 / {MOUNT} rw - cgroup2 cgroup2 rw"),
            ),
            _ => None,
        }
    }
}

/// Slurm sets the step's limit on the group that holds its tasks.
pub fn has_limit(group: &Path) -> bool {
    let name = group.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("job_") || name == "user"
}

/// The contents of a file that changes as the job runs.
pub fn usage(name: &str, used: impl Fn() -> u64) -> Option<String> {
    match name {
        "memory.current" => Some(format!("{}\n", used())),
        "memory.stat" => {
            let rest = "file 0\nshmem 0\nactive_file 0\ninactive_file 0";
            Some(format!("anon {}\n{rest}\n", used()))
        }
        _ => None,
    }
}
