//! Calls to `llvm.*`.

use super::Body;
use super::values::Value;
use crate::attributes::Attributes;
use crate::lexer::Lexer;
use crate::passing::Passing;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, FloatFormat, FloatPredicate, MemAccess, Opcode, Operand, Param, Reg, Result, Signature,
    SymbolTable, Type, operands,
};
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
    ("stackaddress", G_STACKSAVE),
    ("stackguard", G_STACK_GUARD),
    ("thread.pointer", G_THREAD_POINTER),
    ("debugtrap", G_DEBUGTRAP),
    ("x86.sse2.pause", G_SPIN_HINT),
    ("x86.rdtsc", G_READCYCLECOUNTER),
    ("readcyclecounter", G_READCYCLECOUNTER),
    ("get.rounding", G_GET_ROUNDING),
    ("flt.rounds", G_GET_ROUNDING),
    ("set.rounding", G_SET_ROUNDING),
];

/// These are hints, or do nothing on any of our targets. Their arguments are not even read.
const IGNORED: &[&str] = &[
    "assume",
    "noalias.scope.decl",
    "va_end",
    "donothing",
    "sideeffect",
    "invariant.end",
    "fake.use",
    "var.annotation",
    "codeview.annotation",
    "pseudoprobe",
    "pcmarker",
    "dbg.label",
];

/// These return their first argument, and the others are not read.
const TRANSPARENT: &[&str] = &[
    "expect.with.probability",
    "threadlocal.address",
    "launder.invariant.group",
    "strip.invariant.group",
    "ssa.copy",
    "annotation",
    "ptr.annotation",
    "arithmetic.fence",
    "preserve.static.offset",
];

/// A name without `llvm.`, `experimental.` and the types at its end: `llvm.memcpy.p0.p0.i64` gives `memcpy`.
fn base_name(name: &str) -> &str {
    let name = &name["llvm.".len()..];
    let name = name.strip_prefix("experimental.").unwrap_or(name);
    let is_type = |rest: &str| {
        matches!(
            rest.as_bytes(),
            [b'i' | b'f' | b'p' | b'v' | b'a', b'0'..=b'9', ..] | [b's', b'_', ..] | [b's', b'l', b'_', ..]
        )
    };
    let end =
        (0..name.len()).filter(|&at| name.as_bytes()[at] == b'.').find(|&dot| is_type(&name[dot + 1..]));
    &name[..end.unwrap_or(name.len())]
}

/// Whether the arguments that follow are not all values.
fn takes_metadata(mut lexer: Lexer<'_>) -> bool {
    lexer.eat(b'(');
    while !matches!(lexer.rest(), [] | [b')', ..]) {
        if matches!(lexer.peek_word(), "metadata" | "token") {
            return true;
        }
        if lexer.skip_token().is_err() {
            break;
        }
    }
    false
}

impl Body<'_, '_> {
    pub(super) fn intrinsic(&mut self, ty: Ty) -> Result<Option<Value>> {
        let start = self.lexer.pos;
        let name = self.lexer.name(b'@')?;
        let base = base_name(name);
        let value = match base {
            _ if IGNORED.contains(&base) => {
                self.lexer.skip_group()?;
                Attributes::parse(&mut self.lexer, &self.globals.groups)?;
                if self.lexer.peek() == b'[' {
                    self.lexer.skip_group()?;
                }
                return Ok(None);
            }
            _ if TRANSPARENT.contains(&base) => Some(self.first_argument()?),
            _ if let Some(operation) = base.strip_prefix("constrained.") => {
                Some(self.constrained(operation, ty)?)
            }
            "dbg.value" => self.record_call(DBG_VALUE).map(|()| None)?,
            "dbg.declare" | "dbg.addr" => self.record_call(DBG_DECLARE).map(|()| None)?,
            "dbg.assign" => self.record_call(DBG_ASSIGN).map(|()| None)?,
            "read_register" | "read_volatile_register" => Some(self.read_named_register(ty)?),
            "eh.typeid.for" => {
                self.lexer.expect(b'(')?;
                let selector = self.exception_type()?.selector;
                self.lexer.expect(b')')?;
                Some(Value::new(Ty::Int(Type::S32), self.constant(Type::S32, selector.into())))
            }
            // No later pass decides whether to make the check or to trust the type, so the check is made.
            "allow.ubsan.check" | "allow.runtime.check" | "public.type.test" => {
                self.lexer.skip_group()?;
                Some(Value::new(Ty::Int(Type::S1), self.constant(Type::S1, 1)))
            }
            _ => {
                let arguments = self.lexer.clone();
                match self.computing_intrinsic(base, ty) {
                    Ok(Some(value)) => value,
                    Err(error) if !takes_metadata(arguments) => return Err(error),
                    _ => {
                        return Err(self
                            .lexer
                            .refusal_at(start, format!("the intrinsic '{name}' is not supported yet")));
                    }
                }
            }
        };
        self.call_attributes()?;
        Ok(value)
    }

    fn first_argument(&mut self) -> Result<Value> {
        let mut end = self.lexer.clone();
        end.skip_group()?;
        self.lexer.expect(b'(')?;
        let ty = self.parse_type()?;
        Passing::parse(&mut self.lexer, self.types)?;
        let value = self.operand(ty)?;
        self.lexer = end;
        Ok(value)
    }

    /// Reads the arguments, and emits the code. `None` if `name` is not known with these types.
    fn computing_intrinsic(&mut self, name: &str, ty: Ty) -> Result<Option<Option<Value>>> {
        let mut args = SmallVec::<[Reg; 4]>::new();
        let mut aligns = SmallVec::<[u64; 4]>::new();
        let mut has_bfloat = matches!(ty, Ty::BFloat(_));
        self.arguments(false, |body, value, passing| {
            has_bfloat |= matches!(value.ty, Ty::BFloat(_));
            args.extend(body.regs(value));
            aligns.push(passing.align.filter(|align| align.is_power_of_two()).unwrap_or(1));
            Ok(())
        })?;
        // Any other would take it for a `half`.
        if has_bfloat && !matches!(name, "fabs" | "copysign") && !name.starts_with("masked.") {
            return Ok(None);
        }
        if ty == Ty::Void && self.void_intrinsic(name, &args, &aligns).is_some() {
            return Ok(Some(None));
        }

        let direct = DIRECT.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        if let Some(opcode) =
            direct.or_else(|| MATH_FUNCTIONS.iter().find(|entry| entry.1 == name).map(|entry| entry.0))
        {
            let result = self.fresh(ty)?;
            let defs = self.regs(result).count();
            let operands: SmallVec<[Operand; 4]> = self.regs(result).chain(args).map(Operand::Reg).collect();
            self.func.insert_with_defs(self.at, opcode, defs, &operands);
            return Ok(Some((ty != Ty::Void).then_some(result)));
        }
        let types: Vec<_> = self.layout(ty)?.into_iter().map(|leaf| leaf.0).collect();
        let results = match types[..] {
            _ if let Some(access) = name.strip_prefix("masked.") => {
                self.masked(access, ty, &args).map(Vec::from_iter)
            }
            [ty] if let Some(result) = self.value_intrinsic(name, ty, &args) => Some(vec![result]),
            [_] if let Some(index) = self.func.isa.find_intrinsic(name) => {
                Some(vec![self.target_intrinsic(index, &args)])
            }
            [ty] if name.starts_with("x86.")
                && let Some(result) = self.avx512_intrinsic(name, ty, &args) =>
            {
                Some(vec![result])
            }
            _ if name
                .split('.')
                .next()
                .is_some_and(|family| self.func.isa.architecture.starts_with(family)) =>
            {
                match name.strip_prefix("aarch64.neon.") {
                    Some(name) => self.structure_intrinsic(name, &types, &args),
                    None => self
                        .template_intrinsic(name, &types, &args)
                        .or_else(|| self.masked_by_top_bits(name, ty, &args)),
                }
            }
            _ => self
                .lane_intrinsic(name, &types, &args)
                .or_else(|| self.library_intrinsic(name, &types, &args)),
        };
        let results = results.filter(|results| results.iter().map(|&reg| self.func.ty(reg)).eq(types));
        Ok(results.map(|results| (ty != Ty::Void).then(|| self.gather(ty, &results))))
    }

    fn is_set(&self, flag: Reg) -> bool {
        self.func.constant_value(flag) != Some(0)
    }

    /// `None` if `name` is not known with these arguments.
    fn void_intrinsic(&mut self, name: &str, args: &[Reg], aligns: &[u64]) -> Option<()> {
        match (name, args) {
            ("lifetime.start", _) => self.mark_lifetime(LIFETIME_START, args).then_some(())?,
            ("lifetime.end", _) => self.mark_lifetime(LIFETIME_END, args).then_some(())?,
            ("memset.pattern", &[to, pattern, count, volatile]) if !self.is_set(volatile) => {
                self.fill_with_pattern(to, pattern, count)?
            }
            (_, &[to, from, size, volatile]) if name.starts_with("mem") && aligns.len() == 4 => {
                let volatile = self.is_set(volatile);
                let store = MemAccess { volatile, ..MemAccess::store(Type::S8, aligns[0]) };
                let load = MemAccess { volatile, ..MemAccess::load(Type::S8, aligns[1]) };
                match name {
                    "memset" => self.inst(G_MEMSET, operands![to, from, size, 0, store]),
                    "memcpy" => self.inst(G_MEMCPY, operands![to, from, size, 0, store, load]),
                    "memmove" => self.inst(G_MEMMOVE, operands![to, from, size, 0, store, load]),
                    "memset.inline" => self.inst(G_MEMSET_INLINE, operands![to, from, size, store]),
                    "memcpy.inline" => self.inst(G_MEMCPY_INLINE, operands![to, from, size, store, load]),
                    _ => return None,
                }
            }
            ("va_copy", &[to, from]) => self.copy_va_list(to, from),
            ("ubsantrap", _) => self.inst(G_TRAP, &[]),
            ("eh.unwind.init", []) => self.func.frame.saves_all_registers = true,
            ("prefetch", &[address, write, locality, data]) => {
                let [write, locality, data] =
                    [write, locality, data].map(|reg| self.func.constant_operand(reg));
                self.inst(G_PREFETCH, operands![address, write?, locality?, data?]);
            }
            // The first hint is `yield`.
            ("aarch64.hint", &[hint]) if self.func.constant_value(hint) == Some(1) => {
                self.inst(G_SPIN_HINT, &[])
            }
            ("clear_cache", &[_, _]) => {
                let signature = Signature::new([Param::int(self.func.isa.pointer()); 2], []);
                self.call_helper(SymbolTable::helper("__clear_cache")?, signature, args);
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn value_intrinsic(&mut self, name: &str, ty: Type, args: &[Reg]) -> Option<Reg> {
        Some(match (name, args) {
            ("abs", &[value, _]) => self.unary(G_ABS, value),
            ("ctlz", &[value, nonzero]) => {
                self.unary(if self.is_set(nonzero) { G_CTLZ_ZERO_UNDEF } else { G_CTLZ }, value)
            }
            ("cttz", &[value, nonzero]) => {
                self.unary(if self.is_set(nonzero) { G_CTTZ_ZERO_UNDEF } else { G_CTTZ }, value)
            }
            ("fmuladd", &[a, b, c])
                if self.locals.features.is_some_and(|(_, features)| features.has_fma)
                    && matches!(ty.element(), Type::S32 | Type::S64) =>
            {
                self.value(G_FMA, ty, operands![a, b, c])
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
            ("lrint" | "llrint" | "lround" | "llround", &[value]) => {
                let whole =
                    self.unary(if name.ends_with("rint") { G_FRINT } else { G_INTRINSIC_ROUND }, value);
                // What does not fit gives some number, and not poison.
                let converted = self.value(G_FPTOSI, ty, operands![whole]);
                self.unary(G_FREEZE, converted)
            }
            ("convert.to.fp16", &[value]) => self.value(G_FPTRUNC, ty, operands![value]),
            ("convert.from.fp16", &[value]) => self.value(G_FPEXT, ty, operands![value]),
            ("clmul", &[a, b]) if ty.element().bits() <= 128 => self.carryless_product(ty, a, b),
            (_, [_, _, _]) if name.contains(".fix") => self.fixed_point(name, ty, args)?,
            // The frame pointer points to a record of two words, of which the second is the return address.
            ("addressofreturnaddress", []) => self.above_frame_pointer(1),
            ("eh.dwarf.cfa", &[offset]) if self.func.constant_value(offset) == Some(0) => {
                self.above_frame_pointer(2)
            }
            // A dynamic allocation begins at the address that `llvm.stacksave` then gives.
            ("get.dynamic.area.offset", []) => self.constant(ty, 0),
            // LLVM defines this answer for a target that has no such counter, and gives it on all of ours.
            ("readsteadycounter", []) => self.constant(ty, 0),
            ("frameaddress", &[depth]) => {
                self.value(G_FRAME_ADDRESS, ty, operands![self.func.constant_operand(depth)?])
            }
            ("returnaddress", &[depth]) => {
                self.value(G_RETURN_ADDRESS, ty, operands![self.func.constant_operand(depth)?])
            }
            ("is.fpclass", &[value, mask]) => {
                self.value(G_IS_FPCLASS, ty, operands![value, self.func.constant_operand(mask)?])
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
            ("invariant.start", _) => self.value(G_IMPLICIT_DEF, ty, &[]),
            ("is.constant", &[value]) => self.value(G_IS_CONSTANT, ty, operands![value]),
            // What the optimiser could not work out gets the answer that LLVM defines for "unknown".
            ("is.constant", _) => self.constant(ty, 0),
            ("objectsize", &[pointer, ref choices @ ..]) => {
                let flags = [object_size::MINIMUM, object_size::NULL_IS_UNKNOWN, object_size::DYNAMIC];
                let set = flags.into_iter().zip(choices).filter(|&(_, &choice)| self.is_set(choice));
                self.value(G_OBJECT_SIZE, ty, operands![pointer, set.map(|(flag, _)| flag).sum::<i64>()])
            }
            _ => return None,
        })
    }

    fn carryless_product(&mut self, ty: Type, a: Reg, b: Reg) -> Reg {
        let mut sum = self.splat_constant(ty, 0);
        for bit in 0..ty.element().bits() {
            let mask = self.bit_mask(ty.element(), bit..bit + 1);
            let mask = self.splat(ty, mask);
            let factor = self.binary(G_AND, b, mask);
            let term = self.binary(G_MUL, a, factor);
            sum = self.binary(G_XOR, sum, term);
        }
        sum
    }
}
