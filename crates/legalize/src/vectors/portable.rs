//! The operations that vector units have in common and scalars lack: the processor's own instruction, or else simpler ones.

use crate::forms::Regs;
use crate::sweep::Legalizer;
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Inst, MemAccess, Opcode, Operand, Reg, Type, operands};

impl Legalizer<'_> {
    pub fn lower_portable(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let ty = self.func.ty(self.func.reg(inst, 0));
        let inputs: Regs = self.func.inputs(inst).iter().filter_map(|input| input.reg()).collect();
        let value =
            self.rules.processor.vector_instruction(self, opcode, ty, &inputs).unwrap_or_else(
                || match opcode {
                    G_SWIZZLE => self.swizzle(inputs[0], inputs[1]),
                    G_LANE_MASK => self.lane_mask(inputs[0], ty),
                    G_DOT_PRODUCT => self.dot_product([inputs[0], inputs[1]], ty),
                    _ => self.truncate_saturating(opcode, inputs[0], ty),
                },
            );
        self.replace(inst, value)
    }

    /// One of the target's intrinsics, which takes these registers.
    pub fn intrinsic(&mut self, name: &str, inputs: &[Reg]) -> Reg {
        let index = self.func.isa.find_intrinsic(name).expect("a target asks only for its own");
        let inputs = self.func.intrinsic_inputs(index, inputs);
        let ty = self.func.isa.intrinsics[usize::from(index)].result(self.func, &inputs[1..]);
        self.value(G_INTRINSIC, ty, &inputs)
    }

    /// The address of a copy of `vector`, with `extra` bytes after it.
    fn in_memory(&mut self, vector: Reg, extra: u32) -> Reg {
        let ty = self.func.ty(vector);
        let copy = self.temporary((ty.bytes() + extra).into(), 8);
        self.store_part(vector, copy, 0, MemAccess::store(ty, 8));
        copy
    }

    fn swizzle(&mut self, table: Reg, indices: Reg) -> Reg {
        let ty = self.func.ty(table);
        let table = self.in_memory(table, 1);
        let zero = self.constant(Type::S8, 0);
        self.store_part(zero, table, ty.bytes().into(), MemAccess::store(Type::S8, 1));
        let indices = self.parts(indices);
        let look_up = |index: Reg| {
            let index = self.resize(G_ZEXT, index, self.word);
            let index = self.binary_imm(G_UMIN, index, ty.lanes().into());
            let place = self.binary(G_PTR_ADD, table, index);
            self.load_part(Type::S8, place, 0, MemAccess::load(Type::S8, 1)).into()
        };
        let lanes: Vec<Operand> = indices.into_iter().map(look_up).collect();
        self.value(G_BUILD_VECTOR, ty, &lanes)
    }

    fn lane_mask(&mut self, mut a: Reg, to: Type) -> Reg {
        let ty = self.func.ty(a);
        // A cast puts the first lane in the top bit there.
        if self.func.isa.big_endian {
            let mask = self.func.add_words((0..ty.lanes().into()).rev());
            a = self.value(G_SHUFFLE_VECTOR, ty, operands![a, a, Operand::Shuffle(mask)]);
        }
        let zero = self.constant(ty.element(), 0);
        let zeros = self.splat(ty, zero);
        let signs = self.value(G_ICMP, ty.with_element(Type::S1), operands![Slt, a, zeros]);
        let bits = self.as_scalar(signs);
        self.resize(G_ZEXT, bits, to)
    }

    /// Each wide lane has a pair of factors, in either order.
    fn dot_product(&mut self, factors: [Reg; 2], ty: Type) -> Reg {
        let half = self.constant(ty.element(), (ty.element().bits() / 2).into());
        let half = self.splat(ty, half);
        let upper = factors.map(|factor| self.reinterpret(factor, ty));
        let lower = upper.map(|pairs| self.binary(G_SHL, pairs, half));
        let [upper, lower] = [upper, lower].map(|at_top| {
            let [a, b] = at_top.map(|factor| self.binary(G_ASHR, factor, half));
            self.binary(G_MUL, a, b)
        });
        self.binary(G_ADD, upper, lower)
    }

    fn truncate_saturating(&mut self, opcode: Opcode, mut a: Reg, to: Type) -> Reg {
        let ty = self.func.ty(a);
        let kept = to.element().bits() - u32::from(opcode == G_TRUNC_SSAT_S);
        let limits = match opcode {
            G_TRUNC_SSAT_S => [Some((G_SMIN, 0..kept)), Some((G_SMAX, kept..ty.element().bits()))],
            G_TRUNC_SSAT_U => [Some((G_SMIN, 0..kept)), Some((G_SMAX, 0..0))],
            _ => [Some((G_UMIN, 0..kept)), None],
        };
        for (opcode, bits) in limits.into_iter().flatten() {
            let limit = self.bit_mask(ty.element(), bits);
            let limit = self.splat(ty, limit);
            a = self.binary(opcode, a, limit);
        }
        self.resize(G_TRUNC, a, to)
    }

    /// Reads or, given a `value`, replaces a lane whose number is not known, in a copy of the vector.
    pub fn variable_lane(&mut self, vector: Reg, index: Reg, value: Option<Reg>) -> Option<Reg> {
        let ty = Some(self.func.ty(vector))
            .filter(|&ty| self.has_packed_layout(ty) && ty.lanes() > 2 && self.is_packed(vector))?;
        let copy = self.in_memory(vector, 0);
        let index = self.resize(G_ZEXT, index, self.word);
        let index = self.binary_imm(G_AND, index, (ty.lanes() - 1).into());
        let offset = self.shift(G_SHL, index, ty.element().bytes().ilog2());
        let place = self.binary(G_PTR_ADD, copy, offset);
        let Some(value) = value else {
            return Some(self.load_part(ty.element(), place, 0, MemAccess::load(ty.element(), 1)));
        };
        self.store_part(value, place, 0, MemAccess::store(ty.element(), 1));
        Some(self.load_part(ty, copy, 0, MemAccess::load(ty, 8)))
    }
}
