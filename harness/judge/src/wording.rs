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
        let mut builder = RegexBuilder::new(self.0);
        let build = || builder.unicode(false).case_insensitive(true).build();
        let regex = self.1.get_or_init(|| { build }().expect("a valid pattern"));
        regex.is_match(text.as_bytes())
    }
}

pub static ERROR: Wording = Wording::new(r"error|fatal|fail|abort|cannot|could not|unable");
pub static FATAL: Wording = Wording::new(r"^\W*(\S+\W+){0,3}(error|fatal)\b|not (continu|proceed)");
pub static WARNING: Wording = Wording::new(r"warn(ing)?\b|\b(note|notice|info)\W*[:\]]");

/// The program says that it carries on, by another way or without something.
pub static GOES_ON: Wording = Wording::new(concat!(
    r"fall(ing|s) back|fell back|\b(using|to|the) (\w+ )?fall-?back|continuing|(carrying|going) on",
    r"|proceeding|(running|working) without|\bskipp|\bignor(ing|ed)|\bwill not be\b|won't be\b",
    r"|\bnot (cach|sav|logg)ing|switching to|\b(using|running|writing)\b.*\binstead|disabling",
    r"|\b(using|use|running on|computing on|staying on) (the )?(cpu|host)\b|(cpu|host) fall-?back",
));

/// It tries again, or does the same work in another shape.
pub static ADAPTS: Wording = Wording::new(
    r"retry|\btrying|try again|reducing|halving|\bsmaller|\bdisabled|in (\d+ )?(chunks|batches|pieces)",
);

/// It does a GPU's work elsewhere.
pub static TURNS_TO_THE_CPU: Wording = Wording::new(r"\bcpu|\bon (the )?host|fall\w*[ -]?back");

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

/// The label of a measure of the run's own speed or size.
pub static COST: Wording = Wording::new(concat!(
    r"performance|throughput|bandwidth|flop|speed ?up|cpu use|(b|bytes)/s|/(day|ns)\b",
    r"|(it|iter|step|sample|token|update|cell|particle|atom)s?(/s| per s)",
    r"|(peak|free|available|max) \w* ?mem|memory (use|alloc|high|free)|rss\b|b free",
));

/// The name of a file that the program can make again.
pub static CACHE: Wording = Wording::new(concat!(
    r"caches?(\.\w+)?(/|$)|(^|/)\.[^/]*cache|(^|/)\.(nv|triton|cupy|vexcl)/|\.(pyc|lock|pid)$",
    r"|wisdom(\.\w+)?$|^(\$TMPDIR|/tmp|~/\.).*([0-9a-f]{24}|torchinductor_)",
));

/// At most a line of the terminal.
pub fn brief(line: &str) -> String {
    let line = line.trim();
    match line.char_indices().nth(160) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.into(),
    }
}
