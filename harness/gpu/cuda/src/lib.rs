//! CUDA's binary interface, as the libraries that stand in for NVIDIA's need it.
//!
//! `table.rs` has a row for each of the driver's calls and codes. A library expands the rows into
//! its exports or imports with [`driver_calls`], so the compiler holds each to its signature.

#[macro_use]
mod table;

mod calls;
mod cancellation;
pub mod cubin;
mod driver;
pub mod fatbin;
pub mod hollow;
mod lock;
pub mod machine;
mod pointers;
pub mod purpose;
pub mod report;
pub mod routine;
mod segments;
mod status;
pub mod types;

pub use calls::{Id, Kind, Needs, SIGNATURES, Signature, signatures_of};
pub use cancellation::Cancellation;
pub use driver::Driver;
pub use lock::Lock;
pub use pointers::{Handle, In, Out, Text, fetch};
pub use segments::{SegmentHeap, Segments};
pub use status::{CODES, Code, Result, Status, require};
