//! Which section each definition goes in. A section has a role, and the object format gives that a name.

use mirlin_mir::{
    Data, Initializer, Linkage, Mergeable, Module, SparseBytes, Symbol, SymbolData, SymbolKind, SymbolTable,
    System,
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
    /// On macOS, what each thread-local symbol stands for: the way to find its data.
    ThreadDescriptors,
    /// Functions to call before any constructor.
    EarlyConstructors,
    /// Each with its priority. The lowest runs first, and the lowest destructor last.
    Constructors(u32),
    Destructors(u32),
    /// The table of frames that the unwinder reads, and the tables that personality functions do.
    Unwind,
    Exceptions,
    /// On macOS, what the linker makes the first of those from.
    CompactUnwind,
    Traps,
    StackMaps,
    /// Records that tools find through the program's headers.
    Note {
        is_writable: bool,
    },
    /// Not loaded with the program.
    Debug(gimli::SectionId),
    CodeView {
        has_types: bool,
    },
    /// On Windows, text that the linker takes as part of its command.
    LinkerOptions,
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
        !matches!(
            self,
            Role::Debug(_)
                | Role::CodeView { .. }
                | Role::CompactUnwind
                | Role::LinkerOptions
                | Role::Unloaded { .. }
                | Role::StackNote
        )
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

    /// The role that serves for one which the format has no section for.
    fn stand_in(&self, role: Role) -> Role {
        role
    }

    /// The name of the section for large data, if the architecture has one.
    fn large(&self, _: Role, _: &Target) -> Option<&'static str> {
        None
    }

    /// Makes a standard section into one that the linker keeps or drops by itself, if `symbol` needs that or `is_separate`.
    fn group(&self, key: &mut SectionKey, symbol: &SymbolData, is_separate: bool, members: &Members<'_>);

    /// The same for a table of that symbol.
    fn group_table(
        &self,
        key: &mut SectionKey,
        symbol: &SymbolData,
        is_separate: bool,
        members: &Members<'_>,
    ) {
        self.group(key, symbol, is_separate, members);
    }

    /// The whole name of a section that the front end names.
    fn complete(&self, name: &str, _: Role) -> String {
        name.to_owned()
    }

    /// The role that a name from the front end asks for, if linkers treat it specially.
    fn role(&self, name: &str) -> Option<Role>;

    /// The sections that end every object, each with its alignment and contents.
    fn closing_sections(&self, _: &Target) -> Vec<(Role, u64, &'static [u8])> {
        Vec::new()
    }
}

/// Where to find the other members of a symbol's group.
pub(crate) struct Members<'a> {
    pub system: System,
    pub symbols: &'a SymbolTable,
    /// Only for data.
    pub aliases: &'a FxHashMap<Symbol, Symbol>,
}

pub(crate) fn naming(format: ObjectFormat) -> &'static dyn Naming {
    match format {
        ObjectFormat::Elf => &crate::elf::sections::ElfNaming,
        ObjectFormat::MachO => &crate::mach_o::sections::MachONaming,
        ObjectFormat::Coff => &crate::coff::sections::CoffNaming,
    }
}

/// How COFF's linker treats a section that has a comdat.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Selection {
    /// It keeps one of those that define the symbol of that name.
    Any,
    /// There is only one, which it drops if nothing refers to it.
    Unique,
    /// It keeps it with the section that defines that symbol.
    Associative,
    /// It keeps one of those that have the section's own name.
    ByName,
}

/// What tells one section from another.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct SectionKey {
    pub name: Cow<'static, str>,
    pub role: Role,
    pub comdat: Option<String>,
    pub selection: Selection,
    /// The linker keeps it though nothing refers to it.
    pub is_retained: bool,
    /// The linker puts it beyond what code reaches directly.
    pub is_large: bool,
    /// The linker keeps it if, and only if, it keeps this symbol.
    pub follows: Option<Symbol>,
}

impl SectionKey {
    pub fn new(name: impl Into<Cow<'static, str>>, role: Role) -> SectionKey {
        let name = name.into();
        SectionKey {
            name,
            role,
            comdat: None,
            selection: Selection::Any,
            is_retained: false,
            is_large: false,
            follows: None,
        }
    }

    /// The section that a role has unless something asks for another.
    pub fn standard(target: &Target, role: Role) -> SectionKey {
        SectionKey::new(naming(target.format).standard(role, target), role)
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
    /// That whose rules the layout follows. The JIT has no linker to suit, and takes ELF's.
    pub format: ObjectFormat,
    /// For each section of code that a table describes, a function in it.
    described: FxHashMap<SectionKey, Symbol>,
    /// The target of each alias, once the data's turn has come.
    aliases: FxHashMap<Symbol, Symbol>,
}

impl Chooser {
    pub fn new(target: Target, options: SectionOptions) -> Chooser {
        let format = if options.for_linker { target.format } else { ObjectFormat::Elf };
        Chooser { target, options, format, described: FxHashMap::default(), aliases: FxHashMap::default() }
    }

    fn naming(&self) -> &'static dyn Naming {
        naming(self.format)
    }

    fn members<'a>(&'a self, symbols: &'a SymbolTable) -> Members<'a> {
        Members { system: self.target.isa.system, symbols, aliases: &self.aliases }
    }

    pub fn standard(&self, role: Role) -> SectionKey {
        let role = self.naming().stand_in(role);
        SectionKey::new(self.naming().standard(role, &self.target), role)
    }

    /// The standard section for data of this size.
    fn sized(&self, role: Role, symbol: &SymbolData) -> SectionKey {
        let large =
            self.naming().large(role, &self.target).filter(|_| symbol.is_large && symbol.section.is_none());
        large.map_or_else(
            || self.standard(role),
            |name| SectionKey { is_large: true, ..SectionKey::new(name, role) },
        )
    }

    /// The section that the front end named, or else one for the role.
    fn of_symbol(
        &self,
        role: Role,
        symbol: &SymbolData,
        is_separate: bool,
        symbols: &SymbolTable,
    ) -> SectionKey {
        let is_retained = self.options.for_linker && symbol.retained && self.format == ObjectFormat::Elf;
        let mut key = self.sized(role, symbol);
        self.naming().group(&mut key, symbol, is_separate || is_retained, &self.members(symbols));
        if let Some(name) = &symbol.section {
            key.name = self.naming().complete(name, role).into();
        }
        SectionKey { is_retained, ..key }
    }

    pub fn of_function(&self, function: Symbol, symbols: &SymbolTable) -> SectionKey {
        self.of_symbol(Role::Text, &symbols[function], self.options.function_sections, symbols)
    }

    /// For a table of a function, which must be dropped if the function is.
    pub fn of_function_data(&self, role: Role, function: Symbol, symbols: &SymbolTable) -> SectionKey {
        let mut key = self.sized(role, &symbols[function]);
        self.naming().group_table(
            &mut key,
            &symbols[function],
            self.options.function_sections,
            &self.members(symbols),
        );
        key
    }

    /// For a constant of a function.
    pub fn of_constant(&self, function: Symbol, size: u64, symbols: &SymbolTable) -> SectionKey {
        match merged_constant(size) {
            Some(role) if self.options.for_linker => self.standard(role),
            _ => self.of_function_data(Role::ReadOnly, function, symbols),
        }
    }

    /// For a function's part of the table of traps or of stack maps. No code refers to that, so it must follow the code.
    pub fn of_records(&mut self, role: Role, function: Symbol, symbols: &SymbolTable) -> SectionKey {
        let key = self.standard(role);
        if !self.options.for_linker {
            return key;
        }
        if self.format != ObjectFormat::Elf {
            return SectionKey { name: key.name, ..self.of_function_data(role, function, symbols) };
        }
        let code = self.of_function(function, symbols);
        let comdat = code.comdat.clone();
        SectionKey { comdat, follows: Some(*self.described.entry(code).or_insert(function)), ..key }
    }

    pub fn of_initializer(&self, initializer: &Initializer, symbols: &SymbolTable) -> SectionKey {
        let priority =
            if initializer.priority == u16::MAX { Role::LAST } else { initializer.priority.into() };
        let role =
            if initializer.at_exit { Role::Destructors(priority) } else { Role::Constructors(priority) };
        let standard = self.standard(role);
        match initializer.key.map(|key| &symbols[key]) {
            Some(key) if self.format != ObjectFormat::Elf => {
                let mut grouped = standard.clone();
                self.naming().group_table(&mut grouped, key, false, &self.members(symbols));
                SectionKey { name: standard.name, ..grouped }
            }
            Some(SymbolData { comdat: None, linkage: Linkage::Weak | Linkage::Common, name, .. }) => {
                SectionKey { comdat: Some(name.clone()), ..standard }
            }
            key => SectionKey { comdat: key.and_then(|key| key.comdat.clone()), ..standard },
        }
    }

    /// The section of each of the module's data, in order.
    pub fn of_data(&mut self, module: &Module) -> Vec<SectionKey> {
        self.aliases = module.aliases.iter().map(|alias| (alias.symbol, alias.target)).collect();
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
            let follows = symbol.associated.filter(|&other| {
                self.options.for_linker
                    && self.format == ObjectFormat::Elf
                    && is_placed(&module.symbols[other])
            });
            let key = SectionKey {
                follows,
                ..self.of_symbol(
                    role,
                    symbol,
                    self.options.data_sections || follows.is_some(),
                    &module.symbols,
                )
            };
            let is_ordinary = key.comdat.is_none()
                && !key.is_retained
                && !key.is_large
                && follows.is_none()
                && symbol.section.is_none()
                && (symbol.is_module_local() || self.format == ObjectFormat::Elf);
            let may_merge = role == Role::ReadOnly
                && is_ordinary
                && self.options.for_linker
                && !pinned.contains(&data.symbol);
            if may_merge && let Some(role) = merged(symbol, data) { self.standard(role) } else { key }
        };
        module.data.iter().map(choose).collect()
    }

    fn role_of(&self, symbol: &SymbolData, data: &Data) -> Role {
        let named = symbol.section.as_ref().and_then(|name| self.naming().role(name));
        let takes_no_space = |role: Role| data.is_zero() && (symbol.section.is_none() || named == Some(role));
        let is_relocated = data.addresses.iter().any(|address| address.minus.is_none());
        match (named, symbol.kind) {
            (Some(role @ (Role::EarlyConstructors | Role::Constructors(_) | Role::Destructors(_))), _) => {
                role
            }
            (_, SymbolKind::ThreadLocal) if takes_no_space(Role::ThreadZero) => Role::ThreadZero,
            (_, SymbolKind::ThreadLocal) => Role::ThreadData,
            (Some(Role::Note { .. }), _) => Role::Note { is_writable: data.writable || is_relocated },
            // Apple's linker does not choose among weak definitions that have no bytes.
            _ if data.writable
                && self.format == ObjectFormat::MachO
                && symbol.linkage == Linkage::Weak
                && named.is_none() =>
            {
                Role::Data
            }
            _ if data.writable && takes_no_space(Role::Zero) => Role::Zero,
            _ if data.writable => Role::Data,
            _ if is_relocated => Role::Relocated,
            _ => Role::ReadOnly,
        }
    }
}

pub(crate) fn merged_constant(size: u64) -> Option<Role> {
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
