//! Device code: from the images that programs hand over to kernels that can be launched.

mod function;
mod image;
mod join;
mod library;
mod module;

pub use function::{FUNCTIONS, Function, Profile, Tuning};
pub use image::{LoadError, Sources};
pub use library::{KERNELS, LIBRARIES, Library};
pub use module::{MODULES, Module, unload_context};
