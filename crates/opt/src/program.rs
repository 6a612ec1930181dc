//! A module on its way through the optimiser: the order of its functions, what is known of each, and which symbols stay.

use crate::alias::{Access, Aliases, Object};
use crate::code::{graph, is_portable};
use crate::copy::compact;
use crate::inline::Callee;
use cranelift_entity::SecondaryMap;
use mirlin_mir::{
    Copies, Data, Function, Inlining, Inst, Module, Operand, Properties, Result, Symbol, SymbolData,
    SymbolTable, analysis, debug, op,
};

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

#[derive(Clone, Default)]
struct Entry {
    body: Option<Box<Function>>,
    /// The body is only for inlining. Another module has the definition.
    is_borrowed: bool,
    data: Option<usize>,
    alias_of: Option<Symbol>,
    /// The function that a label is in.
    owner: Option<Symbol>,
    /// The number of times that it is named, and one more if it must stay anyway.
    mentions: u32,
    callee: Option<Callee>,
    only_reads: bool,
}

pub struct Program {
    /// Its functions are in `entries` meanwhile.
    module: Module,
    entries: SecondaryMap<Symbol, Entry>,
    /// The functions in the order of the input, and those that are still to do, last first.
    listed: Vec<Symbol>,
    waiting: Vec<Symbol>,
    roots: Vec<Symbol>,
    /// The functions that are done but for a `G_IS_CONSTANT` or `G_OBJECT_SIZE`, which inlining may yet answer.
    undecided: Vec<Symbol>,
    pub(crate) budget: usize,
    /// The longest chain of only callers that the function in hand has taken in.
    pub(crate) depth: u32,
}

impl Program {
    /// `borrowed` are the bodies of functions that the module declares, but does not define.
    pub fn new(mut module: Module, borrowed: Vec<Function>, keep: Keep) -> Program {
        let mut entries = SecondaryMap::<Symbol, Entry>::new();
        let functions = std::mem::take(&mut module.functions);
        let listed: Vec<_> = functions.iter().map(|func| func.symbol).collect();
        let size: usize =
            functions.iter().map(|func| func.all_insts().filter(|&inst| !func.is_record(inst)).count()).sum();
        for func in borrowed.iter() {
            entries[func.symbol].is_borrowed = true;
        }
        let mut roots: Vec<_> = module.initializers.iter().map(|entry| entry.function).collect();
        for func in functions.into_iter().chain(borrowed) {
            let symbol = func.symbol;
            for label in func.blocks.values().filter_map(|block| block.label) {
                entries[label].owner = Some(symbol);
                if keep == Keep::ForJit {
                    roots.push(symbol);
                }
            }
            entries[symbol].body = Some(Box::new(func));
        }
        for (index, data) in module.data.iter().enumerate() {
            entries[data.symbol].data = Some(index);
        }
        for alias in &module.aliases {
            entries[alias.symbol].alias_of = Some(alias.target);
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
            listed.iter().copied().chain(module.data.iter().map(|data| data.symbol)).filter(must_stay),
        );

        let budget = BASE_BUDGET + BUDGET_FOR_EACH * size;
        let mut program = Program {
            module,
            entries,
            listed,
            waiting: Vec::new(),
            roots,
            undecided: Vec::new(),
            budget,
            depth: 0,
        };
        let mentions = program.count_mentions();
        for (symbol, &count) in mentions.iter() {
            program.entries[symbol].mentions = count;
        }
        program.waiting = program.callees_first();
        program.waiting.reverse();
        program
    }

    /// How often each symbol is named by the roots and all that they lead to.
    fn count_mentions(&self) -> SecondaryMap<Symbol, u32> {
        let mut counts = SecondaryMap::<Symbol, u32>::new();
        let mut work = self.roots.clone();
        let is_member = |(symbol, data): (Symbol, &SymbolData)| {
            let head = self.module.symbols.find(data.comdat.as_ref()?)?;
            (head != symbol).then_some(head)
        };
        work.extend(self.module.symbols.iter().filter_map(is_member));
        while let Some(symbol) = work.pop() {
            counts[symbol] += 1;
            if counts[symbol] == 1 {
                let entry = &self.entries[symbol];
                let addresses = entry.data.iter().flat_map(|&index| &self.module.data[index].addresses);
                work.extend(addresses.flat_map(|address| [Some(address.symbol), address.minus]).flatten());
                work.extend(entry.body.iter().flat_map(|func| func.symbols_used()));
                work.extend(entry.alias_of.or(entry.owner));
            }
        }
        counts
    }

    /// In a cycle of calls, the function that is met first comes last.
    fn callees_first(&self) -> Vec<Symbol> {
        let mut order = Vec::new();
        let mut is_seen = SecondaryMap::<Symbol, bool>::new();
        let mut stack: Vec<_> = self.listed.iter().rev().map(|&symbol| (symbol, false)).collect();
        while let Some((symbol, is_ready)) = stack.pop() {
            let entry = &self.entries[symbol];
            if entry.mentions == 0 {
                continue;
            }
            let Some(func) = entry.body.as_ref() else { continue };
            if is_ready {
                order.push(symbol);
            } else if !std::mem::replace(&mut is_seen[symbol], true) {
                stack.push((symbol, true));
                stack.extend(
                    func.all_insts()
                        .filter_map(|inst| direct_callee(func, inst))
                        .map(|callee| (callee, false)),
                );
            }
        }
        order
    }

    pub fn symbols(&self) -> &SymbolTable {
        &self.module.symbols
    }

    pub(crate) fn nodes_mut(&mut self) -> &mut debug::Nodes {
        std::sync::Arc::make_mut(&mut self.module.symbols.nodes)
    }

    /// The next function to optimise. Give it back with [`Program::finish`].
    pub fn take_next(&mut self) -> Option<Function> {
        let symbol = self.waiting.pop()?;
        self.depth = 0;
        self.entries[symbol].body.take().map(|func| *func)
    }

    pub fn finish(&mut self, mut func: Function) {
        let symbol = func.symbol;
        if func.properties.contains(Properties::SSA) && is_portable(&func) {
            graph(&mut func);
            func = compact(&func);
            if func.all_insts().any(|inst| matches!(func.opcode(inst), op::G_IS_CONSTANT | op::G_OBJECT_SIZE))
            {
                self.undecided.push(symbol);
            }
            let data = &self.module.symbols[symbol];
            let is_known = data.is_final() || self.entries[symbol].is_borrowed && !data.interposable;
            // As in LLVM, a demand for inlining outweighs interposition. The C library's checked wrappers rely on it.
            let is_demanded = data.inlining == Inlining::Always && data.interposable;
            if is_known && data.inlining != Inlining::Never {
                self.entries[symbol].callee = Callee::of(&func, self.depth);
                self.entries[symbol].only_reads = self.writes_nothing(&func);
            } else if is_demanded {
                self.entries[symbol].callee = Callee::of(&func, self.depth);
            }
        }
        self.entries[symbol].body = Some(Box::new(func));
    }

    fn writes_nothing(&self, func: &Function) -> bool {
        let aliases = Aliases::new(func, &analysis::Cfg::new(func), self);
        func.all_insts().filter(|&inst| aliases.writes(func, inst)).all(|inst| {
            let target = Access::of(func, inst).and_then(|access| access.writes);
            target.is_some_and(|to| matches!(aliases.place(func, to, None).object, Object::Slot(_)))
        })
    }

    /// The module, without the definitions that nothing needs any more.
    pub fn into_module(mut self) -> Result<Module> {
        for entry in self.entries.values_mut().filter(|entry| entry.is_borrowed) {
            entry.body = None;
        }
        for symbol in std::mem::take(&mut self.undecided) {
            let Some(mut func) = self.entries[symbol].body.take() else { continue };
            crate::simplify::answer_questions(&mut func, &mut self)?;
            self.entries[symbol].body = Some(func);
        }
        let mentions = self.count_mentions();
        let Module { symbols, data, functions, .. } = &mut self.module;
        for symbol in self.listed.iter().copied().chain(data.iter().map(|data| data.symbol)) {
            let body = self.entries[symbol].body.take();
            if mentions[symbol] > 0 {
                functions.extend(body.map(|func| *func));
                continue;
            }
            let labels = body.iter().flat_map(|func| func.blocks.values()).filter_map(|block| block.label);
            for gone in labels.chain([symbol]) {
                symbols[gone] =
                    SymbolData { name: std::mem::take(&mut symbols[gone].name), ..SymbolData::default() };
            }
        }
        data.retain(|data| mentions[data.symbol] > 0);
        Ok(self.module)
    }

    /// The definition of a data symbol, if it is the one that the program will use.
    pub(crate) fn data(&self, symbol: Symbol) -> Option<&Data> {
        if !self.module.symbols[symbol].is_final() {
            return None;
        }
        let index = self.entries[symbol].data?;
        Some(&self.module.data[index])
    }

    /// A function that is done, and can be inlined.
    pub(crate) fn callee(&self, symbol: Symbol) -> Option<(&Function, Callee)> {
        let entry = &self.entries[symbol];
        entry.body.as_deref().zip(entry.callee)
    }

    /// Lends `work` a function that is done.
    pub(crate) fn with_body(
        &mut self,
        symbol: Symbol,
        work: impl FnOnce(&Function, &mut Program) -> Result<()>,
    ) -> Result<()> {
        let Some(body) = self.entries[symbol].body.take() else { return Ok(()) };
        let result = work(&body, self);
        self.entries[symbol].body = Some(body);
        result
    }

    pub(crate) fn has_one_caller(&self, symbol: Symbol) -> bool {
        self.entries[symbol].mentions == 1 && !self.entries[symbol].is_borrowed
    }

    /// Whether a call is known to leave memory as it was.
    pub(crate) fn only_reads(&self, func: &Function, call: Inst) -> bool {
        // A result that is an aggregate is written into the caller's frame.
        direct_callee(func, call).is_some_and(|callee| self.entries[callee].only_reads)
            && !func.call(call).1.has_aggregates()
    }
}

pub(crate) fn direct_callee(func: &Function, inst: Inst) -> Option<Symbol> {
    match (func.opcode(inst) == op::G_CALL).then(|| func.call(inst).0)? {
        Operand::Symbol(to) => Some(to.symbol),
        _ => None,
    }
}
