//! Showing a run of instructions as one.
//!
//! Ion's time goes by values and operands, and a third of all values are read by the next instruction alone. That one can
//! put its own result in the same register. So the allocator sees one result for both, and the later one's other inputs as
//! read after that is written. No more registers are needed at any point than before.

use super::{Origin, View};
use crate::ranges::Demands;
use mirlin_mir::{EntityRef, Function, Inst, Reg};
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos};
use smallvec::SmallVec;

/// All the inputs of a run need their registers at once.
const MAX_OPERANDS: usize = 5;

/// The last of the allocator's instructions, while another may join it.
pub(crate) struct Run {
    demands: Demands,
    /// The number of the allocator's instructions, or zero if the last cannot be joined.
    end: usize,
    /// How many operands have yet to read the result.
    readers: u32,
    /// The register that now has the result, and then its copies.
    names: SmallVec<[Reg; 2]>,
}

fn is_free_input(operand: Operand) -> bool {
    operand.kind() == OperandKind::Use && !matches!(operand.constraint(), OperandConstraint::FixedReg(_))
}

impl Run {
    pub fn new(demands: Demands) -> Run {
        Run { demands, end: 0, readers: 0, names: SmallVec::new() }
    }

    /// Notes that `to` is another name for `from`.
    #[inline]
    pub fn rename(&mut self, view: &View, to: Reg, from: Reg) {
        if self.end == view.insts.len() && self.names.contains(&from) {
            self.readers = self.readers + self.demands.uses(to) - 1;
            self.names.push(to);
        }
    }

    /// Adds `inst`, which clobbers nothing and whose operands are those from `start` on, to this run or to a new one.
    #[inline]
    pub fn add(&mut self, view: &mut View, func: &Function, inst: Inst, start: usize) {
        let own = &view.operands[start..];
        let result = func.defs(inst).first().and_then(|first| first.reg());
        let is_free = own[usize::from(result.is_some())..].iter().all(|&input| is_free_input(input));
        let result = result.filter(|_| is_free);
        if is_free && self.end == view.insts.len() && self.admits(view, start, result) {
            self.join(view, func, inst, start, result);
        } else {
            view.push_inst(Origin::Insts { first: inst, last: inst }, start, 0, false);
        }
        self.end = 0;
        if let Some(result) = result {
            self.end = view.insts.len();
            self.readers = self.demands.uses(result);
            self.names.clear();
            self.names.push(result);
        }
    }

    /// Whether the instruction whose operands begin at `start` can join.
    #[inline]
    fn admits(&mut self, view: &View, start: usize, result: Option<Reg>) -> bool {
        let first = view.insts[self.end - 1].operands.start as usize;
        let (run, own) = view.operands[first..].split_at(start - first);
        let value = run[0].vreg();
        let inputs = &own[usize::from(result.is_some())..];
        let reads = inputs.iter().filter(|input| input.vreg() == value).count();
        let others = inputs.len() - reads;
        let is_repeated = |earlier: &Operand| inputs.iter().any(|input| input.vreg() == earlier.vreg());
        if reads == 0
            || reads != self.readers as usize
            || run.len() + others > MAX_OPERANDS
            || others > 0 && run[1..].iter().any(is_repeated)
        {
            return false;
        }
        match (result, own[0].constraint()) {
            (None, _) => true,
            _ if own[0].class() != value.class() => false,
            (_, OperandConstraint::Reuse(tied)) => own[tied].vreg() == value,
            // The result may want the register of another input, or not that of the run's tied one.
            (Some(result), _) => {
                others == 0 && run[0].constraint() == OperandConstraint::Reg
                    || !self.demands.has_preference(result)
            }
        }
    }

    #[inline]
    fn join(&self, view: &mut View, func: &Function, inst: Inst, start: usize, result: Option<Reg>) {
        let run = &mut view.insts[self.end - 1];
        let value = view.operands[run.operands.start as usize].vreg();
        let mut end = start;
        for index in start + usize::from(result.is_some())..view.operands.len() {
            let input = view.operands[index];
            if input.vreg() != value {
                view.operands[end] =
                    Operand::new(input.vreg(), input.constraint(), OperandKind::Use, OperandPos::Late);
                end += 1;
            }
        }
        view.operands.truncate(end);
        run.operands.end = end as u32;
        if let Origin::Insts { last, .. } = &mut run.origin {
            *last = inst;
        }
        if let Some(result) = result {
            // It had the latest name.
            view.vreg_count -= 1;
            view.names[result.index()] = value;
            if func.debug.is_some() {
                view.overwritten.extend(self.names.iter().map(|&name| (name, self.names[0])));
            }
        }
    }
}
