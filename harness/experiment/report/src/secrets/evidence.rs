//! Finds every text in a trial and in its verdict.
//!
//! Each struct's fields are all listed, so that the compiler asks about a new one.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use serde_json::Value;
use shakedown_evidence::*;
use shakedown_faults::Fault;
use shakedown_judge::Verdict;

use super::Secrets;

/// A content is read in blocks of whole lines, or of this size where a line is longer.
const BLOCK: u64 = 1 << 20;

/// One pass over some evidence.
pub struct Pass<'a> {
    secrets: &'a Secrets,
    /// Without one, streams and files are left as they are.
    spool: Option<Spool>,
    pub has_changed: bool,
    pub error: Option<io::Error>,
}

pub trait Mask {
    fn mask(&mut self, pass: &mut Pass);
}

impl<'a> Pass<'a> {
    pub fn new(secrets: &'a Secrets, with_contents: bool) -> Self {
        let spool = with_contents.then(|| Spool::new(std::env::temp_dir()));
        Self {
            secrets,
            spool,
            has_changed: false,
            error: None,
        }
    }

    fn set(&mut self, text: &mut String, masked: String) {
        self.has_changed |= *text != masked;
        *text = masked;
    }
}

/// The fields after the semicolon hold no text of the user's or the program's.
macro_rules! fields {
    ($($name:ident { $($text:ident),*; $($other:ident),* })*) => {$(
        impl Mask for $name {
            fn mask(&mut self, pass: &mut Pass) {
                let Self { $($text,)* $($other: _,)* } = self;
                $($text.mask(pass);)*
            }
        }
    )*};
}

fields! {
    Trial { subject, expectation, faults, obstacle, runs; }
    Applied { fault; rehearsed_hits, hazards }
    Obstacle { reason, trace; outcome }
    Run { trace, stdout, stderr, files, removed, declared; serial, folder, ancestry }
    Item { label, content; }
    Evidence {
        processes, lines, faults, gaps, diagnostics, changes;
        end, duration, timed_out, lines_truncated, words_lost, streams_truncated, peak_memory,
        memory_at_loads, peaks_in_loader, devices, gpu_work
    }
    Process { name, arguments; id, parent, role, shell, reads_a_pipe, rank, card, end, ended_at, ended_by, crash, stuck }
    Line { text; process, stream, voice, redirected, at }
    Encounters { first_hit, first_notice, sites; hits, notices, inquiries }
    Encounter { object; process, at, call, backtrace }
    Site { object; call, rank, nth_of_fault, nth_of_call, backtrace }
    Gap { what; tolerable }
    Verdict { reason, line, culprit, place, result, notes, unmet; outcome, habit }
}

impl Mask for Subject {
    fn mask(&mut self, pass: &mut Pass) {
        let Self {
            name,
            command,
            program,
            replay,
            file,
            about,
            source,
            tags,
            variables: _,
            gpu: _,
            card: _,
            place: _,
            is_guess: _,
            seconds: _,
            kept: _,
        } = self;
        [name, command, program]
            .into_iter()
            .chain(tags)
            .for_each(|text| text.mask(pass));
        [file, about, source]
            .into_iter()
            .for_each(|text| text.mask(pass));
        *replay = pass.secrets.words(replay);
    }
}

impl Mask for Expectation {
    fn mask(&mut self, pass: &mut Pass) {
        let Self {
            message,
            matches,
            absent,
            result,
            then,
            caveat,
            outcomes: _,
            known: _,
            exit_ok: _,
            raises: _,
            has_under_test: _,
            signal: _,
            within: _,
            resumes: _,
            skips_kernels: _,
        } = self;
        [message, absent]
            .into_iter()
            .for_each(|texts| texts.mask(pass));
        [then, caveat].into_iter().for_each(|text| text.mask(pass));
        for pattern in result
            .iter_mut()
            .flat_map(|it| &mut it.lines)
            .chain(matches)
        {
            pass.set(pattern, pass.secrets.pattern(pattern));
        }
    }
}

impl<R: Mask> Mask for Runs<R> {
    fn mask(&mut self, pass: &mut Pass) {
        let Self {
            controls,
            faulted,
            then,
            restart,
            control_restarts,
        } = self;
        let runs = controls
            .iter_mut()
            .chain(faulted)
            .chain(then)
            .chain(restart);
        runs.chain(control_restarts).for_each(|run| run.mask(pass));
    }
}

impl Mask for File {
    fn mask(&mut self, pass: &mut Pass) {
        let Self {
            content,
            replaced,
            is_log: _,
            is_copy: _,
        } = self;
        let size = content.size;
        content.mask(pass);
        // A file that is shorter by its secrets must not look cut.
        *replaced = replaced.map(|before| (before + content.size).saturating_sub(size));
    }
}

impl Mask for Change {
    fn mask(&mut self, _: &mut Pass) {
        let Self {
            writer: _,
            refused: _,
            cut: _,
            destroyed: _,
            is_late: _,
            writes: _,
        } = self;
    }
}

impl Mask for Fault {
    fn mask(&mut self, pass: &mut Pass) {
        let mut options = serde_json::to_value(&*self).unwrap_or_default();
        options.mask(pass);
        // This fails only where a secret is one of the catalogue's own words.
        if let Ok(masked) = serde_json::from_value(options) {
            *self = masked;
        }
    }
}

impl Mask for Value {
    fn mask(&mut self, pass: &mut Pass) {
        match self {
            Self::String(text) => text.mask(pass),
            Self::Array(items) => items.mask(pass),
            Self::Object(fields) => fields.values_mut().for_each(|value| value.mask(pass)),
            Self::Null | Self::Bool(_) | Self::Number(_) => {}
        }
    }
}

impl Mask for String {
    fn mask(&mut self, pass: &mut Pass) {
        pass.set(self, pass.secrets.text(self));
    }
}

impl Mask for Content {
    fn mask(&mut self, pass: &mut Pass) {
        let Some(spool) = &mut pass.spool else { return };
        // Most hold no secret, and need no copy.
        let copy = copy_masked(self, pass.secrets, &mut io::sink()).and_then(|differs| {
            differs
                .then(|| copy_masked(self, pass.secrets, spool))
                .transpose()
        });
        match copy {
            Ok(None) => {}
            Ok(Some(_)) => (*self, pass.has_changed) = (spool.finish(), true),
            Err(error) => (*self, pass.error) = (Self::default(), Some(error)),
        }
    }
}

/// Returns whether the copy differs.
fn copy_masked(content: &Content, secrets: &Secrets, copy: &mut impl Write) -> io::Result<bool> {
    let (mut reader, is_text) = (content.reader(), content.is_text()?);
    let (mut block, mut differs) = (Vec::new(), false);
    loop {
        reader.by_ref().take(BLOCK).read_to_end(&mut block)?;
        let is_last = reader.fill_buf()?.is_empty();
        let (masked, used) = secrets.block(&block, is_text, is_last);
        differs |= *masked != block[..used];
        copy.write_all(&masked)?;
        if is_last {
            return Ok(differs);
        }
        block.drain(..used);
    }
}

impl<T: Mask> Mask for Vec<T> {
    fn mask(&mut self, pass: &mut Pass) {
        self.iter_mut().for_each(|item| item.mask(pass));
    }
}

impl<T: Mask> Mask for Option<T> {
    fn mask(&mut self, pass: &mut Pass) {
        self.iter_mut().for_each(|item| item.mask(pass));
    }
}

impl<T: Mask> Mask for Box<T> {
    fn mask(&mut self, pass: &mut Pass) {
        T::mask(self, pass);
    }
}

impl<T: Mask + Clone> Mask for Arc<T> {
    fn mask(&mut self, pass: &mut Pass) {
        Self::make_mut(self).mask(pass);
    }
}

impl<T: Mask> Mask for Result<T, String> {
    fn mask(&mut self, pass: &mut Pass) {
        match self {
            Ok(value) => value.mask(pass),
            Err(why) => why.mask(pass),
        }
    }
}

impl<T: Mask> Mask for BTreeMap<String, T> {
    fn mask(&mut self, pass: &mut Pass) {
        for (mut name, mut value) in std::mem::take(self) {
            name.mask(pass);
            value.mask(pass);
            self.insert(name, value);
        }
    }
}

impl Mask for BTreeSet<String> {
    fn mask(&mut self, pass: &mut Pass) {
        let mut names = Vec::from_iter(std::mem::take(self));
        names.mask(pass);
        self.extend(names);
    }
}
