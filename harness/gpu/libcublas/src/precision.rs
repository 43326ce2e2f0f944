//! Which mixtures of types a product may have.

use shakedown_routines::Type::{self, *};

use crate::status::{Result, Status, lacks};

/// Reads a `cudaDataType`.
pub fn data_type(code: u32) -> Result<Type> {
    Type::from_code(code).ok_or_else(|| lacks(&format!("cuBLAS with cudaDataType {code}")))
}

/// Reads a `cublasComputeType_t`, or the `cudaDataType` that had its place before CUDA 11.
pub fn compute_type(code: u32) -> Result<Type> {
    Ok(match code {
        64 | 65 | 2 => F16,
        68 | 69 | 74 | 75 | 77 | 78 | 0 | 4 => F32,
        70 | 71 | 79 | 1 | 5 => F64,
        72 | 73 | 10 => I32,
        _ => return Err(Status::INVALID_VALUE),
    })
}

/// Returns the type of alpha and beta, for the mixtures that NVIDIA documents.
pub fn scale_type(compute: Type, [a, b]: [Type; 2], c: Type) -> Result<Type> {
    match (compute, a, c) {
        _ if a != b => Err(Status::NOT_SUPPORTED),
        (F16, F16, F16)
        | (I32, I8, I32)
        | (F32, F16, F16)
        | (F32, BF16, BF16)
        | (F32, I8 | F16 | BF16 | F32, F32)
        | (F64, F64, F64) => Ok(compute),
        (F32, C32, C32) | (F64, C64, C64) => Ok(c),
        _ => Err(Status::NOT_SUPPORTED),
    }
}
