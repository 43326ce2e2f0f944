//! The ways in which a careful program learns its memory limit. Each is a notice.
//!
//! Models `getrlimit`, the job's cgroup, and `SLURM_MEM_PER_NODE` or `SLURM_MEM_PER_CPU`. The
//! cgroup and the first variable speak of the node, so a limit on each rank is multiplied by the
//! ranks there. With the second, each rank has one CPU.
//!
//! Does not model `/proc/self/limits`. `/proc/meminfo` shows the whole host, as it does in a
//! real cgroup.

use std::path::{Path, PathBuf};

use shakedown_faults::MemoryMeasure;
use shakedown_tracer::procfs::{self, Fields};
use shakedown_tracer::{Exit, Pid, Remote, Syscall, Trap, sys};

use super::cgroup::{self, MOUNT, STAND_IN, Task};
use super::shared::Segments;
use crate::calls::{Call, Operation, traps_for};
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, Injector, Start, redirect, variable};

const PER_NODE: &str = "SLURM_MEM_PER_NODE";
const PER_CPU: &str = "SLURM_MEM_PER_CPU";

pub struct Published {
    limit: u64,
    measure: MemoryMeasure,
    /// The job asked for its memory with `--mem-per-cpu`.
    per_cpu: bool,
}

impl Published {
    pub fn new(limit: u64, measure: MemoryMeasure, per_cpu: bool) -> Self {
        Self {
            limit,
            measure,
            per_cpu,
        }
    }

    /// Slurm passes a job's limit on as `RLIMIT_RSS`, which the kernel ignores.
    fn resource(&self) -> i32 {
        match self.measure {
            MemoryMeasure::Allocated => libc::RLIMIT_DATA as i32,
            MemoryMeasure::ResidentPerRank | MemoryMeasure::ResidentPerNode => {
                libc::RLIMIT_RSS as i32
            }
        }
    }

    /// Where a call wants its own process's limit written.
    fn limit_wanted_at(&self, call: &Syscall, pid: Pid) -> Option<Remote> {
        let sys::GetLimit { resource, answer } = sys::GetLimit::of(call)?;
        let is_own = sys::LimitOf::of(call).is_none_or(|it| [0, pid.0].contains(&it.pid));
        (is_own && *resource == self.resource() && *answer != Remote(0)).then_some(*answer)
    }

    fn node_limit(&self, pid: Pid, fault: &FaultHandle<'_, '_>) -> u64 {
        let member = fault.run.tree.get(pid);
        let sharers = member.filter(|_| self.measure != MemoryMeasure::ResidentPerNode);
        self.limit
            .saturating_mul(sharers.map_or(1, |member| member.local_ranks))
    }

    /// Sends a call about the cgroups to a file that stands in for the real one.
    fn cgroup_file(&self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let pid = call.thread.pid();
        call.operation()
            .filter(|&it| looks_at_files(it) && fault.is_open(pid))?;
        // Following a path is slow, and most are plainly of no concern.
        let (written, root) = (call.written_path()?, fault.run.job.scratch.join(STAND_IN));
        let mut folders = [Path::new("/proc"), Path::new("/sys"), &root].into_iter();
        (written.is_relative() || folders.any(|it| written.starts_with(it))).then_some(())?;
        let path = &call.target()?.path;
        let task = |fault: &FaultHandle<'_, '_>| {
            Some(Task::new(fault.run.tree.get(pid)?.rank(), fault.run))
        };
        let stand_in = if path.starts_with("/proc") {
            let is_read = call.operation() == Some(Operation::Open) && fault.is_real();
            let contents = is_read.then(|| task(fault)?.in_proc(path, pid))??;
            fault.run.make_file(format!("{pid}.proc"), contents)?
        } else {
            // A path that starts from a descriptor or the working directory is there already.
            let within = path.strip_prefix(MOUNT).or(path.strip_prefix(&root)).ok()?;
            self.in_tree(call, &task(fault)?, within, fault)?
        };
        redirect(call, &stand_in).map(Action::from)
    }

    fn in_tree(
        &self,
        call: &Call<'_>,
        task: &Task,
        path: &Path,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<PathBuf> {
        let (pid, name) = (call.thread.pid(), path.file_name().unwrap_or_default());
        let is_limit = name == "memory.max" || name == "memory.high";
        if is_limit && path.parent().is_some_and(cgroup::has_limit) {
            fault.answers(
                pid,
                call.number.name(),
                Path::new(MOUNT).join(path).display(),
            );
        }
        fault.is_real().then_some(())?;
        task.lay_out(self.node_limit(pid, fault), fault.run)?;
        let place = Path::new(STAND_IN).join(path);
        let stand_in = fault.run.job.scratch.join(&place);
        let usage = || cgroup::usage(name.to_str()?, || node_usage(fault));
        match stand_in.is_file().then(usage).flatten() {
            Some(contents) => fault.run.make_file(place, contents),
            None => Some(stand_in),
        }
    }
}

impl Injector for Published {
    fn traps(&self) -> Vec<Trap> {
        let mut traps = traps_for(looks_at_files);
        traps.extend(sys::GetLimit::traps(|it| {
            it.resource.when_equal(self.resource())
        }));
        traps
    }

    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
        // To Slurm, 0 means no limit.
        let mebibytes = |bytes: u64| (bytes >> 20).max(1).to_string();
        let of_node = self.node_limit(start.pid, fault);
        let (name, value, other) = match self.per_cpu {
            true => (PER_CPU, mebibytes(self.limit), PER_NODE),
            false => (PER_NODE, mebibytes(of_node), PER_CPU),
        };
        variable::give(name, &value, start, fault);
        if start.begins_rank && fault.is_real() && fault.is_open(start.pid) {
            start.startup.remove_variable(other);
            if self.per_cpu {
                let cpus = (of_node / self.limit.max(1)).max(1).to_string();
                start.startup.set_variable("SLURM_CPUS_ON_NODE", cpus);
                start.startup.set_variable("SLURM_CPUS_PER_TASK", "1");
            }
        }
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let pid = call.thread.pid();
        if self.limit_wanted_at(call, pid).is_none() {
            return self.cgroup_file(call, fault);
        }
        let object = format_args!("{} bytes", self.limit);
        fault
            .answers(pid, "getrlimit", object)
            .then_some(Action::Watch)
    }

    fn on_return(&mut self, exit: &mut Exit, _: &mut FaultHandle<'_, '_>) {
        if let Some(asked) = sys::StatFileSystem::of(exit.call()).filter(|_| exit.result().is_ok())
        {
            // The type is the first field. This fails only if the thread has died.
            let _ = exit.write(*asked.buffer, &libc::CGROUP2_SUPER_MAGIC.to_ne_bytes());
        } else if let Some(answer) = self.limit_wanted_at(exit.call(), exit.pid())
            && let (Ok(_), Ok(real)) = (exit.result(), exit.read_words::<2>(answer))
        {
            let lowered = real.map(|limit| limit.min(self.limit).to_ne_bytes());
            // The kernel has just written there, so this fails only if the thread has died.
            let _ = exit.write(answer, lowered.as_flattened());
        }
    }
}

fn looks_at_files(operation: Operation) -> bool {
    matches!(
        operation,
        Operation::Open | Operation::Access | Operation::Inspect | Operation::InspectFileSystem
    )
}

fn node_usage(fault: &FaultHandle<'_, '_>) -> u64 {
    let members = fault.run.tree.living();
    let members = members.filter(|member| member.is_in_rank() && !member.shares_memory);
    members
        .filter_map(|member| {
            let anonymous = Fields::read(member.pid, "status").ok()?.bytes("RssAnon")?;
            let mappings = procfs::detailed_mappings(member.pid).ok()?;
            Some(anonymous + Segments::default().share_of(&mappings)[0])
        })
        .sum()
}
