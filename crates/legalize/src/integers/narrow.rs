//! Operations on integers of several words.

use crate::forms::Regs;
use crate::integers::words::MAX_UNROLLED_WORDS;
use crate::sweep::Legalizer;
use mirlin_mir::IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Ult};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Inst, Opcode, Reg, Type, operands};

impl Legalizer<'_> {
    /// Returns false if `inst` is not on a whole number of words, or has no way to narrow.
    pub fn narrow(&mut self, inst: Inst, [t0, t1]: [Type; 2]) -> bool {
        let opcode = self.func.opcode(inst);
        let ty = if opcode == G_ICMP { t1 } else { t0 };
        if !self.is_multiword(ty) || self.is_odd(ty) {
            return false;
        }
        let count = (ty.bits() / self.word.bits()) as usize;
        let parts = match opcode {
            G_ICMP => {
                let truth = self.compare_words(inst);
                let truth = self.resize(G_ZEXT, truth, t0);
                return self.replace(inst, truth);
            }
            G_IMPLICIT_DEF => Regs::from_elem(self.value(G_IMPLICIT_DEF, self.word, &[]), count),
            G_AND | G_OR | G_XOR => self.zip_words(inst, 1, |this, a, b| this.fold(opcode, a, b)),
            G_SELECT => {
                let condition = self.func.reg(inst, 1);
                self.zip_words(inst, 2, |this, a, b| this.select(condition, a, b))
            }
            G_ADD | G_SUB => {
                let mut carry = self.constant(self.word, 0);
                self.zip_words(inst, 1, |this, a, b| {
                    let (partial, first) = this.with_carry(opcode, a, b);
                    let (sum, second) = this.with_carry(opcode, partial, carry);
                    carry = this.fold(G_OR, first, second);
                    sum
                })
            }
            G_MUL => self.multiply_words(inst),
            G_UDIV | G_UREM if count > MAX_UNROLLED_WORDS => {
                let dividend = self.input_words(inst, 1);
                let divisor = self.input_words(inst, 2);
                self.divide_in_memory(opcode, &dividend, &divisor)
            }
            G_SHL | G_LSHR | G_ASHR => self.shift_words(inst),
            G_SEXT_INREG => {
                let mut parts = self.input_words(inst, 1);
                let width = self.func.imm(inst, 2) as u32;
                let top = ((width - 1) / self.word.bits()) as usize;
                let kept = width % self.word.bits();
                if kept != 0 {
                    parts[top] = self.value(G_SEXT_INREG, self.word, operands![parts[top], i64::from(kept)]);
                }
                let fill = self.fill_above(parts[top], true);
                parts[top + 1..].fill(fill);
                parts
            }
            G_BSWAP | G_BITREVERSE => {
                self.input_words(inst, 1).iter().rev().map(|&part| self.unary(opcode, part)).collect()
            }
            G_CTPOP | G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF => {
                let mut parts = Regs::from_elem(self.constant(self.word, 0), count);
                parts[0] = self.count_in_words(inst);
                parts
            }
            _ => return false,
        };
        let value = self.gather(ty, &parts);
        self.replace(inst, value)
    }

    fn input_words(&mut self, inst: Inst, index: usize) -> Regs {
        self.parts(self.func.reg(inst, index))
    }

    /// Combines operands `first` and `first + 1` word by word, from the lowest.
    fn zip_words(
        &mut self,
        inst: Inst,
        first: usize,
        mut combine: impl FnMut(&mut Self, Reg, Reg) -> Reg,
    ) -> Regs {
        let a = self.input_words(inst, first);
        let b = self.input_words(inst, first + 1);
        a.into_iter().zip(b).map(|(a, b)| combine(self, a, b)).collect()
    }

    /// The word that extends a number whose highest word is `top`.
    pub fn fill_above(&mut self, top: Reg, signed: bool) -> Reg {
        if signed { self.shift(G_ASHR, top, self.word.bits() - 1) } else { self.constant(self.word, 0) }
    }

    /// A binary operation, left out where a constant decides it. Most words of wide numbers are 0 or -1.
    fn fold(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        match (opcode, self.func.constant_value(a), self.func.constant_value(b)) {
            (G_OR | G_XOR | G_ADD | G_SUB, _, Some(0))
            | (G_AND, _, Some(-1))
            | (G_AND | G_MUL | G_UMULH, Some(0), _) => a,
            (G_OR | G_XOR | G_ADD, Some(0), _)
            | (G_AND, Some(-1), _)
            | (G_AND | G_MUL | G_UMULH, _, Some(0)) => b,
            _ => self.binary(opcode, a, b),
        }
    }

    /// A sum or difference, and its carry or borrow as a word.
    pub fn with_carry(&mut self, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
        let result = self.fold(opcode, a, b);
        if result == a || result == b {
            return (result, self.constant(self.word, 0));
        }
        let (less, more) = if opcode == G_ADD { (result, a) } else { (a, b) };
        (result, self.value(G_ICMP, self.word, operands![Ult, less, more]))
    }

    fn is_zero(&self, word: Reg) -> bool {
        self.func.constant_value(word) == Some(0)
    }

    fn multiply_words(&mut self, inst: Inst) -> Regs {
        let mut a = self.input_words(inst, 1);
        let mut b = self.input_words(inst, 2);
        if a.len() > MAX_UNROLLED_WORDS {
            // Each word of `a` that may not be zero costs a row of code.
            let rows = |words: &Regs| words.iter().filter(|&&word| !self.is_zero(word)).count();
            if rows(&b) < rows(&a) {
                std::mem::swap(&mut a, &mut b);
            }
            if rows(&a) > 1 {
                return self.multiply_in_memory(&a, &b);
            }
        }
        let zero = self.constant(self.word, 0);
        let mut product = Regs::from_elem(zero, a.len());
        for (row, &a) in a.iter().enumerate() {
            if self.is_zero(a) {
                continue;
            }
            let mut carry = zero;
            for (sum, &b) in product[row..].iter_mut().zip(&b) {
                let low = self.fold(G_MUL, a, b);
                let high = self.fold(G_UMULH, a, b);
                let (partial, first) = self.with_carry(G_ADD, *sum, low);
                let (total, second) = self.with_carry(G_ADD, partial, carry);
                let carries = self.fold(G_ADD, first, second);
                *sum = total;
                carry = self.fold(G_ADD, high, carries);
            }
        }
        product
    }

    /// Moves whole words, one power of two of the amount at a time, and then bits.
    fn shift_words(&mut self, inst: Inst) -> Regs {
        let opcode = self.func.opcode(inst);
        let amount = self.func.reg(inst, 2);
        let bits = self.word.bits();
        let mut parts = self.input_words(inst, 1);
        let count = parts.len();
        let known = self.func.constant_value(amount);
        let fill = self.fill_above(parts[count - 1], opcode == G_ASHR);
        if known.is_none() && count > MAX_UNROLLED_WORDS {
            return self.shift_in_memory(opcode, &parts, amount, fill);
        }
        // With the words of a left shift reversed, every shift takes from higher indices.
        if opcode == G_SHL {
            parts.reverse();
        }
        for step in (0..).map(|power| 1usize << power).take_while(|&step| step < count) {
            let bit = step as i64 * i64::from(bits);
            let moves = known
                .is_none()
                .then(|| self.binary_imm(G_AND, amount, bit))
                .map(|bit| self.icmp_imm(Ne, bit, 0));
            if known.is_none_or(|amount| amount & bit != 0) {
                for index in 0..count {
                    let moved = parts.get(index + step).copied().unwrap_or(fill);
                    parts[index] = moves.map_or(moved, |moves| self.select(moves, moved, parts[index]));
                }
            }
        }
        let within = match known {
            Some(amount) => self.constant(Type::S32, amount & i64::from(bits - 1)),
            None => self.binary_imm(G_AND, amount, i64::from(bits - 1)),
        };
        if known.is_none_or(|amount| amount % i64::from(bits) != 0) {
            for index in 0..count {
                parts[index] = match (opcode, parts.get(index + 1).copied()) {
                    (_, None) => self.binary(opcode, parts[index], within),
                    (G_SHL, Some(lower)) => {
                        self.value(G_FSHL, self.word, operands![parts[index], lower, within])
                    }
                    (_, Some(higher)) => {
                        self.value(G_FSHR, self.word, operands![higher, parts[index], within])
                    }
                };
            }
        }
        if opcode == G_SHL {
            parts.reverse();
        }
        parts
    }

    fn compare_words(&mut self, inst: Inst) -> Reg {
        let (predicate, a, b) = self.func.icmp(inst);
        if predicate.is_equality() {
            let differences = self.zip_words(inst, 2, |this, a, b| this.fold(G_XOR, a, b));
            let any = differences[1..].iter().fold(differences[0], |any, &next| self.fold(G_OR, any, next));
            return self.icmp_imm(predicate, any, 0);
        }
        let tests_sign =
            matches!((predicate, self.func.constant_value(b)), (Slt | Sge, Some(0)) | (Sgt | Sle, Some(-1)));
        // The highest pair of words that differ decides. Only the very highest has a sign.
        let a = self.parts(a);
        let b = self.parts(b);
        if tests_sign {
            return self.icmp(predicate, a[a.len() - 1], b[b.len() - 1]);
        }
        let mut truth = self.icmp(predicate.unsigned(), a[0], b[0]);
        for index in 1..a.len() {
            let here = self.icmp(
                if index + 1 == a.len() { predicate } else { predicate.unsigned() },
                a[index],
                b[index],
            );
            let equal = self.icmp(Eq, a[index], b[index]);
            truth = self.select(equal, truth, here);
        }
        truth
    }

    fn count_in_words(&mut self, inst: Inst) -> Reg {
        let mut parts = self.input_words(inst, 1);
        let opcode = match self.func.opcode(inst) {
            G_CTLZ_ZERO_UNDEF => G_CTLZ,
            G_CTTZ_ZERO_UNDEF => G_CTTZ,
            opcode => opcode,
        };
        // Go from the word that matters least: it counts only if all that follow are zero.
        if opcode == G_CTTZ {
            parts.reverse();
        }
        let first = self.unary(opcode, parts[0]);
        parts[1..].iter().fold(first, |mut so_far, &part| {
            if opcode != G_CTPOP {
                let empty = self.icmp_imm(Eq, part, 0);
                let zero = self.constant(self.word, 0);
                so_far = self.select(empty, so_far, zero);
            }
            let here = self.unary(opcode, part);
            self.binary(G_ADD, so_far, here)
        })
    }
}
