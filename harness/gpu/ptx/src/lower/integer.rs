//! Integer arithmetic.

use super::emit::{Emitter, Value, ZERO};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use crate::alu::bits::quotient;
use crate::alu::{Lanewise, Role, lanewise, scalar, with_type};
use crate::registers::Class;
use crate::syntax::{Operand, Type};

impl<'a> Lowering<'a> {
    pub fn integer(&mut self, form: &mut Form<'a>) -> Lowered {
        let (ty, (to, sources)) = (form.ty()?, form.split()?);
        let (mut result, ty) = match (form.name, sources) {
            ("add" | "addc" | "sub" | "subc", [a, b]) => {
                let (a, b) = (self.read(a, ty)?, self.read(b, ty)?);
                (self.sum(form, ty, a, b), ty)
            }
            ("mul" | "mul24", [a, b]) => self.product(form, ty, a, b)?,
            ("mad", [a, b, c]) if form.has("lo") && !form.has("cc") => {
                form.take("lo");
                let op = with_type!(bits T = ty => lanewise!(|a: T, b: T, c: T| -> T {
                    a.wrapping_mul(b).wrapping_add(c)
                }));
                let inputs = [self.read(a, ty)?, self.read(b, ty)?, self.read(c, ty)?];
                (self.emit.apply(op, inputs), ty)
            }
            ("mad" | "madc" | "mad24", [a, b, c]) => {
                let (product, ty) = self.product(form, ty, a, b)?;
                let c = self.read(c, ty)?;
                (self.sum(form, ty, product, c), ty)
            }
            ("div" | "rem" | "min" | "max", [a, b]) => {
                let inputs = [self.read_extended(a, ty)?, self.read_extended(b, ty)?];
                if matches!(form.name, "div" | "rem") {
                    self.emit.check_divisor(ty.class(), inputs[1]);
                }
                let op = match form.name {
                    "div" => divide(ty),
                    "rem" => remainder(ty),
                    "min" => minimum(ty),
                    _ => maximum(ty),
                };
                (self.emit.apply(op, inputs), ty)
            }
            ("neg", [a]) => {
                let a = self.read(a, ty)?;
                (self.emit.apply(subtract(ty), [ZERO, a]), ty)
            }
            ("abs", [a]) => {
                let op = with_type!(T = ty.bytes(), [8 => i64, _ => i32] lanewise!(|a: T| -> T { a.wrapping_abs() }));
                let a = self.read_extended(a, ty)?;
                (self.emit.apply(op, [a]), ty)
            }
            ("sad", [a, b, c]) => {
                let inputs = [self.read_extended(a, ty)?, self.read_extended(b, ty)?];
                let (distance, c) = (self.emit.distance(ty, inputs), self.read(c, ty)?);
                (self.emit.add(ty.class(), distance, c), ty)
            }
            ("dp4a" | "dp2a", [a, b, c]) => (self.dot_product(form, ty, [a, b, c])?, Type::B32),
            _ => return Err(Refusal::Instruction),
        };
        if ty == Type::S32 && form.take("relu") {
            result = self.emit.apply(maximum(ty), [result, ZERO]);
        }
        self.write(to, result, ty)
    }

    /// Adds, or subtracts if that is the instruction's name, with its carries and saturation.
    fn sum(&mut self, form: &mut Form<'a>, ty: Type, a: Value, b: Value) -> Value {
        let subtracts = form.name.starts_with("sub");
        if ty == Type::S32 && form.take("sat") {
            if !subtracts {
                return self.emit.add_saturating(a, b);
            }
            let op = lanewise!(|a: i32, b: i32| -> i32 { a.saturating_sub(b) });
            return self.emit.apply(op, [a, b]);
        }
        let (carries_in, carries_out) = (form.name.ends_with('c'), form.take("cc"));
        if subtracts && !carries_in && !carries_out {
            return self.emit.apply(subtract(ty), [a, b]);
        }
        // A difference is `a + !b + 1`, so the flag is set where there is no borrow. nvcc's 128-bit
        // division depends on that: it reads a subtraction's flag with `addc`.
        let b = if subtracts {
            self.emit.not(ty.class(), b)
        } else {
            b
        };
        let carry = if carries_in {
            Value::Reg(self.carry)
        } else {
            u32::from(subtracts).into()
        };
        let partial = self.emit.add(ty.class(), a, b);
        let result = self.emit.add(ty.class(), partial, carry);
        if carries_out {
            let wrapped = with_type!(bits T = ty => lanewise!(|sum: T, a: T, carry: u32| -> u32 {
                u32::from(sum < a) | u32::from(sum == a) & carry
            }));
            let carry = self.emit.apply(wrapped, [result, a, carry]);
            self.emit.assign(self.carry, carry);
        }
        result
    }

    fn product(
        &mut self,
        form: &mut Form<'a>,
        ty: Type,
        a: &Operand<'a>,
        b: &Operand<'a>,
    ) -> Lowered<(Value, Type)> {
        let part = form.require(&["lo", "hi", "wide"])?;
        let mut inputs = [self.read_extended(a, ty)?, self.read_extended(b, ty)?];
        let double = Type::integer(2 * ty.bytes(), ty.is_signed());
        let low = with_type!(bits T = ty => lanewise!(|a: T, b: T| -> T { a.wrapping_mul(b) }));
        let wide = match ty {
            Type::S32 => lanewise!(|a: i32, b: i32| -> i64 { i64::from(a).wrapping_mul(b.into()) })
                .with_role(Role::MulWide { signed: true }),
            Type::U32 => lanewise!(|a: u32, b: u32| -> u64 { u64::from(a).wrapping_mul(b.into()) })
                .with_role(Role::MulWide { signed: false }),
            _ => low,
        };
        let mut high_from = ty.bits();
        if form.name.ends_with("24") {
            inputs = inputs.map(|value| {
                let raised = self.emit.shift_left(ty, value, 8.into());
                self.emit.shift_right(ty, raised, 8.into())
            });
            high_from = 16;
        }
        let high = match (part, ty) {
            ("lo", _) if ty.bytes() == 8 => low.with_role(Role::Mul64),
            ("lo", _) => return Ok((self.emit.apply(low, inputs), ty)),
            ("wide", _) if ty.bytes() < 8 => return Ok((self.emit.apply(wide, inputs), double)),
            ("hi", Type::S64) => {
                scalar!(|a: i64, b: i64| -> i64 { ((i128::from(a) * i128::from(b)) >> 64) as i64 })
            }
            ("hi", Type::U64) => {
                scalar!(|a: u64, b: u64| -> u64 { ((u128::from(a) * u128::from(b)) >> 64) as u64 })
            }
            ("hi", Type::U32) if high_from == 32 => {
                lanewise!(|a: u32, b: u32| -> u32 { ((u64::from(a) * u64::from(b)) >> 32) as u32 })
            }
            ("hi", _) if ty.bytes() < 8 => {
                let whole = self.emit.apply(wide, inputs);
                return Ok((self.emit.extract(whole, high_from, Type::B32), ty));
            }
            _ => return Err(Refusal::Instruction),
        };
        Ok((self.emit.apply(high, inputs), ty))
    }

    fn dot_product(
        &mut self,
        form: &mut Form<'a>,
        a_type: Type,
        [a, b, c]: [&Operand<'a>; 3],
    ) -> Lowered<Value> {
        let terms = if form.name == "dp4a" { 4 } else { 2 };
        let first_byte = if form.take_any(&["lo", "hi"]) == Some("hi") {
            2
        } else {
            0
        };
        let a_part = Type::integer(4 / terms, a_type.is_signed());
        let b_part = Type::integer(1, form.ty()?.is_signed());
        let (a, b) = (self.read(a, Type::B32)?, self.read(b, Type::B32)?);
        let mut total = self.read(c, Type::B32)?;
        if terms == 4 {
            let op = with_type!(A = a_part.is_signed(), [true => i8, false => u8] {
                with_type!(B = b_part.is_signed(), [true => i8, false => u8] {
                    lanewise!(|a: u32, b: u32, c: i32| -> i32 {
                        let term = |at: u32| i32::from((a >> at) as A) * i32::from((b >> at) as B);
                        c.wrapping_add(term(0) + term(8) + term(16) + term(24))
                    })
                })
            });
            return Ok(self.emit.apply(op, [a, b, total]));
        }
        for term in 0..terms {
            let a = self.emit.extract(a, term * a_part.bits(), a_part);
            let b = self.emit.extract(b, (first_byte + term) * 8, b_part);
            let product = self.emit.apply(
                lanewise!(|a: u32, b: u32| -> u32 { a.wrapping_mul(b) }),
                [a, b],
            );
            total = self.emit.add(Class::B32, total, product);
        }
        Ok(total)
    }
}

impl Emitter {
    pub fn add_saturating(&mut self, a: Value, b: Value) -> Value {
        self.apply(
            lanewise!(|a: i32, b: i32| -> i32 { a.saturating_add(b) }),
            [a, b],
        )
    }

    pub fn distance(&mut self, ty: Type, inputs: [Value; 2]) -> Value {
        let ordered = [maximum(ty), minimum(ty)].map(|op| self.apply(op, inputs));
        self.apply(subtract(ty), ordered)
    }
}

pub fn subtract(ty: Type) -> Lanewise<2> {
    with_type!(bits T = ty => lanewise!(|a: T, b: T| -> T { a.wrapping_sub(b) }))
}

pub fn minimum(ty: Type) -> Lanewise<2> {
    with_type!(integer T = ty => lanewise!(|a: T, b: T| -> T { a.min(b) }))
}

pub fn maximum(ty: Type) -> Lanewise<2> {
    with_type!(integer T = ty => lanewise!(|a: T, b: T| -> T { a.max(b) }))
}

/// Division by zero is unspecified. It gives all ones, and never traps.
fn divide(ty: Type) -> Lanewise<2> {
    match ty.class() {
        Class::B64 => with_type!(T = ty.is_signed(), [true => i64, false => u64] {
            scalar!(|a: T, b: T| -> T { if b == 0 { !0 } else { a.wrapping_div(b) } })
        }),
        _ => with_type!(T = ty.is_signed(), [true => i32, false => u32] {
            lanewise!(|a: T, b: T| -> u32 { quotient(a.into(), b.into()) })
        }),
    }
}

fn remainder(ty: Type) -> Lanewise<2> {
    match ty.class() {
        Class::B64 => with_type!(T = ty.is_signed(), [true => i64, false => u64] {
            scalar!(|a: T, b: T| -> T { if b == 0 { a } else { a.wrapping_rem(b) } })
        }),
        _ => with_type!(T = ty.is_signed(), [true => i32, false => u32] {
            lanewise!(|a: T, b: T| -> T { a.wrapping_sub(b.wrapping_mul(quotient(a.into(), b.into()) as _)) })
        }),
    }
}
