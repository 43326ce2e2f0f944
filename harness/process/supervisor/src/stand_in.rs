//! Serves the virtual GPU's cuBLAS and cuFFT in place of NVIDIA's, wherever those lie.
//!
//! One template stands for several libraries. A copy of it gets a library's name and symbol
//! version when a loader first asks for that, so a program that uses none pays nothing.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::jit::Interface;

pub struct StandIn {
    /// Backtraces show this name.
    pub file: &'static str,
    /// The libraries that it stands for, by the names that are also their symbol versions.
    pub libraries: &'static [&'static str],
    pub template: &'static [u8],
}

static OFFERED: OnceLock<&[StandIn]> = OnceLock::new();

impl StandIn {
    /// A job gets the stand-ins only if its folder of libraries has an entry of this name.
    pub const MARK: &str = "stand-ins";

    /// Makes these known to all the jobs of this process.
    pub fn offer(all: &'static [Self]) {
        OFFERED.get_or_init(|| all);
    }

    /// What is to be loaded as `name`. Only what `stored` holds can tell that of a wheel's own
    /// copy, which has a hash in its name, or of a link such as `libcublas.so`.
    pub(crate) fn wanted_as(
        name: &str,
        stored: impl FnOnce() -> Option<File>,
    ) -> Option<(&'static Self, Interface)> {
        let is_akin = |library: &&str| name.starts_with(library.split('.').next().unwrap_or(name));
        let mut offered = OFFERED.get()?.iter();
        let stand_in = offered.find(|it| it.libraries.iter().any(is_akin))?;
        let interface = match stand_in.libraries.contains(&name) {
            true => Interface::named(name),
            false => Interface::of(stored()?)?,
        };
        let mut versions = stand_in.libraries.iter().map(|it| it.as_bytes());
        (versions.any(|it| it == interface.version)).then_some((stand_in, interface))
    }

    /// The copy is kept in memory, since the temporary folder may not allow execution.
    pub(crate) fn copy_as(&self, interface: &Interface) -> io::Result<PathBuf> {
        static COPIES: Mutex<BTreeMap<[Vec<u8>; 2], File>> = Mutex::new(BTreeMap::new());
        let mut copies = COPIES.lock().unwrap_or_else(PoisonError::into_inner);
        let key = [interface.name.clone(), interface.version.clone()];
        if !copies.contains_key(&key) {
            let bytes = interface.stand_in(self.template);
            let mut file = File::from(memfd_create(self.file, MFdFlags::MFD_CLOEXEC)?);
            file.write_all(&bytes.ok_or(io::ErrorKind::InvalidFilename)?)?;
            copies.insert(key.clone(), file);
        }
        let descriptor = copies[&key].as_raw_fd().to_string();
        Ok(Path::new(&format!("/proc/{}/fd", std::process::id())).join(descriptor))
    }
}
