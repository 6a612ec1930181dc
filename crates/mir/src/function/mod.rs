//! A function: arenas of blocks, instructions, operands and registers.
//!
//! Nothing that can be derived is stored: successors come from the terminators, and live registers from the operands.
//!
//! | File | Job |
//! |---|---|
//! | `insts` | How instructions are stored, and every edit of them |
//! | `integers` | Constants of any width |
//! | `walks` | Finding instructions and places in blocks |

mod insts;
mod integers;
mod walks;

use crate::{
    Bank, Block, Constant, FloatPredicate, Frame, Inst, InstDesc, IntPredicate, Isa, JumpTable, MemAccess,
    Opcode, Operand, PackedAccess, Reg, RegClass, SigRef, Signature, SourceLoc, Symbol, Traits, Type,
    analysis, debug, op,
};
use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use insts::InstData;
use integers::Pool;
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
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct InstFlags: u16 {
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
        /// As `NO_SIGNED_WRAP`, for an unsigned number.
        const NO_UNSIGNED_WRAP = 1 << 5;
        /// This operation on floats may be regrouped with others like it, though that changes the rounding.
        const REASSOCIATE = 1 << 6;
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

impl RegData {
    /// Whether it has neither a bank nor a class.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.bank.is_none() && self.class.is_none()
    }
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
    /// The PHIs that the builder made, each with its variable. Only a report uses these.
    pub merges: Vec<(Reg, Inst)>,
    pub debug: Option<Box<debug::Debug>>,
    pub(crate) kept_cfg: Option<std::sync::Arc<analysis::Cfg>>,
    insts: PrimaryMap<Inst, InstData>,
    /// The operands of the instructions that have too many to hold.
    operands: Vec<Operand>,
    /// By instruction. It ends after the last that has one.
    locs: Vec<SourceLoc>,
    pool: Pool,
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
            merges: Vec::new(),
            debug: None,
            kept_cfg: None,
            insts: PrimaryMap::new(),
            operands: Vec::new(),
            locs: Vec::new(),
            pool: Pool::default(),
        }
    }

    /// Makes room for this many more instructions, and for the registers and blocks that usually go with them.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.regs.reserve(insts);
        self.blocks.reserve(insts / 4);
    }

    /// Makes this an empty function named `symbol`, keeping the memory of its arenas.
    pub fn reset(&mut self, symbol: Symbol) {
        let Function {
            isa: _,
            symbol: own,
            signature,
            properties,
            frame,
            layout,
            blocks,
            regs,
            jump_tables,
            constants,
            signatures,
            names,
            merges,
            debug,
            kept_cfg,
            insts,
            operands,
            locs,
            pool,
        } = self;
        *own = symbol;
        *signature = None;
        *properties = Properties::SSA;
        *frame = Frame { objects: std::mem::take(&mut frame.objects), ..Frame::default() };
        frame.objects.clear();
        layout.clear();
        blocks.clear();
        regs.clear();
        jump_tables.clear();
        constants.clear();
        signatures.clear();
        names.clear();
        merges.clear();
        *debug = None;
        *kept_cfg = None;
        insts.clear();
        operands.clear();
        locs.clear();
        *pool = Pool::default();
    }

    /// Empties every block, and trades the memory of the instructions for that of `other`, which must then be reset.
    pub fn give_up_code(&mut self, other: &mut Function) {
        other.reset(other.symbol);
        std::mem::swap(&mut self.insts, &mut other.insts);
        std::mem::swap(&mut self.regs, &mut other.regs);
        std::mem::swap(&mut self.operands, &mut other.operands);
        std::mem::swap(&mut self.locs, &mut other.locs);
        std::mem::swap(&mut self.signatures, &mut other.signatures);
        self.kept_cfg = None;
        for block in self.blocks.values_mut() {
            block.first = None.into();
            block.last = None.into();
        }
    }

    /// Makes this a copy of `other`, in the memory that it has. The derived `clone_from` would allocate it all again.
    pub fn copy_from(&mut self, other: &Function) {
        self.reset(other.symbol);
        let Function {
            isa,
            symbol: _,
            signature,
            properties,
            frame,
            layout,
            blocks,
            regs,
            jump_tables,
            constants,
            signatures,
            names,
            merges: _,
            debug,
            kept_cfg,
            insts,
            operands,
            locs,
            pool,
        } = other;
        self.isa = isa;
        self.signature.clone_from(signature);
        self.properties = *properties;
        self.frame.clone_from(frame);
        self.layout.extend_from_slice(layout);
        self.blocks.extend(blocks.values().copied());
        self.regs.extend(regs.values().copied());
        self.jump_tables.extend(jump_tables.values().cloned());
        self.constants.extend(constants.values().cloned());
        self.signatures.extend(signatures.values().cloned());
        self.names.clone_from(names);
        self.debug.clone_from(debug);
        self.kept_cfg.clone_from(kept_cfg);
        self.insts.extend(insts.values().copied());
        self.operands.extend_from_slice(operands);
        self.locs.extend_from_slice(locs);
        self.pool.clone_from(pool);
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

    /// Makes a block that is not yet in the layout.
    #[inline]
    pub fn new_block(&mut self) -> Block {
        assert!(self.blocks.len() < insts::MAX_BLOCKS, "no input within the limits has so many blocks");
        self.blocks.push(BlockData::default())
    }
}

/// Reading instructions. The typed accessors rely on the verifier having checked the operands.
impl Function {
    #[inline]
    pub fn desc(&self, inst: Inst) -> &'static InstDesc {
        self.isa.desc(self.opcode(inst))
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
    pub fn defs(&self, inst: Inst) -> &[Operand] {
        let (operands, defs) = self.list(inst);
        &operands[..defs]
    }

    /// The operands after the results.
    #[inline]
    pub fn inputs(&self, inst: Inst) -> &[Operand] {
        let (operands, defs) = self.list(inst);
        &operands[defs..]
    }

    #[inline(always)]
    pub fn reg(&self, inst: Inst, index: usize) -> Reg {
        self.operand(inst, index).reg().expect("the verifier checks that this operand is a register")
    }

    /// The first `N` operands, which are registers.
    #[inline]
    pub fn regs_of<const N: usize>(&self, inst: Inst) -> [Reg; N] {
        let mut regs = [Reg::from_bits(0); N];
        for (reg, operand) in regs.iter_mut().zip(&self.operands(inst)[..N]) {
            *reg = operand.reg().expect("the verifier checks that this operand is a register");
        }
        regs
    }

    #[inline]
    pub fn imm(&self, inst: Inst, index: usize) -> i64 {
        self.int_word(self.operand(inst, index), 0) as i64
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
        match self.operand(inst, 3) {
            Operand::Shuffle(mask) => self.words(mask),
            _ => unreachable!("the verifier checks the operands of G_SHUFFLE_VECTOR"),
        }
    }

    /// The callee and signature of a `G_CALL`.
    #[inline]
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
    #[inline(always)]
    pub fn mem(&self, inst: Inst) -> MemAccess {
        self.packed_access(inst).get()
    }

    /// Gives a load or store its [`MemAccess::class`].
    pub fn set_class(&mut self, inst: Inst, class: u8) {
        if let Some(Operand::Mem(access)) = self.operands_mut(inst).last_mut() {
            *access = MemAccess { class, ..access.get() }.into();
        }
    }

    #[inline]
    pub fn packed_access(&self, inst: Inst) -> PackedAccess {
        match self.operands(inst).last() {
            Some(&Operand::Mem(access)) => access,
            _ => unreachable!("the verifier checks that this opcode has a memory operand"),
        }
    }

    /// The value that a PHI takes from each predecessor.
    pub fn phi_inputs(&self, inst: Inst) -> impl Iterator<Item = (Reg, Block)> + '_ {
        self.inputs(inst).chunks_exact(2).filter_map(|pair| pair[0].reg().zip(pair[1].block()))
    }

    /// The value that a PHI takes from one predecessor.
    pub fn phi_input(&self, inst: Inst, from: Block) -> Option<Reg> {
        self.phi_inputs(inst).find(|input| input.1 == from).map(|input| input.0)
    }

    /// Whether a generic instruction must run even if nothing reads its results.
    #[inline(always)]
    pub fn has_effect(&self, inst: Inst) -> bool {
        self.is(inst, Traits::TERMINATOR | Traits::CALL | Traits::STORES | Traits::EFFECT)
            || self.is(inst, Traits::LOADS) && !self.packed_access(inst).is_plain()
    }
}
