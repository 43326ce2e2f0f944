//! A CUDA driver library for virtual devices that execute PTX on the CPU. It knows no fault.
//!
//! [`api`] holds the entry points, which check arguments and turn handles into objects. Beneath
//! it, a [`context`] owns [`memory`], loaded [`code`] and [`stream`]s of work, and [`launch`]
//! joins a kernel to them. [`host`] keeps all this out of the program's own memory account.

mod api;
mod code;
mod config;
mod context;
mod device;
mod driver;
mod event;
mod handles;
mod host;
mod launch;
mod memory;
mod stream;

use api::{enter, missing};
use shakedown_cuda::report;
