//! Libraries and their kernels, which belong to no context.

use std::sync::Arc;

use shakedown_cuda::{Array, Handle, Lock, Out, Result, Status, Text, entry_points, require};

use super::function::locate_parameter;
use super::jit::{Input, Options};
use super::module::locate_variable;
use crate::code::{KERNELS, LIBRARIES, Library, Module, Profile};
use crate::context;
use crate::driver::device;

entry_points!(
    fn cuLibraryLoadData(
        result: Out<Handle>,
        image: *const u8,
        keys: Array<u32>,
        values: *mut usize,
        count: u32,
    ) -> Result {
        let options = Options::read(count, keys, values)?;
        // SAFETY: the caller passes an image.
        load(&result, options, |sources| unsafe {
            sources.add_pointer(image)
        })
    }

    fn cuLibraryLoadFromFile(
        result: Out<Handle>,
        path: Text,
        keys: Array<u32>,
        values: *mut usize,
        count: u32,
    ) -> Result {
        load(&result, Options::read(count, keys, values)?, |sources| {
            sources.add_file(path)
        })
    }

    fn cuLibraryUnload(library: Handle) -> Result {
        context::admit()?;
        LIBRARIES.remove(library)?.unload();
        Ok(())
    }

    fn cuLibraryGetKernel(result: Out<Handle>, library: Handle, name: Text) -> Result {
        result.set(get(library)?.kernel(name.name()?)?)
    }

    fn cuLibraryGetKernelCount(count: Out<u32>, library: Handle) -> Result {
        count.set(get(library)?.program.kernel_names().count() as u32)
    }

    fn cuLibraryEnumerateKernels(kernels: Out<Handle>, most: u32, library: Handle) -> Result {
        let library = get(library)?;
        let names = library.program.kernel_names().take(most as usize);
        let handles = names.map(|name| library.kernel(name));
        // SAFETY: the caller has room for `most`.
        unsafe { kernels.set_all(&handles.collect::<Result<Vec<_>>>()?) }
    }

    fn cuLibraryGetModule(result: Out<Handle>, library: Handle) -> Result {
        result.set(instance(library)?.handle)
    }

    fn cuLibraryGetGlobal(
        address: Out<u64>,
        size: Out<u64>,
        library: Handle,
        name: Text,
    ) -> Result {
        locate_variable(&*instance(library)?, name, &address, &size)
    }

    fn cuLibraryGetManaged(
        address: Out<u64>,
        size: Out<u64>,
        library: Handle,
        name: Text,
    ) -> Result {
        let module = instance(library)?;
        if module.variable(name.name()?)?.is_on_device() {
            return Err(Status::NOT_FOUND);
        }
        locate_variable(&module, name, &address, &size)
    }

    fn cuKernelGetFunction(result: Out<Handle>, kernel: Handle) -> Result {
        let context = context::current()?;
        result.set(KERNELS.get(kernel)?.function(&context)?.handle)
    }

    fn cuKernelGetLibrary(result: Out<Handle>, kernel: Handle) -> Result {
        result.set(KERNELS.get(kernel)?.library.handle)
    }

    fn cuKernelGetName(name: Out<*const std::ffi::c_char>, kernel: Handle) -> Result {
        name.set(KERNELS.get(kernel)?.name.as_ptr())
    }

    fn cuKernelGetParamInfo(
        kernel: Handle,
        index: usize,
        offset: Out<usize>,
        size: Out<usize>,
    ) -> Result {
        locate_parameter(&KERNELS.get(kernel)?.unplaced, index, &offset, &size)
    }

    fn cuKernelGetAttribute(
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

    fn cuKernelSetAttribute(attribute: u32, value: i32, kernel: Handle, ordinal: i32) -> Result {
        let (device, kernel) = (device(ordinal)?, KERNELS.get(kernel)?);
        let mut tunings = kernel.tunings.locked();
        tunings
            .entry(ordinal)
            .or_default()
            .set(attribute, value, &kernel.unplaced, device)
    }

    fn cuKernelSetCacheConfig(kernel: Handle, preference: u32, ordinal: i32) -> Result {
        device(ordinal)?;
        KERNELS.get(kernel)?;
        require(preference <= 3)
    }
);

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
