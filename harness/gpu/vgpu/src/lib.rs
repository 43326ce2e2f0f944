//! A CUDA driver library for virtual devices that execute PTX on the CPU. It knows no fault.
//!
//! [`exports`] leads each call to [`api`], which checks arguments and turns handles into objects.
//! Beneath it, a [`context`] owns [`memory`], loaded [`code`] and [`stream`]s of work, and
//! [`launch`] joins a kernel to them. [`host`] keeps all this out of the program's memory account.

mod api;
mod code;
mod config;
mod context;
mod device;
mod driver;
mod event;
mod exports;
mod graph;
mod handles;
mod host;
mod launch;
mod memory;
mod routine;
mod stream;

use shakedown_cuda::report;
