//! Loads, stores and addresses.

use super::emit::{Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use super::names::{Binding, Words};
use crate::alu::logic;
use crate::code::{Action, Regs, Special, Transfer};
use crate::link::Symbol;
use crate::registers::Class;
use crate::syntax::{Operand, Type};
use crate::{Space, exec, window};

/// Scopes and cache hints: memory here is coherent, and has the host's caches.
pub const HINTS: &[&str] = &[
    "weak", "cta", "cluster", "gpu", "sys", "nc", "ca", "cs", "lu", "wb", "wt", "L1", "L2",
];

#[derive(Clone, Copy)]
pub enum Place {
    /// `space` is `None` for a generic address.
    Memory {
        space: Option<Space>,
        base: Value,
        offset: u64,
    },
    Words(Words, u64),
}

impl Place {
    fn advanced(mut self, bytes: u32) -> Self {
        let (Self::Memory { offset, .. } | Self::Words(_, offset)) = &mut self;
        *offset = offset.wrapping_add(bytes.into());
        self
    }
}

pub fn take_space(form: &mut Form<'_>) -> Option<Space> {
    form.take_with(|modifier| match modifier {
        "global" | "const" => Some(Space::Global),
        // A cluster is one block.
        "shared" | "shared::cta" | "shared::cluster" => Some(Space::Shared),
        "local" => Some(Space::Local),
        "param" | "param::entry" | "param::func" => Some(Space::Parameter),
        _ => None,
    })
}

/// The registers of a scalar or of a vector.
fn elements<'a>(form: &mut Form<'a>, operand: &'a Operand<'a>) -> Lowered<&'a [Operand<'a>]> {
    match (form.take_any(&["v2", "v4", "v8"]), operand) {
        (Some(length), Operand::List(items)) if length[1..].parse() == Ok(items.len()) => Ok(items),
        (None, Operand::List(items)) if items.len() == 1 => Ok(items),
        (None, _) => Ok(std::slice::from_ref(operand)),
        _ => Err(Refusal::Instruction),
    }
}

impl<'a> Lowering<'a> {
    pub fn place(
        &mut self,
        operand: &Operand<'a>,
        space: Option<Space>,
        size: u64,
    ) -> Lowered<Place> {
        let Operand::Address(name, offset) = *operand else {
            return Err(Refusal::Instruction);
        };
        let Some(name) = name else {
            return Ok(Place::Memory {
                space,
                base: ZERO,
                offset,
            });
        };
        let space = match self.look_up(name) {
            Some(Binding::Words(words)) => {
                let fits =
                    offset.is_multiple_of(size.min(8)) && offset.saturating_add(size) <= words.size;
                return fits
                    .then_some(Place::Words(words, offset))
                    .ok_or(Refusal::Instruction);
            }
            Some(Binding::KernelParameter(_)) => Some(Space::Parameter),
            Some(Binding::Local(_)) => Some(Space::Local),
            Some(Binding::Shared(_) | Binding::Module(Symbol::DynamicShared { .. })) => {
                Some(Space::Shared)
            }
            Some(Binding::Module(_)) => Some(Space::Global),
            _ => space.map(|space| self.home_of(space)),
        };
        let mut base = self.named(name)?;
        if self.emit.class(base) == Class::B32 {
            // As signed, because a short address may be negative until its offset is added.
            base = self.emit.widen(base, Type::S32);
        }
        Ok(Place::Memory {
            space,
            base,
            offset,
        })
    }

    /// A function's parameters have addresses only in local memory.
    fn home_of(&self, space: Space) -> Space {
        match space {
            Space::Parameter if !self.definition.is_kernel => Space::Local,
            _ => space,
        }
    }

    pub fn transfer(
        &mut self,
        space: Option<Space>,
        offset: u64,
        ty: Type,
        count: usize,
    ) -> Transfer {
        self.site = self.site.wrapping_add(1);
        let bias = offset.wrapping_add(space.map_or(0, window::base));
        Transfer {
            space,
            bias,
            element: ty.bytes() as u8,
            count: count as u8,
            polls: false,
            site: self.site,
        }
    }

    /// The values come extended.
    pub fn load_values(&mut self, place: Place, ty: Type, count: usize, polls: bool) -> Vec<Value> {
        let size = ty.bytes() * count as u32;
        let parts = (0..size).step_by(ty.bytes() as usize);
        let (space, base, offset) = match place {
            Place::Memory {
                space,
                base,
                offset,
            } => (space, base, offset),
            Place::Words(words, start) => {
                let offsets = parts.map(|part| start + u64::from(part));
                let extract = |at| {
                    self.emit
                        .extract(Value::Reg(words.at(at)), at as u32 % 8 * 8, ty)
                };
                return offsets.map(extract).collect();
            }
        };
        if let (Some(Space::Parameter), Value::Const(base), 1, 4 | 8) = (space, base, count, size)
            && let Ok(offset) = u32::try_from(base.wrapping_add(offset))
            && offset.is_multiple_of(size)
            && offset as usize + size as usize <= self.definition.parameter_bytes()
        {
            return vec![self.emit.special(Special::Parameter {
                offset,
                class: ty.class(),
            })];
        }
        if size > 16 {
            let upper = place.advanced(size / 2);
            return [place, upper]
                .map(|half| self.load_values(half, ty, count / 2, polls))
                .concat();
        }
        if count > 1 && ty.bytes() < 4 {
            let word = Type::integer(size.min(4), false);
            let words = self.load_values(place, word, size.div_ceil(4) as usize, polls);
            return parts
                .map(|at| self.emit.extract(words[at as usize / 4], at % 4 * 8, ty))
                .collect();
        }
        let transfer = Transfer {
            polls,
            ..self.transfer(space, offset, ty, count)
        };
        let address = self.emit.register(base, Class::B64);
        let class = Type::integer(ty.bytes(), false).class();
        let outputs: Regs = parts.map(|_| self.emit.fresh(class)).collect();
        let run = self.emit.draft.isa.choose(exec::loader(&transfer));
        self.emit.push(
            Action::Load(transfer, run),
            outputs,
            Regs::from_iter([address]),
        );
        let loaded = outputs.iter().map(|&reg| Value::Reg(reg));
        loaded
            .map(|value| {
                if ty.is_signed() {
                    self.emit.extend(value, ty)
                } else {
                    value
                }
            })
            .collect()
    }

    pub fn store_values(&mut self, place: Place, ty: Type, values: &[Value]) {
        let size = ty.bytes() * values.len() as u32;
        let (space, base, offset) = match place {
            Place::Memory {
                space,
                base,
                offset,
            } => (space, base, offset),
            Place::Words(words, start) => {
                for (at, &value) in (start..).step_by(ty.bytes() as usize).zip(values) {
                    let word = words.at(at);
                    let fills_word =
                        ty.bytes() == 8 || at % 8 == 0 && at + u64::from(ty.bytes()) == words.size;
                    let value = match fills_word {
                        true => value,
                        false => self.emit.insert(
                            Type::B64,
                            Value::Reg(word),
                            value,
                            at as u32 % 8 * 8,
                            ty.bits(),
                        ),
                    };
                    self.emit.assign(word, value);
                }
                return;
            }
        };
        if size > 16 {
            let (low, high) = values.split_at(values.len() / 2);
            let upper = place.advanced(size / 2);
            self.store_values(place, ty, low);
            return self.store_values(upper, ty, high);
        }
        if values.len() > 1 && ty.bytes() < 4 {
            let word = Type::integer(size.min(4), false);
            let fields = values.chunks((word.bytes() / ty.bytes()) as usize);
            let words: Vec<Value> = fields.map(|fields| self.emit.pack(word, fields)).collect();
            return self.store_values(place, word, &words);
        }
        let transfer = self.transfer(space, offset, ty, values.len());
        let address = self.emit.register(base, Class::B64);
        let class = Type::integer(ty.bytes(), false).class();
        let values = values.iter().map(|&value| self.emit.register(value, class));
        let inputs = [address].into_iter().chain(values).collect();
        let run = self.emit.draft.isa.choose(exec::storer(&transfer));
        self.emit
            .push(Action::Store(transfer, run), Regs::default(), inputs);
    }

    pub fn fence(&mut self) {
        self.emit
            .push(Action::Fence, Regs::default(), Regs::default());
    }

    pub fn load(&mut self, form: &mut Form<'a>) -> Lowered {
        let ([to, from] | [to, from, _]) = form.operands else {
            return Err(Refusal::Instruction);
        };
        form.ignore(HINTS);
        let order = form.take_any(&["volatile", "relaxed", "acquire", "cv", "cg"]);
        let (space, to, ty) = (take_space(form), elements(form, to)?, form.ty()?);
        let place = self.place(from, space, u64::from(ty.bytes()) * to.len() as u64)?;
        let values = self.load_values(place, ty, to.len(), order.is_some());
        if order == Some("acquire") {
            self.fence();
        }
        to.iter()
            .zip(values)
            .try_for_each(|(to, value)| self.write(to, value, ty))
    }

    pub fn store(&mut self, form: &mut Form<'a>) -> Lowered {
        let ([to, from] | [to, from, _]) = form.operands else {
            return Err(Refusal::Instruction);
        };
        form.ignore(HINTS);
        form.ignore(&["volatile", "relaxed", "cg"]);
        if form.take("release") {
            self.fence();
        }
        let (space, from, ty) = (take_space(form), elements(form, from)?, form.ty()?);
        let place = self.place(to, space, u64::from(ty.bytes()) * from.len() as u64)?;
        let values = self.read_all(from, ty)?;
        self.store_values(place, ty, &values);
        Ok(())
    }

    /// `cp.async` copies at once, so there is never anything to wait for. If it is told to read
    /// fewer bytes than it writes, the rest are zero.
    pub fn copy_async(&mut self, form: &mut Form<'a>) -> Lowered {
        form.require(&["async"])?;
        if form.take("mbarrier") {
            return self.memory_barrier(form);
        }
        if form
            .take_any(&["commit_group", "wait_group", "wait_all"])
            .is_some()
        {
            return Ok(());
        }
        let operands = match form.operands {
            [operands @ .., _policy] if form.has("L2::cache_hint") => operands,
            operands => operands,
        };
        form.ignore(HINTS);
        form.ignore(&["cg", "shared", "global"]);
        let [to, from, Operand::Number(size), rest @ ..] = operands else {
            return Err(Refusal::Instruction);
        };
        let size = size.bits_as(Type::U32);
        if !matches!(size, 4 | 8 | 16) {
            return Err(Refusal::Instruction);
        }
        let to = self.place(to, Some(Space::Shared), size)?;
        let from = self.place(from, Some(Space::Global), size)?;
        let (words, whole) = (size as usize / 4, Value::Const(size));
        let count = match rest {
            [] => whole,
            [Operand::Name(name)] => match self.named(name)? {
                skips if self.emit.class(skips) == Class::Pred => self
                    .emit
                    .apply(logic::select(Class::B32), [ZERO, whole, skips]),
                count => count,
            },
            [count] => self.read(count, Type::U32)?,
            _ => return Err(Refusal::Instruction),
        };
        let is_whole = matches!(count, Value::Const(count) if count == size);
        let done = self.emit.new_block();
        if !is_whole {
            let copy_whole = self.emit.new_block();
            self.branch_if_equal(count, size as u32, true, copy_whole);
            self.store_values(to, Type::B32, &vec![ZERO; words]);
            self.copy_bytes(to, from, count, done);
            self.emit.block = copy_whole;
        }
        let values = self.load_values(from, Type::B32, words, false);
        self.store_values(to, Type::B32, &values);
        self.emit.jump(done, done);
        Ok(())
    }

    /// Copies one byte at a time, and then goes to `done`.
    fn copy_bytes(&mut self, to: Place, from: Place, count: Value, done: u32) {
        let (counter, again) = (self.emit.fresh(Class::B32), self.emit.new_block());
        let left = Value::Reg(counter);
        self.emit.assign(counter, count);
        self.emit.jump(again, again);
        self.branch_if_equal(left, 0, true, done);
        let fewer = self.emit.add(Class::B32, left, u32::MAX.into());
        self.emit.assign(counter, fewer);
        let [to, from] = [to, from].map(|mut place| {
            if let Place::Memory { base, .. } = &mut place {
                *base = self.emit.add(Class::B64, *base, left);
            }
            place
        });
        let byte = self.load_values(from, Type::U8, 1, false);
        self.store_values(to, Type::U8, &byte);
        self.emit.jump(again, done);
    }

    /// A cache policy is opaque, and the accesses that are given one ignore it.
    pub fn create_policy(&mut self, form: &mut Form<'a>) -> Lowered {
        form.require(&["fractional", "range", "cvt"])?;
        form.ignore(&["global", "L2"]);
        let ((to, _), ty) = (form.split()?, form.ty()?);
        self.write(to, ZERO, ty)
    }

    pub fn allocate(&mut self, form: &mut Form<'a>) -> Lowered {
        let (to, size, align) = match form.operands {
            [to, size] => (to, size, 8),
            [to, size, Operand::Number(align)] => (to, size, align.bits_as(Type::U32) as u32),
            _ => return Err(Refusal::Instruction),
        };
        let size = self.read(size, form.ty()?)?;
        let inputs = Regs::from_iter([self.emit.register(size, Class::B64)]);
        let address = self.emit.fresh(Class::B64);
        self.emit.push(
            Action::Allocate { align },
            Regs::from_iter([address]),
            inputs,
        );
        self.write(to, Value::Reg(address), Type::U64)
    }

    pub fn convert_address(&mut self, form: &mut Form<'a>) -> Lowered {
        let [to, from] = form.exactly()?;
        let (from_generic, space, ty) = (form.take("to"), take_space(form), form.ty()?);
        let base = window::base(self.home_of(space.ok_or(Refusal::Instruction)?));
        let shift = Value::Const(if from_generic {
            base.wrapping_neg()
        } else {
            base
        });
        let address = self.read(from, ty)?;
        let converted = self.emit.add(ty.class(), address, shift);
        self.write(to, converted, ty)
    }

    pub fn is_in_space(&mut self, form: &mut Form<'a>) -> Lowered {
        let [to, address] = form.exactly()?;
        let address = self.read(address, Type::U64)?;
        let (start, size, outside) = match form.require(&[
            "global",
            "shared",
            "shared::cta",
            "shared::cluster",
            "local",
            "param",
        ])? {
            "global" => (
                crate::RESERVED.start,
                crate::RESERVED.end - crate::RESERVED.start,
                1,
            ),
            "local" => (window::LOCAL, window::SIZE, 0),
            "param" => (window::PARAMETERS, window::SIZE, 0),
            _ => (window::SHARED, window::SIZE, 0),
        };
        let upper = self
            .emit
            .shift_right(Type::U64, address, size.ilog2().into());
        let inside = self.emit.apply(
            equal(Class::B64),
            [upper, Value::Const(start / size), outside.into()],
        );
        self.write(to, inside, Type::Pred)
    }
}
