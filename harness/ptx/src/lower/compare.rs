//! Comparison and selection.

use std::num::FpCategory;

use super::emit::{Emitter, ONES, Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use crate::alu::{compare, logic, scalar, with_type};
use crate::registers::Class;
use crate::syntax::{Operand, Type};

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
        let holds = self.relate(form, relation, ty, [a, b])?;
        let mut result = combine(&mut self.emit, holds);
        if result_type != Type::Pred {
            let truth = match result_type {
                Type::F32 => 1_f32.to_bits().into(),
                Type::F16 => 0x3c00.into(),
                Type::Bf16 => 0x3f80.into(),
                _ if result_type.is_float() => return Err(Refusal::Instruction),
                _ => ONES,
            };
            result = self
                .emit
                .apply(logic::select(result_type.class()), [truth, ZERO, result]);
        }
        self.write_pair(to, result, result_type, |this| {
            let fails = this.emit.not(Class::Pred, holds);
            combine(&mut this.emit, fails)
        })
    }

    fn relate(
        &mut self,
        form: &mut Form<'a>,
        relation: &str,
        mut ty: Type,
        [a, b]: [&Operand<'a>; 2],
    ) -> Lowered<Value> {
        let mut inputs = [self.read_extended(a, ty)?, self.read_extended(b, ty)?];
        match ty {
            Type::F32 if form.take("ftz") => inputs = inputs.map(|value| self.emit.flush(value)),
            Type::F16 | Type::Bf16 => {
                (inputs, ty) = (
                    inputs.map(|value| self.emit.half_to_double(value, ty)),
                    Type::F64,
                )
            }
            Type::F16x2 | Type::Bf16x2 => return Err(Refusal::Instruction),
            _ => {}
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
        Ok(self
            .emit
            .apply(op, [inputs[0], inputs[1], Value::Const(inverted.into())]))
    }

    /// `selp` and `slct`.
    pub fn select(&mut self, form: &mut Form<'a>) -> Lowered {
        let ([to, a, b, c], ty) = (form.exactly()?, form.ty()?);
        let choice = if form.name == "selp" {
            self.read(c, Type::Pred)?
        } else {
            let sign_type = form.ty()?;
            self.relate(
                form,
                "ge",
                sign_type,
                [c, &Operand::Number(crate::syntax::Number::Integer(0))],
            )?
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
