//! Cubins, and the trailer in which one keeps the code that it was compiled from.
//!
//! The trailer follows the last byte that the ELF headers account for, and the cubin itself is
//! unchanged. A driver is given no length, so NVIDIA's never sees the trailer, and a cache that
//! holds such an image serves a real card as well as the virtual one.
//!
//! | Bytes | Field |
//! |---|---|
//! | 16 | [`MARK`] |
//! | 8 | The length of the sources. |
//! | 8 | The XXH3 hash of the cubin and the sources. |
//! | any | Each source, after 8 bytes of its length. It is PTX, a fat binary or another cubin. |
//! | 8 | Zeros, since some programs drop the last byte as a string's terminator. |
//!
//! All is little-endian. Caches outlive releases, so another layout needs another mark.

use object::LittleEndian as LE;
use object::elf::{ELFMAG, EM_CUDA, FileHeader64};
use object::read::elf::FileHeader;
use xxhash_rust::xxh3::Xxh3Default;

/// The first four bytes of a cubin, as of any ELF file.
pub const MAGIC: [u8; 4] = ELFMAG;

/// How many bytes [`length`] reads.
pub const HEADER: usize = size_of::<FileHeader64<LE>>();

/// How many bytes [`trailer_length`] reads.
pub const TRAILER_HEADER: usize = MARK.len() + 16;

const MARK: &[u8; 16] = b"shakedown-ptx-1\0";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the cubin is cut short or damaged")]
pub struct Damaged;

fn header(image: &[u8]) -> Option<&FileHeader64<LE>> {
    let header = FileHeader64::<LE>::parse(image).ok()?;
    (header.e_machine(LE) == EM_CUDA).then_some(header)
}

/// The size of the cubin that starts with `image`. Its tables of sections and segments come last.
pub fn length(image: &[u8]) -> Option<usize> {
    let it = header(image)?;
    let end = |start: u64, count: u16, size: u16| {
        (start as usize).checked_add(usize::from(count) * usize::from(size))
    };
    let sections = end(it.e_shoff(LE), it.e_shnum(LE), it.e_shentsize(LE))?;
    let segments = end(it.e_phoff(LE), it.e_phnum(LE), it.e_phentsize(LE))?;
    Some(sections.max(segments))
}

/// 86 for `sm_86`. Version 8 of NVIDIA's ABI has moved it up by a byte.
pub fn architecture(image: &[u8]) -> Option<u32> {
    let header = header(image)?;
    let byte = usize::from(header.e_ident.abi_version >= 8);
    Some(header.e_flags(LE).to_le_bytes()[byte].into())
}

/// What to append to `cubin` so that it keeps `sources`. It is `None` for anything but a bare cubin.
pub fn trailer(cubin: &[u8], sources: &[impl AsRef<[u8]>]) -> Option<Vec<u8>> {
    if sources.is_empty() || length(cubin)? != cubin.len() {
        return None;
    }
    let mut list = Vec::new();
    for source in sources.iter().map(AsRef::as_ref) {
        list.extend(source.len().to_le_bytes());
        list.extend(source);
    }
    let (length, hash) = (list.len().to_le_bytes(), hash(cubin, &list));
    Some([&MARK[..], &length, &hash, &list, &[0; 8]].concat())
}

/// How much must be read of the trailer that starts with `trailer`, if it is one.
pub fn trailer_length(trailer: &[u8]) -> Option<usize> {
    let length = trailer.strip_prefix(MARK)?.first_chunk()?;
    usize::from_le_bytes(*length).checked_add(TRAILER_HEADER)
}

/// The sources that an ELF image keeps, which are none if it has no trailer.
pub fn sources(image: &[u8]) -> Result<Vec<&[u8]>, Damaged> {
    let Some(length) = length(image) else {
        return Ok(Vec::new());
    };
    let (cubin, trailer) = image.split_at_checked(length).ok_or(Damaged)?;
    if !trailer.starts_with(MARK) {
        return is_whole(cubin).then(Vec::new).ok_or(Damaged);
    }
    let end = trailer_length(trailer).ok_or(Damaged)?;
    let mut list = trailer.get(TRAILER_HEADER..end).ok_or(Damaged)?;
    if !trailer[..TRAILER_HEADER].ends_with(&hash(cubin, list)) {
        return Err(Damaged);
    }
    let mut sources = Vec::new();
    while let Some((length, mut rest)) = list.split_first_chunk() {
        let source = rest.split_off(..usize::from_le_bytes(*length));
        sources.push(source.ok_or(Damaged)?);
        list = rest;
    }
    Ok(sources)
}

/// Programs pass no length, so whatever lies behind a cut cubin in memory is read as its tables.
fn is_whole(cubin: &[u8]) -> bool {
    let sections = header(cubin).and_then(|it| it.sections(LE, cubin).ok());
    sections.is_some_and(|it| it.section_by_name(LE, b".symtab").is_some())
}

fn hash(cubin: &[u8], list: &[u8]) -> [u8; 8] {
    let mut hasher = Xxh3Default::new();
    hasher.update(cubin);
    hasher.update(list);
    hasher.digest().to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCES: [&[u8]; 2] = [b"first", b"second"];

    fn cubin() -> Vec<u8> {
        let flags = ["-cubin", "-arch=sm_80", "-DSPACE=__device__"];
        let path = testkit::compile("nvcc", "harness/gpu/libcuda/tests/variable.cu", &flags);
        std::fs::read(path).unwrap()
    }

    fn image() -> Vec<u8> {
        [cubin(), trailer(&cubin(), &SOURCES).unwrap()].concat()
    }

    #[test]
    fn a_cubin_keeps_its_sources_even_without_the_last_byte() {
        let image = image();
        assert_eq!(architecture(&image), Some(80));
        assert_eq!(sources(&image[..image.len() - 1]).unwrap(), SOURCES);
        assert_eq!(sources(&cubin()), Ok(Vec::new()));
        assert_eq!(trailer(&image, &SOURCES), None);
    }

    #[test]
    fn half_a_cubin_is_damaged_whatever_follows_it() {
        for filler in [0, 1, 0xff] {
            let mut image = cubin();
            let half = image.len() / 2;
            image[half..].fill(filler);
            assert_eq!(sources(&image), Err(Damaged));
        }
    }

    #[test]
    fn no_cut_or_changed_byte_gives_other_sources() {
        let image = image();
        let gives_none = |image: &[u8]| sources(image).unwrap_or_default().is_empty();
        for at in 0..image.len() - 8 {
            let mut changed = image.clone();
            changed[at] ^= 0x80;
            assert!(gives_none(&changed) && gives_none(&image[..at]), "{at}");
        }
    }
}
