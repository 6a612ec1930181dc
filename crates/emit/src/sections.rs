//! Which section each definition goes in. Objects and assembly share these choices.

use mirlin_mir::*;
use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum SectionKind {
    Text,
    ReadOnly,
    /// Strings whose characters have this many bytes. The linker merges those that are equal.
    Strings(u8),
    /// Likewise, constants of this many bytes.
    Constants(u8),
    Data,
    Zero,
    ThreadData,
    ThreadZero,
    PreinitArray,
    InitArray,
    FiniArray,
    /// Records that tools find through the program's headers.
    Note {
        is_writable: bool,
    },
    /// Not loaded with the program.
    Unloaded,
    /// What the code needs of the processor, in a format of the target's own.
    Attributes(elf::SectionType),
}

impl SectionKind {
    /// The ELF type, its name in assembly, and the flags in assembly's letters.
    pub(crate) fn elf(self) -> (elf::SectionType, &'static str, &'static str) {
        match self {
            SectionKind::Text => (elf::SHT_PROGBITS, "progbits", "ax"),
            SectionKind::ReadOnly => (elf::SHT_PROGBITS, "progbits", "a"),
            SectionKind::Strings(_) => (elf::SHT_PROGBITS, "progbits", "aMS"),
            SectionKind::Constants(_) => (elf::SHT_PROGBITS, "progbits", "aM"),
            SectionKind::Data => (elf::SHT_PROGBITS, "progbits", "aw"),
            SectionKind::Zero => (elf::SHT_NOBITS, "nobits", "aw"),
            SectionKind::ThreadData => (elf::SHT_PROGBITS, "progbits", "awT"),
            SectionKind::ThreadZero => (elf::SHT_NOBITS, "nobits", "awT"),
            SectionKind::PreinitArray => (elf::SHT_PREINIT_ARRAY, "preinit_array", "aw"),
            SectionKind::InitArray => (elf::SHT_INIT_ARRAY, "init_array", "aw"),
            SectionKind::FiniArray => (elf::SHT_FINI_ARRAY, "fini_array", "aw"),
            SectionKind::Note { is_writable: false } => (elf::SHT_NOTE, "note", "a"),
            SectionKind::Note { is_writable: true } => (elf::SHT_NOTE, "note", "aw"),
            SectionKind::Unloaded => (elf::SHT_PROGBITS, "progbits", ""),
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

    /// If the linker merges its contents: the size of what it compares.
    pub(crate) fn merged_size(self) -> Option<u8> {
        match self {
            SectionKind::Strings(size) | SectionKind::Constants(size) => Some(size),
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct SectionKey {
    pub name: String,
    pub kind: SectionKind,
    pub comdat: Option<String>,
    /// The linker keeps it though nothing refers to it.
    pub is_retained: bool,
    /// The linker keeps it if, and only if, it keeps this symbol.
    pub follows: Option<Symbol>,
}

impl SectionKey {
    pub(crate) fn plain(name: impl Into<String>, kind: SectionKind) -> SectionKey {
        SectionKey { name: name.into(), kind, comdat: None, is_retained: false, follows: None }
    }

    /// Its presence tells the linker that the stack need not be executable.
    pub(crate) fn stack_note() -> SectionKey {
        SectionKey::plain(".note.GNU-stack", SectionKind::Unloaded)
    }

    /// For the addresses that the tables for exceptions refer to.
    pub(crate) fn slots() -> SectionKey {
        SectionKey::plain(".data.rel.ro", SectionKind::Data)
    }

    pub(crate) fn of_initializer(initializer: &Initializer, symbols: &SymbolTable) -> SectionKey {
        let (name, kind) = match initializer.at_exit {
            true => (".fini_array", SectionKind::FiniArray),
            false => (".init_array", SectionKind::InitArray),
        };
        let name = match initializer.priority {
            u16::MAX => name.to_owned(),
            priority => format!("{name}.{priority}"),
        };
        let comdat = initializer.key.and_then(|key| match &symbols[key] {
            SymbolData { comdat: None, linkage: Linkage::Weak, name, .. } => Some(name.clone()),
            data => data.comdat.clone(),
        });
        SectionKey { comdat, ..SectionKey::plain(name, kind) }
    }

    /// In assembly's letters.
    pub(crate) fn flags(&self) -> String {
        let own = [('o', self.follows.is_some()), ('G', self.comdat.is_some()), ('R', self.is_retained)];
        self.kind.elf().2.chars().chain(own.into_iter().filter(|flag| flag.1).map(|flag| flag.0)).collect()
    }
}

#[derive(Clone, Copy, Default)]
pub struct SectionOptions {
    pub function_sections: bool,
    pub data_sections: bool,
    /// The code is not position-independent.
    pub is_static: bool,
    /// A linker will merge, drop and place what it is asked to. The JIT does not.
    pub for_linker: bool,
}

/// Makes the choices for one module.
pub(crate) struct Chooser {
    pub options: SectionOptions,
    /// For each section of code that a table describes, a function in it.
    described: FxHashMap<SectionKey, Symbol>,
}

fn derived(base: &str, kind: SectionKind, symbol: &SymbolData, separate: bool) -> SectionKey {
    let name =
        if separate || symbol.comdat.is_some() { format!("{base}.{}", symbol.name) } else { base.to_owned() };
    SectionKey { comdat: symbol.comdat.clone(), ..SectionKey::plain(name, kind) }
}

impl Chooser {
    pub fn new(options: SectionOptions) -> Chooser {
        Chooser { options, described: FxHashMap::default() }
    }

    /// The section that the front end named, or else one whose name begins with `base`.
    fn of_symbol(&self, base: &str, kind: SectionKind, symbol: &SymbolData, separate: bool) -> SectionKey {
        let is_retained = self.options.for_linker && symbol.retained;
        let key = match &symbol.section {
            Some(name) => SectionKey::plain(name, kind),
            None => derived(base, kind, symbol, separate || is_retained),
        };
        SectionKey { comdat: symbol.comdat.clone(), is_retained, ..key }
    }

    pub fn of_function(&self, symbol: &SymbolData) -> SectionKey {
        self.of_symbol(".text", SectionKind::Text, symbol, self.options.function_sections)
    }

    /// For a function's jump tables, which must be dropped if the function is.
    pub fn of_tables(&self, symbol: &SymbolData) -> SectionKey {
        derived(".rodata", SectionKind::ReadOnly, symbol, self.options.function_sections)
    }

    /// For a constant of a function.
    pub fn of_constant(&self, symbol: &SymbolData, size: u64) -> SectionKey {
        merged_constant(size).filter(|_| self.options.for_linker).unwrap_or_else(|| self.of_tables(symbol))
    }

    pub fn of_exceptions(&self, symbol: &SymbolData) -> SectionKey {
        derived(".gcc_except_table", SectionKind::ReadOnly, symbol, self.options.function_sections)
    }

    /// For a function's part of the table of traps or of stack maps. No code refers to that, so it must follow the code.
    pub fn of_records(&mut self, name: &str, function: Symbol, symbols: &SymbolTable) -> SectionKey {
        let key = SectionKey::plain(name, SectionKind::ReadOnly);
        if !self.options.for_linker {
            return key;
        }
        let code = self.of_function(&symbols[function]);
        let comdat = code.comdat.clone();
        SectionKey { comdat, follows: Some(*self.described.entry(code).or_insert(function)), ..key }
    }

    /// The section of each of the module's data, in order.
    pub fn of_data(&self, module: &Module) -> Vec<SectionKey> {
        // Merging would move these from under an alias, or change a distance that is worked out here.
        let mut pinned: FxHashSet<_> = module.aliases.iter().map(|alias| alias.target).collect();
        // A named section is one array to those who walk it, so it is writable if any part must be.
        let mut writable = FxHashSet::default();
        for data in &module.data {
            for address in &data.addresses {
                if let Some(minus) = address.minus.filter(|&minus| minus != data.symbol) {
                    pinned.extend([minus, address.symbol]);
                }
            }
            let symbol = &module.symbols[data.symbol];
            if let Some(name) = &symbol.section
                && kind_of(symbol, data).1 == SectionKind::Data
            {
                writable.insert(name);
            }
        }

        let choose = |data: &Data| {
            let symbol = &module.symbols[data.symbol];
            let (base, mut kind) = kind_of(symbol, data);
            if kind == SectionKind::ReadOnly
                && symbol.section.as_ref().is_some_and(|name| writable.contains(name))
            {
                kind = SectionKind::Data;
            }
            let is_placed = |other: &SymbolData| other.defined && other.linkage != Linkage::Common;
            let follows = symbol
                .associated
                .filter(|&other| self.options.for_linker && is_placed(&module.symbols[other]));
            let key = self.of_symbol(base, kind, symbol, self.options.data_sections || follows.is_some());
            let key = SectionKey { follows, ..key };
            let is_free = symbol.section.is_none() && key.flags() == "a" && !pinned.contains(&data.symbol);
            if is_free && self.options.for_linker { merged(symbol, data).unwrap_or(key) } else { key }
        };
        module.data.iter().map(choose).collect()
    }
}

/// The kind of section for some data, and its name if the front end gave none.
fn kind_of(symbol: &SymbolData, data: &Data) -> (&'static str, SectionKind) {
    let suffix = |base: &str| symbol.section.as_ref().and_then(|name| name.strip_prefix(base));
    let named = |base: &str| suffix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let takes_no_space = |base: &str| data.is_zero() && (symbol.section.is_none() || named(base));
    let is_relocated = data.addresses.iter().any(|address| address.minus.is_none());
    match symbol.kind {
        _ if named(".preinit_array") => ("", SectionKind::PreinitArray),
        _ if named(".init_array") => ("", SectionKind::InitArray),
        _ if named(".fini_array") => ("", SectionKind::FiniArray),
        SymbolKind::ThreadLocal if takes_no_space(".tbss") => (".tbss", SectionKind::ThreadZero),
        SymbolKind::ThreadLocal => (".tdata", SectionKind::ThreadData),
        _ if suffix(".note").is_some() => {
            ("", SectionKind::Note { is_writable: data.writable || is_relocated })
        }
        _ if data.writable && takes_no_space(".bss") => (".bss", SectionKind::Zero),
        _ if data.writable => (".data", SectionKind::Data),
        // The loader writes the addresses, and then makes the section read-only.
        _ if is_relocated => (".data.rel.ro", SectionKind::Data),
        _ => (".rodata", SectionKind::ReadOnly),
    }
}

fn merged_constant(size: u64) -> Option<SectionKey> {
    matches!(size, 4 | 8 | 16 | 32)
        .then(|| SectionKey::plain(format!(".rodata.cst{size}"), SectionKind::Constants(size as u8)))
}

/// The section in which the linker merges a constant with its equals, if it may and can.
fn merged(symbol: &SymbolData, data: &Data) -> Option<SectionKey> {
    let width = match symbol.mergeable {
        Mergeable::No => return None,
        _ if !data.addresses.is_empty() => return None,
        Mergeable::Constant => None,
        Mergeable::String => Some(1),
        Mergeable::String16 => Some(2),
        Mergeable::String32 => Some(4),
    };
    let align = data_align(symbol, data);
    match width {
        Some(width) if is_one_string(&data.bytes, width) && align >= width => {
            Some(SectionKey::plain(format!(".rodata.str{width}.{align}"), SectionKind::Strings(width as u8)))
        }
        _ if align <= data.size() => merged_constant(data.size()),
        _ => None,
    }
}

/// Whether the last character is the only one that is zero.
fn is_one_string(bytes: &SparseBytes, width: u64) -> bool {
    let is_zero = |&start: &u64| (start..start + width).all(|at| bytes.get(at) == 0);
    (0..bytes.size()).step_by(width as usize).find(is_zero).is_some_and(|last| last + width == bytes.size())
}

/// Where the front end chose no alignment, data gets enough for any scalar that it could hold.
pub(crate) fn data_align(symbol: &SymbolData, data: &Data) -> u64 {
    symbol.align.unwrap_or(data.size().next_power_of_two().min(16))
}

/// Whether the linker, not this object, gives the data its place.
pub(crate) fn is_common(symbol: &SymbolData, data: &Data) -> bool {
    symbol.linkage == Linkage::Common && symbol.kind == SymbolKind::Data && data.is_zero()
}
