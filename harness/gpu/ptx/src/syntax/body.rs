//! The statements of a function's body.

use std::ops::Range;

use super::lexer::{Lexer, Token};
use super::{Declaration, Number, Storage};
use crate::error::Result;

pub enum Statement<'a> {
    Open,
    Close,
    Declare(Declaration),
    Label(&'a str),
    /// `name: .branchtargets a, b, …;`
    Targets(&'a str, Vec<&'a str>),
    Location {
        at: Position,
        inlined_at: Option<Position>,
    },
    Instruction(Instruction<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

pub struct Instruction<'a> {
    pub guard: Option<Operand<'a>>,
    /// With its modifiers: `ld.global.u32`.
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
}

pub enum Operand<'a> {
    Name(&'a str),
    /// `name+8`
    Displaced(&'a str, u64),
    /// `!p`
    Not(&'a str),
    /// `a|p`
    Pair(&'a str, &'a str),
    Number(Number),
    /// `[name+8]`
    Address(Option<&'a str>, u64),
    /// `{a, b}` or `(a, b)`
    List(Vec<Operand<'a>>),
    /// `[texture, {x, y}]`
    Texel(&'a str, Vec<Operand<'a>>),
    /// A form that only unsupported instructions have, such as `[texture, sampler, {x}]`.
    Other,
}

/// Reads `{ … }`, which lies at `range` in a unit's text.
pub fn parse_body(text: &str, range: Range<usize>) -> Result<Vec<Statement<'_>>> {
    let mut lexer = Lexer::new(&text[..range.end], range.start);
    let mut statements = Vec::new();
    while lexer.peek() != Token::End {
        read_statement(&mut lexer, &mut statements)?;
    }
    Ok(statements)
}

fn read_statement<'a>(lexer: &mut Lexer<'a>, statements: &mut Vec<Statement<'a>>) -> Result<()> {
    let statement = match lexer.peek() {
        _ if lexer.eat(b';') => return Ok(()),
        _ if lexer.eat(b'{') => Statement::Open,
        _ if lexer.eat(b'}') => Statement::Close,
        _ if lexer.eat(b'@') => {
            let guard = read_scalar(lexer)?;
            let opcode = lexer.word()?;
            read_instruction(lexer, Some(guard), opcode)?
        }
        Token::Directive("loc") => read_location(lexer)?,
        Token::Directive("pragma") => return lexer.skip_past(b';'),
        Token::Directive(space) if Storage::named(space).is_some() => {
            let declarations = Declaration::read_all(lexer)?;
            statements.extend(declarations.into_iter().map(Statement::Declare));
            return Ok(());
        }
        Token::Word(word) => {
            lexer.next();
            if !lexer.eat(b':') {
                read_instruction(lexer, None, word)?
            } else if lexer.eat_token(Token::Directive("branchtargets")) {
                Statement::Targets(word, lexer.list(b';', Lexer::word)?)
            } else if let Token::Directive("callprototype" | "calltargets") = lexer.peek() {
                return lexer.skip_past(b';');
            } else {
                Statement::Label(word)
            }
        }
        _ => return Err(lexer.expected("an instruction")),
    };
    statements.push(statement);
    Ok(())
}

fn read_location<'a>(lexer: &mut Lexer<'a>) -> Result<Statement<'a>> {
    let position = |lexer: &mut Lexer<'_>| -> Result<Position> {
        let mut number = || lexer.integer().map(|number| number as u32);
        let (file, line, column) = (number()?, number()?, number()?);
        Ok(Position { file, line, column })
    };
    lexer.next();
    let at = position(lexer)?;
    let mut inlined_at = None;
    while lexer.eat(b',') {
        if lexer.word()? == "inlined_at" {
            inlined_at = Some(position(lexer)?);
        } else {
            lexer.next();
            lexer.displacement()?;
        }
    }
    Ok(Statement::Location { at, inlined_at })
}

fn read_instruction<'a>(
    lexer: &mut Lexer<'a>,
    guard: Option<Operand<'a>>,
    opcode: &'a str,
) -> Result<Statement<'a>> {
    let operands = lexer.list(b';', read_operand)?;
    Ok(Statement::Instruction(Instruction {
        guard,
        opcode,
        operands,
    }))
}

fn read_operand<'a>(lexer: &mut Lexer<'a>) -> Result<Operand<'a>> {
    if lexer.eat(b'{') {
        let items = lexer.list(b'}', read_scalar)?;
        if lexer.eat(b'|') {
            return lexer.word().map(|_| Operand::Other);
        }
        return Ok(Operand::List(items));
    }
    if lexer.eat(b'(') {
        return lexer.list(b')', read_scalar).map(Operand::List);
    }
    if !lexer.eat(b'[') {
        return read_scalar(lexer);
    }
    let address = match lexer.peek() {
        Token::Word(_) => Operand::Address(Some(lexer.word()?), lexer.displacement()?),
        _ => Operand::Address(None, lexer.integer()?),
    };
    if lexer.eat(b']') {
        return Ok(address);
    }
    let operand = match address {
        Operand::Address(Some(texture), 0) if lexer.eat(b',') && lexer.eat(b'{') => {
            Operand::Texel(texture, lexer.list(b'}', read_scalar)?)
        }
        _ => Operand::Other,
    };
    lexer.skip_past(b']').map(|()| operand)
}

fn read_scalar<'a>(lexer: &mut Lexer<'a>) -> Result<Operand<'a>> {
    if lexer.eat(b'!') {
        return lexer.word().map(Operand::Not);
    }
    let Token::Word(name) = lexer.peek() else {
        return lexer.number().map(Operand::Number);
    };
    lexer.next();
    if lexer.eat(b'|') {
        return Ok(Operand::Pair(name, lexer.word()?));
    }
    Ok(match lexer.displacement()? {
        0 => Operand::Name(name),
        offset => Operand::Displaced(name, offset),
    })
}
