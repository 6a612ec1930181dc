//! Calls.

use super::Body;
use super::values::Value;
use crate::attributes::{self, Effects, Passing};
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::*;
use smallvec::SmallVec;

impl<'a> Body<'_, 'a> {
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
        signature.convention = attributes::convention(&mut self.lexer)?;
        let passing = Passing::parse(&mut self.lexer, self.types)?;
        let result_ty = self.parse_type()?;
        signature.fixed_params = self.fixed_params()?;
        match self.lexer.rest() {
            [b'@', b'l', b'l', b'v', b'm', b'.', ..] | [b'a', b's', b'm', b' ', ..]
                if keyword == "invoke" =>
            {
                return Err(self.lexer.unsupported("an invoke of an intrinsic or of inline assembly"));
            }
            [b'@', b'l', b'l', b'v', b'm', b'.', ..] => return self.intrinsic(result_ty),
            [b'a', b's', b'm', b' ', ..] => return self.assembly(result_ty),
            _ => {}
        }
        passing.push_result(result_ty, self.types, &mut signature)?;

        let (mut declared, mut may_not_read) = (None, false);
        let callee: Operand = match self.lexer.peek() {
            b'@' => {
                let symbol = self.constants().symbol()?;
                declared = self.globals.signatures.get(&symbol);
                may_not_read = self.func.debug.is_some() && self.globals.non_readers.contains(&symbol);
                self.func.frame.exposes_returns_twice |= self.globals.module.symbols[symbol].returns_twice;
                self.globals.stand_ins.get(&symbol).copied().unwrap_or(symbol).into()
            }
            _ => self.reg(Ty::Int(self.func.isa.pointer()))?.into(),
        };
        let result = make_result(self, result_ty)?;
        let mut operands: SmallVec<[Operand; 12]> = self.regs(result).map(Operand::Reg).collect();
        let defs = operands.len();
        operands.extend([callee, self.func.signatures.next_key().into()]);
        self.arguments(keyword == "musttail", |body, value, passing| {
            operands.extend(body.regs(value).map(Operand::Reg));
            may_not_read |= passing.is_unread;
            passing.push_argument(value.ty, body.types, &mut signature)
        })?;
        if signature.fixed_params.is_some_and(|fixed| fixed as usize > signature.params.len()) {
            return Err(Error::new("the call has fewer arguments than its type has parameters"));
        }
        let returns_twice = self.call_attributes()?.returns_twice;
        self.func.frame.exposes_returns_twice |= returns_twice;
        if let Some(Ok(declared)) = declared {
            inherit_attributes(&mut signature, declared);
        }

        self.func.signatures.push(signature);
        let inst = self.func.insert_with_defs(self.at, G_CALL, defs, &operands);
        if let Some(debug) = self.func.debug.as_mut().filter(|_| may_not_read) {
            debug.assignments.insert(inst, u32::MAX);
        }
        match keyword {
            "tail" if !self.definition.effects.no_tail_calls => self.func.set_flags(inst, InstFlags::TAIL),
            "musttail" => self.func.set_flags(inst, InstFlags::MUST_TAIL),
            _ => {}
        }
        Ok((result_ty != Ty::Void).then_some(result))
    }

    pub(super) fn next_argument(&mut self) -> Result<Value> {
        let list = self.reg_of(Ty::Int(self.func.isa.pointer()))?;
        self.lexer.expect(b',')?;
        let ty = self.parse_type()?;
        let signature = self.func.signatures.push(Signature::new([], [ty.param()?]));
        Ok(Value::new(ty, self.value(G_VAARG, ty.reg()?, operands![list, signature])))
    }

    /// Reads the parameter list of a function type, if there is one. Returns the number of values before `...`.
    fn fixed_params(&mut self) -> Result<Option<u32>> {
        let (mut count, mut more) = (0, self.lexer.eat(b'(') && !self.lexer.eat(b')'));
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

    pub(super) fn call_attributes(&mut self) -> Result<Effects<'_>> {
        let mut effects = Effects::default();
        while matches!(self.lexer.peek(), b'#' | b'"' | b'a'..=b'z') && !self.lexer.at_line_start() {
            if matches!(self.lexer.peek_word(), "ret" | "br" | "unreachable" | "to") {
                break;
            }
            effects.parse_one(&mut self.lexer, &self.globals.groups)?;
        }
        if self.lexer.peek() == b'[' {
            return Err(self.lexer.unsupported("an operand bundle"));
        }
        Ok(effects)
    }
}

/// What the callee's declaration says about passing a value holds even if the call does not repeat it.
fn inherit_attributes(call: &mut Signature, declared: &Signature) {
    for (param, declared) in call.params.iter_mut().zip(&declared.params) {
        if *param == Param::int(declared.ty) && !declared.float {
            *param = *declared;
        }
    }
}
