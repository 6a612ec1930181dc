//! An object's thread-local data. Its code asks a dynamic loader for addresses, through a *descriptor* of two words.
//! Here those are a function of the host's, and the symbol's [`Variable`].

use crate::arch;
use crate::thread_local::Variable;
use crate::unit::{Template, ThreadLocals};
use mirlin_emit::{Image, Place, Reloc, RelocTarget, Role, Section, SectionKey};
use mirlin_mir::{Alias, Linkage, Result, SparseBytes, SymbolData, SymbolKind, SymbolTable};
use mirlin_target::FixupKind;
use rustc_hash::FxHashMap;

/// What x86-64's code calls with a descriptor.
pub(crate) const LOOK_UP: &str = "__tls_get_addr";

#[repr(C)]
pub(crate) struct Descriptor<'a> {
    _function: usize,
    variable: &'a Variable,
}

impl Descriptor<'_> {
    /// The variable's address in this thread.
    pub extern "C" fn address(&self) -> *mut u8 {
        self.variable.address()
    }
}

/// Gives each symbol that the code asks for a descriptor. The other models of access are left, and fail to be relocated.
pub(crate) fn add(image: &mut Image) {
    let target = image.target;
    let table = image.sections.len();
    let mut offsets = FxHashMap::default();
    let mut bytes = SparseBytes::default();
    let mut relocs = Vec::new();
    let mut redirect = |reloc: &mut Reloc| {
        let row = arch::DESCRIPTOR_RELOCATIONS.iter().find(|row| row.0 == target.elf.relocation(reloc.kind));
        let (Some(&(_, plain)), RelocTarget::Symbol(symbol)) = (row, reloc.target) else { return true };
        let Some(row) = target.elf.code.iter().position(|&kind| Some(kind) == plain) else { return false };
        reloc.target = RelocTarget::Section(table);
        reloc.kind = FixupKind::Code(row as u8);
        reloc.addend += *offsets.entry(symbol).or_insert_with(|| {
            let start = bytes.size();
            bytes.push([arch::thread_offset as *const () as u64, 0].map(u64::to_ne_bytes).as_flattened());
            relocs.push(Reloc {
                offset: start + 8,
                kind: FixupKind::Absolute(8),
                target: RelocTarget::Symbol(symbol),
                addend: 0,
            });
            start as i64
        });
        true
    };
    for section in image.sections.iter_mut().filter(|section| section.key.role == Role::Text) {
        section.relocs.retain_mut(&mut redirect);
    }
    let key = SectionKey::standard(&target, Role::Relocated);
    image.sections.push(Section { key, holds_variable: false, align: 8, bytes, relocs });
}

/// Each section of thread-local data is one object, and its symbols are places in that.
pub(crate) fn thread_locals(image: &mut Image, symbols: &mut SymbolTable) -> Result<ThreadLocals> {
    let all = symbols.declared().filter(|entry| entry.1.kind == SymbolKind::ThreadLocal).map(|entry| entry.0);
    let mut found = ThreadLocals { symbols: all.collect(), ..ThreadLocals::default() };
    let mut wholes = FxHashMap::default();
    for (index, section) in
        image.sections.iter().enumerate().filter(|section| section.1.key.role == Role::ThreadData)
    {
        let name = format!("mirlin.thread_local.{index}");
        let whole =
            SymbolData { name, kind: SymbolKind::Data, linkage: Linkage::Private, ..SymbolData::default() };
        let symbol = symbols.declare_as(whole)?;
        image.places[symbol] = Some(Place { section: index, offset: 0, size: section.size() });
        let is_zero = section.bytes.runs().next().is_none();
        found.templates.push(Template { symbol, size: section.size(), align: section.align, is_zero });
        wholes.insert(index, symbol);
    }
    for &symbol in &found.symbols {
        let alias = |place: Place| {
            Some(Alias { symbol, target: *wholes.get(&place.section)?, offset: place.offset as i64 })
        };
        found.aliases.extend(image.places[symbol].and_then(alias));
    }
    Ok(found)
}
