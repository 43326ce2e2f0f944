//! Parses, links and executes PTX. Knows nothing of the CUDA API, and no kernel by name.
//!
//! ```text
//! text ─ parse ─► Unit ─ link ─► Program ─ place ─► Module ─► Kernel ─ launch
//! ```
//!
//! Parsing reads declarations only. At its first use a function is lowered to a few kinds of
//! operation (`lower`), tidied and given registers (`compile`), and kept (`code`). The executor
//! (`exec`) runs each operation for up to four warps at once, with the vector loops of `alu`.

mod alu;
mod code;
mod compile;
mod device;
mod error;
mod exec;
mod lanes;
mod link;
mod lower;
mod module;
mod registers;
mod syntax;
mod texture;
mod trap;
mod window;

pub use device::{Device, Launch, RESERVED, Region};
pub use error::Error;
pub use link::{Program, Variable, VariableKind, link};
pub use lower::instructions;
pub use module::{Kernel, Module, Resources};
pub use syntax::{Parameter, Unit, parse};
pub use texture::{AddressMode, Conversion, Sampler, Texture};
pub use trap::{Access, SourceLine, Space, Trap, TrapKind};
