//! Reading the operands of an instruction. Both dialects give them in Intel's order.

use super::{HIGH_BYTES, find_register};
use crate::ISA;
use crate::regs::*;
use mirlin_mir::assembly::Dialect;
use mirlin_mir::{Error, PhysReg, Result};
use mirlin_target::syntax::{Expression, Line};

#[derive(Clone, Copy, Default)]
pub(super) struct Memory {
    pub segment: Option<PhysReg>,
    pub base: Option<PhysReg>,
    /// With its scale.
    pub index: Option<(PhysReg, i64)>,
    pub displacement: Expression,
    /// What Intel's dialect says of its size.
    pub bits: Option<u32>,
    /// It is only an expression, which to a branch is its target.
    pub is_bare: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Argument {
    Register(PhysReg),
    /// The second byte of the register that has this number.
    HighByte(usize),
    Immediate(Expression),
    Memory(Memory),
}

pub(super) const SIZES: [(&str, u32); 9] = [
    ("byte", 8),
    ("word", 16),
    ("dword", 32),
    ("qword", 64),
    ("mmword", 64),
    ("tbyte", 80),
    ("oword", 128),
    ("xmmword", 128),
    ("ymmword", 256),
];

pub(super) fn read_all(line: &mut Line<'_>) -> Result<Vec<Argument>> {
    let mut all = Vec::new();
    while !line.rest.is_empty() && (all.is_empty() || line.eat(",")) {
        all.push(if line.dialect == Dialect::Intel { intel(line)? } else { gnu(line)? });
    }
    if line.dialect != Dialect::Intel {
        all.reverse();
    }
    line.end().map(|()| all)
}

fn register(line: &mut Line<'_>) -> Option<Argument> {
    line.try_word(|name| match HIGH_BYTES.iter().position(|&high| high == name) {
        Some(number) => Some(Argument::HighByte(number)),
        None => find_register(name)
            .filter(|&reg| ISA.bank_of(reg).is_some() || matches!(reg, RIP | FS | GS))
            .map(Argument::Register),
    })
}

/// The segments that have no effect are dropped.
fn segment(line: &mut Line<'_>, sigil: &str) -> Option<PhysReg> {
    let start = line.rest;
    let known = |name: &str| ["fs", "gs", "cs", "ds", "es", "ss"].iter().position(|&known| known == name);
    match line.eat(sigil).then(|| line.try_word(known)).flatten() {
        Some(index) if line.eat(":") => [FS, GS].get(index).copied(),
        _ => {
            line.rest = start;
            None
        }
    }
}

fn gnu(line: &mut Line<'_>) -> Result<Argument> {
    let named =
        |line: &mut Line<'_>| register(line).ok_or_else(|| line.expected("a register that is supported"));
    let whole = |line: &mut Line<'_>| match line.eat("%").then(|| named(line)).transpose()? {
        Some(Argument::Register(reg)) => Ok(Some(reg)),
        Some(_) => Err(Error::new("this register cannot be part of an address")),
        None => Ok(None),
    };
    if line.eat("$") {
        return line.expression().map(Argument::Immediate);
    }
    let is_indirect = line.eat("*");
    let mut memory = Memory { segment: segment(line, "%"), ..Memory::default() };
    if line.eat("%") {
        return named(line);
    }
    if !line.rest.strip_prefix('(').is_some_and(|inside| inside.trim_start().starts_with(['%', ','])) {
        memory.displacement = line.expression()?;
    }
    if !line.eat("(") {
        return Ok(Argument::Memory(Memory { is_bare: !is_indirect, ..memory }));
    }
    memory.base = whole(line)?;
    if line.eat(",") {
        let index = whole(line)?.ok_or_else(|| line.expected("a register"))?;
        memory.index = Some((index, if line.eat(",") { line.number()? } else { 1 }));
    }
    line.expect(")").map(|()| Argument::Memory(memory))
}

fn intel(line: &mut Line<'_>) -> Result<Argument> {
    let keyword =
        |line: &mut Line<'_>, word: &str| line.try_word(|own| (own == word).then_some(())).is_some();
    if keyword(line, "offset") {
        return line.expression().map(Argument::Immediate);
    }
    let bits = line.try_word(|word| SIZES.iter().find(|size| size.0 == word).map(|size| size.1));
    if bits.is_some() && !keyword(line, "ptr") {
        return Err(line.expected("'ptr'"));
    }
    let mut memory = Memory { bits, segment: segment(line, ""), ..Memory::default() };
    if let Some(register) = register(line) {
        return Ok(register);
    }
    if !line.rest.starts_with('[') {
        memory.displacement = line.expression()?;
        memory.is_bare = !line.rest.starts_with('[') && bits.is_none() && memory.segment.is_none();
        if memory.is_bare && memory.displacement.symbol.is_none_or(|_| memory.displacement.minus.is_some()) {
            return Ok(Argument::Immediate(memory.displacement));
        }
    }
    while line.eat("[") {
        memory.segment = memory.segment.or(segment(line, ""));
        while !line.eat("]") {
            intel_term(line, &mut memory)?;
        }
    }
    Ok(Argument::Memory(memory))
}

/// Adds a register, a register times a number, or an expression to an address.
fn intel_term(line: &mut Line<'_>, memory: &mut Memory) -> Result<()> {
    line.eat("+");
    let start = line.rest;
    let scale = line.try_word(|word| word.parse::<i64>().ok()).filter(|_| line.eat("*"));
    let Some(Argument::Register(reg)) = register(line) else {
        line.rest = start;
        let term = line.term()?;
        memory.displacement = line.sum(memory.displacement, term)?;
        return Ok(());
    };
    let scale = if line.eat("*") { line.primary()?.constant() } else { scale };
    match (scale, memory.base, memory.index) {
        (None, None, _) => memory.base = Some(reg),
        // The stack pointer cannot be an index.
        (None, Some(base), None) if reg == RSP => (memory.base, memory.index) = (Some(reg), Some((base, 1))),
        (_, _, None) => memory.index = Some((reg, scale.unwrap_or(1))),
        _ => return Err(Error::new("the address has too many registers")),
    }
    Ok(())
}
