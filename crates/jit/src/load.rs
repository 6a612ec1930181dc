//! Layout and relocation. A module takes one mapping, so everything in it is within reach of a displacement.
//! What it does not define is reached through its own table of addresses, at any distance.

use crate::memory::{Pages, page_size};
use mirlin_emit::{Image, RelocTarget, SectionKind};
use mirlin_mir::*;
use mirlin_target::{Reach, Target};
use rustc_hash::FxHashMap;

const STUB_SIZE: u64 = 16;
const SLOT_SIZE: u64 = size_of::<usize>() as u64;

/// A module in memory. No page of it is both writable and executable.
pub struct Loaded {
    _pages: Pages,
    addresses: FxHashMap<String, u64>,
    /// In the order in which they run.
    pub(crate) constructors: Vec<u64>,
    /// In the reverse of that order.
    pub(crate) destructors: Vec<u64>,
}

/// Offsets in the mapping: code and stubs, then read-only data and the address table, then writable data.
struct Layout {
    sections: Vec<u64>,
    stubs: u64,
    slots: u64,
    /// The bounds of the three parts.
    bounds: [u64; 4],
    align: u64,
}

impl Layout {
    fn new(image: &Image, indirect: u64) -> Layout {
        let part_of = |kind: SectionKind| match kind {
            SectionKind::Text => 0,
            SectionKind::ReadOnly => 1,
            _ => 2,
        };
        let align = image.sections.iter().map(|section| section.align).fold(page_size(), u64::max);
        let (mut sections, mut tails, mut bounds) = (vec![0; image.sections.len()], [0; 3], [0; 4]);
        for (part, tail_size) in [STUB_SIZE * indirect, SLOT_SIZE * indirect, 0].into_iter().enumerate() {
            let mut end = bounds[part];
            for (section, offset) in image
                .sections
                .iter()
                .zip(&mut sections)
                .filter(|(section, _)| part_of(section.key.kind) == part)
            {
                *offset = u64::next_multiple_of(end, section.align);
                end = *offset + section.size;
            }
            tails[part] = end.next_multiple_of(STUB_SIZE);
            bounds[part + 1] = (tails[part] + tail_size).next_multiple_of(page_size());
        }
        Layout { sections, stubs: tails[0], slots: tails[1], bounds, align }
    }
}

impl Loaded {
    /// Loads a finished image. `resolve` gives the address of each symbol that it uses but does not define.
    pub fn new(image: &Image, module: &Module, resolve: &dyn Fn(&str) -> Option<u64>) -> Result<Loaded> {
        if Target::host()?.arch != image.target.arch {
            return Err(Error::new(format!(
                "code for {} cannot run in this process",
                image.target.isa.triple
            )));
        }
        let (machine, symbols) = (image.target.machine, &module.symbols);
        let mut indirect = FxHashMap::<Symbol, u64>::default();
        for reloc in image.sections.iter().flat_map(|section| &section.relocs) {
            let RelocTarget::Symbol(symbol) = reloc.target else { continue };
            if symbols[symbol].kind == SymbolKind::ThreadLocal {
                return Err(Error::new(format!(
                    "thread-local '{}' is not supported in the JIT yet",
                    symbols[symbol].name
                )));
            }
            if image.places[symbol].is_none() || machine.reach(reloc.kind) == Reach::Got {
                let next = indirect.len() as u64;
                indirect.entry(symbol).or_insert(next);
            }
        }

        let layout = Layout::new(image, indirect.len() as u64);
        let mut pages = Pages::new(layout.bounds[3] + layout.align - page_size())?;
        let base = pages.address().next_multiple_of(layout.align);
        let skipped = base - pages.address();
        let memory = &mut pages.bytes()[skipped as usize..];
        let defined = |symbol: Symbol| {
            image.places[symbol].map(|place| base + layout.sections[place.section] + place.offset)
        };

        let (mut resolved, mut missing) = (vec![0; indirect.len()], Vec::new());
        for (&symbol, &index) in &indirect {
            let data = &symbols[symbol];
            match defined(symbol).or_else(|| resolve(&data.name)) {
                Some(address) => resolved[index as usize] = address,
                None if data.linkage == Linkage::Weak => {}
                None => missing.push(format!("'{}'", data.name)),
            }
            let (stub, slot) = (layout.stubs + index * STUB_SIZE, layout.slots + index * SLOT_SIZE);
            memory[slot as usize..][..SLOT_SIZE as usize]
                .copy_from_slice(&(resolved[index as usize] as usize).to_ne_bytes());
            memory[stub as usize..][..STUB_SIZE as usize]
                .copy_from_slice(&machine.jump_stub(base + stub, base + slot)?);
        }
        if !missing.is_empty() {
            missing.sort();
            return Err(Error::new(format!("unresolved symbol(s): {}", missing.join(", "))));
        }

        let address_of =
            |symbol: Symbol| defined(symbol).unwrap_or_else(|| resolved[indirect[&symbol] as usize]);
        for (section, &start) in image.sections.iter().zip(&layout.sections) {
            memory[start as usize..][..section.bytes.len()].copy_from_slice(&section.bytes);
            for reloc in &section.relocs {
                let target = match (reloc.target, machine.reach(reloc.kind)) {
                    (RelocTarget::Section(index), _) => base + layout.sections[index],
                    (RelocTarget::Symbol(symbol), Reach::Got) => {
                        base + layout.slots + indirect[&symbol] * SLOT_SIZE
                    }
                    (RelocTarget::Symbol(symbol), Reach::Call) if defined(symbol).is_none() => {
                        base + layout.stubs + indirect[&symbol] * STUB_SIZE
                    }
                    (RelocTarget::Symbol(symbol), _) => address_of(symbol),
                };
                let field = start + reloc.offset;
                machine.relocate(
                    reloc.kind,
                    &mut memory[field as usize..],
                    base + field,
                    target.wrapping_add_signed(reloc.addend),
                )?;
            }
        }

        // The table of each kind is the linker's: sections in order of the priority in their names.
        let table = |kind: SectionKind| {
            let mut parts: Vec<_> = image
                .sections
                .iter()
                .zip(&layout.sections)
                .filter(|(section, _)| section.key.kind == kind)
                .collect();
            parts.sort_by_key(|(section, _)| {
                section.key.name.rsplit('.').next().and_then(|last| last.parse().ok()).unwrap_or(u32::MAX)
            });
            let entries = parts.into_iter().flat_map(|(section, &start)| {
                memory[start as usize..][..section.size as usize].as_chunks().0
            });
            entries.map(|&entry| usize::from_ne_bytes(entry) as u64).collect()
        };
        let (constructors, destructors) = (table(SectionKind::InitArray), table(SectionKind::FiniArray));
        let exported = symbols.iter().filter(|(_, data)| !data.is_module_local());
        let addresses =
            exported.filter_map(|(symbol, data)| defined(symbol).map(|at| (data.name.clone(), at))).collect();
        let [code, constants, data, _] = layout.bounds.map(|bound| bound + skipped);
        pages.protect(code..constants, true)?;
        pages.protect(constants..data, false)?;
        Ok(Loaded { _pages: pages, addresses, constructors, destructors })
    }

    /// Whether the module has code that must run when a program starts or ends.
    pub fn has_initializers(&self) -> bool {
        !self.constructors.is_empty() || !self.destructors.is_empty()
    }

    /// The address of something that the module defines, and does not keep to itself.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.addresses.get(name).map(|&address| std::ptr::with_exposed_provenance(address as usize))
    }
}
