//! The file through which supervisors share the board. Each change is a line at its end, so a call
//! costs the same however many files the cache has.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem::take;
use std::path::Path;

use super::board::{Board, Entry};

/// The board without its files, and those of them that have changed.
type Line = (Board, Vec<(u64, Entry)>);

#[derive(Default)]
pub struct Journal {
    board: Board,
    /// How many bytes of the file `board` holds.
    read: u64,
}

impl Journal {
    /// Changes the board in `file`, under its lock.
    pub fn update<T>(
        &mut self,
        file: &Path,
        change: impl FnOnce(&mut Board) -> T,
    ) -> io::Result<T> {
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut options = File::options();
        let mut file = options.read(true).write(true).create(true).open(file)?;
        file.lock()?;
        let (board, mut text) = (&mut self.board, Vec::new());
        file.seek(SeekFrom::Start(self.read))?;
        file.read_to_end(&mut text)?;
        for line in serde_json::Deserializer::from_slice(&text).into_iter::<Line>() {
            let (mut newer, changed) = line?;
            newer.files = take(&mut board.files);
            newer.files.extend(changed);
            *board = newer;
        }
        let before = serde_json::to_vec(board)?;
        let result = change(board);
        let touched = take(&mut board.touched).into_iter();
        let changed = touched.filter(|(key, old)| *old != board.files[key]);
        let changed = Vec::from_iter(changed.map(|(key, _)| (key, &board.files[&key])));
        if !changed.is_empty() || serde_json::to_vec(board)? != before {
            let line = serde_json::to_string(&(&*board, changed))? + "\n";
            file.write_all(line.as_bytes())?;
        }
        self.read = file.stream_position()?;
        // A child that another thread is starting may hold a copy of the descriptor.
        file.unlock()?;
        Ok(result)
    }
}
