//! The variables in which launchers tell a rank its number.
//!
//! A process inherits those of every launcher around it, as a shell from `srun --pty` does. So a
//! number counts only in the process that is first given it.

use std::ffi::OsStr;

use crate::Job;

/// The variable that holds a rank's number, and the one that holds the count of ranks. Of two
/// launchers that are used together, the inner one comes first.
const NUMBERINGS: [(&str, Option<&str>); 9] = [
    (TORCHRUN_RANK, Some("WORLD_SIZE")),
    ("OMPI_COMM_WORLD_RANK", Some("OMPI_COMM_WORLD_SIZE")),
    ("PMI_RANK", Some("PMI_SIZE")),
    ("MV2_COMM_WORLD_RANK", Some("MV2_COMM_WORLD_SIZE")),
    ("FLUX_TASK_RANK", Some("FLUX_JOB_SIZE")),
    ("PALS_RANKID", None),
    ("ALPS_APP_PE", None),
    ("PMIX_RANK", None),
    (SLURM_RANK, Some("SLURM_STEP_NUM_TASKS")),
];

const TORCHRUN_RANK: &str = "RANK";
const SLURM_RANK: &str = "SLURM_PROCID";

/// The numbers in one process's environment.
#[derive(Clone, Copy, Default)]
pub struct Numbers {
    places: [Option<Place>; NUMBERINGS.len()],
    is_torchruns: bool,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub rank: u32,
    pub ranks: Option<u32>,
}

impl Numbers {
    pub fn read<'a>(variable: impl Fn(&str) -> Option<&'a OsStr>) -> Self {
        let number = |name| variable(name)?.to_str()?.parse().ok();
        let place = |(rank, ranks): (_, Option<_>)| {
            Some(Place {
                rank: number(rank)?,
                ranks: ranks.and_then(number),
            })
        };
        Self {
            places: NUMBERINGS.map(place),
            is_torchruns: variable("TORCHELASTIC_RUN_ID").is_some(),
        }
    }

    /// The place that a process has been given, if it had these numbers `before`.
    pub fn new_since(&self, before: &Self, by_a_launcher: bool) -> Option<Place> {
        let rank = |numbers: &Self, at: usize| numbers.places[at].map(|place| place.rank);
        let new = |at: usize| self.places[at].filter(|_| rank(self, at) != rank(before, at));
        // `RANK` is so common a name that it needs a sign of who set it.
        let plain = new(0).filter(|_| self.is_torchruns || by_a_launcher);
        let first = plain.filter(|_| self.is_torchruns);
        first.or((1..NUMBERINGS.len()).find_map(new)).or(plain)
    }
}

/// The variables that a launcher must start without, or its rank of the same number would look as
/// if it had been given none. Those that it does not set itself stay, for its ranks to inherit.
pub fn stale_numbers(is_torchrun: bool) -> impl Iterator<Item = &'static str> {
    let names = NUMBERINGS.into_iter().map(|(name, _)| name);
    names.filter(move |&name| name != SLURM_RANK && (name == TORCHRUN_RANK) == is_torchrun)
}

impl Job {
    /// Readies the job for a launcher that is not traced.
    pub fn drop_stale_numbers(&mut self) {
        for name in stale_numbers(false) {
            self.env.remove(OsStr::new(name));
        }
    }
}

#[test]
fn the_manual_lists_every_rank_variable() {
    let manual = std::fs::read_to_string(testkit::root().join("docs/tracing.md")).unwrap();
    for (name, _) in NUMBERINGS {
        assert!(manual.contains(&format!("`{name}`")), "{name} is missing");
    }
}
