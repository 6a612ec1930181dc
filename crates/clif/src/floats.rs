//! Float operations and conversions.

use crate::body::Body;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, InstructionData as Data, Opcode as Clif, TrapCode};
use mirlin_mir::FloatPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, FloatFormat, FloatPredicate, Opcode, Reg, Type, conversion_limits, sign_extend};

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
            Data::UnaryIeee32 { imm, .. } => self.float_bits(ty, imm.bits().into()),
            Data::UnaryIeee64 { imm, .. } => self.float_bits(ty, imm.bits()),
            Data::FloatCompare { cond, .. } => {
                let bit = self.fcmp(predicate(cond), args[0], args[1]);
                self.byte(bit)
            }
            data => match counterpart(data.opcode())? {
                generic @ (G_FMINIMUM | G_FMAXIMUM) => {
                    // Cranelift says which bits a NaN has here, and a target's own NaN may have others.
                    let nan = self.float_bits(ty, if ty == Type::S32 { 0x7fc << 20 } else { 0x7ff8 << 48 });
                    let unordered = self.fcmp(Uno, args[0], args[1]);
                    let chosen = self.apply(generic, ty, args);
                    self.select(unordered, nan, chosen)
                }
                generic @ (G_FPTOSI | G_FPTOUI) => {
                    self.check_range(args[0], ty, generic == G_FPTOSI);
                    self.apply(generic, ty, args)
                }
                generic => self.apply(generic, ty, args),
            },
        })
    }

    fn float_bits(&mut self, ty: Type, bits: u64) -> Reg {
        let bits = self.func.integer(sign_extend(bits as i64, ty.bits()));
        self.value(G_FCONSTANT, ty, &[bits])
    }

    /// Traps unless `a`, without its fraction, fits the integer type `to`.
    fn check_range(&mut self, a: Reg, to: Type, signed: bool) {
        let ty = self.func.ty(a);
        let is_nan = self.fcmp(Uno, a, a);
        self.trap_if(is_nan, TrapCode::BAD_CONVERSION_TO_INTEGER);
        for (predicate, edge) in conversion_limits(FloatFormat::of(ty), to.bits(), signed) {
            let edge = self.float_bits(ty, edge as u64);
            let is_beyond = self.fcmp(predicate, a, edge);
            self.trap_if(is_beyond, TrapCode::INTEGER_OVERFLOW);
        }
    }
}
