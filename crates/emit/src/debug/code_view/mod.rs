//! CodeView: lines, functions, and the variables that lie whole in a register or in the frame. Code that was inlined has the line of
//! its call. This file has the module's own parts, `function` those of one function, and `types` the table of types.

mod function;
mod types;

use super::Part;
use crate::coff;
use crate::writer::{Base, Field, Label};
use mirlin_mir::debug::{Key, Kind, Nodes};
use mirlin_mir::{Node, Symbol, SymbolData, SymbolKind};
use mirlin_target::Target;
use rustc_hash::FxHashMap;
use types::Types;

// The kinds of subsection.
const SYMBOLS: u32 = 0xf1;
const LINES: u32 = 0xf2;
const STRINGS: u32 = 0xf3;
const FILES: u32 = 0xf4;

const S_OBJNAME: u16 = 0x1101;
const S_COMPILE3: u16 = 0x113c;
const S_BUILDINFO: u16 = 0x114c;
/// The next of each is for a symbol that others can see.
const S_LDATA32: u16 = 0x110c;
const S_LTHREAD32: u16 = 0x1112;

/// A record has 16 bits for its size, so a longer name is cut.
const MAX_NAME: usize = 4096;
const MAX_NAMESPACES: usize = 64;
const FILE_ENTRY: u32 = 8;

pub(crate) struct CodeView {
    target: Target,
    knows_offsets: bool,
    types: Types,
    paths: Vec<String>,
    /// The offset of each file's entry.
    files: FxHashMap<Option<Node>, u32>,
}

impl Part {
    fn halves(&mut self, halves: &[u16]) -> &mut Part {
        self.bytes.extend(halves.iter().flat_map(|half| half.to_le_bytes()));
        self
    }

    fn words(&mut self, words: &[u32]) -> &mut Part {
        self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        self
    }

    fn name(&mut self, name: &str) -> &mut Part {
        self.bytes.extend(name[..name.floor_char_boundary(MAX_NAME)].bytes().chain([0]));
        self
    }

    fn field(&mut self, field: Field) -> &mut Part {
        self.fields.push((self.bytes.len(), field));
        self.bytes.resize(self.bytes.len() + usize::from(field.size), 0);
        self
    }

    /// An offset in a section, and the number of that.
    fn address(&mut self, target: Label, addend: i64) -> &mut Part {
        let field = Field { size: 4, target, addend, base: Base::Section };
        self.field(field).field(Field { size: 2, addend: 0, ..field })
    }

    /// Its size, its kind and what `fill` writes.
    fn record(&mut self, kind: u16, fill: impl FnOnce(&mut Part)) {
        let start = self.bytes.len();
        fill(self.halves(&[0, kind]));
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        let size = (self.bytes.len() - start - 2) as u16;
        self.bytes[start..start + 2].copy_from_slice(&size.to_le_bytes());
    }

    fn subsection(&mut self, kind: u32, fill: impl FnOnce(&mut Part)) {
        let start = self.words(&[kind, 0]).bytes.len();
        fill(self);
        let size = (self.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&size.to_le_bytes());
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }
}

/// The name of a node, after those of the namespaces and types that it is in.
fn qualified(nodes: &Nodes, node: Node) -> String {
    let outer = |&inner: &Node| {
        nodes
            .node(inner, Key::Scope)
            .filter(|&scope| matches!(nodes.kind(scope), Kind::Namespace | Kind::CompositeType))
    };
    let name = |node: Node| {
        Some(nodes.text(node, Key::Name)).filter(|name| !name.is_empty()).unwrap_or("<unnamed-tag>")
    };
    let mut names: Vec<_> = std::iter::successors(Some(node), outer).take(MAX_NAMESPACES).map(name).collect();
    names.reverse();
    names.join("::")
}

/// The folder and the name of a file.
fn place_of(nodes: &Nodes, file: Option<Node>) -> [&str; 2] {
    [Key::Directory, Key::Filename].map(|key| file.map_or("", |file| nodes.text(file, key)))
}

impl CodeView {
    pub fn new(target: Target, knows_offsets: bool) -> CodeView {
        CodeView {
            target,
            knows_offsets,
            types: Types::default(),
            paths: Vec::new(),
            files: FxHashMap::default(),
        }
    }

    /// The entry of the file that `node` is in.
    fn file(&mut self, nodes: &Nodes, node: Node) -> u32 {
        let file = nodes.node(node, Key::File);
        *self.files.entry(file).or_insert_with(|| {
            let [directory, name] = place_of(nodes, file);
            let is_whole =
                directory.is_empty() || name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
            let separator = if directory.starts_with('/') { '/' } else { '\\' };
            self.paths.push(if is_whole { name.to_owned() } else { format!("{directory}{separator}{name}") });
            FILE_ENTRY * (self.paths.len() as u32 - 1)
        })
    }

    /// `None` unless the symbol is the whole of a variable.
    pub fn add_global(&mut self, symbol: Symbol, data: &SymbolData, nodes: &Nodes) -> Option<Part> {
        let is_plain = |node: &&Node| matches!(nodes.text(**node, Key::Expr), "" | "!DIExpression()");
        let variable = nodes.node(*data.debug.iter().find(is_plain)?, Key::Var)?;
        let ty = self.types.of(nodes, nodes.node(variable, Key::Type));
        let kind = if data.kind == SymbolKind::ThreadLocal { S_LTHREAD32 } else { S_LDATA32 }
            + u16::from(!data.is_module_local());
        let mut part = Part::default();
        part.subsection(SYMBOLS, |part| {
            part.record(kind, |part| {
                _ = part.words(&[ty]).address(Label::Symbol(symbol), 0).name(&qualified(nodes, variable))
            })
        });
        Some(part)
    }

    /// What comes before the records of any symbol.
    pub fn header(&mut self, nodes: &Nodes) -> Part {
        let language = match nodes.unit.map_or("", |unit| nodes.text(unit, Key::Language)) {
            "DW_LANG_Rust" => 0x15,
            other => u32::from(other.starts_with("DW_LANG_C_plus_plus")),
        };
        let mut part = Part::default();
        part.subsection(SYMBOLS, |part| {
            part.record(S_OBJNAME, |part| _ = part.words(&[0]).name(""));
            // Microsoft's tools distrust a back end whose version is low.
            let producer = nodes.unit.map_or("mirlin", |unit| nodes.text(unit, Key::Producer));
            let numbers = [coff::of(self.target).debug_processor(), 0, 0, 0, 0, 19, 0, 0, 0];
            part.record(S_COMPILE3, |part| _ = part.words(&[language]).halves(&numbers).name(producer));
            let file = nodes.unit.and_then(|unit| nodes.node(unit, Key::File));
            let build = self.types.of_build(place_of(nodes, file));
            part.record(S_BUILDINFO, |part| _ = part.words(&[build]));
        });
        part
    }

    /// The names of the files, and the types.
    pub fn finish(self, nodes: &Nodes) -> [Part; 2] {
        let mut part = Part::default();
        part.subsection(FILES, |part| {
            let mut offset = 1;
            for path in &self.paths {
                // It has no checksum.
                part.words(&[offset, 0]);
                offset += path.len() as u32 + 1;
            }
        });
        part.subsection(STRINGS, |part| {
            part.bytes
                .extend([0].into_iter().chain(self.paths.iter().flat_map(|path| path.bytes().chain([0]))))
        });
        [part, self.types.finish(nodes)]
    }
}
