//! The values that a funclet shares with its function. They lie in one stack object of the function's ordinary call, and the link of
//! every call's frame points to that.

use mirlin_mir::analysis::Dominators;
use mirlin_mir::funclets::Funclets;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Function, Inst, MemAccess, Operand, Position, Reg, StackSlot, Type, edit, operands,
};
use rustc_hash::FxHashMap;

pub(super) struct Shared {
    pub link: StackSlot,
    pub slot: StackSlot,
    size: u64,
    offsets: FxHashMap<Reg, u64>,
    /// Each PHI of a pad, where its inputs are stored, and whether its block has no code.
    pub phis: Vec<(Inst, u64, bool)>,
}

/// Makes the PHIs of `block` take from `new` what they took from `old`.
pub(super) fn rename_source(func: &mut Function, block: Block, old: Block, new: Block) {
    for phi in func.phis(block).collect::<Vec<_>>() {
        for operand in func.operands_mut(phi).iter_mut().filter(|operand| **operand == old.into()) {
            *operand = new.into();
        }
    }
}

impl Shared {
    pub fn new(func: &mut Function) -> Shared {
        let [link, slot] = [(); 2].map(|()| func.frame.allocate(16, 8));
        Shared { link, slot, size: 0, offsets: FxHashMap::default(), phis: Vec::new() }
    }

    pub fn allocate(&mut self, ty: Type) -> u64 {
        let offset = self.size;
        self.size += u64::from(ty.bytes()).next_multiple_of(8);
        offset
    }

    /// Where a value is stored as soon as it is made.
    pub fn place_of(&mut self, func: &Function, value: Reg) -> u64 {
        let offset = self.offsets.get(&value).copied().unwrap_or_else(|| self.allocate(func.ty(value)));
        *self.offsets.entry(value).or_insert(offset)
    }

    /// `is_own` promises that only an ordinary call comes to `at`.
    fn address(&self, func: &mut Function, at: Position, is_own: bool) -> Reg {
        let pointer = func.isa.pointer();
        let mut out = func.cursor(at);
        if is_own {
            return out.stack_address(self.slot);
        }
        let link = out.stack_address(self.link);
        out.load_part(pointer, link, Funclets::SHARED_OFFSET, MemAccess::load(pointer, 8))
    }

    pub fn store(&self, func: &mut Function, at: Position, value: Reg, offset: u64, is_own: bool) {
        let address = self.address(func, at, is_own);
        func.cursor(at).store_part(value, address, offset, MemAccess::store(Type::NONE, 8));
    }

    pub fn load(&self, func: &mut Function, at: Position, ty: Type, offset: u64, is_own: bool) -> Reg {
        let address = self.address(func, at, is_own);
        func.cursor(at).load_part(ty, address, offset, MemAccess::load(ty, 8))
    }

    /// A funclet begins by loading them. Where there is no code, each use does.
    pub fn replace_phis(&mut self, func: &mut Function) {
        for &(phi, offset, has_no_code) in &self.phis {
            let result = func.reg(phi, 0);
            let at = func.before(phi);
            if has_no_code {
                self.offsets.insert(result, offset);
            } else {
                let value = self.load(func, at, func.ty(result), offset, false);
                func.replace(phi, COPY, operands![result, value]);
            }
        }
    }

    /// Where a value can first be stored. That of a call which may unwind needs a block on the way from it.
    fn after_definition(func: &mut Function, def: Inst, added: &mut Vec<(Block, Block)>) -> Position {
        let block = func.block_of(def);
        if func.is_phi(def) {
            return func.after(func.phis(block).last().unwrap_or(def));
        }
        let Some(jump) =
            func.next(def).filter(|&next| func.opcode(next) == UNWIND).and_then(|unwind| func.next(unwind))
        else {
            return func.after(def);
        };
        let edge = func.new_block();
        let next = std::mem::replace(&mut func.operands_mut(jump)[0], edge.into());
        let jump = func.insert(Position::end_of(edge), G_BR, &[next]);
        rename_source(func, next.block().expect("an invoke ends in a jump"), block, edge);
        added.push((block, edge));
        func.before(jump)
    }

    /// Loads each value that is used where its definition has not run, unless it can be made again. `start` begins an ordinary call.
    pub fn finish(mut self, func: &mut Function, start: Block) {
        let cfg = edit::remove_unreachable(func);
        let dominators = Dominators::new(&cfg);
        let is_own = |block: Block| dominators.dominates(start, block);
        // The PHIs of a catchswitch are in a block that nothing leads to.
        let definition =
            |func: &Function, value: Reg| func.def(value).filter(|&def| cfg.is_reachable(func.block_of(def)));
        let mut far = Vec::new();
        for inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
            for (index, operand) in func.operands(inst).iter().enumerate().skip(func.num_defs(inst)) {
                let Some(value) = operand.reg() else { continue };
                let block = func
                    .is_phi(inst)
                    .then(|| func.operand(inst, index + 1).block())
                    .flatten()
                    .unwrap_or(func.block_of(inst));
                if !definition(func, value).is_some_and(|def| dominators.dominates(func.block_of(def), block))
                {
                    far.push((inst, index, value, block));
                }
            }
        }
        for (inst, index, value, block) in far {
            let invoke = func
                .unwind_of(block)
                .filter(|_| func.is_phi(inst))
                .and_then(|unwind| func.unwinding_call(unwind));
            let at = invoke.map_or_else(|| func.before_use(inst, index), |call| func.before(call));
            let made = func.def(value).map(|def| (func.opcode(def), func.inputs(def).to_vec()));
            func.operands_mut(inst)[index] = match made {
                _ if func.is_record(inst) => Operand::NoReg,
                Some((opcode @ (G_CONSTANT | G_FCONSTANT | G_IMPLICIT_DEF | G_GLOBAL_VALUE), inputs)) => {
                    func.insert_value(at, opcode, func.ty(value), &inputs).1.into()
                }
                _ => {
                    let offset = self.place_of(func, value);
                    self.load(func, at, func.ty(value), offset, is_own(block)).into()
                }
            };
        }
        let mut stored: Vec<_> = self
            .offsets
            .iter()
            .filter_map(|(&value, &offset)| Some((definition(func, value)?, offset, value)))
            .collect();
        stored.sort_unstable();
        let mut added = Vec::new();
        for same in stored.chunk_by(|a, b| a.0 == b.0) {
            let is_own = is_own(func.block_of(same[0].0));
            let at = Shared::after_definition(func, same[0].0, &mut added);
            for &(_, offset, value) in same {
                self.store(func, at, value, offset, is_own);
            }
        }
        edit::place_after(func, added);
        func.frame.objects[self.slot].size = self.size;
    }
}
