//! What GitHub Actions shows beside a job's log.

mod annotations;
mod job_summary;

pub use annotations::annotations;
pub use job_summary::{SUMMARY_LIMIT, job_summary};
