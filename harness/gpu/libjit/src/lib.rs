//! Makes NVIDIA's compilers keep the PTX of what they compile, since the virtual GPU runs nothing else.
//!
//! The real tool does all the work, and its cubin then gets a [trailer](shakedown_cuda::cubin).
//! The supervisor preloads this library into `ptxas`, and puts a copy of it in front of each
//! NVRTC and nvJitLink that a program loads. A cubin whose PTX cannot be had is left as it is, and
//! the virtual GPU names it as unsupported.

mod nvjitlink;
mod nvrtc;
mod ptxas;
mod wrapped;
