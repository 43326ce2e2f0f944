//! Builds blocks of operations on virtual registers.

use std::collections::HashMap;

use crate::TrapKind;
use crate::alu::{Isa, Lanewise, Role, bits, compare, lanewise, logic, with_type};
use crate::code::{
    Action, Block, Control, End, Function, LocationId, OUTLIVES_BLOCK, Op, Regs, Special,
};
use crate::compile::{Draft, Virtual};
use crate::registers::{Class, Reg};
use crate::syntax::Type;

#[derive(Clone, Copy)]
pub enum Value {
    Reg(Reg),
    /// Takes the class that its user needs.
    Const(u64),
}

pub const ZERO: Value = Value::Const(0);
pub const ONES: Value = Value::Const(u64::MAX);

impl From<u32> for Value {
    fn from(value: u32) -> Self {
        Self::Const(value.into())
    }
}

pub struct Emitter {
    pub draft: Draft,
    pub block: u32,
    pub location: LocationId,
    constants: HashMap<(Class, u64), Reg>,
}

impl Emitter {
    pub fn new(isa: Isa) -> Self {
        let draft = Draft {
            function: Function::default(),
            registers: Vec::new(),
            isa,
        };
        let mut emitter = Self {
            draft,
            block: 0,
            location: None,
            constants: HashMap::new(),
        };
        emitter.new_block();
        // Register 0 pads every list of operands, so it must exist and never change.
        emitter.register(ZERO, Class::B32);
        emitter
    }

    pub fn new_block(&mut self) -> u32 {
        self.draft.function.blocks.push(Block::default());
        self.draft.function.blocks.len() as u32 - 1
    }

    pub fn current(&mut self) -> &mut Block {
        &mut self.draft.function.blocks[self.block as usize]
    }

    /// Ends the current block, and goes on in `then`.
    fn close(&mut self, end: End, then: u32) {
        self.current().end = End {
            location: self.location,
            ..end
        };
        self.block = then;
    }

    pub fn jump(&mut self, to: u32, then: u32) {
        self.close(
            End {
                control: Control::Jump,
                next: vec![to],
                ..End::default()
            },
            then,
        );
    }

    /// The lanes where `condition` is false go on.
    pub fn branch(&mut self, condition: Value, to: u32) {
        let inputs = vec![self.register(condition, Class::Pred)];
        let then = self.new_block();
        self.close(
            End {
                control: Control::Branch,
                inputs,
                next: vec![to, then],
                ..End::default()
            },
            then,
        );
    }

    /// Lanes leave here and come back.
    pub fn suspend(&mut self, control: Control, inputs: Vec<Reg>, outputs: Vec<Reg>) {
        let then = self.new_block();
        self.close(
            End {
                control,
                inputs,
                outputs,
                next: vec![then],
                location: None,
            },
            then,
        );
    }

    /// Lanes leave here for good.
    pub fn stop(&mut self, control: Control, inputs: Vec<Reg>) {
        let then = self.new_block();
        self.close(
            End {
                control,
                inputs,
                ..End::default()
            },
            then,
        );
    }

    pub fn refuse(&mut self, what: String) {
        self.draft.function.unsupported.push(what.clone());
        self.stop(
            Control::Trap(Box::new(TrapKind::Unsupported(what))),
            Vec::new(),
        );
    }

    pub fn fresh(&mut self, class: Class) -> Reg {
        self.draft.registers.push(Virtual {
            class,
            constant: None,
        });
        Reg(self.draft.registers.len() as u32 - 1)
    }

    pub fn class(&self, value: Value) -> Class {
        match value {
            Value::Reg(reg) => self.draft.registers[reg.index()].class,
            Value::Const(_) => Class::B64,
        }
    }

    /// The value in a register of `class`, truncated or padded with zeros.
    pub fn register(&mut self, value: Value, class: Class) -> Reg {
        let reg = match value {
            Value::Reg(reg) => reg,
            Value::Const(value) => {
                let registers = &mut self.draft.registers;
                return *self.constants.entry((class, value)).or_insert_with(|| {
                    registers.push(Virtual {
                        class,
                        constant: Some(value),
                    });
                    Reg(registers.len() as u32 - 1)
                });
            }
        };
        let converted = match (self.class(value), class) {
            (from, to) if from == to => return reg,
            (Class::Pred, _) => self.apply(logic::select(class), [1.into(), ZERO, value]),
            (from, Class::Pred) => self.apply(equal(from), [value, ZERO, ONES]),
            (Class::B32, _) => self.apply(lanewise!(|a: u32| -> u64 { a.into() }), [value]),
            (Class::B64, _) => self.apply(lanewise!(|a: u64| -> u32 { a as u32 }), [value]),
        };
        self.register(converted, class)
    }

    pub fn push(&mut self, action: Action, outputs: Regs, inputs: Regs) {
        let location = self.location;
        let op = Op {
            action,
            outputs,
            inputs,
            hazards: OUTLIVES_BLOCK,
            location,
        };
        self.current().ops.push(op);
    }

    pub fn apply<const N: usize>(&mut self, op: Lanewise<N>, inputs: [Value; N]) -> Value {
        let output = self.fresh(op.output);
        self.compute(self.action(&op), output, &op.inputs, &inputs);
        Value::Reg(output)
    }

    pub fn assign(&mut self, to: Reg, value: Value) {
        let copy = logic::copy(self.class(Value::Reg(to)));
        self.compute(self.action(&copy), to, &copy.inputs, &[value]);
    }

    fn action<const N: usize>(&self, op: &Lanewise<N>) -> Action {
        Action::compute(op, self.draft.isa)
    }

    fn compute(&mut self, action: Action, output: Reg, classes: &[Class], inputs: &[Value]) {
        let inputs = inputs.iter().zip(classes);
        let inputs = inputs
            .map(|(&value, &class)| self.register(value, class))
            .collect();
        self.push(action, Regs::from_iter([output]), inputs);
    }

    pub fn special(&mut self, special: Special) -> Value {
        let output = self.fresh(special.class());
        self.push(
            Action::Read(special),
            Regs::from_iter([output]),
            Regs::default(),
        );
        Value::Reg(output)
    }

    pub fn add(&mut self, class: Class, a: Value, b: Value) -> Value {
        let add = match (a, b, class) {
            (Value::Const(a), Value::Const(b), _) => return Value::Const(a.wrapping_add(b)),
            (_, Value::Const(0), _) => return a,
            (.., Class::B64) => {
                lanewise!(|a: u64, b: u64| -> u64 { a.wrapping_add(b) }).with_role(Role::Add64)
            }
            _ => lanewise!(|a: u32, b: u32| -> u32 { a.wrapping_add(b) }),
        };
        self.apply(add, [a, b])
    }

    pub fn check_divisor(&mut self, class: Class, divisor: Value) {
        if !matches!(divisor, Value::Const(1..)) {
            let is_zero = self.apply(equal(class), [divisor, ZERO, ZERO]);
            let inputs = Regs::from_iter([self.register(is_zero, Class::Pred)]);
            self.push(Action::CheckDivisor, Regs::default(), inputs);
        }
    }

    pub fn not(&mut self, class: Class, value: Value) -> Value {
        self.apply(logic::xor(class), [value, ONES])
    }

    pub fn shift_left(&mut self, ty: Type, value: Value, count: Value) -> Value {
        let op = match (count, ty.class()) {
            // A count of the value's own class spares each lane a conversion.
            (Value::Const(..64), Class::B64) => {
                lanewise!(|a: u64, n: u64| -> u64 { a << (n % 64) }).with_role(Role::ShiftLeft64)
            }
            _ => with_type!(bits T = ty => lanewise!(|a: T, n: u32| -> T { a.unbounded_shl(n) })),
        };
        self.apply(op, [value, count])
    }

    pub fn shift_right(&mut self, ty: Type, value: Value, count: Value) -> Value {
        let op = match (count, ty) {
            (Value::Const(..64), Type::U64 | Type::B64) => {
                lanewise!(|a: u64, n: u64| -> u64 { a >> (n % 64) })
            }
            _ => {
                with_type!(integer T = ty => lanewise!(|a: T, n: u32| -> T { a.unbounded_shr(n) }))
            }
        };
        self.apply(op, [value, count])
    }

    /// Defines the spare bits of an 8- or 16-bit value, as its sign or as zeros.
    pub fn extend(&mut self, value: Value, ty: Type) -> Value {
        let spare = 64 - ty.bits();
        match (value, ty) {
            _ if ty.bytes() >= 4 || ty == Type::Pred => value,
            (Value::Const(bits), _) if ty.is_signed() => {
                Value::Const(((bits as i64) << spare >> spare) as u64)
            }
            (Value::Const(bits), _) => Value::Const(bits << spare >> spare),
            (_, Type::S8) => self.apply(lanewise!(|a: i32| -> i32 { (a as i8).into() }), [value]),
            (_, Type::S16) => self.apply(lanewise!(|a: i32| -> i32 { (a as i16).into() }), [value]),
            _ => self.apply(
                logic::and(Class::B32),
                [value, Value::Const(bits::low(ty.bits()))],
            ),
        }
    }

    /// An extended value of type `ty`, in 64 bits.
    pub fn widen(&mut self, value: Value, ty: Type) -> Value {
        match (value, ty.class(), ty.is_signed()) {
            (Value::Const(bits), Class::B32, true) => Value::Const(bits as i32 as u64),
            (Value::Const(bits), Class::B32, false) => (bits as u32).into(),
            (_, Class::B32, true) => self.apply(lanewise!(|a: i32| -> i64 { a.into() }), [value]),
            (_, Class::B32, false) => {
                let narrow = self.register(value, Class::B32);
                Value::Reg(self.register(Value::Reg(narrow), Class::B64))
            }
            _ => value,
        }
    }

    /// The extended value of type `ty` that starts at bit `position` of `word`.
    pub fn extract(&mut self, word: Value, position: u32, ty: Type) -> Value {
        let shifted = match (position, self.class(word)) {
            (0, _) => Value::Reg(self.register(word, ty.class())),
            (_, Class::B64) => {
                let high = lanewise!(|a: u64, n: u64| -> u32 { (a >> (n % 64)) as u32 });
                self.apply(high, [word, position.into()])
            }
            _ => self.shift_right(Type::U32, word, position.into()),
        };
        self.extend(shifted, ty)
    }

    /// Replaces `length` bits of `word`, at most 32, with `field`.
    pub fn insert(
        &mut self,
        whole: Type,
        word: Value,
        field: Value,
        position: u32,
        length: u32,
    ) -> Value {
        let op = with_type!(bits T = whole => lanewise!(|word: T, field: u32, position: T, mask: T| -> T {
            word & !mask | T::from(field).wrapping_shl(position as _) & mask
        }));
        let mask = Value::Const(bits::low(length).unbounded_shl(position));
        self.apply(op, [word, field, position.into(), mask])
    }

    /// Joins fields of up to 32 bits into a `whole`, the first one lowest.
    pub fn pack(&mut self, whole: Type, fields: &[Value]) -> Value {
        let length = whole.bits() / fields.len() as u32;
        if let (&[low, high], 32) = (fields, length) {
            let join =
                lanewise!(|low: u32, high: u32| -> u64 { u64::from(high) << 32 | u64::from(low) });
            return self.apply(join, [low, high]);
        }
        let rest = (1..).zip(&fields[1..]);
        rest.fold(fields[0], |word, (place, &field)| {
            self.insert(whole, word, field, place * length, length)
        })
    }
}

pub fn equal(class: Class) -> Lanewise<3> {
    with_type!(T = class, [Class::B64 => u64, _ => u32] compare!(|a, b: T| a == b))
}
