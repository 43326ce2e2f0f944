//! The little that faults need to know of device code: PTX, a cubin, or a fat binary of both.
//!
//! Whatever cannot be read here is left for the driver to judge.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::{fs, slice};

use object::LittleEndian as LE;
use object::elf::{ELFMAG, FileHeader64, SHT_SYMTAB, STT_OBJECT};
use object::read::elf::FileHeader;
use shakedown_cuda::fatbin::{self, Kind, Wrapper};
use shakedown_cuda::{Text, cubin};

use crate::abi::{Call, match_call};

const WRAPPER: &[u8] = &Wrapper::MAGIC;
const FAT_BINARY: &[u8] = &fatbin::MAGIC;
const ELF: &[u8] = &ELFMAG;

pub type PtxVersion = (u32, u32);

pub struct Image<'a>(Cow<'a, [u8]>);

impl<'a> Image<'a> {
    pub fn loaded_by(call: &'a Call) -> Option<Self> {
        let read = |path: Text| fs::read(OsStr::from_bytes(path.get().ok()?.to_bytes())).ok();
        // SAFETY: the program passes an image, which lasts as long as the call.
        let bytes = unsafe {
            match_call!(*call.arguments, {
                cuModuleLoad: { fname } => read(fname)?.into(),
                cuLibraryLoadFromFile: { file_name } => read(file_name)?.into(),
                cuLinkAddFile | cuLinkAddFile_v2: { path } => read(path)?.into(),
                cuLinkAddData | cuLinkAddData_v2: { data, size }
                    => bytes_at(data, size as u64)?.into(),
                cuModuleLoadData | cuModuleLoadDataEx: { image } => measure(image)?.into(),
                cuModuleLoadFatBinary: { fat_cubin } => measure(fat_cubin)?.into(),
                cuLibraryLoadData: { code } => measure(code)?.into(),
                _ => return None,
            })
        };
        Some(Self(bytes))
    }

    /// The version of the PTX that the device would have to compile, if it needs any.
    pub fn ptx_for(&self, capability: u32) -> Option<PtxVersion> {
        declared_version(&self.code_for(capability)?)
    }

    /// Whether the code that the device would run declares a `__managed__` variable.
    pub fn has_managed_variables(&self, capability: u32) -> bool {
        const MARK: &[u8] = b".attribute(.managed)";
        self.code_for(capability).is_some_and(|code| {
            if code.starts_with(ELF) {
                has_managed_symbol(&code).unwrap_or(false)
            } else {
                code.windows(MARK.len()).any(|window| window == MARK)
            }
        })
    }

    /// A fat binary gives machine code that fits, or else the PTX for the newest target.
    fn code_for(&self, capability: u32) -> Option<Cow<'_, [u8]>> {
        if !self.0.starts_with(FAT_BINARY) {
            return Some(Cow::Borrowed(&self.0));
        }
        let entries = fatbin::read(&self.0).ok()?;
        let usable = entries.iter().filter(|entry| match entry.kind {
            _ if entry.architecture > capability => false,
            Kind::Cubin => entry.architecture / 10 == capability / 10,
            kind => kind == Kind::Ptx,
        });
        let best = usable.max_by_key(|entry| (entry.kind == Kind::Cubin, entry.architecture))?;
        best.unpack().ok().map(Cow::Owned)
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
                let header = bytes_at(address, fatbin::HEADER as u64)?;
                bytes_at(address, fatbin::length(header).ok()? as u64)
            }
            ELF => bytes_at(
                address,
                cubin::length(bytes_at(address, cubin::HEADER as u64)?)? as u64,
            ),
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

fn has_managed_symbol(elf: &[u8]) -> Option<bool> {
    /// ptxas gives a variable one of these types.
    const VARIABLE: [u8; 2] = [STT_OBJECT, 13];
    /// The bit of `st_other` that ptxas sets for `.attribute(.managed)`.
    const MANAGED: u8 = 4;
    let sections = FileHeader64::<LE>::parse(elf)
        .ok()?
        .sections(LE, elf)
        .ok()?;
    let mut symbols = sections.symbols(LE, elf, SHT_SYMTAB).ok()?.iter();
    Some(symbols.any(|it| VARIABLE.contains(&it.st_type()) && it.st_other & MANAGED != 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compile(flags: &[&str]) -> Image<'static> {
        let path = testkit::compile("nvcc", "harness/gpu/libcuda/tests/variable.cu", flags);
        Image(fs::read(path).unwrap().into())
    }

    #[test]
    fn managed_variables_show_in_every_kind_of_image() {
        for kind in ["-ptx", "-cubin", "-fatbin"] {
            assert!(
                compile(&[kind, "-arch=sm_80", "-DSPACE=__managed__"]).has_managed_variables(80),
                "{kind}"
            );
        }
        assert!(
            !compile(&["-fatbin", "-arch=sm_80", "-DSPACE=__device__"]).has_managed_variables(80)
        );
    }

    #[test]
    fn ptx_is_needed_only_where_no_machine_code_fits() {
        let version = compile(&["-ptx", "-arch=sm_80", "-DSPACE=__managed__"]).ptx_for(90);
        assert!(version.is_some_and(|version| version >= (8, 0)));
        let fat = compile(&["-fatbin", "-arch=sm_80", "-DSPACE=__device__"]);
        assert_eq!(
            [75, 80, 86, 90].map(|it| fat.ptx_for(it)),
            [None, None, None, version]
        );
    }

    #[test]
    fn a_truncated_image_is_left_to_the_driver() {
        let whole = compile(&["-fatbin", "-arch=sm_80", "-DSPACE=__device__"]).0;
        for length in 0..whole.len() {
            assert_eq!(Image(whole[..length].into()).ptx_for(90), None);
        }
    }
}
