//! The records of a function's block, as instructions. An operand is written as its distance from the next value, and
//! most have their type beside them only if they are defined further on.

use super::codes::function as code;
use super::function::{Bundle, DebugRecord, Function, IS_METADATA, Scope};
use super::instructions::{Access, Call, CallKind, Op};
use super::module::Module;
use super::stream::{Fields, Span, signed};
use super::types::{Shape, TypeId};
use super::values::ValueId;
use super::{damaged, unknown};
use mirlin_mir::Result;

/// Decodes one record.
pub struct Decoder<'d> {
    module: &'d Module<'d>,
    function: &'d mut Function,
    fields: Fields<'d>,
    /// The id that the next value gets.
    next: ValueId,
}

impl<'d> Decoder<'d> {
    #[inline(always)]
    pub fn new(module: &'d Module<'d>, function: &'d mut Function, fields: Fields<'d>) -> Decoder<'d> {
        let next = (module.values.list.len() + function.values.list.len()) as ValueId;
        Decoder { module, function, fields, next }
    }

    #[inline(always)]
    fn ty(&mut self) -> Result<TypeId> {
        self.module.types.get(self.fields.next()?)
    }

    #[inline(always)]
    fn value(&mut self) -> Result<ValueId> {
        Ok(self.next.wrapping_sub(self.fields.next()? as u32))
    }

    #[inline(always)]
    fn typed_value(&mut self) -> Result<(ValueId, TypeId)> {
        let id = self.value()?;
        let scope = Scope { module: self.module, function: self.function };
        Ok((id, if id < self.next { scope.value(id)?.ty } else { self.ty()? }))
    }

    /// As [`Decoder::typed_value`], where the type does not matter.
    #[inline(always)]
    fn operand(&mut self) -> Result<ValueId> {
        let id = self.value()?;
        if id >= self.next {
            self.fields.next()?;
        }
        Ok(id)
    }

    /// A list of what `item` makes of the rest of the record.
    #[inline(always)]
    fn list<const N: usize>(&mut self, mut item: impl FnMut(&mut Self) -> Result<[u32; N]>) -> Result<Span> {
        let start = self.function.operands.len();
        while self.fields.0.len() >= N {
            let items = item(self)?;
            self.function.operands.extend(items);
        }
        Ok(Span::since(start, &self.function.operands))
    }

    fn listed(&mut self, code: u64, values: &[ValueId]) -> Op {
        Op::Listed {
            code: code as u8,
            values: Span::push(&mut self.function.operands, values.iter().copied()),
        }
    }

    /// Adds an instruction whose flags, if it has any, are the last field.
    #[inline(always)]
    fn add(&mut self, op: Op, ty: TypeId) -> Result<()> {
        let flags = self.fields.optional().unwrap_or(0);
        self.add_with_flags(op, ty, flags)
    }

    #[inline(always)]
    fn add_with_flags(&mut self, op: Op, ty: TypeId, flags: u64) -> Result<()> {
        if !self.fields.0.is_empty() {
            return Err(damaged("an instruction has too many operands"));
        }
        self.function.add(op, ty, flags as u8);
        Ok(())
    }

    /// Adds the record to the function. Each of the commonest kinds has a copy of that step, which keeps it in registers.
    #[inline(always)]
    pub fn decode(mut self, code: u64) -> Result<()> {
        let types = &self.module.types;
        match code {
            code::LOAD | code::ATOMIC_LOAD => {
                let address = self.operand()?;
                let ty = self.ty()?;
                let access = self.access(code == code::ATOMIC_LOAD)?;
                self.add(Op::Load { address, access }, ty)
            }
            code::STORE | code::ATOMIC_STORE => {
                let address = self.operand()?;
                let value = self.operand()?;
                let access = self.access(code == code::ATOMIC_STORE)?;
                self.add(Op::Store { value, address, access }, TypeId::VOID)
            }
            code::GEP => {
                let flags = self.fields.next()?;
                let element = self.ty()?;
                let (base, mut ty) = self.typed_value()?;
                let start = self.function.operands.len();
                while !self.fields.0.is_empty() {
                    let (index, index_ty) = self.typed_value()?;
                    if let Shape::Vector { .. } = types[index_ty] {
                        ty = types.with_lanes_of(index_ty, types.lane(ty))?;
                    }
                    self.function.operands.push(index);
                }
                let indices = Span::since(start, &self.function.operands);
                self.add_with_flags(Op::Gep { element, base, indices }, ty, flags)
            }
            code::BINARY => {
                let (a, ty) = self.typed_value()?;
                let b = self.value()?;
                let operator = self.fields.small()?;
                self.add(Op::Binary { operator, a, b }, ty)
            }
            code::CAST => {
                let value = self.operand()?;
                let ty = self.ty()?;
                let operator = self.fields.small()?;
                self.add(Op::Cast { operator, value }, ty)
            }
            code::COMPARE => {
                let (a, ty) = self.typed_value()?;
                let b = self.value()?;
                let predicate = self.fields.small()?;
                self.add(Op::Compare { predicate, a, b }, types.with_lanes_of(ty, TypeId::BOOL)?)
            }
            code::BRANCH => match self.fields.small()? {
                target if self.fields.0.is_empty() => self.add(Op::Jump { target }, TypeId::VOID),
                yes => {
                    let no = self.fields.small()?;
                    let condition = self.value()?;
                    self.add(Op::Branch { condition, yes, no }, TypeId::VOID)
                }
            },
            code::ALLOCA => {
                let op = self.alloca()?;
                self.add(op, TypeId::POINTER)
            }
            // A copy, so that only this way needs the decoder in memory.
            _ => Decoder { ..self }.decode_other(code),
        }
    }

    #[inline(never)]
    fn decode_other(mut self, code: u64) -> Result<()> {
        match code {
            code::CALL | code::INVOKE | code::CALLBR => self.call(code),
            code::LOCATION | code::SAME_LOCATION | code::BUNDLE | code::BLOCK_ADDRESS_USERS.. => {
                self.supplement(code)
            }
            _ => self.rare(code).and_then(|(op, ty)| self.add(op, ty)),
        }
    }

    fn rare(&mut self, code: u64) -> Result<(Op, TypeId)> {
        let types = &self.module.types;
        Ok(match code {
            code::RETURN if self.fields.0.is_empty() => (Op::Return { value: None }, TypeId::VOID),
            code::RETURN => (Op::Return { value: Some(self.operand()?) }, TypeId::VOID),
            code::PHI => {
                let ty = self.ty()?;
                let inputs = self.list(|decoder| {
                    Ok([
                        decoder.next.wrapping_sub(signed(decoder.fields.next()?) as u32),
                        decoder.fields.small()?,
                    ])
                })?;
                (Op::Phi { inputs }, ty)
            }
            code::SELECT => {
                let (yes, ty) = self.typed_value()?;
                (Op::Select { yes, no: self.value()?, condition: self.operand()? }, ty)
            }
            code::SWITCH => {
                self.ty()?;
                let value = self.value()?;
                let default = self.fields.small()?;
                let cases = self.list(|decoder| Ok([decoder.fields.small()?, decoder.fields.small()?]))?;
                (Op::Switch { value, default, cases }, TypeId::VOID)
            }
            code::INDIRECT_BRANCH => {
                self.ty()?;
                let address = self.value()?;
                let targets = self.list(|decoder| Ok([decoder.fields.small()?]))?;
                (Op::IndirectBranch { address, targets }, TypeId::VOID)
            }
            code::EXTRACT_VALUE => {
                let (whole, mut ty) = self.typed_value()?;
                let indices = self.list(|decoder| {
                    let index = decoder.fields.small()?;
                    ty = types.member(ty, index)?;
                    Ok([index])
                })?;
                (Op::ExtractValue { whole, indices }, ty)
            }
            code::INSERT_VALUE => {
                let (whole, ty) = self.typed_value()?;
                let member = self.operand()?;
                (
                    Op::InsertValue {
                        whole,
                        member,
                        indices: self.list(|decoder| Ok([decoder.fields.small()?]))?,
                    },
                    ty,
                )
            }
            code::NEGATE | code::FREEZE => {
                let (value, ty) = self.typed_value()?;
                if code == code::NEGATE
                    && let operator @ 1.. = self.fields.next()?
                {
                    return Err(unknown("unary operator", operator));
                }
                (self.listed(code, &[value]), ty)
            }
            code::EXTRACT_ELEMENT => {
                let (vector, ty) = self.typed_value()?;
                let index = self.operand()?;
                (self.listed(code, &[vector, index]), types.lane(ty))
            }
            code::INSERT_ELEMENT => {
                let (vector, ty) = self.typed_value()?;
                let lane = self.value()?;
                let index = self.operand()?;
                (self.listed(code, &[vector, lane, index]), ty)
            }
            code::SHUFFLE => {
                let (a, ty) = self.typed_value()?;
                let b = self.value()?;
                let (mask, mask_ty) = self.typed_value()?;
                (self.listed(code, &[a, b, mask]), types.with_lanes_of(mask_ty, types.lane(ty))?)
            }
            code::VA_ARG => {
                self.ty()?;
                let list = self.value()?;
                (Op::NextArgument { list }, self.ty()?)
            }
            code::FENCE => {
                let ordering = self.fields.small()?;
                let scope = self.fields.small()?;
                (Op::Fence { access: Access { align: 0, is_volatile: false, ordering, scope } }, TypeId::VOID)
            }
            code::ATOMICRMW => {
                let address = self.operand()?;
                let (value, ty) = self.typed_value()?;
                let operator = self.fields.small()?;
                let access = self.atomic_access()?;
                (
                    Op::Update {
                        operator,
                        address,
                        value,
                        access: Access { align: self.alignment()?, ..access },
                    },
                    ty,
                )
            }
            code::CMPXCHG => {
                let address = self.operand()?;
                let (expected, ty) = self.typed_value()?;
                let new = self.value()?;
                let access = self.atomic_access()?;
                let failure = self.fields.small()?;
                let is_weak = self.fields.next()? != 0;
                let access = Access { align: self.alignment()?, ..access };
                let pair = Shape::Struct { fields: vec![ty, TypeId::BOOL], is_packed: false, name: None };
                (Op::Exchange { address, expected, new, access, failure, is_weak }, types.find(&pair)?)
            }
            code::LANDING_PAD => {
                let ty = self.ty()?;
                let is_cleanup = self.fields.next()? != 0;
                let _count = self.fields.next()?;
                let clauses = self.list(|decoder| {
                    let is_filter = decoder.fields.small()?;
                    Ok([decoder.operand()?, is_filter])
                })?;
                (Op::LandingPad { is_cleanup, clauses }, ty)
            }
            code::RESUME => {
                let value = self.operand()?;
                (self.listed(code, &[value]), TypeId::VOID)
            }
            code::UNREACHABLE => (self.listed(code, &[]), TypeId::VOID),
            // Each of these lists a pad, and then blocks or arguments.
            code::CLEANUP_RETURN..=code::CATCH_SWITCH => {
                let mut items = vec![self.value()?];
                if matches!(code, code::CATCH_PAD | code::CLEANUP_PAD) {
                    self.fields.next()?;
                }
                while !self.fields.0.is_empty() {
                    let is_value = matches!(code, code::CATCH_PAD | code::CLEANUP_PAD);
                    items.push(if is_value { self.operand()? } else { self.fields.small()? });
                }
                let returns = matches!(code, code::CLEANUP_RETURN | code::CATCH_RETURN);
                (self.listed(code, &items), if returns { TypeId::VOID } else { TypeId::TOKEN })
            }
            _ => return Err(unknown("instruction record", code)),
        })
    }

    #[inline(always)]
    fn alignment(&mut self) -> Result<u8> {
        checked_alignment(self.fields.next()?)
    }

    /// That of a load or a store.
    #[inline(always)]
    fn access(&mut self, is_atomic: bool) -> Result<Access> {
        let align = self.alignment()?;
        if is_atomic {
            return Ok(Access { align, ..self.atomic_access()? });
        }
        Ok(Access { align, is_volatile: self.fields.next()? != 0, ordering: 0, scope: 0 })
    }

    /// All but the alignment.
    #[inline(always)]
    fn atomic_access(&mut self) -> Result<Access> {
        match (self.fields.next()? != 0, self.fields.small()?, self.fields.small()?) {
            (_, 0, _) => Err(damaged("an atomic access has no ordering")),
            (is_volatile, ordering, scope) => Ok(Access { align: 0, is_volatile, ordering, scope }),
        }
    }

    #[inline(always)]
    fn alloca(&mut self) -> Result<Op> {
        let element = self.ty()?;
        self.fields.next()?;
        let count = self.fields.small()?;
        // Five bits of the alignment, three marks, and the rest of the alignment.
        let packed = self.fields.next()?;
        let align = checked_alignment(packed & 0x1f | packed >> 8 << 5)?;
        let space = if self.fields.0.is_empty() { 0 } else { self.fields.small()? };
        Ok(Op::Alloca { element, count, align, marks: (packed >> 5) as u8 & 0b101, space })
    }

    fn call(&mut self, code: u64) -> Result<()> {
        const TAIL: u64 = 1;
        const MUST_TAIL: u64 = 1 << 14;
        const NO_TAIL: u64 = 1 << 16;
        const HAS_FLAGS: u64 = 1 << 17;
        const CONVENTION: u64 = 0x3ff;
        let attributes = self.fields.small()?;
        let marks = self.fields.next()?;
        let (kind, convention) = match code {
            code::INVOKE => (CallKind::Invoke, marks),
            code::CALLBR => (CallKind::Branching, marks >> 1),
            _ if marks & MUST_TAIL != 0 => (CallKind::MustTail, marks >> 1),
            _ if marks & NO_TAIL != 0 => (CallKind::NoTail, marks >> 1),
            _ if marks & TAIL != 0 => (CallKind::Tail, marks >> 1),
            _ => (CallKind::Plain, marks >> 1),
        };
        let start = self.function.operands.len();
        if code != code::CALL {
            self.function.operands.push(self.fields.small()?);
            let others = if code == code::CALLBR { self.fields.next()? } else { 1 };
            for _ in 0..others {
                self.function.operands.push(self.fields.small()?);
            }
        }
        let flags = if code == code::CALL && marks & HAS_FLAGS != 0 { self.fields.next()? } else { 0 };
        let targets = (self.function.operands.len() - start) as u32;
        let ty = self.ty()?;
        let (result, params, is_variadic) = self.module.signature(ty)?;
        let callee = self.operand()?;
        self.function.operands.push(callee);
        for &param in params {
            let argument = self.value()?;
            self.function.operands.push(if param == TypeId::METADATA {
                argument | IS_METADATA
            } else {
                argument
            });
        }
        if is_variadic {
            self.list(|decoder| Ok([decoder.operand()?]))?;
        }
        let operands = Span::since(start, &self.function.operands);
        let convention = (convention & CONVENTION) as u16;
        self.add_with_flags(
            Op::Call(Call { kind, convention, attributes, ty, targets, operands }),
            result,
            flags,
        )
    }

    /// A bundle comes before its call, and the others after their instruction.
    fn supplement(&mut self, code: u64) -> Result<()> {
        let count = self.function.instructions.len() as u32;
        let last =
            || count.checked_sub(1).ok_or_else(|| damaged("debug information belongs to no instruction"));
        match code {
            code::BUNDLE => {
                let tag = self.fields.small()?;
                let operands = self.list(|decoder| match decoder.fields.at(0) == IS_METADATA.into() {
                    true => Ok([decoder.fields.next().and_then(|_| decoder.value())? | IS_METADATA]),
                    false => Ok([decoder.operand()?]),
                })?;
                self.function.bundles.push(Bundle { instruction: count, tag, operands });
            }
            code::LOCATION | code::SAME_LOCATION => {
                if code == code::LOCATION {
                    self.function.locations.push(std::array::from_fn(|index| self.fields.at(index) as u32));
                }
                self.function.instructions[last()? as usize].location = self.function.locations.len() as u32;
            }
            code::DEBUG_VALUE..=code::DEBUG_DECLARE_VALUE => {
                let start = self.function.operands.len();
                let nodes = match code {
                    code::DEBUG_LABEL => 2,
                    code::DEBUG_SIMPLE_VALUE => 3,
                    code::DEBUG_ASSIGN => 7,
                    _ => 4,
                };
                for _ in 0..nodes {
                    self.function.operands.push(self.fields.small::<u32>()? | IS_METADATA);
                }
                if code == code::DEBUG_SIMPLE_VALUE {
                    let value = self.operand()?;
                    self.function.operands.push(value);
                }
                let operands = Span::since(start, &self.function.operands);
                self.function.debug_records.push(DebugRecord { before: last()?, code, operands });
            }
            // It tells LLVM which other bodies to load with this one.
            code::BLOCK_ADDRESS_USERS => {}
            _ => return Err(unknown("instruction record", code)),
        }
        Ok(())
    }
}

#[inline(always)]
pub fn checked_alignment(field: u64) -> Result<u8> {
    const MOST: u64 = 33;
    if field <= MOST { Ok(field as u8) } else { Err(damaged("an alignment is out of range")) }
}
