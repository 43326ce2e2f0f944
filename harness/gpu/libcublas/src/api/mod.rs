//! cuBLAS's calls. The names of their parameters are those of NVIDIA's manual.

mod copies;
mod gemm;
mod helpers;
mod level1;
mod level2;
