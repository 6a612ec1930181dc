//! The table of passes, and what is done around every one of them.

use crate::compiler::Columns;
use crate::{OptLevel, Options, PassView, VariableLocations};
use mirlin_legalize::Rules;
use mirlin_mir::{Error, Function, Inst, Properties, Reg, Result, Symbol, SymbolTable, edit, text, verify};
use mirlin_opt::Program;
use mirlin_regalloc::Allocator;
use mirlin_target::{Context, Target};
use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

/// What passes keep from one function to the next.
pub(crate) struct Workspace {
    pub rules: &'static Rules,
    pub allocator: Allocator,
    /// The PHIs that were just made, each with its variable.
    pub phis: Vec<(Reg, Inst)>,
    /// What the page shows of the functions that have been through the optimiser.
    columns: HashMap<Symbol, Columns>,
}

impl Workspace {
    pub fn new(target: &'static Target) -> Workspace {
        Workspace {
            rules: Rules::of(target),
            allocator: Allocator::default(),
            phis: Vec::new(),
            columns: HashMap::new(),
        }
    }
}

pub(crate) struct Pass {
    pub name: &'static str,
    /// The lowest level that runs it.
    level: OptLevel,
    needs: Properties,
    gives: Properties,
    /// A function with any of these is past the pass, and skips it.
    done: Properties,
    run: Run,
}

enum Run {
    Alone(fn(&mut Function, &Context<'_>, &mut Workspace) -> Result<()>),
    /// With the rest of the module at hand. It returns whether it changed the function.
    InProgram(fn(&mut Function, &mut Program) -> Result<bool>),
}

/// A row of the optimiser.
const fn optimising(name: &'static str, run: fn(&mut Function, &mut Program) -> Result<bool>) -> Pass {
    Pass {
        name,
        level: OptLevel::O3,
        needs: SSA,
        gives: NONE,
        done: LEGALIZED.union(SELECTED),
        run: Run::InProgram(run),
    }
}

const NONE: Properties = Properties::empty();
const SSA: Properties = Properties::SSA;
const LEGALIZED: Properties = Properties::LEGALIZED;
const BANKED: Properties = Properties::BANKED;
const SELECTED: Properties = Properties::SELECTED;
const NO_VREGS: Properties = Properties::NO_VREGS;
const FRAME: Properties = Properties::FRAME_LOWERED;

#[rustfmt::skip]
pub(crate) const PASSES: &[Pass] = {
    use {OptLevel::{O0, O2}, Run::Alone};
    use {mirlin_emit as emit, mirlin_isel as isel, mirlin_legalize as legalize, mirlin_opt as opt, mirlin_regalloc as regalloc};
    &[
        // Its work is done by the time that there is a function. It has a row so that it has a name and a time.
        Pass { name: "irtranslator",       level: O0, needs: NONE,      gives: NONE,      done: NONE,     run: Alone(|_, _, _| Ok(())) },
        Pass { name: "phi-synthesis",      level: O0, needs: NONE,      gives: SSA,       done: SSA,      run: Alone(|f, _, w| edit::synthesize_phis(f).map(|phis| w.phis = phis)) },
        Pass { name: "stack-maps",         level: O0, needs: SSA,       gives: NONE,      done: LEGALIZED.union(SELECTED), run: Alone(|f, _, _| legalize::spill_references(f)) },
        optimising("promote-slots",  opt::promote_slots),
        optimising("simplify",       opt::simplify),
        optimising("inline",         opt::inline_calls),
        optimising("simplify",       opt::simplify),
        optimising("dead-code",      opt::remove_dead_code),
        optimising("promote-slots",  opt::promote_slots),
        optimising("simplify",       opt::simplify),
        optimising("dead-code",      opt::remove_dead_code),
        optimising("simplify-cfg",   opt::simplify_flow),
        optimising("jump-threading", opt::thread_jumps),
        optimising("simplify",       opt::simplify),
        optimising("dead-code",      opt::remove_dead_code),
        optimising("simplify-cfg",   opt::simplify_flow),
        optimising("jump-threading", opt::thread_jumps),
        optimising("loop-rotate",    opt::rotate_loops),
        optimising("simplify",       opt::simplify),
        optimising("dead-code",      opt::remove_dead_code),
        optimising("simplify-cfg",   opt::simplify_flow),
        optimising("loop-unroll",    opt::unroll_loops),
        optimising("simplify",       opt::simplify),
        optimising("dead-code",      opt::remove_dead_code),
        optimising("promote-slots",  opt::promote_slots),
        optimising("simplify",       opt::simplify),
        optimising("dead-stores",    opt::remove_dead_stores),
        optimising("dead-code",      opt::remove_dead_code),
        optimising("simplify-cfg",   opt::simplify_flow),
        optimising("form-selects",   opt::form_selects),
        optimising("licm",           opt::hoist_invariants),
        optimising("simplify",       opt::simplify),
        optimising("dead-code",      opt::remove_dead_code),
        optimising("simplify-cfg",   opt::simplify_flow),
        Pass { name: "assignment-tracking", level: O0, needs: SSA,      gives: NONE,      done: NONE,     run: Alone(|f, cx, _| mirlin_debug::track_assignments(f, &cx.symbols.nodes)) },
        Pass { name: "stack-protector",    level: O0, needs: SSA,       gives: NONE,      done: LEGALIZED.union(SELECTED), run: Alone(|f, cx, _| legalize::protect_stack(f, cx)) },
        Pass { name: "stack-coloring",     level: O0, needs: SSA,       gives: NONE,      done: LEGALIZED.union(SELECTED), run: Alone(|f, cx, _| regalloc::color_stack(f, cx)) },
        Pass { name: "legalizer",          level: O0, needs: SSA,       gives: LEGALIZED, done: SELECTED, run: Alone(|f, cx, w| legalize::legalize(f, cx, w.rules)) },
        Pass { name: "combiner",           level: O2, needs: LEGALIZED, gives: NONE,      done: BANKED.union(SELECTED), run: Alone(|f, _, _| legalize::combine(f)) },
        Pass { name: "regbankselect",      level: O0, needs: LEGALIZED, gives: BANKED,    done: SELECTED, run: Alone(|f, _, _| isel::select_banks(f)) },
        Pass { name: "instruction-select", level: O0, needs: BANKED,    gives: SELECTED,  done: SELECTED, run: Alone(|f, cx, _| isel::select_instructions(f, cx)) },
        Pass { name: "finalize-isel",      level: O0, needs: SELECTED,  gives: NONE,      done: NO_VREGS, run: Alone(|f, cx, _| isel::finalize(f, cx)) },
        Pass { name: "regalloc",           level: O0, needs: SELECTED,  gives: NO_VREGS,  done: NO_VREGS, run: Alone(|f, cx, w| w.allocator.allocate(f, cx)) },
        Pass { name: "prologepilog",       level: O0, needs: NO_VREGS,  gives: FRAME,     done: FRAME,    run: Alone(|f, cx, _| regalloc::lower_frame(f, cx)) },
        Pass { name: "peephole-opt",       level: O2, needs: NO_VREGS,  gives: NONE,      done: NONE,     run: Alone(|f, cx, _| cx.target.machine.improve(f)) },
        Pass { name: "branch-folder",      level: O0, needs: NO_VREGS,  gives: NONE,      done: NONE,     run: Alone(|f, cx, _| emit::fold_branches(f, cx)) },
        Pass { name: "block-placement",    level: O2, needs: NO_VREGS,  gives: NONE,      done: NONE,     run: Alone(|f, cx, _| emit::place_blocks(f, cx)) },
        Pass { name: "delay-slot-filler",  level: O2, needs: NO_VREGS,  gives: NONE,      done: NONE,     run: Alone(|f, cx, _| emit::fill_delay_slots(f, cx)) },
        Pass { name: "branch-relaxation",  level: O0, needs: NO_VREGS,  gives: NONE,      done: NONE,     run: Alone(|f, cx, _| emit::relax_branches(f, cx)) },
    ]
};

/// The rows that take in what only a front end writes. Every later one needs that done, so no start point skips them.
const SYNTHESIS: usize = 1;
const TRACKING: usize = OPTIMISER.end;
const LEGALIZER: usize = TRACKING + 3;
const OPTIMISER: Range<usize> = {
    let (start, mut end) = (SYNTHESIS + 2, SYNTHESIS + 2);
    while matches!(PASSES[end].run, Run::InProgram(_)) {
        end += 1;
    }
    start..end
};

/// The time that each pass has taken, and after them the time for output.
pub(crate) struct Timings(Option<Vec<Duration>>);

impl Timings {
    pub const READING: usize = 0;
    /// Putting functions in order and keeping them ready counts as inlining.
    pub const ORDERING: usize = OPTIMISER.start + 2;
    pub const OUTPUT: usize = PASSES.len();

    pub fn new(enabled: bool) -> Timings {
        Timings(enabled.then(|| vec![Duration::ZERO; PASSES.len() + 1]))
    }

    /// Does and times the work of a row. A panic becomes an error.
    #[inline]
    pub fn measure<T>(&mut self, index: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = self.0.is_some().then(Instant::now);
        let result = Error::contain(PASSES.get(index).map_or("output", |pass| pass.name), work);
        if let (Some(totals), Some(start)) = (&mut self.0, start) {
            totals[index] += start.elapsed();
        }
        result
    }

    /// Timings of another thread, to be added to these.
    pub fn blank(&self) -> Timings {
        Timings::new(self.0.is_some())
    }

    pub fn add(&mut self, other: &Timings) {
        self.0.iter_mut().flatten().zip(other.0.iter().flatten()).for_each(|(total, more)| *total += *more);
    }

    /// The instances of a pass count as one.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        let mut sums = Vec::<(&str, Duration)>::new();
        for (name, &time) in
            PASSES.iter().map(|pass| pass.name).chain(["output"]).zip(self.0.iter().flatten())
        {
            match sums.iter_mut().find(|sum| sum.0 == name) {
                Some(sum) => sum.1 += time,
                None => sums.push((name, time)),
            }
        }
        sums.into_iter()
    }
}

/// The rows that some options select.
pub(crate) struct Pipeline {
    rows: Range<usize>,
    pub stops_early: bool,
    level: OptLevel,
    frame_pointer: bool,
    trace_phi: bool,
    print_var_locs: bool,
    print: bool,
    view: Option<PassView>,
    /// The functions to print or view; empty for all.
    shown: Vec<String>,
}

/// Each pass once, in the order of its first row.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    let is_first = |&row: &usize| PASSES[..row].iter().all(|earlier| earlier.name != PASSES[row].name);
    (0..PASSES.len()).filter(is_first).map(|row| PASSES[row].name)
}

/// The row of `PASS` or `PASS,N`.
fn find(point: &str) -> Result<usize> {
    let (name, instance) = point.split_once(',').unwrap_or((point, "1"));
    let rows: Vec<_> = (0..PASSES.len()).filter(|&row| PASSES[row].name == name).collect();
    if rows.is_empty() {
        let known: Vec<_> = names().collect();
        return Err(Error::new(format!("unknown pass '{name}'; the passes are: {}", known.join(", "))));
    }
    // As in LLVM's pass manager, 0 is another way to write 1.
    let row = instance.parse().ok().and_then(|instance: usize| rows.get(instance.saturating_sub(1)));
    row.copied().ok_or_else(|| {
        Error::new(format!("pass '{name}' has no instance '{instance}'; it runs {} time(s)", rows.len()))
    })
}

/// The boundary between rows that a pair of options names.
fn boundary(what: &str, before: &Option<String>, after: &Option<String>) -> Result<Option<usize>> {
    match (before, after) {
        (Some(_), Some(_)) => Err(Error::new(format!("{what}-before and {what}-after cannot both be given"))),
        (Some(point), None) => find(point).map(Some),
        (None, Some(point)) => find(point).map(|row| Some(row + 1)),
        (None, None) => Ok(None),
    }
}

impl Pipeline {
    pub fn new(options: &Options) -> Result<Pipeline> {
        let start = boundary("start", &options.start_before, &options.start_after)?;
        let stop = boundary("stop", &options.stop_before, &options.stop_after)?;
        let rows = start.unwrap_or(0)..stop.unwrap_or(PASSES.len());
        if rows.start > rows.end {
            return Err(Error::new("the stop point comes before the start point"));
        }
        Ok(Pipeline {
            rows,
            stops_early: stop.is_some(),
            level: options.opt_level,
            frame_pointer: options.frame_pointer,
            trace_phi: options.trace_phi,
            print_var_locs: options.print_var_locs,
            print: options.print_after_all,
            view: options.view_passes.clone(),
            shown: options.filter_print_funcs.clone(),
        })
    }

    /// Whether it prints or records functions on their way, which only one thread can do in order.
    pub fn shows_passes(&self) -> bool {
        self.print || self.trace_phi || self.print_var_locs || self.view.is_some()
    }

    /// Whether it has a row of the optimiser. Then [`Pipeline::optimise`] comes before [`Pipeline::run`].
    pub fn optimises(&self) -> bool {
        self.level == OptLevel::O3 && self.rows.start.max(OPTIMISER.start) < self.rows.end.min(OPTIMISER.end)
    }

    /// The rows to run, among `part`.
    fn rows_in(&self, part: Range<usize>) -> impl Iterator<Item = usize> + '_ {
        let is_forced =
            |row: usize| (SYNTHESIS..OPTIMISER.start).contains(&row) || (TRACKING..LEGALIZER).contains(&row);
        part.filter(move |&row| {
            row < self.rows.end
                && (self.rows.start <= row || is_forced(row))
                && PASSES[row].level <= self.level
        })
    }

    /// Runs the rows up to the optimiser's last. A pass is not repeated on a function that is as it left it.
    pub fn optimise(
        &self,
        func: &mut Function,
        program: &mut Program,
        cx: &Context<'_>,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) -> Result<()> {
        let mut columns = self.first_columns(func, program.symbols());
        let (mut is_portable, mut settled) = (None, Vec::new());
        let result = self.rows_in(0..OPTIMISER.end).try_for_each(|row| {
            let Run::InProgram(run) = PASSES[row].run else {
                let cx = Context { symbols: program.symbols(), ..*cx };
                return self.run_row(row, func, &cx, workspace, timings, &mut columns);
            };
            if !*is_portable.get_or_insert_with(|| mirlin_opt::is_portable(func))
                || settled.contains(&PASSES[row].name)
            {
                return Ok(());
            }
            let outcome = timings.measure(row, || run(func, program));
            if let Ok(true) = outcome {
                settled.clear();
            }
            settled.push(PASSES[row].name);
            self.finish_row(row, func, outcome.map(drop), program.symbols(), cx.verify, &mut columns)
        });
        match (&result, columns) {
            (Ok(()), Some(columns)) => _ = workspace.columns.insert(func.symbol, columns),
            (_, columns) => self.publish(func, program.symbols(), columns),
        }
        result
    }

    pub fn run(
        &self,
        func: &mut Function,
        cx: &Context<'_>,
        workspace: &mut Workspace,
        timings: &mut Timings,
    ) -> Result<()> {
        // After allocation it is too late to set a register aside.
        func.frame.keeps_frame_pointer |= self.frame_pointer && !func.properties.contains(NO_VREGS);
        // Banks and classes that a user chose may not suit the instructions, which shows only after selection.
        let checked = Context { verify: cx.verify || func.properties.is_lowered(), ..*cx };
        let (first, mut columns) = match self.optimises() {
            true => (OPTIMISER.end, workspace.columns.remove(&func.symbol)),
            false => (0, self.first_columns(func, cx.symbols)),
        };
        let rows = self.rows_in(first..OPTIMISER.start).chain(self.rows_in(OPTIMISER.end..PASSES.len()));
        let result =
            { rows }.try_for_each(|row| self.run_row(row, func, &checked, workspace, timings, &mut columns));
        self.publish(func, cx.symbols, columns);
        result
    }

    fn is_shown(&self, func: &Function, symbols: &SymbolTable) -> bool {
        self.shown.is_empty() || self.shown.contains(&symbols[func.symbol].name)
    }

    /// The function's part of the page, if it has one. The first row shows the input, unless that is skipped.
    fn first_columns(&self, func: &Function, symbols: &SymbolTable) -> Option<Columns> {
        let mut columns = (self.view.is_some() && self.is_shown(func, symbols)).then(Columns::default)?;
        if !self.rows.contains(&0) {
            columns.add("input", func, symbols);
        }
        Some(columns)
    }

    fn publish(&self, func: &Function, symbols: &SymbolTable, columns: Option<Columns>) {
        self.view
            .iter()
            .zip(columns)
            .for_each(|(view, columns)| view.add(&symbols[func.symbol].name, &columns));
    }

    fn run_row(
        &self,
        row: usize,
        func: &mut Function,
        cx: &Context<'_>,
        workspace: &mut Workspace,
        timings: &mut Timings,
        columns: &mut Option<Columns>,
    ) -> Result<()> {
        let (pass, is_tracked) = (&PASSES[row], func.debug.as_ref().is_none_or(|debug| debug.is_tracked()));
        let Run::Alone(run) = pass.run else { return Ok(()) };
        if func.properties.intersects(pass.done) || row == TRACKING && is_tracked {
            return Ok(());
        }
        let result =
            require(func, pass.needs).and_then(|()| timings.measure(row, || run(func, cx, workspace)));
        func.properties |= pass.gives;
        if self.trace_phi && row == SYNTHESIS && result.is_ok() {
            trace(func, cx.symbols, &workspace.phis);
        }
        if self.print_var_locs && row == TRACKING && result.is_ok() {
            let _ =
                std::io::stderr().write_all(VariableLocations::new(func, cx.symbols).to_string().as_bytes());
        }
        self.finish_row(row, func, result, cx.symbols, cx.verify, columns)
    }

    /// Verifies and shows what a row has made.
    fn finish_row(
        &self,
        row: usize,
        func: &Function,
        result: Result<()>,
        symbols: &SymbolTable,
        checks: bool,
        columns: &mut Option<Columns>,
    ) -> Result<()> {
        let name = PASSES[row].name;
        let result = result
            .and_then(|()| if checks { Error::contain(name, || verify(func, symbols)) } else { Ok(()) });
        result.map_err(|error| func.explain(error, symbols).in_pass(name))?;
        if self.print && self.is_shown(func, symbols) {
            print(func, symbols, name);
        }
        columns.iter_mut().for_each(|columns| columns.add(name, func, symbols));
        Ok(())
    }
}

pub(crate) fn require(func: &Function, needs: Properties) -> Result<()> {
    match text::PROPERTY_KEYS
        .iter()
        .find(|&&(_, property)| needs.contains(property) && !func.properties.contains(property))
    {
        Some((key, _)) => {
            Err(Error::new(format!("the function lacks the property '{key}'; start at an earlier pass")))
        }
        None => Ok(()),
    }
}

fn print(func: &Function, symbols: &SymbolTable, pass: &str) {
    let mut out = format!("# *** IR Dump After {pass} ***\n");
    text::print_function(func, symbols, &mut out);
    // A dump that nobody reads is no reason to stop compiling.
    let _ = std::io::stderr().write_all(out.as_bytes());
}

fn trace(func: &Function, symbols: &SymbolTable, phis: &[(Reg, Inst)]) {
    let mut out = String::new();
    for &(variable, phi) in phis {
        let (function, result) = (&symbols[func.symbol].name, func.reg(phi, 0));
        out += &format!(
            "{function}: in {}, PHI {result} merges {}\n",
            func.block_of(phi),
            func.name_of(variable)
        );
        func.phi_inputs(phi)
            .for_each(|(value, from)| out += &format!("  from {from}: {}\n", func.name_of(value)));
    }
    let _ = std::io::stderr().write_all(out.as_bytes());
}
