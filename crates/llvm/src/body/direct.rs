//! The commonest instructions of bitcode, with no text in between. This only accepts: it decides before it emits anything,
//! and whatever it does not know is spelled. Operands are taken in the order of the text, so both ways make the same code.

use super::arithmetic::Promise;
use super::decoded::Decoded;
use super::values::Value;
use crate::bitcode::codes::{self, function};
use crate::bitcode::{self, Access, Form, Instruction, Op, Shape, Span, TypeId, ValueId};
use crate::lexer::Name;
use crate::types::{self, Ty};
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, Error, FloatPredicate, IntPredicate, MemAccess, Opcode, Reg, Result, Type, operands, sign_extend,
};

/// By the numbers of the records.
const INTEGER_OPERATORS: [Opcode; 13] =
    [G_ADD, G_SUB, G_MUL, G_UDIV, G_SDIV, G_UREM, G_SREM, G_SHL, G_LSHR, G_ASHR, G_AND, G_OR, G_XOR];
const FLOAT_OPERATORS: [Option<Opcode>; 5] = [Some(G_FADD), Some(G_FSUB), Some(G_FMUL), None, Some(G_FDIV)];
#[rustfmt::skip]
const CASTS: [Opcode; 12] = [
    G_TRUNC, G_ZEXT, G_SEXT, G_FPTOUI, G_FPTOSI, G_UITOFP, G_SITOFP, G_FPTRUNC, G_FPEXT, G_PTRTOINT, G_INTTOPTR, G_BITCAST,
];
const NO_SIGNED_WRAP: u8 = 2;
const EXACT: u8 = 1;

impl Decoded<'_, '_, '_> {
    /// `None` if the instruction must be spelled. Otherwise its value, if that has yet to be given its name.
    #[inline(always)]
    pub(super) fn direct(&mut self, index: u32, instruction: &Instruction) -> Result<Option<Option<Value>>> {
        Ok(Some(match instruction.op {
            Op::Load { address, access: access @ Access { ordering: 0, align: 1.., .. } } => {
                let ty = self.ty(instruction.ty)?;
                let address = self.pointer(address)?;
                Some(self.body.load_value(ty, address, plain(access))?)
            }
            Op::Store { value, address, access: access @ Access { ordering: 0, align: 1.., .. } } => {
                let (value, address) = (self.operand(value)?, self.pointer(address)?);
                self.body.store_value(value, address, plain(access)).map(|()| None)?
            }
            Op::Gep { element, base, indices }
                if instruction.ty == TypeId::POINTER && self.are_plain(indices) =>
            {
                Some(self.element_address(element, base, indices)?)
            }
            Op::Alloca { element, count, align: align @ 1.., marks: 0, space: 0 }
                if self.scope.is_single(count) =>
            {
                let ty = self.ty(element)?;
                Some(self.body.allocate(ty, None, 1 << (align - 1))?)
            }
            Op::Jump { target } => {
                let target = self.block(target)?;
                self.body.jump(target);
                None
            }
            Op::Branch { condition, yes, no } => {
                let condition = self.reg_of(condition, Ty::Int(Type::S1))?;
                let (yes, no) = (self.block(yes)?, self.block(no)?);
                self.body.inst(G_BRCOND, operands![condition, yes]);
                self.body.jump(no);
                None
            }
            Op::Call(call) => return self.repeat_call(index, call, instruction.ty),
            Op::Binary { operator, a, b } if let Some(opcode) = self.operator(operator, instruction.ty) => {
                let promise = match opcode {
                    G_ADD | G_SUB | G_MUL | G_SHL if instruction.flags & NO_SIGNED_WRAP != 0 => {
                        Some(Promise::NoSignedWrap)
                    }
                    G_SDIV if instruction.flags & EXACT != 0 => Some(Promise::Exact),
                    _ => None,
                };
                let pair = self.pair(a, b)?;
                let value = self.body.compute(opcode, pair)?;
                self.body.keep_promise(promise, opcode);
                Some(value)
            }
            Op::Cast { operator, value } if let Some(&opcode) = CASTS.get(usize::from(operator)) => {
                let (value, to) = (self.operand(value)?, self.ty(instruction.ty)?);
                Some(self.body.convert(opcode, (value.ty, value.reg()?), to)?)
            }
            Op::Compare { predicate, a, b } => {
                let word = codes::PREDICATES.get(predicate)?;
                let found = match predicate {
                    codes::FIRST_INTEGER_PREDICATE.. => {
                        IntPredicate::from_name(word).map(|found| (G_ICMP, found.into()))
                    }
                    _ => FloatPredicate::from_name(word).map(|found| (G_FCMP, found.into())),
                };
                let Some((opcode, predicate)) = found else { return Ok(None) };
                let pair = self.pair(a, b)?;
                Some(self.body.comparison(opcode, predicate, pair)?)
            }
            Op::Select { condition, yes, no } => {
                let (condition, yes, no) = (self.operand(condition)?, self.operand(yes)?, self.operand(no)?);
                Some(self.body.choice((condition.ty, condition.reg()?), yes, no)?)
            }
            Op::Phi { inputs } => self.phi(instruction, inputs).map(|()| None)?,
            Op::ExtractValue { whole, indices } => {
                let whole = self.operand(whole)?;
                Some(self.body.member(
                    whole,
                    None,
                    self.scope.list(indices).iter().map(|&index| index.into()),
                )?)
            }
            Op::InsertValue { whole, member, indices } => {
                let (whole, member) = (self.operand(whole)?, self.operand(member)?);
                Some(self.body.member(
                    whole,
                    Some(member),
                    self.scope.list(indices).iter().map(|&index| index.into()),
                )?)
            }
            Op::Return { value } => {
                let value = value.map(|value| self.operand(value)).transpose()?;
                self.body.check_result(value.map_or(Ty::Void, |value| value.ty))?;
                self.body.return_value(value);
                None
            }
            Op::Switch { value, default, cases } if self.are_numbers(value, cases) => {
                self.switch(value, default, cases).map(|()| None)?
            }
            Op::Listed { code, .. } if u64::from(code) == function::UNREACHABLE => {
                self.body.inst(UNREACHABLE, &[]);
                None
            }
            _ => return Ok(None),
        }))
    }

    #[inline(always)]
    fn reg_of(&mut self, id: ValueId, ty: Ty) -> Result<Reg> {
        let value = self.operand(id)?;
        if value.ty == ty { value.reg() } else { Err(mismatch()) }
    }

    #[inline(always)]
    pub(super) fn pointer(&mut self, id: ValueId) -> Result<Reg> {
        self.reg_of(id, Ty::Int(self.body.func.isa.pointer()))
    }

    #[inline(always)]
    fn pair(&mut self, a: ValueId, b: ValueId) -> Result<(Ty, Reg, Reg)> {
        let a = self.operand(a)?;
        Ok((a.ty, a.reg()?, self.reg_of(b, a.ty)?))
    }

    #[inline]
    fn operator(&self, operator: u8, ty: TypeId) -> Option<Opcode> {
        match self.scope.module.types.is_float(ty) {
            true => *FLOAT_OPERATORS.get(usize::from(operator))?,
            false => INTEGER_OPERATORS.get(usize::from(operator)).copied(),
        }
    }

    /// A constant integer of up to 64 bits that text has in digits.
    #[inline(always)]
    fn number(&self, id: ValueId) -> Option<i64> {
        let value = self.scope.value(id).ok()?;
        let number = value.form.number()?;
        if let Shape::Integer(bits @ 2..=64) = self.scope.module.types[value.ty] {
            Some(sign_extend(number, bits))
        } else {
            None
        }
    }

    /// Whether each index is a number or a local.
    #[inline(always)]
    fn are_plain(&self, indices: Span) -> bool {
        let is_local =
            |id: ValueId| self.scope.value(id).is_ok_and(|value| matches!(value.form, Form::Local(_)));
        self.scope.list(indices).iter().all(|&id| self.number(id).is_some() || is_local(id))
    }

    #[inline(always)]
    fn element_address(&mut self, element: TypeId, base: ValueId, indices: Span) -> Result<Value> {
        let element = self.ty(element)?;
        let mut address = self.pointer(base)?;
        let mut current = None;
        let mut offset = 0i64;
        for &index in self.scope.list(indices) {
            let number = self.number(index);
            let (member, distance) = self.body.types.step(element, current, number.unwrap_or(1))?;
            if number.is_some() {
                offset = offset.wrapping_add(distance);
            } else if let Some(types::Shape::Struct { .. }) =
                current.and_then(|outer| self.body.types.shape(outer))
            {
                return Err(Error::new("the index of a field must be a constant"));
            } else {
                let index = self.operand(index)?.reg()?;
                address = self.body.add_index(address, index, distance);
            }
            current = Some(member);
        }
        Ok(self.body.add_offset(address, offset))
    }

    #[inline(never)]
    fn phi(&mut self, instruction: &Instruction, inputs: Span) -> Result<()> {
        let ty = self.ty(instruction.ty)?;
        let mut phi = self.body.begin_phi(Some(Name::numbered(instruction.number)), ty)?;
        for &[value, block] in self.scope.list(inputs).as_chunks().0 {
            let value = self.operand(value)?;
            if value.ty != ty {
                return Err(mismatch());
            }
            phi.inputs.push((value, self.block(block)?));
        }
        self.body.end_phi(phi)
    }

    /// Whether each case is a number of the type of the value.
    fn are_numbers(&self, value: ValueId, cases: Span) -> bool {
        let type_of = |id: ValueId| self.scope.value(id).ok().map(|value| value.ty);
        let is_number =
            |&[case, _]: &[u32; 2]| self.number(case).is_some() && type_of(case) == type_of(value);
        self.scope.list(cases).as_chunks().0.iter().all(is_number)
    }

    #[inline(never)]
    fn switch(&mut self, value: ValueId, default: u32, cases: Span) -> Result<()> {
        let mut operands = vec![self.operand(value)?.reg()?.into(), self.block(default)?.into()];
        for &[case, target] in self.scope.list(cases).as_chunks().0 {
            let number = self.number(case).unwrap_or_default();
            operands.extend([self.body.func.integer(number), self.block(target)?.into()]);
        }
        self.body.inst(G_SWITCH, &operands);
        Ok(())
    }
}

/// An access that is not atomic. It has no type yet.
#[inline(always)]
fn plain(access: Access) -> MemAccess {
    MemAccess { volatile: access.is_volatile, ..MemAccess::load(Type::NONE, 1 << (access.align - 1)) }
}

#[cold]
fn mismatch() -> Error {
    bitcode::damaged("an operand does not have the type that its instruction needs")
}
