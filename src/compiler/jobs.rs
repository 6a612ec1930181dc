//! Sharing functions among threads. Each thread reads and compiles whole functions, and they are output in the
//! order of the input. So neither the output nor the error depends on how many threads there are.

use super::batch::Batch;
use super::threads::Team;
use crate::pipeline::{self, Pipeline, Product, Subject, Timings, Workspace};
use mirlin_emit::Finished;
use mirlin_llvm::{Reader, Scratch};
use mirlin_mir::{EntityRef, Function, Module, Result, Symbol, SymbolTable};
use mirlin_target::Context;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// With fewer functions than this, to reuse one's memory gains more than a batch does.
const MANY_FUNCTIONS: usize = 8;

/// Where functions come from.
#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    Module(&'a Module),
    Reader(&'a Reader<'a>),
}

impl<'a> Input<'a> {
    pub fn module(&self) -> &Module {
        match self {
            Input::Module(module) => module,
            Input::Reader(reader) => reader.module(),
        }
    }

    /// A module lends its function. A reader puts it in `func`.
    pub fn read(
        &self,
        index: usize,
        scratch: &mut Option<Scratch<'a>>,
        func: &mut Function,
    ) -> Result<Option<&'a Function>> {
        match self {
            Input::Module(module) => Ok(Some(&module.functions[index])),
            Input::Reader(reader) => {
                reader.translate(index, scratch.get_or_insert_with(|| reader.scratch()), func).map(|()| None)
            }
        }
    }

    pub fn function_count(&self) -> usize {
        match self {
            Input::Module(module) => module.functions.len(),
            Input::Reader(reader) => reader.function_count(),
        }
    }
}

pub(super) struct Jobs<'a, O> {
    input: &'a Input<'a>,
    cx: &'a Context<'a>,
    pipeline: &'a Pipeline,
    product: Product,
    /// The first function that no thread has taken.
    next: AtomicUsize,
    queue: Mutex<Queue>,
    /// No thread waits for this. It leaves its function in the queue instead.
    output: Mutex<O>,
}

#[derive(Default)]
struct Queue {
    /// The function to output next, and those that are ready. A failure stays here, and nothing passes it.
    turn: usize,
    ready: BTreeMap<usize, Result<(Box<Finished>, usize)>>,
    /// Those that have been output, for their memory. Each goes back to the thread that made it.
    #[allow(clippy::vec_box)]
    spare: Vec<Vec<Box<Finished>>>,
}

impl<'a, O: FnMut(&mut Finished, &SymbolTable) -> Result<()> + Send> Jobs<'a, O> {
    pub fn new(
        input: &'a Input<'a>,
        cx: &'a Context<'a>,
        pipeline: &'a Pipeline,
        product: Product,
        output: O,
    ) -> Self {
        Jobs {
            input,
            cx,
            pipeline,
            product,
            next: AtomicUsize::new(0),
            queue: Mutex::default(),
            output: Mutex::new(output),
        }
    }

    pub fn run(self, team: &mut Team<'_>) -> Result<()> {
        let count = team.size(self.input.function_count());
        if count == 1 && !(self.pipeline.takes_batches() && self.input.function_count() >= MANY_FUNCTIONS) {
            return self.run_alone(team.workspace, team.timings);
        }
        self.queue().spare.resize_with(count, Vec::new);
        team.run(count, |thread, workspace, timings| self.work(thread, workspace, timings))?;
        self.output_ready(team.timings);
        self.queue().ready.pop_first().map_or(Ok(()), |(_, failure)| failure.map(drop))
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_alone(mut self, workspace: &mut Workspace, timings: &mut Timings) -> Result<()> {
        let isa = self.cx.target.isa;
        let spare = workspace.spare.take().filter(|spare| std::ptr::eq(spare.1.func.isa, isa));
        let mut spare =
            spare.unwrap_or_else(|| Box::new((Function::new(isa, Symbol::new(0)), Finished::new(isa))));
        let (func, finished) = &mut *spare;
        if let Input::Reader(reader) = self.input {
            // Memory costs nothing until it is used, but growing copies it.
            func.reserve(reader.most_instructions());
        }
        let mut scratch = None;
        for index in 0..self.input.function_count() {
            let borrowed =
                timings.measure(pipeline::READING, || self.input.read(index, &mut scratch, func))?;
            let subject = Subject { borrowed, own: func };
            self.finish(subject, finished, workspace, timings)?;
            let output = self.output.get_mut().unwrap_or_else(PoisonError::into_inner);
            Self::write(output, finished, self.cx.symbols, timings)?;
        }
        workspace.spare = Some(spare);
        Ok(())
    }

    fn work(&self, thread: usize, workspace: &mut Workspace, timings: &mut Timings) {
        let isa = self.cx.target.isa;
        let mut scratch = None;
        let mut func = Function::new(isa, Symbol::new(0));
        let mut batch = Batch::default();
        while let index = self.next.fetch_add(1, Relaxed)
            && index < self.input.function_count()
        {
            let spare = self.queue().spare[thread].pop();
            let mut finished = spare.unwrap_or_else(|| Box::new(Finished::new(isa)));
            match timings.measure(pipeline::READING, || self.input.read(index, &mut scratch, &mut func)) {
                Err(error) => _ = self.queue().ready.insert(index, Err(error)),
                Ok(borrowed) if self.pipeline.takes_batches() && Batch::admits(borrowed.unwrap_or(&func)) => {
                    batch.add(index, borrowed.unwrap_or(&func), finished)
                }
                Ok(borrowed) => {
                    batch.let_pass(borrowed.unwrap_or(&func));
                    let subject = Subject { borrowed, own: &mut func };
                    let compiled = self.finish(subject, &mut finished, workspace, timings);
                    self.queue().ready.insert(index, compiled.map(|()| (finished, thread)));
                }
            }
            if batch.is_due() {
                self.finish_batch(&mut batch, thread, workspace, timings);
            }
            self.output_ready(timings);
        }
        self.finish_batch(&mut batch, thread, workspace, timings);
    }

    fn finish(
        &self,
        subject: Subject<'_>,
        finished: &mut Finished,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) -> Result<()> {
        let outcome = self.pipeline.finish(subject, finished, self.cx, self.product, workspace, timings);
        // A batch may have earlier functions, and a failure may leave the buffers in any state.
        outcome.inspect_err(|_| *workspace = self.pipeline.workspace())
    }

    fn finish_batch(
        &self,
        batch: &mut Batch,
        thread: usize,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) {
        self.pipeline.finish_together(&mut batch.functions, self.cx, self.product, workspace, timings);
        let done =
            batch.drain().map(|(index, compiled)| (index, compiled.map(|finished| (finished, thread))));
        self.queue().ready.extend(done);
    }

    fn write(
        output: &mut O,
        finished: &mut Finished,
        symbols: &SymbolTable,
        timings: &mut Timings,
    ) -> Result<()> {
        let written = timings.measure(pipeline::OUTPUT, || output(finished, symbols));
        written.map_err(|error| finished.func.explain(error, symbols))
    }

    fn output_ready(&self, timings: &mut Timings) {
        let Ok(mut output) = self.output.try_lock() else { return };
        let symbols = self.cx.symbols;
        let mut turn = self.queue().turn;
        let take = |turn: usize| self.queue().ready.remove(&turn);
        while let Some(next) = take(turn) {
            let written = next.and_then(|(mut finished, thread)| {
                Self::write(&mut output, &mut finished, symbols, timings).map(|()| (finished, thread))
            });
            let mut queue = self.queue();
            match written {
                Ok((finished, thread)) => queue.spare[thread].push(finished),
                failure => {
                    queue.ready.insert(turn, failure);
                    return self.next.store(self.input.function_count(), Relaxed);
                }
            }
            turn += 1;
            queue.turn = turn;
        }
    }
}
