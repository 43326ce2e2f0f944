//! Integer instructions on the bytes or halves of a register, part by part.

use super::emit::{Value, ZERO};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use super::integer::{maximum, minimum, subtract};
use crate::registers::Class;
use crate::syntax::Type;

impl<'a> Lowering<'a> {
    /// `add.s16x2` and its kin.
    pub fn on_halves(&mut self, form: &mut Form<'a>) -> Lowered {
        let half = Type::integer(2, form.require(&["s16x2", "u16x2"])? == "s16x2");
        let [to, a, b] = form.exactly()?;
        let inputs = [
            (self.read(a, Type::B32)?, half),
            (self.read(b, Type::B32)?, half),
        ];
        let mut parts = self.part_by_part(form.name, inputs)?;
        if form.take("relu") {
            parts
                .iter_mut()
                .for_each(|part| *part = self.emit.apply(maximum(Type::S32), [*part, ZERO]));
        }
        let result = self.emit.pack(Type::B32, &parts);
        self.write(to, result, Type::B32)
    }

    /// `vabsdiff4` and its kin, without operand selectors.
    pub fn video(&mut self, form: &mut Form<'a>) -> Lowered {
        let (operation, count) = form.name[1..].split_at(form.name.len() - 2);
        let bytes = if count == "4" { 1 } else { 2 };
        let types = [form.ty()?, form.ty()?, form.ty()?];
        let [part, a_part, b_part] = types.map(|ty| Type::integer(bytes, ty.is_signed()));
        let [to, a, b, c] = form.exactly()?;
        let inputs = [
            (self.read(a, Type::B32)?, a_part),
            (self.read(b, Type::B32)?, b_part),
        ];
        let mut parts = self.part_by_part(operation, inputs)?;
        if form.take("sat") {
            for value in &mut parts {
                *value = self.emit.integer_to_integer(*value, Type::S32, part, true);
            }
        }
        let result = if form.take("add") {
            let start = self.read(c, Type::B32)?;
            parts
                .iter()
                .fold(start, |sum, &part| self.emit.add(Class::B32, sum, part))
        } else {
            self.emit.pack(Type::B32, &parts)
        };
        self.write(to, result, Type::B32)
    }

    fn part_by_part(&mut self, operation: &str, inputs: [(Value, Type); 2]) -> Lowered<Vec<Value>> {
        let emit = &mut self.emit;
        let part = |position| {
            let [a, b] = inputs.map(|(whole, part)| emit.extract(whole, position, part));
            Ok(match operation {
                "add" => emit.add(Class::B32, a, b),
                "sub" => emit.apply(subtract(Type::S32), [a, b]),
                "min" => emit.apply(minimum(Type::S32), [a, b]),
                "max" => emit.apply(maximum(Type::S32), [a, b]),
                "absdiff" => emit.distance(Type::S32, [a, b]),
                _ => return Err(Refusal::Instruction),
            })
        };
        (0..32)
            .step_by(inputs[0].1.bits() as usize)
            .map(part)
            .collect()
    }
}
