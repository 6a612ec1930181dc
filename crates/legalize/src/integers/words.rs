//! Multiplication, division and shifts of very wide integers, as loops over their words in memory.
//!
//! Written out, these take code that grows faster than the width. Here only the copies in and out grow with it.

use crate::forms::Regs;
use crate::sweep::Legalizer;
use mirlin_mir::IntPredicate::{Eq, Ne, Uge, Ult};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, MemAccess, Opcode, Reg, StackSlot, Type, operands};

/// An integer of more words than this is worked on in memory.
pub(crate) const MAX_UNROLLED_WORDS: usize = 8;

/// The words of an integer in the function's scratch memory, from the lowest.
#[derive(Clone, Copy)]
struct Buffer {
    slot: StackSlot,
    /// In words, from the start of the slot.
    start: usize,
    count: usize,
}

impl Legalizer<'_> {
    /// Long multiplication, without the words that do not fit the result.
    pub fn multiply_in_memory(&mut self, a: &[Reg], b: &[Reg]) -> Regs {
        let count = a.len();
        let [left, right, product] = self.buffers([count; 3]);
        self.store_words(left, a);
        self.store_words(right, b);
        self.for_each_word(product, [], |this, index, []| {
            let zero = this.constant(this.word, 0);
            this.store_word(product, index, zero);
            []
        });
        self.for_each_word(left, [], |this, row, []| {
            let factor = this.load_word(left, row);
            let length = this.subtract_from(count as i64, row);
            this.accumulate(G_ADD, (product, row), (right, length), factor);
            []
        });
        self.load_words(product)
    }

    /// `fill` is the word that is shifted in.
    pub fn shift_in_memory(&mut self, opcode: Opcode, words: &[Reg], amount: Reg, fill: Reg) -> Regs {
        let [source, result] = self.buffers([words.len(); 2]);
        self.store_words(source, words);
        self.shift_buffer(opcode, result, source, amount, fill);
        self.load_words(result)
    }

    /// `G_UDIV` or `G_UREM`, by Knuth's algorithm D. The divisor is shifted until its top bit is set, so that the top
    /// words alone give each word of the quotient, or up to two more than it.
    pub fn divide_in_memory(&mut self, opcode: Opcode, a: &[Reg], b: &[Reg]) -> Regs {
        let count = a.len();
        let [given, divisor, rest] = self.buffers([count, count, 2 * count]);
        let zero = self.constant(self.word, 0);
        self.store_words(given, b);
        let leading = self.leading_zeros(given);
        self.shift_buffer(G_SHL, divisor, given, leading, zero);
        self.store_words(given, a);
        self.shift_buffer(G_SHL, rest, given, leading, zero);

        let result = given;
        self.for_each_word(result, [], |this, step, []| {
            let index = this.subtract_from(count as i64 - 1, step);
            let digit = this.take_multiple(rest, index, divisor);
            this.store_word(result, index, digit);
            []
        });
        if opcode == G_UREM {
            self.shift_buffer(G_LSHR, result, Buffer { count, ..rest }, leading, zero);
        }
        self.load_words(result)
    }

    /// Subtracts `divisor` from the words of `rest` at `index` as often as it fits, and returns how often that is.
    fn take_multiple(&mut self, rest: Buffer, index: Reg, divisor: Buffer) -> Reg {
        let length = self.constant(self.word, divisor.count as i64);
        let last = self.constant(self.word, divisor.count as i64 - 1);
        let top_index = self.binary(G_ADD, index, length);
        let next_index = self.binary(G_ADD, index, last);
        let top = self.load_word(rest, top_index);
        let next = self.load_word(rest, next_index);
        let leading = self.load_word(divisor, last);
        let estimate = self.estimate_quotient([next, top], leading);

        let borrow = self.accumulate(G_SUB, (rest, index), (divisor, length), estimate);
        let top = self.binary(G_SUB, top, borrow);
        // While the estimate is too large, the top word is negative.
        let twice = self.constant(self.word, 2);
        let [digit, _] = self.count_to(twice, [estimate, top], |this, _, [digit, top]| {
            let is_negative = this.icmp_imm(Ne, top, 0);
            let excess = this.resize(G_ZEXT, is_negative, this.word);
            let carry = this.accumulate(G_ADD, (rest, index), (divisor, length), excess);
            [this.binary(G_SUB, digit, excess), this.binary(G_ADD, top, carry)]
        });
        digit
    }

    /// The quotient of two words by one, or the largest word if that is less.
    fn estimate_quotient(&mut self, [low, high]: [Reg; 2], divisor: Reg) -> Reg {
        let double = self.word.doubled();
        let dividend = self.gather(double, &[low, high]);
        let wide_divisor = self.resize(G_ZEXT, divisor, double);
        let [quotient, _] = self.long_division(dividend, wide_divisor);
        let quotient = self.resize(G_TRUNC, quotient, self.word);
        let overflows = self.icmp(Uge, high, divisor);
        let largest = self.constant(self.word, -1);
        self.select(overflows, largest, quotient)
    }

    /// Adds or subtracts `factor` times the first `length` words of `terms`, to or from the words of `sums` at `start`.
    /// Returns the word that is carried or borrowed.
    fn accumulate(
        &mut self,
        opcode: Opcode,
        (sums, start): (Buffer, Reg),
        (terms, length): (Buffer, Reg),
        factor: Reg,
    ) -> Reg {
        let zero = self.constant(self.word, 0);
        let [carry] = self.count_to(length, [zero], |this, index, [carry]| {
            let term = this.load_word(terms, index);
            let low = this.binary(G_MUL, term, factor);
            let high = this.binary(G_UMULH, term, factor);
            let (low, first) = this.with_carry(G_ADD, low, carry);
            let place = this.binary(G_ADD, start, index);
            let old = this.load_word(sums, place);
            let (new, second) = this.with_carry(opcode, old, low);
            this.store_word(sums, place, new);
            let carries = this.binary(G_ADD, first, second);
            [this.binary(G_ADD, high, carries)]
        });
        carry
    }

    fn leading_zeros(&mut self, number: Buffer) -> Reg {
        let zero = self.constant(self.word, 0);
        let [zeros] = self.for_each_word(number, [zero], |this, index, [below]| {
            let word = this.load_word(number, index);
            let is_empty = this.icmp_imm(Eq, word, 0);
            let counted = this.select(is_empty, below, zero);
            let here = this.unary(G_CTLZ, word);
            [this.binary(G_ADD, counted, here)]
        });
        self.resize(G_TRUNC, zeros, Type::S32)
    }

    /// `from` is taken to have `fill` on both sides without end, so no amount reads outside it.
    fn shift_buffer(&mut self, opcode: Opcode, to: Buffer, from: Buffer, amount: Reg, fill: Reg) {
        let words = self.shift(G_LSHR, amount, self.word.bits().ilog2());
        let words = self.resize(G_ZEXT, words, self.word);
        // Each word of the result comes from two, and this is the distance to the lower.
        let (funnel, distance) = if opcode == G_SHL { (G_FSHL, self.not(words)) } else { (G_FSHR, words) };
        self.for_each_word(to, [], |this, index, []| {
            let lower = this.binary(G_ADD, index, distance);
            let higher = this.binary_imm(G_ADD, lower, 1);
            let [low, high] = [lower, higher].map(|index| {
                let is_inside = this.icmp_imm(Ult, index, from.count as i64);
                let first = this.constant(this.word, 0);
                let index = this.select(is_inside, index, first);
                let word = this.load_word(from, index);
                this.select(is_inside, word, fill)
            });
            let word = this.value(funnel, this.word, operands![high, low, amount]);
            this.store_word(to, index, word);
            []
        });
    }

    /// Nothing stays in a buffer from one operation to the next, so all operations share one stack object.
    fn buffers<const N: usize>(&mut self, counts: [usize; N]) -> [Buffer; N] {
        let bytes = u64::from(self.word.bytes());
        let slot = *self.words_slot.get_or_insert_with(|| self.func.frame.allocate(0, bytes));
        let mut end = 0;
        let buffers = counts.map(|count| {
            end += count;
            Buffer { slot, start: end - count, count }
        });
        let object = &mut self.func.frame.objects[slot];
        object.size = object.size.max(end as u64 * bytes);
        buffers
    }

    fn address_of_word(&mut self, buffer: Buffer, index: Reg) -> Reg {
        let bytes = self.word.bytes();
        let base = self.stack_address(buffer.slot);
        let first = self.offset(base, buffer.start as i64 * i64::from(bytes));
        if let Some(index) = self.func.constant_value(index) {
            return self.offset(first, index * i64::from(bytes));
        }
        let offset = self.shift(G_SHL, index, bytes.ilog2());
        self.binary(G_PTR_ADD, first, offset)
    }

    fn load_word(&mut self, buffer: Buffer, index: Reg) -> Reg {
        let address = self.address_of_word(buffer, index);
        self.load_part(self.word, address, 0, MemAccess::load(self.word, self.word.bytes().into()))
    }

    fn store_word(&mut self, buffer: Buffer, index: Reg, word: Reg) {
        let address = self.address_of_word(buffer, index);
        self.store_part(word, address, 0, MemAccess::store(self.word, self.word.bytes().into()));
    }

    fn load_words(&mut self, buffer: Buffer) -> Regs {
        let bytes = u64::from(self.word.bytes());
        let base = self.stack_address(buffer.slot);
        let offsets = (buffer.start..buffer.start + buffer.count).map(|index| index as u64 * bytes);
        offsets
            .map(|offset| self.load_part(self.word, base, offset, MemAccess::load(self.word, bytes)))
            .collect()
    }

    fn store_words(&mut self, buffer: Buffer, words: &[Reg]) {
        let bytes = u64::from(self.word.bytes());
        let base = self.stack_address(buffer.slot);
        for (index, &word) in (buffer.start as u64..).zip(words) {
            self.store_part(word, base, index * bytes, MemAccess::store(self.word, bytes));
        }
    }

    fn for_each_word<const N: usize>(
        &mut self,
        buffer: Buffer,
        initial: [Reg; N],
        body: impl FnOnce(&mut Self, Reg, [Reg; N]) -> [Reg; N],
    ) -> [Reg; N] {
        let count = self.constant(self.word, buffer.count as i64);
        self.count_to(count, initial, body)
    }

    /// Emits a loop whose index runs from zero to below `end`, which is not zero. Its state is some words. Unlike that of
    /// [`Self::repeat`], the body may have loops of its own.
    fn count_to<const N: usize>(
        &mut self,
        end: Reg,
        initial: [Reg; N],
        body: impl FnOnce(&mut Self, Reg, [Reg; N]) -> [Reg; N],
    ) -> [Reg; N] {
        let zero = self.constant(self.word, 0);
        let before = self.continue_in_new_block();
        let header = self.continue_in_new_block();
        let mut open_phi = |first: Reg| {
            self.func.insert_value(self.at, G_PHI, self.word, operands![first, before, first, header])
        };
        let (counter, index) = open_phi(zero);
        let phis = initial.map(open_phi);

        let state = body(self, index, phis.map(|phi| phi.1));
        let next = self.binary_imm(G_ADD, index, 1);
        let again = self.icmp(Ne, next, end);
        self.inst(G_BRCOND, operands![again, header]);
        let latch = self.at.block;
        for (phi, value) in phis.map(|phi| phi.0).into_iter().zip(state).chain([(counter, next)]) {
            self.func.inputs_mut(phi)[2..].copy_from_slice(operands![value, latch]);
        }
        self.continue_in_new_block();
        state
    }
}
