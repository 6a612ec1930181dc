//! Constant expressions, and the initialisers of globals.

use crate::globals::Globals;
use crate::lexer::Lexer;
use crate::types::{Ty, Types};
use mirlin_mir::text::literal;
use mirlin_mir::*;
use smallvec::{SmallVec, smallvec};

/// A constant that is not a vector or an aggregate: `symbol - minus + number`.
#[derive(Clone)]
pub(crate) struct Scalar {
    pub symbol: Option<Symbol>,
    pub minus: Option<Symbol>,
    /// The number's words from the lowest. It is taken as sign-extended from them.
    words: SmallVec<[u64; 2]>,
}

impl Scalar {
    fn number(value: i64) -> Scalar {
        Scalar { symbol: None, minus: None, words: smallvec![value as u64] }
    }

    fn address(symbol: Symbol) -> Scalar {
        Scalar { symbol: Some(symbol), ..Scalar::number(0) }
    }

    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or((self.words[self.words.len() - 1] as i64 >> 63) as u64)
    }

    pub fn low(&self) -> i64 {
        self.words[0] as i64
    }

    pub fn is_number(&self) -> bool {
        self.symbol.is_none() && self.minus.is_none()
    }
}

/// The start of a constant that has members.
pub(crate) enum Compound {
    /// Zero, or with `true`, undefined.
    Uniform(bool),
    Bytes(Vec<u8>),
    /// One scalar for every lane.
    Splat(Scalar),
    /// The members follow; `Constants::member` and `Constants::close` read between them.
    Listed(&'static [u8]),
}

pub(crate) struct Constants<'s, 'a> {
    pub lexer: &'s mut Lexer<'a>,
    pub types: &'s mut Types<'a>,
    pub globals: &'s Globals<'a>,
}

impl Constants<'_, '_> {
    pub fn symbol(&mut self) -> Result<Symbol> {
        let start = self.lexer.pos;
        let (name, symbols) = (self.lexer.global_name()?, &self.globals.module.symbols);
        let symbol = symbols.find(&name).filter(|&symbol| symbols[symbol].kind != SymbolKind::Unknown);
        symbol.ok_or_else(|| self.lexer.error_at(start, format!("@{name} is not declared")))
    }

    pub fn typed_scalar(&mut self) -> Result<(Ty, Scalar)> {
        let ty = self.types.parse(self.lexer)?;
        Ok((ty, self.scalar(ty)?))
    }

    /// Reads a constant of type `ty`. An undefined one may be anything, and is zero here.
    pub fn scalar(&mut self, ty: Ty) -> Result<Scalar> {
        let (bits, is_pointer) = (ty.bits()?, matches!(ty, Ty::Int(ty) if ty.is_pointer()));
        if self.lexer.peek() == b'@' && is_pointer {
            return self.symbol().map(Scalar::address);
        }
        let start = self.lexer.pos;
        let word = self.lexer.word();
        let from_words = |words: Vec<u64>| Scalar { words: words.into(), ..Scalar::number(0) };
        let value = match (word.as_bytes().first(), ty) {
            _ if self.types.count(ty) > 0 => None,
            (Some(b'-' | b'0'..=b'9'), Ty::Int(_)) if !is_pointer => match word.parse::<i64>() {
                Ok(value) if value == sign_extend(value, bits) => Some(Scalar::number(value)),
                _ => literal::integer(word, bits).map(from_words),
            },
            (Some(b'-' | b'+' | b'0'..=b'9'), Ty::Float(ty)) => literal::float(word, ty).map(from_words),
            (Some(b'0'), Ty::BFloat) => word
                .strip_prefix("0xR")
                .and_then(|digits| u16::from_str_radix(digits, 16).ok())
                .map(|bits| Scalar::number(bits.into())),
            _ => match word {
                "null" if is_pointer => Some(Scalar::number(0)),
                "true" | "false" if bits == 1 => Some(Scalar::number(-i64::from(word == "true"))),
                "zeroinitializer" | "undef" | "poison" => Some(Scalar::number(0)),
                "dso_local_equivalent" | "no_cfi" => Some(Scalar::address(self.symbol()?)),
                "blockaddress" | "getelementptr" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast"
                | "trunc" | "add" | "sub" | "xor" => {
                    self.lexer.descend()?;
                    let value = self
                        .expression(word, bits)
                        .map_err(|error| self.lexer.source.locate(start, error))?;
                    self.lexer.ascend();
                    Some(value)
                }
                _ => None,
            },
        };
        value.ok_or_else(|| {
            self.lexer.pos = start;
            self.lexer.expected("a value of the type given")
        })
    }

    fn expression(&mut self, operator: &str, bits: u32) -> Result<Scalar> {
        let unsupported =
            || Error::new(format!("this constant '{operator}' expression is not supported yet"));
        while self.lexer.peek() != b'(' {
            if self.lexer.eat_word("inrange") {
                self.lexer.skip_group()?;
            } else {
                self.lexer.word_with("'('", |word| {
                    matches!(word, "inbounds" | "nuw" | "nusw" | "nsw").then_some(())
                })?;
            }
        }
        self.lexer.advance(1);
        let value = match operator {
            "blockaddress" => {
                let function = self.symbol()?;
                self.lexer.expect(b',')?;
                let block = self.lexer.name(b'%')?;
                let label = self.globals.labels.get(&function).and_then(|labels| labels.get(block));
                Scalar::address(*label.ok_or_else(unsupported)?)
            }
            "getelementptr" => self.element_address()?,
            _ if bits > 64 => return Err(unsupported()),
            "add" | "sub" | "xor" => {
                let a = self.typed_scalar()?.1;
                self.lexer.expect(b',')?;
                let b = self.typed_scalar()?.1;
                let (symbol, minus, number) = match operator {
                    "add" => (b.symbol, b.minus, a.low().wrapping_add(b.low())),
                    "sub" => (b.minus, b.symbol, a.low().wrapping_sub(b.low())),
                    _ if a.is_number() && b.is_number() => (None, None, a.low() ^ b.low()),
                    _ => return Err(unsupported()),
                };
                if a.symbol.and(symbol).or(a.minus.and(minus)).is_some() {
                    return Err(unsupported());
                }
                Scalar { symbol: a.symbol.or(symbol), minus: a.minus.or(minus), ..Scalar::number(number) }
            }
            _ => {
                let (from, value) = self.typed_scalar()?;
                self.lexer.expect_word("to")?;
                self.types.parse(self.lexer)?;
                match from.bits()? {
                    from if from >= bits => Scalar { words: smallvec![value.word(0)], ..value },
                    from if value.is_number() => Scalar::number(zero_extend(value.low(), from) as i64),
                    _ => return Err(unsupported()),
                }
            }
        };
        self.lexer.expect(b')').map(|()| value)
    }

    fn element_address(&mut self) -> Result<Scalar> {
        let element = self.types.parse(self.lexer)?;
        self.lexer.expect(b',')?;
        let (mut address, mut current) = (self.typed_scalar()?.1, None);
        while self.lexer.eat(b',') {
            let (ty, index) = self.typed_scalar()?;
            if !index.is_number() {
                return Err(Error::new(
                    "an address as the index of a constant 'getelementptr' is not supported yet",
                ));
            }
            let index = sign_extend(index.low(), ty.bits()?);
            let (member, offset) = self.types.step(element, current, index)?;
            current = Some(member);
            address.words[0] = address.words[0].wrapping_add_signed(offset);
        }
        Ok(address)
    }

    /// Reads the start of a vector or aggregate.
    pub fn open(&mut self, ty: Ty) -> Result<Compound> {
        let lexer = &mut *self.lexer;
        Ok(match lexer.word() {
            "zeroinitializer" => Compound::Uniform(false),
            "undef" | "poison" => Compound::Uniform(true),
            "c" => {
                let bytes = lexer.string()?;
                if self.types.count(ty) != bytes.len() as u64 || self.types.size(ty) != bytes.len() as u64 {
                    return Err(Error::new("the string does not have the length of its type"));
                }
                Compound::Bytes(bytes)
            }
            "splat" if self.types.shape(ty).is_none() => {
                lexer.expect(b'(')?;
                let value = self.typed_scalar()?.1;
                self.lexer.expect(b')')?;
                Compound::Splat(value)
            }
            "" => {
                lexer.descend()?;
                Compound::Listed(match [b'<', b'{'].map(|bracket| lexer.eat(bracket)) {
                    [true, true] => b"}>",
                    [true, false] => b">",
                    [false, true] => b"}",
                    [false, false] => lexer.expect(b'[').map(|()| b"]")?,
                })
            }
            word => {
                return Err(Error::new(format!(
                    "a vector or aggregate constant made by '{word}' is not supported yet"
                )));
            }
        })
    }

    /// Reads up to the value of member `index` of a listed constant, and returns its type and offset.
    pub fn member(&mut self, ty: Ty, index: u64) -> Result<(Ty, u64)> {
        if index > 0 {
            self.lexer.expect(b',')?;
        }
        let (start, (expected, offset)) = (self.lexer.pos, self.types.member(ty, index as i64)?);
        if self.types.parse(self.lexer)? != expected {
            return Err(self.lexer.error_at(start, "this is not the type of the member"));
        }
        Ok((expected, offset as u64))
    }

    pub fn close(&mut self, brackets: &[u8]) -> Result<()> {
        self.lexer.ascend();
        brackets.iter().try_for_each(|&bracket| self.lexer.expect(bracket))
    }

    /// Appends a constant of type `ty`, with its padding.
    pub fn initializer(&mut self, ty: Ty, data: &mut Data) -> Result<()> {
        let start = data.size;
        match ty {
            Ty::Aggregate(_) => match self.open(ty)? {
                Compound::Bytes(bytes) => data.push_bytes(&bytes)?,
                Compound::Listed(brackets) => {
                    for index in 0..self.types.count(ty) {
                        let (member, offset) = self.member(ty, index)?;
                        data.push_zeros(start + offset - data.size)?;
                        self.initializer(member, data)?;
                    }
                    self.close(brackets)?;
                }
                Compound::Uniform(_) | Compound::Splat(_) => {}
            },
            _ if self.types.count(ty) > 0 => self.vector_initializer(ty, data)?,
            _ => {
                let value = self.scalar(ty)?;
                self.push_scalar(&value, ty.bits()?, data)?;
            }
        }
        data.push_zeros(start + self.types.size(ty) - data.size)
    }

    /// The lanes of a vector constant, or `None` if it is undefined.
    pub fn lanes(&mut self, ty: Ty) -> Result<Option<Vec<Scalar>>> {
        let count = self.types.count(ty);
        Ok(Some(match self.open(ty)? {
            Compound::Uniform(true) => return Ok(None),
            Compound::Uniform(false) => vec![Scalar::number(0); count as usize],
            Compound::Bytes(bytes) => bytes.into_iter().map(|byte| Scalar::number(byte.into())).collect(),
            Compound::Splat(value) => vec![value; count as usize],
            Compound::Listed(brackets) => {
                let lanes =
                    (0..count).map(|index| self.member(ty, index).and_then(|(lane, _)| self.scalar(lane)));
                let lanes = lanes.collect::<Result<_>>()?;
                self.close(brackets)?;
                lanes
            }
        }))
    }

    fn vector_initializer(&mut self, ty: Ty, data: &mut Data) -> Result<()> {
        let (vector, mut lanes) = (ty.reg()?, self.lanes(ty)?.unwrap_or_default());
        let (isa, width) = (self.globals.module.isa, vector.element().bits() as usize);
        if width.is_multiple_of(8) {
            return lanes.iter().try_for_each(|lane| self.push_scalar(lane, width as u32, data));
        }
        // Such lanes are packed with no padding.
        if isa.big_endian {
            lanes.reverse();
        }
        let mut words = vec![0; vector.bits().div_ceil(64) as usize];
        for bit in 0..lanes.len() * width {
            words[bit / 64] |=
                (lanes[bit / width].word(bit % width / 64) >> (bit % width % 64) & 1) << (bit % 64);
        }
        data.push_int(isa, &words, vector.bytes() as usize)
    }

    fn push_scalar(&self, value: &Scalar, bits: u32, data: &mut Data) -> Result<()> {
        match value.symbol {
            Some(symbol) if matches!(bits, 32 | 64) => {
                data.push_address((bits / 8) as u8, symbol, value.low(), value.minus)
            }
            None if value.is_number() => {
                let word = |index: u32| zero_extend(value.word(index as usize) as i64, bits - 64 * index);
                let words: SmallVec<[u64; 2]> = (0..bits.div_ceil(64)).map(word).collect();
                data.push_int(self.globals.module.isa, &words, bits.div_ceil(8) as usize)
            }
            _ => Err(Error::new("an object file cannot hold this expression of addresses")),
        }
    }
}
