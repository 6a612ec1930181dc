//! Compiling a function on its first call. Until then its stub leads to the host's trampoline.

use crate::load::{Bindings, Loaded, Placed, Tools, unresolved};
use crate::os::LastError;
use crate::stubs::{Slot, Stub};
use crate::{arch, lock, rewrite};
use mirlin_emit::Image;
use mirlin_mir::{Error, Function, Module, Result, SymbolTable};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

/// Compiles a module for this process, on any thread.
pub(crate) type Compile = Arc<dyn Fn(&Module) -> Result<Image> + Send + Sync>;

/// Takes the error of a first call, and gives the code to run instead, or `None` to try again.
pub(crate) type Handler = Arc<dyn Fn(Error) -> Option<u64> + Send + Sync>;

/// What the functions of one module share. Every name was bound when it was loaded.
pub(crate) struct Surroundings {
    pub symbols: SymbolTable,
    pub bindings: Bindings,
    pub compile: Compile,
    pub handler: Option<Handler>,
    pub tools: Tools,
}

enum State {
    Waiting(Box<Function>),
    Compiled { address: u64, _code: Loaded },
}

pub(crate) struct LazyFunction {
    stub: Stub,
    surroundings: Arc<Surroundings>,
    state: Mutex<State>,
}

impl LazyFunction {
    /// From now on a call of `stub` compiles the function.
    pub fn new(func: Function, stub: Stub, surroundings: Arc<Surroundings>) -> Arc<LazyFunction> {
        let this =
            Arc::new(LazyFunction { stub, surroundings, state: Mutex::new(State::Waiting(Box::new(func))) });
        this.stub.slot().context.store(Arc::as_ptr(&this).cast_mut().cast(), Ordering::Release);
        this.stub.redirect(arch::trampoline as *const () as u64);
        this
    }

    /// Of the threads that arrive together, one compiles and the others wait for it.
    fn code(&self) -> Result<u64> {
        let mut state = lock(&self.state);
        let func = match &*state {
            State::Waiting(func) => func,
            State::Compiled { address, .. } => return Ok(*address),
        };
        let Surroundings { symbols, bindings, compile, tools, .. } = &*self.surroundings;
        let module = rewrite::alone(func, symbols);
        let image = compile(&module)?;
        let placed = Placed::new(&image, |_| true, tools)?;
        let bind = |symbol| {
            let name = module.symbols[symbol].name.as_str();
            let address = symbols.find(name).and_then(|original| bindings.get(&original));
            Ok((symbol, *address.ok_or_else(|| unresolved(vec![name]))?))
        };
        let bindings = placed.plan.indirect().map(bind).collect::<Result<_>>()?;
        let address =
            placed.plan.address(module.functions[0].symbol).expect("the image has its one function");
        *state =
            State::Compiled { address, _code: placed.link(&module.symbols, &bindings, tools, |_| false)?.0 };
        self.stub.redirect(address);
        Ok(address)
    }
}

thread_local! {
    /// Whether a [`catch`] is among this thread's callers.
    static CAUGHT: Cell<bool> = const { Cell::new(false) };
}

/// What unwinds to [`catch`].
struct Failure(Error);

/// Gives the trampoline the code to go on with. Compiled callers have no way to pass an error up, so it unwinds,
/// or goes to the handler.
#[allow(dead_code, reason = "a machine that is not a host has no trampoline")]
pub(crate) extern "C-unwind" fn first_call(slot: &Slot) -> u64 {
    // SAFETY: `new` stored this, and a module is not freed while its code runs.
    let function = unsafe { &*slot.context.load(Ordering::Acquire).cast::<LazyFunction>() };
    let last_error = LastError::save();
    let address = loop {
        // Nothing here awaits a drop while the handler runs, so it may leave by `longjmp`.
        let found = match (Error::contain("a first call", || function.code()), &function.surroundings.handler)
        {
            (Ok(address), _) => Some(address),
            (Err(error), _) if CAUGHT.get() => resume_unwind(Box::new(Failure(error))),
            (Err(error), Some(handler)) => handler(error),
            (Err(error), None) => panic!("a first call failed outside Jit::catch: {error}"),
        };
        if let Some(address) = found {
            break address;
        }
    };
    last_error.restore();
    address
}

/// Runs `work`, and returns the error of a function that it calls and that cannot be compiled.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T> {
    let outer = CAUGHT.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    CAUGHT.set(outer);
    outcome.map_err(|payload| payload.downcast::<Failure>().unwrap_or_else(|other| resume_unwind(other)).0)
}
