//! Where each section of an image goes: in cells of the pool, or in one mapping of the module's own.

use crate::memory::{Pages, page_size};
use crate::pool::{Cells, Kind, Request};
use crate::unwind;
use mirlin_emit::{Frame, Image, Role, Section};
use mirlin_mir::Result;
use smallvec::SmallVec;
use std::ops::Range;

pub(crate) const JUMP_SIZE: u64 = 16;
pub(crate) const SLOT_SIZE: u64 = size_of::<usize>() as u64;
/// Up to this many bytes of constants lie with the code, which saves a cell and a write.
const FEW_CONSTANTS: u64 = 1024;

/// Bytes that stay together, and have the same rights.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub request: Request,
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
    Pooled(Cells),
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
    /// The frames, by number, in the order of the pieces and of the code in those.
    frames: SmallVec<[usize; 2]>,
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

impl Layout {
    /// `indirect` symbols have a slot and a jump.
    pub fn new(image: &Image, indirect: u64, may_pool: bool) -> Result<(Layout, Memory)> {
        if may_pool && let Some(pooled) = Layout::in_pool(image, indirect) {
            return Ok(pooled);
        }
        let mut layout = Layout::arrange(image, indirect, false);
        let page = page_size();
        let align = layout.pieces.iter().map(|piece| piece.request.align).fold(page, u64::max);
        let mut end = 0;
        for piece in &mut layout.pieces {
            piece.address = u64::next_multiple_of(end, piece.request.align.max(page));
            end = (piece.address + piece.request.size).next_multiple_of(page);
        }
        let pages = Pages::new(end + align - page)?;
        for piece in &mut layout.pieces {
            piece.address += pages.address().next_multiple_of(align);
            piece.staged = (piece.address - pages.address()) as usize;
        }
        Ok((layout, Memory::Own(pages)))
    }

    fn in_pool(image: &Image, indirect: u64) -> Option<(Layout, Memory)> {
        let mut layout = Layout::arrange(image, indirect, true);
        let mut requests = SmallVec::<[Request; 2]>::new();
        let mut program = Vec::new();
        for (index, piece) in layout.pieces.iter().enumerate() {
            let mut request = piece.request;
            program.clear();
            if let Some(frame) = layout.describe(image, index, &mut program) {
                // The table of a function that has landing pads counts from the start of the cell.
                if layout.frames_of(image, index).len() > 1 || frame.text.offset != 0 {
                    return None;
                }
                request.kind = Kind::HandledCode;
            }
            requests.push(Request { program: program.len(), ..request });
        }
        let (cells, addresses) = Cells::new(&requests, &image.target)?;
        let mut staged = 0;
        for (piece, address) in layout.pieces.iter_mut().zip(addresses) {
            piece.address = address;
            piece.staged = staged;
            staged += piece.request.size as usize;
        }
        Some((layout, Memory::Pooled(cells)))
    }

    /// Code and jumps, then constants and slots, then variables. If `parted`, each section of code is a piece.
    fn arrange(image: &Image, indirect: u64, parted: bool) -> Layout {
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
        layout.frames.extend(0..image.frames.entries.len());
        layout.frames.sort_by_key(|&frame| image.frames.entries[frame].text.section);
        layout
    }

    fn add(&mut self, kind: Kind, is_apart: bool, size: u64, align: u64) -> Spot {
        if is_apart || self.pieces.last().is_none_or(|last| last.request.kind != kind) {
            let request = Request { kind, size: 0, align: 1, program: 0 };
            self.pieces.push(Piece { request, address: 0, staged: 0 });
        }
        let piece = self.pieces.len() - 1;
        let request = &mut self.pieces[piece].request;
        let offset = request.size.next_multiple_of(align);
        request.size = offset + size;
        request.align = request.align.max(align);
        Spot { piece, offset }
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

    pub fn code(&self, frame: &Frame) -> Range<u64> {
        let start = self.section_address(frame.text.section) + frame.text.offset;
        start..start + frame.text.size
    }

    fn frames_of(&self, image: &Image, piece: usize) -> &[usize] {
        let piece_of =
            |frame: usize| self.sections[image.frames.entries[frame].text.section].map(|spot| spot.piece);
        let rest = &self.frames[self.frames.partition_point(|&frame| piece_of(frame) < Some(piece))..];
        &rest[..rest.partition_point(|&frame| piece_of(frame) == Some(piece))]
    }

    /// Appends the one program for all the code of a piece. Returns a frame there that has landing pads.
    pub fn describe<'a>(&self, image: &'a Image, piece: usize, program: &mut Vec<u8>) -> Option<&'a Frame> {
        let mut frames = self.frames_of(image, piece).iter().map(|&frame| &image.frames.entries[frame]);
        let functions = frames.clone().map(|frame| (self.code(frame), image.frames.program(frame)));
        program.reserve(64);
        unwind::join(&image.target, self.pieces[piece].address, functions, program);
        frames.find(|frame| frame.handling.is_some())
    }
}
