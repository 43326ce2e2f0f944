//! Floating-point arithmetic. Approximate instructions are at least as exact as PTX promises.

use super::convert::is_brain;
use super::emit::{Emitter, Value};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use crate::alu::float::{exp2, flush};
use crate::alu::rounding::{self, NEAREST};
use crate::alu::{Subnormals, half, lanewise, logic, scalar, with_type};
use crate::syntax::Type;

/// Applies one expression to singles or doubles. `F` is the type.
macro_rules! arithmetic {
    ($emit:expr, $ty:expr, $flushes:expr, |$($arg:ident),+| $body:expr) => {{
        let op = with_type!(float F = $ty => lanewise!(|$($arg: F),+| -> F { $body }));
        $emit.apply(op.flushing($flushes), [$($arg),+])
    }};
}

impl<'a> Lowering<'a> {
    pub fn float(&mut self, form: &mut Form<'a>) -> Lowered {
        let ty = form.ty()?;
        let is_quick_division = form.name == "div" && form.has("approx");
        form.ignore(&["approx", "full"]);
        let (mode, saturates) = (form.rounding(), form.take("sat"));
        let (to, sources) = form.split()?;
        let mut inputs = self.read_all(sources, ty)?;
        let emit = &mut self.emit;
        if let (true, [_, divisor]) = (is_quick_division, &mut inputs[..]) {
            // A card multiplies by the reciprocal, which is zero where it would be subnormal.
            let enlarge = lanewise!(|b: f32| -> f32 {
                if b.abs() > 1.0 / f32::MIN_POSITIVE {
                    b * f32::INFINITY
                } else {
                    b
                }
            });
            *divisor = emit.apply(enlarge.with_subnormals(Subnormals::Either), [*divisor]);
        }
        let (keeps_nan, rectifies) = (form.take("NaN"), form.take("relu"));
        let of_halves = ty.is_half();
        let evaluate = |emit: &mut Emitter, ty: Type, flushes, inputs: &[Value]| {
            let mut result = match (form.name, inputs) {
                ("fma", &[a, b, c]) if of_halves && ty == Type::F32 => {
                    let fma = lanewise!(|a: f32, b: f32, c: f32| -> f32 { half::fma(a, b, c) });
                    emit.apply(fma, [a, b, c])
                }
                _ => emit.arithmetic(form.name, ty, flushes, mode, inputs)?,
            };
            for &input in inputs.iter().filter(|_| keeps_nan) {
                let op = with_type!(float F = ty => scalar!(|a: F, b: F| -> F { if b.is_nan() { b } else { a } }));
                result = emit.apply(op, [result, input]);
            }
            if rectifies {
                let op = with_type!(float F = ty => scalar!(|a: F| -> F { if a <= 0.0 { 0.0 } else { a } }));
                result = emit.apply(op, [result]);
            }
            Ok(if saturates {
                emit.saturate(result, ty)
            } else {
                result
            })
        };
        if !of_halves {
            let result = evaluate(emit, ty, form.has("ftz"), &inputs)?;
            form.take("ftz");
            return self.write(to, result, ty);
        }
        // A wider type holds these results so nearly that rounding twice changes nothing.
        let in_doubles = mode != NEAREST || form.name == "fma" && is_brain(ty);
        let singles: Vec<_> = inputs
            .iter()
            .map(|&pair| emit.pair_to_singles(pair, ty))
            .collect();
        let mut results = Vec::new();
        for part in 0..ty.bytes() as usize / 2 {
            let mut inputs: Vec<Value> = singles.iter().map(|pair| pair[part]).collect();
            results.push(if in_doubles {
                for input in &mut inputs {
                    *input = emit.float_to_float(*input, Type::F32, Type::F64, NEAREST);
                }
                let result = evaluate(emit, Type::F64, false, &inputs)?;
                emit.double_to_half(result, ty, mode)
            } else {
                evaluate(emit, Type::F32, false, &inputs)?
            });
        }
        let result = match results[..] {
            _ if in_doubles => emit.pack(ty, &results),
            [low, high] => emit.singles_to_pair([low, high], ty),
            _ => emit.single_to_half(results[0], ty),
        };
        self.write(to, result, ty)
    }
}

impl Emitter {
    fn arithmetic(
        &mut self,
        name: &str,
        ty: Type,
        flushes: bool,
        mode: u32,
        inputs: &[Value],
    ) -> Lowered<Value> {
        let flushes = flushes && ty != Type::F64;
        Ok(match (name, inputs, mode) {
            ("add", &[a, b], NEAREST) => arithmetic!(self, ty, flushes, |a, b| a + b),
            ("sub", &[a, b], NEAREST) => arithmetic!(self, ty, flushes, |a, b| a - b),
            ("mul", &[a, b], NEAREST) => arithmetic!(self, ty, flushes, |a, b| a * b),
            ("div", &[a, b], NEAREST) => arithmetic!(self, ty, flushes, |a, b| a / b),
            ("fma" | "mad", &[a, b, c], NEAREST) => {
                arithmetic!(self, ty, flushes, |a, b, c| a.mul_add(b, c))
            }
            ("sqrt", &[a], NEAREST) => arithmetic!(self, ty, flushes, |a| a.sqrt()),
            ("rsqrt", &[a], NEAREST) => arithmetic!(self, ty, flushes, |a| 1.0 / a.sqrt()),
            ("rcp", &[a], _) => self.arithmetic("div", ty, flushes, mode, &[one(ty), a])?,
            ("ex2", &[a], _) if ty == Type::F32 => self.apply(
                lanewise!(|a: f32| -> f32 { exp2(a) }).flushing(flushes),
                [a],
            ),
            // These pass an input on, so they flush only what they give.
            ("min" | "max", &[a, b], _) if flushes => {
                let result = self.extreme(name, ty, true, a, b);
                self.flush(result)
            }
            ("min" | "max", &[a, b], _) => self.extreme(name, ty, false, a, b),
            ("neg" | "abs", &[a], _) if flushes => {
                let result = self.arithmetic(name, ty, false, mode, &[a])?;
                self.flush(result)
            }
            _ if flushes => {
                let inputs: Vec<Value> = inputs.iter().map(|&value| self.flush(value)).collect();
                let result = self.arithmetic(name, ty, false, mode, &inputs)?;
                self.flush(result)
            }
            ("neg", &[a], _) => self.apply(logic::xor(ty.class()), [a, Value::Const(sign(ty))]),
            ("abs", &[a], _) => self.apply(logic::and(ty.class()), [a, Value::Const(sign(ty) - 1)]),
            ("copysign", &[a, b], _) => self.apply(
                with_type!(float F = ty => lanewise!(|a: F, b: F| -> F { b.copysign(a) })),
                [a, b],
            ),
            ("ex2" | "lg2" | "sin" | "cos" | "tanh", &[a], _) => {
                let op = with_type!(float F = ty => match name {
                    "ex2" => scalar!(|a: F| -> F { a.exp2() }),
                    "lg2" => scalar!(|a: F| -> F { a.log2() }),
                    "sin" => scalar!(|a: F| -> F { a.sin() }),
                    "cos" => scalar!(|a: F| -> F { a.cos() }),
                    _ => scalar!(|a: F| -> F { a.tanh() }),
                });
                self.apply(op, [a])
            }
            _ => self.directed(name, ty, mode, inputs)?,
        })
    }

    /// A NaN loses to a number, and -0 is below +0.
    fn extreme(&mut self, name: &str, ty: Type, flushes: bool, a: Value, b: Value) -> Value {
        if name == "min" {
            return arithmetic!(self, ty, flushes, |a, b| {
                let other = if a == b {
                    F::from_bits(a.to_bits() | b.to_bits())
                } else {
                    b
                };
                if (a < b) | b.is_nan() { a } else { other }
            });
        }
        arithmetic!(self, ty, flushes, |a, b| {
            let other = if a == b {
                F::from_bits(a.to_bits() & b.to_bits())
            } else {
                b
            };
            if (a > b) | b.is_nan() { a } else { other }
        })
    }

    fn directed(&mut self, name: &str, ty: Type, mode: u32, inputs: &[Value]) -> Lowered<Value> {
        let (a, b, c) = match (name, inputs) {
            ("fma" | "mad", &[a, b, c]) => (a, b, c),
            ("add", &[a, b]) => (a, one(ty), b),
            ("sub", &[a, b]) => (b, Value::Const(one_bits(ty) | sign(ty)), a),
            // Adding the zero that leaves the sign of any zero alone.
            ("mul", &[a, b]) => (
                a,
                b,
                Value::Const(if mode == rounding::DOWN { 0 } else { sign(ty) }),
            ),
            ("div", &[a, b]) => {
                let op = match ty {
                    Type::F64 => scalar!(|a: f64, b: f64, mode: u32| -> f64 {
                        rounding::divide_double(a, b, mode)
                    }),
                    _ => scalar!(|a: f32, b: f32, mode: u32| -> f32 {
                        rounding::narrow(f64::from(a) / f64::from(b), mode)
                    }),
                };
                return Ok(self.apply(op, [a, b, mode.into()]));
            }
            ("sqrt", &[a]) => {
                let op = match ty {
                    Type::F64 => {
                        scalar!(|a: f64, mode: u32| -> f64 { rounding::sqrt_double(a, mode) })
                    }
                    _ => scalar!(|a: f32, mode: u32| -> f32 {
                        rounding::narrow(f64::from(a).sqrt(), mode)
                    }),
                };
                return Ok(self.apply(op, [a, mode.into()]));
            }
            _ => return Err(Refusal::Instruction),
        };
        let op = match ty {
            Type::F64 => scalar!(|a: f64, b: f64, c: f64, mode: u32| -> f64 {
                rounding::fma_double(a, b, c, mode)
            }),
            // libdevice's `expf` depends on this one.
            _ => lanewise!(|a: f32, b: f32, c: f32, mode: u32| -> f32 {
                rounding::fma_single(a, b, c, mode)
            }),
        };
        Ok(self.apply(op, [a, b, c, mode.into()]))
    }

    pub fn flush(&mut self, value: Value) -> Value {
        match value {
            Value::Const(bits) => flush(f32::from_bits(bits as u32)).to_bits().into(),
            _ => self.apply(
                lanewise!(|a: u32| -> f32 { flush(f32::from_bits(a)) }),
                [value],
            ),
        }
    }

    /// Clamps to 0 and 1. NaN gives 0.
    pub fn saturate(&mut self, value: Value, ty: Type) -> Value {
        let op = with_type!(float F = ty => lanewise!(|a: F| -> F { if a > 0.0 { a.min(1.0) } else { 0.0 } }));
        self.apply(op, [value])
    }
}

fn sign(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

fn one_bits(ty: Type) -> u64 {
    crate::syntax::Number::Integer(1).bits_as(ty)
}

fn one(ty: Type) -> Value {
    Value::Const(one_bits(ty))
}
