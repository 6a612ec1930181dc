//! What a front end says of a symbol to the optimiser, the linker and the loader.

use super::{FunctionId, Module, SymbolId};
use crate::{Copies, Hardening, Inlining, Mergeable, Purity, ThreadModel, Visibility};
use mirlin_mir::{Error, Frame, Initializer, Result, SymbolData, SymbolKind};

/// The kinds of symbol that a linker sees.
pub(super) const LINKED: &[SymbolKind] = &[SymbolKind::Function, SymbolKind::Data, SymbolKind::ThreadLocal];
const DATA: &[SymbolKind] = &[SymbolKind::Data, SymbolKind::ThreadLocal];

pub(super) fn check_alignment(align: u64) -> Result<()> {
    if !align.is_power_of_two() || align > Frame::MAX_SIZE {
        return Err(Error::new(format!("the alignment {align} is not a power of two up to 2^30")));
    }
    Ok(())
}

fn checked_name(what: &str, name: &str) -> Result<String> {
    if name.is_empty() || name.contains('\0') {
        return Err(Error::new(format!("the name of a {what} cannot be empty or hold a NUL character")));
    }
    Ok(name.to_owned())
}

impl Module {
    fn describe(&mut self, id: SymbolId, kinds: &[SymbolKind]) -> Result<&mut SymbolData> {
        let symbol = self.check_declared(id, kinds)?;
        Ok(&mut self.inner.symbols[symbol])
    }

    fn describe_function(&mut self, function: &FunctionId) -> Result<&mut SymbolData> {
        self.describe(function.symbol, &[SymbolKind::Function])
    }

    /// Says who can see a symbol once it is linked.
    #[doc(alias = "visibility")]
    pub fn set_visibility(&mut self, symbol: SymbolId, visibility: Visibility) -> Result<()> {
        self.describe(symbol, LINKED)?.visibility = visibility;
        Ok(())
    }

    /// Says that a DLL defines a symbol, or that the one which it is linked into exports it. Other systems than Windows ignore it.
    #[doc(alias = "dll")]
    pub fn set_dll_storage(&mut self, symbol: SymbolId, storage: crate::DllStorage) -> Result<()> {
        self.describe(symbol, LINKED)?.dll = storage;
        Ok(())
    }

    /// Has the object give the linker an option, such as `-lz` or `/DEFAULTLIB:ws2_32`, with its argument if that is a word of its own.
    /// Only macOS and Windows have a place for it; to write an ELF object is then an error.
    #[doc(alias = "linkerOptions")]
    pub fn add_linker_option(&mut self, option: &str, value: Option<&str>) {
        self.inner.symbols.linker_options.push([option].into_iter().chain(value).map(String::from).collect());
    }

    /// Chooses between CodeView and DWARF on Windows. Without this, MSVC's flavour has the first and MinGW's the second.
    #[doc(alias = "codeView")]
    pub fn set_code_view(&mut self, is_used: bool) {
        self.inner.symbols.code_view = Some(is_used);
    }

    /// Promises that a symbol ends up in the same executable or library and is not interposed, so code reaches it directly.
    #[doc(alias("dsoLocal", "dso_local"))]
    pub fn set_dso_local(&mut self, symbol: SymbolId) -> Result<()> {
        self.describe(symbol, LINKED)?.dso_local = true;
        Ok(())
    }

    /// Puts a definition in the section of this name.
    #[doc(alias = "section")]
    pub fn set_section(&mut self, symbol: SymbolId, name: &str) -> Result<()> {
        self.describe(symbol, LINKED)?.section = Some(checked_name("section", name)?);
        Ok(())
    }

    /// Puts a definition in a group, of which the linker keeps one copy from all its objects. Its linkage is usually weak.
    #[doc(alias = "comdat")]
    pub fn set_comdat(&mut self, symbol: SymbolId, group: &str) -> Result<()> {
        self.describe(symbol, LINKED)?.comdat = Some(checked_name("comdat", group)?);
        Ok(())
    }

    /// Says what is known of the other definitions of a weak symbol, which decides whether it may be inlined or dropped.
    #[doc(alias = "copies")]
    pub fn set_copies(&mut self, symbol: SymbolId, copies: Copies) -> Result<()> {
        self.describe(symbol, LINKED)?.copies = copies;
        Ok(())
    }

    /// Aligns a function or data object to at least this many bytes, which is a power of two. Of a declaration it is a promise.
    #[doc(alias = "alignment")]
    pub fn set_alignment(&mut self, symbol: SymbolId, bytes: u64) -> Result<()> {
        check_alignment(bytes)?;
        let align = &mut self.describe(symbol, LINKED)?.align;
        *align = Some(bytes).max(*align);
        Ok(())
    }

    /// Makes the linker keep or drop `data` together with `other`.
    #[doc(alias = "associated")]
    pub fn associate(&mut self, data: SymbolId, other: SymbolId) -> Result<()> {
        let other = self.check_declared(other, LINKED)?;
        self.describe(data, DATA)?.associated = Some(other);
        Ok(())
    }

    /// Says that something outside the program may write `data` before it starts, so no pass relies on its contents.
    #[doc(alias = "externallyInitialized")]
    pub fn set_externally_initialized(&mut self, data: SymbolId) -> Result<()> {
        self.describe(data, DATA)?.externally_initialized = true;
        Ok(())
    }

    /// Puts bytes just before a function's code, where a program can read them from its address.
    #[doc(alias = "prefix")]
    pub fn set_prefix(&mut self, function: &FunctionId, bytes: &[u8]) -> Result<()> {
        self.describe_function(function)?.prefix = bytes.to_vec();
        Ok(())
    }

    /// Makes any call of a function that is left after optimisation an error with this message.
    #[doc(alias = "callError")]
    pub fn forbid_calls(&mut self, function: &FunctionId, message: &str) -> Result<()> {
        self.describe_function(function)?.call_error = Some(message.to_owned());
        Ok(())
    }

    /// Says that a function returns a new object, whose size is the parameter `size`, times the parameter `count` if there is
    /// one. [`FunctionBuilder::object_size`](crate::FunctionBuilder::object_size) uses that.
    #[doc(alias = "allocSize")]
    pub fn set_allocation_size(
        &mut self,
        function: &FunctionId,
        size: u32,
        count: Option<u32>,
    ) -> Result<()> {
        let last = size.max(count.unwrap_or(size));
        if last as usize >= function.signature.params.len() {
            return Err(Error::new(format!("the function has no parameter {last}")));
        }
        self.describe_function(function)?.alloc_size = Some((size, count));
        Ok(())
    }

    /// Says what every call of a function may do. It is undefined behaviour if one does more.
    #[doc(alias = "purity")]
    pub fn set_purity(&mut self, function: &FunctionId, purity: Purity) -> Result<()> {
        self.describe_function(function)?.purity = purity;
        Ok(())
    }

    /// Tells the inliner, which runs at [`OptLevel::O3`](crate::OptLevel::O3), how to treat a function.
    #[doc(alias = "inlining")]
    pub fn set_inlining(&mut self, function: &FunctionId, inlining: Inlining) -> Result<()> {
        self.describe_function(function)?.inlining = inlining;
        Ok(())
    }

    /// Keeps a definition that nothing refers to, through the optimiser. The linker may still drop it.
    #[doc(alias = "used")]
    pub fn mark_used(&mut self, symbol: SymbolId) -> Result<()> {
        self.describe(symbol, LINKED)?.is_used = true;
        Ok(())
    }

    /// Keeps a definition that nothing refers to, through the optimiser and the linker's `--gc-sections`.
    #[doc(alias = "retained")]
    pub fn retain(&mut self, symbol: SymbolId) -> Result<()> {
        let data = self.describe(symbol, LINKED)?;
        data.is_used = true;
        data.retained = true;
        Ok(())
    }

    /// Says that another library may replace a definition by one that means something else, so no pass relies on it.
    #[doc(alias = "interposable")]
    pub fn allow_interposition(&mut self, symbol: SymbolId) -> Result<()> {
        self.describe(symbol, &[SymbolKind::Function, SymbolKind::Data])?.interposable = true;
        Ok(())
    }

    /// Lets the linker merge constant data with its equals in other objects. Its address then need not be its own.
    #[doc(alias = "mergeable")]
    pub fn set_mergeable(&mut self, data: SymbolId, kind: Mergeable) -> Result<()> {
        self.describe(data, &[SymbolKind::Data])?.mergeable = kind;
        Ok(())
    }

    /// Lets code reach thread-local data by a quicker model than the general one.
    #[doc(alias = "threadModel")]
    pub fn set_thread_model(&mut self, data: SymbolId, model: ThreadModel) -> Result<()> {
        self.describe(data, &[SymbolKind::ThreadLocal])?.thread_model = model;
        Ok(())
    }

    /// Lets data lie more than 2 GiB from the code, as the medium and large code models do. Every module that uses it must say so.
    #[doc(alias = "large")]
    pub fn mark_large(&mut self, data: SymbolId) -> Result<()> {
        self.describe(data, &[SymbolKind::Data])?.is_large = true;
        Ok(())
    }

    /// Calls a function through the global offset table, and not the procedure linkage table.
    #[doc(alias = "noPlt")]
    pub fn call_without_plt(&mut self, function: &FunctionId) -> Result<()> {
        self.describe_function(function)?.no_plt = true;
        Ok(())
    }

    /// Does so for the helpers that compiled code calls by itself, such as `memcpy`, unless the module declares them.
    #[doc(alias = "helpersNoPlt")]
    pub fn call_helpers_without_plt(&mut self) {
        self.inner.symbols.call_helpers_without_plt();
    }

    /// Gives every function a protection, and says so in the object. To compile fails if the target lacks it.
    #[doc(alias = "hardening")]
    pub fn harden(&mut self, hardening: Hardening) {
        self.inner.symbols.harden(hardening);
    }

    /// Adds lines of assembly outside any function. They may define functions and data, which the module then declares by their
    /// names. `docs/assembly.md` says what they may have.
    #[doc(alias = "assembly")]
    pub fn add_assembly(&mut self, text: &str) {
        self.inner.symbols.assembly.extend([text, "\n"]);
    }

    /// Makes a function, which has no parameters or results, run before `main` or when a [`Jit`](crate::Jit) loads
    /// the module. Lower priorities run earlier. C's default is `u16::MAX`, and its runtime reserves those up to 100.
    #[doc(alias("initializers", "function", "priority"))]
    pub fn add_constructor(&mut self, function: &FunctionId, priority: u16) -> Result<()> {
        self.add_initializer(function, priority, false, None)
    }

    /// Makes a function, which has no parameters or results, run at exit or when a [`Jit`](crate::Jit) frees the
    /// module. Lower priorities run later.
    #[doc(alias = "atExit")]
    pub fn add_destructor(&mut self, function: &FunctionId, priority: u16) -> Result<()> {
        self.add_initializer(function, priority, true, None)
    }

    /// Adds a constructor, or with `at_exit` a destructor. One that has a `key` is for that data, and does not run if the
    /// linker drops the data's comdat for another copy.
    #[doc(alias = "key")]
    pub fn add_initializer(
        &mut self,
        function: &FunctionId,
        priority: u16,
        at_exit: bool,
        key: Option<SymbolId>,
    ) -> Result<()> {
        let symbol = self.check_declared(function.symbol, &[SymbolKind::Function])?;
        if !function.signature.params.is_empty() || !function.signature.results.is_empty() {
            let name = &self.inner.symbols[symbol].name;
            return Err(Error::new(format!(
                "'{name}' has parameters or results, so it cannot be a constructor or destructor"
            )));
        }
        let key = key.map(|key| self.check_declared(key, LINKED)).transpose()?;
        self.inner.initializers.push(Initializer { function: symbol, priority, at_exit, key });
        Ok(())
    }
}
