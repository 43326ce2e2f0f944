//! The faults. To add one, add a row to a group's table and a line to `tests/phrases.tsv`.

mod files;
mod gpu;
mod job;
pub(crate) mod phrases;
mod software;

use crate::Definition;

/// Every fault, the host's first.
pub fn catalogue() -> impl Iterator<Item = &'static Definition> {
    [
        files::FAULTS,
        software::FAULTS,
        job::HOST,
        gpu::start::FAULTS,
        gpu::work::FAULTS,
        job::MPI,
    ]
    .into_iter()
    .flatten()
}

pub fn find(name: &str) -> Option<&'static Definition> {
    catalogue().find(|definition| definition.name == name)
}
