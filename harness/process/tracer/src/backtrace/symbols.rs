//! Walks stacks, and keeps the files that it met so that it can name the frames later.

use std::collections::HashMap;
use std::path::PathBuf;

use super::image::{Image, linked_address};
use super::names::{Names, extent_of};
use super::unwind::Frame;
use crate::procfs::{self, Mapping};
use crate::{Pid, Registers, Stopped, Sysno};

/// A walk ends after this many frames, which are enough to show a runaway recursion.
const DEEPEST: usize = 64;

/// A frame that has no name yet. It outlives its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeAddress {
    object: Option<usize>,
    address: u64,
}

/// A frame with whatever names its file has for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The function's demangled name.
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The file name of the executable or library.
    pub object: String,
    /// The address within the object, as `addr2line` takes it.
    pub offset: u64,
}

#[derive(Default)]
pub struct Symbols {
    objects: Vec<(String, Option<Image>)>,
    by_file: HashMap<(PathBuf, u64), usize>,
}

impl Symbols {
    /// The stack as it was at `from`, innermost first. The frames above must still be there.
    pub fn walk(&mut self, thread: &Stopped, from: &Registers) -> Vec<CodeAddress> {
        let frames = self.frames(thread, from).into_iter();
        frames.map(|(_, code)| code).collect()
    }

    pub(super) fn frames(
        &mut self,
        thread: &Stopped,
        from: &Registers,
    ) -> Vec<(Frame, CodeAddress)> {
        let mappings = procfs::mappings(thread.tid()).unwrap_or_default();
        let mut walked = Vec::new();
        let mut next = Some(Frame::innermost(from));
        while let Some(frame) = next.filter(|_| walked.len() < DEEPEST) {
            let address = frame.address();
            let holds = |mapping: &&Mapping| mapping.addresses.contains(&address);
            let Some(mapping) = mappings.iter().find(holds).filter(|found| found.executable) else {
                if !walked.is_empty() {
                    break;
                }
                let object = None;
                walked.push((frame, CodeAddress { object, address }));
                next = frame.caller_of_nowhere(thread);
                continue;
            };
            let object = self.open(mapping, thread.tid());
            let offset = address - mapping.addresses.start + mapping.offset;
            let elf = self.objects[object].1.as_ref().and_then(Image::parse);
            let linked = elf.as_ref().and_then(|elf| linked_address(elf, offset));
            let (object, address) = (Some(object), linked.unwrap_or(offset));
            next = match elf.zip(linked) {
                Some((elf, linked)) => frame.caller(thread, &elf, linked),
                None => frame.caller_by_frame_pointer(thread),
            };
            walked.push((frame, CodeAddress { object, address }));
            next.take_if(|caller| *caller == frame);
        }
        walked
    }

    /// Whether any frame of a thread that is in a call belongs to a file with a wanted name.
    pub fn is_called_from(&mut self, thread: &Stopped, wanted: impl Fn(&str) -> bool) -> bool {
        let mut from = *thread.registers();
        // The C library has no unwind information at these calls, and has pushed nothing.
        if matches!(from.call(), Some(Sysno::clone | Sysno::clone3))
            && let Ok([caller]) = thread.read_words(from.stack())
        {
            (from.0.rip, from.0.rsp) = (caller, from.0.rsp.wrapping_add(8));
        }
        let mut objects = self
            .walk(thread, &from)
            .into_iter()
            .flat_map(|it| it.object);
        objects.any(|object| wanted(&self.objects[object].0))
    }

    /// Whether a walk passes through an exported function. It reads no debug information.
    pub fn passes_through(&self, walk: &[CodeAddress], function: &str) -> bool {
        let mut extents = HashMap::new();
        walk.iter().any(|frame| {
            let find = || extent_of(&self.objects[frame.object?].1.as_ref()?.parse()?, function);
            let extent = extents.entry(frame.object).or_insert_with(find);
            extent
                .as_ref()
                .is_some_and(|it| it.contains(&frame.address))
        })
    }

    /// A function that names walks. It reads each file's debug information once, when needed.
    pub fn namer(&self) -> impl FnMut(&[CodeAddress]) -> Vec<Place> {
        let mut parsed = HashMap::new();
        let mut describe = move |&CodeAddress { object, address }: &CodeAddress| {
            let mut place = Place {
                offset: address,
                ..Place::default()
            };
            let Some(object) = object else {
                return vec![place];
            };
            let (name, image) = &self.objects[object];
            place.object.clone_from(name);
            let parse = || image.as_ref().and_then(Image::parse).map(Names::new);
            match parsed.entry(object).or_insert_with(parse) {
                Some(names) => names.describe(place),
                None => vec![place],
            }
        };
        move |walk| walk.iter().flat_map(&mut describe).collect()
    }

    fn open(&mut self, mapping: &Mapping, pid: Pid) -> usize {
        let file = (mapping.name.clone(), mapping.inode);
        *self.by_file.entry(file).or_insert_with(|| {
            let name = mapping
                .name
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            let name = name
                .trim_start_matches("memfd:")
                .trim_end_matches(" (deleted)");
            self.objects
                .push((name.into(), Image::behind(mapping, pid)));
            self.objects.len() - 1
        })
    }
}
