//! The note that tells the linker which protections all of an object's code has.

use mirlin_mir::{Error, Result, SymbolTable};
use mirlin_target::Target;
use object::elf;

pub(crate) const SECTION: &str = ".note.gnu.property";

/// `None` if the module asks for none. Fails if it asks for one that the target lacks.
pub(crate) fn note(target: &Target, symbols: &SymbolTable) -> Result<Option<Vec<u8>>> {
    let (property, known) = target.elf.hardening;
    let mut bits = 0;
    for hardening in &symbols.hardening {
        let row = known.iter().find(|row| row.0 == *hardening);
        let missing =
            || Error::unsupported(format!("{} does not have '{}'", target.isa.triple, hardening.name()));
        bits |= row.ok_or_else(missing)?.1;
    }
    // The sizes of the owner's name and of the rest, and then one property, padded to 8 bytes. Both targets are little-endian.
    let words = [4, 16, elf::NT_GNU_PROPERTY_TYPE_0.0, u32::from_le_bytes(*b"GNU\0"), property, 4, bits, 0];
    Ok((bits != 0).then(|| words.into_iter().flat_map(u32::to_le_bytes).collect()))
}
