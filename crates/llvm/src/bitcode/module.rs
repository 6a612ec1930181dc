//! The module's block: its tables, the records of its globals, and where each function's body is.

use super::attributes::{self, Attributes};
use super::codes::{block, metadata, module};
use super::container::Container;
use super::metadata::Metadata;
use super::stream::{Block, BlockInfo, Entry, Extent, Fields, Span, characters};
use super::types::{Shape, TypeId, Types};
use super::values::{Form, Value, ValueId, Values};
use super::{damaged, unknown};
use crate::demands::{self, Place, Verdict};
use mirlin_mir::Result;
use rustc_hash::FxHashMap;

/// The fields of a function's record that calls depend on.
pub const CONVENTION: usize = 1;
pub const IS_DECLARATION: usize = 2;
pub const ATTRIBUTES: usize = 4;

/// The most items that room is made for before they are seen.
const MAX_GUESS: usize = 1 << 18;

/// A variable, a function, an alias or an ifunc.
pub struct Global<'a> {
    pub code: u64,
    pub name: &'a [u8],
    /// The type of what it points to.
    pub ty: TypeId,
    /// Its record from the type on, as a run of the values' operands.
    fields: Span,
}

/// What the record of a function says of calling it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Callee {
    ty: TypeId,
    convention: u32,
    attributes: u32,
}

/// What becomes of an attachment of some kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Debug,
    Assignment,
    Weights,
    Type,
    Harmless,
    /// The reader of text honours it or refuses it.
    Spelled,
}

pub struct Module<'a> {
    pub bytes: &'a [u8],
    strings: &'a [u8],
    pub info: BlockInfo,
    /// The most text that the top level, or one function, may become.
    pub limit: usize,
    pub types: Types,
    pub attributes: Attributes,
    pub values: Values,
    pub metadata: Metadata,
    /// They are the first values.
    pub globals: Vec<Global<'a>>,
    /// Each function that is defined, and its block.
    pub bodies: Vec<(ValueId, Extent)>,
    /// A generous guess at the number of instructions in the largest.
    pub most_instructions: usize,
    /// The name and the kind of each.
    pub comdats: Vec<(&'a [u8], u64)>,
    /// The triple, the data layout, the assembly and the name of the source, by their codes.
    pub properties: Vec<(u64, Vec<u8>)>,
    pub sections: Vec<Vec<u8>>,
    pub collectors: Vec<Vec<u8>>,
    pub bundle_tags: Vec<Vec<u8>>,
    pub sync_scopes: Vec<Vec<u8>>,
    attachment_kinds: FxHashMap<u64, (Vec<u8>, Use)>,
}

impl<'a> Module<'a> {
    pub fn read(file: &'a [u8]) -> Result<Module<'a>> {
        // A file can name a large constant many times over, each time in a few bits.
        let limit = file.len().saturating_mul(256).saturating_add(1 << 24).min(1 << 31);
        let Container { bytes, module: extent, strings } = Container::read(file)?;
        let mut module = Module {
            bytes,
            strings,
            info: BlockInfo::default(),
            limit,
            types: Types::new(limit)?,
            attributes: Attributes::default(),
            values: Values::default(),
            metadata: Metadata::default(),
            globals: Vec::new(),
            bodies: Vec::new(),
            most_instructions: 0,
            comdats: Vec::new(),
            properties: Vec::new(),
            sections: Vec::new(),
            collectors: Vec::new(),
            bundle_tags: Vec::new(),
            sync_scopes: Vec::new(),
            attachment_kinds: FxHashMap::default(),
        };
        // Few names are shorter than this, and the record of a function has some twenty fields.
        let globals = (strings.len() / 8).min(MAX_GUESS / 20);
        module.globals.reserve(globals);
        module.values.list.reserve(2 * globals);
        module.values.operands.reserve(20 * globals);
        let mut block = Block::plain(bytes, extent);
        let mut operands = Vec::new();
        let mut later = Vec::new();
        loop {
            match block.entry(&mut operands)? {
                Entry::Record(code) => module.record(code, Fields(&operands))?,
                Entry::Block(extent) => match extent.id {
                    block::FUNCTION | block::ATTRIBUTE_GROUPS | block::ATTRIBUTE_LISTS => later.push(extent),
                    _ => module.block(extent, &mut operands)?,
                },
                Entry::End => return module.finish(&later).map(|()| module),
            }
        }
    }

    /// Reads the blocks that need the others: attributes name types, and bodies belong to functions.
    fn finish(&mut self, blocks: &[Extent]) -> Result<()> {
        let with_id = |id: u64| blocks.iter().copied().filter(move |extent| extent.id == id);
        for extent in with_id(block::ATTRIBUTE_GROUPS) {
            self.attributes.read_groups(
                Block::open(self.bytes, extent, &self.info),
                &self.types,
                self.limit,
            )?;
        }
        for extent in with_id(block::ATTRIBUTE_LISTS) {
            self.attributes.read_lists(Block::open(self.bytes, extent, &self.info))?;
        }
        let is_defined = |global: &Global<'_>| {
            global.code == module::FUNCTION && self.fields(global).at(IS_DECLARATION) == 0
        };
        let defined: Vec<_> = (0..).zip(&self.globals).filter(|entry| is_defined(entry.1)).collect();
        if defined.len() != with_id(block::FUNCTION).count() {
            return Err(damaged("the functions and the bodies differ in number"));
        }
        self.bodies = defined.iter().map(|entry| entry.0).zip(with_id(block::FUNCTION)).collect();
        let largest = with_id(block::FUNCTION).map(|extent| extent.bytes().len()).max();
        self.most_instructions = (largest.unwrap_or(0) / 3).min(MAX_GUESS);
        Ok(())
    }

    fn block(&mut self, extent: Extent, operands: &mut Vec<u64>) -> Result<()> {
        if extent.id == block::INFO {
            return self.info.read(Block::plain(self.bytes, extent));
        }
        let mut block = Block::open(self.bytes, extent, &self.info);
        match extent.id {
            block::TYPES => self.types.read(block)?,
            block::CONSTANTS => self.values.read_constants(block, &self.types, operands)?,
            block::METADATA => self.metadata.read(block, operands)?,
            block::BUNDLE_TAGS => self.bundle_tags = read_names(block)?,
            block::SYNC_SCOPES => self.sync_scopes = read_names(block)?,
            block::METADATA_KINDS => {
                while let Some(code) = block.record(operands)? {
                    if code != metadata::KIND {
                        return Err(unknown("metadata record", code));
                    }
                    let mut fields = Fields(operands);
                    let kind = fields.next()?;
                    let name = characters(fields.0);
                    let purpose = use_of(&String::from_utf8_lossy(&name));
                    self.attachment_kinds.insert(kind, (name, purpose));
                }
            }
            // The first only finds bodies, the second orders LLVM's own lists, and a summary is for the linker's optimiser.
            block::VALUE_NAMES | block::USE_LISTS | block::THIN_SUMMARY | block::FULL_SUMMARY => {}
            id => return Err(unknown("block", id)),
        }
        Ok(())
    }

    fn record(&mut self, code: u64, mut fields: Fields<'_>) -> Result<()> {
        /// Operands are relative, and names are in the table of strings.
        const VERSION: u64 = 2;
        match code {
            module::VERSION => match fields.next()? {
                VERSION => {}
                other => return Err(unknown("module version", other)),
            },
            module::TRIPLE | module::DATA_LAYOUT | module::ASSEMBLY | module::SOURCE_FILENAME => {
                self.properties.push((code, characters(fields.0)))
            }
            module::SECTION => self.sections.push(characters(fields.0)),
            module::COLLECTOR => self.collectors.push(characters(fields.0)),
            module::COMDAT => {
                self.comdats.push((self.string(fields.next()?, fields.next()?)?, fields.next()?))
            }
            module::VARIABLE | module::FUNCTION | module::ALIAS | module::IFUNC => {
                self.global(code, fields)?
            }
            module::NAMES_OFFSET | module::HASH => {}
            _ => return Err(unknown("module record", code)),
        }
        Ok(())
    }

    fn global(&mut self, code: u64, mut fields: Fields<'_>) -> Result<()> {
        let name = self.string(fields.next()?, fields.next()?)?;
        let (least, most, space) = match code {
            module::VARIABLE => (6, 18, fields.at(1) >> 2),
            module::FUNCTION => (8, 19, fields.at(16)),
            module::ALIAS => (5, 11, fields.at(1)),
            _ => (5, 8, fields.at(1)),
        };
        let is_known = fields.0.len() >= least && fields.0.iter().skip(most).all(|&field| field == 0);
        if !is_known || self.globals.len() != self.values.list.len() {
            return Err(damaged("the record of a global is malformed"));
        }
        let pointer =
            if space == 0 { TypeId::POINTER } else { self.types.find(&Shape::Pointer { space })? };
        self.values.list.push(Value { ty: pointer, form: Form::Global });
        let ty = self.types.get(fields.at(0))?;
        let fields = Span::push(&mut self.values.operands, fields.0.iter().copied());
        self.globals.push(Global { code, name, ty, fields });
        Ok(())
    }

    #[inline]
    pub fn fields(&self, global: &Global<'_>) -> Fields<'_> {
        Fields(global.fields.of(&self.values.operands))
    }

    /// The function that has the body of this index.
    pub fn defined(&self, index: usize) -> &Global<'a> {
        &self.globals[self.bodies[index].0 as usize]
    }

    /// `None` unless the value is a function, and not an intrinsic.
    pub fn callee(&self, id: ValueId) -> Option<Callee> {
        let global = self.globals.get(id as usize)?;
        let fields = self.fields(global);
        let is_plain = global.code == module::FUNCTION && !global.name.starts_with(b"llvm.");
        let [convention, attributes] = [CONVENTION, ATTRIBUTES].map(|index| fields.at(index).try_into().ok());
        is_plain.then_some(Callee { ty: global.ty, convention: convention?, attributes: attributes? })
    }

    /// The group of the attributes of the function that has the body of this index.
    pub fn attribute_group(&self, index: usize) -> Result<Option<usize>> {
        Ok(self.attributes.list(self.fields(self.defined(index)).at(ATTRIBUTES))?.group(attributes::FUNCTION))
    }

    /// A part of the table of strings.
    pub fn string(&self, offset: u64, length: u64) -> Result<&'a [u8]> {
        let string = self.strings.get(offset as usize..).and_then(|rest| rest.get(..length as usize));
        string.ok_or_else(|| damaged("a name lies outside the table of strings"))
    }

    /// The result and the parameters of a function's type, and whether it is variadic.
    #[inline]
    pub fn signature(&self, ty: TypeId) -> Result<(TypeId, &[TypeId], bool)> {
        match &self.types[ty] {
            Shape::Function { result, params, is_variadic } => Ok((*result, params, *is_variadic)),
            _ => Err(damaged("expected the type of a function")),
        }
    }

    /// The name of a kind of attachment, and what becomes of it.
    pub fn attachment_kind(&self, kind: u64) -> Result<(&[u8], Use)> {
        let found = self.attachment_kinds.get(&kind).map(|(name, purpose)| (&name[..], *purpose));
        found.ok_or_else(|| damaged("a kind of attachment is not defined"))
    }

    /// As in LLVM, debug information counts only if the module lists a compile unit.
    pub fn has_debug_information(&self) -> bool {
        self.metadata.named.iter().any(|(name, nodes)| name == b"llvm.dbg.cu" && !nodes.is_empty())
    }
}

fn use_of(attachment: &str) -> Use {
    match (attachment, demands::find(Place::Attachment, attachment).map(|demand| demand.verdict)) {
        ("dbg", _) => Use::Debug,
        ("DIAssignID", _) => Use::Assignment,
        ("prof", _) => Use::Weights,
        ("tbaa", _) => Use::Type,
        (_, None | Some(Verdict::Harmless)) => Use::Harmless,
        _ => Use::Spelled,
    }
}

/// Reads a block that has one name in each record.
fn read_names(mut block: Block<'_>) -> Result<Vec<Vec<u8>>> {
    const NAME: u64 = 1;
    let mut names = Vec::new();
    let mut operands = Vec::new();
    while let Some(code) = block.record(&mut operands)? {
        if code != NAME {
            return Err(unknown("record of names", code));
        }
        names.push(characters(&operands));
    }
    Ok(names)
}
