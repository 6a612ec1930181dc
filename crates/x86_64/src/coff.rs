//! COFF's relocations, and the unwind codes of Windows.

use crate::ISA;
use crate::abi::win64::MAX_FRAME_OFFSET;
use crate::fixups::*;
use crate::regs::RSP;
use mirlin_mir::{Bank, Cfi, Error, Result};
use mirlin_target::FixupKind;
use mirlin_target::coff::{Coff, Prologue, Stub, StubCode};
use object::pe::*;
use smallvec::SmallVec;

const PUSH: u8 = 0;
const ALLOCATE: u8 = 1;
const ALLOCATE_LITTLE: u8 = 2;
const SET_FRAME_POINTER: u8 = 3;
/// The code after each of these takes any offset.
const SAVE_INTEGER: u8 = 4;
const SAVE_VECTOR: u8 = 8;

pub(crate) struct X86;

fn code(operation: u8, detail: u8, more: &[u8]) -> SmallVec<[u8; 5]> {
    [operation | detail << 4].iter().chain(more).copied().collect()
}

/// A number in units of `scale`, if that fits 16 bits.
fn scaled(number: i32, scale: i32) -> Option<[u8; 2]> {
    u16::try_from(number / scale).ok().filter(|_| number % scale == 0).map(u16::to_le_bytes)
}

fn allocation(size: i32) -> SmallVec<[u8; 5]> {
    match scaled(size, 8) {
        Some([words @ 1..=16, 0]) => code(ALLOCATE_LITTLE, words - 1, &[]),
        Some(words) => code(ALLOCATE, 0, &words),
        None => code(ALLOCATE, 1, &size.to_le_bytes()),
    }
}

impl Coff for X86 {
    fn machine(&self) -> Machine {
        IMAGE_FILE_MACHINE_AMD64
    }

    fn relocation(&self, kind: FixupKind) -> Option<(RelocationType, i64)> {
        Some(match kind {
            FixupKind::Absolute(8) => (IMAGE_REL_AMD64_ADDR64, 0),
            FixupKind::Absolute(4) | SIGN_EXTENDED => (IMAGE_REL_AMD64_ADDR32, 0),
            FixupKind::Relative(4) | BRANCH | RIP_RELATIVE | GOT | GOT_RELAXABLE | GOT_RELAXABLE_REX => {
                (IMAGE_REL_AMD64_REL32, 4)
            }
            FixupKind::InImage => (IMAGE_REL_AMD64_ADDR32NB, 0),
            FixupKind::InSection | LOCAL_EXEC => (IMAGE_REL_AMD64_SECREL, 0),
            FixupKind::SectionNumber => (IMAGE_REL_AMD64_SECTION, 0),
            _ => return None,
        })
    }

    // The unwinder knows an epilogue by its instructions, so the codes end with the first change that gives anything back.
    fn prologue(&self, changes: &mut dyn Iterator<Item = (u32, Cfi)>) -> Result<Prologue> {
        let unsupported = || Error::unsupported("Windows' unwinder cannot describe this frame");
        let mut prologue = Prologue { established: 8, ..Prologue::default() };
        let mut changes = changes.peekable();
        while let Some((end, change)) = changes.next() {
            let depth = prologue.established;
            let code = match change {
                Cfi::DefCfa(RSP, deeper) if deeper > depth && prologue.frame == 0 => {
                    prologue.established = deeper;
                    let is_push = |next: &(u32, Cfi)| matches!(*next, (at, Cfi::Offset(_, offset)) if at == end && offset == -deeper && deeper == depth + 8);
                    match changes.next_if(is_push) {
                        Some((_, Cfi::Offset(reg, _))) => code(PUSH, ISA.reg(reg).number, &[]),
                        _ => allocation(deeper - depth),
                    }
                }
                Cfi::DefCfa(RSP, _) => break,
                Cfi::DefCfa(reg, above) => {
                    let offset = depth - above;
                    if prologue.frame != 0
                        || offset % 16 != 0
                        || !(0..=MAX_FRAME_OFFSET).contains(&offset.into())
                    {
                        return Err(unsupported());
                    }
                    prologue.frame = ISA.reg(reg).number | offset as u8;
                    code(SET_FRAME_POINTER, 0, &[])
                }
                Cfi::Offset(reg, offset) if depth + offset >= 0 => {
                    let (save, scale) = if ISA.bank_of(reg) == Some(Bank::Fpr) {
                        (SAVE_VECTOR, 16)
                    } else {
                        (SAVE_INTEGER, 8)
                    };
                    match scaled(depth + offset, scale) {
                        Some(near) => code(save, ISA.reg(reg).number, &near),
                        None => code(save + 1, ISA.reg(reg).number, &(depth + offset).to_le_bytes()),
                    }
                }
                _ => return Err(unsupported()),
            };
            if end > u8::MAX.into() {
                return Err(unsupported());
            }
            prologue.codes.push((end, code));
        }
        prologue.codes.reverse();
        Ok(prologue)
    }

    fn nop(&self) -> &'static [u8] {
        &[0x90]
    }

    fn stub(&self, stub: Stub) -> Result<StubCode> {
        crate::funclets::stub(stub)
    }

    fn debug_processor(&self) -> u16 {
        0xd0
    }

    fn debug_register(&self, dwarf: u16) -> Option<u16> {
        const FIRST_FOUR: [u16; 4] = [328, 331, 330, 329];
        match dwarf {
            0..4 => Some(FIRST_FOUR[usize::from(dwarf)]),
            4..=15 => Some(328 + dwarf),
            17..25 => Some(154 + dwarf - 17),
            25..33 => Some(252 + dwarf - 25),
            _ => None,
        }
    }
}
