//! The verifier, for every stage. Passes rely on what it checks, so all input goes through it.
//!
//! This file checks blocks and properties; `generic` and `machine` check operands, `ssa` definitions,
//! `assembly` inline assembly, `exceptions` unwind edges, `debug` debug information, and `runtime` what runtimes ask for. `common` is a
//! short way past `generic`.

/// Returns an error with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::new(format!($($message)+)));
        }
    };
}

mod assembly;
mod common;
mod debug;
mod exceptions;
mod generic;
mod machine;
mod runtime;
mod ssa;

use crate::analysis::Cfg;
use crate::{
    Block, EntityRef, Error, ErrorKind, Frame, Function, Inst, Operand, Properties, Reg, Result, Slot,
    SymbolTable, Traits, op,
};

/// Checks that a function is well formed, and is what its properties say.
pub fn verify(func: &Function, symbols: &SymbolTable) -> Result<()> {
    graph_if_valid(func, symbols).map(drop)
}

impl Function {
    /// As [`verify`]. The graph that it makes serves the passes too.
    pub fn verify_and_keep_cfg(&mut self, symbols: &SymbolTable) -> Result<()> {
        self.kept_cfg = Some(graph_if_valid(self, symbols)?.into());
        Ok(())
    }
}

fn graph_if_valid(func: &Function, symbols: &SymbolTable) -> Result<Cfg> {
    let explain = |error: Error| func.explain(error.or_kind(ErrorKind::Invalid), symbols);
    check_function(func, symbols, &[]).map_err(explain)
}

/// The graph of a function that is well formed, unless it reads one of `variables` before it writes it.
pub(crate) fn check_function(func: &Function, symbols: &SymbolTable, variables: &[Reg]) -> Result<Cfg> {
    let Some(&last) = func.layout.last() else {
        return Err(Error::new("the function has no blocks"));
    };
    check_frame(&func.frame)?;
    func.frame.funclets.iter().try_for_each(|funclets| exceptions::check_funclets(func, funclets))?;
    if let Some(signature) = &func.signature {
        generic::check_signature(signature)?;
    }
    func.frame.stack_limit.iter().try_for_each(|limit| runtime::check_limit(func, limit))?;
    let mut landing_pads = Vec::new();
    let mut unwinds = Vec::new();
    let mut definitions = ssa::Definitions::new(func, variables);
    let is_lowered = func.properties.is_lowered();
    for &block in &func.layout {
        let mut next = func.first(block);
        while let Some(inst) =
            if is_lowered { next } else { common::pass(func, symbols, block, next, &mut definitions) }
        {
            next = func.next(inst);
            if follows_end(func, inst) || func.is_phi(inst) {
                check_position(func, inst).map_err(|error| error.or_at(inst))?;
            }
            check_inst(func, symbols, inst).map_err(|error| error.or_at(inst))?;
            match func.opcode(inst) {
                op::G_LANDINGPAD => landing_pads.push(inst),
                op::UNWIND => unwinds.push(inst),
                // A record may name a value that is not there. Its variable is then unknown.
                _ if func.is_record(inst) => continue,
                _ => {}
            }
            definitions.note(func, block, inst);
        }
        if !func.isa.branch_clobbers.is_empty() {
            machine::check_branch_clobbers(func, block)?;
        }
    }
    if func.falls_through(last) {
        return Err(at_end(func, last, format!("control runs off the end of {last}, the last block")));
    }

    let cfg = Cfg::new(func);
    for &block in &func.layout {
        for &target in cfg.succs(block) {
            if !cfg.is_in_layout(target) {
                return Err(at_end(func, block, format!("{target} is not a block of this function")));
            }
            if target == func.layout[0] {
                return Err(at_end(func, block, "the entry block cannot be a branch target".into()));
            }
        }
    }
    check_jump_tables(func)?;
    exceptions::check(func, &cfg, &landing_pads, &unwinds)?;
    func.debug.iter().try_for_each(|info| debug::check(func, symbols, info))?;
    if !func.properties.contains(Properties::NO_VREGS) {
        definitions.check(func, &cfg, &unwinds)?;
    }
    Ok(cfg)
}

fn at_end(func: &Function, block: Block, message: String) -> Error {
    func.last(block).into_iter().fold(Error::new(message), Error::or_at)
}

fn check_frame(frame: &Frame) -> Result<()> {
    let limit = Frame::MAX_SIZE;
    for (slot, object) in &frame.objects {
        require!(object.align.is_power_of_two(), "the alignment of {slot} is not a power of two");
        let extent = object.size.max(object.align).max(object.offset.unsigned_abs());
        if extent > limit {
            return Err(Error::limit(format!("{slot} is larger than the limit of {limit} bytes")));
        }
    }
    Ok(())
}

/// Edges are split by rewriting a table's entries, so a table serves one branch.
fn check_jump_tables(func: &Function) -> Result<()> {
    if func.jump_tables.is_empty() {
        return Ok(());
    }
    let mut used = vec![false; func.jump_tables.len()];
    for inst in func.layout.iter().flat_map(|&block| func.terminators(block)) {
        for operand in func.operands(inst) {
            if let Operand::JumpTable(table) = *operand
                && std::mem::replace(&mut used[table.index()], true)
            {
                return Err(Error::at(inst, format!("{table} is used by two branches")));
            }
        }
    }
    for (table, targets) in &func.jump_tables {
        require!(used[table.index()] || targets.is_empty(), "no branch names {table}");
    }
    Ok(())
}

#[inline(always)]
fn follows_end(func: &Function, inst: Inst) -> bool {
    func.prev(inst).is_some_and(|previous| func.is(previous, Traits::TERMINATOR | Traits::BARRIER))
}

fn check_position(func: &Function, inst: Inst) -> Result<()> {
    if let Some(previous) = func.prev(inst) {
        require!(!func.is(previous, Traits::BARRIER), "an instruction follows the end of its block");
        require!(
            !func.is(previous, Traits::TERMINATOR) || func.is(inst, Traits::TERMINATOR),
            "only a terminator can follow a terminator"
        );
        // Any other needs code before it, and there is no place for that among the terminators.
        let may_follow = !func.is(inst, Traits::GENERIC) || func.opcode(inst) == op::G_BR;
        require!(
            may_follow || !func.is(previous, Traits::TERMINATOR),
            "only G_BR can follow a conditional branch"
        );
        require!(!func.is_phi(inst) || func.is_phi(previous), "a PHI must come first in its block");
    }
    Ok(())
}

#[inline(never)]
fn check_inst(func: &Function, symbols: &SymbolTable, inst: Inst) -> Result<()> {
    if func.is_record(inst) {
        return debug::check_record(func, symbols, inst);
    }
    if func.properties.is_lowered() {
        check_properties(func, inst)?;
    }
    if func.is(inst, Traits::GENERIC) {
        generic::check(func, symbols, inst)
    } else if func.opcode(inst) == op::UNWIND {
        exceptions::check_unwind(func, symbols, inst)
    } else {
        machine::check(func, symbols, inst)
    }
}

fn check_properties(func: &Function, inst: Inst) -> Result<()> {
    let is = |property: Properties| func.properties.contains(property);
    require!(
        !is(Properties::SELECTED) || !func.is(inst, Traits::GENERIC),
        "a selected function cannot hold a generic instruction"
    );
    require!(
        !is(Properties::LEGALIZED)
            || !matches!(
                func.opcode(inst),
                op::G_PARAMS | op::G_CALL | op::G_RETURN | op::G_SWITCH | op::G_INLINEASM
            ),
        "a legalized function cannot hold this instruction"
    );
    if is(Properties::FRAME_LOWERED) {
        require!(!func.is(inst, Traits::PSEUDO), "a pseudo-instruction is left after prologepilog");
        let names_stack = func.operands(inst).iter().any(|operand| matches!(operand, Operand::Stack(_)));
        require!(!names_stack, "a stack object is still named after prologepilog");
    }
    for reg in func.operands(inst).iter().filter_map(|operand| operand.reg()) {
        require!(!is(Properties::NO_VREGS), "{reg} is virtual, but the function has the property noVRegs");
        require!(!is(Properties::BANKED) || func.bank(reg).is_some(), "{reg} has no register bank");
        require!(!is(Properties::SELECTED) || func.regs[reg].class.is_some(), "{reg} has no register class");
    }
    Ok(())
}

/// The operands before the implicit registers and memory accesses, and those.
fn split_trailing(operands: &[Operand]) -> (&[Operand], &[Operand]) {
    operands.split_at(operands.iter().rposition(|operand| !operand.is_trailing()).map_or(0, |last| last + 1))
}

fn check_count(func: &Function, inst: Inst, found: usize, expected: usize) -> Result<()> {
    let desc = func.desc(inst);
    let name = desc.name;
    let defs = usize::from(desc.defs);
    require!(func.num_defs(inst) == defs, "{name} has {defs} result(s), not {}", func.num_defs(inst));
    require!(
        found == expected || found > expected && desc.traits.contains(Traits::VARIADIC),
        "{name} takes {} input(s), not {}",
        expected - defs,
        found.saturating_sub(defs)
    );
    Ok(())
}

/// Checks an operand that is not a register against its slot.
fn check_immediate(func: &Function, slot: Slot, operand: Operand, index: usize) -> Result<()> {
    match (slot, func.value_of(operand)) {
        (Slot::Imm(min, max), Some(value)) => {
            require!((min..=max).contains(&value), "operand {index} must be between {min} and {max}");
        }
        (Slot::Imm(..), _) => require!(false, "operand {index} must be an integer"),
        (Slot::Block, _) => require!(operand.block().is_some(), "operand {index} must be a block"),
        (Slot::Symbol, _) => {
            require!(matches!(operand, Operand::Symbol(_)), "operand {index} must be a symbol")
        }
        (Slot::Displacement, Some(value)) => {
            require!(i32::try_from(value).is_ok(), "the displacement does not fit 32 bits");
        }
        (Slot::Displacement, _) => require!(
            matches!(operand, Operand::Symbol(_) | Operand::Constant(_) | Operand::JumpTable(_)),
            "operand {index} must be a displacement"
        ),
        _ => {}
    }
    Ok(())
}
