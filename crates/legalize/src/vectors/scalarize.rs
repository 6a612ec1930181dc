//! Vectors as separate lanes, and cutting bits into pieces of another size.

use crate::forms::Regs;
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Extension, Inst, IntPredicate, Reg, Traits, Type, operands, zero_extend};

impl Legalizer<'_> {
    pub fn scalarize(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let ty = self.func.ty(self.func.reg(inst, 0));
        if self.func.is(inst, Traits::LANEWISE) {
            return self.each_lane(inst, ty.lanes() as usize);
        }
        let inputs: Regs = self.func.inputs(inst).iter().filter_map(|operand| operand.reg()).collect();
        let value = match opcode {
            G_BUILD_VECTOR => self.assemble(ty, &inputs),
            G_EXTRACT_VECTOR_ELT => {
                let lanes = self.parts(inputs[0]);
                (1..lanes.len())
                    .fold(lanes[0], |others, lane| self.if_index(inputs[1], lane, lanes[lane], others))
            }
            G_INSERT_VECTOR_ELT => {
                let lanes = self.parts(inputs[0]).into_iter().enumerate();
                let lanes: Regs =
                    lanes.map(|(lane, old)| self.if_index(inputs[2], lane, inputs[1], old)).collect();
                self.assemble(ty, &lanes)
            }
            G_SHUFFLE_VECTOR => {
                let both: Regs = inputs.iter().flat_map(|&input| self.parts(input)).collect();
                let lanes: Regs = self
                    .func
                    .shuffle_mask(inst)
                    .iter()
                    .map(|&lane| *both.get(lane as usize).unwrap_or(&both[0]))
                    .collect();
                self.assemble(ty, &lanes)
            }
            _ => {
                let Some(step) = step_of(opcode) else { return false };
                // An ordered reduction has its starting value before the vector.
                let mut terms: Regs = inputs[..inputs.len() - 1].into();
                terms.extend(self.parts(inputs[inputs.len() - 1]));
                terms[1..].iter().fold(terms[0], |sum, &term| self.binary(step, sum, term))
            }
        };
        self.replace(inst, value)
    }

    /// `yes` if `index` is `lane`, or else `no`.
    fn if_index(&mut self, index: Reg, lane: usize, yes: Reg, no: Reg) -> Reg {
        let bits = self.func.ty(index).bits();
        match self.func.constant_value(index) {
            Some(known) if zero_extend(known, bits) == lane as u64 => yes,
            None if zero_extend(lane as i64, bits) == lane as u64 => {
                let chosen = self.icmp_imm(IntPredicate::Eq, index, lane as i64);
                self.select(chosen, yes, no)
            }
            _ => no,
        }
    }

    fn each_lane(&mut self, inst: Inst, count: usize) -> bool {
        let defs = self.func.num_defs(inst);
        let mut operands = self.func.operands(inst).to_vec();
        let opcode = self.func.opcode(inst);
        let ty = self.func.ty(self.func.reg(inst, 0));
        // In a vector, a comparison that holds fills its lane.
        if matches!(opcode, G_ICMP | G_FCMP) && ty.element() != Type::S1 {
            let truths = self.value(opcode, ty.with_element(Type::S1), &operands[1..]);
            let filled = self.value(G_SEXT, ty, operands![truths]);
            return self.replace(inst, filled);
        }
        let mut lanes = vec![Regs::new(); operands.len()];
        for (index, reg) in
            operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.reg()?)))
        {
            let ty = self.func.ty(reg);
            if index < defs {
                lanes[index] = (0..count).map(|_| self.func.new_reg(ty.element())).collect();
            } else if ty.is_vector() {
                lanes[index] = self.parts(reg);
            }
        }
        for lane in 0..count {
            for (operand, lanes) in operands.iter_mut().zip(&lanes).filter(|(_, lanes)| !lanes.is_empty()) {
                *operand = lanes[lane].into();
            }
            self.inst(opcode, &operands);
        }
        let vector = |index: usize| {
            let results: Regs = lanes[index].iter().map(|&lane| self.resolve(lane)).collect();
            self.gather(self.func.ty(self.func.reg(inst, index)), &results)
        };
        let vectors: Regs = (0..defs).map(vector).collect();
        self.replace_all(inst, &vectors)
    }

    /// `G_BITCAST`, `G_MERGE_VALUES` or `G_UNMERGE_VALUES`.
    pub fn lower_regrouping(&mut self, inst: Inst) -> bool {
        let inputs: Regs = self.func.inputs(inst).iter().filter_map(|operand| operand.reg()).collect();
        let to = self.func.ty(self.func.reg(inst, 0));
        let from = self.func.ty(inputs[0]);
        let pieces = if from.is_vector() { self.parts(inputs[0]) } else { inputs };
        if self.func.opcode(inst) != G_BITCAST {
            let results = self.regroup(&pieces, to);
            return self.replace_all(inst, &results);
        }
        let lanes = self.regroup_lanes(&pieces, to.element());
        let value = self.gather(to, &lanes);
        self.replace(inst, value)
    }

    /// Cuts scalars, given in the order of their addresses in memory, into pieces of type `to` in that order.
    pub fn regroup_lanes(&mut self, lanes: &[Reg], to: Type) -> Regs {
        if !self.func.isa.big_endian {
            return self.regroup(lanes, to);
        }
        let reversed: Regs = lanes.iter().rev().copied().collect();
        self.regroup(&reversed, to).into_iter().rev().collect()
    }

    /// Cuts scalars of one type, given from the least significant, into pieces of type `to`.
    fn regroup(&mut self, pieces: &[Reg], to: Type) -> Regs {
        let from = self.func.ty(pieces[0]);
        if from == to {
            return pieces.into();
        }
        // Working a word at a time keeps the cost linear in the number of bits.
        let mut chunks = Vec::new();
        for &piece in pieces {
            if !self.is_multiword(from) {
                chunks.push(piece);
                continue;
            }
            let wide = self.extended(piece, Extension::Any);
            for (part, bits) in self.parts(wide).into_iter().zip(self.word_widths(from)) {
                chunks.push(self.resize(G_TRUNC, part, Type::scalar(bits)));
            }
        }

        let mut stream = Stream { chunks: &chunks, used: 0 };
        let piece = |_| {
            let part_type = if self.is_multiword(to) { self.word } else { self.container(to) };
            let parts: Regs =
                self.word_widths(to).map(|bits| self.take_bits(&mut stream, bits, part_type)).collect();
            let wide = self.gather(self.container(to), &parts);
            self.resize(G_TRUNC, wide, to)
        };
        (0..pieces.len() as u32 * from.bits() / to.bits()).map(piece).collect()
    }

    /// How many of the bits of `ty` are in each of its words, from the lowest.
    pub fn word_widths(&self, ty: Type) -> impl Iterator<Item = u32> + use<> {
        let word = self.word.bits();
        (0..ty.bits()).step_by(word as usize).map(move |start| (ty.bits() - start).min(word))
    }

    /// The next `count` bits of `stream`, in the low part of a `ty`.
    fn take_bits(&mut self, stream: &mut Stream<'_>, count: u32, ty: Type) -> Reg {
        let mut filled = 0;
        let mut constant = 0;
        let mut computed = None;
        while filled < count {
            let chunk = stream.chunks[0];
            let skipped = stream.used;
            let left = self.func.ty(chunk).bits() - skipped;
            let taken = left.min(count - filled);
            if let Some(value) = self.func.constant_value(chunk) {
                constant |= zero_extend(value >> skipped, taken) << filled;
            } else {
                let bits = self.shift(G_LSHR, chunk, skipped);
                let bits = self.resize(if filled + taken == count { G_ANYEXT } else { G_ZEXT }, bits, ty);
                let bits = self.shift(G_SHL, bits, filled);
                computed = Some(computed.map_or(bits, |lower| self.binary(G_OR, lower, bits)));
            }
            filled += taken;
            *stream = if taken == left {
                Stream { chunks: &stream.chunks[1..], used: 0 }
            } else {
                Stream { used: skipped + taken, ..*stream }
            };
        }
        match computed {
            None => self.constant(ty, constant as i64),
            Some(computed) if constant == 0 => computed,
            Some(computed) => self.binary_imm(G_OR, computed, constant as i64),
        }
    }
}

/// Scalars of at most a word, read as one string of bits.
#[derive(Clone, Copy)]
struct Stream<'a> {
    chunks: &'a [Reg],
    /// The bits already taken from the first.
    used: u32,
}
