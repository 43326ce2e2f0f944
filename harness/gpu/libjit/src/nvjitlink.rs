//! nvJitLink's cubins. One keeps the inputs of its link, which the virtual GPU links again.
//!
//! The inputs of link-time optimisation are no PTX, so they go through a second link with `-ptx`.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;
use std::{fs, slice};

use shakedown_cuda::{Lock, cubin, fatbin};

use crate::wrapped::{SUCCESS, Status, call, extend_cubin, extend_size, output};

/// `nvJitLinkInputType`.
type InputType = u32;

const LTO_IR: InputType = 3;
const ANY: InputType = 10;

const ARCHIVE: &[u8] = b"!<arch>\n";

/// By handle.
static LINKS: Mutex<BTreeMap<usize, Link>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Link {
    options: Vec<CString>,
    inputs: Vec<Input>,
    trailer: Vec<u8>,
}

#[derive(Clone)]
struct Input {
    kind: InputType,
    bytes: Vec<u8>,
}

impl Input {
    /// Whether a link with `-lto` optimises this input.
    fn is_intermediate(&self) -> bool {
        if let Ok(entries) = fatbin::read(&self.bytes) {
            return entries.iter().any(|it| it.kind == fatbin::Kind::Other);
        }
        let is_code =
            || self.bytes.starts_with(&cubin::MAGIC) || str::from_utf8(&self.bytes).is_ok();
        self.kind == LTO_IR || self.kind == ANY && !is_code()
    }
}

/// One set of entry points. Each release of the header adds a set, such as `__nvJitLinkCreate_13_0`.
#[derive(Clone, Copy)]
struct Api {
    prefix: &'static str,
    suffix: &'static str,
}

/// The methods have the contracts of the functions that they are named after.
impl Api {
    fn symbol(self, name: &str) -> String {
        format!("{}nvJitLink{name}{}", self.prefix, self.suffix)
    }

    unsafe fn create(
        self,
        handle: *mut usize,
        count: u32,
        options: *const *const c_char,
    ) -> Status {
        // SAFETY: the caller's contract.
        unsafe {
            let status = self.create_unwatched(handle, count, options);
            if status == SUCCESS {
                let option = |at| CStr::from_ptr(*options.add(at)).to_owned();
                let link = Link {
                    options: (0..count as usize).map(option).collect(),
                    ..Link::default()
                };
                LINKS.locked().insert(*handle, link);
            }
            status
        }
    }

    unsafe fn create_unwatched(
        self,
        handle: *mut usize,
        count: u32,
        options: *const *const c_char,
    ) -> Status {
        let symbol = self.symbol("Create");
        // SAFETY: the caller's contract.
        unsafe {
            call!(&symbol, handle => *mut usize, count => u32, options => *const *const c_char)
        }
    }

    unsafe fn destroy(self, handle: *mut usize) -> Status {
        // SAFETY: the caller's contract.
        unsafe {
            if let Some(handle) = handle.as_ref() {
                LINKS.locked().remove(handle);
            }
            call!(&self.symbol("Destroy"), handle => *mut usize)
        }
    }

    unsafe fn add_data(
        self,
        handle: usize,
        kind: InputType,
        data: *const u8,
        size: usize,
        name: *const c_char,
    ) -> Status {
        let symbol = self.symbol("AddData");
        // SAFETY: the caller's contract.
        unsafe {
            let status = call!(
                &symbol, handle => usize, kind => InputType, data => *const u8, size => usize,
                name => *const c_char
            );
            if status == SUCCESS {
                note(handle, kind, slice::from_raw_parts(data, size).into());
            }
            status
        }
    }

    unsafe fn add_file(self, handle: usize, kind: InputType, path: *const c_char) -> Status {
        let symbol = self.symbol("AddFile");
        // SAFETY: the caller's contract.
        unsafe {
            let status = call!(&symbol, handle => usize, kind => InputType, path => *const c_char);
            if status == SUCCESS {
                match fs::read(OsStr::from_bytes(CStr::from_ptr(path).to_bytes())) {
                    Ok(bytes) => note(handle, kind, bytes),
                    // No trailer is better than one that lacks an input.
                    Err(_) => _ = LINKS.locked().remove(&handle),
                }
            }
            status
        }
    }

    unsafe fn complete(self, handle: usize) -> Status {
        // SAFETY: the caller's contract.
        let status = unsafe { call!(&self.symbol("Complete"), handle => usize) };
        // Other threads' links must not wait for this one's second link.
        let link = LINKS.locked().remove(&handle);
        if let Some(mut link) = link {
            if status == SUCCESS {
                // SAFETY: the link is complete.
                let cubin = unsafe { self.output(handle, "Cubin") };
                let trailer = cubin.and_then(|cubin| cubin::trailer(&cubin, &self.sources(&link)?));
                link.trailer = trailer.unwrap_or_default();
            }
            LINKS.locked().insert(handle, link);
        }
        status
    }

    unsafe fn cubin_size(self, handle: usize, size: *mut usize) -> Status {
        let symbol = self.symbol("GetLinkedCubinSize");
        // SAFETY: the caller's contract.
        unsafe {
            extend_size(
                call!(&symbol, handle => usize, size => *mut usize),
                size,
                &trailer(handle),
            )
        }
    }

    unsafe fn cubin(self, handle: usize, cubin: *mut u8) -> Status {
        let symbol = self.symbol("GetLinkedCubin");
        // SAFETY: the caller's contract.
        unsafe {
            extend_cubin(
                call!(&symbol, handle => usize, cubin => *mut u8),
                cubin,
                &trailer(handle),
            )
        }
    }

    unsafe fn output(self, handle: usize, kind: &str) -> Option<Vec<u8>> {
        let [sizer, getter] = ["Size", ""].map(|end| self.symbol(&format!("GetLinked{kind}{end}")));
        // SAFETY: the caller's contract.
        unsafe { output(handle, [&sizer, &getter]) }.ok()
    }

    fn sources(self, link: &Link) -> Option<Vec<Vec<u8>>> {
        let optimises = link.options.iter().any(|option| **option == *c"-lto");
        let inputs = link.inputs.iter().cloned();
        let (intermediate, others): (Vec<_>, Vec<_>) =
            inputs.partition(|input| optimises && input.is_intermediate());
        let mut sources = Vec::from_iter(others.into_iter().map(|input| input.bytes));
        if !intermediate.is_empty() {
            sources.push(self.link_to_ptx(&link.options, &intermediate)?);
        }
        Some(sources)
    }

    fn link_to_ptx(self, options: &[CString], inputs: &[Input]) -> Option<Vec<u8>> {
        let options = options.iter().map(|option| option.as_ptr());
        let options = Vec::from_iter(options.chain([c"-ptx".as_ptr()]));
        let mut handle = 0;
        // SAFETY: the options are C strings, and the handle is used only until it is destroyed.
        unsafe {
            let created =
                self.create_unwatched(&raw mut handle, options.len() as u32, options.as_ptr());
            let add = |Input { kind, bytes }: &Input| {
                self.add_data(
                    handle,
                    *kind,
                    bytes.as_ptr(),
                    bytes.len(),
                    c"input".as_ptr(),
                ) == SUCCESS
            };
            let linked =
                created == SUCCESS && inputs.iter().all(add) && self.complete(handle) == SUCCESS;
            let ptx = linked.then(|| self.output(handle, "Ptx")).flatten();
            self.destroy(&raw mut handle);
            ptx
        }
    }
}

/// An archive is left out: it gives only what is called, and the virtual GPU names what it lacks.
fn note(handle: usize, kind: InputType, bytes: Vec<u8>) {
    if let Some(link) = LINKS.locked().get_mut(&handle)
        && !bytes.starts_with(ARCHIVE)
    {
        link.inputs.push(Input { kind, bytes });
    }
}

fn trailer(handle: usize) -> Vec<u8> {
    let links = LINKS.locked();
    links
        .get(&handle)
        .map_or_else(Vec::new, |link| link.trailer.clone())
}

macro_rules! export {
    ($prefix:literal: $($suffix:literal)+) => {$(
        export! {
            @set $prefix $suffix
            "Create" create(handle: *mut usize, count: u32, options: *const *const c_char)
            "Destroy" destroy(handle: *mut usize)
            "AddData" add_data(
                handle: usize, kind: InputType, data: *const u8, size: usize, name: *const c_char
            )
            "AddFile" add_file(handle: usize, kind: InputType, path: *const c_char)
            "Complete" complete(handle: usize)
            "GetLinkedCubinSize" cubin_size(handle: usize, size: *mut usize)
            "GetLinkedCubin" cubin(handle: usize, cubin: *mut u8)
        }
    )+};
    (@set $prefix:literal $suffix:literal $($name:literal $method:ident($($parameter:ident: $type:ty),*))+) => {
        const _: () = {$(
            #[unsafe(export_name = concat!($prefix, "nvJitLink", $name, $suffix))]
            unsafe extern "C" fn $method($($parameter: $type),*) -> Status {
                // SAFETY: the caller keeps nvJitLink's contract.
                unsafe { Api { prefix: $prefix, suffix: $suffix }.$method($($parameter),*) }
            }
        )+};
    };
}

// The supervisor hides those that the wrapped library lacks.
export!("": "");
export!("__": "_12_0" "_12_1" "_12_2" "_12_3" "_12_4" "_12_5" "_12_6" "_12_7" "_12_8" "_12_9");
export!("__": "_13_0" "_13_1" "_13_2" "_13_3" "_13_4" "_13_5" "_13_6" "_13_7" "_13_8" "_13_9");
