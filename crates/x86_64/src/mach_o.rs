//! Mach-O's relocations, and its compact unwind information.

use crate::fixups::*;
use crate::regs::{R12, R13, R14, R15, RBP, RBX, RSP};
use mirlin_mir::PhysReg;
use mirlin_target::FixupKind;
use mirlin_target::mach_o::{BodyFrame, Field, MachO};
use object::macho::*;

const FRAME: u32 = 1 << 24;
const FRAMELESS: u32 = 2 << 24;
const DWARF: u32 = 4 << 24;
/// By their numbers there, from 1.
const SAVED: [PhysReg; 5] = [RBX, R12, R13, R14, R15];
const MOVE: u8 = 0x8b;

pub(crate) static MACH_O: MachO = MachO {
    cpu: (CPU_TYPE_X86_64, CPU_SUBTYPE_X86_64_ALL),
    unsigned: X86_64_RELOC_UNSIGNED,
    subtractor: X86_64_RELOC_SUBTRACTOR,
    addend: None,
    relocation,
    compact,
    see_dwarf: DWARF,
};

fn relocation(Field { kind, addend, preceding: [opcode, _] }: Field) -> Option<(RelocationType, bool)> {
    let relocation = match (kind, addend) {
        (BRANCH, _) => X86_64_RELOC_BRANCH,
        // These tell the linker of an immediate after the field, so that it takes the reference to be to the right symbol.
        (RIP_RELATIVE, -5) => X86_64_RELOC_SIGNED_1,
        (RIP_RELATIVE, -6) => X86_64_RELOC_SIGNED_2,
        (RIP_RELATIVE, -8) => X86_64_RELOC_SIGNED_4,
        (RIP_RELATIVE, _) => X86_64_RELOC_SIGNED,
        (GOT_RELAXABLE_REX, _) if opcode == MOVE => X86_64_RELOC_GOT_LOAD,
        (GOT | GOT_RELAXABLE | GOT_RELAXABLE_REX | FixupKind::ToSlot, _) => X86_64_RELOC_GOT,
        (INITIAL_EXEC, _) if opcode == MOVE => X86_64_RELOC_TLV,
        _ => return None,
    };
    Some((relocation, true))
}

/// The saved registers must follow the frame record with no gap.
fn compact(frame: &BodyFrame) -> Option<u32> {
    let pushed = match (frame.base, frame.depth, &frame.saved[..]) {
        (RSP, depth @ 0..0x800, []) if depth % 8 == 0 => return Some(FRAMELESS | (depth as u32 / 8) << 16),
        (RBP, 16, [(RBP, -16), pushed @ ..]) if pushed.len() <= SAVED.len() => pushed,
        _ => return None,
    };
    let mut numbers = 0;
    for (&(reg, offset), index) in pushed.iter().zip(0..) {
        let number = SAVED.iter().position(|&known| known == reg && offset == -24 - 8 * index)?;
        numbers = numbers << 3 | (number as u32 + 1);
    }
    Some(FRAME | (pushed.len() as u32) << 16 | numbers)
}
