//! Moves, logic, shifts and bit fields.

use super::emit::{Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use crate::alu::{Lanewise, bits, lanewise, logic, scalar, with_type};
use crate::syntax::{Operand, Type};

impl<'a> Lowering<'a> {
    pub fn mov(&mut self, form: &mut Form<'a>) -> Lowered {
        let ty = form.ty()?;
        let field = |fields: &[Operand<'_>]| match fields.len() as u32 {
            count @ (2 | 4) if count <= ty.bytes() => Ok(Type::integer(ty.bytes() / count, false)),
            _ => Err(Refusal::Instruction),
        };
        match form.exactly()? {
            [Operand::List(fields), from] => {
                let (field, whole) = (field(fields)?, self.read(from, ty)?);
                let positions = (0..ty.bits()).step_by(field.bits() as usize);
                let values: Vec<_> = positions
                    .map(|at| self.emit.extract(whole, at, field))
                    .collect();
                fields
                    .iter()
                    .zip(values)
                    .try_for_each(|(to, value)| self.write(to, value, field))
            }
            [to, Operand::List(fields)] => {
                let values = self.read_all(fields, field(fields)?)?;
                let whole = self.emit.pack(ty, &values);
                self.write(to, whole, ty)
            }
            [to, from] => {
                let value = self.read(from, ty)?;
                self.write(to, value, ty)
            }
        }
    }

    pub fn bitwise(&mut self, form: &mut Form<'a>) -> Lowered {
        let (ty, (to, sources)) = (form.ty()?, form.split()?);
        // Counts and positions are 32 bits wide, whatever the type.
        let typed = match form.name {
            "shl" | "shr" | "bfe" => 1,
            "bfi" => 2,
            _ => sources.len(),
        };
        let (values, counts) = sources
            .split_at_checked(typed)
            .ok_or(Refusal::Instruction)?;
        let inputs = [
            self.read_all(values, ty)?,
            self.read_all(counts, Type::U32)?,
        ]
        .concat();
        let (emit, class) = (&mut self.emit, ty.class());
        let result = match (form.name, &inputs[..]) {
            ("and", &[a, b]) => emit.apply(logic::and(class), [a, b]),
            ("or", &[a, b]) => emit.apply(logic::or(class), [a, b]),
            ("xor", &[a, b]) => emit.apply(logic::xor(class), [a, b]),
            ("not", &[a]) => emit.not(class, a),
            ("cnot", &[a]) => {
                let a = emit.extend(a, ty);
                let is_zero = emit.apply(equal(class), [a, ZERO, ZERO]);
                Value::Reg(emit.register(is_zero, class))
            }
            ("shl", &[a, count]) => emit.shift_left(ty, a, count),
            ("shr", &[a, count]) => {
                let a = emit.extend(a, ty);
                emit.shift_right(ty, a, count)
            }
            ("shf", &[low, high, count]) => emit.apply(funnel_shift(form)?, [low, high, count]),
            ("popc", &[a]) => emit.apply(
                with_type!(bits T = ty => lanewise!(|a: T| -> u32 { a.count_ones() })),
                [a],
            ),
            ("clz", &[a]) => emit.apply(
                with_type!(bits T = ty => lanewise!(|a: T| -> u32 { a.leading_zeros() })),
                [a],
            ),
            ("brev", &[a]) => emit.apply(
                with_type!(bits T = ty => lanewise!(|a: T| -> T { a.reverse_bits() })),
                [a],
            ),
            ("bfind", &[a]) => {
                let find = scalar!(|a: i64, signed: u32, top: u32| -> u32 {
                    let highest = (if signed == 1 && a < 0 { !a } else { a })
                        .cast_unsigned()
                        .checked_ilog2();
                    highest.map_or(u32::MAX, |position| position.abs_diff(top))
                });
                let top = if form.take("shiftamt") {
                    ty.bits() - 1
                } else {
                    0
                };
                let a = emit.widen(a, ty);
                emit.apply(find, [a, u32::from(ty.is_signed()).into(), top.into()])
            }
            ("bfe", &[a, position, length]) if ty.is_signed() => {
                let op =
                    scalar!(|a: i64, at: u32, n: u32| -> i64 { bits::extract_signed(a, at, n) });
                let a = emit.widen(a, ty);
                emit.apply(op, [a, position, length])
            }
            ("bfe", &[a, position, length]) => {
                let op = with_type!(bits T = ty => lanewise!(|a: T, at: u32, n: u32| -> T {
                    a.unbounded_shr(at & 0xff) & !T::MAX.unbounded_shl(n & 0xff)
                }));
                emit.apply(op, [a, position, length])
            }
            ("bfi", &[field, base, position, length]) => {
                let op = lanewise!(|field: u64, base: u64, at: u32, n: u32| -> u64 {
                    bits::insert(field, base, at, n)
                });
                emit.apply(op, [field, base, position, length])
            }
            ("bmsk", &[position, length]) => {
                let op = scalar!(|at: u32, n: u32, keep: u32| -> u32 {
                    bits::low(n & keep).unbounded_shl(at & keep) as u32
                });
                emit.apply(op, [position, length, count_mask(form)?])
            }
            ("szext", &[a, length]) => {
                let op = with_type!(T = ty.is_signed(), [true => i32, false => u32] scalar!(|a: T, n: u32, keep: u32| -> T {
                    let spare = 32 - (n & keep).min(32);
                    a.unbounded_shl(spare).unbounded_shr(spare)
                }));
                emit.apply(op, [a, length, count_mask(form)?])
            }
            ("prmt", &[a, b, selector]) => emit.apply(
                lanewise!(|a: u32, b: u32, c: u32| -> u32 { bits::permute(a, b, c) }),
                [a, b, selector],
            ),
            ("lop3", &[a, b, c, table]) => {
                let op = lanewise!(|a: u32, b: u32, c: u32, table: u32| -> u32 {
                    bits::look_up(a, b, c, table)
                });
                emit.apply(op, [a, b, c, table])
            }
            ("fns", &[mask, base, offset]) => {
                let op = scalar!(|mask: u32, base: u32, offset: i32| -> u32 {
                    bits::find_nth(mask, base, offset)
                });
                emit.apply(op, [mask, base, offset])
            }
            _ => return Err(Refusal::Instruction),
        };
        self.write(to, result, ty)
    }
}

/// The bits of a count that matter.
fn count_mask(form: &mut Form<'_>) -> Lowered<Value> {
    let wraps = form.require(&["wrap", "clamp"])? == "wrap";
    Ok(if wraps { 31 } else { u32::MAX }.into())
}

fn funnel_shift(form: &mut Form<'_>) -> Lowered<Lanewise<3>> {
    #[inline(always)]
    fn right(low: u32, high: u32, count: u32) -> u32 {
        low.unbounded_shr(count) | high.unbounded_shl(32 - count)
    }
    Ok(
        match (
            form.require(&["l", "r"])?,
            form.require(&["wrap", "clamp"])?,
        ) {
            ("l", "wrap") => {
                lanewise!(|a: u32, b: u32, n: u32| -> u32 { right(a, b, 32 - n % 32) })
            }
            ("l", _) => lanewise!(|a: u32, b: u32, n: u32| -> u32 { right(a, b, 32 - n.min(32)) }),
            (_, "wrap") => lanewise!(|a: u32, b: u32, n: u32| -> u32 { right(a, b, n % 32) }),
            _ => lanewise!(|a: u32, b: u32, n: u32| -> u32 { right(a, b, n.min(32)) }),
        },
    )
}
