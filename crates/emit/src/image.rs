//! Encoded sections, the places of symbols, and relocations.

use crate::code;
use crate::debug::{Dwarf, Referent};
use crate::sections::{Chooser, SectionKey, SectionKind, SectionOptions, data_align, is_common};
use crate::tables::Record;
use crate::unwind::Frames;
use crate::unwind::exceptions::{self, Item, Mark};
use cranelift_entity::SecondaryMap;
use gimli::write::RelocationTarget;
use mirlin_mir::*;
use mirlin_target::{Code, Reach, RelocKind, Target};
use rustc_hash::FxHashMap;

/// A longer gap between functions ends in zeros.
const MAX_PADDING: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum RelocTarget {
    Symbol(Symbol),
    /// The start of a section, by index.
    Section(usize),
    /// One of [`Image::anchors`].
    Anchor(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Reloc {
    pub offset: u64,
    pub kind: RelocKind,
    pub target: RelocTarget,
    pub addend: i64,
}

pub struct Section {
    pub key: SectionKey,
    /// Where the section was loaded, for an object that describes it to a debugger. Otherwise zero.
    pub address: u64,
    pub align: u64,
    /// Each field that is relocated is stored.
    pub bytes: SparseBytes,
    pub relocs: Vec<Reloc>,
}

impl Section {
    pub fn size(&self) -> u64 {
        self.bytes.size()
    }
}

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub section: usize,
    pub offset: u64,
    pub size: u64,
}

/// A compiled module. Add each function, then call [`Image::finish`].
pub struct Image {
    pub target: &'static Target,
    pub sections: Vec<Section>,
    pub places: SecondaryMap<Symbol, Option<Place>>,
    /// The size and alignment of each symbol that the linker places.
    pub(crate) commons: SecondaryMap<Symbol, Option<(u64, u64)>>,
    /// The constants that the linker may move as it merges them. It needs a symbol for each, not an offset.
    pub anchors: Vec<Place>,
    anchors_by_value: FxHashMap<Vec<u8>, usize>,
    pub(crate) chooser: Chooser,
    by_key: FxHashMap<SectionKey, usize>,
    frames: Frames,
    slots: FxHashMap<Symbol, Place>,
    dwarf: Option<Dwarf>,
    code: Code,
}

impl Image {
    pub fn new(target: &'static Target, options: SectionOptions) -> Image {
        Image {
            target,
            sections: Vec::new(),
            places: SecondaryMap::new(),
            commons: SecondaryMap::new(),
            anchors: Vec::new(),
            anchors_by_value: FxHashMap::default(),
            chooser: Chooser::new(options),
            by_key: FxHashMap::default(),
            frames: Frames::new(target),
            slots: FxHashMap::default(),
            dwarf: None,
            code: Code::default(),
        }
    }

    /// Appends what `fill` writes.
    fn append_with(&mut self, key: SectionKey, align: u64, fill: impl FnOnce(&mut SparseBytes)) -> Place {
        let index = *self.by_key.entry(key).or_insert_with_key(|key| {
            let bytes = SparseBytes::default();
            self.sections.push(Section { key: key.clone(), address: 0, align: 1, bytes, relocs: Vec::new() });
            self.sections.len() - 1
        });
        let section = &mut self.sections[index];
        let offset = section.size().next_multiple_of(align);
        section.align = section.align.max(align);
        if section.key.kind == SectionKind::Text {
            let padding = [self.target.elf.padding; MAX_PADDING];
            section.bytes.push(&padding[..MAX_PADDING.min((offset - section.size()) as usize)]);
        }
        section.bytes.push_zeros(offset - section.size());
        fill(&mut section.bytes);
        Place { section: index, offset, size: section.size() - offset }
    }

    fn append(&mut self, key: SectionKey, align: u64, bytes: &[u8]) -> Place {
        self.append_with(key, align, |section| section.push(bytes))
    }

    fn append_code(&mut self, symbol: &SymbolData, code: &[u8]) -> Place {
        let align = symbol.align.unwrap_or(1).max(self.target.elf.function_align);
        let length = symbol.prefix.len() as u64;
        let before = length.next_multiple_of(align);
        let whole = self.append_with(self.chooser.of_function(symbol), align, |section| {
            section.push_zeros(before - length);
            section.push(&symbol.prefix);
            section.push(code);
        });
        Place { offset: whole.offset + before, size: code.len() as u64, ..whole }
    }

    fn append_data(&mut self, key: SectionKey, align: u64, data: &Data) -> Place {
        self.append_with(key, align, |section| {
            for piece in data.pieces() {
                match piece {
                    DataPiece::Bytes(bytes) => section.push(bytes),
                    DataPiece::Zeros(count) => section.push_zeros(count),
                    DataPiece::Address(address) => section.push(&[0; 8][..address.size.into()]),
                }
            }
        })
    }

    /// Returns what a relocation refers to for the constant, and its addend.
    fn add_constant(&mut self, function: &SymbolData, bytes: &[u8]) -> (RelocTarget, i64) {
        if let Some(&anchor) = self.anchors_by_value.get(bytes) {
            return (RelocTarget::Anchor(anchor), 0);
        }
        let size = bytes.len() as u64;
        let place = self.append(self.chooser.of_constant(function, size), size, bytes);
        if self.sections[place.section].key.kind.merged_size().is_none() {
            return (RelocTarget::Section(place.section), place.offset as i64);
        }
        self.anchors_by_value.insert(bytes.to_vec(), self.anchors.len());
        self.anchors.push(place);
        (RelocTarget::Anchor(self.anchors.len() - 1), 0)
    }

    fn add_reloc(&mut self, within: Place, offset: u64, kind: RelocKind, target: RelocTarget, addend: i64) {
        self.sections[within.section].relocs.push(Reloc {
            offset: within.offset + offset,
            kind,
            target,
            addend,
        });
    }

    pub fn add_function(&mut self, func: &Function, symbols: &SymbolTable) -> Result<()> {
        let (machine, symbol) = (self.target.machine, &symbols[func.symbol]);
        let mut code = std::mem::take(&mut self.code);
        let offsets = code::encode(func, self.target, &mut code)?;
        if func.debug.is_some() {
            self.dwarf
                .get_or_insert_with(|| Dwarf::new(self.target, &symbols.nodes, true))
                .add_function(func, symbols, &offsets)?;
        }
        let handling = self.add_exception_table(func, symbol, &offsets)?;
        let code::Offsets { directives, records, blocks: offsets, .. } = offsets;
        for fixup in &code.fixups {
            if let Operand::Block(block) = fixup.target
                && machine.reach(fixup.kind) != Reach::Absolute
            {
                let value = offsets[block].wrapping_add_signed(fixup.addend);
                machine.relocate(
                    fixup.kind,
                    &mut code.bytes[fixup.offset as usize..],
                    fixup.offset.into(),
                    value,
                )?;
            }
        }

        let text = self.append_code(symbol, &code.bytes);
        self.places[func.symbol] = Some(text);
        self.frames.add(func, text, &directives, handling);
        for (start, record) in records {
            let key = self.chooser.of_records(record.section, func.symbol, symbols);
            self.add_record(key, Place { offset: text.offset + u64::from(start), ..text }, &record);
        }
        for &block in &func.layout {
            if let Some(label) = func.blocks[block].label {
                self.places[label] = Some(Place { offset: text.offset + offsets[block], size: 0, ..text });
            }
        }

        let constants: Vec<_> =
            func.constants.values().map(|bytes| self.add_constant(symbol, bytes)).collect();
        let table = |targets: &Vec<Block>| {
            // An entry is the distance from the start of its table to its block.
            let place = self.append(self.chooser.of_tables(symbol), 4, &vec![0; 4 * targets.len()]);
            for (entry, target) in (0..).step_by(4).zip(targets) {
                let addend = (text.offset + offsets[*target] + entry) as i64;
                self.add_reloc(
                    place,
                    entry,
                    self.target.elf.relative[0],
                    RelocTarget::Section(text.section),
                    addend,
                );
            }
            place
        };
        let tables: Vec<_> = func.jump_tables.values().map(table).collect();

        for fixup in &code.fixups {
            let in_section = |place: Place| (RelocTarget::Section(place.section), place.offset as i64);
            let (target, offset) = match fixup.target {
                Operand::Symbol(to) => (RelocTarget::Symbol(to.symbol), to.offset.into()),
                Operand::Constant(constant) => constants[constant.index()],
                Operand::JumpTable(table) => in_section(tables[table.index()]),
                Operand::Block(block) if machine.reach(fixup.kind) == Reach::Absolute => {
                    in_section(Place { offset: text.offset + offsets[block], ..text })
                }
                _ => continue,
            };
            self.add_reloc(text, fixup.offset.into(), fixup.kind, target, fixup.addend + offset);
        }
        self.code = code;
        Ok(())
    }

    fn add_record(&mut self, key: SectionKey, inst: Place, record: &Record) {
        let in_order = if self.target.isa.big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        let bytes: Vec<_> = [0].iter().chain(&record.words).copied().flat_map(in_order).collect();
        let place = self.append(key, 4, &bytes);
        let addend = inst.offset as i64 + i64::from(record.distance);
        self.add_reloc(place, 0, self.target.elf.relative[0], RelocTarget::Section(inst.section), addend);
    }

    /// A word that holds the address of `symbol`.
    fn slot(&mut self, symbol: Symbol) -> Result<Place> {
        if let Some(&place) = self.slots.get(&symbol) {
            return Ok(place);
        }
        let place = self.add_word(SectionKey::slots(), symbol)?;
        self.slots.insert(symbol, place);
        Ok(place)
    }

    fn add_word(&mut self, key: SectionKey, symbol: Symbol) -> Result<Place> {
        let size = self.target.isa.word().bytes() as u8;
        let place = self.append(key, size.into(), &[0; 8][..size.into()]);
        self.add_address(place, &DataAddress { offset: 0, size, symbol, addend: 0, minus: None })
            .map(|()| place)
    }

    /// If a function has landing pads: the slot of its personality function, and its table.
    fn add_exception_table(
        &mut self,
        func: &Function,
        symbol: &SymbolData,
        offsets: &code::Offsets,
    ) -> Result<Option<[Place; 2]>> {
        let Some(table) = exceptions::table(func) else { return Ok(None) };
        let offset = |mark: Mark| match mark {
            Mark::Start => 0,
            Mark::End => offsets.size,
            Mark::Block(block) => offsets.blocks[block] as u32,
            Mark::Return(unwind) => offsets.insts[unwind].start,
            Mark::Call(unwind) => offsets.insts[unwind].start - 1,
        };
        let in_order = if func.isa.big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        let (mut bytes, mut references) = (Vec::new(), Vec::new());
        for item in table.items {
            match item {
                Item::Bytes(more) => bytes.extend(more),
                Item::Distance(from, to) => bytes.extend(in_order(offset(to) - offset(from))),
                Item::Slot(ty) => {
                    references.push((bytes.len() as u64, self.slot(ty)?));
                    bytes.extend([0; 4]);
                }
            }
        }
        let place = self.append(self.chooser.of_exceptions(symbol), 1, &bytes);
        for (field, slot) in references {
            self.add_reloc(
                place,
                field,
                self.target.elf.relative[0],
                RelocTarget::Section(slot.section),
                slot.offset as i64,
            );
        }
        Ok(Some([self.slot(table.personality)?, place]))
    }

    /// Adds everything but the functions.
    pub fn finish(&mut self, module: &Module) -> Result<()> {
        let for_linker = self.chooser.options.for_linker;
        for (data, key) in module.data.iter().zip(self.chooser.of_data(module)) {
            let symbol = &module.symbols[data.symbol];
            let align = data_align(symbol, data);
            if for_linker && is_common(symbol, data) {
                self.commons[data.symbol] = Some((data.size(), align));
            } else {
                self.places[data.symbol] = Some(self.append_data(key, align, data));
            }
        }
        for alias in module.resolved_aliases()? {
            let name = &module.symbols[alias.symbol].name;
            let place = self.places[alias.target]
                .ok_or_else(|| Error::new(format!("the target of alias '{name}' is not defined here")))?;
            let size = place.size.saturating_sub(alias.offset as u64);
            self.places[alias.symbol] =
                Some(Place { offset: place.offset.wrapping_add_signed(alias.offset), size, ..place });
        }
        for data in &module.data {
            if let Some(place) = self.places[data.symbol] {
                let in_data = |error: Error| {
                    Error::new(format!("in data '{}': {}", module.symbols[data.symbol].name, error.message()))
                };
                data.addresses
                    .iter()
                    .try_for_each(|address| self.add_address(place, address))
                    .map_err(in_data)?;
            }
        }
        for initializer in &module.initializers {
            self.add_word(SectionKey::of_initializer(initializer, &module.symbols), initializer.function)?;
        }

        self.add_frames()?;
        self.add_debug_sections(module, for_linker)?;
        self.append(SectionKey::stack_note(), 1, &[]);
        if let Some((name, kind, bytes)) = self.target.elf.flavor.attributes {
            self.append(SectionKey::plain(name, SectionKind::Attributes(kind)), 8, bytes);
        }

        for reloc in self.sections.iter().flat_map(|section| &section.relocs) {
            if let RelocTarget::Symbol(symbol) = reloc.target
                && let data = &module.symbols[symbol]
                && (data.is_module_local() || data.kind == SymbolKind::Label)
                && self.places[symbol].is_none()
            {
                return Err(Error::new(format!(
                    "'{}' is local to the module, but is not defined in it",
                    data.name
                )));
            }
        }
        Ok(())
    }

    fn add_frames(&mut self) -> Result<()> {
        let Some((key, recorder)) = self.frames.write()? else { return Ok(()) };
        let table = self.append(key, self.target.isa.word().bytes().into(), recorder.bytes.slice());
        for relocation in recorder.relocations {
            let (section, start) = match relocation.target {
                RelocationTarget::Symbol(section) => (section, 0),
                RelocationTarget::Section(_) => (table.section, table.offset as i64),
            };
            let kinds =
                if relocation.eh_pe.is_some() { self.target.elf.relative } else { self.target.elf.absolute };
            let kind = kinds[usize::from(relocation.size == 8)];
            let target = RelocTarget::Section(section);
            self.add_reloc(table, relocation.offset as u64, kind, target, start + relocation.addend);
        }
        Ok(())
    }

    fn add_debug_sections(&mut self, module: &Module, for_linker: bool) -> Result<()> {
        let has_place = |symbol: Symbol| self.places[symbol].is_some() || self.commons[symbol].is_some();
        let Some(dwarf) = self.dwarf.take().or_else(|| Dwarf::for_data(self.target, module, true)) else {
            return Ok(());
        };
        let sections = dwarf.finish(module, for_linker, &has_place)?;
        let mut starts = Vec::new();
        for section in &sections {
            let key = SectionKey::plain(section.name, SectionKind::Unloaded);
            starts.push(self.append(key, 1, &section.bytes));
        }
        for (section, &start) in sections.iter().zip(&starts) {
            for field in &section.fields {
                let within = |place: Place| (RelocTarget::Section(place.section), place.offset);
                let (target, offset) = match field.referent {
                    Referent::Section(index) => within(starts[index]),
                    // The description is of this code, even if the linker prefers another definition.
                    Referent::Code(symbol) if let Some(place) = self.places[symbol] => within(place),
                    Referent::Code(symbol) | Referent::Symbol(symbol) => (RelocTarget::Symbol(symbol), 0),
                };
                let kind = self.target.elf.absolute[usize::from(field.size == 8)];
                self.add_reloc(
                    start,
                    field.offset as u64,
                    kind,
                    target,
                    field.addend.wrapping_add(offset as i64),
                );
            }
        }
        Ok(())
    }

    fn add_address(&mut self, within: Place, address: &DataAddress) -> Result<()> {
        let (elf, width) = (&self.target.elf, usize::from(address.size == 8));
        if width >= elf.absolute.len() {
            return Err(Error::new("an address cannot be stored in a field that is wider than a pointer"));
        }
        let (target, field) = (RelocTarget::Symbol(address.symbol), within.offset + address.offset);
        match (address.minus.map(|minus| self.places[minus]), self.places[address.symbol]) {
            (None, _) => self.add_reloc(within, address.offset, elf.absolute[width], target, address.addend),
            (Some(Some(minus)), _) if minus.section == within.section => {
                let addend = address.addend.wrapping_add(field.wrapping_sub(minus.offset) as i64);
                self.add_reloc(within, address.offset, elf.relative[width], target, addend);
            }
            (Some(Some(minus)), Some(place)) if minus.section == place.section => {
                let bytes = self.sections[within.section].bytes.stored_mut(field);
                self.target.machine.relocate(
                    elf.relative[width],
                    bytes,
                    minus.offset,
                    place.offset.wrapping_add_signed(address.addend),
                )?;
            }
            _ => {
                return Err(Error::new(
                    "an object file cannot hold the difference of addresses in unrelated sections",
                ));
            }
        }
        Ok(())
    }
}
