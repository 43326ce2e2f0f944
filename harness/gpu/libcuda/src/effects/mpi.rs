//! An MPI library that has been told not to take device pointers.
//!
//! One that does take them asks the driver about each buffer. In a control, that shows what the
//! fault would take away. In a faulted run, it shows that the library has ignored its settings.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shakedown_cuda::types::memory_type::DEVICE;
use shakedown_cuda::{Result, Signature};

use crate::abi::Call;
use crate::driver;
use crate::fault::{self, FaultHandle};
use crate::layer::{Hook, Layer, hooks};

/// Open MPI, MPICH and their relatives have such a library between the program and the driver.
const LIBRARIES: [&str; 3] = ["libmpi.", "libmpi_", "libmpich"];

const MOST_FRAMES: usize = 48;

pub struct HostOnly {
    fault: FaultHandle,
    /// Once is enough, and a backtrace for each message would be slow.
    told: AtomicBool,
}

impl Layer for HostOnly {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        hooks!(signature, |call| {
            cuPointerGetAttribute | cuPointerGetAttributes: { ptr } => self.watch(call, ptr),
        })
    }
}

impl HostOnly {
    pub fn new(fault: FaultHandle) -> Self {
        let told = AtomicBool::new(false);
        Self { fault, told }
    }

    fn watch(&self, call: &Call, address: u64) -> Result {
        // Any MPI library can read managed memory.
        let is_on_device =
            || driver::type_of(address) == Some(DEVICE) && !driver::is_managed(address);
        if !self.told.load(Relaxed) && is_on_device() && is_called_by_mpi() {
            self.told.store(true, Relaxed);
            if self
                .fault
                .strikes(call.signature.family, "an MPI buffer on the device")
            {
                let what = "an MPI library that takes device pointers although its settings were \
                            turned off: see that the command does not set them again";
                fault::unsupported(what.into());
            }
        }
        call.proceed()
    }
}

fn is_called_by_mpi() -> bool {
    let mut frames = [std::ptr::null_mut(); MOST_FRAMES];
    // SAFETY: the array has the stated length.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), MOST_FRAMES as i32) };
    let mut files = frames[..count as usize]
        .iter()
        .filter_map(|&it| file_name_at(it));
    files.any(|file| LIBRARIES.iter().any(|name| file.starts_with(name)))
}

fn file_name_at(address: *mut c_void) -> Option<String> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: after success `dli_fname` is a C string, of a library that is running our caller.
    let path = unsafe {
        (libc::dladdr(address, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname))?
    };
    path.to_string_lossy().rsplit('/').next().map(String::from)
}
