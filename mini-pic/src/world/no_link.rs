//! A build without MPI, in which no link can exist.

use mini_common::{Error, Result};

pub enum Link {}

impl Link {
    pub fn start(_: Option<u32>) -> Result<Self> {
        Err(Error::new(
            "an MPI launcher started this mini-pic, which was built without MPI",
            "start it directly, or build it with the feature `mpi`",
        ))
    }

    pub fn placement(&self) -> (usize, Vec<usize>) {
        match *self {}
    }

    pub fn min(&self, _: usize) -> usize {
        match *self {}
    }

    pub fn all_gather(&self, _: &[u8], _: &mut [u8]) {
        match *self {}
    }

    pub fn shift(&self, _: &[u8], _: usize, _: &mut [u8], _: usize) {
        match *self {}
    }

    pub fn send(&self, _: &[u8], _: usize) {
        match *self {}
    }

    pub fn receive(&self, _: &mut [u8], _: usize) {
        match *self {}
    }
}
