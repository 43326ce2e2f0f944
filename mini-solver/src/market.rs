//! The Matrix Market exchange format.

use std::io::{self, Write};

use mini_common::{Line, Result, Text, quote, with_capacity};

use crate::matrix::{Entry, MAX_SIZE};

const BANNER: &str =
    "the first line should be like `%%MatrixMarket matrix coordinate real general`";

/// What a file says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub rows: u64,
    pub columns: u64,
    /// How many entries the file lists.
    listed: u64,
    form: Form,
}

#[derive(Clone, Copy, Debug)]
struct Form {
    dense: bool,
    pattern: bool,
    integer: bool,
    /// The factor that gives an entry's mirror image, if the file lists one triangle.
    mirror: Option<f64>,
}

impl Header {
    /// Reads up to the line of sizes, and allocates nothing for them.
    pub fn read(text: &mut Text) -> Result<Self> {
        let mut form = None;
        while let Some(line) = text.next_line()? {
            match form {
                None if line.text.trim().is_empty() => {}
                None => form = Some(Form::parse(line)?),
                Some(_) if is_comment(line) => {}
                Some(form) => return Self::parse(line, form),
            }
        }
        Err(text.error(
            "the file ends before the matrix's size",
            "check that it was copied whole",
        ))
    }

    fn parse(line: Line, form: Form) -> Result<Self> {
        let help = if form.dense {
            "this line should be `ROWS COLUMNS`"
        } else {
            "this line should be `ROWS COLUMNS ENTRIES`"
        };
        let mut words = line.text.split_whitespace();
        let rows: u64 = line.parse(words.next(), "the number of rows", help)?;
        let columns: u64 = line.parse(words.next(), "the number of columns", help)?;
        let cells = rows.saturating_mul(columns);
        let listed = match form.mirror {
            _ if !form.dense => line.parse(words.next(), "the number of entries", help)?,
            None => cells,
            Some(1.0) => cells.saturating_add(rows) / 2,
            Some(_) => cells.saturating_sub(rows) / 2,
        };
        expect_end(line, words.next(), help)?;

        let header = Self {
            rows,
            columns,
            listed,
            form,
        };
        if rows.max(columns).max(header.entries()) > MAX_SIZE {
            let message = format!("a {rows} x {columns} matrix of {listed} entries is too large");
            return Err(line.error(message, format!("each can be at most {MAX_SIZE}")));
        }
        if cells == 0 {
            return Err(line.error(format!("a {rows} x {columns} matrix is empty"), help));
        }
        if form.mirror.is_some() && rows != columns {
            let message = format!("a {rows} x {columns} matrix cannot be symmetric");
            return Err(line.error(message, "correct the size, or declare it `general`"));
        }
        Ok(header)
    }

    /// The most entries that the matrix can have.
    pub fn entries(&self) -> u64 {
        self.listed
            .saturating_mul(1 + u64::from(self.form.mirror.is_some()))
    }

    /// Reads the rest of the file.
    pub fn read_entries(&self, text: &mut Text) -> Result<Vec<Entry>> {
        let mut entries = with_capacity("the file's entries", self.entries() as usize)?;
        let mut places = self.dense_places();
        let (mut count, mut triangle) = (0, None);
        while let Some(line) = text.next_line()? {
            if is_comment(line) {
                continue;
            }
            if count == self.listed {
                let message = format!("there are more entries than the {count} declared");
                return Err(line.error(message, "correct the line of sizes"));
            }
            count += 1;
            let Entry { row, column, value } = self.entry(line, places.next())?;
            entries.push(Entry { row, column, value });
            if let Some(factor) = self.form.mirror.filter(|_| row != column) {
                if *triangle.get_or_insert(row > column) != (row > column) {
                    return Err(line.error(
                        "a symmetric matrix has entries on both sides of the diagonal",
                        "list one triangle only, or declare the matrix `general`",
                    ));
                }
                let (row, column, value) = (column, row, factor * value);
                entries.push(Entry { row, column, value });
            }
        }
        if count < self.listed {
            let message = format!("the file ends after {count} of {} entries", self.listed);
            return Err(text.error(message, "check that it was copied whole"));
        }
        Ok(entries)
    }

    /// Where a dense file's values go: down each column, from the diagonal if it is mirrored.
    fn dense_places(&self) -> impl Iterator<Item = (u32, u32)> {
        let columns = if self.form.dense { self.columns } else { 0 };
        (0..columns as u32).flat_map(|column| {
            let first = self
                .form
                .mirror
                .map_or(0, |factor| column + u32::from(factor < 0.0));
            (first..self.rows as u32).map(move |row| (row, column))
        })
    }

    fn entry(&self, line: Line, place: Option<(u32, u32)>) -> Result<Entry> {
        let help = match self.form {
            Form { dense: true, .. } => "each line of an `array` should be one number",
            Form { pattern: true, .. } => "each entry of a `pattern` should be `ROW COLUMN`",
            _ => "each entry should be `ROW COLUMN VALUE`",
        };
        let mut words = line.text.split_whitespace();
        let mut index = |name: &str, expected, count: u64| {
            let index: u64 = line.parse(words.next(), expected, help)?;
            if !(1..=count).contains(&index) {
                let message = format!("{name} {index} is outside 1 to {count}");
                return Err(line.error(message, "indices start at 1; check the line of sizes too"));
            }
            Ok(index as u32 - 1)
        };
        let (row, column) = match place {
            Some(place) => place,
            None => (
                index("row", "a row number", self.rows)?,
                index("column", "a column number", self.columns)?,
            ),
        };
        let Real(value) = match self.form.pattern {
            true => Real(1.0),
            false => line.parse(words.next(), "a number that fits in double precision", help)?,
        };
        expect_end(line, words.next(), help)?;
        if self.form.integer && value.fract() != 0.0 {
            let message = format!("an `integer` matrix has the entry {value}");
            return Err(line.error(message, "correct the entry, or declare the matrix `real`"));
        }
        if self.form.mirror == Some(-1.0) && row == column && value != 0.0 {
            let message = "a skew-symmetric matrix has an entry on its diagonal";
            return Err(line.error(message, "remove the entry, or correct the banner"));
        }
        Ok(Entry { row, column, value })
    }
}

impl Form {
    fn parse(line: Line) -> Result<Self> {
        let banner = line.text.to_lowercase();
        let words: Vec<_> = banner.split_whitespace().take(6).collect();
        let [
            "%%matrixmarket" | "%matrixmarket",
            object,
            format,
            field,
            symmetry,
        ] = words[..]
        else {
            let message = format!("{} is not a Matrix Market banner", quote(line.text));
            return Err(line.error(message, BANNER));
        };
        let unsupported = |word, choices| {
            let message = format!("{} matrices are not supported", quote(word));
            Err(line.error(message, format!("this word can be {choices}")))
        };
        if object != "matrix" {
            let message = format!("the file holds a {}, not a matrix", quote(object));
            return Err(line.error(message, "write a vector as a `matrix` of one column"));
        }
        let dense = match format {
            "coordinate" => false,
            "array" => true,
            _ => return unsupported(format, "coordinate or array"),
        };
        let pattern = match field {
            "real" | "double" | "integer" | "unsigned-integer" => false,
            "pattern" if !dense => true,
            _ => return unsupported(field, "real, integer, or (with coordinate) pattern"),
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" | "hermitian" => Some(1.0),
            // A pattern has no signs.
            "skew-symmetric" if !pattern => Some(-1.0),
            _ if pattern => return unsupported(symmetry, "general or symmetric, with pattern"),
            _ => return unsupported(symmetry, "general, symmetric or skew-symmetric"),
        };
        Ok(Self {
            dense,
            pattern,
            integer: field.ends_with("integer"),
            mirror,
        })
    }
}

/// A number within the range of double precision, also with Fortran's `D` for the exponent.
struct Real(f64);

impl std::str::FromStr for Real {
    type Err = ();

    fn from_str(word: &str) -> Result<Self, ()> {
        let value = word
            .parse::<f64>()
            .or_else(|_| word.replace(['d', 'D'], "e").parse());
        let mut digits = word.chars().take_while(|c| !c.is_alphabetic());
        let is_zero = !digits.any(|c| matches!(c, '1'..='9'));
        value
            .ok()
            .filter(|value| value.is_finite() && (*value != 0.0 || is_zero))
            .map(Self)
            .ok_or(())
    }
}

fn is_comment(line: Line) -> bool {
    matches!(line.text.trim_start().chars().next(), None | Some('%'))
}

fn expect_end(line: Line, word: Option<&str>, help: &str) -> Result<()> {
    match word {
        Some(word) if !word.starts_with('%') => {
            let message = format!("expected the end of the line, found {}", quote(word));
            Err(line.error(message, help))
        }
        _ => Ok(()),
    }
}

/// Writes columns of `rows` values, with the digits that read back exactly.
pub fn write_dense(out: &mut impl Write, rows: usize, values: &[f64]) -> io::Result<()> {
    writeln!(out, "%%MatrixMarket matrix array real general")?;
    writeln!(out, "{rows} {}", values.len() / rows)?;
    values
        .iter()
        .try_for_each(|value| writeln!(out, "{value:e}"))
}
