//! Constants of any width, and the pool for what an operand has no room for.

use crate::{Function, Imm, Inst, Long, Operand, Reg, Words, op, sign_extend, zero_extend};
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub(super) struct Pool {
    words: Vec<u64>,
    longs: PrimaryMap<Long, i64>,
    long_indices: FxHashMap<i64, Long>,
}

impl Function {
    /// The operand for any 64-bit integer.
    #[inline]
    pub fn integer(&mut self, value: i64) -> Operand {
        Imm::new(value).map_or_else(|| self.long(value), Operand::Imm)
    }

    #[cold]
    fn long(&mut self, value: i64) -> Operand {
        let Pool { longs, long_indices, .. } = &mut self.pool;
        Operand::Long(*long_indices.entry(value).or_insert_with(|| longs.push(value)))
    }

    /// The value of an operand that is an integer of up to 64 bits.
    #[inline]
    pub fn value_of(&self, operand: Operand) -> Option<i64> {
        match operand {
            Operand::Imm(value) => Some(value.get()),
            Operand::Long(index) => Some(self.pool.longs[index]),
            _ => None,
        }
    }

    /// The integers that [`Operand::Long`] indexes.
    #[inline]
    pub fn longs(&self) -> &[i64] {
        self.pool.longs.as_values_slice()
    }

    /// The value of `reg`, if it is an integer constant that fits 64 signed bits.
    #[inline(always)]
    pub fn constant_value(&self, reg: Reg) -> Option<i64> {
        self.value_of(self.operand(self.def_with(reg, op::G_CONSTANT)?, 1))
    }

    /// The same value as an operand.
    pub fn constant_operand(&self, reg: Reg) -> Option<Operand> {
        Some(self.operand(self.def_with(reg, op::G_CONSTANT)?, 1))
            .filter(|&operand| self.value_of(operand).is_some())
    }

    /// The bits of the integer or float constant that `def` makes, with zeros above its width, as an operand.
    pub fn bits_operand(&self, def: Inst) -> Option<Operand> {
        let operand = self.operand(def, 1);
        let value = self.value_of(operand)?;
        match self.ty(self.reg(def, 0)).bits() {
            bits @ ..64 => Imm::new(zero_extend(value, bits) as i64).map(Operand::Imm),
            _ => Some(operand),
        }
    }

    /// The words of a stack map: the stack objects among `operands`, each once. A collector must not move one twice.
    pub fn add_stack_map(&mut self, operands: &[Operand]) -> Words {
        let slot = |operand: &Operand| match operand {
            Operand::Stack(slot) => Some(slot.index() as u64),
            _ => None,
        };
        self.add_words(operands.iter().filter_map(slot).collect::<BTreeSet<_>>())
    }

    pub fn add_words(&mut self, words: impl IntoIterator<Item = u64>) -> Words {
        let pool = &mut self.pool.words;
        let start = pool.len();
        pool.push(0);
        pool.extend(words);
        pool[start] = (pool.len() - start - 1) as u64;
        Words(start as u32)
    }

    pub fn words(&self, words: Words) -> &[u64] {
        let run = &self.pool.words[words.0 as usize..];
        &run[1..=run[0] as usize]
    }

    /// The operand for the `bits`-wide constant whose words are `word(0)`, `word(1)` and so on.
    pub fn int_operand(&mut self, bits: u32, word: impl Fn(usize) -> u64) -> Operand {
        let top = (bits.max(1) as usize - 1) / 64;
        let top_word = sign_extend(word(top) as i64, bits - 64 * top as u32) as u64;
        let word = |index: usize| if index == top { top_word } else { word(index) };
        let low = word(0) as i64;
        if (1..=top).all(|index| word(index) == (low >> 63) as u64) {
            return self.integer(low);
        }
        Operand::Wide(self.add_words((0..=top).map(word)))
    }

    /// Word `index` of an integer operand of any width, taken as sign-extended without end.
    #[inline]
    pub fn int_word(&self, operand: Operand, index: usize) -> u64 {
        let words = match operand {
            Operand::Wide(words) => self.words(words),
            _ => &[self.value_of(operand).expect("the verifier checks that a constant is an integer") as u64],
        };
        words.get(index).copied().unwrap_or((words[words.len() - 1] as i64 >> 63) as u64)
    }
}
