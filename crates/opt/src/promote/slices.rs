//! Which stack objects can be promoted, and where each is cut. Every access covers whole slices.

use crate::alias::{Access, handed_on};
use crate::code::{is_block_move, with_constant};
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Function, Inst, Operand, Reg, StackSlot, Type};
use smallvec::SmallVec;
use std::ops::Range;

/// An object that would have more slices stays in memory. So does one with many that are only ever moved in blocks,
/// which wider instructions do better.
const MAX_SLICES: usize = 64;
const MAX_UNTYPED: usize = 16;

pub(super) struct Slice {
    pub bytes: Range<i64>,
    pub ty: Type,
}

/// The bytes of a block move, and the other object of a copy with its offset less this one's.
type Move = (Range<i64>, Option<(StackSlot, i64)>);

#[derive(Clone, Default)]
struct Candidate {
    is_refused: bool,
    /// In order.
    cuts: SmallVec<[i64; 4]>,
    /// The offset and type of its loads and stores, each once.
    fields: SmallVec<[(i64, Type); 2]>,
    moves: Vec<Move>,
    slices: Range<usize>,
}

#[derive(Default)]
pub(super) struct Survey {
    places: SecondaryMap<Reg, Option<(StackSlot, i64)>>,
    candidates: SecondaryMap<StackSlot, Candidate>,
    pub slices: Vec<Slice>,
    /// The instructions that make the addresses of the promoted objects.
    pub addresses: Vec<Inst>,
    /// These are in reverse post-order. Lifetime markers are among the accesses, with no address.
    pub accesses: Vec<(Inst, Access)>,
    pub records: Vec<Inst>,
}

impl Candidate {
    /// Returns whether the cut is new.
    fn cut(&mut self, at: i64) -> bool {
        let place = if !self.is_refused { self.cuts.binary_search(&at).err() } else { None };
        if let Some(index) = place {
            self.cuts.insert(index, at);
        }
        self.is_refused |= self.cuts.len() > MAX_SLICES + 1;
        place.is_some()
    }

    fn is_in_field(&self, at: i64) -> bool {
        self.fields.iter().any(|&(start, ty)| (start..start + i64::from(ty.bytes())).contains(&at))
    }

    fn is_moved(&self, at: i64) -> bool {
        self.moves.iter().any(|(bytes, _)| bytes.contains(&at))
    }

    /// Cuts what is only moved into pieces that a register holds.
    fn cut_gaps(&mut self, word: i64) {
        let mut index = 0;
        let mut untyped = 0;
        while let (Some(&[start, end]), false) = (self.cuts.get(index..index + 2), self.is_refused) {
            if !self.is_in_field(start) && self.is_moved(start) {
                let size = word.min(1 << (end - start).ilog2()).min(1 << (start | word).trailing_zeros());
                self.cut(start + size);
                untyped += 1;
                self.is_refused |= untyped > MAX_UNTYPED;
            }
            index += 1;
        }
    }
}

impl Survey {
    pub fn new(func: &Function, cfg: &Cfg) -> Survey {
        let mut survey = Survey::default();
        let mut phis = Vec::new();
        for inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
            match survey.derive(func, inst) {
                Some(place) => {
                    survey.places[func.reg(inst, 0)] = Some(place);
                    survey.addresses.push(inst);
                }
                None if func.is_phi(inst) => phis.push(inst),
                None if func.is_record(inst) => survey.records.push(inst),
                None if func.is_lifetime_marker(inst) => survey.accesses.push((inst, Access::default())),
                None => survey.note(func, inst),
            }
        }
        for phi in phis {
            survey.note(func, phi);
        }
        survey.share_cuts(func);
        survey.make_slices();
        survey.refuse(func, &[]);
        survey
    }

    /// Leaves `slots` in memory too.
    pub fn refuse(&mut self, func: &Function, slots: &[StackSlot]) {
        for &slot in slots {
            self.candidates[slot].is_refused = true;
            self.candidates[slot].slices = 0..0;
        }
        let mut addresses = std::mem::take(&mut self.addresses);
        addresses.retain(|&inst| self.locate(func.reg(inst, 0)).is_some());
        self.addresses = addresses;
    }

    fn derive(&self, func: &Function, inst: Inst) -> Option<(StackSlot, i64)> {
        match (func.opcode(inst), func.operands(inst)) {
            (G_FRAME_INDEX, &[_, Operand::Stack(slot)]) => Some((slot, 0)),
            (COPY, &[Operand::Reg(to), Operand::Reg(from)]) if func.ty(to).is_pointer() => self.places[from],
            (G_PTR_ADD, &[Operand::Reg(sum), Operand::Reg(from), _]) => {
                let (slot, offset) = self.places[from]?;
                Some((slot, offset.checked_add(with_constant(func, sum, G_PTR_ADD)?.1)?))
            }
            _ => None,
        }
    }

    fn note(&mut self, func: &Function, inst: Inst) {
        for &operand in handed_on(func, inst) {
            if let (Operand::Stack(slot), _) | (_, Some((slot, _))) =
                (operand, operand.reg().and_then(|reg| self.places[reg]))
            {
                self.candidates[slot].is_refused = true;
            }
        }
        let Some(access) = Access::of(func, inst) else { return };
        let places = [access.reads, access.writes].map(|pointer| self.places[pointer?]);
        if places.iter().any(Option::is_some) {
            self.accesses.push((inst, access));
        }
        for (index, (slot, start)) in
            places.into_iter().enumerate().filter_map(|(index, place)| Some((index, place?)))
        {
            let candidate = &mut self.candidates[slot];
            let extent = func.frame.objects[slot].size as i64;
            let end = access.size.map(|size| start.saturating_add(size.into()));
            let Some(end) = end.filter(|&end| 0 <= start && end <= extent && !candidate.is_refused) else {
                candidate.is_refused = true;
                continue;
            };
            candidate.cut(start);
            candidate.cut(end);
            if is_block_move(func, inst) {
                let other = places[1 - index].map(|(other, offset)| (other, offset.saturating_sub(start)));
                candidate.moves.push((start..end, other));
                continue;
            }
            let ty = func.ty(func.reg(inst, 0));
            let field = (start, if ty.is_scalar() { Type::scalar(8 * (end - start) as u32) } else { ty });
            candidate.is_refused |=
                i64::from(field.1.bits()) != 8 * (end - start) || candidate.fields.len() > 2 * MAX_SLICES;
            if !candidate.fields.contains(&field) {
                candidate.fields.push(field);
            }
        }
    }

    /// Gives the two objects of a copy the same cuts, first those of fields and then those of the gaps between.
    fn share_cuts(&mut self, func: &Function) {
        for fills_gaps in [false, true] {
            let mut work: Vec<_> = self
                .candidates
                .iter()
                .filter(|entry| !entry.1.moves.is_empty())
                .map(|entry| entry.0)
                .collect();
            while let Some(slot) = work.pop() {
                if fills_gaps {
                    self.candidates[slot].cut_gaps(func.isa.word().bytes().into());
                }
                let candidate = self.candidates[slot].clone();
                if !candidate.is_refused {
                    for (bytes, other) in candidate.moves.iter() {
                        let Some((other, shift)) = *other else { continue };
                        let inner = candidate.cuts.iter().filter(|cut| bytes.contains(cut));
                        let added = inner
                            .filter(|&&cut| self.candidates[other].cut(cut.saturating_add(shift)))
                            .count();
                        if added > 0 {
                            work.push(other);
                        }
                    }
                }
            }
        }
    }

    fn make_slices(&mut self) {
        for candidate in self.candidates.values_mut().filter(|candidate| !candidate.is_refused) {
            let first = self.slices.len();
            for bytes in candidate.cuts.windows(2).map(|pair| pair[0]..pair[1]) {
                if candidate.is_in_field(bytes.start) || candidate.is_moved(bytes.start) {
                    let bits = 8 * (bytes.end - bytes.start) as u32;
                    let exact = candidate
                        .fields
                        .iter()
                        .filter(|field| field.0 == bytes.start && field.1.bits() == bits);
                    let ty = exact
                        .map(|field| field.1)
                        .min_by_key(|ty| ty.is_scalar())
                        .unwrap_or(Type::scalar(bits));
                    self.slices.push(Slice { bytes, ty });
                }
            }
            candidate.slices = first..self.slices.len();
        }
    }

    /// The object and offset of a pointer into one that is promoted.
    pub fn locate(&self, pointer: Reg) -> Option<(StackSlot, i64)> {
        self.places[pointer].filter(|place| self.is_promoted(place.0))
    }

    pub fn is_promoted(&self, slot: StackSlot) -> bool {
        !self.candidates[slot].is_refused
    }

    /// The indices of all the slices of an object.
    pub fn slices_of(&self, slot: StackSlot) -> Range<usize> {
        self.candidates[slot].slices.clone()
    }

    /// The indices of the slices that one side of an access covers.
    pub fn slices_at(&self, pointer: Option<Reg>, size: Option<u32>) -> Range<usize> {
        match pointer.and_then(|pointer| self.locate(pointer)).zip(size) {
            Some(((slot, start), size)) => self.slices_in(slot, &(start..start + i64::from(size))),
            None => 0..0,
        }
    }

    /// The indices of the slices that make up some bytes of an object.
    pub fn slices_in(&self, slot: StackSlot, bytes: &Range<i64>) -> Range<usize> {
        let own = self.slices_of(slot);
        let from =
            |at: i64| own.start + self.slices[own.clone()].partition_point(|slice| slice.bytes.start < at);
        from(bytes.start)..from(bytes.end)
    }
}
