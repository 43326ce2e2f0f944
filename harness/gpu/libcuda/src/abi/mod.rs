//! The exported functions, and the way from each through the hooks to the driver.

mod arguments;
mod call;
mod entry;
mod exports;

pub use arguments::Arguments;
pub(crate) use arguments::match_call;
pub use call::Call;
pub use entry::Entry;
