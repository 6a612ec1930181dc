//! What the scalar integer rows of `insts.rs` do, flags included. This file is no part of the crate: the prover compiles it, and
//! its tests hold each meaning to the processor. `docs/proofs.md` says more.
//!
//! Most names are a mnemonic, `W` or `X`, and small letters for the form.

use crate::meaning::processor::Special::{Carry, Negative, Overflow, Zero};
use crate::meaning::step::Step;
use crate::term::{Op, Term};
use mirlin_aarch64::regs::{X16, X17};

/// Flipping the lowest bit of a code negates it.
fn condition(s: &mut Step<'_, '_>, index: usize) -> Option<Term> {
    let code = s.choice(index)?;
    let [carry, zero, negative, overflow] = [Carry, Zero, Negative, Overflow].map(|flag| s.special(flag));
    let in_order = !(negative ^ overflow);
    let holds = [zero, carry, negative, overflow, carry & !zero, in_order, in_order & !zero];
    Some(*holds.get(code as usize / 2)? ^ Term::int(1, code))
}

/// The mask that the field `N:immr:imms` stands for: a run of ones, rotated within an element that repeats.
fn bit_mask(field: i64, bits: u32) -> Option<i64> {
    let size = 1 << (field >> 12 << 6 | !field & 0x3f).checked_ilog2()?;
    let ones = (field & (size - 1)) + 1;
    let rotation = field >> 6 & 0x3f;
    let is_set = |bit: i64| (bit + rotation) % size < ones;
    (ones < size && size <= bits.into())
        .then(|| (0..64).filter(|&bit| is_set(bit)).fold(0, |mask, bit| mask | 1 << bit))
}

/// The last input of an addition or a logical operation, by the form of its row.
fn flexible(s: &mut Step<'_, '_>, form: &str, bits: u32) -> Option<Term> {
    match form {
        "rr" | "rx64" => s.read(2),
        "ri" if s.row.slots.len() == 3 => s.decoded(2, bits, |field| bit_mask(field, bits)),
        "ri" => {
            let shift = s.choice(3).filter(|shift| shift % 12 == 0)?;
            s.decoded(2, bits, |number| Some((number & 0xfff) << shift))
        }
        "rs" => {
            let a = s.read(2)?;
            let code = s.choice(3)?;
            let amount = a.like(Some(code % 64).filter(|&amount| amount < bits.into())?);
            let shift = [Op::Shl, Op::Lshr, Op::Ashr].get(code as usize / 64);
            Some(shift.map_or_else(|| a.funnel(a, amount, false), |&op| a.binary(op, amount)))
        }
        "rx" => {
            let code = s.choice(3).filter(|code| code & 7 <= 4 && code >> 3 & 3 != 3)?;
            let extended = s.read(2)?.low(8 << (code >> 3 & 3)).resize(bits, code >> 5 == 1);
            Some(extended.shift_by(Op::Shl, code as u32 & 7))
        }
        _ => None,
    }
}

/// A subtraction carries unless it borrows.
fn subtract(a: Term, b: Term) -> [Term; 3] {
    let [difference, borrows, overflows] = a.subtract_with_borrow(b, Term::truth(false));
    [difference, !borrows, overflows]
}

fn arithmetic(s: &mut Step<'_, '_>, mnemonic: &str, form: &str) -> Option<()> {
    let a = s.read(1)?;
    let b = flexible(s, form, a.bits())?;
    let none = Term::truth(false);
    let outcome = match &mnemonic[..3] {
        "ADD" => a.add_with_carry(b, none),
        "SUB" => subtract(a, b),
        "AND" => [a & b, none, none],
        "BIC" => [a & !b, none, none],
        "ORR" => [a | b, none, none],
        "ORN" => [a | !b, none, none],
        _ => [a ^ b, none, none],
    };
    if mnemonic.ends_with('S') {
        s.set_flags(outcome);
    }
    s.write(0, outcome[0])
}

/// The bits up to `last` go down by `rotation`, or else up by what that leaves of the width.
fn bit_field(a: Term, rotation: u32, last: u32, is_signed: bool) -> Term {
    match last.checked_sub(rotation) {
        Some(span) => a.part(rotation, span + 1).resize(a.bits(), is_signed),
        None => a.low(last + 1).resize(a.bits(), is_signed).shift_by(Op::Shl, a.bits() - rotation),
    }
}

/// A register with 16 bits of `background` replaced, by the number and the shift from operand `index` on.
fn halfword(s: &mut Step<'_, '_>, index: usize, background: Term) -> Option<Term> {
    let shift = s.choice(index + 1).filter(|&shift| shift % 16 == 0 && shift < background.bits().into())?;
    let mut parts: Vec<_> = background.split(16).collect();
    parts[shift as usize / 16] = s.immediate(index, 16)?;
    Some(Term::join(parts))
}

fn compare_if(s: &mut Step<'_, '_>, form: &str) -> Option<()> {
    let a = s.read(0)?;
    let b = if form == "i" { s.immediate(1, a.bits())? } else { s.read(1)? };
    let holds = condition(s, 3)?;
    let otherwise = Term::int(4, s.choice(2)?);
    for (flag, value) in [Overflow, Carry, Zero, Negative].into_iter().zip(otherwise.split(1)) {
        s.set_special(flag, value);
    }
    s.when(holds, |s| s.set_flags(subtract(a, b)));
    Some(())
}

/// The width of an access and whether it has a sign, by the letters after its mnemonic, and what follows those.
fn size(letters: &str) -> Option<(u32, bool, &str)> {
    const SIZES: [(&str, u32); 9] =
        [("SB", 8), ("SH", 16), ("SW", 32), ("BB", 8), ("HH", 16), ("B", 8), ("H", 16), ("W", 32), ("X", 64)];
    SIZES.iter().find_map(|&(start, bits)| Some((bits, start.starts_with('S'), letters.strip_prefix(start)?)))
}

fn load_or_store(s: &mut Step<'_, '_>, mnemonic: &str, letters: &str) -> Option<()> {
    let (bits, is_signed, form) = size(letters)?;
    let bytes = i64::from(bits / 8);
    let count = if mnemonic.ends_with('P') { 2 } else { 1 };
    let offset = match mnemonic {
        "LDAR" | "STLR" => {
            s.cpu.require_aligned(s.read(1)?, bytes as u64);
            Term::int(64, 0)
        }
        "LDUR" | "STUR" => s.immediate(2, 64)?,
        _ if form.contains("ro") => {
            let index = s.read(2)?.resize(64, s.choice(3)? == 1);
            index.shift_by(Op::Shl, s.choice(4)? as u32 * bytes.ilog2())
        }
        _ => s.decoded(count + 1, 64, |number| Some(number * bytes))?,
    };
    let first = s.read(count)? + offset;
    for index in 0..count {
        let address = first + first.like(bytes * index as i64);
        let register = s.read(index)?;
        if mnemonic.starts_with("ST") {
            s.store(address, register.low(bits));
        } else {
            let loaded = s.load(address, bits);
            s.write(index, loaded.resize(register.bits(), is_signed))?;
        }
    }
    Some(())
}

fn atomic(s: &mut Step<'_, '_>, mnemonic: &str, letters: &str) -> Option<()> {
    let (bits, ..) = size(letters)?;
    let address = s.read(if mnemonic == "CAS_LOOP" { 0 } else { s.row.slots.len() - 1 })?;
    s.cpu.require_aligned(address, (bits / 8).into());
    let given = s.read(1)?.low(bits);
    let old = s.load(address, bits);
    let new = match mnemonic {
        "SWPAL" => given,
        "LDADDAL" => old + given,
        "LDCLRAL" => old & !given,
        "LDEORAL" => old ^ given,
        "LDSETAL" => old | given,
        _ => old.equals(given).choose(s.read(2)?.low(bits), old),
    };
    s.store(address, new);
    if mnemonic != "CAS_LOOP" {
        return s.write(0, old.zero_extend(bits.max(32)));
    }
    s.spoil(&[Carry, Zero, Negative, Overflow]);
    s.cpu.set(X17, Term::arbitrary(64))?;
    s.cpu.set(X16, old.zero_extend(64))
}

/// The result of a row that has one, and sets no flag.
fn result(s: &mut Step<'_, '_>, mnemonic: &str) -> Option<Term> {
    let bits = s.read(0)?.bits();
    let zero = Term::int(bits, 0);
    Some(match mnemonic {
        "MOVZ" => halfword(s, 1, zero)?,
        "MOVN" => !halfword(s, 1, zero)?,
        "MOVK" => halfword(s, 2, s.read(1)?)?,
        "MADD" => s.read(3)? + s.read(1)? * s.read(2)?,
        "MSUB" => s.read(3)? - s.read(1)? * s.read(2)?,
        "SMADDL" => s.read(3)? + s.read(1)?.sign_extend(64) * s.read(2)?.sign_extend(64),
        "UMADDL" => s.read(3)? + s.read(1)?.zero_extend(64) * s.read(2)?.zero_extend(64),
        "SMULH" | "UMULH" => s.read(1)?.multiply_high(s.read(2)?, mnemonic == "SMULH"),
        "UDIV" => s.read(1)?.binary(Op::Udiv, s.read(2)?),
        "SDIV" => s.read(1)?.binary(Op::Sdiv, s.read(2)?),
        "LSLV" => s.read(1)?.shift_modular(Op::Shl, s.read(2)?),
        "LSRV" => s.read(1)?.shift_modular(Op::Lshr, s.read(2)?),
        "ASRV" => s.read(1)?.shift_modular(Op::Ashr, s.read(2)?),
        "RORV" => s.read(1)?.funnel(s.read(1)?, s.read(2)?, false),
        "EXTR" => s.read(1)?.funnel(s.read(2)?, s.immediate(3, bits)?, false),
        "SBFM" | "UBFM" => {
            bit_field(s.read(1)?, s.choice(2)? as u32, s.choice(3)? as u32, mnemonic == "SBFM")
        }
        "RBIT" => s.read(1)?.reverse(1),
        "REV" => s.read(1)?.reverse(8),
        "CLZ" => s.read(1)?.leading_zeros(),
        _ if let Some(rest) = mnemonic.strip_prefix("CRC32") => {
            let polynomial = if rest.starts_with('C') { 0x82f6_3b78 } else { 0xedb8_8320 };
            let (width, ..) = size(s.row.name[5..].trim_start_matches('C'))?;
            s.read(1)?.checksum(s.read(2)?.low(width), polynomial)
        }
        "CSEL" => condition(s, 3)?.choose(s.read(1)?, s.read(2)?),
        "CSINC" => condition(s, 3)?.choose(s.read(1)?, s.read(2)? + zero.like(1)),
        "CSINV" => condition(s, 3)?.choose(s.read(1)?, !s.read(2)?),
        "CSNEG" => condition(s, 3)?.choose(s.read(1)?, -s.read(2)?),
        _ => return None,
    })
}

pub fn meaning(s: &mut Step<'_, '_>) -> Option<()> {
    const ACCESSES: [&str; 8] = ["LDR", "LDUR", "LDP", "LDAR", "STR", "STUR", "STP", "STLR"];
    const ATOMICS: [&str; 7] = ["SWPAL", "LDADDAL", "LDCLRAL", "LDEORAL", "LDSETAL", "CASAL", "CAS_LOOP"];
    let name = s.row.name.trim_end_matches("Far");
    let after = |mnemonic: &'static str| Some((mnemonic, name.strip_prefix(mnemonic)?));
    if let Some((mnemonic, letters)) = ACCESSES.into_iter().find_map(after) {
        return load_or_store(s, mnemonic, letters);
    }
    if let Some((mnemonic, letters)) = ATOMICS.into_iter().find_map(after) {
        return atomic(s, mnemonic, letters);
    }
    let (capitals, form) = name.split_at(name.find(char::is_lowercase).unwrap_or(name.len()));
    let mnemonic = capitals.strip_suffix(['W', 'X']).unwrap_or(capitals);
    let taken = match mnemonic {
        "B" if form.is_empty() => Term::truth(true),
        "B" => condition(s, 0)?,
        "CBZ" => s.read(0)?.is(0),
        "CBNZ" => !s.read(0)?.is(0),
        "TBZ" => !s.read(0)?.bit(s.choice(1)? as u32),
        "TBNZ" => s.read(0)?.bit(s.choice(1)? as u32),
        "ADD" | "ADDS" | "SUB" | "SUBS" | "AND" | "ANDS" | "BIC" | "ORR" | "ORN" | "EOR" => {
            return arithmetic(s, mnemonic, form);
        }
        "CCMP" => return compare_if(s, form),
        _ if s.row.defs == 1 => return result(s, mnemonic).and_then(|result| s.write(0, result)),
        _ => return None,
    };
    s.branch(taken)
}
