//! Float operations and conversions.

use crate::body::Body;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, InstructionData as Data, Opcode as Clif, TrapCode};
use mirlin_mir::FloatPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, FloatFormat, FloatPredicate, Opcode, Reg, Type, conversion_limits};

/// The generic opcode that does the same, but for traps and the form of a NaN.
fn counterpart(opcode: Clif) -> Option<Opcode> {
    Some(match opcode {
        Clif::Fadd => G_FADD,
        Clif::Fsub => G_FSUB,
        Clif::Fmul => G_FMUL,
        Clif::Fdiv => G_FDIV,
        Clif::Fma => G_FMA,
        Clif::Sqrt => G_FSQRT,
        Clif::Fneg => G_FNEG,
        Clif::Fabs => G_FABS,
        Clif::Fcopysign => G_FCOPYSIGN,
        Clif::Fmin => G_FMINIMUM,
        Clif::Fmax => G_FMAXIMUM,
        Clif::Ceil => G_FCEIL,
        Clif::Floor => G_FFLOOR,
        Clif::Trunc => G_INTRINSIC_TRUNC,
        Clif::Nearest => G_INTRINSIC_ROUNDEVEN,
        Clif::Fpromote => G_FPEXT,
        Clif::Fdemote => G_FPTRUNC,
        Clif::FcvtFromSint => G_SITOFP,
        Clif::FcvtFromUint => G_UITOFP,
        Clif::FcvtToSint => G_FPTOSI,
        Clif::FcvtToUint => G_FPTOUI,
        Clif::FcvtToSintSat => G_FPTOSI_SAT,
        Clif::FcvtToUintSat => G_FPTOUI_SAT,
        _ => return None,
    })
}

fn predicate(condition: FloatCC) -> FloatPredicate {
    match condition {
        FloatCC::Ordered => Ord,
        FloatCC::Unordered => Uno,
        FloatCC::Equal => Oeq,
        FloatCC::NotEqual => Une,
        FloatCC::OrderedNotEqual => One,
        FloatCC::UnorderedOrEqual => Ueq,
        FloatCC::LessThan => Olt,
        FloatCC::LessThanOrEqual => Ole,
        FloatCC::GreaterThan => Ogt,
        FloatCC::GreaterThanOrEqual => Oge,
        FloatCC::UnorderedOrLessThan => Ult,
        FloatCC::UnorderedOrLessThanOrEqual => Ule,
        FloatCC::UnorderedOrGreaterThan => Ugt,
        FloatCC::UnorderedOrGreaterThanOrEqual => Uge,
    }
}

impl Body<'_> {
    /// Translates `inst`, whose result has type `ty`, if it is one of this file's.
    pub fn float(&mut self, inst: ir::Inst, args: &[Reg], ty: Type) -> Option<Reg> {
        Some(match self.source.dfg.insts[inst] {
            Data::UnaryIeee16 { imm, .. } => self.float_bits(ty, imm.bits().into()),
            Data::UnaryIeee32 { imm, .. } => self.float_bits(ty, imm.bits().into()),
            Data::UnaryIeee64 { imm, .. } => self.float_bits(ty, imm.bits().into()),
            Data::FloatCompare { cond, .. } => {
                let bit = self.fcmp(predicate(cond), args[0], args[1]);
                self.outcome(bit, ty)
            }
            Data::Unary { opcode: Clif::X86Cvtt2dq, .. } => self.convert_as_x86(args[0], ty),
            data => match counterpart(data.opcode())? {
                generic @ (G_FMINIMUM | G_FMAXIMUM) => self.extremum(generic, args[0], args[1]),
                generic @ (G_FPTOSI | G_FPTOUI) => {
                    self.check_range(args[0], ty, generic == G_FPTOSI);
                    self.apply(generic, ty, args)
                }
                generic => self.apply(generic, ty, args),
            },
        })
    }

    /// The float that has these bits, in each lane of a `ty`.
    pub fn float_bits(&mut self, ty: Type, bits: u128) -> Reg {
        let bits =
            self.func.int_operand(ty.element().bits(), |word| bits.unbounded_shr(64 * word as u32) as u64);
        let lane = self.value(G_FCONSTANT, ty.element(), &[bits]);
        self.splat(ty, lane)
    }

    /// x86 converts to 32 bits, even from a double, and gives the least number for whatever does not fit.
    fn convert_as_x86(&mut self, a: Reg, to: Type) -> Reg {
        let ty = self.func.ty(a);
        let bits = to.element().bits().min(32);
        let narrow = to.with_element(Type::scalar(bits));
        let limit = self.float_bits(ty, FloatFormat::of(ty.element()).power_of_two(bits - 1));
        let is_below = self.fcmp(Olt, a, limit);
        let saturated = self.apply(G_FPTOSI_SAT, narrow, &[a]);
        let least = self.constant(narrow, -1 << (bits - 1));
        let converted = self.select(is_below, saturated, least);
        self.resize(G_SEXT, converted, to)
    }

    /// Traps unless `a`, without its fraction, fits the integer type `to`.
    fn check_range(&mut self, a: Reg, to: Type, signed: bool) {
        let ty = self.func.ty(a);
        let is_nan = self.fcmp(Uno, a, a);
        self.trap_if(is_nan, TrapCode::BAD_CONVERSION_TO_INTEGER);
        for (predicate, edge) in conversion_limits(FloatFormat::of(ty), to.bits(), signed) {
            let edge = self.float_bits(ty, edge);
            let is_beyond = self.fcmp(predicate, a, edge);
            self.trap_if(is_beyond, TrapCode::INTEGER_OVERFLOW);
        }
    }
}
