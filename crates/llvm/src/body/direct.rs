//! The commonest instructions of bitcode, with no text in between. This only accepts: it decides before it emits anything,
//! and whatever it does not know is spelled. Operands are taken in the order of the text, so both ways make the same code.

use super::arithmetic::Promise;
use super::decoded::Decoded;
use crate::bitcode::codes::{self, function};
use crate::bitcode::{self, Access, Instruction, Op, Shape, Span, TypeId, ValueId};
use crate::lexer::Name;
use crate::types::{self, Ty};
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, Error, FloatPredicate, IntPredicate, MemAccess, Opcode, Operand, Reg, Result, Type, operands,
    sign_extend,
};

/// By the numbers of the records.
const INTEGER_OPERATORS: [Opcode; 13] =
    [G_ADD, G_SUB, G_MUL, G_UDIV, G_SDIV, G_UREM, G_SREM, G_SHL, G_LSHR, G_ASHR, G_AND, G_OR, G_XOR];
const FLOAT_OPERATORS: [Option<Opcode>; 5] = [Some(G_FADD), Some(G_FSUB), Some(G_FMUL), None, Some(G_FDIV)];
#[rustfmt::skip]
const CASTS: [Opcode; 12] = [
    G_TRUNC, G_ZEXT, G_SEXT, G_FPTOUI, G_FPTOSI, G_UITOFP, G_SITOFP, G_FPTRUNC, G_FPEXT, G_PTRTOINT, G_INTTOPTR, G_BITCAST,
];

impl Decoded<'_, '_, '_> {
    /// Returns false if the instruction must be spelled.
    #[inline(always)]
    pub(super) fn direct(&mut self, index: u32, instruction: &Instruction) -> Result<bool> {
        match instruction.op {
            Op::Load { address, access: access @ Access { ordering: 0, align: 1.., .. } } => {
                let ty = self.ty(instruction.ty)?;
                let address = self.pointer(address)?;
                let (Ty::Int(reg) | Ty::Float(reg) | Ty::BFloat(reg)) = ty else {
                    return self.load_whole(instruction, address, access);
                };
                let value =
                    self.body.value(G_LOAD, reg, operands![address, plain(MemAccess::load, reg, access)]);
                self.define_reg(instruction, ty, value)?;
            }
            Op::Store { value, address, access: access @ Access { ordering: 0, align: 1.., .. } } => {
                let Some((Ty::Int(ty) | Ty::Float(ty) | Ty::BFloat(ty), value)) = self.common_reg(value)
                else {
                    return self.store_other(value, address, access);
                };
                let address = self.pointer(address)?;
                self.body.effect(G_STORE, operands![value, address, plain(MemAccess::store, ty, access)]);
            }
            Op::Gep { element, base, indices }
                if instruction.ty == TypeId::POINTER && self.are_plain(indices) =>
            {
                let address = self.element_address(element, base, indices)?;
                self.define_reg(instruction, self.pointer_ty, address)?;
            }
            Op::Alloca { element, count, align: align @ 1.., marks: 0, space: 0 }
                if self.scope.is_single(count) =>
            {
                let ty = self.ty(element)?;
                let address = self.body.allocate(ty, None, 1 << (align - 1))?;
                self.define_reg(instruction, self.pointer_ty, address)?;
            }
            Op::Jump { target } => {
                let target = self.block(target)?;
                self.body.jump(target);
            }
            Op::Branch { condition, yes, no } => {
                let condition = self.reg_of(condition, Ty::Int(Type::S1))?;
                let yes = self.block(yes)?;
                let no = self.block(no)?;
                self.body.effect(G_BRCOND, operands![condition, yes]);
                self.body.jump(no);
            }
            Op::Call(call) => return self.repeat_call(index, call, instruction),
            Op::Binary { operator, a, b } if let Some(opcode) = self.operator(operator, instruction.ty) => {
                let pair = self.pair(a, b)?;
                let value = self.body.compute(opcode, pair)?;
                self.body.keep_promise(promise(opcode, instruction.flags), opcode);
                self.define_reg(instruction, value.ty, value.reg()?)?;
            }
            Op::Cast { operator, value } if let Some(&opcode) = CASTS.get(usize::from(operator)) => {
                let value = self.typed_reg(value)?;
                let to = self.ty(instruction.ty)?;
                let value = self.body.convert(opcode, value, to)?;
                self.define_reg(instruction, to, value.reg()?)?;
            }
            Op::Compare { predicate, a, b } if let Some((opcode, predicate)) = comparison(predicate) => {
                let pair = self.pair(a, b)?;
                let value = self.body.comparison(opcode, predicate, pair)?;
                self.define_reg(instruction, value.ty, value.reg()?)?;
            }
            _ => return self.less_common(instruction),
        }
        Ok(true)
    }

    /// A load of an aggregate.
    #[inline(never)]
    fn load_whole(&mut self, instruction: &Instruction, address: Reg, access: Access) -> Result<bool> {
        let ty = self.ty(instruction.ty)?;
        let value = self.body.load_value(ty, address, plain(MemAccess::load, Type::NONE, access))?;
        self.define(instruction, value).map(|()| true)
    }

    /// A store of an aggregate, or of a constant other than a short integer.
    #[inline(never)]
    fn store_other(&mut self, value: ValueId, address: ValueId, access: Access) -> Result<bool> {
        let value = self.operand(value)?;
        let address = self.pointer(address)?;
        match value.ty {
            Ty::Int(ty) | Ty::Float(ty) | Ty::BFloat(ty) => {
                self.body.inst(G_STORE, operands![value.reg()?, address, plain(MemAccess::store, ty, access)])
            }
            _ => self.body.store_value(value, address, plain(MemAccess::load, Type::NONE, access))?,
        }
        Ok(true)
    }

    #[inline(never)]
    fn less_common(&mut self, instruction: &Instruction) -> Result<bool> {
        let scope = self.scope;
        let path = |indices: Span| scope.list(indices).iter().map(|&index| u64::from(index));
        match instruction.op {
            Op::Select { condition, yes, no } => {
                let condition = self.typed_reg(condition)?;
                let yes = self.operand(yes)?;
                let no = self.operand(no)?;
                let value = self.body.choice(condition, yes, no)?;
                self.define(instruction, value)?;
            }
            Op::Phi { inputs } => self.phi(instruction, inputs)?,
            Op::ExtractValue { whole, indices } => {
                let whole = self.operand(whole)?;
                let value = self.body.member(whole, None, path(indices))?;
                self.define(instruction, value)?;
            }
            Op::InsertValue { whole, member, indices } => {
                let whole = self.operand(whole)?;
                let member = self.operand(member)?;
                let value = self.body.member(whole, Some(member), path(indices))?;
                self.define(instruction, value)?;
            }
            Op::Return { value } => {
                let value = value.map(|value| self.operand(value)).transpose()?;
                self.body.check_result(value.map_or(Ty::Void, |value| value.ty))?;
                self.body.return_value(value);
            }
            Op::Switch { value, default, cases } if self.are_numbers(value, cases) => {
                self.switch(value, default, cases)?
            }
            Op::Listed { code, .. } if u64::from(code) == function::UNREACHABLE => {
                self.body.inst(UNREACHABLE, &[])
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    #[inline(always)]
    fn reg_of(&mut self, id: ValueId, ty: Ty) -> Result<Reg> {
        let (found, reg) = self.typed_reg(id)?;
        if found == ty { Ok(reg) } else { Err(mismatch()) }
    }

    #[inline(always)]
    pub(super) fn pointer(&mut self, id: ValueId) -> Result<Reg> {
        self.reg_of(id, self.pointer_ty)
    }

    #[inline(always)]
    fn pair(&mut self, a: ValueId, b: ValueId) -> Result<(Ty, Reg, Reg)> {
        let (ty, a) = self.typed_reg(a)?;
        Ok((ty, a, self.reg_of(b, ty)?))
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
        for &id in self.scope.list(indices) {
            if self.number(id).is_none() && self.scope.local_number(id).is_none() {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn element_address(&mut self, element: TypeId, base: ValueId, indices: Span) -> Result<Reg> {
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
                let index = self.typed_reg(index)?.1;
                address = self.body.add_index(address, index, distance);
            }
            current = Some(member);
        }
        Ok(self.body.add_offset(address, offset))
    }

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

    fn switch(&mut self, value: ValueId, default: u32, cases: Span) -> Result<()> {
        let mut operands = vec![self.typed_reg(value)?.1.into(), self.block(default)?.into()];
        for &[case, target] in self.scope.list(cases).as_chunks().0 {
            let number = self.number(case).unwrap_or_default();
            operands.extend([self.body.func.integer(number), self.block(target)?.into()]);
        }
        self.body.inst(G_SWITCH, &operands);
        Ok(())
    }
}

#[inline]
fn promise(opcode: Opcode, flags: u8) -> Option<Promise> {
    const EXACT: u8 = 1;
    const NO_SIGNED_WRAP: u8 = 2;
    /// The old flag for all of fast maths, and that for this alone.
    const REASSOCIATE: u8 = 1 | 1 << 7;
    match opcode {
        G_ADD | G_SUB | G_MUL | G_SHL if flags & NO_SIGNED_WRAP != 0 => Some(Promise::NoSignedWrap),
        G_FADD | G_FSUB | G_FMUL if flags & REASSOCIATE != 0 => Some(Promise::Reassociate),
        G_SDIV if flags & EXACT != 0 => Some(Promise::Exact),
        _ => None,
    }
}

#[inline]
fn comparison(predicate: u8) -> Option<(Opcode, Operand)> {
    use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    const OF_INTEGERS: [IntPredicate; 10] = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
    Some(match predicate.checked_sub(codes::FIRST_INTEGER_PREDICATE) {
        Some(index) => (G_ICMP, (*OF_INTEGERS.get(usize::from(index))?).into()),
        None => (G_FCMP, FloatPredicate::from_name(codes::PREDICATES.get(predicate).ok()?)?.into()),
    })
}

/// An access that is not atomic.
#[inline(always)]
fn plain(kind: impl Fn(Type, u64) -> MemAccess, ty: Type, access: Access) -> MemAccess {
    MemAccess { volatile: access.is_volatile, ..kind(ty, 1 << (access.align - 1)) }
}

#[cold]
fn mismatch() -> Error {
    bitcode::damaged("an operand does not have the type that its instruction needs")
}
