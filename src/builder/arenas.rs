//! A thread's next function is built in the memory of the last that it dropped.

use mirlin_mir::{Function, Isa, Symbol};
use std::cell::Cell;

/// The instructions that a new function has room for, and the most of one that is kept.
const FIRST_SIZE: usize = 32;
const MAX_KEPT: usize = 1 << 14;

thread_local!(static SPARE: Cell<Option<Function>> = const { Cell::new(None) });

pub(super) fn new_function(isa: &'static Isa, symbol: Symbol) -> Function {
    let mut func = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(|| Function::new(isa, symbol));
    func.isa = isa;
    func.reset(symbol);
    func.reserve(FIRST_SIZE);
    func
}

pub(crate) fn recycle(func: Function) {
    if func.inst_capacity() <= MAX_KEPT {
        _ = SPARE.try_with(|spare| spare.set(Some(func)));
    }
}
