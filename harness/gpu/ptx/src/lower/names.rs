//! Scopes, and reading and writing what operands name.

use std::collections::HashMap;

use super::emit::{Value, ZERO};
use super::form::{Lowered, Refusal};
use super::function::Lowering;
use crate::alu::logic;
use crate::code::{SharedVariable, Special};
use crate::link::Symbol;
use crate::registers::{Class, Reg};
use crate::syntax::{Declaration, Operand, Storage, Type};

const MAX_WORDS_BYTES: u64 = 1 << 15;

#[derive(Default)]
pub struct Scope<'a> {
    pub labels: HashMap<&'a str, u32>,
    pub targets: HashMap<&'a str, &'a [&'a str]>,
    names: HashMap<&'a str, Binding>,
    /// Declarations like `%r<8>`, whose registers are made when they are first named.
    numbered: HashMap<&'a str, (Class, u64)>,
}

#[derive(Clone, Copy)]
pub enum Binding {
    Register(Reg),
    /// A call's argument or result.
    Words(Words),
    /// These two hold an offset.
    KernelParameter(u64),
    Local(u64),
    Shared(u64),
    Module(Symbol),
}

/// Bytes kept in consecutive 64-bit registers.
#[derive(Clone, Copy)]
pub struct Words {
    first: Reg,
    pub size: u64,
}

impl Words {
    pub fn at(self, offset: u64) -> Reg {
        Reg(self.first.0 + (offset / 8) as u32)
    }

    pub fn all(self) -> impl Iterator<Item = Reg> {
        (0..self.size).step_by(8).map(move |offset| self.at(offset))
    }
}

impl<'a> Lowering<'a> {
    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes
            .last_mut()
            .expect("the parameters' scope never closes")
    }

    pub fn bind(&mut self, name: &'a str, binding: Binding) {
        self.scope().names.insert(name, binding);
    }

    pub fn declare(&mut self, declaration: &'a Declaration) -> Result<(), String> {
        let Declaration { name, ty, size, .. } = declaration;
        let binding = match (declaration.storage, declaration.numbered) {
            // Instructions that name a vector or a 128-bit register are refused.
            (Storage::Register, _) if *size > 8 => return Ok(()),
            (Storage::Register, Some(count)) => {
                self.scope().numbered.insert(name, (ty.class(), count));
                return Ok(());
            }
            (Storage::Register, None) => Binding::Register(self.emit.fresh(ty.class())),
            (Storage::Parameter, _) if *size <= MAX_WORDS_BYTES => {
                Binding::Words(self.zeroed_words(*size))
            }
            (Storage::Local, _) => Binding::Local(self.reserve_local(*size, declaration.align)),
            (Storage::Shared, _) => {
                let ordinal = self.emit.draft.function.needs.shared.len() as u64;
                Binding::Shared(
                    self.need_shared((self.number as u64 + 1) << 32 | ordinal, declaration),
                )
            }
            _ => return Err(format!("declaration of `{name}` within a function")),
        };
        self.bind(name, binding);
        Ok(())
    }

    pub fn declare_targets(&mut self, name: &'a str, labels: &'a [&'a str]) {
        self.scope().targets.insert(name, labels);
    }

    pub fn words(&mut self, size: u64) -> Words {
        let first = Reg(self.emit.draft.registers.len() as u32);
        let words = Words { first, size };
        words.all().for_each(|_| _ = self.emit.fresh(Class::B64));
        words
    }

    /// Zeroed, so that filling them piece by piece does not make them live from the function's start.
    pub fn zeroed_words(&mut self, size: u64) -> Words {
        let words = self.words(size);
        words.all().for_each(|word| self.emit.assign(word, ZERO));
        words
    }

    pub fn reserve_local(&mut self, size: u64, align: u64) -> u64 {
        let needs = &mut self.emit.draft.function.needs;
        let offset = u64::from(needs.local_bytes).next_multiple_of(align);
        needs.local_bytes = u32::try_from(offset + size).unwrap_or(u32::MAX);
        needs.local_align = needs.local_align.max(align as u32);
        offset
    }

    fn need_shared(&mut self, id: u64, &Declaration { size, align, .. }: &Declaration) -> u64 {
        self.emit
            .draft
            .function
            .needs
            .shared
            .push(SharedVariable { id, size, align });
        id
    }

    pub fn look_up(&mut self, name: &'a str) -> Option<Binding> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        for scope in self.scopes.iter_mut().rev() {
            if let Some(&binding) = scope.names.get(name) {
                return Some(binding);
            }
            if let Some(&(class, count)) = scope.numbered.get(stem)
                && name[stem.len()..]
                    .parse()
                    .is_ok_and(|number: u64| number < count)
            {
                let binding = Binding::Register(self.emit.fresh(class));
                scope.names.insert(name, binding);
                return Some(binding);
            }
        }
        let tables = self.module.tables();
        let unit = tables.functions[self.number].unit;
        let binding = match tables.resolve(unit, name)? {
            Symbol::Shared(index) => Binding::Shared(
                self.need_shared(index as u64, tables.declaration(tables.shared[index])),
            ),
            symbol => Binding::Module(symbol),
        };
        let needs = &mut self.emit.draft.function.needs;
        match binding {
            Binding::Module(Symbol::Function(function)) => needs.functions.push(function),
            Binding::Module(Symbol::DynamicShared { align }) => {
                needs.dynamic_shared_align = needs.dynamic_shared_align.max(align);
            }
            _ => {}
        }
        self.scopes[0].names.insert(name, binding);
        Some(binding)
    }

    pub fn label(&self, name: &str) -> Lowered<u32> {
        let block = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.labels.get(name));
        block.copied().ok_or_else(|| unknown(name))
    }

    /// A register's contents, or a variable's address in its own space.
    pub fn named(&mut self, name: &'a str) -> Lowered<Value> {
        Ok(match self.look_up(name) {
            None => self.special_register(name).ok_or_else(|| unknown(name))?,
            Some(Binding::Register(reg)) => Value::Reg(reg),
            Some(Binding::KernelParameter(offset)) => Value::Const(offset),
            Some(Binding::Local(offset)) => {
                let frame = self.emit.special(Special::Frame);
                self.emit.add(Class::B64, frame, Value::Const(offset))
            }
            Some(Binding::Shared(id)) => self.emit.special(Special::Shared(id)),
            Some(Binding::Module(Symbol::DynamicShared { .. })) => {
                self.emit.special(Special::DynamicShared)
            }
            Some(Binding::Module(symbol)) => Value::Const(
                self.module
                    .address(symbol)
                    .ok_or_else(|| no_address(name))?,
            ),
            Some(Binding::Words(_)) => return Err(no_address(name)),
        })
    }

    fn special_register(&mut self, name: &str) -> Option<Value> {
        let emit = &mut self.emit;
        if let Some((vector, axis)) = name.split_once('.') {
            let axis = ["x", "y", "z"].iter().position(|&known| known == axis)? as u8;
            return Some(emit.special(match vector {
                "%tid" => Special::Thread(axis),
                "%ntid" => Special::BlockSize(axis),
                "%ctaid" => Special::Block(axis),
                "%nctaid" => Special::GridSize(axis),
                _ => return None,
            }));
        }
        let (whole, position, ty) = match name {
            "WARP_SZ" | "%nwarpid" => return Some(32.into()),
            "%reserved_smem_offset_1" => {
                emit.draft
                    .function
                    .needs
                    .shared
                    .push(SharedVariable::RESERVED);
                return Some(emit.special(Special::Shared(SharedVariable::RESERVED.id)));
            }
            "%smid" => return Some(ZERO),
            "%nsmid" => return Some(1.into()),
            "%laneid" => {
                let rank = emit.special(Special::Rank);
                return Some(emit.apply(logic::and(Class::B32), [rank, 31.into()]));
            }
            "%warpid" => (Special::Rank, 5, Type::U32),
            "%dynamic_smem_size" => (Special::DynamicSharedSize, 0, Type::U32),
            "%clock" | "%globaltimer_lo" => (Special::Nanoseconds, 0, Type::U32),
            "%clock_hi" | "%globaltimer_hi" => (Special::Nanoseconds, 32, Type::U32),
            "%clock64" | "%globaltimer" => (Special::Nanoseconds, 0, Type::U64),
            // Cooperative groups' header reads the workspace's address from these two.
            "%envreg1" => (Special::GridWorkspace, 32, Type::U32),
            "%envreg2" => (Special::GridWorkspace, 0, Type::U32),
            _ => return self.lane_mask(name.strip_prefix("%lanemask_")?),
        };
        let whole = emit.special(whole);
        Some(emit.extract(whole, position, ty))
    }

    fn lane_mask(&mut self, relation: &str) -> Option<Value> {
        let (pattern, inverted) = match relation {
            "eq" => (1, false),
            "ge" => (!0, false),
            "gt" => (!1, false),
            "lt" => (!0, true),
            "le" => (!1_u32, true),
            _ => return None,
        };
        let lane = self.special_register("%laneid")?;
        let mask = self.emit.shift_left(Type::U32, pattern.into(), lane);
        Some(if inverted {
            self.emit.not(Class::B32, mask)
        } else {
            mask
        })
    }

    /// The spare bits of a narrow type are undefined.
    pub fn read(&mut self, operand: &Operand<'a>, ty: Type) -> Lowered<Value> {
        let value = match *operand {
            Operand::Number(number) => Value::Const(number.bits_as(ty)),
            Operand::Name(name) => self.named(name)?,
            Operand::Displaced(name, offset) => {
                let base = self.named(name)?;
                self.emit.add(ty.class(), base, Value::Const(offset))
            }
            Operand::Not(name) => {
                let predicate = self.named(name)?;
                self.emit.not(Class::Pred, predicate)
            }
            _ => return Err(Refusal::Instruction),
        };
        Ok(match value {
            Value::Reg(_) => Value::Reg(self.emit.register(value, ty.class())),
            constant => constant,
        })
    }

    pub fn read_extended(&mut self, operand: &Operand<'a>, ty: Type) -> Lowered<Value> {
        let value = self.read(operand, ty)?;
        Ok(self.emit.extend(value, ty))
    }

    pub fn read_all(&mut self, operands: &[Operand<'a>], ty: Type) -> Lowered<Vec<Value>> {
        operands
            .iter()
            .map(|operand| self.read(operand, ty))
            .collect()
    }

    /// A register that is wider than `ty` needs an extended value.
    pub fn write(&mut self, operand: &Operand<'a>, mut value: Value, ty: Type) -> Lowered {
        let name = match *operand {
            Operand::Name("_") => return Ok(()),
            Operand::Name(name) => name,
            _ => return Err(Refusal::Instruction),
        };
        let Some(Binding::Register(reg)) = self.look_up(name) else {
            return Err(unknown(name));
        };
        if self.emit.class(Value::Reg(reg)) == Class::B64 {
            value = self.emit.widen(value, ty);
        }
        self.emit.assign(reg, value);
        Ok(())
    }

    /// Writes `d`, or `d|p`.
    pub fn write_pair(
        &mut self,
        operand: &Operand<'a>,
        value: Value,
        ty: Type,
        flag: impl FnOnce(&mut Self) -> Value,
    ) -> Lowered {
        let Operand::Pair(first, second) = *operand else {
            return self.write(operand, value, ty);
        };
        let flag = flag(self);
        self.write(&Operand::Name(first), value, ty)?;
        self.write(&Operand::Name(second), flag, Type::Pred)
    }
}

pub fn unknown(name: &str) -> Refusal {
    let kind = if name.starts_with('%') {
        "register"
    } else {
        "external symbol"
    };
    Refusal::Because(format!("{kind} `{name}`"))
}

fn no_address(name: &str) -> Refusal {
    Refusal::Because(format!("address of `{name}`"))
}
