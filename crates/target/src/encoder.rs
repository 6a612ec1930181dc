//! From an opcode and its operands to bytes or text. An encoder needs no function and no pass.

use crate::{Fixup, FixupKind, ObjectFormat};
use mirlin_mir::{Function, Inst, Opcode, Operand, Result, Symbol};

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
    pub fn fixup(&mut self, kind: FixupKind, target: Operand, addend: i64) {
        self.fixups.push(Fixup { offset: self.bytes.len() as u32, kind, target, addend });
    }
}

/// An instruction whose operands fit the slots of its row.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub opcode: Opcode,
    pub operands: &'a [Operand],
    /// The integers that [`Operand::Long`] indexes.
    pub longs: &'a [i64],
}

impl Instruction<'_> {
    #[inline]
    pub fn of(func: &Function, inst: Inst) -> Instruction<'_> {
        Instruction { opcode: func.opcode(inst), operands: func.operands(inst), longs: func.longs() }
    }
}

/// How assembly for one format refers to things.
#[derive(Clone, Copy)]
pub struct AsmNames<'a> {
    pub format: ObjectFormat,
    /// Spells a block, symbol, constant or jump table.
    pub of: &'a dyn Fn(Operand) -> String,
    /// Spells the slot that holds a symbol's address, where the linker makes no table of those.
    pub slot: &'a dyn Fn(Symbol) -> String,
}

pub trait Encoder: Sync {
    fn encode(&self, inst: Instruction<'_>, code: &mut Code) -> Result<()>;

    /// Appends an instruction as a line of assembly, without the line's end.
    fn write_asm(&self, inst: Instruction<'_>, names: AsmNames<'_>, out: &mut String) -> Result<()>;

    /// The bytes of a delay slot that has nothing in it.
    fn empty_slot(&self) -> &'static [u8] {
        &[]
    }

    /// Appends up to 16 bytes that jump to the address stored at `slot`.
    fn jump_through(&self, slot: Operand, code: &mut Code) -> Result<()>;
}
