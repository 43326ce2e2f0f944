//! NVRTC's cubins. A program that has been compiled to one still has its PTX.

use shakedown_cuda::cubin;

use crate::wrapped::{Status, call, extend_cubin, extend_size, output};

const CUBIN: [&str; 2] = ["nvrtcGetCUBINSize", "nvrtcGetCUBIN"];
const PTX: [&str; 2] = ["nvrtcGetPTXSize", "nvrtcGetPTX"];

/// # Safety
/// `program` is null or an `nvrtcProgram`.
unsafe fn trailer(program: usize) -> Vec<u8> {
    // SAFETY: the caller's promise.
    let [cubin, ptx] =
        [CUBIN, PTX].map(|kind| unsafe { output(program, kind) }.unwrap_or_default());
    cubin::trailer(&cubin, &[ptx]).unwrap_or_default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcGetCUBINSize(program: usize, size: *mut usize) -> Status {
    // SAFETY: the caller keeps NVRTC's contract.
    unsafe {
        let status = call!(CUBIN[0], program => usize, size => *mut usize);
        extend_size(status, size, &trailer(program))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcGetCUBIN(program: usize, cubin: *mut u8) -> Status {
    // SAFETY: the caller keeps NVRTC's contract.
    unsafe {
        let status = call!(CUBIN[1], program => usize, cubin => *mut u8);
        extend_cubin(status, cubin, &trailer(program))
    }
}
