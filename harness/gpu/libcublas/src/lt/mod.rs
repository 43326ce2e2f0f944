//! cuBLASLt's calls.

mod descriptors;
mod matmul;
