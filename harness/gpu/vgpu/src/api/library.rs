//! Libraries and their kernels, which belong to no context.

use std::sync::Arc;

use shakedown_cuda::types::Address;
use shakedown_cuda::{Handle, Lock, Out, Result, Status, Text, require};

use super::function::locate_parameter;
use super::jit::{Input, Options};
use super::module::locate_variable;
use crate::code::{KERNELS, LIBRARIES, Library, Module, Profile};
use crate::context;
use crate::driver::device;

pub fn cuLibraryLoadData(
    result: Out<Handle>,
    image: Address,
    keys: Out<u32>,
    values: Out<Address>,
    count: u32,
    _library_keys: Out<u32>,
    _library_values: Out<Address>,
    _library_count: u32,
) -> Result {
    let options = Options::read(count, keys, values)?;
    // SAFETY: the caller passes an image.
    load(&result, options, |sources| unsafe {
        sources.add_pointer(image as *const u8)
    })
}

pub fn cuLibraryLoadFromFile(
    result: Out<Handle>,
    path: Text,
    keys: Out<u32>,
    values: Out<Address>,
    count: u32,
    _library_keys: Out<u32>,
    _library_values: Out<Address>,
    _library_count: u32,
) -> Result {
    load(&result, Options::read(count, keys, values)?, |sources| {
        sources.add_file(path)
    })
}

pub fn cuLibraryUnload(library: Handle) -> Result {
    context::admit()?;
    LIBRARIES.remove(library)?.unload();
    Ok(())
}

pub fn cuLibraryGetKernel(result: Out<Handle>, library: Handle, name: Text) -> Result {
    result.set(get(library)?.kernel(name.name()?)?)
}

pub fn cuLibraryGetKernelCount(count: Out<u32>, library: Handle) -> Result {
    count.set(get(library)?.program.kernel_names().count() as u32)
}

pub fn cuLibraryEnumerateKernels(kernels: Out<Handle>, most: u32, library: Handle) -> Result {
    let library = get(library)?;
    let names = library.program.kernel_names().take(most as usize);
    let handles = names.map(|name| library.kernel(name));
    // SAFETY: the caller has room for `most`.
    unsafe { kernels.set_all(&handles.collect::<Result<Vec<_>>>()?) }
}

pub fn cuLibraryGetModule(result: Out<Handle>, library: Handle) -> Result {
    result.set(instance(library)?.handle)
}

pub fn cuLibraryGetGlobal(
    address: Out<u64>,
    size: Out<usize>,
    library: Handle,
    name: Text,
) -> Result {
    locate_variable(&*instance(library)?, name, &address, &size)
}

pub fn cuLibraryGetManaged(
    address: Out<u64>,
    size: Out<usize>,
    library: Handle,
    name: Text,
) -> Result {
    let module = instance(library)?;
    if module.variable(name.name()?)?.is_on_device() {
        return Err(Status::NOT_FOUND);
    }
    locate_variable(&module, name, &address, &size)
}

pub fn cuKernelGetFunction(result: Out<Handle>, kernel: Handle) -> Result {
    let context = context::current()?;
    result.set(KERNELS.get(kernel)?.function(&context)?.handle)
}

pub fn cuKernelGetLibrary(result: Out<Handle>, kernel: Handle) -> Result {
    result.set(KERNELS.get(kernel)?.library.handle)
}

pub fn cuKernelGetName(name: Out<*const std::ffi::c_char>, kernel: Handle) -> Result {
    name.set(KERNELS.get(kernel)?.name.as_ptr())
}

pub fn cuKernelGetParamInfo(
    kernel: Handle,
    index: usize,
    offset: Out<usize>,
    size: Out<usize>,
) -> Result {
    locate_parameter(&KERNELS.get(kernel)?.unplaced, index, &offset, &size)
}

pub fn cuKernelGetAttribute(
    value: Out<i32>,
    attribute: u32,
    kernel: Handle,
    ordinal: i32,
) -> Result {
    let (device, kernel) = (device(ordinal)?, KERNELS.get(kernel)?);
    let profile = Profile {
        program: &kernel.library.program,
        kernel: &kernel.unplaced,
        device,
        tuning: kernel.tuning(ordinal),
    };
    value.set(profile.attribute(attribute)?)
}

pub fn cuKernelSetAttribute(attribute: u32, value: i32, kernel: Handle, ordinal: i32) -> Result {
    let (device, kernel) = (device(ordinal)?, KERNELS.get(kernel)?);
    let mut tunings = kernel.tunings.locked();
    tunings
        .entry(ordinal)
        .or_default()
        .set(attribute, value, &kernel.unplaced, device)
}

pub fn cuKernelSetCacheConfig(kernel: Handle, preference: u32, ordinal: i32) -> Result {
    device(ordinal)?;
    KERNELS.get(kernel)?;
    require(preference <= 3)
}

fn get(library: Handle) -> Result<Arc<Library>> {
    context::admit()?;
    LIBRARIES.get(library)
}

fn instance(library: Handle) -> Result<Arc<Module>> {
    get(library)?.instance(&context::current()?)
}

fn load(result: &Out<Handle>, options: Options, add: impl Input) -> Result {
    // All devices are alike.
    let capability = device(0)?.capability;
    result.set_with(|| Ok(Library::load(options.compile(capability, add)?).handle))
}
