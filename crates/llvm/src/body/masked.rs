//! `llvm.masked.*`. A lane that is masked off reads or writes a spare place in the frame, so nothing branches.

use super::Body;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, MemAccess, Reg, Type};

impl Body<'_, '_> {
    /// `None` if `access` is not known with these types; otherwise the vector that it loads, if it does.
    pub(super) fn masked(&mut self, access: &str, result: Ty, args: &[Reg]) -> Option<Option<Reg>> {
        let (pointers, mask, vector) = match (access, args, result) {
            // Before LLVM 22, an alignment came before the mask.
            (
                "load" | "gather" | "expandload",
                &[pointers, .., mask, otherwise],
                Ty::Int(_) | Ty::Float(_) | Ty::BFloat(_),
            ) => (pointers, mask, otherwise),
            ("store" | "scatter" | "compressstore", &[vector, pointers, .., mask], Ty::Void) => {
                (pointers, mask, vector)
            }
            _ => return None,
        };
        let ty = self.ty(vector);
        let word = self.func.isa.word();
        let element = ty.element();
        let size = i64::from(ty.element().bytes());
        if !ty.is_vector() || !element.bits().is_multiple_of(8) || self.ty(mask) != ty.with_element(Type::S1)
        {
            return None;
        }
        let spare = self.func.frame.allocate(size as u64, 1);
        let spare = self.stack_address(spare);
        let mut next = pointers;
        let mut lanes = Vec::new();
        for lane in 0..ty.lanes() {
            let [pointer, is_on, value] = [next, mask, vector]
                .map(|reg| if self.ty(reg).is_vector() { self.lane(reg, lane) } else { reg });
            let place = self.select(is_on, pointer, spare);
            if result == Ty::Void {
                self.store_part(value, place, 0, MemAccess::store(element, 1));
            } else {
                let loaded = self.load_part(element, place, 0, MemAccess::load(element, 1));
                lanes.push(self.select(is_on, loaded, value).into());
            }
            next = match access {
                "gather" | "scatter" => next,
                "load" | "store" => self.offset(next, size),
                _ => {
                    let count = self.resize(G_ZEXT, is_on, word);
                    let bytes = self.binary_imm(G_MUL, count, size);
                    self.binary(G_PTR_ADD, next, bytes)
                }
            };
        }
        Some((result != Ty::Void).then(|| self.value(G_BUILD_VECTOR, ty, &lanes)))
    }
}
