//! Several searches in step with each other and with the GPU.
//!
//! They meet after each round of conflicts, so there are no locks, and a run repeats exactly.

use std::panic::resume_unwind;
use std::thread::{self, ScopedJoinHandle};

use mini_common::{Budget, Cannot, Result};

use crate::arena::HEADER;
use crate::exchange::Exchange;
use crate::formula::Formula;
use crate::search::{Answer, Search};

/// A thread's share beside its arena: the trail, the order and the watch lists.
const BYTES_A_VARIABLE: u64 = 160;
const BYTES_A_CLAUSE: u64 = 32;

/// How large the portfolio is.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Plan {
    /// How many searches run side by side
    #[arg(long, value_name = "N", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=32))]
    pub threads: u8,

    /// Memory that each thread claims at the start for learnt clauses; it grows if need be
    #[arg(long, value_name = "MiB", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub arena: u16,
}

impl Plan {
    /// Checks that the threads will fit in memory, and returns each one's arena in words.
    pub fn admit(&self, variables: u64, clauses: u64, literals: u64) -> Result<usize> {
        let formula = literals + HEADER as u64 * clauses;
        // The formula must not count as nearly filling the arena.
        let words = formula / 3 * 4 + (u64::from(self.arena) << 18);
        let thread = 4 * words + BYTES_A_VARIABLE * variables + BYTES_A_CLAUSE * clauses;
        let what = format_args!("the search (--threads {})", self.threads);
        Budget::detect(1)
            .require(what, thread * u64::from(self.threads))
            .map_err(|error| error.help("lower --threads or --arena, or ask for more memory"))?;
        Ok(words as usize)
    }

    pub fn searches(&self, formula: &Formula) -> Result<Vec<Search>> {
        let Formula { variables, clauses } = formula;
        let words = self.admit(
            *variables as u64,
            clauses.len() as u64,
            clauses.literals() as u64,
        )?;
        let seeds = 0..u64::from(self.threads);
        seeds
            .map(|seed| Search::new(formula, words, seed))
            .collect()
    }
}

pub fn solve(searches: &mut [Search], exchange: &mut Exchange) -> Result<Answer> {
    loop {
        searches.iter_mut().try_for_each(Search::make_room)?;
        exchange.start(searches)?;
        let answer = round(searches)?;
        // Also after an answer: a GPU that has failed should not go unnoticed.
        exchange.finish(searches)?;
        if let Some(answer) = answer {
            return Ok(answer);
        }
    }
}

/// Runs a round of every search, and returns the first one's answer among those that have one.
fn round(searches: &mut [Search]) -> Result<Option<Answer>> {
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for search in searches {
            let thread = thread::Builder::new().stack_size(256 << 10);
            threads.push(
                thread
                    .spawn_scoped(scope, || search.round())
                    .cannot("start a thread")?,
            );
        }
        let join =
            |thread: ScopedJoinHandle<_>| thread.join().unwrap_or_else(|bug| resume_unwind(bug));
        Ok(threads.into_iter().find_map(join))
    })
}
