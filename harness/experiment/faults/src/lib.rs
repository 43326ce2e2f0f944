//! Every fault, defined once.
//!
//! A [`Definition`] is a file of the [`catalogue`]: a fault's options, the [`Effect`]s that it has,
//! the words that name its cause, its remedy, how `explain` reproduces it and when `audit` tries
//! it. A [`Fault`] is a definition with values for its options. Injectors see only effects.

mod candidate;
mod catalogue;
pub mod cuda;
mod definition;
mod effect;
mod fault;
mod from_log;
mod healthy_run;
mod option;
mod race;
mod resource;
mod syscall;
pub mod units;
pub mod words;

pub use candidate::Candidate;
pub use catalogue::{catalogue, find};
pub use definition::{Definition, Group, Timing};
pub use effect::{Effect, Hazard, Injection, MemoryMeasure, Schedule, Traits, When};
pub use fault::{Baseline, Fault, Setting};
pub use from_log::FromLog;
pub use healthy_run::HealthyRun;
pub use option::{Kind, OptionSpec, Presence, Value, signal_name};
pub use race::{Order, Plan, Race};
pub use resource::Resource;
pub use syscall::calls_named;
pub use words::{Code, Family, Matcher, Sign, Weight, Words};

/// The variable that tells a command which device to use.
pub const DEVICE_ORDINAL: &str = "DEVICE_ORDINAL";

/// The variable that holds the number of ranks.
pub const RANKS: &str = "RANKS";
