//! Which constants an instruction can hold, and how to make the others.

use super::insts::*;
use super::regs::{WZR, X17, XZR};
use mirlin_mir::{PhysReg, operands, zero_extend};
use mirlin_target::assembler::Sink;

/// `value` as the 12 bits of an addition and their shift.
pub fn arithmetic(value: i64) -> Option<[i64; 2]> {
    [0, 12].into_iter().find(|shift| value & !(0xfff << shift) == 0).map(|shift| [value >> shift, shift])
}

/// The field `N:immr:imms` for a logical instruction of `bits` bits. It can hold a rotated run of ones that
/// repeats with a period of a power of two.
pub fn logical(value: i64, bits: u32) -> Option<i64> {
    let low = zero_extend(value, bits);
    let value = if bits == 32 { low | low << 32 } else { low };
    let size = [2, 4, 8, 16, 32, 64].into_iter().find(|&size| value.rotate_left(size) == value)?;
    let ones = value.count_ones() * size / 64;
    // A run starts at a one that has a zero below it.
    let start = (value & !value.rotate_left(1)).trailing_zeros();
    let is_one_run = (1..size).contains(&ones) && value.rotate_right(start).trailing_ones() == ones;
    is_one_run.then(|| {
        i64::from(
            u32::from(size == 64) << 12
                | ((size - start) % size) << 6
                | (!(2 * size - 1) & 0x3f)
                | (ones - 1),
        )
    })
}

/// The value that a field stands for, if it is the one that [`logical`] gives for it.
pub(super) fn logical_value(field: i64, bits: u32) -> Option<u64> {
    let rotation = (field >> 6 & 0x3f) as u32;
    let imms = field & 0x3f;
    let size = 1u32 << (field >> 12 << 6 | !imms & 0x3f).checked_ilog2()?;
    let run = u64::MAX >> (63 - (imms as u32 & (size - 1)));
    let value =
        (0..64).step_by(size as usize).fold(0u64, |value, at| value | run << at).rotate_right(rotation);
    (logical(value as i64, bits) == Some(field)).then(|| zero_extend(value as i64, bits))
}

/// The float that a byte stands for: a sign, three bits of exponent and four of fraction.
pub(super) fn float_value(byte: i64) -> f64 {
    let magnitude = (16 + (byte & 15)) as f64 / 16.0 * 2f64.powi(((byte >> 4 & 7) ^ 4) as i32 - 3);
    if byte >> 7 == 0 { magnitude } else { -magnitude }
}

/// The byte that stands for a float of `width` bits, if one does.
pub(super) fn float_byte(bits: i64, width: u32) -> Option<i64> {
    let fraction = if width == 32 { 23 } else { 52 };
    let byte = (bits >> (width - 1) & 1) << 7 | bits >> (fraction - 4) & 0x7f;
    let value = float_value(byte);
    let exact = if width == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
    (exact == zero_extend(bits, width)).then_some(byte)
}

/// A byte of ones for each bit that is set.
pub(super) fn byte_mask(bits: i64) -> u64 {
    (0..8).filter(|bit| bits >> bit & 1 == 1).map(|bit| 0xff << (8 * bit)).sum()
}

/// Puts any constant in a physical register, with up to four instructions.
pub(super) fn load(out: &mut dyn Sink, to: PhysReg, value: i64, bits: u32) {
    let wide = usize::from(bits == 64);
    let halfword = |shift: u32| value >> shift & 0xffff;
    let differing =
        |background: i64| (0..bits).step_by(16).filter(move |&shift| halfword(shift) != background);
    let (background, first) = if differing(0xffff).count() < differing(0).count() {
        (0xffff, [MOVNWi, MOVNXi])
    } else {
        (0, [MOVZWi, MOVZXi])
    };
    if let Some(mask) = logical(value, bits)
        && differing(background).count() > 1
    {
        out.emit([ORRWri, ORRXri][wide], operands![to, [WZR, XZR][wide], mask]);
        return;
    }
    let mut shifts = differing(background);
    let shift = shifts.next().unwrap_or(0);
    out.emit(first[wide], operands![to, halfword(shift) ^ background, i64::from(shift)]);
    for shift in shifts {
        out.emit([MOVKWi, MOVKXi][wide], operands![to, to, halfword(shift), i64::from(shift)]);
    }
}

/// `to = from + value`, for any value. Either register may be the stack pointer; x17 may be overwritten.
pub(super) fn add(out: &mut dyn Sink, to: PhysReg, mut from: PhysReg, value: i64) {
    let (magnitude, by_immediate, by_register) =
        if value < 0 { (-value, SUBXri, SUBXrx64) } else { (value, ADDXri, ADDXrx64) };
    if magnitude >> 24 != 0 {
        load(out, X17, magnitude, 64);
        out.emit(by_register, operands![to, from, X17, super::UXTX]);
        return;
    }
    if magnitude >> 12 != 0 {
        out.emit(by_immediate, operands![to, from, magnitude >> 12, 12]);
        from = to;
    }
    if magnitude & 0xfff != 0 || from != to {
        out.emit(by_immediate, operands![to, from, magnitude & 0xfff, 0]);
    }
}
