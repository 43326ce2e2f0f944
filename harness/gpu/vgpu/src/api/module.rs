//! Modules.

use std::sync::Arc;

use shakedown_cuda::types::Address;
use shakedown_cuda::{Handle, Out, Result, Status, Text, require};

use super::jit::{Input, Options};
use crate::code::{MODULES, Module};
use crate::context;

pub use cuModuleLoadData as cuModuleLoadFatBinary;

pub fn cuModuleLoad(result: Out<Handle>, path: Text) -> Result {
    load(&result, Options::default(), |sources| {
        sources.add_file(path)
    })
}

pub fn cuModuleLoadData(result: Out<Handle>, image: Address) -> Result {
    cuModuleLoadDataEx(result, image, 0, Out::NULL, Out::NULL)
}

pub fn cuModuleLoadDataEx(
    result: Out<Handle>,
    image: Address,
    count: u32,
    keys: Out<u32>,
    values: Out<Address>,
) -> Result {
    let options = Options::read(count, keys, values)?;
    // SAFETY: the caller passes an image.
    load(&result, options, |sources| unsafe {
        sources.add_pointer(image as *const u8)
    })
}

pub fn cuModuleUnload(module: Handle) -> Result {
    let module = get(module)?;
    if module.of_library {
        return Err(Status::NOT_PERMITTED);
    }
    module.unload();
    Ok(())
}

pub fn cuModuleGetLoadingMode(mode: Out<u32>) -> Result {
    const LAZY: u32 = 2;
    mode.set(LAZY)
}

pub fn cuModuleGetFunction(result: Out<Handle>, module: Handle, name: Text) -> Result {
    result.set(get(module)?.function(name.name()?)?.handle)
}

pub fn cuModuleGetFunctionCount(count: Out<u32>, module: Handle) -> Result {
    count.set(get(module)?.program().kernel_names().count() as u32)
}

pub fn cuModuleEnumerateFunctions(functions: Out<Handle>, most: u32, module: Handle) -> Result {
    let module = get(module)?;
    let names = module.program().kernel_names().take(most as usize);
    let handles = names.map(|name| Ok(module.function(name)?.handle));
    // SAFETY: the caller has room for `most`.
    unsafe { functions.set_all(&handles.collect::<Result<Vec<_>>>()?) }
}

pub fn cuModuleGetGlobal_v2(
    address: Out<u64>,
    size: Out<usize>,
    module: Handle,
    name: Text,
) -> Result {
    locate_variable(&*get(module)?, name, &address, &size)
}

pub fn locate_variable(
    module: &Module,
    name: Text,
    address: &Out<u64>,
    size: &Out<usize>,
) -> Result {
    require(!(address.is_null() && size.is_null()))?;
    let variable = module.variable(name.name()?)?;
    address.offer(variable.address);
    size.offer(variable.length as usize);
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
