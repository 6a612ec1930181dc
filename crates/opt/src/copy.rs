//! Copying instructions from one function into another.

use cranelift_entity::SecondaryMap;
use mirlin_mir::{Block, EntityRef, Function, Inst, Operand, Position, Reg, StackSlot, debug};

/// What the things of `from` are called in the other function.
pub(crate) struct Copier<'a> {
    from: &'a Function,
    pub regs: SecondaryMap<Reg, Option<Reg>>,
    blocks: SecondaryMap<Block, Option<Block>>,
    slots: SecondaryMap<StackSlot, Option<StackSlot>>,
    operands: Vec<Operand>,
}

impl<'a> Copier<'a> {
    /// Makes the registers and blocks. The blocks are empty, and not in the layout.
    pub fn new(from: &'a Function, to: &mut Function) -> Copier<'a> {
        let mut regs = SecondaryMap::with_capacity(from.regs.len());
        let mut blocks = SecondaryMap::new();
        for &block in &from.layout {
            let new = to.new_block();
            to.blocks[new].label = from.blocks[block].label;
            to.blocks[new].cold = from.blocks[block].cold;
            blocks[block] = Some(new);
            for reg in from.insts(block).flat_map(|inst| from.defs(inst)).filter_map(|def| def.reg()) {
                regs[reg] = Some(to.new_reg(from.ty(reg)));
            }
        }
        Copier { from, regs, blocks, slots: SecondaryMap::new(), operands: Vec::new() }
    }

    pub fn block(&self, block: Block) -> Block {
        self.blocks[block].expect("the verifier checks that a branch leads to a block of the layout")
    }

    pub fn operand(&mut self, operand: Operand, to: &mut Function) -> Operand {
        let from = self.from;
        match operand {
            // Only a debug record can name a register that has no definition.
            Operand::Reg(reg) => self.regs[reg].map_or(Operand::NoReg, Operand::Reg),
            Operand::Block(block) => self.block(block).into(),
            Operand::Stack(slot) => (*self.slots[slot]
                .get_or_insert_with(|| to.frame.objects.push(from.frame.objects[slot])))
            .into(),
            Operand::Signature(signature) => to.signatures.push(from.signatures[signature].clone()).into(),
            Operand::Long(index) => to.integer(from.longs()[index.index()]),
            Operand::Wide(words) => Operand::Wide(to.add_words(from.words(words).iter().copied())),
            Operand::Shuffle(words) => Operand::Shuffle(to.add_words(from.words(words).iter().copied())),
            Operand::Text(words) => Operand::Text(to.add_words(from.words(words).iter().copied())),
            _ => operand,
        }
    }

    pub fn copy(&mut self, inst: Inst, to: &mut Function, at: Position) -> Inst {
        let from = self.from;
        let mut operands = std::mem::take(&mut self.operands);
        operands.clear();
        operands.extend(from.operands(inst).iter().map(|&operand| self.operand(operand, to)));
        let copy = to.insert_with_defs(at, from.opcode(inst), from.num_defs(inst), &operands);
        to.set_flags(copy, from.flags(inst));
        self.operands = operands;
        copy
    }
}

/// The id of the assignment that an instruction carries out.
pub(crate) fn assignment(func: &Function, inst: Inst) -> Option<u32> {
    func.debug.as_ref()?.assignments.get(&inst).copied()
}

pub(crate) fn set_assignment(func: &mut Function, inst: Inst, id: Option<u32>) {
    if let Some((debug, id)) = func.debug.as_mut().zip(id) {
        debug.assignments.insert(inst, id);
    }
}

/// The same function, with nothing in its arenas that it no longer uses.
pub(crate) fn compact(func: &Function) -> Function {
    let mut new = Function::new(func.isa, func.symbol);
    new.signature = func.signature.clone();
    new.properties = func.properties;
    new.frame = func.frame.clone();
    new.frame.objects.clear();
    new.debug = func.debug.as_ref().map(|debug| debug::Debug::new(debug.subprogram));
    let mut copier = Copier::new(func, &mut new);
    for &block in &func.layout {
        let end = Position::end_of(copier.block(block));
        new.layout.push(end.block);
        for inst in func.insts(block) {
            let copy = copier.copy(inst, &mut new, Position { loc: func.loc(inst), ..end });
            set_assignment(&mut new, copy, assignment(func, inst));
        }
    }
    new
}
