//! Finds a static runtime by the symbol table of an executable or a library.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use object::elf::{self, FileHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, ReadCache, SectionIndex, StringTable};

/// For each major version, a function that no earlier one has.
const VERSIONS: [(u32, &str); 2] = [
    (13, "cudaMemGetDefaultMemPool"),
    (12, "cudaGetDeviceProperties_v2"),
];

/// A library may define a function that its runtime lacks, to return an error. Such a stub lies
/// among the library's own code, and so does not tell where the runtime is.
const MAX_STUB_BYTES: u64 = 32;

/// Its addresses are those in the file's headers.
pub struct StaticRuntime {
    /// The file name of the shared runtime of the same major version.
    pub library: String,
    /// The documented functions, in the order of their addresses.
    pub functions: Vec<Function>,
    /// What turns a function's address into its offset in the file.
    pub address_to_offset: u64,
    pub dlopen: Import,
    pub dlsym: Import,
}

pub struct Function {
    pub name: String,
    pub code: Range<u64>,
}

/// A function that the file imports.
pub struct Import {
    /// The address of its entry in the global offset table.
    pub entry: u64,
    /// The number of its relocation.
    pub index: u64,
}

impl StaticRuntime {
    /// `served` is the folder of our runtimes. Most files are dismissed by their section headers.
    pub fn find(file: &Path, served: &Path) -> Option<Self> {
        let data = ReadCache::new(File::open(file).ok()?);
        let elf = Elf::parse(&data)?;
        elf.section(elf::SHT_SYMTAB)?;
        // NVIDIA's runtime opens the driver with these, so a file that has it imports them.
        let (dlopen, dlsym) = (elf.import("dlopen")?, elf.import("dlsym")?);

        let table = elf.symbols(elf::SHT_SYMTAB)?;
        memchr::memmem::find(table.text, b"__cudaRegisterFatBinary\0")?;
        // A shared runtime has the same names, but exports them.
        let is_hidden = |it: &Sym64<LE>| it.is_local() || it.st_visibility() == elf::STV_HIDDEN;
        let hidden = Vec::from_iter(table.cuda_functions().filter(|(_, it)| is_hidden(it)));
        let named = |wanted| hidden.iter().find(|(name, _)| *name == wanted);
        let (major, (_, marker)) =
            (VERSIONS.iter()).find_map(|&(major, name)| Some((major, named(name)?)))?;
        let library = format!("libcudart.so.{major}");

        // The program may have a `cudaCheck` of its own, and a newer runtime has functions that
        // ours lacks. The runtime is one piece of code, so their addresses tell the two apart.
        let ours = exports(&served.join(&library))?;
        let known = hidden.iter().filter(|(name, _)| ours.contains(*name));
        let known = known.filter(|(_, symbol)| symbol.st_size(LE) > MAX_STUB_BYTES);
        let known = known.map(|(_, symbol)| symbol.st_value(LE));
        let extent = known.clone().min()?..=known.max()?;
        let mut functions = BTreeMap::new();
        for &(name, symbol) in &hidden {
            let start = symbol.st_value(LE);
            if extent.contains(&start) {
                let (name, code) = (name.into(), start..start.checked_add(symbol.st_size(LE))?);
                functions.insert(start, Function { name, code });
            }
        }
        let code = elf.0.section(SectionIndex(marker.st_shndx(LE).into()));
        let code = code.ok()?;
        Some(Self {
            library,
            functions: functions.into_values().collect(),
            address_to_offset: code.sh_offset(LE).wrapping_sub(code.sh_addr(LE)),
            dlopen,
            dlsym,
        })
    }
}

fn exports(library: &Path) -> Option<HashSet<String>> {
    let data = ReadCache::new(File::open(library).ok()?);
    let table = Elf::parse(&data)?.symbols(elf::SHT_DYNSYM)?;
    Some(table.cuda_functions().map(|it| it.0.into()).collect())
}

type Data<'a> = &'a ReadCache<File>;

struct Elf<'a>(SectionTable<'a, FileHeader64<LE>, Data<'a>>, Data<'a>);

impl<'a> Elf<'a> {
    fn parse(data: Data<'a>) -> Option<Self> {
        let header = FileHeader64::<LE>::parse(data).ok()?;
        Some(Self(header.sections(LE, data).ok()?, data))
    }

    fn section(&self, kind: u32) -> Option<&'a elf::SectionHeader64<LE>> {
        self.0.iter().find(|section| section.sh_type(LE) == kind)
    }

    /// The names are read at once, since the cache would make a system call for each.
    fn symbols(&self, kind: u32) -> Option<Symbols<'a>> {
        let table = self.section(kind)?;
        Some(Symbols {
            entries: table.data_as_array(LE, self.1).ok()?,
            text: self.0.section(table.link(LE)).ok()?.data(LE, self.1).ok()?,
        })
    }

    fn import(&self, name: &str) -> Option<Import> {
        let table = self.symbols(elf::SHT_DYNSYM)?;
        let is_it = |it: &Sym64<LE>| it.is_undefined(LE) && table.name(it) == Some(name);
        let symbol = table.entries.iter().position(is_it)? as u32;
        let loaded = |it: &&elf::SectionHeader64<LE>| it.sh_addr(LE) != 0;
        let lists = self.0.iter().filter(loaded);
        let lists = lists.filter_map(|section| section.rela(LE, self.1).ok()?);
        let mut relocations = lists.flat_map(|(list, _)| (0..).zip(list));
        let (index, relocation) = relocations.find(|(_, it)| {
            let kind = it.r_type(LE, false);
            it.r_sym(LE, false) == symbol
                && matches!(kind, elf::R_X86_64_JUMP_SLOT | elf::R_X86_64_GLOB_DAT)
        })?;
        let entry = relocation.r_offset.get(LE);
        Some(Import { entry, index })
    }
}

struct Symbols<'a> {
    entries: &'a [Sym64<LE>],
    text: &'a [u8],
}

impl<'a> Symbols<'a> {
    fn name(&self, symbol: &Sym64<LE>) -> Option<&'a str> {
        let names = StringTable::new(self.text, 0, self.text.len() as u64);
        str::from_utf8(symbol.name(LE, names).ok()?).ok()
    }

    /// A name with a dot is a piece that the compiler has split off a function.
    fn cuda_functions(&self) -> impl Iterator<Item = (&'a str, &'a Sym64<LE>)> {
        let is_defined = |it: &&Sym64<LE>| it.st_type() == elf::STT_FUNC && !it.is_undefined(LE);
        let functions = self.entries.iter().filter(is_defined);
        functions
            .filter_map(|symbol| Some((self.name(symbol)?, symbol)))
            .filter(|(name, _)| name.starts_with("cuda") || name.starts_with("__cuda"))
            .filter(|(name, _)| !name.contains('.') && !name.contains("cudart"))
    }
}
