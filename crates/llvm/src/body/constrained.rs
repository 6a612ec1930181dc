//! `llvm.experimental.constrained.*`: float operations that follow the rounding mode, and raise exceptions. No pass knows their inputs
//! or may drop their results, so each is computed where it stands.

use super::Body;
use super::values::Value;
use crate::passing::Passing;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Error, FloatFormat, FloatPredicate, Opcode, Operand, Reg, Result, Type, operands};

#[rustfmt::skip]
const OPERATIONS: &[(&str, Opcode)] = &[
    ("fadd", G_FADD), ("fsub", G_FSUB), ("fmul", G_FMUL), ("fdiv", G_FDIV), ("frem", G_FREM),
    ("fptrunc", G_FPTRUNC), ("fpext", G_FPEXT), ("fptosi", G_FPTOSI), ("fptoui", G_FPTOUI), ("sitofp", G_SITOFP), ("uitofp", G_UITOFP),
    ("minnum", G_FMINNUM), ("maxnum", G_FMAXNUM), ("minimum", G_FMINIMUM), ("maximum", G_FMAXIMUM),
];

impl Body<'_, '_> {
    /// Reads the arguments of the operation `name`, and computes it.
    pub(super) fn constrained(&mut self, name: &str, result: Ty) -> Result<Value> {
        let (mut args, mut notes) = (Vec::new(), Vec::new());
        self.lexer.expect(b'(')?;
        let mut more = true;
        while more {
            if self.lexer.eat_word("metadata") {
                self.lexer.expect(b'!')?;
                notes.push(self.lexer.raw_string()?);
            } else {
                let ty = self.parse_type()?;
                Passing::parse(&mut self.lexer, self.types)?;
                let value = self.reg(ty)?;
                args.push((ty, self.unary(G_OPAQUE, value)));
            }
            more = self.lexer.more_before(b')')?;
        }
        let types: Vec<_> = args.iter().map(|arg| arg.0).chain([result]).collect();
        let args: Vec<_> = args.iter().map(|arg| arg.1).collect();
        let value = self.constrained_value(name, result.reg()?, &args, notes.first().copied());
        let value = value.filter(|_| self.follows_environment(name, &types, &notes));
        let value = value.ok_or_else(|| {
            Error::unsupported(format!("the constrained operation '{name}' is not supported on these types"))
        })?;
        self.inst(KEEP_ALIVE, operands![value]);
        Ok(Value::new(result, self.unary(G_OPAQUE, value)))
    }

    /// Whether the code for an operation on these types, of which the result's is last, does what the notes ask. That on other
    /// floats than `float` and `double` is partly integer instructions, which know of no mode and raise nothing.
    fn follows_environment(&self, name: &str, types: &[Ty], notes: &[&str]) -> bool {
        let word = self.func.isa.pointer_bits;
        let bits = |ty: &Ty| ty.reg().map_or(0, |ty| ty.element().bits());
        let is_plain =
            |ty: &Ty| if matches!(ty, Ty::Int(_)) { bits(ty) <= word } else { matches!(bits(ty), 32 | 64) };
        let [from, to] = [&types[0], &types[types.len() - 1]].map(bits);
        let by_processor_or_library = match name {
            "fcmp" | "fcmps" | "fptosi" | "fptoui" | "sitofp" | "uitofp" => false,
            "fpext" | "fptrunc" => from.max(to) == 80 && from.min(to) > 16,
            _ => to == 80 || to == 128 && word == 64,
        };
        let is_exact = match name {
            "fcmp" | "fcmps" | "fptosi" | "fptoui" | "fpext" => true,
            "sitofp" | "uitofp" => from <= 64 && to > 64,
            _ => false,
        };
        if types.iter().any(|ty| matches!(ty, Ty::BFloat(_))) {
            return false;
        }
        types.iter().all(is_plain)
            || by_processor_or_library
            || notes.contains(&"fpexcept.ignore") && (is_exact || notes.contains(&"round.tonearest"))
    }

    fn constrained_value(&mut self, name: &str, ty: Type, args: &[Reg], note: Option<&str>) -> Option<Reg> {
        let inputs: Vec<Operand> = args.iter().map(|&arg| arg.into()).collect();
        if let ("fcmp" | "fcmps", &[a, b]) = (name, args) {
            if name == "fcmps" {
                self.signal_unordered(ty, a, b);
            }
            return Some(self.value(G_FCMP, ty, operands![FloatPredicate::from_name(note?)?, a, b]));
        }
        if let ("fptoui", &[a]) = (name, args)
            && ty.element() == self.func.isa.word()
        {
            return Some(self.unsigned_word_of(a, ty));
        }
        let math = MATH_FUNCTIONS.iter().map(|&(opcode, name)| (name, opcode));
        match OPERATIONS.iter().copied().chain(math).find(|row| row.0 == name) {
            Some((_, opcode)) => Some(self.value(opcode, ty, &inputs)),
            None => self
                .value_intrinsic(name, ty, args)
                .or_else(|| self.library_intrinsic(name, &[ty], args)?.pop()),
        }
    }

    /// The usual code computes both cases, and so may raise the exceptions of the other.
    fn unsigned_word_of(&mut self, a: Reg, ty: Type) -> Reg {
        let (from, top) = (self.ty(a), ty.element().bits() - 1);
        let Some(format) = FloatFormat::find(from.element()).filter(|format| format.ty != Type::S16) else {
            return self.value(G_FPTOUI, ty, operands![a]);
        };
        let limit = self.bits(format.ty, format.power_of_two(top));
        let [limit, zero] = [self.splat(from, limit), self.splat_constant(from, 0)];
        let is_big = self.value(G_FCMP, ty.with_element(Type::S1), operands![FloatPredicate::Oge, a, limit]);
        let excess = self.select(is_big, limit, zero);
        let rest = self.binary(G_FSUB, a, excess);
        let rest = self.value(G_FPTOSI, ty, operands![rest]);
        let [is_big, top] = [self.resize(G_ZEXT, is_big, ty), self.splat_constant(ty, top.into())];
        let top = self.binary(G_SHL, is_big, top);
        self.binary(G_XOR, rest, top)
    }

    /// Raises "invalid" if either is a NaN, by dividing zero by itself.
    fn signal_unordered(&mut self, truth: Type, a: Reg, b: Reg) {
        let is_ordered = self.value(G_FCMP, truth, operands![FloatPredicate::Ord, a, b]);
        let number = self.value(G_UITOFP, truth.with_element(Type::S32), operands![is_ordered]);
        let number = self.unary(G_OPAQUE, number);
        let quotient = self.binary(G_FDIV, number, number);
        self.inst(KEEP_ALIVE, operands![quotient]);
    }
}
