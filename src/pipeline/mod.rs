//! Choosing the passes that some options ask for, and running them.

mod passes;
mod quick;
mod reports;
mod timings;

pub(crate) use passes::{ORDERING, OUTPUT, READING};
pub(crate) use reports::describe_phis;
pub use timings::Tiers;
pub(crate) use timings::Timings;

use crate::compiler::Columns;
use crate::{OptLevel, Options, PassView};
use mirlin_emit::Finished;
use mirlin_mir::{
    Error, ErrorKind, Features, Function, Properties, Result, Symbol, SymbolKind, SymbolTable, text, verify,
};
use mirlin_opt::Program;
use mirlin_quick::Request;
use mirlin_regalloc::Allocator;
use mirlin_target::Context;
use passes::{Pass, Run};
use reports::Reports;
use std::collections::HashMap;

/// What passes keep from one function to the next.
#[derive(Default)]
pub(crate) struct Workspace {
    allocator: Allocator,
    /// From the last pass to the output.
    measured: mirlin_emit::Measured,
    generator: Option<mirlin_quick::Generator>,
    reports: Reports,
    /// What the page shows of the functions that have been through the optimiser.
    columns: HashMap<Symbol, Columns>,
    /// The last function and its code, for their memory.
    pub spare: Option<Box<(Function, Finished)>>,
}

/// What is wanted of each function.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Product {
    Bytes,
    /// The bytes and the instructions, for assembly text.
    Listing,
    Mir,
}

/// A function that is copied only if a pass must change it.
pub(crate) struct Subject<'a> {
    /// `None` once `own` has it.
    pub borrowed: Option<&'a Function>,
    pub own: &'a mut Function,
}

impl Subject<'_> {
    fn get(&self) -> &Function {
        self.borrowed.unwrap_or(self.own)
    }

    fn get_mut(&mut self) -> &mut Function {
        if let Some(borrowed) = self.borrowed.take() {
            self.own.copy_from(borrowed);
        }
        self.own
    }
}

/// The passes that some options select.
pub(crate) struct Pipeline {
    /// Up to the optimiser's last, if it runs. Every function has these before any has the rest.
    module_passes: Vec<&'static Pass>,
    function_passes: Vec<&'static Pass>,
    /// If the quick tier is wanted: how many of those come before it.
    before_quick: Option<usize>,
    starts_late: bool,
    pub stops_early: bool,
    frame_pointer: bool,
    reports: Reports,
    view: Option<PassView>,
    /// The functions to print or view; empty for all.
    shown: Vec<String>,
}

/// Each pass once, in the order in which they first run.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    let mut seen = std::collections::HashSet::new();
    passes::all().map(|pass| pass.name).filter(move |&name| seen.insert(name))
}

/// How many runs of passes come before the point `PASS` or `PASS,N`.
fn position(point: &str) -> Result<usize> {
    let (name, instance) = point.split_once(',').unwrap_or((point, "1"));
    let runs: Vec<_> = passes::all().enumerate().filter(|(_, pass)| pass.name == name).collect();
    if runs.is_empty() {
        let known: Vec<_> = names().collect();
        return Err(Error::new(format!("unknown pass '{name}'; the passes are: {}", known.join(", "))));
    }
    // As in LLVM's pass manager, 0 is another way to write 1.
    let run = instance.parse().ok().and_then(|instance: usize| runs.get(instance.saturating_sub(1)));
    run.map(|run| run.0).ok_or_else(|| {
        Error::new(format!("pass '{name}' has no instance '{instance}'; it runs {} time(s)", runs.len()))
    })
}

/// The boundary between passes that a pair of options names.
fn boundary(what: &str, before: &Option<String>, after: &Option<String>) -> Result<Option<usize>> {
    match (before, after) {
        (Some(_), Some(_)) => Err(Error::new(format!("{what}-before and {what}-after cannot both be given"))),
        (Some(point), None) => position(point).map(Some),
        (None, Some(point)) => position(point).map(|position| Some(position + 1)),
        (None, None) => Ok(None),
    }
}

impl Pipeline {
    pub fn new(options: &Options) -> Result<Pipeline> {
        let start = boundary("start", &options.start_before, &options.start_after)?.unwrap_or(0);
        let stop = boundary("stop", &options.stop_before, &options.stop_after)?;
        if stop.is_some_and(|stop| start > stop) {
            return Err(Error::new("the stop point comes before the start point"));
        }
        // That is how `-run-pass` names a pass.
        let is_named =
            options.start_before.is_some() && options.stop_after.is_some() && stop == Some(start + 1);
        let mut until_stop = passes::all().take(stop.unwrap_or(usize::MAX));
        let mut chosen: Vec<_> = until_stop.by_ref().take(start).filter(|pass| pass.is_mandatory).collect();
        chosen.extend(until_stop.filter(|pass| is_named || pass.level <= options.opt_level));

        let last_in_program = chosen.iter().rposition(|pass| matches!(pass.run, Run::InProgram(_)));
        let function_passes = chosen.split_off(last_in_program.map_or(0, |last| last + 1));
        let is_whole = !options.has_start_point() && stop.is_none();
        let is_shown = options.print_after_all || options.view_passes.is_some();
        let is_quick = options.opt_level == OptLevel::O0 && !options.staged && is_whole && !is_shown;
        Ok(Pipeline {
            module_passes: chosen,
            before_quick: function_passes
                .iter()
                .position(|pass| pass.name == passes::LEGALIZER)
                .filter(|_| is_quick),
            function_passes,
            starts_late: start > 0 || stop == Some(0),
            stops_early: stop.is_some(),
            frame_pointer: options.frame_pointer,
            reports: Reports {
                after_each_pass: options.print_after_all,
                phis: options.trace_phi,
                missed: options.explain_missed,
                variable_locations: options.print_var_locs,
            },
            view: options.view_passes.clone(),
            shown: options.filter_print_funcs.clone(),
        })
    }

    pub fn workspace(&self) -> Workspace {
        Workspace { reports: self.reports, ..Workspace::default() }
    }

    /// Whether it prints or records functions on their way, which only one thread can do in order.
    pub fn shows_passes(&self) -> bool {
        self.reports != Reports::default() || self.view.is_some()
    }

    /// Whether it has a pass of the optimiser. Then [`Pipeline::optimise`] comes before [`Pipeline::finish`].
    pub fn optimises(&self) -> bool {
        !self.module_passes.is_empty()
    }

    /// Runs the passes up to the optimiser's last.
    pub fn optimise(
        &self,
        func: &mut Function,
        program: &mut Program,
        cx: &Context<'_>,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) -> Result<()> {
        self.report_merges(func, program.symbols());
        let columns = self.first_columns(func, program.symbols());
        program.missed = self.reports.missed.then(Vec::new);
        let mut runner = Runner::new(self, *cx, Some(program), workspace, timings, columns);
        let result = runner.run(&self.module_passes, func);
        match runner.columns {
            Some(columns) if result.is_ok() => _ = workspace.columns.insert(func.symbol, columns),
            columns => self.publish(func, program.symbols(), columns),
        }
        if let Some(missed) = &program.missed {
            reports::print_missed_calls(func, program.symbols(), missed);
        }
        result
    }

    /// Takes a function the rest of the way. `finished` gets it with its bytes, or else as MIR.
    pub fn finish(
        &self,
        mut input: Subject<'_>,
        finished: &mut Finished,
        cx: &Context<'_>,
        product: Product,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) -> Result<()> {
        let cx = &self.admit(input.get(), cx)?;
        let mut may_be_quick = cx.target.quick.is_some() && product != Product::Mir;
        let is_hardened = || !cx.symbols.hardening.is_empty() && input.get().has_hardened_body(cx.symbols);
        if may_be_quick && self.before_quick.is_some() && is_hardened() {
            may_be_quick = false;
            timings.tiers.staged += 1;
        }
        let mut passes = &self.function_passes[..];
        if let Some(count) = self.before_quick.filter(|_| may_be_quick) {
            if !passes::is_prepared(input.get()) {
                let checked = checking(input.get(), cx);
                self.run(&passes[..count], input.get_mut(), &checked, workspace, timings)?;
                passes = &passes[count..];
            }
            let request = Request { frame_pointer: self.frame_pointer, lists: product == Product::Listing };
            if quick::compile(input.get(), finished, cx, request, workspace, timings)? {
                return Ok(());
            }
        }
        std::mem::swap(input.get_mut(), &mut finished.func);
        self.conclude(passes, finished, &checking(&finished.func, cx), product, workspace, timings)?;
        if product == Product::Bytes && finished.func.debug.is_none() {
            finished.func.give_up_code(input.own);
        }
        Ok(())
    }

    /// Whether small functions gain by [`Pipeline::finish_together`].
    pub fn takes_batches(&self) -> bool {
        self.before_quick.is_none() && !self.shows_passes()
    }

    /// As [`Pipeline::finish`], for portable functions that are in their places already. Each pass runs on all of them in turn,
    /// while the processor still has its code and knows its branches.
    pub fn finish_together(
        &self,
        batch: &mut [(Box<Finished>, Result<()>)],
        cx: &Context<'_>,
        product: Product,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) {
        let mut each = |step: &mut dyn FnMut(&mut Finished, &Context<'_>) -> Result<()>| {
            for (finished, outcome) in batch.iter_mut().filter(|(_, outcome)| outcome.is_ok()) {
                let cx = Context { target: cx.target.choosing(finished.func.frame.features), ..*cx };
                *outcome = step(finished, &cx);
            }
        };
        each(&mut |finished, _| self.admit(&finished.func, cx).map(drop));
        // The last pass leaves the output something in the workspace.
        let (earlier, last) = self.function_passes.split_at(self.function_passes.len().saturating_sub(1));
        for pass in earlier.chunks(1) {
            each(&mut |finished, cx| self.run(pass, &mut finished.func, cx, workspace, timings));
        }
        each(&mut |finished, cx| self.conclude(last, finished, cx, product, workspace, timings));
    }

    /// Refuses what the target cannot have. Gives the context with the function's own features.
    #[inline]
    fn admit<'a>(&self, func: &Function, cx: &Context<'a>) -> Result<Context<'a>> {
        let cx = Context { target: cx.target.choosing(func.frame.features), ..*cx };
        if !self.optimises() {
            self.report_merges(func, cx.symbols);
        }
        if cx.has(Features::NO_THREAD_LOCALS)
            && let Some(symbol) =
                func.symbols_used().find(|&symbol| cx.symbols[symbol].kind == SymbolKind::ThreadLocal)
        {
            let name = &cx.symbols[symbol].name;
            return Err(Error::unsupported(format!(
                "the thread-local '{name}' is not supported before Android 29"
            )));
        }
        if !cx.symbols.hardening.is_empty() {
            func.check_hardening(cx.symbols).map_err(|error| func.explain(error, cx.symbols))?;
        }
        Ok(cx)
    }

    /// Runs the last passes, and encodes the function if that is wanted.
    fn conclude(
        &self,
        passes: &[&Pass],
        finished: &mut Finished,
        cx: &Context<'_>,
        product: Product,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) -> Result<()> {
        workspace.measured.clear();
        self.run(passes, &mut finished.func, cx, workspace, timings)?;
        if product == Product::Mir {
            return Ok(());
        }
        let encode = || {
            require(&finished.func, Properties::NO_VREGS)?;
            finished.encode(&cx.target, product == Product::Listing, &mut workspace.measured)
        };
        timings.measure(OUTPUT, encode).map_err(|error| finished.func.explain(error, cx.symbols))
    }

    fn run(
        &self,
        passes: &[&Pass],
        func: &mut Function,
        cx: &Context<'_>,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) -> Result<()> {
        // After allocation it is too late to set a register aside.
        func.frame.keeps_frame_pointer |=
            self.frame_pointer && !func.properties.contains(Properties::NO_VREGS);
        let columns = match self.optimises() {
            true => workspace.columns.remove(&func.symbol),
            false => self.first_columns(func, cx.symbols),
        };
        let mut runner = Runner::new(self, *cx, None, workspace, timings, columns);
        let result = runner.run(passes, func);
        self.publish(func, cx.symbols, runner.columns);
        result
    }

    fn report_merges(&self, func: &Function, symbols: &SymbolTable) {
        if self.reports.phis {
            reports::print_phis(func, symbols, &func.merges);
        }
    }

    fn is_shown(&self, func: &Function, symbols: &SymbolTable) -> bool {
        self.shown.is_empty() || self.shown.contains(&symbols[func.symbol].name)
    }

    /// The function's part of the page, if it has one. The first pass shows the input, unless that is skipped.
    fn first_columns(&self, func: &Function, symbols: &SymbolTable) -> Option<Columns> {
        let mut columns = (self.view.is_some() && self.is_shown(func, symbols)).then(Columns::default)?;
        if self.starts_late {
            columns.add("input", func, symbols);
        }
        Some(columns)
    }

    fn publish(&self, func: &Function, symbols: &SymbolTable, columns: Option<Columns>) {
        if let (Some(view), Some(columns)) = (&self.view, columns) {
            view.add(&symbols[func.symbol].name, &columns);
        }
    }
}

/// Takes one function through some passes. Timing, verifying and showing wrap each of them here.
struct Runner<'a> {
    pipeline: &'a Pipeline,
    cx: Context<'a>,
    program: Option<&'a mut Program>,
    workspace: &'a mut Workspace,
    timings: &'a mut Timings,
    columns: Option<Columns>,
    is_portable: Option<bool>,
    /// The optimiser's passes that have run since the function last changed. To repeat one would do nothing.
    settled: Vec<&'static str>,
}

impl<'a> Runner<'a> {
    fn new(
        pipeline: &'a Pipeline,
        cx: Context<'a>,
        program: Option<&'a mut Program>,
        workspace: &'a mut Workspace,
        timings: &'a mut Timings,
        columns: Option<Columns>,
    ) -> Runner<'a> {
        Runner { pipeline, cx, program, workspace, timings, columns, is_portable: None, settled: Vec::new() }
    }

    fn run(&mut self, passes: &[&Pass], func: &mut Function) -> Result<()> {
        for pass in passes {
            if self.skips(pass, func) {
                continue;
            }
            let mut result = require(func, pass.needs).and_then(|()| self.apply(pass, func));
            let symbols = self.program.as_deref().map_or(self.cx.symbols, Program::symbols);
            func.properties |= pass.gives;
            if result.is_ok() && self.cx.verify {
                result = Error::contain(pass.name, || verify(func, symbols));
            }
            // The function was verified, so what a pass cannot do with it is no mistake of its maker.
            let explain = |error: Error| func.explain(error.or_kind(ErrorKind::Unsupported), symbols);
            result.map_err(|error| explain(error).in_pass(pass.name))?;
            if self.pipeline.reports.after_each_pass && self.pipeline.is_shown(func, symbols) {
                reports::print_function(func, symbols, pass.name);
            }
            if let Some(columns) = &mut self.columns {
                columns.add(pass.name, func, symbols);
            }
        }
        Ok(())
    }

    fn skips(&mut self, pass: &Pass, func: &Function) -> bool {
        match pass.run {
            Run::OnFunction(_) => (pass.is_done)(func),
            Run::InProgram(_) => {
                !*self.is_portable.get_or_insert_with(|| mirlin_opt::is_portable(func))
                    || self.settled.contains(&pass.name)
            }
        }
    }

    fn apply(&mut self, pass: &Pass, func: &mut Function) -> Result<()> {
        match pass.run {
            Run::OnFunction(run) => {
                let symbols = self.program.as_deref().map_or(self.cx.symbols, Program::symbols);
                let cx = Context { symbols, ..self.cx };
                self.timings.measure(pass.name, || run(func, &cx, self.workspace))
            }
            Run::InProgram(run) => {
                let program =
                    self.program.as_deref_mut().expect("such a pass is among those for the whole module");
                if self.timings.measure(pass.name, || run(func, program))? {
                    self.settled.clear();
                }
                self.settled.push(pass.name);
                Ok(())
            }
        }
    }
}

/// Banks and classes that a user chose may not suit the instructions, which shows only after selection.
fn checking<'a>(func: &Function, cx: &Context<'a>) -> Context<'a> {
    Context { verify: cx.verify || func.properties.is_lowered(), ..*cx }
}

fn require(func: &Function, needs: Properties) -> Result<()> {
    match text::PROPERTY_KEYS
        .iter()
        .find(|&&(_, property)| needs.contains(property) && !func.properties.contains(property))
    {
        Some((key, _)) => {
            let message = format!("the function lacks the property '{key}'; start at an earlier pass");
            Err(Error::new(message).or_kind(ErrorKind::Invalid))
        }
        None => Ok(()),
    }
}
