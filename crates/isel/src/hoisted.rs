//! A constant or an address is made at each use, unless that is in a tight loop. Then it is made once, on the way in.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, TightLoop};
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Block, Function, Opcode, Operand, Reg, Type};
use mirlin_target::Context;

/// The most that one loop keeps.
const MAX_KEPT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Scalar(Opcode, Type, Operand),
    /// With the width of its register.
    Vector(u128, u32),
}

pub(crate) struct Hoisted {
    loops: SecondaryMap<Block, Option<TightLoop>>,
    /// By header.
    kept: SecondaryMap<Block, Vec<(Value, Reg)>>,
    integers: bool,
}

impl Hoisted {
    pub fn new(func: &Function, cfg: &Cfg, optimize: bool, integers: bool) -> Hoisted {
        let loops = if optimize { cfg.loops().tight(func) } else { SecondaryMap::new() };
        Hoisted { loops, kept: SecondaryMap::new(), integers }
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
        let TightLoop { header, approach } = self.loops[block]?;
        let def = func.def(reg)?;
        let value = match (func.vector_constant(reg), func.opcode(def), func.operand(def, 1)) {
            _ if func.blocks[block].cold => return None,
            // Its address is loaded from a table.
            (_, opcode, far @ Operand::Symbol(to)) if !cx.is_near(to.symbol) => {
                Value::Scalar(opcode, func.ty(reg), far)
            }
            _ if func.bank(reg) == Some(Bank::Gpr) && !self.integers => return None,
            (Some(0), ..) | (_, _, Operand::ZERO) | (_, G_FRAME_INDEX, _) => return None,
            (Some(bits), ..) => Value::Vector(bits, func.ty(reg).bits()),
            (None, opcode, operand) => Value::Scalar(opcode, func.ty(reg), operand),
        };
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
}
