//! Loops over lanes, made from scalar expressions.

use super::Versions;
use crate::code::Regs;
use crate::lanes::WARP;
use crate::registers::{Active, Class, Lane, Line};

/// Computes at least the running lanes, and returns whether the result is uniform.
///
/// The output is no input's storage. The caller must pass
/// registers of the classes that the [`Lanewise`] declares.
pub type ComputeFn = unsafe fn(&mut [Line], &Regs, &Active) -> bool;

/// An operation of `N` inputs that has no effect but its result.
#[derive(Clone, Copy)]
pub struct Lanewise<const N: usize> {
    pub run: Versions<ComputeFn>,
    pub inputs: [Class; N],
    pub output: Class,
    pub role: Role,
    pub subnormals: Subnormals,
}

/// What an operation needs the processor to do with subnormal numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subnormals {
    Either,
    Keep,
    Flush,
}

/// What the optimiser knows about an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Other,
    Copy,
    Add64,
    MulWide {
        signed: bool,
    },
    Mul64,
    /// The count is 64 bits wide too.
    ShiftLeft64,
}

impl<const N: usize> Lanewise<N> {
    pub fn new(inputs: [Class; N], output: Class, run: Versions<ComputeFn>) -> Self {
        Self {
            run,
            inputs,
            output,
            role: Role::Other,
            subnormals: Subnormals::Either,
        }
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn with_subnormals(self, subnormals: Subnormals) -> Self {
        Self { subnormals, ..self }
    }

    /// An operation with no float among its inputs never meets a subnormal.
    pub fn on_floats(self, has_floats: bool) -> Self {
        if has_floats {
            self.with_subnormals(Subnormals::Keep)
        } else {
            self
        }
    }

    /// The same operation with `.ftz`, if `flushes`. It must pass on no input's bits as they are.
    pub fn flushing(self, flushes: bool) -> Self {
        if flushes {
            self.with_subnormals(Subnormals::Flush)
        } else {
            self
        }
    }
}

/// `lanewise!(|a: f32, b: f32| -> f32 { a + b })`. It also runs on idle lanes, so it must not panic.
macro_rules! lanewise {
    (|$($arg:ident: $ty:ty),+| -> $out:ty $body:block) => {
        $crate::alu::warpwise!(|$($arg: $ty),+| -> $out {
            // In a closure, the compiler would turn some expressions into branches.
            let (mut results, mut lane) = ([<$out>::default(); $crate::lanes::WARP], 0);
            while lane < $crate::lanes::WARP {
                $(let $arg = $arg[lane];)+
                results[lane] = $body;
                lane += 1;
            }
            results
        })
    };
}

/// Like [`lanewise`], where the arguments and the result are arrays that hold a whole warp's lanes.
/// Uniform arguments must give a uniform result.
macro_rules! warpwise {
    (|$($arg:ident: $ty:ty),+| -> $out:ty $body:block) => {{
        use $crate::{code::Regs, registers::{Active, Lane, Line}};
        let run = $crate::alu::versions!(
            <_AVX2> fn(out: &mut [Line], inputs: &Regs, active: &Active) -> bool {
                let [$($arg,)+ ..] = inputs.all;
                // SAFETY: the inputs have the classes declared below.
                let ($($arg,)+) = unsafe { ($(active.file.get($arg).values::<$ty>(),)+) };
                let uniform = $($arg.mask)|+ == 0;
                let (mut first, last) = active.span(uniform);
                loop {
                    // SAFETY: as above, and the output has its class too.
                    let (results, $($arg,)+) = unsafe {
                        ($crate::registers::warp_in::<$out>(out, first), $($arg.warp_from(first),)+)
                    };
                    // With every load before any store, the compiler needs no proof that they differ.
                    *results = $body;
                    if first >= last {
                        return uniform;
                    }
                    first += $crate::lanes::WARP;
                }
            }
        );
        $crate::alu::Lanewise::new([$(<$ty>::CLASS),+], <$out>::CLASS, run)
            .on_floats($(<$ty>::IS_FLOAT)|+)
    }};
}

/// Like [`lanewise`], for what is rare or cannot be vectorised: one version, active lanes only.
macro_rules! scalar {
    (|$($arg:ident: $ty:ty),+| -> $out:ty $body:block) => {{
        use $crate::{code::Regs, lanes, registers::{self, Active, Lane, Line}};
        unsafe fn run(out: &mut [Line], inputs: &Regs, active: &Active) -> bool {
            let [$($arg,)+ ..] = inputs.all;
            $(let $arg = active.file.get($arg);)+
            // SAFETY: the inputs have the classes declared below.
            let uniform = unsafe { $($arg.is_uniform())&+ };
            let out = registers::as_warps::<$out>(out);
            for (warp, bits) in lanes::warps(if uniform { 1 } else { active.lanes }) {
                for lane in lanes::Bits(bits) {
                    // SAFETY: as above.
                    let ($($arg,)+) = unsafe { ($($arg.warp::<$ty>(warp)[lane],)+) };
                    out[warp][lane] = $body;
                }
            }
            if uniform {
                out[0] = [out[0][0]; lanes::WARP];
            }
            uniform
        }
        let run = $crate::alu::Versions::<$crate::alu::ComputeFn> { portable: run, avx2: run };
        $crate::alu::Lanewise::new([$(<$ty>::CLASS),+], <$out>::CLASS, run)
            .on_floats($(<$ty>::IS_FLOAT)|+)
    }};
}

/// `compare!(|a, b: f32| a < b)` gives a predicate, which a third input inverts.
macro_rules! compare {
    (|$a:ident, $b:ident: $ty:ty| $test:expr) => {{
        use $crate::{code::Regs, lanes::{Mask, WARP}, registers::{self, Class, Active, Lane, Line}};
        let run = $crate::alu::versions!(
            <AVX2> fn(out: &mut [Line], inputs: &Regs, active: &Active) -> bool {
                let test = |$a: $ty, $b: $ty| $test;
                let [a, b, invert, ..] = inputs.all;
                let (a, b) = (active.file.get(a), active.file.get(b));
                // SAFETY: the inputs have the classes declared below, and `AVX2` is true to its name.
                unsafe {
                    let (a, b) = (a.values::<$ty>(), b.values::<$ty>());
                    let invert = active.file.get(invert).mask();
                    if a.mask | b.mask == 0 {
                        let holds = test(a.warp_from(0)[0], b.warp_from(0)[0]);
                        registers::set_mask(out, if holds { !invert } else { invert });
                        return false;
                    }
                    let (mut result, (first, mut lane)): (Mask, _) = (0, active.span(false));
                    loop {
                        let bits = $crate::alu::pack::<$ty, AVX2>(a.warp_from(lane), b.warp_from(lane), test);
                        result = result << WARP | Mask::from(bits);
                        if lane <= first {
                            break;
                        }
                        lane -= WARP;
                    }
                    if first != 0 {
                        result <<= first;
                    }
                    registers::set_mask(out, result ^ invert);
                }
                false
            }
        );
        $crate::alu::Lanewise::new([<$ty>::CLASS, <$ty>::CLASS, Class::Pred], Class::Pred, run)
            .on_floats(<$ty>::IS_FLOAT)
    }};
}

/// Evaluates `$body` with `$alias` standing for the Rust type that computes a PTX type.
macro_rules! with_type {
    (bits $alias:ident = $ty:expr => $body:expr) => {
        with_type!($alias = $ty.bytes(), [8 => u64, _ => u32] $body)
    };
    (float $alias:ident = $ty:expr => $body:expr) => {
        with_type!($alias = $ty.bytes(), [8 => f64, _ => f32] $body)
    };
    (integer $alias:ident = $ty:expr => $body:expr) => {
        with_type!(
            $alias = ($ty.bytes(), $ty.is_signed()),
            [(8, true) => i64, (8, false) => u64, (_, true) => i32, (_, false) => u32] $body
        )
    };
    ($alias:ident = $key:expr, [$($pattern:pat => $rust:ty),+] $body:expr) => {
        match $key {
            $($pattern => {
                type $alias = $rust;
                $body
            })+
        }
    };
}

pub(crate) use {compare, lanewise, scalar, warpwise, with_type};

/// One bit for each lane that passes `test`.
///
/// # Safety
///
/// If `AVX2`, the processor must have it.
#[inline(always)]
pub unsafe fn pack<T: Lane, const AVX2: bool>(
    a: &[T; WARP],
    b: &[T; WARP],
    test: impl Fn(T, T) -> bool,
) -> u32 {
    let mut bits = 0;
    #[cfg(target_arch = "x86_64")]
    if AVX2 {
        use std::arch::x86_64::{
            __m256i, _mm256_castsi256_pd, _mm256_castsi256_ps, _mm256_movemask_pd,
            _mm256_movemask_ps,
        };
        use std::mem::transmute;
        let width = size_of::<__m256i>() / size_of::<T>();
        for start in (0..WARP).step_by(width) {
            let passes = |lane: usize| test(a[start + lane], b[start + lane]);
            // SAFETY: the caller has checked for AVX2, and each array is one vector long.
            let mut signs = unsafe {
                if width == 8 {
                    let vector = transmute::<[i32; 8], __m256i>(std::array::from_fn(|lane| {
                        -i32::from(passes(lane))
                    }));
                    _mm256_movemask_ps(_mm256_castsi256_ps(vector))
                } else {
                    let vector = transmute::<[i64; 4], __m256i>(std::array::from_fn(|lane| {
                        -i64::from(passes(lane))
                    }));
                    _mm256_movemask_pd(_mm256_castsi256_pd(vector))
                }
            };
            // SAFETY: it is empty. It stops the compiler from joining the vectors by slow shuffles.
            unsafe {
                std::arch::asm!("/* {0:e} */", inout(reg) signs, options(pure, nomem, nostack, preserves_flags))
            };
            bits |= (signs as u32) << start;
        }
        return bits;
    }
    for lane in 0..WARP {
        bits |= u32::from(test(a[lane], b[lane])) << lane;
    }
    bits
}
