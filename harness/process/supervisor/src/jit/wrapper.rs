//! Gives a copy of one of our libraries the name and symbol version of one of NVIDIA's.
//!
//! A stand-in replaces that library. A wrapper has it as a dependency, so the loader looks in the
//! copy first, and finds everything else in the library, whether a program was linked with it or
//! asks `dlsym`.

use std::collections::HashSet;
use std::fs::File;
use std::mem::offset_of;

use object::elf::{self, Dyn64, FileHeader64, SectionHeader64, Sym64, Verdaux, Verdef};
use object::read::elf::{Dyn, FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, ReadCache, ReadRef, SectionIndex};

/// The array in which `libjit` looks for the path of its library.
const PATH_SYMBOL: &[u8] = b"shakedown_wrapped_path";

/// The array in which a stand-in looks for its symbol version.
const VERSION_SYMBOL: &[u8] = b"shakedown_stands_for";

type Sections<'a, R> = SectionTable<'a, FileHeader64<LE>, R>;

/// What a library's users know it by.
pub struct Interface {
    pub name: Vec<u8>,
    pub version: Vec<u8>,
    exports: HashSet<Vec<u8>>,
}

impl Interface {
    /// NVIDIA's libraries have their name as their symbol version.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            version: name.into(),
            exports: HashSet::new(),
        }
    }

    /// Returns `None` for a library that a wrapper with one symbol version cannot stand for.
    pub fn of(library: File) -> Option<Self> {
        let data = &ReadCache::new(library);
        let sections = sections(data)?;
        let symbols = sections.symbols(LE, data, elf::SHT_DYNSYM).ok()?;
        let strings = symbols.strings();
        let name = strings.get(name_entry(&sections, data)?.val32(LE)?).ok()?;
        let mut versions = Vec::new();
        if let Some((mut definitions, _)) = sections.gnu_verdef(LE, data).ok()? {
            while let Some((definition, mut names)) = definitions.next().ok()? {
                if definition.vd_flags.get(LE) & elf::VER_FLG_BASE == 0 {
                    versions.push(names.next().ok()??.name(LE, strings).ok()?);
                }
            }
        }
        let defined = symbols.iter().filter(|symbol| !symbol.is_undefined(LE));
        let exports = defined.filter_map(|symbol| Some(symbol.name(LE, strings).ok()?.to_vec()));
        (versions.len() <= 1).then(|| Self {
            name: name.into(),
            version: versions.pop().unwrap_or(name).into(),
            exports: exports.collect(),
        })
    }

    /// Returns `None` if the library, which is at `path`, has none of the template's functions.
    pub fn wrapper(&self, template: Vec<u8>, path: &[u8]) -> Option<Vec<u8>> {
        self.copy(&template, Some(path))
    }

    pub fn stand_in(&self, template: &[u8]) -> Option<Vec<u8>> {
        self.copy(template, None)
    }

    fn copy(&self, data: &[u8], wrapped: Option<&[u8]>) -> Option<Vec<u8>> {
        let (mut copy, path) = (data.to_vec(), wrapped.unwrap_or_default());
        let mut write = |at: usize, bytes: &[u8]| copy[at..][..bytes.len()].copy_from_slice(bytes);
        // This gives the place in the file of anything that was read from the template.
        let place = |part: *const u8| part.addr() - data.as_ptr().addr();

        let sections = sections(data)?;
        let symbols = sections.symbols(LE, data, elf::SHT_DYNSYM).ok()?;
        let strings = symbols.strings();

        // The template's own name is room for these three.
        let name_at = name_entry(&sections, data)?.val32(LE)?;
        let version_at = name_at + self.name.len() as u32 + 1;
        let path_at = version_at + self.version.len() as u32 + 1;
        let texts = [&self.name, &self.version, path, b""].join(&0);
        let room = strings.get(name_at).ok()?;
        write(place(room.get(..texts.len())?.as_ptr()), &texts);

        if wrapped.is_some() {
            let (entries, _) = sections.dynamic(LE, data).ok()??;
            let spare = entries
                .iter()
                .find(|it| it.tag32(LE) == Some(elf::DT_NULL))?;
            let needed = [elf::DT_NEEDED, path_at].map(|field| u64::from(field).to_le_bytes());
            write(place((&raw const *spare).cast()), needed.as_flattened());
        }

        let (mut definitions, _) = sections.gnu_verdef(LE, data).ok()??;
        while let Some((definition, mut names)) = definitions.next().ok()? {
            if definition.vd_flags.get(LE) & elf::VER_FLG_BASE != 0 {
                continue;
            }
            let hash = place((&raw const *definition).cast()) + offset_of!(Verdef<LE>, vd_hash);
            let name: &Verdaux<LE> = names.next().ok()??;
            write(hash, &elf::hash(&self.version).to_le_bytes());
            write(
                place((&raw const name.vda_name).cast()),
                &version_at.to_le_bytes(),
            );
        }

        let mut wraps = false;
        for symbol in symbols.iter().filter(|it| it.is_definition(LE)) {
            let name = symbol.name(LE, strings).ok()?;
            if name == PATH_SYMBOL || name == VERSION_SYMBOL {
                let section = sections
                    .section(SectionIndex(symbol.st_shndx(LE).into()))
                    .ok()?;
                let text = [wrapped.unwrap_or(&self.version), b"\0"].concat();
                let fits = text.len() as u64 <= symbol.st_size(LE);
                write(fits.then(|| file_offset(symbol, section))?, &text);
            }
            if wrapped.is_none() || self.exports.contains(name) {
                wraps = true;
            } else {
                // The loader passes over a symbol whose value is zero.
                write(place((&raw const symbol.st_value).cast()), &[0; 8]);
            }
        }
        wraps.then_some(copy)
    }
}

fn sections<'a, R: ReadRef<'a>>(data: R) -> Option<Sections<'a, R>> {
    FileHeader64::<LE>::parse(data)
        .ok()?
        .sections(LE, data)
        .ok()
}

fn name_entry<'a, R: ReadRef<'a>>(sections: &Sections<'a, R>, data: R) -> Option<&'a Dyn64<LE>> {
    let (entries, _) = sections.dynamic(LE, data).ok()??;
    entries
        .iter()
        .find(|it| it.tag32(LE) == Some(elf::DT_SONAME))
}

fn file_offset(symbol: &Sym64<LE>, section: &SectionHeader64<LE>) -> usize {
    (symbol.st_value(LE) - section.sh_addr(LE) + section.sh_offset(LE)) as usize
}
