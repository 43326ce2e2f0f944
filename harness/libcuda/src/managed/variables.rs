//! `__managed__` variables, which the driver allocates itself.
//!
//! They can be fenced where each has shared host pages of its own, as on the virtual GPU. On
//! NVIDIA's driver they are real managed memory, so code that declares one is refused.

use std::fs;
use std::sync::LazyLock;

use shakedown_cuda::{Lock, Result, Status};

use super::Managed;
use super::pages::{PAGE, Pages};
use super::regions::{Attach, Origin, Region};
use crate::abi::Call;
use crate::image::Image;
use crate::layer::{self, Hook};
use crate::symbol::Symbol;
use crate::{driver, fault};

/// Whether the driver, once initialised, holds one of the GPU kernel module's devices open.
static ON_HARDWARE: LazyLock<bool> = LazyLock::new(|| {
    let descriptors = fs::read_dir("/proc/self/fd")
        .into_iter()
        .flatten()
        .flatten();
    let mut files = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
    files.any(|file| {
        ["/dev/nvidiactl", "/dev/dxg"]
            .iter()
            .any(|device| file.starts_with(device))
    })
});

pub fn hook(managed: &'static Managed, symbol: Symbol) -> Option<Hook> {
    let handler = match symbol.name {
        "cuModuleGetGlobal_v2" | "cuLibraryGetGlobal" | "cuLibraryGetManaged" => adopt,
        "cuModuleUnload" | "cuLibraryUnload" => unload,
        _ if symbol.loads_code() => load,
        _ => return None,
    };
    layer::hook(move |call| handler(managed, call))
}

fn refuse() -> Result {
    let what = "__managed__ variables on this driver, which keeps them in real managed memory: use --gpu virtual";
    fault::unsupported(what.into());
    Err(Status::NOT_SUPPORTED)
}

fn load(_: &Managed, call: &mut Call) -> Result {
    if let Ok(capability) = driver::capability()
        && *ON_HARDWARE
        && Image::loaded_by(call).is_some_and(|image| image.has_managed_variables(capability))
    {
        return refuse();
    }
    call.proceed()
}

/// The host cannot touch a variable before it has asked for the address.
fn adopt(managed: &Managed, call: &mut Call) -> Result {
    let (mut address, mut bytes) = (0_u64, 0_u64);
    // SAFETY: the arguments begin `CUdeviceptr *dptr, size_t *bytes`. Either may be null, so the
    // driver is given places of ours, which outlive the call.
    let (address_out, bytes_out) = unsafe {
        if call.word(0) == 0 {
            return call.proceed();
        }
        let outs = (call.pointer(0), call.pointer(1));
        call.replace(0, &raw mut address as u64);
        call.replace(1, &raw mut bytes as u64);
        outs
    };
    call.proceed()?;
    address_out.set(address)?;
    let _ = bytes_out.set(bytes);

    let is_known = managed.regions.locked().containing(address).is_some();
    if is_known || !driver::is_managed(address) {
        return Ok(());
    }
    if *ON_HARDWARE {
        return refuse();
    }
    // SAFETY: the region is dropped before its module is unloaded, and with its context.
    let Ok(pages) = (unsafe { Pages::adopt(address, bytes.next_multiple_of(PAGE)) }) else {
        return refuse();
    };
    let origin = Origin::Variable(call.word(2));
    let context = (call.symbol.family == "cuModuleGetGlobal").then(driver::current_context);
    managed
        .regions
        .locked()
        .insert(Region::new(pages, bytes, origin, context, Attach::Global));
    Ok(())
}

fn unload(managed: &Managed, call: &mut Call) -> Result {
    let origin = Origin::Variable(call.word(0));
    let mut regions = managed.regions.locked();
    let owned = regions.iter_mut().filter(|region| region.origin == origin);
    let addresses: Vec<_> = owned.map(|region| region.pages.view).collect();
    for address in addresses {
        regions.remove(address);
    }
    drop(regions);
    call.proceed()
}
