//! Puts a closure in a stream.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::mem::MaybeUninit;
use std::sync::Mutex;

use shakedown_cuda::report::contain;
use shakedown_cuda::routine::{Reach, Routine};
use shakedown_cuda::types::Address;
use shakedown_cuda::{Driver, Handle, Lock, Out, Result, fetch};

use crate::{Libcuda, Memory, Stopped};

/// Launches `work` as a kernel of this name. It is plain data, so a graph can keep and repeat it.
pub fn launch<W>(name: &'static str, stream: Handle, work: W) -> Result
where
    W: Fn(&Memory) -> std::result::Result<(), Stopped> + Copy + Send + 'static,
{
    let mut routine = Routine {
        mark: Routine::MARK,
        entry: enter::<W>,
        arguments: [MaybeUninit::new(0); _],
    };
    assert!(size_of::<W>() <= size_of_val(&routine.arguments) && align_of::<W>() <= 8);
    // SAFETY: it fits, as has just been checked.
    unsafe { routine.arguments.as_mut_ptr().cast::<W>().write(work) };
    submit(name, stream, &routine)
}

unsafe extern "C" fn enter<W>(routine: &Routine, reach: &Reach)
where
    W: Fn(&Memory) -> std::result::Result<(), Stopped>,
{
    // SAFETY: `launch` wrote the closure beside this function's address.
    let work = unsafe { &*routine.arguments.as_ptr().cast::<W>() };
    contain(|| {
        // The driver knows why it stopped the work.
        let _ = work(&Memory(reach));
        Ok(())
    });
}

fn submit(name: &'static str, stream: Handle, routine: &Routine) -> Result {
    let mut parameters = [&raw const *routine as Address];
    let (kernel, parameters) = (kernel(name)?, (&mut parameters).into());
    Libcuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, Out::NULL)
}

/// The kernel only gives the work a name. It traps on a driver that knows no routines.
fn kernel(name: &'static str) -> Result<Handle> {
    static KERNELS: Mutex<BTreeMap<&str, Handle>> = Mutex::new(BTreeMap::new());
    let mut kernels = KERNELS.locked();
    if let Some(&kernel) = kernels.get(name) {
        return Ok(kernel);
    }
    let size = size_of::<Routine>();
    let ptx = format!(
        ".version 6.0\n.target sm_30\n.address_size 64\n\
         .visible .entry {name}(.param .align 8 .b8 routine[{size}])\n{{\ntrap;\n}}\n\0"
    );
    let (code, keys, values) = (ptx.as_ptr() as Address, Out::NULL, Out::NULL);
    let library =
        fetch(|it| Libcuda.cuLibraryLoadData(it, code, keys, values, 0, keys, values, 0))?;
    let symbol = CString::new(name).expect("a name has no null byte");
    let kernel = fetch(|it| Libcuda.cuLibraryGetKernel(it, library, symbol.as_c_str().into()))?;
    kernels.insert(name, kernel);
    Ok(kernel)
}
