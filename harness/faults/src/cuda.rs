//! The driver's error codes.

/// A `CUresult` other than success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub number: u32,
    /// Without `CUDA_ERROR_`.
    pub name: &'static str,
    /// What programs that print the error's string show.
    pub text: &'static str,
    /// The context is of no more use after it.
    pub sticky: bool,
}

const fn passing(number: u32, name: &'static str, text: &'static str) -> Code {
    Code {
        number,
        name,
        text,
        sticky: false,
    }
}

const fn sticky(number: u32, name: &'static str, text: &'static str) -> Code {
    Code {
        number,
        name,
        text,
        sticky: true,
    }
}

/// The codes that have a name here. Any other can still be injected by its number.
#[rustfmt::skip]
pub const CODES: &[Code] = &[
    passing(1, "INVALID_VALUE", "invalid argument"),
    passing(2, "OUT_OF_MEMORY", "out of memory"),
    passing(3, "NOT_INITIALIZED", "initialization error"),
    passing(4, "DEINITIALIZED", "driver shutting down"),
    passing(34, "STUB_LIBRARY", "stub library"),
    passing(35, "INSUFFICIENT_DRIVER", "driver version is insufficient"),
    passing(46, "DEVICE_UNAVAILABLE", "busy or unavailable"),
    passing(100, "NO_DEVICE", "no CUDA-capable device"),
    passing(101, "INVALID_DEVICE", "invalid device ordinal"),
    passing(200, "INVALID_IMAGE", "kernel image is invalid"),
    passing(201, "INVALID_CONTEXT", "invalid device context"),
    passing(205, "MAP_FAILED", "mapping of buffer object failed"),
    passing(209, "NO_BINARY_FOR_GPU", "no kernel image is available"),
    sticky(214, "ECC_UNCORRECTABLE", "uncorrectable ECC error"),
    passing(217, "PEER_ACCESS_UNSUPPORTED", "peer access is not supported"),
    passing(218, "INVALID_PTX", "PTX JIT compilation failed"),
    sticky(220, "NVLINK_UNCORRECTABLE", "uncorrectable NVLink error"),
    passing(221, "JIT_COMPILER_NOT_FOUND", "JIT compiler library not found"),
    passing(222, "UNSUPPORTED_PTX_VERSION", "unsupported toolchain"),
    sticky(226, "CONTAINED", "invalid access of peer GPU memory"),
    passing(301, "FILE_NOT_FOUND", "file not found"),
    passing(304, "OPERATING_SYSTEM", "OS call failed"),
    passing(400, "INVALID_HANDLE", "invalid resource handle"),
    passing(500, "NOT_FOUND", "named symbol not found"),
    passing(600, "NOT_READY", "device not ready"),
    sticky(700, "ILLEGAL_ADDRESS", "illegal memory access"),
    passing(701, "LAUNCH_OUT_OF_RESOURCES", "too many resources requested"),
    sticky(702, "LAUNCH_TIMEOUT", "launch timed out"),
    passing(709, "CONTEXT_IS_DESTROYED", "context is destroyed"),
    sticky(710, "ASSERT", "device-side assert"),
    sticky(714, "HARDWARE_STACK_ERROR", "hardware stack error"),
    sticky(715, "ILLEGAL_INSTRUCTION", "illegal instruction"),
    sticky(716, "MISALIGNED_ADDRESS", "misaligned address"),
    sticky(717, "INVALID_ADDRESS_SPACE", "not supported on global/shared address space"),
    sticky(718, "INVALID_PC", "invalid program counter"),
    sticky(719, "LAUNCH_FAILED", "unspecified launch failure"),
    passing(720, "COOPERATIVE_LAUNCH_TOO_LARGE", "too many blocks in cooperative launch"),
    sticky(721, "TENSOR_MEMORY_LEAK", "tensor memory"),
    passing(800, "NOT_PERMITTED", "operation not permitted"),
    passing(801, "NOT_SUPPORTED", "operation not supported"),
    passing(802, "SYSTEM_NOT_READY", "system not yet initialized"),
    passing(803, "SYSTEM_DRIVER_MISMATCH", "unsupported display driver"),
    passing(804, "COMPAT_NOT_SUPPORTED_ON_DEVICE", "forward compatibility was attempted"),
    sticky(810, "MPS_CLIENT_TERMINATED", "MPS client has been terminated"),
    sticky(911, "EXTERNAL_DEVICE", "external device"),
    passing(999, "UNKNOWN", "unknown error"),
];

pub fn by_number(number: u32) -> Option<&'static Code> {
    CODES.iter().find(|code| code.number == number)
}

/// Reads `700`, `ILLEGAL_ADDRESS` or `CUDA_ERROR_ILLEGAL_ADDRESS`.
pub(crate) fn parse(text: &str) -> Option<u32> {
    let upper = text.to_ascii_uppercase();
    let name = upper.trim_start_matches("CUDA_ERROR_");
    let named = CODES
        .iter()
        .find(|code| code.name == name)
        .map(|code| code.number);
    named.or_else(|| {
        text.parse()
            .ok()
            .filter(|number| (1..=999).contains(number))
    })
}
