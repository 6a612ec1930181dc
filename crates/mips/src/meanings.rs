//! What the scalar integer rows of `insts.rs` do. This file is no part of the crate: the prover compiles it, and
//! its tests hold each meaning to the processor. `docs/proofs.md` says more.

use crate::meaning::processor::Special::{High, Low};
use crate::meaning::step::Step;
use crate::term::{Op, Term};
use mirlin_mips::regs::{A0, A1, A2, A3, AT, V0};
use mirlin_mir::sign_extend;

fn signed_half(s: &mut Step<'_, '_>, index: usize) -> Option<Term> {
    s.decoded(index, 32, |number| Some(sign_extend(number, 16)))
}

fn unsigned_half(s: &mut Step<'_, '_>, index: usize) -> Option<Term> {
    s.decoded(index, 32, |number| Some(number & 0xffff))
}

fn address(s: &mut Step<'_, '_>, bits: u32) -> Option<Term> {
    let address = s.read(1)? + signed_half(s, 2)?;
    s.cpu.require_aligned(address, (bits / 8).into());
    Some(address)
}

fn load(s: &mut Step<'_, '_>, bits: u32) -> Option<Term> {
    address(s, bits).map(|address| s.load(address, bits))
}

/// For each byte of the register, from the lowest: its address, and whether it is in the same word of memory as the one named.
/// That is the highest byte for an access on the left, and the lowest for one on the right.
fn partial(s: &mut Step<'_, '_>, is_left: bool) -> Option<[(Term, Term); 4]> {
    let named = address(s, 8)?;
    let step = if s.cpu.target.isa.big_endian { -1 } else { 1 };
    Some([0, 1, 2, 3].map(|byte| {
        let distance = step * if is_left { byte - 3 } else { byte };
        let within = named.low(2).zero_extend(4) + Term::int(4, distance);
        (named + named.like(distance), within.below(within.like(4)))
    }))
}

fn load_partial(s: &mut Step<'_, '_>, is_left: bool) -> Option<Term> {
    let old = s.read(3)?;
    let bytes = partial(s, is_left)?.into_iter().zip(old.split(8));
    Some(Term::join(
        bytes.map(|((at, is_read), old)| is_read.choose(s.when(is_read, |s| s.load(at, 8)), old)),
    ))
}

/// The first bit and the width of a field.
fn field(s: &mut Step<'_, '_>) -> Option<(u32, u32)> {
    let [start, count] = [s.choice(2)? as u32, s.choice(3)? as u32];
    (start + count <= 32).then_some((start, count))
}

/// The result of a row that has one.
fn result(s: &mut Step<'_, '_>) -> Option<Term> {
    let name = s.row.name;
    Some(match name {
        "ADDu" => s.read(1)? + s.read(2)?,
        "SUBu" => s.read(1)? - s.read(2)?,
        "AND" => s.read(1)? & s.read(2)?,
        "OR" => s.read(1)? | s.read(2)?,
        "XOR" => s.read(1)? ^ s.read(2)?,
        "NOR" => !(s.read(1)? | s.read(2)?),
        "SLT" => s.read(1)?.less(s.read(2)?).zero_extend(32),
        "SLTu" => s.read(1)?.below(s.read(2)?).zero_extend(32),
        "ADDiu" => s.read(1)? + signed_half(s, 2)?,
        "SLTi" => s.read(1)?.less(signed_half(s, 2)?).zero_extend(32),
        "SLTiu" => s.read(1)?.below(signed_half(s, 2)?).zero_extend(32),
        "ANDi" => s.read(1)? & unsigned_half(s, 2)?,
        "ORi" => s.read(1)? | unsigned_half(s, 2)?,
        "XORi" => s.read(1)? ^ unsigned_half(s, 2)?,
        "LUi" => s.decoded(1, 32, |number| Some(number << 16))?,
        "SLL" => s.read(1)?.shift_modular(Op::Shl, s.immediate(2, 32)?),
        "SRL" => s.read(1)?.shift_modular(Op::Lshr, s.immediate(2, 32)?),
        "SRA" => s.read(1)?.shift_modular(Op::Ashr, s.immediate(2, 32)?),
        "ROTR" => s.read(1)?.funnel(s.read(1)?, s.immediate(2, 32)?, false),
        "SLLV" => s.read(1)?.shift_modular(Op::Shl, s.read(2)?),
        "SRLV" => s.read(1)?.shift_modular(Op::Lshr, s.read(2)?),
        "SRAV" => s.read(1)?.shift_modular(Op::Ashr, s.read(2)?),
        "ROTRV" => s.read(1)?.funnel(s.read(1)?, s.read(2)?, false),
        "CLZ" => s.read(1)?.leading_zeros(),
        "CLO" => (!s.read(1)?).leading_zeros(),
        "SEB" => s.read(1)?.low(8).sign_extend(32),
        "SEH" => s.read(1)?.low(16).sign_extend(32),
        "WSBH" => Term::join(s.read(1)?.split(16).map(|half| half.reverse(8))),
        "EXT" => {
            let (start, count) = field(s)?;
            s.read(1)?.part(start, count).zero_extend(32)
        }
        "INS" => {
            let (start, count) = field(s)?;
            let place = |bits: Term| bits.low(count).zero_extend(32).shift_by(Op::Shl, start);
            place(s.read(1)?) | s.read(4)? & !place(Term::int(32, -1))
        }
        "MUL" => {
            s.spoil(&[High, Low]);
            s.read(1)? * s.read(2)?
        }
        "MFHI" => s.special(High),
        "MFLO" => s.special(Low),
        "MOVZ_I_I" => s.read(2)?.is(0).choose(s.read(1)?, s.read(3)?),
        "MOVN_I_I" => s.read(2)?.is(0).choose(s.read(3)?, s.read(1)?),
        "LB" | "LBu" => load(s, 8)?.resize(32, name == "LB"),
        "LH" | "LHu" => load(s, 16)?.resize(32, name == "LH"),
        "LW" => load(s, 32)?,
        "LWL" | "LWR" => load_partial(s, name == "LWL")?,
        _ => return None,
    })
}

/// It reads and writes a whole word, which no fault can part. To one thread, that touches only the bytes under the mask.
fn compare_exchange(s: &mut Step<'_, '_>) -> Option<()> {
    let [word, expected, new, mask] = [s.cpu.get(A0)?, s.cpu.get(A1)?, s.cpu.get(A2)?, s.cpu.get(A3)?];
    s.cpu.require_aligned(word, 4);
    s.cpu.require((new & !mask).is(0));
    let is_big = s.cpu.target.isa.big_endian;
    let bytes = || {
        (0..4)
            .zip(mask.split(8))
            .map(|(byte, mask)| (word + word.like(if is_big { 3 - byte } else { byte }), !mask.is(0)))
    };
    let old = Term::join(bytes().map(|(at, is_under)| s.when(is_under, |s| s.load(at, 8))));
    let updated = (old & mask).equals(expected).choose(old & !mask | new, old);
    for ((at, is_under), byte) in bytes().zip(updated.split(8)) {
        s.when(is_under, |s| s.store(at, byte));
    }
    s.cpu.set(AT, Term::arbitrary(32))?;
    s.cpu.set(V0, old & mask)
}

fn is_taken(s: &Step<'_, '_>) -> Option<Term> {
    let zero = Term::int(32, 0);
    Some(match s.row.name {
        "B" | "J" => Term::truth(true),
        "BEQ" => s.read(0)?.equals(s.read(1)?),
        "BNE" => !s.read(0)?.equals(s.read(1)?),
        "BLTZ" => s.read(0)?.less(zero),
        "BGEZ" => !s.read(0)?.less(zero),
        "BGTZ" => zero.less(s.read(0)?),
        "BLEZ" => !zero.less(s.read(0)?),
        _ => return None,
    })
}

pub fn meaning(s: &mut Step<'_, '_>) -> Option<()> {
    let name = s.row.name;
    match name {
        _ if s.row.defs == 1 => return result(s).and_then(|result| s.write(0, result)),
        "NOP" | "SYNC" => {}
        "MULT" | "MULTu" => {
            s.set_special(Low, s.read(0)? * s.read(1)?);
            s.set_special(High, s.read(0)?.multiply_high(s.read(1)?, name == "MULT"));
        }
        "SDIV" | "UDIV" => {
            let [a, b] = [s.read(0)?, s.read(1)?];
            let [quotient, remainder] =
                if name == "SDIV" { [Op::Sdiv, Op::Srem] } else { [Op::Udiv, Op::Urem] };
            s.set_special(Low, a.binary(quotient, b));
            s.set_special(High, a.binary(remainder, b));
            s.when(a.division_faults(b, name == "SDIV"), |s| s.spoil(&[High, Low]));
        }
        "SB" | "SH" | "SW" => {
            let bits = 8 << "BHW".find(&name[1..])?;
            let at = address(s, bits)?;
            s.store(at, s.read(0)?.low(bits));
        }
        "SWL" | "SWR" => {
            for ((at, is_written), byte) in partial(s, name == "SWL")?.into_iter().zip(s.read(0)?.split(8)) {
                s.when(is_written, |s| s.store(at, byte));
            }
        }
        "CAS_LOOP" => compare_exchange(s)?,
        "TEQ" => s.cpu.require(!s.read(0)?.equals(s.read(1)?)),
        _ => s.branch(is_taken(s)?)?,
    }
    Some(())
}
