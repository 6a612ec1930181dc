//! Which section each definition goes in. Objects and assembly share these choices.

use mirlin_mir::*;
use object::elf;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum SectionKind {
    Text,
    ReadOnly,
    Data,
    Zero,
    ThreadData,
    ThreadZero,
    InitArray,
    FiniArray,
    /// Not loaded with the program.
    Note,
    /// What the code needs of the processor, in a format of the target's own.
    Attributes(elf::SectionType),
}

impl SectionKind {
    /// The ELF type, its name in assembly, and the flags in assembly's letters.
    pub(crate) fn elf(self) -> (elf::SectionType, &'static str, &'static str) {
        match self {
            SectionKind::Text => (elf::SHT_PROGBITS, "progbits", "ax"),
            SectionKind::ReadOnly => (elf::SHT_PROGBITS, "progbits", "a"),
            SectionKind::Data => (elf::SHT_PROGBITS, "progbits", "aw"),
            SectionKind::Zero => (elf::SHT_NOBITS, "nobits", "aw"),
            SectionKind::ThreadData => (elf::SHT_PROGBITS, "progbits", "awT"),
            SectionKind::ThreadZero => (elf::SHT_NOBITS, "nobits", "awT"),
            SectionKind::InitArray => (elf::SHT_INIT_ARRAY, "init_array", "aw"),
            SectionKind::FiniArray => (elf::SHT_FINI_ARRAY, "fini_array", "aw"),
            SectionKind::Note => (elf::SHT_PROGBITS, "progbits", ""),
            SectionKind::Attributes(kind) => (kind, "", "a"),
        }
    }

    /// Whether it takes memory in the running program.
    pub fn is_allocated(self) -> bool {
        self.elf().2.contains('a')
    }

    pub fn has_bytes(self) -> bool {
        !matches!(self, SectionKind::Zero | SectionKind::ThreadZero)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct SectionKey {
    pub name: String,
    pub kind: SectionKind,
    pub comdat: Option<String>,
}

impl SectionKey {
    pub(crate) fn plain(name: &str, kind: SectionKind) -> SectionKey {
        SectionKey { name: name.to_owned(), kind, comdat: None }
    }

    /// Its presence tells the linker that the stack need not be executable.
    pub(crate) fn stack_note() -> SectionKey {
        SectionKey::plain(".note.GNU-stack", SectionKind::Note)
    }

    /// For the addresses that the tables for exceptions refer to.
    pub(crate) fn slots() -> SectionKey {
        SectionKey::plain(".data.rel.ro", SectionKind::Data)
    }

    pub(crate) fn of_initializer(initializer: &Initializer) -> SectionKey {
        let (name, kind) = match initializer.at_exit {
            true => (".fini_array", SectionKind::FiniArray),
            false => (".init_array", SectionKind::InitArray),
        };
        match initializer.priority {
            u16::MAX => SectionKey::plain(name, kind),
            priority => SectionKey::plain(&format!("{name}.{priority}"), kind),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct SectionOptions {
    pub function_sections: bool,
    pub data_sections: bool,
    /// The code is not position-independent.
    pub is_static: bool,
}

fn derived(base: &str, kind: SectionKind, symbol: &SymbolData, separate: bool) -> SectionKey {
    let name =
        if separate || symbol.comdat.is_some() { format!("{base}.{}", symbol.name) } else { base.to_owned() };
    SectionKey { name, kind, comdat: symbol.comdat.clone() }
}

fn chosen(name: &str, kind: SectionKind, symbol: &SymbolData) -> SectionKey {
    SectionKey { name: name.to_owned(), kind, comdat: symbol.comdat.clone() }
}

impl SectionOptions {
    pub(crate) fn of_function(self, symbol: &SymbolData) -> SectionKey {
        match &symbol.section {
            Some(name) => chosen(name, SectionKind::Text, symbol),
            None => derived(".text", SectionKind::Text, symbol, self.function_sections),
        }
    }

    /// For a function's constants and jump tables, which must be dropped if the function is.
    pub(crate) fn of_tables(self, symbol: &SymbolData) -> SectionKey {
        derived(".rodata", SectionKind::ReadOnly, symbol, self.function_sections)
    }

    pub(crate) fn of_exceptions(self, symbol: &SymbolData) -> SectionKey {
        derived(".gcc_except_table", SectionKind::ReadOnly, symbol, self.function_sections)
    }

    pub(crate) fn of_data(self, symbol: &SymbolData, data: &Data) -> SectionKey {
        let named = |base: &str| {
            symbol
                .section
                .as_ref()
                .and_then(|name| name.strip_prefix(base))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let takes_no_space = |base: &str| data.is_zero() && (symbol.section.is_none() || named(base));
        let (base, kind) = match symbol.kind {
            _ if named(".init_array") => ("", SectionKind::InitArray),
            _ if named(".fini_array") => ("", SectionKind::FiniArray),
            SymbolKind::ThreadLocal if takes_no_space(".tbss") => (".tbss", SectionKind::ThreadZero),
            SymbolKind::ThreadLocal => (".tdata", SectionKind::ThreadData),
            _ if data.writable && takes_no_space(".bss") => (".bss", SectionKind::Zero),
            _ if data.writable => (".data", SectionKind::Data),
            // The loader writes the addresses, and then makes the section read-only.
            _ if data.addresses.iter().any(|address| address.minus.is_none()) => {
                (".data.rel.ro", SectionKind::Data)
            }
            _ => (".rodata", SectionKind::ReadOnly),
        };
        match &symbol.section {
            Some(name) => chosen(name, kind, symbol),
            None => derived(base, kind, symbol, self.data_sections),
        }
    }
}

/// Where the front end chose no alignment, data gets enough for any scalar that it could hold.
pub(crate) fn data_align(symbol: &SymbolData, data: &Data) -> u64 {
    symbol.align.unwrap_or(data.size.next_power_of_two().min(16))
}

/// Whether the linker, not this object, gives the data its place.
pub(crate) fn is_common(symbol: &SymbolData, data: &Data) -> bool {
    symbol.linkage == Linkage::Common && symbol.kind == SymbolKind::Data && data.is_zero()
}
