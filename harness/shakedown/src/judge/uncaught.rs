//! How language runtimes report an error that the program did not handle.
//!
//! C++ needs nothing here: its runtime aborts.

use std::collections::HashMap;
use std::mem::take;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use shakedown_evidence::Voice;

use super::speech::Said;

/// Lines that a runtime prints. After the first of them, Rust's, the message has its own line.
const BANNERS: [&str; 10] = [
    r"thread '.*'( \(\d+\))? panicked at .*:$",
    r"thread '.*' panicked at '",
    // gfortran, then Intel's and NVIDIA's Fortran.
    r"^\s*Fortran runtime error:",
    r"^\s*Operating system error:",
    r"^In file '.*', around line \d+: Error (re)?allocating",
    r"^forrtl: (severe|error) \(\d+\)",
    r"^(FORTRAN|PGF|FIO)\w*-F-\d+",
    // CPython itself, and the sanitizers.
    r"^Fatal Python error:",
    r"==\d+==\s*ERROR: \w+Sanitizer",
    // Perl's own errors. A script's `die` is its way to report one.
    concat!(
        r"^(Can't (call method|locate object method|use an undefined value|use string) ",
        r"|Undefined subroutine |Not an? \w+ reference|Illegal (division by|modulus) zero).* line \d+",
    ),
];

/// What Go, Julia, Node.js and Lua print some way below the message.
static FOOTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^goroutine \d+ \[running|^Stacktrace:$|^Node\.js v\d+|^stack traceback:$")
        .expect("a valid pattern")
});

/// What Python puts between chained exceptions.
const CHAINS: [&str; 2] = [
    "During handling of the above exception",
    "The above exception was the direct cause",
];

/// What Open MPI's signal handler, gfortran and Rust print around a death.
static STACK_DUMP: LazyLock<Regex> = LazyLock::new(|| {
    let open_mpi =
        r"^\[\S+:[0-9]+\] (\*\*\* (Process received|End of error)|\[ ?[0-9]+\]|Signal|Failing at)";
    let others = r"^#[0-9]+ +0x|^Error termination\. Backtrace:|^note: run with `RUST_BACKTRACE";
    Regex::new(&format!("{open_mpi}|{others}")).expect("a valid pattern")
});

pub struct Reading<'s, 'a> {
    /// The first error that was left to the runtime.
    pub uncaught: Option<&'s Said<'a>>,
    /// The lines that are the program's own words: no traceback, and no source code from one.
    pub messages: Vec<&'s Said<'a>>,
}

/// Sorts the program's lines. `failed` says whether a line's writer failed: a program that logs
/// a traceback and carries on has not crashed.
pub fn read<'s, 'a>(
    lines: &'s [Said<'a>],
    raises: &[String],
    failed: impl Fn(&Said) -> bool,
) -> Reading<'s, 'a> {
    static BANNER: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(BANNERS).expect("valid patterns"));
    let mut writers: HashMap<_, Writer> = HashMap::new();
    let mut messages = Vec::new();
    for (index, said) in lines.iter().enumerate() {
        let writer = writers.entry(said.by.map(|by| by.id)).or_default();
        let text = without_rank_tag(&said.text);
        // rich, and so typer, draws a box around it.
        if text.contains("Traceback (most recent call last)") {
            writer.in_traceback = true;
        } else if writer.in_traceback && text.starts_with([' ', '\t', '│', '╰']) {
            // An exception group is indented to its very end.
            writer.exception = text
                .trim_start()
                .starts_with('|')
                .then_some((index, false))
                .or(writer.exception);
        } else if let Some(exception) = take(&mut writer.in_traceback)
            .then_some(text)
            .or_else(|| java_exception(text))
            .or_else(|| ruby_exception(text))
            .or_else(|| writer.begins_an_exception(said).then_some(text))
        {
            // Of chained exceptions, the last is the one that got out.
            writer.exception = Some((index, is_one_of(exception, raises)));
            writer.is_chaining = false;
            messages.push(said);
        } else if CHAINS.iter().any(|words| text.starts_with(words)) {
            writer.is_chaining = true;
        } else if take(&mut writer.awaits_message) {
            writer.banner = Some(index).filter(|_| said.is_new).or(writer.banner);
        } else if let Some(kind) = BANNER.matches(text).iter().next().filter(|_| said.is_new) {
            writer.awaits_message = kind == 0 && writer.banner.is_none();
            writer.banner.get_or_insert(index);
        } else if said.is_new && FOOTER.is_match(text) {
            writer.banner.get_or_insert(writer.heading.unwrap_or(index));
        } else if !STACK_DUMP.is_match(text) {
            if said.is_new && text.starts_with(char::is_alphanumeric) {
                writer.heading = Some(index);
            }
            messages.push(said);
        }
    }
    let left = |writer: &Writer| {
        [
            writer.banner,
            writer
                .exception
                .filter(|(_, proper)| !proper)
                .map(|(index, _)| index),
        ]
    };
    let indices = writers.values().flat_map(left).flatten();
    let uncaught = indices
        .filter(|&index| lines[index].is_new && failed(&lines[index]))
        .min();
    Reading {
        uncaught: uncaught.map(|index| &lines[index]),
        messages,
    }
}

#[derive(Default)]
struct Writer {
    in_traceback: bool,
    is_chaining: bool,
    awaits_message: bool,
    banner: Option<usize>,
    /// Its last new line that is not indented.
    heading: Option<usize>,
    /// Its last exception, and whether `raises` names it.
    exception: Option<(usize, bool)>,
}

impl Writer {
    /// One with no traceback. A later line of its message may look like another.
    fn begins_an_exception(&self, said: &Said) -> bool {
        said.voice == Voice::Uncaught && (self.exception.is_none() || self.is_chaining)
    }
}

/// PyTorch puts `[rank3]: ` before each line of a traceback.
fn without_rank_tag(text: &str) -> &str {
    text.strip_prefix("[rank")
        .and_then(|rest| rest.split_once("]: "))
        .map_or(text, |(_, rest)| rest)
}

fn java_exception(text: &str) -> Option<&str> {
    Some(
        text.strip_prefix("Exception in thread \"")?
            .split_once("\" ")?
            .1,
    )
}

/// From ``run.rb:1:in `write': MESSAGE (Errno::EROFS)``, the last name of the type.
fn ruby_exception(text: &str) -> Option<&str> {
    static REPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\S.*:[0-9]+:in [`'][^']*': .* \((?:\w+::)*([A-Z]\w*)\)$")
            .expect("a valid pattern")
    });
    Some(REPORT.captures(text)?.get(1)?.as_str())
}

/// Only the last name counts: a library exports its types under shorter paths than a traceback shows.
fn is_one_of(exception: &str, types: &[String]) -> bool {
    let qualified = exception.split(':').next().unwrap_or_default().trim();
    types
        .iter()
        .any(|name| name.rsplit(['.', ':']).next() == qualified.rsplit('.').next())
}
