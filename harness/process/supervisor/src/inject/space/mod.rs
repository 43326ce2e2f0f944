//! A disk that fills up, or a quota that runs out.
//!
//! Models a short write and then the errno, from every call that stores data or reserves room,
//! with the free bytes shared by all ranks. Overwriting and holes cost nothing. Truncating a
//! file frees its room, and so does deleting it, once nobody has it open. A file of the
//! user's frees none, since the original stays. `statvfs` agrees, which is a notice.
//!
//! Does not model blocks, inodes or the room that folders take, so empty files can always be
//! made. Nor does it model stores to a shared mapping, or an error that waits until `close`.

mod extents;
mod ledger;
mod limit;
mod store;

pub use limit::LimitSpace;
