//! How much host memory this job may use.
//!
//! Past a cgroup's or Slurm's limit no allocation fails: the process is killed, with no chance
//! to say why. So the only way to a good message is to ask first.

use std::fmt::{self, Display};
use std::path::Path;
use std::{env, fs};

use crate::remedy::MORE_MEMORY;
use crate::{Error, Result, guarded};

/// Kept free for buffers too small to count.
const HEADROOM: u64 = 4 << 20;

/// A number of bytes, shown as people write it.
#[derive(Clone, Copy, Debug)]
pub struct Size(pub u64);

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = self.0.max(1).ilog2() / 10;
        let unit = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize];
        let value = self.0 as f64 / (1_u64 << (10 * power)) as f64;
        write!(f, "{value:.0$} {unit}", usize::from(power > 0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub bytes: u64,
    /// What already counts against it.
    pub used: u64,
    /// Who set it.
    pub source: &'static str,
}

impl Limit {
    pub fn free(&self) -> u64 {
        self.bytes.saturating_sub(self.used + HEADROOM)
    }

    /// Refuses `bytes` more for `what` if they do not fit. Unguarded, everything fits.
    pub fn require(&self, what: impl Display, bytes: u64) -> Result<()> {
        if bytes <= self.free() || !guarded() {
            return Ok(());
        }
        let (needed, free, limit) = (Size(bytes), Size(self.free()), Size(self.bytes));
        let message = format!(
            "not enough host memory for {what}: it needs {needed}, and {free} is left of the \
             {limit} limit ({})",
            self.source
        );
        Err(Error::new(message, MORE_MEMORY))
    }
}

/// The tightest limits at this moment.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// On this process alone.
    pub process: Limit,
    /// On all of the job's ranks on this node together.
    pub node: Limit,
}

impl Budget {
    /// Reads the limits. The node's other ranks are taken to use as much as this one so far.
    pub fn detect(ranks_on_node: usize) -> Self {
        let status = read("/proc/self/status");
        let used = |field| kib_field(&status, field).unwrap_or(0);
        let process = tightest([
            (rlimit(libc::RLIMIT_DATA), used("VmData:"), "ulimit -d"),
            (rlimit(libc::RLIMIT_AS), used("VmSize:"), "ulimit -v"),
            (rlimit(libc::RLIMIT_RSS), used("RssAnon:"), "ulimit -m"),
        ]);

        let resident = used("RssAnon:") * ranks_on_node as u64;
        let cgroup = cgroup_limit(Path::new("/sys/fs/cgroup"), &read("/proc/self/cgroup"));
        let installed = kib_field(&read("/proc/meminfo"), "MemTotal:");
        let node = tightest([
            (slurm_limit(), resident, "Slurm's --mem"),
            (cgroup, resident, "the job's cgroup"),
            (installed, resident, "this machine's memory"),
        ]);
        Self { process, node }
    }

    /// Refuses `bytes` more for `what`, in a process that has the node's limit to itself.
    pub fn require(&self, what: impl Display, bytes: u64) -> Result<()> {
        self.tightest().require(what, bytes)
    }

    pub fn tightest(&self) -> Limit {
        std::cmp::min_by_key(self.process, self.node, Limit::free)
    }
}

fn tightest([first, second, third]: [(Option<u64>, u64, &'static str); 3]) -> Limit {
    let limit = |(bytes, used, source): (Option<u64>, _, _)| Limit {
        bytes: bytes.unwrap_or(u64::MAX),
        used,
        source,
    };
    let tighter = |a, b| std::cmp::min_by_key(a, b, Limit::free);
    tighter(tighter(limit(first), limit(second)), limit(third))
}

/// A limit that cannot be read is no limit: allocation is still checked.
fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

fn kib_field(text: &str, name: &str) -> Option<u64> {
    let value = text.lines().find_map(|line| line.strip_prefix(name))?;
    Some(value.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

fn rlimit(resource: libc::__rlimit_resource_t) -> Option<u64> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a live `rlimit`.
    let known = unsafe { libc::getrlimit(resource, &raw mut limit) } == 0;
    known.then_some(limit.rlim_cur)
}

fn slurm_limit() -> Option<u64> {
    let number = |name| env::var(name).ok()?.parse::<u64>().ok();
    let per_cpu = || number("SLURM_MEM_PER_CPU")?.checked_mul(number("SLURM_CPUS_ON_NODE")?);
    let mib = number("SLURM_MEM_PER_NODE").or_else(per_cpu)?;
    // `--mem=0` asks for the whole node.
    mib.checked_mul(1 << 20).filter(|&bytes| bytes > 0)
}

/// The lowest limit on our cgroup or above it, where Slurm sets the job's.
fn cgroup_limit(mount: &Path, membership: &str) -> Option<u64> {
    let lowest = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (mount.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        let limits = groups.map(|group| read(root.join(group).join(file)));
        limits.filter_map(|text| text.trim().parse().ok()).min()
    };
    membership.lines().filter_map(lowest).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_above_our_cgroup_counts_in_both_versions() {
        let mount = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "2000\n"),
            (
                "memory/job/step/memory.limit_in_bytes",
                "9223372036854771712\n",
            ),
            ("memory/memory.limit_in_bytes", "1000\n"),
        ] {
            let path = mount.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let limit = |membership| cgroup_limit(mount.path(), membership);
        assert_eq!(limit("0::/job/step\n"), Some(2000));
        assert_eq!(limit("5:cpu:/job\n4:memory:/job/step\n"), Some(1000));
        assert_eq!(limit("5:cpu:/job\n0::/other\n"), None);
    }

    #[test]
    fn the_error_gives_the_need_the_room_and_the_source() {
        let limit = Limit {
            bytes: 1 << 30,
            used: 20 << 20,
            source: "ulimit -d",
        };
        assert_eq!(limit.require("the mesh", 1000 << 20), Ok(()));
        insta::assert_snapshot!(limit.require("the mesh", 3 << 29).unwrap_err(), @r"
        error: not enough host memory for the mesh: it needs 1.5 GiB, and 1000.0 MiB is left of the 1.0 GiB limit (ulimit -d)
          help: ask for more memory (sbatch --mem, ulimit), or run a smaller problem
        ");
    }
}
