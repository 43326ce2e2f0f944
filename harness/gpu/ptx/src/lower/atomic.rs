//! Atomics, and the `mbarrier` objects that are made of them.

use super::emit::{ONES, Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use super::memory::{HINTS, Place, take_space};
use crate::alu::float::{self, BRAIN, HALF};
use crate::alu::logic;
use crate::code::{Action, CombineFn, Regs};
use crate::registers::Class;
use crate::syntax::{Operand, Type};

/// Every atomic is sequentially consistent.
const ORDERS: &[&str] = &["relaxed", "acquire", "release", "acq_rel"];

/// An `mbarrier` holds its pending count in its low half, its expected count above, and this bit.
const PHASE: u32 = 63;

impl<'a> Lowering<'a> {
    pub fn atomic(&mut self, form: &mut Form<'a>) -> Lowered {
        form.ignore(HINTS);
        form.ignore(ORDERS);
        form.take("noftz");
        let operation = form.require(&[
            "add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec",
        ])?;
        let (space, ty) = (take_space(form), form.ty()?);
        let combine = combiner(operation, ty).ok_or(Refusal::Instruction)?;
        let (to, rest) = match form.name {
            "atom" => form.split()?,
            _ => (&Operand::Name("_"), form.operands),
        };
        let (target, b, c) = match (operation, rest) {
            ("cas", [target, b, c]) => (target, self.read_extended(b, ty)?, self.read(c, ty)?),
            (_, [target, b] | [target, b, _]) => (target, self.read(b, ty)?, ZERO),
            _ => return Err(Refusal::Instruction),
        };
        let place = self.place(target, space, ty.bytes().into())?;
        let old = self.update(place, ty, combine, [b, c])?;
        self.write(to, old, ty)
    }

    /// Returns the old value.
    fn update(
        &mut self,
        place: Place,
        ty: Type,
        combine: CombineFn,
        [b, c]: [Value; 2],
    ) -> Lowered<Value> {
        let Place::Memory {
            space,
            base,
            offset,
        } = place
        else {
            return Err(Refusal::Instruction);
        };
        let inputs = [(base, Class::B64), (b, ty.class()), (c, ty.class())];
        let inputs = inputs.map(|(value, class)| self.emit.register(value, class));
        let old = self.emit.fresh(ty.class());
        let action = Action::Atomic(self.transfer(space, offset, ty, 1), combine);
        self.emit
            .push(action, Regs::from_iter([old]), Regs::from_iter(inputs));
        Ok(Value::Reg(old))
    }

    /// `mbarrier`, and `cp.async.mbarrier`, whose copies have all finished.
    pub fn memory_barrier(&mut self, form: &mut Form<'a>) -> Lowered {
        form.ignore(ORDERS);
        form.ignore(&["cta", "b64", "noComplete"]);
        let space = take_space(form);
        let operation = form.require(&[
            "init",
            "inval",
            "arrive",
            "arrive_drop",
            "test_wait",
            "try_wait",
        ])?;
        match (operation, form.operands) {
            ("init", [target, count]) => {
                let (place, count) = (self.place(target, space, 8)?, self.read(count, Type::U32)?);
                let state = self.emit.pack(Type::B64, &[count, count]);
                self.store_values(place, Type::B64, &[state]);
                Ok(())
            }
            ("arrive", [target]) if form.take("noinc") => {
                let place = self.place(target, space, 8)?;
                self.update(place, Type::B64, arrive, [1.into(), ZERO])
                    .map(drop)
            }
            ("inval" | "arrive", [_]) => Ok(()),
            ("arrive" | "arrive_drop", [to, target, count @ ..]) => {
                let count = self.read_all(count, Type::U32)?.pop().unwrap_or(1.into());
                let dropped = if operation == "arrive" { ZERO } else { count };
                let place = self.place(target, space, 8)?;
                let old = self.update(place, Type::B64, arrive, [count, dropped])?;
                self.write(to, old, Type::B64)
            }
            ("test_wait" | "try_wait", [to, target, awaited, ..]) => {
                let awaited = if form.take("parity") {
                    let parity = self.read(awaited, Type::U32)?;
                    self.emit.apply(logic::and(Class::B32), [parity, 1.into()])
                } else {
                    let state = self.read(awaited, Type::B64)?;
                    self.emit.extract(state, PHASE, Type::U32)
                };
                let place = self.place(target, space, 8)?;
                let state = self.load_values(place, Type::B64, 1, true)[0];
                let phase = self.emit.extract(state, PHASE, Type::U32);
                let is_over = self.emit.apply(equal(Class::B32), [phase, awaited, ONES]);
                self.write(to, is_over, Type::Pred)
            }
            _ => Err(Refusal::Instruction),
        }
    }
}

fn arrive(state: u64, arriving: u64, dropping: u64) -> u64 {
    let state = state.wrapping_sub(dropping << 32).wrapping_sub(arriving);
    if state as u32 != 0 {
        return state;
    }
    let expected = (state & !(1 << PHASE)) >> 32;
    state ^ 1 << PHASE | expected
}

/// Values come padded with zeros, and results are truncated.
fn combiner(operation: &str, ty: Type) -> Option<CombineFn> {
    fn add_half<const FRACTION: u32>(old: u64, b: u64, _: u64) -> u64 {
        let sum = |shift: u32| {
            let [old, b] = [old, b].map(|pair| float::from_half((pair >> shift) as u32, FRACTION));
            u64::from(float::to_half(old + b, FRACTION)) << shift
        };
        sum(0) | sum(16)
    }
    Some(match (operation, ty) {
        ("add", Type::F32) => |old, b, _| {
            let [old, b] = [old, b].map(|bits| float::flush(f32::from_bits(bits as u32)));
            float::flush(old + b).to_bits().into()
        },
        ("add", Type::F64) => |old, b, _| (f64::from_bits(old) + f64::from_bits(b)).to_bits(),
        ("add", Type::F16 | Type::F16x2) => add_half::<HALF>,
        ("add", Type::Bf16 | Type::Bf16x2) => add_half::<BRAIN>,
        ("cas", Type::B16 | Type::B32 | Type::B64) => |old, b, c| if old == b { c } else { old },
        _ if ty.is_float() || ty.bytes() < 4 => return None,
        ("add", _) => |old, b, _| old.wrapping_add(b),
        ("min", Type::S32) => |old, b, _| (old as i32).min(b as i32) as u64,
        ("max", Type::S32) => |old, b, _| (old as i32).max(b as i32) as u64,
        ("min", Type::S64) => |old, b, _| (old as i64).min(b as i64) as u64,
        ("max", Type::S64) => |old, b, _| (old as i64).max(b as i64) as u64,
        ("min", _) => |old, b, _| old.min(b),
        ("max", _) => |old, b, _| old.max(b),
        ("and", _) => |old, b, _| old & b,
        ("or", _) => |old, b, _| old | b,
        ("xor", _) => |old, b, _| old ^ b,
        ("exch", _) => |_, b, _| b,
        ("inc", _) => |old, b, _| if old >= b { 0 } else { old + 1 },
        ("dec", _) => |old, b, _| if old == 0 || old > b { b } else { old - 1 },
        _ => return None,
    })
}
