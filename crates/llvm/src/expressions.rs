//! Constant expressions, of every LLVM since 14. One that does not fold to `symbol - minus + number` is opaque: an
//! instruction can still have it as an operand, but an object file cannot hold it.

use crate::constants::{Constants, Scalar};
use crate::types::Ty;
use mirlin_mir::text::literal;
use mirlin_mir::{Error, IntPredicate, Result, sign_extend};
use num_bigint::BigInt;

/// A value for each lane, or one for a scalar.
type Lanes = Vec<Scalar>;

const CASTS: &[&str] =
    &["bitcast", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast", "trunc", "zext", "sext"];
const ARITHMETIC: &[&str] =
    &["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"];
const MOVES: &[&str] = &["select", "extractelement", "insertelement", "shufflevector"];
/// LLVM folds these as it reads them, unless an operand is an address.
const UNFOLDED: &[&str] = &[
    "fneg",
    "fadd",
    "fsub",
    "fmul",
    "fdiv",
    "frem",
    "fcmp",
    "fptrunc",
    "fpext",
    "fptosi",
    "fptoui",
    "sitofp",
    "uitofp",
    "extractvalue",
];

impl Constants<'_, '_> {
    /// Reads what follows the word at `start`, if that is an operator.
    pub fn expression(&mut self, operator: &str, ty: Ty, start: usize) -> Result<Option<Lanes>> {
        let is_listed = [CASTS, ARITHMETIC, MOVES, UNFOLDED].iter().any(|list| list.contains(&operator));
        if !matches!(operator, "getelementptr" | "blockaddress" | "icmp") && !is_listed {
            return Ok(None);
        }
        self.lexer.descend()?;
        let lanes = self.operation(operator, ty).map_err(|error| self.lexer.source.locate(start, error))?;
        self.lexer.ascend();
        if lanes.len() != self.types.count(ty).max(1) as usize {
            return Err(self.lexer.error_at(start, "the expression does not have the type given"));
        }
        Ok(Some(lanes))
    }

    fn operation(&mut self, operator: &str, ty: Ty) -> Result<Lanes> {
        if UNFOLDED.contains(&operator) {
            self.lexer.skip_group()?;
            return Ok(vec![Scalar::opaque(); self.types.count(ty).max(1) as usize]);
        }
        let predicate = match operator {
            "icmp" => Some(self.lexer.word_with("an integer predicate", IntPredicate::from_name)?),
            _ => None,
        };
        self.open_operands()?;
        let lanes = match operator {
            "getelementptr" => self.element_address()?,
            "blockaddress" => vec![self.block_address()?],
            _ if CASTS.contains(&operator) => self.cast(operator, ty)?,
            _ if MOVES.contains(&operator) => self.moved(operator)?,
            _ => {
                let (bits, a) = self.typed_lanes()?;
                let b = self.next_lanes()?.1;
                let fold = |(a, b): (&Scalar, &Scalar)| match predicate {
                    Some(predicate) => compare(predicate, a, b, bits),
                    None => arithmetic(operator, a, b, bits),
                };
                a.iter().zip(&b).map(fold).collect()
            }
        };
        self.lexer.expect(b')').map(|()| lanes)
    }

    /// Passes the flags of an expression, and its opening parenthesis.
    pub fn open_operands(&mut self) -> Result<()> {
        while !self.lexer.eat(b'(') {
            if self.lexer.eat_word("inrange") {
                self.lexer.skip_group()?;
            } else {
                self.lexer.word_with("'('", |word| {
                    matches!(word, "inbounds" | "nuw" | "nusw" | "nsw" | "exact").then_some(())
                })?;
            }
        }
        Ok(())
    }

    /// Reads a type and a constant. Returns the width of a lane too.
    fn typed_lanes(&mut self) -> Result<(u32, Lanes)> {
        let ty = self.types.parse(self.lexer)?;
        let count = self.types.count(ty) as usize;
        let bits = ty.bits()? / count.max(1) as u32;
        match count {
            0 => Ok((bits, vec![self.scalar(ty)?])),
            _ => Ok((bits, self.members(ty)?.unwrap_or_else(|| vec![Scalar::number(0); count]))),
        }
    }

    fn next_lanes(&mut self) -> Result<(u32, Lanes)> {
        self.lexer.expect(b',')?;
        self.typed_lanes()
    }

    fn block_address(&mut self) -> Result<Scalar> {
        let function = self.symbol()?;
        self.lexer.expect(b',')?;
        let block = self.lexer.local_name()?;
        let label = self.globals.labels.get(&function).and_then(|labels| labels.get(&block));
        label
            .map(|&label| Scalar::of_symbol(label))
            .ok_or_else(|| Error::new("this is not the address of a block"))
    }

    fn element_address(&mut self) -> Result<Lanes> {
        let element = self.types.parse(self.lexer)?;
        let mut addresses = self.next_lanes()?.1;
        let mut current = None;
        while self.lexer.eat(b',') {
            self.lexer.eat_word("inrange");
            let (bits, indices) = self.typed_lanes()?;
            if addresses.len() < indices.len() {
                addresses = vec![addresses[0].clone(); indices.len()];
            }
            let outer = current;
            for (address, index) in addresses.iter_mut().zip(indices.iter().cycle()) {
                let (member, offset) = self.types.step(element, outer, sign_extend(index.low(), bits))?;
                current = Some(member);
                if index.is_number() && !address.is_opaque {
                    address.words[0] = address.words[0].wrapping_add_signed(offset);
                } else {
                    *address = Scalar::opaque();
                }
            }
        }
        Ok(addresses)
    }

    fn cast(&mut self, operator: &str, ty: Ty) -> Result<Lanes> {
        let (from, lanes) = self.typed_lanes()?;
        self.lexer.expect_word("to")?;
        if self.types.parse(self.lexer)? != ty {
            return Err(Error::new("the expression does not have the type given"));
        }
        let count = self.types.count(ty).max(1) as u32;
        let to = ty.bits()? / count;
        if operator == "bitcast" && from != to {
            if from * lanes.len() as u32 != to * count {
                return Err(Error::new("a bitcast cannot change the size"));
            }
            return Ok(self.split(&self.join(lanes, from), to, count));
        }
        let convert = |value: Scalar| match operator {
            _ if from == to => value,
            "sext" if value.is_number() => Scalar::wide(&value.signed(from), to),
            _ if value.is_number() => Scalar::wide(&literal::unsigned(&value.signed(from), from), to),
            _ if to < from => value,
            _ => Scalar::opaque(),
        };
        Ok(lanes.into_iter().map(convert).collect())
    }

    /// The bits of a vector as one number.
    pub fn join(&self, mut lanes: Lanes, width: u32) -> Scalar {
        if !lanes.iter().all(Scalar::is_number) {
            return Scalar::opaque();
        }
        if !self.globals.module.isa.big_endian {
            lanes.reverse();
        }
        let append =
            |high: BigInt, lane: &Scalar| high << width | literal::unsigned(&lane.signed(width), width);
        Scalar::wide(&lanes.iter().fold(BigInt::ZERO, append), width * lanes.len().max(1) as u32)
    }

    fn split(&self, whole: &Scalar, width: u32, count: u32) -> Lanes {
        if whole.is_opaque {
            return vec![Scalar::opaque(); count as usize];
        }
        let bits = whole.signed(width * count);
        let mut lanes: Lanes =
            (0..count).map(|lane| Scalar::wide(&(&bits >> (lane * width)), width)).collect();
        if self.globals.module.isa.big_endian {
            lanes.reverse();
        }
        lanes
    }

    /// The operators that only choose among the lanes of their operands.
    fn moved(&mut self, operator: &str) -> Result<Lanes> {
        let mut first = self.typed_lanes()?.1;
        let second = self.next_lanes()?.1;
        // An index past the end gives poison.
        let pick = |lanes: &[Scalar], index: &Scalar| match index.is_number() {
            true => lanes.get(index.low() as usize).cloned().unwrap_or(Scalar::number(0)),
            false => Scalar::opaque(),
        };
        if operator == "extractelement" {
            return Ok(vec![pick(&first, &second[0])]);
        }
        let third = self.next_lanes()?.1;
        Ok(match operator {
            "select" => {
                let choose = |((yes, no), condition): ((Scalar, Scalar), &Scalar)| match condition.low() & 1 {
                    _ if !condition.is_number() => Scalar::opaque(),
                    0 => no,
                    _ => yes,
                };
                second.into_iter().zip(third).zip(first.iter().cycle()).map(choose).collect()
            }
            "insertelement" if !third[0].is_number() => vec![Scalar::opaque(); first.len()],
            "insertelement" => {
                if let Some(lane) = first.get_mut(third[0].low() as usize) {
                    *lane = second[0].clone();
                }
                first
            }
            _ => {
                first.extend(second);
                third.iter().map(|index| pick(&first, index)).collect()
            }
        })
    }
}

fn compare(predicate: IntPredicate, a: &Scalar, b: &Scalar, bits: u32) -> Scalar {
    if !a.is_number() || !b.is_number() {
        return Scalar::opaque();
    }
    let value = |scalar: &Scalar| match predicate.is_signed() {
        true => scalar.signed(bits),
        false => literal::unsigned(&scalar.signed(bits), bits),
    };
    let order = value(a).cmp(&value(b));
    let holds = match predicate.unsigned() {
        IntPredicate::Eq => order.is_eq(),
        IntPredicate::Ugt => order.is_gt(),
        IntPredicate::Uge => order.is_ge(),
        IntPredicate::Ult => order.is_lt(),
        IntPredicate::Ule => order.is_le(),
        _ => order.is_ne(),
    };
    Scalar::number(-i64::from(holds))
}

fn arithmetic(operator: &str, a: &Scalar, b: &Scalar, bits: u32) -> Scalar {
    if a.is_opaque || b.is_opaque {
        return Scalar::opaque();
    }
    if !a.is_number() || !b.is_number() {
        return of_addresses(operator, a, b);
    }
    let a = a.signed(bits);
    let b = b.signed(bits);
    let unsigned_a = literal::unsigned(&a, bits);
    let unsigned_b = literal::unsigned(&b, bits);
    // A larger shift gives poison.
    let amount = u32::try_from(&unsigned_b).unwrap_or(bits).min(bits);
    let result = match operator {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "shl" => a << amount,
        "lshr" => unsigned_a >> amount,
        "ashr" => a >> amount,
        _ if b == BigInt::ZERO => return Scalar::opaque(),
        "udiv" => unsigned_a / unsigned_b,
        "urem" => unsigned_a % unsigned_b,
        "sdiv" => a / b,
        _ => a % b,
    };
    Scalar::wide(&result, bits)
}

fn of_addresses(operator: &str, a: &Scalar, b: &Scalar) -> Scalar {
    let (added, subtracted, number) = match operator {
        "add" => (b.symbol, b.minus, a.low().wrapping_add(b.low())),
        "sub" => (b.minus, b.symbol, a.low().wrapping_sub(b.low())),
        _ => return Scalar::opaque(),
    };
    if a.symbol.and(added).or(a.minus.and(subtracted)).is_some() {
        return Scalar::opaque();
    }
    match (a.symbol.or(added), a.minus.or(subtracted)) {
        (symbol, minus) if symbol == minus => Scalar::number(number),
        (symbol, minus) => Scalar { symbol, minus, ..Scalar::number(number) },
    }
}
