//! The directive that chooses a section, as each object format has it.

use super::Fragment;
use super::state::State;
use crate::sections::{Role, SectionKey, Selection, naming};
use mirlin_mir::{Error, Result};
use mirlin_target::syntax::Line;
use mirlin_target::{Code, ObjectFormat};

/// The sections that are directives by themselves.
pub(super) const STANDARD: [(&str, Role); 6] = [
    (".text", Role::Text),
    (".data", Role::Data),
    (".bss", Role::Zero),
    (".rodata", Role::ReadOnly),
    (".const", Role::ReadOnly),
    (".const_data", Role::Relocated),
];

impl State<'_> {
    /// Takes a name, and perhaps flags, a type, the size of an entry and a group.
    fn elf_section(&mut self, items: &[&str]) -> Result<SectionKey> {
        let name = items[0].trim_matches('"');
        let flags =
            items.get(1).map(|flags| self.line(flags, |line: &mut Line<'_>| line.string())).transpose()?;
        let flags = flags.map(|flags| String::from_utf8_lossy(&flags).into_owned());
        let kind = items.get(2).map_or("", |kind| kind.trim_matches(['@', '%', '"']));
        if let Some(letter) =
            flags.iter().flat_map(|flags| flags.chars()).find(|&letter| !"awxTMSGR?".contains(letter))
        {
            return Err(Error::new(format!("the flag '{letter}' of a section is not supported")));
        }
        let has = |letter: char| flags.as_ref().is_some_and(|flags| flags.contains(letter));
        let known = naming(ObjectFormat::Elf).role(name);
        let standard = [Role::Text, Role::ReadOnly, Role::Relocated, Role::Data, Role::ThreadData]
            .into_iter()
            .find(|&role| {
                let stem = SectionKey::standard(&self.target, role).name;
                name.strip_prefix(&*stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            });
        let role = match known {
            _ if name == SectionKey::standard(&self.target, Role::StackNote).name && !has('x') => {
                Role::StackNote
            }
            _ if has('x') && (has('w') || !has('a')) => {
                return Err(Error::new("a section of code must have the flags \"ax\""));
            }
            _ if has('x') => Role::Text,
            Some(Role::Note { .. }) if has('a') => Role::Note { is_writable: has('w') },
            Some(Role::Note { .. }) => Role::Unloaded { is_note: true },
            Some(role) => role,
            None if let Some(role) = standard.filter(|_| !has('w') || standard != Some(Role::ReadOnly)) => {
                role
            }
            None if !has('a') => Role::Unloaded { is_note: kind == "note" },
            None if kind == "note" => Role::Note { is_writable: has('w') },
            None if has('T') => {
                if kind == "nobits" {
                    Role::ThreadZero
                } else {
                    Role::ThreadData
                }
            }
            None if has('w') => {
                if kind == "nobits" {
                    Role::Zero
                } else {
                    Role::Data
                }
            }
            None => Role::ReadOnly,
        };
        let group = items.get(if has('M') { 4 } else { 3 }).filter(|_| has('G'));
        let comdat = group.map(|group| self.line(group, |line| line.name())).transpose()?;
        Ok(SectionKey {
            comdat,
            is_retained: has('R'),
            is_large: has('l'),
            ..SectionKey::new(name.to_owned(), role)
        })
    }

    /// Takes a segment, a section, and perhaps a type and attributes.
    fn mach_o_section(&self, items: &[&str]) -> Result<SectionKey> {
        let name = items.join(",");
        let roles = [Role::Text, Role::ReadOnly, Role::Relocated, Role::Data, Role::Zero];
        let is_named = |key: &SectionKey| key.name.split(',').take(2).eq(items.iter().copied().take(2));
        if let Some(key) =
            roles.into_iter().map(|role| SectionKey::standard(&self.target, role)).find(is_named)
        {
            return Ok(key);
        }
        let role = match naming(ObjectFormat::MachO).role(&name) {
            Some(role) => role,
            None if name.contains("pure_instructions") => Role::Text,
            None if items[0] == "__TEXT" => Role::ReadOnly,
            None => Role::Data,
        };
        let key = SectionKey::new(name, role);
        crate::mach_o::sections::header(&key).map(|_| key)
    }

    /// Takes a name, and perhaps flags, a kind of comdat and its symbol.
    fn coff_section(&mut self, items: &[&str]) -> Result<SectionKey> {
        let name = items[0].trim_matches('"');
        let usual =
            [(".text", "x"), (".rdata", "r"), (".bss", "b")].into_iter().find(|row| name.starts_with(row.0));
        let flags = items.get(1).map_or(usual.map_or("w", |row| row.1), |flags| flags.trim_matches('"'));
        let role = match flags {
            _ if name == ".drectve" => Role::LinkerOptions,
            _ if let Some(letter) = flags.chars().find(|&letter| !"abdrwx".contains(letter)) => {
                return Err(Error::new(format!("the flag '{letter}' of a section is not supported")));
            }
            _ if flags.contains('x') && flags.contains('w') => {
                return Err(Error::new("a section of code cannot be writable"));
            }
            _ if flags.contains('x') => Role::Text,
            _ if flags.contains('b') => Role::Zero,
            _ if flags.contains('r') && !flags.contains('w') => Role::ReadOnly,
            _ => Role::Data,
        };
        let key = SectionKey::new(name.to_owned(), role);
        let (selection, leader) = match items[items.len().min(2)..] {
            [] => return Ok(key),
            ["discard", leader] => (Selection::Any, leader),
            ["one_only", leader] => (Selection::Unique, leader),
            ["associative", leader] => (Selection::Associative, leader),
            _ => return Err(Error::new("this kind of comdat is not supported")),
        };
        Ok(SectionKey { comdat: Some(self.line(leader, |line| line.name())?), selection, ..key })
    }

    pub fn enter(&mut self, items: &[&str]) -> Result<()> {
        let standard = STANDARD
            .iter()
            .find(|row| items == [row.0])
            .map(|row| naming(self.target.format).stand_in(row.1));
        let key = match self.target.format {
            _ if let Some(role) = standard => SectionKey::standard(&self.target, role),
            ObjectFormat::Elf => self.elf_section(items)?,
            ObjectFormat::MachO => self.mach_o_section(items)?,
            ObjectFormat::Coff => self.coff_section(items)?,
        };
        // Without flags, a name stands for the section that had it before.
        let is_same = |own: &SectionKey| *own == key || items.len() == 1 && own.name == key.name;
        let is_first =
            self.around.in_function.is_none() && key == SectionKey::standard(&self.target, Role::Text);
        let index = self
            .out
            .fragments
            .iter()
            .position(|fragment| fragment.section.as_ref().map_or(is_first, is_same));
        let index = index.unwrap_or_else(|| {
            self.out.fragments.push(Fragment { section: Some(key), align: 1, code: Code::default() });
            self.out.fragments.len() - 1
        });
        // In a function, this is the way back to the function's own code.
        let is_back = self.around.in_function.is_some() && items == [".text"];
        self.previous = std::mem::replace(&mut self.current, if is_back { 0 } else { index });
        Ok(())
    }
}
