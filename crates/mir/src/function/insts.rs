//! How instructions are stored, and every edit of them.
//!
//! The instructions of a block form a doubly linked list through the arena. A record holds up to three operands itself,
//! so an addition takes 40 bytes in all. Source locations are kept apart, and cost nothing where there are none.

use crate::{
    Block, EntityRef, Function, Inst, InstFlags, Opcode, Operand, Position, Reg, RegData, SourceLoc, Traits,
    Type,
};
use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use std::hint::cold_path;

const INLINE: usize = 3;
const UNUSED: Operand = Operand::NoReg;

/// A record has a copy of the traits that nearly every pass asks for, which are the lowest bits.
const COPIED_TRAITS: u32 = 6;
const TRAITS_MASK: u32 = (1 << COPIED_TRAITS) - 1;
pub(super) const MAX_BLOCKS: usize = 1 << (32 - COPIED_TRAITS);

const COUNT_BITS: u32 = 2;
const COUNT_MASK: u16 = (1 << COUNT_BITS) - 1;
const FLAGS_SHIFT: u32 = 2 * COUNT_BITS;
const _: () = assert!(InstFlags::all().bits().leading_zeros() >= FLAGS_SHIFT);

#[derive(Clone, Copy, Debug)]
pub(super) struct InstData {
    opcode: Opcode,
    /// From the top: twelve bits of flags; and if the operands are inline, the number of results and of all operands.
    flags_and_counts: u16,
    block_and_traits: u32,
    prev: PackedOption<Inst>,
    next: PackedOption<Inst>,
    operands: Storage,
}

const _: () = assert!(size_of::<InstData>() == 40);

#[derive(Clone, Copy, Debug)]
enum Storage {
    Inline([Operand; INLINE]),
    /// A range of the function's operands.
    Pooled {
        start: u32,
        len: u32,
        defs: u32,
    },
}

impl InstData {
    #[inline]
    fn inline_len(&self) -> usize {
        (self.flags_and_counts & COUNT_MASK).into()
    }

    #[inline]
    fn inline_defs(&self) -> usize {
        (self.flags_and_counts >> COUNT_BITS & COUNT_MASK).into()
    }

    /// The operands, and how many of them are results.
    #[inline]
    fn list_mut<'a>(&'a mut self, pool: &'a mut [Operand]) -> (&'a mut [Operand], usize) {
        let (inline_len, inline_defs) = (self.inline_len(), self.inline_defs());
        match self.operands {
            Storage::Inline(ref mut operands) => (&mut operands[..inline_len], inline_defs),
            Storage::Pooled { start, len, defs } => {
                (&mut pool[start as usize..start as usize + len as usize], defs as usize)
            }
        }
    }

    #[inline]
    fn set_block(&mut self, block: Block) {
        self.block_and_traits = block.as_u32() << COPIED_TRAITS | self.block_and_traits & TRAITS_MASK;
    }
}

/// Puts operands in a record, or else at the end of `pool`. Also gives the counts for the record.
#[inline(always)]
fn store(pool: &mut Vec<Operand>, defs: usize, operands: &[Operand]) -> (Storage, u16) {
    let inline = match *operands {
        [] => [UNUSED; INLINE],
        [a] => [a, UNUSED, UNUSED],
        [a, b] => [a, b, UNUSED],
        [a, b, c] => [a, b, c],
        _ => {
            let start = pool.len() as u32;
            pool.extend_from_slice(operands);
            return (Storage::Pooled { start, len: operands.len() as u32, defs: defs as u32 }, 0);
        }
    };
    (Storage::Inline(inline), (defs << COUNT_BITS | operands.len()) as u16)
}

/// Reading.
impl Function {
    /// The number of instructions ever made, erased ones included.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst].opcode
    }

    /// Whether the instruction has any of `traits`.
    #[inline(always)]
    pub fn is(&self, inst: Inst, traits: Traits) -> bool {
        // Callers name the traits, so this is decided when they are compiled.
        if traits.bits() <= TRAITS_MASK {
            return self.insts[inst].block_and_traits & traits.bits() != 0;
        }
        self.desc(inst).traits.intersects(traits)
    }

    #[inline]
    pub fn flags(&self, inst: Inst) -> InstFlags {
        InstFlags::from_bits_retain(self.insts[inst].flags_and_counts >> FLAGS_SHIFT)
    }

    #[inline]
    pub fn loc(&self, inst: Inst) -> SourceLoc {
        self.locs.get(inst.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        Block::from_bits(self.insts[inst].block_and_traits >> COPIED_TRAITS)
    }

    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next.expand()
    }

    #[inline]
    pub fn prev(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].prev.expand()
    }

    /// The operands, and how many of them are results.
    #[inline]
    pub fn list(&self, inst: Inst) -> (&[Operand], usize) {
        let data = &self.insts[inst];
        match data.operands {
            Storage::Inline(ref operands) => (&operands[..data.inline_len()], data.inline_defs()),
            Storage::Pooled { start, len, defs } => {
                (&self.operands[start as usize..start as usize + len as usize], defs as usize)
            }
        }
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        self.list(inst).0
    }

    /// One of the operands. This is quicker than to index them.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Operand {
        debug_assert!(index < self.operands(inst).len());
        match self.insts[inst].operands {
            Storage::Inline(ref operands) => operands[index],
            Storage::Pooled { start, .. } => self.operands[start as usize + index],
        }
    }

    /// False only if `holds` is false of every virtual register among the operands. It takes no branch for each operand, and so
    /// also asks `holds` of register 0.
    #[inline(always)]
    pub fn may_name(&self, inst: Inst, holds: impl Fn(Reg) -> bool) -> bool {
        let Storage::Inline(operands) = &self.insts[inst].operands else { return true };
        let test = |operand: &Operand| {
            let (is_reg, number) = operand.reg().map_or((false, 0), |reg| (true, reg.as_u32()));
            is_reg & holds(Reg::from_u32(number))
        };
        test(&operands[0]) | test(&operands[1]) | test(&operands[2])
    }

    #[inline]
    pub fn num_defs(&self, inst: Inst) -> usize {
        let data = &self.insts[inst];
        match data.operands {
            Storage::Inline(_) => data.inline_defs(),
            Storage::Pooled { defs, .. } => defs as usize,
        }
    }
}

/// Editing.
impl Function {
    /// Inserts an instruction that has the number of results in its row.
    #[inline]
    pub fn insert(&mut self, at: Position, opcode: Opcode, operands: &[Operand]) -> Inst {
        self.insert_with_defs(at, opcode, usize::from(self.isa.desc(opcode).defs), operands)
    }

    /// Inserts an instruction whose first `defs` operands are results.
    #[inline]
    pub fn insert_with_defs(
        &mut self,
        at: Position,
        opcode: Opcode,
        defs: usize,
        operands: &[Operand],
    ) -> Inst {
        self.insert_inline(at, opcode, defs, operands)
    }

    /// The same, for a caller in a hurry whose opcode and number of operands are constants. Then little is left of it.
    #[inline(always)]
    pub fn insert_inline(&mut self, at: Position, opcode: Opcode, defs: usize, operands: &[Operand]) -> Inst {
        let (storage, counts) = store(&mut self.operands, defs, operands);
        let inst = self.push(at, opcode, counts, storage);
        self.record_defs(inst, &operands[..defs]);
        inst
    }

    /// Inserts an instruction that defines a new register of type `ty`.
    #[inline(always)]
    pub fn insert_value(
        &mut self,
        at: Position,
        opcode: Opcode,
        ty: Type,
        inputs: &[Operand],
    ) -> (Inst, Reg) {
        let result =
            self.regs.push(RegData { ty, bank: None, class: None, def: self.insts.next_key().into() });
        let counts = (1 << COUNT_BITS | (1 + inputs.len())) as u16;
        let (storage, counts) = match *inputs {
            [] => (Storage::Inline([result.into(), UNUSED, UNUSED]), counts),
            [a] => (Storage::Inline([result.into(), a, UNUSED]), counts),
            [a, b] => (Storage::Inline([result.into(), a, b]), counts),
            _ => {
                let start = self.operands.len() as u32;
                self.operands.push(result.into());
                self.operands.extend_from_slice(inputs);
                (Storage::Pooled { start, len: 1 + inputs.len() as u32, defs: 1 }, 0)
            }
        };
        (self.push(at, opcode, counts, storage), result)
    }

    #[inline(always)]
    fn push(&mut self, at: Position, opcode: Opcode, flags_and_counts: u16, operands: Storage) -> Inst {
        let inst = self.insts.next_key();
        let prev = self.make_room(inst, at);
        let block_and_traits =
            at.block.as_u32() << COPIED_TRAITS | self.isa.desc(opcode).traits.bits() & TRAITS_MASK;
        self.insts.push(InstData {
            opcode,
            flags_and_counts,
            block_and_traits,
            prev,
            next: at.before.into(),
            operands,
        });
        if at.loc != SourceLoc::default() {
            cold_path();
            self.set_loc(inst, at.loc);
        }
        inst
    }

    /// Inserts a copy of an instruction that defines no virtual register, with the same source location.
    pub fn duplicate(&mut self, inst: Inst, at: Position) -> Inst {
        let operands = self.operands(inst).to_vec();
        self.insert_with_defs(
            Position { loc: self.loc(inst), ..at },
            self.opcode(inst),
            self.num_defs(inst),
            &operands,
        )
    }

    /// Turns `inst` into another instruction, keeping its place and source location.
    pub fn replace(&mut self, inst: Inst, opcode: Opcode, operands: &[Operand]) {
        let defs = usize::from(self.isa.desc(opcode).defs);
        self.set_opcode(inst, opcode);
        let data = &mut self.insts[inst];
        match data.operands {
            Storage::Pooled { start, len, .. } if operands.len() <= len as usize => {
                self.operands[start as usize..][..operands.len()].copy_from_slice(operands);
                data.operands = Storage::Pooled { start, len: operands.len() as u32, defs: defs as u32 };
            }
            _ => {
                let (storage, counts) = store(&mut self.operands, defs, operands);
                data.operands = storage;
                data.flags_and_counts = data.flags_and_counts >> FLAGS_SHIFT << FLAGS_SHIFT | counts;
            }
        }
        self.record_defs(inst, &operands[..defs]);
    }

    /// Changes the opcode to another that takes the same operands.
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        let data = &mut self.insts[inst];
        data.opcode = opcode;
        data.block_and_traits =
            data.block_and_traits & !TRAITS_MASK | self.isa.desc(opcode).traits.bits() & TRAITS_MASK;
    }

    #[inline]
    pub fn set_loc(&mut self, inst: Inst, loc: SourceLoc) {
        if let Some(own) = self.locs.get_mut(inst.index()) {
            *own = loc;
        } else if loc != SourceLoc::default() {
            self.locs.resize(inst.index(), SourceLoc::default());
            self.locs.push(loc);
        }
    }

    pub fn set_flags(&mut self, inst: Inst, flags: InstFlags) {
        let data = &mut self.insts[inst];
        data.flags_and_counts =
            flags.bits() << FLAGS_SHIFT | data.flags_and_counts & ((1 << FLAGS_SHIFT) - 1);
    }

    /// The operands, to edit in place. To change a virtual result, use [`Function::replace`].
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        self.insts[inst].list_mut(&mut self.operands).0
    }

    /// The same, with the registers to look at meanwhile.
    #[inline]
    pub fn operands_and_regs(&mut self, inst: Inst) -> (&mut [Operand], &PrimaryMap<Reg, RegData>) {
        (self.insts[inst].list_mut(&mut self.operands).0, &self.regs)
    }

    #[inline]
    pub fn inputs_mut(&mut self, inst: Inst) -> &mut [Operand] {
        let (operands, defs) = self.insts[inst].list_mut(&mut self.operands);
        &mut operands[defs..]
    }

    /// Changes each virtual register that an instruction reads.
    #[inline]
    pub fn map_inputs(&mut self, mut change: impl FnMut(Reg) -> Reg) {
        for position in 0..self.layout.len() {
            let mut next = self.first(self.layout[position]);
            while let Some(inst) = next {
                next = self.next(inst);
                for input in self.inputs_mut(inst) {
                    input.map_reg(&mut change);
                }
            }
        }
    }

    /// Takes an instruction out of its block.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        let InstData { prev, next, .. } = self.insts[inst];
        let block = self.block_of(inst);
        match prev.expand() {
            Some(prev) => self.insts[prev].next = next,
            None => self.blocks[block].first = next,
        }
        match next.expand() {
            Some(next) => self.insts[next].prev = prev,
            None => self.blocks[block].last = prev,
        }
    }

    pub fn move_to(&mut self, inst: Inst, at: Position) {
        self.erase(inst);
        self.link(inst, at);
    }

    #[inline(always)]
    fn record_defs(&mut self, inst: Inst, defs: &[Operand]) {
        for reg in defs.iter().filter_map(|operand| operand.reg()) {
            self.regs[reg].def = inst.into();
        }
    }

    /// Makes the neighbours of a position lead to `inst`, and returns the one above.
    #[inline(always)]
    fn make_room(&mut self, inst: Inst, at: Position) -> PackedOption<Inst> {
        let link = match at.before {
            Some(next) => &mut self.insts[next].prev,
            None => &mut self.blocks[at.block].last,
        };
        let prev = std::mem::replace(link, inst.into());
        match prev.expand() {
            Some(prev) => self.insts[prev].next = inst.into(),
            None => self.blocks[at.block].first = inst.into(),
        }
        prev
    }

    #[inline]
    fn link(&mut self, inst: Inst, at: Position) {
        let prev = self.make_room(inst, at);
        let data = &mut self.insts[inst];
        data.prev = prev;
        data.next = at.before.into();
        data.set_block(at.block);
    }
}
