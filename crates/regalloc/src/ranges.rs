//! Cutting live ranges before allocation.
//!
//! Ion splits a range twice, and after that keeps the value in memory and loads it for every use. A value that must
//! be in some register for one call, and out of it during the next, uses up those splits at once. So the copies between
//! such a value and a physical register stay as moves, which leaves the value itself free of constraints. And where
//! many values outlast calls, or so many are live that they may get homes in the frame, a tight loop gets its own copy
//! of each that it reads.

use crate::view::{Advice, CROWDED};
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, TightLoop, Webs};
use mirlin_mir::op::*;
use mirlin_mir::{Block, EntityRef, Function, Inst, Operand, Reg, Traits, operands};
use mirlin_target::Context;
use smallvec::SmallVec;
use std::cell::LazyCell;

/// The splits that Ion allows itself.
const SPLITS: i32 = 2;

#[derive(Clone, Copy, Default)]
struct Life {
    /// Instructions are numbered in the order of allocation.
    start: u32,
    last_use: u32,
    uses: u32,
    /// The number of the physical register that it was last copied to or from.
    last_fixed: Option<u8>,
    outlasts_call: bool,
}

/// The end of a block.
#[derive(Clone, Copy)]
struct End {
    number: u32,
    /// The latest call on any path to it.
    last_call: u32,
}

/// What is asked of each value.
pub(crate) struct Demands {
    lives: Vec<Life>,
    webs: Webs,
}

impl Demands {
    /// The number of operands that read `reg`, or more.
    #[inline]
    pub fn uses(&self, reg: Reg) -> u32 {
        self.lives[reg.index()].uses
    }

    /// Whether some register would suit it better than others: that of a PHI, a fixed one, or one that calls preserve.
    pub fn has_preference(&mut self, reg: Reg) -> bool {
        self.webs.votes(reg) > 0
    }
}

struct Survey {
    lives: Vec<Life>,
    /// The values that the allocator will try to give one register. Their votes are the splits that this would take.
    webs: Webs,
    /// Each copy to or from a physical register, and its other side.
    fixed: SmallVec<[(Inst, Reg); 8]>,
    phis: SmallVec<[Reg; 8]>,
    /// The number of each block's first instruction.
    starts: SecondaryMap<Block, u32>,
    /// How many values outlast a call.
    lasting: usize,
    /// Whether the view may find it crowded. This errs toward yes, since it does not see how loops lengthen lives.
    is_crowded: bool,
}

/// Fills in the moves of `advice`, which has its loops.
pub(crate) fn cut(func: &mut Function, cx: &Context<'_>, cfg: &Cfg, advice: &mut Advice) -> Demands {
    let mut survey = Survey::new(func, cfg);
    for &(copy, reg) in &survey.fixed {
        if survey.webs.votes(reg) > SPLITS {
            advice.moves.resize(func.inst_capacity());
            advice.moves[copy] = true;
        }
    }
    if survey.is_crowded || survey.lasting > 2 * cx.target.abi.callee_saved.len() {
        let tight = advice.loops.tight(func);
        let mut copies = SecondaryMap::new();
        for (block, around) in cfg.order().iter().filter_map(|&block| Some((block, tight[block]?))) {
            survey.copy_into_loop(func, block, around, &mut copies, &mut advice.moves);
        }
    }
    for &phi in &survey.phis {
        survey.webs.vote(phi, 1);
    }
    Demands { lives: survey.lives, webs: survey.webs }
}

impl Survey {
    fn new(func: &Function, cfg: &Cfg) -> Survey {
        let lives = vec![Life::default(); func.regs.len()];
        let mut survey = Survey {
            lives,
            webs: Webs::new(func),
            fixed: SmallVec::new(),
            phis: SmallVec::new(),
            starts: SecondaryMap::new(),
            lasting: 0,
            is_crowded: false,
        };
        survey.starts.resize(func.blocks.len());
        // By rank: the number of earlier blocks that have a call. Only loops ask for it.
        let callers = LazyCell::new(|| {
            let mut callers = SmallVec::<[u32; 16]>::from_elem(0, cfg.order().len() + 1);
            for (rank, &block) in cfg.order().iter().enumerate() {
                callers[rank + 1] =
                    callers[rank] + u32::from(func.insts(block).any(|inst| func.is(inst, Traits::CALL)));
            }
            callers
        });
        // By rank.
        let mut ends = Vec::<End>::with_capacity(cfg.order().len());
        let mut number = 0;
        let mut joins = SmallVec::<[Inst; 16]>::new();
        for (rank, &block) in cfg.order().iter().enumerate() {
            number += 1;
            survey.starts[block] = number;
            // To what comes from outside, a loop that calls is a call.
            let reaching = |&from: &Block| match cfg.rank(from) {
                earlier if earlier < rank => ends[earlier].last_call,
                latch => number * u32::from(callers[latch + 1] > callers[rank]),
            };
            let mut last_call = cfg
                .preds(block)
                .iter()
                .filter(|&&from| cfg.is_reachable(from))
                .map(reaching)
                .max()
                .unwrap_or(0);
            for inst in func.insts(block) {
                number += 1;
                survey.note(func, inst, number, last_call);
                if func.opcode(inst) == PHI || func.is(inst, Traits::TIED | Traits::TIED_LAST) {
                    joins.push(inst);
                }
                last_call = if func.is(inst, Traits::CALL) { number } else { last_call };
            }
            ends.push(End { number, last_call });
        }
        for inst in joins {
            let Some(result) = func.operand(inst, 0).reg() else { continue };
            if let Some(tied) = func.desc(inst).tied_input() {
                let dying =
                    func.operand(inst, tied).reg().filter(|input| survey.lives[input.index()].uses == 1);
                if let Some(input) = dying {
                    survey.webs.join(result, input);
                }
                continue;
            }
            survey.phis.push(result);
            for (input, from) in func.phi_inputs(inst).filter(|&(_, from)| cfg.is_reachable(from)) {
                let End { number, last_call } = ends[cfg.rank(from)];
                survey.note_use(input, number, last_call);
                survey.webs.join(result, input);
            }
        }
        let lengths = survey.lives.iter().map(|life| u64::from(life.last_use.saturating_sub(life.start)));
        survey.is_crowded = lengths.sum::<u64>() > CROWDED / 2 * u64::from(number);
        survey
    }

    #[inline]
    fn note_use(&mut self, reg: Reg, number: u32, last_call: u32) {
        let life = &mut self.lives[reg.index()];
        life.uses += 1;
        life.last_use = life.last_use.max(number);
        if last_call > life.start && !std::mem::replace(&mut life.outlasts_call, true) {
            self.webs.vote(reg, SPLITS + 1);
            self.lasting += 1;
        }
    }

    #[inline]
    fn note(&mut self, func: &Function, inst: Inst, number: u32, last_call: u32) {
        let (operands, defs) = func.list(inst);
        let seen = if func.opcode(inst) == PHI { &operands[..defs] } else { operands };
        for (index, operand) in seen.iter().enumerate() {
            match operand.reg() {
                Some(reg) if index < defs => self.lives[reg.index()].start = number,
                Some(reg) => self.note_use(reg, number, last_call),
                None => {}
            }
        }
        let (to, from) = match (func.opcode(inst), operands) {
            (COPY, &[to, from, ..]) | (SUBREG_TO_REG, &[to, _, from, ..]) => (to, from),
            _ => return,
        };
        match (to, from, to.reg().or(from.reg())) {
            (Operand::Phys(fixed), _, Some(reg)) | (_, Operand::Phys(fixed), Some(reg)) => {
                let number = Some(func.isa.reg(fixed).number);
                let before = std::mem::replace(&mut self.lives[reg.index()].last_fixed, number);
                self.webs.vote(reg, (before != number).into());
                self.fixed.push((inst, reg));
            }
            _ if let Some((to, from)) = to.reg().zip(from.reg()) => self.webs.join(to, from),
            _ => {}
        }
    }

    /// `copies` has the last copy of each value, with the header of its loop.
    fn copy_into_loop(
        &mut self,
        func: &mut Function,
        block: Block,
        TightLoop { header, approach }: TightLoop,
        copies: &mut SecondaryMap<Reg, Option<(Block, Reg)>>,
        moves: &mut SecondaryMap<Inst, bool>,
    ) {
        let mut next = if !func.blocks[block].cold { func.start_of(block).before } else { None };
        while let Some(inst) = next {
            next = func.next(inst);
            for index in func.num_defs(inst)..func.operands(inst).len() {
                let Some(reg) = func.operand(inst, index).reg() else { continue };
                let is_at_risk = self.is_crowded || self.webs.votes(reg) > SPLITS;
                if self.lives[reg.index()].start > self.starts[header] || !is_at_risk {
                    continue;
                }
                let known = copies[reg].filter(|copy| copy.0 == header).map(|copy| copy.1);
                let copy = known.unwrap_or_else(|| {
                    let copy = func.new_reg_like(reg);
                    moves[func.insert(func.before_terminators(approach), COPY, operands![copy, reg])] = true;
                    copy
                });
                copies[reg] = Some((header, copy));
                func.operands_mut(inst)[index].map_reg(|_| copy);
            }
        }
    }
}
