//! Findings quote their lines, a fix changes its line, and Windows changes no option.

#![no_main]

use shakedown_fuzz::both_ways;
use shakedown_lint::{Rule, lint};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let report = lint(bytes, &[]);
    let Some((text, windows)) = both_ways(bytes) else {
        return;
    };
    assert_eq!(lint(windows.as_bytes(), &[]).header, report.header);

    let lines: Vec<_> = text.lines().collect();
    for finding in &report.findings {
        let line = lines.get(finding.line - 1).copied();
        assert_eq!(finding.text, line.unwrap_or_default());
        // These two move or add a line.
        if [Rule::MissingShebang, Rule::DirectiveAfterCommand].contains(&finding.rule) {
            continue;
        }
        assert_ne!(finding.fix.as_deref(), line, "{finding:?}");
    }
});
