//! The line on which a scenario starts. It costs a second reading, so it is found only on demand.

use std::path::Path;

use crate::yaml::{self, Place};

/// Counted from 1. `None` if the file cannot be read again, as a pipe cannot.
pub fn line_of(file: &Path, place: Place) -> Option<usize> {
    let bytes = file.is_file().then(|| std::fs::read(file))?.ok()?;
    let text = yaml::normalise(&encoding_rs::UTF_8.decode(&bytes).0);
    let before = text.get(..yaml::locate(&text, place)?)?;
    Some(before.matches('\n').count() + 1)
}
