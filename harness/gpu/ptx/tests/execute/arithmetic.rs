//! Single instructions against Rust's own arithmetic, on both instruction sets.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use shakedown_ptx::Device;

use crate::rig::{self, Rig, Shape};

const THREADS: usize = 40;

pub fn runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(75);
    TestRunner::new(Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Config::default()
    })
}

/// A Rust type that stands for a PTX type.
trait Value: Copy {
    fn from_bits(bits: u64) -> Self;
    /// All NaNs give the same.
    fn bits(self) -> u64;
    fn edgy() -> BoxedStrategy<u64>;
}

macro_rules! integers {
    ($($int:ty),+) => {$(
        impl Value for $int {
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            fn bits(self) -> u64 {
                self as u64
            }

            fn edgy() -> BoxedStrategy<u64> {
                let edges = select(vec![0, 1, u64::MAX, Self::MIN.bits(), Self::MAX.bits()]);
                prop_oneof![edges, 0..70_u64, any::<u64>()].boxed()
            }
        }
    )+};
}

macro_rules! floats {
    ($($float:ident),+) => {$(
        impl Value for $float {
            fn from_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn bits(self) -> u64 {
                if self.is_nan() { u64::MAX } else { self.to_bits().into() }
            }

            fn edgy() -> BoxedStrategy<u64> {
                let halves = (-600..600).prop_map(|n| n as Self / 2.0);
                let values = prop_oneof![prop::num::$float::ANY, halves, -1e10 as Self..1e10];
                values.prop_map(|value| value.to_bits().into()).boxed()
            }
        }
    )+};
}

integers!(i16, u16, i32, u32, i64, u64);
floats!(f32, f64);

/// Runs `code`, which computes `d` from `a`, `b` and `c`, for a warp and a bit.
fn check<A: Value, B: Value, C: Value, D: Value>(code: &str, expected: impl Fn(A, B, C) -> D) {
    let sizes = [
        size_of::<A>(),
        size_of::<B>(),
        size_of::<C>(),
        size_of::<D>(),
    ];
    check_rows(code, sizes, [A::edgy(), B::edgy(), C::edgy()], &|[
        a,
        b,
        c,
        d,
    ]| {
        let want = expected(A::from_bits(a), B::from_bits(b), C::from_bits(c));
        (D::from_bits(d).bits(), want.bits())
    });
}

/// `results` gives what a row of `a`, `b`, `c` and `d` has, and what it should have.
fn check_rows(
    code: &str,
    sizes: [usize; 4],
    inputs: [BoxedStrategy<u64>; 3],
    results: &dyn Fn([u64; 4]) -> (u64, u64),
) {
    let [a, b, c, d] = sizes.map(|bytes| 8 * bytes);
    let text = format!(
        ".version 9.0 .target sm_80 .address_size 64 .entry k(.param .u64 rows) {{
            .reg .b{a} a; .reg .b{b} b; .reg .b{c} c; .reg .b{d} d; .reg .pred p, q; .reg .b32 t; .reg .b64 row;
            ld.param.u64 row, [rows]; mov.u32 t, %tid.x; mad.wide.u32 row, t, 32, row;
            ld.b{a} a, [row]; ld.b{b} b, [row+8]; ld.b{c} c, [row+16];
            {code};
            st.b{d} [row+24], d;
        }}"
    );
    let program = rig::program(&[&text]);
    for program in [program.clone(), program.portable()] {
        let rig = Rig::new(&program, 0);
        let address = rig.memory.allocate(32 * THREADS, true);
        let shape = Shape {
            grid: [1; 3],
            block: [THREADS as u32, 1, 1],
            shared: 0,
            cooperative: 0,
        };
        let agrees = |rows: Vec<[u64; 3]>| {
            let words = rows.iter().flat_map(|&[a, b, c]| [a, b, c, 0]);
            rig.memory.write(
                address,
                &words.flat_map(u64::to_le_bytes).collect::<Vec<_>>(),
            );
            prop_assert_eq!(rig.launch("k", shape, &address.to_le_bytes()), Ok(()));
            let written = rig.memory.region(address).unwrap().host;
            // SAFETY: the allocation has a row for each thread.
            for row in unsafe { *written.cast::<[[u64; 4]; THREADS]>() } {
                let (got, want) = results(row);
                prop_assert_eq!(got, want, "{} of {:x?}", code, &row[..3]);
            }
            Ok(())
        };
        let rows = prop::collection::vec(inputs.clone(), THREADS);
        runner(16).run(&rows, agrees).unwrap();
    }
}

fn binary<T: Value, D: Value>(opcode: &str, expected: impl Fn(T, T) -> D) {
    check(&format!("{opcode} d, a, b"), |a, b, _: u32| expected(a, b));
}

fn unary<T: Value, D: Value>(opcode: &str, expected: impl Fn(T) -> D) {
    check(&format!("{opcode} d, a"), |a, _: u32, _: u32| expected(a));
}

fn relation<T: Value>(name: &str, ty: &str, holds: impl Fn(T, T) -> bool) {
    let code = format!("setp.{name}.{ty} p|q, a, b; selp.u32 d, 1, 0, p; @q add.u32 d, d, 2");
    check(&code, |a, b, _: u32| if holds(a, b) { 1 } else { 2_u32 });
}

macro_rules! integer_tests {
    ($($name:ident: $int:ty, $double:ty;)+) => {$(
        #[test]
        fn $name() {
            let (ty, bits) = (stringify!($name), <$int>::BITS);
            binary(&format!("add.{ty}"), <$int>::wrapping_add);
            binary(&format!("sub.{ty}"), <$int>::wrapping_sub);
            binary(&format!("mul.lo.{ty}"), <$int>::wrapping_mul);
            binary(&format!("mul.hi.{ty}"), |a: $int, b| (<$double>::from(a) * <$double>::from(b) >> bits) as $int);
            binary(&format!("div.{ty}"), |a: $int, b| if b == 0 { !0 } else { a.wrapping_div(b) });
            binary(&format!("rem.{ty}"), |a: $int, b| if b == 0 { a } else { a.wrapping_rem(b) });
            binary(&format!("min.{ty}"), <$int>::min);
            binary(&format!("max.{ty}"), <$int>::max);
            check(&format!("mad.lo.{ty} d, a, b, c"), |a: $int, b, c| a.wrapping_mul(b).wrapping_add(c));
            check(&format!("sad.{ty} d, a, b, c"), |a: $int, b, c: $int| c.wrapping_add(a.abs_diff(b) as $int));
            check(&format!("shl.b{bits} d, a, b"), |a: $int, b, _: u32| a.unbounded_shl(b));
            check(&format!("shr.{ty} d, a, b"), |a: $int, b, _: u32| a.unbounded_shr(b));
            unary(&format!("cvt.s64.{ty}"), |a: $int| a as i64);
            unary(&format!("cvt.s8.{ty}"), |a: $int| i32::from(a as i8));
            unary(&format!("cvt.sat.s16.{ty}"), |a: $int| i128::from(a).clamp(-32768, 32767) as i16);
            unary(&format!("cvt.sat.u32.{ty}"), |a: $int| i128::from(a).clamp(0, u32::MAX.into()) as u32);
            unary(&format!("cvt.rn.f32.{ty}"), |a: $int| a as f32);
            unary(&format!("cvt.rn.f64.{ty}"), |a: $int| a as f64);
            relation::<$int>("eq", ty, |a, b| a == b);
            relation::<$int>("ne", ty, |a, b| a != b);
            relation::<$int>("lt", ty, |a, b| a < b);
            relation::<$int>("le", ty, |a, b| a <= b);
            relation::<$int>("gt", ty, |a, b| a > b);
            relation::<$int>("ge", ty, |a, b| a >= b);
        }
    )+};
}

integer_tests! {
    s16: i16, i32;
    u16: u16, u32;
    s32: i32, i64;
    u32: u32, u64;
    s64: i64, i128;
    u64: u64, u128;
}

macro_rules! float_tests {
    ($($float:ident),+) => {$(
        #[test]
        fn $float() {
            use std::cmp::Ordering::{Equal, Greater, Less};
            let ty = stringify!($float);
            binary(&format!("add.{ty}"), |a: $float, b| a + b);
            binary(&format!("sub.{ty}"), |a: $float, b| a - b);
            binary(&format!("mul.{ty}"), |a: $float, b| a * b);
            binary(&format!("div.rn.{ty}"), |a: $float, b| a / b);
            let numbers = |a: $float, b: $float| [a, b].into_iter().filter(|value| !value.is_nan());
            binary(&format!("min.{ty}"), |a, b| numbers(a, b).min_by($float::total_cmp).unwrap_or(a));
            binary(&format!("max.{ty}"), |a, b| numbers(a, b).max_by($float::total_cmp).unwrap_or(a));
            check(&format!("fma.rn.{ty} d, a, b, c"), $float::mul_add);
            unary(&format!("sqrt.rn.{ty}"), $float::sqrt);
            unary(&format!("rcp.rn.{ty}"), $float::recip);
            unary(&format!("cvt.rni.{ty}.{ty}"), $float::round_ties_even);
            let top_bit_for_nan = size_of::<$float>() == 8;
            unary(&format!("cvt.rzi.s32.{ty}"), |a: $float| if a.is_nan() && top_bit_for_nan { i32::MIN } else { a as i32 });
            unary(&format!("cvt.rmi.u32.{ty}"), |a: $float| if a.is_nan() && top_bit_for_nan { 1 << 31 } else { a.floor() as u32 });
            unary(&format!("cvt.rpi.s64.{ty}"), |a: $float| if a.is_nan() { i64::MIN } else { a.ceil() as i64 });
            unary(&format!("cvt.rzi.s16.{ty}"), |a: $float| if a.is_nan() && top_bit_for_nan { i16::MIN } else { a as i16 });
            for (name, orders) in [
                ("eq", &[Equal][..]), ("ne", &[Less, Greater]), ("lt", &[Less]),
                ("le", &[Less, Equal]), ("gt", &[Greater]), ("ge", &[Greater, Equal]),
            ] {
                let holds = |order| orders.contains(&order);
                relation(name, ty, |a: $float, b| a.partial_cmp(&b).is_some_and(holds));
                relation(&format!("{name}u"), ty, |a: $float, b| a.partial_cmp(&b).is_none_or(holds));
            }
            relation("nan", ty, |a: $float, b| a.is_nan() || b.is_nan());
            relation("num", ty, |a: $float, b| !a.is_nan() && !b.is_nan());
            check(&format!("testp.subnormal.{ty} p, a; selp.u32 d, 1, 0, p"), |a: $float, _: u32, _: u32| u32::from(a.is_subnormal()));
        }
    )+};
}

float_tests!(f32, f64);

#[test]
fn flushing_to_zero() {
    let flush = |a: f32| {
        if a.is_subnormal() {
            0_f32.copysign(a)
        } else {
            a
        }
    };
    binary("mul.ftz.f32", |a, b| flush(flush(a) * flush(b)));
    binary("add.ftz.sat.f32", |a, b| {
        Some(flush(flush(a) + flush(b)))
            .filter(|&sum| sum > 0.0)
            .map_or(0.0, |sum| sum.min(1.0))
    });
    unary("neg.ftz.f32", |a| -flush(a));
    unary("cvt.rn.ftz.f32.f64", |a: f64| flush(a as f32));
    relation("eq.ftz", "f32", |a, b| flush(a) == flush(b));
}

#[test]
fn carries() {
    let halves = ".reg .b32 x, y, z, w; mov.b64 {x, y}, a; mov.b64 {z, w}, b";
    let chain =
        |first: &str, second: &str| format!("{halves}; {first}; {second}; mov.b64 d, {{t, y}}");
    check(
        &chain("add.cc.u32 t, x, z", "addc.u32 y, y, w"),
        |a: u64, b, _: u32| a.wrapping_add(b),
    );
    check(
        &chain("sub.cc.u32 t, x, z", "subc.u32 y, y, w"),
        |a: u64, b, _: u32| a.wrapping_sub(b),
    );
    check(
        &chain("mad.lo.cc.u32 t, x, c, z", "madc.hi.u32 y, x, c, w"),
        |a: u64, b, c: u32| (u64::from(a as u32) * u64::from(c)).wrapping_add(b),
    );
    let carry_out = format!("{halves}; sub.cc.u32 t, x, z; subc.cc.u32 t, y, w; subc.u32 d, 0, 0");
    check(&carry_out, |a: u64, b, _: u32| -i32::from(a < b));
}

#[test]
fn bit_fields() {
    let gather = |bit: &dyn Fn(u32) -> bool| (0..32).map(|i| u32::from(bit(i)) << i).sum::<u32>();
    let bit = |value: u32, at: u32| at < 32 && value >> at & 1 == 1;
    check("bfe.u32 d, a, b, c", |a, at: u32, n: u32| {
        gather(&|i| i < n % 256 && bit(a, at % 256 + i))
    });
    check("bfe.s32 d, a, b, c", |a, at: u32, n: u32| {
        gather(&|i| n as u8 > 0 && bit(a, (at % 256 + i.min(n % 256 - 1)).min(31)))
    });
    check("bfi.b32 d, a, b, c, 5", |a, b, at: u32| {
        gather(&|i| {
            i.checked_sub(at % 256)
                .filter(|&n| n < 5)
                .map_or(bit(b, i), |n| bit(a, n))
        })
    });
    check("lop3.b32 d, a, b, c, 0x1a", |a: u32, b: u32, c: u32| {
        (a & b | c) ^ a
    });
    binary("bmsk.clamp.b32", |at: u32, n| {
        gather(&|i| i.checked_sub(at).is_some_and(|i| i < n))
    });
    unary("bfind.s32", |a: i32| {
        (a ^ a >> 31).checked_ilog2().unwrap_or(u32::MAX)
    });
    unary("bfind.shiftamt.u64", |a: u64| {
        if a == 0 { u32::MAX } else { a.leading_zeros() }
    });
}

#[test]
fn accesses_with_a_cache_policy_move_the_same_values() {
    let policies = [
        "fractional.L2::evict_last.b64 policy, 1.0",
        "fractional.L2::evict_first.L2::evict_unchanged.b64 policy",
        "range.global.L2::evict_last.L2::evict_first.b64 policy, [row], 16, 32",
        "cvt.L2.b64 policy, row",
    ];
    for policy in policies {
        let code = format!(
            ".reg .b64 policy; .reg .b32 slot; .shared .b32 slots[{THREADS}];
            createpolicy.{policy};
            applypriority.global.L2::evict_normal [row], 128;
            st.global.L1::no_allocate.L2::cache_hint.b32 [row+24], a, policy;
            red.global.add.L2::cache_hint.u32 [row+24], b, policy;
            atom.global.xor.L2::cache_hint.b32 d, [row+24], c, policy;
            mov.u32 slot, slots; mad.lo.u32 slot, t, 4, slot;
            cp.async.ca.shared.global.L2::cache_hint [slot], [row+24], 4, policy;
            cp.async.wait_all;
            ld.shared.b32 d, [slot];
            ld.global.L1::evict_last.L2::cache_hint.L2::128B.b32 t, [row], policy;
            sub.u32 d, d, t"
        );
        check(&code, |a: u32, b, c: u32| {
            (a.wrapping_add(b) ^ c).wrapping_sub(a)
        });
    }
}

#[test]
fn exp2_is_within_two_units_in_the_last_place() {
    let code = "ex2.approx.f32 t, a; sad.s32 t, t, b, 0; setp.le.u32 p, t, 2";
    for power in (-1600..1300).step_by(37).map(|tenths| tenths as f32 / 10.0) {
        let exact = f64::from(power).exp2() as f32;
        let [power, exact] = [power, exact].map(f32::to_bits);
        let code = format!("mov.b32 a, {power}; mov.b32 b, {exact}; {code}; selp.u32 d, 1, 0, p");
        check(&code, |_: u32, _: u32, _: u32| 1_u32);
    }
}

#[test]
fn a_quick_division_by_a_huge_number_gives_zero() {
    let code = "or.b32 b, b, 0x7e000000; div.approx.f32 d, a, b";
    check(code, |a: f32, b: u32, _: u32| {
        let b = f32::from_bits(b | 0x7e00_0000);
        if b.abs() > 2_f32.powi(126) {
            a * 0_f32.copysign(b)
        } else {
            a / b
        }
    });
}

/// Doubles take another path through the executor, and hold these results exactly or nearly so.
#[test]
fn halves_round_as_they_do_by_way_of_doubles() {
    for half in ["f16", "bf16"] {
        let differ = |code: String| {
            format!(".reg .b16 x, y; .reg .b32 s; .reg .f64 u, v, w; {code}; xor.b16 d, x, y")
        };
        // The second form moves the value to where halves are, and often onto a tie.
        for prepare in [
            "mov.b32 s, a",
            "and.b32 s, a, 0x8f80f000; or.b32 s, s, 0x30000000",
            "and.b32 s, a, 0xc7fff000",
        ] {
            let code = differ(format!(
                "{prepare}; cvt.rn.{half}.f32 x, s; cvt.f64.f32 u, s; cvt.rn.{half}.f64 y, u"
            ));
            check(&code, |_: u32, _: u32, _: u32| 0_u16);
        }
        let widen = format!("cvt.f64.{half} u, a; cvt.f64.{half} v, b; cvt.f64.{half} w, c");
        for (name, narrow, wide) in [
            ("add", "a, b", "u, v"),
            ("mul", "a, b", "u, v"),
            ("fma", "a, b, c", "u, v, w"),
        ] {
            let code = differ(format!(
                "{name}.rn.{half} x, {narrow}; {widen}; {name}.rn.f64 u, {wide}; cvt.rn.{half}.f64 y, u"
            ));
            check(&code, |_: u16, _: u16, _: u16| 0_u16);
        }
    }
    // 3 × 683 is a tie between two halves, which the least addend must break.
    let code = ".reg .b16 x, y; mov.b16 x, 0x4200; mov.b16 y, 0x6156; and.b16 c, c, 1; fma.rn.f16 d, x, y, c";
    check(code, |_: u16, _: u16, c: u16| 0x6800 + (c & 1));
    unary("cvt.f32.f16", |a: u16| {
        let (exponent, fraction) = (i32::from(a >> 10 & 31), f32::from(a & 1023) / 1024.0);
        let magnitude = match exponent {
            0 => fraction * 2_f32.powi(-14),
            31 if fraction == 0.0 => f32::INFINITY,
            31 => f32::NAN,
            _ => (1.0 + fraction) * 2_f32.powi(exponent - 15),
        };
        if a >> 15 == 0 { magnitude } else { -magnitude }
    });
}

#[test]
fn conversion_to_tf32_rounds_ties_away_from_zero() {
    let code = "and.b32 a, a, 0x801ff800; or.b32 a, a, 0x44800000; cvt.rna.tf32.f32 d, a";
    // From 1,024 on, the last place of a TF32 is 1.
    check(code, |a: u32, _: u32, _: u32| {
        f32::from_bits(a & 0x801f_f800 | 0x4480_0000).round()
    });
}

#[test]
fn packed_bytes_saturate() {
    check(
        "vsub4.s32.s32.s32.sat d, a, b, c",
        |a: u32, b: u32, _: u32| {
            let byte =
                |at: usize| (a.to_le_bytes()[at] as i8).saturating_sub(b.to_le_bytes()[at] as i8);
            u32::from_le_bytes(std::array::from_fn(|at| byte(at) as u8))
        },
    );
}

#[test]
fn flushing_does_not_reach_the_next_instruction() {
    let code = "and.b32 a, a, 0x807fffff; add.ftz.f32 b, a, a; add.f32 c, a, b; \
                mul.ftz.f32 b, c, 0f3f800000; sub.f32 d, c, b";
    check(code, |a: u32, _: u32, _: u32| {
        f32::from_bits(a & 0x807f_ffff) + 0.0
    });
    let flush = |a: f32| {
        if a.is_subnormal() {
            0_f32.copysign(a)
        } else {
            a
        }
    };
    binary("max.ftz.f32", |a: f32, b: f32| match (flush(a), flush(b)) {
        (a, b) if a == b => f32::from_bits(a.to_bits() & b.to_bits()),
        (a, b) => a.max(b),
    });
}
