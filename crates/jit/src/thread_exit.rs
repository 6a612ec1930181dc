//! The destructors of thread-local objects. Each runs once: when its thread ends, or when its module is freed,
//! whichever comes first. The C library cannot take one back, so it is told only that a thread has some.

use crate::thread_local::{self, Object, ThreadId};
use crate::{lock, os};
use rustc_hash::FxHashSet;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

struct Destructor {
    /// The `__dso_handle` of its module.
    owner: u64,
    function: u64,
    argument: u64,
    /// The thread that is running it. Until that is done, neither the object's thread nor its module may end.
    runner: Option<ThreadId>,
}

/// The thread of a destructor's object, and its place in that thread's order.
type Key = (ThreadId, u64);

static PENDING: Mutex<BTreeMap<Key, Destructor>> = Mutex::new(BTreeMap::new());
static FINISHED: Condvar = Condvar::new();

thread_local! {
    /// Whether the C library will call `end_thread`.
    static IS_HOOKED: Cell<bool> = const { Cell::new(false) };
}

fn keys_of(thread: ThreadId) -> RangeInclusive<Key> {
    (thread, 0)..=(thread, u64::MAX)
}

pub(crate) fn add(owner: u64, function: u64, argument: u64) {
    extern "C-unwind" fn end_thread() {
        run_for_this_thread();
        IS_HOOKED.set(false);
    }
    if !IS_HOOKED.replace(true) {
        os::at_thread_exit(end_thread);
    }
    let thread = thread_local::this_thread();
    let mut pending = lock(&PENDING);
    let place = pending.range(keys_of(thread)).next_back().map_or(0, |((_, last), _)| last + 1);
    pending.insert((thread, place), Destructor { owner, function, argument, runner: None });
}

pub(crate) fn run_for_this_thread() {
    run(keys_of(thread_local::this_thread()), |_| true, &[]);
}

/// Runs those of every thread. Each sees its own thread's copies of `objects`.
pub(crate) fn run_for_modules(owners: &FxHashSet<u64>, objects: &[&Arc<Object>]) {
    run((0, 0)..=(ThreadId::MAX, u64::MAX), |owner| owners.contains(&owner), objects);
}

/// Strikes a destructor off the list when it returns or unwinds.
struct Running(Key);

impl Drop for Running {
    fn drop(&mut self) {
        lock(&PENDING).remove(&self.0);
        FINISHED.notify_all();
    }
}

fn run(keys: RangeInclusive<Key>, is_due: impl Fn(u64) -> bool, objects: &[&Arc<Object>]) {
    let runner = Some(thread_local::this_thread());
    loop {
        let mut pending = lock(&PENDING);
        // One that this thread is running is among its callers, by way of `exit` or of freeing a module.
        let latest =
            pending.range_mut(keys.clone()).rfind(|(_, next)| is_due(next.owner) && next.runner != runner);
        let Some((&key, destructor)) = latest else { return };
        if destructor.runner.is_some() {
            drop(FINISHED.wait(pending).unwrap_or_else(PoisonError::into_inner));
            continue;
        }
        destructor.runner = runner;
        let Destructor { function, argument, .. } = *destructor;
        drop(pending);

        let _running = Running(key);
        let _copies = thread_local::Borrowed::from_thread(key.0, objects);
        // SAFETY: it was added by code that a caller chose to run.
        unsafe { os::call(function, [argument, 0, 0]) };
    }
}
