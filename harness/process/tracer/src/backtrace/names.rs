//! From an address to functions, files and lines.

use std::borrow::Cow;
use std::ops::Range;

use gimli::{Dwarf, LittleEndian};
use object::{Object, ObjectSymbol, SymbolKind};

use super::Place;
use super::image::{Bytes, Elf, section};

pub struct Names<'a> {
    elf: Elf<'a>,
    debug: Option<addr2line::Context<Bytes<'a>>>,
}

/// The addresses of an exported function.
pub fn extent_of(elf: &Elf<'_>, function: &str) -> Option<Range<u64>> {
    let mut symbols = elf.dynamic_symbols();
    let symbol = symbols.find(|symbol| symbol.name_bytes() == Ok(function.as_bytes()))?;
    Some(symbol.address()..symbol.address().saturating_add(symbol.size()))
}

impl<'a> Names<'a> {
    pub fn new(elf: Elf<'a>) -> Self {
        let nothing = Bytes::new(&[], LittleEndian);
        let dwarf = Dwarf::load(|id| Ok(section(&elf, id.name()).map_or(nothing, |(_, all)| all)));
        let debug = dwarf.and_then(addr2line::Context::from_dwarf).ok();
        Self { elf, debug }
    }

    /// Fills in `unnamed`: once for each function that was inlined there, innermost first.
    pub fn describe(&self, unnamed: Place) -> Vec<Place> {
        let mut places = Vec::new();
        let frames = self
            .debug
            .as_ref()
            .map(|debug| debug.find_frames(unnamed.offset));
        let mut frames = frames.and_then(|frames| frames.skip_all_loads().ok());
        while let Some(frame) = frames.as_mut().and_then(|frames| frames.next().ok()?) {
            let function = frame.function.as_ref();
            let (file, line) = frame.location.map_or((None, None), |at| (at.file, at.line));
            places.push(Place {
                function: function.and_then(|name| Some(name.demangle().ok()?.into())),
                file: file.map(String::from),
                line,
                ..unnamed.clone()
            });
        }
        if places.is_empty() {
            places.push(unnamed);
        }
        if let Some(outermost) = places.last_mut().filter(|place| place.function.is_none()) {
            outermost.function = self.symbol(outermost.offset);
        }
        places
    }

    fn symbol(&self, address: u64) -> Option<String> {
        let symbols = self.elf.symbols().chain(self.elf.dynamic_symbols());
        let covering = symbols.filter(|symbol| {
            symbol.kind() == SymbolKind::Text
                && address.wrapping_sub(symbol.address()) < symbol.size()
        });
        // Of aliases such as `__libc_write` and `write`, the shortest is the one people know.
        let name = covering
            .filter_map(|symbol| symbol.name().ok())
            .min_by_key(|name| name.len())?;
        Some(addr2line::demangle_auto(Cow::Borrowed(name), None).into())
    }
}
