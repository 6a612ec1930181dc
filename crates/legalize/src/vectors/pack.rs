//! Vectors in vector registers, and the ways in and out of them.
//!
//! A long vector takes several registers, and a short one the low lanes of one, with anything in the rest. A vector of
//! bits is a mask: its lanes have whatever width the comparison had, and are all ones or all zeros.
//!
//! Selectors see only whole registers. They build those of 128 bits from, and take out, only lanes of 32 and 64 bits.

use crate::forms::{Form, Regs};
use crate::sweep::Legalizer;
use crate::vectors::wide::doubled;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Extension, Inst, Reg, Type, operands, repeated_lane, zero_extend};

pub(crate) fn register_of(lane: u32) -> Type {
    Type::vector(128 / lane, Type::scalar(lane))
}

pub(crate) fn registers_for(ty: Type, lane: u32) -> usize {
    (ty.lanes() * lane).div_ceil(128) as usize
}

pub(crate) fn is_mask(ty: Type) -> bool {
    ty.element() == Type::S1
}

/// The width of a lane in a register, where nothing else decides that of a mask.
pub(crate) fn lane_bits(ty: Type) -> u32 {
    if is_mask(ty) { (128 / ty.lanes()).max(8) } else { ty.element().bits() }
}

impl Legalizer<'_> {
    #[inline]
    pub fn is_packable(&self, ty: Type) -> bool {
        ty.lanes() > 1
            && ty.lanes().is_power_of_two()
            && matches!(ty.element().bits(), 1 | 8 | 16 | 32 | 64)
            && self.cx.target.abi.vector.is_vector()
    }

    /// Whether the registers of a vector have the bytes that memory would.
    pub fn has_packed_layout(&self, ty: Type) -> bool {
        self.is_packable(ty) && !is_mask(ty)
    }

    pub fn is_packed(&self, reg: Reg) -> bool {
        self.is_packable(self.func.ty(reg)) && !matches!(self.forms[reg], Form::Parts(_))
    }

    pub fn is_undefined(&self, reg: Reg) -> bool {
        self.func.def_with(reg, G_IMPLICIT_DEF).is_some()
    }

    pub fn lane_width(&self, register: Reg) -> u32 {
        self.func.ty(register).element().bits()
    }

    /// The vector of type `ty` that is in these registers.
    pub fn bundle(&mut self, ty: Type, registers: &[Reg]) -> Reg {
        // Halves are joined here, and not at each use.
        let registers = if self.func.ty(registers[0]).bits() == 128 {
            self.widest(registers.into())
        } else {
            registers.into()
        };
        if ty == self.func.ty(registers[0]) {
            return registers[0];
        }
        let reg = self.func.new_reg(ty);
        self.forms[reg] = Form::Packed(self.part_pool.len() as u32);
        self.part_pool.extend(registers);
        reg
    }

    /// The vector that has these lanes. It is packed here, outside any loop that uses it, unless it is a constant
    /// or has lanes still to come.
    pub fn assemble(&mut self, ty: Type, lanes: &[Reg]) -> Reg {
        let waits = !self.is_packable(ty)
            || lanes.iter().any(|&lane| self.is_undefined(lane) || is_mask(ty) && lane != lanes[0])
            || lanes.iter().all(|&lane| self.func.constant_bits(lane).is_some());
        if waits {
            return self.gather(ty, lanes);
        }
        let registers = self.pack_lanes(lanes, lane_bits(ty));
        self.bundle(ty, &registers)
    }

    /// The registers of a packable vector, of 128 bits each.
    pub fn packed(&mut self, reg: Reg) -> Regs {
        let ty = self.func.ty(reg);
        match self.forms[reg] {
            Form::Parts(_) => self.packed_as(reg, lane_bits(ty)),
            Form::Packed(start) => {
                let registers = &self.part_pool[start as usize..];
                let count =
                    (ty.lanes() * self.lane_width(registers[0])).div_ceil(self.func.ty(registers[0]).bits());
                self.in_halves(registers[..count as usize].into())
            }
            _ if ty == doubled(register_of(lane_bits(ty))) => self.in_halves(Regs::from_elem(reg, 1)),
            _ if ty == register_of(lane_bits(ty)) => Regs::from_elem(reg, 1),
            _ => {
                self.fail(format!("{reg} comes from a target instruction, so it cannot have the type {ty}"));
                (0..registers_for(ty, lane_bits(ty))).map(|_| self.splat_bits(lane_bits(ty), 0)).collect()
            }
        }
    }

    /// The same, with this width of lane. Only a mask has a choice.
    pub fn packed_as(&mut self, reg: Reg, lane: u32) -> Regs {
        if let Form::Parts(_) = self.forms[reg] {
            let lanes = self.parts(reg);
            return self.pack_lanes(&lanes, lane);
        }
        self.with_lanes_of(reg, lane, Extension::Any)
    }

    /// The registers of a vector, with each lane extended or truncated to `lane` bits.
    pub fn with_lanes_of(&mut self, reg: Reg, lane: u32, extension: Extension) -> Regs {
        let ty = self.func.ty(reg);
        let mut registers = self.packed(reg);
        while self.lane_width(registers[0]) > lane {
            if self.pairs_up(registers.len() / 2) {
                registers = self.narrow_wide(registers);
                continue;
            }
            let narrow = register_of(self.lane_width(registers[0]) / 2);
            let low_halves = |pair: &[Reg]| {
                let inputs = [pair[0], pair[pair.len() - 1]].map(|register| self.cast(register, narrow));
                self.shuffle(inputs, (0..).step_by(2))
            };
            registers = registers.chunks(2).map(low_halves).collect();
        }
        while let width = self.lane_width(registers[0])
            && width < lane
        {
            if self.pairs_up(registers_for(ty, 2 * width)) {
                // A mask's lanes must stay all ones.
                let opcode = if extension == Extension::Zero { G_ZEXT } else { G_SEXT };
                let wide = registers.iter().map(|&register| self.extend_to_wide(opcode, register)).collect();
                registers = self.in_halves(wide);
                continue;
            }
            let count = u64::from(128 / width);
            let interleaved = |index: usize| {
                let register = registers[index / 2];
                let above = match extension {
                    Extension::Any => register,
                    Extension::Zero => self.splat_bits(width, 0),
                    Extension::Sign => self.negative_lanes(register),
                };
                let lanes = (index as u64 % 2 * count / 2..).flat_map(|lane| [lane, count + lane]);
                let pairs = self.shuffle([register, above], lanes);
                self.cast(pairs, register_of(2 * width))
            };
            registers = (0..registers_for(ty, 2 * width)).map(interleaved).collect();
        }
        registers
    }

    pub fn cast(&mut self, register: Reg, ty: Type) -> Reg {
        let source =
            Some(self.func.uncast(register)).filter(|&source| matches!(self.forms[source], Form::Whole));
        match source.unwrap_or(register) {
            source if self.func.ty(source) == ty => source,
            source => self.raw(G_BITCAST, ty, operands![source]),
        }
    }

    /// `lanes` number those of both inputs, and may go on past the end of the register.
    pub fn shuffle(&mut self, inputs: [Reg; 2], lanes: impl Iterator<Item = u64>) -> Reg {
        self.pick(self.func.ty(inputs[0]), inputs, lanes)
    }

    pub fn register_constant(&mut self, lane: u32, bits: u128) -> Reg {
        let [low, high] = [0, 64].map(|shift| self.constant(Type::S64, (bits >> shift) as i64));
        let halves = self.raw(G_BUILD_VECTOR, register_of(64), operands![low, high]);
        self.cast(halves, register_of(lane))
    }

    pub fn splat_bits(&mut self, lane: u32, value: u64) -> Reg {
        self.register_constant(lane, repeated_lane(value, lane))
    }

    /// Registers that hold these scalars, which have `lane` bits or else one.
    pub fn pack_lanes(&mut self, lanes: &[Reg], lane: u32) -> Regs {
        let mut last = None;
        let pack = |lanes| match last {
            Some((same, register)) if same == lanes => register,
            _ => last.insert((lanes, self.pack_register(lanes, lane))).1,
        };
        lanes.chunks(128 / lane as usize).map(pack).collect()
    }

    fn pack_register(&mut self, lanes: &[Reg], lane: u32) -> Reg {
        let known = |&reg: &Reg| match self.func.constant_bits(reg) {
            Some(1) if self.func.ty(reg) == Type::S1 => Some(zero_extend(-1, lane)),
            bits => bits.or(self.is_undefined(reg).then_some(0)),
        };
        // Repeating the lanes of a short vector keeps a uniform one so.
        let mut repeated = lanes.iter().cycle().take(128 / lane as usize).zip((0..).step_by(lane as usize));
        if let Some(bits) = repeated.try_fold(0, |bits, (reg, at)| Some(bits | u128::from(known(reg)?) << at))
        {
            return self.register_constant(lane, bits);
        }
        let is_splat = lanes.len() > 1 && lanes.iter().all(|&reg| reg == lanes[0]);
        let mut words = Regs::new();
        for &reg in if is_splat { &lanes[..1] } else { lanes } {
            let bits = self.as_scalar(reg);
            words.push(self.resize(G_SEXT, bits, Type::scalar(lane)));
        }
        let word = Type::scalar(lane.max(32));
        if word.bits() > lane && is_splat {
            let low = self.resize(G_ZEXT, words[0], word);
            words[0] = self.binary_imm(G_MUL, low, repeated_lane(1, lane) as i64);
        } else if word.bits() > lane {
            let padding = self.constant(Type::scalar(lane), 0);
            words.resize(words.len().max(32 / lane as usize), padding);
            words = self.regroup_lanes(&words, word);
        }
        let ty = register_of(word.bits());
        let built = self.source_of(&words).unwrap_or_else(|| {
            let rest = if is_splat { words[0] } else { self.raw(G_IMPLICIT_DEF, word, &[]) };
            words.resize(ty.lanes() as usize, rest);
            self.raw(G_BUILD_VECTOR, ty, &words.iter().map(|&word| word.into()).collect::<Vec<_>>())
        });
        self.cast(built, register_of(lane))
    }

    /// The register that these are the first lanes of, if there are several and they were just taken from one.
    fn source_of(&self, words: &[Reg]) -> Option<Reg> {
        let origin = |word: Reg| {
            let extract = self.func.def_with(word, G_EXTRACT_VECTOR_ELT)?;
            let [_, register, index] = self.func.regs_of(extract);
            Some((register, self.func.constant_value(index)?))
        };
        let (register, _) = origin(words[0])?;
        let is_register = matches!(self.forms[register], Form::Whole) && self.func.ty(register).bits() == 128;
        let in_order = (0..).zip(words).all(|(index, &word)| origin(word) == Some((register, index)));
        (words.len() > 1 && is_register && in_order).then_some(register)
    }

    /// One lane of a packed vector.
    pub fn lane_of(&mut self, reg: Reg, index: usize) -> Reg {
        let element = self.func.ty(reg).element();
        let registers = self.packed(reg);
        let width = self.lane_width(registers[0]);
        let bits = self.bits_at(&registers, index as u32 * width, width);
        let bits = self.resize(G_TRUNC, bits, Type::scalar(element.bits()));
        self.reinterpret(bits, element)
    }

    /// The `width` bits that start at bit `start` of some registers, which is a multiple of it.
    fn bits_at(&mut self, registers: &[Reg], start: u32, width: u32) -> Reg {
        let word = Type::scalar(width.max(32));
        let register = self.cast(registers[start as usize / 128], register_of(word.bits()));
        let index = start % 128 / word.bits();
        let given = self
            .func
            .def_with(register, G_BUILD_VECTOR)
            .map(|build| self.func.reg(build, 1 + index as usize));
        let bits = given.filter(|&lane| !self.is_undefined(lane)).unwrap_or_else(|| {
            let index = self.constant(Type::S32, index.into());
            self.raw(G_EXTRACT_VECTOR_ELT, word, operands![register, index])
        });
        let bits = self.shift(G_LSHR, bits, start % word.bits());
        self.resize(G_TRUNC, bits, Type::scalar(width))
    }

    /// `G_BITCAST`. Returns false if it is better done by lanes.
    pub fn cast_packed(&mut self, inst: Inst) -> bool {
        let [result, source] = self.func.regs_of(inst);
        let to = self.func.ty(result);
        let from = self.func.ty(source);
        let word = from.bits().min(64);
        let words: Regs = match (self.is_packed(source), self.has_packed_layout(to)) {
            (true, _) if is_mask(from) => self.mask_bits(source),
            (true, true) => {
                let registers = self.packed(source);
                return self.replace_by_registers(inst, &registers);
            }
            (true, false) => {
                let registers = self.packed(source);
                (0..from.bits()).step_by(64).map(|start| self.bits_at(&registers, start, word)).collect()
            }
            (false, true) if !from.is_vector() => {
                let mut words = self.regroup_lanes(&[source], Type::scalar(word));
                words[0] = self.resize(G_ANYEXT, words[0], Type::scalar(word.max(32)));
                let registers = self.pack_lanes(&words, word.max(32));
                return self.replace_by_registers(inst, &registers);
            }
            (false, _) => return false,
        };
        let lanes = self.regroup_lanes(&words, to.element());
        let value = self.gather(to, &lanes);
        self.replace(inst, value)
    }

    fn replace_by_registers(&mut self, inst: Inst, registers: &[Reg]) -> bool {
        let ty = self.func.ty(self.func.reg(inst, 0));
        let cast: Regs =
            registers.iter().map(|&register| self.cast(register, register_of(lane_bits(ty)))).collect();
        let value = self.bundle(ty, &cast);
        self.replace(inst, value)
    }

    /// A bit for each lane, in a few scalars. Where no instruction gathers them, each byte keeps a bit of its own, and a product adds them up.
    fn mask_bits(&mut self, mask: Reg) -> Regs {
        let lanes = self.func.ty(mask).lanes();
        let packed = self.packed(mask);
        let lane = self.lane_width(packed[0]);
        let registers = if lane == 16 { self.packed_as(mask, 8) } else { packed };
        if self.is_legal(G_LANE_MASK, [Type::S32, self.func.ty(registers[0])]) {
            let registers = self.widest(registers);
            let part = Type::scalar(lanes.min(self.func.ty(registers[0]).lanes()));
            let gather = |register: Reg| {
                let bits = self.raw(G_LANE_MASK, Type::S32, operands![register]);
                self.resize(G_TRUNC, bits, part)
            };
            return registers.into_iter().map(gather).collect();
        }
        let registers = self.packed_as(mask, 8);
        let gather = |first: u32| {
            let bytes = self.bits_at(&registers, 8 * first, 64);
            let bits = self.with_bits(G_AND, bytes, 0x8040_2010_0804_0201);
            let sums = self.binary_imm(G_MUL, bits, repeated_lane(1, 8) as i64);
            let top = self.shift(G_LSHR, sums, 56);
            self.resize(G_TRUNC, top, Type::scalar(lanes.min(8)))
        };
        (0..lanes).step_by(8).map(gather).collect()
    }
}
