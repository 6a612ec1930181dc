//! Constants, and the initialisers of globals.

use crate::globals::Globals;
use crate::lexer::{IN_WORD, Lexer};
use crate::types::{Shape, Ty, Types};
use mirlin_mir::text::literal;
use mirlin_mir::{Data, Error, Result, Symbol, SymbolKind, Type, sign_extend, zero_extend};
use num_bigint::BigInt;
use smallvec::{SmallVec, smallvec};

/// A constant that is not a vector or an aggregate: `symbol - minus + number`.
#[derive(Clone)]
pub(crate) struct Scalar {
    pub symbol: Option<Symbol>,
    pub minus: Option<Symbol>,
    /// The number's words from the lowest. It is taken as sign-extended from them.
    pub words: SmallVec<[u64; 2]>,
    /// It is an expression that has no such form, so only code can compute it.
    pub is_opaque: bool,
    /// It may be anything, and is taken to be zero.
    pub is_undefined: bool,
}

impl Scalar {
    pub fn number(value: i64) -> Scalar {
        Scalar {
            symbol: None,
            minus: None,
            words: smallvec![value as u64],
            is_opaque: false,
            is_undefined: false,
        }
    }

    pub fn of_symbol(symbol: Symbol) -> Scalar {
        Scalar { symbol: Some(symbol), ..Scalar::number(0) }
    }

    pub fn opaque() -> Scalar {
        Scalar { is_opaque: true, ..Scalar::number(0) }
    }

    /// The low `bits` bits of `value`.
    pub fn wide(value: &BigInt, bits: u32) -> Scalar {
        let count = bits.div_ceil(64);
        let mut words: SmallVec<_> =
            literal::unsigned(&literal::signed(value, bits), 64 * count).iter_u64_digits().collect();
        words.resize(count as usize, 0);
        Scalar { words, ..Scalar::number(0) }
    }

    /// The number's low `bits` bits, taken as signed.
    pub fn signed(&self, bits: u32) -> BigInt {
        let bytes: Vec<_> = self.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        literal::signed(&BigInt::from_signed_bytes_le(&bytes), bits)
    }

    /// The symbol, if this is one plus a number.
    pub fn address(&self) -> Option<Symbol> {
        if self.minus.is_none() { self.symbol } else { None }
    }

    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or((self.words[self.words.len() - 1] as i64 >> 63) as u64)
    }

    pub fn low(&self) -> i64 {
        self.words[0] as i64
    }

    pub fn is_number(&self) -> bool {
        self.symbol.is_none() && self.minus.is_none() && !self.is_opaque
    }
}

/// The start of a constant that has members.
pub(crate) enum Compound {
    /// Zero, or with `true`, undefined.
    Uniform(bool),
    Bytes(Vec<u8>),
    /// One scalar for every lane.
    Splat(Scalar),
    /// What an expression gives for each lane.
    Lanes(Vec<Scalar>),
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
        let name = self.lexer.global_name(self.types.isa.system)?;
        let symbols = &self.globals.module.symbols;
        let symbol = symbols.find(&name).filter(|&symbol| symbols[symbol].kind != SymbolKind::Unknown);
        symbol.ok_or_else(|| self.lexer.error_at(start, format!("@{name} is not declared")))
    }

    pub fn typed_scalar(&mut self) -> Result<(Ty, Scalar)> {
        let ty = self.types.parse(self.lexer)?;
        Ok((ty, self.scalar(ty)?))
    }

    /// Reads a constant of type `ty`. An undefined one may be anything, and is zero here.
    pub fn scalar(&mut self, ty: Ty) -> Result<Scalar> {
        let bits = ty.bits()?;
        let is_pointer = matches!(ty, Ty::Int(ty) if ty.is_pointer());
        if self.lexer.peek() == b'@' && is_pointer {
            return self.symbol().map(Scalar::of_symbol);
        }
        let start = self.lexer.pos;
        let word = self.lexer.word();
        let from_words = |words: Vec<u64>| Scalar { words: words.into(), ..Scalar::number(0) };
        let value = match (word.as_bytes(), ty) {
            _ if self.types.count(ty) > 0 => None,
            ([b'-' | b'0'..=b'9', ..] | [b'u' | b's', b'0', ..], Ty::Int(_)) if !is_pointer => {
                match word.parse::<i64>() {
                    Ok(value) => Some(Scalar::number(sign_extend(value, bits))),
                    _ => literal::any_integer(word, bits).map(|value| Scalar::wide(&value, bits)),
                }
            }
            ([b'-' | b'+' | b'0'..=b'9', ..], Ty::Float(ty)) => literal::float(word, ty).map(from_words),
            ([b'-' | b'+' | b'0'..=b'9', ..], Ty::BFloat(_)) => {
                literal::bfloat(word).map(|bits| from_words(vec![bits]))
            }
            _ => match word {
                "null" if is_pointer => Some(Scalar::number(0)),
                "true" | "false" if bits == 1 => Some(Scalar::number(-i64::from(word == "true"))),
                "zeroinitializer" => Some(Scalar::number(0)),
                "undef" | "poison" => Some(Scalar { is_undefined: true, ..Scalar::number(0) }),
                "dso_local_equivalent" | "no_cfi" => Some(Scalar::of_symbol(self.symbol()?)),
                _ => self.expression(word, ty, start)?.and_then(|mut lanes| lanes.pop()),
            },
        };
        value.ok_or_else(|| {
            self.lexer.pos = start;
            self.lexer.expected("a value of the type given")
        })
    }

    /// Reads the start of a vector or aggregate.
    pub fn open(&mut self, ty: Ty) -> Result<Compound> {
        let lexer = &mut *self.lexer;
        let start = lexer.pos;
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
            word if self.types.shape(ty).is_none()
                && let Some(lanes) = self.expression(word, ty, start)? =>
            {
                Compound::Lanes(lanes)
            }
            _ => {
                self.lexer.pos = start;
                return Err(self.lexer.expected("a value of the type given"));
            }
        })
    }

    /// Reads up to the value of member `index` of a listed constant, and returns its type and offset.
    pub fn member(&mut self, ty: Ty, index: u64) -> Result<(Ty, u64)> {
        if index > 0 {
            self.lexer.expect(b',')?;
        }
        let start = self.lexer.pos;
        let (expected, offset) = self.types.member(ty, index as i64)?;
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
        let start = data.size();
        match ty {
            Ty::Aggregate(_) if self.lexer.source.binary.is_some() && self.lexer.eat_word("x") => {
                self.packed_numbers(ty, data)?
            }
            Ty::Aggregate(_) => match self.open(ty)? {
                Compound::Bytes(bytes) => data.push_bytes(&bytes)?,
                Compound::Listed(brackets) => {
                    let mut index = 0;
                    while index < self.types.count(ty) {
                        let (member, offset) = self.member(ty, index)?;
                        data.push_zeros(start + offset - data.size())?;
                        self.initializer(member, data)?;
                        index += 1;
                        if let Some(Shape::Array { count, .. }) = self.types.shape(ty) {
                            index += self.printed_integers(member, count - index, data)?;
                        }
                    }
                    self.close(brackets)?;
                }
                Compound::Uniform(_) | Compound::Splat(_) | Compound::Lanes(_) => {}
            },
            _ if self.types.count(ty) > 0 => self.vector_initializer(ty, data)?,
            _ => {
                let value = self.scalar(ty)?;
                self.push_scalar(&value, ty.bits()?, data)?;
            }
        }
        data.push_zeros(start + self.types.size(ty) - data.size())
    }

    /// Appends an array of numbers that was spelled from bitcode as the hexadecimal digits of its bytes.
    fn packed_numbers(&mut self, ty: Ty, data: &mut Data) -> Result<()> {
        let value = |digit: u8| (digit & 15) + 9 * (digit >> 6);
        let digits = self.lexer.raw_string()?.as_bytes().as_chunks().0;
        let bytes: Vec<_> = digits.iter().map(|&[high, low]| value(high) << 4 | value(low)).collect();
        let size = match self.types.shape(ty) {
            Some(&Shape::Array { element, .. }) if self.types.size(ty) == bytes.len() as u64 => {
                self.types.size(element).max(1) as usize
            }
            _ => return Err(Error::new("the array does not have the length of its type")),
        };
        self.push_numbers(bytes, size, data)
    }

    /// Appends little-endian numbers of `size` bytes each.
    fn push_numbers(&self, mut bytes: Vec<u8>, size: usize, data: &mut Data) -> Result<()> {
        if self.globals.module.isa.big_endian {
            bytes.chunks_mut(size).for_each(<[u8]>::reverse);
        }
        // The data must have the same holes as it gets from single numbers, where a zero is never stored for its own sake.
        let mut start = 0;
        for (index, number) in bytes.chunks(size).enumerate() {
            if number.iter().all(|&byte| byte == 0) {
                data.push_bytes(&bytes[start..(index + 1) * size])?;
                start = (index + 1) * size;
            }
        }
        data.push_bytes(&bytes[start..])
    }

    /// Appends up to `most` further elements of an array of integers, for as long as they have just the spelling that LLVM
    /// prints. Returns how many.
    fn printed_integers(&mut self, element: Ty, most: u64, data: &mut Data) -> Result<u64> {
        let (lead, size) = match element {
            Ty::Int(Type::S16) => (", i16 ", 2),
            Ty::Int(Type::S32) => (", i32 ", 4),
            Ty::Int(Type::S64) => (", i64 ", 8),
            _ => return Ok(0),
        };
        let mut bytes = Vec::new();
        let mut count = 0;
        while count < most
            && let Some(rest) = self.lexer.rest_as_text().strip_prefix(lead)
            && let length = rest.bytes().take_while(|&byte| IN_WORD[usize::from(byte)]).count()
            && let Ok(number) = rest[..length].parse::<i64>()
            && !rest.starts_with('+')
        {
            self.lexer.advance(lead.len() + length);
            count += 1;
            bytes.extend_from_slice(&number.to_le_bytes());
            bytes.truncate(count as usize * size);
        }
        self.push_numbers(bytes, size, data).map(|()| count)
    }

    /// Appends its low `size` bytes.
    #[inline]
    fn push_number(&self, number: i64, size: usize, data: &mut Data) -> Result<()> {
        match self.globals.module.isa.big_endian {
            true => data.push_bytes(&number.to_be_bytes()[8 - size..]),
            false => data.push_bytes(&number.to_le_bytes()[..size]),
        }
    }

    /// The lanes of a vector constant or the fields of a flat struct, or `None` if it is undefined.
    pub fn members(&mut self, ty: Ty) -> Result<Option<Vec<Scalar>>> {
        let count = self.types.count(ty);
        self.types.leaf_count(ty)?;
        Ok(Some(match self.open(ty)? {
            Compound::Uniform(true) => return Ok(None),
            Compound::Uniform(false) => vec![Scalar::number(0); count as usize],
            Compound::Bytes(bytes) => bytes.into_iter().map(|byte| Scalar::number(byte.into())).collect(),
            Compound::Splat(value) => vec![value; count as usize],
            Compound::Lanes(lanes) => lanes,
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
        let vector = ty.reg()?;
        let lanes = self.members(ty)?.unwrap_or_default();
        let width = vector.element().bits();
        if width.is_multiple_of(8) {
            return lanes.iter().try_for_each(|lane| self.push_scalar(lane, width, data));
        }
        // Such lanes are packed with no padding.
        self.push_scalar(&self.join(lanes, width), vector.bits(), data)
    }

    fn push_scalar(&self, value: &Scalar, bits: u32, data: &mut Data) -> Result<()> {
        match value.symbol {
            Some(symbol) if matches!(bits, 32 | 64) => {
                data.push_address((bits / 8) as u8, symbol, value.low(), value.minus)
            }
            None if value.is_number() && matches!(bits, 8 | 16 | 32 | 64) => {
                self.push_number(value.low(), bits as usize / 8, data)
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
