//! The processes of a run: who started whom, in which role and rank, and how each ended.

mod member;
mod members;
mod numbering;
mod roles;

pub use member::Member;
pub use members::Tree;
