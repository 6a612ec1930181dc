//! An image in the pool: a cell for each of its pieces.

use super::pool::{Cells, Contents, Request};
use super::slots;
use crate::layout::{Layout, Piece};
use crate::load::Plan;
use crate::os::unix::frames::{self, Description};
use mirlin_emit::{Frame, Image};
use mirlin_mir::Result;
use smallvec::SmallVec;

/// Cells that are not yet filled.
pub(crate) struct Pooled {
    cells: Cells,
    order: FrameOrder,
}

/// The frames, by number, in the order of the pieces and of the code in those.
struct FrameOrder(SmallVec<[usize; 2]>);

impl FrameOrder {
    fn new(image: &Image) -> FrameOrder {
        let mut frames = SmallVec::from_iter(0..image.frames.entries.len());
        frames.sort_by_key(|&frame: &usize| image.frames.entries[frame].text.section);
        FrameOrder(frames)
    }

    fn of(&self, image: &Image, layout: &Layout, piece: usize) -> &[usize] {
        let piece_of =
            |frame: usize| layout.sections[image.frames.entries[frame].text.section].map(|spot| spot.piece);
        let rest = &self.0[self.0.partition_point(|&frame| piece_of(frame) < Some(piece))..];
        &rest[..rest.partition_point(|&frame| piece_of(frame) == Some(piece))]
    }

    /// Appends the one program for all the code of a piece. Returns a frame there that has landing pads.
    fn describe<'a>(
        &self,
        image: &'a Image,
        layout: &Layout,
        piece: usize,
        program: &mut Vec<u8>,
    ) -> Option<&'a Frame> {
        let mut frames = self.of(image, layout, piece).iter().map(|&frame| &image.frames.entries[frame]);
        let functions = frames.clone().map(|frame| (layout.code(frame.text), image.frames.program(frame)));
        program.reserve(64);
        slots::join(&image.target, layout.pieces[piece].address, functions, program);
        frames.find(|frame| frame.handling.is_some())
    }
}

impl Pooled {
    pub fn new(image: &Image, indirect: u64) -> Option<(Layout, Pooled)> {
        let mut layout = Layout::arrange(image, indirect, true);
        let order = FrameOrder::new(image);
        let mut requests = SmallVec::<[Request; 2]>::new();
        let mut program = Vec::new();
        for (index, &Piece { kind, size, align, .. }) in layout.pieces.iter().enumerate() {
            program.clear();
            let handled = order.describe(image, &layout, index, &mut program);
            // The table of a function that has landing pads counts from the start of the cell.
            if handled
                .is_some_and(|frame| order.of(image, &layout, index).len() > 1 || frame.text.offset != 0)
            {
                return None;
            }
            requests.push(Request {
                kind,
                is_handled: handled.is_some(),
                size,
                align,
                program: program.len(),
            });
        }
        let (cells, addresses) = Cells::new(&requests, &image.target)?;
        let mut staged = 0;
        for (piece, address) in layout.pieces.iter_mut().zip(addresses) {
            piece.address = address;
            piece.staged = staged;
            staged += piece.size as usize;
        }
        Some((layout, Pooled { cells, order }))
    }

    pub fn fill(self, plan: &Plan<'_>, staged: &[u8]) -> Result<Cells> {
        let Plan { image, layout, .. } = plan;
        let mut programs = Vec::new();
        let describe = |piece| {
            let start = programs.len();
            let handled = self.order.describe(image, layout, piece, &mut programs);
            (start..programs.len(), handled.and_then(|frame| frames::handling(plan, frame, staged)))
        };
        let described: SmallVec<[_; 2]> = (0..layout.pieces.len()).map(describe).collect();
        self.cells.fill(layout.pieces.iter().zip(described).map(|(piece, (program, handling))| {
            Contents {
                bytes: &staged[piece.staged..][..piece.size as usize],
                frames: Description { program: &programs[program], handling },
            }
        }))?;
        Ok(self.cells)
    }
}
