//! One card, and who is using it.

use shakedown_cuda::machine;

use crate::faults::limited;
use crate::{Error, Node, Result, own_memory};

/// The sensors always read as those of an idle card, so that a monitor's log is the same in each run.
pub mod idle {
    pub const CELSIUS: u32 = 30;
    pub const WATTS: u32 = 20;
    pub const WATT_LIMIT: u32 = 100;
    pub const PERCENT_BUSY: u32 = 0;
}

pub struct Card<'a> {
    pub node: &'a Node,
    pub index: u32,
    /// It stands for the card's one MIG instance.
    pub is_instance: bool,
}

/// The amounts are in bytes.
pub struct Memory {
    pub total: u64,
    pub free: u64,
    pub used: u64,
}

pub struct Process {
    pub pid: u32,
    pub bytes: u64,
}

impl Process {
    /// The other job has a number that Linux never gives out, since scripts kill what they find.
    pub const OTHER_JOB: u32 = 1 << 22;
    pub const OTHER_JOBS_NAME: &str = "another-job";
}

impl Card<'_> {
    pub fn uuid(&self) -> String {
        machine::uuid_text(self.index, self.is_instance)
    }

    pub fn name(&self) -> String {
        match self.is_instance {
            true => format!("{} MIG {}", machine::NAME, self.profile()),
            false => machine::NAME.into(),
        }
    }

    /// Gives the instance's share of the card, as in `7g.40gb`.
    pub fn profile(&self) -> String {
        format!("7g.{}gb", self.total_memory().div_ceil(1 << 30))
    }

    pub fn is_in_mig_mode(&self) -> bool {
        self.node.machine.mig
    }

    pub fn instance(&self) -> Option<Self> {
        (self.is_in_mig_mode() && !self.is_instance).then_some(Self {
            is_instance: true,
            ..*self
        })
    }

    /// A job that was given a MIG instance may not read the memory of the whole card.
    pub fn readable_memory(&self) -> Result<Memory> {
        if self.instance().is_some() {
            self.node.meet_uuids("nvmlDeviceGetMemoryInfo", self.uuid());
            return Err(Error::NO_PERMISSION);
        }
        Ok(self.memory())
    }

    /// MIG mode has no such figure.
    pub fn percent_busy(&self) -> Result<u32> {
        if self.is_in_mig_mode() {
            self.node
                .meet_uuids("nvmlDeviceGetUtilizationRates", self.uuid());
            return Err(Error::NOT_SUPPORTED);
        }
        Ok(idle::PERCENT_BUSY)
    }

    /// NVML writes the domain with eight digits, where the driver has four.
    pub fn pci_id(&self) -> String {
        format!("0000{}", machine::pci_id(self.index))
    }

    pub fn capability(&self) -> (u32, u32) {
        let capability = self.node.machine.capability;
        (capability / 10, capability % 10)
    }

    pub fn total_memory(&self) -> u64 {
        self.node.machine.memory
    }

    fn memory(&self) -> Memory {
        let (total, own) = (self.total_memory(), own_memory::on(self.index));
        let free = self
            .allowance("nvmlDeviceGetMemoryInfo")
            .saturating_sub(own.unwrap_or(0));
        Memory {
            total,
            free,
            used: total - free,
        }
    }

    pub fn is_exclusive(&self) -> bool {
        self.is_taken("nvmlDeviceGetComputeMode")
    }

    /// Each process has a card to itself, so the run's other processes are not among these.
    pub fn processes(&self) -> Vec<Process> {
        const CALL: &str = "nvmlDeviceGetComputeRunningProcesses";
        let bytes = self.total_memory() - self.allowance(CALL);
        let other = (bytes > 0 || self.is_taken(CALL)).then_some(Process {
            pid: Process::OTHER_JOB,
            bytes,
        });
        let pid = std::process::id();
        let own = own_memory::on(self.index).map(|bytes| Process { pid, bytes });
        other.into_iter().chain(own).collect()
    }

    pub fn uncorrected_errors(&self) -> u64 {
        let mut errors = 0;
        for fault in self
            .node
            .faults
            .bad_memory
            .iter()
            .filter(|it| it.has_happened())
        {
            fault.notice(
                "nvmlDeviceGetTotalEccErrors",
                format!("an error on device {}", self.index),
            );
            errors += 1;
        }
        errors
    }

    /// Returns the bytes that another job has left.
    fn allowance(&self, call: &str) -> u64 {
        let describe = |bytes| format!("{bytes} bytes free on device {}", self.index);
        limited(
            self.total_memory(),
            &self.node.faults.free_bytes,
            call,
            describe,
        )
    }

    fn is_taken(&self, call: &str) -> bool {
        let mut faults = self.node.faults.taken.iter();
        faults
            .find(|(fault, card)| *card == self.index && fault.is_active())
            .inspect(|(it, _)| it.notice(call, format!("another process on device {}", self.index)))
            .is_some()
    }
}
