//! The symbol table. The linker cuts each section at its symbols into *atoms*, which it moves and drops one by one. So every
//! reference names the atom that it leads into, and a symbol within a definition must say that it is no new one.

use crate::image::{Image, Place, RelocTarget};
use crate::object_file::check_kind;
use cranelift_entity::SecondaryMap;
use mirlin_mir::{Error, Linkage, Result, Symbol, SymbolData, SymbolKind, SymbolTable, Visibility};
use object::macho::*;
use object::write::macho::Nlist;
use std::io::Write;

/// A common symbol has four bits for the logarithm.
const MAX_COMMON_ALIGN: u64 = 1 << 15;

#[derive(Default)]
pub(super) struct Symbols {
    /// The local ones, the other definitions, and then the rest. The last two parts are in the order of their names.
    pub entries: Vec<Nlist>,
    pub locals: u32,
    pub definitions: u32,
    pub strings: Vec<u8>,
    pub indices: SecondaryMap<Symbol, Option<u32>>,
    /// By section: the offset and the entry of each atom, in order.
    atoms: Vec<Vec<(u64, u32)>>,
}

/// What stands at a place: a symbol, or an anchor.
#[derive(Clone, Copy)]
struct Mark {
    place: Place,
    symbol: Option<Symbol>,
    begins_atom: bool,
}

/// All that needs an entry, in the order of the places.
fn marks(image: &Image, symbols: &SymbolTable) -> Vec<Mark> {
    let mark = |place: Place, symbol: Option<Symbol>| Mark { place, symbol, begins_atom: true };
    let placed = image.places.iter().filter_map(|(symbol, place)| Some(mark((*place)?, Some(symbol))));
    let is_listed = |mark: &Mark| mark.symbol.is_some_and(|symbol| symbols[symbol].kind != SymbolKind::Label);
    let mut marks: Vec<_> =
        placed.filter(is_listed).chain(image.anchors.iter().map(|&place| mark(place, None))).collect();
    let mut has_start = vec![false; image.sections.len()];
    for mark in &marks {
        has_start[mark.place.section] |= mark.place.offset == 0;
    }
    let bare = image
        .sections
        .iter()
        .enumerate()
        .filter(|(index, section)| !has_start[*index] && section.key.role.is_allocated());
    marks.extend(bare.map(|(section, _)| mark(Place { section, offset: 0, size: 0 }, None)));
    // Of several names for one atom, the linker can replace a weak one.
    let is_weak = |mark: &Mark| mark.symbol.is_some_and(|symbol| symbols[symbol].linkage == Linkage::Weak);
    marks.sort_by_key(|mark| (mark.place.section, mark.place.offset, !mark.place.size, is_weak(mark)));
    let mut atom = Place { section: usize::MAX, ..Place::default() };
    for mark in &mut marks {
        let has_prefix = mark.symbol.is_some_and(|symbol| !symbols[symbol].prefix.is_empty());
        let is_within = mark.place.offset > atom.offset && mark.place.offset < atom.offset + atom.size;
        if mark.place.section == atom.section && (is_within || has_prefix) {
            mark.begins_atom = false;
            atom.size = atom.size.max(mark.place.offset + mark.place.size - atom.offset);
        } else if (mark.place.section, mark.place.offset) != (atom.section, atom.offset) {
            atom = mark.place;
        }
    }
    marks.retain(|mark| {
        mark.begins_atom || mark.symbol.is_some_and(|symbol| symbols[symbol].linkage != Linkage::Private)
    });
    marks
}

impl Symbols {
    /// `numbers` and `addresses` are those of the sections.
    pub fn new(image: &Image, symbols: &SymbolTable, numbers: &[u8], addresses: &[u64]) -> Result<Symbols> {
        let system = image.target.isa.system;
        let name =
            |symbol: Symbol| system.linker_name(&symbols[symbol].name).into_iter().flat_map(str::bytes);
        let marks = marks(image, symbols);
        let global =
            |index: &usize| marks[*index].symbol.filter(|&symbol| !symbols[symbol].is_module_local());
        let (mut order, mut globals): (Vec<_>, Vec<_>) =
            (0..marks.len()).partition(|index| global(index).is_none());
        let named = |index: &usize| global(index).into_iter().flat_map(name);
        globals.sort_by_cached_key(|index| named(index).collect::<Vec<_>>());
        let mut table = Symbols {
            locals: order.len() as u32,
            definitions: globals.len() as u32,
            strings: vec![0],
            ..Symbols::default()
        };
        order.extend(&globals);

        let mut entry_of = vec![0; marks.len()];
        for index in order {
            let Mark { place, symbol, begins_atom } = marks[index];
            let mut entry = table.describe(symbol.map(|symbol| &symbols[symbol]), image)?;
            entry.n_type.0 |= N_SECT.0;
            entry.n_desc.0 |= if begins_atom { 0 } else { N_ALT_ENTRY.0 };
            (entry.n_sect, entry.n_value) = (numbers[place.section], addresses[place.section] + place.offset);
            entry_of[index] = table.push(symbol, entry);
        }
        table.atoms.resize(image.sections.len(), Vec::new());
        for (mark, entry) in marks.iter().zip(entry_of).filter(|(mark, _)| mark.begins_atom) {
            let atoms = &mut table.atoms[mark.place.section];
            atoms.extend(
                atoms
                    .last()
                    .is_none_or(|last| last.0 < mark.place.offset)
                    .then_some((mark.place.offset, entry)),
            );
        }

        let relocated = image.sections.iter().flat_map(|section| &section.relocs).filter_map(|reloc| {
            match reloc.target {
                RelocTarget::Symbol(symbol) => Some(symbol),
                _ => None,
            }
        });
        let common = image.commons.iter().filter_map(|(symbol, common)| common.map(|_| symbol));
        let mut is_seen = SecondaryMap::<Symbol, bool>::new();
        let mut others: Vec<_> = (common
            .chain(relocated)
            .chain(image.differences.iter().map(|difference| difference.symbol)))
        .filter(|&symbol| image.places[symbol].is_none() && !std::mem::replace(&mut is_seen[symbol], true))
        .collect();
        others.sort_by_cached_key(|&symbol| name(symbol).collect::<Vec<_>>());
        // A symbol that asks for no prefix may be spelled as another is.
        let mut last = None;
        for symbol in others {
            let defined = globals.binary_search_by(|index| named(index).cmp(name(symbol))).ok();
            let namesake = last
                .replace(symbol)
                .filter(|&last| name(last).eq(name(symbol)))
                .and_then(|last| table.indices[last]);
            if let Some(index) = defined.map(|index| table.locals + index as u32).or(namesake) {
                table.indices[symbol] = Some(index);
                continue;
            }
            let mut entry = table.describe(Some(&symbols[symbol]), image)?;
            entry.n_type = N_EXT;
            entry.n_desc =
                SymbolDesc(if symbols[symbol].linkage == Linkage::Weak { N_WEAK_REF.0 } else { 0 });
            if let Some((size, align)) = image.commons[symbol] {
                if align > MAX_COMMON_ALIGN {
                    return Err(crate::module::in_data(
                        &symbols[symbol],
                        "Mach-O aligns common data to 32 KiB at most",
                    ));
                }
                entry.n_type.0 |= if symbols[symbol].visibility == Visibility::Hidden { N_PEXT.0 } else { 0 };
                (entry.n_value, entry.n_desc) = (size, SymbolDesc((align.ilog2() as u16) << 8));
            }
            table.push(Some(symbol), entry);
        }
        table.strings.resize(table.strings.len().next_multiple_of(8), 0);
        Ok(table)
    }

    /// An entry with its name, and the flags of a definition. A linker leaves out the names that begin with `l`.
    fn describe(&mut self, data: Option<&SymbolData>, image: &Image) -> Result<Nlist> {
        let mut entry = Nlist {
            n_strx: self.strings.len() as u32,
            n_type: SymbolFlags(0),
            n_sect: 0,
            n_desc: SymbolDesc(0),
            n_value: 0,
        };
        let Some(data) = data else {
            let _ = write!(self.strings, "ltmp{}\0", self.entries.len());
            return Ok(entry);
        };
        check_kind(data)?;
        let [prefix, name] = image.target.isa.system.linker_name(&data.name);
        for part in [if data.linkage == Linkage::Private { "l" } else { "" }, prefix, name, "\0"] {
            self.strings.extend(part.as_bytes());
        }
        if !data.is_module_local() {
            entry.n_type.0 = N_EXT.0 | if data.visibility == Visibility::Hidden { N_PEXT.0 } else { 0 };
        }
        if data.linkage == Linkage::Weak || data.comdat.is_some() && !data.is_module_local() {
            entry.n_desc.0 |= N_WEAK_DEF.0;
        }
        if data.retained || data.associated.is_some() {
            entry.n_desc.0 |= N_NO_DEAD_STRIP.0;
        }
        Ok(entry)
    }

    fn push(&mut self, symbol: Option<Symbol>, entry: Nlist) -> u32 {
        let index = self.entries.len() as u32;
        self.entries.push(entry);
        if let Some(symbol) = symbol {
            self.indices[symbol] = Some(index);
        }
        index
    }

    /// The entry of the atom that a place is in, and the distance from the start of that.
    pub fn atom(&self, section: usize, offset: i64) -> Result<(u32, i64)> {
        let atoms = &self.atoms[section];
        let atom = atoms.get(atoms.partition_point(|atom| atom.0 as i64 <= offset).saturating_sub(1));
        let &(start, entry) =
            atom.ok_or_else(|| Error::unsupported("a section that is loaded refers to one that is not"))?;
        Ok((entry, offset - start as i64))
    }
}
