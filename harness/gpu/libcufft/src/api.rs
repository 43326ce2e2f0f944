//! cuFFT's calls. The names of their parameters are those of NVIDIA's manual.

use shakedown_cuda::types::Address;
use shakedown_cuda::{Handle, In, Out, report};
use shakedown_routines::Type::{self, C32, C64, F32, F64};
use shakedown_routines::{count_lost_work, major_version, unsupported};

use crate::plan;
use crate::status::{Result, Status};
use crate::transform::{Embedding, Transform};

/// Runs `call`, and reports a panic, which must not reach the program.
fn contain(call: impl FnOnce() -> Result) -> Status {
    let mut result = Err(Status::InternalError);
    report::contain(|| {
        result = call();
        Ok(())
    });
    result.err().unwrap_or(Status::Success)
}

macro_rules! exports {
    ($(fn $symbol:ident $parameters:tt $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $symbol $parameters -> Status {
            contain(|| $body)
        }
    )*};
}

/// Exports the calls that take the same description of a transform.
macro_rules! described_by {
    ($(
        ($($name:ident: $type:ty),*) $(then ($($last:ident: $last_type:ty),*))? => $transform:expr;
        make $make:ident, size $size:ident $(, plan $plan:ident, estimate $estimate:ident)?;
    )*) => {$(
        exports! {
            fn $make(handle: i32, $($name: $type,)* work_size: Out<usize> $(, $($last: $last_type),*)?) {
                plan::make(handle, $transform?).map(|bytes| work_size.offer(bytes))
            }

            fn $size(handle: i32, $($name: $type,)* work_size: Out<usize> $(, $($last: $last_type),*)?) {
                plan::get(handle)?;
                Ok(work_size.set($transform?.work_bytes())?)
            }
        }
        described_by!(@at_once ($($name: $type),*) $transform; $($plan $estimate)?);
    )*};
    (@at_once $_parameters:tt $_transform:expr;) => {};
    (@at_once ($($name:ident: $type:ty),*) $transform:expr; $plan:ident $estimate:ident) => {
        exports! {
            fn $plan(result: Out<i32>, $($name: $type),*) {
                plan_at_once(result, $transform?)
            }

            fn $estimate($($name: $type,)* work_size: Out<usize>) {
                Ok(work_size.set($transform?.work_bytes())?)
            }
        }
    };
}

described_by! {
    (nx: i32, kind: u32, batch: i32) => simple(kind, &[nx], batch);
    make cufftMakePlan1d, size cufftGetSize1d, plan cufftPlan1d, estimate cufftEstimate1d;

    (nx: i32, ny: i32, kind: u32) => simple(kind, &[nx, ny], 1);
    make cufftMakePlan2d, size cufftGetSize2d, plan cufftPlan2d, estimate cufftEstimate2d;

    (nx: i32, ny: i32, nz: i32, kind: u32) => simple(kind, &[nx, ny, nz], 1);
    make cufftMakePlan3d, size cufftGetSize3d, plan cufftPlan3d, estimate cufftEstimate3d;

    (
        rank: i32, n: In<i32>, inembed: In<i32>, istride: i32, idist: i32,
        onembed: In<i32>, ostride: i32, odist: i32, kind: u32, batch: i32
    ) => many(types(kind)?, rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], batch);
    make cufftMakePlanMany, size cufftGetSizeMany, plan cufftPlanMany, estimate cufftEstimateMany;

    (
        rank: i32, n: In<i64>, inembed: In<i64>, istride: i64, idist: i64,
        onembed: In<i64>, ostride: i64, odist: i64, kind: u32, batch: i64
    ) => many(types(kind)?, rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], batch);
    make cufftMakePlanMany64, size cufftGetSizeMany64;

    (
        rank: i32, n: In<i64>, inembed: In<i64>, istride: i64, idist: i64, input: u32,
        onembed: In<i64>, ostride: i64, odist: i64, output: u32, batch: i64
    ) then (_execution: u32) => many(
        data_types([input, output])?, rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], batch
    );
    make cufftXtMakePlanMany, size cufftXtGetSizeMany;
}

/// Reads a `cufftType`.
fn types(kind: u32) -> Result<[Type; 2]> {
    Ok(match kind {
        0x29 => [C32, C32],
        0x2a => [F32, C32],
        0x2c => [C32, F32],
        0x69 => [C64, C64],
        0x6a => [F64, C64],
        0x6c => [C64, F64],
        _ => return Err(Status::InvalidType),
    })
}

fn data_types(codes: [u32; 2]) -> Result<[Type; 2]> {
    match codes.map(Type::from_code) {
        [
            Some(input @ (F32 | F64 | C32 | C64)),
            Some(output @ (F32 | F64 | C32 | C64)),
        ] => {
            let has_complex = input.is_complex() || output.is_complex();
            Status::InvalidType.unless(has_complex && input.real() == output.real())?;
            Ok([input, output])
        }
        _ => {
            unsupported("cuFFT in another precision than single or double");
            Err(Status::NotSupported)
        }
    }
}

fn simple(kind: u32, sizes: &[i32], batch: i32) -> Result<Transform> {
    let sizes = Vec::from_iter(sizes.iter().map(|&size| size.into()));
    Transform::new(types(kind)?, &sizes, batch.into(), None)
}

fn many<T: Copy + Into<i64>>(
    types: [Type; 2],
    rank: i32,
    sizes: In<T>,
    sides: [(In<T>, T, T); 2],
    batch: T,
) -> Result<Transform> {
    Status::InvalidSize.unless((1..=3).contains(&rank))?;
    let read = |sizes: In<T>| {
        // SAFETY: the caller gives a size for each axis.
        let sizes = unsafe { sizes.first(rank as usize) };
        sizes.map(|sizes| Vec::from_iter(sizes.iter().map(|&size| size.into())))
    };
    let [input, output] = sides.map(|(sizes, stride, distance)| {
        Some(Embedding {
            sizes: read(sizes).ok()?,
            stride: stride.into(),
            distance: distance.into(),
        })
    });
    // Unless both sides have an embedding, the layout is the basic one.
    let layout = input.zip(output).map(Into::into);
    Transform::new(types, &read(sizes)?, batch.into(), layout)
}

fn plan_at_once(result: Out<i32>, transform: Transform) -> Result {
    Status::InvalidValue.unless(!result.is_null())?;
    let handle = plan::create()?;
    plan::make(handle, transform).inspect_err(|_| _ = plan::destroy(handle))?;
    Ok(result.set(handle)?)
}

/// With `types`, the plan must be for those.
fn execute(
    name: &'static str,
    handle: i32,
    types: Option<[Type; 2]>,
    ends: [Address; 2],
    sign: i32,
) -> Result {
    let executed = plan::get(handle).and_then(|plan| {
        let planned = plan.transform.ok_or(Status::InvalidPlan)?.types;
        Status::InvalidPlan.unless(types.is_none_or(|types| types == planned))?;
        plan.execute(name, ends, sign)
    });
    executed.inspect_err(|_| count_lost_work())
}

macro_rules! executions {
    ($($symbol:ident($($sign:ident)?) $types:expr;)*) => {exports! {$(
        fn $symbol(handle: i32, input: Address, output: Address $(, $sign: i32)?) {
            execute(stringify!($symbol), handle, $types, [input, output], [$($sign,)? 0][0])
        }
    )*}};
}

executions! {
    cufftExecC2C(sign) Some([C32, C32]);
    cufftExecR2C() Some([F32, C32]);
    cufftExecC2R() Some([C32, F32]);
    cufftExecZ2Z(sign) Some([C64, C64]);
    cufftExecD2Z() Some([F64, C64]);
    cufftExecZ2D() Some([C64, F64]);
    cufftXtExec(sign) None;
}

/// These are the releases of CUDA 12.9 and 13.0.
fn release() -> [i32; 3] {
    match major_version() {
        11 => [11, 4, 0],
        major => [major, 0, 0],
    }
}

exports! {
    fn cufftCreate(result: Out<i32>) {
        Status::InvalidValue.unless(!result.is_null())?;
        Ok(result.set(plan::create()?)?)
    }

    fn cufftDestroy(handle: i32) {
        const NULL_PLAN: i32 = -1;
        if handle == NULL_PLAN { Ok(()) } else { plan::destroy(handle) }
    }

    fn cufftGetSize(handle: i32, work_size: Out<usize>) {
        let transform = plan::get(handle)?.transform.ok_or(Status::InvalidPlan)?;
        Ok(work_size.set(transform.work_bytes())?)
    }

    fn cufftSetAutoAllocation(handle: i32, allocates: i32) {
        plan::change(handle, |plan| plan.is_lent = allocates == 0)
    }

    fn cufftSetWorkArea(handle: i32, address: Address) {
        plan::set_work_area(handle, address)
    }

    fn cufftSetStream(handle: i32, stream: Handle) {
        plan::change(handle, |plan| plan.stream = stream)
    }

    fn cufftGetVersion(version: Out<i32>) {
        let [major, minor, patch] = release();
        Ok(version.set(major * 1000 + minor * 100 + patch)?)
    }

    fn cufftGetProperty(property: u32, value: Out<i32>) {
        Ok(value.set(*release().get(property as usize).ok_or(Status::InvalidType)?)?)
    }
}
