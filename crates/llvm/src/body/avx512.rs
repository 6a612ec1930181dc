//! The intrinsics of AVX-512 that libraries choose at run time, and that narrower instructions can stand in for.

use super::Body;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Reg, Type};

/// Those that keep within each 128 bits, between `x86.avx512.` and `.512`. After `=` is AVX2's name, if that differs.
const IN_HALVES: &str = "pshuf.b pmaddw.d=pmadd.wd pmaddubs.w=pmadd.ub.sw psad.bw pavg.b pavg.w pmulh.w pmulhu.w pmul.hr.sw \
    packsswb packssdw packuswb packusdw pslli.w pslli.d pslli.q psrli.w psrli.d psrli.q psrai.w psrai.d \
    psll.w psll.d psll.q psrl.w psrl.d psrl.q psra.w psra.d psllv.d=psllv.d.256 psllv.q=psllv.q.256 psrlv.d=psrlv.d.256 \
    psrlv.q=psrlv.q.256 psrav.d=psrav.d.256";

/// The intrinsic that does to 256 bits what `name` does to each half of 512.
fn for_halves(name: &str) -> Option<String> {
    let stem = name.strip_suffix(".512")?;
    let Some(own) = stem.strip_prefix("x86.avx512.") else { return Some(format!("{stem}.256")) };
    let mut names = IN_HALVES.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, entry)));
    names.find(|names| names.0 == own).map(|names| format!("x86.avx2.{}", names.1))
}

impl Body<'_, '_> {
    /// `None` if `name` is not one of them.
    pub(super) fn avx512_intrinsic(&mut self, name: &str, ty: Type, args: &[Reg]) -> Option<Reg> {
        if let (true, &[a, b, c, table]) = (name.starts_with("x86.avx512.pternlog."), args) {
            return Some(self.by_truth_table(self.func.constant_value(table)? as u8, ty, &[c, b, a]));
        }
        let index = self.func.isa.find_intrinsic(&for_halves(name)?)?;
        let halves = [0, 1].map(|half| {
            let part = |&arg: &Reg| match self.ty(arg) {
                whole if whole.is_vector() && whole.bits() == 512 => {
                    let count = whole.lanes() / 2;
                    self.permute(Type::vector(count, whole.element()), [arg; 2], |lane| half * count + lane)
                }
                _ => arg,
            };
            let parts: Vec<_> = args.iter().map(part).collect();
            self.target_intrinsic(index, &parts)
        });
        Some(self.permute(ty, halves, |lane| lane))
    }

    /// Bit `n` of `table` is the result where the inputs have the bits of `n`, the first the lowest.
    fn by_truth_table(&mut self, table: u8, ty: Type, inputs: &[Reg]) -> Reg {
        let Some((&last, rest)) = inputs.split_last() else {
            return self.splat_constant(ty, -i64::from(table & 1));
        };
        let count = 1 << rest.len();
        let (without, change) = (table, (table ^ table >> count) & ((1 << count) - 1));
        let base = self.by_truth_table(without, ty, rest);
        if change == 0 {
            return base;
        }
        let term = if change == (1 << count) - 1 {
            last
        } else {
            let change = self.by_truth_table(change, ty, rest);
            self.binary(G_AND, last, change)
        };
        if without & ((1 << count) - 1) == 0 { term } else { self.binary(G_XOR, base, term) }
    }
}
