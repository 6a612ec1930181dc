//! Which functions and instructions the quick tier takes.

use mirlin_mir::op::*;
use mirlin_mir::{
    Frame, Function, Inst, InstFlags, Opcode, Operand, Param, Role, Signature, SymbolKind, Traits, Type,
};
use mirlin_target::assembler::Assembler;
use mirlin_target::{Context, FrameLayout, Lanes};

/// A larger argument by value would take too many instructions to copy.
const MAX_COPIED_BYTES: u32 = 512;

/// Why a function cannot be compiled as it is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Obstacle {
    /// It has a type or an operation that the legalizer can express by others.
    NeedsLegalizer,
    NeedsStagedPasses,
}

use Obstacle::{NeedsLegalizer, NeedsStagedPasses};

#[inline]
fn require(condition: bool, obstacle: Obstacle) -> Result<(), Obstacle> {
    if condition { Ok(()) } else { Err(obstacle) }
}

/// Whether a register holds a value of this type, and arithmetic can be done on it.
#[inline]
pub(crate) fn is_word(ty: Type) -> bool {
    !ty.is_vector() && (1..=64).contains(&ty.bits())
}

fn is_whole(ty: Type) -> bool {
    matches!(ty, Type::S32 | Type::S64)
}

pub(crate) struct Support<'a> {
    pub func: &'a Function,
    pub cx: &'a Context<'a>,
    pub assembler: &'a dyn Assembler,
}

impl Support<'_> {
    pub fn check_function(&self) -> Result<(), Obstacle> {
        let Support { func, cx, .. } = *self;
        require(!func.properties.is_lowered(), NeedsStagedPasses)?;
        let is_restricted = cx.target.features.added.restrictions() != mirlin_mir::Features::BASELINE;
        require(
            !(is_restricted
                || func.frame.is_naked
                || func.frame.realigns_stack
                || func.frame.no_implicit_floats
                || func.frame.exposes_returns_twice && cx.target.abi.established_below != 0),
            NeedsStagedPasses,
        )?;
        let mut size = 0;
        for object in func.frame.objects.values() {
            size += object.size + object.align;
            require(!object.fixed && size < Frame::MAX_SIZE / 2, NeedsStagedPasses)?;
        }
        if let Some(signature) = &func.signature {
            // The limit names its parameter by an index, which taking aggregates apart would change.
            require(func.frame.stack_limit.is_none() || !signature.has_aggregates(), NeedsStagedPasses)?;
            self.check_signature(signature)?;
        }
        require(
            func.frame.objects.values().all(|object| object.align <= cx.target.abi.stack_align),
            NeedsLegalizer,
        )
    }

    /// Each value must travel whole, in one register or one place on the stack.
    #[inline]
    fn check_signature(&self, signature: &Signature) -> Result<(), Obstacle> {
        let abi = self.cx.target.abi;
        require(!signature.has_rare_convention(), NeedsStagedPasses)?;
        let check = |param: &Param| match param.role {
            Role::Aggregate(_) => Err(NeedsLegalizer),
            Role::ByVal { size, align } => {
                require(size <= MAX_COPIED_BYTES && u64::from(align) <= abi.stack_align, NeedsStagedPasses)
            }
            _ => require(param.ty.bits() <= 64 && abi.lanes(*param) == Lanes::Packed, NeedsStagedPasses),
        };
        signature.params.iter().try_for_each(check)?;
        if abi.home_area != 0 {
            let is_plain = |param: &Param| {
                param.ty.is_pointer() && param.role == Role::Value || !abi.convention.is_by_reference(*param)
            };
            require(signature.params.iter().all(is_plain), NeedsStagedPasses)?;
        }
        signature.results.iter().try_for_each(check)?;
        let fit = signature.results.len() <= 2
            || abi.assign_results(signature).is_some_and(|placed| !placed.uses_float_stack());
        require(fit, NeedsStagedPasses)
    }

    /// Every input is the result of some instruction, so it is enough to look at the types of those.
    #[inline]
    pub fn check_result(&self, opcode: Opcode, ty: Type) -> Result<(), Obstacle> {
        if is_word(ty) {
            return Ok(());
        }
        require(!ty.is_scalar(), NeedsLegalizer)?;
        // A short vector may be moved about, as the bits that it is.
        let moves = matches!(
            opcode,
            COPY | G_LOAD | G_PHI | G_BITCAST | G_PARAMS | G_CALL | G_IMPLICIT_DEF | G_FREEZE
        );
        require(moves && ty.is_vector() && ty.bits() <= 64, NeedsStagedPasses)
    }

    #[inline]
    pub fn check(&self, inst: Inst, opcode: Opcode) -> Result<(), Obstacle> {
        let Support { func, cx, assembler } = *self;
        let ty = |index: usize| func.ty(func.reg(inst, index));
        let has = || assembler.has(opcode, cx.target.features.added);
        let is_taken = match opcode {
            G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_PTR_ADD
            | G_PTRMASK => true,
            G_SDIV | G_UDIV | G_SREM | G_UREM | G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ABS | G_ICMP
            | G_SELECT => true,
            G_TRUNC | G_ZEXT | G_SEXT | G_ANYEXT | G_SEXT_INREG | G_PTRTOINT | G_INTTOPTR | G_BITCAST => true,
            G_CONSTANT | G_FCONSTANT | G_IMPLICIT_DEF | G_FRAME_INDEX | G_PHI | G_FREEZE | G_OPAQUE => true,
            G_BR | G_BRCOND | G_SWITCH | G_PARAMS | G_RETURN | G_RESUME | UNWIND | UNREACHABLE
            | STACK_MAP => true,
            G_MEMCPY | G_MEMMOVE | G_MEMSET | G_VASTART | G_FENCE | G_TRAP | G_DEBUGTRAP | G_SPIN_HINT => {
                true
            }
            G_STACKSAVE | G_STACKRESTORE | G_FRAME_ADDRESS | G_RETURN_ADDRESS => true,
            G_STACK_GUARD | G_GET_CONTEXT | G_SET_CONTEXT | LIFETIME_START | LIFETIME_END => true,
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE => self.is_one_access(inst),
            G_ATOMIC_CMPXCHG | G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD => has() && self.is_one_access(inst),
            G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FNEG | G_FABS | G_FSQRT | G_ROTL | G_ROTR | G_BSWAP => {
                is_whole(ty(0))
            }
            G_UADDO | G_SADDO | G_USUBO | G_SSUBO => is_whole(ty(0)),
            G_UMULO | G_SMULO => has() && is_whole(ty(0)),
            G_UMULH | G_SMULH => ty(0) == Type::S64,
            G_CTLZ | G_CTTZ | G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF | G_CTPOP | G_BITREVERSE => {
                has() && is_whole(ty(0)) && ty(0) == ty(1)
            }
            G_FCMP => is_whole(ty(2)),
            G_FPEXT | G_FPTRUNC => is_whole(ty(0)) && is_whole(ty(1)),
            G_FPTOSI | G_FPTOUI => is_whole(ty(1)) && (opcode == G_FPTOSI || ty(0) != Type::S64 || has()),
            G_SITOFP | G_UITOFP => is_whole(ty(0)) && (opcode == G_SITOFP || ty(1) != Type::S64 || has()),
            G_CALL => return self.check_call(inst),
            _ => return self.check_rare(inst, opcode),
        };
        require(is_taken, NeedsLegalizer)
    }

    fn check_rare(&self, inst: Inst, opcode: Opcode) -> Result<(), Obstacle> {
        let func = self.func;
        let operands = func.operands(inst);
        let is_taken = match opcode {
            COPY | KEEP_ALIVE => operands.iter().all(|operand| matches!(operand, Operand::Reg(_))),
            G_GLOBAL_VALUE => {
                matches!(operands[1], Operand::Symbol(to) if self.cx.symbols[to.symbol].kind != SymbolKind::ThreadLocal)
            }
            G_DYN_STACKALLOC => func.frame.stack_limit.is_none(),
            // The exception is in its registers only at the start of the pad.
            G_LANDINGPAD => func.prev(inst).is_none_or(|above| func.is_phi(above)),
            // No code can stand on such an edge.
            G_BRINDIRECT => {
                operands.iter().filter_map(|operand| operand.block()).all(|to| func.phis(to).next().is_none())
            }
            G_BRJT | G_JUMP_TABLE | G_PREFETCH | G_SETJMP | G_LONGJMP | G_THREAD_POINTER | G_INTRINSIC
            | G_INLINEASM => false,
            _ if !func.is(inst, Traits::GENERIC) => false,
            _ => {
                // The C library rounds in the wrong mode for the last, where there is no instruction.
                let is_math = MATH_FUNCTIONS.iter().any(|entry| entry.0 == opcode)
                    && (opcode != G_FRINT || self.assembler.has(opcode, self.cx.target.features.added));
                return require(is_math && is_whole(func.ty(func.reg(inst, 0))), NeedsLegalizer);
            }
        };
        require(is_taken, NeedsStagedPasses)
    }

    #[inline]
    fn is_one_access(&self, inst: Inst) -> bool {
        let access = self.func.mem(inst);
        matches!(access.ty.bits(), 8 | 16 | 32 | 64) && (access.ordering.is_none() || access.is_aligned())
    }

    fn check_call(&self, inst: Inst) -> Result<(), Obstacle> {
        let func = self.func;
        let (callee, signature) = func.call(inst);
        // The staged passes report it.
        let is_error =
            matches!(callee, Operand::Symbol(to) if self.cx.symbols[to.symbol].call_error.is_some());
        require(!is_error, NeedsStagedPasses)?;
        let flags = func.flags(inst);
        if flags.contains(InstFlags::MUST_TAIL) {
            require(self.is_plain_jump(inst, signature), NeedsStagedPasses)?;
        } else if signature.is_tail() {
            // A callee that pops leaves the unwinder no way to find the stack pointer.
            let unwinds = func.next(inst).is_some_and(|next| func.opcode(next) == UNWIND);
            let may_jump = flags.contains(InstFlags::TAIL) && func.has_tail_convention();
            require(!unwinds && !may_jump, NeedsStagedPasses)?;
        }
        self.check_signature(signature)
    }

    /// Whether a call that must jump returns just its results, and needs nothing but room for its arguments.
    fn is_plain_jump(&self, inst: Inst, callee: &Signature) -> bool {
        let func = self.func;
        let Some(own) = &func.signature else { return false };
        let abi = self.cx.target.abi;
        let returns = |next: Inst| func.opcode(next) == G_RETURN && func.operands(next) == func.defs(inst);
        let room = |signature: &Signature| abi.assign_params(signature, None).stack_size.max(abi.home_area);
        func.next(inst).is_some_and(returns)
            && own.results == callee.results
            && callee.fixed_params.is_none()
            && !own.has_aggregates()
            && !callee.has_aggregates()
            && callee.params.iter().all(|param| param.copied().is_none())
            && (callee.is_tail() || room(callee) <= room(own))
    }

    /// A frame whose stack pointer moves takes the room for a call's arguments in one step, with no probe.
    pub fn check_call_frame(&self, size: u64) -> Result<(), Obstacle> {
        require(size < FrameLayout::PROBE_STEP, NeedsStagedPasses)
    }
}
