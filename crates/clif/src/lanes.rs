//! Making vectors, moving their lanes, and reducing them to a scalar.

use crate::body::Body;
use crate::unsupported;
use cranelift_codegen::ir::{self, InstructionData as Data, Opcode as Clif};
use mirlin_mir::IntPredicate::Ne;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Operand, Reg, Result, Type, operands};

impl Body<'_> {
    /// Translates `inst`, whose result has type `ty`, if it is one of this file's.
    pub fn lanes(&mut self, inst: ir::Inst, args: &[Reg], ty: Type) -> Result<Option<Reg>> {
        let dfg = &self.source.dfg;
        let data = dfg.insts[inst];
        Ok(Some(match (data.opcode(), data, args) {
            (_, Data::UnaryConst { constant_handle, .. }, _) => {
                let is_float = dfg.ctrl_typevar(inst).lane_type().is_float();
                self.pooled_constant(ty, dfg.constants.get(constant_handle).as_slice(), is_float)
            }
            (Clif::Splat, _, &[lane]) => self.splat(ty, lane),
            (Clif::ScalarToVector, _, &[lane]) => {
                let zeros = self.constant(ty, 0);
                self.insert_lane(zeros, lane, 0)
            }
            (Clif::Insertlane, Data::TernaryImm8 { imm, .. }, &[a, lane]) => self.insert_lane(a, lane, imm),
            (Clif::Extractlane, Data::BinaryImm8 { imm, .. }, &[a]) => self.extract_lane(a, imm.into()),
            // A dynamic vector is as long as its base type.
            (Clif::ExtractVector, Data::BinaryImm8 { imm: 0, .. }, &[a]) => a,
            (Clif::ExtractVector, ..) => {
                return Err(unsupported("'extract_vector' of any part but the first"));
            }
            (_, Data::Shuffle { imm, .. }, &[a, b]) => {
                self.shuffle(a, b, dfg.immediates[imm].iter().map(|&lane| lane.into()))
            }
            (Clif::Swizzle, _, &[table, indices]) => self.binary(G_SWIZZLE, table, indices),
            (Clif::X86Pshufb, _, &[table, indices]) => {
                let indices = self.binary_imm(G_AND, indices, 0x8f);
                self.binary(G_SWIZZLE, table, indices)
            }
            (opcode @ (Clif::VanyTrue | Clif::VallTrue), _, &[a]) => {
                let reduction = if opcode == Clif::VanyTrue { G_VECREDUCE_OR } else { G_VECREDUCE_AND };
                let truths = self.icmp_imm(Ne, a, 0);
                let bit = self.value(reduction, Type::S1, operands![truths]);
                self.byte(bit)
            }
            (Clif::VhighBits, _, &[a]) => {
                let bits =
                    self.apply(G_LANE_MASK, Type::scalar(self.func.ty(a).lanes().max(ty.bits())), &[a]);
                self.resize(G_ZEXT, bits, ty)
            }
            _ => return Ok(None),
        }))
    }

    /// The lanes that `mask` numbers, counting through `a` and then `b`. As in Cranelift, one lane is a scalar.
    pub fn shuffle(&mut self, a: Reg, b: Reg, mask: impl IntoIterator<Item = u32>) -> Reg {
        let source = self.func.ty(a);
        let mask: Vec<u32> = mask.into_iter().collect();
        if let [lane] = mask[..] {
            return self.extract_lane(if lane < source.lanes() { a } else { b }, lane % source.lanes());
        }
        let ty = Type::vector(mask.len() as u32, source.element());
        let mask = Operand::Shuffle(self.func.add_words(mask.into_iter().map(u64::from)));
        self.value(G_SHUFFLE_VECTOR, ty, &[a.into(), b.into(), mask])
    }

    fn extract_lane(&mut self, a: Reg, index: u32) -> Reg {
        let index = self.constant(self.func.isa.word(), index.into());
        self.value(G_EXTRACT_VECTOR_ELT, self.func.ty(a).element(), operands![a, index])
    }

    fn insert_lane(&mut self, a: Reg, lane: Reg, index: u8) -> Reg {
        let index = self.constant(self.func.isa.word(), index.into());
        self.value(G_INSERT_VECTOR_ELT, self.func.ty(a), operands![a, lane, index])
    }

    /// A vector or an `f128` from Cranelift's pool, which is little-endian on every target.
    fn pooled_constant(&mut self, ty: Type, bytes: &[u8], is_float: bool) -> Reg {
        let element = ty.element();
        let lane = |bytes: &[u8]| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            if is_float { self.float_bits(element, bits) } else { self.bits(element, bits) }
        };
        let lanes: Vec<Reg> = bytes.chunks(element.bytes() as usize).map(lane).collect();
        if ty.is_vector() { self.apply(G_BUILD_VECTOR, ty, &lanes) } else { lanes[0] }
    }
}
