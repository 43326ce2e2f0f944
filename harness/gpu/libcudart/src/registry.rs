//! The kernels and variables that nvcc's generated code registers before `main`.
//!
//! Registering calls no driver. An image is loaded when something in it is first used, so one
//! that is never needed costs nothing and cannot fail.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, OnceLock};

use shakedown_cuda::{Driver, Handle, Lock, Out, Result, Status, Text, fetch};

use crate::driver::Libcuda;
use crate::session;

/// By the address of its wrapper, which is also its handle.
static IMAGES: Mutex<BTreeMap<usize, Arc<Image>>> = Mutex::new(BTreeMap::new());

/// By the address of the host's stand-in.
static SYMBOLS: Mutex<BTreeMap<usize, Arc<Symbol>>> = Mutex::new(BTreeMap::new());

struct Image {
    wrapper: usize,
    library: Mutex<Option<Handle>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Kernel,
    Variable,
    /// Its stand-in is a pointer, which the runtime sets.
    Managed,
}

struct Symbol {
    image: Arc<Image>,
    name: CString,
    kind: Kind,
    kernel: OnceLock<Handle>,
}

impl Symbol {
    fn name(&self) -> Text<'_> {
        self.name.as_c_str().into()
    }
}

impl Image {
    fn library(&self) -> Result<Handle> {
        let mut library = self.library.locked();
        if let Some(loaded) = *library {
            return Ok(loaded);
        }
        let (keys, values) = (Out::NULL, Out::NULL);
        let code = self.wrapper as u64;
        let loaded =
            fetch(|it| Libcuda.cuLibraryLoadData(it, code, keys, values, 0, keys, values, 0))?;
        Ok(*library.insert(loaded))
    }
}

pub fn add_image(wrapper: usize) {
    let image = Image {
        wrapper,
        library: Mutex::default(),
    };
    IMAGES.locked().insert(wrapper, Arc::new(image));
}

/// The code stays loaded: this runs at exit, when kernels and destructors may still need it.
pub fn remove_image(wrapper: usize) {
    IMAGES.locked().remove(&wrapper);
}

pub fn add_symbol(wrapper: usize, stand_in: usize, name: &CStr, kind: Kind) -> Result {
    let image = IMAGES
        .locked()
        .get(&wrapper)
        .cloned()
        .ok_or(Status::INVALID_HANDLE)?;
    let symbol = Symbol {
        image,
        name: name.into(),
        kind,
        kernel: OnceLock::new(),
    };
    SYMBOLS.locked().insert(stand_in, Arc::new(symbol));
    Ok(())
}

/// Points the stand-ins of an image's managed variables at their memory.
pub fn place_managed(wrapper: usize) -> Result {
    let managed: Vec<_> = {
        let symbols = SYMBOLS.locked();
        let own = symbols
            .iter()
            .filter(|(_, symbol)| symbol.kind == Kind::Managed && symbol.image.wrapper == wrapper);
        own.map(|(&stand_in, symbol)| (stand_in, symbol.clone()))
            .collect()
    };
    for (stand_in, symbol) in managed {
        session::bind()?;
        let (library, mut size) = (symbol.image.library()?, 0_usize);
        // SAFETY: the stand-in is a pointer, in the object that is asking.
        let pointer = unsafe { Out::at(stand_in as u64) };
        Libcuda.cuLibraryGetManaged(pointer, (&mut size).into(), library, symbol.name())?;
    }
    Ok(())
}

/// The `CUkernel` for a host function. Anything else is taken to be one already.
pub fn kernel(function: usize) -> Result<Handle> {
    session::bind()?;
    let Some(symbol) = SYMBOLS.locked().get(&function).cloned() else {
        let known = fetch(|it| Libcuda.cuKernelGetName(it, Handle(function))).is_ok();
        return known
            .then_some(Handle(function))
            .ok_or(Status::INVALID_DEVICE_FUNCTION);
    };
    if let Some(&kernel) = symbol.kernel.get() {
        return Ok(kernel);
    }
    let library = symbol.image.library()?;
    let kernel = fetch(|it| Libcuda.cuLibraryGetKernel(it, library, symbol.name()));
    let kernel = kernel.map_err(not_found_is(Status::INVALID_DEVICE_FUNCTION))?;
    Ok(*symbol.kernel.get_or_init(|| kernel))
}

/// The `CUfunction` for a host function, in the thread's context.
pub fn function(function: usize) -> Result<Handle> {
    let kernel = kernel(function)?;
    fetch(|it| Libcuda.cuKernelGetFunction(it, kernel))
}

/// The host function that [`function`] has given a `CUfunction` for.
pub fn host_function(function: Handle) -> Result<usize> {
    let name = fetch(|it| Libcuda.cuFuncGetName(it, function))?;
    // SAFETY: the driver has returned a C string that lives as long as the function.
    let name = unsafe { CStr::from_ptr(name) };
    let namesakes: Vec<_> = (SYMBOLS.locked().iter())
        .filter(|(_, symbol)| symbol.kernel.get().is_some() && *symbol.name == *name)
        .map(|(&stand_in, _)| stand_in)
        .collect();
    let mut namesakes = namesakes.into_iter();
    let found = namesakes.find(|&host| self::function(host) == Ok(function));
    found.ok_or(Status::INVALID_DEVICE_FUNCTION)
}

/// The address and size of a variable, in the thread's context.
pub fn variable(stand_in: usize) -> Result<(u64, usize)> {
    session::bind()?;
    let symbol = SYMBOLS.locked().get(&stand_in).cloned();
    let mut size = 0_usize;
    let address = match symbol.filter(|symbol| symbol.kind == Kind::Variable) {
        Some(symbol) => {
            let library = symbol.image.library()?;
            fetch(|it| Libcuda.cuLibraryGetGlobal(it, (&mut size).into(), library, symbol.name()))
        }
        // Host code names a managed variable by its real address.
        None if is_managed_variable(stand_in) => {
            fetch(|it| Libcuda.cuMemGetAddressRange_v2(it, (&mut size).into(), stand_in as u64))
        }
        None => Err(Status::NOT_FOUND),
    };
    Ok((address.map_err(not_found_is(Status::INVALID_SYMBOL))?, size))
}

fn is_managed_variable(address: usize) -> bool {
    let images = IMAGES.locked();
    SYMBOLS.locked().iter().any(|(&stand_in, symbol)| {
        symbol.kind == Kind::Managed
            && images.contains_key(&symbol.image.wrapper)
            // SAFETY: the pointer is in an object that is still registered, and so still loaded.
            && unsafe { *(stand_in as *const usize) } == address
    })
}

fn not_found_is(replacement: Status) -> impl Fn(Status) -> Status {
    move |status| {
        if status == Status::NOT_FOUND {
            replacement
        } else {
            status
        }
    }
}
