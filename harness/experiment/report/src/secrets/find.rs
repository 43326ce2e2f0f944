//! Which values are secrets, and which variable stands for each.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::scenario::is_name;
use crate::text::VARIABLE_MARK;

/// How any word of a secret variable's name ends, as in `GITHUB_TOKEN` and `PGPASSWORD`.
#[rustfmt::skip]
const TELLTALES: [&str; 9] = [
    "CREDENTIAL", "CREDENTIALS", "JWT", "KEY", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "TOKEN",
];
/// These tell only at the end of a name: `SMTP_PASS`, but not `AUTH_METHOD`.
const LAST_WORDS: [&str; 6] = ["_AUTH", "_COOKIE", "_PAT", "_PW", "_PWD", "PASS"];
/// A name that ends so holds no secret, whatever else it says.
const HARMLESS: [&str; 5] = ["ASKPASS", "BYPASS", "_DIR", "_FILE", "_PATH"];
/// Fewer words tell in a flag, where `--key` and `--pass` are common in other senses.
#[rustfmt::skip]
const FLAG_ENDS: [&str; 9] = [
    "ACCESS_KEY", "APIKEY", "API_KEY", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "SECRET_KEY", "TOKEN",
];
/// A flag that begins so takes no value.
const SWITCHES: [&str; 5] = ["ASK_", "NO_", "SHOW_", "USE_", "WITH_"];
const ASSIGNING_FLAGS: [&str; 2] = ["--env", "--set"];

/// The password in a URL, or a token in place of its user.
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)(?:://[^/\s:@"']*:([^/\s"']+)|://([\w-]{20,})|https?://([\w.-]{6,}))@"#;
    Regex::new(pattern).expect("a valid pattern")
});
/// A value behind a telling label, as in a query, a header, JSON or a script's trace.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?i-u)(?:(?:api|access|secret|private)[-_]?key|passw(?:or)?d|passphrase|_pass|secret",
        r#"|(?:[-_?&"']|access|auth)token|authorization)"#,
        r#"(?<sign>\\?["']? ?[:=] ?\\?["']?(?:(?:bearer|basic|token) )?)(?<value>[\w.+/~=!@#%^*-]{6,})"#,
    );
    Regex::new(pattern).expect("a valid pattern")
});

/// The secrets that any text shows by its form alone: where each one's label begins, where it
/// lies, and a name for it.
pub fn evident(text: &[u8]) -> impl Iterator<Item = (usize, Range<usize>, &'static str)> {
    let urls = URL_PASSWORD.captures_iter(text).filter_map(|url| {
        let password = url.iter().skip(1).flatten().next()?;
        let is_secret = !is_reference(&String::from_utf8_lossy(password.as_bytes()));
        is_secret.then(|| (url.get_match().start(), password.range(), "URL_PASSWORD"))
    });
    let labelled = LABELLED.captures_iter(text).filter_map(|found| {
        let (sign, value) = (&found["sign"], found.name("value")?);
        let word = str::from_utf8(value.as_bytes()).ok()?;
        // After a bare colon comes prose, as in `/run/secret: Read-only file system`.
        let is_prose = sign.trim_ascii() == b":" && !word.contains(|c: char| c.is_ascii_digit());
        let is_secret =
            !is_prose && word.parse::<f64>().is_err() && !word.starts_with(['/', '.', '~']);
        is_secret.then(|| (found.get_match().start(), value.range(), "SECRET"))
    });
    urls.chain(labelled)
}

pub struct Secret {
    /// The text that must come first, for a value so plain that it also turns up by chance.
    pub before: String,
    pub value: String,
    pub name: String,
}

pub struct Finder<'a> {
    inherited: &'a BTreeMap<String, String>,
    pub secrets: Vec<Secret>,
}

impl<'a> Finder<'a> {
    pub fn new(inherited: &'a BTreeMap<String, String>) -> Self {
        Self {
            inherited,
            secrets: Vec::new(),
        }
    }

    pub fn variable(&mut self, name: &str, value: &str) {
        let has_password = URL_PASSWORD.is_match(value.as_bytes());
        if is_secret_name(name) || has_password && self.inherits(name, value) {
            self.add(&format!("{name}="), value, name);
        }
        self.evident(value);
    }

    /// Looks through a command's words, and through any script among them.
    pub fn words(&mut self, words: &[impl AsRef<str>]) {
        let mut previous = "";
        for word in words.iter().map(AsRef::as_ref) {
            match secret_flag(previous) {
                _ if is_reference(word) => {}
                Some(name) if previous.starts_with('-') && !word.starts_with('-') => {
                    self.add(&format!("{previous} "), word, &name);
                }
                _ if previous == "Bearer" => self.add("Bearer ", word, "TOKEN"),
                _ if ASSIGNING_FLAGS.contains(&previous) => self.assignment(word),
                _ => self.word(word),
            }
            self.evident(word);
            previous = word;
        }
    }

    fn word(&mut self, word: &str) {
        if !word.starts_with('-') && word.contains(char::is_whitespace) {
            // A `#SBATCH` line is a comment to a shell, and a message need not close its quotes.
            let bare = || {
                word.split_whitespace()
                    .map(|it| it.trim_matches(['"', '\'']).into())
                    .collect()
            };
            let words: Vec<String> =
                shlex::split(word.trim_start_matches('#')).unwrap_or_else(bare);
            return match &words[..] {
                [one] => self.pair(one),
                _ => self.words(&Vec::from_iter(
                    words.iter().map(|it| it.trim_end_matches(';')),
                )),
            };
        }
        self.pair(word);
    }

    fn pair(&mut self, word: &str) {
        let Some((key, value)) = word.split_once('=').filter(|it| !is_reference(it.1)) else {
            return;
        };
        let is_variable = is_name(key) && key == key.to_uppercase();
        match secret_flag(key) {
            _ if is_variable => self.variable(key, value),
            Some(name) => self.add(&format!("{key}="), value, &name),
            None if ASSIGNING_FLAGS.contains(&key) => self.assignment(value),
            // As in `--export=NAME=VALUE`.
            None if key.starts_with('-') && !value.starts_with('-') => self.word(value),
            None => {}
        }
    }

    /// Unlike a word that may be a script, its value goes on past any space.
    fn assignment(&mut self, word: &str) {
        match word.split_once('=') {
            Some((name, value)) if is_name(name) && !is_reference(value) => {
                self.variable(name, value)
            }
            _ => self.word(word),
        }
    }

    fn evident(&mut self, text: &str) {
        for (start, value, name) in evident(text.as_bytes()) {
            let mut known = self.secrets.iter();
            if !known.any(|it| {
                text[value.start..].starts_with(&it.value) && it.value.len() > value.len()
            }) {
                self.add(&text[start..value.start], &text[value], name);
            }
        }
    }

    fn add(&mut self, before: &str, value: &str, name: &str) {
        // The path of a key's file is no secret, and a message may be about that file.
        let is_path = value.contains(['/', '.']) && Path::new(value).exists();
        let is_setting = [
            "", "0", "1", "false", "no", "none", "off", "on", "true", "yes",
        ]
        .iter()
        .any(|it| value.eq_ignore_ascii_case(it));
        let is_known = self
            .secrets
            .iter()
            .any(|it| it.value == value && (it.before.is_empty() || it.before == before));
        if is_path || is_setting || is_known {
            return;
        }
        let name = self.name_for(value, name);
        // A program prints a key of several lines one at a time.
        let lines = value
            .lines()
            .filter(|&line| line != value && is_distinctive(line));
        for value in lines.chain([value]) {
            self.secrets.push(Secret {
                before: if is_distinctive(value) { "" } else { before }.into(),
                value: value.into(),
                name: name.clone(),
            });
        }
    }

    /// A variable that the caller has with this value, or else one that it has with no other.
    fn name_for(&self, value: &str, wanted: &str) -> String {
        let known = self.secrets.iter().map(|it| (&it.name, &it.value));
        let known = known.chain(self.inherited).filter(|it| is_name(it.0));
        let holder = known
            .clone()
            .find(|it| it.1 == value && (it.0 == wanted || is_distinctive(value)));
        if let Some((name, _)) = holder {
            return name.clone();
        }
        let wanted = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut name = wanted.clone();
        for number in 2.. {
            if !known.clone().any(|it| *it.0 == name) {
                break;
            }
            name = format!("{wanted}_{number}");
        }
        name
    }

    fn inherits(&self, name: &str, value: &str) -> bool {
        self.inherited.get(name).is_some_and(|it| it == value)
    }
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_uppercase();
    let is_telltale = |word| ends_with_any(word, &TELLTALES);
    (name.split('_').any(is_telltale) || ends_with_any(&name, &LAST_WORDS))
        && !ends_with_any(&name, &HARMLESS)
}

/// The variable's name for a flag such as `--hf-token`, or a key such as `wandb.api_key`.
fn secret_flag(flag: &str) -> Option<String> {
    let name = flag
        .trim_start_matches('-')
        .replace(['-', '.'], "_")
        .to_uppercase();
    let is_switch = SWITCHES.iter().any(|start| name.starts_with(start));
    (is_name(&name) && ends_with_any(&name, &FLAG_ENDS) && !is_switch).then_some(name)
}

fn ends_with_any(text: &str, ends: &[&str]) -> bool {
    ends.iter().any(|end| text.ends_with(end))
}

/// Whether the text is a variable or a command for a shell to expand, and not a value.
pub fn is_reference(text: &str) -> bool {
    let rest = text.strip_prefix('$');
    rest.is_some_and(|rest| is_name(rest) || rest.len() == 1 || rest.starts_with(['{', '(']))
        || text.starts_with('`')
        || text.contains(VARIABLE_MARK)
}

/// Short words and numbers turn up in messages by chance.
fn is_distinctive(value: &str) -> bool {
    let is_mixed =
        value.contains(char::is_alphabetic) && value.contains(|c: char| !c.is_alphabetic());
    value.len() >= 8 || value.len() >= 6 && is_mixed
}
