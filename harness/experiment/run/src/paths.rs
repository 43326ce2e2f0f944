//! What can be told from a path.

use std::path::{Component, Path, PathBuf};

/// Whether a path is relative and has no `..`.
pub fn stays_below(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Python writes byte code beside any module that it imports, and can do without it.
pub fn is_byte_code(file: &Path) -> bool {
    file.iter().any(|step| step == "__pycache__")
}

/// The same path without `.` and `..`.
pub fn normalise(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, part| {
        match part {
            Component::ParentDir => {
                // The parent of a link is not the folder that holds the link.
                normal = normal.canonicalize().unwrap_or(normal);
                normal.pop();
            }
            part => normal.push(part),
        }
        normal
    })
}
