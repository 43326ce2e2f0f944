//! `tex`, for textures over linear and pitched memory.

use std::mem::offset_of;

use super::emit::{Value, ZERO, equal};
use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;
use super::memory::Place;
use crate::alu::lanewise;
use crate::code::{Action, Regs};
use crate::registers::{Class, Reg};
use crate::syntax::{Operand, Type};
use crate::texture::converted;
use crate::{Space, Texture};

impl<'a> Lowering<'a> {
    pub fn read_texture(&mut self, form: &mut Form<'a>) -> Lowered {
        let geometry = form.require(&["1d", "2d"])?;
        form.require(&["v4"])?;
        let (ty, coordinate) = (form.ty()?, form.ty()?);
        let [Operand::List(to), Operand::Texel(object, coordinates)] = form.exactly()? else {
            return Err(Refusal::Instruction);
        };
        let (object, coordinates) = (self.named(object)?, self.read_all(coordinates, coordinate)?);
        let channels = match (geometry, coordinate, &coordinates[..]) {
            _ if (to.len(), ty.bytes()) != (4, 4) => return Err(Refusal::Instruction),
            ("1d", Type::S32, &[index, ..]) => self.fetch_texel(object, index),
            ("2d", Type::F32, &[x, y, ..]) => self.sample(object, x, y),
            _ => return Err(Refusal::Instruction),
        };
        let mut pairs = to.iter().zip(channels);
        pairs.try_for_each(|(to, channel)| self.write(to, Value::Reg(channel), ty))
    }

    fn sample(&mut self, object: Value, x: Value, y: Value) -> [Reg; 4] {
        let inputs = [(object, Class::B64), (x, Class::B32), (y, Class::B32)];
        let inputs = inputs.map(|(value, class)| self.emit.register(value, class));
        let channels = [(); 4].map(|()| self.emit.fresh(Class::B32));
        self.emit.push(
            Action::Sample,
            Regs::from_iter(channels),
            Regs::from_iter(inputs),
        );
        channels
    }

    /// A fetch is often in an inner loop, so it becomes ordinary loads, first of the [`Texture`]
    /// and then of the channels. A texel beyond either end reads as zero, as does a missing channel.
    fn fetch_texel(&mut self, object: Value, index: Value) -> [Reg; 4] {
        let width = global(object, offset_of!(Texture, size) as u64);
        let width = self.load_values(width, Type::U32, 1, false)[0];
        let shape = self.load_values(global(object, 0), Type::U32, 4, false);
        let field = |offset: usize| shape[offset / size_of::<u32>()];
        let channels = field(offset_of!(Texture, channels));
        let bytes = field(offset_of!(Texture, channel_bytes));
        let conversion = field(offset_of!(Texture, conversion));
        let present = self.emit.apply(
            lanewise!(|index: u32, texels: u32, channels: u32| -> u32 {
                if index < texels { channels } else { 0 }
            }),
            [index, width, channels],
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
        results
    }

    pub fn branch_if_equal(&mut self, value: Value, number: u32, is_equal: bool, to: u32) {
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
