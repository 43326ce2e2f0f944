//! The `libcuda.so.1` that programs load. It applies GPU faults, and always forwards to a driver:
//! whichever library the loader finds as `libshakedown-driver.so`.
//!
//! Every documented call is exported as a jump through a slot ([`abi`]). On its first use, each
//! [`layer`] is asked whether it has a hook for that call. If none has, the slot is pointed
//! straight at the driver. The layers come from the supervisor's plan: one for each of the
//! [`effects`], and one for [`managed`] memory. With no supervisor there are none.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("the entry points in abi/ are written for Linux on x86-64");

mod abi;
mod contexts;
mod driver;
mod effects;
mod fault;
mod image;
mod kernels;
mod layer;
mod lookup;
mod managed;
mod queue;
mod symbol;
mod work;
