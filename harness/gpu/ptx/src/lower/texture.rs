//! `tex.1d` with an integer coordinate, which is how a kernel reads a texture over linear memory.
//!
//! It becomes ordinary loads, first of the [`Texture`] and then of the channels.

use std::mem::offset_of;

use super::emit::{Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use super::memory::Place;
use crate::alu::{float, lanewise};
use crate::registers::Class;
use crate::syntax::{Operand, Type};
use crate::{Conversion, Space, Texture};

impl<'a> Lowering<'a> {
    /// A texel beyond either end reads as zero, as does a channel that the texture lacks.
    pub fn fetch_texel(&mut self, form: &mut Form<'a>) -> Lowered {
        form.require(&["1d"])?;
        form.require(&["v4"])?;
        let ty = form.ty()?;
        form.require(&["s32"])?;
        let [Operand::List(to), Operand::Texel(object, coordinates)] = form.exactly()? else {
            return Err(Refusal::Instruction);
        };
        let ([index, ..], 4, 4) = (&coordinates[..], to.len(), ty.bytes()) else {
            return Err(Refusal::Instruction);
        };
        let (object, index) = (self.named(object)?, self.read(index, Type::S32)?);

        let shape = self.load_values(global(object, 0), Type::U32, 4, false);
        let field = |offset: usize| shape[offset / size_of::<u32>()];
        let channels = field(offset_of!(Texture, channels));
        let bytes = field(offset_of!(Texture, channel_bytes));
        let conversion = field(offset_of!(Texture, conversion));
        let present = self.emit.apply(
            lanewise!(|index: u32, texels: u32, channels: u32| -> u32 {
                if index < texels { channels } else { 0 }
            }),
            [index, field(offset_of!(Texture, texels)), channels],
        );
        let start = global(object, offset_of!(Texture, address) as u64);
        let start = self.load_values(start, Type::U64, 1, false)[0];
        let texel = self.emit.apply(
            lanewise!(|start: u64, index: u32, channels: u32, bytes: u32| -> u64 {
                start.wrapping_add(u64::from(index) * u64::from(channels.wrapping_mul(bytes)))
            }),
            [start, index, channels, bytes],
        );

        let results = [(); 4].map(|()| self.emit.fresh(Class::B32));
        for result in results {
            self.emit.assign(result, ZERO);
        }
        let done = self.emit.new_block();
        for width in [Type::U32, Type::U16, Type::U8] {
            let other_width = self.emit.new_block();
            self.branch_if_equal(bytes, width.bytes(), false, other_width);
            for (channel, result) in (0..).zip(results) {
                self.branch_if_equal(present, channel, true, done);
                let place = global(texel, (channel * width.bytes()).into());
                let mut value = self.load_values(place, width, 1, false)[0];
                if width != Type::U32 {
                    let convert = lanewise!(|raw: u32, bits: u32, how: u32| -> u32 {
                        converted(raw, bits, how)
                    });
                    let inputs = [value, width.bits().into(), conversion];
                    value = self.emit.apply(convert, inputs);
                }
                self.emit.assign(result, value);
            }
            self.emit.jump(done, other_width);
        }
        self.emit.jump(done, done);
        let mut pairs = to.iter().zip(results);
        pairs.try_for_each(|(to, result)| self.write(to, Value::Reg(result), ty))
    }

    fn branch_if_equal(&mut self, value: Value, number: u32, is_equal: bool, to: u32) {
        let inputs = [value, number.into(), u32::from(!is_equal).into()];
        let condition = self.emit.apply(equal(Class::B32), inputs);
        self.emit.branch(condition, to);
    }
}

fn global(base: Value, offset: u64) -> Place {
    let space = Some(Space::Global);
    Place::Memory {
        space,
        base,
        offset,
    }
}

/// `raw` is a channel of 8 or 16 bits, and `how` is a [`Conversion`].
fn converted(raw: u32, bits: u32, how: u32) -> u32 {
    let spare = 32_u32.wrapping_sub(bits) % 32;
    let (signed, most) = ((raw << spare) as i32 >> spare, u32::MAX >> spare);
    let unsigned = raw & most;
    let is = |conversion: Conversion| how == conversion as u32;
    if is(Conversion::SignExtend) {
        signed as u32
    } else if is(Conversion::NormaliseUnsigned) {
        (unsigned as f32 / most as f32).to_bits()
    } else if is(Conversion::NormaliseSigned) {
        (signed as f32 / (most / 2) as f32).max(-1.0).to_bits()
    } else if is(Conversion::WidenHalf) {
        (float::from_half(unsigned, float::HALF) as f32).to_bits()
    } else {
        unsigned
    }
}
