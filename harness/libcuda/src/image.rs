//! The little that faults need to know of device code: PTX, a cubin, or a fat binary of both.
//!
//! Nothing is decompressed. Whatever cannot be read here is left for the driver to judge.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::{fs, iter, slice};

use crate::abi::Call;

const WRAPPER: &[u8] = &0x4662_43b1_u32.to_le_bytes();
const FAT_BINARY: &[u8] = &0xba55_ed50_u32.to_le_bytes();
const ELF: &[u8] = b"\x7fELF";

pub type PtxVersion = (u32, u32);

pub struct Image<'a>(Cow<'a, [u8]>);

/// One of the alternatives in a fat binary.
struct Member<'a> {
    /// `None` for machine code.
    ptx: Option<PtxVersion>,
    capability: u32,
    payload: &'a [u8],
}

impl<'a> Image<'a> {
    pub fn loaded_by(call: &'a Call) -> Option<Self> {
        let read = |path: Option<&CStr>| fs::read(OsStr::from_bytes(path?.to_bytes())).ok();
        // SAFETY: each arm follows its calls' prototypes.
        let bytes = unsafe {
            match call.symbol.family {
                "cuModuleLoad" | "cuLibraryLoadFromFile" => read(call.text(1))?.into(),
                "cuLinkAddFile" => read(call.text(2))?.into(),
                "cuLinkAddData" => bytes_at(call.word(2), call.word(3))?.into(),
                _ if call.symbol.loads_code() => measure(call.word(1))?.into(),
                _ => return None,
            }
        };
        Some(Self(bytes))
    }

    /// The version of the PTX that a device would have to compile, if it needs any.
    pub fn ptx_for(&self, capability: u32) -> Option<PtxVersion> {
        if !self.0.starts_with(FAT_BINARY) {
            return declared_version(&self.0);
        }
        let usable = || {
            self.members()
                .filter(|member| member.capability <= capability)
        };
        if usable().any(|it| it.ptx.is_none() && it.capability / 10 == capability / 10) {
            return None;
        }
        usable()
            .filter(|it| it.ptx.is_some())
            .max_by_key(|it| it.capability)?
            .ptx
    }

    /// Whether it can be seen to declare a `__managed__` variable.
    pub fn has_managed_variables(&self) -> bool {
        let declares = |code: &[u8]| {
            if code.starts_with(ELF) {
                has_managed_symbol(code).unwrap_or(false)
            } else {
                let mark = b".attribute(.managed)";
                code.windows(mark.len()).any(|window| window == mark)
            }
        };
        if self.0.starts_with(FAT_BINARY) {
            self.members().any(|member| declares(member.payload))
        } else {
            declares(&self.0)
        }
    }

    fn members(&self) -> impl Iterator<Item = Member<'_>> {
        const KIND_PTX: u64 = 1;
        let mut rest = number(&self.0, 6, 2).and_then(|header| self.0.get(header as usize..));
        iter::from_fn(move || {
            let entry = rest.take()?;
            let field = |offset, size| number(entry, offset, size);
            let header = field(4, 4).filter(|&length| length > 0)?;
            let body = entry.get(header as usize..)?;
            let (payload, next) = body.split_at_checked(field(8, 8)? as usize)?;
            rest = Some(next);
            let version = (field(26, 2)? as u32, field(24, 2)? as u32);
            let ptx = (field(0, 2)? == KIND_PTX).then_some(version);
            Some(Member {
                ptx,
                capability: field(28, 4)? as u32,
                payload,
            })
        })
    }
}

/// A little-endian number of `size` bytes.
fn number(bytes: &[u8], offset: u64, size: usize) -> Option<u64> {
    let bytes = bytes.get(offset as usize..)?.get(..size)?;
    Some(
        bytes
            .iter()
            .rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    )
}

/// # Safety
/// The address is 0, or that of `length` bytes that last for `'a`.
unsafe fn bytes_at<'a>(address: u64, length: u64) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (address != 0).then(|| unsafe { slice::from_raw_parts(address as *const u8, length as usize) })
}

/// Finds the end of an image that was passed with no length.
///
/// # Safety
/// The address is 0, or that of an image that lasts for `'a`.
unsafe fn measure<'a>(address: u64) -> Option<&'a [u8]> {
    // SAFETY: text ends with a zero, and no magic number has one. Each of the other kinds
    // begins with a header that tells its length.
    unsafe {
        let magic = (address != 0).then(|| libc::strnlen(address as _, 4))?;
        match bytes_at(address, magic as u64)? {
            WRAPPER => measure(number(bytes_at(address, 16)?, 8, 8)?),
            FAT_BINARY => {
                let header = bytes_at(address, 16)?;
                bytes_at(
                    address,
                    number(header, 6, 2)?.checked_add(number(header, 8, 8)?)?,
                )
            }
            ELF => bytes_at(address, section_headers(bytes_at(address, 64)?)?.end),
            _ => Some(CStr::from_ptr(address as _).to_bytes()),
        }
    }
}

/// `.version 9.0`, which is the first statement of any PTX.
fn declared_version(text: &[u8]) -> Option<PtxVersion> {
    let lines = text.split(|&byte| byte == b'\n');
    let mut lines = lines.map_while(|line| str::from_utf8(line).ok());
    let version = lines.find_map(|line| line.trim_start().strip_prefix(".version"))?;
    let mut parts = version.trim_start().split(|c: char| !c.is_ascii_digit());
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

const SECTION_HEADER_SIZE: usize = 64;

fn section_headers(elf: &[u8]) -> Option<std::ops::Range<u64>> {
    let start = number(elf, 0x28, 8)?;
    Some(start..start.checked_add(number(elf, 0x3c, 2)? * SECTION_HEADER_SIZE as u64)?)
}

fn has_managed_symbol(elf: &[u8]) -> Option<bool> {
    const SYMBOL_TABLE: u64 = 2;
    const SYMBOL_SIZE: usize = 24;
    const OBJECT: [u8; 2] = [1, 13];
    /// The bit of `st_other` that ptxas sets for `.attribute(.managed)`.
    const MANAGED: u8 = 4;
    let headers = section_headers(elf)?;
    let headers = elf.get(headers.start as usize..headers.end as usize)?;
    let mut headers = headers.chunks_exact(SECTION_HEADER_SIZE);
    let table = headers.find(|header| number(header, 4, 4) == Some(SYMBOL_TABLE))?;
    let symbols = elf
        .get(number(table, 24, 8)? as usize..)?
        .get(..number(table, 32, 8)? as usize)?;
    let mut symbols = symbols.chunks_exact(SYMBOL_SIZE);
    Some(symbols.any(|symbol| OBJECT.contains(&(symbol[4] & 0xf)) && symbol[5] & MANAGED != 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compile(flags: &[&str]) -> Image<'static> {
        let path = testkit::compile("nvcc", "harness/libcuda/tests/variable.cu", flags);
        Image(fs::read(path).unwrap().into())
    }

    #[test]
    fn managed_variables_show_in_every_kind_of_image() {
        for kind in ["-ptx", "-cubin", "-fatbin"] {
            assert!(
                compile(&[kind, "-DSPACE=__managed__"]).has_managed_variables(),
                "{kind}"
            );
        }
        assert!(!compile(&["-fatbin", "-DSPACE=__device__"]).has_managed_variables());
    }

    #[test]
    fn ptx_is_needed_only_where_no_machine_code_fits() {
        let version = compile(&["-ptx", "-DSPACE=__managed__"]).ptx_for(90);
        assert!(version.is_some_and(|version| version >= (8, 0)));
        let fat = compile(&["-fatbin", "-arch=sm_80", "-DSPACE=__device__"]);
        assert_eq!(
            [75, 80, 86, 90].map(|it| fat.ptx_for(it)),
            [None, None, None, version]
        );
    }

    #[test]
    fn a_truncated_image_is_left_to_the_driver() {
        let whole = compile(&["-fatbin", "-DSPACE=__device__"]).0;
        for length in 0..whole.len() {
            assert_eq!(Image(whole[..length].into()).ptx_for(90), None);
        }
    }
}
