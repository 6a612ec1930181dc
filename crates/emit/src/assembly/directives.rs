//! The directives that differ between object formats: those for sections, for symbols, and at both ends of a file.

use super::Assembly;
use super::names::string;
use crate::object_file::check_kind;
use crate::sections::{Role, SectionKey, SectionOptions, Selection};
use crate::unwind::exceptions::{INDIRECT, RELATIVE};
use crate::writer::{Handling, Writer};
use crate::{coff, elf, mach_o};
use mirlin_mir::{Linkage, Result, SymbolData, SymbolKind, SymbolTable, Visibility};
use mirlin_target::{ObjectFormat, Target};
use std::fmt::Write;

pub(super) fn preamble(target: &Target, options: SectionOptions) -> String {
    let [major, minor, patch] = target.version;
    match target.format {
        ObjectFormat::Elf => (target.elf.preamble)(options.is_static).to_owned(),
        ObjectFormat::MachO => format!("\t.build_version macos, {major}, {minor}, {patch}\n"),
        ObjectFormat::Coff => String::new(),
    }
}

impl Assembly {
    pub(super) fn switch_to(&mut self, key: &SectionKey, symbols: &SymbolTable) -> Result<()> {
        let namesakes = self.namesakes.entry((key.name.to_string(), key.comdat.clone())).or_default();
        let next = namesakes.len();
        let number = *namesakes.entry(key.clone()).or_insert(next);
        let fields = match self.target.format {
            ObjectFormat::Elf => self.elf_section(key, number, symbols)?,
            ObjectFormat::MachO => mach_o::sections::header(key).map(|_| vec![key.name.to_string()])?,
            ObjectFormat::Coff => self.coff_section(key)?,
        };
        line!(self, "\t.section\t{}", fields.join(","));
        if key.selection == Selection::ByName && number == next {
            line!(self, "\t.linkonce\tdiscard");
        }
        Ok(())
    }

    fn elf_section(&self, key: &SectionKey, number: usize, symbols: &SymbolTable) -> Result<Vec<String>> {
        let name = if key.role == Role::StackNote {
            string(key.name.as_bytes())
        } else {
            self.names.quote(&key.name)?
        };
        let kind = elf::sections::header(key.role).kind_name;
        let mut fields = vec![name, format!("\"{}\"", elf::sections::flags(key)), format!("@{kind}")];
        fields.extend(key.role.merged_size().map(|size| size.to_string()));
        if let Some(symbol) = key.follows {
            fields.push(self.names.symbol(&symbols[symbol])?);
        }
        if let Some(group) = &key.comdat {
            fields.push(format!("{},comdat", self.names.quote(group)?));
        }
        if number > 0 {
            fields.push(format!("unique,{number}"));
        }
        Ok(fields)
    }

    fn coff_section(&self, key: &SectionKey) -> Result<Vec<String>> {
        let mut fields = vec![self.names.quote(&key.name)?, format!("\"{}\"", coff::sections::flags(key).1)];
        let selection = match key.selection {
            Selection::Any => "discard",
            Selection::Unique => "one_only",
            Selection::Associative => "associative",
            Selection::ByName => return Ok(fields),
        };
        if let Some(leader) = &key.comdat {
            fields.extend([selection.to_owned(), self.names.quote(leader)?]);
        }
        Ok(fields)
    }

    /// Writes the directives for a symbol's binding, visibility and type. Returns its name. It `is_within` another definition
    /// unless it is at the start of its own.
    pub(super) fn declare(
        &mut self,
        symbol: &SymbolData,
        has_comdat: bool,
        is_within: bool,
    ) -> Result<String> {
        let name = self.names.symbol(symbol)?;
        let is_weak = symbol.linkage == Linkage::Weak;
        let is_global = symbol.defined && !symbol.is_module_local();
        let mut words = Vec::new();
        match self.target.format {
            ObjectFormat::Elf => {
                words.extend(if is_weak { Some("weak") } else { is_global.then_some("globl") });
                words.extend((symbol.visibility != Visibility::Default).then(|| symbol.visibility.name()));
            }
            ObjectFormat::MachO => {
                let flags = [
                    ("globl", is_global),
                    ("weak_definition", is_global && (is_weak || symbol.comdat.is_some())),
                    ("weak_reference", !symbol.defined && is_weak),
                    ("private_extern", is_global && symbol.visibility == Visibility::Hidden),
                    ("no_dead_strip", symbol.defined && (symbol.retained || symbol.associated.is_some())),
                    ("alt_entry", is_within),
                ];
                words.extend(flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0));
            }
            ObjectFormat::Coff => {
                words.extend(if is_weak && !has_comdat { Some("weak") } else { is_global.then_some("globl") })
            }
        }
        for word in words {
            line!(self, "\t.{word}\t{name}");
        }
        match (self.target.format, symbol.kind) {
            _ if !symbol.defined => {}
            (_, SymbolKind::Label) => {}
            (ObjectFormat::Elf, SymbolKind::Function) => line!(self, "\t.type\t{name},@function"),
            (ObjectFormat::Elf, SymbolKind::Indirect) => {
                line!(self, "\t.type\t{name},@gnu_indirect_function")
            }
            (ObjectFormat::Elf, _) => line!(self, "\t.type\t{name},@object"),
            (ObjectFormat::Coff, SymbolKind::Function)
                if symbol.linkage != Linkage::Private && (has_comdat || !is_weak) =>
            {
                line!(self, "\t.def\t{name}; .scl {}; .type 32; .endef", if is_global { 2 } else { 3 })
            }
            _ => check_kind(symbol)?,
        }
        Ok(name)
    }

    pub(super) fn start_frame(&mut self, handling: Option<Handling>, symbols: &SymbolTable) -> Result<()> {
        line!(self, "\t.cfi_startproc");
        let Some(Handling { personality, slot, table }) = handling else { return Ok(()) };
        let (personality, slot_form, table_form) = match self.target.format {
            ObjectFormat::MachO => {
                (self.names.symbol(&symbols[personality])?, INDIRECT, gimli::DW_EH_PE_pcrel.0)
            }
            _ if self.target.elf.has_relative_cfi => (self.names.local(slot), INDIRECT, RELATIVE),
            _ => (self.names.local(slot), gimli::DW_EH_PE_indirect.0, gimli::DW_EH_PE_absptr.0),
        };
        line!(self, "\t.cfi_personality {slot_form}, {personality}");
        line!(self, "\t.cfi_lsda {table_form}, {}", self.names.local(table));
        Ok(())
    }

    pub(super) fn close(&mut self, symbols: &SymbolTable) -> Result<()> {
        match self.target.format {
            ObjectFormat::Elf => {
                self.enter(SectionKey::standard(&self.target, Role::StackNote), 1, symbols)?
            }
            ObjectFormat::MachO => {
                for words in &symbols.linker_options {
                    let words: Vec<_> = words.iter().map(|word| string(word.as_bytes())).collect();
                    line!(self, "\t.linker_option\t{}", words.join(", "));
                }
                line!(self, "\t.subsections_via_symbols");
            }
            ObjectFormat::Coff => {}
        }
        Ok(())
    }
}
