//! Relocations as an object file lists them.

use crate::image::Section;
use mirlin_mir::{Error, Result, SparseBytes};
use mirlin_target::Target;
use mirlin_target::fixups::Site;
use object::write::elf::Rel;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// The bytes of a section, with the addends of `relocs`, which are its own in order, in them if the target keeps them there.
pub(crate) fn with_addends<'a>(
    target: &Target,
    section: &'a Section,
    relocs: &[Rel],
) -> Result<Cow<'a, SparseBytes>> {
    let mut bytes = Cow::Borrowed(&section.bytes);
    if target.elf.implicit_addends {
        for (own, listed) in section.relocs.iter().zip(relocs) {
            let field = bytes.to_mut().stored_mut(own.offset);
            target.fill(own.kind, field, Site { place: 0, value: listed.r_addend as u64 })?;
        }
    }
    Ok(bytes)
}

/// Puts each relocation that has only the high half of its addend directly before one that has the low half of the
/// same. A linker takes the next that it finds, and says nothing if that is the wrong one.
pub(crate) fn pair_halves(target: &Target, relocs: Vec<Rel>, first_global: u32) -> Result<Vec<Rel>> {
    let low_half = |reloc: &Rel| (target.elf.low_half)(reloc.r_type, reloc.r_sym < first_global);
    if relocs.iter().all(|reloc| low_half(reloc).is_none()) {
        return Ok(relocs);
    }
    let mut alike = FxHashMap::<_, Vec<usize>>::default();
    for (index, reloc) in relocs.iter().enumerate().rev() {
        alike.entry((reloc.r_type, reloc.r_sym, reloc.r_addend)).or_default().push(index);
    }
    let mut order = Vec::with_capacity(relocs.len());
    for (index, reloc) in relocs.iter().enumerate() {
        let Some(kind) = low_half(reloc) else {
            order.push((index, true, index));
            continue;
        };
        let partners = alike.get_mut(&(kind, reloc.r_sym, reloc.r_addend));
        let partners =
            partners.ok_or_else(|| Error::new("the high half of an address is used without its low half"))?;
        // Where code was merged, the last low half serves several high ones.
        order.push((partners[partners.len() - 1], false, index));
        partners.truncate((partners.len() - 1).max(1));
    }
    order.sort_unstable();
    Ok(order.into_iter().map(|(_, _, index)| relocs[index].clone()).collect())
}
