//! `mma`, `ldmatrix` and `movmatrix`, in terms of the tiles of [`matrix`].

use super::emit::{Emitter, ONES, Value, ZERO};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use super::memory::{Place, take_space};
use crate::alu::{Lanewise, half, matrix, warpwise};
use crate::code::{Action, Collective, Regs};
use crate::lanes::across;
use crate::syntax::{Operand, Type};

/// A TF32 is a single whose lowest 13 bits do not count.
pub const TF32_BITS: u32 = !0x1fff;

/// The steps for the even and the odd columns, where a register holds `$count` terms.
macro_rules! steps {
    ($register:ty => $sum:ty, $count:literal, $a:expr, $b:expr, $multiply_add:expr) => {
        [
            warpwise!(|a: $register, b: $register, sums: $sum| -> $sum {
                matrix::accumulate::<0, $count, _, _>((a, $a), (b, $b), *sums, $multiply_add)
            }),
            warpwise!(|a: $register, b: $register, sums: $sum| -> $sum {
                matrix::accumulate::<1, $count, _, _>((a, $a), (b, $b), *sums, $multiply_add)
            }),
        ]
    };
}

/// The steps for factors of these types, the terms in a register, and the types of sum allowed.
fn steps(a: &str, b: &str) -> Lowered<([Lanewise<3>; 2], usize, &'static [Type])> {
    #[inline(always)]
    fn f16(pair: u32, term: usize) -> f32 {
        half::widen(pair >> (16 * term))
    }
    #[inline(always)]
    fn bf16(pair: u32, term: usize) -> f32 {
        half::widen_brain(pair >> (16 * term))
    }
    #[inline(always)]
    fn tf32(bits: u32, _: usize) -> f32 {
        f32::from_bits(bits & TF32_BITS)
    }
    #[inline(always)]
    fn s8(bytes: u32, term: usize) -> i32 {
        (bytes << (24 - 8 * term)) as i32 >> 24
    }
    #[inline(always)]
    fn u8(bytes: u32, term: usize) -> i32 {
        (bytes >> (8 * term) & 0xff) as i32
    }
    #[inline(always)]
    fn wrapping(a: i32, b: i32, sum: i32) -> i32 {
        sum.wrapping_add(a * b)
    }
    use Type::{F16, F32, F64, S32};
    let float = |steps, terms, sums| (steps, terms, sums);
    let integer = |steps| (steps, 4, &[S32][..]);
    Ok(match (a, b) {
        ("f16", "f16") => float(
            steps!(u32 => f32, 2, f16, f16, f32::mul_add),
            2,
            &[F32, F16][..],
        ),
        ("bf16", "bf16") => float(steps!(u32 => f32, 2, bf16, bf16, f32::mul_add), 2, &[F32]),
        ("tf32", "tf32") => float(steps!(u32 => f32, 1, tf32, tf32, f32::mul_add), 1, &[F32]),
        ("f64", "f64") => float(
            steps!(f64 => f64, 1, |a, _| a, |b, _| b, f64::mul_add),
            1,
            &[F64],
        ),
        ("s8", "s8") => integer(steps!(u32 => i32, 4, s8, s8, wrapping)),
        ("s8", "u8") => integer(steps!(u32 => i32, 4, s8, u8, wrapping)),
        ("u8", "s8") => integer(steps!(u32 => i32, 4, u8, s8, wrapping)),
        ("u8", "u8") => integer(steps!(u32 => i32, 4, u8, u8, wrapping)),
        _ => return Err(Refusal::Instruction),
    })
}

/// The tiles of eight rows, and the length of the sums, in a shape such as `m16n8k32`.
fn shape(modifier: &str) -> Option<(usize, usize)> {
    let (rows, depth) = modifier.split_once("n8k")?;
    let tiles = ["m8", "m16"].iter().position(|&known| known == rows)? + 1;
    Some((tiles, depth.parse().ok().filter(|&depth| depth > 0)?))
}

impl<'a> Lowering<'a> {
    /// Products are added in the order of a tile's registers, each with one rounding.
    pub fn multiply_matrices(&mut self, form: &mut Form<'a>) -> Lowered {
        const FACTORS: &[&str] = &["f16", "bf16", "tf32", "f64", "s8", "u8"];
        let (tiles, depth) = form.take_with(shape).ok_or(Refusal::Instruction)?;
        // Other layouts belong to Volta's shape, whose fragments are not tiles.
        if (
            form.require(&["row", "col"])?,
            form.require(&["row", "col"])?,
        ) != ("row", "col")
        {
            return Err(Refusal::Instruction);
        }
        let ty = form.ty()?;
        let (steps, terms, sum_types) = steps(form.require(FACTORS)?, form.require(FACTORS)?)?;
        let saturates = ty == Type::S32 && form.take("satfinite");
        let [
            Operand::List(d),
            Operand::List(a),
            Operand::List(b),
            Operand::List(c),
        ] = form.exactly()?
        else {
            return Err(Refusal::Instruction);
        };
        let sum_registers = if ty == Type::F16 { tiles } else { 2 * tiles };
        let fits = b.len() * 4 * terms == depth
            && a.len() == b.len() * tiles
            && [c.len(), d.len()] == [sum_registers; 2];
        if !fits || form.ty()? != ty || !sum_types.contains(&ty) {
            return Err(Refusal::Instruction);
        }

        self.gather_warp(form)?;
        let word = if ty == Type::F64 { ty } else { Type::B32 };
        let held = if ty == Type::F16 { word } else { ty };
        let (a, b) = (self.read_all(a, word)?, self.read_all(b, word)?);
        let mut sums = self.read_all(c, held)?;
        let emit = &mut self.emit;
        if ty == Type::F16 {
            let pairs = sums
                .iter()
                .map(|&pair| emit.pair_to_singles(pair, Type::F16x2));
            sums = pairs.flatten().collect();
        }
        for (at, sum) in sums.iter_mut().enumerate() {
            let rows = a.iter().skip(at / 2).step_by(tiles);
            let start = if saturates { ZERO } else { *sum };
            let add = |sum, (&a, &b)| emit.apply(steps[at % 2], [a, b, sum]);
            let total = rows.zip(&b).fold(start, add);
            *sum = if saturates {
                emit.add_saturating(*sum, total)
            } else {
                total
            };
        }
        if ty == Type::F16 {
            let pairs = sums.as_chunks().0.iter();
            sums = pairs
                .map(|&pair| emit.singles_to_pair(pair, Type::F16x2))
                .collect();
        }
        d.iter()
            .zip(sums)
            .try_for_each(|(to, sum)| self.write(to, sum, held))
    }

    /// Each lane loads the row that it has the address of, and the rows are then dealt out.
    pub fn load_matrices(&mut self, form: &mut Form<'a>) -> Lowered {
        form.require(&["m8n8"])?;
        form.require(&["b16"])?;
        let (count, transposes) = (form.require(&["x1", "x2", "x4"])?, form.take("trans"));
        let [Operand::List(to), from] = form.exactly()? else {
            return Err(Refusal::Instruction);
        };
        if count[1..].parse() != Ok(to.len()) {
            return Err(Refusal::Instruction);
        }
        self.gather_warp(form)?;
        let mut place = self.place(from, take_space(form), 16)?;
        if let (Place::Memory { base, .. }, ..4) = (&mut place, to.len()) {
            // The lanes beyond the last row may hold any address, so they repeat the others'.
            let repeat = warpwise!(|addresses: u64, last: u32| -> u64 {
                let last = last[0] as usize;
                across(|lane| addresses[lane & last])
            });
            *base = self
                .emit
                .apply(repeat, [*base, (8 * to.len() as u32 - 1).into()]);
        }
        let words = self.load_values(place, Type::B32, 4, false);
        let spread = warpwise!(|a: u32, b: u32, c: u32, d: u32, first: u32| -> u32 {
            matrix::spread_rows([a, b, c, d], first[0] as usize)
        });
        for (first, to) in (0_u32..).step_by(8).zip(to) {
            let inputs = [words[0], words[1], words[2], words[3], first.into()];
            let mut tile = self.emit.apply(spread, inputs);
            if transposes {
                tile = self.emit.transpose(tile);
            }
            self.write(to, tile, Type::B32)?;
        }
        Ok(())
    }

    pub fn transpose_matrix(&mut self, form: &mut Form<'a>) -> Lowered {
        for modifier in ["m8n8", "trans", "b16"] {
            form.require(&[modifier])?;
        }
        let [to, from] = form.exactly()?;
        self.gather_warp(form)?;
        let tile = self.read(from, Type::B32)?;
        let transposed = self.emit.transpose(tile);
        self.write(to, transposed, Type::B32)
    }

    /// Has a warp's lanes wait for each other, since what follows reads the registers of them all.
    fn gather_warp(&mut self, form: &mut Form<'a>) -> Lowered {
        form.require(&["sync"])?;
        form.require(&["aligned"])?;
        self.collective(Collective::Sync, [ONES, ZERO, ZERO, ZERO]);
        let none = Regs::default();
        self.emit.push(Action::CheckWarps, none, none);
        Ok(())
    }
}

impl Emitter {
    fn transpose(&mut self, tile: Value) -> Value {
        self.apply(
            warpwise!(|tile: u32| -> u32 { matrix::transpose(tile) }),
            [tile],
        )
    }
}
