//! The metadata of an HDF5 file whose arrays are contiguous, at addresses of the caller's choice.
//!
//! That lets several ranks fill in one file, which libhdf5 does only in its MPI build and the
//! Rust writers not at all. The structures are those of the HDF5 File Format Specification 3.0
//! that carry no checksum.

use bytemuck::cast_slice;

const UNDEFINED: [u8; 8] = [0xff; 8];

// The types of an object header's messages.
const DATASPACE: u16 = 0x1;
const LINK_INFO: u16 = 0x2;
const DATATYPE: u16 = 0x3;
const FILL_VALUE: u16 = 0x5;
const LINK: u16 = 0x6;
const LAYOUT: u16 = 0x8;
const GROUP_INFO: u16 = 0xa;
const ATTRIBUTE: u16 = 0xc;

#[derive(Clone, Copy)]
pub enum Type {
    U32,
    U64,
    F32,
    F64,
    Text(usize),
}

impl Type {
    fn size(self) -> usize {
        match self {
            Self::U32 | Self::F32 => 4,
            Self::U64 | Self::F64 => 8,
            Self::Text(bytes) => bytes,
        }
    }

    fn message(self) -> Vec<u8> {
        // Class and flags; then bit offset, precision and, for floats, IEEE 754's bit fields.
        let (class, properties): ([u8; 4], &[u8]) = match self {
            Self::U32 => ([0x10, 0, 0, 0], &[0, 0, 32, 0]),
            Self::U64 => ([0x10, 0, 0, 0], &[0, 0, 64, 0]),
            Self::F32 => (
                [0x11, 0x20, 31, 0],
                &[0, 0, 32, 0, 23, 8, 0, 23, 127, 0, 0, 0],
            ),
            Self::F64 => (
                [0x11, 0x20, 63, 0],
                &[0, 0, 64, 0, 52, 11, 0, 52, 255, 3, 0, 0],
            ),
            Self::Text(_) => ([0x13, 0, 0, 0], &[]),
        };
        [&class, &(self.size() as u32).to_le_bytes(), properties].concat()
    }
}

/// An attribute's value.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    U32(u32),
    U64s(&'a [u64]),
    F64(f64),
    F64s(&'a [f64]),
    Text(&'a str),
    Texts(&'a [&'a str]),
}

pub type Attribute<'a> = (&'a str, Value<'a>);

/// The address of a group or dataset.
#[derive(Clone, Copy)]
pub struct Object(u64);

/// Objects, children before their parents, for the end of the file.
pub struct Metadata {
    start: u64,
    bytes: Vec<u8>,
}

impl Metadata {
    pub fn at(start: u64) -> Self {
        Self {
            start,
            bytes: Vec::new(),
        }
    }

    /// Keeps a small array among the metadata, and returns its address.
    pub fn store(&mut self, bytes: &[u8]) -> u64 {
        let address = self.start + self.bytes.len() as u64;
        self.bytes.extend(bytes);
        address
    }

    pub fn dataset(
        &mut self,
        kind: Type,
        shape: &[u64],
        address: u64,
        attributes: &[Attribute],
    ) -> Object {
        let size = shape.iter().product::<u64>() * kind.size() as u64;
        let messages = vec![
            (DATASPACE, dataspace(shape)),
            (DATATYPE, kind.message()),
            (FILL_VALUE, vec![2, 1, 1, 0]), // Allocated early, never filled.
            (LAYOUT, [&[3, 1], cast_slice(&[address, size])].concat()), // Contiguous.
        ];
        self.object(messages, attributes)
    }

    pub fn group(&mut self, children: &[(&str, Object)], attributes: &[Attribute]) -> Object {
        let mut messages = vec![
            (LINK_INFO, [&[0, 0][..], &UNDEFINED, &UNDEFINED].concat()),
            (GROUP_INFO, vec![0, 0]),
        ];
        for (name, Object(address)) in children {
            let link = [
                &[1, 0, name.len() as u8],
                name.as_bytes(),
                &address.to_le_bytes(),
            ];
            messages.push((LINK, link.concat()));
        }
        self.object(messages, attributes)
    }

    fn object(&mut self, mut messages: Vec<(u16, Vec<u8>)>, attributes: &[Attribute]) -> Object {
        messages.extend(attributes.iter().map(|&pair| (ATTRIBUTE, attribute(pair))));
        let (count, mut body) = (messages.len() as u32, Vec::new());
        for (kind, message) in messages {
            let message = padded(message);
            body.extend(cast_slice::<u16, u8>(&[kind, message.len() as u16, 0, 0]));
            body.extend(message);
        }
        // Version 1 with the number of messages, one link to the object, and the size.
        let prefix = [1 | count << 16, 1, body.len() as u32, 0];
        Object(self.store(&[cast_slice(&prefix), &body[..]].concat()))
    }

    /// The superblock and the objects, each with its offset in the file.
    pub fn finish(self, Object(root): Object) -> [(u64, Vec<u8>); 2] {
        let end = self.start + self.bytes.len() as u64;
        let superblock = [
            &b"\x89HDF\r\n\x1a\n"[..],
            // Versions 0, addresses and lengths of 8 bytes, the usual B-tree ranks, no flags.
            &[0, 0, 0, 0, 0, 8, 8, 0, 4, 0, 16, 0, 0, 0, 0, 0],
            // The base address, free space, the end, the driver; then the root's entry.
            cast_slice(&[0, u64::MAX, end, u64::MAX, 0, root, 0, 0, 0]),
        ]
        .concat();
        [(0, superblock), (self.start, self.bytes)]
    }
}

fn dataspace(shape: &[u64]) -> Vec<u8> {
    [&[1, shape.len() as u8, 0, 0, 0, 0, 0, 0], cast_slice(shape)].concat()
}

fn attribute((name, value): Attribute) -> Vec<u8> {
    let (kind, length, data) = match value {
        Value::U32(number) => (Type::U32, None, number.to_le_bytes().into()),
        Value::F64(number) => (Type::F64, None, number.to_le_bytes().into()),
        Value::U64s(numbers) => (Type::U64, Some(numbers.len()), cast_slice(numbers).to_vec()),
        Value::F64s(numbers) => (Type::F64, Some(numbers.len()), cast_slice(numbers).to_vec()),
        Value::Text(text) => (Type::Text(text.len() + 1), None, format!("{text}\0").into()),
        Value::Texts(texts) => {
            let width = texts.iter().fold(0, |width, text| text.len().max(width)) + 1;
            let filled = texts
                .iter()
                .flat_map(|text| format!("{text:\0<width$}").into_bytes());
            (Type::Text(width), Some(texts.len()), filled.collect())
        }
    };
    let shape = length.map(|length| length as u64);
    let parts = [
        format!("{name}\0").into(),
        kind.message(),
        dataspace(shape.as_slice()),
    ];
    let [name, kind, space] = parts.each_ref().map(|part| part.len() as u16);
    [
        cast_slice(&[1, name, kind, space]),
        &parts.map(padded).concat()[..],
        &data,
    ]
    .concat()
}

fn padded(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}
