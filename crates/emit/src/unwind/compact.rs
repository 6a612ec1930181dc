//! Compact unwind information: for each function on macOS, one word that describes its frame wherever it calls.

use super::Directive;
use crate::image::{Place, Reloc, RelocTarget, Section};
use mirlin_mir::{Cfi, Symbol};
use mirlin_target::mach_o::BodyFrame;
use mirlin_target::{FixupKind, Target};

const HAS_TABLE: u32 = 1 << 30;

#[derive(Clone)]
pub(crate) struct Entry {
    pub text: Place,
    pub word: u32,
    /// The personality function, and its table.
    pub handling: Option<(Symbol, Place)>,
}

/// The frame that some directives describe. `None` if they say anything else.
pub(crate) fn body_frame(target: &Target, directives: &[(u32, Directive)]) -> Option<BodyFrame> {
    let abi = target.abi;
    let mut frame =
        BodyFrame { base: abi.stack_pointer, depth: abi.entry_frame_size, saved: Default::default() };
    // A prologue only deepens the frame, until it sets a frame pointer. An epilogue only undoes that.
    for &(_, directive) in directives {
        match directive {
            Directive::Cfi(Cfi::DefCfa(reg, depth)) if reg == abi.frame_pointer => {
                (frame.base, frame.depth) = (reg, depth)
            }
            Directive::Cfi(Cfi::DefCfa(reg, depth)) if reg == frame.base => {
                frame.depth = frame.depth.max(depth)
            }
            Directive::Cfi(Cfi::DefCfa(reg, _)) if reg == abi.stack_pointer => {}
            Directive::Cfi(Cfi::Offset(reg, offset)) if !frame.saved.contains(&(reg, offset)) => {
                frame.saved.push((reg, offset))
            }
            Directive::Cfi(Cfi::Offset(..)) | Directive::Reloaded(_) => {}
            _ => return None,
        }
    }
    frame.saved.sort_unstable_by_key(|saved| -saved.1);
    Some(frame)
}

pub(crate) fn write(entries: &[Entry], section: &mut Section) {
    for &Entry { text, word, handling } in entries {
        let start = section.size();
        let mut refer = |offset: u64, target: RelocTarget, addend: u64| {
            section.relocs.push(Reloc {
                offset: start + offset,
                kind: FixupKind::Absolute(8),
                target,
                addend: addend as i64,
            });
        };
        refer(0, RelocTarget::Section(text.section), text.offset);
        if let Some((personality, table)) = handling {
            refer(16, RelocTarget::Symbol(personality), 0);
            refer(24, RelocTarget::Section(table.section), table.offset);
        }
        let word = if handling.is_some() { word | HAS_TABLE } else { word };
        section.bytes.push([0, 0, text.size as u32, word, 0, 0, 0, 0].map(u32::to_le_bytes).as_flattened());
    }
}
