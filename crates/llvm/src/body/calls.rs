//! Calls.

use super::Body;
use super::values::Value;
use crate::attributes::Attributes;
use crate::globals::Callee;
use crate::passing::{self, Passing};
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Error, InstFlags, Operand, Param, Protector, Purity, Result, Signature, operands};
use smallvec::SmallVec;

impl<'s, 'a> Body<'s, 'a> {
    pub(super) fn call(&mut self, keyword: &str) -> Result<Option<Value>> {
        if keyword != "call" {
            self.lexer.expect_word("call")?;
        }
        self.call_giving(keyword, Self::fresh)
    }

    /// Reads what follows `call` or `invoke`. `make_result` gives the registers for the result of a real call.
    #[inline]
    pub(super) fn call_giving(
        &mut self,
        keyword: &str,
        make_result: impl FnOnce(&mut Self, Ty) -> Result<Value>,
    ) -> Result<Option<Value>> {
        self.skip_flags();
        let mut signature = Signature::default();
        signature.convention = passing::convention(&mut self.lexer, self.types.isa.system)?;
        let passing = Passing::parse(&mut self.lexer, self.types)?;
        self.lexer.address_space()?;
        let result_ty = self.parse_type()?;
        signature.fixed_params = self.fixed_params()?;
        if self.lexer.at_intrinsic() || self.lexer.peek() == b'a' && self.lexer.peek_word() == "asm" {
            return match self.lexer.peek() {
                _ if keyword == "invoke" => {
                    Err(self.lexer.unsupported("an invoke of an intrinsic or of inline assembly"))
                }
                b'@' => self.intrinsic(result_ty),
                _ => self.assembly(result_ty),
            };
        }
        passing.push_result(result_ty, self.types, &mut signature)?;

        let (callee, declared) = self.callee()?;
        let mut may_not_read = declared.is_some_and(|declared| declared.leaves_unread);
        let result = make_result(self, result_ty)?;
        let mut operands = SmallVec::<[Operand; 12]>::new();
        for reg in self.regs(result) {
            operands.push(reg.into());
        }
        let defs = operands.len();
        operands.push(callee);
        operands.push(self.func.signatures.next_key().into());
        self.arguments(keyword == "musttail", |body, value, passing| {
            for reg in body.regs(value) {
                operands.push(reg.into());
            }
            may_not_read |= passing.is_unread;
            passing.push_argument(value.ty, body.types, &mut signature)
        })?;
        if signature.fixed_params.is_some_and(|fixed| fixed as usize > signature.params.len()) {
            return Err(Error::new("the call has fewer arguments than its type has parameters"));
        }
        let attributes = self.call_attributes()?;
        self.func.frame.exposes_returns_twice |= attributes.has("returns_twice");
        // This hides the callee's name from the optimiser.
        if let Operand::Symbol(to) = callee
            && (attributes.has("nobuiltin") || attributes.has("strictfp"))
            && self.globals.module.symbols[to.symbol].purity == Purity::Builtin
        {
            let pointer = self.func.isa.pointer();
            let address = self.value(G_GLOBAL_VALUE, pointer, &[callee]);
            operands[defs] = self.value(G_OPAQUE, pointer, operands![address]).into();
        }
        if let Some(Callee { signature: Ok(declared), .. }) = declared {
            inherit_attributes(&mut signature, declared);
        }

        self.func.signatures.push(signature);
        let inst = self.func.insert_with_defs(self.at, G_CALL, defs, &operands);
        if let Some(debug) = self.func.debug.as_mut()
            && may_not_read
        {
            debug.assignments.insert(inst, u32::MAX);
        }
        let mut flags = match keyword {
            "tail" if !self.definition.attributes.has("disable-tail-calls") => InstFlags::TAIL,
            "musttail" => InstFlags::MUST_TAIL,
            _ => InstFlags::empty(),
        };
        if self.func.frame.protector != Protector::None {
            let never_returns =
                attributes.has("noreturn") || declared.is_some_and(|callee| callee.never_returns);
            let never_unwinds =
                attributes.has("nounwind") || declared.is_some_and(|callee| callee.never_unwinds);
            flags.set(InstFlags::THROWS, never_returns && !never_unwinds);
        }
        self.func.set_flags(inst, flags);
        Ok((result_ty != Ty::Void).then_some(result))
    }

    /// Reads what is called. With typed pointers, a direct call may come through a cast.
    #[inline]
    fn callee(&mut self) -> Result<(Operand, Option<&'s Callee>)> {
        let start = self.lexer.pos;
        let pointer = Ty::Int(self.func.isa.pointer());
        if self.lexer.peek() != b'%'
            && let value = self.constants().scalar(pointer)?
            && let (Some(symbol), 0) = (value.address(), value.low())
        {
            self.func.frame.exposes_returns_twice |= self.globals.module.symbols[symbol].returns_twice;
            let reached = self.globals.stand_ins.get(&symbol).copied().unwrap_or(symbol);
            return Ok((reached.into(), self.globals.callees.get(&symbol)));
        }
        self.lexer.pos = start;
        Ok((self.reg(pointer)?.into(), None))
    }

    pub(super) fn next_argument(&mut self) -> Result<Value> {
        let list = self.reg_of(Ty::Int(self.func.isa.pointer()))?;
        self.lexer.expect(b',')?;
        let ty = self.parse_type()?;
        let signature =
            self.func.signatures.push(Signature::new([], [Passing::default().param(ty, self.types)?]));
        Ok(Value::new(ty, self.value(G_VAARG, ty.reg()?, operands![list, signature])))
    }

    /// Reads the parameter list of a function type, if there is one. Returns the number of values before `...`.
    fn fixed_params(&mut self) -> Result<Option<u32>> {
        let mut count = 0;
        let mut more = self.lexer.eat(b'(') && !self.lexer.eat(b')');
        while more {
            if self.lexer.eat_word("...") {
                return self.lexer.expect(b')').map(|()| Some(count));
            }
            let ty = self.parse_type()?;
            count += self.types.leaf_count(ty)? as u32;
            more = self.lexer.more_before(b')')?;
        }
        Ok(None)
    }

    #[inline]
    pub(super) fn arguments(
        &mut self,
        may_forward: bool,
        mut add: impl FnMut(&Self, Value, Passing) -> Result<()>,
    ) -> Result<()> {
        self.lexer.expect(b'(')?;
        let mut more = !self.lexer.eat(b')');
        while more {
            if may_forward && self.lexer.eat_word("...") {
                return self.lexer.expect(b')');
            }
            let ty = self.parse_type()?;
            let passing = Passing::parse(&mut self.lexer, self.types)?;
            let value = self.operand(ty)?;
            add(self, value, passing)?;
            more = self.lexer.more_before(b')')?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn call_attributes(&mut self) -> Result<Attributes<'a>> {
        let attributes = Attributes::parse(&mut self.lexer, &self.globals.groups)?;
        if self.lexer.eat(b'[') {
            let start = self.lexer.clone();
            match self.lexer.raw_string()? {
                "funclet" => self.funclet_bundle()?,
                other => return Err(start.unsupported(&format!("the operand bundle '{other}'"))),
            }
        }
        Ok(attributes)
    }
}

/// What the callee's declaration says about passing a value holds even if the call does not repeat it.
fn inherit_attributes(call: &mut Signature, declared: &Signature) {
    for (param, declared) in call.params.iter_mut().zip(&declared.params) {
        if *param == Param::int(declared.ty) && !declared.float {
            *param = *declared;
            param.is_unaliased = false;
        }
    }
}
