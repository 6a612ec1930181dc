//! What the scalar integer rows of `insts.rs` do, flags included. This file is no part of the crate: the prover compiles it, and
//! its tests hold each meaning to the processor. `docs/proofs.md` says more.
//!
//! A row's name is a mnemonic, a width, and a letter for each operand. The parity flag is left out, since only floats need it.

use crate::meaning::processor::Special::{self, Carry, Negative, Overflow, Zero};
use crate::meaning::step::Step;
use crate::term::{Op, Term};
use mirlin_mir::{Operand, PhysReg, Slot, sign_extend};
use mirlin_x86_64::regs::{CL, RAX, RDX, RSP};

const FLAGS: [Special; 4] = [Carry, Zero, Negative, Overflow];

/// An operand by its index, or memory by its address.
#[derive(Clone, Copy)]
enum Place {
    Register(usize),
    Number(usize),
    Memory(Term),
}

fn address(s: &mut Step<'_, '_>, first: usize) -> Option<Term> {
    let register = |s: &Step<'_, '_>, index: usize| match s.operand(index) {
        Operand::NoReg => Some(Term::int(64, 0)),
        _ => s.read(index),
    };
    let scaled = register(s, first + 2)?.shift_by(Op::Shl, s.choice(first + 1)?.checked_ilog2()?);
    let displacement = s.decoded(first + 3, 64, |number| Some(sign_extend(number, 32)))?;
    (s.operand(first + 4) == Operand::NoReg).then_some(register(s, first)? + scaled + displacement)
}

fn places(s: &mut Step<'_, '_>) -> Option<Vec<Place>> {
    let mut places = Vec::new();
    let mut index = 0;
    for slot in s.row.slots {
        places.push(match slot {
            Slot::Address => Place::Memory(address(s, index)?),
            Slot::Reg(_) => Place::Register(index),
            _ => Place::Number(index),
        });
        index += if *slot == Slot::Address { 5 } else { 1 };
    }
    Some(places)
}

/// Only one instruction holds more than 32 bits of a number.
fn read(s: &mut Step<'_, '_>, place: Place, bits: u32) -> Option<Term> {
    let held = if s.row.name == "MOV64ri" { 64 } else { 32 };
    match place {
        Place::Register(index) => s.read(index),
        Place::Number(index) => s.decoded(index, bits, |number| Some(sign_extend(number, held))),
        Place::Memory(address) => Some(s.load(address, bits)),
    }
}

fn write(s: &mut Step<'_, '_>, place: Place, value: Term) -> Option<()> {
    match place {
        Place::Register(index) => return s.write(index, value),
        Place::Memory(address) => s.store(address, value),
        Place::Number(_) => return None,
    }
    Some(())
}

/// Flipping the lowest bit of a code negates it.
fn condition(s: &mut Step<'_, '_>, index: usize) -> Option<Term> {
    let code = s.choice(index)?;
    let [carry, zero, negative, overflow] = FLAGS.map(|flag| s.special(flag));
    let holds = match code / 2 {
        0 => overflow,
        1 => carry,
        2 => zero,
        3 => carry | zero,
        4 => negative,
        6 => negative ^ overflow,
        7 => zero | negative ^ overflow,
        _ => return None,
    };
    Some(holds ^ Term::int(1, code))
}

fn sized(s: &Step<'_, '_>, reg: PhysReg, bits: u32) -> Option<PhysReg> {
    s.cpu.target.isa.resize(reg, bits)
}

fn logical(s: &mut Step<'_, '_>, result: Term) -> Term {
    s.set_flags([result, Term::truth(false), Term::truth(false)]);
    result
}

fn arithmetic(s: &mut Step<'_, '_>, outcome: [Term; 3]) -> Term {
    s.set_flags(outcome);
    outcome[0]
}

fn set_product_flags(s: &mut Step<'_, '_>, overflows: Term) {
    s.spoil(&[Zero, Negative]);
    s.set_special(Carry, overflows);
    s.set_special(Overflow, overflows);
}

/// A shift or rotation by nothing leaves the flags.
fn shift(s: &mut Step<'_, '_>, mnemonic: &str, a: Term, amount: Term) -> Term {
    let amount = a.modular(amount);
    let op = match mnemonic {
        "SHL" => Op::Shl,
        "SHR" => Op::Lshr,
        _ => Op::Ashr,
    };
    let is_rotation = matches!(mnemonic, "ROL" | "ROR");
    let result = if is_rotation { a.funnel(a, amount, mnemonic == "ROL") } else { a.binary(op, amount) };
    let all_but_one = a.binary(op, amount - a.like(1));
    s.when(!amount.is(0), |s| {
        match mnemonic {
            "ROL" => s.set_special(Carry, result.bit(0)),
            "ROR" => s.set_special(Carry, result.sign()),
            "SHL" => s.set_flags([result, all_but_one.sign(), Term::truth(false)]),
            _ => s.set_flags([result, all_but_one.bit(0), Term::truth(false)]),
        }
        s.spoil(&[Overflow]);
    });
    result
}

fn low_bits(a: Term, count: Term) -> Term {
    a & !a.like(-1).binary(Op::Shl, count.zero_extend(a.bits()))
}

/// Each bit of a mask, and how many below it are set.
fn under_mask(mask: Term) -> impl Iterator<Item = (Term, Term)> {
    mask.split(1).scan(mask.like(0), |count, bit| {
        Some((bit, std::mem::replace(count, *count + bit.zero_extend(count.bits()))))
    })
}

/// The result of a row with two inputs, which also sets the flags.
fn of_two(s: &mut Step<'_, '_>, mnemonic: &str, a: Term, b: Term) -> Option<Term> {
    let none = Term::truth(false);
    Some(match mnemonic {
        "ADD" => arithmetic(s, a.add_with_carry(b, none)),
        "ADC" => arithmetic(s, a.add_with_carry(b, s.special(Carry))),
        "SUB" | "CMP" => arithmetic(s, a.subtract_with_borrow(b, none)),
        "SBB" => arithmetic(s, a.subtract_with_borrow(b, s.special(Carry))),
        "AND" | "TEST" => logical(s, a & b),
        "ANDN" => logical(s, !a & b),
        "OR" => logical(s, a | b),
        "XOR" => logical(s, a ^ b),
        "IMUL" => {
            set_product_flags(s, a.product_overflows(b, true));
            a * b
        }
        "BT" => {
            s.spoil(&[Negative, Overflow]);
            s.set_special(Carry, a.shift_modular(Op::Lshr, b).bit(0));
            a
        }
        "SHL" | "SHR" | "SAR" | "ROL" | "ROR" => shift(s, mnemonic, a, b),
        "SHLX" => a.shift_modular(Op::Shl, b),
        "SHRX" => a.shift_modular(Op::Lshr, b),
        "SARX" => a.shift_modular(Op::Ashr, b),
        "RORX" => a.funnel(a, b, false),
        "CRC" => a.low(32).checksum(b, 0x82f6_3b78).zero_extend(a.bits()),
        "BEXTR" => {
            let field =
                logical(s, low_bits(a.binary(Op::Lshr, b.low(8).zero_extend(a.bits())), b.part(8, 8)));
            s.spoil(&[Negative]);
            field
        }
        "BZHI" => {
            arithmetic(s, [low_bits(a, b.low(8)), !b.low(8).below(Term::int(8, a.bits().into())), none])
        }
        "PDEP" => Term::join(under_mask(b).map(|(is_set, rank)| is_set & a.binary(Op::Lshr, rank).bit(0))),
        "PEXT" => {
            let moved = under_mask(b)
                .zip(a.split(1))
                .map(|((is_set, rank), bit)| (is_set & bit).zero_extend(a.bits()).binary(Op::Shl, rank));
            moved.fold(a.like(0), |all, bit| all | bit)
        }
        _ => return None,
    })
}

fn of_one(s: &mut Step<'_, '_>, mnemonic: &str, a: Term, bits: u32) -> Option<Term> {
    let none = Term::truth(false);
    let carry = s.special(Carry);
    Some(match mnemonic {
        "MOV" => a,
        "MOVZX" => a.zero_extend(bits),
        "MOVSX" => a.sign_extend(bits),
        "MOVBE" | "BSWAP" => a.reverse(8),
        "NOT" => !a,
        "NEG" => arithmetic(s, a.like(0).subtract_with_borrow(a, none)),
        "INC" | "DEC" => {
            let [result, _, overflows] =
                a.add_with_carry(a.like(if mnemonic == "INC" { 1 } else { -1 }), none);
            arithmetic(s, [result, carry, overflows])
        }
        "POPCNT" => logical(s, a.count_ones().zero_extend(bits)),
        "LZCNT" | "TZCNT" => {
            let count = if mnemonic == "LZCNT" { a.leading_zeros() } else { a.trailing_zeros() };
            s.set_flags([count, a.is(0), none]);
            s.spoil(&[Negative, Overflow]);
            count
        }
        "BLSR" => arithmetic(s, [a & (a - a.like(1)), a.is(0), none]),
        _ => return None,
    })
}

/// The rows that work on the number of two words in rdx and rax. A division has a meaning only if that is one word, extended.
fn on_accumulator(s: &mut Step<'_, '_>, mnemonic: &str, b: Term) -> Option<()> {
    let [low, high] = [sized(s, RAX, b.bits())?, sized(s, RDX, b.bits())?];
    let a = s.cpu.get(low)?;
    let is_signed = mnemonic.starts_with('I');
    let results = if mnemonic.ends_with("MUL") {
        set_product_flags(s, a.product_overflows(b, is_signed));
        [a * b, a.multiply_high(b, is_signed)]
    } else {
        let extension = a.resize(2 * a.bits(), is_signed).part(a.bits(), a.bits());
        s.cpu.require(s.cpu.get(high)?.equals(extension) & !a.division_faults(b, is_signed));
        s.spoil(&FLAGS);
        if is_signed { [Op::Sdiv, Op::Srem] } else { [Op::Udiv, Op::Urem] }.map(|op| a.binary(op, b))
    };
    s.cpu.set(low, results[0])?;
    s.cpu.set(high, results[1])
}

/// The manuals do not agree on what these leave for zero, even in the upper half of the register.
fn scan(s: &mut Step<'_, '_>, mnemonic: &str, a: Term) -> Option<()> {
    let last = a.like(i64::from(a.bits()) - 1);
    s.write(0, if mnemonic == "BSF" { a.trailing_zeros() } else { last - a.leading_zeros() })?;
    s.spoil(&FLAGS);
    s.set_special(Zero, a.is(0));
    let Operand::Phys(result) = s.operand(0) else { return None };
    let whole = sized(s, result, 64)?;
    s.when(a.is(0), |s| s.cpu.set(whole, Term::arbitrary(64)))
}

/// The accumulator is written only if it differs.
fn compare_exchange(s: &mut Step<'_, '_>, address: Term, new: Term) -> Option<()> {
    let accumulator = sized(s, RAX, new.bits())?;
    let expected = s.cpu.get(accumulator)?;
    let old = s.load(address, new.bits());
    of_two(s, "CMP", expected, old)?;
    s.store(address, old.equals(expected).choose(new, old));
    s.when(!old.equals(expected), |s| s.cpu.set(accumulator, old))
}

pub fn meaning(s: &mut Step<'_, '_>) -> Option<()> {
    let name = s.row.name;
    let (mnemonic, rest) =
        name.split_at(name.find(|letter: char| !letter.is_ascii_uppercase()).unwrap_or(name.len()));
    let mut widths =
        rest.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    let bits: u32 = widths.next().unwrap_or(64);
    let places = places(s)?;
    match (mnemonic, &places[..]) {
        ("JMP", [Place::Number(_)]) => s.branch(Term::truth(true)),
        ("MFENCE", _) => Some(()),
        ("JCC", _) => condition(s, 1).and_then(|holds| s.branch(holds)),
        ("SETCC", _) => condition(s, 1).and_then(|holds| s.write(0, holds.zero_extend(8))),
        ("CMOV", _) => condition(s, 3).and_then(|holds| s.write(0, holds.choose(s.read(2)?, s.read(1)?))),
        ("MOV", [_]) => {
            let zero = logical(s, Term::int(32, 0));
            s.write(0, zero)
        }
        ("LEA", &[_, Place::Memory(address)]) => s.write(0, address.low(s.read(0)?.bits())),
        ("PUSH", _) => {
            let value = s.read(0)?;
            let top = s.cpu.get(RSP)? - value.like(8);
            s.cpu.set(RSP, top)?;
            s.store(top, value);
            Some(())
        }
        ("POP", _) => {
            let top = s.cpu.get(RSP)?;
            let value = s.load(top, 64);
            s.cpu.set(RSP, top + top.like(8))?;
            s.write(0, value)
        }
        ("CDQ" | "CQO", _) => {
            let bits = if mnemonic == "CDQ" { 32 } else { 64 };
            s.cpu.set(sized(s, RDX, bits)?, s.cpu.get(RAX)?.bit(bits - 1).sign_extend(bits))
        }
        ("MUL" | "IMUL" | "DIV" | "IDIV", [_]) => on_accumulator(s, mnemonic, s.read(0)?),
        ("BSF" | "BSR", _) => scan(s, mnemonic, s.read(2)?),
        ("XCHG" | "LXADD", &[_, _, Place::Memory(address)]) => {
            let given = s.read(1)?;
            let old = s.load(address, bits);
            let new = if mnemonic == "XCHG" { given } else { of_two(s, "ADD", old, given)? };
            s.store(address, new);
            s.write(0, old)
        }
        ("LCMPXCHG", &[Place::Memory(address), _]) => compare_exchange(s, address, s.read(5)?),
        (_, &[to, _]) if name.ends_with("CL") => {
            let result = shift(s, mnemonic, s.read(1)?, s.cpu.get(CL)?);
            write(s, to, result)
        }
        ("ADD" | "SUB" | "AND" | "OR" | "XOR" | "CMP" | "TEST" | "BT", &[first, second])
        | (_, &[_, first, second]) => {
            let [a, b] = [read(s, first, bits)?, read(s, second, bits)?];
            let result = of_two(s, mnemonic, a, b)?;
            if matches!(mnemonic, "CMP" | "TEST" | "BT") { Some(()) } else { write(s, places[0], result) }
        }
        (_, &[to, from]) => {
            let extends = matches!(mnemonic, "MOVZX" | "MOVSX");
            let a = read(s, from, if extends { widths.next()? } else { bits })?;
            let result = of_one(s, mnemonic, a, bits)?;
            write(s, to, result)
        }
        _ => None,
    }
}
