//! Code that is compiled for this process, and not yet loaded.

use mirlin_jit::Unit;

/// A module as [`Compiler::compile_for_jit`](crate::Compiler::compile_for_jit) made it. Any thread may make one, and
/// any [`Jit`](crate::Jit) may [load](crate::Jit::load_compiled) it later, as often as it likes.
///
/// ```
/// use mirlin::{Compiler, Jit, Module, Options, Text};
///
/// let module = Module::parse(&Text::llvm_ir("input", "define i32 @answer() { ret i32 42 }"))?;
/// let worker = std::thread::spawn(move || Compiler::new(Options::default())?.compile_for_jit(&module));
/// let compiled = worker.join().unwrap()?;
/// assert!(compiled.function("answer").unwrap().size() < 32);
///
/// let mut jit = Jit::new(Options::default())?;
/// jit.load_compiled(&compiled)?;
/// let answer: extern "C" fn() -> i32 = unsafe { std::mem::transmute(jit.address("answer")?) };
/// assert_eq!(answer(), 42);
/// # Ok::<(), mirlin::Error>(())
/// ```
#[derive(Clone)]
pub struct Compiled(pub(crate) Unit<'static>);

/// One function of a [`Compiled`] module.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct CompiledFunction<'a> {
    name: &'a str,
    bytes: &'a [u8],
}

impl Compiled {
    /// The functions that have code, in the order of their declarations.
    pub fn functions(&self) -> impl Iterator<Item = CompiledFunction<'_>> {
        self.0.functions().map(|(name, bytes)| CompiledFunction { name, bytes })
    }

    /// `None` if the module has no code of this name.
    pub fn function(&self, name: &str) -> Option<CompiledFunction<'_>> {
        self.0.function(name).map(|(name, bytes)| CompiledFunction { name, bytes })
    }
}

impl<'a> CompiledFunction<'a> {
    /// The name of its symbol.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The number of bytes of its code.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Its machine code. The fields that refer to addresses are zero until it is loaded.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }
}
