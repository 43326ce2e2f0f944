//! A matrix is finite and within its header, and reads the same from Windows.

#![no_main]

#[expect(dead_code, reason = "the solver uses the rest")]
#[path = "../../mini-solver/src/market.rs"]
mod market;
#[expect(dead_code, reason = "the solver uses the rest")]
#[path = "../../mini-solver/src/matrix.rs"]
mod matrix;

use market::Header;
use matrix::{Entry, Matrix};
use shakedown_fuzz::{admit, both_ways, check_error, text};

fn read(bytes: &[u8]) -> mini_common::Result<Vec<Entry>> {
    let mut text = text(bytes)?;
    let header = Header::read(&mut text)?;
    admit(header.rows.max(header.entries())).map_err(|error| text.error(error.message, ""))?;
    let entries = header.read_entries(&mut text)?;
    assert!(entries.len() as u64 <= header.entries());
    for entry in &entries {
        assert!(u64::from(entry.row) < header.rows && u64::from(entry.column) < header.columns);
        assert!(entry.value.is_finite());
    }
    if header.rows == header.columns && header.rows < 1000 {
        Matrix::assemble(header.rows as usize, entries.clone())?.is_symmetric();
    }
    Ok(entries)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let result = read(bytes);
    match &result {
        Ok(_) => {}
        Err(error) if error.message.contains("compressed") => return,
        Err(error) => check_error(error),
    }
    if let Some((_, windows)) = both_ways(bytes) {
        assert_eq!(read(windows.as_bytes()), result);
    }
});
