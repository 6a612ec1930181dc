//! Operations on packed vectors, a register at a time. One that cannot be done so is scalarized instead, and what was
//! emitted for it here is dead.

use crate::forms::Regs;
use crate::rules::Action;
use crate::sweep::Legalizer;
use crate::vectors::pack::{is_mask, lane_bits, register_of};
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Extension, Inst, IntPredicate, Opcode, Reg, Traits, Type, Uniform, operands};

impl Legalizer<'_> {
    pub fn compute_packed(&mut self, inst: Inst) -> bool {
        let inputs: Regs = self.func.inputs(inst).iter().filter_map(|input| input.reg()).collect();
        let mut types =
            self.func.operands(inst).iter().filter_map(|operand| Some(self.func.ty(operand.reg()?)));
        if self.func.num_defs(inst) != 1 || types.any(|ty| ty.is_vector() && !self.is_packable(ty)) {
            return false;
        }
        self.packed_result(inst, &inputs).is_some_and(|value| self.replace(inst, value))
    }

    fn packed_result(&mut self, inst: Inst, inputs: &[Reg]) -> Option<Reg> {
        let opcode = self.func.opcode(inst);
        let ty = self.func.ty(self.func.reg(inst, 0));
        let registers = match (opcode, inputs) {
            (G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT, &[vector, ref value @ .., index])
                if self.func.constant_value(index).is_none() =>
            {
                return self.variable_lane(vector, index, value.first().copied());
            }
            (G_EXTRACT_VECTOR_ELT, &[vector, index]) => {
                return self.known_lane(vector, index).map(|lane| self.lane_of(vector, lane));
            }
            (G_INSERT_VECTOR_ELT, &[vector, value, index]) => {
                self.known_lane(vector, index).map(|lane| self.insert_lane(vector, value, lane))?
            }
            (G_SHUFFLE_VECTOR, &[a, b]) => self.shuffle_packed(inst, [a, b])?,
            (_, &[vector]) if !ty.is_vector() => return self.reduce(step_of(opcode)?, vector),
            _ if !self.func.is(inst, Traits::LANEWISE) => return None,
            _ if let Some(value) = self.rules.processor.vector_instruction(self, opcode, ty, inputs) => {
                return Some(value);
            }
            (G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC | G_PTRTOINT | G_INTTOPTR, &[a]) => {
                self.resize_packed(opcode, a, ty)
            }
            (G_SITOFP | G_UITOFP | G_FPTOSI | G_FPTOUI, &[a]) => return self.convert_packed(opcode, a, ty),
            (G_ICMP | G_FCMP, &[a, b]) => {
                let predicate = self.func.operand(inst, 1);
                let lane = self.func.ty(a).element().bits();
                if !is_mask(ty) || lane == 1 || !self.is_legal(opcode, [register_of(lane); 2]) {
                    return None;
                }
                let [a, b] = [a, b].map(|input| self.widest_as(input, lane));
                let compare =
                    |(a, b): (Reg, Reg)| self.raw(opcode, self.func.ty(a), operands![predicate, a, b]);
                a.into_iter().zip(b).map(compare).collect()
            }
            (G_SELECT, &[condition, yes, no]) => {
                let yes = self.packed(yes);
                let lane = self.lane_width(yes[0]);
                let truth = self.func.ty(condition).with_element(Type::S1);
                let condition = self.resize(G_TRUNC, condition, truth);
                let masks = match truth.is_vector() {
                    true => self.packed_as(condition, lane),
                    false => self.pack_lanes(&vec![condition; ty.lanes() as usize], lane),
                };
                let arms = self.widest(yes).into_iter().zip(self.widest_as(no, lane));
                self.widest(masks)
                    .into_iter()
                    .zip(arms)
                    .map(|(mask, (yes, no))| self.blend(mask, yes, no))
                    .collect()
            }
            _ => self.each_register(if opcode == G_PTR_ADD { G_ADD } else { opcode }, ty, inputs)?,
        };
        Some(self.bundle(ty, &registers))
    }

    fn each_register(&mut self, opcode: Opcode, ty: Type, inputs: &[Reg]) -> Option<Regs> {
        let is_alike = |&input: &Reg| self.func.ty(input).bits() == ty.bits();
        if !inputs.iter().all(is_alike) || is_mask(ty) && !matches!(opcode, G_AND | G_OR | G_XOR) {
            return None;
        }
        let first = self.packed(*inputs.first()?);
        let lane = self.lane_width(first[0]);
        let first = self.widest(first);
        let others: Vec<_> = inputs[1..].iter().map(|&input| self.widest_as(input, lane)).collect();
        let compute = |index: usize| {
            let inputs: Regs =
                [&first].into_iter().chain(&others).map(|registers| registers[index]).collect();
            self.in_register(opcode, &inputs)
        };
        (0..first.len()).map(compute).collect()
    }

    pub fn widest_as(&mut self, reg: Reg, lane: u32) -> Regs {
        let registers = self.packed_as(reg, lane);
        self.widest(registers)
    }

    /// An instruction that every target with vectors has.
    fn on_registers(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        self.raw(opcode, self.func.ty(a), operands![a, b])
    }

    fn with_splat(&mut self, opcode: Opcode, a: Reg, value: u64) -> Option<Reg> {
        let b = self.splat_in(self.func.ty(a), value);
        self.in_register(opcode, &[a, b])
    }

    fn compare_lanes(&mut self, predicate: IntPredicate, a: Reg, b: Reg) -> Reg {
        self.raw(G_ICMP, self.func.ty(a), operands![predicate, a, b])
    }

    pub fn negative_lanes(&mut self, a: Reg) -> Reg {
        let zero = self.splat_in(self.func.ty(a), 0);
        self.compare_lanes(Slt, a, zero)
    }

    fn blend(&mut self, mask: Reg, yes: Reg, no: Reg) -> Reg {
        if self.func.vector_constant(no) == Some(0) {
            return self.on_registers(G_AND, yes, mask);
        }
        if let Some(blended) = self.rules.processor.blend(self, mask, yes, no) {
            return blended;
        }
        let differences = self.on_registers(G_XOR, yes, no);
        let chosen = self.on_registers(G_AND, differences, mask);
        self.on_registers(G_XOR, chosen, no)
    }

    /// An operation whose inputs and result have one type of register.
    fn in_register(&mut self, opcode: Opcode, inputs: &[Reg]) -> Option<Reg> {
        let ty = self.func.ty(inputs[0]);
        let uniform = self.func.uniform(inputs[inputs.len() - 1]);
        let action = self.rules.entry(opcode).action([ty; 2], self.cx.target.features.added);
        if action == Some(Action::Legal) || action == Some(Action::LegalIfUniform) && uniform.is_some() {
            return Some(self.raw(opcode, ty, &inputs.iter().map(|&input| input.into()).collect::<Vec<_>>()));
        }
        let bits = u64::from(ty.element().bits());
        let top = 1 << (bits - 1);
        let amount = if let Some(Uniform::Constant(by)) = uniform { Some(by % bits) } else { None };
        match (opcode, inputs) {
            (G_FNEG, &[a]) => self.with_splat(G_XOR, a, top),
            (G_FABS, &[a]) => self.with_splat(G_AND, a, top - 1),
            (G_ABS, &[a]) => {
                let sign = self.negative_lanes(a);
                let flipped = self.on_registers(G_XOR, a, sign);
                self.in_register(G_SUB, &[flipped, sign])
            }
            (G_SMIN | G_SMAX | G_UMIN | G_UMAX, &[a, b]) => {
                let above =
                    self.compare_lanes(if matches!(opcode, G_SMIN | G_SMAX) { Sgt } else { Ugt }, a, b);
                Some(if matches!(opcode, G_SMAX | G_UMAX) {
                    self.blend(above, a, b)
                } else {
                    self.blend(above, b, a)
                })
            }
            (G_USUBSAT, &[a, b]) => {
                let above = self.compare_lanes(Ugt, a, b);
                let difference = self.on_registers(G_SUB, a, b);
                self.in_register(G_AND, &[above, difference])
            }
            (G_UADDSAT, &[a, b]) => {
                let sum = self.on_registers(G_ADD, a, b);
                let wrapped = self.compare_lanes(Ugt, a, sum);
                self.in_register(G_OR, &[wrapped, sum])
            }
            (G_ROTL | G_ROTR | G_FSHL | G_FSHR, &[high, .., _]) => {
                let amount = amount.filter(|&amount| amount > 0)?;
                let low = inputs[inputs.len() - 2];
                let left = if matches!(opcode, G_ROTL | G_FSHL) { amount } else { bits - amount };
                let halves =
                    [self.with_splat(G_SHL, high, left)?, self.with_splat(G_LSHR, low, bits - left)?];
                self.in_register(G_OR, &halves)
            }
            (G_ASHR, &[a, _]) => {
                let shifted = self.with_splat(G_LSHR, a, amount?)?;
                let biased = self.with_splat(G_XOR, shifted, top >> amount?)?;
                self.with_splat(G_SUB, biased, top >> amount?)
            }
            (G_SHL | G_LSHR, &[a, _]) if bits == 8 => {
                let pairs = self.cast(a, Type::vector(ty.lanes() / 2, Type::S16));
                let shifted = self.with_splat(opcode, pairs, amount?)?;
                let bytes = self.cast(shifted, ty);
                self.with_splat(G_AND, bytes, if opcode == G_SHL { 0xff << amount? } else { 0xff >> amount? })
            }
            _ => None,
        }
    }

    fn resize_packed(&mut self, opcode: Opcode, a: Reg, to: Type) -> Regs {
        let from = self.func.ty(a);
        let extension = if opcode == G_SEXT { Extension::Sign } else { Extension::Zero };
        let mut registers = match (is_mask(from), is_mask(to)) {
            (true, _) => self.widest_as(a, lane_bits(to)),
            (false, true) => self.widest_as(a, lane_bits(from)),
            (false, false) => return self.with_lanes_of(a, lane_bits(to), extension),
        };
        if opcode != G_SEXT {
            for register in registers.iter_mut() {
                let one = self.splat_in(self.func.ty(*register), 1);
                let lowest = self.on_registers(G_AND, *register, one);
                *register = if is_mask(to) { self.compare_lanes(Eq, lowest, one) } else { lowest };
            }
        }
        registers
    }

    /// Between integers and floats. A narrower integer is converted as a signed one of the float's width.
    fn convert_packed(&mut self, opcode: Opcode, a: Reg, to: Type) -> Option<Reg> {
        let from = self.func.ty(a);
        let to_float = matches!(opcode, G_SITOFP | G_UITOFP);
        let (float, signed) = if to_float { (to, G_SITOFP) } else { (from, G_FPTOSI) };
        let used = if from == to { opcode } else { signed };
        if from.bits().max(to.bits()) > float.bits()
            || !self.is_legal(used, [register_of(lane_bits(float)); 2])
        {
            return None;
        }
        let a = self.resize(if opcode == G_SITOFP { G_SEXT } else { G_ZEXT }, a, float);
        let registers = self.each_register(used, float, &[a])?;
        let converted = self.bundle(float, &registers);
        Some(self.resize(G_TRUNC, converted, to))
    }

    fn known_lane(&self, vector: Reg, index: Reg) -> Option<usize> {
        let is_within = |&lane: &i64| (0..self.func.ty(vector).lanes().into()).contains(&lane);
        self.func
            .constant_value(index)
            .filter(|lane| is_within(lane) && self.is_packed(vector))
            .map(|lane| lane as usize)
    }

    fn insert_lane(&mut self, vector: Reg, value: Reg, lane: usize) -> Regs {
        let mut registers = self.packed(vector);
        let ty = self.func.ty(registers[0]);
        let width = self.lane_width(registers[0]);
        let register = &mut registers[lane / ty.lanes() as usize];
        let lane = lane as u32 % ty.lanes();
        *register = if width >= 32 {
            let bits = self.as_scalar(value);
            let bits = self.resize(G_SEXT, bits, ty.element());
            let lane = self.constant(Type::S32, lane.into());
            self.raw(G_INSERT_VECTOR_ELT, ty, operands![*register, bits, lane])
        } else {
            let mask = self.register_constant(width, ((1 << width) - 1) << (lane * width));
            let everywhere = self.pack_lanes(&[value; 2], width)[0];
            self.blend(mask, everywhere, *register)
        };
        registers
    }

    /// Each register of the result draws on two at a time.
    fn shuffle_packed(&mut self, inst: Inst, inputs: [Reg; 2]) -> Option<Regs> {
        let mask = self.func.shuffle_mask(inst).to_vec();
        let count = u64::from(self.func.ty(inputs[0]).lanes());
        let is_used = |input: usize| mask.iter().any(|lane| lane / count == input as u64);
        let leader = (0..2).find(|&input| is_used(input) && self.is_packed(inputs[input]))?;
        let sample = self.packed(inputs[leader])[0];
        let per_register = u64::from(self.func.ty(sample).lanes());
        let sources = inputs.map(|input| self.packed_as(input, 128 / per_register as u32));
        let most = if per_register <= 4 || self.rules.processor.shuffles_bytes(self.cx) { 4 } else { 2 };
        let draw = |lanes: &[u64]| {
            let mut drawn = Regs::new();
            let mut renumbered = Vec::new();
            for &lane in lanes {
                let Some(source) = sources.get((lane / count) as usize) else {
                    renumbered.push(u64::MAX);
                    continue;
                };
                let register = source[(lane % count / per_register) as usize];
                let side = drawn.iter().position(|&other| other == register).unwrap_or(drawn.len());
                if side == drawn.len() {
                    drawn.push(register);
                }
                renumbered.push(side as u64 * per_register + lane % count % per_register);
            }
            (drawn.len() <= most).then_some((drawn, renumbered))
        };
        let draws: Vec<_> = mask.chunks(per_register as usize).map(draw).collect::<Option<_>>()?;
        let on_two = |(mut drawn, mut lanes): (Regs, Vec<u64>)| {
            if drawn.len() > 2 {
                // Each pair of registers first puts its own lanes in their places.
                let side = |lane: u64| lane / (2 * per_register);
                let own = |index: u64| {
                    lanes.iter().map(
                        move |&lane| if side(lane) == index { lane % (2 * per_register) } else { u64::MAX },
                    )
                };
                drawn = (0..)
                    .zip(drawn.chunks(2))
                    .map(|(index, pair)| self.shuffle([pair[0], pair[pair.len() - 1]], own(index)))
                    .collect();
                for (place, lane) in (0..).zip(&mut lanes).filter(|(_, lane)| **lane != u64::MAX) {
                    *lane = side(*lane) * per_register + place;
                }
            }
            ([drawn.first(), drawn.last()].map(|register| *register.unwrap_or(&sample)), lanes)
        };
        let draws: Vec<_> = draws.into_iter().map(on_two).collect();
        let mut registers = Regs::new();
        for pair in draws.chunks(2) {
            match self.pairs_up(pair.len()).then(|| self.shuffle_both([&pair[0], &pair[1]])).flatten() {
                Some(both) => registers.extend(self.in_halves(Regs::from_elem(both, 1))),
                None => registers
                    .extend(pair.iter().map(|(inputs, lanes)| self.shuffle_unless_same(*inputs, lanes))),
            }
        }
        Some(registers)
    }

    fn shuffle_unless_same(&mut self, inputs: [Reg; 2], lanes: &[u64]) -> Reg {
        let is_same = (0..).zip(lanes).all(|(place, &lane)| lane == place || lane == u64::MAX);
        if is_same { inputs[0] } else { self.shuffle(inputs, lanes.iter().copied()) }
    }

    /// Folds the registers into one, and then its upper half onto its lower.
    fn reduce(&mut self, step: Opcode, vector: Reg) -> Option<Reg> {
        let ty = self.func.ty(vector);
        if !self.is_packed(vector) || is_mask(ty) && !matches!(step, G_AND | G_OR | G_XOR) {
            return None;
        }
        let registers = self.packed(vector);
        let mut sum = registers[1..]
            .iter()
            .try_fold(registers[0], |sum, &next| self.in_register(step, &[sum, next]))?;
        let lanes = ty.lanes().min(self.func.ty(sum).lanes());
        for half in (0..lanes.ilog2()).rev().map(|power| 1u64 << power) {
            let upper = self.shuffle([sum; 2], half..2 * half);
            sum = self.in_register(step, &[sum, upper])?;
        }
        let folded = self.bundle(Type::vector(lanes, ty.element()), &[sum]);
        Some(self.lane_of(folded, 0))
    }
}
