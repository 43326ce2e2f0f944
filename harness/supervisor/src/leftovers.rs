//! Removes the shared-memory files that an MPI library leaves behind when it is killed.

use std::fs;
use std::path::PathBuf;

use crate::calls::{Call, State};

/// Only these are removed: any other file there may be the program's result.
const PREFIXES: &[&str] = &[
    "/dev/shm/mpich_shar_tmp",
    "/dev/shm/mpich_shm",
    "/dev/shm/open_mpi.",
    "/dev/shm/osc_rdma.",
    "/dev/shm/osc_sm.",
    "/dev/shm/psm2_shm.",
    "/dev/shm/sm_segment.",
    "/dev/shm/ucx_shm_posix_",
    "/dev/shm/vader_segment.",
];

/// Removes them when dropped.
#[derive(Default)]
pub struct Leftovers(Vec<PathBuf>);

impl Leftovers {
    pub fn on_call(&mut self, call: &Call<'_>) {
        if call.open_flags() & libc::O_CREAT != 0
            && let Some(path) = call.written_path().and_then(|path| path.to_str())
            && PREFIXES.iter().any(|prefix| path.starts_with(prefix))
            && call
                .target()
                .is_some_and(|file| matches!(file.state, State::Absent))
        {
            self.0.push(path.into());
        }
    }
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        for path in &self.0 {
            // Most are gone already, removed by their owner.
            let _ = fs::remove_file(path);
        }
    }
}
