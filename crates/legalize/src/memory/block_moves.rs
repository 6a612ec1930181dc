//! Copying and filling memory: by a few accesses, by the C library, or where no call is allowed, by loops.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::plans::cover;
use mirlin_mir::{Emit, Inst, IntPredicate, MemAccess, Operand, Param, Reg, Type, zero_extend};

/// The offset and type of one access.
type Piece = (u64, Type);

/// One end of a block move. The type of its access means nothing.
#[derive(Clone, Copy)]
struct Place {
    pointer: Reg,
    access: MemAccess,
}

#[derive(Clone, Copy)]
enum Source {
    Memory(Place),
    /// A word that has the byte in each of its own.
    Pattern(Reg),
}

#[derive(Clone, Copy)]
struct BlockMove {
    to: Place,
    from: Source,
}

impl Legalizer<'_> {
    pub fn block_move(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let size = self.func.reg(inst, 2);
        let fills = matches!(opcode, G_MEMSET | G_MEMSET_INLINE);
        let vector = self.cx.target.abi.vector;
        let has_vectors =
            self.is_legal(G_LOAD, [vector, self.func.isa.pointer()]) && !self.func.frame.no_implicit_floats;
        let widest = if has_vectors { vector } else { self.word };
        let known = self.func.constant_value(size).map(|value| zero_extend(value, self.func.ty(size).bits()));
        let is_volatile =
            |operand: &Operand| matches!(operand, Operand::Mem(access) if access.get().volatile);
        let may_overlap = !self.func.operands(inst).iter().any(is_volatile);

        let most = self.rules.processor.max_inline_accesses();
        let few = known
            .map(|size| cover(size, widest, may_overlap).take(most + 1).collect::<Vec<_>>())
            .filter(|pieces| pieces.len() <= most);
        if let Some(pieces) = few {
            let block = self.ends_of(inst, fills);
            self.move_pieces(block, &pieces);
        } else if matches!(opcode, G_MEMCPY_INLINE | G_MEMSET_INLINE) {
            let block = self.ends_of(inst, fills);
            match known {
                Some(size) => self.move_known_size(block, size, widest),
                None => self.move_any_size(block, size, widest),
            }
        } else {
            self.move_by_library(inst);
        }
        true
    }

    fn move_by_library(&mut self, inst: Inst) {
        let [to, source, size] = self.func.regs_of(inst);
        let (name, source) = match self.func.opcode(inst) {
            G_MEMSET => ("memset", self.resize(G_ZEXT, source, Type::S32)),
            G_MEMCPY => ("memcpy", source),
            _ => ("memmove", source),
        };
        let size = self.resize(G_ZEXT, size, self.word);
        self.call_helper(name, &[to, source, size], Param::int, None);
    }

    fn ends_of(&mut self, inst: Inst, fills: bool) -> BlockMove {
        let [to, source] = self.func.regs_of(inst);
        let place = |pointer: Reg, given: MemAccess, plain: fn(Type, u64) -> MemAccess| Place {
            pointer,
            access: MemAccess { volatile: given.volatile, ..plain(Type::S8, given.align()) },
        };
        let last = self.func.mem(inst);
        if let [.., Operand::Mem(store), Operand::Mem(load)] = *self.func.operands(inst)
            && !fills
        {
            let from = Source::Memory(place(source, load.get(), MemAccess::load));
            return BlockMove { to: place(to, store.get(), MemAccess::store), from };
        }
        let every_byte = i64::from_ne_bytes([1; 8]);
        let pattern = match self.func.constant_value(source) {
            Some(byte) => self.constant(self.word, (byte & 0xff).wrapping_mul(every_byte)),
            None => {
                let byte = self.resize(G_ZEXT, source, self.word);
                self.binary_imm(G_MUL, byte, every_byte)
            }
        };
        BlockMove { to: place(to, last, MemAccess::store), from: Source::Pattern(pattern) }
    }

    /// Every load comes before the first store, in case the two places overlap.
    fn move_pieces(&mut self, block: BlockMove, pieces: &[Piece]) {
        let read = |&(offset, ty): &Piece| match block.from {
            Source::Pattern(pattern) if ty.is_vector() => self.pack_lanes(&[pattern; 2], 64)[0],
            Source::Pattern(pattern) => self.resize(G_TRUNC, pattern, ty),
            Source::Memory(from) => self.load_part(ty, from.pointer, offset, from.access),
        };
        let values: Vec<_> = pieces.iter().map(read).collect();
        for (value, &(offset, _)) in values.into_iter().zip(pieces) {
            self.store_part(value, block.to.pointer, offset, block.to.access);
        }
    }

    /// What is left of `block` after `offset` bytes, which are a whole number of `unit`.
    fn advance(&mut self, block: BlockMove, offset: Reg, unit: Type) -> BlockMove {
        let mut advanced = |place: Place| Place {
            pointer: self.binary(G_PTR_ADD, place.pointer, offset),
            access: place.access.part(unit.bytes().into(), Type::S8),
        };
        let from = match block.from {
            Source::Memory(place) => Source::Memory(advanced(place)),
            pattern => pattern,
        };
        BlockMove { to: advanced(block.to), from }
    }

    /// Moves the bytes from `start` to `end`, which are one or more of `unit`.
    fn move_in_loop(&mut self, block: BlockMove, start: Reg, end: Reg, unit: Type) {
        self.repeat([start], |this, [offset]| {
            let rest = this.advance(block, offset, unit);
            this.move_pieces(rest, &[(0, unit)]);
            let next = this.binary_imm(G_ADD, offset, unit.bytes().into());
            ([next], this.icmp(IntPredicate::Ne, next, end))
        });
    }

    fn move_known_size(&mut self, block: BlockMove, size: u64, widest: Type) {
        let left = size % u64::from(widest.bytes());
        let [start, end] = [0, size - left].map(|offset| self.constant(self.word, offset as i64));
        self.move_in_loop(block, start, end, widest);
        let rest = self.advance(block, end, widest);
        self.move_pieces(rest, &cover(left, widest, false).collect::<Vec<_>>());
    }

    fn move_any_size(&mut self, block: BlockMove, size: Reg, widest: Type) {
        let zero = self.constant(self.word, 0);
        let size = self.resize(G_ZEXT, size, self.word);
        let rounded = self.binary_imm(G_AND, size, -i64::from(widest.bytes()));
        for (start, end, unit) in [(zero, rounded, widest), (rounded, size, Type::S8)] {
            let is_empty = self.icmp(IntPredicate::Eq, start, end);
            self.unless(is_empty, |this| this.move_in_loop(block, start, end, unit));
        }
    }
}
