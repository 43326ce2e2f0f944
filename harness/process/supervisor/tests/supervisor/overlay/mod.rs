//! A job with an overlay, beside a folder of the user's that it must not change.

mod programs;
mod random;
mod refusals;
mod user;
