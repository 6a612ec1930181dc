//! Debug records, and the tables that replace them.

use crate::debug::{Debug, Fact, FactKind, Kind, Location, UNKNOWN_SIZE};
use crate::op::*;
use crate::{EntityRef, Error, Function, Inst, Node, Operand, Properties, Result, SymbolTable};

fn is_term(symbols: &SymbolTable, term: &Operand) -> bool {
    match term {
        Operand::Symbol(to) => symbols.contains(to.symbol),
        _ => matches!(
            term,
            Operand::Reg(_) | Operand::NoReg | Operand::Imm(_) | Operand::Long(_) | Operand::Operator(_)
        ),
    }
}

pub(super) fn check_record(func: &Function, symbols: &SymbolTable, inst: Inst) -> Result<()> {
    let is_open = func.debug.as_ref().is_some_and(|debug| !debug.is_tracked());
    require!(is_open, "a debug record needs a function that has a subprogram, before assignment tracking");
    let (&[Operand::Node(variable), Operand::Imm(offset), Operand::Imm(size), ref rest @ ..], 0) =
        (func.operands(inst), func.num_defs(inst))
    else {
        return Err(Error::new("expected a variable, and the offset and size of a fragment"));
    };
    require!(symbols.nodes.kind(variable) == Kind::Local, "{variable} is not a local variable");
    require!(
        [offset, size].iter().all(|&bytes| (bytes.get() as u64) < UNKNOWN_SIZE),
        "the fragment is out of range"
    );
    let terms = match (func.opcode(inst), rest) {
        (
            DBG_ASSIGN,
            [
                Operand::Imm(id),
                Operand::Reg(_) | Operand::NoReg,
                Operand::Imm(_) | Operand::Long(_),
                terms @ ..,
            ],
        ) if u32::try_from(id.get()).is_ok() => terms,
        (DBG_ASSIGN, _) => {
            return Err(Error::new("expected an assignment's id, an address and a displacement"));
        }
        (DBG_VARIABLE, _) => {
            let is_variable = matches!(rest, [Operand::Reg(_)]) && !func.properties.contains(Properties::SSA);
            require!(is_variable, "expected one register, in a function that is not in SSA form");
            rest
        }
        _ => rest,
    };
    require!(
        terms.iter().all(|term| is_term(symbols, term)),
        "expected registers, numbers, symbols and operators"
    );
    Ok(())
}

pub(super) fn check(func: &Function, symbols: &SymbolTable, debug: &Debug) -> Result<()> {
    let nodes = &symbols.nodes;
    require!(nodes.kind(debug.subprogram) == Kind::Subprogram, "{} is not a subprogram", debug.subprogram);
    for inst in func.all_insts() {
        let is_valid = func.loc(inst).node().is_none_or(|node| match debug.is_tracked() {
            true => node.index() < debug.points.len(),
            false => nodes.kind(node) == Kind::Location,
        });
        if !is_valid || !debug.facts[inst].iter().all(|fact| is_fact(func, symbols, fact)) {
            return Err(Error::at(inst, "the instruction's debug information is not valid in this function"));
        }
    }
    let holds = |fact: &Fact| fact.kind == FactKind::Holds && is_fact(func, symbols, fact);
    require!(debug.entry_facts.values().flatten().all(holds), "a block can begin only with DBG_HOLDS");

    let is_call = |call: Option<Node>| call.is_none_or(|call| nodes.kind(call) == Kind::Location);
    for variable in &debug.variables {
        let is_valid = nodes.kind(variable.node) == Kind::Local && is_call(variable.inlined_at);
        require!(is_valid && !variable.fragments.is_empty(), "{} is not a local variable", variable.node);
    }
    let is_range = |bytes: &std::ops::Range<u64>| bytes.start < bytes.end && bytes.end <= UNKNOWN_SIZE;
    require!(debug.fragments.iter().all(|fragment| is_range(&fragment.bytes)), "a fragment is out of order");
    for location in &debug.locations {
        let is_ordered = match location {
            Location::Memory(_) => true,
            Location::Values(values) => {
                values.iter().all(|value| is_range(&value.0))
                    && values.is_sorted_by(|a, b| a.0.end <= b.0.start)
            }
        };
        require!(
            is_ordered && location.terms().all(|terms| are_terms(func, symbols, terms)),
            "a location is not valid"
        );
    }
    for (number, point) in (1..).zip(&debug.points) {
        let is_placed =
            point.place.is_none_or(|place| nodes.owner(place.scope).is_some() && is_call(place.inlined_at));
        require!(
            is_placed && point.after.iter().all(|earlier| earlier.0 < number),
            "point {number} is not valid"
        );
    }
    for definition in debug.points.iter().flat_map(|point| &point.definitions).chain(&debug.lasting) {
        require!(
            (definition.fragment as usize) < debug.fragments.len()
                && definition.location as usize <= debug.locations.len(),
            "a definition names a fragment or a location that is not there"
        );
    }
    Ok(())
}

fn is_place(func: &Function, operand: &Operand) -> bool {
    match *operand {
        Operand::Phys(reg) => func.isa.reg(reg).class.is_some(),
        _ => matches!(operand, Operand::Stack(_)),
    }
}

fn are_terms(func: &Function, symbols: &SymbolTable, terms: &[Operand]) -> bool {
    terms.iter().all(|term| is_term(symbols, term) || is_place(func, term))
}

fn is_fact(func: &Function, symbols: &SymbolTable, fact: &Fact) -> bool {
    match (fact.kind, &fact.operands[..]) {
        (FactKind::Holds, [place, Operand::Reg(_)]) | (FactKind::Moves, [place, Operand::NoReg]) => {
            is_place(func, place)
        }
        (FactKind::Moves, [to, from]) => is_place(func, to) && is_place(func, from),
        (FactKind::Writes | FactKind::Unsettled, [Operand::Stack(_)]) => true,
        (FactKind::Calls, [Operand::Symbol(_) | Operand::NoReg])
        | (FactKind::Passes, [Operand::Phys(_), ..]) => are_terms(func, symbols, &fact.operands),
        _ => false,
    }
}
