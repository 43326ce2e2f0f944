//! The folder of libraries that a program loads in place of NVIDIA's.
//!
//! They are embedded in the binary and served from memory, so they need no installation, no
//! writable home and no folder that allows execution.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use nix::sys::memfd::{MFdFlags, memfd_create};

use super::on_demand;

struct Embedded {
    name: &'static str,
    bytes: &'static [u8],
    file: OnceLock<File>,
}

macro_rules! embedded {
    ($name:literal) => {
        Embedded {
            name: $name,
            bytes: include_bytes!(concat!(env!("OUT_DIR"), "/", $name)),
            file: OnceLock::new(),
        }
    };
}

static FAULT_LAYER: Embedded = embedded!("libshakedown_cuda.so");
static VIRTUAL_DRIVER: Embedded = embedded!("libshakedown_vgpu.so");
static RUNTIME_12: Embedded = embedded!("libshakedown_cudart12.so");
static RUNTIME_13: Embedded = embedded!("libshakedown_cudart13.so");

impl Embedded {
    /// A path that other processes can open while this one lives.
    fn path(&self) -> io::Result<PathBuf> {
        let file = match self.file.get() {
            Some(file) => file,
            None => {
                let file = self.blank()?;
                file.write_all_at(self.bytes, 0)?;
                self.file.get_or_init(|| file)
            }
        };
        Ok(path_of(file))
    }

    /// A file of the right size. It is opened afresh, because the descriptor that `memfd_create`
    /// gives cannot take a lease.
    fn blank(&self) -> io::Result<File> {
        let created = File::from(memfd_create(self.name, MFdFlags::MFD_CLOEXEC)?);
        created
            .set_len(self.bytes.len() as u64)
            .map_err(|error| match error.kind() {
                io::ErrorKind::FileTooLarge => io::Error::other(format!(
                    "{} has {} kB, which is more than `ulimit -f` allows",
                    self.name,
                    self.bytes.len() / 1000
                )),
                _ => error,
            })?;
        File::options().write(true).open(path_of(&created))
    }
}

fn path_of(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}

/// Puts off copying the libraries until a program opens one, which halves the time of a short
/// command that needs none. Call it before [`link_into`].
///
/// That first `open` waits a few milliseconds, and fails if it may not wait or is interrupted. So
/// this is not for runs that get a verdict.
pub fn copy_on_demand() -> io::Result<()> {
    let mut files = Vec::new();
    for library in [&FAULT_LAYER, &VIRTUAL_DRIVER, &RUNTIME_12, &RUNTIME_13] {
        let file = library.blank()?;
        files.push((library.file.get_or_init(|| file), library.bytes));
    }
    on_demand::fill(files)
}

/// `driver` is `None` for the virtual one. With `runtime`, programs get our libcudart too.
pub fn link_into(folder: &Path, driver: Option<&Path>, runtime: bool) -> io::Result<()> {
    let link = |target: &Path, name| symlink(target, folder.join(name));
    for name in ["libcuda.so", "libcuda.so.1"] {
        link(&FAULT_LAYER.path()?, name)?;
    }
    link(
        &driver.map_or_else(|| VIRTUAL_DRIVER.path(), |path| Ok(path.into()))?,
        "libshakedown-driver.so",
    )?;
    if runtime {
        link(&RUNTIME_12.path()?, "libcudart.so.12")?;
        link(&RUNTIME_13.path()?, "libcudart.so.13")?;
    }
    Ok(())
}
