//! The frames of a module as DWARF's call frame instructions, and as its table: `.eh_frame` or `.debug_frame`.

use super::exceptions::{INDIRECT, RELATIVE};
use super::{Directive, Readers};
use crate::image::{Place, Reloc, RelocTarget};
use crate::sections::Role;
use gimli::constants::*;
use gimli::leb128::write::Leb128;
use mirlin_mir::{Cfi, PhysReg, Symbol};
use mirlin_target::{FixupKind, ObjectFormat, Target};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The description of one function.
#[derive(Clone)]
pub struct Frame {
    pub text: Place,
    /// If it has landing pads: the slot that holds its personality function, and its table for that.
    pub handling: Option<[Place; 2]>,
    /// Apple's linker wants that function by its name.
    pub(crate) personality: Option<Symbol>,
    program: Range<usize>,
}

/// The frames of a module, in the order of the code.
#[derive(Clone)]
pub struct Frames {
    pub entries: Vec<Frame>,
    programs: Vec<u8>,
    pub(crate) readers: Readers,
}

/// Writes call frame instructions, and the numbers of the table.
struct Encoder<'a> {
    target: &'a Target,
    out: &'a mut Vec<u8>,
}

impl Encoder<'_> {
    fn fixed(&mut self, number: u64, size: usize) {
        match self.target.isa.big_endian {
            true => self.out.extend_from_slice(&number.to_be_bytes()[8 - size..]),
            false => self.out.extend_from_slice(&number.to_le_bytes()[..size]),
        }
    }

    fn unsigned(&mut self, number: u32) {
        self.out.extend_from_slice(Leb128::unsigned(number.into()).bytes());
    }

    fn signed(&mut self, number: i32) {
        self.out.extend_from_slice(Leb128::signed(number.into()).bytes());
    }

    /// What the offset of a saved register is a multiple of.
    fn factor(&self) -> i32 {
        -(self.target.isa.word().bytes() as i32)
    }

    /// An instruction about a register, whose number goes in the opcode if there is a `short` one and it fits.
    fn about(&mut self, reg: PhysReg, short: Option<DwCfa>, long: DwCfa) {
        let number = self.target.isa.reg(reg).dwarf;
        match short.filter(|_| number < 0x40) {
            Some(opcode) => self.out.push(opcode.0 | number as u8),
            None => {
                self.out.push(long.0);
                self.unsigned(number.into());
            }
        }
    }

    fn advance(&mut self, distance: u32) {
        let (opcode, size) = match distance {
            0 => return,
            1..0x40 => (DW_CFA_advance_loc.0 | distance as u8, 0),
            0x40..0x100 => (DW_CFA_advance_loc1.0, 1),
            0x100..0x1_0000 => (DW_CFA_advance_loc2.0, 2),
            _ => (DW_CFA_advance_loc4.0, 4),
        };
        self.out.push(opcode);
        self.fixed(distance.into(), size);
    }

    /// `base` is the register that the frame address is known to be found from.
    fn directive(&mut self, directive: Directive, base: &mut Option<PhysReg>) -> Option<()> {
        let factor = self.factor();
        let factored = |distance: i32| (distance % factor == 0).then_some(distance / factor);
        match directive {
            Directive::Cfi(Cfi::DefCfa(reg, distance)) => match (base.replace(reg) == Some(reg), distance) {
                (_, ..0) => {
                    self.about(reg, None, DW_CFA_def_cfa_sf);
                    self.signed(factored(distance)?);
                }
                (true, _) => {
                    self.out.push(DW_CFA_def_cfa_offset.0);
                    self.unsigned(distance as u32);
                }
                (false, _) => {
                    self.about(reg, None, DW_CFA_def_cfa);
                    self.unsigned(distance as u32);
                }
            },
            Directive::Cfi(Cfi::Offset(reg, distance)) => match factored(distance)? {
                words @ ..0 => {
                    self.about(reg, None, DW_CFA_offset_extended_sf);
                    self.signed(words);
                }
                words => {
                    self.about(reg, Some(DW_CFA_offset), DW_CFA_offset_extended);
                    self.unsigned(words as u32);
                }
            },
            Directive::Cfi(Cfi::Remember) => self.out.push(DW_CFA_remember_state.0),
            Directive::Cfi(Cfi::FlipSignature) => self.out.push(DW_CFA_AARCH64_negate_ra_state.0),
            Directive::Reloaded(reg) => self.about(reg, Some(DW_CFA_restore), DW_CFA_restore_extended),
            Directive::Byte(byte) => {
                *base = None;
                self.out.push(byte);
            }
            Directive::Restore => {
                *base = None;
                self.out.push(DW_CFA_restore_state.0);
            }
        }
        Some(())
    }

    /// Leaves room for the length of an entry, and returns where that is.
    fn open(&mut self) -> usize {
        self.fixed(0, 4);
        self.out.len() - 4
    }

    fn close(&mut self, start: usize) {
        let end = self.out.len().next_multiple_of(self.target.isa.word().bytes() as usize);
        self.out.resize(end, DW_CFA_nop.0);
        self.fixed((end - start - 4) as u64, 4);
        self.out.copy_within(end.., start);
        self.out.truncate(end);
    }
}

/// The parts of a common entry that depend on the target: its factors and the register of the return address, and the
/// instructions that give the state on entry to a function.
pub fn initial_frame(target: &Target) -> [Vec<u8>; 2] {
    let abi = target.abi;
    let [mut factors, mut program] = [vec![1], Vec::new()];
    let mut encoder = Encoder { target, out: &mut factors };
    encoder.signed(encoder.factor());
    encoder.unsigned(target.isa.reg(abi.return_address).dwarf.into());
    let pushed =
        (abi.entry_frame_size != 0).then_some(Cfi::Offset(abi.return_address, -abi.entry_frame_size));
    for cfi in [Cfi::DefCfa(abi.stack_pointer, abi.entry_frame_size)].into_iter().chain(pushed) {
        Encoder { target, out: &mut program }.directive(Directive::Cfi(cfi), &mut None);
    }
    [factors, program]
}

impl Frames {
    pub(crate) fn new() -> Frames {
        Frames { entries: Vec::new(), programs: Vec::new(), readers: Readers::Nobody }
    }

    pub fn program(&self, frame: &Frame) -> &[u8] {
        &self.programs[frame.program.clone()]
    }

    /// Describes the code at `text`. Each directive has its offset in it. `None` if one cannot be encoded.
    pub(crate) fn add(
        &mut self,
        target: &Target,
        readers: Readers,
        text: Place,
        directives: &[(u32, Directive)],
        handling: Option<(Symbol, [Place; 2])>,
    ) -> Option<()> {
        if readers == Readers::Nobody {
            return Some(());
        }
        self.readers = self.readers.max(readers);
        let start = self.programs.len();
        self.programs.reserve(4 * directives.len());
        let mut encoder = Encoder { target, out: &mut self.programs };
        let mut base = Some(target.abi.stack_pointer);
        let mut reached = 0;
        for &(offset, directive) in directives {
            encoder.advance(offset - std::mem::replace(&mut reached, offset));
            encoder.directive(directive, &mut base)?;
        }
        let (personality, handling) = handling.unzip();
        self.entries.push(Frame { text, handling, personality, program: start..self.programs.len() });
        Some(())
    }

    /// The role of the table's section, if there is a table.
    pub(crate) fn role(&self) -> Option<Role> {
        match self.readers {
            Readers::Nobody => None,
            Readers::Debuggers => Some(Role::Debug(gimli::SectionId::DebugFrame)),
            Readers::Unwinder => Some(Role::Unwind),
        }
    }

    /// The table, as it lies `at` some place.
    pub(crate) fn write(&self, target: &Target, at: Place, relocs: &mut Vec<Reloc>) -> Vec<u8> {
        let is_loaded = self.readers == Readers::Unwinder;
        let word = target.isa.word().bytes() as u8;
        let [factors, initial] = initial_frame(target);
        let mut bytes = Vec::new();
        let table = &mut Encoder { target, out: &mut bytes };
        let refer = |table: &mut Encoder<'_>, relocs: &mut Vec<Reloc>, to: Place, size: u8| {
            let kind = if is_loaded { FixupKind::Relative(size) } else { FixupKind::Absolute(size) };
            let offset = at.offset + table.out.len() as u64;
            relocs.push(Reloc {
                offset,
                kind,
                target: RelocTarget::Section(to.section),
                addend: to.offset as i64,
            });
            table.fixed(0, size.into());
        };
        let mut commons = FxHashMap::default();
        for frame in &self.entries {
            let personality = frame.handling.map(|[slot, _]| slot);
            let common =
                *commons.entry(personality.map(|slot| (slot.section, slot.offset))).or_insert_with(|| {
                    let start = table.open();
                    table.fixed(if is_loaded { 0 } else { u64::MAX }, 4);
                    table.out.extend_from_slice(match personality {
                        Some(_) => b"\x01zLPR\0",
                        None if is_loaded => b"\x01zR\0",
                        None => b"\x01\0",
                    });
                    table.out.extend(&factors);
                    if let Some(slot) = personality {
                        table.out.extend([7, RELATIVE, INDIRECT]);
                        match frame.personality.filter(|_| target.format == ObjectFormat::MachO) {
                            Some(symbol) => {
                                let offset = at.offset + table.out.len() as u64;
                                relocs.push(Reloc {
                                    offset,
                                    kind: FixupKind::ToSlot,
                                    target: RelocTarget::Symbol(symbol),
                                    addend: 0,
                                });
                                table.fixed(0, 4);
                            }
                            None => refer(table, relocs, slot, 4),
                        }
                        table.out.push(RELATIVE);
                    } else if is_loaded {
                        table.out.extend([1, RELATIVE]);
                    }
                    table.out.extend(&initial);
                    table.close(start);
                    start
                });
            let start = table.open();
            match is_loaded {
                true => table.fixed((start + 4 - common) as u64, 4),
                false => refer(table, relocs, Place { offset: at.offset + common as u64, ..at }, 4),
            }
            let size = if is_loaded { 4 } else { word };
            refer(table, relocs, frame.text, size);
            table.fixed(frame.text.size, size.into());
            table.out.extend(is_loaded.then_some(if personality.is_some() { 4 } else { 0 }));
            if let Some([_, exceptions]) = frame.handling {
                refer(table, relocs, exceptions, 4);
            }
            table.out.extend_from_slice(self.program(frame));
            table.close(start);
        }
        bytes
    }

    /// Reads a little-endian `.eh_frame` that [`Frames::write`] wrote.
    pub(crate) fn read(bytes: &[u8], relocs: &[Reloc]) -> Option<Frames> {
        let place = |reloc: &Reloc| match reloc.target {
            RelocTarget::Section(section) => Some(Place { section, offset: reloc.addend as u64, size: 0 }),
            _ => None,
        };
        let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let mut frames = Frames { readers: Readers::Unwinder, ..Frames::new() };
        let mut personalities = FxHashMap::default();
        let mut relocs = relocs.iter().peekable();
        let mut start = 0;
        while start < bytes.len() {
            let end = start + 4 + word(start)?;
            let mut next_place = || relocs.next_if(|reloc| reloc.offset < end as u64).and_then(place);
            if let back @ 1.. = word(start + 4)? {
                let text = Place { size: word(start + 12)? as u64, ..next_place()? };
                let handling = match *personalities.get(&(start + 4).checked_sub(back)?)? {
                    Some(slot) => Some([slot, next_place()?]),
                    None => None,
                };
                let first = frames.programs.len();
                frames.programs.extend(bytes.get(start + 17 + usize::from(*bytes.get(start + 16)?)..end)?);
                frames.entries.push(Frame {
                    text,
                    handling,
                    personality: None,
                    program: first..frames.programs.len(),
                });
            } else {
                personalities.insert(start, next_place());
            }
            start = end;
        }
        Some(frames)
    }
}
