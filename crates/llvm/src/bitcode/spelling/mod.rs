//! Bitcode as LLVM IR text. Locals and nodes get the numbers that `llvm-dis` gives them when no local has a name.
//!
//! | File | Spells |
//! |---|---|
//! | `top_level`, `globals` | The module, with empty bodies; each of its variables, aliases and headers |
//! | `constants`, `metadata` | Operands |
//! | `instructions` | One statement of a body |

mod constants;
mod globals;
mod instructions;
mod metadata;
mod top_level;

pub(super) use constants::wide_number;
pub(super) use metadata::push_expression;
pub(super) use top_level::top_level;

use super::attributes::List;
use super::codes::CONVENTIONS;
use super::debug::Numbering;
use super::function::{IS_METADATA, Scope};
use super::types::{Shape, TypeId};
use super::values::ValueId;
use super::{damaged, too_large};
use crate::lexer::IN_WORD;
use mirlin_mir::Result;
use rustc_hash::FxHashMap;

/// The numbers that things have in the text, where one table alone does not give them.
#[derive(Default)]
pub struct Numbers {
    /// Those of the globals that have no name.
    unnamed: FxHashMap<ValueId, u32>,
    pub debug: Numbering,
}

/// Appends to a text. The methods that give `&mut Self` cannot fail, and are meant to be chained.
pub struct Speller<'s> {
    scope: Scope<'s>,
    numbers: &'s Numbers,
    out: &'s mut String,
    /// The aggregate types that have been spelled, which may refer to definitions at the top level.
    pub mentioned: smallvec::SmallVec<[TypeId; 4]>,
    /// That of the constant being spelled.
    depth: u32,
    /// That constant is the initialiser of a variable, or part of one.
    in_initializer: bool,
}

impl<'s> Speller<'s> {
    pub fn new(scope: Scope<'s>, numbers: &'s Numbers, out: &'s mut String) -> Speller<'s> {
        Speller { scope, numbers, out, mentioned: Default::default(), depth: 0, in_initializer: false }
    }

    #[inline]
    fn put(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    /// A word and a blank, unless the word is empty.
    #[inline]
    fn word(&mut self, word: &str) -> &mut Self {
        if word.is_empty() { self } else { self.put(word).put(" ") }
    }

    /// The word of each bit that is set.
    fn flags(&mut self, words: &[&str], bits: u64) -> &mut Self {
        for (_, word) in words.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0) {
            self.word(word);
        }
        self
    }

    fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        push_number(self.out, number.into());
        self
    }

    fn string(&mut self, bytes: &[u8]) -> &mut Self {
        push_string(self.out, bytes);
        self
    }

    /// A sigil and a name, in quotes if it needs them.
    fn name(&mut self, sigil: &str, name: &[u8]) -> &mut Self {
        let is_plain = name.first().is_some_and(|first| !first.is_ascii_digit())
            && name.iter().all(|&byte| IN_WORD[usize::from(byte)]);
        match str::from_utf8(name) {
            Ok(name) if is_plain => self.put(sigil).put(name),
            _ => self.put(sigil).string(name),
        }
    }

    fn ty(&mut self, id: TypeId) -> &mut Self {
        let types = &self.scope.module.types;
        match &types[id] {
            Shape::Array { .. } | Shape::Struct { .. } => self.mentioned.push(id),
            Shape::Function { result, params, .. } => {
                let is_aggregate =
                    |&&id: &&TypeId| matches!(types[id], Shape::Array { .. } | Shape::Struct { .. });
                self.mentioned.extend(params.iter().chain([result]).filter(is_aggregate).copied())
            }
            _ => {}
        }
        self.put(types.spelling(id))
    }

    /// The attributes that a list has for the result or for one parameter.
    fn attributes(&mut self, list: List<'_>, slot: u32) -> &mut Self {
        let Some(index) = list.group(slot) else { return self };
        let group = &self.scope.module.attributes.groups[index];
        self.mentioned.extend_from_slice(&group.types);
        self.put(&group.text)
    }

    /// Those that it has for the function, by the number of their group.
    fn function_attributes(&mut self, list: List<'_>) -> &mut Self {
        match list.group(super::attributes::FUNCTION) {
            Some(index) => self.put(" #").number(index as u64),
            None => self,
        }
    }

    fn convention(&mut self, number: u64) -> &mut Self {
        match CONVENTIONS.iter().find(|row| row.0 == number) {
            Some(row) => self.word(row.1),
            None => self.put("cc").number(number).put(" "),
        }
    }

    /// An alignment as a record has it, after `lead`.
    fn alignment(&mut self, lead: &str, field: u8) -> &mut Self {
        if field == 0 { self } else { self.put(lead).number(1u64 << (field - 1)) }
    }

    /// Spells each item, with commas between them.
    fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut spell: impl for<'b> FnMut(&'b mut Self, T) -> Result<&'b mut Self>,
    ) -> Result<&mut Self> {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(", ");
            }
            spell(self, item)?.check_size()?;
        }
        Ok(self)
    }

    fn check_size(&mut self) -> Result<&mut Self> {
        let limit = self.scope.module.limit;
        if self.out.len() > limit { Err(too_large(limit)) } else { Ok(self) }
    }

    /// A type and a value.
    pub fn typed(&mut self, id: ValueId) -> Result<&mut Self> {
        if id & IS_METADATA != 0 {
            return self.put("metadata ").metadata(id & !IS_METADATA);
        }
        let ty = self.scope.value(id)?.ty;
        self.ty(ty).put(" ").value(id)
    }

    fn typed_list(&mut self, ids: &[ValueId]) -> Result<&mut Self> {
        self.each(ids.iter().copied(), Self::typed)
    }
}

/// The entry that a record names in one of the module's lists.
fn listed<T>(list: &[T], index: impl Into<u64>) -> Result<&T> {
    list.get(index.into() as usize).ok_or_else(|| damaged("a name is not defined"))
}

/// This takes a fraction of the time of `write!`.
fn push_number(out: &mut String, number: u64) {
    if number >= 10 {
        push_number(out, number / 10);
    }
    out.push(char::from(b'0' + (number % 10) as u8));
}

/// In two hexadecimal digits.
#[inline]
fn push_byte(out: &mut String, byte: u8) {
    for digit in [byte >> 4, byte & 15] {
        out.push(char::from(b"0123456789ABCDEF"[usize::from(digit)] & 0x7f));
    }
}

pub(super) fn push_string(out: &mut String, bytes: &[u8]) {
    out.push('"');
    for &byte in bytes {
        if matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\' {
            out.push(byte.into());
        } else {
            out.push('\\');
            push_byte(out, byte);
        }
    }
    out.push('"');
}
