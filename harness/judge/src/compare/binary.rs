//! Compares a binary file with healthy runs', eight bytes at a time.

use std::io::{self, Read};

use shakedown_evidence::Content;

use super::{Difference, Standard, Weight};

/// So many words may vary between healthy runs and be taken for dates and ids.
const STAMPS: u64 = 32;

/// Fewer words than this that differ in their low bits alone may be integers, and no floats.
const ROUNDED: u64 = 8;

pub fn compare(
    healthy: &[&Content],
    got: &Content,
    standard: &Standard,
) -> io::Result<Option<Difference>> {
    let size = healthy[0].size;
    if healthy.iter().any(|other| other.size != size) {
        return Ok(Difference::of(
            Weight::Doubt,
            "varies in size between healthy runs, so it cannot be compared",
        ));
    } else if got.size != size {
        let weight = if got.size < size {
            Weight::Plain
        } else {
            Weight::Changed
        };
        return Ok(Difference::of(
            weight,
            format!("has {} bytes, and the control's has {size}", got.size),
        ));
    }
    let texts = [healthy, &[got]].concat();
    let mut readers = Vec::from_iter(texts.iter().map(|it| it.reader().chain(io::repeat(0))));
    let mut words = vec![[0; 8]; readers.len()];
    let (mut changed, mut varying, mut void, mut rounded) = (0, 0, 0, 0);
    // A stamp may reach into the words beside it, on which healthy runs agree by chance.
    let (mut last_varied, mut last_changed) = (false, false);
    for _ in 0..size.div_ceil(8) {
        for (reader, word) in readers.iter_mut().zip(&mut words) {
            reader.read_exact(word)?;
        }
        let (samples, own) = (&words[..healthy.len()], words[healthy.len()]);
        let varies = samples.iter().any(|word| *word != samples[0]);
        let differs = !samples.iter().any(|&word| agree(word, own, standard.lost));
        rounded += u64::from(!differs && !varies && own != samples[0]);
        changed -= u64::from(varies && last_changed);
        last_changed = differs && !varies && !last_varied;
        last_varied = varies;
        changed += u64::from(last_changed);
        varying += u64::from(differs && varies);
        void += u64::from(differs && is_void(own) && !samples.iter().copied().any(is_void));
    }
    Ok(if void > 0 && void * 4 >= changed + varying {
        Difference::of(
            Weight::Plain,
            "has zeros or NaN where the control has values",
        )
    } else if changed > 0 || (1..ROUNDED).contains(&rounded) {
        Difference::of(Weight::Changed, "differs from the control's")
    } else if varying > STAMPS || varying * 16 > size {
        Difference::of(
            Weight::Doubt,
            "varies too much between healthy runs to compare",
        )
    } else {
        None
    })
}

fn is_void(word: [u8; 8]) -> bool {
    word == [0; 8] || f64::from_le_bytes(word).is_nan() || floats(word).iter().all(|it| it.is_nan())
}

fn floats(word: [u8; 8]) -> [f32; 2] {
    let bits = u64::from_le_bytes(word);
    [bits as u32, (bits >> 32) as u32].map(f32::from_bits)
}

/// Where nothing was lost, the last digits of what may be floats can differ.
fn agree(a: [u8; 8], b: [u8; 8], lost: bool) -> bool {
    let close =
        |a: f64, b: f64, by: f64| (1e-30..1e30).contains(&a.abs()) && (a - b).abs() <= by * a.abs();
    let mut singles = floats(a).into_iter().zip(floats(b));
    a == b
        || !lost
            && (close(f64::from_le_bytes(a), f64::from_le_bytes(b), 1e-12)
                || singles
                    .all(|(a, b)| a.to_bits() == b.to_bits() || close(a.into(), b.into(), 1e-5)))
}
