//! Mach-O's relocations, and its compact unwind information.

use crate::abi::apple::CALLEE_SAVED;
use crate::fixups::*;
use crate::regs::{FP, LR, SP};
use mirlin_target::FixupKind;
use mirlin_target::mach_o::{BodyFrame, Field, MachO};
use object::macho::*;

const FRAMELESS: u32 = 2 << 24;
const DWARF: u32 = 3 << 24;
const FRAME: u32 = 4 << 24;
/// The bit for each pair of saved registers.
const PAIR_BITS: [u32; 9] = [0, 1, 2, 3, 4, 8, 9, 10, 11];

pub(crate) static MACH_O: MachO = MachO {
    cpu: (CPU_TYPE_ARM64, CPU_SUBTYPE_ARM64_ALL),
    unsigned: ARM64_RELOC_UNSIGNED,
    subtractor: ARM64_RELOC_SUBTRACTOR,
    addend: Some(ARM64_RELOC_ADDEND),
    relocation,
    compact,
    see_dwarf: DWARF,
};

fn relocation(field: Field) -> Option<(RelocationType, bool)> {
    Some(match field.kind {
        CALL | JUMP => (ARM64_RELOC_BRANCH26, true),
        PAGE => (ARM64_RELOC_PAGE21, true),
        ADD_OFFSET | OFFSET_8 | OFFSET_16 | OFFSET_32 | OFFSET_64 | OFFSET_128 => {
            (ARM64_RELOC_PAGEOFF12, false)
        }
        GOT_PAGE => (ARM64_RELOC_GOT_LOAD_PAGE21, true),
        GOT_OFFSET => (ARM64_RELOC_GOT_LOAD_PAGEOFF12, false),
        INITIAL_EXEC_PAGE => (ARM64_RELOC_TLVP_LOAD_PAGE21, true),
        INITIAL_EXEC_OFFSET => (ARM64_RELOC_TLVP_LOAD_PAGEOFF12, false),
        FixupKind::ToSlot => (ARM64_RELOC_POINTER_TO_GOT, true),
        _ => return None,
    })
}

/// Below the frame record, whole pairs must follow in order and with no gap.
fn compact(frame: &BodyFrame) -> Option<u32> {
    let pairs = match (frame.base, frame.depth, &frame.saved[..]) {
        (SP, depth @ 0..0x1_0000, []) if depth % 16 == 0 => {
            return Some(FRAMELESS | (depth as u32 / 16) << 12);
        }
        (FP, 16, [(LR, -8), (FP, -16), pairs @ ..]) => pairs,
        _ => return None,
    };
    let mut known = CALLEE_SAVED[2..].chunks(2).zip(PAIR_BITS);
    let mut word = FRAME;
    for (pair, top) in pairs.chunks(2).zip((1..).map(|index| -8 - 16 * index)) {
        word |= 1 << known.find(|(regs, _)| *pair == [(regs[1], top), (regs[0], top - 8)])?.1;
    }
    Some(word)
}
