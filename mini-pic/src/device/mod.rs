//! The simulation on one rank's GPU. The physics is in `kernels/`.

mod grid;
mod kernels;
mod layout;
mod particles;
mod simulation;

pub use kernels::SOURCE;
pub use layout::{COMPONENTS, Domain, GHOSTS, Loose, PARTICLE_BYTES, Start};
pub use simulation::{Energies, Simulation, Snapshot};
