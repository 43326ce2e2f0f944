//! Modules.

use std::sync::Arc;

use shakedown_cuda::{Array, Handle, Out, Result, Status, Text, entry_points, require};

use super::jit::{Input, Options};
use crate::code::{MODULES, Module};
use crate::context;

entry_points!(
    fn cuModuleLoad(result: Out<Handle>, path: Text) -> Result {
        load(&result, Options::default(), |sources| {
            sources.add_file(path)
        })
    }

    #[also(cuModuleLoadFatBinary)]
    fn cuModuleLoadData(result: Out<Handle>, image: *const u8) -> Result {
        cuModuleLoadDataEx(result, image, 0, Array::NULL, std::ptr::null_mut())
    }

    fn cuModuleLoadDataEx(
        result: Out<Handle>,
        image: *const u8,
        count: u32,
        keys: Array<u32>,
        values: *mut usize,
    ) -> Result {
        let options = Options::read(count, keys, values)?;
        // SAFETY: the caller passes an image.
        load(&result, options, |sources| unsafe {
            sources.add_pointer(image)
        })
    }

    fn cuModuleUnload(module: Handle) -> Result {
        let module = get(module)?;
        if module.of_library {
            return Err(Status::NOT_PERMITTED);
        }
        module.unload();
        Ok(())
    }

    fn cuModuleGetLoadingMode(mode: Out<u32>) -> Result {
        const LAZY: u32 = 2;
        mode.set(LAZY)
    }

    fn cuModuleGetFunction(result: Out<Handle>, module: Handle, name: Text) -> Result {
        result.set(get(module)?.function(name.name()?)?.handle)
    }

    fn cuModuleGetFunctionCount(count: Out<u32>, module: Handle) -> Result {
        count.set(get(module)?.program().kernel_names().count() as u32)
    }

    fn cuModuleEnumerateFunctions(functions: Out<Handle>, most: u32, module: Handle) -> Result {
        let module = get(module)?;
        let names = module.program().kernel_names().take(most as usize);
        let handles = names.map(|name| Ok(module.function(name)?.handle));
        // SAFETY: the caller has room for `most`.
        unsafe { functions.set_all(&handles.collect::<Result<Vec<_>>>()?) }
    }

    fn cuModuleGetGlobal_v2(
        address: Out<u64>,
        size: Out<u64>,
        module: Handle,
        name: Text,
    ) -> Result {
        locate_variable(&*get(module)?, name, &address, &size)
    }
);

pub fn locate_variable(module: &Module, name: Text, address: &Out<u64>, size: &Out<u64>) -> Result {
    require(!(address.is_null() && size.is_null()))?;
    let variable = module.variable(name.name()?)?;
    address.offer(variable.address);
    size.offer(variable.length);
    Ok(())
}

fn get(module: Handle) -> Result<Arc<Module>> {
    context::admit()?;
    let module = MODULES.get(module)?;
    module.context.usable()?;
    Ok(module)
}

fn load(result: &Out<Handle>, options: Options, add: impl Input) -> Result {
    let context = context::current()?;
    result.set_with(|| {
        let program = options.compile(context.device.capability, add)?;
        Ok(Module::load(context, &program, None)?.handle)
    })
}
