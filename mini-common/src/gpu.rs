//! An open device, on which every call is checked and none can block for ever.

use std::env;
use std::fmt::Display;
use std::sync::Arc;

use cudarc::driver::sys::CUresult::CUDA_ERROR_INVALID_DEVICE;
use cudarc::driver::{
    CudaContext, CudaModule, CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceRepr,
    DriverError, ValidAsZeroBits,
};
use cudarc::nvrtc::Ptx;

use crate::watchdog::Watchdog;
use crate::{Cannot, Error, Options, Result, Size, Source, cache, guarded, library};

/// One device and one stream, for one thread at a time.
#[derive(Debug)]
pub struct Gpu {
    stream: Arc<CudaStream>,
    options: Options,
    watchdog: Watchdog,
}

impl Gpu {
    /// Opens `--device`, or else deals the node's GPUs out by `local_rank` (0 without MPI).
    pub fn open(options: &Options, local_rank: usize) -> Result<Self> {
        if guarded() {
            library::load("libcuda.so.1").map_err(|reason| {
                Error::new(
                    format!(
                        "no GPU: the CUDA driver is not installed or cannot be loaded: {reason}"
                    ),
                    "run on a GPU node (sbatch --gres=gpu:1); a container needs --nv or --gpus",
                )
            })?;
        }
        let count = CudaContext::device_count().cannot("start CUDA")? as usize;
        let ordinal = options
            .device
            .map_or(local_rank % count.max(1), usize::from);
        let context = match CudaContext::new(ordinal) {
            Err(DriverError(CUDA_ERROR_INVALID_DEVICE)) if guarded() => {
                return Err(no_such_device(ordinal, count));
            }
            context => context.cannot(format_args!("open GPU {ordinal}"))?,
        };
        // SAFETY: all work goes to one stream, which keeps it in order without events.
        unsafe { context.disable_event_tracking() };
        Ok(Self {
            stream: context.default_stream(),
            options: options.clone(),
            watchdog: Watchdog::start(ordinal, options.gpu_timeout)?,
        })
    }

    /// For whatever else cudarc offers. Pass the calls through [`call`](Self::call).
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    /// Makes driver calls under the watchdog. A failure reads "cannot ACTION on GPU N: …".
    #[track_caller]
    pub fn call<T>(
        &self,
        action: impl Display,
        call: impl FnOnce() -> Result<T, DriverError>,
    ) -> Result<T> {
        let ordinal = self.context().ordinal();
        let result = self.watchdog.during(call);
        result.cannot(format_args!("{action} on GPU {ordinal}"))
    }

    pub fn name(&self) -> Result<String> {
        self.call("read the name", || self.context().name())
    }

    /// Loads the kernels, compiling them unless they are in the cache.
    pub fn load(&self, source: &Source) -> Result<Arc<CudaModule>> {
        let context = self.context();
        let (major, minor) = self.call("read the capability", || context.compute_capability())?;
        let ptx = cache::ptx(&self.options, source, (major * 10 + minor) as u32)?;
        self.call("load the kernels", || {
            context.load_module(Ptx::from_src(ptx))
        })
    }

    /// Refuses `bytes` of device memory for `what` if they are not free.
    pub fn require(&self, what: impl Display, bytes: u64) -> Result<()> {
        if !guarded() {
            return Ok(());
        }
        let (free, total) = self.call("read the free memory", || self.context().mem_get_info())?;
        if bytes <= free as u64 {
            return Ok(());
        }
        let [needed, free, total] = [bytes, free as u64, total as u64].map(Size);
        let ordinal = self.context().ordinal();
        Err(Error::new(
            format!(
                "not enough device memory on GPU {ordinal} for {what}: it needs {needed}, and \
                 {free} of {total} is free"
            ),
            "see with nvidia-smi what else holds the GPU's memory, or run a smaller problem",
        ))
    }

    /// Allocates `len` zeros, or one: the driver refuses an empty buffer.
    pub fn zeros<T>(&self, what: &str, len: usize) -> Result<CudaSlice<T>>
    where
        T: DeviceRepr + ValidAsZeroBits,
    {
        let size = Size(len.saturating_mul(size_of::<T>()) as u64);
        self.call(format_args!("allocate {size} for {what}"), || {
            self.stream.alloc_zeros(len.max(1))
        })
    }

    /// Copies `host` to a new buffer.
    pub fn upload<T>(&self, what: &str, host: &[T]) -> Result<CudaSlice<T>>
    where
        T: DeviceRepr + ValidAsZeroBits,
    {
        let mut buffer = self.zeros(what, host.len())?;
        self.write(what, host, &mut buffer)?;
        Ok(buffer)
    }

    /// Copies `host` to the start of `buffer`.
    pub fn write<T: DeviceRepr>(
        &self,
        what: &str,
        host: &[T],
        buffer: &mut impl DevicePtrMut<T>,
    ) -> Result<()> {
        if host.is_empty() {
            return Ok(());
        }
        self.call(format_args!("store {what}"), || {
            self.stream.memcpy_htod(host, buffer)
        })
    }

    /// Waits for the kernels, and copies all of `buffer` to `host`, which must be as long.
    pub fn read<T: DeviceRepr>(
        &self,
        what: &str,
        buffer: &impl DevicePtr<T>,
        host: &mut [T],
    ) -> Result<()> {
        // Waiting first keeps a kernel's failure from being blamed on the copy.
        self.wait(format_args!("compute {what}"))?;
        if host.is_empty() {
            return Ok(());
        }
        self.call(format_args!("read back {what}"), || {
            self.stream.memcpy_dtoh(buffer, host)?;
            self.stream.synchronize()
        })
    }

    /// Waits for the kernels. Their own errors show here, so `action` should say what they do.
    #[track_caller]
    pub fn wait(&self, action: impl Display) -> Result<()> {
        self.call(action, || self.stream.synchronize())
    }
}

fn no_such_device(ordinal: usize, count: usize) -> Error {
    let mask = env::var("CUDA_VISIBLE_DEVICES");
    let mask = mask.map_or(String::new(), |mask| {
        format!(" (CUDA_VISIBLE_DEVICES={mask})")
    });
    let plural = if count == 1 { "" } else { "s" };
    Error::new(
        format!(
            "cannot open GPU {ordinal}: invalid device ordinal; this process sees {count} \
             GPU{plural}{mask}"
        ),
        "pass a --device that exists; the GPUs in CUDA_VISIBLE_DEVICES are numbered from 0",
    )
}
