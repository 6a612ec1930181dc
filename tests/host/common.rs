//! What the tests of the JIT share, here and in `tests/system`.

use mirlin::{Jit, Module, ModuleId, OptLevel, Text};
use std::sync::Mutex;
use support::{OPT_LEVELS, checked};

pub fn module(ir: &str) -> Module {
    Module::parse(&Text::llvm_ir("test.ll", ir)).unwrap()
}

pub fn load(jit: &mut Jit, ir: &str) -> ModuleId {
    jit.load(&module(ir)).unwrap()
}

pub fn refusal(jit: &mut Jit, ir: &str) -> String {
    jit.load(&module(ir)).unwrap_err().message().to_owned()
}

/// `define i64 @name(i64 %x)`, which adds `amount`.
pub fn adder(name: &str, amount: i64) -> String {
    format!("define i64 @{name}(i64 %x) {{\n %y = add i64 %x, {amount}\n ret i64 %y\n}}\n")
}

/// `define i64 @name(i64 %x)`, which doubles what another module's `callee` returns.
pub fn doubler(name: &str, callee: &str) -> String {
    format!(
        "declare i64 @{callee}(i64)
        define i64 @{name}(i64 %x) {{\n %y = call i64 @{callee}(i64 %x)\n %z = add i64 %y, %y\n ret i64 %z\n}}\n"
    )
}

pub fn function<F>(jit: &Jit, name: &str) -> F {
    unsafe { std::mem::transmute_copy(&jit.address(name).unwrap()) }
}

pub fn unary(jit: &Jit, name: &str) -> extern "C-unwind" fn(i64) -> i64 {
    function(jit, name)
}

pub fn new_jit(level: OptLevel, lazy: bool) -> Jit {
    let mut jit = Jit::new(checked(level)).unwrap();
    jit.set_lazy(lazy);
    jit
}

pub fn lazy_jits() -> [Jit; 3] {
    OPT_LEVELS.map(|level| new_jit(level, true))
}

/// Each level, compiling at once and on first call.
pub fn jits() -> impl Iterator<Item = Jit> {
    OPT_LEVELS.map(|level| new_jit(level, false)).into_iter().chain(lazy_jits())
}

pub const CHILD: &str = "MIRLIN_TEST_CHILD";

/// Whether this process was started to run one test by itself.
pub fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
}

/// `outer` calls `middle`, which has a frame of dynamic size and calls `innermost`, which calls the host.
pub const CHAIN: &str = "
    declare i64 @host(i64)
    define i64 @innermost(i64 %x) noinline nounwind {\n %y = call i64 @host(i64 %x)\n %z = add i64 %y, %x\n ret i64 %z\n}
    define internal i64 @middle(i64 %x) noinline {
      %bytes = alloca i8, i64 %x
      store volatile i8 0, ptr %bytes
      %y = call i64 @innermost(i64 %x)
      %z = add i64 %y, %x
      ret i64 %z
    }
    define i64 @outer(i64 %x) {\n %y = call i64 @middle(i64 %x)\n %z = add i64 %y, %x\n ret i64 %z\n}";

/// A log that compiled code can add to, from any thread.
#[derive(Default)]
pub struct Notes(Mutex<Vec<i64>>);

impl Notes {
    pub fn give_to(&self, jit: &mut Jit) {
        extern "C" fn note(notes: &Notes, number: i64) {
            notes.0.lock().unwrap().push(number);
        }
        jit.define_symbol("note", note as *const u8);
        jit.define_symbol("notes", std::ptr::from_ref(self).cast());
        unsafe { jit.allow_constructors() };
    }

    pub fn take(&self) -> Vec<i64> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
