//! Did a message that belongs to the failure name its cause, where the user can read it?

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::io;

use shakedown_evidence::{Hazard, Outcome, Process, Role, Stream, Voice};

use crate::ending::{has_failed, is_bystander, is_tool, programs};
use crate::rules::Case;
use crate::speech::{Said, kind};
use crate::wording::{BLAME, CARRIES_ON, DOES_WITHOUT, ERROR, FATAL, WARNING, Wording};

/// How many of a log's last new lines are read.
const MOST_LOGGED: usize = 2000;

impl Case<'_> {
    /// The line that names the cause, or what the run's lines lack.
    pub fn cause(&self, messages: &[&Said]) -> io::Result<Result<String, String>> {
        let speaks = self.speakers();
        let own = Vec::from_iter(messages.iter().copied().filter(|said| speaks(said)));
        let new = Vec::from_iter((0..own.len()).filter(|&at| own[at].is_new));
        // Texts that are expected of a vague error or a crash do not make it clear.
        let wanted = match self.expectation.outcomes.contains(&Outcome::ClearError) {
            true => self.wanted()?,
            false => Vec::new(),
        };
        let mut first = None;
        for wanted in &wanted {
            // A scenario may ask for the loader's own words.
            let counts =
                |said: &&&Said| said.is_new && (speaks(said) || said.line.voice == Voice::Loader);
            let heard = messages
                .iter()
                .filter(counts)
                .find(|said| wanted.is_in(&said.text));
            let line = match heard {
                Some(said) if self.reached_the_user(said)? => Some(said.text.to_string()),
                _ => self
                    .logs()?
                    .into_iter()
                    .flatten()
                    .find(|line| wanted.is_in(line)),
            };
            match line {
                Some(line) => _ = first.get_or_insert(line),
                None => return Ok(Err(format!("no new line of its own {wanted}"))),
            }
        }
        if let Some(line) = first {
            return Ok(Ok(line));
        }
        let mut lack = match new.is_empty() {
            true => "the program itself said nothing new",
            false => "no line of its own names the cause",
        };
        for writer in BTreeSet::from_iter(new.iter().map(|&at| own[at].by.id)) {
            let places = Vec::from_iter(new.iter().copied().filter(|&at| own[at].by.id == writer));
            for at in self.causes_in(&Vec::from_iter(places.iter().map(|&at| own[at].prose()))) {
                let (said, later) = (own[places[at]], &own[places[at] + 1..]);
                // Standard output may be flushed at the exit, long after it was printed.
                let progress = later.iter().position(|it| !it.is_new && it.by.id == writer);
                let went_on = progress.is_some_and(|at| later[at].line.stream == said.line.stream);
                let news = |from: usize| {
                    later[from..]
                        .iter()
                        .filter(|it| it.is_new)
                        .map(|it| &*it.text)
                };
                let is_overtaken = progress.is_some_and(|at| {
                    news(at).any(|line| self.blames_another(line) || fails_anew(&said.text, line))
                });
                if is_overtaken || self.was_survived(&said.text, went_on, news(0)) {
                    lack = "only a warning that it survived names the cause";
                } else if !self.reached_the_user(said)? {
                    lack = "the line that names the cause never reached the user";
                } else {
                    return Ok(Ok(said.text.to_string()));
                }
            }
        }
        for log in self.logs()? {
            let lines = Vec::from_iter(log.iter().map(String::as_str));
            let is_last_word =
                |&at: &usize| !self.was_survived(lines[at], false, lines[at + 1..].iter().copied());
            if let Some(at) = self.causes_in(&lines).find(is_last_word) {
                return Ok(Ok(lines[at].into()));
            }
        }
        Ok(Err(lack.into()))
    }

    /// The line to show where none names the cause.
    pub fn nearest(&self, messages: &[&Said]) -> Option<String> {
        let is_worded = |it: &&&Said| {
            let is_data = it.line.redirected
                && it.line.stream == Stream::Stdout
                && (it.by.shell || is_tool(it.by));
            it.is_new && !is_data && it.text.contains(char::is_alphabetic)
        };
        let own = messages
            .iter()
            .filter(is_worded)
            .filter(|it| it.by.role == Role::Program && !is_bystander(it.by));
        let telling = own
            .clone()
            .find(|it| self.words.iter().any(|words| words.mentions(&it.text)));
        let said = telling
            .or(own.clone().find(|it| ERROR.is_in(&it.text)))
            .or(own.clone().next_back());
        said.map(|said| said.text.to_string())
    }

    fn causes_in<'s>(&'s self, lines: &'s [&str]) -> impl Iterator<Item = usize> + 's {
        let next = move |from: usize| {
            Some(
                from + self
                    .words
                    .iter()
                    .filter_map(|it| it.cause_in(&lines[from..]))
                    .min()?,
            )
        };
        std::iter::successors(next(0), move |&at| next(at + 1)).take(100)
    }

    fn was_survived<'t>(
        &self,
        line: &str,
        went_on: bool,
        mut later: impl Iterator<Item = &'t str>,
    ) -> bool {
        !FATAL.is_in(line)
            && (CARRIES_ON.is_in(line)
                || (WARNING.is_in(line) || DOES_WITHOUT.is_in(line))
                    && (went_on || later.any(|it| self.blames_another(it))))
    }

    fn blames_another(&self, line: &str) -> bool {
        ERROR.is_in(line) && BLAME.is_in(line) && !self.words.iter().any(|it| it.mentions(line))
    }

    /// Whether a process failed, or works for one that did: as its fork, or as a rank of its job.
    fn is_in_the_failure(&self, process: &Process) -> bool {
        let trace = &self.run.trace;
        let mut line = std::iter::successors(Some(process), |it| {
            trace.process(it.parent?).filter(|up| up.name == it.name)
        });
        process.rank.is_some()
            || line.any(|it| !self.expectation.accepts(it.end) || it.ended_by.is_some())
    }

    /// The test of whether a line belongs to the failure.
    fn speakers(&self) -> impl Fn(&Said) -> bool {
        static NOT_FOUND: Wording = Wording::new(
            r"^\+|: (command )?not found(: \S+)?$|: line \d+: \S+: No such file or directory$",
        );
        let is_program = programs(&self.control.trace);
        let programs = self
            .run
            .trace
            .processes
            .iter()
            .filter(|it| is_program(it) && !it.shell && !is_tool(it));
        let last_end = programs.map(|it| it.ended_at).max().unwrap_or_default();
        let is_script = |name: &str| {
            self.control
                .trace
                .processes
                .iter()
                .any(|it| it.shell && it.role == Role::Program && it.name == name)
        };
        let mut faults = self.faults.iter().zip(&self.run.trace.faults);
        let fails_in_mpi =
            faults.any(|(it, met)| met.notices > 0 && it.hazards.contains(&Hazard::FailsInMpi));
        move |said: &Said| match said.line.voice {
            _ if said.text.starts_with("shakedown: ") => false,
            Voice::Loader => false,
            // Open MPI 5 sends its complaints to the launcher, which prints them.
            _ if said.by.role == Role::Launcher && fails_in_mpi => true,
            // A shell speaks for a script that is itself the program, as `perror` does for one in C.
            Voice::Shell if NOT_FOUND.is_in(&said.text) => false,
            Voice::Shell if is_script(&said.by.name) => true,
            Voice::Shell if said.by.role == Role::Helper => false,
            _ if is_program(said.by) && !said.by.shell => self.is_in_the_failure(said.by),
            _ if self.expectation.has_under_test && said.by.role != Role::Program => false,
            // A script or its tool explains a failure only if no program ran on after it spoke.
            _ => {
                // The linker speaks for the compiler that failed with it.
                let trace = &self.run.trace;
                let line = std::iter::successors(Some(said.by), |it| trace.process(it.parent?));
                let mut failed = line.take_while(|it| has_failed(self.expectation, it));
                let is_failed_tool = failed
                    .find(|it| it.role == Role::Program)
                    .is_some_and(|it| it.id == said.by.id || is_tool(it));
                (said.by.shell && said.by.role != Role::Launcher || is_failed_tool)
                    && said.line.at >= last_end
            }
        }
    }

    fn reached_the_user(&self, said: &Said) -> io::Result<bool> {
        let (text, run) = (said.line.text.trim(), self.run);
        let files = run.files.values().map(|file| &file.content);
        for content in [&run.stderr, &run.stdout]
            .into_iter()
            .chain(files)
            .filter(|_| said.line.redirected)
        {
            // A very long line was kept without its middle.
            let end = end_of(text, 200);
            for line in content.lines() {
                if run.as_written(&line?).contains(end) {
                    return Ok(true);
                }
            }
        }
        Ok(!said.line.redirected)
    }

    /// The new lines of each log that the scenario names, or that a failed program wrote.
    fn logs(&self) -> io::Result<Vec<VecDeque<String>>> {
        let (run, is_program) = (self.run, programs(&self.control.trace));
        let mut logs = Vec::new();
        for (name, file) in &run.files {
            let writer = run
                .trace
                .changes
                .get(name)
                .and_then(|it| run.trace.process(it.writer));
            let is_own = writer.is_some_and(|it| is_program(it) && self.is_in_the_failure(it));
            if file.is_log || is_own && file.content.is_text()? {
                // Lines that came through a standard stream have been weighed with their writers.
                let mut known =
                    HashSet::<u64>::from_iter(self.said.iter().map(|it| kind(&it.text, run)));
                for line in self
                    .control
                    .files
                    .get(name)
                    .into_iter()
                    .flat_map(|it| it.content.lines())
                {
                    known.insert(kind(&run.as_written(&line?), run));
                }
                let mut new = VecDeque::new();
                for line in file.content.lines() {
                    let line = run.as_written(&line?);
                    // Of a very long line the end counts, as an error may follow a row of dots.
                    let line = end_of(&line, 8 << 10).to_owned();
                    new.extend(known.insert(kind(&line, run)).then_some(line));
                    new.drain(..new.len().saturating_sub(MOST_LOGGED));
                }
                logs.push(new);
            }
        }
        Ok(logs)
    }
}

/// Whether a fatal line, printed after the program had gone on from `earlier`, stands by itself.
fn fails_anew(earlier: &str, line: &str) -> bool {
    static REFERS_BACK: Wording =
        Wording::new(r"above|earlier|previous|incomplete|errors|writ|\bsav|output|\d+ of \d+");
    FATAL.is_in(line) && !FATAL.is_in(earlier) && !REFERS_BACK.is_in(line)
}

fn end_of(text: &str, bytes: usize) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(bytes))..]
}
