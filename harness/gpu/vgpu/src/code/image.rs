//! Finds the PTX in whatever a program loads, and links it.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::{fs, slice};

use shakedown_cuda::fatbin::{self, Entry, Kind, Wrapper};
use shakedown_cuda::{Status, Text, cubin, hollow};
use shakedown_ptx::{Error, Program, Unit};

use super::join::join;
use crate::config::skips_kernels;
use crate::host::copy_readable;
use crate::report;

const MAX_FILE_BYTES: u64 = 4 << 30;

const MAX_DEPTH: u32 = 32;

/// The PTX of CUDA 13. A minor version only adds instructions, and an unknown one is refused by name.
const MAX_PTX_MAJOR: u32 = 9;

/// Why an image was refused. The text goes to the caller's error log.
pub struct LoadError {
    pub status: Status,
    pub text: String,
}

type Result<T = ()> = std::result::Result<T, LoadError>;

impl LoadError {
    /// A real driver would refuse it too.
    fn refused(status: Status, text: String) -> Self {
        report::diagnose(text.clone());
        Self { status, text }
    }

    /// A real driver would have run it.
    fn unsupported(status: Status, text: String) -> Self {
        report::cannot_run(text.clone());
        Self { status, text }
    }

    fn no_ptx() -> Self {
        let text = "device code without PTX: build with -arch=sm_75, not -arch=native, -cubin or \
                    code=sm_75, and empty any kernel cache that was filled without shakedown; or, \
                    to test error handling alone, use --kernels skip (kernels: skip)";
        Self::unsupported(Status::NO_BINARY_FOR_GPU, text.into())
    }

    fn other_target(status: Status, target: u32, capability: u32) -> Self {
        let (major, minor) = (capability / 10, capability % 10);
        let text = format!(
            "the code is for sm_{target} and the device has capability {major}.{minor}: \
             set the scenario's devices.capability, or VGPU_CAPABILITY"
        );
        Self::refused(status, text)
    }
}

impl From<Status> for LoadError {
    fn from(status: Status) -> Self {
        Self {
            status,
            text: String::new(),
        }
    }
}

impl From<fatbin::Error> for LoadError {
    fn from(error: fatbin::Error) -> Self {
        Self::refused(Status::INVALID_IMAGE, error.to_string())
    }
}

impl From<cubin::Damaged> for LoadError {
    fn from(error: cubin::Damaged) -> Self {
        Self::refused(Status::INVALID_IMAGE, error.to_string())
    }
}

impl From<Error> for LoadError {
    fn from(error: Error) -> Self {
        match error {
            Error::Unsupported(what) => Self::unsupported(Status::INVALID_PTX, what),
            Error::Limit(_) => Self::unsupported(Status::INVALID_PTX, error.to_string()),
            _ => Self::refused(Status::INVALID_PTX, format!("invalid PTX: {error}")),
        }
    }
}

/// The PTX that is to become one program, for a device of one capability.
pub struct Sources {
    capability: u32,
    parts: Vec<(String, Unit)>,
    /// How many images enclose the one that is being added.
    depth: u32,
    /// Some of the PTX stands in for machine code, with kernels that do nothing.
    is_hollow: bool,
}

impl Sources {
    pub fn new(capability: u32) -> Self {
        Self {
            capability,
            parts: Vec::new(),
            depth: 0,
            is_hollow: false,
        }
    }

    /// Adds an image whose length only its contents tell.
    ///
    /// # Safety
    ///
    /// `image` is null, or a C string, a cubin, a fat binary or the wrapper of one.
    pub unsafe fn add_pointer(&mut self, image: *const u8) -> Result {
        shakedown_cuda::require(!image.is_null())?;
        // SAFETY: the caller's promise. No magic number has a zero byte, so the comparison stops
        // at the end of a short string.
        unsafe {
            let starts_with =
                |magic: &[u8]| (0..).zip(magic).all(|(at, &byte)| *image.add(at) == byte);
            if starts_with(&Wrapper::MAGIC) {
                let wrapper = image.cast::<Wrapper>().read_unaligned();
                if wrapper.version != Wrapper::LINKED || wrapper.objects.is_null() {
                    return self.add_pointer(wrapper.image);
                }
                let mut objects = (0..)
                    .map(|at| *wrapper.objects.add(at))
                    .take_while(|object| !object.is_null());
                objects.try_for_each(|object| self.add_pointer(object))
            } else if starts_with(&fatbin::MAGIC) {
                let length = fatbin::length(slice::from_raw_parts(image, fatbin::HEADER))?;
                self.add(slice::from_raw_parts(image, length))
            } else if starts_with(&cubin::MAGIC) {
                self.add(&cubin_at(image.addr()))
            } else {
                self.add(CStr::from_ptr(image.cast()).to_bytes())
            }
        }
    }

    pub fn add_file(&mut self, path: Text<'_>) -> Result {
        let path = OsStr::from_bytes(path.get()?.to_bytes());
        let file = fs::metadata(path).map_err(|_| Status::FILE_NOT_FOUND)?;
        // A device or a pipe may never end.
        if !file.is_file() || file.len() > MAX_FILE_BYTES {
            let text = format!(
                "{} is no ordinary file of at most {} GiB",
                path.display(),
                MAX_FILE_BYTES >> 30
            );
            return Err(LoadError::refused(Status::INVALID_IMAGE, text));
        }
        self.add(&fs::read(path).map_err(|_| Status::FILE_NOT_FOUND)?)
    }

    pub fn add(&mut self, image: &[u8]) -> Result {
        if image.starts_with(&cubin::MAGIC) {
            return self.add_cubin(image);
        }
        if image.starts_with(&fatbin::MAGIC) {
            return self.add_fat_binary(&fatbin::read(image)?);
        }
        let text = text_of(image);
        if !text.contains(".version") {
            let text = "the image is not PTX, a cubin or a fat binary";
            return Err(LoadError::refused(Status::INVALID_IMAGE, text.into()));
        }
        let unit = self.add_ptx(text)?;
        let ((major, minor), target) = (unit.version(), unit.target());
        if major > MAX_PTX_MAJOR {
            let text = format!("PTX {major}.{minor}, which is newer than CUDA 13's");
            report::lacks(text.clone());
            return Err(LoadError {
                status: Status::UNSUPPORTED_PTX_VERSION,
                text,
            });
        }
        if target > self.capability {
            return Err(LoadError::other_target(
                Status::INVALID_PTX,
                target,
                self.capability,
            ));
        }
        Ok(())
    }

    fn add_fat_binary(&mut self, entries: &[Entry<'_>]) -> Result {
        if entries.is_empty() {
            return Ok(());
        }
        self.add_compiled(&choose(entries, self.capability)?.unpack()?, "fat binary")
    }

    fn add_cubin(&mut self, image: &[u8]) -> Result {
        let sources = cubin::sources(image)?;
        let target = cubin::architecture(image).filter(|_| !sources.is_empty());
        let Some(target) = target else {
            return self.add_without_ptx(image);
        };
        if !runs_cubin(self.capability, target) {
            let status = Status::NO_BINARY_FOR_GPU;
            return Err(LoadError::other_target(status, target, self.capability));
        }
        sources
            .iter()
            .try_for_each(|source| self.add_compiled(source, "cubin"))
    }

    /// Nothing in it will run, so its architecture does not matter.
    fn add_without_ptx(&mut self, cubin: &[u8]) -> Result {
        if !skips_kernels() {
            return Err(LoadError::no_ptx());
        }
        let ptx = hollow::ptx(cubin).ok_or(cubin::Damaged)?;
        self.is_hollow = true;
        self.add_compiled(ptx.as_bytes(), "cubin")
    }

    /// Adds what a `container` holds. NVIDIA's tools have checked it, so an error in its PTX is ours.
    fn add_compiled(&mut self, code: &[u8], container: &str) -> Result {
        if code.starts_with(&cubin::MAGIC) || code.starts_with(&fatbin::MAGIC) {
            return self.add_nested(code);
        }
        let text = text_of(code);
        let unit = shakedown_ptx::parse(&text).map_err(|error| {
            LoadError::unsupported(
                Status::INVALID_PTX,
                format!("PTX in a {container}: {error}"),
            )
        })?;
        self.parts.push((text, unit));
        Ok(())
    }

    /// A damaged image may go on nesting until the stack ends.
    fn add_nested(&mut self, image: &[u8]) -> Result {
        if self.depth == MAX_DEPTH {
            return Err(fatbin::Error::Damaged.into());
        }
        self.depth += 1;
        let added = self.add(image);
        self.depth -= 1;
        added
    }

    fn add_ptx(&mut self, text: String) -> Result<Unit> {
        let unit = shakedown_ptx::parse(&text)?;
        self.parts.push((text, unit.clone()));
        Ok(unit)
    }

    pub fn link(&self) -> Result<Program> {
        let units: Vec<_> = self.parts.iter().map(|(_, unit)| unit.clone()).collect();
        Ok(shakedown_ptx::link(&units)?)
    }

    /// The PTX of one module that loads as these sources do, with a null byte.
    pub fn to_image(&self) -> Result<Vec<u8>> {
        // The program may cache the image, and a later run would not know that it does nothing.
        if self.is_hollow {
            let text = "linking device code without PTX, whose kernels are skipped";
            return Err(LoadError::unsupported(
                Status::NO_BINARY_FOR_GPU,
                text.into(),
            ));
        }
        let units = || self.parts.iter().map(|(_, unit)| unit);
        let (major, minor) = units().map(Unit::version).max().unwrap_or((8, 0));
        let target = units().map(Unit::target).max().unwrap_or(self.capability);
        let header = format!(".version {major}.{minor}\n.target sm_{target}\n.address_size 64\n");
        let text = match &Vec::from_iter(self.parts.iter().map(|(text, _)| text.as_str()))[..] {
            [only] => only.to_string(),
            several => join(&header, several),
        };
        Ok((text + "\0").into_bytes())
    }
}

/// The newest PTX that the device can run. Where hardware would run a cubin instead, any PTX
/// stands in for that, as with `-arch=all-major`, or else the PTX that the cubin keeps.
fn choose<'a>(entries: &'a [Entry<'a>], capability: u32) -> Result<&'a Entry<'a>> {
    let of_kind = |kind| entries.iter().filter(move |entry| entry.kind == kind);
    let target = |entry: &&Entry<'_>| entry.architecture;
    let ptx = of_kind(Kind::Ptx).filter(|entry| entry.architecture <= capability);
    if let Some(best) = ptx.max_by_key(target) {
        return Ok(best);
    }
    let cubins = of_kind(Kind::Cubin).filter(|entry| runs_cubin(capability, entry.architecture));
    match (
        of_kind(Kind::Ptx).min_by_key(target),
        cubins.max_by_key(target),
    ) {
        (Some(entry), Some(_)) | (None, Some(entry)) => Ok(entry),
        (Some(oldest), None) => Err(LoadError::other_target(
            Status::NO_BINARY_FOR_GPU,
            oldest.architecture,
            capability,
        )),
        (None, None) => (of_kind(Kind::Cubin).next())
            .filter(|_| skips_kernels())
            .ok_or_else(LoadError::no_ptx),
    }
}

fn runs_cubin(capability: u32, target: u32) -> bool {
    target <= capability && target / 10 == capability / 10
}

/// A cubin with its trailer. Whether it has one shows only beyond its end, where memory may end too.
fn cubin_at(address: usize) -> Vec<u8> {
    let header = copy_readable(address, cubin::HEADER);
    let Some(length) = cubin::length(&header) else {
        return header;
    };
    let trailer = copy_readable(address.saturating_add(length), cubin::TRAILER_HEADER);
    let trailer_length = cubin::trailer_length(&trailer).unwrap_or(0);
    copy_readable(address, length.saturating_add(trailer_length))
}

fn text_of(bytes: &[u8]) -> String {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let bytes = CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes);
    String::from_utf8_lossy(bytes).into_owned()
}
