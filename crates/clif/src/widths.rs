//! Vector operations that change the width of lanes, in their result or on the way to it.

use crate::body::Body;
use cranelift_codegen::ir::{self, Opcode as Clif};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Opcode, Reg, Result, Type};

/// How lanes are read before they are narrowed, and the range that they are then kept to.
impl Body<'_> {
    /// Translates `inst`, whose result has type `ty`, if it is one of this file's.
    pub fn widths(&mut self, inst: ir::Inst, args: &[Reg], ty: Type) -> Result<Option<Reg>> {
        let lanes = ty.lanes();
        Ok(Some(match (self.source.dfg.insts[inst].opcode(), args) {
            (Clif::Snarrow, &[a, b]) => self.narrow_saturating(G_TRUNC_SSAT_S, a, b, ty),
            (Clif::Unarrow, &[a, b]) => self.narrow_saturating(G_TRUNC_SSAT_U, a, b, ty),
            (Clif::Uunarrow, &[a, b]) => self.narrow_saturating(G_TRUNC_USAT_U, a, b, ty),
            (Clif::SwidenLow, &[a]) => self.widen(G_SEXT, a, 0, ty),
            (Clif::SwidenHigh, &[a]) => self.widen(G_SEXT, a, lanes, ty),
            (Clif::UwidenLow, &[a]) => self.widen(G_ZEXT, a, 0, ty),
            (Clif::UwidenHigh, &[a]) => self.widen(G_ZEXT, a, lanes, ty),
            (Clif::FvpromoteLow, &[a]) => self.widen(G_FPEXT, a, 0, ty),
            (Clif::Fvdemote, &[a]) => {
                let half = Type::vector(lanes / 2, ty.element());
                let low = self.apply(G_FPTRUNC, half, &[a]);
                let zeros = self.constant(half, 0);
                self.shuffle(low, zeros, 0..lanes)
            }
            (Clif::IaddPairwise, _) if let Some([a, b]) = self.dot_product_inputs(inst) => {
                self.apply(G_DOT_PRODUCT, ty, &[self.reg(a)?, self.reg(b)?])
            }
            (Clif::IaddPairwise, &[a, b]) => {
                let even = self.shuffle(a, b, (0..2 * lanes).step_by(2));
                let odd = self.shuffle(a, b, (1..2 * lanes).step_by(2));
                self.binary(G_ADD, even, odd)
            }
            (Clif::X86Pmaddubsw, &[signed, unsigned]) => {
                let products = self.pair_products([(G_ASHR, signed), (G_LSHR, unsigned)], ty);
                self.apply(G_SADDSAT, ty, &products)
            }
            (opcode @ (Clif::SqmulRoundSat | Clif::X86Pmulhrsw), &[a, b]) => {
                self.fixed_point_product(a, b, opcode == Clif::SqmulRoundSat)
            }
            _ => return Ok(None),
        }))
    }

    /// The lanes of `a` and then those of `b`, each as the nearest number that a lane of `ty` holds.
    fn narrow_saturating(&mut self, opcode: Opcode, a: Reg, b: Reg, ty: Type) -> Reg {
        let lanes = self.shuffle(a, b, 0..ty.lanes());
        self.apply(opcode, ty, &[lanes])
    }

    /// Extends the half of `a` that begins at lane `first`.
    fn widen(&mut self, extend: Opcode, a: Reg, first: u32, ty: Type) -> Reg {
        let half = self.shuffle(a, a, first..first + ty.lanes());
        self.apply(extend, ty, &[half])
    }

    /// Cranelift has no opcode for a dot product. It is the pairwise sum of the products of the low and the high halves.
    fn dot_product_inputs(&self, sum: ir::Inst) -> Option<[ir::Value; 2]> {
        let dfg = &self.source.dfg;
        let inputs_of = |value: ir::Value, opcode: Clif| {
            let def = dfg.value_def(value).inst()?;
            (dfg.insts[def].opcode() == opcode).then(|| dfg.inst_args(def))
        };
        let factors = |product: ir::Value, widen: Clif| {
            let &[a, b] = inputs_of(product, Clif::Imul)? else { return None };
            Some([inputs_of(a, widen)?[0], inputs_of(b, widen)?[0]].map(|value| dfg.resolve_aliases(value)))
        };
        let &[low, high] = dfg.inst_args(sum) else { return None };
        let inputs = factors(low, Clif::SwidenLow)?;
        (factors(high, Clif::SwidenHigh)? == inputs).then_some(inputs)
    }

    /// The products of the even lanes and those of the odd lanes, in an order that depends on the target's byte order.
    /// Each factor comes with the right shift that extends it.
    fn pair_products(&mut self, factors: [(Opcode, Reg); 2], ty: Type) -> [Reg; 2] {
        let half = ty.element().bits() / 2;
        let factors = factors.map(|(extend, a)| (extend, self.reinterpret(a, ty)));
        [half, 0].map(|below_top| {
            let extended = factors.map(|(extend, pairs)| {
                let at_top = self.shift(G_SHL, pairs, below_top);
                self.shift(extend, at_top, half)
            });
            self.apply(G_MUL, ty, &extended)
        })
    }

    /// The rounded product of lanes whose every bit but the sign is a fraction. Only -1 times -1 does not fit.
    fn fixed_point_product(&mut self, a: Reg, b: Reg, saturates: bool) -> Reg {
        let ty = self.func.ty(a);
        let fraction = ty.element().bits() - 1;
        let wide = ty.with_element(ty.element().doubled());
        let factors = [a, b].map(|factor| self.resize(G_SEXT, factor, wide));
        let product = self.apply(G_MUL, wide, &factors);
        let rounded = self.binary_imm(G_ADD, product, 1 << (fraction - 1));
        let mut result = self.shift(G_ASHR, rounded, fraction);
        if saturates {
            result = self.binary_imm(G_SMIN, result, (1 << fraction) - 1);
        }
        self.resize(G_TRUNC, result, ty)
    }
}
