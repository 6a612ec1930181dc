//! The table of metadata. As with values, each function goes on from the module's numbers. Nodes are kept as their records.

use super::codes::metadata;
use super::stream::{Bits, Block, Fields, Span, characters};
use super::values::ValueId;
use super::{damaged, unknown};
use mirlin_mir::Result;

/// A number in the table of metadata. A field of a node has it plus one, so that zero is none.
pub type MetadataId = u32;

#[derive(Clone, Copy)]
pub enum Entry {
    /// The offset and the length of its bytes in the file.
    String(u32, u32),
    Value(ValueId),
    /// A code, and a run of [`Metadata::operands`].
    Node(u8, Span),
}

/// An entry, with what it refers to.
#[derive(Clone, Copy)]
pub enum Item<'m> {
    String(&'m [u8]),
    Value(ValueId),
    Node(u64, Fields<'m>),
}

/// Such as `!tbaa !5`.
#[derive(Clone, Copy)]
pub struct Attachment {
    /// The value of a global, or the index of an instruction.
    pub owner: u32,
    pub kind: u64,
    pub node: MetadataId,
}

#[derive(Default)]
pub struct Metadata {
    pub list: Vec<Entry>,
    operands: Vec<u64>,
    pub named: Vec<(Vec<u8>, Vec<MetadataId>)>,
    /// Those of the module's variables and declarations, or of a function's instructions, in the order of their owners.
    pub attachments: Vec<Attachment>,
}

impl Metadata {
    pub fn clear(&mut self) {
        self.list.clear();
        self.operands.clear();
        self.named.clear();
        self.attachments.clear();
    }

    #[inline]
    pub fn item<'m>(&'m self, index: usize, file: &'m [u8]) -> Option<Item<'m>> {
        Some(match *self.list.get(index)? {
            Entry::String(start, length) => Item::String(&file[start as usize..][..length as usize]),
            Entry::Value(id) => Item::Value(id),
            Entry::Node(code, operands) => Item::Node(code.into(), Fields(operands.of(&self.operands))),
        })
    }

    pub fn attachments_of(&self, owner: u32) -> &[Attachment] {
        let rest =
            &self.attachments[self.attachments.partition_point(|attachment| attachment.owner < owner)..];
        &rest[..rest.partition_point(|attachment| attachment.owner == owner)]
    }

    pub fn read(&mut self, mut block: Block<'_>, operands: &mut Vec<u64>) -> Result<()> {
        let mut name = None;
        while let Some(code) = block.record(operands)? {
            let mut fields = Fields(operands);
            match code {
                metadata::STRINGS => self.read_strings(fields, &block)?,
                metadata::VALUE => {
                    fields.next()?;
                    self.list.push(Entry::Value(fields.small()?));
                }
                metadata::NAME => name = Some(characters(operands)),
                metadata::NAMED => {
                    let name = name.take().ok_or_else(|| damaged("named metadata has no name"))?;
                    let nodes = operands.iter().map(|_| fields.small()).collect::<Result<_>>()?;
                    self.named.push((name, nodes));
                }
                metadata::GLOBAL_ATTACHMENT => {
                    read_attachments(fields.small()?, fields, &mut self.attachments)?
                }
                // These serve readers that load nodes on demand.
                metadata::INDEX_OFFSET | metadata::INDEX => {}
                metadata::TUPLE
                | metadata::DISTINCT_TUPLE
                | metadata::LOCATION
                | metadata::GENERIC..=metadata::MACRO_FILE
                | metadata::GLOBAL_EXPRESSION
                | metadata::LABEL
                | metadata::STRING_TYPE
                | metadata::COMMON_BLOCK..=metadata::FIXED_POINT_TYPE => {
                    let operands = Span::push(&mut self.operands, operands.iter().copied());
                    self.list.push(Entry::Node(code as u8, operands));
                }
                _ => return Err(unknown("metadata record", code)),
            }
        }
        self.attachments.sort_by_key(|attachment| attachment.owner);
        Ok(())
    }

    /// The record's bytes are the lengths, and then from an offset the characters.
    fn read_strings(&mut self, mut fields: Fields<'_>, block: &Block<'_>) -> Result<()> {
        let malformed = || damaged("the strings of the metadata are malformed");
        let count = fields.next()?;
        let offset = fields.small::<u32>()? as usize;
        let bytes = block.bytes()[block.blob.clone()].get(..offset).ok_or_else(malformed)?;
        let mut lengths = Bits::at(bytes, 0);
        let mut start = block.blob.start + offset;
        for _ in 0..count {
            let length = lengths.vbr(6);
            if lengths.pos() > 8 * offset as u64 || length > (block.blob.end - start) as u64 {
                return Err(malformed());
            }
            self.list.push(Entry::String(start as u32, length as u32));
            start += length as usize;
        }
        Ok(())
    }
}

/// Reads pairs of a kind and a node.
pub fn read_attachments(owner: u32, mut fields: Fields<'_>, list: &mut Vec<Attachment>) -> Result<()> {
    while let Some(kind) = fields.optional() {
        list.push(Attachment { owner, kind, node: fields.small()? });
    }
    Ok(())
}

/// The node that a field names, if any.
#[inline]
pub fn reference(field: u64) -> Option<MetadataId> {
    field.checked_sub(1).map(|id| id.try_into().unwrap_or(MetadataId::MAX))
}

#[cold]
pub fn undefined() -> mirlin_mir::Error {
    damaged("a node of metadata is not defined")
}
