//! Keeps the caller's variables out of reports, which CI uploads as they are.
//!
//! The harness writes none, but a program inherits them all, and some print them when they fail.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::LazyLock;

use super::Report;

/// How a word of a secret's name ends, as in `GITHUB_TOKEN` and `PGPASSWORD`.
#[rustfmt::skip]
const TELLTALES: [&str; 8] = [
    "CREDENTIAL", "CREDENTIALS", "JWT", "KEY", "PASSWD", "PASSWORD", "SECRET", "TOKEN",
];
/// Shorter values, such as `true`, turn up in messages by chance.
const SHORTEST_SECRET: usize = 8;

struct Inherited {
    /// Each variable as `env` prints it.
    listed: HashSet<String>,
    /// Each line of a secret, longest first, and what stands for it.
    secrets: Vec<(String, String)>,
}

pub fn withheld(mut report: Report) -> Report {
    static INHERITED: LazyLock<Inherited> = LazyLock::new(|| {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Inherited::new(std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value))))
    });
    let meetings = report
        .faults
        .iter_mut()
        .flat_map(|fault| fault.first_hit.iter_mut().chain(&mut fault.first_notice));
    meetings
        .map(|meeting| &mut meeting.object)
        .chain([&mut report.name, &mut report.reason, &mut report.replay])
        .chain(&mut report.message)
        .chain(&mut report.unmet)
        .chain(&mut report.notes)
        .chain(&mut report.output)
        .for_each(|text| INHERITED.withhold(text));
    report
}

impl Inherited {
    fn new(variables: impl Iterator<Item = (String, String)>) -> Self {
        let (mut listed, mut secrets) = (HashSet::new(), Vec::new());
        for (name, value) in variables {
            listed.insert(format!("{name}={value}"));
            let is_telltale = |word: &str| TELLTALES.iter().any(|end| word.ends_with(end));
            // The path of a key's file is no secret, and a message may be about that file.
            let is_path = || value.starts_with('/') && std::path::Path::new(&value).exists();
            if name.to_uppercase().split('_').any(is_telltale) && !is_path() {
                let lines = value.lines().filter(|line| line.len() >= SHORTEST_SECRET);
                secrets.extend(lines.map(|line| (line.to_owned(), format!("${name}"))));
            }
        }
        secrets.sort_by_key(|(secret, _)| Reverse(secret.len()));
        Self { listed, secrets }
    }

    fn withhold(&self, text: &mut String) {
        if let Some((name, _)) = text.split_once('=').filter(|_| self.listed.contains(text)) {
            *text = format!("{name}=…");
        }
        for (secret, name) in &self.secrets {
            if text.contains(secret) {
                *text = text.replace(secret, name);
            }
            // A long line may have been cut in the middle of the secret.
            if let Some(cut) = text.strip_suffix('…') {
                let mut heads = (SHORTEST_SECRET..secret.len())
                    .rev()
                    .filter_map(|end| secret.get(..end));
                if let Some(before) = heads.find_map(|head| cut.strip_suffix(head)) {
                    *text = format!("{before}{name}…");
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_and_listings_go_and_messages_stay() {
        let variables = [
            ("PGPASSWORD", "correct horse"),
            ("deploy_key", "first line\nsecond line"),
            ("CUDA_VISIBLE_DEVICES", "3"),
            ("KEYBOARD", "international"),
            ("USE_TOKEN", "true"),
        ];
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        let inherited = Inherited::new(variables);
        for (printed, shown) in [
            ("+ psql -p 'correct horse'", "+ psql -p '$PGPASSWORD'"),
            ("cut at correct ho…", "cut at $PGPASSWORD…"),
            ("second line", "$deploy_key"),
            ("CUDA_VISIBLE_DEVICES=3", "CUDA_VISIBLE_DEVICES=…"),
            (
                "CUDA_VISIBLE_DEVICES=3 names no GPU",
                "CUDA_VISIBLE_DEVICES=3 names no GPU",
            ),
            ("true and international", "true and international"),
        ] {
            let mut text = printed.into();
            inherited.withhold(&mut text);
            assert_eq!(text, shown);
        }
    }
}
