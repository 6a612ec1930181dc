//! What passes print to standard error when they are asked to.

use crate::VariableLocations;
use mirlin_mir::{Block, Function, Inst, Reg, SourceLoc, Symbol, SymbolTable, text};
use mirlin_opt::Obstacle;
use std::io::Write;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Reports {
    pub after_each_pass: bool,
    pub phis: bool,
    pub missed: bool,
    pub variable_locations: bool,
}

/// A report that nobody reads is no reason to stop compiling.
fn print(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub(super) fn print_function(func: &Function, symbols: &SymbolTable, pass: &str) {
    let mut out = format!("# *** IR Dump After {pass} ***\n");
    text::print_function(func, symbols, &mut out);
    print(&out);
}

pub(super) fn print_phis(func: &Function, symbols: &SymbolTable, phis: &[(Reg, Inst)]) {
    print(&describe_phis(func, symbols, phis));
}

/// Each PHI comes with its variable.
pub(crate) fn describe_phis(func: &Function, symbols: &SymbolTable, phis: &[(Reg, Inst)]) -> String {
    let function = &symbols[func.symbol].name;
    let mut out = String::new();
    for &(variable, phi) in phis {
        let result = func.reg(phi, 0);
        out += &format!(
            "{function}: in {}, PHI {result} merges {}\n",
            func.block_of(phi),
            func.name_of(variable)
        );
        for (value, from) in func.phi_inputs(phi) {
            out += &format!("  from {from}: {}\n", func.name_of(value));
        }
    }
    out
}

pub(super) fn print_missed_loops(func: &Function, symbols: &SymbolTable, missed: &[(Block, Obstacle)]) {
    for &(header, obstacle) in missed {
        let line = func
            .insts(header)
            .filter(|&inst| !func.is_record(inst))
            .find_map(|inst| line_of(func, symbols, func.loc(inst)));
        let place = line.map_or(format!("at {header}"), |line| format!("in line {line}"));
        print(&format!("{}: the loop {place} is not vectorised: {obstacle}\n", symbols[func.symbol].name));
    }
}

pub(super) fn print_missed_calls(
    func: &Function,
    symbols: &SymbolTable,
    missed: &[(SourceLoc, Symbol, Obstacle)],
) {
    for &(loc, callee, obstacle) in missed {
        let place = line_of(func, symbols, loc).map_or(String::new(), |line| format!(" in line {line}"));
        let [caller, callee] = [func.symbol, callee].map(|symbol| &symbols[symbol].name);
        print(&format!("{caller}: '{callee}'{place} is not inlined: {obstacle}\n"));
    }
}

fn line_of(func: &Function, symbols: &SymbolTable, loc: SourceLoc) -> Option<u32> {
    let location = loc.node().filter(|_| func.debug.is_some())?;
    symbols.nodes.place(location).map(|place| place.line).filter(|&line| line > 0)
}

pub(super) fn print_variable_locations(func: &Function, symbols: &SymbolTable) {
    print(&VariableLocations::new(func, symbols).to_string());
}
