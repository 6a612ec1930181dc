//! Instructions that only compute a value.

use super::Body;
use super::values::Value;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{
    Domain, Emit, Error, FloatPredicate, Inst, InstFlags, IntPredicate, Opcode, Operand, Reg, Result, Slot,
    Type, operands,
};

#[derive(Clone, Copy)]
pub(super) enum Promise {
    NoSignedWrap,
    Exact,
    Reassociate,
}

impl Body<'_, '_> {
    /// Passes the flags after an opcode, each of which only permits an optimisation. Returns the one that we use.
    #[inline]
    pub(super) fn skip_flags(&mut self) -> Option<Promise> {
        let flag = |word: &str| match word {
            "nsw" => Some(Some(Promise::NoSignedWrap)),
            "exact" => Some(Some(Promise::Exact)),
            "nuw" | "inbounds" | "nusw" | "nneg" | "disjoint" | "samesign" => Some(None),
            "fast" | "reassoc" => Some(Some(Promise::Reassociate)),
            "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" => Some(None),
            _ => None,
        };
        let mut promise = None;
        while !matches!(self.lexer.rest(), [b'i', b'0'..=b'9', ..] | [b'p' | b'%', ..])
            && let Some(found) = self.lexer.try_word(flag)
        {
            promise = promise.or(found);
        }
        promise
    }

    /// Any instruction that `statement` does not know itself. `keyword` is at `start`.
    pub(super) fn operation(&mut self, keyword: &str, start: usize) -> Result<Value> {
        type Form<B> = fn(&mut B, Opcode) -> Result<Value>;
        let (form, opcode): (Form<Self>, _) = match keyword {
            "add" => (Self::two_operands, G_ADD),
            "sub" => (Self::two_operands, G_SUB),
            "mul" => (Self::two_operands, G_MUL),
            "sdiv" => (Self::two_operands, G_SDIV),
            "udiv" => (Self::two_operands, G_UDIV),
            "srem" => (Self::two_operands, G_SREM),
            "urem" => (Self::two_operands, G_UREM),
            "and" => (Self::two_operands, G_AND),
            "or" => (Self::two_operands, G_OR),
            "xor" => (Self::two_operands, G_XOR),
            "shl" => (Self::two_operands, G_SHL),
            "lshr" => (Self::two_operands, G_LSHR),
            "ashr" => (Self::two_operands, G_ASHR),
            "fadd" => (Self::two_operands, G_FADD),
            "fsub" => (Self::two_operands, G_FSUB),
            "fmul" => (Self::two_operands, G_FMUL),
            "fdiv" => (Self::two_operands, G_FDIV),
            "frem" => (Self::two_operands, G_FREM),
            "fneg" => (Self::one_operand, G_FNEG),
            "freeze" => (Self::one_operand, G_FREEZE),
            "trunc" => (Self::cast, G_TRUNC),
            "zext" => (Self::cast, G_ZEXT),
            "sext" => (Self::cast, G_SEXT),
            "fptrunc" => (Self::cast, G_FPTRUNC),
            "fpext" => (Self::cast, G_FPEXT),
            "fptosi" => (Self::cast, G_FPTOSI),
            "fptoui" => (Self::cast, G_FPTOUI),
            "sitofp" => (Self::cast, G_SITOFP),
            "uitofp" => (Self::cast, G_UITOFP),
            "ptrtoint" | "ptrtoaddr" => (Self::cast, G_PTRTOINT),
            "inttoptr" => (Self::cast, G_INTTOPTR),
            "bitcast" => (Self::cast, G_BITCAST),
            "extractelement" => (Self::vector_element, G_EXTRACT_VECTOR_ELT),
            "insertelement" => (Self::vector_element, G_INSERT_VECTOR_ELT),
            "fcmp" => return self.compare(true),
            "select" => return self.choose(),
            "va_arg" => return self.next_argument(),
            "shufflevector" => return self.shuffle(),
            "extractvalue" => return self.aggregate_member(false),
            "insertvalue" => return self.aggregate_member(true),
            _ => {
                self.lexer.pos = start;
                return Err(match keyword {
                    "callbr" | "addrspacecast" => {
                        self.lexer.unsupported(&format!("the instruction '{keyword}'"))
                    }
                    _ => self.lexer.expected("an instruction"),
                });
            }
        };
        let promise = self.skip_flags();
        let value = form(self, opcode)?;
        self.keep_promise(promise, opcode);
        Ok(value)
    }

    /// Applies a flag to the instruction that was just made.
    #[inline(always)]
    pub(super) fn keep_promise(&mut self, promise: Option<Promise>, opcode: Opcode) {
        if let Some(promise) = promise
            && let Some(inst) = self.func.above(self.at)
        {
            self.use_promise(promise, opcode, inst);
        }
    }

    fn use_promise(&mut self, promise: Promise, opcode: Opcode, inst: Inst) {
        match (promise, opcode) {
            (Promise::NoSignedWrap, G_ADD | G_SUB | G_MUL | G_SHL) => {
                self.func.set_flags(inst, InstFlags::NO_SIGNED_WRAP)
            }
            (Promise::Reassociate, G_FADD | G_FSUB | G_FMUL) if self.func.opcode(inst) == opcode => {
                self.func.set_flags(inst, InstFlags::REASSOCIATE)
            }
            // This is how the difference of two pointers comes.
            (Promise::Exact, G_SDIV) => {
                let [result, dividend, divisor] = self.func.regs_of(inst);
                let ty = self.func.ty(result);
                if ty.bits() > 64 {
                    return;
                }
                let Some(divisor @ 1..) = self.func.constant_value(divisor) else {
                    return;
                };
                let shift = divisor.trailing_zeros();
                let odd = divisor >> divisor.trailing_zeros();
                // Newton's iteration, which doubles the number of bits that are right.
                let inverse = (0..5)
                    .fold(odd, |guess, _| guess.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(guess))));
                let mut cursor = self.func.cursor(self.func.before(inst));
                let reduced = cursor.shift(G_ASHR, dividend, shift);
                let factor = cursor.constant(ty, inverse);
                match odd {
                    1 => self.func.replace(inst, COPY, operands![result, reduced]),
                    _ => self.func.replace(inst, G_MUL, operands![result, reduced, factor]),
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn operand_pair(&mut self) -> Result<(Ty, Reg, Reg)> {
        let (ty, a) = self.typed_reg()?;
        self.lexer.expect(b',')?;
        let b = if self.in_expression { self.reg_of(ty)? } else { self.reg(ty)? };
        Ok((ty, a, b))
    }

    /// MIR's types do not tell floats from integers, so its verifier cannot make this check.
    #[inline(always)]
    fn check_domain(&self, opcode: Opcode, operand: usize, ty: Ty) -> Result<()> {
        match (self.func.isa.desc(opcode).slots[operand], ty) {
            (Slot::Value(Domain::Float, _), Ty::Int(_)) => {
                Err(Error::new("this instruction needs a float type"))
            }
            (Slot::Value(Domain::Int | Domain::IntOrPointer, _), Ty::Float(_) | Ty::BFloat(_)) => {
                Err(Error::new("this instruction needs an integer type"))
            }
            _ => Ok(()),
        }
    }

    fn two_operands(&mut self, opcode: Opcode) -> Result<Value> {
        let pair = self.operand_pair()?;
        self.compute(opcode, pair)
    }

    #[inline(always)]
    pub(super) fn compute(&mut self, opcode: Opcode, (ty, a, b): (Ty, Reg, Reg)) -> Result<Value> {
        self.check_domain(opcode, 0, ty)?;
        if let Ty::BFloat(_) = ty {
            return Ok(Value::new(ty, self.compute_bfloat(opcode, [a, b])));
        }
        Ok(Value::new(ty, self.value(opcode, self.func.ty(a), operands![a, b])))
    }

    fn one_operand(&mut self, opcode: Opcode) -> Result<Value> {
        let value = self.typed_operand()?;
        self.check_domain(opcode, 0, value.ty)?;
        let mut inputs = self.regs(value).collect::<Vec<_>>();
        for reg in inputs.iter_mut() {
            *reg = self.unary(opcode, *reg);
        }
        Ok(self.gather(value.ty, &inputs))
    }

    pub(super) fn cast(&mut self, opcode: Opcode) -> Result<Value> {
        let value = self.typed_reg()?;
        self.lexer.expect_word("to")?;
        let to = self.parse_type()?;
        self.convert(opcode, value, to)
    }

    #[inline(always)]
    pub(super) fn convert(&mut self, opcode: Opcode, (from, value): (Ty, Reg), to: Ty) -> Result<Value> {
        self.check_domain(opcode, 0, to)?;
        self.check_domain(opcode, 1, from)?;
        if opcode != G_BITCAST && matches!((from, to), (Ty::BFloat(_), _) | (_, Ty::BFloat(_))) {
            return Ok(Value::new(to, self.convert_bfloat(opcode, (from, value), to)?));
        }
        let opcode = if opcode == G_BITCAST && from.reg()? == to.reg()? { COPY } else { opcode };
        Ok(Value::new(to, self.value(opcode, to.reg()?, operands![value])))
    }

    pub(super) fn compare(&mut self, float: bool) -> Result<Value> {
        self.skip_flags();
        let (opcode, predicate) = match float {
            true => (G_FCMP, self.lexer.word_with("a float predicate", FloatPredicate::from_name)?.into()),
            false => (G_ICMP, self.lexer.word_with("an integer predicate", IntPredicate::from_name)?.into()),
        };
        if self.in_expression {
            self.lexer.expect(b'(')?;
        }
        let pair = self.operand_pair()?;
        self.comparison(opcode, predicate, pair)
    }

    #[inline(always)]
    pub(super) fn comparison(
        &mut self,
        opcode: Opcode,
        predicate: Operand,
        (ty, a, b): (Ty, Reg, Reg),
    ) -> Result<Value> {
        self.check_domain(opcode, 2, ty)?;
        let result = ty.reg()?.with_element(Type::S1);
        let [a, b] =
            if let Ty::BFloat(_) = ty { [a, b].map(|input| self.widen_bfloat(input)) } else { [a, b] };
        Ok(Value::new(Ty::Int(result), self.value(opcode, result, &[predicate, a.into(), b.into()])))
    }

    fn choose(&mut self) -> Result<Value> {
        self.skip_flags();
        let condition = self.typed_reg()?;
        self.lexer.expect(b',')?;
        let yes = self.typed_operand()?;
        self.lexer.expect(b',')?;
        let no = self.typed_operand()?;
        self.choice(condition, yes, no)
    }

    pub(super) fn choice(
        &mut self,
        (condition_ty, condition): (Ty, Reg),
        yes: Value,
        no: Value,
    ) -> Result<Value> {
        if yes.ty != no.ty || condition_ty.reg()?.element() != Type::S1 {
            return Err(Error::new("select takes an i1 and two values of one type"));
        }
        let mut leaves = 0..;
        self.build(yes.ty, |body, _, _| {
            let leaf = leaves.next().unwrap_or_default();
            body.select(condition, body.leaf(yes, leaf), body.leaf(no, leaf))
        })
    }

    fn vector_element(&mut self, opcode: Opcode) -> Result<Value> {
        let (ty, vector) = self.typed_reg()?;
        let mut inputs = vec![vector.into()];
        while self.more_operands() {
            inputs.push(self.typed_reg()?.1.into());
        }
        let result = if opcode == G_EXTRACT_VECTOR_ELT { ty.map(Type::element) } else { ty };
        Ok(Value::new(result, self.value(opcode, result.reg()?, &inputs)))
    }

    fn shuffle(&mut self) -> Result<Value> {
        let (ty, a) = self.typed_reg()?;
        self.lexer.expect(b',')?;
        let b = self.reg_of(ty)?;
        self.lexer.expect(b',')?;
        let mask_ty = self.parse_type()?;
        let count = mask_ty.reg()?.lanes();
        let lanes = self.constants().members(mask_ty)?;
        let lane = |index: u32| {
            let lane = lanes.as_ref().and_then(|lanes| lanes.get(index as usize));
            lane.filter(|lane| !lane.is_undefined).map_or(u64::MAX, |lane| lane.word(0))
        };
        let mask = Operand::Shuffle(self.func.add_words((0..count).map(lane)));
        let result = ty.map(|ty| Type::vector(count, ty.element()));
        Ok(Value::new(result, self.value(G_SHUFFLE_VECTOR, result.reg()?, &[a.into(), b.into(), mask])))
    }

    fn aggregate_member(&mut self, insert: bool) -> Result<Value> {
        let whole = self.typed_operand()?;
        let new =
            if insert { Some(self.lexer.expect(b',').and_then(|()| self.typed_operand())?) } else { None };
        let mut indices = smallvec::SmallVec::<[u64; 4]>::new();
        while self.more_operands() {
            indices.push(self.lexer.number()?);
        }
        self.member(whole, new, indices)
    }

    /// The member of `whole` that the indices lead to, or with `new` the whole with that in its place.
    pub(super) fn member(
        &mut self,
        whole: Value,
        new: Option<Value>,
        indices: impl IntoIterator<Item = u64>,
    ) -> Result<Value> {
        let mut regs: Vec<_> = self.regs(whole).collect();
        let mut ty = whole.ty;
        let mut first = 0;
        for index in indices {
            let (member, before) = self.types.member_leaves(ty, index)?;
            ty = member;
            first += before;
        }
        let range = first..first + self.types.leaf_count(ty)?;
        match new {
            None => Ok(self.gather(ty, &regs[range])),
            Some(new) if new.ty == ty => {
                regs.splice(range, self.regs(new));
                Ok(self.gather(whole.ty, &regs))
            }
            Some(_) => Err(Error::new("the value does not have the type of the member")),
        }
    }
}
