//! The files that a command names. Its runs get copies, so the originals are safe.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use nix::unistd::{AccessFlags, access};

use super::ad_hoc::escape;
use shakedown_evidence::tools::{Tool, tool};

use crate::run::stays_below;
use crate::yaml::Node;

#[derive(Default)]
pub struct NamedFiles {
    /// From where, to where.
    copies: BTreeSet<(String, String)>,
    /// The words so far are those of `env`, `mpiexec` or the like.
    awaits_program: bool,
}

impl NamedFiles {
    /// Returns the word as the run should see it. `is_first` is for the command's first word.
    pub fn bring_in(&mut self, word: &str, is_first: bool) -> String {
        let is_program = is_first || self.awaits_program && is_binary(Path::new(word));
        if is_program {
            self.awaits_program = matches!(
                tool(word.rsplit('/').next().unwrap_or(word)),
                Some(Tool::Wrapper | Tool::Launcher)
            );
        }
        let (prefix, path) = match word.split_once('=') {
            Some((flag, value)) if !Path::new(word).exists() && !flag.contains(' ') => {
                (&word[..=flag.len()], value)
            }
            _ => ("", word),
        };
        let file = Path::new(path);
        let is_system = ["/proc", "/sys", "/dev/fd"]
            .iter()
            .any(|root| file.starts_with(root))
            || path.starts_with("/dev/std");
        if !file.is_file() || is_system || is_program && !path.contains('/') {
            self.bring_in_named_by(word);
            return word.into();
        }
        if path.contains('/') && is_program {
            // In its own place a program finds its libraries and its data.
            return std::path::absolute(file).map_or_else(
                |_| word.into(),
                |path| format!("{prefix}{}", path.display()),
            );
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let to = match self.copies.iter().find(|(from, _)| from == path) {
            Some((_, to)) => to.clone(),
            None if stays_below(file) => path.into(),
            None => format!("arg{}/{name}", self.copies.len()),
        };
        self.copies.insert((path.into(), to.clone()));
        format!("{prefix}{to}")
    }

    /// A script's words cannot be rewritten, so only those below this directory can be served.
    pub fn bring_in_named_by(&mut self, script: &str) {
        let quoted = shlex::split(script).unwrap_or_default();
        let bare = script.split(|c: char| c.is_whitespace() || ";&|<>()`'\"=,".contains(c));
        for word in quoted.iter().map(String::as_str).chain(bare) {
            if stays_below(Path::new(word)) && Path::new(word).is_file() {
                self.copies.insert((word.into(), word.into()));
            }
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        let path = |path: &str| {
            Node::scalar(escape(
                &Path::new(".")
                    .join(path.trim_start_matches("./"))
                    .display()
                    .to_string(),
            ))
        };
        self.copies
            .iter()
            .map(move |(from, to)| Node::map([("from", path(from)), ("to", path(to))]))
    }
}

fn is_binary(path: &Path) -> bool {
    let mut magic = [0; 4];
    access(path, AccessFlags::X_OK).is_ok()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok()
        && magic == *b"\x7fELF"
}
