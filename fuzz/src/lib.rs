//! What the targets share.

/// A text as Unix saves it, and as Windows does. `None` if it is neither to begin with.
pub fn both_ways(bytes: &[u8]) -> Option<(&str, String)> {
    let text = str::from_utf8(bytes).ok()?;
    let is_clean = !text.contains(['\r', '\u{feff}']);
    is_clean.then(|| (text, format!("\u{feff}{}", text.replace('\n', "\r\n"))))
}

/// A workload's input.
pub fn text(bytes: &[u8]) -> mini_common::Result<mini_common::Text> {
    mini_common::Text::new("input", std::io::Cursor::new(bytes.to_vec()))
}

/// Refuses a header that promises much, as a workload's memory budget would.
pub fn admit(count: u64) -> mini_common::Result<()> {
    match count {
        ..=100_000 => Ok(()),
        _ => Err(mini_common::Error::new("too large", "")),
    }
}

/// A workload's error names the file, and cannot steer a terminal.
pub fn check_error(error: &mini_common::Error) {
    assert!(error.message.contains("input"), "{error}");
    assert!(!error.message.contains(char::is_control), "{error}");
}
