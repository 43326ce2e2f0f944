//! The machine as a whole: its driver, and which cards it has.

use shakedown_cuda::machine::{self, Machine};
use shakedown_cuda::report;

use crate::faults::{Faults, limited};
use crate::{Card, Error, Result};

/// Each CUDA version, and the Linux driver that NVIDIA released with it.
#[rustfmt::skip]
const RELEASES: [(i32, &str); 26] = [
    (8000, "375.26"), (9000, "384.81"), (9010, "390.46"), (9020, "396.26"), (10000, "410.48"),
    (10010, "418.39"), (10020, "440.33"), (11000, "450.51.05"), (11010, "455.23"),
    (11020, "460.27.03"), (11030, "465.19.01"), (11040, "470.42.01"), (11050, "495.29.05"),
    (11060, "510.39.01"), (11070, "515.43.04"), (11080, "520.61.05"), (12000, "525.60.13"),
    (12010, "530.30.02"), (12020, "535.54.03"), (12030, "545.23.06"), (12040, "550.54.14"),
    (12050, "555.42.02"), (12060, "560.28.03"), (12080, "570.26"), (12090, "575.51.03"),
    (13000, "580.65.06"),
];

pub struct Node {
    pub(crate) machine: Machine,
    pub(crate) faults: Faults,
}

impl Node {
    pub fn open() -> Result<Self> {
        let machine = Machine::from_environment().map_err(|problem| {
            report::cannot_run(problem);
            Error::UNKNOWN
        })?;
        let faults = Faults::of_this_process();
        let mut refusals = faults.no_driver.iter();
        match refusals.any(|fault| fault.strikes("nvmlInit", "the driver".into())) {
            true => Err(Error::DRIVER_NOT_LOADED),
            false => Ok(Self { machine, faults }),
        }
    }

    /// The newest CUDA that the driver supports: 12020 is 12.2.
    pub fn cuda_version(&self) -> i32 {
        let describe = |version| format!("version {}", dotted(version));
        limited(
            machine::VERSION,
            &self.faults.version,
            "nvmlSystemGetCudaDriverVersion",
            describe,
        )
    }

    pub fn cuda_version_text(&self) -> String {
        dotted(self.cuda_version())
    }

    pub fn driver_version(&self) -> &'static str {
        let version = self.cuda_version();
        let release = RELEASES.iter().rfind(|(since, _)| *since <= version);
        release.unwrap_or(&RELEASES[0]).1
    }

    /// The library's version is the driver's, after CUDA's major version.
    pub fn library_version(&self) -> String {
        format!("{}.{}", self.cuda_version() / 1000, self.driver_version())
    }

    /// As in NVIDIA's library, `CUDA_VISIBLE_DEVICES` hides nothing.
    pub fn count(&self) -> u32 {
        const CALL: &str = "nvmlDeviceGetCount";
        let describe = |count| format!("a count of {count}");
        let count = limited(
            self.machine.devices,
            &self.faults.visible_devices,
            CALL,
            describe,
        );
        for (fault, _) in &self.faults.absent_ordinal {
            if fault.is_active() {
                fault.notice(CALL, describe(count));
            }
        }
        count
    }

    /// `call` is what the evidence names if a fault refuses the card.
    pub fn card(&self, index: u32, call: &str) -> Result<Card<'_>> {
        let object = || format!("device {index}");
        if index >= self.machine.devices {
            for &(fault, ordinal) in &self.faults.absent_ordinal {
                if ordinal as u32 == index && fault.is_active() {
                    fault.hit(call, object());
                }
            }
            return Err(Error::INVALID_ARGUMENT);
        }
        let mut limits = self.faults.visible_devices.iter();
        if limits.any(|&(fault, count)| index >= count && fault.strikes(call, object())) {
            return Err(Error::INVALID_ARGUMENT);
        }
        if let Some(fault) = self.faults.lost.iter().find(|it| it.has_happened()) {
            fault.hit(call, object());
            return Err(Error::GPU_IS_LOST);
        }
        Ok(Card {
            node: self,
            index,
            is_instance: false,
        })
    }

    /// With `mig`, the UUID is that of the card's instance.
    pub fn index_of_uuid(&self, uuid: &str, mig: bool) -> Option<u32> {
        let mut indices = (0..self.machine.devices).filter(|_| self.machine.mig || !mig);
        let found = indices.find(|&index| machine::uuid_text(index, mig) == uuid);
        found.inspect(|_| self.meet_uuids("nvmlDeviceGetHandleByUUID", uuid.into()))
    }

    /// Counts a call that has met the devices' other names, or MIG mode.
    pub(crate) fn meet_uuids(&self, call: &str, object: String) {
        for fault in &self.faults.named_by_uuid {
            fault.strikes(call, object.clone());
        }
    }

    pub fn index_of_pci_id(&self, id: &str) -> Option<u32> {
        let bus = machine::bus_in(id)?;
        (0..self.machine.devices).find(|&index| machine::pci_bus(index) == bus)
    }
}

fn dotted(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}
