//! The operations in which the bits of a NaN are chosen: minima, maxima and canonicalization.

use crate::body::Body;
use cranelift_codegen::ir::Opcode as Clif;
use mirlin_mir::FloatPredicate::{Oeq, Ogt, Olt, Uno};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, FloatFormat, Opcode, Reg, Type};

/// What `enable_nan_canonicalization` applies to. The other operations on floats only move bits.
#[rustfmt::skip]
pub(crate) const ARITHMETIC: &[Clif] = &[
    Clif::Fadd, Clif::Fsub, Clif::Fmul, Clif::Fdiv, Clif::Fma, Clif::Sqrt, Clif::Fmin, Clif::Fmax,
    Clif::Ceil, Clif::Floor, Clif::Trunc, Clif::Nearest,
    Clif::Fpromote, Clif::Fdemote, Clif::FvpromoteLow, Clif::Fvdemote,
];

impl Body<'_> {
    /// `a`, with the canonical NaN for any other.
    pub fn canonicalize(&mut self, a: Reg) -> Reg {
        let nan = self.canonical_nan(self.func.ty(a));
        let is_nan = self.fcmp(Uno, a, a);
        self.select(is_nan, nan, a)
    }

    /// `G_FMINIMUM` or `G_FMAXIMUM`. Cranelift says which bits a NaN has here, and a target's own NaN may have others.
    pub fn extremum(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        let ty = self.func.ty(a);
        let (nan, number) = if ty.is_vector() {
            (self.lane_nan(opcode, a, b), self.ordered_extremum(opcode, a, b))
        } else {
            (self.canonical_nan(ty), self.binary(opcode, a, b))
        };
        let unordered = self.fcmp(Uno, a, b);
        self.select(unordered, nan, number)
    }

    fn canonical_nan(&mut self, ty: Type) -> Reg {
        self.float_bits(ty, FloatFormat::of(ty.element()).quiet_nan())
    }

    /// The extremum of lanes that are no NaNs. Equal lanes differ at most in the sign of a zero.
    fn ordered_extremum(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        let (wins, merge_signs) = if opcode == G_FMINIMUM { (Olt, G_OR) } else { (Ogt, G_AND) };
        let first_wins = self.fcmp(wins, a, b);
        let winner = self.select(first_wins, a, b);
        let is_tie = self.fcmp(Oeq, a, b);
        let tie = self.binary(merge_signs, a, b);
        self.select(is_tie, tie, winner)
    }

    /// The NaN that Cranelift's own back end gives in a lane. Its IR leaves the sign and the payload open, but its
    /// tests state them for each target.
    fn lane_nan(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        let ty = self.func.ty(a);
        let format = FloatFormat::of(ty.element());
        let architecture = self.func.isa.architecture;
        let kept = if architecture == "aarch64" {
            let is_first = self.fcmp(Uno, a, a);
            self.select(is_first, a, b)
        } else if architecture != "x86_64" {
            return self.canonical_nan(ty);
        } else if opcode == G_FMINIMUM {
            return self.float_bits(ty, format.sign() | format.quiet_nan());
        } else {
            let either = self.binary(G_OR, a, b);
            let sign = self.float_bits(ty, format.sign());
            self.binary(G_AND, either, sign)
        };
        let quiet = self.canonical_nan(ty);
        self.binary(G_OR, kept, quiet)
    }
}
