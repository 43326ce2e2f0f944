//! A formula stays within its header, and reads the same from Windows and when written again.

#![no_main]

#[path = "../../mini-sat/src/dimacs.rs"]
mod dimacs;
#[expect(dead_code, reason = "the solver uses the rest")]
#[path = "../../mini-sat/src/formula.rs"]
mod formula;

use formula::Literal;
use shakedown_fuzz::{admit, both_ways, check_error, text};

/// The formula in the plainest DIMACS.
fn read(bytes: &[u8]) -> mini_common::Result<String> {
    let formula = dimacs::read(&mut text(bytes)?, |a, b| admit(a.max(b)))?;
    let mut plain = format!("p cnf {} {}\n", formula.variables, formula.clauses.len());
    let word = |literal: &Literal| {
        assert!(literal.variable() < formula.variables);
        let sign = if literal.is_positive() { "" } else { "-" };
        format!("{sign}{} ", literal.variable() + 1)
    };
    for clause in formula.clauses.iter() {
        plain.extend(clause.iter().map(word).chain(["0\n".into()]));
    }
    Ok(plain)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let result = read(bytes);
    match &result {
        Ok(plain) => assert_eq!(read(plain.as_bytes()), result),
        Err(error) if error.message.contains("compressed") => return,
        Err(error) => check_error(error),
    }
    if let Some((_, windows)) = both_ways(bytes) {
        assert_eq!(read(windows.as_bytes()), result);
    }
});
