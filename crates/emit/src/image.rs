//! A module as encoded sections, the places of its symbols, and the fields that still need an address.
//!
//! It belongs to no object format. `object_file` writes it as a file, and the JIT loads it.

use crate::inline::{Additions, Assembled};
use crate::module::{Emitter, in_data};
use crate::sections::{Role, SectionKey, SectionOptions};
use crate::unwind::dwarf::Frames;
use crate::unwind::{Readers, compact};
use crate::writer::{Base, Body, Field, Label, Local, Writer};
use cranelift_entity::SecondaryMap;
use mirlin_mir::{Alias, EntityRef, Error, Operand, Result, SparseBytes, Symbol, SymbolKind, SymbolTable};
use mirlin_target::fixups::Site;
use mirlin_target::{FixupKind, ObjectFormat, Reach, Target};
use rustc_hash::FxHashMap;

/// A longer gap between functions ends in zeros.
const MAX_PADDING: usize = 64;
/// The first sections are found without hashing.
const FEW_SECTIONS: usize = 4;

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
    pub kind: FixupKind,
    pub target: RelocTarget,
    pub addend: i64,
}

#[derive(Clone)]
pub struct Section {
    pub key: SectionKey,
    /// For the JIT, which makes the others read-only once they are relocated.
    pub holds_variable: bool,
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

/// Where something is defined.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub section: usize,
    pub offset: u64,
    pub size: u64,
}

/// A field that holds the difference of two symbols, either of which may be defined after it.
#[derive(Clone)]
pub(crate) struct Difference {
    pub at: Place,
    /// The data that it is in.
    pub owner: Symbol,
    pub symbol: Symbol,
    pub minus: Symbol,
    pub addend: i64,
}

#[derive(Clone)]
pub struct Image {
    pub target: Target,
    pub(crate) options: SectionOptions,
    pub sections: Vec<Section>,
    pub places: SecondaryMap<Symbol, Option<Place>>,
    /// The size and alignment of each symbol that the linker places.
    pub(crate) commons: SecondaryMap<Symbol, Option<(u64, u64)>>,
    /// The constants that the linker may move as it merges them. It needs a symbol for each, not an offset.
    /// Apple's may move anything, so there each local label is one.
    pub anchors: Vec<Place>,
    by_key: FxHashMap<SectionKey, usize>,
    /// The section that was entered last, and the symbol that was started last.
    current: usize,
    owner: Symbol,
    /// By number: the place of each local label, and its anchor if it has one.
    locals: Vec<(Place, Option<usize>)>,
    /// Those that are left when the image is finished are for Mach-O, which can relocate any.
    pub(crate) differences: Vec<Difference>,
    compact: Vec<compact::Entry>,
    /// The JIT registers these itself, so only an image for a linker has a table of them.
    pub frames: Frames,
    /// The module's symbols with what inline assembly has made of them, if that is anything.
    pub symbols: Option<SymbolTable>,
    pub(crate) additions: Additions,
}

impl Image {
    pub fn emitter(target: Target, options: SectionOptions) -> Emitter<Image> {
        Emitter::new(Image::new(target, options), target, options)
    }

    pub(crate) fn new(target: Target, options: SectionOptions) -> Image {
        Image {
            target,
            options,
            sections: Vec::new(),
            places: SecondaryMap::new(),
            commons: SecondaryMap::new(),
            anchors: Vec::new(),
            by_key: FxHashMap::default(),
            current: 0,
            owner: Symbol::new(0),
            locals: Vec::new(),
            differences: Vec::new(),
            compact: Vec::new(),
            frames: Frames::new(),
            symbols: None,
            additions: Additions::default(),
        }
    }

    /// Whether a linker may move each definition apart from the rest of its section.
    pub(crate) fn has_atoms(&self) -> bool {
        self.options.for_linker && self.target.format == ObjectFormat::MachO
    }

    pub fn add_unwind_table(&mut self) {
        if !self.compact.is_empty() {
            self.move_to(SectionKey::standard(&self.target, Role::CompactUnwind), 8);
            compact::write(&self.compact, &mut self.sections[self.current]);
        }
        let Some(role) = self.frames.role() else { return };
        self.move_to(SectionKey::standard(&self.target, role), self.target.isa.word().bytes().into());
        let at = self.here();
        let section = &mut self.sections[at.section];
        section.bytes.push(&self.frames.write(&self.target, at, &mut section.relocs));
    }

    fn move_to(&mut self, key: SectionKey, align: u64) {
        if self.sections.get(self.current).is_none_or(|current| current.key != key) {
            self.current = self.find_or_add(key);
        }
        let section = &mut self.sections[self.current];
        let offset = section.size().next_multiple_of(align);
        section.align = section.align.max(align);
        if section.key.role == Role::Text {
            let padding = [self.target.padding; MAX_PADDING];
            section.bytes.push(&padding[..MAX_PADDING.min((offset - section.size()) as usize)]);
        }
        section.bytes.push_zeros(offset - section.size());
    }

    fn find_or_add(&mut self, key: SectionKey) -> usize {
        let few = self.sections.iter().take(FEW_SECTIONS).position(|section| section.key == key);
        few.or_else(|| self.by_key.get(&key).copied()).unwrap_or_else(|| {
            let index = self.sections.len();
            self.by_key.extend((index >= FEW_SECTIONS).then(|| (key.clone(), index)));
            let bytes = SparseBytes::default();
            self.sections.push(Section { key, holds_variable: false, align: 1, bytes, relocs: Vec::new() });
            index
        })
    }

    pub(crate) fn here(&self) -> Place {
        Place { section: self.current, offset: self.sections[self.current].size(), size: 0 }
    }

    fn place_of(&self, symbol: Symbol) -> Place {
        self.places[symbol].expect("a definition is started before its parts are named")
    }

    fn place_of_local(&self, local: Local) -> Place {
        self.locals[local.number as usize].0
    }

    /// What a relocation refers to for a label, and the addend that this needs.
    fn resolve(&self, label: Label) -> (RelocTarget, i64) {
        let within = |place: Place, offset: u32| {
            (RelocTarget::Section(place.section), (place.offset + u64::from(offset)) as i64)
        };
        match label {
            Label::Symbol(symbol) => (RelocTarget::Symbol(symbol), 0),
            Label::Code(function, offset) if self.has_atoms() => {
                (RelocTarget::Symbol(function), offset.into())
            }
            Label::Code(function, offset) => within(self.place_of(function), offset),
            Label::Local(local) => match self.locals[local.number as usize] {
                (_, Some(anchor)) => (RelocTarget::Anchor(anchor), 0),
                (place, None) => within(place, 0),
            },
        }
    }

    fn add_reloc(&mut self, at: Place, kind: FixupKind, label: Label, addend: i64) {
        let (target, offset) = self.resolve(label);
        self.sections[at.section].relocs.push(Reloc {
            offset: at.offset,
            kind,
            target,
            addend: addend.wrapping_add(offset),
        });
    }

    /// Makes the field `at` hold the distance to a label from `base`, an offset in the field's own section.
    fn add_distance(&mut self, at: Place, label: Label, addend: i64, base: u64) {
        let addend = addend.wrapping_add(at.offset.wrapping_sub(base) as i64);
        self.add_reloc(at, FixupKind::Relative(at.size as u8), label, addend);
    }

    /// Stores the distance between two offsets of one section.
    fn store_distance(&mut self, at: Place, from: u64, to: u64) -> Result<()> {
        let bytes = self.sections[at.section].bytes.stored_mut(at.offset);
        self.target.fill(FixupKind::Relative(at.size as u8), bytes, Site { place: from, value: to })
    }

    fn add_difference(&mut self, difference: &Difference) -> Result<()> {
        let &Difference { at, symbol, minus, addend, .. } = difference;
        match (self.places[minus], self.places[symbol]) {
            (Some(minus), _) if minus.section == at.section => {
                self.add_distance(at, Label::Symbol(symbol), addend, minus.offset);
                Ok(())
            }
            (Some(minus), Some(place)) if minus.section == place.section => {
                self.store_distance(at, minus.offset, place.offset.wrapping_add_signed(addend))
            }
            _ => Err(Error::unsupported(
                "an object file cannot hold the difference of addresses in unrelated sections",
            )),
        }
    }

    fn check_local_symbols(&self, symbols: &SymbolTable) -> Result<()> {
        for reloc in self.sections.iter().flat_map(|section| &section.relocs) {
            if let RelocTarget::Symbol(symbol) = reloc.target
                && let data = &symbols[symbol]
                && (data.is_module_local() || data.kind == SymbolKind::Label)
                && self.places[symbol].is_none()
            {
                return Err(Error::symbol(format!(
                    "'{}' is local to the module, but is not defined in it",
                    data.name
                )));
            }
        }
        Ok(())
    }
}

impl Writer for Image {
    const KNOWS_OFFSETS: bool = true;

    fn enter(&mut self, key: SectionKey, align: u64, _: &SymbolTable) -> Result<()> {
        self.move_to(key, align);
        Ok(())
    }

    fn label(&mut self, local: Local) {
        let place = self.here();
        let mut anchor = None;
        let role = self.sections[place.section].key.role;
        if self.has_atoms() && role.is_allocated() || role.merged_size().is_some() {
            anchor = Some(self.anchors.len());
            self.anchors.push(place);
        }
        let index = local.number as usize;
        self.locals.resize(self.locals.len().max(index + 1), Default::default());
        self.locals[index] = (place, anchor);
    }

    fn start(&mut self, symbol: Symbol, _: &SymbolTable) -> Result<()> {
        self.owner = symbol;
        self.places[symbol] = Some(self.here());
        Ok(())
    }

    fn end(&mut self, symbol: Symbol, _: &SymbolTable) -> Result<()> {
        let start = self.place_of(symbol);
        self.places[symbol] = Some(Place { size: self.here().offset - start.offset, ..start });
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.sections[self.current].bytes.push(bytes);
    }

    fn zeros(&mut self, count: u64) {
        self.sections[self.current].bytes.push_zeros(count);
    }

    fn field(&mut self, Field { size, target, addend, base }: Field, _: &SymbolTable) -> Result<()> {
        let at = Place { size: size.into(), ..self.here() };
        self.bytes(&[0; 8][..size.into()]);
        match (base, target) {
            (Base::Zero, _) => self.add_reloc(at, FixupKind::Absolute(size), target, addend),
            (Base::Image, _) => self.add_reloc(at, FixupKind::InImage, target, addend),
            (Base::Section, _) if size == 2 => self.add_reloc(at, FixupKind::SectionNumber, target, 0),
            (Base::Section, _) => self.add_reloc(at, FixupKind::InSection, target, addend),
            (Base::Here, _) => self.add_distance(at, target, addend, at.offset),
            (Base::Label(Label::Local(start)), _) => {
                self.add_distance(at, target, addend, self.place_of_local(start).offset)
            }
            (Base::Label(Label::Code(_, from)), Label::Code(_, to)) => {
                self.store_distance(at, from.into(), u64::from(to).wrapping_add_signed(addend))?
            }
            (Base::Label(Label::Symbol(minus)), Label::Symbol(symbol)) => {
                self.differences.push(Difference { at, owner: self.owner, symbol, minus, addend })
            }
            _ => unreachable!("the layout subtracts only labels of one kind, or the start of a table"),
        }
        Ok(())
    }

    fn code(&mut self, body: &Body<'_>, _: &SymbolTable) -> Result<()> {
        let Body { func, encoded, .. } = *body;
        let text = Place { size: encoded.offsets.size.into(), ..self.here() };
        self.bytes(&encoded.code.bytes);
        for &block in &func.layout {
            if let Some(label) = func.blocks[block].label {
                let offset = text.offset + u64::from(encoded.offsets.blocks[block]);
                self.places[label] = Some(Place { offset, size: 0, ..text });
            }
        }
        let handling = body
            .handling
            .map(|own| (own.personality, [own.slot, own.table].map(|local| self.place_of_local(local))));
        let directives = &encoded.offsets.directives;
        if let Some(facts) =
            self.target.mach_o.filter(|_| self.has_atoms() && body.readers != Readers::Nobody)
        {
            let word =
                compact::body_frame(&self.target, directives).and_then(|frame| (facts.compact)(&frame));
            let handling =
                handling.filter(|_| word.is_some()).map(|(personality, [_, table])| (personality, table));
            self.compact.push(compact::Entry { text, word: word.unwrap_or(facts.see_dwarf), handling });
            if word.is_some() {
                return Ok(());
            }
        }
        let described = self.frames.add(&self.target, body.readers, text, directives, handling);
        described.ok_or_else(|| Error::new("the unwind table has an offset that is not a multiple of a word"))
    }

    fn end_function(&mut self, body: &Body<'_>, symbols: &SymbolTable) -> Result<()> {
        let function = body.func.symbol;
        let text = self.place_of(function);
        let has_slots = self.options.for_linker && self.target.format == ObjectFormat::Coff;
        for fixup in &body.encoded.code.fixups {
            let (label, offset) = match fixup.target {
                Operand::Symbol(to) if has_slots && self.target.reach(fixup.kind) == Reach::Got => (
                    body.slots.get(&to.symbol).map_or(Label::Symbol(to.symbol), |&slot| Label::Local(slot)),
                    0,
                ),
                Operand::Symbol(to) => (Label::Symbol(to.symbol), to.offset),
                Operand::Constant(constant) => (Label::Local(body.constants[constant.index()]), 0),
                Operand::JumpTable(table) => (Label::Local(body.jump_tables[table.index()]), 0),
                Operand::Block(block) => (Label::Code(function, body.encoded.offsets.blocks[block]), 0),
                _ => unreachable!("the verifier checks that an operand that is no number names something"),
            };
            let at = Place { offset: text.offset + u64::from(fixup.offset), ..text };
            self.add_reloc(at, fixup.kind, label, fixup.addend + i64::from(offset));
        }
        for (offset, assembled) in &body.encoded.assemblies {
            self.add_assembled(
                assembled,
                Some(Place { offset: text.offset + u64::from(*offset), ..text }),
                symbols,
            )?;
        }
        Ok(())
    }

    fn assembly(&mut self, assembled: &Assembled, symbols: &SymbolTable) -> Result<()> {
        self.add_assembled(assembled, None, symbols)
    }

    fn common(&mut self, symbol: Symbol, size: u64, align: u64, _: &SymbolTable) -> Result<()> {
        self.commons[symbol] = Some((size, align));
        Ok(())
    }

    fn alias(&mut self, alias: &Alias, symbols: &SymbolTable) -> Result<()> {
        let Some(place) = self.places[alias.target] else {
            return Err(Error::symbol(format!(
                "the target of alias '{}' is not defined here",
                symbols[alias.symbol].name
            )));
        };
        let size = place.size.saturating_sub(alias.offset as u64);
        self.places[alias.symbol] =
            Some(Place { offset: place.offset.wrapping_add_signed(alias.offset), size, ..place });
        Ok(())
    }

    fn unwind_table(&mut self, _: &SymbolTable) -> Result<()> {
        if self.options.for_linker {
            self.add_unwind_table();
        }
        Ok(())
    }

    fn finish(&mut self, symbols: &SymbolTable) -> Result<()> {
        for difference in if self.has_atoms() { Vec::new() } else { std::mem::take(&mut self.differences) } {
            self.add_difference(&difference)
                .map_err(|error| in_data(&symbols[difference.owner], error.message()))?;
        }
        if self.options.for_linker {
            for (role, align, bytes) in
                crate::sections::naming(self.target.format).closing_sections(&self.target)
            {
                self.move_to(SectionKey::standard(&self.target, role), align);
                self.bytes(bytes);
            }
        }
        self.complete_additions(symbols)?;
        self.check_local_symbols(self.symbols.as_ref().unwrap_or(symbols))
    }
}
