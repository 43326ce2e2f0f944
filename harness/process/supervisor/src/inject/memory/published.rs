//! The ways in which a careful program learns its memory limit. Each is a notice.
//!
//! Models `getrlimit`, the cgroup's memory files of both versions, and `SLURM_MEM_PER_NODE`.
//! The last two speak of the node, so a limit on each rank is multiplied by the ranks there.
//!
//! Does not model `/proc/self/limits`. `/proc/meminfo` shows the whole host, as it does in a
//! real cgroup.

use shakedown_faults::MemoryMeasure;
use shakedown_tracer::procfs::Fields;
use shakedown_tracer::{Exit, Pid, Remote, Syscall, Trap, sys};

use crate::calls::{Call, Operation, traps_for};
use crate::fault_handle::FaultHandle;
use crate::inject::{Action, Injector, Start, redirect, variable};

pub struct Published {
    limit: u64,
    measure: MemoryMeasure,
}

impl Published {
    pub fn new(limit: u64, measure: MemoryMeasure) -> Self {
        Self { limit, measure }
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

    fn cgroup_file(&self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let path = call
            .operation()
            .filter(|&it| looks_at_files(it))
            .and(call.written_path())?;
        let name = path
            .file_name()?
            .to_str()
            .filter(|name| name.starts_with("memory."))?;
        let pid = call.thread.pid();
        if !call.target()?.is_within("/sys/fs/cgroup".as_ref()) || !fault.is_open(pid) {
            return None;
        }
        let (limit, used) = (self.node_limit(pid, fault), node_usage(fault));
        let (contents, tells_limit) = match name {
            "memory.max" | "memory.limit_in_bytes" => (format!("{limit}\n"), true),
            "memory.current" | "memory.usage_in_bytes" => (format!("{used}\n"), false),
            "memory.stat" => (statistics(limit, used), false),
            _ => return None,
        };
        let serve = match tells_limit {
            true => fault.answers(pid, call.number.name(), path.display()),
            false => fault.is_real(),
        };
        let stand_in = serve.then(|| fault.run.make_file(&format!("{pid}.{name}"), contents))??;
        redirect(call, &stand_in).map(Action::from)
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
        let mebibytes = (self.node_limit(start.pid, fault) >> 20).max(1);
        variable::give("SLURM_MEM_PER_NODE", &mebibytes.to_string(), start, fault);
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
        if let Some(answer) = self.limit_wanted_at(exit.call(), exit.pid())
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
        Operation::Open | Operation::Access | Operation::Inspect
    )
}

fn node_usage(fault: &FaultHandle<'_, '_>) -> u64 {
    let members = fault.run.tree.living();
    let members = members.filter(|member| member.is_in_rank() && !member.shares_memory);
    members
        .filter_map(|member| Fields::read(member.pid, "status").ok()?.bytes("RssAnon"))
        .sum()
}

/// The fields of both versions that programs use to work out what is free.
fn statistics(limit: u64, used: u64) -> String {
    format!(
        "anon {used}\nfile 0\nactive_file 0\ninactive_file 0\nrss {used}\ncache 0\n\
         total_rss {used}\ntotal_cache 0\ntotal_inactive_file 0\n\
         hierarchical_memory_limit {limit}\n"
    )
}
