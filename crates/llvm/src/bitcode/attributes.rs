//! Attributes. A *group* is those of a function, its result or one parameter, and a *list* is the groups of one
//! function or call. Each group is spelled once, without what the table of demands calls harmless.

use super::codes::ATTRIBUTES;
use super::spelling::push_string;
use super::stream::{Block, Fields, characters};
use super::types::{TypeId, Types};
use super::{damaged, too_large, unknown};
use crate::demands::{self, Place, Verdict};
use mirlin_mir::Result;
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// What a group is for. Parameters count from one.
pub const FUNCTION: u32 = u32::MAX;
pub const RESULT: u32 = 0;

pub struct Group {
    pub slot: u32,
    /// Each attribute has a blank after it.
    pub text: String,
    /// The types that it mentions.
    pub types: Vec<TypeId>,
}

#[derive(Default)]
pub struct Attributes {
    pub groups: Vec<Group>,
    by_number: FxHashMap<u64, usize>,
    /// The slot and the index of each group that says anything, in the order of the slots.
    lists: Vec<Vec<(u32, usize)>>,
    spelled: usize,
}

/// The groups of a function, a call or a variable.
#[derive(Clone, Copy)]
pub struct List<'m>(&'m [(u32, usize)]);

impl List<'_> {
    #[inline]
    pub fn group(self, slot: u32) -> Option<usize> {
        self.0.binary_search_by_key(&slot, |entry| entry.0).ok().map(|index| self.0[index].1)
    }
}

impl Attributes {
    /// The list that a record names. Zero is the empty one.
    pub fn list(&self, number: u64) -> Result<List<'_>> {
        let Some(index) = number.checked_sub(1) else { return Ok(List(&[])) };
        let list =
            self.lists.get(index as usize).ok_or_else(|| damaged("a list of attributes is not defined"))?;
        Ok(List(list))
    }

    pub fn read_lists(&mut self, mut block: Block<'_>) -> Result<()> {
        const LIST: u64 = 2;
        let mut operands = Vec::new();
        while let Some(code) = block.record(&mut operands)? {
            if code != LIST {
                return Err(unknown("record of attributes", code));
            }
            let mut list = Vec::new();
            for number in &operands {
                let index = *self
                    .by_number
                    .get(number)
                    .ok_or_else(|| damaged("a group of attributes is not defined"))?;
                if !self.groups[index].text.is_empty() {
                    list.push((self.groups[index].slot, index));
                }
            }
            list.sort_unstable();
            if list.windows(2).any(|pair| pair[0].0 == pair[1].0) {
                return Err(damaged("a list of attributes has two groups for one place"));
            }
            self.lists.push(list);
        }
        Ok(())
    }

    /// Their text may take `limit` bytes.
    pub fn read_groups(&mut self, mut block: Block<'_>, types: &Types, limit: usize) -> Result<()> {
        const GROUP: u64 = 3;
        let mut operands = Vec::new();
        while let Some(code) = block.record(&mut operands)? {
            if code != GROUP {
                return Err(unknown("record of attributes", code));
            }
            let mut fields = Fields(&operands);
            self.by_number.insert(fields.next()?, self.groups.len());
            let mut group = Group { slot: fields.small()?, text: String::new(), types: Vec::new() };
            while !fields.0.is_empty() {
                group.read_attribute(&mut fields, types)?;
                if self.spelled + group.text.len() > limit {
                    return Err(too_large(limit));
                }
            }
            self.spelled += group.text.len();
            self.groups.push(group);
        }
        Ok(())
    }
}

/// What follows the code of an attribute.
enum Argument {
    None,
    Number(u64),
    Type(TypeId),
}

impl Group {
    fn read_attribute(&mut self, fields: &mut Fields<'_>, types: &Types) -> Result<()> {
        const KEYWORD: u64 = 0;
        const NUMBER: u64 = 1;
        const STRING: u64 = 3;
        const STRING_PAIR: u64 = 4;
        const NO_TYPE: u64 = 5;
        const TYPE: u64 = 6;
        const RANGE: u64 = 7;
        const RANGES: u64 = 8;
        let form = fields.next()?;
        if matches!(form, STRING | STRING_PAIR) {
            self.read_string(fields)?;
            if form == STRING_PAIR {
                self.text.push('=');
                self.read_string(fields)?;
            }
            self.text.push(' ');
            return Ok(());
        }
        let name = ATTRIBUTES.get(fields.next()?)?;
        let argument = match form {
            KEYWORD | NO_TYPE => Argument::None,
            NUMBER => Argument::Number(fields.next()?),
            TYPE => Argument::Type(types.get(fields.next()?)?),
            // Bounds only permit optimisations, and the reader of text passes them too.
            RANGE | RANGES => {
                let count = if form == RANGES { fields.next()? } else { 1 };
                let bits = fields.next()?;
                (0..count).try_for_each(|_| fields.skip_range(bits))?;
                Argument::None
            }
            _ => return Err(unknown("form of attribute", form)),
        };
        let place = if self.slot == FUNCTION { Place::Keyword } else { Place::Parameter };
        if demands::find(place, name).is_none_or(|demand| demand.verdict != Verdict::Harmless) {
            self.spell(name, argument, types);
        }
        Ok(())
    }

    fn spell(&mut self, name: &str, argument: Argument, types: &Types) {
        const NO_COUNT: u32 = u32::MAX;
        const SYNCHRONOUS: u64 = 1;
        self.text += name;
        _ = match (name, argument) {
            (_, Argument::None) => Ok(()),
            ("align", Argument::Number(bytes)) => write!(self.text, " {bytes}"),
            ("allocsize", Argument::Number(both)) => match (both >> 32, both as u32) {
                (size, NO_COUNT) => write!(self.text, "({size})"),
                (size, count) => write!(self.text, "({size},{count})"),
            },
            ("uwtable", Argument::Number(SYNCHRONOUS)) => write!(self.text, "(sync)"),
            ("uwtable", _) => Ok(()),
            (_, Argument::Number(number)) => write!(self.text, "({number})"),
            (_, Argument::Type(id)) => {
                self.types.push(id);
                write!(self.text, "({})", types.spelling(id))
            }
        };
        self.text.push(' ');
    }

    fn read_string(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        let length = fields.0.iter().take_while(|&&character| character != 0).count();
        push_string(&mut self.text, &characters(fields.take(length as u64)?));
        fields.next().map(drop)
    }
}
