//! Branches, calls, and a function's own parameters.

use std::collections::HashSet;

use super::emit::{Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use super::memory::Place;
use super::names::{Binding, unknown};
use crate::code::{Builtin, Control, Special};
use crate::link::Symbol;
use crate::registers::{Class, Reg};
use crate::syntax::{Declaration, Operand, Statement, Storage, Type};
use crate::{Space, TrapKind};

impl<'a> Lowering<'a> {
    /// Binds the parameters. Those whose address is taken live in local memory.
    pub fn enter(&mut self, statements: &'a [Statement<'a>]) {
        let definition = self.definition;
        if definition.is_kernel {
            for (input, place) in definition.inputs.iter().zip(&definition.layout) {
                self.bind(&input.name, Binding::KernelParameter(place.offset as u64));
            }
            return;
        }
        let moved = statements.iter().filter_map(|statement| match statement {
            Statement::Instruction(instruction) => match instruction.operands[..] {
                [_, Operand::Name(name) | Operand::Displaced(name, _)] => Some(name),
                _ => None,
            },
            _ => None,
        });
        let moved: HashSet<&str> = moved.collect();
        for input in &definition.inputs {
            let words = self.words(input.size);
            self.emit.draft.function.inputs.extend(words.all());
            let binding = self.home(input, &moved).unwrap_or(Binding::Words(words));
            match binding {
                Binding::Register(reg) => words
                    .all()
                    .for_each(|word| self.emit.assign(reg, Value::Reg(word))),
                Binding::Local(start) => {
                    for (offset, word) in (start..).step_by(8).zip(words.all()) {
                        let place = self.in_frame(offset);
                        self.store_values(place, Type::B64, &[Value::Reg(word)]);
                    }
                }
                _ => {}
            }
            self.bind(&input.name, binding);
        }
        for output in &definition.outputs {
            let binding = self.home(output, &moved);
            let binding = binding.unwrap_or_else(|| Binding::Words(self.zeroed_words(output.size)));
            self.bind(&output.name, binding);
        }
    }

    /// Where a parameter lives, if not in words.
    fn home(&mut self, parameter: &Declaration, moved: &HashSet<&str>) -> Option<Binding> {
        if parameter.storage == Storage::Register {
            return Some(Binding::Register(self.emit.fresh(parameter.ty.class())));
        }
        let (size, align) = (parameter.size.next_multiple_of(8), parameter.align.max(8));
        moved
            .contains(&*parameter.name)
            .then(|| Binding::Local(self.reserve_local(size, align)))
    }

    fn in_frame(&mut self, offset: u64) -> Place {
        let base = self.emit.special(Special::Frame);
        Place::Memory {
            space: Some(Space::Local),
            base,
            offset,
        }
    }

    pub fn leave(&mut self) {
        if self.definition.is_kernel {
            return self.emit.stop(Control::Exit, Vec::new());
        }
        let mut results = Vec::new();
        for output in &self.definition.outputs {
            match self.look_up(&output.name) {
                Some(Binding::Words(words)) => results.extend(words.all()),
                Some(Binding::Register(reg)) => {
                    results.push(self.emit.register(Value::Reg(reg), Class::B64))
                }
                Some(Binding::Local(start)) => {
                    for offset in (start..start + output.size).step_by(8) {
                        let place = self.in_frame(offset);
                        let word = self.load_values(place, Type::B64, 1, false)[0];
                        results.push(self.emit.register(word, Class::B64));
                    }
                }
                _ => {}
            }
        }
        self.emit.stop(Control::Return, results);
    }

    /// Lowers the instructions after which a thread does not go on in this function.
    pub fn end(&mut self, form: &mut Form<'a>) -> Lowered {
        form.take("uni");
        match form.name {
            "ret" => self.leave(),
            "exit" => self.emit.stop(Control::Exit, Vec::new()),
            _ => self.trap(),
        }
        Ok(())
    }

    fn trap(&mut self) {
        let trap = Control::Trap(Box::new(TrapKind::Trap));
        self.emit.stop(trap, Vec::new());
    }

    pub fn go_to(&mut self, form: &mut Form<'a>) -> Lowered {
        form.take("uni");
        let [Operand::Name(label)] = form.exactly()? else {
            return Err(Refusal::Instruction);
        };
        let (to, then) = (self.label(label)?, self.emit.new_block());
        self.emit.jump(to, then);
        Ok(())
    }

    pub fn go_to_indexed(&mut self, form: &mut Form<'a>) -> Lowered {
        form.ignore(&["idx", "uni"]);
        let [index, Operand::Name(list)] = form.exactly()? else {
            return Err(Refusal::Instruction);
        };
        let index = self.read(index, Type::U32)?;
        let labels = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.targets.get(list).copied());
        for (case, label) in (0..).zip(labels.ok_or_else(|| unknown(list))?) {
            let chosen = self
                .emit
                .apply(equal(Class::B32), [index, case.into(), ZERO]);
            let to = self.label(label)?;
            self.emit.branch(chosen, to);
        }
        self.trap();
        Ok(())
    }

    pub fn call(&mut self, form: &mut Form<'a>) -> Lowered {
        form.take("uni");
        let (results, rest) = match form.operands {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            rest => (&[][..], rest),
        };
        let (callee, arguments) = match rest {
            [Operand::Name(callee), Operand::List(arguments), ..] => (*callee, &arguments[..]),
            [Operand::Name(callee), ..] => (*callee, &[][..]),
            _ => return Err(Refusal::Instruction),
        };

        let mut inputs = Vec::new();
        for argument in arguments {
            if let Some(words) = self.words_of(argument) {
                inputs.extend(words);
            } else {
                let value = self.read(argument, Type::B64)?;
                inputs.push(self.emit.register(value, Class::B64));
            }
        }
        let (mut outputs, mut copies) = (Vec::new(), Vec::new());
        for result in results {
            if let Some(words) = self.words_of(result) {
                outputs.extend(words);
            } else {
                let word = self.emit.fresh(Class::B64);
                outputs.push(word);
                copies.push((result, word));
            }
        }

        let control = match self.look_up(callee) {
            Some(Binding::Module(Symbol::Function(function))) => Control::Call(function),
            Some(Binding::Module(Symbol::Builtin(builtin))) if inputs.len() == builtin.arity() => {
                self.emit.draft.function.needs.heap |=
                    matches!(builtin, Builtin::Malloc | Builtin::Free);
                Control::CallBuiltin(builtin)
            }
            Some(Binding::Register(address)) => {
                self.emit.draft.function.needs.indirect_calls = true;
                inputs.push(self.emit.register(Value::Reg(address), Class::B64));
                Control::CallIndirect
            }
            _ => return Err(Refusal::Because(format!("external function `{callee}`"))),
        };
        self.emit.suspend(control, inputs, outputs);
        let mut copies = copies.into_iter();
        copies.try_for_each(|(result, word)| self.write(result, Value::Reg(word), Type::B64))
    }

    fn words_of(&mut self, operand: &Operand<'a>) -> Option<impl Iterator<Item = Reg> + use<>> {
        match *operand {
            Operand::Name(name) if let Some(Binding::Words(words)) = self.look_up(name) => {
                Some(words.all())
            }
            _ => None,
        }
    }
}
