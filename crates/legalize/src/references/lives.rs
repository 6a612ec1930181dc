//! Values that are live across calls.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Cursor, Function, Inst, Position, Reg};

const BLOCK_END: u32 = u32::MAX;

/// Each value that is `wanted`, with each call that it is live across. The pairs of a value are together.
/// The time is that of walking, for each value, the blocks that it is live in.
pub(super) fn across_calls(func: &Function, cfg: &Cfg, wanted: impl Fn(Reg) -> bool) -> Vec<(Reg, Inst)> {
    let mut numbers = SecondaryMap::<Inst, u32>::new();
    let mut calls = SecondaryMap::<Block, Vec<Inst>>::new();
    let mut uses = Vec::new();
    for (number, inst) in (1..).zip(func.all_insts().filter(|&inst| !func.is_record(inst))) {
        let block = func.block_of(inst);
        numbers[inst] = number;
        if func.opcode(inst) == G_CALL {
            calls[block].push(inst);
        }
        if func.is_phi(inst) {
            uses.extend(func.phi_inputs(inst).map(|(reg, from)| (reg, from, BLOCK_END)));
        } else {
            uses.extend(func.inputs(inst).iter().filter_map(|input| Some((input.reg()?, block, number))));
        }
    }
    uses.retain(|&(reg, ..)| wanted(reg));
    uses.sort_unstable();

    // For the value in hand, the number up to which it is live in each block. Zero is not at all.
    let mut live_until = SecondaryMap::<Block, u32>::new();
    let mut found = Vec::new();
    for uses in uses.chunk_by(|a, b| a.0 == b.0) {
        let reg = uses[0].0;
        let mut blocks = Vec::new();
        let def = func.def(reg).expect("the verifier checks that a value is defined");
        let mut work: Vec<_> = uses.iter().map(|&(_, block, number)| (block, number)).collect();
        while let Some((block, number)) = work.pop() {
            if live_until[block] == 0 {
                blocks.push(block);
                let preds = if block == func.block_of(def) { &[] } else { cfg.preds(block) };
                work.extend(preds.iter().map(|&from| (from, BLOCK_END)));
            }
            live_until[block] = live_until[block].max(number);
        }
        for block in blocks {
            let start = if block == func.block_of(def) { numbers[def] } else { 0 };
            let end = std::mem::take(&mut live_until[block]);
            let later = &calls[block][calls[block].partition_point(|&call| numbers[call] <= start)..];
            found.extend(later.iter().take_while(|&&call| numbers[call] < end).map(|&call| (reg, call)));
        }
    }
    found
}

/// The first place that has the value of `reg`.
pub(super) fn after_definition(func: &Function, reg: Reg) -> Position {
    let def = func.def(reg).expect("the verifier checks that a value is defined");
    let unwind = func.next_code(def).filter(|&next| func.opcode(next) == UNWIND);
    let returned = unwind.and_then(|unwind| func.branch_target(func.next(unwind)?));
    let start = returned.or(func.is_phi(def).then(|| func.block_of(def)));
    start.map_or(func.after(def), |block| Position { loc: func.loc(def), ..func.start_of(block) })
}

/// Makes no value that has a recipe outlast a call or its block: a later use gets what `remake` emits before it.
pub(super) fn remake_after_calls<Recipe: Copy>(
    func: &mut Function,
    cfg: &Cfg,
    recipes: &SecondaryMap<Reg, Option<Recipe>>,
    remake: impl Fn(&mut Cursor<'_>, Recipe) -> Reg,
) {
    // By predecessor: the operands of PHIs, which are read at its end.
    let mut passed = SecondaryMap::<Block, Vec<(Inst, usize)>>::new();
    for phi in cfg.order().iter().flat_map(|&block| func.phis(block)) {
        for (input, (_, from)) in func.phi_inputs(phi).enumerate() {
            passed[from].push((phi, 1 + 2 * input));
        }
    }
    // A stretch is a run of instructions in one block with no call in it. Each value has its copy in the latest.
    let mut copies = SecondaryMap::<Reg, Option<(u32, Reg)>>::new();
    let mut stretch = 0;
    let update = |func: &mut Function,
                  copies: &mut SecondaryMap<Reg, _>,
                  stretch: u32,
                  (inst, index): (Inst, usize)| {
        let Some((reg, recipe)) = func.operand(inst, index).reg().and_then(|reg| Some((reg, recipes[reg]?)))
        else {
            return;
        };
        let copy = match copies[reg] {
            Some((made_in, copy)) if made_in == stretch => copy,
            _ => remake(&mut func.cursor(func.before_use(inst, index)), recipe),
        };
        copies[reg] = Some((stretch, copy));
        func.operands_mut(inst)[index] = copy.into();
    };
    for &block in cfg.order() {
        stretch += 1;
        for inst in func.insts(block).filter(|&inst| !func.is_record(inst)).collect::<Vec<_>>() {
            let inputs =
                if func.is_phi(inst) { 0..0 } else { func.num_defs(inst)..func.operands(inst).len() };
            for index in inputs {
                update(func, &mut copies, stretch, (inst, index));
            }
            stretch += u32::from(func.opcode(inst) == G_CALL);
            for reg in func.defs(inst).iter().filter_map(|def| def.reg()) {
                copies[reg] = Some((stretch, reg));
            }
        }
        for &operand in passed[block].iter() {
            update(func, &mut copies, stretch, operand);
        }
    }
}
