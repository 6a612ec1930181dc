//! Debug information for the values that the code does not compute: constants, and what is folded or dead. Each is
//! written as an expression of the values that it would have been made from.

use super::{Debug, Operator, Terms, extend};
use crate::op::*;
use crate::{Function, Inst, Operand, PhysReg, Reg, SymbolKind, SymbolTable};

/// The most instructions, one feeding the next, that an expression stands for.
const MAX_DEPTH: u32 = 5;

/// What became of the values of a function.
pub struct Salvage<'a> {
    pub func: &'a Function,
    pub symbols: &'a SymbolTable,
    /// The generic definition of a value, and whether the code computes it.
    pub origin: &'a dyn Fn(Reg) -> Option<(Inst, bool)>,
    /// The argument register that a copy reads, if that is still as it was on entry.
    pub on_entry: &'a dyn Fn(Reg) -> Option<PhysReg>,
}

impl Salvage<'_> {
    pub fn apply(&self, debug: &mut Debug) {
        for terms in debug.terms_mut() {
            for term in std::mem::take(terms) {
                terms.extend(
                    term.reg().and_then(|reg| self.express(reg, 0)).unwrap_or(Terms::from_elem(term, 1)),
                );
            }
        }
    }

    /// What is the same everywhere is better than a register, which is soon reused.
    fn express(&self, reg: Reg, depth: u32) -> Option<Terms> {
        let (def, is_kept) = (self.origin)(reg)?;
        let derived = (depth < MAX_DEPTH).then(|| self.derive(def, depth + 1)).flatten();
        let is_fixed =
            |terms: &Terms| terms.iter().all(|term| !matches!(term, Operand::Reg(_) | Operand::Phys(_)));
        derived
            .filter(|terms| !is_kept || is_fixed(terms))
            .or(is_kept.then(|| Terms::from_elem(reg.into(), 1)))
    }

    fn derive(&self, def: Inst, depth: u32) -> Option<Terms> {
        let func = self.func;
        let operands = func.operands(def);
        let opcode = func.opcode(def);
        let result = operands[0].reg()?;
        let is_word = |reg: Reg| !func.ty(reg).is_vector() && func.ty(reg).bits() <= func.isa.pointer_bits;
        let input = |index: usize, signed: Option<bool>| {
            let Operand::Reg(reg) = operands[index] else { return None };
            if !is_word(reg) {
                return None;
            }
            let mut terms = self.express(reg, depth)?;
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
                return (self.symbols[to.symbol].kind != SymbolKind::ThreadLocal)
                    .then(|| Terms::from_elem(term, 1));
            }
            (COPY, Operand::Phys(_)) => return Some(Terms::from_elem((self.on_entry)(result)?.into(), 1)),
            (COPY, Operand::Reg(from)) => return self.express(from, depth),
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
