//! Values: locals, globals, constants and their expressions, and inline assembly.

use super::{Speller, push_byte};
use crate::bitcode::codes::{self, constant};
use crate::bitcode::stream::{Fields, characters, signed};
use crate::bitcode::types::{Shape, TypeId, struct_brackets};
use crate::bitcode::values::{Form, ValueId};
use crate::bitcode::{damaged, unknown};
use crate::lexer::MAX_DEPTH;
use mirlin_mir::text::literal;
use mirlin_mir::{Error, Result, Type, sign_extend};
use num_bigint::BigInt;
use std::fmt::Write;

impl Speller<'_> {
    /// A value, without its type.
    pub fn value(&mut self, id: ValueId) -> Result<&mut Self> {
        let value = *self.scope.value(id)?;
        let table = self.scope.table_of(id);
        match value.form {
            Form::Local(number) => self.put("%").number(number),
            Form::Global => self.global_name(id),
            Form::Undef => self.put("undef"),
            Form::Poison => self.put("poison"),
            Form::Null => match self.scope.module.types[value.ty] {
                Shape::Integer(_) => self.integer(value.ty, 0)?,
                Shape::Pointer { .. } => self.put("null"),
                Shape::Other("token") => self.put("none"),
                _ => self.put("zeroinitializer"),
            },
            Form::Integer(number) => {
                self.in_every_lane(value.ty, |speller, ty| speller.integer(ty, number))?
            }
            Form::String(bytes) => self.put("c").string(bytes.of(&table.bytes)),
            Form::Record(code, operands) => {
                self.depth += 1;
                if self.depth > MAX_DEPTH {
                    return Err(Error::limit(format!("nested deeper than the limit of {MAX_DEPTH}")));
                }
                self.constant(code.into(), value.ty, Fields(operands.of(&table.operands)))?;
                self.depth -= 1;
                self
            }
        }
        .check_size()
    }

    pub(super) fn global_name(&mut self, id: ValueId) -> &mut Self {
        let numbers = self.numbers;
        match self.scope.module.globals[id as usize].name {
            [] => self.put("@").number(numbers.unnamed[&id]),
            name => self.name("@", name),
        }
    }

    /// A number may have the type of a vector.
    fn in_every_lane(
        &mut self,
        ty: TypeId,
        spell: impl for<'b> FnOnce(&'b mut Self, TypeId) -> Result<&'b mut Self>,
    ) -> Result<&mut Self> {
        match self.scope.module.types.lane(ty) {
            lane if lane == ty => spell(self, ty),
            lane => Ok(spell(self.put("splat (").ty(lane).put(" "), lane)?.put(")")),
        }
    }

    fn integer(&mut self, ty: TypeId, number: i64) -> Result<&mut Self> {
        Ok(match self.scope.module.types[ty] {
            Shape::Integer(1) => self.put(if number & 1 == 0 { "false" } else { "true" }),
            Shape::Integer(bits) => match sign_extend(number, bits) {
                negative @ ..0 => self.put("-").number(negative.unsigned_abs()),
                number => self.number(number as u64),
            },
            _ => return Err(mismatch()),
        })
    }

    fn wide_integer(&mut self, ty: TypeId, words: &[u64]) -> Result<&mut Self> {
        let Shape::Integer(bits) = self.scope.module.types[ty] else { return Err(mismatch()) };
        if bits > Type::MAX_BITS {
            return Err(Error::new(format!("a type must have 1 to {} bits", Type::MAX_BITS)));
        }
        Ok(self.put(&wide_number(words, bits).to_string()))
    }

    fn float(&mut self, ty: TypeId, words: Fields<'_>) -> Result<&mut Self> {
        let Shape::Float(keyword) = self.scope.module.types[ty] else { return Err(mismatch()) };
        let first = words.at(0);
        let second = words.at(1);
        _ = match keyword {
            "half" => write!(self.out, "0xH{first:04X}"),
            "bfloat" => write!(self.out, "0xR{first:04X}"),
            "float" => write!(self.out, "0x{:016X}", as_double(first as u32)),
            "double" => write!(self.out, "0x{first:016X}"),
            "x86_fp80" => write!(self.out, "0xK{first:016X}{second:04X}"),
            "fp128" => write!(self.out, "0xL{first:016X}{second:016X}"),
            _ => write!(self.out, "0xM{first:016X}{second:016X}"),
        };
        Ok(self)
    }

    /// The brackets of a constant that lists its members, and the type of those if they have one.
    fn brackets(&self, ty: TypeId) -> Result<((&'static str, &'static str), TypeId)> {
        match self.scope.module.types[ty] {
            Shape::Array { element, .. } => Ok((("[", "]"), element)),
            Shape::Vector { element, .. } => Ok((("<", ">"), element)),
            Shape::Struct { is_packed, .. } => Ok((struct_brackets(is_packed), TypeId::VOID)),
            _ => Err(mismatch()),
        }
    }

    /// The size of each element, if these can be [`Speller::packed`].
    fn packed_size(&self, ty: TypeId, elements: Fields<'_>) -> Option<usize> {
        let types = &self.scope.module.types;
        let Shape::Array { element, count } = types[ty] else { return None };
        match types[element] {
            _ if !self.in_initializer || count != elements.0.len() as u64 => None,
            Shape::Integer(16) => Some(2),
            Shape::Integer(32) | Shape::Float("float") => Some(4),
            Shape::Integer(64) | Shape::Float("double") => Some(8),
            _ => None,
        }
    }

    /// An array of numbers, in a form that is not LLVM's and is far quicker to write and to read: `x"..."`, with two
    /// hexadecimal digits for each byte, and each number's lowest byte first.
    fn packed(&mut self, size: usize, elements: Fields<'_>) -> &mut Self {
        self.put("x\"").out.reserve(2 * size * elements.0.len());
        for element in elements.0 {
            for &byte in &element.to_le_bytes()[..size] {
                push_byte(self.out, byte);
            }
        }
        self.put("\"")
    }

    /// The operands of an expression, with their types and parentheses.
    fn operands(&mut self, ids: impl IntoIterator<Item = u64>) -> Result<&mut Self> {
        Ok(self.put("(").each(ids, |speller, id| speller.typed(value_id(id)))?.put(")"))
    }

    fn constant(&mut self, code: u64, ty: TypeId, mut fields: Fields<'_>) -> Result<&mut Self> {
        let types = &self.scope.module.types;
        // A record that is too short then names a value that is not defined.
        let ids = |indices: &'static [usize]| {
            indices.iter().map(move |&at| fields.0.get(at).copied().unwrap_or(u64::MAX))
        };
        Ok(match code {
            constant::WIDE_INTEGER => {
                self.in_every_lane(ty, |speller, ty| speller.wide_integer(ty, fields.0))?
            }
            constant::FLOAT => self.in_every_lane(ty, |speller, ty| speller.float(ty, fields))?,
            constant::AGGREGATE => {
                let (open, close) = self.brackets(ty)?.0;
                self.put(open).each(fields.0, |speller, &id| speller.typed(value_id(id)))?.put(close)
            }
            constant::DATA if let Some(size) = self.packed_size(ty, fields) => self.packed(size, fields),
            constant::DATA => {
                let ((open, close), element) = self.brackets(ty)?;
                let is_float = types.is_float(element);
                self.put(open).each(fields.0, |speller, &bits| {
                    speller.put(types.spelling(element)).put(" ");
                    if is_float {
                        speller.float(element, Fields(&[bits]))
                    } else {
                        speller.integer(element, bits as i64)
                    }
                })?;
                self.put(close)
            }
            constant::BINARY => {
                self.binary_operator(fields.at(0), ty, fields.at(3))?.operands(ids(&[1, 2]))?
            }
            constant::NEGATE => self.put("fneg ").operands(ids(&[1]))?,
            constant::CAST => {
                let operator = codes::CASTS.get(fields.next()?)?;
                fields.next()?;
                let value = fields.small()?;
                self.put(operator).put(" (").typed(value)?.put(" to ").ty(ty).put(")")
            }
            constant::COMPARE => self.predicate(fields.at(3), 0)?.operands(ids(&[1, 2]))?,
            constant::SELECT => self.put("select ").operands(ids(&[0, 1, 2]))?,
            constant::EXTRACT_ELEMENT => self.put("extractelement ").operands(ids(&[1, 3]))?,
            constant::INSERT_ELEMENT => self.put("insertelement ").operands(ids(&[0, 1, 3]))?,
            constant::SHUFFLE => self.put("shufflevector ").operands(ids(&[0, 1, 2]))?,
            constant::RESIZING_SHUFFLE => self.put("shufflevector ").operands(ids(&[1, 2, 3]))?,
            constant::PTRAUTH | constant::DEACTIVATED_PTRAUTH => {
                self.put("ptrauth ").operands(fields.0.iter().copied())?
            }
            constant::DSO_LOCAL_EQUIVALENT => {
                self.put("dso_local_equivalent ").value(value_id(fields.take(2)?[1]))?
            }
            constant::NO_CFI => self.put("no_cfi ").value(value_id(fields.take(2)?[1]))?,
            constant::BLOCK_ADDRESS => {
                fields.next()?;
                self.block_address(fields.small()?, fields.small()?)?
            }
            constant::PLAIN_GEP
            | constant::INBOUNDS_GEP
            | constant::GEP_WITH_INRANGE_INDEX
            | constant::GEP_WITH_INRANGE
            | constant::GEP => self.element_address(code, fields)?,
            constant::ASSEMBLY => {
                fields.next()?;
                let flags = fields.next()?;
                let mut string = || fields.next().and_then(|length| fields.take(length)).map(characters);
                let template = string()?;
                let constraints = string()?;
                self.put("asm ")
                    .flags(codes::ASSEMBLY_FLAGS, flags)
                    .string(&template)
                    .put(", ")
                    .string(&constraints)
            }
            _ => return Err(unknown("constant record", code)),
        })
    }

    /// Only the whole body gives a block's number, so here its index stands in for that.
    pub(super) fn block_address(&mut self, function: ValueId, block: u32) -> Result<&mut Self> {
        if self.scope.module.bodies.binary_search_by_key(&function, |body| body.0).is_err() {
            return Err(damaged("a block's address names no function"));
        }
        Ok(self.put("blockaddress(").global_name(function).put(", %").number(block).put(")"))
    }

    /// Its `inrange`, like its flags, only permits an optimisation.
    fn element_address(&mut self, code: u64, mut fields: Fields<'_>) -> Result<&mut Self> {
        let element = self.scope.module.types.get(fields.next()?)?;
        let flags = match code {
            constant::PLAIN_GEP => 0,
            constant::INBOUNDS_GEP => 1,
            constant::GEP_WITH_INRANGE_INDEX => fields.next()? & 1,
            _ => fields.next()?,
        };
        if code == constant::GEP_WITH_INRANGE {
            let bits = fields.next()?;
            fields.skip_range(bits)?;
        }
        let (pairs, []) = fields.0.as_chunks() else { return Err(mismatch()) };
        self.gep_keywords(flags).put("(").ty(element).put(", ");
        Ok(self.each(pairs, |speller, &[_, id]| speller.typed(value_id(id)))?.put(")"))
    }

    pub(super) fn gep_keywords(&mut self, flags: u64) -> &mut Self {
        // `inbounds` implies `nusw`.
        self.put("getelementptr ").flags(codes::GEP_FLAGS, flags & !((flags & 1) << 1))
    }

    pub(super) fn binary_operator(&mut self, operator: u64, ty: TypeId, flags: u64) -> Result<&mut Self> {
        let is_float = self.scope.module.types.is_float(ty);
        let keyword =
            if is_float { codes::FLOAT_OPERATORS } else { codes::INTEGER_OPERATORS }.get(operator)?;
        Ok(self.word(keyword).flags(codes::flags_of(keyword), flags))
    }

    /// `icmp` or `fcmp`, its flags and its predicate.
    pub(super) fn predicate(&mut self, predicate: u64, flags: u64) -> Result<&mut Self> {
        if predicate < codes::FIRST_INTEGER_PREDICATE.into() {
            self.put("fcmp ").flags(codes::FAST_MATH_FLAGS, flags);
        } else {
            self.put("icmp ").flags(&["samesign"], flags);
        }
        Ok(self.word(codes::PREDICATES.get(predicate)?))
    }
}

/// One that is out of range is never defined.
fn value_id(field: u64) -> ValueId {
    field.min(i32::MAX as u64) as ValueId
}

/// The signed integer of `bits` bits whose words a record has, from the lowest.
pub(in crate::bitcode) fn wide_number(words: &[u64], bits: u32) -> BigInt {
    let words = words.iter().take(bits.div_ceil(64) as usize);
    let bytes: Vec<_> = words.flat_map(|&word| signed(word).to_le_bytes()).collect();
    literal::signed(&BigInt::from_bytes_le(num_bigint::Sign::Plus, &bytes), bits)
}

/// The bits of the double that stands for a `float` in text. A conversion would change a signalling NaN.
fn as_double(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        single if single.is_nan() => {
            u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
        }
        single => f64::from(single).to_bits(),
    }
}

#[cold]
fn mismatch() -> Error {
    damaged("a constant does not suit its type")
}
