//! `__managed__` variables, which the driver allocates itself.
//!
//! They can be fenced where each has shared host pages of its own, as on the virtual GPU. On
//! NVIDIA's driver they are real managed memory, so code that declares one is refused.

use std::fs;
use std::sync::LazyLock;

use shakedown_cuda::{Handle, Kind, Lock, Out, Result, Signature, Status};

use super::Managed;
use super::pages::{PAGE, Pages};
use super::regions::{Attach, Origin, Region};
use crate::abi::{Call, match_call};
use crate::image::Image;
use crate::layer::{self, Hook, hooks};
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

pub fn hook(managed: &'static Managed, signature: &Signature) -> Option<Hook> {
    if signature.kind == Kind::LoadCode {
        return layer::hook(load);
    }
    hooks!(signature, |call| {
        cuModuleGetGlobal_v2: { dptr, hmod } => adopt(managed, call, dptr, hmod),
        cuLibraryGetGlobal | cuLibraryGetManaged: { dptr, library }
            => adopt(managed, call, dptr, library),
        cuModuleUnload: { hmod } => unload(managed, call, hmod),
        cuLibraryUnload: { library } => unload(managed, call, library),
    })
}

fn refuse() -> Result {
    let what = "__managed__ variables on this driver, which keeps them in real managed memory: use --gpu virtual";
    fault::unsupported(what.into());
    Err(Status::NOT_SUPPORTED)
}

fn load(call: &Call) -> Result {
    if let Ok(capability) = driver::capability()
        && *ON_HARDWARE
        && Image::loaded_by(call).is_some_and(|image| image.has_managed_variables(capability))
    {
        return refuse();
    }
    call.proceed()
}

/// The host cannot touch a variable before it has asked for the address.
fn adopt(managed: &Managed, call: &Call, address: Out<u64>, owner: Handle) -> Result {
    // The size is needed here even if the program declines it.
    let (mut own_size, mut arguments) = (0, *call.arguments);
    let size = match_call!(&mut arguments, {
        cuModuleGetGlobal_v2 | cuLibraryGetGlobal | cuLibraryGetManaged: { bytes } => bytes,
        _ => return call.proceed(),
    });
    if address.is_null() {
        return call.proceed();
    } else if size.is_null() {
        *size = (&mut own_size).into();
    }
    let size = *size;
    call.with(&arguments).proceed()?;
    let (address, bytes) = (address.get()?, size.get()? as u64);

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
    let origin = Origin::Variable(owner);
    let context = (call.signature.family == "cuModuleGetGlobal").then(driver::current_context);
    managed
        .regions
        .locked()
        .insert(Region::new(pages, bytes, origin, context, Attach::Global));
    Ok(())
}

fn unload(managed: &Managed, call: &Call, owner: Handle) -> Result {
    let origin = Origin::Variable(owner);
    let mut regions = managed.regions.locked();
    let owned = regions.iter_mut().filter(|region| region.origin == origin);
    let addresses: Vec<_> = owned.map(|region| region.pages.view).collect();
    for address in addresses {
        regions.remove(address);
    }
    drop(regions);
    call.proceed()
}
