//! Regrouping `(a + b) + c`, and the like, so that the input that is ready last is taken last. The chain of operations that
//! wait for one another gets shorter, and no operation is added.

use crate::code::{graph, is_portable, is_reentered, uses};
use crate::records;
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{Function, Inst, InstFlags, Reg, Traits, operands};

/// How long a loop's PHI is taken to wait for the iteration before, in operations.
const CARRIED: u32 = 4;

struct Regrouper<'a> {
    func: &'a mut Function,
    use_counts: SecondaryMap<Reg, u32>,
    /// The length of the longest chain of operations that leads to each value, within its block.
    depths: SecondaryMap<Reg, u32>,
    /// The inner operations that nothing needs any more, by their results.
    replaced: SecondaryMap<Reg, Option<Inst>>,
}

/// Returns whether it changed anything.
pub fn reassociate(func: &mut Function) -> bool {
    if !is_portable(func) {
        return false;
    }
    let cfg = graph(func);
    let mut use_counts = SecondaryMap::new();
    for reg in func.all_insts().filter(|&inst| !func.is_record(inst)).flat_map(|inst| uses(func, inst)) {
        use_counts[reg] += 1;
    }
    let mut regrouper =
        Regrouper { func, use_counts, depths: SecondaryMap::new(), replaced: SecondaryMap::new() };
    for &block in cfg.order() {
        let wait = if is_reentered(&cfg, block) { CARRIED } else { 0 };
        let mut next = regrouper.func.first(block);
        while let Some(inst) = next {
            next = regrouper.func.next(inst);
            regrouper.regroup(inst);
            regrouper.measure(inst, wait);
        }
    }
    let replaced = regrouper.replaced;
    if replaced.is_empty() {
        return false;
    }
    for record in func.records().collect::<Vec<_>>() {
        records::salvage(func, record, &|reg| replaced[reg].is_some());
    }
    for &inner in replaced.values().flatten() {
        func.erase(inner);
    }
    true
}

impl Regrouper<'_> {
    /// How long `user` waits for `reg`.
    fn depth(&self, reg: Reg, user: Inst) -> u32 {
        let is_near =
            self.func.def(reg).is_some_and(|def| self.func.block_of(def) == self.func.block_of(user));
        if is_near { self.depths[reg] } else { 0 }
    }

    /// An address is mostly known well ahead, so a load begins a chain.
    fn measure(&mut self, inst: Inst, wait: u32) {
        let depth = match self.func.opcode(inst) {
            G_PHI => wait,
            _ if self.func.is(inst, Traits::LOADS) => 1,
            _ => uses(self.func, inst).map(|input| self.depth(input, inst) + 1).max().unwrap_or(0),
        };
        for result in self.func.defs(inst).iter().filter_map(|def| def.reg()) {
            self.depths[result] = depth;
        }
    }

    fn regroup(&mut self, outer: Inst) -> Option<()> {
        let opcode = self.func.opcode(outer);
        if !matches!(opcode, G_ADD | G_MUL | G_AND | G_OR | G_XOR | G_SMIN | G_SMAX | G_UMIN | G_UMAX) {
            return None;
        }
        let by_depth = |inst: Inst| {
            let [_, a, b] = self.func.regs_of(inst);
            if self.depth(a, outer) <= self.depth(b, outer) { [a, b] } else { [b, a] }
        };
        let [other, partial] = by_depth(outer);
        let inner = self.func.def_with(partial, opcode).filter(|_| self.use_counts[partial] == 1)?;
        let [early, late] = by_depth(inner);
        let ty = self.func.ty(partial);
        // A constant is best last, where an address takes it. Truths are for branches to split, and bytes for the combiner to gather.
        let is_constant = |reg: Reg| self.func.constant_value(reg).is_some();
        let is_field = |reg: Reg| opcode == G_OR && self.func.def_with(reg, G_SHL).is_some();
        if self.depth(late, outer) <= self.depth(early, outer).max(self.depth(other, outer))
            || ty.bits() < 8
            || [early, late, other].into_iter().any(|reg| is_constant(reg) || is_field(reg))
        {
            return None;
        }
        let (first, sooner) =
            self.func.insert_value(self.func.before(outer), opcode, ty, operands![early, other]);
        self.measure(first, 0);
        self.use_counts[sooner] = 1;
        self.func.replace(outer, opcode, operands![self.func.reg(outer, 0), sooner, late]);
        self.func.set_flags(outer, InstFlags::empty());
        self.replaced[partial] = Some(inner);
        Some(())
    }
}
