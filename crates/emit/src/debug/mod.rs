//! Debug information. This file begins and ends DWARF, with one compile unit for the module.
//!
//! | File | Job |
//! |---|---|
//! | `places` | Which value each register and spill slot has, along the finished code |
//! | `timeline` | From that and the points: the place in the source, and of each variable, at every offset |
//! | `scopes` | The ranges of code of each block and inlined call |
//! | `expressions` | Locations as DWARF's operations |
//! | `function` | Line rows, scopes, inlined calls, variables and call sites |
//! | `code_view/` | The same as CodeView, for Microsoft's tools |
//! | `recorder` | Where gimli writes |
//! | `entries`, `globals` | What belongs to no one function: types, declarations and global variables |

mod code_view;
mod entries;
mod expressions;
mod function;
mod globals;
mod places;
mod recorder;
mod scopes;
mod timeline;

pub(crate) use code_view::CodeView;

use crate::writer::{Base, Field, Label, Local, Purpose};
use gimli::write::{
    Address, AttributeValue, DwarfUnit, FileId, LineProgram, LineString, Range, RangeList, RelocationTarget,
    Sections, UnitEntryId,
};
use gimli::{DwAt, DwTag, constants as dw};
use mirlin_mir::debug::{Key, Nodes};
use mirlin_mir::{EntityRef, Error, Module, Node, Result, Symbol, SymbolTable};
use mirlin_target::Target;
use recorder::Recorder;
use rustc_hash::FxHashMap;

/// The deepest nesting of scopes, inlined calls and types that is described.
const MAX_DEPTH: u32 = 1000;

/// What DWARF 5 has, and what stood for that before.
const OLDER_TAGS: [(DwTag, DwTag); 2] = [
    (dw::DW_TAG_call_site, dw::DW_TAG_GNU_call_site),
    (dw::DW_TAG_call_site_parameter, dw::DW_TAG_GNU_call_site_parameter),
];
const OLDER_ATTRIBUTES: [(DwAt, DwAt); 5] = [
    (dw::DW_AT_call_return_pc, dw::DW_AT_low_pc),
    (dw::DW_AT_call_origin, dw::DW_AT_abstract_origin),
    (dw::DW_AT_call_tail_call, dw::DW_AT_GNU_tail_call),
    (dw::DW_AT_call_value, dw::DW_AT_GNU_call_site_value),
    (dw::DW_AT_call_all_tail_calls, dw::DW_AT_GNU_all_tail_call_sites),
];

pub(crate) struct Section {
    pub id: gimli::SectionId,
    pub label: Local,
    pub part: Part,
}

#[derive(Default)]
pub(crate) struct Part {
    pub bytes: Vec<u8>,
    /// Each with its offset, in that order.
    pub fields: Vec<(usize, Field)>,
}

/// An entry, and how many are around it.
#[derive(Clone, Copy)]
struct Entry {
    id: UnitEntryId,
    depth: u32,
}

pub(crate) struct Dwarf {
    target: Target,
    out: DwarfUnit,
    /// Whether the distances within a function's code are known. If not, each place in it is named by its address.
    knows_offsets: bool,
    entries: FxHashMap<Node, Entry>,
    /// The entries that still lack their attributes.
    unfilled: Vec<(Node, Entry)>,
    files: FxHashMap<Node, FileId>,
    code: Vec<Range>,
    /// The entry of each function that has one, and each call site with its callee.
    functions: FxHashMap<Symbol, UnitEntryId>,
    calls: Vec<(UnitEntryId, Symbol)>,
}

fn code_address(function: Symbol, offset: u32) -> Address {
    Address::Symbol { symbol: 2 * function.index(), addend: offset.into() }
}

fn symbol_address(symbol: Symbol, offset: i64) -> Address {
    Address::Symbol { symbol: 2 * symbol.index() + 1, addend: offset }
}

fn string(text: &str) -> AttributeValue {
    AttributeValue::String(text.into())
}

impl Dwarf {
    pub fn new(target: Target, symbols: &SymbolTable, knows_offsets: bool) -> Dwarf {
        let (nodes, version) = (&*symbols.nodes, if symbols.is_dwarf_4 { 4 } else { 5 });
        let address_size = target.isa.word().bytes() as u8;
        let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version, address_size };
        let file = nodes.unit.and_then(|unit| nodes.node(unit, Key::File)).or(nodes.file);
        let [directory, name] =
            [Key::Directory, Key::Filename].map(|key| file.map_or("", |file| nodes.text(file, key)));
        let mut out = DwarfUnit::new(encoding);
        let [working_dir, source] = [directory, name].map(|text| LineString::String(text.into()));
        out.unit.line_program =
            LineProgram::new(encoding, Default::default(), working_dir, None, source, None);

        let language = nodes.unit.and_then(|unit| entries::constant(nodes, unit, Key::Language));
        let producer = nodes.unit.map_or("mirlin", |unit| nodes.text(unit, Key::Producer));
        let root = out.unit.get_mut(out.unit.root());
        root.set(dw::DW_AT_producer, string(producer));
        root.set(
            dw::DW_AT_language,
            AttributeValue::Language(language.map_or(dw::DW_LANG_C11, gimli::DwLang)),
        );
        root.set(dw::DW_AT_name, string(name));
        root.set(dw::DW_AT_comp_dir, string(directory));
        Dwarf {
            target,
            out,
            knows_offsets,
            entries: FxHashMap::default(),
            unfilled: Vec::new(),
            files: FxHashMap::default(),
            code: Vec::new(),
            functions: FxHashMap::default(),
            calls: Vec::new(),
        }
    }

    /// For a module in which no function has debug information, if something else has.
    pub fn for_data(target: Target, module: &Module, knows_offsets: bool) -> Option<Dwarf> {
        let is_described = module.symbols.declared().any(|(_, data)| !data.debug.is_empty());
        is_described.then(|| Dwarf::new(target, &module.symbols, knows_offsets))
    }

    fn root(&self) -> Entry {
        Entry { id: self.out.unit.root(), depth: 0 }
    }

    fn add(&mut self, parent: Entry, tag: DwTag) -> Result<Entry> {
        if parent.depth >= MAX_DEPTH {
            return Err(Error::limit(format!(
                "debug information is nested deeper than the limit of {MAX_DEPTH}"
            )));
        }
        let tag = self.in_version(tag, &OLDER_TAGS);
        Ok(Entry { id: self.out.unit.add(parent.id, tag), depth: parent.depth + 1 })
    }

    fn in_version<T: Copy + PartialEq>(&self, name: T, older: &[(T, T)]) -> T {
        let older = if self.out.unit.version() < 5 { older } else { &[] };
        older.iter().find(|row| row.0 == name).map_or(name, |row| row.1)
    }

    fn set(&mut self, entry: Entry, name: DwAt, value: AttributeValue) {
        let name = self.in_version(name, &OLDER_ATTRIBUTES);
        self.out.unit.get_mut(entry.id).set(name, value);
    }

    fn flag(&mut self, entry: Entry, name: DwAt, holds: bool) {
        if holds {
            self.set(entry, name, AttributeValue::FlagPresent);
        }
    }

    /// The file that `node` is in.
    fn file(&mut self, nodes: &Nodes, node: Node) -> Option<FileId> {
        let file = nodes.node(node, Key::File)?;
        let program = &mut self.out.unit.line_program;
        Some(*self.files.entry(file).or_insert_with(|| {
            let directory = match nodes.text(file, Key::Directory) {
                "" => program.default_directory(),
                name => program.add_directory(LineString::String(name.into())),
            };
            // In DWARF 4 an empty name ends the list.
            let name = Some(nodes.text(file, Key::Filename))
                .filter(|name| !name.is_empty() || program.version() > 4);
            program.add_file(LineString::String(name.unwrap_or("<unknown>").into()), directory, None)
        }))
    }

    /// With `is_whole`, also describes what the unit lists but no code refers to. The sections' labels are numbered from
    /// `first_label`.
    pub fn finish(
        mut self,
        module: &Module,
        is_whole: bool,
        has_place: &dyn Fn(Symbol) -> bool,
        first_label: u32,
    ) -> Result<Vec<Section>> {
        let symbols = &module.symbols;
        let root = self.root();
        self.add_globals(symbols, is_whole, has_place)?;
        self.fill(&symbols.nodes)?;
        for (site, callee) in std::mem::take(&mut self.calls) {
            if !self.functions.contains_key(&callee) {
                let declaration = self.add(root, dw::DW_TAG_subprogram)?;
                self.set(declaration, dw::DW_AT_name, string(&symbols[callee].name));
                for name in [dw::DW_AT_external, dw::DW_AT_declaration] {
                    self.flag(declaration, name, true);
                }
                self.functions.insert(callee, declaration.id);
            }
            self.set(
                Entry { id: site, depth: 0 },
                dw::DW_AT_call_origin,
                AttributeValue::UnitRef(self.functions[&callee]),
            );
        }
        if !self.code.is_empty() {
            let ranges = self.out.unit.ranges.add(RangeList(std::mem::take(&mut self.code)));
            self.set(root, dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            self.set(root, dw::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }

        let invalid =
            |error: gimli::write::Error| Error::new(format!("the debug information is invalid: {error}"));
        let mut sections = Sections::new(Recorder::new(self.target.isa));
        let mut written = Vec::new();
        self.out.write(&mut sections).map_err(invalid)?;
        sections.for_each(|id, recorder| {
            if !recorder.bytes.slice().is_empty() {
                written.push((id, recorder));
            }
            Ok::<_, Error>(())
        })?;
        let label = |id: gimli::SectionId| {
            let index = written.iter().position(|other| other.0 == id)?;
            Some(Local { purpose: Purpose::DebugSection, number: first_label + index as u32 })
        };
        let field = |relocation: &gimli::write::Relocation| {
            let addend = relocation.addend;
            let (target, addend) = match relocation.target {
                RelocationTarget::Section(id) => (Label::Local(label(id)?), addend),
                RelocationTarget::Symbol(number) => match Symbol::new(number / 2) {
                    function if number % 2 == 0 && has_place(function) => {
                        (Label::Code(function, addend as u32), 0)
                    }
                    symbol => (Label::Symbol(symbol), addend),
                },
            };
            Some((relocation.offset, Field { size: relocation.size, target, addend, base: Base::Zero }))
        };
        let section = |&(id, recorder): &(gimli::SectionId, &Recorder)| {
            let mut fields: Vec<_> = recorder.relocations.iter().filter_map(field).collect();
            fields.sort_by_key(|field| field.0);
            Some(Section {
                id,
                label: label(id)?,
                part: Part { bytes: recorder.bytes.slice().to_vec(), fields },
            })
        };
        Ok(written.iter().filter_map(section).collect())
    }
}
