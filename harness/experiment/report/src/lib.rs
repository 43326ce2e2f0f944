//! Results, and the forms in which they are shown. Nothing here judges a program.

pub mod audit;
pub mod github;
mod grid;
pub mod html;
pub mod json;
pub mod junit;
mod model;
mod output;
mod own_code;
mod recognise;
pub mod secrets;
mod summary;
pub mod terminal;

use shakedown_scenario::{self as scenario, text, yaml};

pub use model::{FaultReport, Frame, Report, Status, frames};
pub use own_code::own_frame;
pub use recognise::is_replaceable;
pub use summary::Summary;
