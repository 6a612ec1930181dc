//! What C needs in another form than Rust has, beside the rest of the API. All that is public here is bound, and a
//! function's name begins with that of its class in C.

pub use mirlin::*;
pub use std::time::Duration;

use crate::handles::Handle;
use std::ffi::{CString, c_char, c_void};

pub(crate) type Resolver = unsafe extern "C" fn(*mut c_void, *const c_char) -> *const u8;
pub(crate) type LazyHandler = unsafe extern "C" fn(*mut c_void, *mut Handle<Error>) -> *const u8;

/// What C wants its callback to be given.
pub(crate) struct Context(pub *mut c_void);

// SAFETY: the header says on which threads each callback runs.
unsafe impl Send for Context {}
unsafe impl Sync for Context {}

impl Context {
    fn get(&self) -> *mut c_void {
        self.0
    }
}

/// A module as text, with the name that errors give for its file.
pub struct Text {
    name: String,
    bytes: Vec<u8>,
    target: Option<Target>,
    processor: String,
    features: String,
}

impl Text {
    /// LLVM IR or MIR in UTF-8, or LLVM bitcode, by how it begins. It needs no NUL at its end.
    pub fn new(name: String, bytes: Vec<u8>) -> Text {
        Text { name, bytes, target: None, processor: String::new(), features: String::new() }
    }

    /// Chooses the target. Without this it is the one that the text names, or else the host.
    pub fn for_target(self, target: Target) -> Text {
        Text { target: Some(target), ..self }
    }

    /// Names a processor and a list of features such as `+avx2,-fma`, as `-mcpu` and `-mattr` do. Either may be empty.
    pub fn for_processor(self, processor: String, features: String) -> Text {
        Text { processor, features, ..self }
    }

    fn borrowed(&self) -> Result<mirlin::Text<'_>> {
        let text =
            mirlin::Text::from_bytes(&self.name, &self.bytes)?.for_processor(&self.processor, &self.features);
        Ok(self.target.map_or(text, |target| text.for_target(target)))
    }
}

/// Reads a module from text.
pub fn module_parse(text: &Text) -> Result<Module> {
    Module::parse(&text.borrowed()?)
}

/// Compiles text as [`Compiler::compile`] would its module. LLVM IR is read one function at a time, which takes less time
/// and memory.
pub fn compiler_compile_text(compiler: &mut Compiler, text: &Text, format: Format) -> Result<Vec<u8>> {
    compiler.compile_text(&text.borrowed()?, format)
}

/// The default options.
pub fn options_new() -> Options {
    Options::default()
}

/// The line in the input text, counted from 1, or 0 if the error has no place there.
pub fn error_line(error: &Error) -> usize {
    error.line_and_column().map_or(0, |(line, _)| line)
}

/// The column in that line, counted from 1, or 0.
pub fn error_column(error: &Error) -> usize {
    error.line_and_column().map_or(0, |(_, column)| column)
}

/// The names of the functions that have code.
pub fn compiled_functions(compiled: &Compiled) -> Vec<String> {
    compiled.functions().map(|function| function.name().to_owned()).collect()
}

/// The machine code of a function. The fields that refer to addresses are zero until it is loaded.
pub fn compiled_code(compiled: &Compiled, name: &str) -> Result<Vec<u8>> {
    let function =
        compiled.function(name).ok_or_else(|| Error::symbol(format!("function '{name}' has no code")))?;
    Ok(function.bytes().to_vec())
}

/// Empty tables, to which the sections of a linked program can be added.
pub fn tables_new() -> CodeTables {
    CodeTables::default()
}

/// Sets a function that finds the host's symbols by name. It is called only while a module is being loaded, on that thread.
pub fn jit_set_resolver(jit: &mut Jit, resolver: Resolver, context: Context) {
    jit.set_resolver(move |name| {
        let name = CString::new(name).ok()?;
        // SAFETY: the caller vouches for its function.
        Some(unsafe { resolver(context.get(), name.as_ptr()) }).filter(|address| !address.is_null())
    });
}

/// Makes each function of the modules that are loaded from now on compile on its first call, on the thread that makes it.
/// [`Jit::load`] still reports what is wrong with a module. But a first call can run out of memory, and then `handler` gets the
/// error, so that nothing unwinds.
pub fn jit_set_lazy(jit: &mut Jit, handler: LazyHandler, context: Context) {
    // SAFETY: the caller vouches for its function, and for what that returns.
    unsafe {
        jit.set_lazy_handler(move |error| {
            Some(handler(context.get(), Handle::new(error))).filter(|code| !code.is_null())
        });
    }
    jit.set_lazy(true);
}

/// Makes the modules that are loaded from now on compile at once, as they do at first.
pub fn jit_set_eager(jit: &mut Jit) {
    jit.set_lazy(false);
}

type Borrowing<'a> = mirlin::Interpreter<'a>;

self_cell::self_cell! {
    struct Running {
        owner: Module,
        #[not_covariant]
        dependent: Borrowing,
    }
}

/// Runs the generic functions of a module, slowly and for any target. Undefined behaviour is an error that names the
/// instruction.
pub struct Interpreter(Running);

impl Interpreter {
    /// An interpreter for a copy of a module. The program has checked memory of its own, and can call nothing outside.
    pub fn new(module: &Module) -> Result<Interpreter> {
        Running::try_new(module.clone(), |module| Borrowing::new(module)).map(Interpreter)
    }

    /// Makes it an error to run more than `instructions` further instructions.
    pub fn set_limit(&mut self, instructions: u64) {
        self.0.with_dependent_mut(|_, inner| inner.set_limit(instructions));
    }

    /// Calls a function. Each argument and result is the low 64 bits of its value, and a result that is poison or needs
    /// more is an error. Data keeps its contents from one call to the next.
    pub fn call(&mut self, name: &str, args: &[u64]) -> Result<Vec<u64>> {
        let args: Vec<_> = args.iter().map(|&bits| bits.into()).collect();
        let results = self.0.with_dependent_mut(|_, inner| inner.call(name, &args))?;
        let narrow = |(index, bits): (usize, Option<u128>)| {
            let bits =
                bits.ok_or_else(|| Error::new(format!("result {index} is poison")).or_kind(ErrorKind::Run))?;
            bits.try_into().map_err(|_| Error::unsupported(format!("result {index} needs more than 64 bits")))
        };
        results.into_iter().enumerate().map(narrow).collect()
    }
}
