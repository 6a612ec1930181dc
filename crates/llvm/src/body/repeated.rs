//! Calls in bitcode that are like an earlier one. The first of its kind is spelled, so that `calls` alone decides what
//! conventions and attributes mean. If all that came of it is one `G_CALL`, the next gets a copy with other operands.

use super::decoded::Decoded;
use crate::bitcode::{Call, CallKind, Callee, IS_METADATA, Instruction, TypeId, ValueId};
use mirlin_mir::op::*;
use mirlin_mir::{EntityRef, Inst, InstFlags, Operand, Result, Signature, Symbol};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// All that the translation of a call may depend on, but for the values and the name of the callee.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    kind: CallKind,
    convention: u16,
    attributes: u32,
    ty: TypeId,
    variadic: SmallVec<[TypeId; 4]>,
    /// `None` if the call is through a pointer.
    callee: Option<Callee>,
    /// The group of the caller's attributes, and whether it has debug information.
    caller: (Option<usize>, bool),
}

struct Translation {
    signature: Signature,
    flags: InstFlags,
    assignment: Option<u32>,
}

#[derive(Default)]
pub(super) struct Calls {
    known: FxHashMap<Likeness, Box<Translation>>,
    /// By its value, each function that has been called, and the symbol that a call of it reaches.
    callees: Vec<Option<(Callee, Symbol)>>,
}

impl Calls {
    pub fn new(globals: usize) -> Calls {
        Calls { known: FxHashMap::default(), callees: vec![None; globals] }
    }
}

impl Decoded<'_, '_, '_> {
    /// `None` if the call is not a plain one of a function or through a pointer.
    #[inline(always)]
    fn likeness(&mut self, index: u32, call: Call) -> Option<Likeness> {
        let scope = self.scope;
        let (targets, callee, arguments) = scope.parts_of(call);
        if !targets.is_empty()
            || call.kind == CallKind::MustTail
            || !scope.function.bundles_of(index).is_empty()
        {
            return None;
        }
        let callee = match self.tables.calls.callees.get(callee as usize) {
            Some(Some((known, _))) => Some(*known),
            Some(None) => Some(self.first_call(callee)?),
            None => scope.local_number(callee).map(|_| None)?,
        };
        let params = scope.module.signature(call.ty).ok()?.1;
        let mut variadic = SmallVec::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let ty = scope.value(argument).ok().filter(|_| argument & IS_METADATA == 0)?.ty;
            match params.get(position) {
                Some(&param) if param != ty => return None,
                Some(_) => {}
                None => variadic.push(ty),
            }
        }
        let caller = (self.attribute_group, self.body.func.debug.is_some());
        let Call { kind, convention, attributes, ty, .. } = call;
        Some(Likeness { kind, convention, attributes, ty, variadic, callee, caller })
    }

    #[inline(never)]
    fn first_call(&mut self, id: ValueId) -> Option<Callee> {
        let callee = self.scope.module.callee(id)?;
        let symbol = self.symbol(id).ok()?;
        let reached = self.body.globals.stand_ins.get(&symbol).copied().unwrap_or(symbol);
        self.tables.calls.callees[id as usize] = Some((callee, reached));
        Some(callee)
    }

    /// Takes note of the call that has just been read, from instruction `first` on.
    pub(super) fn learn_call(&mut self, index: u32, call: Call, first: usize) {
        let Some(likeness) = self.likeness(index, call) else { return };
        let func = &*self.body.func;
        let mut made = (first..func.inst_capacity()).map(Inst::new);
        let Some(inst) = made.next_back().filter(|&last| func.opcode(last) == G_CALL) else { return };
        let is_constant = |inst: Inst| {
            matches!(func.opcode(inst), G_CONSTANT | G_FCONSTANT | G_GLOBAL_VALUE | G_IMPLICIT_DEF)
        };
        // A callee that returns twice also leaves its mark on the frame.
        if made.all(is_constant) && !func.frame.exposes_returns_twice {
            let translation = Translation {
                signature: func.call(inst).1.clone(),
                flags: func.flags(inst),
                assignment: func.debug.as_ref().and_then(|debug| debug.assignments.get(&inst).copied()),
            };
            self.tables.calls.known.insert(likeness, translation.into());
        }
    }

    /// As [`Decoded::direct`].
    #[inline(never)]
    pub(super) fn repeat_call(&mut self, index: u32, call: Call, instruction: &Instruction) -> Result<bool> {
        let Some(likeness) = self.likeness(index, call) else { return Ok(false) };
        let Some(translation) = self.tables.calls.known.get(&likeness) else { return Ok(false) };
        let Translation { ref signature, flags, assignment } = **translation;
        let signature = self.body.func.signatures.push(signature.clone());
        let (_, callee, arguments) = self.scope.parts_of(call);
        let callee: Operand = match self.tables.calls.callees.get(callee as usize) {
            Some(&Some((_, symbol))) => symbol.into(),
            _ => self.pointer(callee)?.into(),
        };
        let ty = self.ty(instruction.ty)?;
        let value = self.body.fresh(ty)?;
        let mut operands = SmallVec::<[Operand; 12]>::new();
        for reg in self.body.regs(value) {
            operands.push(reg.into());
        }
        let defs = operands.len();
        operands.push(callee);
        operands.push(signature.into());
        for &argument in arguments {
            match self.common_reg(argument) {
                Some((_, reg)) => operands.push(reg.into()),
                None => {
                    let argument = self.operand(argument)?;
                    self.body.regs(argument).for_each(|reg| operands.push(reg.into()));
                }
            }
        }
        let func = &mut *self.body.func;
        let inst = func.insert_with_defs(self.body.at, G_CALL, defs, &operands);
        func.set_flags(inst, flags);
        if let Some((debug, id)) = func.debug.as_mut().zip(assignment) {
            debug.assignments.insert(inst, id);
        }
        if instruction.ty != TypeId::VOID {
            self.define(instruction, value)?;
        }
        Ok(true)
    }
}
