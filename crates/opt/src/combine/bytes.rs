//! Numbers that are put together from adjacent bytes in memory, as portable C reads them, become one load.

use super::Combiner;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Inst, MemAccess, Reg, Type, operands};

/// The most instructions that are looked at for one number.
const MAX_STEPS: u32 = 40;

/// Where each byte of a value, from the lowest, was loaded from, unless it is zero.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    base: Reg,
    offsets: [Option<i32>; 8],
    epoch: u32,
}

/// Adjacent bytes that one load can give.
pub(super) struct Run {
    bytes: Bytes,
    /// The offset of the first in memory, and the index of the lowest in the value.
    offset: i32,
    lowest: u32,
    size: u32,
    is_reversed: bool,
}

impl Combiner<'_> {
    fn trace(&self, reg: Reg, steps: &mut u32) -> Option<Bytes> {
        let func = &*self.func;
        let def = self.func.def(reg)?;
        *steps = steps.checked_sub(1)?;
        if let Some(known) = self.gathered.get(&reg) {
            return Some(*known).filter(|known| known.epoch == self.epoch);
        }
        let constant = || func.constant_bits(func.reg(def, 2));
        let (shift, kept) = match func.opcode(def) {
            G_LOAD | G_ZEXTLOAD => return self.loaded_bytes(def),
            G_OR => {
                let mut a = self.trace(func.reg(def, 1), steps)?;
                let b = self.trace(func.reg(def, 2), steps)?;
                for (ours, theirs) in a.offsets.iter_mut().zip(b.offsets) {
                    if ours.is_some() && theirs.is_some() {
                        return None;
                    }
                    *ours = ours.or(theirs);
                }
                return (a.base == b.base).then_some(a);
            }
            G_ZEXT => (0, 8),
            G_SHL => (
                constant().filter(|&amount| amount % 8 == 0 && amount < 64)? as usize / 8,
                func.ty(reg).bytes() as usize,
            ),
            _ => return None,
        };
        let inner = self.trace(func.reg(def, 1), steps)?;
        let offsets = std::array::from_fn(|byte| {
            if (shift..kept).contains(&byte) { inner.offsets[byte - shift] } else { None }
        });
        Some(Bytes { offsets, ..inner })
    }

    fn loaded_bytes(&self, load: Inst) -> Option<Bytes> {
        let func = &*self.func;
        let [result, pointer] = self.func.regs_of(load);
        let size = self.func.mem(load).ty.bytes();
        let is_exact = func.opcode(load) == G_ZEXTLOAD || size == func.ty(result).bytes();
        let mut base = pointer;
        let mut offset = 0;
        for _ in 0..2 {
            let Some([_, inner, distance]) = func.def_with(base, G_PTR_ADD).map(|add| func.regs_of(add))
            else {
                break;
            };
            let Some(distance) =
                func.constant_value(distance).and_then(|distance| i16::try_from(distance).ok())
            else {
                break;
            };
            base = inner;
            offset += i32::from(distance);
        }
        let offsets = std::array::from_fn(|byte| (byte < size as usize).then_some(offset + byte as i32));
        (is_exact && self.known[result].epoch == self.epoch).then_some(Bytes {
            base,
            offsets,
            epoch: self.epoch,
        })
    }

    pub(super) fn find_run(&self, inst: Inst) -> Option<Run> {
        let isa = self.func.isa;
        if isa.strict_alignment
            || self.func.is_restricted_to(mirlin_mir::Features::STRICT_ALIGNMENT)
            || isa.big_endian
        {
            return None;
        }
        let bytes = self.trace(self.func.reg(inst, 0), &mut { MAX_STEPS })?;
        let lowest = bytes.offsets.iter().position(Option::is_some)?;
        let size = bytes.offsets.iter().flatten().count();
        let run = &bytes.offsets[lowest..lowest + size];
        let first = bytes.offsets[lowest]?;
        let goes = |step: i32| (0..).zip(run).all(|(index, &offset)| offset == Some(first + step * index));
        let is_reversed = goes(-1);
        if size < 2 || !size.is_power_of_two() || !is_reversed && !goes(1) {
            return None;
        }
        let offset = if is_reversed { run[size - 1]? } else { first };
        Some(Run { bytes, offset, lowest: lowest as u32, size: size as u32, is_reversed })
    }

    pub(super) fn load_run(&mut self, inst: Inst, run: &Run) -> Reg {
        let ty = self.func.ty(self.func.reg(inst, 0));
        let stored = Type::scalar(8 * run.size);
        let mut cursor = self.func.cursor(self.at);
        let address = cursor.offset(run.bytes.base, run.offset.into());
        let opcode = if stored == ty { G_LOAD } else { G_ZEXTLOAD };
        let mut value = cursor.value(opcode, ty, operands![address, MemAccess::load(stored, 1)]);
        if run.is_reversed {
            let swapped = cursor.unary(G_BSWAP, value);
            value = cursor.shift(G_LSHR, swapped, ty.bits() - stored.bits());
        }
        value = cursor.shift(G_SHL, value, 8 * run.lowest);
        self.gathered.insert(value, run.bytes);
        value
    }
}
