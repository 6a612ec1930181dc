//! Compiling into the running process.

use crate::{CodeTables, Compiled, Compiler, Module, Options, Target};
use mirlin_jit::{Linker, Unit};
use mirlin_mir::{self as mir, Error, Result};
use std::ffi::OsString;
use std::sync::Arc;

/// A module that a [`Jit`] has loaded. Dropping this frees nothing: see [`Jit::free`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ModuleId(mirlin_jit::ModuleId);

/// Compiles modules into this process. Their code and data last until they are freed, or it is dropped.
///
/// A symbol that a module does not define is looked for among those given to [`Jit::define_symbol`], then in the
/// loaded modules, then by the [resolver](Jit::set_resolver), then in the process and its runtime libraries.
/// Each setting applies to the modules that are loaded after it is made.
///
/// ```
/// use mirlin::{Jit, Module, Options, Text};
///
/// let module = |ir| Module::parse(&Text::llvm_ir("input", ir));
/// let mut jit = Jit::new(Options::default())?;
/// jit.set_redefinable(true);
/// let old = jit.load(&module("define i32 @answer() { ret i32 41 }")?)?;
/// let answer: extern "C" fn() -> i32 = unsafe { std::mem::transmute(jit.address("answer")?) };
/// assert_eq!(answer(), 41);
///
/// jit.load(&module("define i32 @answer() { ret i32 42 }")?)?;
/// jit.free(old)?;
/// assert_eq!(answer(), 42);
/// # Ok::<(), mirlin::Error>(())
/// ```
pub struct Jit {
    options: Options,
    is_lazy: bool,
    compiler: Compiler,
    linker: Linker,
}

impl Jit {
    /// Fails where [`Compiler::new`] does.
    pub fn new(options: Options) -> Result<Jit> {
        Ok(Jit {
            compiler: Compiler::new(options.clone())?,
            options,
            is_lazy: false,
            linker: Linker::default(),
        })
    }

    /// Gives a name to a function or data of the host. A module that is loaded later cannot take the name.
    pub fn define_symbol(&mut self, name: &str, address: *const u8) {
        self.linker.host_symbols.insert(name.to_owned(), address.expose_provenance() as u64);
    }

    /// Sets a function that finds the host's symbols by name. It is called only while a module is being loaded.
    pub fn set_resolver(&mut self, resolver: impl Fn(&str) -> Option<*const u8> + Send + Sync + 'static) {
        let find = move |name: &str| resolver(name).map(|address| address.expose_provenance() as u64);
        self.linker.resolver = Some(Box::new(find));
    }

    /// Whether each function is compiled on its first call, by the thread that makes it. [`Jit::load`] still
    /// reports what is wrong with a module, but a first call can run out of memory: make calls within [`Jit::catch`].
    pub fn set_lazy(&mut self, lazy: bool) {
        // A later start suits only some functions, and `load` must report the others.
        self.is_lazy = lazy && !self.options.has_start_point();
    }

    /// Tells the linker how to compile the functions of `module` later, if it is to.
    fn defer(&mut self, module: &Module) {
        self.linker.lazy = self.is_lazy.then(|| {
            let (options, target) = (self.options.clone(), module.target.0);
            Arc::new(move |part: &mir::Module| Compiler::new(options.clone())?.image_for_jit(target, part))
                as _
        });
    }

    /// Sets what takes the error of a first call that fails outside [`Jit::catch`], so that nothing unwinds. It runs on the
    /// calling thread. It gives the address of a function to call this once instead, or `None` to try again.
    ///
    /// # Safety
    /// Such a function gets the arguments of the one that failed, and its results are returned.
    #[allow(unsafe_code)]
    pub unsafe fn set_lazy_handler(
        &mut self,
        handler: impl Fn(Error) -> Option<*const u8> + Send + Sync + 'static,
    ) {
        self.linker.lazy_handler =
            Some(Arc::new(move |error| handler(error).map(|code| code.expose_provenance() as u64)));
    }

    /// Whether a module's exported functions can be replaced, and replace those that could be. To redefine a
    /// function, load a module that defines it with the same signature. Its address stays the same, and every call
    /// that starts after that, on any thread, reaches the new code. The old module stays until it is freed.
    pub fn set_redefinable(&mut self, redefinable: bool) {
        self.linker.redefinable = redefinable;
        self.compiler.set_redefinable(redefinable);
    }

    /// Whether code is registered with gdb, which then shows its frames by name and can break on its functions.
    /// Only Linux has that: elsewhere each load is then an error.
    pub fn set_debugger(&mut self, register: bool) {
        self.linker.tools.gdb = register;
    }

    /// Whether functions are listed in `/tmp/perf-PID.map`, where `perf` finds their names.
    /// Only Linux has that: elsewhere each load is then an error.
    pub fn set_perf_map(&mut self, write: bool) {
        self.linker.tools.perf = write;
    }

    /// Lets modules have constructors, which [`Jit::load`] runs, and destructors, which run when the module is
    /// freed or the process exits. Without this, such a module is refused.
    ///
    /// # Safety
    /// They run with all the rights of this process.
    #[allow(unsafe_code)]
    pub unsafe fn allow_constructors(&mut self) {
        // SAFETY: the caller vouches for the modules.
        unsafe { self.linker.allow_initializers() }
    }

    /// Compiles and loads a module. A symbol that cannot be found is an error now, before anything runs, and so is
    /// a second strong definition of a name that is not [redefinable](Jit::set_redefinable). After an error, every
    /// name stands for what it did before.
    pub fn load(&mut self, module: &Module) -> Result<ModuleId> {
        self.defer(module);
        let mut compile = |inner: &mir::Module| self.compiler.image_for_jit(module.target.0, inner);
        self.linker.load(&module.inner, &mut compile).map(ModuleId)
    }

    /// Loads what was compiled elsewhere, as [`Jit::load`] would its module. Nothing in it is [lazy](Jit::set_lazy).
    pub fn load_compiled(&mut self, compiled: &Compiled) -> Result<ModuleId> {
        self.load_unit(&compiled.0)
    }

    /// Loads an object that mirlin wrote for this machine, with [`RelocationModel::Pic`](crate::RelocationModel). It is
    /// an error if a byte of it has changed since, or if functions are to be [redefinable](Jit::set_redefinable).
    /// It reads only ELF, so on macOS and Windows it is always an error.
    pub fn load_object(&mut self, object: &[u8]) -> Result<ModuleId> {
        let host = Target::host()?.0;
        self.load_unit(&Error::contain("reading", || Unit::read(object, host))?)
    }

    fn load_unit(&mut self, unit: &Unit<'_>) -> Result<ModuleId> {
        let mut compile =
            |glue: &mir::Module| Compiler::new(Options::default())?.image_for_jit(Target::host()?.0, glue);
        self.linker.load_unit(unit, &mut compile).map(ModuleId)
    }

    /// The address of a function or data that a loaded module defines with a linkage that is not local; for
    /// thread-local data, that of this thread's copy. To call a function, transmute this to the `extern "C" fn` type
    /// that matches its signature, or `extern "C-unwind" fn` if anything may unwind out of it.
    pub fn address(&self, name: &str) -> Result<*const u8> {
        self.linker.address(name)
    }

    /// The address of one module's own definition, whatever other modules define. It may be internal, so many modules can
    /// use one name. A redefined function still has its old code here. `-O3` drops an internal function that nothing
    /// needs, unless it is [marked as used](Module::mark_used); so must a private symbol be.
    pub fn address_in(&self, module: ModuleId, name: &str) -> Result<*const u8> {
        self.linker.address_in(module.0, name)
    }

    /// The loaded module whose definition [`Jit::address`] gives for a name.
    pub fn exporter(&self, name: &str) -> Option<ModuleId> {
        self.linker.exporter(name).map(ModuleId)
    }

    /// The traps and stack maps of all that is loaded. They follow later loads, lazy functions and frees.
    pub fn tables(&self) -> CodeTables {
        CodeTables(self.linker.tools.tables.clone())
    }

    /// Runs a module's destructors, forgets its names and gives back its memory. This is refused while another
    /// module uses one of those names. No thread may be in its code, or use its addresses afterwards. This
    /// thread runs the destructors of its thread-local objects, for all the threads that have any.
    ///
    /// If a destructor calls a [lazy](Jit::set_lazy) function that cannot be compiled, the module is freed all the
    /// same, and that is the error.
    pub fn free(&mut self, module: ModuleId) -> Result<()> {
        self.linker.free(&[module.0])
    }

    /// Frees all of these modules or none. They may use each other, as they can after a redefinition.
    pub fn free_together(&mut self, modules: &[ModuleId]) -> Result<()> {
        self.linker.free(&modules.iter().map(|module| module.0).collect::<Vec<_>>())
    }

    /// Runs `work`, and returns the error of any [lazy](Jit::set_lazy) function that cannot be compiled when it is
    /// called. The error unwinds through the callers, so call through `extern "C-unwind" fn` types. On a thread with
    /// no `catch` to receive it, the error is a panic.
    pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T> {
        mirlin_jit::catch(work)
    }

    /// Loads a C program, runs its constructors and its `main`, and returns the status. `args` begins with the
    /// program's name. Destructors run when the process exits, so nothing is ever unloaded. On Linux the program is
    /// registered with gdb.
    ///
    /// # Safety
    /// The program runs with all the rights of this process.
    #[allow(unsafe_code)]
    pub unsafe fn run_main(mut self, module: &Module, args: &[OsString]) -> Result<i32> {
        self.defer(module);
        let mut compile = |inner: &mir::Module| self.compiler.image_for_jit(module.target.0, inner);
        // SAFETY: the caller vouches for the program.
        unsafe { self.linker.run_main(&module.inner, &mut compile, args) }
    }
}
