//! Compares a binary file with healthy runs', eight bytes at a time.

use std::io::{self, BufReader, Read};

use shakedown_evidence::Content;

use super::{Difference, Standard, Weight};

type Word = [u8; 8];

/// Up to this many words that vary between healthy runs are taken for dates and ids.
const STAMPS: u64 = 32;

/// Fewer words than this that differ in their low bits alone may be integers, and no floats.
const ROUNDED: u64 = 8;

/// Up to this many words are held, to see whether they have only changed places.
const MOVED: usize = 1 << 20;

/// How far doubles may differ, relatively: where healthy runs' last digits do, and otherwise.
const NOISY: f64 = 1e-7;
const STEADY: f64 = 1e-12;

pub fn compare(
    healthy: &[&Content],
    got: &Content,
    standard: &Standard,
) -> io::Result<Option<Difference>> {
    let size = healthy[0].size;
    if healthy.iter().any(|other| other.size != size) {
        let why = "varies in size between healthy runs, so it cannot be compared";
        return Ok(Difference::of(Weight::Doubt, why));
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
    let noise = noise(healthy[0], healthy[healthy.len() - 1])?;
    let padding = noise.unwrap_or(0);
    let tolerance = noise.map(|_| NOISY).or((!standard.lost).then_some(STEADY));
    let read = |it: &Content| {
        io::repeat(0)
            .take(padding)
            .chain(it.reader())
            .chain(io::repeat(0))
    };
    let mut readers = Vec::from_iter(
        healthy
            .iter()
            .copied()
            .chain([got])
            .map(read)
            .map(BufReader::new),
    );
    let mut words = vec![[0; 8]; readers.len()];
    let (mut changed, mut varying, mut void, mut rounded) = (0, 0, 0, 0);
    // A stamp may reach into the words beside it, on which healthy runs agree by chance.
    let (mut last_varied, mut last_changed) = (false, false);
    let mut moved = Vec::new();
    for _ in 0..(padding + size).div_ceil(8) {
        for (reader, word) in readers.iter_mut().zip(&mut words) {
            reader.read_exact(word)?;
        }
        let (samples, own) = (&words[..healthy.len()], words[healthy.len()]);
        if samples.iter().all(|&word| word == own) {
            (last_changed, last_varied) = (false, false);
            continue;
        }
        let agrees = |a: Word, b: Word| a == b || tolerance.is_some_and(|by| are_close(a, b, by));
        if noise.is_some() && moved.len() < MOVED && !agrees(samples[0], own) {
            moved.push([samples[0], own]);
        }
        let varies = samples.iter().any(|&word| !agrees(word, samples[0]));
        let differs = !samples.iter().any(|&word| agrees(word, own));
        rounded += u64::from(
            noise.is_none() && !differs && samples.iter().all(|&it| it == samples[0] && it != own),
        );
        changed -= u64::from(varies && last_changed);
        (last_changed, last_varied) = (differs && !varies && !last_varied, varies);
        changed += u64::from(last_changed);
        varying += u64::from(differs && varies);
        void += u64::from(differs && is_void(own) && !samples.iter().copied().any(is_void));
    }
    let is_erratic = varying > STAMPS || varying * 16 > size;
    // The races that leave noise in the last digits may also store the same values in another order.
    Ok(
        if (1..MOVED).contains(&moved.len()) && are_reordered(&moved) {
            None
        } else if void > 0 && void * 4 >= changed + varying {
            Difference::of(
                Weight::Plain,
                "has zeros or NaN where the control has values",
            )
        } else if is_erratic && changed * 8 < varying {
            Difference::of(
                Weight::Doubt,
                "varies too much between healthy runs to compare",
            )
        } else if changed > 0 || (1..ROUNDED).contains(&rounded) {
            Difference::of(Weight::Changed, "differs from the control's")
        } else {
            None
        },
    )
}

/// If two healthy files differ in the last digits of floats, as after sums in an order of chance:
/// how many bytes in front of them put those floats in step with the words.
fn noise(one: &Content, other: &Content) -> io::Result<Option<u64>> {
    const SAMPLE: u64 = 1 << 20;
    let (one, other) = (one.head(SAMPLE)?, other.head(SAMPLE)?);
    let rounded = |skip: usize| {
        let words = |bytes: &'_ [u8]| bytes.get(skip..).unwrap_or_default().as_chunks().0.to_vec();
        let pairs = words(&one).into_iter().zip(words(&other));
        pairs
            .filter(|&(a, b)| a != b && are_close(a, b, NOISY))
            .count() as u64
    };
    let best = (0..8)
        .map(|skip| (rounded(skip), (8 - skip as u64) % 8))
        .max_by_key(|&(count, padding)| (count, padding == 0));
    Ok(best
        .filter(|&(count, _)| count >= ROUNDED)
        .map(|(_, padding)| padding))
}

/// Whether the first and the second words of the pairs are the same values.
fn are_reordered(pairs: &[[Word; 2]]) -> bool {
    let [wanted, got] = [0, 1].map(|side| {
        let mut words = Vec::from_iter(pairs.iter().map(|pair| pair[side]));
        words.sort_unstable_by_key(|&word| u64::from_le_bytes(word));
        words
    });
    wanted
        .into_iter()
        .zip(got)
        .all(|(a, b)| a == b || are_close(a, b, NOISY))
}

fn is_void(word: Word) -> bool {
    word == [0; 8]
        || f64::from_le_bytes(word).is_nan()
        || singles(word).iter().all(|it| it.is_nan())
}

fn singles(word: Word) -> [f32; 2] {
    let bits = u64::from_le_bytes(word);
    [bits as u32, (bits >> 32) as u32].map(f32::from_bits)
}

/// As a double, or as two singles.
fn are_close(a: Word, b: Word, tolerance: f64) -> bool {
    let close =
        |a: f64, b: f64, by: f64| (1e-30..1e30).contains(&a.abs()) && (a - b).abs() <= by * a.abs();
    let mut pairs = singles(a).into_iter().zip(singles(b));
    close(f64::from_le_bytes(a), f64::from_le_bytes(b), tolerance)
        || pairs.all(|(a, b)| a.to_bits() == b.to_bits() || close(a.into(), b.into(), 1e-5))
}
