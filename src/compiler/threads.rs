//! Running the same work on several threads.

use crate::pipeline::{Pipeline, Timings, Workspace};
use mirlin_mir::{Error, Result};
use std::thread;

const MAX_THREADS: usize = 256;
/// As much as a main thread has, which the limits on nesting are set for.
const STACK_SIZE: usize = 8 << 20;

/// The threads that a compiler may use. The calling one is among them, and these are its buffers.
pub(super) struct Team<'a> {
    pub threads: usize,
    pub pipeline: &'a Pipeline,
    pub workspace: &'a mut Workspace,
    pub timings: &'a mut Timings,
}

impl Team<'_> {
    /// How many would share so many functions.
    pub fn size(&self, functions: usize) -> usize {
        if self.pipeline.shows_passes() { 1 } else { self.threads.min(functions).clamp(1, MAX_THREADS) }
    }

    /// What `work` gives on each of `count` threads, which it is told the number of.
    pub fn run<T: Send>(
        &mut self,
        count: usize,
        work: impl Fn(usize, &mut Workspace, &mut Timings) -> T + Sync,
    ) -> Result<Vec<T>> {
        let Team { pipeline, workspace, timings, .. } = self;
        let help = |number: usize, mut timings: Timings| {
            (work(number, &mut pipeline.workspace(), &mut timings), timings)
        };
        thread::scope(|scope| {
            let start = |number| {
                let (help, blank) = (&help, timings.blank());
                thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, move || help(number, blank))
            };
            let helpers = (1..count).map(start).collect::<std::io::Result<Vec<_>>>();
            let helpers = helpers.map_err(|error| Error::new(format!("a thread cannot start: {error}")))?;
            let mut results = vec![work(0, workspace, timings)];
            for helper in helpers {
                let (result, taken) = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                timings.add(&taken);
                results.push(result);
            }
            Ok(results)
        })
    }
}
