//! `cleanuppad`, `catchswitch`, `catchpad` and their returns, as the [funclets](mirlin_mir::funclets) of MIR.
//!
//! This file reads them. `scopes` makes the table and the ways in and out, and `sharing` moves to memory each value that more
//! than one call of the function needs.

mod scopes;
mod sharing;

use super::Body;
use crate::lexer::Name;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Error, Inst, Reg, Result, Symbol};
use rustc_hash::FxHashMap;

/// A token is a register that nothing defines.
type Token = Reg;

struct Pad {
    token: Token,
    block: Block,
    /// The pad that it is within.
    parent: Option<Token>,
    kind: Kind,
}

enum Kind {
    Cleanup,
    Switch { handlers: Vec<Block>, unwinds_to: Option<Block> },
    Catch { ty: Option<Symbol>, flags: u32, object: Option<Reg> },
}

/// A `cleanupret` or a `catchret`, and where it leads.
struct Exit {
    token: Token,
    inst: Inst,
    is_from_catch: bool,
    target: Option<Block>,
}

/// What has been read of one function's funclets.
#[derive(Default)]
pub(super) struct Read {
    pads: Vec<Pad>,
    exits: Vec<Exit>,
    /// The funclet that the call in hand is in, and that of each `UNWIND`.
    pub bundle: Option<Token>,
    owners: FxHashMap<Inst, Token>,
}

impl Read {
    pub fn is_empty(&self) -> bool {
        self.pads.is_empty() && self.exits.is_empty()
    }

    pub fn note_invoke(&mut self, unwind: Inst) {
        self.owners.extend(self.bundle.map(|token| (unwind, token)));
    }
}

impl<'a> Body<'_, 'a> {
    fn token(&mut self) -> Result<Token> {
        if self.lexer.peek() != b'%' {
            return Err(self.lexer.expected("the name of a pad"));
        }
        self.reg(Ty::Int(self.func.isa.pointer()))
    }

    /// Reads the rest of `[ "funclet"(token %pad) ]`.
    pub(super) fn funclet_bundle(&mut self) -> Result<()> {
        self.lexer.expect(b'(')?;
        self.lexer.expect_word("token")?;
        self.handlers.funclets.bundle = Some(self.token()?);
        self.lexer.expect(b')')?;
        if self.lexer.eat(b',') {
            return Err(self.lexer.unsupported("a second operand bundle"));
        }
        self.lexer.expect(b']')
    }

    fn unwind_target(&mut self) -> Result<Option<Block>> {
        self.lexer.expect_word("unwind")?;
        if self.lexer.eat_word("to") {
            self.lexer.expect_word("caller").map(|()| None)
        } else {
            self.target().map(Some)
        }
    }

    /// The arguments of a `catchpad`, as Microsoft's C++ has them.
    fn catch(&mut self) -> Result<Kind> {
        let ty = self.exception_type()?.symbol;
        if !self.lexer.eat(b',') {
            return Err(self.lexer.unsupported("a catchpad for `__except`"));
        }
        let flags = self.constants().typed_scalar()?.1.low() as u32;
        self.lexer.expect(b',')?;
        let pointer = self.parse_type()?;
        let object = if self.lexer.eat_word("null") { None } else { Some(self.reg(pointer)?) };
        Ok(Kind::Catch { ty, flags, object })
    }

    pub(super) fn pad(&mut self, keyword: &str, name: Option<Name<'a>>) -> Result<()> {
        if !self.func.isa.system.is_windows() {
            return Err(Error::unsupported(format!(
                "the instruction '{keyword}' is not supported but on Windows"
            )));
        }
        let token = self.define_fresh(name, Ty::Int(self.func.isa.pointer()))?.reg()?;
        self.lexer.expect_word("within")?;
        let parent = if self.lexer.eat_word("none") { None } else { Some(self.token()?) };
        self.lexer.expect(b'[')?;
        let kind = match keyword {
            "cleanuppad" => self.lexer.expect(b']').map(|()| Kind::Cleanup)?,
            "catchpad" => self.catch().and_then(|kind| self.lexer.expect(b']').map(|()| kind))?,
            _ => {
                let mut handlers = vec![self.target()?];
                while self.lexer.more_before(b']')? {
                    handlers.push(self.target()?);
                }
                self.inst(UNREACHABLE, &[]);
                Kind::Switch { handlers, unwinds_to: self.unwind_target()? }
            }
        };
        self.handlers.funclets.pads.push(Pad { token, block: self.at.block, parent, kind });
        Ok(())
    }

    pub(super) fn leave_funclet(&mut self, keyword: &str) -> Result<()> {
        self.lexer.expect_word("from")?;
        let token = self.token()?;
        let is_from_catch = keyword == "catchret";
        let target = if is_from_catch {
            self.lexer.expect_word("to").and_then(|()| self.target()).map(Some)?
        } else {
            self.unwind_target()?
        };
        let inst = self.func.insert(self.at, G_RETURN, &[]);
        self.handlers.funclets.exits.push(Exit { token, inst, is_from_catch, target });
        Ok(())
    }

    pub(super) fn resolve_funclets(&mut self, personality: Symbol) -> Result<()> {
        let name = &self.globals.module.symbols[personality].name;
        if name != "__CxxFrameHandler3" {
            return Err(Error::unsupported(format!(
                "funclets with the personality function '{name}' are not supported"
            )));
        }
        let read = std::mem::take(&mut self.handlers.funclets);
        scopes::translate(self.func, &read, &self.handlers.unwinds, personality)
    }
}
