//! From an opcode and its operands to bytes or text. An encoder needs no function and no pass.

use crate::{Fixup, FixupKind};
use mirlin_mir::{Opcode, Operand, Result};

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

/// Spells blocks, symbols, constants and jump tables for the assembler.
pub type AsmNames<'a> = &'a dyn Fn(Operand) -> String;

pub trait Encoder: Sync {
    /// Appends an instruction whose operands fit the slots of its row.
    fn encode(&self, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<()>;

    /// Appends it as a line of assembly, without the line's end.
    fn write_asm(
        &self,
        opcode: Opcode,
        operands: &[Operand],
        names: AsmNames<'_>,
        out: &mut String,
    ) -> Result<()>;

    /// The bytes of a delay slot that has nothing in it.
    fn empty_slot(&self) -> &'static [u8] {
        &[]
    }

    /// Appends up to 16 bytes that jump to the address stored at `slot`.
    fn jump_through(&self, slot: Operand, code: &mut Code) -> Result<()>;
}
