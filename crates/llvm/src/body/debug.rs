//! Debug records and attachments. They make no register and no other instruction, so they cannot change the code.
//!
//! LLVM's expressions have no widths, and would compute with whatever lies above a narrow value. Here each operand is
//! extended as its operation needs. An expression that cannot be made exact leaves its variable unknown.

use super::Body;
use crate::lexer::{Attachment, Name};
use crate::types::Ty;
use mirlin_mir::debug::{Operator, Terms, extend};
use mirlin_mir::op::*;
use mirlin_mir::{
    Data, EntityRef, Function, Inst, Node, Opcode, Operand, Reg, Result, SourceLoc, SymbolFlag, SymbolRef,
    Traits, Type, operands, sign_extend, zero_extend,
};
use smallvec::{SmallVec, smallvec};

/// An operand of a record. A local one is looked up at the end, since a record may come before its definition.
#[derive(Clone, Copy)]
struct Argument<'a> {
    term: Operand,
    local: Option<Name<'a>>,
    ty: Type,
}

/// `!DIExpression(...)`, without the fragment at its end.
#[derive(Default)]
struct Expression<'a> {
    words: SmallVec<[&'a str; 6]>,
    /// The offset and size in bits.
    fragment: Option<(u64, u64)>,
}

/// A value on an expression's stack, and the number of its low bits that count. A bare number has no width.
type Entry = (Terms, Option<u32>);

const UNKNOWN: Argument<'_> = Argument { term: Operand::NoReg, local: None, ty: Type::NONE };

impl<'a> Body<'_, 'a> {
    /// Gives an attachment to the instructions of the statement that began with instruction `first`.
    #[inline]
    pub(super) fn attach(&mut self, attachment: Attachment, node: Node, first: usize) {
        for inst in (first..self.func.inst_capacity()).map(Inst::new) {
            let assigns = self.func.is(inst, Traits::STORES)
                || matches!(self.func.opcode(inst), G_FRAME_INDEX | G_DYN_STACKALLOC);
            // The constants of a PHI are in the entry block, and shared numbers belong to no one statement.
            let is_here = self.func.block_of(inst) == self.at.block && !self.is_shared_number(inst);
            match (&mut self.func.debug, attachment) {
                (Some(_), Attachment::Debug) if is_here => self.func.set_loc(inst, SourceLoc::of(node)),
                (Some(debug), Attachment::Assignment) if assigns => {
                    _ = debug.assignments.insert(inst, node.as_u32())
                }
                _ => {}
            }
        }
    }

    /// Reads a record, after its `#`.
    pub(super) fn record(&mut self) -> Result<()> {
        let opcode = self.lexer.word_with("a debug record", |word| match word {
            "dbg_value" | "dbg_declare_value" => Some(Some(DBG_VALUE)),
            "dbg_declare" => Some(Some(DBG_DECLARE)),
            "dbg_assign" => Some(Some(DBG_ASSIGN)),
            "dbg_label" => Some(None),
            _ => None,
        })?;
        if self.func.debug.is_none() {
            return self.lexer.skip_group();
        }
        let Some(opcode) = opcode else {
            return self.lexer.skip_group();
        };
        let record = self.record_operands(opcode)?;
        let location = self.next_node()?;
        self.func.set_loc(record, SourceLoc::of(location));
        self.lexer.expect(b')')
    }

    /// Reads the arguments of `llvm.dbg.*`, which are those of a record. Its location is the call's.
    pub(super) fn record_call(&mut self, opcode: Opcode) -> Result<()> {
        if self.func.debug.is_none() {
            return self.lexer.skip_group();
        }
        self.record_operands(opcode)?;
        self.lexer.expect(b')')
    }

    fn record_operands(&mut self, opcode: Opcode) -> Result<Inst> {
        self.lexer.expect(b'(')?;
        self.lexer.eat_word("metadata");
        let mut arguments = self.record_arguments()?;
        let variable = self.next_node()?;
        let expression = self.expression()?;
        let (start, bits) = expression.fragment.unwrap_or((0, 0));
        let offset = start / 8;
        let end = start.saturating_add(bits).div_ceil(8);
        let mut operands: SmallVec<[Operand; 8]> = smallvec![
            variable.into(),
            self.func.integer(offset as i64),
            self.func.integer((end - offset) as i64)
        ];
        let size = expression
            .fragment
            .map(|_| end - offset)
            .or_else(|| self.globals.module.symbols.nodes.size_of(variable));
        let terms = if (start | bits) % 8 == 0 {
            self.terms(&arguments, &expression, size, opcode == DBG_DECLARE)
        } else {
            None
        };

        if opcode == DBG_ASSIGN {
            let id = self.next_node()?;
            self.next_operand()?;
            let address = self.record_argument(arguments.len())?;
            let displacement = match self.expression()?.words[..] {
                [] => Some(0),
                ["DW_OP_plus_uconst", bytes] => bytes.parse().ok(),
                _ => None,
            };
            let base = if address.local.and(displacement).is_some() { address.term } else { Operand::NoReg };
            operands.extend_from_slice(operands![
                i64::from(id.as_u32()),
                base,
                self.func.integer(displacement.unwrap_or(0))
            ]);
            arguments.push(address);
        }
        operands.extend(terms.into_iter().flatten());
        let record = self.func.insert(self.at, opcode, &operands);
        for (index, reg) in
            operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.reg()?)))
        {
            let Argument { local, ty, .. } = arguments[reg.index()];
            self.pending.extend(local.map(|name| (record, index, name, ty)));
        }
        Ok(record)
    }

    pub(super) fn resolve_records(&mut self) {
        for (record, index, name, ty) in std::mem::take(&mut self.pending) {
            let reg = self.locals.find_reg(name).filter(|&reg| self.func.ty(reg) == ty);
            self.func.operands_mut(record)[index] = reg.map_or(Operand::NoReg, Operand::Reg);
        }
    }

    fn next_operand(&mut self) -> Result<()> {
        self.lexer.expect(b',')?;
        self.lexer.eat_word("metadata");
        Ok(())
    }

    fn next_node(&mut self) -> Result<Node> {
        self.next_operand().and_then(|()| self.lexer.node())
    }

    fn record_arguments(&mut self) -> Result<SmallVec<[Argument<'a>; 2]>> {
        if !self.lexer.rest().starts_with(b"!DIArgList") {
            return Ok(smallvec![self.record_argument(0)?]);
        }
        self.lexer.name(b'!').and_then(|_| self.lexer.expect(b'('))?;
        let mut arguments = SmallVec::new();
        let mut more = !self.lexer.eat(b')');
        while more {
            arguments.push(self.record_argument(arguments.len())?);
            more = self.lexer.more_before(b')')?;
        }
        Ok(arguments)
    }

    /// Until it is looked up, a local value is the register whose number is `position`.
    fn record_argument(&mut self, position: usize) -> Result<Argument<'a>> {
        if self.lexer.peek() == b'!' {
            return self.lexer.skip_metadata().map(|()| UNKNOWN);
        }
        let parsed = self.parse_type()?;
        let ty = parsed.reg().unwrap_or(Type::NONE);
        if self.lexer.peek() == b'%' {
            return Ok(Argument {
                term: Reg::new(position).into(),
                local: Some(self.lexer.local_name()?),
                ty,
            });
        }
        if self.lexer.eat_word("poison") || self.lexer.eat_word("undef") {
            return Ok(UNKNOWN);
        }
        if self.lexer.eat_word("zeroinitializer") {
            return Ok(Argument { term: 0.into(), local: None, ty });
        }
        if let Ty::Aggregate(_) = parsed {
            let mut unused = Data::new(self.func.symbol, false);
            return self.constants().initializer(parsed, &mut unused).map(|()| UNKNOWN);
        }
        if ty.is_vector() {
            return self.constants().members(parsed).map(|_| UNKNOWN);
        }
        let value = self.constants().scalar(parsed)?;
        let is_small = ty != Type::NONE
            && (1..ty.bits().div_ceil(64) as usize).all(|at| value.word(at) as i64 == value.low() >> 63);
        let term = match (value.symbol, value.minus, value.low().try_into()) {
            (None, None, _) if is_small && !value.is_opaque => {
                self.func.integer(sign_extend(value.low(), ty.bits()))
            }
            (Some(symbol), None, Ok(offset)) => SymbolRef { symbol, offset, flag: SymbolFlag::NONE }.into(),
            _ => Operand::NoReg,
        };
        Ok(Argument { term, local: None, ty })
    }

    /// Reads a comma and an expression.
    fn expression(&mut self) -> Result<Expression<'a>> {
        self.next_operand()?;
        let mut lexer = self.globals.metadata.follow(&mut self.lexer)?;
        lexer.expect(b'!')?;
        lexer.expect_word("DIExpression")?;
        lexer.expect(b'(')?;
        let mut expression = Expression::default();
        let mut more = !lexer.eat(b')');
        while more {
            match lexer.word() {
                "DW_OP_LLVM_fragment" => {
                    let mut next = || lexer.expect(b',').and_then(|()| lexer.number());
                    expression.fragment = Some((next()?, next()?));
                }
                word => expression.words.push(word),
            }
            more = lexer.more_before(b')')?;
        }
        Ok(expression)
    }

    /// The value of a variable's `size` bytes, or for a declaration their address.
    fn terms(
        &mut self,
        arguments: &[Argument<'a>],
        expression: &Expression<'a>,
        size: Option<u64>,
        declares: bool,
    ) -> Option<Terms> {
        let (words, is_value) = match &expression.words[..] {
            [words @ .., "DW_OP_stack_value"] => (words, true),
            words => (words, words.is_empty() || words == ["DW_OP_LLVM_arg", "0"]),
        };
        let (mut terms, bits) = evaluate(self.func, arguments, words)?;
        if terms.contains(&Operand::NoReg) || declares && is_value && !words.is_empty() {
            return None;
        }
        if !declares && !is_value && terms.last() != Some(&Operator::Deref.into()) {
            terms.push(Operator::Deref.into());
        }
        if declares || !is_value {
            return Some(terms);
        }
        match (&mut terms[..], bits) {
            // A memset of zeros is recorded by its byte.
            ([Operand::ZERO], _) | (_, None) => {}
            (_, Some(bits)) if u64::from(bits.div_ceil(8)) < size? => return None,
            ([term], Some(bits @ ..64)) if let Some(value) = self.func.value_of(*term) => {
                *term = self.func.integer(zero_extend(value, bits) as i64)
            }
            ([_, _, ..], Some(bits)) if bits % 8 != 0 => extend(&mut terms, self.func.isa, bits, false),
            _ => {}
        }
        Some(terms)
    }
}

fn evaluate(func: &mut Function, arguments: &[Argument<'_>], words: &[&str]) -> Option<Entry> {
    /// Keeps the work for one record small.
    const MAX_WORDS: usize = 256;
    let isa = func.isa;
    let argument = |index: usize| {
        arguments.get(index).map(|argument| (smallvec![argument.term], Some(argument.ty.bits())))
    };
    let mut stack: SmallVec<[Entry; 2]> = SmallVec::new();
    if !words.contains(&"DW_OP_LLVM_arg") {
        stack.push(argument(0)?);
    }
    let clean = |(mut terms, bits): Entry, signed: bool| {
        if let Some(bits) = bits {
            extend(&mut terms, isa, bits, signed);
        }
        terms
    };
    let number =
        |word: &&str| word.parse::<u64>().ok().map(|number| number as i64).or_else(|| word.parse().ok());
    let mut words = (words.len() <= MAX_WORDS).then(|| words.iter())?;
    while let Some(&word) = words.next() {
        let mut pop = || stack.pop().filter(|entry| entry.1.is_none_or(|bits| bits <= isa.pointer_bits));
        let entry = match (word, Operator::from_name(word)) {
            ("DW_OP_LLVM_arg", _) => argument(number(words.next()?)? as usize)?,
            ("DW_OP_constu" | "DW_OP_consts", _) => (smallvec![func.integer(number(words.next()?)?)], None),
            ("DW_OP_plus_uconst", _) => {
                let (mut terms, bits) = pop()?;
                terms.extend_from_slice(operands![func.integer(number(words.next()?)?), Operator::Plus]);
                (terms, bits)
            }
            // These come in pairs: from a width, and to one.
            ("DW_OP_LLVM_convert", _) => {
                let [from, encoding, &"DW_OP_LLVM_convert", to, _] =
                    [(); 5].map(|()| words.next().unwrap_or(&""))
                else {
                    return None;
                };
                let (from, to): (u32, u32) = (from.parse().ok().filter(|&bits| bits > 0)?, to.parse().ok()?);
                if !(1..=isa.pointer_bits).contains(&to) {
                    return None;
                }
                let (terms, _) = pop()?;
                (
                    if to > from { clean((terms, Some(from)), *encoding == "DW_ATE_signed") } else { terms },
                    Some(to),
                )
            }
            (_, Some(unary @ (Operator::Not | Operator::Neg | Operator::Deref))) => {
                let (mut terms, bits) = pop()?;
                terms.push(unary.into());
                (terms, if unary == Operator::Deref { Some(isa.pointer_bits) } else { bits })
            }
            // LLVM writes signed and unsigned comparisons alike.
            (_, Some(Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge | Operator::Over)) => {
                return None;
            }
            (_, operator) if operator.is_some() || word == "DW_OP_mod" => {
                let right = pop()?;
                let left = pop()?;
                let bits = left.1.or(right.1);
                let left = (left.0, bits);
                let right = (right.0, right.1.or(bits));
                let (mut terms, right) = match operator {
                    Some(Operator::Shl) => (left.0, clean(right, false)),
                    Some(Operator::Shr | Operator::Eq | Operator::Ne) => {
                        (clean(left, false), clean(right, false))
                    }
                    Some(Operator::Shra | Operator::Div) | None => (clean(left, true), clean(right, true)),
                    _ => (left.0, right.0),
                };
                terms.extend(right);
                // DWARF's own remainder is unsigned, and LLVM means a signed one.
                let remainder =
                    [Operator::Over, Operator::Over, Operator::Div, Operator::Mul, Operator::Minus];
                terms.extend(
                    if operator.is_some() { operator.as_slice() } else { &remainder }
                        .iter()
                        .map(|&step| step.into()),
                );
                (terms, if matches!(operator, Some(Operator::Eq | Operator::Ne)) { None } else { bits })
            }
            _ => return None,
        };
        stack.push(entry);
    }
    if stack.len() == 1 { stack.pop() } else { None }
}
