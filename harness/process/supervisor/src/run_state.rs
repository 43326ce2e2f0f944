//! The state of a run that every part of the supervisor may see and add to.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use shakedown_tracer::{Pid, Symbols, Tracer};

use crate::tree::Tree;
use crate::{Error, Job, Streams, room};
use shakedown_evidence::{Evidence, Gap, Sender};

/// The evidence keeps at most this many gaps, and as many diagnostics.
const MOST_REMARKS: usize = 100;

pub struct RunState<'a> {
    pub job: &'a Job,
    pub tracer: Tracer,
    pub tree: Tree,
    pub symbols: Symbols,
    /// The evidence so far. The processes, lines and encounters are added at the end.
    pub evidence: Evidence,
    pub started: Instant,
    /// An error of the harness's own, which ends the run.
    pub failure: Option<Error>,
}

impl RunState<'_> {
    pub fn now(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn signal(&mut self, pid: Pid, signal: i32, sender: Sender) {
        if let Some(member) = self.tree.get_mut(pid) {
            member.note_signal(signal, Some(sender));
            self.tracer.signal(pid, signal);
        }
    }

    pub fn gap(&mut self, what: String, tolerable: bool) {
        let gaps = &mut self.evidence.gaps;
        let only_tolerable = gaps.iter().all(|gap| gap.tolerable);
        if let Some(known) = gaps.iter_mut().find(|gap| gap.what == what) {
            known.tolerable &= tolerable;
        } else if gaps.len() < MOST_REMARKS || (only_tolerable && !tolerable) {
            gaps.push(Gap { what, tolerable });
        }
    }

    /// A process has made itself unreadable, so `missed` may have gone unseen.
    pub fn unreadable(&mut self, pid: Pid, missed: &str, tolerable: bool) {
        let name = self.tree.get(pid).map_or("", |member| &member.record.name);
        let what = format!(
            "cannot read {missed} of {name}, which is not dumpable: make its file readable, or \
             keep it from calling prctl(PR_SET_DUMPABLE, 0)"
        );
        self.gap(what, tolerable);
    }

    /// Ends a captured run if the disk under it is full.
    pub fn check_room(&mut self) {
        if matches!(self.job.streams, Streams::Capture { .. })
            && let Err(error) = room::check(&self.job.scratch)
        {
            self.failure = Some(error);
        }
    }

    pub fn diagnose(&mut self, text: String) {
        let known = &mut self.evidence.diagnostics;
        if known.len() < MOST_REMARKS && !known.contains(&text) {
            known.push(text);
        }
    }

    /// Makes up a file for the program to read. An earlier version that it has open stays as it
    /// was.
    pub fn make_file(
        &mut self,
        name: impl AsRef<Path>,
        contents: impl AsRef<[u8]>,
    ) -> Option<PathBuf> {
        let path = self.job.scratch.join(name);
        let draft = self.job.scratch.join("draft");
        let made = fs::create_dir_all(path.parent()?)
            .and_then(|()| fs::write(&draft, contents))
            .and_then(|()| fs::rename(&draft, &path));
        match made.map_err(Error::writing(&path)) {
            Ok(()) => return Some(path),
            Err(error) => self.failure = Some(error),
        }
        None
    }
}
