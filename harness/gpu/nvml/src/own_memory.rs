//! Asks the driver, if this process has started it, how much of a card the process holds.

use std::ffi::{CString, c_void};
use std::ptr::NonNull;

use shakedown_cuda::{Driver, Id, Result, Status, fetch, machine};

/// The driver beneath the fault layer, so that these questions meet no fault.
struct Loaded(NonNull<c_void>);

// SAFETY: the address is that of the signature's symbol.
unsafe impl Driver for Loaded {
    fn address(&self, id: Id) -> Result<NonNull<c_void>> {
        let symbol = CString::new(id.signature().symbol).map_err(|_| Status::NOT_FOUND)?;
        // SAFETY: the symbol is a C string, and the library is never closed.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), symbol.as_ptr()) })
            .ok_or(Status::NOT_FOUND)
    }
}

/// Returns `None` if the process has no context on the card.
pub fn on(index: u32) -> Option<u64> {
    // SAFETY: the name is a C string, and nothing is loaded. A miss must not show in the program's
    // `dlerror`.
    let library = unsafe {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        let library = libc::dlopen(c"libshakedown-driver.so".as_ptr(), flags);
        libc::dlerror();
        library
    };
    Loaded(NonNull::new(library)?).used_on(index).ok()
}

impl Loaded {
    fn used_on(&self, index: u32) -> Result<u64> {
        let id = CString::new(machine::pci_id(index)).map_err(|_| Status::NOT_FOUND)?;
        let device = fetch(|it| self.cuDeviceGetByPCIBusId(it, id.as_c_str().into()))?;
        if fetch(|it| self.cuCtxGetDevice(it)) == Ok(device) {
            return self.used_in_context();
        }
        if fetch(|active| self.cuDevicePrimaryCtxGetState(device, (&mut 0).into(), active))? == 0 {
            return Err(Status::INVALID_CONTEXT);
        }
        let context = fetch(|it| self.cuDevicePrimaryCtxRetain(it, device))?;
        let used = self.cuCtxPushCurrent_v2(context).and_then(|()| {
            let used = self.used_in_context();
            fetch(|it| self.cuCtxPopCurrent_v2(it)).and(used)
        });
        self.cuDevicePrimaryCtxRelease_v2(device).and(used)
    }

    fn used_in_context(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        self.cuMemGetInfo_v2((&mut free).into(), (&mut total).into())?;
        Ok((total - free) as u64)
    }
}
