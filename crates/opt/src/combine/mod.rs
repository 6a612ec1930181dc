//! The combiner. It needs and gives a legalized function, in one walk from definitions to uses.
//!
//! A front end's optimiser cannot see what address arithmetic and widening turn into. This pass finds what they
//! repeat, and the extensions that change nothing. What it leaves unused, the selector drops.

mod bytes;
pub(crate) mod rules;

use crate::identities::Rewriter;
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::rules::Look;
use mirlin_mir::{
    Block, Emit, EntityRef, Function, Inst, Opcode, Operand, Position, Reg, Result, Traits, Type, analysis,
    edit, operands,
};
use rustc_hash::FxHashMap;

/// How many blocks up a value is looked for.
const MAX_DISTANCE: usize = 6;

/// What is known of a value.
#[derive(Clone, Copy)]
struct Known {
    replacement: PackedOption<Reg>,
    /// The bits that may be set.
    possible: u64,
    /// For the result of a load.
    epoch: u32,
}

struct Combiner<'a> {
    func: &'a mut Function,
    cfg: &'a Cfg,
    /// Just before the instruction in hand.
    at: Position,
    known: SecondaryMap<Reg, Known>,
    /// A stretch of code has no call and no join in it. A value is not kept for longer than that.
    stretch: u32,
    computed: FxHashMap<(u32, Opcode, Type, Reg, Option<i64>), Reg>,
    /// Changes at each block, and whenever memory may.
    epoch: u32,
    gathered: FxHashMap<Reg, bytes::Bytes>,
}

impl Look for Combiner<'_> {
    #[inline]
    fn code(&self) -> &Function {
        self.func
    }
}

impl Rewriter for Combiner<'_> {
    #[inline]
    fn possible_bits(&self, reg: Reg) -> u64 {
        self.known[reg].possible
    }
}

impl Emit for Combiner<'_> {
    fn func(&mut self) -> &mut Function {
        self.func
    }

    fn position(&self) -> Position {
        self.at
    }

    fn value(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        let at = self.at;
        let (inst, result) = self.func.insert_value(at, opcode, ty, inputs);
        self.visit(inst);
        self.at = at;
        self.known[result].replacement.expand().unwrap_or(result)
    }
}

pub fn combine(func: &mut Function) -> Result<()> {
    let cfg = edit::remove_unreachable(func);
    let count = func.regs.len();
    let mut combiner = Combiner {
        at: Position::end_of(func.layout[0]),
        func,
        cfg: &cfg,
        known: SecondaryMap::with_default(Known { replacement: None.into(), possible: u64::MAX, epoch: 0 }),
        stretch: 0,
        computed: FxHashMap::default(),
        epoch: 0,
        gathered: FxHashMap::default(),
    };
    combiner.known.resize(count);
    let mut last_stretches = SecondaryMap::new();
    last_stretches.resize(combiner.func.blocks.len());
    let mut phis = smallvec::SmallVec::<[Inst; 16]>::new();
    for &block in cfg.order() {
        combiner.epoch += 1;
        combiner.stretch = if let [from] = cfg.preds(block) { last_stretches[*from] } else { combiner.epoch };
        let mut next = combiner.func.first(block);
        while let Some(inst) = next {
            next = combiner.func.next(inst);
            if combiner.func.is_phi(inst) {
                phis.push(inst);
            }
            combiner.visit(inst);
        }
        last_stretches[block] = combiner.stretch;
    }
    for phi in phis {
        combiner.update_inputs(phi);
    }
    let known = combiner.known;
    for term in func.debug.iter_mut().flat_map(|debug| debug.terms_mut()).flatten() {
        term.map_reg(|reg| known[reg].replacement.expand().unwrap_or(reg));
    }
    Ok(())
}

impl Combiner<'_> {
    #[inline]
    fn update_inputs(&mut self, inst: Inst) {
        if !self.func.may_name(inst, |reg| self.known[reg].replacement.is_some()) {
            return;
        }
        for input in self.func.inputs_mut(inst) {
            input.map_reg(|reg| self.known[reg].replacement.expand().unwrap_or(reg));
        }
    }

    fn visit(&mut self, inst: Inst) {
        self.update_inputs(inst);
        let opcode = self.func.opcode(inst);
        if opcode == COPY {
            // A write to the stack pointer may free memory that was loaded from.
            self.epoch += u32::from(self.func.operand(inst, 0).reg().is_none());
            return self.sink_address(inst);
        }
        if !self.func.is(inst, Traits::GENERIC) || self.func.has_effect(inst) {
            self.epoch += 1;
            self.stretch = if self.func.is(inst, Traits::CALL) { self.epoch } else { self.stretch };
            return;
        }
        if sets_overflow(opcode) {
            self.known[self.func.reg(inst, 1)].possible = 1;
        }
        let &[Operand::Reg(result)] = self.func.defs(inst) else { return };
        if self.func.ty(result).is_vector() || self.func.bank(result).is_some() {
            return;
        }
        if self.func.is(inst, Traits::LOADS) {
            self.known[result].epoch = self.epoch;
        }
        let possible = analysis::possible_bits(self.func, inst, |reg| self.known[reg].possible);
        self.at = self.func.before(inst);
        match self.rewrite(inst).or_else(|| self.find_earlier(inst)) {
            Some(other) => {
                self.known[other].possible &= possible;
                self.known[result].replacement = other.into();
                self.func.erase(inst);
            }
            None => self.known[result].possible = possible,
        }
    }

    /// What a selector can fold is better repeated.
    fn find_earlier(&mut self, inst: Inst) -> Option<Reg> {
        let opcode = self.func.opcode(inst);
        let constant = || self.func.constant_value(self.func.reg(inst, 2));
        let second = match opcode {
            G_ZEXT | G_SEXT | G_TRUNC => None,
            G_MUL | G_UMULH | G_SMULH | G_LSHR | G_EXTRACT_VECTOR_ELT => Some(constant()?),
            G_UDIV | G_UREM | G_SDIV | G_SREM => Some(self.func.reg(inst, 2).index() as i64),
            G_SHL => Some(constant().filter(|&amount| amount > 3)?),
            _ => return None,
        };
        let [result, first] = self.func.regs_of(inst);
        let kind = match opcode {
            G_UREM => G_UDIV,
            G_SREM => G_SDIV,
            _ => opcode,
        };
        let key = (self.stretch, kind, self.func.ty(result), first, second);
        let earlier = self.computed.entry(key).or_insert(result);
        let home = self.func.block_of(self.func.def(*earlier)?);
        let only_pred = |&block: &Block| if let [from] = self.cfg.preds(block) { Some(*from) } else { None };
        if !std::iter::successors(Some(self.func.block_of(inst)), only_pred)
            .take(MAX_DISTANCE)
            .any(|block| block == home)
        {
            *earlier = result;
        }
        let earlier = self.func.def(*earlier).filter(|&earlier| earlier != inst)?;
        // A remainder that has become a subtraction is no longer what its entry says.
        if self.func.opcode(earlier) == G_SUB {
            return None;
        }
        Some(if self.func.opcode(earlier) == opcode {
            self.func.reg(earlier, 0)
        } else {
            self.share_division(earlier, inst)
        })
    }

    /// Of a quotient and a remainder of the same numbers, gives the later with no second division.
    fn share_division(&mut self, earlier: Inst, later: Inst) -> Reg {
        let [first, a, b] = self.func.regs_of(earlier);
        let opcode = self.func.opcode(later);
        if matches!(opcode, G_UREM | G_SREM) {
            let mut cursor = self.func.cursor(self.func.before(later));
            let multiple = cursor.binary(G_MUL, first, b);
            return cursor.binary(G_SUB, a, multiple);
        }
        let mut cursor = self.func.cursor(self.func.before(earlier));
        let quotient = cursor.binary(opcode, a, b);
        let multiple = cursor.binary(G_MUL, quotient, b);
        self.func.replace(earlier, G_SUB, operands![first, a, multiple]);
        quotient
    }

    /// The address of a field is made where it is passed, so that it takes no register until then.
    fn sink_address(&mut self, copy: Inst) {
        if let &[Operand::Phys(_), Operand::Reg(address)] = self.func.operands(copy)
            && let Some(add) = self.func.def_with(address, G_PTR_ADD)
            && let [_, base, offset] = self.func.regs_of(add)
            && self.func.constant_value(offset).is_some()
            && (self.func.block_of(add) != self.func.block_of(copy)
                || self.func.def_with(base, G_FRAME_INDEX).is_some())
        {
            let again = self.func.cursor(self.func.before(copy)).binary(G_PTR_ADD, base, offset);
            self.func.operands_mut(copy)[1] = again.into();
        }
    }
}
