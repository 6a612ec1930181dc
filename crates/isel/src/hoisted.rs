//! A constant or an address is made at each use, unless that is in a tight loop. Then it is made once, on the way in.
//! Where integers take work, uses that are close together share one too.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, Loops, TightLoop};
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Block, Function, Inst, Opcode, Operand, Reg, Type};
use mirlin_target::Context;
use smallvec::SmallVec;

/// The most that one loop keeps.
const MAX_KEPT: usize = 8;
/// The most that are waiting for another use nearby, and for how many instructions.
const MAX_RECENT: usize = 4;
const MAX_DISTANCE: u32 = 48;

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Scalar(Opcode, Type, Operand),
    /// With the width of its register.
    Vector(u128, u32),
}

/// A value that has been made for a use further down the block.
pub(crate) struct Recent {
    value: Value,
    pub reg: Reg,
    /// What makes it.
    pub insts: SmallVec<[Inst; 2]>,
    /// How many instructions had been selected at its last use.
    time: u32,
}

pub(crate) struct Hoisted {
    loops: SecondaryMap<Block, Option<TightLoop>>,
    /// By header.
    kept: SecondaryMap<Block, Vec<(Value, Reg)>>,
    recent: Vec<Recent>,
    integers: bool,
}

impl Hoisted {
    pub fn new(func: &Function, cfg: &Cfg, loops: &Loops, integers: bool) -> Hoisted {
        let mut tight = loops.tight(func);
        // An interpreter's dispatch runs on every turn. If its table's address is spilled, that is still only one load.
        for &block in cfg.order().iter().filter(|&&block| integers && loops.depth(block) > 0) {
            let onward = |&block: &Block| if let &[next] = cfg.succs(block) { Some(next) } else { None };
            let is_dispatch = |&block: &Block| loops.is_dispatch(cfg, block);
            if let Some(header) = std::iter::successors(Some(block), onward).take(2).find(is_dispatch) {
                tight[block].get_or_insert(TightLoop { header, approach: cfg.order()[0] });
            }
        }
        Hoisted { loops: tight, kept: SecondaryMap::new(), recent: Vec::new(), integers }
    }

    /// What `reg` is, if it is worth keeping.
    #[inline]
    fn value(&self, func: &Function, cx: &Context<'_>, reg: Reg) -> Option<Value> {
        let def = func.def(reg)?;
        Some(match (func.vector_constant(reg), func.opcode(def), func.operand(def, 1)) {
            // Its address is loaded from a table.
            (_, opcode, far @ Operand::Symbol(to)) if !cx.is_near(to.symbol) => {
                Value::Scalar(opcode, func.ty(reg), far)
            }
            _ if func.bank(reg) == Some(Bank::Gpr) && !self.integers => return None,
            (Some(0), ..) | (_, _, Operand::ZERO) => return None,
            (_, G_FRAME_INDEX, _) if !self.integers => return None,
            (Some(bits), ..) => Value::Vector(bits, func.ty(reg).bits()),
            (None, opcode, operand) => Value::Scalar(opcode, func.ty(reg), operand),
        })
    }

    /// The register that has the value of `reg` in `block`, and if it is new, the block at whose end to make it.
    #[inline]
    pub fn find(
        &mut self,
        func: &mut Function,
        cx: &Context<'_>,
        reg: Reg,
        block: Block,
    ) -> Option<(Reg, Option<Block>)> {
        let TightLoop { header, approach } = self.loops[block].filter(|_| !func.blocks[block].cold)?;
        let value = self.value(func, cx, reg)?;
        let kept = &mut self.kept[header];
        match kept.iter().find(|entry| entry.0 == value) {
            Some(entry) => Some((entry.1, None)),
            None if kept.len() == MAX_KEPT => None,
            None => {
                let new = func.new_reg_like(reg);
                kept.push((value, new));
                Some((new, Some(approach)))
            }
        }
    }

    /// The record of `reg` for a use at `time`. It has no instructions if it is new.
    #[inline]
    pub fn share(
        &mut self,
        func: &mut Function,
        cx: &Context<'_>,
        reg: Reg,
        time: u32,
    ) -> Option<&mut Recent> {
        let value = if self.integers { self.value(func, cx, reg)? } else { return None };
        self.recent.retain(|recent| time - recent.time <= MAX_DISTANCE);
        let known = self.recent.iter().position(|recent| recent.value == value);
        let recent = match known {
            Some(index) => Recent { time, ..self.recent.remove(index) },
            None => Recent { value, reg: func.new_reg_like(reg), insts: SmallVec::new(), time },
        };
        if self.recent.len() == MAX_RECENT {
            self.recent.remove(0);
        }
        self.recent.push(recent);
        self.recent.last_mut()
    }

    /// No value is shared across a call, or between blocks.
    pub fn forget_recent(&mut self) {
        self.recent.clear();
    }
}
