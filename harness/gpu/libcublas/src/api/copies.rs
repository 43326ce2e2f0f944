//! Copies of vectors and matrices between the host and a device.

use shakedown_cuda::types::{Address, Copy2D, Side2D, memory_type};
use shakedown_cuda::{Driver, Handle};
use shakedown_routines::Libcuda;

use crate::handle::{bind, counted};
use crate::status::{Status, require, size};

/// `shape` is the rows, the columns and an element's size. A side has its leading dimension.
fn copy(shape: [i64; 3], sides: [(Address, i64); 2], stream: Option<Handle>) -> Status {
    counted(|| {
        let [rows, columns, element] = shape;
        require(element > 0 && sides.iter().all(|&(_, leading)| leading >= rows.max(1)))?;
        let bytes = |count: i64| size(count.saturating_mul(element));
        let [from, to] = sides.map(|(device, leading)| Side2D {
            memory_type: memory_type::UNIFIED,
            device,
            pitch: bytes(leading).unwrap_or_default(),
            ..Side2D::default()
        });
        let copy = &Copy2D {
            from,
            to,
            width: bytes(rows)?,
            height: size(columns)?,
        };
        if rows == 0 || columns == 0 {
            return Ok(());
        }
        let copied = bind().and_then(|()| match stream {
            Some(stream) => Libcuda.cuMemcpy2DAsync_v2(copy.into(), stream),
            None => Libcuda.cuMemcpy2DUnaligned_v2(copy.into()),
        });
        copied.map_err(|_| Status::MAPPING_ERROR)
    })
}

fn copy_vector(
    [n, element]: [i64; 2],
    sides: [(Address, i64); 2],
    stream: Option<Handle>,
) -> Status {
    match sides {
        [(from, 1), (to, 1)] if n > 0 => copy([n, 1, element], [(from, n), (to, n)], stream),
        _ => copy([1, n, element], sides, stream),
    }
}

/// Exports each name for both directions, since a pointer tells which memory it is in.
macro_rules! copies {
    ($($copy:ident($($size:ident)*) $($stream:ident)?: $set:ident $get:ident;)*) => {$(
        copies!(@export stringify!($set), i32, $copy($($size)*) $($stream)?);
        copies!(@export stringify!($get), i32, $copy($($size)*) $($stream)?);
        copies!(@export concat!(stringify!($set), "_64"), i64, $copy($($size)*) $($stream)?);
        copies!(@export concat!(stringify!($get), "_64"), i64, $copy($($size)*) $($stream)?);
    )*};
    (@export $symbol:expr, $int:ty, $copy:ident($($size:ident)*) $($stream:ident)?) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            extern "C" fn export(
                $($size: $int,)* from: Address, from_step: $int, to: Address, to_step: $int,
                $($stream: Handle)?
            ) -> Status {
                let sides = [(from, from_step.into()), (to, to_step.into())];
                $copy([$($size.into()),*], sides, [$(Some($stream),)? None][0])
            }
        };
    };
}

copies! {
    copy_vector(n element): cublasSetVector cublasGetVector;
    copy_vector(n element) stream: cublasSetVectorAsync cublasGetVectorAsync;
    copy(rows columns element): cublasSetMatrix cublasGetMatrix;
    copy(rows columns element) stream: cublasSetMatrixAsync cublasGetMatrixAsync;
}
