//! A function's block, decoded whole, since an instruction's location, debug records and attachments all follow it.

use super::codes::{block, function, metadata as metadata_code};
use super::decoder::Decoder;
use super::instructions::{Call, Instruction, Op};
use super::metadata::{self, Attachment, Item, Metadata, MetadataId};
use super::module::Module;
use super::stream::{Block, Entry, Extent, Fields, Span, UNABBREVIATED};
use super::types::{Shape, TypeId};
use super::values::{self, Form, Value, ValueId, Values};
use super::{damaged, unknown};
use mirlin_mir::Result;

/// Marks an argument or an operand of a bundle as a number in the table of metadata.
pub const IS_METADATA: u32 = 1 << 31;

/// Such as `#dbg_value`.
#[derive(Clone, Copy)]
pub struct DebugRecord {
    /// The index of the instruction that it stands before.
    pub before: u32,
    pub code: u64,
    /// A run of [`Function::operands`]: the location, and then as the code says.
    pub operands: Span,
}

#[derive(Clone, Copy)]
pub struct Bundle {
    pub instruction: u32,
    pub tag: u32,
    pub operands: Span,
}

/// The fields of a `DILocation`: its line, column, scope, the call that it was inlined at, and three that only tell it
/// from others. The two nodes have their numbers plus one.
pub type Location = [u32; 7];

/// Its memory is kept for the next.
#[derive(Default)]
pub struct Function {
    /// The index of its body in the module.
    pub index: usize,
    pub values: Values,
    pub metadata: Metadata,
    pub instructions: Vec<Instruction>,
    /// The lists that instructions have.
    pub operands: Vec<u32>,
    /// The number that each block has in the text, and the index of its first instruction.
    pub blocks: Vec<(u32, u32)>,
    pub locations: Vec<Location>,
    pub debug_records: Vec<DebugRecord>,
    pub bundles: Vec<Bundle>,
    /// Those of the function itself.
    pub attachments: Vec<Attachment>,
    /// How many numbers its parameters, blocks and results take in the text.
    pub numbers: u32,
    /// The last instruction is not a terminator.
    is_in_block: bool,
    record: Vec<u64>,
}

/// The tables of a module and of one of its functions. At the top level the function is an empty one.
#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub module: &'s Module<'s>,
    pub function: &'s Function,
}

impl<'s> Scope<'s> {
    #[inline(always)]
    pub fn value(self, id: ValueId) -> Result<&'s Value> {
        let shared = &self.module.values.list;
        match (id as usize).checked_sub(shared.len()) {
            Some(index) => self.function.values.list.get(index),
            None => shared.get(id as usize),
        }
        .ok_or_else(values::undefined)
    }

    /// The number that a parameter or a result has in the text.
    #[inline(always)]
    pub fn local_number(self, id: ValueId) -> Option<u32> {
        let index = (id as usize).wrapping_sub(self.module.values.list.len());
        if let Form::Local(number) = self.function.values.list.get(index)?.form { Some(number) } else { None }
    }

    /// The table that has the operands and bytes of a constant.
    pub fn table_of(self, id: ValueId) -> &'s Values {
        if (id as usize) < self.module.values.list.len() {
            &self.module.values
        } else {
            &self.function.values
        }
    }

    pub fn metadata(self, id: MetadataId) -> Result<Item<'s>> {
        match (id as usize).checked_sub(self.module.metadata.list.len()) {
            Some(index) => self.function.metadata.item(index, self.module.bytes),
            None => self.module.metadata.item(id as usize, self.module.bytes),
        }
        .ok_or_else(metadata::undefined)
    }

    #[inline(always)]
    pub fn list(self, span: Span) -> &'s [u32] {
        span.of(&self.function.operands)
    }

    /// The blocks that a call may go on to, its callee, and its arguments.
    #[inline]
    pub fn parts_of(self, call: Call) -> (&'s [u32], ValueId, &'s [ValueId]) {
        let (targets, rest) = self.list(call.operands).split_at(call.targets as usize);
        (targets, rest[0], &rest[1..])
    }

    /// Whether the count of an `alloca` is the `i32 1` that text leaves out.
    #[inline]
    pub fn is_single(self, count: ValueId) -> bool {
        self.value(count).is_ok_and(|value| {
            matches!((value.form, &self.module.types[value.ty]), (Form::Integer(1), Shape::Integer(32)))
        })
    }
}

impl Function {
    /// One that has room for the largest body of `module`. Memory costs nothing until it is used, but growing copies it.
    pub fn for_module(module: &Module<'_>) -> Function {
        let mut function = Function::default();
        function.instructions.reserve(module.most_instructions);
        function.values.list.reserve(module.most_instructions);
        function.operands.reserve(module.most_instructions);
        function
    }

    /// The number that a block has in the text.
    #[inline]
    pub fn block(&self, index: u32) -> Result<u32> {
        self.blocks.get(index as usize).map(|block| block.0).ok_or_else(|| damaged("a block is not defined"))
    }

    #[inline]
    pub fn bundles_of(&self, instruction: u32) -> &[Bundle] {
        let rest = &self.bundles[self.bundles.partition_point(|bundle| bundle.instruction < instruction)..];
        &rest[..rest.partition_point(|bundle| bundle.instruction == instruction)]
    }

    pub(super) fn reset(&mut self, index: usize) {
        self.index = index;
        self.values.clear();
        self.metadata.clear();
        self.instructions.clear();
        self.operands.clear();
        self.blocks.clear();
        self.locations.clear();
        self.debug_records.clear();
        self.bundles.clear();
        self.attachments.clear();
        self.numbers = 0;
        self.is_in_block = false;
    }

    #[inline(always)]
    fn add_local(&mut self, ty: TypeId) {
        self.values.list.push(Value { ty, form: Form::Local(self.numbers) });
        self.numbers += 1;
    }

    #[inline(always)]
    pub(super) fn add(&mut self, op: Op, ty: TypeId, flags: u8) {
        if !self.is_in_block {
            self.blocks.push((self.numbers, self.instructions.len() as u32));
            self.numbers += 1;
        }
        self.is_in_block = !op.is_terminator();
        self.instructions.push(Instruction { op, ty, number: self.numbers, location: 0, flags });
        if ty != TypeId::VOID {
            self.add_local(ty);
        }
    }

    /// Makes this the body that has `index` in the module.
    pub fn read(&mut self, module: &Module<'_>, index: usize) -> Result<()> {
        self.reset(index);
        for &param in module.signature(module.defined(index).ty)?.1 {
            self.add_local(param);
        }
        let mut block = Block::open(module.bytes, module.bodies[index].1, &module.info);
        let mut record = std::mem::take(&mut self.record);
        let mut declared_blocks = 0;
        loop {
            while self.read_common(module, &mut block)? {}
            match block.entry(&mut record)? {
                Entry::Record(function::BLOCK_COUNT) => declared_blocks = Fields(&record).next()?,
                Entry::Record(code) => Decoder::new(module, self, Fields(&record)).decode(code)?,
                Entry::Block(extent) => self.read_block(module, extent, &mut record)?,
                Entry::End => break,
            }
        }
        self.record = record;
        if self.is_in_block || self.blocks.is_empty() || self.blocks.len() as u64 != declared_blocks {
            return Err(damaged("a function does not have the blocks that it states"));
        }
        Ok(())
    }

    /// Reads the next record if it has one of the commonest forms. Each gets a copy of the decoder that knows its code
    /// and its length, and so keeps the fields in registers.
    #[inline(always)]
    fn read_common(&mut self, module: &Module<'_>, block: &mut Block<'_>) -> Result<bool> {
        use function::{ALLOCA, BINARY, BRANCH, CAST, COMPARE, GEP, LOAD, STORE};
        let Some(mut record) = block.peek() else { return Ok(false) };
        macro_rules! decode {
            ($code:expr, $fields:expr) => {{
                let fields = $fields;
                if !block.accept(&record) {
                    return Ok(false);
                }
                Decoder::new(module, self, Fields(&fields)).decode($code)?
            }};
        }
        match (record.code, record.shape()) {
            (LOAD, (4, false)) => decode!(LOAD, record.operands::<4>()),
            (STORE, (4, false)) => decode!(STORE, record.operands::<4>()),
            (ALLOCA, (4, false)) => decode!(ALLOCA, record.operands::<4>()),
            (BINARY, (3, false)) => decode!(BINARY, record.operands::<3>()),
            (BINARY, (4, false)) => decode!(BINARY, record.operands::<4>()),
            (CAST, (3, false)) => decode!(CAST, record.operands::<3>()),
            (COMPARE, (3, false)) => decode!(COMPARE, record.operands::<3>()),
            (BRANCH, (1, false)) => decode!(BRANCH, record.operands::<1>()),
            (BRANCH, (3, false)) => decode!(BRANCH, record.operands::<3>()),
            (GEP, (2, true)) => {
                let [flags, element] = record.operands();
                match record.length() {
                    2 => decode!(GEP, [flags, element, record.member(), record.member()]),
                    3 => decode!(GEP, [flags, element, record.member(), record.member(), record.member()]),
                    _ => return Ok(false),
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    #[inline(never)]
    fn read_block(&mut self, module: &Module<'_>, extent: Extent, record: &mut Vec<u64>) -> Result<()> {
        let mut block = Block::open(module.bytes, extent, &module.info);
        match extent.id {
            block::CONSTANTS => self.values.read_constants(block, &module.types, record)?,
            block::METADATA => self.metadata.read(block, record)?,
            block::ATTACHMENTS => {
                while let Some(code) = block.record(record)? {
                    let mut fields = Fields(record);
                    match (code, record.len() % 2) {
                        (metadata_code::ATTACHMENT, 0) => {
                            metadata::read_attachments(0, fields, &mut self.attachments)?
                        }
                        (metadata_code::ATTACHMENT, _) => metadata::read_attachments(
                            fields.small()?,
                            fields,
                            &mut self.metadata.attachments,
                        )?,
                        _ => return Err(unknown("metadata record", code)),
                    }
                }
                self.metadata.attachments.sort_by_key(|attachment| attachment.owner);
            }
            // Neither the names of local values nor the order of LLVM's own lists can change the code.
            block::VALUE_NAMES | block::USE_LISTS => {}
            id => return Err(unknown("block", id)),
        }
        Ok(())
    }

    /// Reads only the constants of a body, which come before its first instruction.
    pub fn read_constants(&mut self, module: &Module<'_>, index: usize) -> Result<()> {
        self.reset(index);
        let mut block = Block::open(module.bytes, module.bodies[index].1, &module.info);
        loop {
            match block.entry(&mut self.record)? {
                Entry::Record(function::BLOCK_COUNT) => {}
                Entry::Block(extent) if extent.id == block::CONSTANTS => {
                    let constants = Block::open(module.bytes, extent, &module.info);
                    return self.values.read_constants(constants, &module.types, &mut self.record);
                }
                _ => return Ok(()),
            }
        }
    }
}

/// Whether the function itself may have attachments, which lie behind all its instructions. They are the first record
/// of their block, so they begin a word, just after the block's length. Their number of operands is even.
pub fn may_have_attachments(module: &Module<'_>, index: usize) -> bool {
    const START: u64 = UNABBREVIATED | metadata_code::ATTACHMENT << 3;
    const MASK: u64 = (1 << (3 + 6 + 1)) - 1;
    let words = module.bytes[module.bodies[index].1.bytes()].as_chunks().0;
    let word = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
    words.windows(2).any(|pair| word(&pair[1]) & MASK == START && word(&pair[0]) < words.len() as u64)
}
