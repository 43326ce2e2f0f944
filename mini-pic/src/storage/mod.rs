//! Dumps, checkpoints and the energy history.
//!
//! A few ranks, the aggregators, gather the others' data and write their parts of one file. That
//! file is a draft until every part is on disk, and then takes its name in one step.

mod aggregation;
mod checkpoint;
mod disk;
mod hdf5;
mod history;
mod openpmd;
mod overwrite;
mod shared_file;

pub use aggregation::{Aggregation, Gathered};
pub use checkpoint::{Checkpoint, Milestone};
pub use disk::Disk;
pub use history::History;
pub use openpmd::Series;
pub use overwrite::refuse_to_overwrite;

const _: () = assert!(
    cfg!(target_endian = "little"),
    "files hold numbers as they lie in memory"
);
