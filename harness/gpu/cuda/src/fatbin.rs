//! Fat binaries: the container in which nvcc embeds device code for several architectures.
//!
//! A 16-byte header is followed by entries, each a header and a payload. All is little-endian.

use std::io::Read;

/// The first four bytes of a fat binary.
pub const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();

/// How many bytes [`length`] reads.
pub const HEADER: usize = 16;

/// The most that one entry may unpack to.
const MAX_UNPACKED: usize = 1 << 30;

const ENTRY_HEADER: usize = 64;
const LZ4: usize = 0x2000;
const ZSTD: usize = 0x8000;

/// `__fatBinC_Wrapper_t`: what a program registers with the runtime.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Wrapper {
    pub magic: [u8; 4],
    pub version: u32,
    pub image: *const u8,
    /// With [`Wrapper::LINKED`]: the fat binaries of the objects, ended by null.
    pub objects: *const *const u8,
}

impl Wrapper {
    pub const MAGIC: [u8; 4] = 0x4662_43B1_u32.to_le_bytes();
    /// The version of a program that was compiled in parts. Its own image has no PTX.
    pub const LINKED: u32 = 2;
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not a fat binary")]
    NotFatBinary,
    #[error("the fat binary is cut short")]
    Truncated,
    #[error("the fat binary's compressed code is damaged")]
    Damaged,
    #[error("the fat binary holds more than 1 GiB of code in one piece")]
    TooLarge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ptx,
    /// Machine code.
    Cubin,
    /// Such as the input of link-time optimisation.
    Other,
}

/// The code for one architecture.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub kind: Kind,
    /// 75 for `sm_75`.
    pub architecture: u32,
    header: &'a [u8],
    payload: &'a [u8],
}

/// The size of the whole fat binary that starts with `header`.
pub fn length(header: &[u8]) -> Result<usize, Error> {
    if !header.starts_with(&MAGIC) {
        return Err(Error::NotFatBinary);
    }
    let length = field::<2>(header, 6)?.checked_add(field::<8>(header, 8)?);
    length
        .filter(|length| (HEADER..=isize::MAX as usize).contains(length))
        .ok_or(Error::Truncated)
}

pub fn read(image: &[u8]) -> Result<Vec<Entry<'_>>, Error> {
    let end = length(image)?;
    let mut rest = image
        .get(field::<2>(image, 6)?..end)
        .ok_or(Error::Truncated)?;
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let header = take(field::<4>(rest, 4)?.max(ENTRY_HEADER), &mut rest)?;
        entries.push(Entry {
            kind: match field::<2>(header, 0)? {
                1 => Kind::Ptx,
                2 => Kind::Cubin,
                _ => Kind::Other,
            },
            architecture: field::<4>(header, 28)? as u32,
            header,
            payload: take(field::<8>(header, 8)?, &mut rest)?,
        });
    }
    Ok(entries)
}

impl Entry<'_> {
    /// The code, decompressed. PTX may end in null bytes.
    pub fn unpack(&self) -> Result<Vec<u8>, Error> {
        let flags = field::<8>(self.header, 40)?;
        if flags & (LZ4 | ZSTD) == 0 {
            return Ok(self.payload.to_vec());
        }
        let packed = take(field::<4>(self.header, 16)?, &mut { self.payload })?;
        let size = field::<8>(self.header, 56)?;
        if size > MAX_UNPACKED {
            return Err(Error::TooLarge);
        }
        let code = if flags & LZ4 != 0 {
            unlz4(packed, size)
        } else {
            unzstd(packed, size)
        };
        code.filter(|code| code.len() == size).ok_or(Error::Damaged)
    }
}

// A false size must not take memory: the program may be running under a limit.

fn unlz4(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    const BEST_RATIO: usize = 255;
    let is_possible = size / BEST_RATIO <= packed.len();
    is_possible.then(|| lz4_flex::decompress(packed, size).ok())?
}

fn unzstd(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let decoder = ruzstd::decoding::StreamingDecoder::new(packed).ok()?;
    let mut code = Vec::new();
    decoder.take(size as u64 + 1).read_to_end(&mut code).ok()?;
    Some(code)
}

fn take<'a>(length: usize, bytes: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    bytes.split_off(..length).ok_or(Error::Truncated)
}

fn field<const WIDTH: usize>(bytes: &[u8], offset: usize) -> Result<usize, Error> {
    let mut value = [0; 8];
    value[..WIDTH].copy_from_slice(bytes.get(offset..offset + WIDTH).ok_or(Error::Truncated)?);
    Ok(usize::from_le_bytes(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &[u8] = b".version 9.0 .target sm_75 .version 9.0 .target sm_75";

    fn packed_image() -> Vec<u8> {
        let packed = lz4_flex::compress(CODE);
        let mut image = vec![0; HEADER + ENTRY_HEADER];
        image[..4].copy_from_slice(&MAGIC);
        let entry = [
            (0, 1),
            (4, ENTRY_HEADER),
            (8, packed.len()),
            (16, packed.len()),
        ]
        .into_iter()
        .chain([(28, 75), (40, LZ4), (56, CODE.len())])
        .map(|(offset, value)| (HEADER + offset, value));
        for (offset, value) in entry.chain([(6, HEADER), (8, ENTRY_HEADER + packed.len())]) {
            image[offset..offset + 2].copy_from_slice(&(value as u16).to_le_bytes());
        }
        [image, packed].concat()
    }

    #[test]
    fn every_cut_is_refused() {
        let image = packed_image();
        assert_eq!(read(&image).unwrap()[0].unpack().unwrap(), CODE);
        for cut in MAGIC.len()..image.len() {
            assert_eq!(read(&image[..cut]).unwrap_err(), Error::Truncated);
        }
    }

    #[test]
    fn a_false_size_is_refused() {
        let unpack_with = |offset: usize| {
            let mut image = packed_image();
            image[HEADER + offset] += 1;
            read(&image).and_then(|entries| entries[0].unpack())
        };
        assert_eq!(unpack_with(15), Err(Error::Truncated));
        assert_eq!(unpack_with(19), Err(Error::Truncated));
        assert_eq!(unpack_with(56), Err(Error::Damaged));
        assert_eq!(unpack_with(63), Err(Error::TooLarge));
    }

    #[test]
    fn memory_is_taken_for_what_is_there_and_not_for_what_is_claimed() {
        // A frame of one raw block.
        let frame = b"\x28\xb5\x2f\xfd\x20\x03\x19\0\0abc";
        assert_eq!(unzstd(frame, usize::MAX / 2).unwrap(), b"abc");
        assert_eq!(unlz4(&lz4_flex::compress(CODE), usize::MAX / 2), None);
        let zeros = vec![0; 1 << 20];
        assert_eq!(unlz4(&lz4_flex::compress(&zeros), 1 << 20), Some(zeros));
    }

    #[test]
    fn an_image_is_no_shorter_than_its_header() {
        let header = [&MAGIC[..], &[0; HEADER - 4]].concat();
        assert_eq!(length(&header), Err(Error::Truncated));
    }
}
