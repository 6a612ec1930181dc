//! Loads and stores that one instruction cannot do.

pub(crate) mod atomics;
pub(crate) mod block_moves;
pub(crate) mod stack;

use crate::forms::Regs;
use crate::memory::atomics::is_within_word;
use crate::sweep::Legalizer;
use crate::vectors::pack::register_of;
use crate::vectors::wide::doubled;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Extension, Features, Function, Inst, MemAccess, Reg, Type, operands};

/// Whether the access of `inst` has a size that one instruction moves.
#[inline]
pub(crate) fn is_single_access(func: &Function, inst: Inst) -> bool {
    let access = func.mem(inst);
    let isa = func.isa;
    let bits = access.ty.bits();
    let register = func.ty(func.reg(inst, 0)).bits();
    // A selector can piece together a word at any address, but nothing wider.
    (!isa.strict_alignment || bits <= isa.pointer_bits || access.is_aligned() && access.ordering.is_none())
        && (access.ordering.is_none() || is_within_word(isa, access))
        && bits >= 8
        && !must_be_split(func, access)
        && bits.is_power_of_two()
        && (bits == register || func.opcode(inst) != G_LOAD && register <= isa.pointer_bits)
}

/// Whether the processor could make the access, but has been told not to.
#[inline]
fn must_be_split(func: &Function, access: MemAccess) -> bool {
    let is_one_piece = || access.ty.bits().is_power_of_two() && (16..=128).contains(&access.ty.bits());
    func.is_restricted_to(Features::STRICT_ALIGNMENT)
        && is_one_piece()
        && !access.is_aligned()
        && access.ordering.is_none()
}

/// Whether a vector may be moved a lane at a time. A device that is accessed as volatile sees each access's width.
fn may_go_by_lanes(ty: Type, access: MemAccess) -> bool {
    ty.is_vector() && ty.element().bits().is_multiple_of(8) && !access.volatile
}

impl Legalizer<'_> {
    pub fn lower_access(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let access = self.func.mem(inst);
        match opcode {
            G_MEMCPY | G_MEMMOVE | G_MEMSET | G_MEMCPY_INLINE | G_MEMSET_INLINE => self.block_move(inst),
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE | G_ATOMIC_CMPXCHG
                if access.ordering.is_some() && !is_within_word(self.func.isa, access) =>
            {
                self.wide_atomic(inst)
            }
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE if must_be_split(self.func, access) => {
                self.access_by_halves(inst)
            }
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => self.load(inst),
            G_STORE => {
                let [value, pointer] = self.func.regs_of(inst);
                self.store(value, pointer, access);
                true
            }
            _ => self.atomic_update(inst),
        }
    }

    /// Only little-endian targets come here.
    fn access_by_halves(&mut self, inst: Inst) -> bool {
        let [value, pointer] = self.func.regs_of(inst);
        let (opcode, access, ty) = (self.func.opcode(inst), self.func.mem(inst), self.func.ty(value));
        let [whole, half] = [1, 2].map(|parts| Type::scalar(access.ty.bits() / parts));
        let offsets = [0, u64::from(half.bytes())];
        if opcode == G_STORE {
            let bits = self.as_scalar(value);
            for offset in offsets {
                let part = self.shift(G_LSHR, bits, 8 * offset as u32);
                let part = self.resize(G_TRUNC, part, half);
                self.store_part(part, pointer, offset, access);
            }
            return true;
        }
        let halves = offsets.map(|offset| self.load_part(half, pointer, offset, access).into());
        let bits = self.value(G_MERGE_VALUES, whole, &halves);
        let bits =
            self.resize(if opcode == G_SEXTLOAD { G_SEXT } else { G_ZEXT }, bits, Type::scalar(ty.bits()));
        let loaded = self.reinterpret(bits, ty);
        self.replace(inst, loaded)
    }

    /// How a scalar of whole bytes is cut for memory: the lowest bit, type and byte offset of each piece.
    fn cuts(&self, ty: Type) -> Vec<(u32, Type, u64)> {
        let first = 1 << ty.bits().ilog2();
        let widths: Vec<_> = if self.is_multiword(ty) {
            self.word_widths(ty).collect()
        } else {
            vec![first, ty.bits() - first]
        };
        let mut low = 0;
        let cut = |width: u32| {
            let offset = if self.func.isa.big_endian { ty.bits() - low - width } else { low };
            low += width;
            (low - width, Type::scalar(width), u64::from(offset / 8))
        };
        widths.into_iter().map(cut).collect()
    }

    fn load(&mut self, inst: Inst) -> bool {
        let [result, pointer] = self.func.regs_of(inst);
        let access = self.func.mem(inst);
        let ty = self.func.ty(result);
        let stored = Type::scalar(access.ty.bits());
        let signed = self.func.opcode(inst) == G_SEXTLOAD;
        let container = self.container(ty);
        let whole_bytes = Type::scalar(8 * stored.bytes());
        let value = if self.has_packed_layout(ty) && ty.bits() >= 128 {
            let register = register_of(ty.element().bits());
            let is_wide = ty.bits() > 128 && self.wide_register().is_some();
            let register = if is_wide { doubled(register) } else { register };
            let offsets = (0..ty.bytes().into()).step_by(register.bytes() as usize);
            let regs: Regs =
                offsets.map(|offset| self.load_part(register, pointer, offset, access)).collect();
            self.bundle(ty, &regs)
        } else if may_go_by_lanes(ty, access) && !self.has_packed_layout(ty) {
            let size = u64::from(ty.element().bytes());
            let lanes: Regs = (0..ty.lanes().into())
                .map(|lane: u64| self.load_part(ty.element(), pointer, lane * size, access))
                .collect();
            self.gather(ty, &lanes)
        } else if ty.is_vector() {
            let bits = self.load_part(stored, pointer, 0, access);
            self.reinterpret(bits, ty)
        } else if stored == whole_bytes && stored.bits().is_power_of_two() && !self.is_multiword(ty) {
            let (opcode, upper) =
                if signed { (G_SEXTLOAD, Extension::Sign) } else { (G_ZEXTLOAD, Extension::Zero) };
            let wide = self.value(opcode, container, operands![pointer, access.part(0, stored)]);
            return self.set_widened(result, wide, upper);
        } else if stored != whole_bytes || stored != ty {
            let bytes = self.load_part(whole_bytes, pointer, 0, access);
            let bits = self.resize(G_TRUNC, bytes, stored);
            self.resize(if signed { G_SEXT } else { G_ZEXT }, bits, ty)
        } else {
            let cuts = self.cuts(ty);
            let part_type = if self.is_multiword(ty) { self.word } else { container };
            let mut parts: Regs = cuts
                .iter()
                .map(|&(_, piece, offset)| self.load_part(piece, pointer, offset, access))
                .collect();
            for part in parts.iter_mut() {
                *part = self.resize(G_ZEXT, *part, part_type);
            }
            let wide = if self.is_multiword(ty) {
                self.gather(container, &parts)
            } else {
                let high = self.shift(G_SHL, parts[1], cuts[1].0);
                self.binary(G_OR, parts[0], high)
            };
            return self.set_widened(result, wide, Extension::Zero);
        };
        self.replace(inst, value)
    }

    fn store(&mut self, value: Reg, pointer: Reg, access: MemAccess) {
        let ty = self.func.ty(value);
        let stored = Type::scalar(access.ty.bits());
        let whole_bytes = Type::scalar(8 * stored.bytes());
        if ty.is_vector() {
            let lanes = if self.is_packed(value) { Regs::new() } else { self.parts(value) };
            let at_once = !may_go_by_lanes(ty, access)
                || lanes.iter().all(|&lane| self.func.constant_bits(lane).is_some());
            if at_once && self.has_packed_layout(ty) && ty.bits() >= 128 {
                let registers = self.widest_as(value, ty.element().bits());
                for (offset, register) in
                    (0..).step_by(self.func.ty(registers[0]).bytes() as usize).zip(registers)
                {
                    self.store_part(register, pointer, offset, access);
                }
                return;
            }
            if at_once {
                let bits = self.as_scalar(value);
                return self.store_part(bits, pointer, 0, access);
            }
            for (index, lane) in (0..).zip(lanes) {
                self.store_part(lane, pointer, index * u64::from(ty.element().bytes()), access);
            }
        } else if stored == whole_bytes && stored.bits().is_power_of_two() && !self.is_multiword(ty) {
            let wide = self.extended(value, Extension::Any);
            self.inst(G_STORE, operands![wide, pointer, access.part(0, stored)]);
        } else if stored != whole_bytes || stored != ty {
            let bits = self.resize(G_TRUNC, value, stored);
            let bytes = self.resize(G_ZEXT, bits, whole_bytes);
            self.store_part(bytes, pointer, 0, access);
        } else {
            let wide = self.extended(value, Extension::Any);
            let words = self.is_multiword(ty).then(|| self.parts(wide));
            for (index, (low, piece, offset)) in self.cuts(ty).into_iter().enumerate() {
                let bits = words.as_ref().map_or_else(|| self.shift(G_LSHR, wide, low), |words| words[index]);
                let bits = self.resize(G_TRUNC, bits, piece);
                self.store_part(bits, pointer, offset, access);
            }
        }
    }
}
