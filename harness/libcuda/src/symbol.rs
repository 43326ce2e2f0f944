//! What a symbol's name says about the call.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Symbol {
    /// The name that fixes the signature: `cuMemcpyHtoD_v2`.
    pub name: &'static str,
    /// The name that people use: `cuMemcpyHtoD`.
    pub family: &'static str,
    /// Stream 0 is the thread's own stream: the symbol ended in `_ptds` or `_ptsz`.
    pub per_thread: bool,
}

impl Symbol {
    pub fn parse(symbol: &'static str) -> Self {
        let stripped = symbol
            .strip_suffix("_ptds")
            .or(symbol.strip_suffix("_ptsz"));
        Self {
            name: stripped.unwrap_or(symbol),
            family: symbol.split_once('_').map_or(symbol, |(family, _)| family),
            per_thread: stripped.is_some(),
        }
    }

    fn starts_with_any(self, prefixes: &[&str]) -> bool {
        prefixes
            .iter()
            .any(|prefix| self.family.starts_with(prefix))
    }

    /// Look-ups and error texts, which work on any machine that has a driver.
    pub fn is_infallible(self) -> bool {
        self.starts_with_any(&["cuGet", "cuDriverGetVersion"])
    }

    pub fn needs_init(self) -> bool {
        !self.is_infallible() && self.family != "cuInit"
    }

    /// Whether the call returns a context's sticky error.
    pub fn needs_healthy_context(self) -> bool {
        let spared = [
            "cuDevice",
            "cuCtxCreate",
            "cuCtxDestroy",
            "cuCtxGetApiVersion",
            "cuCtxGetCurrent",
            "cuCtxGetDevice",
            "cuCtxGetId",
            "cuCtxPopCurrent",
            "cuCtxPushCurrent",
            "cuCtxSetCurrent",
            "cuLibraryLoad",
            "cuLibraryUnload",
            "cuModuleGetLoadingMode",
            "cuPointerGetAttribute",
            "cuThreadExchange",
        ];
        self.needs_init() && !self.starts_with_any(&spared)
    }

    pub fn opens_context(self) -> bool {
        matches!(
            self.family,
            "cuCtxCreate" | "cuDevicePrimaryCtxRetain" | "cuGreenCtxCreate"
        )
    }

    pub fn loads_code(self) -> bool {
        self.starts_with_any(&["cuModuleLoad", "cuLibraryLoad", "cuLinkAdd"])
    }

    /// Which arguments are device ordinals. A `CUdevice` is its ordinal.
    pub fn device_arguments(self) -> &'static [usize] {
        match self.name {
            "cuCtxCreate_v3" => return &[4],
            "cuCtxCreate_v4" => return &[3],
            _ => {}
        }
        match self.family {
            "cuDeviceGetDevResource"
            | "cuDeviceGetGraphMemAttribute"
            | "cuDeviceGraphMemTrim"
            | "cuDevicePrimaryCtxGetState"
            | "cuDevicePrimaryCtxRelease"
            | "cuDevicePrimaryCtxReset"
            | "cuDevicePrimaryCtxSetFlags"
            | "cuDeviceRegisterAsyncNotification"
            | "cuDeviceSetGraphMemAttribute"
            | "cuDeviceSetMemPool" => &[0],
            "cuDeviceGet"
            | "cuDeviceGetDefaultMemPool"
            | "cuDeviceGetMemPool"
            | "cuDeviceGetProperties"
            | "cuDeviceGetUuid"
            | "cuDevicePrimaryCtxRetain"
            | "cuDeviceTotalMem" => &[1],
            "cuCtxCreate"
            | "cuDeviceComputeCapability"
            | "cuDeviceGetAttribute"
            | "cuDeviceGetExecAffinitySupport"
            | "cuDeviceGetLuid"
            | "cuDeviceGetName"
            | "cuDeviceGetPCIBusId"
            | "cuGreenCtxCreate"
            | "cuKernelSetCacheConfig" => &[2],
            "cuDeviceGetHostAtomicCapabilities"
            | "cuDeviceGetTexture1DLinearMaxWidth"
            | "cuKernelGetAttribute"
            | "cuKernelSetAttribute" => &[3],
            "cuDeviceCanAccessPeer" => &[1, 2],
            "cuDeviceGetP2PAttribute" => &[2, 3],
            "cuDeviceGetP2PAtomicCapabilities" => &[3, 4],
            _ => &[],
        }
    }
}
