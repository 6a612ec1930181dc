//! Which legal registers stand for each value.

use crate::sweep::Legalizer;
use crate::vectors::pack::{lane_bits, register_of, registers_for};
use crate::vectors::wide::doubled;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Extension, Inst, Operand, Reg, Type, operands, zero_extend};
use smallvec::SmallVec;

pub type Regs = SmallVec<[Reg; 4]>;

#[derive(Clone, Copy, Default)]
pub(crate) enum Form {
    /// The register itself, defined by a legal instruction.
    #[default]
    Whole,
    /// Another value of the same type, whose own form is not `Same`.
    Same(Reg),
    /// The low bits of a value of the container type. The extension says what its other bits are known to be.
    Widened(Reg, Extension),
    /// A run of the pool: the lanes of a vector, or the words of an integer from the lowest.
    Parts(u32),
    /// A run of the pool: the vector registers that hold a vector's lanes.
    Packed(u32),
    /// A constant, made anew in the shape that each use needs. Its erased definition has the value.
    Constant,
}

impl Legalizer<'_> {
    /// The type in which a scalar is computed: 32 bits, or else a whole number of words.
    #[inline]
    pub fn container(&self, ty: Type) -> Type {
        match ty.bits() {
            ..=32 => Type::S32,
            bits if bits.is_multiple_of(self.word.bits()) => ty,
            bits => Type::scalar(bits.next_multiple_of(self.word.bits())),
        }
    }

    /// Whether `ty` is a scalar that is narrower than its container.
    #[inline]
    pub fn is_odd(&self, ty: Type) -> bool {
        ty.is_scalar() && self.container(ty) != ty
    }

    #[inline]
    pub fn is_multiword(&self, ty: Type) -> bool {
        ty.is_scalar() && ty.bits() > self.word.bits()
    }

    #[inline]
    pub fn resolve(&self, reg: Reg) -> Reg {
        if let Form::Same(other) = self.forms[reg] { other } else { reg }
    }

    /// Points the inputs of `inst` at the values that replaced them. Returns whether all are whole.
    #[inline]
    pub fn resolve_inputs(&mut self, inst: Inst) -> bool {
        if !self.func.may_name(inst, |reg| !matches!(self.forms[reg], Form::Whole)) {
            return true;
        }
        let mut whole = true;
        for input in self.func.inputs_mut(inst) {
            input.map_reg(|reg| {
                let reg = if let Form::Same(other) = self.forms[reg] { other } else { reg };
                whole &= matches!(self.forms[reg], Form::Whole);
                reg
            });
        }
        whole
    }

    /// Makes `value` the result of the erased instruction `inst`. Returns true, for "done".
    pub fn replace(&mut self, inst: Inst, value: Reg) -> bool {
        self.replace_all(inst, &[value])
    }

    pub fn replace_all(&mut self, inst: Inst, values: &[Reg]) -> bool {
        for (index, &value) in values.iter().enumerate() {
            let result = self.func.reg(inst, index);
            self.forms[result] = Form::Same(value);
        }
        true
    }

    /// Makes `reg` the low bits of `wide`, whose type is the container of its own.
    pub fn set_widened(&mut self, reg: Reg, wide: Reg, upper: Extension) -> bool {
        self.forms[reg] = if self.func.ty(reg) == self.func.ty(wide) {
            Form::Same(wide)
        } else {
            Form::Widened(wide, upper)
        };
        true
    }

    /// What the container of `reg` holds above it without any more work.
    pub fn upper(&self, reg: Reg) -> Extension {
        if let Form::Widened(_, upper) = self.forms[reg] { upper } else { Extension::Any }
    }

    /// A scalar in its container, with the upper bits as `wanted`.
    pub fn extended(&mut self, reg: Reg, wanted: Extension) -> Reg {
        let ty = self.func.ty(reg);
        match self.forms[reg] {
            _ if !self.is_odd(ty) => reg,
            Form::Widened(wide, upper) if upper == wanted || wanted == Extension::Any => wide,
            Form::Widened(wide, _) if wanted == Extension::Zero => {
                let mask = self.bit_mask(self.container(ty), 0..ty.bits());
                self.binary(G_AND, wide, mask)
            }
            Form::Widened(wide, _) => {
                self.value(G_SEXT_INREG, self.container(ty), operands![wide, i64::from(ty.bits())])
            }
            Form::Constant => {
                let mut words = self.constant_words(reg);
                if let (Extension::Zero, Some(top)) = (wanted, words.last_mut()) {
                    *top = zero_extend(*top as i64, (ty.bits() - 1) % 64 + 1);
                }
                self.wide_constant(self.container(ty), |index| words[index])
            }
            _ => {
                self.fail(format!("{reg} comes from a target instruction, so it cannot have the type {ty}"));
                self.func.new_reg(self.container(ty))
            }
        }
    }

    fn constant_words(&self, reg: Reg) -> SmallVec<[u64; 2]> {
        let value = self.func.operand(self.func.def(reg).expect("a constant has a definition"), 1);
        (0..self.func.ty(reg).bits().div_ceil(64) as usize)
            .map(|index| self.func.int_word(value, index))
            .collect()
    }

    pub fn part_type(&self, ty: Type) -> (Type, usize) {
        let part = if ty.is_vector() { ty.element() } else { self.word };
        (part, (ty.bits() / part.bits()) as usize)
    }

    /// The value of type `ty` that has these lanes or words.
    pub fn gather(&mut self, ty: Type, parts: &[Reg]) -> Reg {
        if parts.len() == 1 && !ty.is_vector() {
            return parts[0];
        }
        let reg = self.func.new_reg(ty);
        self.set_parts(reg, parts);
        reg
    }

    fn set_parts(&mut self, reg: Reg, parts: &[Reg]) {
        self.forms[reg] = Form::Parts(self.part_pool.len() as u32);
        self.part_pool.extend(parts);
    }

    /// The lanes of a vector, or the words of a scalar that is a whole number of them.
    pub fn parts(&mut self, reg: Reg) -> Regs {
        let ty = self.func.ty(reg);
        let (part, count) = self.part_type(ty);
        match self.forms[reg] {
            Form::Parts(start) => self.part_pool[start as usize..][..count].into(),
            _ if ty == part => Regs::from_elem(reg, 1),
            _ if self.is_packed(reg) => (0..count).map(|index| self.lane_of(reg, index)).collect(),
            Form::Constant => {
                let words = self.constant_words(reg);
                let bits_from = |bit: usize| (words[bit / 64] >> (bit % 64)) as i64;
                (0..count).map(|index| self.constant(part, bits_from(index * part.bits() as usize))).collect()
            }
            _ if ty.is_vector() && ty != self.cx.target.abi.vector => {
                let register = self.raw(G_BITCAST, self.cx.target.abi.vector, operands![reg]);
                let halves = self.parts(register);
                self.regroup_lanes(&halves, part)
            }
            _ => {
                let parts: Regs = (0..count).map(|_| self.func.new_reg(part)).collect();
                let operands: Vec<_> = parts.iter().chain([&reg]).map(|&reg| reg.into()).collect();
                self.func.insert_with_defs(self.at, G_UNMERGE_VALUES, count, &operands);
                parts
            }
        }
    }

    /// A value in one register, for an instruction that is legal on its type.
    pub fn join(&mut self, reg: Reg) -> Reg {
        let ty = self.func.ty(reg);
        let register = self.cx.target.abi.vector;
        if matches!(self.forms[reg], Form::Whole) {
            return reg;
        }
        if crate::rules::kind(ty) & crate::rules::V256 != 0 && self.wide_register().is_some() {
            let halves = self.packed(reg);
            return self.join_halves([halves[0], halves[1]]);
        }
        if self.is_odd(ty) || ty.is_vector() && crate::rules::kind(ty) & crate::rules::V128 == 0 {
            self.fail(format!("no register holds a {ty}"));
            return reg;
        }
        if self.is_packable(ty) {
            return self.packed(reg)[0];
        }
        let parts = self.parts(reg);
        if ty.is_vector() {
            let halves = self.regroup_lanes(&parts, register.element());
            let joined = self.pack_lanes(&halves, 64)[0];
            return self.cast(joined, ty);
        }
        self.raw(G_MERGE_VALUES, ty, &parts.into_iter().map(Operand::Reg).collect::<Vec<_>>())
    }

    pub fn join_inputs(&mut self, inst: Inst) {
        for index in self.func.num_defs(inst)..self.func.operands(inst).len() {
            if let Operand::Reg(reg) = self.func.operand(inst, index)
                && !matches!(self.forms[reg], Form::Whole)
            {
                self.func.operands_mut(inst)[index] = self.join(reg).into();
                self.func.move_to(inst, self.at);
            }
        }
    }

    /// Makes `reg` stand for new legal registers, and appends those to `leaves`.
    pub fn give_fresh_form(&mut self, reg: Reg, leaves: &mut Regs) {
        let ty = self.func.ty(reg);
        if self.is_odd(ty) {
            let wide = self.func.new_reg(self.container(ty));
            self.give_fresh_form(wide, leaves);
            self.set_widened(reg, wide, Extension::Any);
        } else if self.is_packable(ty) {
            let lane = lane_bits(ty);
            let (count, register) = match registers_for(ty, lane) {
                count if self.pairs_up(count) => (count / 2, doubled(register_of(lane))),
                count => (count, register_of(lane)),
            };
            let regs: Regs = (0..count).map(|_| self.func.new_reg(register)).collect();
            self.forms[reg] = Form::Same(self.bundle(ty, &regs));
            leaves.extend(regs);
        } else if ty.is_vector() || self.is_multiword(ty) {
            let (part, count) = self.part_type(ty);
            let parts: Regs = (0..count).map(|_| self.func.new_reg(part)).collect();
            for &part in parts.iter() {
                self.give_fresh_form(part, leaves);
            }
            self.set_parts(reg, &parts);
        } else {
            leaves.push(reg);
        }
    }

    /// Appends the legal registers of a value, in the order of [`Self::give_fresh_form`].
    pub fn flatten(&mut self, reg: Reg, leaves: &mut Regs) {
        // Zeros above a constant let the combiner see that a PHI has them too.
        let upper = if matches!(self.forms[reg], Form::Constant) { Extension::Zero } else { Extension::Any };
        let reg = self.extended(reg, upper);
        let ty = self.func.ty(reg);
        if self.is_packable(ty) {
            leaves.extend(self.widest_as(reg, lane_bits(ty)));
        } else if ty.is_vector() || self.is_multiword(ty) {
            for part in self.parts(reg) {
                self.flatten(part, leaves);
            }
        } else {
            leaves.push(reg);
        }
    }
}
