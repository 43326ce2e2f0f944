//! Barriers, and operations across a warp.

use super::emit::{ONES, Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use crate::alu::logic;
use crate::code::{Action, Collective, Control, Regs, Shuffle, Special};
use crate::registers::Class;
use crate::syntax::Type;

impl<'a> Lowering<'a> {
    pub fn barrier(&mut self, form: &mut Form<'a>) -> Lowered {
        form.ignore(&["cta", "aligned"]);
        let kind = form.require(&["sync", "arrive", "red"])?;
        if form.take("warp") {
            let [members] = form.exactly()?;
            let members = self.read(members, Type::B32)?;
            self.collective(Collective::Sync, [members, ZERO, ZERO, ZERO]);
            return Ok(());
        }
        let (result, operands, mut vote) = match (kind, form.operands) {
            ("red", [result, operands @ .., vote]) => {
                (Some(result), operands, self.read(vote, Type::Pred)?)
            }
            (_, operands) => (None, operands, ZERO),
        };
        let (number, threads) = match self.read_all(operands, Type::U32)?[..] {
            [number] => (number, ZERO),
            [number, threads] => (number, threads),
            _ => return Err(Refusal::Instruction),
        };
        // The barrier counts votes. All are true if none is false.
        let all = result.is_some() && form.take("and");
        if all {
            vote = self.emit.not(Class::Pred, vote);
        }
        let inputs = [
            (number, Class::B32),
            (threads, Class::B32),
            (vote, Class::Pred),
        ];
        let inputs = inputs.map(|(value, class)| self.emit.register(value, class));
        self.emit.suspend(
            Control::Barrier {
                waits: kind != "arrive",
            },
            inputs.into(),
            Vec::new(),
        );
        let Some(result) = result else {
            return Ok(());
        };
        form.ignore(&["or", "popc"]);
        let mut count = self.emit.special(Special::Received);
        if all {
            count = self.emit.apply(equal(Class::B32), [count, ZERO, ZERO]);
        }
        self.write(result, count, form.ty()?)
    }

    pub fn order_memory(&mut self, form: &mut Form<'a>) -> Lowered {
        form.ignore(&["cta", "gl", "gpu", "sys"]);
        form.ignore(&["sc", "acq_rel", "acquire", "release"]);
        self.fence();
        Ok(())
    }

    pub fn sleep(&mut self, form: &mut Form<'a>) -> Lowered {
        form.take("u32");
        let none = Regs::default();
        self.emit.push(Action::Sleep, none, none);
        Ok(())
    }

    pub fn collective(&mut self, kind: Collective, inputs: [Value; 4]) -> Value {
        let inputs = inputs
            .map(|value| self.emit.register(value, Class::B32))
            .into();
        self.emit.suspend(Control::Warp(kind), inputs, Vec::new());
        self.emit.special(Special::Received)
    }

    /// The last operand, or the running lanes for the old forms without `.sync`.
    fn members(&mut self, form: &mut Form<'a>) -> Lowered<Value> {
        if !form.take("sync") {
            return Ok(self.emit.special(Special::ActiveMask));
        }
        let (members, rest) = form.operands.split_last().ok_or(Refusal::Instruction)?;
        form.operands = rest;
        self.read(members, Type::B32)
    }

    pub fn shuffle(&mut self, form: &mut Form<'a>) -> Lowered {
        let mode = match form.require(&["up", "down", "bfly", "idx"])? {
            "up" => Shuffle::Up,
            "down" => Shuffle::Down,
            "bfly" => Shuffle::Butterfly,
            _ => Shuffle::Index,
        };
        let (members, ty) = (self.members(form)?, form.ty()?);
        let (to, sources) = form.split()?;
        let [value, lane, clamp] = self.read_all(sources, Type::B32)?[..] else {
            return Err(Refusal::Instruction);
        };
        let received = self.collective(Collective::Shuffle(mode), [members, value, lane, clamp]);
        self.write_pair(to, received, ty, |this| {
            this.emit.special(Special::ReceivedFlag)
        })
    }

    pub fn vote(&mut self, form: &mut Form<'a>) -> Lowered {
        let (members, ty) = (self.members(form)?, form.ty()?);
        let [to, vote] = form.exactly()?;
        let vote = self.read(vote, Type::Pred)?;
        let ballot = self.collective(Collective::Ballot, [members, vote, ZERO, ZERO]);
        let any = self.emit.apply(equal(Class::B32), [ballot, ZERO, ONES]);
        let all = self.emit.special(Special::ReceivedFlag);
        let result = match form.require(&["ballot", "any", "all", "uni"])? {
            "ballot" => ballot,
            "any" => any,
            "all" => all,
            _ => self
                .emit
                .apply(logic::select(Class::Pred), [all, ONES, any]),
        };
        self.write(to, result, ty)
    }

    /// `match` and `redux`.
    pub fn combine(&mut self, form: &mut Form<'a>) -> Lowered {
        let (members, ty) = (self.members(form)?, form.ty()?);
        let [to, value] = form.exactly()?;
        let operation = form.require(&["any", "all", "add", "min", "max", "and", "or", "xor"])?;
        let kind = match operation {
            _ if ty.is_float() => return Err(Refusal::Instruction),
            "add" => Collective::Add,
            "min" => Collective::Min,
            "max" => Collective::Max,
            "and" => Collective::And,
            "or" => Collective::Or,
            "xor" => Collective::Xor,
            _ => Collective::Match,
        };
        let value = self.read(value, ty)?;
        let value = self.emit.widen(value, ty);
        let upper = self.emit.extract(value, 32, Type::U32);
        let mut result = self.collective(kind, [members, value, upper, ZERO]);
        let unanimous = self.emit.special(Special::ReceivedFlag);
        if operation == "all" {
            result = self
                .emit
                .apply(logic::select(Class::B32), [result, ZERO, unanimous]);
        }
        self.write_pair(to, result, Type::B32, |_| unanimous)
    }

    pub fn active_mask(&mut self, form: &mut Form<'a>) -> Lowered {
        let [to] = form.exactly()?;
        let mask = self.emit.special(Special::ActiveMask);
        self.write(to, mask, form.ty()?)
    }
}
