//! Tokens, and a cursor over them that looks one ahead.

use super::Type;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, or an opcode with its modifiers: `%tid.x`, `ld.global.u32`.
    Word(&'a str),
    /// Without its dot.
    Directive(&'a str),
    Number(Number),
    Text(&'a str),
    Symbol(u8),
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(u64),
    /// Bits, so that a NaN's payload survives.
    Single(u32),
    Double(u64),
}

impl Number {
    fn read(text: &str) -> Option<Self> {
        let integer = |digits: &str, radix| {
            let digits = digits.strip_suffix('U').unwrap_or(digits);
            u64::from_str_radix(digits, radix).ok().map(Self::Integer)
        };
        match text.as_bytes() {
            [b'0', b'f' | b'F', ..] => u32::from_str_radix(&text[2..], 16).ok().map(Self::Single),
            [b'0', b'd' | b'D', ..] => u64::from_str_radix(&text[2..], 16).ok().map(Self::Double),
            [b'0', b'x' | b'X', ..] => integer(&text[2..], 16),
            [b'0', b'b' | b'B', ..] => integer(&text[2..], 2),
            _ if text.contains(['.', 'e', 'E']) => {
                Some(Self::Double(text.parse::<f64>().ok()?.to_bits()))
            }
            [b'0', ..] => integer(text, 8),
            _ => integer(text, 10),
        }
    }

    fn negated(self) -> Self {
        match self {
            Self::Integer(value) => Self::Integer(value.wrapping_neg()),
            Self::Single(bits) => Self::Single(bits ^ 1 << 31),
            Self::Double(bits) => Self::Double(bits ^ 1 << 63),
        }
    }

    /// The literal's bits when it is used as a `ty`.
    pub fn bits_as(self, ty: Type) -> u64 {
        match (self, ty) {
            (Self::Integer(value), Type::F32) => (value as i64 as f32).to_bits().into(),
            (Self::Integer(value), Type::F64) => (value as i64 as f64).to_bits(),
            (Self::Integer(value), _) => value,
            (Self::Single(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Single(bits), _) => bits.into(),
            (Self::Double(bits), Type::F32) => (f64::from_bits(bits) as f32).to_bits().into(),
            (Self::Double(bits), _) => bits,
        }
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    token: Token<'a>,
    /// Where `token` starts and ends.
    start: usize,
    end: usize,
    /// How many bytes the initialisers so far have left out.
    pub padding: u64,
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        let mut lexer = Self {
            text,
            token: Token::End,
            start: offset,
            end: offset,
            padding: 0,
        };
        lexer.next();
        lexer
    }

    pub fn peek(&self) -> Token<'a> {
        self.token
    }

    pub fn offset(&self) -> usize {
        self.start
    }

    /// The text of the token that [`Self::peek`] shows.
    pub fn spelling(&self) -> &'a str {
        self.text.get(self.start..self.end).unwrap_or("?")
    }

    pub fn next(&mut self) -> Token<'a> {
        self.start = self.end;
        while let Some(end) = self.blank_at(self.start) {
            self.start = end;
        }
        let (token, end) = self.scan(self.start);
        self.end = end;
        std::mem::replace(&mut self.token, token)
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn skip_while(&self, mut at: usize, keep_going: impl Fn(u8) -> bool) -> usize {
        while at < self.text.len() && keep_going(self.byte(at)) {
            at += 1;
        }
        at
    }

    /// The end of the white space or comment that starts here.
    fn blank_at(&self, at: usize) -> Option<usize> {
        let past = |end: &str| {
            let found = self.text[at + 2..].find(end);
            found.map_or(self.text.len(), |length| at + 2 + length + end.len())
        };
        match self.byte(at) {
            b' ' | b'\t'..=b'\r' => Some(at + 1),
            b'/' if self.byte(at + 1) == b'/' => {
                Some(self.skip_while(at, |byte| !matches!(byte, b'\n' | b'\r')))
            }
            b'/' if self.byte(at + 1) == b'*' => Some(past("*/")),
            _ => None,
        }
    }

    fn scan(&self, start: usize) -> (Token<'a>, usize) {
        let dotted = |byte| in_name(byte) || byte == b'.';
        match self.byte(start) {
            _ if start >= self.text.len() => (Token::End, start),
            b'.' if in_name(self.byte(start + 1)) => {
                let end = self.skip_while(start + 1, in_name);
                (Token::Directive(&self.text[start + 1..end]), end)
            }
            b'0'..=b'9' => {
                let mut end = self.skip_while(start, dotted);
                let decimal = !matches!(self.byte(start + 1) | 0x20, b'x' | b'f' | b'd');
                if decimal
                    && matches!(
                        [self.byte(end - 1) | 0x20, self.byte(end)],
                        [b'e', b'+' | b'-']
                    )
                {
                    end = self.skip_while(end + 1, in_name);
                }
                let number = Number::read(&self.text[start..end]);
                (number.map_or(Token::Invalid, Token::Number), end)
            }
            first if in_name(first) || first == b'%' => {
                let mut end = self.skip_while(start + 1, dotted);
                while [self.byte(end), self.byte(end + 1)] == *b"::" {
                    end = self.skip_while(end + 2, dotted);
                }
                (Token::Word(&self.text[start..end]), end)
            }
            b'"' => {
                let mut end = start + 1;
                while end < self.text.len() && self.byte(end) != b'"' {
                    end += if self.byte(end) == b'\\' { 2 } else { 1 };
                }
                match self.byte(end) {
                    b'"' => (Token::Text(&self.text[start + 1..end]), end + 1),
                    _ => (Token::Invalid, self.text.len()),
                }
            }
            byte if byte.is_ascii_punctuation() => (Token::Symbol(byte), start + 1),
            _ => (Token::Invalid, start + 1),
        }
    }

    /// Steps over `{ … }` without reading its tokens: most of a unit is never looked at again.
    pub fn skip_braces(&mut self, max_depth: usize) -> Result<()> {
        if self.token != Token::Symbol(b'{') {
            return Err(self.expected("`{`"));
        }
        let (mut at, mut depth) = (self.end, 1);
        while depth > 0 {
            at = self.skip_while(at, |byte| !matches!(byte, b'{' | b'}' | b'/' | b'"'));
            match self.byte(at) {
                b'{' if depth == max_depth => {
                    return Err(Error::Limit(format!("braces nest deeper than {max_depth}")));
                }
                b'{' => (at, depth) = (at + 1, depth + 1),
                b'}' => (at, depth) = (at + 1, depth - 1),
                b'/' => at = self.blank_at(at).unwrap_or(at + 1),
                b'"' => at = self.scan(at).1,
                _ => return Err(self.error("this `{` is never closed".into())),
            }
        }
        self.end = at;
        self.next();
        Ok(())
    }

    /// Steps over everything up to and including `symbol`.
    pub fn skip_past(&mut self, symbol: u8) -> Result<()> {
        while !self.eat(symbol) {
            if self.next() == Token::End {
                return self.expect(symbol);
            }
        }
        Ok(())
    }

    pub fn eat_token(&mut self, token: Token<'_>) -> bool {
        let found = self.token == token;
        if found {
            self.next();
        }
        found
    }

    pub fn eat(&mut self, symbol: u8) -> bool {
        self.eat_token(Token::Symbol(symbol))
    }

    pub fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.eat(symbol) {
            return Ok(());
        }
        Err(self.expected(&format!("`{}`", char::from(symbol))))
    }

    pub fn word(&mut self) -> Result<&'a str> {
        let Token::Word(word) = self.token else {
            return Err(self.expected("a name"));
        };
        self.next();
        Ok(word)
    }

    pub fn number(&mut self) -> Result<Number> {
        let negative = self.eat(b'-');
        let Token::Number(number) = self.token else {
            return Err(self.expected("a number"));
        };
        self.next();
        Ok(if negative { number.negated() } else { number })
    }

    pub fn integer(&mut self) -> Result<u64> {
        match self.number()? {
            Number::Integer(value) => Ok(value),
            _ => Err(self.error("expected an integer".into())),
        }
    }

    /// The `+8`, `+-8` or `-8` after a name, if there is one.
    pub fn displacement(&mut self) -> Result<u64> {
        if self.eat(b'+') || self.token == Token::Symbol(b'-') {
            return self.integer();
        }
        Ok(0)
    }

    /// Items with commas between them, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let found = match self.token {
            Token::End => "the end".into(),
            _ => format!("`{:.40}`", self.spelling().escape_debug().to_string()),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    pub fn error(&self, message: String) -> Error {
        let before = &self.text.as_bytes()[..self.start];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() as u32 + 1;
        Error::Syntax { line, message }
    }
}
