//! Ranks that write a line in two parts, as unbuffered Python does, get their lines mixed up by
//! chance. The trace knows who wrote what, and so can put them right.

use std::fs;
use std::io;
use std::path::Path;

use shakedown_evidence::{Evidence, Role, Stream};

/// Rewrites a captured stream as the ranks' whole lines, if that only changes the order of its bytes.
pub fn untangle(file: &Path, stream: Stream, trace: &Evidence) -> io::Result<()> {
    if trace.lines_truncated || trace.ranks().len() < 2 {
        return Ok(());
    }
    let is_relayed = |id| {
        trace
            .process(id)
            .is_some_and(|it| it.role == Role::Launcher)
    };
    let shown = trace
        .lines
        .iter()
        .filter(|it| it.stream == stream && !it.redirected);
    let lines = shown.filter(|it| !is_relayed(it.process));
    let whole = String::from_iter(lines.flat_map(|it| [&it.text, "\n"]));
    let has_their_size = file
        .metadata()
        .is_ok_and(|it| it.len() == whole.len() as u64);
    let sorted = |mut bytes: Vec<u8>| {
        bytes.sort_unstable();
        bytes
    };
    if has_their_size && sorted(fs::read(file)?) == sorted(whole.clone().into()) {
        fs::write(file, whole)?;
    }
    Ok(())
}
