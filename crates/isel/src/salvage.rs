//! Debug information for the values that selection does not compute: constants, and what is folded or dead. Each is
//! written as an expression of the values that it would have been made from.

use crate::selector::Selector;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::UnitEffects;
use mirlin_mir::debug::{Operator, Terms, extend};
use mirlin_mir::op::*;
use mirlin_mir::{EntityRef, Function, Inst, Operand, PhysReg, Reg};
use mirlin_target::Context;

/// The most instructions, one feeding the next, that an expression stands for.
const MAX_DEPTH: u32 = 5;

/// The function as it was before selection.
pub(crate) struct Salvage {
    defs: Vec<Option<Inst>>,
    /// The copies of what the argument registers hold on entry.
    params: SecondaryMap<Reg, Option<PhysReg>>,
}

impl Salvage {
    pub fn prepare(func: &Function, cx: &Context<'_>) -> Option<Salvage> {
        func.debug.as_ref()?;
        let mut params = SecondaryMap::new();
        let mut untouched = cx.target.abi.arguments.iter().fold(0, |all, regs| all | func.isa.units(regs));
        for inst in func.insts(func.layout[0]) {
            if let (COPY, &[Operand::Reg(to), Operand::Phys(from)]) = (func.opcode(inst), func.operands(inst))
            {
                params[to] = (func.isa.reg(from).units & untouched != 0).then_some(from);
            }
            untouched &= !UnitEffects::of(func, inst).writes;
        }
        Some(Salvage { defs: func.regs.keys().map(|reg| func.def(reg)).collect(), params })
    }

    pub fn apply(&self, s: &mut Selector<'_>) {
        let Some(mut debug) = s.func.debug.take() else { return };
        for terms in debug.terms_mut() {
            for term in std::mem::take(terms) {
                terms.extend(
                    term.reg().and_then(|reg| self.express(s, reg, 0)).unwrap_or(Terms::from_elem(term, 1)),
                );
            }
        }
        s.func.debug = Some(debug);
    }

    /// What is the same everywhere is better than a register, which is soon reused.
    fn express(&self, s: &Selector<'_>, reg: Reg, depth: u32) -> Option<Terms> {
        let def = self.defs.get(reg.index()).copied().flatten()?;
        let is_kept = s.is_needed(reg) || s.must_run(def);
        let derived = (depth < MAX_DEPTH).then(|| self.derive(s, def, depth + 1)).flatten();
        let is_fixed =
            |terms: &Terms| terms.iter().all(|term| !matches!(term, Operand::Reg(_) | Operand::Phys(_)));
        derived
            .filter(|terms| !is_kept || is_fixed(terms))
            .or(is_kept.then(|| Terms::from_elem(reg.into(), 1)))
    }

    fn derive(&self, s: &Selector<'_>, def: Inst, depth: u32) -> Option<Terms> {
        let func = &*s.func;
        let operands = s.func.operands(def);
        let opcode = func.opcode(def);
        let result = operands[0].reg()?;
        let is_word = |reg: Reg| !func.ty(reg).is_vector() && func.ty(reg).bits() <= func.isa.pointer_bits;
        let input = |index: usize, signed: Option<bool>| {
            let Operand::Reg(reg) = operands[index] else { return None };
            if !is_word(reg) {
                return None;
            }
            let mut terms = self.express(s, reg, depth)?;
            if let Some(signed) = signed {
                extend(&mut terms, func.isa, func.ty(reg).bits(), signed);
            }
            Some(terms)
        };
        let (operator, signed) = match (opcode, operands.get(1).copied()?) {
            (G_CONSTANT | G_FCONSTANT, term @ (Operand::Imm(_) | Operand::Long(_)))
            | (G_FRAME_INDEX, term) => {
                return Some(Terms::from_elem(term, 1));
            }
            (G_GLOBAL_VALUE, term @ Operand::Symbol(to)) => {
                return (!s.is_thread_local(to)).then(|| Terms::from_elem(term, 1));
            }
            (COPY, Operand::Phys(_)) => return Some(Terms::from_elem(self.params[result]?.into(), 1)),
            (COPY, Operand::Reg(from)) => return self.express(s, from, depth),
            _ if !is_word(result) => return None,
            (G_PTRTOINT | G_INTTOPTR | G_TRUNC | G_ANYEXT, _) => return input(1, None),
            (G_ZEXT | G_SEXT, _) => return input(1, Some(opcode == G_SEXT)),
            (G_SEXT_INREG, _) => {
                let mut terms = input(1, None)?;
                extend(&mut terms, func.isa, func.imm(def, 2) as u32, true);
                return Some(terms);
            }
            (G_ADD | G_PTR_ADD, _) => (Operator::Plus, None),
            (G_SUB, _) => (Operator::Minus, None),
            (G_MUL, _) => (Operator::Mul, None),
            (G_AND | G_PTRMASK, _) => (Operator::And, None),
            (G_OR, _) => (Operator::Or, None),
            (G_XOR, _) => (Operator::Xor, None),
            (G_SHL, _) => (Operator::Shl, Some(false)),
            (G_LSHR, _) => (Operator::Shr, Some(false)),
            (G_ASHR, _) => (Operator::Shra, Some(true)),
            (G_ICMP, Operand::IntPredicate(predicate)) => {
                use Operator::*;
                // DWARF has no unsigned order of whole words.
                let is_whole = func.ty(func.reg(def, 2)).bits() == func.isa.pointer_bits;
                let is_exact = predicate.is_equality() || predicate.is_signed() || !is_whole;
                (
                    is_exact.then_some([Eq, Ne, Gt, Ge, Lt, Le][predicate.unsigned() as usize])?,
                    Some(predicate.is_signed()),
                )
            }
            _ => return None,
        };
        let mut terms = input(operands.len() - 2, signed)?;
        terms.extend(input(operands.len() - 1, signed)?);
        terms.push(operator.into());
        Some(terms)
    }
}
