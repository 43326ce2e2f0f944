//! `cvt`.

use super::emit::{Emitter, Value};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use super::integer::{maximum, minimum};
use super::tensor::TF32_BITS;
use crate::alu::float::{self, BRAIN, HALF};
use crate::alu::rounding::{self, NEAREST};
use crate::alu::{half, lanewise, scalar, with_type};
use crate::registers::Class;
use crate::syntax::Type;

impl<'a> Lowering<'a> {
    pub fn convert(&mut self, form: &mut Form<'a>) -> Lowered {
        if form.take("tf32") {
            return self.convert_to_tf32(form);
        }
        let (to, mut from) = (form.ty()?, form.ty()?);
        let (mode, saturates, flushes) = (form.rounding(), form.take("sat"), form.take("ftz"));
        let (destination, sources) = form.split()?;
        let mut value = match (to, sources) {
            (Type::F16x2 | Type::Bf16x2, [high, low]) if from == Type::F32 && !saturates => {
                let halves = [self.read(low, from)?, self.read(high, from)?];
                let pair = if mode == NEAREST {
                    self.emit.singles_to_pair(halves, to)
                } else {
                    let halves = halves.map(|half| self.emit.float_to_float(half, from, to, mode));
                    self.emit.pack(to, &halves)
                };
                return self.write(destination, pair, to);
            }
            // The conversion of a half ignores the spare bits.
            (_, [source]) if from.is_half() => self.read(source, from)?,
            (_, [source]) => self.read_extended(source, from)?,
            _ => return Err(Refusal::Instruction),
        };
        let emit = &mut self.emit;
        if from.is_half() && to == Type::F32 {
            (value, from) = (emit.half_to_single(value, from), Type::F32);
        } else if from.is_half() {
            (value, from) = (emit.half_to_double(value, from), Type::F64);
        }
        if flushes && from == Type::F32 {
            value = emit.flush(value);
        }
        if from.is_float()
            && let Some(direction) = form.take_any(&["rni", "rzi", "rmi", "rpi"])
            // Conversion to an integer truncates by itself.
            && (to.is_float() || direction != "rzi")
        {
            let round = with_type!(float F = from => match direction {
                "rni" => lanewise!(|a: F| -> F { a.round_ties_even() }),
                "rzi" => lanewise!(|a: F| -> F { a.trunc() }),
                "rmi" => lanewise!(|a: F| -> F { a.floor() }),
                _ => lanewise!(|a: F| -> F { a.ceil() }),
            });
            value = emit.apply(round, [value]);
        }
        value = match (from.is_float(), to.is_float()) {
            (false, false) => emit.integer_to_integer(value, from, to, saturates),
            (true, false) => emit.float_to_integer(value, from, to),
            (is_float, true) => {
                if !is_float {
                    let via = if to.is_half() { Type::F64 } else { to };
                    (value, from) = (emit.integer_to_float(value, from, via, mode), via);
                }
                if saturates {
                    value = emit.saturate(value, from);
                }
                emit.float_to_float(value, from, to, mode)
            }
        };
        if flushes && to == Type::F32 {
            value = emit.flush(value);
        }
        self.write(destination, value, to)
    }

    fn convert_to_tf32(&mut self, form: &mut Form<'a>) -> Lowered {
        form.require(&["f32"])?;
        // What is added before the cut, and whether an odd last place adds one more.
        let (nudge, to_even): (u32, u32) = match form.require(&["rna", "rn", "rz"])? {
            "rna" => (0x1000, 0),
            "rn" => (0xfff, 1),
            _ => (0, 0),
        };
        let round = lanewise!(|a: f32, nudge: u32, to_even: u32| -> u32 {
            let nudged = a
                .to_bits()
                .wrapping_add(nudge)
                .wrapping_add(a.to_bits() >> 13 & to_even);
            (if a.is_nan() { u32::MAX >> 1 } else { nudged }) & TF32_BITS
        });
        let [to, from] = form.exactly()?;
        let inputs = [self.read(from, Type::F32)?, nudge.into(), to_even.into()];
        let rounded = self.emit.apply(round, inputs);
        self.write(to, rounded, Type::B32)
    }
}

pub fn is_brain(half: Type) -> bool {
    matches!(half, Type::Bf16 | Type::Bf16x2)
}

fn fraction_bits(half: Type) -> Value {
    if is_brain(half) { BRAIN } else { HALF }.into()
}

impl Emitter {
    /// Of a pair, this takes the lower half.
    pub fn half_to_single(&mut self, value: Value, half: Type) -> Value {
        let op = match is_brain(half) {
            true => lanewise!(|a: u32| -> f32 { half::widen_brain(a) }),
            false => lanewise!(|a: u32| -> f32 { half::widen(a) }),
        };
        self.apply(op, [value])
    }

    pub fn pair_to_singles(&mut self, pair: Value, ty: Type) -> [Value; 2] {
        let upper = match is_brain(ty) {
            true => lanewise!(|a: u32| -> f32 { half::widen_brain(a >> 16) }),
            false => lanewise!(|a: u32| -> f32 { half::widen(a >> 16) }),
        };
        [self.half_to_single(pair, ty), self.apply(upper, [pair])]
    }

    pub fn single_to_half(&mut self, value: Value, half: Type) -> Value {
        let op = match is_brain(half) {
            true => lanewise!(|a: f32| -> u32 { half::narrow_brain(a) }),
            false => lanewise!(|a: f32| -> u32 { half::narrow(a) }),
        };
        self.apply(op, [value])
    }

    pub fn singles_to_pair(&mut self, singles: [Value; 2], ty: Type) -> Value {
        let op = match is_brain(ty) {
            true => lanewise!(|a: f32, b: f32| -> u32 {
                half::narrow_brain(a) | half::narrow_brain(b) << 16
            }),
            false => lanewise!(|a: f32, b: f32| -> u32 { half::narrow(a) | half::narrow(b) << 16 }),
        };
        self.apply(op, singles)
    }

    pub fn half_to_double(&mut self, value: Value, half: Type) -> Value {
        let single = self.half_to_single(value, half);
        self.float_to_float(single, Type::F32, Type::F64, NEAREST)
    }

    pub fn double_to_half(&mut self, value: Value, half: Type, mode: u32) -> Value {
        let op = scalar!(|a: f64, fraction: u32, mode: u32| -> u32 {
            rounding::to_half(a, fraction, mode)
        });
        self.apply(op, [value, fraction_bits(half), mode.into()])
    }

    pub fn float_to_float(&mut self, value: Value, from: Type, to: Type, mode: u32) -> Value {
        match (from, to, mode) {
            (Type::F32, _, NEAREST) if to.is_half() => self.single_to_half(value, to),
            _ if to.is_half() => {
                let double = self.float_to_float(value, from, Type::F64, mode);
                self.double_to_half(double, to, mode)
            }
            (Type::F32, Type::F64, _) => {
                self.apply(lanewise!(|a: f32| -> f64 { a.into() }), [value])
            }
            (Type::F64, Type::F32, NEAREST) => {
                self.apply(lanewise!(|a: f64| -> f32 { a as f32 }), [value])
            }
            (Type::F64, Type::F32, _) => self.apply(
                scalar!(|a: f64, mode: u32| -> f32 { rounding::narrow(a, mode) }),
                [value, mode.into()],
            ),
            _ => value,
        }
    }

    pub fn integer_to_integer(
        &mut self,
        mut value: Value,
        from: Type,
        to: Type,
        saturates: bool,
    ) -> Value {
        let range = |ty: Type| match ty.is_signed() {
            true => (-1_i128 << (ty.bits() - 1), (1 << (ty.bits() - 1)) - 1),
            false => (0, (1_i128 << ty.bits()) - 1),
        };
        let ((least, most), (floor, ceiling)) = (range(from), range(to));
        if saturates && least < floor {
            value = self.apply(maximum(from), [value, Value::Const(floor as u64)]);
        }
        if saturates && most > ceiling {
            value = self.apply(minimum(from), [value, Value::Const(ceiling as u64)]);
        }
        match to.class() {
            Class::B64 => self.widen(value, from),
            _ => self.extract(value, 0, to),
        }
    }

    fn integer_to_float(&mut self, value: Value, from: Type, to: Type, mode: u32) -> Value {
        if mode == NEAREST {
            let op = with_type!(float F = to => with_type!(integer T = from => lanewise!(|a: T| -> F { a as F })));
            return self.apply(op, [value]);
        }
        let op = with_type!(T = from.is_signed(), [true => i64, false => u64] match to {
            Type::F64 => scalar!(|a: T, mode: u32| -> f64 {
                rounding::adjust_double(a as f64, (i128::from(a) - a as f64 as i128) as f64, mode)
            }),
            _ => scalar!(|a: T, mode: u32| -> f32 {
                rounding::adjust_single(a as f32, (i128::from(a) - a as f32 as i128) as f64, mode)
            }),
        });
        let wide = self.widen(value, from);
        self.apply(op, [wide, mode.into()])
    }

    /// Saturates. NaN gives zero between 32-bit types, and otherwise only the top bit.
    fn float_to_integer(&mut self, value: Value, from: Type, to: Type) -> Value {
        let whole = Type::integer(to.bytes().max(4), to.is_signed());
        let op = match (from, whole) {
            (Type::F32, Type::S32) => lanewise!(|a: f32| -> i32 { float::single_to_i32(a) }),
            (Type::F64, Type::S32) => lanewise!(|a: f64| -> i32 { float::double_to_i32(a) }),
            (Type::F32, Type::U32) => lanewise!(|a: f32| -> u32 { a as u32 }),
            _ => with_type!(float F = from => with_type!(integer T = whole => scalar!(|a: F| -> T {
                if a.is_nan() { 1 << (T::BITS - 1) } else { a as T }
            }))),
        };
        let converted = self.apply(op, [value]);
        self.integer_to_integer(converted, whole, to, true)
    }
}
