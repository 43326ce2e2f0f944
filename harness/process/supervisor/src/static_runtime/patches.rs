//! Lays out the changes to a static runtime's code.
//!
//! Each function begins with a jump, and the rest of its body is then free to hold the stub and
//! the bindings. So the process needs no further memory, and nothing depends on where it is mapped.

use std::ops::Range;

use shakedown_wire::{BIND_FUNCTION, Binding, Event, Request};

use super::stub::{self, Links};
use super::symbols::StaticRuntime;

/// The opcodes of two instructions that end in a 32-bit distance.
const JUMP: &[u8] = &[0xe9];
const LOAD_ADDRESS_INTO_R11: &[u8] = &[0x4c, 0x8d, 0x1d];

const JUMP_LENGTH: u64 = length(JUMP);

pub struct Patch {
    /// Where the bytes that it replaces are in the file.
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// `None` if the functions are too small to be NVIDIA's.
pub fn patches(runtime: &StaticRuntime) -> Option<Vec<Patch>> {
    // A function with no room for a jump has none for any work either.
    let functions = runtime.functions.iter();
    let functions = functions.filter(|it| it.code.end - it.code.start >= JUMP_LENGTH);
    let bodies = functions.clone().map(|it| &it.code);
    let mut layout = Layout {
        free: bodies.map(|it| it.start + JUMP_LENGTH..it.end).collect(),
        address_to_offset: runtime.address_to_offset,
        patches: Vec::new(),
    };
    let stub = layout.add_stub(runtime)?;
    for function in functions {
        let unset = [0; size_of::<Binding>()];
        let binding = layout.add([&unset, function.name.as_bytes(), &[0]].concat())?;
        let load = layout.reserve(length(LOAD_ADDRESS_INTO_R11) + JUMP_LENGTH)?;
        let jump = layout.put_instruction(load, LOAD_ADDRESS_INTO_R11, binding)?;
        layout.put_instruction(jump, JUMP, stub)?;
        layout.put_instruction(function.code.start, JUMP, load)?;
    }
    Some(layout.patches)
}

const fn length(opcode: &[u8]) -> u64 {
    (opcode.len() + size_of::<i32>()) as u64
}

struct Layout {
    free: Vec<Range<u64>>,
    address_to_offset: u64,
    patches: Vec<Patch>,
}

impl Layout {
    fn add_stub(&mut self, runtime: &StaticRuntime) -> Option<u64> {
        let library = &runtime.library;
        let complaint = Request::Event(Event::Unsupported {
            what: format!("a static CUDA runtime in a process that cannot load our {library}"),
            tolerable: false,
        });
        let complaint = serde_json::to_vec(&complaint).ok()?;
        let code = stub::code();
        let start = self.reserve((code.len() + size_of::<Links>()) as u64)?;
        let distance = |address: u64| address.wrapping_sub(start + code.len() as u64);
        let links = Links {
            dlopen_entry: distance(runtime.dlopen.entry),
            dlopen_index: runtime.dlopen.index,
            dlsym_entry: distance(runtime.dlsym.entry),
            dlsym_index: runtime.dlsym.index,
            library: distance(self.add(format!("{library}\0").into())?),
            bind: distance(self.add(format!("{BIND_FUNCTION}\0").into())?),
            complaint_length: complaint.len() as u64,
            complaint: distance(self.add(complaint)?),
        };
        self.put(start, [code, links.bytes()].concat());
        Some(start)
    }

    fn reserve(&mut self, length: u64) -> Option<u64> {
        let room = self
            .free
            .iter_mut()
            .find(|it| it.end - it.start >= length)?;
        room.start += length;
        Some(room.start - length)
    }

    fn add(&mut self, bytes: Vec<u8>) -> Option<u64> {
        let address = self.reserve(bytes.len() as u64)?;
        self.put(address, bytes);
        Some(address)
    }

    /// Returns the address of the next instruction.
    fn put_instruction(&mut self, address: u64, opcode: &[u8], target: u64) -> Option<u64> {
        let next = address + length(opcode);
        let distance = i32::try_from(target.wrapping_sub(next) as i64).ok()?;
        self.put(address, [opcode, &distance.to_le_bytes()].concat());
        Some(next)
    }

    fn put(&mut self, address: u64, bytes: Vec<u8>) {
        let offset = address.wrapping_add(self.address_to_offset);
        self.patches.push(Patch { offset, bytes });
    }
}
