//! The deprecated way to launch: a function keeps what the program sets for its next launches.

use shakedown_cuda::types::Address;
use shakedown_cuda::{Handle, In, Lock, Out, Result, Status, require};

use super::cuLaunchKernel;
use super::function::get;

const MAX_PARAMETER_BYTES: usize = 32764;

pub fn cuFuncSetBlockShape(function: Handle, x: i32, y: i32, z: i32) -> Result {
    require(x > 0 && y > 0 && z > 0)?;
    get(function)?.staged.locked().block = Some([x, y, z].map(i32::unsigned_abs));
    Ok(())
}

pub fn cuFuncSetSharedSize(function: Handle, bytes: u32) -> Result {
    get(function)?.staged.locked().dynamic_shared = bytes;
    Ok(())
}

pub fn cuParamSetSize(function: Handle, bytes: u32) -> Result {
    require(bytes as usize <= MAX_PARAMETER_BYTES)?;
    get(function)?.staged.locked().parameter_bytes = bytes as usize;
    Ok(())
}

pub fn cuParamSetv(function: Handle, offset: i32, value: Address, bytes: u32) -> Result {
    let start = usize::try_from(offset).map_err(|_| Status::INVALID_VALUE)?;
    let end = start + bytes as usize;
    require(end <= MAX_PARAMETER_BYTES)?;
    // SAFETY: the caller gives the size of its value.
    let value = unsafe { In::at(value).first(bytes as usize)? };
    let function = get(function)?;
    let parameters = &mut function.staged.locked().parameters;
    parameters.resize(end.max(parameters.len()), 0);
    parameters[start..end].copy_from_slice(value);
    Ok(())
}

pub fn cuParamSeti(function: Handle, offset: i32, value: u32) -> Result {
    cuParamSetv(function, offset, &raw const value as Address, 4)
}

pub fn cuParamSetf(function: Handle, offset: i32, value: f32) -> Result {
    cuParamSeti(function, offset, value.to_bits())
}

pub fn cuLaunch(function: Handle) -> Result {
    cuLaunchGrid(function, 1, 1)
}

pub fn cuLaunchGrid(function: Handle, width: i32, height: i32) -> Result {
    cuLaunchGridAsync(function, width, height, Handle::NULL)
}

pub fn cuLaunchGridAsync(function: Handle, width: i32, height: i32, stream: Handle) -> Result {
    let mut staged = get(function)?.staged.locked().clone();
    staged.parameters.resize(staged.parameter_bytes, 0);
    let (buffer, size) = (
        staged.parameters.as_ptr(),
        &raw const staged.parameter_bytes,
    );
    // `CU_LAUNCH_PARAM_BUFFER_POINTER` and `CU_LAUNCH_PARAM_BUFFER_SIZE`, each with its value.
    let mut extra = [1, buffer as Address, 2, size as Address, 0];
    let [x, y, z] = staged.block.unwrap_or([1; 3]);
    cuLaunchKernel(
        function,
        width as u32,
        height as u32,
        1,
        x,
        y,
        z,
        staged.dynamic_shared,
        stream,
        Out::NULL,
        (&mut extra).into(),
    )
}
