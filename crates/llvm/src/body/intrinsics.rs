//! Calls to `llvm.*`.

use super::Body;
use super::values::Value;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::*;
use smallvec::SmallVec;

/// The intrinsics that are one opcode with the same operands, beside those in [`MATH_FUNCTIONS`].
const DIRECT: &[(&str, Opcode)] = &[
    ("smin", G_SMIN),
    ("smax", G_SMAX),
    ("umin", G_UMIN),
    ("umax", G_UMAX),
    ("scmp", G_SCMP),
    ("ucmp", G_UCMP),
    ("fshl", G_FSHL),
    ("fshr", G_FSHR),
    ("bswap", G_BSWAP),
    ("bitreverse", G_BITREVERSE),
    ("ctpop", G_CTPOP),
    ("sadd.sat", G_SADDSAT),
    ("uadd.sat", G_UADDSAT),
    ("ssub.sat", G_SSUBSAT),
    ("usub.sat", G_USUBSAT),
    ("sshl.sat", G_SSHLSAT),
    ("ushl.sat", G_USHLSAT),
    ("sadd.with.overflow", G_SADDO),
    ("uadd.with.overflow", G_UADDO),
    ("ssub.with.overflow", G_SSUBO),
    ("usub.with.overflow", G_USUBO),
    ("smul.with.overflow", G_SMULO),
    ("umul.with.overflow", G_UMULO),
    ("ptrmask", G_PTRMASK),
    ("fabs", G_FABS),
    ("copysign", G_FCOPYSIGN),
    ("minnum", G_FMINNUM),
    ("maxnum", G_FMAXNUM),
    ("minimum", G_FMINIMUM),
    ("maximum", G_FMAXIMUM),
    ("fptosi.sat", G_FPTOSI_SAT),
    ("fptoui.sat", G_FPTOUI_SAT),
    ("vector.reduce.add", G_VECREDUCE_ADD),
    ("vector.reduce.mul", G_VECREDUCE_MUL),
    ("vector.reduce.and", G_VECREDUCE_AND),
    ("vector.reduce.or", G_VECREDUCE_OR),
    ("vector.reduce.xor", G_VECREDUCE_XOR),
    ("vector.reduce.smin", G_VECREDUCE_SMIN),
    ("vector.reduce.smax", G_VECREDUCE_SMAX),
    ("vector.reduce.umin", G_VECREDUCE_UMIN),
    ("vector.reduce.umax", G_VECREDUCE_UMAX),
    ("vector.reduce.fmin", G_VECREDUCE_FMIN),
    ("vector.reduce.fmax", G_VECREDUCE_FMAX),
    ("vector.reduce.fminimum", G_VECREDUCE_FMINIMUM),
    ("vector.reduce.fmaximum", G_VECREDUCE_FMAXIMUM),
    ("vector.reduce.fadd", G_VECREDUCE_SEQ_FADD),
    ("vector.reduce.fmul", G_VECREDUCE_SEQ_FMUL),
    ("stacksave", G_STACKSAVE),
    ("stackrestore", G_STACKRESTORE),
    ("va_start", G_VASTART),
    ("trap", G_TRAP),
    ("eh.sjlj.setjmp", G_SETJMP),
    ("eh.sjlj.longjmp", G_LONGJMP),
];

/// A name without `llvm.` and without the types at its end: `llvm.memcpy.p0.p0.i64` gives `memcpy`.
pub(super) fn base_name(name: &str) -> &str {
    let mut base = &name["llvm.".len()..];
    while let Some((rest, last)) = base.rsplit_once('.')
        && matches!(last.as_bytes(), [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..])
    {
        base = rest;
    }
    base
}

impl Body<'_, '_> {
    pub(super) fn intrinsic(&mut self, ty: Ty) -> Result<Option<Value>> {
        let (start, name) = (self.lexer.pos, self.lexer.name(b'@')?);
        let base = base_name(name);
        // These are hints, or do nothing on any of our targets.
        if matches!(
            base,
            "lifetime.start"
                | "lifetime.end"
                | "assume"
                | "experimental.noalias.scope.decl"
                | "va_end"
                | "prefetch"
                | "donothing"
                | "sideeffect"
                | "invariant.end"
                | "fake.use"
                | "var.annotation"
                | "x86.sse2.pause"
        ) {
            self.lexer.skip_group()?;
            if self.lexer.peek() == b'[' {
                self.lexer.skip_group()?;
            }
            return self.call_attributes().map(|_| None);
        }

        if base == "eh.typeid.for" {
            self.lexer.expect(b'(')?;
            let selector = self.exception_type()?.selector;
            self.lexer.expect(b')')?;
            self.call_attributes()?;
            return Ok(Some(Value::new(Ty::Int(Type::S32), self.constant(Type::S32, selector.into()))));
        }
        let unsupported =
            |body: &Self| body.lexer.error_at(start, format!("the intrinsic '{name}' is not supported yet"));
        if base.starts_with("experimental.") && base != "experimental.cttz.elts" || base.starts_with("dbg.") {
            return Err(unsupported(self));
        }
        let (mut args, mut aligns) = (SmallVec::<[Reg; 4]>::new(), SmallVec::<[u64; 4]>::new());
        let mut values = SmallVec::<[Value; 4]>::new();
        self.arguments(false, |body, value, passing| {
            values.push(value);
            args.extend(body.regs(value));
            aligns.push(passing.align.filter(|align| align.is_power_of_two()).unwrap_or(1));
            Ok(())
        })?;
        self.call_attributes()?;

        let direct = DIRECT.iter().find(|entry| entry.0 == base).map(|entry| entry.1);
        if let Some(opcode) =
            direct.or_else(|| MATH_FUNCTIONS.iter().find(|entry| entry.1 == base).map(|entry| entry.0))
        {
            let result = self.fresh(ty)?;
            let defs = self.regs(result).count();
            let operands: SmallVec<[Operand; 4]> = self.regs(result).chain(args).map(Operand::Reg).collect();
            self.func.insert_with_defs(self.at, opcode, defs, &operands);
            return Ok((ty != Ty::Void).then_some(result));
        }
        let known = match ty.reg() {
            _ if let Some(access) = base.strip_prefix("masked.") => self.masked(access, ty, &args),
            Ok(reg_ty) => self.value_intrinsic(base, reg_ty, &args).map(Some),
            Err(_) => (ty == Ty::Void && self.void_intrinsic(base, &args, &aligns)).then_some(None),
        };
        match known {
            Some(result) if result.map(|reg| self.func.ty(reg)) == ty.reg().ok() => {
                Ok(result.map(|reg| Value::new(ty, reg)))
            }
            _ => {
                let result = self.call_library(name, ty, &values)?.ok_or_else(|| unsupported(self))?;
                Ok((ty != Ty::Void).then_some(result))
            }
        }
    }

    fn is_set(&self, flag: Reg) -> bool {
        self.func.constant_value(flag) != Some(0)
    }

    /// Returns false if `name` is not known with these arguments.
    fn void_intrinsic(&mut self, name: &str, args: &[Reg], aligns: &[u64]) -> bool {
        match (name.trim_end_matches(".inline"), args) {
            (name @ ("memcpy" | "memmove" | "memset"), &[to, from, size, volatile]) if aligns.len() == 4 => {
                let volatile = self.is_set(volatile);
                let store = MemAccess { volatile, ..MemAccess::store(Type::S8, aligns[0]) };
                let load = MemAccess { volatile, ..MemAccess::load(Type::S8, aligns[1]) };
                match name {
                    "memset" => self.inst(G_MEMSET, operands![to, from, size, 0, store]),
                    "memcpy" => self.inst(G_MEMCPY, operands![to, from, size, 0, store, load]),
                    _ => self.inst(G_MEMMOVE, operands![to, from, size, 0, store, load]),
                }
            }
            ("va_copy", &[to, from]) => self.copy_va_list(to, from),
            ("ubsantrap", _) => self.inst(G_TRAP, &[]),
            _ => return false,
        }
        true
    }

    fn value_intrinsic(&mut self, name: &str, ty: Type, args: &[Reg]) -> Option<Reg> {
        Some(match (name, args) {
            ("abs", &[value, _]) => self.unary(G_ABS, value),
            ("ctlz", &[value, nonzero]) => {
                self.unary(if self.is_set(nonzero) { G_CTLZ_ZERO_UNDEF } else { G_CTLZ }, value)
            }
            ("cttz", &[value, nonzero]) => {
                self.unary(if self.is_set(nonzero) { G_CTTZ_ZERO_UNDEF } else { G_CTTZ }, value)
            }
            ("fmuladd", &[a, b, c]) => {
                let product = self.binary(G_FMUL, a, b);
                self.binary(G_FADD, product, c)
            }
            ("canonicalize", &[value]) => {
                let one = FloatFormat::find(ty.element())?.power_of_two(0);
                let one = self.bits(ty.element(), one);
                let one = self.splat(ty, one);
                self.binary(G_FMUL, value, one)
            }
            // A NaN gives way to the other operand.
            ("minimumnum" | "maximumnum", &[a, b]) => {
                let [a, b] = [(a, b), (b, a)].map(|(own, other)| {
                    let is_nan = self.value(
                        G_FCMP,
                        ty.with_element(Type::S1),
                        operands![FloatPredicate::Uno, own, own],
                    );
                    self.select(is_nan, other, own)
                });
                self.binary(if name == "minimumnum" { G_FMINIMUM } else { G_FMAXIMUM }, a, b)
            }
            ("experimental.cttz.elts", &[vector, _]) => {
                let shape = self.ty(vector);
                let mut first = self.constant(ty, shape.lanes().into());
                for lane in (0..shape.lanes()).rev() {
                    let index = self.constant(Type::S32, lane.into());
                    let value = self.value(G_EXTRACT_VECTOR_ELT, shape.element(), operands![vector, index]);
                    let (is_set, index) =
                        (self.icmp_imm(IntPredicate::Ne, value, 0), self.constant(ty, lane.into()));
                    first = self.select(is_set, index, first);
                }
                first
            }
            ("frameaddress", &[depth]) => {
                self.value(G_FRAME_ADDRESS, ty, operands![self.func.constant_value(depth)?])
            }
            ("returnaddress", &[depth]) => {
                self.value(G_RETURN_ADDRESS, ty, operands![self.func.constant_value(depth)?])
            }
            ("is.fpclass", &[value, mask]) => {
                self.value(G_IS_FPCLASS, ty, operands![value, self.func.constant_value(mask)?])
            }
            ("load.relative", &[table, offset]) => {
                let word = self.func.isa.word();
                let offset = self.resize(G_SEXT, offset, word);
                let entry = self.binary(G_PTR_ADD, table, offset);
                let distance = self.load_part(Type::S32, entry, 0, MemAccess::load(Type::S32, 4));
                let distance = self.resize(G_SEXT, distance, word);
                self.binary(G_PTR_ADD, table, distance)
            }
            ("expect", &[value, likely]) => {
                self.expected = self.func.constant_value(likely).map(|likely| (value, likely));
                value
            }
            (
                "expect.with.probability"
                | "threadlocal.address"
                | "launder.invariant.group"
                | "strip.invariant.group"
                | "ssa.copy"
                | "annotation"
                | "ptr.annotation"
                | "arithmetic.fence",
                &[value, ..],
            ) => value,
            ("invariant.start", _) => self.value(G_IMPLICIT_DEF, ty, &[]),
            ("is.constant", &[value]) => self.value(G_IS_CONSTANT, ty, operands![value]),
            // What the optimiser could not work out gets the answer that LLVM defines for "unknown".
            ("is.constant", _) => self.constant(ty, 0),
            ("objectsize", &[_, minimum, ..]) => self.constant(ty, if self.is_set(minimum) { 0 } else { -1 }),
            _ => return None,
        })
    }
}
