//! `tex.2d`: addressing and filtering, as the programming guide's "Texture Fetching" has them.

use std::mem::offset_of;

use super::runner::{Runner, Step};
use crate::Texture;
use crate::alu::Subnormals;
use crate::code::Op;
use crate::lanes;
use crate::registers::Active;
use crate::texture::{AddressMode, converted};

/// A filter's weights have eight fractional bits.
const WEIGHT_STEPS: f32 = 256.0;

/// A [`Texture`] as a kernel finds it, where a stray write may have left any bits.
struct Description([u32; size_of::<Texture>() / 4]);

macro_rules! field {
    ($description:expr, $($name:tt).+ $([$index:expr])?) => {
        $description.0[offset_of!(Texture, $($name).+) / 4 $(+ $index)?]
    };
}

impl Description {
    /// The texel at or before a coordinate, and the weight of the next one.
    fn locate(&self, axis: usize, coordinate: f32) -> (i64, f32) {
        let mut position = f64::from(coordinate);
        if field!(self, sampler.normalised) != 0 {
            position *= f64::from(field!(self, size[axis]));
        }
        if field!(self, sampler.filters) == 0 {
            return (position.floor() as i64, 0.0);
        }
        let before = (position - 0.5).floor();
        let steps = ((position - 0.5 - before) as f32 * WEIGHT_STEPS).round();
        (before as i64, steps.max(0.0) / WEIGHT_STEPS)
    }

    /// The texel that stands for an index, unless the border does.
    fn resolve(&self, axis: usize, index: i64) -> Option<u64> {
        let size = i64::from(field!(self, size[axis]).max(1));
        let is = |mode: AddressMode| field!(self, sampler.modes[axis]) == mode as u32;
        let inside = if is(AddressMode::Wrap) {
            index.rem_euclid(size)
        } else if is(AddressMode::Mirror) {
            let within = index.rem_euclid(2 * size);
            within.min(2 * size - 1 - within)
        } else {
            index.clamp(0, size - 1)
        };
        (inside == index || !is(AddressMode::Border)).then_some(inside as u64)
    }
}

impl Runner<'_, '_> {
    /// # Safety
    ///
    /// As for [`Self::execute`].
    #[inline(never)]
    pub unsafe fn sample(&mut self, op: &Op, active: &Active) -> Step {
        self.worker.flushing.require(Subnormals::Keep);
        let [objects, xs, ys, ..] = op.inputs.all.map(|reg| active.file.get(reg));
        let (mut texture, mut known) = (Description([0; _]), None);
        for lane in lanes::each(active.lanes) {
            // SAFETY: the inputs are an address and two singles.
            let (object, x, y) =
                unsafe { (objects.lane::<u64>(lane), xs.lane(lane), ys.lane(lane)) };
            if known.replace(object) != Some(object) {
                for (offset, word) in (0..).step_by(4).zip(&mut texture.0) {
                    *word = self.read_value(object.wrapping_add(offset), 4, lane, active)? as u32;
                }
            }
            let channels = self.filter(&texture, [x, y], lane, active)?;
            for (&output, channel) in op.outputs.iter().zip(channels) {
                // SAFETY: the outputs are 32 bits wide, and none is an input.
                let out = unsafe { active.file.get(output).vary::<u32>(active.keep_for(op)) };
                out.as_flattened_mut()[lane] = channel;
            }
        }
        Ok(())
    }

    fn filter(
        &mut self,
        texture: &Description,
        [x, y]: [f32; 2],
        lane: usize,
        active: &Active,
    ) -> Step<[u32; 4]> {
        let ((left, across), (top, down)) = (texture.locate(0, x), texture.locate(1, y));
        if field!(texture, sampler.filters) == 0 {
            return self.texel(texture, [left, top], lane, active);
        }
        let mut sums = [0.0; 4];
        for (y, y_weight) in [(top, 1.0 - down), (top.saturating_add(1), down)] {
            for (x, x_weight) in [(left, 1.0 - across), (left.saturating_add(1), across)] {
                // A texel with no weight must not spread its NaN or infinity.
                let weight = f64::from(x_weight * y_weight);
                if weight != 0.0 {
                    let texel = self.texel(texture, [x, y], lane, active)?;
                    for (sum, channel) in sums.iter_mut().zip(texel) {
                        *sum += weight * f64::from(f32::from_bits(channel));
                    }
                }
            }
        }
        Ok(sums.map(|sum| (sum as f32).to_bits()))
    }

    fn texel(
        &mut self,
        texture: &Description,
        [x, y]: [i64; 2],
        lane: usize,
        active: &Active,
    ) -> Step<[u32; 4]> {
        let count = field!(texture, channels).min(4) as usize;
        let bytes = field!(texture, channel_bytes).clamp(1, 4);
        let start =
            u64::from(field!(texture, address[1])) << 32 | u64::from(field!(texture, address[0]));
        let offset = texture
            .resolve(0, x)
            .zip(texture.resolve(1, y))
            .map(|(x, y)| {
                let row = y * u64::from(field!(texture, pitch));
                row.wrapping_add(x * count as u64 * u64::from(bytes))
            });
        let mut channels = [0; 4];
        for (number, channel) in channels[..count].iter_mut().enumerate() {
            let Some(offset) = offset else {
                *channel = field!(texture, sampler.border[number]);
                continue;
            };
            let address = start
                .wrapping_add(offset)
                .wrapping_add(number as u64 * u64::from(bytes));
            let raw = self.read_value(address, bytes as u8, lane, active)? as u32;
            *channel = converted(raw, 8 * bytes, field!(texture, conversion));
        }
        Ok(channels)
    }
}
