//! Setting registers aside for the values that a large function uses from end to end, such as an interpreter's state.
//!
//! Ion weighs a value by its uses for each instruction that it lives. So any brief value that outlasts a call evicts such
//! a one, which then finds no register that is free throughout, and is loaded for every use. Here one use of the value
//! is fixed to a register that the allocator may not otherwise give out. Ion takes that for all of the value, and for
//! the PHIs and tied results that it joins to it.

use super::View;
use super::spans::Span;
use regalloc2::{self as ra, Function as _, MachineEnv, Operand, OperandConstraint, OperandKind, PReg, VReg};

/// Ion does well enough with a function of fewer instructions.
pub(super) const MIN_INSTS: usize = 300;
/// For each register that there is, a value may be read by one in so many of the instructions that run.
const RARITY: f32 = 4.0;

impl View {
    /// Takes the registers out of `env`. A sixth of those that calls preserve are left.
    pub(super) fn pin_busiest(&mut self, spans: &[Span], frequencies: &[f32], env: &mut MachineEnv) {
        let has_loop = (0..self.blocks.len())
            .map(ra::Block::new)
            .any(|block| self.block_succs(block).iter().any(|&next| next <= block));
        if !has_loop {
            return;
        }
        // By position: how many instructions run before it.
        let mut work = Vec::with_capacity(self.insts.len() + 1);
        work.push(0.0);
        for (data, &frequency) in self.blocks.iter().zip(frequencies) {
            let before = work[work.len() - 1];
            work.extend((1..=data.insts.len()).map(|count| before + frequency * count as f32));
        }
        let all = work[self.insts.len()];
        let registers =
            (env.preferred_regs_by_class[0] | env.non_preferred_regs_by_class[0]).into_iter().count();
        let is_busy = |span: &&Span| {
            span.length as usize > MIN_INSTS / 2
                && span.weight > all / (RARITY * registers as f32)
                && work[span.end as usize] - work[span.start as usize] > all / 2.0
                && span.value.class() == ra::RegClass::Int
        };
        let mut busiest: Vec<_> = spans.iter().filter(is_busy).collect();
        busiest.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let preserved = &mut env.non_preferred_regs_by_class[0];
        let left = preserved.into_iter().count().div_ceil(6);
        for (span, reg) in busiest.into_iter().zip(preserved.into_iter().skip(left)) {
            if self.fix_first_use(span, reg) {
                preserved.remove(reg);
            }
        }
    }

    /// Returns false if no use will do.
    fn fix_first_use(&mut self, span: &Span, reg: PReg) -> bool {
        let found = self.insts[span.start as usize..=span.end as usize]
            .iter()
            .filter(|inst| inst.clobbers == 0)
            .find_map(|inst| {
                let operands = super::slice(&self.operands, &inst.operands);
                Some(inst.operands.start as usize + free_use(operands, span.value)?)
            });
        if let Some(operand) = found.map(|index| &mut self.operands[index]) {
            *operand =
                Operand::new(span.value, OperandConstraint::FixedReg(reg), OperandKind::Use, operand.pos());
        }
        found.is_some()
    }
}

/// The operand that reads `value`, if it is the only one, and may be any register.
fn free_use(operands: &[Operand], value: VReg) -> Option<usize> {
    let index = operands.iter().position(|operand| operand.vreg() == value)?;
    let is_in_the_way = |other: &Operand| match other.constraint() {
        OperandConstraint::Reuse(tied) => tied == index,
        constraint => matches!(constraint, OperandConstraint::FixedReg(_)),
    };
    (operands[index].kind() == OperandKind::Use
        && !operands.iter().any(is_in_the_way)
        && !operands[index + 1..].iter().any(|other| other.vreg() == value))
    .then_some(index)
}
