//! Which section each definition goes in. A section has a role, and the object format gives that a name.

use mirlin_mir::{
    Data, Initializer, Linkage, Mergeable, Module, SparseBytes, Symbol, SymbolData, SymbolKind, SymbolTable,
};
use mirlin_target::{ObjectFormat, Target};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

/// What a section is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Role {
    Text,
    ReadOnly,
    /// Strings whose characters have `width` bytes. The linker merges those that are equal.
    Strings {
        width: u8,
        align: u64,
    },
    /// Likewise, constants of this many bytes.
    Constants(u8),
    /// Constants that hold addresses. The loader writes those, and then makes the section read-only.
    Relocated,
    Data,
    Zero,
    ThreadData,
    ThreadZero,
    /// Functions to call before any constructor.
    EarlyConstructors,
    /// Each with its priority. The lowest runs first, and the lowest destructor last.
    Constructors(u32),
    Destructors(u32),
    /// The table of frames that the unwinder reads, and the tables that personality functions do.
    Unwind,
    Exceptions,
    Traps,
    StackMaps,
    /// Records that tools find through the program's headers.
    Note {
        is_writable: bool,
    },
    /// Not loaded with the program.
    Debug(gimli::SectionId),
    /// Not loaded either. Inline assembly makes it, for some tool.
    Unloaded {
        is_note: bool,
    },
    /// Its presence tells the linker that the stack need not be executable.
    StackNote,
    /// What the code needs of the processor, in a format of the architecture's own.
    Attributes,
}

impl Role {
    /// The priority of the constructors and destructors that state none.
    pub const LAST: u32 = u32::MAX;

    /// Whether it takes memory in the running program.
    pub fn is_allocated(self) -> bool {
        !matches!(self, Role::Debug(_) | Role::Unloaded { .. } | Role::StackNote)
    }

    pub fn has_bytes(self) -> bool {
        !matches!(self, Role::Zero | Role::ThreadZero)
    }

    /// If the linker merges its contents: the size of what it compares.
    pub(crate) fn merged_size(self) -> Option<u8> {
        match self {
            Role::Strings { width: size, .. } | Role::Constants(size) => Some(size),
            _ => None,
        }
    }
}

/// What an object format calls its sections.
pub(crate) trait Naming {
    fn standard(&self, role: Role, target: &Target) -> Cow<'static, str>;

    /// The name of the section for large data, if the architecture has one.
    fn large(&self, role: Role, target: &Target) -> Option<&'static str>;

    /// The name of a section that holds only what belongs to one symbol.
    fn separate(&self, standard: &str, symbol: &str) -> String;

    /// The role that a name from the front end asks for, if linkers treat it specially.
    fn role(&self, name: &str) -> Option<Role>;

    /// The sections that end every object, each with its alignment and contents.
    fn closing_sections(&self, target: &Target) -> Vec<(Role, u64, &'static [u8])>;
}

pub(crate) fn naming(target: &Target) -> &'static dyn Naming {
    match target.format {
        ObjectFormat::Elf => &crate::elf::sections::ElfNaming,
    }
}

/// What tells one section from another.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct SectionKey {
    pub name: Cow<'static, str>,
    pub role: Role,
    pub comdat: Option<String>,
    /// The linker keeps it though nothing refers to it.
    pub is_retained: bool,
    /// The linker puts it beyond what code reaches directly.
    pub is_large: bool,
    /// The linker keeps it if, and only if, it keeps this symbol.
    pub follows: Option<Symbol>,
}

impl SectionKey {
    /// The section that a role has unless something asks for another.
    pub fn standard(target: &Target, role: Role) -> SectionKey {
        let name = naming(target).standard(role, target);
        SectionKey { name, role, comdat: None, is_retained: false, is_large: false, follows: None }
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
    target: Target,
    pub options: SectionOptions,
    /// For each section of code that a table describes, a function in it.
    described: FxHashMap<SectionKey, Symbol>,
}

impl Chooser {
    pub fn new(target: Target, options: SectionOptions) -> Chooser {
        Chooser { target, options, described: FxHashMap::default() }
    }

    pub fn standard(&self, role: Role) -> SectionKey {
        SectionKey::standard(&self.target, role)
    }

    /// The standard section, or one that only `symbol` uses.
    fn derived(&self, role: Role, symbol: &SymbolData, is_separate: bool) -> SectionKey {
        let mut key = self.standard(role);
        if let Some(name) = naming(&self.target)
            .large(role, &self.target)
            .filter(|_| symbol.is_large && symbol.section.is_none())
        {
            (key.name, key.is_large) = (name.into(), true);
        }
        if is_separate || symbol.comdat.is_some() {
            key.name = naming(&self.target).separate(&key.name, &symbol.name).into();
        }
        SectionKey { comdat: symbol.comdat.clone(), ..key }
    }

    /// The section that the front end named, or else one for the role.
    fn of_symbol(&self, role: Role, symbol: &SymbolData, is_separate: bool) -> SectionKey {
        let is_retained = self.options.for_linker && symbol.retained;
        let mut key = self.derived(role, symbol, is_separate || is_retained);
        if let Some(name) = &symbol.section {
            key.name = name.clone().into();
        }
        SectionKey { is_retained, ..key }
    }

    pub fn of_function(&self, symbol: &SymbolData) -> SectionKey {
        self.of_symbol(Role::Text, symbol, self.options.function_sections)
    }

    /// For a table of a function, which must be dropped if the function is.
    pub fn of_function_data(&self, role: Role, symbol: &SymbolData) -> SectionKey {
        self.derived(role, symbol, self.options.function_sections)
    }

    /// For a constant of a function.
    pub fn of_constant(&self, symbol: &SymbolData, size: u64) -> SectionKey {
        match merged_constant(size) {
            Some(role) if self.options.for_linker => self.standard(role),
            _ => self.of_function_data(Role::ReadOnly, symbol),
        }
    }

    /// For a function's part of the table of traps or of stack maps. No code refers to that, so it must follow the code.
    pub fn of_records(&mut self, role: Role, function: Symbol, symbols: &SymbolTable) -> SectionKey {
        let key = self.standard(role);
        if !self.options.for_linker {
            return key;
        }
        let code = self.of_function(&symbols[function]);
        let comdat = code.comdat.clone();
        SectionKey { comdat, follows: Some(*self.described.entry(code).or_insert(function)), ..key }
    }

    pub fn of_initializer(&self, initializer: &Initializer, symbols: &SymbolTable) -> SectionKey {
        let priority =
            if initializer.priority == u16::MAX { Role::LAST } else { initializer.priority.into() };
        let role =
            if initializer.at_exit { Role::Destructors(priority) } else { Role::Constructors(priority) };
        let comdat = initializer.key.and_then(|key| match &symbols[key] {
            SymbolData { comdat: None, linkage: Linkage::Weak | Linkage::Common, name, .. } => {
                Some(name.clone())
            }
            data => data.comdat.clone(),
        });
        SectionKey { comdat, ..self.standard(role) }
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
                && matches!(self.role_of(symbol, data), Role::Data | Role::Relocated)
            {
                writable.insert(name);
            }
        }

        let choose = |data: &Data| {
            let symbol = &module.symbols[data.symbol];
            let role = match self.role_of(symbol, data) {
                Role::ReadOnly | Role::Relocated
                    if symbol.section.as_ref().is_some_and(|name| writable.contains(name)) =>
                {
                    Role::Data
                }
                role => role,
            };
            let is_placed = |other: &SymbolData| other.defined && other.linkage != Linkage::Common;
            let follows = symbol
                .associated
                .filter(|&other| self.options.for_linker && is_placed(&module.symbols[other]));
            let key = SectionKey {
                follows,
                ..self.of_symbol(role, symbol, self.options.data_sections || follows.is_some())
            };
            let is_ordinary = key.comdat.is_none()
                && !key.is_retained
                && !key.is_large
                && follows.is_none()
                && symbol.section.is_none();
            let may_merge = role == Role::ReadOnly
                && is_ordinary
                && self.options.for_linker
                && !pinned.contains(&data.symbol);
            if may_merge && let Some(role) = merged(symbol, data) { self.standard(role) } else { key }
        };
        module.data.iter().map(choose).collect()
    }

    fn role_of(&self, symbol: &SymbolData, data: &Data) -> Role {
        let named = symbol.section.as_ref().and_then(|name| naming(&self.target).role(name));
        let takes_no_space = |role: Role| data.is_zero() && (symbol.section.is_none() || named == Some(role));
        let is_relocated = data.addresses.iter().any(|address| address.minus.is_none());
        match (named, symbol.kind) {
            (Some(role @ (Role::EarlyConstructors | Role::Constructors(_) | Role::Destructors(_))), _) => {
                role
            }
            (_, SymbolKind::ThreadLocal) if takes_no_space(Role::ThreadZero) => Role::ThreadZero,
            (_, SymbolKind::ThreadLocal) => Role::ThreadData,
            (Some(Role::Note { .. }), _) => Role::Note { is_writable: data.writable || is_relocated },
            _ if data.writable && takes_no_space(Role::Zero) => Role::Zero,
            _ if data.writable => Role::Data,
            _ if is_relocated => Role::Relocated,
            _ => Role::ReadOnly,
        }
    }
}

fn merged_constant(size: u64) -> Option<Role> {
    matches!(size, 4 | 8 | 16 | 32).then_some(Role::Constants(size as u8))
}

/// The role in which the linker merges a constant with its equals, if it may and can.
fn merged(symbol: &SymbolData, data: &Data) -> Option<Role> {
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
            Some(Role::Strings { width: width as u8, align })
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
