//! The fields of one node, as the text would give them. As there, one that is zero or empty is left out.

use super::Walk;
use super::layouts::{self, Flags, Holds};
use crate::bitcode::codes::{constant, metadata};
use crate::bitcode::metadata::{Item, MetadataId, reference};
use crate::bitcode::spelling::{push_expression, wide_number};
use crate::bitcode::stream::Fields;
use crate::bitcode::types::Shape;
use crate::bitcode::values::{Form, ValueId};
use crate::bitcode::{damaged, too_large};
use gimli::{DwAte, DwLang, DwTag};
use mirlin_mir::debug::{Field, Key, Kind};
use mirlin_mir::text::literal;
use mirlin_mir::{Node, Result, Type, sign_extend};
use std::borrow::Cow;

type Found<'w> = Option<Field<Cow<'w, str>>>;

impl<'w> Walk<'w> {
    pub(super) fn define(&mut self, id: MetadataId, node: Node) -> Result<()> {
        let Item::Node(code, record) = self.scope.metadata(id)? else { return Ok(()) };
        let layout = layouts::layout(code);
        let mut fields = smallvec::SmallVec::<[_; 12]>::new();
        if matches!(code, metadata::TUPLE | metadata::DISTINCT_TUPLE) {
            for &item in record.0 {
                fields.push((Key::Item, self.metadata(item)?.unwrap_or(Field::Null)));
            }
        }
        for &(key, at, holds) in layout.fields {
            fields.extend(self.field(record, at, holds)?.map(|field| (key, field)));
        }
        self.builder.nodes.define(node, layout.kind, &fields)
    }

    fn field(&mut self, record: Fields<'w>, at: usize, holds: Holds) -> Result<Found<'w>> {
        /// Marks a language that is named in DWARF 6's way, which text has under a key that MIR does not keep.
        const VERSIONED: u64 = 1 << 63;
        let number = record.at(at);
        let plain = Field::Number(number.into());
        let named =
            |name: Option<&'static str>| Some(name.map_or(plain.clone(), |name| Field::Words(name.into())));
        Ok(match holds {
            Holds::Integer => enumerator(record)?,
            Holds::Truth(bit) => Some(Field::Words(if number & bit != 0 { "true" } else { "false" }.into())),
            _ if number == 0 => None,
            Holds::Metadata => self.metadata(number)?,
            Holds::Bits(bit) if record.at(0) & bit != 0 => {
                self.metadata(number)?.filter(|size| *size != Field::Number(0))
            }
            Holds::Number | Holds::Bits(_) => Some(plain),
            Holds::DwarfTag => named(number.try_into().ok().and_then(|tag| DwTag(tag).static_string())),
            Holds::DwarfEncoding => {
                named(number.try_into().ok().and_then(|encoding| DwAte(encoding).static_string()))
            }
            Holds::DwarfLanguage if number & VERSIONED != 0 => None,
            Holds::DwarfLanguage => {
                named(number.try_into().ok().and_then(|language| DwLang(language).static_string()))
            }
            Holds::NodeFlags => Some(flags(layouts::NODE_FLAGS, number)),
            Holds::SubprogramFlags => Some(flags(layouts::SUBPROGRAM_FLAGS, number)),
        })
    }

    /// What a field names in the table of metadata.
    pub(super) fn metadata(&mut self, field: u64) -> Result<Found<'w>> {
        let Some(id) = reference(field) else { return Ok(None) };
        Ok(match self.scope.metadata(id)? {
            Item::String(bytes) => {
                self.spend(bytes.len())?;
                Some(Field::String(String::from_utf8_lossy(bytes)))
            }
            Item::Value(value) => self.integer(value)?.map(Field::Number),
            Item::Node(metadata::EXPRESSION, record) => {
                let mut text = String::new();
                push_expression(&mut text, record.0);
                self.spend(text.len())?;
                Some(Field::Words(text.into()))
            }
            Item::Node(code, _) => {
                let Some(node) = self.number(id)? else { return Ok(None) };
                // A list, or a node of a kind that is not kept, is defined only if a field names it.
                let is_kept = code == metadata::LOCATION || layouts::layout(code).kind != Kind::List;
                if !is_kept && self.builder.nodes.kind(node) == Kind::Absent {
                    self.builder.nodes.define(node, Kind::List, &[] as &[(Key, Field<&str>)])?;
                    self.builder.undefined.push((id, node));
                }
                Some(Field::Node(node))
            }
        })
    }

    /// Each field has a copy of its text.
    fn spend(&mut self, bytes: usize) -> Result<()> {
        let limit = self.scope.module.limit;
        self.builder.size += bytes;
        if self.builder.size > limit { Err(too_large(limit)) } else { Ok(()) }
    }

    /// A constant, if it is an integer that fits.
    fn integer(&self, id: ValueId) -> Result<Option<i128>> {
        let value = self.scope.value(id)?;
        let Shape::Integer(bits @ 2..=Type::MAX_BITS) = self.scope.module.types[value.ty] else {
            return Ok(None);
        };
        Ok(match value.form {
            Form::Null => Some(0),
            Form::Integer(number) => Some(sign_extend(number, bits).into()),
            Form::Record(code, words) if u64::from(code) == constant::WIDE_INTEGER => {
                wide_number(words.of(&self.scope.table_of(id).operands), bits).try_into().ok()
            }
            _ => None,
        })
    }
}

fn enumerator(mut record: Fields<'_>) -> Result<Found<'_>> {
    const IS_UNSIGNED: u64 = 2;
    let marks = record.next()?;
    let bits = record.small()?;
    let _name = record.next()?;
    if !(1..=Type::MAX_BITS).contains(&bits) {
        return Err(damaged("an enumerator has an impossible width"));
    }
    let value = wide_number(record.0, bits);
    let value = if marks & IS_UNSIGNED != 0 { literal::unsigned(&value, bits) } else { value };
    Ok(value.try_into().ok().map(Field::Number))
}

fn flags<'w>(table: Flags, mut bits: u64) -> Field<Cow<'w, str>> {
    let mut words = Cow::Borrowed("");
    for &(mask, value, name) in table {
        if bits & mask == value {
            bits &= !mask;
            if words.is_empty() { words = name.into() } else { words.to_mut().extend([" | ", name]) }
        }
    }
    Field::Words(words)
}
