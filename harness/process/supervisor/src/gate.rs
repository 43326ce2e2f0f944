//! One fault's schedule: has it begun, in which ranks, and for which of the calls that reach it.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use glob::{MatchOptions, Pattern};
use regex::Regex;
use shakedown_faults::{Schedule, When};
use shakedown_tracer::CodeAddress;

use crate::Error;
use crate::calls::canonical;
use crate::sites::Sites;
use shakedown_evidence::{Encounters, Frame};

pub struct Gate {
    schedule: Schedule,
    /// What has yet to happen before the fault begins.
    awaited: Option<Trigger>,
    /// How many calls have reached the fault, by rank.
    reached: HashMap<u32, u64>,
    pub encounters: Encounters,
    pub first_hit_walk: Vec<CodeAddress>,
    /// The call sites that reached the fault, if the job surveys it.
    pub sites: Option<Sites>,
}

enum Trigger {
    Line(Regex),
    Path(Pattern),
    Time(Duration),
}

/// Something that may begin a fault.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Printed(&'a str),
    Created(&'a Path),
    Elapsed(Duration),
}

impl Gate {
    pub fn new(schedule: &Schedule) -> Result<Self, Error> {
        let invalid = |error: &dyn std::fmt::Display| Error::Invalid(format!("`when`: {error}"));
        let awaited = match &schedule.when {
            None => None,
            Some(When::Time(time)) => Some(Trigger::Time(*time)),
            Some(When::Line(line)) => {
                Some(Trigger::Line(Regex::new(line).map_err(|e| invalid(&e))?))
            }
            Some(When::Path(glob)) => {
                let glob = canonical(Path::new(glob));
                let glob = Pattern::new(&glob.to_string_lossy());
                Some(Trigger::Path(glob.map_err(|e| invalid(&e))?))
            }
        };
        Ok(Self {
            schedule: schedule.clone(),
            awaited,
            reached: HashMap::new(),
            encounters: Encounters::default(),
            first_hit_walk: Vec::new(),
            sites: None,
        })
    }

    /// Returns whether the fault begins with this occasion.
    pub fn observe(&mut self, occasion: Occasion<'_>) -> bool {
        let within_folders = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let fired = self.awaited.take_if(|trigger| match (trigger, occasion) {
            (Trigger::Line(line), Occasion::Printed(text)) => line.is_match(text),
            (Trigger::Path(glob), Occasion::Created(path)) => {
                glob.matches_path_with(path, within_folders)
            }
            (Trigger::Time(time), Occasion::Elapsed(now)) => now >= *time,
            _ => false,
        });
        fired.is_some()
    }

    /// Begins the fault, because what it awaited has happened in another rank.
    pub fn begin(&mut self) {
        self.awaited = None;
    }

    /// The encounters, with the first hit's backtrace.
    pub fn named(&self, name: &mut impl FnMut(&[CodeAddress]) -> Vec<Frame>) -> Encounters {
        let mut encounters = self.encounters.clone();
        if let Some(hit) = &mut encounters.first_hit {
            hit.backtrace = name(&self.first_hit_walk);
        }
        encounters
    }

    pub fn awaits_line(&self) -> bool {
        matches!(self.awaited, Some(Trigger::Line(_)))
    }

    pub fn awaits_path(&self) -> bool {
        matches!(self.awaited, Some(Trigger::Path(_)))
    }

    pub fn awaited_time(&self) -> Option<Duration> {
        match self.awaited {
            Some(Trigger::Time(time)) => Some(time),
            _ => None,
        }
    }

    pub fn covers(&self, rank: u32) -> bool {
        self.schedule
            .ranks
            .as_ref()
            .is_none_or(|ranks| ranks.contains(&rank))
    }

    /// Whether the fault has begun in this rank, and has not used up its `times`.
    pub fn is_open(&self, rank: u32) -> bool {
        let struck = self.reached(rank).saturating_sub(self.spared());
        let spent = self.schedule.times.is_some_and(|times| struck >= times);
        self.awaited.is_none() && self.covers(rank) && !spent
    }

    /// Whether the next call to reach the fault would be struck.
    pub fn is_due(&self, rank: u32) -> bool {
        self.is_open(rank) && self.reached(rank) >= self.spared()
    }

    /// Whether the fault is due, and has either struck or had a moment of its own to begin at.
    pub fn has_happened(&self, rank: u32) -> bool {
        self.is_due(rank) && (self.schedule.when.is_some() || self.reached(rank) > self.spared())
    }

    /// Counts a call that reached the fault, and returns whether it is struck.
    pub fn admit(&mut self, rank: u32) -> bool {
        let due = self.is_due(rank);
        if self.is_open(rank) {
            *self.reached.entry(rank).or_default() += 1;
        }
        due
    }

    fn reached(&self, rank: u32) -> u64 {
        self.reached.get(&rank).copied().unwrap_or(0)
    }

    fn spared(&self) -> u64 {
        self.schedule.nth.map_or(0, |nth| nth.saturating_sub(1))
    }
}
