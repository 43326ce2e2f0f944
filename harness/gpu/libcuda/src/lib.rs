//! The `libcuda.so.1` that programs load. It applies GPU faults, and always forwards to a driver:
//! whichever library the loader finds as `libshakedown-driver.so`.
//!
//! Every documented call is exported as a jump through a slot ([`abi`]). On its first use, each
//! [`layer`] is asked whether it has a hook for that call. If none has, the slot is pointed
//! straight at the driver. The layers come from the supervisor's plan: one for each of the
//! [`effects`], and one for [`managed`] memory. With no supervisor there are none.

mod abi;
mod contexts;
mod driver;
mod effects;
mod fault;
mod graphs;
mod image;
mod kernels;
mod layer;
mod lookup;
mod managed;
mod queue;
mod work;
