//! Formats a kernel's `printf`. As in CUDA, the host's C library does each conversion.

use std::ffi::{CString, c_int, c_longlong};

/// A wider field is cut to this.
const MAX_FIELD: usize = 1 << 16;

pub trait Arguments {
    type Error;
    fn next(&mut self, size: u8) -> Result<u64, Self::Error>;
    fn string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, Self::Error>;
}

/// Returns the text, and the number of conversions.
pub fn format<A: Arguments>(
    mut format: &[u8],
    arguments: &mut A,
) -> Result<(Vec<u8>, u64), A::Error> {
    let (mut text, mut count) = (Vec::new(), 0);
    loop {
        text.extend(take_while(&mut format, |byte| byte != b'%'));
        let whole = format;
        if format.split_off_first().is_none() {
            return Ok((text, count));
        }
        let flags = take_while(&mut format, |byte| b"#0- +".contains(&byte));
        let width = number(&mut format, arguments)?;
        let mut precision = -1;
        if let Some(rest) = format.strip_prefix(b".") {
            format = rest;
            precision = number(&mut format, arguments)?;
        }
        let size = take_while(&mut format, |byte| b"hlzjt".contains(&byte));
        let mut field = Field {
            text: &mut text,
            flags,
            width,
            precision,
        };
        match format.split_off_first().copied() {
            Some(conversion @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X')) => {
                let (stored, spare) = match size {
                    b"hh" => (4, 56),
                    b"h" => (4, 48),
                    b"" => (4, 32),
                    _ => (8, 0),
                };
                let raised = arguments.next(stored)? << spare;
                let signed = matches!(conversion, b'd' | b'i');
                let value = if signed {
                    raised as i64 >> spare
                } else {
                    (raised >> spare) as i64
                };
                field.convert(&[b'l', b'l', conversion], Value::Integer(value));
            }
            Some(conversion) if b"fFeEgGaA".contains(&conversion) => {
                field.convert(
                    &[conversion],
                    Value::Float(f64::from_bits(arguments.next(8)?)),
                );
            }
            Some(b'c') => field.pad(&[arguments.next(4)? as u8]),
            Some(b'p') => match arguments.next(8)? {
                0 => field.pad(b"(nil)"),
                address => field.pad(format!("{address:#x}").as_bytes()),
            },
            Some(b's') => match arguments.next(8)? {
                0 => field.pad(b"(null)"),
                address => field.pad(
                    &arguments.string(address, usize::try_from(precision).unwrap_or(usize::MAX))?,
                ),
            },
            other => {
                let unknown = &whole[..whole.len() - format.len()];
                text.extend(if other == Some(b'%') { b"%" } else { unknown });
                continue;
            }
        }
        count += 1;
    }
}

fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|&&byte| wanted(byte)).count());
    taken
}

/// A width or a precision: digits, or `*`.
fn number<A: Arguments>(format: &mut &[u8], arguments: &mut A) -> Result<c_int, A::Error> {
    let limit = MAX_FIELD as c_int;
    if let Some(rest) = format.strip_prefix(b"*") {
        *format = rest;
        return Ok((arguments.next(4)? as c_int).clamp(-limit, limit));
    }
    let digits = take_while(format, |byte| byte.is_ascii_digit()).iter();
    Ok(digits.fold(0, |value, digit| {
        limit.min(value * 10 + c_int::from(digit - b'0'))
    }))
}

#[derive(Clone, Copy)]
enum Value {
    Integer(c_longlong),
    Float(f64),
}

struct Field<'a> {
    text: &'a mut Vec<u8>,
    flags: &'a [u8],
    width: c_int,
    /// Negative for none.
    precision: c_int,
}

impl Field<'_> {
    fn pad(&mut self, content: &[u8]) {
        let padding =
            vec![b' '; (self.width.unsigned_abs() as usize).saturating_sub(content.len())];
        let on_left = self.width < 0 || self.flags.contains(&b'-');
        self.text.extend(
            if on_left {
                [content, &padding]
            } else {
                [&padding, content]
            }
            .concat(),
        );
    }

    fn convert(&mut self, conversion: &[u8], value: Value) {
        let format = CString::new([b"%", self.flags, b"*.*", conversion].concat())
            .expect("no part has a NUL");
        let (width, precision) = (self.width, self.precision);
        // The widest double has 309 digits before its point.
        let mut buffer = vec![0_u8; (width.abs() + precision.max(0)) as usize + 512];
        let (out, room, format) = (buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr());
        // SAFETY: the format takes two integers and this kind of value, and the buffer has `room`.
        let length = unsafe {
            match value {
                Value::Integer(value) => libc::snprintf(out, room, format, width, precision, value),
                Value::Float(value) => libc::snprintf(out, room, format, width, precision, value),
            }
        };
        self.text
            .extend(&buffer[..(length.max(0) as usize).min(room - 1)]);
    }
}
