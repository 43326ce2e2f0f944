//! Launches, and what earlier calls have said of their kernels.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::{Handle, Lock, Out, Result, Signature, Text};

use crate::abi::{Call, match_call};
use crate::driver;
use crate::graphs::{self, Part};
use crate::layer::{Hook, Layer, hooks};

/// Drivers before 12.3 cannot be asked for a name, so names are noted as handles are made.
static NAMES: Mutex<BTreeMap<Handle, String>> = Mutex::new(BTreeMap::new());

/// The shapes that `cuFuncSetBlockShape` has set, for which no driver can be asked.
static BLOCKS: Mutex<BTreeMap<Handle, [u32; 3]>> = Mutex::new(BTreeMap::new());

pub struct Kernels;

impl Layer for Kernels {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        let given = |name: Text| Some(name.get().ok()?.to_string_lossy().into_owned());
        hooks!(signature, |call| {
            cuModuleGetFunction: { hfunc, name } => note(call, hfunc, || given(name)),
            cuLibraryGetKernel: { p_kernel, name } => note(call, p_kernel, || given(name)),
            cuKernelGetFunction: { p_func, kernel } => note(call, p_func, || name_of(kernel)),
            cuFuncSetBlockShape: { hfunc, x, y, z } => note_block(call, hfunc, [x, y, z]),
        })
    }
}

fn note(call: &Call, made: Out<Handle>, name: impl FnOnce() -> Option<String>) -> Result {
    call.proceed()?;
    if let Some(name) = name() {
        NAMES.locked().insert(made.get()?, name);
    }
    Ok(())
}

fn note_block(call: &Call, function: Handle, shape: [i32; 3]) -> Result {
    call.proceed()?;
    let shape = shape.map(i32::unsigned_abs);
    BLOCKS.locked().insert(function, shape);
    Ok(())
}

fn name_of(function: Handle) -> Option<String> {
    let noted = NAMES.locked().get(&function).cloned();
    noted.or_else(|| driver::kernel_name(function))
}

/// What a launch's arguments say.
#[derive(Clone, Copy)]
pub struct LaunchRequest {
    /// Null for a graph.
    function: Handle,
    pub block_threads: Option<u64>,
    pub stream: Handle,
}

impl LaunchRequest {
    pub fn of(call: &Call) -> Self {
        let mut stream = call.arguments.stream().unwrap_or_default();
        let (function, block) = match_call!(*call.arguments, {
            cuLaunchKernel | cuLaunchCooperativeKernel: { f, block_dim_x, block_dim_y, block_dim_z }
                => (f, Some([block_dim_x, block_dim_y, block_dim_z])),
            cuLaunchKernelEx: { config, f } => config.get().map_or((Handle::NULL, None), |config| {
                stream = config.stream;
                (f, Some(config.block))
            }),
            cuLaunch | cuLaunchGrid | cuLaunchGridAsync: { f }
                => (f, BLOCKS.locked().get(&f).copied()),
            _ => (Handle::NULL, None),
        });
        Self {
            stream,
            ..Self::new(function, block)
        }
    }

    /// The kernels that a launch runs, of which a graph has any number.
    pub fn each(call: &Call) -> Vec<Self> {
        let Some(parts) = graphs::launched_by(call) else {
            return vec![Self::of(call)];
        };
        let kernels = parts.into_iter().filter_map(|part| match part {
            Part::Kernel(kernel) => Some(kernel),
            _ => None,
        });
        kernels.collect()
    }

    /// One that is in no stream.
    pub fn new(function: Handle, block: Option<[u32; 3]>) -> Self {
        Self {
            function,
            block_threads: block
                .map(|it| it.map(u64::from).into_iter().fold(1, u64::saturating_mul)),
            stream: Handle::NULL,
        }
    }

    /// As the compiler wrote it, so perhaps mangled. A graph has none.
    pub fn kernel(&self) -> Option<String> {
        (self.function != Handle::NULL).then(|| name_of(self.function))?
    }

    pub fn describe(&self) -> String {
        self.kernel()
            .map_or_else(|| "a launch".into(), |name| format!("kernel {name}"))
    }
}
