//! A function: arenas of blocks, instructions, operands and registers.
//!
//! The instructions of a block form a doubly linked list through the arena. Nothing that can be derived is
//! stored: successors come from the terminators, and live registers from the operands.

use crate::*;
use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

bitflags::bitflags! {
    /// How far through the pipeline a function is.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Properties: u8 {
        /// Uses only the opcodes and types that the target has.
        const LEGALIZED = 1;
        /// Every virtual register has a bank or a class.
        const BANKED = 1 << 1;
        /// No generic instruction is left.
        const SELECTED = 1 << 2;
        const NO_VREGS = 1 << 3;
        /// Has its prologue and epilogues; no operand names a stack object.
        const FRAME_LOWERED = 1 << 4;
        /// No virtual register has two definitions. Otherwise one may have many, if all are copies.
        const SSA = 1 << 5;
    }

    /// Marks on one instruction.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct InstFlags: u8 {
        /// The callee does not use the caller's frame, so the call may become a jump.
        const TAIL = 1;
        /// The call must become a jump.
        const MUST_TAIL = 1 << 1;
        /// May be encoded in the delay slot of the next instruction, where it has the same effect.
        const DELAY_SLOT = 1 << 2;
        /// The result of this `G_ADD`, `G_SUB`, `G_MUL` or `G_SHL` is poison if it overflows as a signed number.
        const NO_SIGNED_WRAP = 1 << 3;
        /// The call never returns, but may unwind.
        const THROWS = 1 << 4;
    }
}

impl Properties {
    /// Whether the function is further on than a front end's portable MIR.
    #[inline]
    pub fn is_lowered(self) -> bool {
        !(self - Properties::SSA).is_empty()
    }
}

/// What is known of a virtual register.
#[derive(Clone, Copy, Debug)]
pub struct RegData {
    pub ty: Type,
    pub bank: Option<Bank>,
    pub class: Option<RegClass>,
    def: PackedOption<Inst>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockData {
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
    /// The symbol through which the block's address is taken.
    pub label: Option<Symbol>,
    /// The front end expects it to run rarely.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug)]
struct InstData {
    opcode: Opcode,
    /// A copy of the opcode's traits, which nearly every pass asks for.
    traits: Traits,
    /// The number of results, above a byte of [`InstFlags`]. That keeps the record to 32 bytes.
    defs_and_flags: u32,
    start: u32,
    len: u32,
    prev: PackedOption<Inst>,
    next: PackedOption<Inst>,
    block: Block,
    loc: SourceLoc,
}

/// A place to insert instructions, and the source location that they get.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub block: Block,
    /// `None` is the end of the block.
    pub before: Option<Inst>,
    pub loc: SourceLoc,
}

impl Position {
    #[inline]
    pub fn end_of(block: Block) -> Position {
        Position { block, before: None, loc: SourceLoc::default() }
    }
}

/// A function at any stage of compilation.
#[derive(Clone, Debug)]
pub struct Function {
    pub isa: &'static Isa,
    pub symbol: Symbol,
    /// Needed by `G_PARAMS`, `G_RETURN` and `G_VASTART`; code that uses physical registers may leave it out.
    pub signature: Option<Signature>,
    pub properties: Properties,
    pub frame: Frame,
    /// The blocks in code order; the first is the entry.
    pub layout: Vec<Block>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub regs: PrimaryMap<Reg, RegData>,
    pub jump_tables: PrimaryMap<JumpTable, Vec<Block>>,
    /// Each entry is aligned to its size, which is a power of two.
    pub constants: PrimaryMap<Constant, Vec<u8>>,
    pub signatures: PrimaryMap<SigRef, Signature>,
    /// What the input called some registers. Only messages use these.
    pub names: FxHashMap<Reg, String>,
    pub debug: Option<Box<debug::Debug>>,
    pub(crate) kept_cfg: Option<std::sync::Arc<analysis::Cfg>>,
    insts: PrimaryMap<Inst, InstData>,
    operands: Vec<Operand>,
    words: Vec<u64>,
}

impl Function {
    /// The most results that one instruction can have, and so the most parameters of a function.
    pub const MAX_DEFS: usize = 1 << 20;

    pub fn new(isa: &'static Isa, symbol: Symbol) -> Function {
        Function {
            isa,
            symbol,
            signature: None,
            properties: Properties::SSA,
            frame: Frame::default(),
            layout: Vec::new(),
            blocks: PrimaryMap::new(),
            regs: PrimaryMap::new(),
            jump_tables: PrimaryMap::new(),
            constants: PrimaryMap::new(),
            signatures: PrimaryMap::new(),
            names: FxHashMap::default(),
            debug: None,
            kept_cfg: None,
            insts: PrimaryMap::new(),
            operands: Vec::new(),
            words: Vec::new(),
        }
    }

    /// Makes this an empty function named `symbol`, keeping the memory of its large arenas.
    pub fn reset(&mut self, symbol: Symbol) {
        let old = std::mem::replace(self, Function::new(self.isa, symbol));
        (self.blocks, self.regs, self.insts, self.operands) = (old.blocks, old.regs, old.insts, old.operands);
        self.blocks.clear();
        self.regs.clear();
        self.insts.clear();
        self.operands.clear();
    }

    #[inline]
    pub fn new_reg(&mut self, ty: Type) -> Reg {
        self.regs.push(RegData { ty, bank: None, class: None, def: None.into() })
    }

    #[inline]
    pub fn new_reg_in(&mut self, class: RegClass) -> Reg {
        self.regs.push(RegData { ty: Type::NONE, bank: None, class: Some(class), def: None.into() })
    }

    /// A new register with the type, bank and class of `reg`.
    #[inline]
    pub fn new_reg_like(&mut self, reg: Reg) -> Reg {
        self.regs.push(RegData { def: None.into(), ..self.regs[reg] })
    }

    #[inline]
    pub fn ty(&self, reg: Reg) -> Type {
        self.regs[reg].ty
    }

    /// A register as a message names it.
    pub fn name_of(&self, reg: Reg) -> String {
        self.names.get(&reg).map_or_else(|| reg.to_string(), |name| format!("%{name}"))
    }

    /// The bank that a register was given, or that its class is in.
    #[inline]
    pub fn bank(&self, reg: Reg) -> Option<Bank> {
        let data = &self.regs[reg];
        data.bank.or_else(|| data.class.map(|class| self.isa.class(class).bank))
    }

    /// The instruction last made that defines `reg`.
    #[inline]
    pub fn def(&self, reg: Reg) -> Option<Inst> {
        self.regs[reg].def.expand()
    }

    /// The definition of `reg`, if it has this opcode.
    #[inline]
    pub fn def_with(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.def(reg).filter(|&inst| self.opcode(inst) == opcode)
    }

    /// The value of `reg`, if it is an integer constant that fits 64 signed bits.
    #[inline]
    pub fn constant_value(&self, reg: Reg) -> Option<i64> {
        match self.operands(self.def_with(reg, op::G_CONSTANT)?)[1] {
            Operand::Imm(value) => Some(value),
            _ => None,
        }
    }

    /// Makes a block that is not yet in the layout.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_words(&mut self, words: impl IntoIterator<Item = u64>) -> Words {
        let start = self.words.len();
        self.words.extend(words);
        Words { start: start as u32, len: (self.words.len() - start) as u32 }
    }

    pub fn words(&self, words: Words) -> &[u64] {
        &self.words[words.start as usize..][..words.len as usize]
    }

    /// The operand for the `bits`-wide constant whose words are `word(0)`, `word(1)` and so on.
    pub fn int_operand(&mut self, bits: u32, word: impl Fn(usize) -> u64) -> Operand {
        let top = (bits.max(1) as usize - 1) / 64;
        let top_word = sign_extend(word(top) as i64, bits - 64 * top as u32) as u64;
        let word = |index: usize| if index == top { top_word } else { word(index) };
        let low = word(0) as i64;
        if (1..=top).all(|index| word(index) == (low >> 63) as u64) {
            return Operand::Imm(low);
        }
        Operand::Wide(self.add_words((0..=top).map(word)))
    }

    /// Word `index` of an `Imm` or `Wide` operand, taken as sign-extended without end.
    pub fn int_word(&self, operand: Operand, index: usize) -> u64 {
        let words = match &operand {
            Operand::Wide(words) => self.words(*words),
            Operand::Imm(value) => &[*value as u64][..],
            _ => unreachable!("the verifier checks that a constant is an integer"),
        };
        words.get(index).copied().unwrap_or((words[words.len() - 1] as i64 >> 63) as u64)
    }
}

/// Reading instructions. The typed accessors rely on the verifier having checked the operands.
impl Function {
    /// The number of instructions ever made, erased ones included.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst].opcode
    }

    #[inline]
    pub fn desc(&self, inst: Inst) -> &'static InstDesc {
        self.isa.desc(self.opcode(inst))
    }

    /// Whether the instruction has any of `traits`.
    #[inline]
    pub fn is(&self, inst: Inst, traits: Traits) -> bool {
        self.insts[inst].traits.intersects(traits)
    }

    #[inline]
    pub fn is_phi(&self, inst: Inst) -> bool {
        matches!(self.opcode(inst), op::PHI | op::G_PHI)
    }

    #[inline]
    pub fn is_record(&self, inst: Inst) -> bool {
        (op::DBG_VALUE.0..=op::DBG_VARIABLE.0).contains(&self.opcode(inst).0)
    }

    #[inline]
    pub fn is_lifetime_marker(&self, inst: Inst) -> bool {
        matches!(self.opcode(inst), op::LIFETIME_START | op::LIFETIME_END)
    }

    #[inline]
    pub fn flags(&self, inst: Inst) -> InstFlags {
        InstFlags::from_bits_retain(self.insts[inst].defs_and_flags as u8)
    }

    #[inline]
    pub fn loc(&self, inst: Inst) -> SourceLoc {
        self.insts[inst].loc
    }

    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.insts[inst].block
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        let data = &self.insts[inst];
        &self.operands[data.start as usize..data.start as usize + data.len as usize]
    }

    #[inline]
    pub fn num_defs(&self, inst: Inst) -> usize {
        (self.insts[inst].defs_and_flags >> 8) as usize
    }

    #[inline]
    pub fn defs(&self, inst: Inst) -> &[Operand] {
        &self.operands(inst)[..self.num_defs(inst)]
    }

    /// The operands after the results.
    #[inline]
    pub fn inputs(&self, inst: Inst) -> &[Operand] {
        &self.operands(inst)[self.num_defs(inst)..]
    }

    #[inline]
    pub fn reg(&self, inst: Inst, index: usize) -> Reg {
        self.operands(inst)[index].reg().expect("the verifier checks that this operand is a register")
    }

    /// The first `N` operands, which are registers.
    #[inline]
    pub fn regs_of<const N: usize>(&self, inst: Inst) -> [Reg; N] {
        std::array::from_fn(|index| self.reg(inst, index))
    }

    #[inline]
    pub fn imm(&self, inst: Inst, index: usize) -> i64 {
        self.int_word(self.operands(inst)[index], 0) as i64
    }

    /// The predicate and inputs of a `G_ICMP`.
    #[inline]
    pub fn icmp(&self, inst: Inst) -> (IntPredicate, Reg, Reg) {
        match *self.inputs(inst) {
            [Operand::IntPredicate(predicate), Operand::Reg(a), Operand::Reg(b)] => (predicate, a, b),
            _ => unreachable!("the verifier checks the operands of G_ICMP"),
        }
    }

    /// The predicate and inputs of a `G_FCMP`.
    pub fn fcmp(&self, inst: Inst) -> (FloatPredicate, Reg, Reg) {
        match *self.inputs(inst) {
            [Operand::FloatPredicate(predicate), Operand::Reg(a), Operand::Reg(b)] => (predicate, a, b),
            _ => unreachable!("the verifier checks the operands of G_FCMP"),
        }
    }

    /// The mask of a `G_SHUFFLE_VECTOR`.
    pub fn shuffle_mask(&self, inst: Inst) -> &[u64] {
        match self.operands(inst)[3] {
            Operand::Shuffle(mask) => self.words(mask),
            _ => unreachable!("the verifier checks the operands of G_SHUFFLE_VECTOR"),
        }
    }

    /// The callee and signature of a `G_CALL`.
    pub fn call(&self, inst: Inst) -> (Operand, &Signature) {
        match *self.inputs(inst) {
            [callee, Operand::Signature(signature), ..] => (callee, &self.signatures[signature]),
            _ => unreachable!("the verifier checks the operands of G_CALL"),
        }
    }

    /// The signature that a `G_CALL` or `G_VAARG` has for its results.
    pub fn signature_of(&self, inst: Inst) -> Option<SigRef> {
        if let Some(&Operand::Signature(signature)) = self.inputs(inst).get(1) {
            Some(signature)
        } else {
            None
        }
    }

    /// The access of a generic load, store or atomic update.
    #[inline]
    pub fn mem(&self, inst: Inst) -> MemAccess {
        match self.operands(inst).last() {
            Some(&Operand::Mem(access)) => access,
            _ => unreachable!("the verifier checks that this opcode has a memory operand"),
        }
    }

    /// The value that a PHI takes from each predecessor.
    pub fn phi_inputs(&self, inst: Inst) -> impl Iterator<Item = (Reg, Block)> + '_ {
        self.inputs(inst).chunks_exact(2).filter_map(|pair| pair[0].reg().zip(pair[1].block()))
    }

    /// Whether a generic instruction must run even if nothing reads its results.
    #[inline]
    pub fn has_effect(&self, inst: Inst) -> bool {
        self.is(inst, Traits::TERMINATOR | Traits::CALL | Traits::STORES | Traits::EFFECT)
            || self.is(inst, Traits::LOADS) && !self.mem(inst).is_plain()
    }
}

/// Walking blocks.
impl Function {
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next.expand()
    }

    #[inline]
    pub fn prev(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].prev.expand()
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.first(block), |&inst| self.next(inst))
    }

    #[inline]
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.last(block), |&inst| self.prev(inst))
    }

    /// Every instruction, in layout order.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        // Quicker than `flat_map`, in a loop that most passes have.
        let (mut blocks, mut next) = (self.layout.iter(), None);
        std::iter::from_fn(move || {
            let inst = next.or_else(|| blocks.find_map(|&block| self.first(block)))?;
            next = self.next(inst);
            Some(inst)
        })
    }

    /// The symbols that the code names, with repeats.
    pub fn symbols_used(&self) -> impl Iterator<Item = Symbol> + '_ {
        let operands =
            self.all_insts().filter(|&inst| !self.is_record(inst)).flat_map(|inst| self.operands(inst));
        operands.filter_map(|operand| if let Operand::Symbol(to) = operand { Some(to.symbol) } else { None })
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.insts(block).take_while(|&inst| self.is_phi(inst))
    }

    #[inline]
    pub fn first_terminator(&self, block: Block) -> Option<Inst> {
        self.insts_backward(block).take_while(|&inst| self.is(inst, Traits::TERMINATOR)).last()
    }

    #[inline]
    pub fn terminators(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.first_terminator(block), |&inst| self.next(inst))
    }

    /// Whether control can run off the end of `block` into the next in the layout.
    #[inline]
    pub fn falls_through(&self, block: Block) -> bool {
        !self.last(block).is_some_and(|inst| self.is(inst, Traits::BARRIER))
    }

    /// The instruction just above a position.
    pub fn above(&self, at: Position) -> Option<Inst> {
        at.before.map_or(self.last(at.block), |next| self.prev(next))
    }

    #[inline]
    pub fn before(&self, inst: Inst) -> Position {
        Position { block: self.block_of(inst), before: Some(inst), loc: self.loc(inst) }
    }

    #[inline]
    pub fn after(&self, inst: Inst) -> Position {
        Position { before: self.next(inst), ..self.before(inst) }
    }

    /// Whether two instructions differ at most in their source locations.
    #[inline]
    pub fn are_identical(&self, a: Inst, b: Inst) -> bool {
        self.opcode(a) == self.opcode(b) && self.operands(a) == self.operands(b)
    }

    /// The block that a direct branch goes to.
    #[inline]
    pub fn branch_target(&self, inst: Inst) -> Option<Block> {
        let is_direct = self.is(inst, Traits::TERMINATOR)
            && !self.is(inst, Traits::INDIRECT)
            && self.opcode(inst) != op::UNWIND;
        if is_direct { self.operands(inst).iter().find_map(|operand| operand.block()) } else { None }
    }

    /// The first place in `block` after its PHIs.
    pub fn start_of(&self, block: Block) -> Position {
        let first = self.insts(block).find(|&inst| !self.is_phi(inst));
        first.map_or(Position::end_of(block), |inst| self.before(inst))
    }

    /// The last place at which a value can be made for operand `index` of `inst`. A PHI reads its input at the end
    /// of the predecessor, and nothing can come between terminators.
    pub fn before_use(&self, inst: Inst, index: usize) -> Position {
        match self.operands(inst).get(index + 1) {
            Some(&Operand::Block(from)) if self.is_phi(inst) => self.before_terminators(from),
            _ if self.is(inst, Traits::TERMINATOR) => self.before_terminators(self.block_of(inst)),
            _ => self.before(inst),
        }
    }

    pub fn before_terminators(&self, block: Block) -> Position {
        self.first_terminator(block).map_or(Position::end_of(block), |inst| self.before(inst))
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
        let inst = self.insts.push(InstData {
            opcode,
            traits: self.isa.desc(opcode).traits,
            defs_and_flags: (defs as u32) << 8,
            start: self.operands.len() as u32,
            len: operands.len() as u32,
            prev: None.into(),
            next: None.into(),
            block: at.block,
            loc: at.loc,
        });
        self.operands.extend_from_slice(operands);
        self.record_defs(inst, &operands[..defs]);
        self.link(inst, at);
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
        let desc = self.isa.desc(opcode);
        let data = &mut self.insts[inst];
        if operands.len() <= data.len as usize {
            self.operands[data.start as usize..][..operands.len()].copy_from_slice(operands);
        } else {
            data.start = self.operands.len() as u32;
            self.operands.extend_from_slice(operands);
        }
        (data.opcode, data.traits) = (opcode, desc.traits);
        data.defs_and_flags = u32::from(desc.defs) << 8 | data.defs_and_flags & 0xff;
        data.len = operands.len() as u32;
        self.record_defs(inst, &operands[..usize::from(desc.defs)]);
    }

    /// Changes the opcode to another that takes the same operands.
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        let data = &mut self.insts[inst];
        (data.opcode, data.traits) = (opcode, self.isa.desc(opcode).traits);
    }

    pub fn set_loc(&mut self, inst: Inst, loc: SourceLoc) {
        self.insts[inst].loc = loc;
    }

    pub fn set_flags(&mut self, inst: Inst, flags: InstFlags) {
        let data = &mut self.insts[inst];
        data.defs_and_flags = data.defs_and_flags & !0xff | u32::from(flags.bits());
    }

    /// The operands, to edit in place. To change a virtual result, use [`Function::replace`].
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        let data = &self.insts[inst];
        &mut self.operands[data.start as usize..data.start as usize + data.len as usize]
    }

    #[inline]
    pub fn inputs_mut(&mut self, inst: Inst) -> &mut [Operand] {
        let defs = self.num_defs(inst);
        &mut self.operands_mut(inst)[defs..]
    }

    /// Takes an instruction out of its block.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        let InstData { prev, next, block, .. } = self.insts[inst];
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

    #[inline]
    fn record_defs(&mut self, inst: Inst, defs: &[Operand]) {
        for reg in defs.iter().filter_map(|operand| operand.reg()) {
            self.regs[reg].def = inst.into();
        }
    }

    #[inline]
    fn link(&mut self, inst: Inst, at: Position) {
        let link = match at.before {
            Some(next) => &mut self.insts[next].prev,
            None => &mut self.blocks[at.block].last,
        };
        let prev = std::mem::replace(link, inst.into());
        match prev.expand() {
            Some(prev) => self.insts[prev].next = inst.into(),
            None => self.blocks[at.block].first = inst.into(),
        }
        let data = &mut self.insts[inst];
        (data.prev, data.next, data.block) = (prev, at.before.into(), at.block);
    }
}
