//! PTX that declares what a cubin does, with kernels that do nothing.
//!
//! It lets the virtual GPU load code that has no PTX. Only the cubin's ELF symbols are read.

use std::collections::BTreeSet;

use object::LittleEndian as LE;
use object::elf::{FileHeader64, SHT_SYMTAB, STT_FUNC, STT_OBJECT};
use object::read::elf::{FileHeader, SectionHeader, Sym};

/// ptxas gives a variable one of these types.
const VARIABLE: [u8; 2] = [STT_OBJECT, 13];

/// The bits of `st_other` that ptxas sets for `.entry` and for `.attribute(.managed)`.
const ENTRY: u8 = 0x10;
const MANAGED: u8 = 4;

/// Returns `None` for a damaged cubin. Its variables keep their sizes and first values.
pub fn ptx(cubin: &[u8]) -> Option<String> {
    let header = FileHeader64::<LE>::parse(cubin).ok()?;
    let sections = header.sections(LE, cubin).ok()?;
    let symbols = sections.symbols(LE, cubin, SHT_SYMTAB).ok()?;
    // CUB asks a kernel for its target, and refuses one that it was not built for.
    let target = crate::cubin::architecture(cubin)?;
    let mut ptx = format!(".version 9.0\n.target sm_{target}\n.address_size 64\n");
    let mut declared = BTreeSet::new();
    for (index, symbol) in symbols.enumerate() {
        let name = str::from_utf8(symbol.name(LE, symbols.strings()).ok()?).ok()?;
        let section = symbols.symbol_section(LE, symbol, index).ok()?;
        let Some(section) = section.filter(|_| is_identifier(name) && declared.insert(name)) else {
            continue;
        };
        let section = sections.section(section).ok()?;
        if symbol.st_type() == STT_FUNC && symbol.st_other & ENTRY != 0 {
            ptx += &format!(".weak .entry {name}() {{ ret; }}\n");
            continue;
        }
        let (start, size) = (symbol.st_value(LE) as usize, symbol.st_size(LE) as usize);
        let space = match sections.section_name(LE, section).ok()? {
            _ if !VARIABLE.contains(&symbol.st_type()) || size == 0 => continue,
            _ if symbol.st_other & MANAGED != 0 => ".global .attribute(.managed)",
            b".nv.global" | b".nv.global.init" => ".global",
            b".nv.constant3" => ".const",
            _ => continue,
        };
        let values = section.data(LE, cubin).ok()?.get(start..);
        let values = values.and_then(|rest| rest.get(..size));
        let values = values.map(|bytes| Vec::from_iter(bytes.iter().map(u8::to_string)));
        let values = values.map(|values| format!(" = {{{}}}", values.join(",")));
        let values = values.unwrap_or_default();
        ptx += &format!(".weak {space} .align 16 .b8 {name}[{size}]{values};\n");
    }
    Some(ptx)
}

fn is_identifier(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_$".contains(&byte);
    name.bytes().all(is_allowed) && name.starts_with(|first: char| !first.is_ascii_digit())
}
