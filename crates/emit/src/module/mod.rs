//! The layout of a module: what is written, in which section, and in what order. Every output shares it.
//!
//! `exceptions` adds the table for a personality function, `debug` the debug information, and `windows` and `funclets` what only that
//! system has.

mod debug;
mod exceptions;
mod funclets;
mod windows;

use crate::code::Finished;
use crate::debug::{CodeView, Dwarf};
use crate::elf::property;
use crate::inline;
use crate::sections::{
    Chooser, Role, SectionKey, SectionOptions, Selection, data_align, is_common, merged_constant,
};
use crate::unwind::Readers;
use crate::writer::{Base, Body, Field, Label, Local, Purpose, Writer};
use cranelift_entity::SecondaryMap;
use mirlin_mir::{
    Data, DataAddress, DataPiece, Error, ErrorKind, Initializer, Linkage, Module, Result, Symbol, SymbolData,
    SymbolKind, SymbolTable, System,
};
use mirlin_target::{ObjectFormat, Target};
use rustc_hash::{FxHashMap, FxHashSet};

/// Lays out a module for a [`Writer`]. Add each function, then call [`Emitter::finish`].
pub struct Emitter<W> {
    writer: W,
    target: Target,
    chooser: Chooser,
    /// The number of local labels so far.
    locals: u32,
    /// The constants that functions share, because the linker may merge them anyway.
    merged: FxHashMap<Vec<u8>, Local>,
    slots: FxHashMap<Symbol, Local>,
    is_written: SecondaryMap<Symbol, bool>,
    dwarf: Option<Dwarf>,
    code_view: Option<CodeView>,
    /// The sections that have had what they need once: CodeView's first word, or for MinGW's records what keeps them.
    begun: FxHashSet<SectionKey>,
}

fn distance_to(target: Label, addend: i64) -> Field {
    Field { size: 4, target, addend, base: Base::Here }
}

impl<W: Writer> Emitter<W> {
    pub(crate) fn new(writer: W, target: Target, options: SectionOptions) -> Emitter<W> {
        Emitter {
            writer,
            target,
            chooser: Chooser::new(target, options),
            locals: 0,
            merged: FxHashMap::default(),
            slots: FxHashMap::default(),
            is_written: SecondaryMap::new(),
            dwarf: None,
            code_view: None,
            begun: FxHashSet::default(),
        }
    }

    fn new_local(&mut self, purpose: Purpose) -> Local {
        self.locals += 1;
        Local { purpose, number: self.locals - 1 }
    }

    fn in_byte_order(&self, word: u32) -> [u8; 4] {
        if self.target.isa.big_endian { word.to_be_bytes() } else { word.to_le_bytes() }
    }

    /// Unless the writer [knows offsets](Writer::KNOWS_OFFSETS), the function must have the place of each instruction.
    pub fn add_function(&mut self, finished: &mut Finished, symbols: &SymbolTable) -> Result<()> {
        let Finished { func, encoded } = finished;
        let function = func.symbol;
        let lines = if func.debug.is_some() { self.describe(func, encoded, symbols)? } else { None };
        let has_dwarf = func.debug.is_some() && !self.has_code_view(symbols);
        let (mut handling, mut prologue) = (None, None);
        if self.target.format == ObjectFormat::Coff {
            self.add_slots(encoded, symbols)?;
            prologue = self.prologue_of(encoded).map_err(|error| func.explain(error, symbols))?;
        } else {
            handling = self.add_exception_table(function, encoded, symbols)?;
        }
        let mut readers = Readers::of(func, handling.is_some(), self.target.format);
        if self.target.format == ObjectFormat::Coff && !(has_dwarf && self.chooser.options.for_linker) {
            readers = Readers::Nobody;
        }
        let mut unwritten = Vec::new();
        let constants: Vec<_> = func
            .constants
            .values()
            .map(|bytes| self.name_constant(function, bytes, &mut unwritten, symbols))
            .collect();
        let jump_tables: Vec<_> =
            func.jump_tables.keys().map(|_| self.new_local(Purpose::JumpTable)).collect();
        let slots = std::mem::take(&mut self.slots);
        let body = Body {
            func,
            encoded,
            constants: &constants,
            jump_tables: &jump_tables,
            handling,
            slots: &slots,
            readers,
        };

        self.add_code(&body, symbols)?;
        self.add_records(&body, symbols)?;
        for (local, section, bytes) in unwritten {
            self.writer.enter(section, bytes.len() as u64, symbols)?;
            self.writer.label(local);
            self.writer.bytes(bytes);
        }
        self.add_jump_tables(&body, symbols)?;
        self.writer.end_function(&body, symbols)?;
        self.slots = slots;
        if let Some(lines) = lines {
            self.add_code_view(lines, function, symbols)?;
        }
        prologue.map_or(Ok(()), |prologue| self.add_frame(func, encoded, &prologue, symbols))
    }

    /// Apple's linker cuts a section at its symbols, so what has none of its own needs one.
    fn begin_atom(&mut self) -> Option<Local> {
        let atom = (self.chooser.format == ObjectFormat::MachO).then(|| self.new_local(Purpose::Atom))?;
        self.writer.label(atom);
        Some(atom)
    }

    fn add_code(&mut self, body: &Body<'_>, symbols: &SymbolTable) -> Result<()> {
        let function = body.func.symbol;
        let data = &symbols[function];
        let align = data.align.unwrap_or(1).max(self.target.function_align).max(body.encoded.align());
        self.writer.enter(self.chooser.of_function(function, symbols), align, symbols)?;
        if !data.prefix.is_empty() {
            let length = data.prefix.len() as u64;
            self.begin_atom();
            self.writer.zeros(length.next_multiple_of(align) - length);
            self.writer.bytes(&data.prefix);
        }
        self.is_written[function] = true;
        self.writer.start(function, symbols)?;
        self.writer.code(body, symbols)?;
        self.writer.end(function, symbols)
    }

    /// The label of a constant. Unless an equal one serves, it is added to `unwritten`.
    fn name_constant<'a>(
        &mut self,
        function: Symbol,
        bytes: &'a [u8],
        unwritten: &mut Vec<(Local, SectionKey, &'a [u8])>,
        symbols: &SymbolTable,
    ) -> Local {
        if let Some(&local) = self.merged.get(bytes) {
            return local;
        }
        let local = self.new_local(Purpose::Constant);
        let section = self.chooser.of_constant(function, bytes.len() as u64, symbols);
        if self.chooser.options.for_linker && merged_constant(bytes.len() as u64).is_some() {
            self.merged.insert(bytes.to_vec(), local);
        }
        unwritten.push((local, section, bytes));
        local
    }

    /// An entry is the distance from the start of its table to its block.
    fn add_jump_tables(&mut self, body: &Body<'_>, symbols: &SymbolTable) -> Result<()> {
        let function = body.func.symbol;
        for (blocks, &table) in body.func.jump_tables.values().zip(body.jump_tables) {
            self.writer.enter(
                self.chooser.of_function_data(Role::ReadOnly, function, symbols),
                4,
                symbols,
            )?;
            self.writer.label(table);
            for &block in blocks {
                let target = Label::Code(function, body.encoded.offsets.blocks[block]);
                self.writer.field(
                    Field { size: 4, target, addend: 0, base: Base::Label(Label::Local(table)) },
                    symbols,
                )?;
            }
        }
        Ok(())
    }

    /// Each field takes the place of the bytes at its offset. They come in that order.
    fn add_bytes_and_fields(
        &mut self,
        bytes: &[u8],
        fields: impl Iterator<Item = (usize, Field)>,
        symbols: &SymbolTable,
    ) -> Result<()> {
        let mut done = 0;
        for (offset, field) in fields {
            self.writer.bytes(&bytes[done..offset]);
            self.writer.field(field, symbols)?;
            done = offset + usize::from(field.size);
        }
        self.writer.bytes(&bytes[done..]);
        Ok(())
    }

    /// A function's part of the tables of traps and of stack maps.
    fn add_records(&mut self, body: &Body<'_>, symbols: &SymbolTable) -> Result<()> {
        let function = body.func.symbol;
        let records = &body.encoded.offsets.records;
        for (start, record) in records {
            let section = self.chooser.of_records(record.role, function, symbols);
            let system = self.target.isa.system;
            let has_copies = match system {
                System::MacOs => symbols[function].linkage == Linkage::Weak,
                System::WindowsGnu => {
                    section.comdat.is_some()
                        && self.chooser.of_function(function, symbols).selection != Selection::Unique
                }
                _ => false,
            };
            // The linker would keep the records of each copy, and take them all to be about the one that it chose.
            if has_copies {
                let name = &symbols[function].name;
                return Err(Error::unsupported(format!(
                    "for this system, the weak function '{name}' cannot have traps or stack maps"
                )));
            }
            if system == System::WindowsGnu
                && self.chooser.options.for_linker
                && self.begun.insert(section.clone())
            {
                self.keep_with_unwind_information(section.clone(), function, symbols)?;
            }
            self.writer.enter(section, 4, symbols)?;
            self.begin_atom();
            self.writer.field(distance_to(Label::Code(function, *start), record.distance.into()), symbols)?;
            let words: Vec<_> = record.words.iter().flat_map(|&word| self.in_byte_order(word)).collect();
            self.writer.bytes(&words);
        }
        Ok(())
    }

    fn add_pointer(
        &mut self,
        section: SectionKey,
        label: Option<Local>,
        to: Symbol,
        symbols: &SymbolTable,
    ) -> Result<()> {
        let size = self.target.isa.word().bytes() as u8;
        self.writer.enter(section, size.into(), symbols)?;
        if let Some(local) = label {
            self.writer.label(local);
        }
        self.writer.field(Field { size, target: Label::Symbol(to), addend: 0, base: Base::Zero }, symbols)
    }

    /// A word that holds the address of `symbol`.
    fn slot(&mut self, symbol: Symbol, symbols: &SymbolTable) -> Result<Local> {
        if let Some(&slot) = self.slots.get(&symbol) {
            return Ok(slot);
        }
        let slot = self.new_local(Purpose::Slot);
        self.slots.insert(symbol, slot);
        self.add_pointer(self.chooser.standard(Role::Relocated), Some(slot), symbol, symbols)?;
        Ok(slot)
    }

    fn add_data(&mut self, data: &Data, section: SectionKey, symbols: &SymbolTable) -> Result<()> {
        let symbol = &symbols[data.symbol];
        let align = data_align(symbol, data);
        self.is_written[data.symbol] = true;
        if self.chooser.options.for_linker && is_common(symbol, data) {
            let size = self.common_size(symbol, data.size(), align)?;
            return self.writer.common(data.symbol, size, align, symbols);
        }
        self.writer.enter(section, align, symbols)?;
        let initial = if symbol.kind == SymbolKind::ThreadLocal { self.begin_atom() } else { None };
        if initial.is_none() {
            self.writer.start(data.symbol, symbols)?;
        }
        // Two symbols at one address would be one atom.
        if data.size() == 0 && self.chooser.format == ObjectFormat::MachO {
            self.writer.zeros(1);
        }
        for piece in data.pieces() {
            match piece {
                DataPiece::Bytes(bytes) => self.writer.bytes(bytes),
                DataPiece::Zeros(count) => self.writer.zeros(count),
                DataPiece::Address(address) if u32::from(address.size) > self.target.isa.word().bytes() => {
                    return Err(in_data(
                        symbol,
                        "an address cannot be stored in a field that is wider than a pointer",
                    ));
                }
                DataPiece::Address(DataAddress { size, symbol, addend, minus, .. }) => {
                    let base = match minus {
                        Some(minus) if size == 4 && self.is_image_base(&symbols[minus]) => Base::Image,
                        Some(minus) => Base::Label(Label::Symbol(minus)),
                        None => Base::Zero,
                    };
                    self.writer
                        .field(Field { size, target: Label::Symbol(symbol), addend, base }, symbols)?;
                }
            }
        }
        if let Some(initial) = initial {
            self.start_descriptor(data.symbol, initial, symbols)?;
        }
        self.writer.end(data.symbol, symbols)
    }

    /// On macOS a thread-local symbol is a function that finds the data, a word for the loader, and the `initial` value.
    fn start_descriptor(&mut self, symbol: Symbol, initial: Local, symbols: &SymbolTable) -> Result<()> {
        let pointer = |target: Label| Field { size: 8, target, addend: 0, base: Base::Zero };
        let getter = SymbolTable::helper("_tlv_bootstrap").expect("every table has the helpers");
        self.writer.enter(self.chooser.standard(Role::ThreadDescriptors), 8, symbols)?;
        self.writer.start(symbol, symbols)?;
        self.writer.field(pointer(Label::Symbol(getter)), symbols)?;
        self.writer.zeros(8);
        self.writer.field(pointer(Label::Local(initial)), symbols)
    }

    /// The initializers in the order of their table. Constructors are to run as they are listed, and destructors from the last.
    fn in_table_order(&self, module: &Module) -> Vec<Initializer> {
        let mut all = module.initializers.clone();
        match self.target.isa.system {
            _ if self.chooser.format == ObjectFormat::Elf => {}
            System::WindowsGnu => all.reverse(),
            System::WindowsMsvc => {
                all.sort_by_key(|initializer| initializer.at_exit);
                let first = all.partition_point(|initializer| !initializer.at_exit);
                all[first..].reverse();
            }
            // Mach-O has no priorities, so they hold only within the module.
            _ => all.sort_by_key(|initializer| initializer.priority),
        }
        all
    }

    /// Adds everything but the functions.
    pub fn finish(mut self, module: &Module) -> Result<W> {
        let symbols = &module.symbols;
        if !symbols.assembly.is_empty() {
            let assembled = inline::assemble(&symbols.assembly, &self.target, Default::default());
            self.writer
                .assembly(&assembled.map_err(|error| error.or_kind(ErrorKind::Unsupported))?, symbols)?;
        }
        for (data, section) in module.data.iter().zip(self.chooser.of_data(module)) {
            self.add_data(data, section, symbols)?;
        }
        for alias in module.resolved_aliases()? {
            if self.chooser.format == ObjectFormat::MachO
                && symbols[alias.target].kind == SymbolKind::ThreadLocal
                && alias.offset != 0
            {
                return Err(in_data(
                    &symbols[alias.symbol],
                    "on macOS, an alias cannot be of part of thread-local data",
                ));
            }
            self.is_written[alias.symbol] = true;
            self.writer.alias(&alias, symbols)?;
        }
        for initializer in &self.in_table_order(module) {
            self.add_pointer(
                self.chooser.of_initializer(initializer, symbols),
                None,
                initializer.function,
                symbols,
            )?;
        }
        match self.target.format {
            ObjectFormat::Elf if self.chooser.options.for_linker && !symbols.linker_options.is_empty() => {
                return Err(Error::unsupported("an ELF object cannot give the linker an option"));
            }
            _ if self.chooser.format == ObjectFormat::Coff => self.add_linker_options(module)?,
            _ => {}
        }
        if let Some(note) =
            property::note(&self.target, symbols)?.filter(|_| self.target.format == ObjectFormat::Elf)
        {
            let standard = SectionKey::standard(&self.target, Role::Note { is_writable: false });
            self.writer.enter(SectionKey { name: property::SECTION.into(), ..standard }, 8, symbols)?;
            self.writer.bytes(&note);
        }
        self.writer.unwind_table(symbols)?;
        self.add_debug_sections(module)?;
        self.writer.finish(symbols)?;
        Ok(self.writer)
    }
}

pub(crate) fn in_data(data: &SymbolData, message: &str) -> Error {
    Error::unsupported(format!("in data '{}': {message}", data.name))
}
