//! Shorter code, now that registers are known: additions in their best form, and no comparison whose flags are there.

#![allow(non_upper_case_globals)]

use super::Condition::{Equal, NotEqual};
use super::insts::*;
use super::regs::EFLAGS;
use super::twins;
use mirlin_mir::Operand::{Imm, NoReg, Phys};
use mirlin_mir::analysis::UnitEffects;
use mirlin_mir::{Block, Function, Inst, Operand, PhysReg, Traits, op, operands, sign_extend};

/// How far up to look for an instruction that has set the same flags.
const MAX_DISTANCE: usize = 6;
const MINUS_ONE: Operand = Operand::small(-1);

/// What the code below a point reads of the flags.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Needed {
    Nothing,
    Zero,
    All,
}

#[derive(Clone, Copy)]
struct UseOfFlags {
    reads: bool,
    writes: bool,
}

/// By row.
static USES_OF_FLAGS: [UseOfFlags; twins::ALL] = {
    const fn has_flags(regs: &[PhysReg]) -> bool {
        matches!(regs, [first, rest @ ..] if first.0 == EFLAGS.0 || has_flags(rest))
    }
    let mut table = [UseOfFlags { reads: false, writes: false }; _];
    let mut row = 0;
    while row < table.len() {
        let desc = &twins::DESCS[row];
        table[row].reads = has_flags(desc.implicit_uses);
        table[row].writes = has_flags(desc.implicit_defs) || desc.traits.contains(Traits::CALL);
        row += 1;
    }
    table
};

#[inline]
fn use_of_flags(func: &Function, inst: Inst) -> UseOfFlags {
    let opcode = func.opcode(inst);
    let of_any_target = UseOfFlags { reads: false, writes: opcode == op::INLINEASM };
    USES_OF_FLAGS.get(twins::row_of(opcode)).copied().unwrap_or(of_any_target)
}

#[inline]
fn writes_flags(func: &Function, inst: Inst) -> bool {
    use_of_flags(func, inst).writes
}

/// Whether the flags after `inst` owe nothing to those before it. `inc` and `dec` keep the carry.
fn replaces_flags(func: &Function, inst: Inst) -> bool {
    writes_flags(func, inst) && !matches!(func.opcode(inst), INC32r | INC64r | DEC32r | DEC64r)
}

#[inline]
fn reads(func: &Function, inst: Inst) -> Needed {
    match func.opcode(inst) {
        _ if !use_of_flags(func, inst).reads => Needed::Nothing,
        JCC_1 | SETCCr | CMOV32rr | CMOV64rr
            if [Equal, NotEqual]
                .map(Operand::from)
                .contains(&func.operand(inst, func.desc(inst).slots.len() - 1)) =>
        {
            Needed::Zero
        }
        _ => Needed::All,
    }
}

pub(super) fn improve(func: &mut Function) {
    // Only a front end's own instructions keep flags from one block to the next.
    let inherits = |&block: &Block| {
        let first = func
            .insts(block)
            .find(|&inst| replaces_flags(func, inst) || reads(func, inst) != Needed::Nothing);
        first.is_some_and(|inst| reads(func, inst) != Needed::Nothing)
    };
    if func.layout.iter().any(inherits) {
        return;
    }
    for index in 0..func.layout.len() {
        let mut next = func.last(func.layout[index]);
        let mut needed = Needed::Nothing;
        while let Some(inst) = next {
            // One choice by opcode is much quicker than one in each rewrite.
            match twins::original(func.opcode(inst)) {
                TEST32rr | TEST64rr | CMP32rr | CMP64rr | CMP32ri | CMP64ri32 | TEST8ri | UCOMISSrr
                | UCOMISDrr
                    if is_redundant(func, inst, needed) =>
                {
                    next = func.prev(inst);
                    func.hand_facts_up(inst);
                    func.erase(inst);
                    continue;
                }
                ADD32ri | ADD32rr | ADD64ri32 | ADD64rr | LEA64_32r | LEA64r => {
                    if needed == Needed::Nothing {
                        merge_move(func, inst);
                    }
                    shorten_addition(func, inst, needed);
                }
                MOVZX32rr8 if let Some(set) = clear_before_test(func, inst) => {
                    func.hand_facts_up(inst);
                    func.erase(inst);
                    next = Some(set);
                    continue;
                }
                SQRTSSr | SQRTSDr | ROUNDSSri | ROUNDSDri | CVTSS2SDrr | CVTSD2SSrr => {
                    break_dependency(func, inst)
                }
                _ => {}
            }
            let answered = if needed == Needed::All { replaces_flags } else { writes_flags };
            needed = if answered(func, inst) { Needed::Nothing } else { needed }.max(reads(func, inst));
            next = func.prev(inst);
        }
    }
}

/// Whether the last instruction to set the flags left what is needed of the comparison `inst`.
fn is_redundant(func: &Function, inst: Inst, needed: Needed) -> bool {
    let tested = match (func.opcode(inst), func.operands(inst)) {
        (TEST32rr | TEST64rr, &[a, b]) => (a == b).then_some(a),
        _ => None,
    };
    let above = std::iter::successors(func.prev(inst), |&inst| func.prev(inst)).take(MAX_DISTANCE);
    let Some((distance, setter)) = above.clone().enumerate().find(|&(_, other)| writes_flags(func, other))
    else {
        return false;
    };
    let gives = match func.opcode(setter) {
        AND32rr | AND64rr | AND32ri | AND64ri32 | AND32rm | AND64rm | OR32rr | OR64rr | XOR32rr | XOR64rr => {
            Needed::All
        }
        ADD32rr | ADD64rr | ADD32ri | ADD64ri32 | SUB32rr | SUB64rr | SUB32ri | SUB64ri32 => Needed::Zero,
        _ => Needed::Nothing,
    };
    let is_same = match gives {
        Needed::Nothing => func.are_identical(setter, inst),
        _ => tested == Some(func.operand(setter, 0)) && needed <= gives,
    };
    let changes_input = |other| UnitEffects::of(func, other).writes & UnitEffects::of(func, inst).reads != 0;
    is_same && !above.take(distance).any(changes_input)
}

/// A move and then an addition to its result are one `lea`.
fn merge_move(func: &mut Function, add: Inst) {
    let opcode = match func.opcode(add) {
        ADD32ri | ADD32rr => LEA64_32r,
        ADD64ri32 | ADD64rr => LEA64r,
        _ => return,
    };
    let whole = |operand: Operand| if let Phys(reg) = operand { func.isa.resize(reg, 64) } else { None };
    let result = func.operand(add, 0);
    let second = func.operand(add, 2);
    let Some(copy) = func.prev(add).filter(|&copy| func.opcode(copy) == MOV64rr) else { return };
    let target = whole(func.operand(copy, 0));
    let base = func.operand(copy, 1);
    let (index, displacement) = match (second, whole(second)) {
        (Imm(value), _) => (NoReg, sign_extend(value.get(), 32)),
        (_, Some(index)) if Some(index) != target && index != super::regs::RSP => (index.into(), 0),
        _ => return,
    };
    if whole(result) == target {
        func.erase(copy);
        func.replace(add, opcode, operands![result, base, 1, index, displacement, NoReg]);
    }
}

/// `inc` and `dec` leave the carry as it was, and `lea` leaves all the flags.
fn shorten_addition(func: &mut Function, inst: Inst, needed: Needed) {
    let (w, most) = match func.opcode(inst) {
        ADD32ri => (0, Needed::Zero),
        ADD64ri32 => (1, Needed::Zero),
        LEA64_32r => (0, Needed::Nothing),
        LEA64r => (1, Needed::Nothing),
        _ => return,
    };
    let sized = |reg: PhysReg| func.isa.resize(reg, 32 << w);
    let (result, addend) = match *func.operands(inst) {
        _ if needed > most => return,
        [Phys(result), _, addend] => (result, addend),
        [Phys(result), Phys(base), Operand::ONE, NoReg, addend, NoReg] if sized(base) == Some(result) => {
            (result, addend)
        }
        [Phys(result), Phys(base), Operand::ONE, Phys(index), Operand::ZERO, NoReg] => match [base, index]
            .map(sized)
        {
            [Some(own), Some(other)] | [Some(other), Some(own)] if own == result => (result, other.into()),
            _ => return,
        },
        _ => return,
    };
    match addend {
        Operand::ONE => func.replace(inst, [INC32r, INC64r][w], operands![result, result]),
        MINUS_ONE => func.replace(inst, [DEC32r, DEC64r][w], operands![result, result]),
        Phys(_) => func.replace(inst, [ADD32rr, ADD64rr][w], operands![result, result, addend]),
        _ => {}
    }
}

/// These keep the rest of their result's register, and so wait for whatever last wrote it.
fn break_dependency(func: &mut Function, inst: Inst) {
    if let &[result, input, ..] = func.operands(inst)
        && twins::original(func.opcode(inst)) == func.opcode(inst)
        && result != input
    {
        func.insert(func.before(inst), V_SET0, &[result]);
    }
}

/// `setcc` too keeps the rest of its register. If that is cleared before the comparison, it waits for nothing, and needs no `extend`.
fn clear_before_test(func: &mut Function, extend: Inst) -> Option<Inst> {
    let set = func.prev(extend).filter(|&set| func.opcode(set) == SETCCr)?;
    let test = func.prev(set).filter(|&test| {
        replaces_flags(func, test) && !func.is(test, Traits::CALL) && reads(func, test) == Needed::Nothing
    })?;
    let (&[Phys(result), Phys(byte)], effects) = (func.operands(extend), UnitEffects::of(func, test)) else {
        return None;
    };
    let is_free = (effects.reads | effects.writes) & UnitEffects::of(func, extend).writes == 0;
    (is_free && func.operand(set, 0) == byte.into() && func.isa.resize(result, 8) == Some(byte)).then(|| {
        func.insert(func.before(test), MOV32r0, operands![result]);
        set
    })
}
