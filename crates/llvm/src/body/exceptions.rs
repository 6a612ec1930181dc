//! `invoke`, `landingpad` and `resume`. LLVM gives clauses at the pad, and MIR at each call that leads there.

use super::Body;
use super::values::Value;
use crate::constants::Compound;
use crate::lexer::Name;
use crate::passing::Passing;
use crate::types::Ty;
use mirlin_mir::exceptions::{Clause, ExceptionType, Handler, Selectors};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Error, Inst, Operand, Result, operands};

#[derive(Default)]
pub(super) struct Handlers {
    selectors: Selectors,
    /// Each `UNWIND` and its pad. Its operands are filled in last.
    pub unwinds: Vec<(Inst, Block)>,
    pub funclets: super::funclets::Read,
    clauses: rustc_hash::FxHashMap<Block, Vec<Clause>>,
}

impl<'a> Body<'_, 'a> {
    pub(super) fn invoke(&mut self, name: Option<Name<'a>>) -> Result<()> {
        self.handlers.funclets.bundle = None;
        // Nothing can follow the call in its block, so it must define the registers that earlier uses have assumed.
        self.call_giving("invoke", |body, ty| match (ty, name) {
            (Ty::Void, None) => body.fresh(ty),
            _ => body.define_fresh(name, ty),
        })?;
        self.lexer.expect_word("to")?;
        let next = self.target()?;
        self.lexer.expect_word("unwind")?;
        let pad = self.target()?;
        let unwind = self.func.insert(self.at, UNWIND, operands![pad]);
        self.handlers.unwinds.push((unwind, pad));
        self.handlers.funclets.note_invoke(unwind);
        self.inst(G_BR, operands![next]);
        Ok(())
    }

    /// Reads a constant pointer to the description of a type.
    pub(super) fn exception_type(&mut self) -> Result<ExceptionType> {
        let ty = self.parse_type()?;
        Passing::parse(&mut self.lexer, self.types)?;
        let value = self.constants().scalar(ty)?;
        if value.minus.is_some() || value.low() != 0 || value.is_opaque {
            return Err(Error::new("the type of an exception must be a symbol or null"));
        }
        Ok(self.handlers.selectors.of(value.symbol))
    }

    fn filter(&mut self) -> Result<Vec<ExceptionType>> {
        let ty = self.parse_type()?;
        let count = self.types.leaf_count(ty)?;
        let Compound::Listed(brackets) = self.constants().open(ty)? else {
            return Ok((0..count).map(|_| self.handlers.selectors.of(None)).collect());
        };
        let mut allowed = Vec::new();
        while allowed.len() < count && (allowed.is_empty() || self.lexer.eat(b',')) {
            allowed.push(self.exception_type()?);
        }
        self.constants().close(brackets).map(|()| allowed)
    }

    pub(super) fn landing_pad(&mut self) -> Result<Value> {
        let ty = self.parse_type()?;
        let mut clauses = Vec::new();
        while let Some(word) =
            self.lexer.try_word(|word| matches!(word, "cleanup" | "catch" | "filter").then_some(word))
        {
            clauses.push(match word {
                "cleanup" => Clause::Cleanup,
                "catch" => Clause::Catch(self.exception_type()?),
                _ => Clause::Filter(self.filter()?),
            });
        }
        self.handlers.clauses.insert(self.at.block, clauses);
        let value = self.fresh(ty)?;
        let results: Vec<_> = self.regs(value).map(Operand::Reg).collect();
        self.func.insert_with_defs(self.at, G_LANDINGPAD, results.len(), &results);
        Ok(value)
    }

    pub(super) fn resume(&mut self) -> Result<()> {
        let value = self.typed_operand()?;
        let exception: Vec<_> = self.regs(value).take(1).map(Operand::Reg).collect();
        self.inst(G_RESUME, &exception);
        Ok(())
    }

    pub(super) fn resolve_handlers(&mut self) -> Result<()> {
        if self.handlers.unwinds.is_empty() && self.handlers.funclets.is_empty() {
            return Ok(());
        }
        let first = self.handlers.unwinds.first().map(|first| first.0);
        let missing = || {
            let error = Error::new("a function that has an invoke needs a personality function");
            first.into_iter().fold(error, Error::or_at)
        };
        self.lexer.pos = self.definition.personality.ok_or_else(missing)?;
        let personality = self.constants().typed_scalar()?.1.symbol.ok_or_else(missing)?;
        if !self.handlers.funclets.is_empty() {
            return self.resolve_funclets(personality);
        }
        for &(unwind, pad) in &self.handlers.unwinds {
            let clauses = self.handlers.clauses.get(&pad).cloned();
            let clauses = clauses
                .ok_or_else(|| Error::at(unwind, "an invoke must unwind to a block that has a landingpad"))?;
            self.func.replace(unwind, UNWIND, &Handler { pad, personality, clauses }.operands());
        }
        Ok(())
    }
}
