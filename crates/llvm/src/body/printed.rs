//! The commonest statements, in just the spelling that LLVM prints. A line is matched whole before anything is emitted,
//! so any other spelling, and every fault, is left to the general reader. Both make the same instructions.

use super::Body;
use super::values::Value;
use crate::lexer::{IN_WORD, Name};
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, MemAccess, Reg, Result, Type, operands, sign_extend};

/// The rest of the text. Each method takes what it matches.
#[derive(Clone, Copy)]
struct Line<'a>(&'a str);

/// An operand that has been matched.
#[derive(Clone, Copy)]
enum Input {
    Local(Reg),
    Number(i64),
}

impl<'a> Line<'a> {
    #[inline(always)]
    fn take(&mut self, text: &str) -> Option<()> {
        self.0 = self.0.strip_prefix(text)?;
        Some(())
    }

    #[inline(always)]
    fn local(&mut self) -> Option<Name<'a>> {
        self.take("%")?;
        let name = Name::at_start_of(self.0);
        self.0 = &self.0[name.text.len()..];
        (!name.text.is_empty()).then_some(name)
    }

    /// One of up to 18 digits.
    #[inline(always)]
    fn number(&mut self) -> Option<i64> {
        let sign = if self.take("-").is_some() { -1 } else { 1 };
        let bytes = self.0.as_bytes();
        let mut length = 0;
        let mut number = 0i64;
        while let digit @ b'0'..=b'9' = bytes.get(length)? {
            number = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
            length += 1;
        }
        self.0 = &self.0[length..];
        ((1..=18).contains(&length) && !IN_WORD[usize::from(bytes[length])]).then(|| sign * number)
    }

    #[inline(always)]
    fn alignment(&mut self) -> Option<u64> {
        self.take(", align ")?;
        self.number().map(|bytes| bytes as u64).filter(|&bytes| bytes.is_power_of_two() && bytes <= 1 << 16)
    }

    /// The caller must match what follows it.
    #[inline(always)]
    fn scalar(&mut self, pointer: Type) -> Option<Ty> {
        let (length, ty) = match self.0.as_bytes() {
            [b'p', b't', b'r', ..] => (3, Ty::Int(pointer)),
            [b'i', b'3', b'2', ..] => (3, Ty::Int(Type::S32)),
            [b'i', b'6', b'4', ..] => (3, Ty::Int(Type::S64)),
            [b'i', b'8', ..] => (2, Ty::Int(Type::S8)),
            [b'i', b'1', b'6', ..] => (3, Ty::Int(Type::S16)),
            [b'f', b'l', b'o', b'a', b't', ..] => (5, Ty::Float(Type::S32)),
            [b'd', b'o', b'u', b'b', b'l', b'e', ..] => (6, Ty::Float(Type::S64)),
            _ => return None,
        };
        self.0 = &self.0[length..];
        Some(ty)
    }
}

impl<'a> Body<'_, 'a> {
    /// Reads the instruction at the lexer, up to its attachments, and gives its value if it has one.
    #[inline(always)]
    pub(super) fn printed(&mut self) -> Option<Result<Option<Value>>> {
        let mut line = Line(self.lexer.rest_as_text());
        Some(Ok(match line.0.as_bytes().first()? {
            b'l' if line.take("load ").is_some() => Some(self.printed_load(line)?),
            b's' if line.take("store ").is_some() => self.printed_store(line).map(|()| None)?,
            b'g' if line.take("getelementptr inbounds ").is_some() => Some(self.printed_member(line)?),
            b'a' if line.take("alloca ").is_some() => Some(self.printed_alloca(line)?),
            b'b' if self.expected.is_none() && line.take("br label ").is_some() => {
                let start = self.lexer.source.text.len() - line.0.len();
                let name = line.local()?;
                self.end_at(line)?;
                return Some(
                    self.block_named(name, start)
                        .map(|target| self.inst(G_BR, operands![target]))
                        .map(|()| None),
                );
            }
            _ => return None,
        }))
    }

    /// Moves the lexer past the line, unless the instruction has more operands.
    #[inline(always)]
    fn end_at(&mut self, line: Line<'a>) -> Option<()> {
        let start = self.lexer.pos;
        self.lexer.pos = self.lexer.source.text.len() - line.0.len();
        self.lexer.advance(0);
        if self.lexer.peek() == b',' && !self.lexer.rest().starts_with(b", !") {
            self.lexer.pos = start;
            return None;
        }
        Some(())
    }

    #[inline(always)]
    fn printed_pointer(&self, line: &mut Line<'a>) -> Option<Reg> {
        line.take(", ptr ")?;
        self.locals.known(line.local()?, Ty::Int(self.func.isa.pointer()))
    }

    fn printed_load(&mut self, mut line: Line<'a>) -> Option<Value> {
        let ty = line.scalar(self.func.isa.pointer())?;
        let address = self.printed_pointer(&mut line)?;
        let access = MemAccess::load(ty.reg().ok()?, line.alignment()?);
        self.end_at(line)?;
        Some(Value::new(ty, self.value(G_LOAD, access.ty, operands![address, access])))
    }

    fn printed_store(&mut self, mut line: Line<'a>) -> Option<()> {
        let ty = line.scalar(self.func.isa.pointer())?;
        line.take(" ")?;
        let input = match ty {
            _ if line.0.starts_with('%') => Input::Local(self.locals.known(line.local()?, ty)?),
            Ty::Int(ty) if ty.is_scalar() => Input::Number(line.number()?),
            _ => return None,
        };
        let address = self.printed_pointer(&mut line)?;
        let access = MemAccess::store(ty.reg().ok()?, line.alignment()?);
        self.end_at(line)?;
        let value = match input {
            Input::Local(reg) => reg,
            Input::Number(number) => self.constant(access.ty, number),
        };
        self.inst(G_STORE, operands![value, address, access]);
        Some(())
    }

    fn printed_alloca(&mut self, mut line: Line<'a>) -> Option<Value> {
        let pointer = self.func.isa.pointer();
        let size = line.scalar(pointer)?.reg().ok()?.bytes();
        let align = line.alignment().filter(|_| self.func.layout.len() == 1)?;
        self.end_at(line)?;
        let slot = self.func.frame.allocate(size.into(), align);
        Some(Value::new(Ty::Int(pointer), self.stack_address(slot)))
    }

    /// A `getelementptr` whose indices are numbers.
    fn printed_member(&mut self, mut line: Line<'a>) -> Option<Value> {
        let pointer = self.func.isa.pointer();
        line.take("nuw ");
        let element = line.scalar(pointer).or_else(|| self.types.known(line.local()?))?;
        let mut address = self.printed_pointer(&mut line)?;
        let mut current = None;
        let mut offset = 0i64;
        while let Some(bits) = line.take(", i32 ").map(|()| 32).or_else(|| line.take(", i64 ").map(|()| 64)) {
            let (member, distance) =
                self.types.step(element, current, sign_extend(line.number()?, bits)).ok()?;
            current = Some(member);
            offset = offset.wrapping_add(distance);
        }
        self.end_at(line)?;
        if offset != 0 {
            let offset = self.constant(self.func.isa.word(), offset);
            address = self.value(G_PTR_ADD, pointer, operands![address, offset]);
        }
        Some(Value::new(Ty::Int(pointer), address))
    }

    /// Reads an operand that is a decimal integer.
    #[inline]
    pub(super) fn printed_number(&mut self, ty: Ty) -> Option<Value> {
        let Ty::Int(scalar @ (Type::S8 | Type::S16 | Type::S32 | Type::S64)) = ty else { return None };
        let mut line = Line(self.lexer.rest_as_text());
        let number = line.number()?;
        self.lexer.advance(self.lexer.rest().len() - line.0.len());
        Some(Value::new(ty, self.constant(scalar, number)))
    }
}
