//! cuFFT for the virtual GPU. The supervisor gives a copy each of its names.
//!
//! [`api`] reads the many ways to describe a [`transform`], and keeps each in a [`plan`].

mod api;
mod missing;
mod plan;
mod status;
mod transform;
