//! What an `UNWIND` asks of the personality function: its clauses, and how they are written as operands.
//!
//! | Clause | Operands |
//! |---|---|
//! | Cleanup | `0` |
//! | Catch | A selector from 1, and the type's symbol or `$noreg` |
//! | Filter | -1 less the number of types, then a selector and a symbol for each |

use crate::{Block, Function, Inst, Operand, Symbol, op};

/// A type of exception. In one function, a selector always stands for the same one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ExceptionType {
    pub selector: u16,
    /// `None` matches any exception.
    pub symbol: Option<Symbol>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Clause {
    Cleanup,
    Catch(ExceptionType),
    /// Takes the exceptions that have none of these types.
    Filter(Vec<ExceptionType>),
}

impl Clause {
    pub fn types(&self) -> &[ExceptionType] {
        match self {
            Clause::Cleanup => &[],
            Clause::Catch(caught) => std::slice::from_ref(caught),
            Clause::Filter(allowed) => allowed,
        }
    }
}

/// The operands of an `UNWIND`.
#[derive(Clone, Debug)]
pub struct Handler {
    pub pad: Block,
    pub personality: Symbol,
    pub clauses: Vec<Clause>,
}

fn plain_symbol(operand: Operand) -> Option<Symbol> {
    match operand {
        Operand::Symbol(to) if operand == to.symbol.into() => Some(to.symbol),
        _ => None,
    }
}

fn read_type(operands: &mut &[Operand]) -> Option<ExceptionType> {
    let &[selector, symbol] = operands.split_off(..2)? else { return None };
    let selector = selector.imm().filter(|&selector| selector > 0)?;
    let symbol = if symbol == Operand::NoReg { None } else { Some(plain_symbol(symbol)?) };
    Some(ExceptionType { selector: selector.try_into().ok()?, symbol })
}

impl Handler {
    pub fn read(operands: &[Operand]) -> Option<Handler> {
        let (&[Operand::Block(pad), personality], mut rest) = operands.split_first_chunk()? else {
            return None;
        };
        let mut clauses = Vec::new();
        while let Some(&first) = rest.first() {
            let kind = first.imm()?;
            // The selector of a catch is read again, with its type.
            if kind <= 0 {
                rest = &rest[1..];
            }
            clauses.push(match kind {
                0 => Clause::Cleanup,
                1.. => Clause::Catch(read_type(&mut rest)?),
                ..0 => Clause::Filter((kind..-1).map(|_| read_type(&mut rest)).collect::<Option<_>>()?),
            });
        }
        Some(Handler { pad, personality: plain_symbol(personality)?, clauses })
    }

    pub fn operands(&self) -> Vec<Operand> {
        let mut operands = vec![self.pad.into(), self.personality.into()];
        for clause in &self.clauses {
            match clause {
                Clause::Cleanup => operands.push(Operand::ZERO),
                Clause::Catch(_) => {}
                Clause::Filter(allowed) => operands.push(Operand::from(-1 - allowed.len() as i64)),
            }
            for ty in clause.types() {
                operands.extend([
                    Operand::small(ty.selector.into()),
                    ty.symbol.map_or(Operand::NoReg, Operand::from),
                ]);
            }
        }
        operands
    }
}

/// Numbers the types of one function as a front end meets them.
#[derive(Default)]
pub struct Selectors(rustc_hash::FxHashMap<Option<Symbol>, u16>);

impl Selectors {
    /// Past the limit, types share a selector, which the verifier refuses.
    pub fn of(&mut self, symbol: Option<Symbol>) -> ExceptionType {
        let next = u16::try_from(self.0.len() + 1).unwrap_or(u16::MAX);
        ExceptionType { selector: *self.0.entry(symbol).or_insert(next), symbol }
    }
}

impl Function {
    /// The `UNWIND` of a block, if its last call has one.
    #[inline]
    pub fn unwind_of(&self, block: Block) -> Option<Inst> {
        self.first_terminator(block).filter(|&first| self.opcode(first) == op::UNWIND)
    }

    /// The call whose exceptions `unwind` takes.
    pub fn unwinding_call(&self, unwind: Inst) -> Option<Inst> {
        std::iter::successors(Some(unwind), |&inst| self.prev(inst))
            .find(|&inst| self.is(inst, crate::Traits::CALL))
    }

    pub fn handler(&self, unwind: Inst) -> Handler {
        Handler::read(self.operands(unwind)).expect("the verifier checks the operands of UNWIND")
    }
}
