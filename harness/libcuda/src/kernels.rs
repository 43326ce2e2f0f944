//! Launches, and the names of their kernels.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::Lock;
use shakedown_cuda::structs::LaunchConfig;

use crate::abi::Call;
use crate::driver;
use crate::layer::{Hook, Layer, hook};
use crate::symbol::Symbol;

/// Drivers before 12.3 cannot be asked for a name, so names are noted as handles are made.
static NAMES: Mutex<BTreeMap<u64, String>> = Mutex::new(BTreeMap::new());

pub struct KernelNames;

impl Layer for KernelNames {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        let name_of: fn(&Call) -> Option<String> = match symbol.name {
            "cuModuleGetFunction" | "cuLibraryGetKernel" => {
                // SAFETY: the third argument is `const char *name`.
                |call| Some(unsafe { call.text(2) }?.to_string_lossy().into_owned())
            }
            "cuKernelGetFunction" => |call| name(call.word(1)),
            _ => return None,
        };
        hook(move |call| {
            call.proceed()?;
            // SAFETY: the first argument receives the handle.
            let handle = unsafe { call.pointer(0) }.get()?;
            if let Some(name) = name_of(call) {
                NAMES.locked().insert(handle, name);
            }
            Ok(())
        })
    }
}

fn name(function: u64) -> Option<String> {
    let noted = NAMES.locked().get(&function).cloned();
    noted.or_else(|| driver::kernel_name(function))
}

/// What a launch's arguments say.
#[derive(Default)]
pub struct Launch {
    function: Option<u64>,
    pub block_threads: Option<u64>,
    pub stream: u64,
}

impl Launch {
    pub fn is_made_by(symbol: Symbol) -> bool {
        let family = symbol.family;
        family == "cuGraphLaunch" || family.starts_with("cuLaunch") && family != "cuLaunchHostFunc"
    }

    pub fn of(call: &Call) -> Self {
        let threads =
            |block: [u32; 3]| block.into_iter().map(u64::from).reduce(u64::saturating_mul);
        let (function, block_threads, stream) = match call.symbol.name {
            "cuLaunchKernel" | "cuLaunchCooperativeKernel" => {
                let block = [4, 5, 6].map(|index| call.word(index) as u32);
                (call.word(0), threads(block), call.word(8))
            }
            // SAFETY: the first argument is `const CUlaunchConfig *config`.
            "cuLaunchKernelEx" => match unsafe { call.pointer::<LaunchConfig>(0) }.get() {
                Ok(config) => (call.word(1), threads(config.block), config.stream.0 as u64),
                Err(_) => return Self::default(),
            },
            "cuLaunch" | "cuLaunchGrid" => (call.word(0), None, 0),
            "cuLaunchGridAsync" => (call.word(0), None, call.word(3)),
            "cuGraphLaunch" => (0, None, call.word(1)),
            _ => return Self::default(),
        };
        let function = (function != 0).then_some(function);
        Self {
            function,
            block_threads,
            stream,
        }
    }

    /// As the compiler wrote it, so perhaps mangled. A graph has none.
    pub fn kernel(&self) -> Option<String> {
        name(self.function?)
    }

    pub fn describe(&self) -> String {
        self.kernel()
            .map_or_else(|| "a launch".into(), |name| format!("kernel {name}"))
    }
}
