//! A module on its way through the optimiser: the order of its functions, what is known of each, and which symbols stay.
//!
//! Several threads may work on one module. A function sees just those that come before it in the order, and waits for
//! one that is not done. So the result does not depend on the threads.

use crate::Obstacle;
use crate::alias::{Access, Aliases, Object};
use crate::code::{graph, is_portable};
use crate::copy::compact;
use crate::inline::Callee;
use cranelift_entity::SecondaryMap;
use mirlin_mir::{
    Copies, Data, Function, Inlining, Inst, InstFlags, Module, Operand, Properties, Purity, Result, Role,
    SourceLoc, Symbol, SymbolData, SymbolTable, analysis, debug, op,
};
use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// How many instructions the inliner may copy in all: this many, and so many for each in the input.
const BASE_BUDGET: usize = 200_000;
const BUDGET_FOR_EACH: usize = 4;

/// The definitions that stay though nothing in the module uses them.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// Those that another object might need.
    ForLinker,
    /// Also all that have a name outside, or that code compiled later might name.
    ForJit,
}

/// A function, with what takes a walk over it to know.
pub struct Body {
    func: Function,
    size: usize,
    /// The symbols that it names, with repeats, and whether it calls each there.
    named: Vec<(Symbol, bool)>,
    /// It has a `G_IS_CONSTANT` or `G_OBJECT_SIZE`, which inlining may yet answer.
    is_undecided: bool,
}

impl Body {
    pub fn new(func: Function) -> Body {
        let mut size = 0;
        let mut named = Vec::new();
        let mut is_undecided = false;
        for inst in func.all_insts().filter(|&inst| !func.is_record(inst)) {
            size += 1;
            is_undecided |= matches!(func.opcode(inst), op::G_IS_CONSTANT | op::G_OBJECT_SIZE);
            for operand in func.operands(inst) {
                if let Operand::Symbol(to) = operand {
                    named.push((to.symbol, func.opcode(inst) == op::G_CALL));
                }
            }
        }
        Body { func, size, named, is_undecided }
    }

    pub fn function(&self) -> &Function {
        &self.func
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Its place among the bodies. Once those are ordered, only the ones that are needed have one.
    body: Option<usize>,
    /// The body is only for inlining. Another module has the definition.
    is_borrowed: bool,
    data: Option<usize>,
    alias_of: Option<Symbol>,
    /// The function that a label is in.
    owner: Option<Symbol>,
    /// The number of times that it is named, and one more if it must stay anyway.
    mentions: u32,
}

struct Done {
    body: Body,
    callee: Option<Callee>,
    only_reads: bool,
}

struct Task {
    waiting: Mutex<Option<Function>>,
    /// `None` if it failed.
    done: OnceLock<Option<Arc<Done>>>,
}

struct Shared {
    /// It has no functions, and no symbols.
    module: Module,
    entries: SecondaryMap<Symbol, Entry>,
    /// The functions in the order of the input, each with its labels.
    listed: Vec<(Symbol, Vec<Symbol>)>,
    roots: Vec<Symbol>,
    tasks: Vec<Task>,
    next: AtomicUsize,
    budget: AtomicUsize,
    is_spent: AtomicBool,
}

/// One thread's view of the module. A clone is for another thread.
#[derive(Clone)]
pub struct Program {
    shared: Arc<Shared>,
    symbols: Arc<SymbolTable>,
    /// The place in the order of the function in hand.
    turn: Option<usize>,
    /// The longest chain of only callers that it has taken in.
    pub(crate) depth: u32,
    /// If this is set, it gets each call that is not inlined.
    pub missed: Option<Vec<(SourceLoc, Symbol, Obstacle)>>,
}

impl Shared {
    /// How often each symbol is named by the roots and all that they lead to.
    fn count_mentions<'a>(
        &self,
        symbols: &SymbolTable,
        body: impl Fn(usize) -> Option<&'a Body>,
    ) -> SecondaryMap<Symbol, u32> {
        let mut counts = SecondaryMap::<Symbol, u32>::new();
        let mut work = self.roots.clone();
        let is_member = |(symbol, data): (Symbol, &SymbolData)| {
            let head = symbols.find(data.comdat.as_ref()?)?;
            (head != symbol).then_some(head)
        };
        work.extend(symbols.declared().filter_map(is_member));
        while let Some(symbol) = work.pop() {
            counts[symbol] += 1;
            if counts[symbol] == 1 {
                let entry = &self.entries[symbol];
                let addresses = entry.data.iter().flat_map(|&index| &self.module.data[index].addresses);
                work.extend(addresses.flat_map(|address| [Some(address.symbol), address.minus]).flatten());
                work.extend(
                    entry.body.and_then(&body).iter().flat_map(|body| &body.named).map(|named| named.0),
                );
                work.extend(entry.alias_of.or(entry.owner));
            }
        }
        counts
    }

    /// The bodies that are needed, by the longest chain of calls from each, and then the largest first. So neighbours
    /// rarely wait for each other. In a cycle of calls, the function that is met first comes last.
    fn callees_first(&self, bodies: &[Body]) -> Vec<usize> {
        let mut order = Vec::new();
        let mut heights = vec![None; bodies.len()];
        let mut stack: Vec<_> = (0..self.listed.len()).rev().map(|index| (index, false)).collect();
        while let Some((index, is_ready)) = stack.pop() {
            let Body { func, named, .. } = &bodies[index];
            let callees = named.iter().filter(|named| named.1).filter_map(|named| self.entries[named.0].body);
            if is_ready {
                heights[index] = Some(1 + callees.filter_map(|callee| heights[callee]).max().unwrap_or(0u32));
                order.push(index);
            } else if self.entries[func.symbol].mentions > 0 && heights[index].is_none() {
                heights[index] = Some(0);
                stack.push((index, true));
                stack.extend(callees.map(|callee| (callee, false)));
            }
        }
        order.sort_by_key(|&index| (heights[index], Reverse(bodies[index].size)));
        order
    }
}

impl Program {
    /// `bodies` stand in for the module's functions. `borrowed` are those of functions that it only declares.
    pub fn new(mut module: Module, mut bodies: Vec<Body>, borrowed: Vec<Function>, keep: Keep) -> Program {
        let mut entries = SecondaryMap::<Symbol, Entry>::new();
        let labels =
            |func: &Function| func.blocks.values().filter_map(|block| block.label).collect::<Vec<_>>();
        let listed: Vec<_> = bodies.iter().map(|body| (body.func.symbol, labels(&body.func))).collect();
        let budget = BASE_BUDGET + BUDGET_FOR_EACH * bodies.iter().map(|body| body.size).sum::<usize>();
        bodies.extend(borrowed.into_iter().map(Body::new));
        let mut roots: Vec<_> = module.initializers.iter().map(|entry| entry.function).collect();
        for (index, Body { func, .. }) in bodies.iter().enumerate() {
            for label in labels(func) {
                entries[label].owner = Some(func.symbol);
                roots.extend((keep == Keep::ForJit).then_some(func.symbol));
            }
            entries[func.symbol].body = Some(index);
            entries[func.symbol].is_borrowed = index >= listed.len();
        }
        for (index, data) in module.data.iter().enumerate() {
            entries[data.symbol].data = Some(index);
        }
        for alias in &module.aliases {
            match module.symbols[alias.symbol].kind {
                mirlin_mir::SymbolKind::Indirect => roots.push(alias.target),
                _ => entries[alias.symbol].alias_of = Some(alias.target),
            }
            roots.push(alias.symbol);
        }
        let must_stay = |&symbol: &Symbol| {
            let data = &module.symbols[symbol];
            // The linker gathers sections, and keeps or drops a group whole.
            let is_placed =
                data.section.is_some() || data.comdat.as_ref().is_some_and(|group| *group != data.name);
            let is_spare =
                data.is_module_local() || keep == Keep::ForLinker && data.copies == Copies::LinkOnceOdr;
            !is_spare
                || is_placed
                || data.is_used
                || !data.defined
                || keep == Keep::ForJit && entries[symbol].data.is_some()
        };
        roots.extend(
            listed
                .iter()
                .map(|function| function.0)
                .chain(module.data.iter().map(|data| data.symbol))
                .filter(must_stay),
        );

        module.functions.clear();
        let symbols = std::mem::take(&mut module.symbols);
        let mut shared = Shared {
            module,
            entries,
            listed,
            roots,
            tasks: Vec::new(),
            next: AtomicUsize::new(0),
            budget: budget.into(),
            is_spent: false.into(),
        };
        for (symbol, &count) in shared.count_mentions(&symbols, |index| bodies.get(index)).iter() {
            shared.entries[symbol].mentions = count;
        }
        let order = shared.callees_first(&bodies);
        for body in &bodies {
            shared.entries[body.func.symbol].body = None;
        }
        let mut functions: Vec<_> = bodies.into_iter().map(|body| Some(body.func)).collect();
        for func in order.into_iter().filter_map(|index| functions[index].take()) {
            shared.entries[func.symbol].body = Some(shared.tasks.len());
            shared.tasks.push(Task { waiting: Mutex::new(Some(func)), done: OnceLock::new() });
        }
        Program { shared: Arc::new(shared), symbols: Arc::new(symbols), turn: None, depth: 0, missed: None }
    }

    pub fn symbols(&self) -> &SymbolTable {
        &self.symbols
    }

    /// A module that has nodes must stay on one thread.
    pub(crate) fn nodes_mut(&mut self) -> &mut debug::Nodes {
        Arc::make_mut(&mut Arc::make_mut(&mut self.symbols).nodes)
    }

    /// Takes from what the inliner may copy, if so much is left.
    pub(crate) fn spend(&self, instructions: usize) -> bool {
        let is_paid =
            self.shared.budget.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(instructions)).is_ok();
        self.shared.is_spent.fetch_or(!is_paid, Relaxed);
        is_paid
    }

    /// Whether the inliner went without. Which function did so depends on the threads.
    pub fn ran_short(&self) -> bool {
        self.shared.is_spent.load(Relaxed)
    }

    /// The next function to optimise. Give it back with [`Program::finish`], or else drop this view.
    pub fn take_next(&mut self) -> Option<Function> {
        let turn = self.shared.next.fetch_add(1, Relaxed);
        let task = self.shared.tasks.get(turn)?;
        self.turn = Some(turn);
        self.depth = 0;
        task.waiting.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub fn finish(&mut self, mut func: Function) {
        let mut callee = None;
        let mut only_reads = false;
        let is_ordinary = func.properties.contains(Properties::SSA) && is_portable(&func);
        if is_ordinary {
            graph(&mut func);
            func = compact(&func);
            let data = &self.symbols[func.symbol];
            let is_known =
                data.is_final() || self.shared.entries[func.symbol].is_borrowed && !data.interposable;
            // As in LLVM, a demand for inlining outweighs interposition. The C library's checked wrappers rely on it.
            let is_demanded = data.inlining == Inlining::Always && data.interposable;
            if is_known && data.inlining != Inlining::Never {
                callee = Callee::of(&func, self.depth);
                only_reads = self.writes_nothing(&func);
            } else if is_demanded {
                callee = Callee::of(&func, self.depth);
            }
        }
        let mut body = Body::new(func);
        body.is_undecided &= is_ordinary;
        if let Some(turn) = self.turn.take() {
            _ = self.shared.tasks[turn].done.set(Some(Arc::new(Done { body, callee, only_reads })));
        }
    }

    fn writes_nothing(&self, func: &Function) -> bool {
        let aliases = Aliases::new(func, &analysis::Cfg::new(func), self);
        func.all_insts().filter(|&inst| aliases.writes(func, inst)).all(|inst| {
            let target = Access::of(func, inst).and_then(|access| access.writes);
            target.is_some_and(|to| matches!(aliases.place(func, to, None).object, Object::Slot(_)))
        })
    }

    /// The module, without the definitions that nothing needs any more. Every other view must be gone.
    pub fn into_module(mut self) -> Result<Module> {
        const ALONE: &str = "the other threads have ended";
        let mut bodies = Vec::new();
        for turn in 0..self.shared.tasks.len() {
            let done = self.shared.tasks[turn].done.get().cloned().flatten().expect("every function is done");
            let mut answered = None;
            if done.body.is_undecided && !self.shared.entries[done.body.func.symbol].is_borrowed {
                let mut func = done.body.func.clone();
                crate::simplify::answer_questions(&mut func, &mut self)?;
                answered = Some(Body::new(func));
            }
            bodies.push(answered);
        }
        let mut symbols = Arc::unwrap_or_clone(std::mem::take(&mut self.symbols));
        let shared = Arc::get_mut(&mut self.shared).expect(ALONE);
        for (task, body) in std::mem::take(&mut shared.tasks).into_iter().zip(&mut bodies) {
            let done = task.done.into_inner().flatten().and_then(Arc::into_inner).expect(ALONE);
            if !shared.entries[done.body.func.symbol].is_borrowed {
                body.get_or_insert(done.body);
            }
        }
        let mentions = shared.count_mentions(&symbols, |turn| bodies[turn].as_ref());
        let empty = Module::new(shared.module.isa);
        let mut module = std::mem::replace(&mut shared.module, empty);
        let mut forget = |gone: Symbol| {
            symbols[gone] =
                SymbolData { name: std::mem::take(&mut symbols[gone].name), ..SymbolData::default() };
        };
        for &(symbol, ref labels) in &shared.listed {
            match shared.entries[symbol].body.filter(|_| mentions[symbol] > 0) {
                Some(turn) => module.functions.extend(bodies[turn].take().map(|body| body.func)),
                None => labels.iter().copied().chain([symbol]).for_each(&mut forget),
            }
        }
        for unused in module.data.extract_if(.., |data| mentions[data.symbol] == 0) {
            forget(unused.symbol);
        }
        Ok(Module { symbols, ..module })
    }

    /// The definition of a data symbol, if it is the one that the program will use.
    pub(crate) fn data(&self, symbol: Symbol) -> Option<&Data> {
        let index = self.shared.entries[symbol].data.filter(|_| self.symbols[symbol].is_final())?;
        Some(&self.shared.module.data[index])
    }

    /// A function that comes before the one in hand.
    fn done(&self, symbol: Symbol) -> Option<&Arc<Done>> {
        let earlier =
            self.shared.entries[symbol].body.filter(|&other| self.turn.is_none_or(|own| other < own))?;
        self.shared.tasks[earlier].done.wait().as_ref()
    }

    /// A function that is done, and can be inlined.
    pub(crate) fn callee(&self, symbol: Symbol) -> Option<(&Function, Callee)> {
        let done = self.done(symbol)?;
        Some((&done.body.func, done.callee?))
    }

    /// For a function of which [`Program::callee`] gives nothing.
    pub(crate) fn why_not_callee(&self, symbol: Symbol) -> Obstacle {
        let data = &self.symbols[symbol];
        match self.shared.entries[symbol].body {
            None => "the module has no body for it",
            Some(_) if data.inlining == Inlining::Never => "it is marked never to be",
            Some(_) if self.done(symbol).is_none() => "it leads back to the caller",
            Some(_) if !data.is_final() => "another definition may replace it",
            Some(_) => "it needs a frame of its own",
        }
    }

    /// Whether there is no obstacle to inlining a call. One is noted, if that is wanted.
    pub(crate) fn allows(
        &mut self,
        func: &Function,
        call: Inst,
        callee: Symbol,
        obstacle: Option<Obstacle>,
    ) -> bool {
        if let Some((missed, obstacle)) = self.missed.as_mut().zip(obstacle) {
            missed.push((func.loc(call), callee, obstacle));
        }
        obstacle.is_none()
    }

    /// Lends `work` a function that is done.
    pub(crate) fn with_body(
        &mut self,
        symbol: Symbol,
        work: impl FnOnce(&Function, &mut Program) -> Result<()>,
    ) -> Result<()> {
        self.done(symbol).cloned().map_or(Ok(()), |done| work(&done.body.func, self))
    }

    pub(crate) fn has_one_caller(&self, symbol: Symbol) -> bool {
        let entry = &self.shared.entries[symbol];
        entry.mentions == 1 && !entry.is_borrowed
    }

    /// Whether a call is known to leave memory as it was.
    pub(crate) fn only_reads(&self, func: &Function, call: Inst) -> bool {
        let is_seen_to = |callee: Symbol| self.done(callee).is_some_and(|done| done.only_reads);
        // A result that is an aggregate is written into the caller's frame.
        self.purity(func, call).is_some()
            || direct_callee(func, call).is_some_and(is_seen_to) && !func.call(call).1.has_aggregates()
    }

    /// `ReadOnly` or `Pure`, if `inst` is a call that has been promised to be so.
    #[inline]
    pub(crate) fn purity(&self, func: &Function, inst: Inst) -> Option<Purity> {
        let purity = self.symbols[direct_callee(func, inst)?].purity;
        let is_plain = || {
            !func.call(inst).1.has_aggregates()
                && func.call(inst).1.params.iter().all(|param| param.role == Role::Value)
        };
        (matches!(purity, Purity::ReadOnly | Purity::Pure) && is_plain()).then_some(purity)
    }

    /// Whether `inst` is a call that is made for nothing but its results, and that nothing else is tied to.
    #[inline]
    pub(crate) fn is_spare_call(&self, func: &Function, inst: Inst) -> bool {
        self.purity(func, inst).is_some()
            && !func.flags(inst).contains(InstFlags::MUST_TAIL)
            && !func.frame.stack_maps
            && func.unwind_of(func.block_of(inst)).is_none()
    }
}

/// No thread may wait for a function that failed.
impl Drop for Program {
    fn drop(&mut self) {
        if let Some(turn) = self.turn {
            _ = self.shared.tasks[turn].done.set(None);
        }
    }
}

pub(crate) fn direct_callee(func: &Function, inst: Inst) -> Option<Symbol> {
    match (func.opcode(inst) == op::G_CALL).then(|| func.call(inst).0)? {
        Operand::Symbol(to) => Some(to.symbol),
        _ => None,
    }
}
