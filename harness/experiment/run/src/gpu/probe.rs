//! Asks a driver library what it has. It opens no context, so it takes nothing from a card.

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::Library;
use nix::libc;
use serde::Serialize;
use shakedown_faults::cuda::{self, machine::spell_uuid};

#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    pub library: PathBuf,
    /// The CUDA version that it supports: `13.0`.
    pub version: String,
    pub devices: Vec<Device>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Device {
    pub name: String,
    pub memory: u64,
    pub capability: (u32, u32),
    /// As `nvidia-smi -L` writes it.
    #[serde(skip)]
    pub uuid: String,
}

const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;

/// Calls a driver function, given with the types of its arguments.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        // SAFETY: the signature is that of cuda.h, and each pointer is to a live local.
        let status = unsafe {
            let function = $library.get::<unsafe extern "C" fn($($type),*) -> c_uint>(name.as_bytes());
            function.map(|function| function($($argument),*))
        };
        match status {
            Ok(0) => Ok(()),
            Ok(code) => Err(failure(name, code)),
            Err(_) => Err(format!("it has no {name}")),
        }
    }};
}

fn failure(call: &str, code: u32) -> String {
    let text = cuda::by_number(code).map_or("unknown", |code| code.phrase);
    format!("{call} gave error {code} ({text})")
}

impl Probe {
    /// The machine's own driver.
    pub fn system() -> Result<Self, String> {
        let library =
            open(Path::new("libcuda.so.1")).map_err(|_| "libcuda.so.1 is not installed")?;
        Self::ask(&library)
    }

    /// The outer error: it is no library. The inner one: it does not say what it has.
    pub fn at(path: &Path) -> Result<Result<Self, String>, String> {
        open(path).map(|library| Self::ask(&library))
    }

    fn ask(library: &Library) -> Result<Self, String> {
        let (mut version, mut count) = (0, 0);
        call!(library, cuInit(0 => c_uint))?;
        call!(library, cuDriverGetVersion(&raw mut version => *mut c_int))?;
        call!(library, cuDeviceGetCount(&raw mut count => *mut c_int))?;
        Ok(Self {
            library: file_of(library).ok_or("its file cannot be found")?,
            version: format!("{}.{}", version / 1000, version % 1000 / 10),
            devices: (0..count)
                .map(|ordinal| device(library, ordinal))
                .collect::<Result<_, _>>()?,
        })
    }
}

/// A driver starts threads, so it is never unloaded.
fn open(path: &Path) -> Result<ManuallyDrop<Library>, String> {
    // SAFETY: the user chose this driver to be loaded into programs, initialisers and all.
    unsafe { Library::new(path) }
        .map(ManuallyDrop::new)
        .map_err(|error| error.to_string())
}

fn device(library: &Library, ordinal: c_int) -> Result<Device, String> {
    let (mut device, mut memory, mut name) = (0, 0_usize, [0_u8; 256]);
    call!(library, cuDeviceGet(&raw mut device => *mut c_int, ordinal => c_int))?;
    call!(library, cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => c_int, device => c_int))?;
    call!(library, cuDeviceTotalMem_v2(&raw mut memory => *mut usize, device => c_int))?;
    let attribute = |attribute| {
        let mut value = 0;
        call!(library, cuDeviceGetAttribute(&raw mut value => *mut c_int, attribute => c_int, device => c_int))
            .map(|()| value as u32)
    };
    let (mut card, mut own) = ([0_u8; 16], [0_u8; 16]);
    call!(library, cuDeviceGetUuid(&raw mut card => *mut [u8; 16], device => c_int))?;
    // Only this form knows MIG instances, and drivers from before those lack it.
    let is_instance =
        call!(library, cuDeviceGetUuid_v2(&raw mut own => *mut [u8; 16], device => c_int)).is_ok()
            && own != card;
    Ok(Device {
        uuid: spell_uuid(if is_instance { own } else { card }, is_instance),
        name: CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        memory: memory as u64,
        capability: (attribute(CAPABILITY_MAJOR)?, attribute(CAPABILITY_MINOR)?),
    })
}

fn file_of(library: &Library) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the symbol is only an address here, and after success `dli_fname` is a C string
    // that lives as long as the library, which is for ever.
    let file = unsafe {
        let symbol = *library.get::<*const c_void>(b"cuInit").ok()?;
        (libc::dladdr(symbol, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname))?
    };
    Path::new(OsStr::from_bytes(file.to_bytes()))
        .canonicalize()
        .ok()
}
