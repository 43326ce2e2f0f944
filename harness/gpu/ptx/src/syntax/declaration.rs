//! Declarations of variables, parameters and registers, with their initialisers.

use super::lexer::{Lexer, Token};
use super::{Number, Type};
use crate::error::{Error, Result};

const MAX_VARIABLE_BYTES: u64 = 1 << 40;
const MAX_INITIALISER_BYTES: u64 = 1 << 28;
/// Without this, a few words could fill the memory with the zeros that end short rows.
const MAX_PADDING_BYTES: u64 = 1 << 24;
const MAX_ALIGN: u64 = 1 << 20;
const MAX_DIMENSIONS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Register,
    Parameter,
    Local,
    Shared,
    Global,
    Constant,
    Managed,
}

impl Storage {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Self::Register,
            "param" => Self::Parameter,
            "local" => Self::Local,
            "shared" => Self::Shared,
            "global" => Self::Global,
            "const" => Self::Constant,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub storage: Storage,
    pub ty: Type,
    pub align: u64,
    /// Zero for an array of unknown length.
    pub size: u64,
    /// For `%r<8>`, which declares `%r0` to `%r7`.
    pub numbered: Option<u64>,
    /// The leading bytes; the rest are zero.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// Part of an initialiser that holds bytes of an address.
#[derive(Clone, Debug)]
pub struct Relocation {
    pub offset: usize,
    pub symbol: String,
    pub addend: u64,
    /// Which bytes of the address.
    pub bytes: std::ops::Range<usize>,
}

impl Declaration {
    /// Reads `.param .align 8 .b8 name[24]`.
    pub fn read_one(lexer: &mut Lexer<'_>) -> Result<Self> {
        Self::read_head(lexer)?.read_name(lexer)
    }

    /// Reads `.reg .b32 a, b;`.
    pub fn read_all(lexer: &mut Lexer<'_>) -> Result<Vec<Self>> {
        let head = Self::read_head(lexer)?;
        lexer.list(b';', |lexer| head.clone().read_name(lexer))
    }

    fn read_head(lexer: &mut Lexer<'_>) -> Result<Self> {
        let (mut storage, mut ty, mut align, mut length) = (None, None, 0, 1);
        let (mut managed, mut pointee) = (false, false);
        while let Token::Directive(directive) = lexer.peek() {
            lexer.next();
            match directive {
                // What follows `.ptr` describes the pointer's target.
                "ptr" => pointee = true,
                "align" if pointee => _ = lexer.integer()?,
                _ if pointee => {}
                "align" => align = lexer.integer()?,
                "attribute" => {
                    lexer.expect(b'(')?;
                    managed |= lexer.peek() == Token::Directive("managed");
                    lexer.skip_past(b')')?;
                }
                "v2" => length = 2,
                "v4" => length = 4,
                // Opaque handles. The instructions that use them are refused by name.
                "texref" | "samplerref" | "surfref" => ty = Some(Type::B64),
                _ if storage.is_none() => storage = Storage::named(directive),
                _ => match Type::named(directive) {
                    None => return Err(Error::Unsupported(format!("type .{directive}"))),
                    named => ty = named,
                },
            }
        }
        let (Some(storage), Some(ty)) = (storage, ty) else {
            return Err(lexer.expected("a state space and a type"));
        };
        let size = u64::from(ty.bytes()) * length;
        let align = if align == 0 { size } else { align };
        if !align.is_power_of_two() || align > MAX_ALIGN {
            return Err(lexer.error(format!("{align} is not a valid alignment")));
        }
        Ok(Self {
            name: String::new(),
            storage: if managed { Storage::Managed } else { storage },
            ty,
            align,
            size,
            numbered: None,
            bytes: Vec::new(),
            relocations: Vec::new(),
        })
    }

    fn read_name(mut self, lexer: &mut Lexer<'_>) -> Result<Self> {
        self.name = lexer.word()?.into();
        if lexer.eat(b'<') {
            self.numbered = Some(lexer.integer()?);
            lexer.expect(b'>')?;
        }
        let mut dimensions = Vec::new();
        while lexer.eat(b'[') {
            dimensions.push(lexer.list(b']', Lexer::integer)?.pop().unwrap_or(0));
            if dimensions.len() > MAX_DIMENSIONS {
                return Err(self.too_large(MAX_DIMENSIONS as u64, "dimensions"));
            }
        }
        let element = u64::from(self.ty.bytes());
        if self.size > element {
            dimensions.push(self.size / element);
        }
        self.size = product(element, &dimensions);
        if self.size > MAX_VARIABLE_BYTES {
            return Err(self.too_large(MAX_VARIABLE_BYTES, "bytes"));
        }
        if lexer.eat(b'=') {
            self.read_initialiser(lexer, &dimensions)?;
            match self.bytes.len() as u64 {
                length if self.size == 0 => self.size = length,
                length if length <= self.size => {}
                _ => return Err(lexer.error(format!("`{}` has too many values", self.name))),
            }
        }
        Ok(self)
    }

    fn read_initialiser(&mut self, lexer: &mut Lexer<'_>, dimensions: &[u64]) -> Result<()> {
        let Some((_, inner)) = dimensions.split_first() else {
            return self.read_element(lexer);
        };
        let row = product(self.ty.bytes().into(), inner);
        let mut start = self.bytes.len() as u64;
        lexer.expect(b'{')?;
        lexer.list(b'}', |lexer| {
            if start > MAX_INITIALISER_BYTES {
                return Err(self.too_large(MAX_INITIALISER_BYTES, "initialised bytes"));
            }
            if self.bytes.len() as u64 > start {
                return Err(lexer.error(format!("`{}` has too many values", self.name)));
            }
            lexer.padding += start - self.bytes.len() as u64;
            if lexer.padding > MAX_PADDING_BYTES {
                return Err(Error::Limit(format!(
                    "initialisers leave out more than {MAX_PADDING_BYTES} bytes"
                )));
            }
            self.bytes.resize(start as usize, 0);
            start = start.saturating_add(row);
            self.read_initialiser(lexer, inner)
        })?;
        Ok(())
    }

    /// A number, an address, or one byte of an address: `0xFF00(generic(name)+4)`.
    fn read_element(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        let (offset, width) = (self.bytes.len(), self.ty.bytes() as usize);
        let mut value = 0;
        if let Token::Word(_) = lexer.peek() {
            self.read_address(lexer, 0..width.min(8))?;
        } else {
            match lexer.number()? {
                Number::Integer(mask @ 1..) if lexer.eat(b'(') => {
                    let byte = mask.trailing_zeros() as usize / 8;
                    self.read_address(lexer, byte..byte + 1)?;
                    lexer.expect(b')')?;
                }
                number => value = number.bits_as(self.ty),
            }
        }
        self.bytes.extend(value.to_le_bytes());
        self.bytes.resize(offset + width, 0);
        Ok(())
    }

    fn read_address(&mut self, lexer: &mut Lexer<'_>, bytes: std::ops::Range<usize>) -> Result<()> {
        let mut symbol = lexer.word()?;
        // Global and constant addresses are generic as they stand.
        if symbol == "generic" && lexer.eat(b'(') {
            symbol = lexer.word()?;
            lexer.expect(b')')?;
        }
        self.relocations.push(Relocation {
            offset: self.bytes.len(),
            symbol: symbol.into(),
            addend: lexer.displacement()?,
            bytes,
        });
        Ok(())
    }

    fn too_large(&self, limit: u64, unit: &str) -> Error {
        Error::Limit(format!("`{}` has more than {limit} {unit}", self.name))
    }
}

fn product(first: u64, rest: &[u64]) -> u64 {
    rest.iter().fold(first, |all, &n| all.saturating_mul(n))
}
