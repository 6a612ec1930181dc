//! The intrinsics that move or number the lanes of vectors.

use super::Body;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, IntPredicate, Operand, Reg, Type, operands};

impl Body<'_, '_> {
    pub(super) fn lane(&mut self, vector: Reg, index: u32) -> Reg {
        let element = self.ty(vector).element();
        let index = self.constant(Type::S32, index.into());
        self.value(G_EXTRACT_VECTOR_ELT, element, operands![vector, index])
    }

    /// The vector whose lanes `make` gives.
    fn vector_of(&mut self, ty: Type, mut make: impl FnMut(&mut Self, u32) -> Reg) -> Reg {
        let lanes: Vec<_> = (0..ty.lanes()).map(|index| make(self, index).into()).collect();
        self.value(G_BUILD_VECTOR, ty, &lanes)
    }

    /// A vector whose lanes `source` numbers, counting through those of `a` and then those of `b`.
    pub(super) fn permute(&mut self, ty: Type, [a, b]: [Reg; 2], source: impl Fn(u32) -> u32) -> Reg {
        let mask = self.func.add_words((0..ty.lanes()).map(|index| source(index).into()));
        self.value(G_SHUFFLE_VECTOR, ty, &[a.into(), b.into(), Operand::Shuffle(mask)])
    }

    /// The results, of these types. `None` if `name` is not known with these arguments.
    pub(super) fn lane_intrinsic(&mut self, name: &str, results: &[Type], args: &[Reg]) -> Option<Vec<Reg>> {
        let ty = *results.first()?;
        let lanes = ty.lanes();
        let number = |reg: Reg| self.func.constant_value(reg).and_then(|value| i32::try_from(value).ok());
        let last = args.last().copied().and_then(number);
        let result = match (name, args) {
            ("vector.reverse", &[a]) => self.permute(ty, [a, a], |index| lanes - 1 - index),
            ("vector.splice" | "vector.splice.left" | "vector.splice.right", &[a, b, _]) => {
                let from_end = name.ends_with("right") || last? < 0;
                let distance = last?.unsigned_abs();
                let first = if from_end { lanes.checked_sub(distance)? } else { distance };
                self.permute(ty, [a, b], |index| first + index)
            }
            ("vector.extract", &[a, _]) => {
                let first = u32::try_from(last?).ok()?;
                self.permute(ty, [a, a], |index| first + index)
            }
            ("vector.insert", &[whole, part, _]) => {
                let first = u32::try_from(last?).ok()?;
                let inserted = first..first + self.ty(part).lanes();
                self.vector_of(ty, |body, index| match inserted.contains(&index) {
                    true => body.lane(part, index - first),
                    false => body.lane(whole, index),
                })
            }
            (_, [_, ..]) if name.starts_with("vector.interleave") => {
                let count = args.len() as u32;
                self.vector_of(ty, |body, index| body.lane(args[(index % count) as usize], index / count))
            }
            (_, &[a]) if name.starts_with("vector.deinterleave") => {
                let count = results.len() as u32;
                return Some(
                    (0..count).map(|first| self.permute(ty, [a, a], |index| first + index * count)).collect(),
                );
            }
            ("stepvector", []) => self.vector_of(ty, |body, index| body.constant(ty.element(), index.into())),
            ("get.active.lane.mask", &[base, end]) => {
                let left = self.binary(G_USUBSAT, end, base);
                let wide = Type::scalar(self.ty(left).bits().max(32));
                let left = self.resize(G_ZEXT, left, wide);
                self.vector_of(ty, |body, index| body.icmp_imm(IntPredicate::Ugt, left, index.into()))
            }
            ("vector.partial.reduce.add" | "vector.partial.reduce.fadd", &[mut sum, terms]) => {
                for first in (0..self.ty(terms).lanes()).step_by(lanes as usize) {
                    let part = self.permute(ty, [terms, terms], |index| first + index);
                    sum = self.binary(if name.ends_with("fadd") { G_FADD } else { G_ADD }, sum, part);
                }
                sum
            }
            ("vector.extract.last.active", &[vector, mask, mut found]) => {
                for index in 0..self.ty(vector).lanes() {
                    let is_active = self.lane(mask, index);
                    let value = self.lane(vector, index);
                    found = self.select(is_active, value, found);
                }
                found
            }
            ("cttz.elts", &[vector, _]) => {
                let count = self.ty(vector).lanes();
                let mut first = self.constant(ty, count.into());
                for index in (0..count).rev() {
                    let value = self.lane(vector, index);
                    let is_set = self.icmp_imm(IntPredicate::Ne, value, 0);
                    let index = self.constant(ty, index.into());
                    first = self.select(is_set, index, first);
                }
                first
            }
            _ => return None,
        };
        Some(vec![result])
    }
}
