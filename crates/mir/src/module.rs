//! Modules: symbols, and the functions and data that define them.

use crate::debug::Nodes;
use crate::operand::named;
use crate::{Data, Error, FixedMap, Function, Isa, Node, Result, Symbol, op};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};
use std::sync::{Arc, LazyLock};

named! {
    /// Who can see a symbol, and what happens when several objects define it.
    #[non_exhaustive]
    #[derive(Default)]
    Linkage {
        /// Visible to other objects, or defined by one.
        #[default]
        External "external",
        /// Local to this module.
        Internal "internal",
        /// Local to this module, and left out of the object's symbol table.
        Private "private",
        /// Gives way to another definition. If nothing defines it, its address is null.
        Weak "weak",
        /// Zero-filled data that merges with other definitions.
        Common "common",
    }
}

named! {
    /// Who can see an external symbol once it is linked.
    #[derive(Default)]
    Visibility {
        /// Other libraries can, and may interpose it.
        #[default]
        Default "default",
        /// Only its own executable or library can.
        Hidden "hidden",
        /// Other libraries can, but its own always uses this definition.
        Protected "protected",
    }
}

named! {
    /// How a symbol crosses the edge of a DLL. Only Windows makes anything of it.
    #[derive(Default)]
    DllStorage {
        /// It does not, or the linker sees to that.
        #[default]
        None "none",
        /// A DLL defines it, so code takes its address from the import table.
        Import "import",
        /// The DLL or executable that defines it exports it.
        Export "export",
    }
}

named! {
    #[derive(Default)]
    SymbolKind {
        /// Never declared: a runtime helper, or `&name` in text.
        #[default]
        Unknown "unknown",
        Function "function",
        Data "data",
        ThreadLocal "thread-local",
        /// A function that is chosen when the program is loaded. It is an alias of the one that returns its address.
        Indirect "ifunc",
        /// The address of a block.
        Label "label",
    }
}

named! {
    /// What a front end promises of every call of a function. Only `-O3` makes use of it.
    #[non_exhaustive]
    #[derive(Default)]
    Purity {
        /// Nothing.
        #[default]
        Impure "impure",
        /// It returns, and does nothing on the way but read memory (GCC's `pure`).
        ReadOnly "readonly",
        /// It returns what its arguments alone decide, and does nothing else (GCC's `const`).
        Pure "pure",
        /// It is the C library's function of its name, so an instruction may do its work.
        Builtin "builtin",
    }
}

named! {
    /// What a front end asks of the inliner, which runs at `-O3`.
    #[non_exhaustive]
    #[derive(Default)]
    Inlining {
        /// Inline the function where it is small, or has one caller.
        #[default]
        Auto "auto",
        /// Never inline it, or assume anything of its body.
        Never "never",
        /// Inline it even if it is somewhat larger.
        Hint "hint",
        /// Inline it whatever its size, wherever that is possible.
        Always "always",
    }
}

named! {
    /// What is known of the other definitions of a weak symbol.
    #[non_exhaustive]
    #[derive(Default)]
    Copies {
        /// Nothing.
        #[default]
        MayDiffer "may-differ",
        /// They all mean the same, so this one may be inlined.
        WeakOdr "same",
        /// Also, each module that uses the symbol has one, so this one may be dropped.
        LinkOnceOdr "everywhere",
    }
}

named! {
    /// How code finds thread-local data. Each model assumes more than the one before, and is quicker.
    #[derive(Default, PartialOrd, Ord)]
    ThreadModel {
        #[default]
        GeneralDynamic "general-dynamic",
        LocalDynamic "local-dynamic",
        InitialExec "initial-exec",
        LocalExec "local-exec",
    }
}

named! {
    /// What the linker may merge a constant with. Its address then need not be its own.
    #[derive(Default)]
    Mergeable {
        #[default]
        No "no",
        /// Constants with the same bytes.
        Constant "constant",
        /// Strings that end with the same characters, of 8, 16 or 32 bits.
        String "string",
        String16 "string16",
        String32 "string32",
    }
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct SymbolData {
    pub name: String,
    pub kind: SymbolKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dll: DllStorage,
    /// Ends up in the same executable or library, and cannot be interposed.
    pub dso_local: bool,
    /// A function like `setjmp`.
    pub returns_twice: bool,
    pub inlining: Inlining,
    pub purity: Purity,
    pub copies: Copies,
    /// It must stay though nothing in the module names it.
    pub is_used: bool,
    /// The linker must keep it too.
    pub retained: bool,
    /// Another library may replace the definition by one that means something else.
    pub interposable: bool,
    /// Something outside the program may write the data before it starts.
    pub externally_initialized: bool,
    /// Calls go through the global offset table, and not the procedure linkage table.
    pub no_plt: bool,
    /// It may lie at any distance from the code, and leaves the space nearby to other data.
    pub is_large: bool,
    /// The most general model that code may use.
    pub thread_model: ThreadModel,
    pub mergeable: Mergeable,
    /// A call that is left after optimisation is an error, with this message.
    pub call_error: Option<String>,
    /// The function returns a new object. Its size is this argument, times the second if there is one.
    pub alloc_size: Option<(u32, Option<u32>)>,
    /// The linker keeps or drops this data together with another symbol.
    pub associated: Option<Symbol>,
    /// What stands just before the function's code.
    pub prefix: Vec<u8>,
    /// This module has a definition.
    pub defined: bool,
    /// A power of two, in bytes, if the front end chose one.
    pub align: Option<u64>,
    pub section: Option<String>,
    /// The name of the group that the linker keeps one copy of.
    pub comdat: Option<String>,
    /// The global variables of the source that it holds, or holds part of.
    pub debug: Vec<Node>,
}

impl SymbolData {
    pub fn is_module_local(&self) -> bool {
        matches!(self.linkage, Linkage::Internal | Linkage::Private)
    }

    /// The C library's functions that do are known by name.
    pub fn may_return_twice(&self) -> bool {
        self.returns_twice
            || matches!(
                self.name.trim_start_matches('_'),
                "setjmp" | "setjmpex" | "sigsetjmp" | "vfork" | "getcontext"
            )
    }

    /// Whether what this module defines is what the program will use. As in LLVM, a definition that another library
    /// might interpose counts, unless it is marked.
    pub fn is_final(&self) -> bool {
        self.defined
            && !self.interposable
            && (!matches!(self.linkage, Linkage::Weak | Linkage::Common) || self.copies != Copies::MayDiffer)
    }
}

/// The symbols, beside those in [`op::MATH_FUNCTIONS`], that passes may name.
const HELPERS: &str = "memcpy memmove memset __tls_get_addr _gp_disp __gnu_local_gp \
    __divti3 __udivti3 __modti3 __umodti3 __divdi3 __udivdi3 __moddi3 __umoddi3 \
    __fixsfdi __fixdfdi __fixunssfdi __fixunsdfdi __floatdisf __floatdidf __floatundisf __floatundidf \
    mcount _mcount __addsf3 __subsf3 __mulsf3 __divsf3 __adddf3 __subdf3 __muldf3 __divdf3 \
    __addtf3 __subtf3 __multf3 __divtf3 __atomic_load __atomic_store __atomic_compare_exchange _Unwind_Resume \
    __clear_cache __powisf2 __powidf2 __powixf2 __powitf2 __stack_chk_fail __stack_chk_guard \
    __security_cookie __security_check_cookie _tls_index _tlv_bootstrap __exp10 __exp10f memset_pattern16";

/// The functions of C's maths library that have no opcode, and that a reader may call instead.
pub const OTHER_MATH_FUNCTIONS: &str = "asin acos atan atan2 sinh cosh tanh exp10 ldexp frexp modf sincos";

/// The names in a module. Runtime helpers are there from the start, so passes never need to add one.
#[derive(Clone, Debug)]
pub struct SymbolTable {
    /// The first symbols, which tables share until one is changed, and the rest.
    helpers: Arc<Vec<SymbolData>>,
    own: Vec<SymbolData>,
    by_name: FxHashMap<String, Symbol>,
    /// What the source calls things. The modules that are cut from one share them.
    pub nodes: Arc<Nodes>,
    /// What every function is to have. Each comes once.
    pub hardening: Vec<crate::Hardening>,
    /// Assembly outside any function. It defines and describes symbols by their names.
    pub assembly: String,
    /// Debug information is written for readers that lack DWARF 5.
    pub is_dwarf_4: bool,
    /// Whether debug information for Windows is CodeView and not DWARF, if the front end says.
    pub code_view: Option<bool>,
    /// Each is the words of one option, which an object for macOS or Windows hands to the linker.
    pub linker_options: Vec<Vec<String>>,
}

/// Every table begins with these, and leaves their names to the next static. That keeps a small module cheap.
static HELPER_DATA: LazyLock<Arc<Vec<SymbolData>>> = LazyLock::new(|| {
    let math = op::MATH_FUNCTIONS.iter().map(|row| row.1).chain(OTHER_MATH_FUNCTIONS.split(' '));
    let math = math.flat_map(|name| ["", "f", "l", "f128"].map(|suffix| format!("{name}{suffix}")));
    let names = HELPERS.split(' ').map(String::from).chain(math);
    Arc::new(names.map(|name| SymbolData { name, ..SymbolData::default() }).collect())
});
static HELPERS_BY_NAME: LazyLock<FixedMap<&str, Symbol>> =
    LazyLock::new(|| HELPER_DATA.iter().map(|data| data.name.as_str()).zip((0..).map(Symbol::new)).collect());

impl Default for SymbolTable {
    fn default() -> SymbolTable {
        SymbolTable {
            helpers: HELPER_DATA.clone(),
            own: Vec::new(),
            by_name: FxHashMap::default(),
            nodes: Arc::default(),
            hardening: Vec::new(),
            assembly: String::new(),
            is_dwarf_4: false,
            code_view: None,
            linker_options: Vec::new(),
        }
    }
}

impl SymbolTable {
    /// The symbol with this name, made undeclared if there is none.
    pub fn intern(&mut self, name: &str) -> Result<Symbol> {
        self.find(name).map_or_else(|| self.add(name), Ok)
    }

    /// Makes room for so many more symbols.
    pub fn reserve(&mut self, count: usize) {
        self.own.reserve(count);
        self.by_name.reserve(count);
    }

    fn add(&mut self, name: &str) -> Result<Symbol> {
        let index = self.helpers.len() + self.own.len();
        if index == Symbol::MAX_COUNT {
            return Err(Error::limit(format!("the module has more than the limit of {index} symbols")));
        }
        let symbol = Symbol::new(index);
        self.own.push(SymbolData { name: name.to_owned(), ..SymbolData::default() });
        self.by_name.insert(name.to_owned(), symbol);
        Ok(symbol)
    }

    /// Gives a name its kind. A name is declared once.
    pub fn declare(&mut self, name: &str, kind: SymbolKind) -> Result<Symbol> {
        if name.is_empty() || name.contains('\0') {
            return Err(Error::new("a symbol's name cannot be empty or hold a NUL character"));
        }
        let symbol = self.intern(name)?;
        if self[symbol].kind != SymbolKind::Unknown {
            return Err(Error::symbol(format!("symbol '{name}' is declared twice")));
        }
        self[symbol].kind = kind;
        Ok(symbol)
    }

    /// As [`SymbolTable::declare`], with all that is known of the symbol.
    ///
    /// A local symbol must not capture the calls of a runtime helper. If it has the name of one, the module goes on
    /// knowing it by that name, but the output calls it `NAME.local`.
    pub fn declare_as(&mut self, mut data: SymbolData) -> Result<Symbol> {
        let is_free = |symbol: Symbol| self[symbol].kind == SymbolKind::Unknown;
        if data.is_module_local()
            && SymbolTable::helper(&data.name).is_some()
            && self.find(&data.name).is_some_and(is_free)
        {
            let own = data.name.clone();
            while self.find(&data.name).is_some() {
                data.name += ".local";
            }
            let symbol = self.add(&data.name)?;
            self.by_name.insert(own, symbol);
        }
        let symbol = self.declare(&data.name, data.kind)?;
        self[symbol] = data;
        Ok(symbol)
    }

    /// The name that the module knows a symbol by, which [`SymbolTable::declare_as`] may have changed for the output.
    pub fn given_name(&self, symbol: Symbol) -> &str {
        let name = self[symbol].name.as_str();
        let stem = name.trim_end_matches(".local");
        if stem.len() < name.len() && self.find(stem) == Some(symbol) { stem } else { name }
    }

    /// The library's symbol of this name, which every table has.
    pub fn helper(name: &str) -> Option<Symbol> {
        HELPERS_BY_NAME.get(name)
    }

    /// Makes calls of the helpers that the module does not declare go through the global offset table.
    pub fn call_helpers_without_plt(&mut self) {
        for helper in
            Arc::make_mut(&mut self.helpers).iter_mut().filter(|helper| helper.kind == SymbolKind::Unknown)
        {
            helper.no_plt = true;
        }
    }

    /// Notes that a symbol has its definition. A symbol is defined once.
    pub fn define(&mut self, symbol: Symbol) -> Result<()> {
        if std::mem::replace(&mut self[symbol].defined, true) {
            return Err(Error::symbol(format!("symbol '{}' is defined twice", self[symbol].name)));
        }
        Ok(())
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied().or_else(|| SymbolTable::helper(name))
    }

    pub fn contains(&self, symbol: Symbol) -> bool {
        symbol.index() < self.helpers.len() + self.own.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &SymbolData)> {
        (0..).map(Symbol::new).zip(self.helpers.iter().chain(&self.own))
    }

    /// All the symbols but, if the module has not touched them, the helpers.
    pub fn declared(&self) -> impl Iterator<Item = (Symbol, &SymbolData)> {
        let skipped = if Arc::ptr_eq(&self.helpers, &HELPER_DATA) { self.helpers.len() } else { 0 };
        (skipped..).map(Symbol::new).zip(self.helpers[skipped..].iter().chain(&self.own))
    }
}

impl Index<Symbol> for SymbolTable {
    type Output = SymbolData;

    #[inline]
    fn index(&self, symbol: Symbol) -> &SymbolData {
        self.helpers.get(symbol.index()).unwrap_or_else(|| &self.own[symbol.index() - self.helpers.len()])
    }
}

impl IndexMut<Symbol> for SymbolTable {
    fn index_mut(&mut self, symbol: Symbol) -> &mut SymbolData {
        match symbol.index().checked_sub(self.helpers.len()) {
            Some(own) => &mut self.own[own],
            None => &mut Arc::make_mut(&mut self.helpers)[symbol.index()],
        }
    }
}

/// A second name for a place in a definition.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Alias {
    pub symbol: Symbol,
    pub target: Symbol,
    pub offset: i64,
}

/// A function that runs when the program starts or ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Initializer {
    pub function: Symbol,
    /// Lower numbers start earlier and end later.
    pub priority: u16,
    pub at_exit: bool,
    /// The data that it is for. If the linker drops that for another copy, the function does not run.
    pub key: Option<Symbol>,
}

/// The unit of compilation. A streaming reader leaves `functions` empty and hands them over one by one.
#[derive(Clone, Debug)]
pub struct Module {
    pub isa: &'static Isa,
    pub symbols: SymbolTable,
    pub data: Vec<Data>,
    pub aliases: Vec<Alias>,
    pub initializers: Vec<Initializer>,
    pub functions: Vec<Function>,
}

impl Module {
    pub fn new(isa: &'static Isa) -> Module {
        Module {
            isa,
            symbols: SymbolTable::default(),
            data: Vec::new(),
            aliases: Vec::new(),
            initializers: Vec::new(),
            functions: Vec::new(),
        }
    }

    /// The aliases, each followed to a target that is not itself one.
    pub fn resolved_aliases(&self) -> Result<Vec<Alias>> {
        const MAX_CHAIN: usize = 256;
        let by_symbol: FxHashMap<_, _> = self.aliases.iter().map(|alias| (alias.symbol, alias)).collect();
        let resolve = |&(mut alias): &Alias| {
            for _ in 0..MAX_CHAIN {
                let Some(next) = by_symbol.get(&alias.target) else { return Ok(alias) };
                (alias.target, alias.offset) = (next.target, alias.offset.wrapping_add(next.offset));
            }
            let name = &self.symbols[alias.symbol].name;
            Err(Error::limit(format!("alias '{name}' is in a loop, or in a chain of more than {MAX_CHAIN}")))
        };
        self.aliases.iter().map(resolve).collect()
    }
}
