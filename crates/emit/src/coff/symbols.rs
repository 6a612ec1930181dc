//! The symbol table. Each section has a symbol, and the one that names its comdat must be the next in that section.

use crate::image::{Image, RelocTarget};
use crate::object_file::check_kind;
use crate::sections::Selection;
use cranelift_entity::SecondaryMap;
use mirlin_mir::{Error, Linkage, Result, Symbol, SymbolData, SymbolKind, SymbolTable};
use mirlin_target::Reach;
use object::pe::*;
use rustc_hash::FxHashMap;

const UNDEFINED: i32 = 0;
const ABSOLUTE: i32 = -1;
const FUNCTION: u16 = 0x20;

#[derive(Default)]
pub(super) struct Symbols {
    /// Whether the file has the form whose numbers of sections are 32 bits.
    is_big: bool,
    pub records: Vec<u8>,
    pub count: u32,
    /// It begins with its size.
    pub strings: Vec<u8>,
    pub of_sections: Vec<u32>,
    pub indices: SecondaryMap<Symbol, Option<u32>>,
    /// The slot in the import table for each symbol that is reached through one.
    pub imports: SecondaryMap<Symbol, Option<u32>>,
}

impl Symbols {
    pub fn new(is_big: bool) -> Symbols {
        Symbols { is_big, strings: vec![0; 4], ..Symbols::default() }
    }

    /// The offset of a new string.
    pub fn string(&mut self, text: &str) -> u32 {
        let offset = self.strings.len() as u32;
        self.strings.extend(text.bytes().chain([0]));
        offset
    }

    fn end_record(&mut self) {
        self.count += 1;
        self.records.resize(self.count as usize * if self.is_big { 20 } else { 18 }, 0);
    }

    /// `more` is the record that goes with it, if that is not empty.
    fn push(
        &mut self,
        name: &str,
        (section, value): (i32, u64),
        kind: u16,
        class: SymbolClass,
        more: &[u8],
    ) -> u32 {
        let index = self.count;
        let mut field = [0; 8];
        match field.get_mut(..name.len()) {
            Some(short) => short.copy_from_slice(name.as_bytes()),
            None => field[4..].copy_from_slice(&self.string(name).to_le_bytes()),
        }
        let section = &section.to_le_bytes()[..if self.is_big { 4 } else { 2 }];
        for part in [
            &field,
            &(value as u32).to_le_bytes()[..],
            section,
            &kind.to_le_bytes(),
            &[class.0, u8::from(!more.is_empty())],
        ] {
            self.records.extend_from_slice(part);
        }
        self.end_record();
        if !more.is_empty() {
            self.records.extend_from_slice(more);
            self.end_record();
        }
        index
    }

    pub fn add_all(&mut self, image: &Image, symbols: &SymbolTable) -> Result<()> {
        let leader = |name: &str| symbols.find(name).and_then(|symbol| Some((symbol, image.places[symbol]?)));
        let mut leaders = FxHashMap::default();
        for (index, section) in image.sections.iter().enumerate() {
            let key = &section.key;
            let mut followed = 0;
            if let Some(name) = key.comdat.as_deref().filter(|_| key.selection != Selection::ByName) {
                let is_right = |&(_, place): &(Symbol, crate::Place)| {
                    (place.section == index) != (key.selection == Selection::Associative)
                };
                let (symbol, place) = leader(name).filter(is_right).ok_or_else(|| {
                    Error::symbol(format!(
                        "the comdat of section '{}' needs a definition of '{name}'",
                        key.name
                    ))
                })?;
                followed = if key.selection == Selection::Associative { place.section as u32 + 1 } else { 0 };
                leaders.extend((followed == 0).then_some((index, symbol)));
            }
            let selection = match key.selection {
                _ if key.comdat.is_none() => 0,
                Selection::Any | Selection::ByName => IMAGE_COMDAT_SELECT_ANY.0,
                Selection::Unique => IMAGE_COMDAT_SELECT_NODUPLICATES.0,
                Selection::Associative => IMAGE_COMDAT_SELECT_ASSOCIATIVE.0,
            };
            // Its size, its relocations, no checksum, and the two halves of the section that it follows around its selection.
            let relocations = section.relocs.len().min(u16::MAX.into()) as u32;
            let more = [
                section.size() as u32,
                relocations,
                0,
                followed & 0xffff | u32::from(selection) << 16,
                followed >> 16,
            ];
            let own = self.push(
                &key.name,
                (index as i32 + 1, 0),
                0,
                IMAGE_SYM_CLASS_STATIC,
                &more.map(u32::to_le_bytes).as_flattened()[..18],
            );
            self.of_sections.push(own);
            if let Some(&symbol) = leaders.get(&index) {
                self.add(image, symbol, &symbols[symbol], "")?;
            }
        }

        let mut is_used = SecondaryMap::<Symbol, bool>::new();
        for reloc in image.sections.iter().flat_map(|section| &section.relocs) {
            match reloc.target {
                RelocTarget::Symbol(symbol) if image.target.reach(reloc.kind) != Reach::Got => {
                    is_used[symbol] = true
                }
                RelocTarget::Symbol(symbol) if self.imports[symbol].is_none() => {
                    let name = format!("__imp_{}", symbols[symbol].name);
                    self.imports[symbol] =
                        Some(self.push(&name, (UNDEFINED, 0), 0, IMAGE_SYM_CLASS_EXTERNAL, &[]));
                }
                _ => {}
            }
        }
        // The names of defaults must differ from those in other objects, so they end with a name that only this one defines.
        let is_sole = |&(symbol, data): &(Symbol, &SymbolData)| {
            data.linkage == Linkage::External
                && image.places[symbol]
                    .is_some_and(|place| image.sections[place.section].key.comdat.is_none())
        };
        let unique = symbols.declared().find(is_sole).map_or("", |(_, data)| &data.name);
        for (symbol, data) in symbols.iter() {
            let is_present =
                is_used[symbol] || image.places[symbol].is_some() || image.commons[symbol].is_some();
            if is_present && data.linkage != Linkage::Private && self.indices[symbol].is_none() {
                self.add(image, symbol, data, unique)?;
            }
        }
        let size = self.strings.len() as u32;
        self.strings[..4].copy_from_slice(&size.to_le_bytes());
        Ok(())
    }

    fn add(&mut self, image: &Image, symbol: Symbol, data: &SymbolData, unique: &str) -> Result<()> {
        check_kind(data)?;
        let place = image.places[symbol];
        let kind = if data.kind == SymbolKind::Function { FUNCTION } else { 0 };
        let class = if data.is_module_local() { IMAGE_SYM_CLASS_STATIC } else { IMAGE_SYM_CLASS_EXTERNAL };
        let at = place.map(|place| (place.section as i32 + 1, place.offset));
        let has_comdat = place.is_some_and(|place| image.sections[place.section].key.comdat.is_some());
        let index = if data.linkage == Linkage::Weak && !has_comdat {
            // A weak symbol is an undefined one that has a default.
            let default = self.push(
                &format!(".weak.{}.default.{unique}", data.name),
                at.unwrap_or((ABSOLUTE, 0)),
                kind,
                class,
                &[],
            );
            let more = [default, IMAGE_WEAK_EXTERN_SEARCH_ALIAS.0].map(u32::to_le_bytes);
            self.push(&data.name, (UNDEFINED, 0), kind, IMAGE_SYM_CLASS_WEAK_EXTERNAL, more.as_flattened())
        } else {
            let size = image.commons[symbol].map_or(0, |common| common.0);
            if size > u32::MAX.into() {
                return Err(crate::module::in_data(data, "COFF has no data of 4 GiB or more"));
            }
            self.push(&data.name, at.unwrap_or((UNDEFINED, size)), kind, class, &[])
        };
        self.indices[symbol] = Some(index);
        Ok(())
    }
}
