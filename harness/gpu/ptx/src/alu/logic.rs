//! Operations that take predicates and masks: logic, selection, and the masked write.

use super::{ComputeFn, Lanewise, Role, Versions, lanewise, versions, with_type};
use crate::code::Regs;
use crate::lanes::{self, Blend, Mask, WARP};
use crate::registers::{self, Active, Class, Lane, Line, Register};

macro_rules! on_masks {
    (|$($arg:ident),+| $body:expr) => {{
        unsafe fn run(out: &mut [Line], inputs: &Regs, active: &Active) -> bool {
            let [$($arg,)+ ..] = inputs.all;
            // SAFETY: the inputs are predicates, as declared below.
            let ($($arg,)+) = unsafe { ($(active.file.get($arg).mask(),)+) };
            registers::set_mask(out, $body);
            false
        }
        let inputs = [$(stringify!($arg)),+].map(|_| Class::Pred);
        Lanewise::new(inputs, Class::Pred, Versions::<ComputeFn> { portable: run, avx2: run })
    }};
}

pub fn copy(class: Class) -> Lanewise<1> {
    let copy = match class {
        Class::Pred => on_masks!(|a| a),
        Class::B32 => lanewise!(|a: u32| -> u32 { a }),
        Class::B64 => lanewise!(|a: u64| -> u64 { a }),
    };
    copy.with_role(Role::Copy)
}

macro_rules! bitwise {
    ($($name:ident: $operator:tt),+) => {$(
        pub fn $name(class: Class) -> Lanewise<2> {
            match class {
                Class::Pred => on_masks!(|a, b| a $operator b),
                Class::B32 => lanewise!(|a: u32, b: u32| -> u32 { a $operator b }),
                Class::B64 => lanewise!(|a: u64, b: u64| -> u64 { a $operator b }),
            }
        }
    )+};
}

bitwise!(and: &, or: |, xor: ^);

/// The first input where the third is true, and otherwise the second.
pub fn select(class: Class) -> Lanewise<3> {
    if class == Class::Pred {
        return on_masks!(|a, b, choice| a & choice | b & !choice);
    }
    let run = with_type!(T = class, [Class::B64 => u64, _ => u32] versions!(
        <_AVX2> fn(out: &mut [Line], inputs: &Regs, active: &Active) -> bool {
            let [a, b, choice, ..] = inputs.all;
            let (a, b, choice) = (active.file.get(a), active.file.get(b), active.file.get(choice));
            // SAFETY: the inputs have the classes declared below.
            unsafe {
                let (mask, choice) = (active.lanes, choice.mask() & active.lanes);
                let a = if choice == 0 { b } else { a };
                let b = if choice == mask { a } else { b };
                let uniform = (choice == 0 || choice == mask) && a.is_uniform();
                let (a, b, (first, last)) = (a.values::<T>(), b.values::<T>(), active.span(uniform));
                let mut lane = first;
                while lane <= last {
                    let (a, b) = (a.warp_from(lane), b.warp_from(lane));
                    let chosen = lanes::spread(lanes::in_warp(choice, lane / WARP));
                    *registers::warp_in::<T>(out, lane) = lanes::across(|lane| {
                        a[lane].or_else(b[lane], chosen[lane])
                    });
                    lane += WARP;
                }
                uniform
            }
        }
    ));
    Lanewise::new([class, class, Class::Pred], class, run)
}

/// Copies the second register to the first for the lanes in the first mask, and spares the lanes
/// in the second. The two registers must differ, and be of the class that it was made for.
pub type MergeFn = unsafe fn(Register, Register, Mask, Mask);

pub fn merge(class: Class) -> Versions<MergeFn> {
    unsafe fn masks(to: Register, from: Register, mask: Mask, _: Mask) {
        // SAFETY: both are predicates.
        unsafe {
            let merged = from.mask() & mask | to.mask() & !mask;
            registers::set_mask(to.lines(Class::Pred), merged);
        }
    }
    if class == Class::Pred {
        return Versions {
            portable: masks,
            avx2: masks,
        };
    }
    with_type!(T = class, [Class::B64 => u64, _ => u32] versions!(
        <_AVX2> fn(to: Register, from: Register, mask: Mask, keep: Mask) -> () {
            // SAFETY: they are distinct registers of this class.
            unsafe {
                if keep == 0 && from.is_uniform() {
                    registers::as_warps(to.lines(T::CLASS))[0] = *from.warp::<T>(0);
                    return to.set_uniform(true);
                }
                let out = to.vary::<T>(keep);
                for (warp, bits) in lanes::warps(mask) {
                    if lanes::in_warp(keep, warp) == 0 {
                        out[warp] = *from.warp(warp);
                    } else {
                        lanes::blend(&mut out[warp], from.warp(warp), bits);
                    }
                }
            }
        }
    ))
}
