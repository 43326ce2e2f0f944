//! The options of the calls that compile, and the linker.

use std::sync::Mutex;

use shakedown_cuda::types::Address;
use shakedown_cuda::{Handle, In, Lock, Out, Result, Status, Text};
use shakedown_ptx::Program;

use crate::code::{LoadError, Sources};
use crate::handles::Table;
use crate::{context, report};

const WALL_TIME: u32 = 2;
const INFO_LOG: [u32; 2] = [3, 4];
const ERROR_LOG: [u32; 2] = [5, 6];
const GLOBAL_SYMBOL_COUNT: u32 = 19;

static LINKS: Table<Mutex<Link>> = Table::new();

/// Adds an image to the sources of a program.
pub trait Input: FnOnce(&mut Sources) -> std::result::Result<(), LoadError> {}

impl<T: FnOnce(&mut Sources) -> std::result::Result<(), LoadError>> Input for T {}

/// The `CUjit_option`s that matter here. The rest tune machine code.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Addresses, which the caller keeps valid while it compiles or links.
    error_log: Address,
    error_log_size_slot: Address,
    error_log_capacity: usize,
}

impl Options {
    pub fn read(count: u32, keys: Out<u32>, values: Out<Address>) -> Result<Self> {
        let mut options = Self::default();
        if count == 0 {
            return Ok(options);
        }
        // SAFETY: the caller gives `count` keys and values, and a log is as long as it says.
        unsafe {
            let (keys, values) = (
                keys.input().first(count as usize)?,
                values.first_mut(count as usize)?,
            );
            let find = |key| keys.iter().position(|&each| each == key);
            if find(GLOBAL_SYMBOL_COUNT).is_some_and(|at| values[at] as u32 != 0) {
                return Err(report::lacks("the option CU_JIT_GLOBAL_SYMBOL_ADDRESSES"));
            }
            if let Some(time) = find(WALL_TIME) {
                values[time] = 0;
            }
            for log in [INFO_LOG, ERROR_LOG] {
                let [Some(buffer), Some(size)] = log.map(find) else {
                    continue;
                };
                let (buffer, capacity) = (values[buffer], values[size] as u32 as usize);
                if buffer != 0 && capacity != 0 {
                    (buffer as *mut u8).write(0);
                    if log == ERROR_LOG {
                        let slot = &raw mut values[size] as Address;
                        options = Self {
                            error_log: buffer,
                            error_log_size_slot: slot,
                            error_log_capacity: capacity,
                        };
                    }
                }
            }
        }
        Ok(options)
    }

    pub fn compile(self, capability: u32, add: impl Input) -> Result<Program> {
        let mut sources = Sources::new(capability);
        add(&mut sources)
            .and_then(|()| sources.link())
            .map_err(|error| self.log(error))
    }

    /// Writes the error to the caller's log.
    fn log(self, error: LoadError) -> Status {
        if self.error_log != 0 {
            // SAFETY: the fields' promise.
            unsafe {
                let buffer = Out::at(self.error_log);
                let written = buffer.set_text(&error.text, self.error_log_capacity);
                *(self.error_log_size_slot as *mut usize) = written.unwrap_or(0);
            }
        }
        error.status
    }
}

struct Link {
    handle: Handle,
    options: Options,
    sources: Sources,
    /// The caller reads it until the link is destroyed.
    image: Vec<u8>,
}

pub use cuLinkAddData_v2 as cuLinkAddData;
pub use cuLinkAddFile_v2 as cuLinkAddFile;
pub use cuLinkCreate_v2 as cuLinkCreate;

pub fn cuLinkCreate_v2(
    count: u32,
    keys: Out<u32>,
    values: Out<Address>,
    result: Out<Handle>,
) -> Result {
    let sources = Sources::new(context::current()?.device.capability);
    let options = Options::read(count, keys, values)?;
    let link = |handle| {
        Mutex::new(Link {
            handle,
            options,
            sources,
            image: Vec::new(),
        })
    };
    result.set_with(|| Ok(LINKS.add(link).locked().handle))
}

pub fn cuLinkAddData_v2(
    link: Handle,
    kind: u32,
    data: Address,
    size: usize,
    _name: Text,
    _count: u32,
    _keys: Out<u32>,
    _values: Out<Address>,
) -> Result {
    // SAFETY: the caller gives the size of its data.
    let data = unsafe { In::at(data).first(size)? };
    add(link, kind, |sources| sources.add(data))
}

pub fn cuLinkAddFile_v2(
    link: Handle,
    kind: u32,
    path: Text,
    _count: u32,
    _keys: Out<u32>,
    _values: Out<Address>,
) -> Result {
    add(link, kind, |sources| sources.add_file(path))
}

pub fn cuLinkComplete(link: Handle, image: Out<Address>, size: Out<usize>) -> Result {
    let link = LINKS.get(link)?;
    let mut link = link.locked();
    let linked = link.sources.link().and_then(|_| link.sources.to_image());
    link.image = linked.map_err(|error| link.options.log(error))?;
    size.offer(link.image.len());
    image.set(link.image.as_ptr() as Address)
}

pub fn cuLinkDestroy(link: Handle) -> Result {
    LINKS.remove(link).map(drop)
}

fn add(link: Handle, kind: u32, input: impl Input) -> Result {
    let link = LINKS.get(link)?;
    let mut link = link.locked();
    match kind {
        0..=2 => input(&mut link.sources).map_err(|error| link.options.log(error)),
        3..=5 => Err(report::lacks(
            "linking object files, archives or NVVM code: link their PTX",
        )),
        _ => Err(Status::INVALID_VALUE),
    }
}
