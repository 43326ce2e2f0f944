//! How language runtimes report an error that the program did not handle.

use std::collections::BTreeMap;
use std::mem::take;

use shakedown_evidence::{Sender, Voice};

use crate::ending::{programs, steps};
use crate::rules::Case;
use crate::speech::Said;
use crate::wording::Wording;

/// After this line of Rust's, the message has a line of its own.
static PANIC: Wording = Wording::new(r"thread '.*'( \(\d+\))? panicked at .*:$");

/// Rust's; gfortran's, Intel's and NVIDIA's Fortran; CPython's own, the sanitizers' and glibc's.
/// Of Perl's only the interpreter's errors, since `die` is how a script reports its own.
static BANNER: Wording = Wording::new(concat!(
    r"(?-i)thread '.*'( \(\d+\))? panicked at |^\s*(Fortran runtime|Operating system) error:",
    r"|^In file '.*', around line \d+: Error (re)?allocating|^forrtl: (severe|error) \(\d+\)",
    r"|^(FORTRAN|PGF|FIO)\w*-F-\d+|^Fatal Python error:|==\d+==\s*ERROR: \w+Sanitizer",
    r"|^(free|malloc|realloc)\(\): |^double free|stack smashing detected|: Assertion `.*' failed",
    r"|^(Can't (call method|locate object method|use an undefined value|use string) ",
    r"|Undefined subroutine |Not an? \w+ reference|Illegal (division by|modulus) zero).* line \d+",
));

/// What Go, Julia, Node.js and Lua print some way below the message.
static FOOTER: Wording =
    Wording::new(r"^goroutine \d+ \[running|^Stacktrace:$|^Node\.js v\d+|^stack traceback:$");

/// What Open MPI's signal handler, gfortran and Rust print around a death.
static NOISE: Wording = Wording::new(concat!(
    r"^\[\S+:[0-9]+\] (\*\*\* (Process received|End of error)|\[ ?[0-9]+\]|Signal|Failing at)",
    r"|^#[0-9]+ +0x|^Error termination\. Backtrace:|^note: run with `RUST_BACKTRACE",
));
static CHAIN: Wording =
    Wording::new("^During handling of the above|^The above exception was the direct");

static THREAD: Wording = Wording::new(r"^Exception in thread |thread '.*' .*panicked at ");
static WORKER: Wording = Wording::new(r"^Process \S+:$");
static RUBY: Wording = Wording::new(r"^\S.*:[0-9]+:in [`'][^']*': .* \((\w+::)*(?-i:[A-Z])\w*\)$");

pub struct Reading<'s, 'a> {
    /// The first error that was left to the runtime.
    pub uncaught: Option<Uncaught<'s, 'a>>,
    /// The exception that ended the script, even one that `raises` declares.
    pub raised: Option<Uncaught<'s, 'a>>,
    /// The lines that are the run's own words: no traceback, and no source code from one.
    pub messages: Vec<&'s Said<'a>>,
}

pub struct Uncaught<'s, 'a> {
    pub said: &'s Said<'a>,
    /// The exception's type, which `raises` could name.
    pub kind: Option<String>,
    pub place: Option<String>,
}

#[derive(Default)]
struct Writer<'s, 'a> {
    in_traceback: bool,
    is_ignored: bool,
    awaits_message: bool,
    /// A thread has died, which the process's exit code need not show.
    lost_a_thread: bool,
    /// The script caught the exception of its last traceback, and whether it has words of its own.
    is_handled: bool,
    has_words: bool,
    /// Its last new line that is not indented.
    heading: Option<&'s Said<'a>>,
    banner: Option<&'s Said<'a>>,
    place: Option<(String, String)>,
    /// The exception that got out: the last of a chain, or a group's member that `raises` lacks.
    exception: Option<(&'s Said<'a>, String)>,
}

/// Sorts the run's lines. A process that logs a traceback and carries on has not crashed, nor has
/// a script's probe, unless the script `has_failed`.
pub fn read<'s, 'a>(case: &'s Case<'a>, has_failed: bool) -> Reading<'s, 'a> {
    let (mut writers, mut messages) = (BTreeMap::<_, Writer>::new(), Vec::new());
    let is_proper = |kind: &str| {
        // A library exports its types under shorter paths than a traceback shows.
        let last = |name: &str| name.rsplit(['.', ':']).next().unwrap_or(name).to_owned();
        let bases = case.run.ancestry.get(&last(kind));
        let mut names = case.expectation.raises.iter().map(|name| last(name));
        names.any(|name| name == last(kind) || bases.is_some_and(|it| it.contains(&name)))
    };
    // A run that has said nothing new needs no pattern compiled.
    for said in case.said.iter().filter(|_| !case.new.is_empty()) {
        let writer = writers.entry(said.by.id).or_default();
        messages.extend(writer.hear(said, &is_proper).then_some(said));
    }
    let is_program = programs(&case.control.trace);
    let steps = steps(&case.run.trace, &is_program);
    let own_folder = format!("/{}/work/", case.run.folder);
    let place_of = |writer: &Writer<'_, '_>| {
        let (function, at) = writer.place.as_ref()?;
        Some(format!(
            "{function} at {}",
            at.rsplit(&own_folder).next().unwrap_or(at)
        ))
    };
    let raised = writers.values().find_map(|writer| {
        let (said, kind) = writer.exception.clone()?;
        let (kind, place) = (Some(kind), place_of(writer));
        let has_ended_it = said.is_new && !case.expectation.accepts(said.by.end);
        (has_ended_it && is_program(said.by)).then_some(Uncaught { said, kind, place })
    });
    let uncaught = writers.into_values().filter_map(|writer| {
        let place = place_of(&writer);
        let is_reported = writer.is_handled && writer.has_words;
        let (said, kind) = match writer
            .exception
            .filter(|(_, kind)| !is_reported && !is_proper(kind))
        {
            Some((said, kind)) if writer.banner.is_none() => (said, Some(kind)),
            _ => (writer.banner?, None),
        };
        let by = said.by;
        let died = !case.expectation.accepts(by.end) && by.ended_by != Some(Sender::Supervisor);
        let counts =
            writer.lost_a_thread || died && (has_failed || steps.iter().all(|it| it.id != by.id));
        (said.is_new && is_program(by) && counts).then_some(Uncaught { said, kind, place })
    });
    Reading {
        uncaught: uncaught.min_by_key(|it| it.said.line.at),
        raised,
        messages,
    }
}

impl<'s, 'a> Writer<'s, 'a> {
    /// Returns whether the line is a message.
    fn hear(&mut self, said: &'s Said<'a>, is_proper: &dyn Fn(&str) -> bool) -> bool {
        // PyTorch puts `[rank3]: ` before each line of a traceback.
        let tagged = said
            .text
            .strip_prefix("[rank")
            .and_then(|rest| rest.split_once("]: "));
        let text = tagged.map_or(&*said.text, |(_, rest)| rest);
        let kind = |text: &str| text.split(": ").next().unwrap_or(text).trim().to_owned();
        self.lost_a_thread |= said.is_new && THREAD.is_in(text) && !text.contains("main");
        // Python reports a destructor's error with a traceback, and goes on.
        if text.starts_with("Exception ignored") {
            self.is_ignored = true;
        } else if self.is_ignored {
            self.is_ignored = text.starts_with([' ', '\t']) || text.starts_with("Traceback");
        } else if text.contains("Traceback (most recent call last)") {
            let follows_a_worker = self.heading.is_some_and(|it| WORKER.is_in(&it.text));
            self.is_handled = said.line.voice == Voice::Handled && !follows_a_worker;
            self.in_traceback = true;
        } else if self.in_traceback && text.starts_with([' ', '\t', '│', '╰']) {
            // An exception group is indented to its very end, and rich draws a box around it all.
            self.place = place(text).or(self.place.take());
            let member = text
                .trim_start()
                .strip_prefix("| ")
                .filter(|it| it.starts_with(char::is_alphabetic));
            let Some(member) = member else { return false };
            let is_group = |kind: &str| kind.ends_with("ExceptionGroup");
            if self
                .exception
                .as_ref()
                .is_none_or(|(_, kind)| is_group(kind) != is_proper(kind))
            {
                self.exception = Some((said, kind(member)));
            }
            return true;
        } else if let Some(exception) = take(&mut self.in_traceback)
            .then_some(text)
            .or_else(|| named_in(text))
            .or((said.line.voice == Voice::Uncaught && self.exception.is_none()).then_some(text))
        {
            self.exception = Some((said, kind(exception)));
            return true;
        } else if let Some((line, _)) = self
            .exception
            .as_mut()
            .filter(|_| text.starts_with("  what():"))
        {
            *line = said;
            return true;
        } else if CHAIN.is_in(text) {
            self.exception = None;
        } else if take(&mut self.awaits_message) {
            self.banner = Some(said);
        } else if said.is_new && BANNER.is_in(text) {
            self.awaits_message = self.banner.is_none() && PANIC.is_in(text);
            self.banner.get_or_insert(said);
        } else if said.is_new && FOOTER.is_in(text) {
            self.banner.get_or_insert(self.heading.unwrap_or(said));
        } else if !NOISE.is_in(text) {
            self.has_words |= said.is_new;
            self.heading = Some(said)
                .filter(|it| it.is_new && text.starts_with(char::is_alphanumeric))
                .or(self.heading);
            return true;
        }
        false
    }
}

/// The exception, in the line with which C++, Java or Ruby reports one.
fn named_in(text: &str) -> Option<&str> {
    let cxx = text.strip_prefix("terminate called after throwing an instance of '");
    let java = || {
        Some(
            text.strip_prefix("Exception in thread \"")?
                .split_once("\" ")?
                .1,
        )
    };
    let ruby = || {
        text.rsplit_once('(')
            .filter(|_| RUBY.is_in(text))?
            .1
            .strip_suffix(')')
    };
    cxx.map(|it| it.trim_end_matches('\''))
        .or_else(java)
        .or_else(ruby)
}

/// The function and `file:line`, from a traceback's frame that is in no installed library.
fn place(frame: &str) -> Option<(String, String)> {
    let (file, rest) = frame.split_once("File \"")?.1.split_once("\", line ")?;
    let (line, function) = rest.split_once(", in ")?;
    let is_installed = file.contains("/lib/python") || file.starts_with("<frozen");
    (!is_installed).then(|| (function.into(), format!("{file}:{line}")))
}
