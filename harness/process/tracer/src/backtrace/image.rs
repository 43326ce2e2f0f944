//! An executable or a library, mapped for reading.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gimli::{EndianSlice, LittleEndian};
use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{CompressionFormat, Object, ObjectSection, ObjectSegment};

use crate::Pid;
use crate::procfs::{self, Mapping};

pub type Elf<'a> = ElfFile64<'a, object::LittleEndian>;
pub type Bytes<'a> = EndianSlice<'a, LittleEndian>;

pub struct Image(Mmap);

impl Image {
    /// Opens the file behind a mapping, even one that has no name left.
    pub fn behind(mapping: &Mapping, pid: Pid) -> Option<Self> {
        let unnamed = || {
            let folders = [procfs::path(pid, "fd"), "/proc/self/fd".into()];
            let links = folders
                .into_iter()
                .flat_map(fs::read_dir)
                .flatten()
                .flatten();
            let mut links = links
                .map(|link| link.path())
                .chain([procfs::path(pid, "exe")]);
            let same = |link: &PathBuf| fs::metadata(link).is_ok_and(|m| m.ino() == mapping.inode);
            Self::open(&links.find(same)?)
        };
        let is_file = mapping.name.is_absolute();
        is_file.then(|| Self::open(&mapping.name).or_else(unnamed))?
    }

    fn open(path: &Path) -> Option<Self> {
        // Opening a device that the program has mapped could disturb it.
        fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let file = File::open(path).ok()?;
        // SAFETY: the bytes are only parsed, with bounds checks; and a file that a process is
        // executing is replaced by its build, not cut short.
        unsafe { Mmap::map(&file) }.ok().map(Self)
    }

    pub fn parse(&self) -> Option<Elf<'_>> {
        Elf::parse(&*self.0).ok()
    }
}

/// The address that the linker gave to the byte at this offset in the file.
pub fn linked_address(elf: &Elf<'_>, offset: u64) -> Option<u64> {
    elf.segments().find_map(|segment| {
        let (start, size) = segment.file_range();
        let within = offset.checked_sub(start).filter(|&within| within < size)?;
        Some(segment.address() + within)
    })
}

/// A section's address and contents. A compressed one counts as absent.
pub fn section<'a>(elf: &Elf<'a>, name: &str) -> Option<(u64, Bytes<'a>)> {
    let section = elf.section_by_name(name)?;
    let contents = section.compressed_data().ok()?;
    let plain = contents.format == CompressionFormat::None;
    plain.then(|| (section.address(), Bytes::new(contents.data, LittleEndian)))
}
