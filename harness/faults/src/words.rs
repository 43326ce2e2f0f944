//! Does a line name a fault's cause?

use std::collections::HashMap;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use nix::errno::Errno;
use regex::bytes::{Regex, RegexBuilder};

use crate::catalogue::phrases::CANNOT;
use crate::{Fault, Kind, Value, cuda};

/// Patterns that a line must all match, and one that it must not.
///
/// Case is ignored, and a space stands for any separator or none, so that `out of memory` also
/// finds `CUDA_ERROR_OUT_OF_MEMORY` and `OutOfMemoryError`. `<name>` stands for the value of the
/// option `name`. Only such patterns see a line's paths: a file called `read-only.c` names nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sign {
    all: &'static [&'static str],
    unless: Option<&'static str>,
}

pub(crate) const fn says(all: &'static [&'static str]) -> Sign {
    Sign { all, unless: None }
}

impl Sign {
    /// Rules out lines that put the blame elsewhere.
    pub(crate) const fn unless(self, pattern: &'static str) -> Self {
        Self {
            unless: Some(pattern),
            ..self
        }
    }
}

/// The test of whether a line names one fault's cause.
pub struct Words {
    signs: Vec<Vec<Test>>,
}

struct Test {
    pattern: Regex,
    sees_paths: bool,
    wanted: bool,
}

impl Words {
    pub(crate) fn new(fault: &Fault) -> Self {
        let tests = |sign: &Sign| {
            let wanted = sign.all.iter().map(|pattern| (*pattern, true));
            let patterns = wanted.chain(sign.unless.map(|pattern| (pattern, false)));
            patterns
                .map(|(pattern, wanted)| Test::new(pattern, wanted, fault))
                .collect()
        };
        // A sign that speaks of an option which was not given has nothing to look for.
        let signs = fault.definition.signs.iter().chain(kindred(fault));
        Self {
            signs: signs.filter_map(tests).collect(),
        }
    }

    /// The first line that names the cause clearly, among consecutive lines of one process.
    pub fn cause_in(&self, lines: &[&str]) -> Option<usize> {
        lines.iter().position(|line| self.name_the_cause(line))
    }

    /// Whether the line shows any sign of the fault, clear or only diagnostic.
    pub fn mentions(&self, line: &str) -> bool {
        self.name_the_cause(line)
    }

    pub fn name_the_cause(&self, line: &str) -> bool {
        static PATH: LazyLock<Regex> = LazyLock::new(|| {
            let tool = r"/s?bin/";
            let rooted = r#"(?:^|[\s'"`(\[=])[.~]*/[^\s'"`:,)\]]*"#;
            let source = r"[\w./-]+\.(?:c|cc|cpp|cu|cuh|h|hpp|rs|py|f90|sh)\b";
            // Of a tool's path, the name stays.
            compile(&format!("(?:{rooted})?{tool}|{rooted}|{source}"))
        });
        let line = line.as_bytes();
        let prose = PATH.replace_all(line, b" ");
        let passes = |test: &Test| {
            test.pattern
                .is_match(if test.sees_paths { line } else { &prose })
                == test.wanted
        };
        self.signs.iter().any(|tests| tests.iter().all(passes))
    }
}

/// An error that is some fault's hallmark can also be named in that fault's words.
fn kindred(fault: &Fault) -> &'static [Sign] {
    let errno = fault.optional_number("errno").map(Errno::from_raw);
    let name = match (errno, fault.optional_number::<u32>("code")) {
        (Some(Errno::ENOSPC | Errno::EDQUOT), _) => "disk-full",
        (Some(Errno::EROFS), _) => "read-only-dir",
        (Some(Errno::ENOLCK), _) => "no-file-locks",
        (Some(Errno::ENOMEM), _) => "host-memory",
        (_, Some(2)) => "device-memory",
        (_, Some(35 | 222 | 803)) => "driver-mismatch",
        (_, Some(46)) => "gpu-busy",
        (_, Some(100)) => "no-gpu",
        (_, Some(101)) => "device-ordinal",
        (_, Some(209)) => "no-kernel-image",
        (_, Some(214)) => "ecc-error",
        (_, Some(700)) => "illegal-address",
        (_, Some(701)) => "launch-resources",
        _ => return &[],
    };
    crate::find(name).map_or(&[], |definition| definition.signs)
}

impl Test {
    fn new(pattern: &str, wanted: bool, fault: &Fault) -> Option<Self> {
        let mut pattern = loosen(pattern);
        let mut sees_paths = false;
        for option in fault.definition.options {
            let slot = format!("<{}>", option.name);
            if pattern.contains(&slot) {
                let value = spellings(option.kind, fault.value(option.name)?);
                pattern = pattern.replace(&slot, &format!("(?:{value})"));
                sees_paths = matches!(option.kind, Kind::Path | Kind::Text);
            }
        }
        Some(Self {
            pattern: compile(&pattern),
            sees_paths,
            wanted,
        })
    }
}

/// The ways in which a message would mention a value.
fn spellings(kind: Kind, value: &Value) -> String {
    const NOTHING: &str = r"\b\B";
    match (kind, value) {
        (Kind::Errno, &Value::Number(number)) => {
            let errno = Errno::from_raw(number as i32);
            // nix has the kernel's wording, and programs print libc's.
            let libc = std::io::Error::from(errno).to_string();
            let libc = libc.split(" (os error").next().unwrap_or_default();
            format!(
                r"\b{errno:?}\b|{}|{}",
                regex::escape(libc),
                regex::escape(errno.desc())
            )
        }
        (Kind::CudaCode, &Value::Number(number)) => match cuda::by_number(number as u32) {
            Some(code) => loosen(&format!(
                "error {}|{}",
                code.name.replace('_', " "),
                code.text
            )),
            None => r"CUDA_ERROR_\w+|cudaError\w+".into(),
        },
        (Kind::Path, Value::Text(path)) => {
            let name = Path::new(path).file_name().and_then(|name| name.to_str());
            let literal = name.filter(|name| !name.contains(['$', '~']));
            // With a variable for a name, any path will have to do.
            literal.map_or_else(|| r"/\w".into(), regex::escape)
        }
        (_, Value::Text(name)) => {
            let name = name.rsplit('/').next().unwrap_or(name);
            format!(r"(?:^|\W){}(?:\W|$)", regex::escape(name))
        }
        _ => NOTHING.into(),
    }
}

fn loosen(pattern: &str) -> String {
    pattern.replace("<cannot>", CANNOT).replace(' ', r"[\s_-]*")
}

/// Compiling takes longer than a trivial scenario does, so each pattern is compiled once.
fn compile(pattern: &str) -> Regex {
    static COMPILED: LazyLock<Mutex<HashMap<String, Regex>>> = LazyLock::new(Mutex::default);
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let build = || {
        let regex = RegexBuilder::new(pattern)
            .unicode(false)
            .case_insensitive(true)
            .build();
        regex.expect("the catalogue's patterns are tested, and values are escaped")
    };
    compiled
        .entry(pattern.to_owned())
        .or_insert_with(build)
        .clone()
}
