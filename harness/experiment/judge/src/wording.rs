//! What English words say of a line, whatever the fault. Each fault's own words are with it.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// A pattern that ignores case, and is compiled when it is first needed.
pub struct Wording(&'static str, OnceLock<Regex>);

impl Wording {
    pub const fn new(pattern: &'static str) -> Self {
        Self(pattern, OnceLock::new())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    /// Where its last match ends.
    pub fn end_in(&self, text: &str) -> Option<usize> {
        let last = self.regex().find_iter(text.as_bytes()).last()?;
        Some(text.ceil_char_boundary(last.end()))
    }

    fn regex(&self) -> &Regex {
        let mut builder = RegexBuilder::new(self.0);
        let build = || builder.unicode(false).case_insensitive(true).build();
        self.1.get_or_init(|| { build }().expect("a valid pattern"))
    }
}

pub static ERROR: Wording = Wording::new(r"error|fatal|fail|abort|cannot|could not|unable");
pub static FATAL: Wording = Wording::new(r"^\W*(\S+\W+){0,3}(error|fatal)\b|not (continu|proceed)");
pub static WARNING: Wording = Wording::new(r"warn(ing)?\b|\b(note|notice|info)\W*[:\]]");

/// The program says that it carries on.
pub static CARRIES_ON: Wording = Wording::new(concat!(
    r"fall(ing|s) back|fell back|\b(using|to) (the )?(\w+ )?fall-?back|continuing|(carrying|going) on",
    r"|proceeding|(running|working) without|switching to|(^|[:;,.(] ?)(using|running|writing)\b.*\binstead",
    r"|(^|[:;,.(] ?|will )(using|running on|computing on|staying on) (the )?(cpu|host)\b",
));

/// It gives something up. A fatal error may have these words too.
pub static DOES_WITHOUT: Wording = Wording::new(concat!(
    r"\bskipp|\bignor(ing|ed)|\bwill not be\b|won't be\b|\bnot (cach|sav|logg)ing|disabling",
    r"|\b(using|running|writing)\b.*\binstead|(\bthe|cpu|host) (\w+ )?fall-?back",
    r"|\b(using|use|running on|computing on|staying on) (the )?(cpu|host)\b",
));

/// It tries again, or does the same work in another shape.
pub static ADAPTS: Wording = Wording::new(
    r"retry|\btrying|try again|reducing|halving|\bsmaller|\bdisabled|in (\d+ )?(chunks|batches|pieces)",
);

/// Whether it says that it does a GPU's work elsewhere.
pub fn turns_to_the_cpu(line: &str) -> bool {
    static TURNS: Wording = Wording::new(concat!(
        r"fall\w*[ -]?back|fell back|\b(on|to|with|us(e|ing)) (the |\d+ )?(cpus?|host)\b",
        r"|\b(cpu|host)[ -](mode|only|back ?end|path|code|version|impl|solver|kernel)",
    ));
    static CANNOT: Wording = Wording::new(concat!(
        r"\b(no|without an?|(can|will |does )?not|\w+n't) (cpu |host )?fall\w*[ -]?back",
        r"|fall-?back (is |was )?(not|disabled|unavailable|failed)|\b(memcpy|copy\w*)\b[^;,.]* to (the )?host",
    ));
    TURNS.is_in(line) && !CANNOT.is_in(line)
}

/// An error that is put down to something.
pub static BLAME: Wording = Wording::new(concat!(
    r"invalid|corrupt|\bbad\b|malformed|illegal|unknown|unexpected|mismatch|syntax|not found",
    r"|missing|no such|diverge|singular|internal error|unsupported|(error|code) -?\d",
));

/// The program's own check of its result has failed.
pub static ALARM: Wording = Wording::new(concat!(
    r"(?-i:\bFAIL(ED|URE)?\b)|\bnan\b|\bmismatch|\bincorrect|diverged|(not|failed to) converge",
    r"|\b(verif|valid|test|check)\w*\W+(\w+\W+)?fail",
));

/// A result in words alone.
pub static FINDING: Wording =
    Wording::new(r"\b(pass(ed)?|correct|verified|converged|(un)?sat(isfiable)?)\b");

pub static RESULT: Wording = Wording::new(concat!(
    r"\b(sum|result|energy|answer|mean|value|residual|checksum|loss|norm|pass|correct|verif",
    r"|output|trajectory|checkpoint|restart|solution)",
));

/// A line about the machine, or about how the work is done.
pub static SET_UP: Wording = Wording::new(concat!(
    r"gpu|cuda|device|driver|cach|kernel|compil|nvcc|nvrtc|\bjit|memory|\bblock|chunk|thread",
    r"|lock|backend|platform|\buser|\bsaved|\bwrote|written|loaded|\blog",
));

/// The label of a count that says how the work is divided, and not what came of it.
pub static SETTING: Wording = Wording::new(concat!(
    r"(block|chunk|batch|tile|buffer|grid)[ _]?(size|dim)|\b(block|threads|chunks|attempts?|retries)\b",
    r"|\b(gpu|device)s? #|# (\w+ )?(gpu|device)s?\b",
));

/// The label of a reading of the run's own clock, and that of one which may be.
pub static CLOCK: Wording = Wording::new(concat!(
    r"\bwall|elapsed|\btook\b|timing|\b(real|user|sys) #|(finished|done|completed) in",
    r"|(run|cpu|gpu|kernel|total|loop|compute|exec\w*|solver?|setup|i/?o|write)[ _]?time",
));
pub static TIME: Wording =
    Wording::new(r"(\b|_)(time|duration|latency|eta|cpu|seconds)(\b|_)|#\W*([nmu]?s|sec\w*)\b");

/// The label of a measure of the run's own speed, and that of one of its size.
pub static RATE: Wording = Wording::new(concat!(
    r"performance|throughput|bandwidth|flop|speed ?up|cpu use|(b|bytes)/s|/(day|ns)\b",
    r"|(it|iter|step|sample|token|update|cell|particle|atom)s?(/s| per s)",
));
pub static MEMORY: Wording =
    Wording::new(r"(peak|free|available|max) \w* ?mem|memory (use|alloc|high|free)|rss\b|b free");

/// Whether the words are those of a measure of the run, and not of its result.
pub fn is_measure(text: &str) -> bool {
    [&CLOCK, &RATE, &MEMORY, &SETTING]
        .iter()
        .any(|it| it.is_in(text))
}

/// The name of a file that the program can make again.
pub static CACHE: Wording = Wording::new(concat!(
    r"(^|[/._-]|py|jit|kernel|compute|shader)caches?(_*/|(\.(bin|db|pkl|pickle|sqlite|json|tmp))?$)",
    r"|(^|/)(cache\.\w+$|\.[^/]*cache|\.(nv|triton|cupy|vexcl)/)|\.(pyc|lock|pid)$",
    r"|wisdom(\.\w+)?$|^(\$TMPDIR|/tmp|~/\.).*([0-9a-f]{24}|torchinductor_)",
));

/// The name of a file that tells how a run went, and that each run may begin anew.
pub static LOG: Wording = Wording::new(
    r"(^|[/._-])(logs?|logfile|stdout|stderr)([/._-]|$)|\.err$|(^|/)(slurm-.*|nohup)\.out$",
);

/// At most a line of the terminal.
pub fn brief(line: &str) -> String {
    let line = line.trim();
    match line.char_indices().nth(160) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.into(),
    }
}
