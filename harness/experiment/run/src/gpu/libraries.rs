//! The folder of libraries that a program loads in place of NVIDIA's.
//!
//! They are embedded in the binary and served from memory, so they need no installation, no
//! writable home and no folder that allows execution.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use nix::sys::memfd::{MFdFlags, memfd_create};
use shakedown_supervisor::StandIn;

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
static COMPILER_HOOKS: Embedded = embedded!("libshakedown_jit.so");
static RUNTIME_12: Embedded = embedded!("libshakedown_cudart12.so");
static RUNTIME_13: Embedded = embedded!("libshakedown_cudart13.so");
static NVML: Embedded = embedded!("libshakedown_nvml.so");
static NVIDIA_SMI: Embedded = embedded!("shakedown-smi");

/// The supervisor copies one of these only when a program loads it.
pub static STAND_INS: [StandIn; 2] = [
    StandIn {
        file: "libshakedown_cublas.so",
        libraries: &[
            "libcublas.so.12",
            "libcublas.so.13",
            "libcublasLt.so.12",
            "libcublasLt.so.13",
        ],
        template: include_bytes!(concat!(env!("OUT_DIR"), "/libshakedown_cublas.so")),
    },
    StandIn {
        file: "libshakedown_cufft.so",
        libraries: &["libcufft.so.11", "libcufft.so.12"],
        template: include_bytes!(concat!(env!("OUT_DIR"), "/libshakedown_cufft.so")),
    },
];

/// The subfolder that goes on a program's `PATH`.
pub const TOOLS: &str = "bin";

impl Embedded {
    /// A path that other processes can open while this one lives.
    fn path(&self) -> io::Result<PathBuf> {
        let file = match self.file.get() {
            Some(file) => file,
            None => {
                let file = self.copy_into_memory()?;
                self.file.get_or_init(|| file)
            }
        };
        Ok(format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into())
    }

    fn copy_into_memory(&self) -> io::Result<File> {
        let mut file = File::from(memfd_create(self.name, MFdFlags::MFD_CLOEXEC)?);
        match file.write_all(self.bytes) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                let (name, size) = (self.name, self.bytes.len() / 1000);
                let what = format!("{name} has {size} kB, which is more than `ulimit -f` allows");
                Err(io::Error::other(what))
            }
            written => {
                self.release_pages();
                written.map(|()| file)
            }
        }
    }

    /// The copy has made megabytes of the executable resident, which are never read again.
    fn release_pages(&self) {
        const PAGE: usize = 4096;
        let skipped = self.bytes.as_ptr().align_offset(PAGE).min(self.bytes.len());
        let pages = &self.bytes[skipped..];
        let (start, length) = (pages.as_ptr().cast_mut(), pages.len() / PAGE * PAGE);
        // SAFETY: these pages are read-only, so the kernel gives them back from the file unchanged.
        unsafe { nix::libc::madvise(start.cast(), length, nix::libc::MADV_DONTNEED) };
    }
}

/// `driver` is `None` for the virtual one. With `runtime`, programs get our libcudart too, and
/// the cubins that they compile keep their PTX.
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
        link(&COMPILER_HOOKS.path()?, "libshakedown-jit.so")?;
        link(&RUNTIME_12.path()?, "libcudart.so.12")?;
        link(&RUNTIME_13.path()?, "libcudart.so.13")?;
    }
    if driver.is_none() {
        StandIn::offer(&STAND_INS);
        std::fs::create_dir_all(folder.join(StandIn::MARK))?;
        for name in ["libnvidia-ml.so", "libnvidia-ml.so.1"] {
            link(&NVML.path()?, name)?;
        }
        std::fs::create_dir_all(folder.join(TOOLS))?;
        symlink(NVIDIA_SMI.path()?, folder.join(TOOLS).join("nvidia-smi"))?;
    }
    Ok(())
}
