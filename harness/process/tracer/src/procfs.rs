//! What `/proc` says about a process.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::Pid;

/// Returns the path `/proc/PID/entry`.
pub fn path(pid: Pid, entry: impl std::fmt::Display) -> PathBuf {
    format!("/proc/{pid}/{entry}").into()
}

/// These files have no size to ask for, so start with room for most of them.
fn read(pid: Pid, entry: impl std::fmt::Display) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(path(pid, entry))?
        .take(u64::MAX)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file of `Name: value` lines, such as `status`.
#[derive(Default)]
pub struct Fields(String);

impl Fields {
    pub fn read(pid: Pid, entry: impl std::fmt::Display) -> io::Result<Self> {
        Ok(Self(String::from_utf8_lossy(&read(pid, entry)?).into()))
    }

    /// Every value of a field, in order.
    pub fn all<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a str> {
        let value = move |line: &'a str| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim());
        self.0.lines().filter_map(value)
    }

    pub fn in_base(&self, field: &str, radix: u32) -> Option<u64> {
        u64::from_str_radix(self.all(field).next()?, radix).ok()
    }

    pub fn number(&self, field: &str) -> Option<u64> {
        self.in_base(field, 10)
    }

    pub fn bytes(&self, field: &str) -> Option<u64> {
        self.all(field).next().and_then(parse_size)
    }
}

/// Turns a size such as `12 kB` into bytes.
pub fn parse_size(value: &str) -> Option<u64> {
    Some(value.strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

/// One line of `maps`.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub addresses: Range<u64>,
    pub writable: bool,
    pub executable: bool,
    pub shared: bool,
    pub offset: u64,
    pub inode: u64,
    /// A path, a name such as `[stack]`, or nothing.
    pub name: PathBuf,
}

pub fn mappings(pid: Pid) -> io::Result<Vec<Mapping>> {
    let maps = read(pid, "maps")?;
    Ok(maps
        .split(|&byte| byte == b'\n')
        .filter_map(parse_mapping)
        .collect())
}

/// One entry of `smaps`. Its sizes are in bytes.
pub struct Details {
    pub mapping: Mapping,
    pub resident: u64,
    /// Each resident page, divided by the number of mappings that have it.
    pub proportional: u64,
    pub anonymous: u64,
    flags: String,
}

impl Details {
    /// Takes one of the kernel's two-letter names, such as `lo` for locked.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.split(' ').any(|it| it == flag)
    }
}

/// This walks the process's page tables.
pub fn detailed_mappings(pid: Pid) -> io::Result<Vec<Details>> {
    let smaps = read(pid, "smaps")?;
    let mut all = Vec::<Details>::new();
    for line in smaps.split(|&byte| byte == b'\n') {
        let value = |field: &[u8]| str::from_utf8(line.strip_prefix(field)?.trim_ascii()).ok();
        let size = |field| value(field).and_then(parse_size);
        // A field's name has a capital, and an address has none.
        match (line.first(), all.last_mut()) {
            (Some(b'R'), Some(last)) => last.resident += size(b"Rss:").unwrap_or(0),
            (Some(b'P'), Some(last)) => last.proportional += size(b"Pss:").unwrap_or(0),
            (Some(b'A'), Some(last)) => last.anonymous += size(b"Anonymous:").unwrap_or(0),
            (Some(b'V'), Some(last)) => last.flags += value(b"VmFlags:").unwrap_or(""),
            (Some(b'A'..=b'Z'), _) => {}
            _ => all.extend(parse_mapping(line).map(|mapping| Details {
                mapping,
                resident: 0,
                proportional: 0,
                anonymous: 0,
                flags: String::new(),
            })),
        }
    }
    Ok(all)
}

fn parse_mapping(line: &[u8]) -> Option<Mapping> {
    let mut columns = line.splitn(6, |&byte| byte == b' ');
    let mut text = || str::from_utf8(columns.next()?).ok();
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let (start, end) = text()?.split_once('-')?;
    let (permissions, offset) = (text()?, text()?);
    let (_device, inode) = (text()?, text()?);
    let name = columns.next().unwrap_or_default().trim_ascii_start();
    Some(Mapping {
        addresses: hex(start)?..hex(end)?,
        writable: permissions.contains('w'),
        executable: permissions.contains('x'),
        shared: permissions.contains('s'),
        offset: hex(offset)?,
        inode: inode.parse().ok()?,
        name: OsStr::from_bytes(name).into(),
    })
}
