//! Where each section of an image goes: in cells of the pool, or in one mapping of the module's own.

use crate::memory::{Pages, page_size};
use crate::os::Pooled;
use mirlin_emit::{Image, Role, Section};
use mirlin_mir::Result;
use smallvec::SmallVec;
use std::ops::Range;

pub(crate) const JUMP_SIZE: u64 = 16;
pub(crate) const SLOT_SIZE: u64 = size_of::<usize>() as u64;
/// Up to this many bytes of constants lie with the code, which saves a cell and a write.
const FEW_CONSTANTS: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Code,
    Constants,
    Variables,
}

/// Bytes that stay together, and have the same rights.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub kind: Kind,
    pub size: u64,
    pub align: u64,
    pub address: u64,
    /// Where it is while it is relocated: in the module's pages, or in a buffer.
    pub staged: usize,
}

/// A place in a piece.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spot {
    pub piece: usize,
    offset: u64,
}

pub(crate) enum Memory {
    Pooled(Pooled),
    Own(Pages),
}

#[derive(Default)]
pub(crate) struct Layout {
    pub pieces: SmallVec<[Piece; 2]>,
    /// For each section that is loaded.
    pub sections: SmallVec<[Option<Spot>; 4]>,
    /// The image's table of addresses, and a jump through each.
    pub slots: Spot,
    pub jumps: Spot,
}

/// One that is not allocated, such as DWARF, is for the debugger alone, which relocates it itself. An object marks a
/// section as writable if it must be relocated, but here it stays so only if it holds a variable.
fn kind(section: &Section) -> Option<Kind> {
    match section.key.role {
        role if !role.is_allocated() => None,
        Role::Text => Some(Kind::Code),
        role if role != Role::ReadOnly && section.holds_variable => Some(Kind::Variables),
        _ => Some(Kind::Constants),
    }
}

impl Piece {
    /// The offsets of its pages, in a module that has its own.
    pub fn pages(&self) -> Range<u64> {
        let start = self.staged as u64;
        start..(start + self.size).next_multiple_of(page_size())
    }
}

impl Layout {
    /// `indirect` symbols have a slot and a jump.
    pub fn new(image: &Image, indirect: u64, may_pool: bool) -> Result<(Layout, Memory)> {
        if may_pool && let Some((layout, pooled)) = Pooled::new(image, indirect) {
            return Ok((layout, Memory::Pooled(pooled)));
        }
        let mut layout = Layout::arrange(image, indirect, false);
        let page = page_size();
        let align = layout.pieces.iter().map(|piece| piece.align).fold(page, u64::max);
        let mut end = 0;
        for piece in &mut layout.pieces {
            piece.address = u64::next_multiple_of(end, piece.align.max(page));
            end = (piece.address + piece.size).next_multiple_of(page);
        }
        let has_code = layout.pieces.iter().any(|piece| piece.kind == Kind::Code);
        let size = end + align - page;
        let mut pages = if has_code { Pages::for_code(size) } else { Pages::new(size) }?;
        for piece in &mut layout.pieces {
            piece.address += pages.address().next_multiple_of(align);
            piece.staged = (piece.address - pages.address()) as usize;
            if piece.kind == Kind::Code {
                pages.open_code(piece.pages())?;
            }
        }
        Ok((layout, Memory::Own(pages)))
    }

    /// Code and jumps, then constants and slots, then variables. If `parted`, each section of code is a piece.
    pub fn arrange(image: &Image, indirect: u64, parted: bool) -> Layout {
        let mut layout =
            Layout { sections: SmallVec::from_elem(None, image.sections.len()), ..Layout::default() };
        let constants = image.sections.iter().filter(|section| kind(section) == Some(Kind::Constants));
        let are_few = constants.map(|section| section.size() + section.align).sum::<u64>() <= FEW_CONSTANTS;
        for wanted in [Kind::Code, Kind::Constants, Kind::Variables] {
            let shared = match wanted {
                Kind::Constants if are_few && !layout.pieces.is_empty() => Kind::Code,
                _ => wanted,
            };
            for (index, section) in image.sections.iter().enumerate() {
                if kind(section) == Some(wanted) {
                    let is_apart = parted && wanted == Kind::Code;
                    layout.sections[index] =
                        Some(layout.add(shared, is_apart, section.size(), section.align));
                }
            }
            match wanted {
                _ if indirect == 0 => {}
                Kind::Code => layout.jumps = layout.add(shared, false, JUMP_SIZE * indirect, JUMP_SIZE),
                Kind::Constants => layout.slots = layout.add(shared, false, SLOT_SIZE * indirect, SLOT_SIZE),
                _ => {}
            }
        }
        layout
    }

    fn add(&mut self, kind: Kind, is_apart: bool, size: u64, align: u64) -> Spot {
        if is_apart || self.pieces.last().is_none_or(|last| last.kind != kind) {
            self.pieces.push(Piece { kind, size: 0, align: 1, address: 0, staged: 0 });
        }
        let piece = self.pieces.len() - 1;
        let last = &mut self.pieces[piece];
        let offset = last.size.next_multiple_of(align);
        last.size = offset + size;
        last.align = last.align.max(align);
        Spot { piece, offset }
    }

    /// What Windows' tables count from. Only a module that has pages of its own has those.
    pub fn base(&self) -> u64 {
        self.pieces.first().map_or(0, |piece| piece.address)
    }

    pub fn address(&self, spot: Spot) -> u64 {
        self.pieces[spot.piece].address + spot.offset
    }

    pub fn staged(&self, spot: Spot) -> usize {
        self.pieces[spot.piece].staged + spot.offset as usize
    }

    /// Zero if it is not loaded.
    pub fn section_address(&self, section: usize) -> u64 {
        self.sections[section].map_or(0, |spot| self.address(spot))
    }

    #[cfg(unix)]
    pub fn code(&self, text: mirlin_emit::Place) -> Range<u64> {
        let start = self.section_address(text.section) + text.offset;
        start..start + text.size
    }
}
