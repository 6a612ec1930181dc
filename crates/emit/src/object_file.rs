//! A finished image as an object file, in its target's format.

use crate::image::Image;
use mirlin_mir::{Error, Result, SparseBytes, SymbolData, SymbolKind, SymbolTable};
use mirlin_target::ObjectFormat;
use object::write::WritableBuffer;

pub fn write_object(image: &Image, symbols: &SymbolTable) -> Result<SparseBytes> {
    let write = match image.target.format {
        ObjectFormat::Elf => return crate::elf::write_loaded_elf(image, symbols, &|_| 0),
        ObjectFormat::MachO => crate::mach_o::write,
        ObjectFormat::Coff => crate::coff::write,
    };
    check_names(image)?;
    let file = write(image, image.symbols.as_ref().unwrap_or(symbols))?;
    if file.size() > u32::MAX.into() {
        return Err(Error::limit("the object is larger than its format's limit of 4 GiB"));
    }
    Ok(file)
}

pub(crate) fn check_names(image: &Image) -> Result<()> {
    if image.sections.iter().any(|section| section.key.name.contains('\0')) {
        return Err(Error::new("a section's name cannot hold a NUL character"));
    }
    Ok(())
}

/// Fails for a definition that only ELF has.
pub(crate) fn check_kind(data: &SymbolData) -> Result<()> {
    if data.kind == SymbolKind::Indirect && data.defined {
        return Err(Error::unsupported(format!("the ifunc '{}' is not supported on this system", data.name)));
    }
    Ok(())
}

/// Appends bytes at `offset`, which is not before the end.
pub(crate) fn append_at(file: &mut SparseBytes, offset: u64, bytes: &SparseBytes) {
    for (start, run) in bytes.runs().chain([(bytes.size(), &[][..])]) {
        file.push_zeros(offset + start - file.size());
        file.push(run);
    }
}

/// Stores the low `size` bytes of a number in a field that is relocated, if they hold it.
pub(crate) fn store(bytes: &mut SparseBytes, offset: u64, size: u8, number: i64) -> Result<()> {
    if size < 8 && !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&number) {
        return Err(Error::unsupported(format!("the offset {number} from a symbol does not fit its field")));
    }
    bytes.stored_mut(offset)[..size.into()].copy_from_slice(&number.to_le_bytes()[..size.into()]);
    Ok(())
}

pub(crate) fn unrelocatable(section: &str, offset: u64) -> Error {
    Error::unsupported(format!(
        "this format has no relocation for the reference at offset {offset} of '{section}'"
    ))
}

#[derive(Default)]
pub(crate) struct File(pub SparseBytes);

impl WritableBuffer for File {
    fn reserve(&mut self, _: u64) -> Result<(), ()> {
        Ok(())
    }

    fn write_bytes(&mut self, bytes: &[u8]) {
        self.0.push(bytes);
    }

    fn write_zeros(&mut self, count: u64) {
        self.0.push_zeros(count);
    }
}
