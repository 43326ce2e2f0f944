//! A disk that fills up, a quota that runs out, or a small `/dev/shm`.
//!
//! Models a short write and then the errno, from every call that stores data or reserves room,
//! and `SIGBUS` from a store to a hole in a mapped file. The free bytes are shared by all ranks.
//! Overwriting and holes cost nothing. Truncating a file frees its room, and so does deleting it,
//! once nobody has it open or mapped. A file of the user's frees none, since the original stays.
//! `statvfs` agrees, which is a notice.
//!
//! Does not model inodes, so empty files can always be made, nor an error that waits until
//! `close`. A disk counts bytes, and a folder needs one of them and takes none. io_uring is a gap.

mod aio;
mod disk;
mod extents;
mod fences;
mod ledger;
mod limit;
mod mappings;
mod store;

pub use disk::Disk;
pub use limit::LimitSpace;
pub use store::Store;
