//! Comparison and selection.

use std::num::FpCategory;

use super::emit::{Emitter, ONES, Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use crate::alu::{compare, logic, scalar, with_type};
use crate::registers::Class;
use crate::syntax::Type;

const RELATIONS: &[&str] = &[
    "eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu", "ltu", "leu", "gtu",
    "geu", "num", "nan",
];

impl<'a> Lowering<'a> {
    /// `setp` and `set`.
    pub fn compare(&mut self, form: &mut Form<'a>) -> Lowered {
        let result_type = if form.name == "set" {
            form.ty()?
        } else {
            Type::Pred
        };
        let (relation, ty) = (form.require(RELATIONS)?, form.ty()?);
        let (to, a, b, combined) = match (form.operands, form.take_any(&["and", "or", "xor"])) {
            ([to, a, b], None) => (to, a, b, None),
            ([to, a, b, c], Some(operation)) => {
                (to, a, b, Some((operation, self.read(c, Type::Pred)?)))
            }
            _ => return Err(Refusal::Instruction),
        };
        let combine = |emit: &mut Emitter, holds| match combined {
            None => holds,
            Some(("and", c)) => emit.apply(logic::and(Class::Pred), [holds, c]),
            Some(("or", c)) => emit.apply(logic::or(Class::Pred), [holds, c]),
            Some((_, c)) => emit.apply(logic::xor(Class::Pred), [holds, c]),
        };
        let inputs = [self.read_extended(a, ty)?, self.read_extended(b, ty)?];
        let emit = &mut self.emit;
        let flushes = ty == Type::F32 && form.take("ftz");
        // The second result is for a pair's upper halves, and otherwise the opposite of the first.
        let is_pair = matches!(ty, Type::F16x2 | Type::Bf16x2);
        let first = emit.relate(relation, ty, flushes, inputs)?;
        let second = if is_pair {
            let upper = inputs.map(|pair| emit.extract(pair, 16, Type::B16));
            emit.relate(relation, ty, flushes, upper)?
        } else {
            emit.not(Class::Pred, first)
        };
        let [first, second] = [first, second].map(|holds| combine(emit, holds));
        let truth = match result_type {
            Type::Pred => return self.write_pair(to, first, Type::Pred, |_| second),
            Type::F32 => 1_f32.to_bits().into(),
            Type::F16 | Type::F16x2 => 0x3c00.into(),
            Type::Bf16 | Type::Bf16x2 => 0x3f80.into(),
            _ => ONES,
        };
        let mut result = emit.apply(logic::select(Class::B32), [truth, ZERO, first]);
        if is_pair {
            let upper = emit.apply(logic::select(Class::B32), [truth, ZERO, second]);
            result = emit.pack(Type::B32, &[result, upper]);
        }
        self.write(to, result, result_type)
    }

    /// `selp` and `slct`.
    pub fn select(&mut self, form: &mut Form<'a>) -> Lowered {
        let ([to, a, b, c], ty) = (form.exactly()?, form.ty()?);
        let choice = if form.name == "selp" {
            self.read(c, Type::Pred)?
        } else {
            let sign_type = form.ty()?;
            let (sign, flushes) = (self.read(c, sign_type)?, form.take("ftz"));
            self.emit.relate("ge", sign_type, flushes, [sign, ZERO])?
        };
        let inputs = [self.read(a, ty)?, self.read(b, ty)?, choice];
        let chosen = self.emit.apply(logic::select(ty.class()), inputs);
        self.write(to, chosen, ty)
    }

    /// `testp`.
    pub fn classify(&mut self, form: &mut Form<'a>) -> Lowered {
        use FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
        let ([to, a], ty) = (form.exactly()?, form.ty()?);
        let passing: &[FpCategory] = match form.require(&[
            "finite",
            "infinite",
            "number",
            "notanumber",
            "normal",
            "subnormal",
        ])? {
            "finite" => &[Zero, Subnormal, Normal],
            "infinite" => &[Infinite],
            "number" => &[Zero, Subnormal, Normal, Infinite],
            "notanumber" => &[Nan],
            "normal" => &[Zero, Normal],
            _ => &[Subnormal],
        };
        let set: u32 = passing.iter().map(|&category| 1 << category as u32).sum();
        let op = with_type!(float F = ty => scalar!(|a: F, set: u32| -> u32 { set >> a.classify() as u32 & 1 }));
        let a = self.read(a, ty)?;
        let passes = self.emit.apply(op, [a, set.into()]);
        self.write(to, passes, Type::Pred)
    }
}

impl Emitter {
    /// Of a pair of 16-bit floats, this compares the lower ones.
    fn relate(
        &mut self,
        relation: &str,
        mut ty: Type,
        flushes: bool,
        mut inputs: [Value; 2],
    ) -> Lowered<Value> {
        if ty.is_half() {
            (inputs, ty) = (
                inputs.map(|value| self.half_to_single(value, ty)),
                Type::F32,
            );
        }
        // Every relation is one of a few, with its operands swapped or its result inverted.
        let (op, swapped, inverted) = if ty.is_float() {
            let op = with_type!(float F = ty => match relation {
                "eq" | "neu" => compare!(|a, b: F| a == b),
                "ne" | "equ" => compare!(|a, b: F| a.partial_cmp(&b).is_some() & (a != b)),
                "lt" | "gt" | "geu" | "leu" => compare!(|a, b: F| a < b),
                "le" | "ge" | "gtu" | "ltu" => compare!(|a, b: F| a <= b),
                "nan" | "num" => compare!(|a, b: F| a.is_nan() | b.is_nan()),
                _ => return Err(Refusal::Instruction),
            });
            (
                op,
                matches!(relation, "gt" | "leu" | "ge" | "ltu"),
                relation.contains('u'),
            )
        } else {
            let op = match relation {
                "eq" | "ne" => equal(ty.class()),
                _ if relation.len() == 2 => with_type!(integer T = ty => compare!(|a, b: T| a < b)),
                _ => return Err(Refusal::Instruction),
            };
            let swapped = matches!(relation, "gt" | "hi" | "le" | "ls");
            (
                op,
                swapped,
                matches!(relation, "ne" | "ge" | "hs" | "le" | "ls"),
            )
        };
        if swapped {
            inputs.reverse();
        }
        Ok(self.apply(
            op.flushing(flushes),
            [inputs[0], inputs[1], Value::Const(inverted.into())],
        ))
    }
}
