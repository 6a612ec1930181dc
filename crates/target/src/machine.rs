//! What the passes after selection ask of a target.

use mirlin_mir::{Block, Function, Inst, Opcode, Operand, PhysReg, Position, RegClass, Result, StackSlot};
use object::elf;

/// An ELF relocation type. References within a function use the same kinds.
pub type RelocKind = elf::RelocationType;

/// A field of the code that refers to a block, symbol, constant or jump table.
#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub offset: u32,
    pub kind: RelocKind,
    pub target: Operand,
    pub addend: i64,
}

/// Encoded instructions.
#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup>,
}

impl Code {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.fixups.clear();
    }

    /// Notes that the field about to be written refers to `target`.
    pub fn fixup(&mut self, kind: RelocKind, target: Operand, addend: i64) {
        self.fixups.push(Fixup { offset: self.bytes.len() as u32, kind, target, addend });
    }
}

/// The facts that object files need.
pub struct Elf {
    pub machine: elf::Machine,
    /// The relocations for data of 4 and of 8 bytes.
    pub absolute: [RelocKind; 2],
    pub relative: [RelocKind; 2],
    pub function_align: u64,
    /// The byte between functions.
    pub padding: u8,
    /// The register that holds the return address, and the distance from the stack pointer to the canonical
    /// frame address on entry. If that is not zero, the return address is on top of the stack.
    pub return_address: PhysReg,
    pub entry_frame_size: i32,
}

/// What a relocation's field must hold the address of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reach {
    Symbol,
    /// The symbol, or a stub that jumps to it.
    Call,
    /// A slot that holds the symbol's address.
    Got,
}

/// A finished frame. Offsets count from the first stack argument, which is the canonical frame address.
#[derive(Default)]
pub struct FrameLayout {
    /// The callee-saved registers to save, apart from the frame pointer when it is used as one.
    pub saved: Vec<PhysReg>,
    pub frame_pointer: bool,
    /// The distance down to the stack pointer after the prologue.
    pub size: u64,
}

/// Spells blocks, symbols, constants and jump tables for the assembler.
pub type AsmNames<'a> = &'a dyn Fn(Operand) -> String;

/// The target's part of frame lowering.
pub trait Frames {
    /// The bytes at the top of the frame that hold the return address and the saved registers.
    fn save_area(&self, frame: &FrameLayout) -> u64;

    fn prologue(&self, func: &mut Function, at: Position, frame: &FrameLayout);

    fn epilogue(&self, func: &mut Function, at: Position, frame: &FrameLayout);

    /// Adds `amount` to the stack pointer.
    fn adjust_stack(&self, func: &mut Function, at: Position, amount: i64);

    /// Rewrites operand `index`, which names the stack object at `offset`, to use a register.
    fn resolve_stack(
        &self,
        func: &mut Function,
        inst: Inst,
        index: usize,
        offset: i64,
        frame: &FrameLayout,
    ) -> Result<()>;
}

/// The target's part of the passes that follow selection.
pub trait Machine: Frames + Sync {
    /// Turns a `COPY` between physical registers into a real instruction.
    fn lower_copy(&self, func: &mut Function, inst: Inst, to: PhysReg, from: PhysReg) -> Result<()>;

    /// Emits, before a pseudo-instruction of the target's own, the instructions that it stands for.
    /// Returns false if it is not one.
    fn expand(&self, _func: &mut Function, _inst: Inst) -> bool {
        false
    }

    /// Stores a register of `class`. Like the reload and the copy, this must leave the flags alone.
    fn spill(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot);

    fn reload(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot);

    /// The unconditional branch. Its only operand is the target.
    fn jump(&self) -> Opcode;

    /// Makes a conditional branch go to `target` on the opposite condition.
    fn invert_branch(&self, func: &mut Function, inst: Inst, target: Block);

    /// Whether a direct branch reaches a target `distance` bytes after its own start.
    fn branch_reaches(&self, opcode: Opcode, distance: i64) -> bool;

    /// Replaces a branch that does not reach by a form that reaches further.
    fn lengthen_branch(&self, func: &mut Function, inst: Inst) -> Result<()>;

    fn encode(&self, func: &Function, inst: Inst, code: &mut Code) -> Result<()>;

    /// Appends an instruction as a line of assembly, without the line's end.
    fn write_asm(&self, func: &Function, inst: Inst, names: AsmNames<'_>, out: &mut String) -> Result<()>;

    fn reach(&self, kind: RelocKind) -> Reach;

    /// Fills the field at the start of `bytes`, whose address is `place`, to refer to the address `value`.
    fn relocate(&self, kind: RelocKind, bytes: &mut [u8], place: u64, value: u64) -> Result<()>;

    /// Code at address `place` that jumps to the address stored at `slot`.
    fn jump_stub(&self, place: u64, slot: u64) -> Result<[u8; 16]>;
}
