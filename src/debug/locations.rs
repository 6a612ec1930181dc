//! The result of assignment tracking.

use crate::Module;
use mirlin_mir::debug::{self, Debug, Key, Operator, Point};
use mirlin_mir::text::{inst_to_string, terms_to_string};
use mirlin_mir::{Error, Function, Inst, Operand, Properties, Result, SymbolTable, op};
use std::fmt;
use std::ops::Range;

/// Where the variables of one function are, in its generic MIR. It displays as `-print-var-locs` prints it.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct VariableLocations {
    /// The function's name.
    pub function: String,
    /// The variables that have one location for their whole life.
    pub lasting: Vec<LocationDefinition>,
    /// The instructions before which some location changes, in the order of the blocks.
    pub changes: Vec<LocationChange>,
}

/// The definitions that come before one instruction. None repeats what holds on every way there.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct LocationChange {
    /// The number of the block.
    pub block: u32,
    /// The instruction's place in the block, counted from 0, without the debug records.
    pub index: usize,
    /// The instruction as MIR text.
    pub instruction: String,
    /// Its line in the source, or zero.
    pub line: u32,
    /// What changes.
    pub definitions: Vec<LocationDefinition>,
}

/// Where a variable, or part of one, is.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct LocationDefinition {
    /// The variable's name.
    pub variable: String,
    /// The line of the call, if it belongs to an inlined function.
    pub inlined_at: Option<u32>,
    /// The bytes that are meant, unless it is all of them.
    pub fragment: Option<Range<u64>>,
    /// Where they are.
    pub location: VariableLocation,
}

/// A kind of location, with an expression in the terms of MIR text.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum VariableLocation {
    /// In memory, where the whole variable starts at this address.
    Memory(String),
    /// Not in memory, but equal to this value, or to its share of it.
    Value(String),
    /// Nowhere: a debugger shows it as optimised out.
    None,
}

impl Module {
    /// Runs assignment tracking on a copy of a function that has debug information.
    pub fn variable_locations(&self, function: &str) -> Result<VariableLocations> {
        let symbols = &self.inner.symbols;
        let found = self
            .inner
            .functions
            .iter()
            .find(|func| symbols[func.symbol].name == function && func.debug.is_some());
        let mut func = found
            .ok_or_else(|| Error::new(format!("no function '{function}' has debug information")))?
            .clone();
        if !func.properties.contains(Properties::SSA) {
            mirlin_mir::edit::synthesize_phis(&mut func)?;
        }
        mirlin_debug::track_assignments(&mut func, &symbols.nodes)?;
        Ok(VariableLocations::new(&func, symbols))
    }
}

struct Reporter<'a> {
    func: &'a Function,
    symbols: &'a SymbolTable,
    debug: &'a Debug,
}

impl VariableLocations {
    pub(crate) fn new(func: &Function, symbols: &SymbolTable) -> VariableLocations {
        let mut result = VariableLocations {
            function: symbols[func.symbol].name.clone(),
            lasting: Vec::new(),
            changes: Vec::new(),
        };
        let Some(debug) = func.debug.as_deref() else { return result };
        let reporter = Reporter { func, symbols, debug };
        result.lasting = reporter.definitions(&debug.lasting);
        let mut is_shown = vec![false; debug.points.len() + 1];
        for (index, inst) in func.layout.iter().flat_map(|&block| func.insts(block).enumerate()) {
            // The entry's point may have no instruction of its own, and is then shown with the next.
            let loc = func.loc(inst);
            let earlier = if func.block_of(inst) == func.layout[0] {
                debug.point(loc).map(|point| point.after[0])
            } else {
                None
            };
            let unshown = earlier
                .into_iter()
                .chain([loc])
                .filter(|loc| !std::mem::replace(&mut is_shown[loc.0 as usize], true));
            let points: Vec<&Point> = unshown.filter_map(|loc| debug.point(loc)).collect();
            let definitions: Vec<_> =
                points.iter().flat_map(|point| reporter.definitions(&point.definitions)).collect();
            if !definitions.is_empty() {
                let line = debug.point(loc).and_then(|point| point.place).map_or(0, |place| place.line);
                let block = func.block_of(inst).as_u32();
                let instruction = reporter.instruction(inst);
                result.changes.push(LocationChange { block, index, instruction, line, definitions });
            }
        }
        result
    }
}

impl Reporter<'_> {
    fn instruction(&self, inst: Inst) -> String {
        let point = format!("debug-point {}", self.func.loc(inst).0);
        inst_to_string(self.func, self.symbols, inst)
            .replace(&format!(", {point}"), "")
            .replace(&format!(" {point}"), "")
    }

    /// Neighbouring fragments that have one location become one definition.
    fn definitions(&self, definitions: &[debug::Definition]) -> Vec<LocationDefinition> {
        let debug = self.debug;
        let nodes = &self.symbols.nodes;
        let fragment = |made: &debug::Definition| &debug.fragments[made.fragment as usize];
        let continues = |a: &debug::Definition, b: &debug::Definition| {
            a.fragment + 1 == b.fragment
                && a.location == b.location
                && fragment(a).variable == fragment(b).variable
        };
        let definition = |run: &[debug::Definition]| {
            let first = fragment(&run[0]);
            let last = fragment(&run[run.len() - 1]);
            let variable = &debug.variables[first.variable as usize];
            LocationDefinition {
                variable: nodes.text(variable.node, Key::Name).to_owned(),
                inlined_at: variable.inlined_at.and_then(|call| nodes.place(call)).map(|call| call.line),
                fragment: (run.len() < variable.fragments.len()).then_some(first.bytes.start..last.bytes.end),
                location: match debug.location(run[0].location) {
                    Some(debug::Location::Memory(address)) => {
                        VariableLocation::Memory(self.expression(address))
                    }
                    Some(values) => VariableLocation::Value(
                        values.terms().map(|terms| self.expression(terms)).collect::<Vec<_>>().join(", "),
                    ),
                    None => VariableLocation::None,
                },
            }
        };
        definitions.chunk_by(continues).map(definition).collect()
    }

    fn expression(&self, terms: &[Operand]) -> String {
        let object = |reg| self.func.def_with(reg, op::G_FRAME_INDEX).map(|def| self.func.operand(def, 1));
        let terms: Vec<_> = terms.iter().map(|term| term.reg().and_then(object).unwrap_or(*term)).collect();
        let text = |terms: &[Operand]| terms_to_string(self.func, self.symbols, terms, " ");
        match terms[..] {
            [base, Operand::Imm(offset), Operand::Operator(Operator::Plus)] => {
                format!("{}{:+}", text(&[base]), offset.get())
            }
            _ => text(&terms),
        }
    }
}

impl fmt::Display for LocationDefinition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.variable.escape_debug())?;
        self.fragment.iter().try_for_each(|bytes| write!(f, "[{bytes:?}]"))?;
        self.inlined_at.iter().try_for_each(|line| write!(f, " (inlined at line {line})"))?;
        match &self.location {
            VariableLocation::Memory(address) => write!(f, ": memory {address}"),
            VariableLocation::Value(value) => write!(f, ": value {value}"),
            VariableLocation::None => write!(f, ": none"),
        }
    }
}

impl fmt::Display for VariableLocations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}:", self.function)?;
        self.lasting.iter().try_for_each(|definition| writeln!(f, "  always {definition}"))?;
        for LocationChange { block, instruction, line, definitions, .. } in &self.changes {
            writeln!(f, "  %bb.{block}, line {line}, before {instruction}")?;
            definitions.iter().try_for_each(|definition| writeln!(f, "    {definition}"))?;
        }
        Ok(())
    }
}
