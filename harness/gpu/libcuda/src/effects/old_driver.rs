//! The driver is older than the toolkit: it says so, and refuses PTX that it could not know.
//!
//! A runtime that finds the version too old refuses by itself, with error 35. Machine code still
//! loads, and calls that the old driver lacked are still there.

use shakedown_cuda::{Kind, Out, Result, Signature, Status};

use crate::abi::Call;
use crate::driver;
use crate::fault::FaultHandle;
use crate::image::{Image, PtxVersion};
use crate::layer::{Hook, Layer, hook, hooks};

pub struct OldDriver {
    pub fault: FaultHandle,
    pub version: i32,
}

impl Layer for OldDriver {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        if signature.kind == Kind::LoadCode {
            return hook(|call| self.load(call));
        }
        hooks!(signature, |call| {
            cuDriverGetVersion: { driver_version } => self.report(call, driver_version),
        })
    }
}

impl OldDriver {
    fn report(&self, call: &Call, version: Out<i32>) -> Result {
        call.proceed()?;
        if version.get()? > self.version && self.fault.is_active() {
            version.set(self.version)?;
            let (major, minor) = release(self.version);
            self.fault.notice(call, &format!("version {major}.{minor}"));
        }
        Ok(())
    }

    fn load(&self, call: &Call) -> Result {
        let capability = driver::capability();
        let needed = Image::loaded_by(call).and_then(|image| image.ptx_for(capability.ok()?));
        if let Some(needed @ (major, minor)) = needed
            && needed > newest_ptx(self.version)
        {
            let object = format!("PTX {major}.{minor}");
            self.fault
                .may_refuse(call, &object, Status::UNSUPPORTED_PTX_VERSION)?;
        }
        call.proceed()
    }
}

fn release(version: i32) -> (u32, u32) {
    let version = version.unsigned_abs();
    (version / 1000, version % 1000 / 10)
}

/// From the release history in NVIDIA's PTX manual.
fn newest_ptx(version: i32) -> PtxVersion {
    match release(version) {
        (..=8, _) => (5, 0),
        (9, minor) => (6, minor),
        (10, minor) => (6, minor + 3),
        (12, minor @ 6..) => (8, minor - 1),
        (major, minor) => (major - 4, minor),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_release_knows_its_own_ptx() {
        let releases = [9020, 10020, 11080, 12020, 12060, 12080, 12090, 13000];
        let ptx = [
            (6, 2),
            (6, 5),
            (7, 8),
            (8, 2),
            (8, 5),
            (8, 7),
            (8, 8),
            (9, 0),
        ];
        assert_eq!(releases.map(super::newest_ptx), ptx);
    }
}
