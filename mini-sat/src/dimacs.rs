//! DIMACS CNF, as it is found.

use mini_common::{Budget, Line, Result, Text, quote};

use crate::formula::{Clauses, Formula, Literal};

/// The most variables, and the most clauses.
const MAX_SIZE: u64 = 1 << 28;
const HEADER: &str = "the first line that is no comment should be `p cnf VARIABLES CLAUSES`";
const COPIED_WHOLE: &str = "check that the file was copied whole";

/// Reads a formula, if `admit` accepts the header's variables and clauses.
pub fn read(text: &mut Text, admit: impl Fn(u64, u64) -> Result<()>) -> Result<Formula> {
    let (variables, declared) = loop {
        match text.next_line()? {
            Some(line) if words(line).next().is_none() => {}
            Some(line) => break header(line)?,
            None => return Err(text.error("the file has no `p cnf` header", HEADER)),
        }
    };
    admit(variables, declared).map_err(|error| text.error(error.message, error.help))?;

    let (mut clauses, mut clause) = (Clauses::default(), Vec::new());
    let (mut literals_read, mut next_check) = (0_u64, 1 << 20);
    while let Some(line) = text.next_line()? {
        // SATLIB's files end with `%` and a stray `0`.
        if line.text.trim_start().starts_with('%') {
            break;
        }
        for word in words(line) {
            let help = "a clause is a list of whole numbers that ends with 0";
            let number: i64 = line.parse(Some(word), "a literal", help)?;
            if clauses.len() as u64 == declared {
                let message = format!("there are more clauses than the {declared} declared");
                return Err(line.error(message, "correct the header"));
            }
            match number.unsigned_abs() {
                0 => {
                    clauses.push(&clause);
                    clause.clear();
                }
                variable if variable <= variables => {
                    clause.push(Literal::new(variable as usize - 1, number > 0));
                    literals_read += 1;
                }
                variable => {
                    let message = format!("variable {variable} is past the {variables} declared");
                    return Err(line.error(message, "correct the header"));
                }
            }
        }
        // No header tells how long the clauses are, so ask again each time they double.
        if literals_read >= next_check {
            next_check = 2 * literals_read;
            Budget::detect(1)
                .require("the formula", literals_read * size_of::<Literal>() as u64)
                .map_err(|error| line.error(error.message, error.help))?;
        }
    }

    if !clause.is_empty() {
        let help = format!("{COPIED_WHOLE}; if it was, add the 0");
        return Err(text.error("the last clause does not end with 0", help));
    }
    if (clauses.len() as u64) < declared {
        let message = format!(
            "the file ends after {} of {declared} clauses",
            clauses.len()
        );
        return Err(text.error(message, COPIED_WHOLE));
    }
    let variables = variables as usize;
    Ok(Formula { variables, clauses })
}

/// The words before a comment.
fn words(line: Line<'_>) -> impl Iterator<Item = &str> {
    let is_header = line.text.trim_start().starts_with('p');
    let is_code = move |word: &&str| !word.starts_with(['c', 'C']) || is_header && *word == "cnf";
    line.text.split_whitespace().take_while(is_code)
}

fn header(line: Line) -> Result<(u64, u64)> {
    let ["p", "cnf", variables, clauses] = words(line).take(5).collect::<Vec<_>>()[..] else {
        let message = format!("expected a `p cnf` header, found {}", quote(line.text));
        return Err(line.error(message, HEADER));
    };
    let variables: u64 = line.parse(Some(variables), "the number of variables", HEADER)?;
    let clauses: u64 = line.parse(Some(clauses), "the number of clauses", HEADER)?;
    if variables.max(clauses) > MAX_SIZE {
        let message =
            format!("a formula of {variables} variables and {clauses} clauses is too large");
        return Err(line.error(message, format!("each can be at most {MAX_SIZE}")));
    }
    Ok((variables, clauses))
}
