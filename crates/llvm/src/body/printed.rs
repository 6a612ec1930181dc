//! The commonest statements, in just the spelling that LLVM prints. A line is matched whole before anything is emitted,
//! so any other spelling, and every fault, is left to the general reader. Both make the same instructions.

use super::Body;
use super::values::Value;
use crate::lexer::{IN_WORD, Name, short_number};
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, InstFlags, IntPredicate, MemAccess, Opcode, Reg, Result, Type, operands, sign_extend,
};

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
        if let Some((length, number)) = short_number(bytes) {
            self.0 = &self.0[length..];
            return Some(sign * i64::from(number));
        }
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
        let bytes = self.number()? as u64;
        (bytes.is_power_of_two() && bytes <= 1 << 16).then_some(bytes)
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
            b'g' if line.take("getelementptr ").is_some() => Some(self.printed_member(line)?),
            b'a' if line.take("alloca ").is_some() => Some(self.printed_alloca(line)?),
            b'i' if line.take("icmp ").is_some() => Some(self.printed_compare(line)?),
            b'a' if line.take("add ").is_some() => Some(self.printed_arithmetic(line, G_ADD)?),
            b'a' if line.take("and ").is_some() => Some(self.printed_arithmetic(line, G_AND)?),
            b'x' if line.take("xor ").is_some() => Some(self.printed_arithmetic(line, G_XOR)?),
            b'o' if line.take("or ").is_some() => Some(self.printed_arithmetic(line, G_OR)?),
            b'm' if line.take("mul ").is_some() => Some(self.printed_arithmetic(line, G_MUL)?),
            b's' if line.take("sub ").is_some() => Some(self.printed_arithmetic(line, G_SUB)?),
            b's' if line.take("shl ").is_some() => Some(self.printed_arithmetic(line, G_SHL)?),
            b'l' if line.take("lshr ").is_some() => Some(self.printed_arithmetic(line, G_LSHR)?),
            b'z' if line.take("zext ").is_some() => Some(self.printed_cast(line, G_ZEXT)?),
            b's' if line.take("sext ").is_some() => Some(self.printed_cast(line, G_SEXT)?),
            b't' if line.take("trunc ").is_some() => Some(self.printed_cast(line, G_TRUNC)?),
            b'b' if self.expected.is_none() && line.take("br i1 ").is_some() => {
                return self.printed_branch(line).map(|outcome| outcome.map(|()| None));
            }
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

    #[inline(always)]
    fn printed_input(&self, line: &mut Line<'a>, ty: Ty) -> Option<Input> {
        match ty {
            _ if line.0.starts_with('%') => self.locals.known(line.local()?, ty).map(Input::Local),
            Ty::Int(ty) if ty.is_scalar() => line.number().map(Input::Number),
            Ty::Int(_) => {
                line.take("null").filter(|()| line.0.starts_with([',', '\n'])).map(|()| Input::Number(0))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn input_reg(&mut self, input: Input, ty: Type) -> Reg {
        match input {
            Input::Local(reg) => reg,
            Input::Number(number) => self.constant(ty, number),
        }
    }

    /// The rest of a line that is an integer or pointer type and two operands.
    #[inline(always)]
    fn printed_pair(&mut self, mut line: Line<'a>) -> Option<(Type, Reg, Reg)> {
        let Ty::Int(ty) = line.scalar(self.func.isa.pointer())? else { return None };
        line.take(" ")?;
        let a = self.locals.known(line.local()?, Ty::Int(ty))?;
        line.take(", ")?;
        let b = self.printed_input(&mut line, Ty::Int(ty))?;
        self.end_at(line)?;
        Some((ty, a, self.input_reg(b, ty)))
    }

    fn printed_compare(&mut self, mut line: Line<'a>) -> Option<Value> {
        let length = line.0.bytes().take(4).position(|byte| byte == b' ')?;
        let predicate = IntPredicate::from_name(&line.0[..length])?;
        line.0 = &line.0[length + 1..];
        let (_, a, b) = self.printed_pair(line)?;
        Some(Value::new(Ty::Int(Type::S1), self.value(G_ICMP, Type::S1, operands![predicate, a, b])))
    }

    fn printed_arithmetic(&mut self, mut line: Line<'a>, opcode: Opcode) -> Option<Value> {
        line.take("nuw ");
        line.take("disjoint ");
        let is_signed = matches!(opcode, G_ADD | G_SUB | G_MUL | G_SHL) && line.take("nsw ").is_some();
        let (ty, a, b) = self.printed_pair(line)?;
        let (inst, result) = self.func.insert_value(self.at, opcode, ty, operands![a, b]);
        if is_signed {
            self.func.set_flags(inst, InstFlags::NO_SIGNED_WRAP);
        }
        Some(Value::new(Ty::Int(ty), result))
    }

    fn printed_cast(&mut self, mut line: Line<'a>, opcode: Opcode) -> Option<Value> {
        for flag in ["nneg ", "nuw ", "nsw "] {
            line.take(flag);
        }
        let pointer = self.func.isa.pointer();
        let from @ Ty::Int(_) = line.scalar(pointer)? else { return None };
        line.take(" ")?;
        let value = self.locals.known(line.local()?, from)?;
        line.take(" to ")?;
        let Ty::Int(to) = line.scalar(pointer)? else { return None };
        if !line.0.starts_with([',', '\n']) {
            return None;
        }
        let start = self.lexer.pos;
        self.end_at(line)?;
        // A type may go on in the next line.
        if matches!(self.lexer.peek(), b'*' | b'(' | b'a') {
            self.lexer.pos = start;
            return None;
        }
        Some(Value::new(Ty::Int(to), self.value(opcode, to, operands![value])))
    }

    fn printed_branch(&mut self, mut line: Line<'a>) -> Option<Result<()>> {
        let condition = self.locals.known(line.local()?, Ty::Int(Type::S1))?;
        let size = self.lexer.source.text.len();
        let mut target = || line.take(", label ").and_then(|()| Some((size - line.0.len(), line.local()?)));
        let (yes, no) = (target()?, target()?);
        self.end_at(line)?;
        Some(self.block_named(yes.1, yes.0).and_then(|yes| {
            let no = self.block_named(no.1, no.0)?;
            self.inst(G_BRCOND, operands![condition, yes]);
            self.inst(G_BR, operands![no]);
            Ok(())
        }))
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
        let input = self.printed_input(&mut line, ty)?;
        let address = self.printed_pointer(&mut line)?;
        let access = MemAccess::store(ty.reg().ok()?, line.alignment()?);
        self.end_at(line)?;
        let value = self.input_reg(input, access.ty);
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

    /// A `getelementptr` whose indices are numbers, or that has just one.
    fn printed_member(&mut self, mut line: Line<'a>) -> Option<Value> {
        let pointer = self.func.isa.pointer();
        line.take("inbounds ");
        line.take("nuw ");
        let element = match line.0.as_bytes().first()? {
            b'%' => self.types.known(line.local()?)?,
            b'[' => {
                let (length, ty) = self.types.spelled_before(line.0.as_bytes())?;
                line.0 = &line.0[length..];
                ty
            }
            _ => line.scalar(pointer)?,
        };
        let mut address = self.printed_pointer(&mut line)?;
        if line.0.starts_with(", i64 %") {
            line.take(", i64 ");
            let index = self.locals.known(line.local()?, Ty::Int(Type::S64))?;
            let stride = self.types.step(element, None, 1).ok()?.1;
            self.end_at(line)?;
            return Some(Value::new(Ty::Int(pointer), self.add_index(address, index, stride)));
        }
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
