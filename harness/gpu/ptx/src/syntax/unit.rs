//! The top level of one PTX file.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::lexer::{Lexer, Token};
use super::{Declaration, Storage};
use crate::error::{Error, Result};

const MAX_TEXT_BYTES: usize = 1 << 28;
const MAX_BODY_BYTES: usize = 1 << 25;
const MAX_NESTING: usize = 64;
const MAX_PARAMETER_BYTES: u64 = 1 << 15;

/// One parsed PTX file.
#[derive(Clone)]
pub struct Unit(pub(crate) Arc<Contents>);

#[derive(Default)]
pub struct Contents {
    pub text: String,
    pub version: (u32, u32),
    pub target: u32,
    pub files: HashMap<u32, String>,
    pub functions: Vec<Definition>,
    pub variables: Vec<(Linkage, Declaration)>,
    /// Functions that are declared `.extern`.
    pub imports: Vec<String>,
    /// Pairs of a second name and the function that it stands for.
    pub aliases: Vec<(String, String)>,
}

/// In order of who wins a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    Extern,
    Internal,
    Weak,
    Visible,
}

/// A kernel or function that has a body.
pub struct Definition {
    pub name: String,
    pub linkage: Linkage,
    pub is_kernel: bool,
    pub inputs: Vec<Declaration>,
    pub outputs: Vec<Declaration>,
    /// Where each input lies among a kernel's parameter bytes.
    pub layout: Vec<Parameter>,
    pub max_block: Option<[u32; 3]>,
    pub required_block: Option<[u32; 3]>,
    pub body: Range<usize>,
}

/// Where one parameter lies among a kernel's parameter bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub offset: usize,
    pub size: usize,
}

impl Definition {
    pub fn parameter_bytes(&self) -> usize {
        self.layout.last().map_or(0, |last| last.offset + last.size)
    }
}

impl Unit {
    /// 75 for `sm_75`.
    pub fn target(&self) -> u32 {
        self.0.target
    }

    /// The PTX version, major and minor.
    pub fn version(&self) -> (u32, u32) {
        self.0.version
    }
}

/// Reads a PTX file's declarations. Function bodies are read when they are first used.
pub fn parse(text: &str) -> Result<Unit> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::Limit(format!("more than {MAX_TEXT_BYTES} bytes")));
    }
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    let mut contents = Contents::default();
    let mut lexer = Lexer::new(text, 0);
    contents.read_header(&mut lexer)?;
    while lexer.peek() != Token::End {
        contents.read_item(&mut lexer)?;
    }
    contents.text = text.into();
    Ok(Unit(Arc::new(contents)))
}

impl Contents {
    fn read_header(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        if !lexer.eat_token(Token::Directive("version")) {
            return Err(lexer.expected("`.version`"));
        }
        let version = lexer.spelling().split_once('.');
        let version = version.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
        self.version = version.ok_or_else(|| lexer.expected("a version such as 9.0"))?;
        lexer.next();

        if !lexer.eat_token(Token::Directive("target")) {
            return Err(lexer.expected("`.target`"));
        }
        loop {
            if let Some(("sm" | "compute", number)) = lexer.word()?.split_once('_') {
                let number = number.trim_end_matches(char::is_alphabetic).parse();
                self.target = number.map_err(|_| lexer.error("unknown target".into()))?;
            }
            if !lexer.eat(b',') {
                break;
            }
        }
        if lexer.eat_token(Token::Directive("address_size")) && lexer.integer()? != 64 {
            return Err(Error::Unsupported("address size other than 64".into()));
        }
        Ok(())
    }

    fn read_item(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        let linkage = match lexer.peek() {
            Token::Directive("extern") => Linkage::Extern,
            Token::Directive("visible") => Linkage::Visible,
            Token::Directive("weak" | "common") => Linkage::Weak,
            _ => Linkage::Internal,
        };
        if linkage != Linkage::Internal {
            lexer.next();
        }
        match lexer.peek() {
            Token::Directive("entry" | "func") => self.read_function(lexer, linkage),
            Token::Directive("global" | "const" | "shared") => {
                let variables = Declaration::read_all(lexer)?.into_iter();
                self.variables
                    .extend(variables.map(|variable| (linkage, variable)));
                Ok(())
            }
            Token::Directive("file") => self.read_file(lexer),
            Token::Directive("section") => {
                lexer.next();
                lexer.next();
                lexer.skip_braces(MAX_NESTING)
            }
            Token::Directive("alias") => {
                lexer.next();
                let alias = lexer.word()?;
                lexer.expect(b',')?;
                self.aliases.push((alias.into(), lexer.word()?.into()));
                lexer.expect(b';')
            }
            Token::Directive("pragma") => lexer.skip_past(b';'),
            _ => Err(lexer.expected("a kernel, a function or a variable")),
        }
    }

    fn read_file(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        lexer.next();
        let number = lexer.integer()? as u32;
        let Token::Text(path) = lexer.peek() else {
            return Err(lexer.expected("a file name"));
        };
        lexer.next();
        self.files.insert(number, unescape(path));
        while lexer.eat(b',') {
            lexer.integer()?;
        }
        Ok(())
    }

    fn read_function(&mut self, lexer: &mut Lexer<'_>, linkage: Linkage) -> Result<()> {
        let is_kernel = lexer.next() == Token::Directive("entry");
        let outputs = read_parameters(lexer)?;
        let name = lexer.word()?.to_owned();
        let inputs = read_parameters(lexer)?;
        let (mut max_block, mut required_block) = (None, None);
        while let Token::Directive(directive) = lexer.peek() {
            lexer.next();
            match directive {
                "pragma" => lexer.skip_past(b';')?,
                "maxntid" => max_block = Some(read_extents(lexer)?),
                "reqntid" => required_block = Some(read_extents(lexer)?),
                _ => _ = read_extents(lexer)?,
            }
        }
        if linkage == Linkage::Extern || lexer.peek() == Token::Symbol(b';') {
            // Old compilers end an `.extern` declaration without a semicolon.
            lexer.eat(b';');
            if linkage == Linkage::Extern {
                self.imports.push(name);
            }
            return Ok(());
        }

        let start = lexer.offset();
        lexer.skip_braces(MAX_NESTING)?;
        let body = start..lexer.offset();
        if body.len() > MAX_BODY_BYTES {
            return Err(Error::Limit(format!(
                "`{name}` is longer than {MAX_BODY_BYTES} bytes"
            )));
        }
        lay_out(&name, &outputs)?;
        self.functions.push(Definition {
            layout: lay_out(&name, &inputs)?,
            name,
            linkage,
            is_kernel,
            inputs,
            outputs,
            max_block,
            required_block,
            body,
        });
        Ok(())
    }
}

fn read_parameters(lexer: &mut Lexer<'_>) -> Result<Vec<Declaration>> {
    if !lexer.eat(b'(') {
        return Ok(Vec::new());
    }
    lexer.list(b')', |lexer| {
        let parameter = Declaration::read_one(lexer)?;
        match parameter.storage {
            Storage::Parameter | Storage::Register => Ok(parameter),
            _ => Err(lexer.error("a parameter must be `.param` or `.reg`".into())),
        }
    })
}

/// Up to three numbers; those left out are 1.
fn read_extents(lexer: &mut Lexer<'_>) -> Result<[u32; 3]> {
    let mut extents = [1; 3];
    for extent in &mut extents {
        if let Token::Number(_) = lexer.peek() {
            *extent = u32::try_from(lexer.integer()?).unwrap_or(u32::MAX);
            lexer.eat(b',');
        }
    }
    Ok(extents)
}

fn lay_out(function: &str, parameters: &[Declaration]) -> Result<Vec<Parameter>> {
    let mut end = 0_u64;
    let place = |parameter: &Declaration| {
        let offset = end.next_multiple_of(parameter.align);
        end = offset + parameter.size;
        if end > MAX_PARAMETER_BYTES {
            let limit =
                format!("`{function}` has more than {MAX_PARAMETER_BYTES} bytes of parameters");
            return Err(Error::Limit(limit));
        }
        let (offset, size) = (offset as usize, parameter.size as usize);
        Ok(Parameter { offset, size })
    };
    parameters.iter().map(place).collect()
}

/// nvcc writes the bytes of a path that are not ASCII in octal.
fn unescape(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
