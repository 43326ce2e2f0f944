//! Pools for stream-ordered allocation. They keep accounts, and cache nothing.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use shakedown_cuda::{Handle, Lock, Result, Status};

use crate::handles::Table;

pub static POOLS: Table<Pool> = Table::new();

pub struct Pool {
    pub handle: Handle,
    pub ordinal: i32,
    limit: u64,
    pub state: Mutex<State>,
}

pub struct State {
    pub used: u64,
    pub most_used: u64,
    pub release_threshold: u64,
    pub reuse_policies: [i32; 3],
    /// The ordinals of the devices whose kernels may use the memory.
    pub users: BTreeSet<i32>,
}

impl Pool {
    pub fn create(ordinal: i32, limit: u64) -> Arc<Self> {
        let state = Mutex::new(State {
            used: 0,
            most_used: 0,
            release_threshold: 0,
            reuse_policies: [1; 3],
            users: [ordinal].into(),
        });
        POOLS.add(|handle| Self {
            handle,
            ordinal,
            limit,
            state,
        })
    }

    pub(super) fn charge(&self, bytes: u64) -> Result {
        let mut state = self.state.locked();
        if bytes > self.limit - state.used {
            return Err(Status::OUT_OF_MEMORY);
        }
        state.used += bytes;
        state.most_used = state.most_used.max(state.used);
        Ok(())
    }

    pub(super) fn refund(&self, bytes: u64) {
        self.state.locked().used -= bytes;
    }
}
