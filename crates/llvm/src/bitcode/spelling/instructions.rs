//! One instruction or debug record, as a statement.

use super::{Speller, listed};
use crate::bitcode::attributes::RESULT;
use crate::bitcode::codes::{self, function as code};
use crate::bitcode::damaged;
use crate::bitcode::function::{DebugRecord, IS_METADATA};
use crate::bitcode::instructions::{Access, Call, CallKind, Instruction, Op};
use crate::bitcode::types::TypeId;
use mirlin_mir::Result;

impl Speller<'_> {
    /// The function's instruction of this index, with its name and attachments.
    pub fn statement(&mut self, index: u32) -> Result<&mut Self> {
        let function = self.scope.function;
        let instruction = &function.instructions[index as usize];
        if instruction.ty != TypeId::VOID {
            self.put("%").number(instruction.number).put(" = ");
        }
        self.instruction(instruction, index)?;
        if let Some(location) = self.numbers.debug.location(function, instruction) {
            self.put(", !dbg !").number(location.as_u32());
        }
        self.attachments(", ", function.metadata.attachments_of(index))
    }

    pub fn debug_record(&mut self, record: DebugRecord) -> Result<&mut Self> {
        let keyword = match record.code {
            code::DEBUG_DECLARE => "#dbg_declare(",
            code::DEBUG_ASSIGN => "#dbg_assign(",
            code::DEBUG_LABEL => "#dbg_label(",
            code::DEBUG_DECLARE_VALUE => "#dbg_declare_value(",
            _ => "#dbg_value(",
        };
        // The record has its location first, and each value after its expression. The text has them the other way round.
        let operands = self.scope.list(record.operands);
        let in_order = [3, 1, 2, 4, 6, 5, 0].into_iter().filter_map(|index| operands.get(index).copied());
        self.put(keyword).each(in_order, |speller, operand| match operand & IS_METADATA {
            0 => speller.typed(operand),
            _ => speller.metadata(operand & !IS_METADATA),
        })?;
        Ok(self.put(")"))
    }

    fn block(&mut self, index: u32) -> Result<&mut Self> {
        let number = self.scope.function.block(index)?;
        Ok(self.put("%").number(number))
    }

    fn label(&mut self, index: u32) -> Result<&mut Self> {
        self.put("label ").block(index)
    }

    fn labels(&mut self, blocks: &[u32]) -> Result<&mut Self> {
        Ok(self.put("[").each(blocks.iter().copied(), Self::label)?.put("]"))
    }

    fn indices(&mut self, indices: &[u32]) -> &mut Self {
        for &index in indices {
            self.put(", ").number(index);
        }
        self
    }

    fn qualifiers(&mut self, access: Access) -> &mut Self {
        self.word(if access.ordering != 0 { "atomic" } else { "" }).volatile(access)
    }

    fn volatile(&mut self, access: Access) -> &mut Self {
        self.word(if access.is_volatile { "volatile" } else { "" })
    }

    fn ordering(&mut self, access: Access) -> Result<&mut Self> {
        if access.ordering == 0 {
            return Ok(self);
        }
        let scope = listed(&self.scope.module.sync_scopes, access.scope)?;
        if !scope.is_empty() {
            self.put(" syncscope(").string(scope).put(")");
        }
        Ok(self.put(" ").put(codes::ORDERINGS.get(access.ordering)?))
    }

    fn access(&mut self, access: Access) -> Result<&mut Self> {
        Ok(self.ordering(access)?.alignment(", align ", access.align))
    }

    fn instruction(&mut self, instruction: &Instruction, index: u32) -> Result<&mut Self> {
        let scope = self.scope;
        let ty = instruction.ty;
        let flags = u64::from(instruction.flags);
        Ok(match instruction.op {
            Op::Binary { operator, a, b } => {
                self.binary_operator(operator.into(), ty, flags)?.typed(a)?.put(", ").value(b)?
            }
            Op::Cast { operator, value } => {
                let keyword = codes::CASTS.get(operator)?;
                let words = match keyword {
                    "trunc" => codes::WRAP_FLAGS,
                    "zext" | "uitofp" => &["nneg"],
                    _ => codes::FAST_MATH_FLAGS,
                };
                self.word(keyword).flags(words, flags).typed(value)?.put(" to ").ty(ty)
            }
            Op::Compare { predicate, a, b } => {
                self.predicate(predicate.into(), flags)?.typed(a)?.put(", ").value(b)?
            }
            Op::Select { condition, yes, no } => {
                self.put("select ").flags(codes::FAST_MATH_FLAGS, flags).typed_list(&[condition, yes, no])?
            }
            Op::Listed { code, values }
                if (code::CLEANUP_RETURN..=code::CATCH_SWITCH).contains(&code.into()) =>
            {
                self.funclet(code.into(), scope.list(values))?
            }
            Op::Listed { code, values } => self
                .word(keyword(code.into()))
                .flags(codes::FAST_MATH_FLAGS, flags)
                .typed_list(scope.list(values))?,
            Op::ExtractValue { whole, indices } => {
                self.put("extractvalue ").typed(whole)?.indices(scope.list(indices))
            }
            Op::InsertValue { whole, member, indices } => {
                self.put("insertvalue ").typed_list(&[whole, member])?.indices(scope.list(indices))
            }
            Op::Phi { inputs } => {
                self.put("phi ").flags(codes::FAST_MATH_FLAGS, flags).ty(ty).put(" ");
                self.each(scope.list(inputs).as_chunks().0, |speller, &[value, block]| {
                    Ok(speller.put("[ ").value(value)?.put(", ").block(block)?.put(" ]"))
                })?
            }
            Op::Alloca { element, count, align, marks, space } => {
                self.put("alloca ").flags(&["inalloca", "", "swifterror"], marks.into()).ty(element);
                if !scope.is_single(count) {
                    self.put(", ").typed(count)?;
                }
                self.alignment(", align ", align);
                if space == 0 { self } else { self.put(", addrspace(").number(space).put(")") }
            }
            Op::Gep { element, base, indices } => {
                self.gep_keywords(flags).ty(element).put(", ");
                self.each([base].iter().chain(scope.list(indices)).copied(), Self::typed)?
            }
            Op::Load { address, access } => {
                self.put("load ").qualifiers(access).ty(ty).put(", ").typed(address)?.access(access)?
            }
            Op::Store { value, address, access } => {
                self.put("store ").qualifiers(access).typed_list(&[value, address])?.access(access)?
            }
            Op::Fence { access } => self.put("fence").ordering(access)?,
            Op::Update { operator, address, value, access } => {
                self.put("atomicrmw ").volatile(access).word(codes::UPDATES.get(operator)?);
                self.typed_list(&[address, value])?.access(access)?
            }
            Op::Exchange { address, expected, new, access, failure, is_weak } => {
                self.put("cmpxchg ").word(if is_weak { "weak" } else { "" }).volatile(access);
                self.typed_list(&[address, expected, new])?.ordering(access)?;
                self.put(" ").put(codes::ORDERINGS.get(failure)?).alignment(", align ", access.align)
            }
            Op::Call(call) => self.call(call, flags, index)?,
            Op::NextArgument { list } => self.put("va_arg ").typed(list)?.put(", ").ty(ty),
            Op::LandingPad { is_cleanup, clauses } => {
                self.put("landingpad ").ty(ty).put(if is_cleanup { " cleanup" } else { "" });
                for &[value, is_filter] in scope.list(clauses).as_chunks().0 {
                    self.put(if is_filter != 0 { " filter " } else { " catch " }).typed(value)?;
                }
                self
            }
            Op::Return { value: None } => self.put("ret void"),
            Op::Return { value: Some(value) } => self.put("ret ").typed(value)?,
            Op::Jump { target } => self.put("br ").label(target)?,
            Op::Branch { condition, yes, no } => {
                self.put("br ").typed(condition)?.put(", ").label(yes)?.put(", ").label(no)?
            }
            Op::Switch { value, default, cases } => {
                self.put("switch ").typed(value)?.put(", ").label(default)?.put(" [");
                for &[case, target] in scope.list(cases).as_chunks().0 {
                    self.put(" ").typed(case)?.put(", ").label(target)?;
                }
                self.put(" ]")
            }
            Op::IndirectBranch { address, targets } => {
                self.put("indirectbr ").typed(address)?.put(", ").labels(scope.list(targets))?
            }
        })
    }

    fn unwind_target(&mut self, blocks: &[u32]) -> Result<&mut Self> {
        match *blocks {
            [block, ..] => self.put(" unwind ").label(block),
            [] => Ok(self.put(" unwind to caller")),
        }
    }

    /// A pad, or a return from one.
    fn funclet(&mut self, code: u64, items: &[u32]) -> Result<&mut Self> {
        let short = || damaged("an instruction lacks an operand");
        let (&pad, rest) = items.split_first().ok_or_else(short)?;
        let returns = matches!(code, code::CLEANUP_RETURN | code::CATCH_RETURN);
        self.word(keyword(code)).put(if returns { "from " } else { "within " }).value(pad)?;
        match code {
            code::CLEANUP_RETURN => self.unwind_target(rest),
            code::CATCH_RETURN => self.put(" to ").label(*rest.first().ok_or_else(short)?),
            code::CATCH_SWITCH => {
                let (handlers, rest) = rest
                    .split_first()
                    .and_then(|(&count, rest)| rest.split_at_checked(count as usize))
                    .ok_or_else(short)?;
                self.put(" ").labels(handlers)?.unwind_target(rest)
            }
            _ => Ok(self.put(" [").typed_list(rest)?.put("]")),
        }
    }

    fn call(&mut self, call: Call, flags: u64, index: u32) -> Result<&mut Self> {
        let module = self.scope.module;
        let function = self.scope.function;
        let (targets, callee, arguments) = self.scope.parts_of(call);
        let attributes = module.attributes.list(call.attributes.into())?;
        let (result, params, is_variadic) = module.signature(call.ty)?;
        self.put(match call.kind {
            CallKind::Plain => "call ",
            CallKind::Tail => "tail call ",
            CallKind::MustTail => "musttail call ",
            CallKind::NoTail => "notail call ",
            CallKind::Invoke => "invoke ",
            CallKind::Branching => "callbr ",
        });
        self.flags(codes::FAST_MATH_FLAGS, flags)
            .convention(call.convention.into())
            .attributes(attributes, RESULT);
        self.ty(if is_variadic { call.ty } else { result }).put(" ").value(callee)?.put("(");
        self.each(arguments.iter().enumerate(), |speller, (position, &argument)| {
            if argument & IS_METADATA != 0 {
                return speller.typed(argument);
            }
            let ty = params.get(position).copied().unwrap_or(speller.scope.value(argument)?.ty);
            speller.ty(ty).put(" ").attributes(attributes, position as u32 + 1).value(argument)
        })?;
        // Such a call passes on the variadic arguments of its own function.
        if call.kind == CallKind::MustTail && module.signature(module.defined(function.index).ty)?.2 {
            self.put(if arguments.is_empty() { "..." } else { ", ..." });
        }
        self.put(")").function_attributes(attributes);
        if let bundles @ [_, ..] = function.bundles_of(index) {
            self.put(" [ ").each(bundles, |speller, bundle| {
                let operands = speller.scope.list(bundle.operands);
                Ok(speller
                    .string(listed(&module.bundle_tags, bundle.tag)?)
                    .put("(")
                    .typed_list(operands)?
                    .put(")"))
            })?;
            self.put(" ]");
        }
        match (call.kind, targets) {
            (CallKind::Invoke, &[next, pad]) => self.put(" to ").label(next)?.put(" unwind ").label(pad),
            (_, [next, others @ ..]) => self.put(" to ").label(*next)?.put(" ").labels(others),
            (_, []) => Ok(self),
        }
    }
}

/// That of an instruction that only lists values.
fn keyword(code: u64) -> &'static str {
    match code {
        code::NEGATE => "fneg",
        code::FREEZE => "freeze",
        code::EXTRACT_ELEMENT => "extractelement",
        code::INSERT_ELEMENT => "insertelement",
        code::SHUFFLE => "shufflevector",
        code::RESUME => "resume",
        code::CLEANUP_RETURN => "cleanupret",
        code::CATCH_RETURN => "catchret",
        code::CATCH_PAD => "catchpad",
        code::CLEANUP_PAD => "cleanuppad",
        code::CATCH_SWITCH => "catchswitch",
        _ => "unreachable",
    }
}
