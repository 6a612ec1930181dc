//! Calling conventions as data, and the assigner that places parameters and results by them.

use crate::Aggregates;
use mirlin_mir::{Bank, Convention, FloatFormat, Opcode, Param, PhysReg, Role, Signature, Type};
use smallvec::SmallVec;

/// A target's C convention and use of registers. Arrays of two are indexed by [`Bank`].
pub struct Abi {
    pub word: Type,
    /// The type of a whole float register. If that is not a vector, vectors travel as integers do.
    pub vector: Type,
    pub arguments: [&'static [PhysReg]; 2],
    pub results: [&'static [PhysReg]; 2],
    /// Where the address for a result in memory is passed, if not as an ordinary argument.
    pub struct_argument: Option<PhysReg>,
    /// Where a function returns the address of a result in memory, if it must.
    pub struct_return: Option<PhysReg>,
    /// An argument of several words starts at an even register, a [`Role::Block`] stays together, and once a value has gone on
    /// the stack no later one gets a register of its bank.
    pub in_order: bool,
    /// Has vectors of 64 bits, which are passed as a double is. Shorter ones have their integer lanes widened.
    pub short_vectors: bool,
    /// Has x87's float format. It is passed on the stack, and returned on x87's own.
    pub x87: bool,
    pub aggregates: Aggregates,
    /// Empty if a `va_list` is only a pointer to the next argument.
    pub saved_banks: &'static [SavedBank],
    /// What the allocator may use; it prefers those that are not callee-saved.
    pub allocatable: [&'static [PhysReg]; 2],
    pub callee_saved: &'static [PhysReg],
    pub stack_pointer: PhysReg,
    pub frame_pointer: PhysReg,
    /// The callee-saved register that a runtime may reserve.
    pub context: PhysReg,
    /// Holds the address of an indirect tail call. No epilogue touches it, and it carries no argument.
    pub tail_call: PhysReg,
    /// Where the unwinder leaves an exception and its selector.
    pub exception: [PhysReg; 2],
    /// The frame pointer points to the caller's frame pointer and the return address.
    pub frame_records: bool,
    pub stack_align: u64,
    /// If not zero, arguments are laid out as the fields of a struct on the stack. The first this many bytes travel
    /// in registers instead, and the caller leaves room for them all the same.
    pub home_area: u64,
    /// The pseudo-instructions around a call. The first operand of each is the size of the stack arguments. The second
    /// of the last is how much of that the callee has popped.
    pub call_frame_setup: Opcode,
    pub call_frame_destroy: Opcode,
}

/// Where a `va_list` keeps its place among the saved argument registers of one bank.
pub struct SavedBank {
    /// The fields that hold an address, and the next register's 32-bit offset from it.
    pub base: u64,
    pub offset: u64,
    /// The offset after the last register.
    pub end: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    Reg(PhysReg),
    /// This many bytes from the first stack argument.
    Stack(u64),
    /// On x87's stack, below the results before it.
    X87,
}

/// One register's worth of a value. The first piece of a `byval` one is its place on the stack, and any others are
/// the registers that carry its leading words.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// The index of the value. The pieces of a value are together, in the order of its bytes in memory.
    pub value: u32,
    /// The lane that it is a piece of, if those travel [apart](Lanes::Apart).
    pub lane: u32,
    pub ty: Type,
    pub location: Location,
}

/// Where a list of values goes.
#[derive(Default)]
pub struct Assignment {
    pub pieces: SmallVec<[Piece; 8]>,
    /// The registers used of each bank.
    pub used: [usize; 2],
    pub stack_size: u64,
}

/// What becomes of the lanes of a vector. C defines this for few types; the others follow LLVM.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    /// The value travels as its bits in memory, from the low end of its registers. So does every scalar.
    Packed,
    /// It travels as a vector of this type, whose lanes are wider.
    Promoted(Type),
    /// Each lane travels as a scalar.
    Apart,
}

/// A value, or one of its lanes if those travel apart, as `count` pieces of one type.
#[derive(Clone, Copy)]
struct Unit {
    value: u32,
    lane: u32,
    lanes: usize,
    /// The whole value.
    param: Param,
    piece: Type,
    count: usize,
    bank: Bank,
}

impl Unit {
    fn piece_at(self, ty: Type, location: Location) -> Piece {
        Piece { value: self.value, lane: self.lane, ty, location }
    }

    /// The format of a scalar float, or of a lane that travels as one.
    fn scalar_float(self) -> Option<Type> {
        let element = self.param.ty.element();
        (self.param.float && self.lanes == self.param.ty.lanes() as usize).then_some(element)
    }

    /// Whether this begins a value that takes several 64-bit integer registers.
    fn begins_words(self) -> bool {
        self.bank == Bank::Gpr && self.piece.bits() == 64 && self.lane == 0 && self.count * self.lanes > 1
    }
}

impl Abi {
    fn is_x87(&self, unit: Unit) -> bool {
        self.x87 && unit.scalar_float() == Some(FloatFormat::X87.ty)
    }

    pub fn lanes(&self, param: Param) -> Lanes {
        if !param.ty.is_vector() {
            return Lanes::Packed;
        }
        let count = param.ty.lanes();
        let lane = param.ty.element().bits();
        let is_native = matches!(lane, 8 | 16 | 32 | 64);
        let shortest = if self.short_vectors { 64 } else { 128 };
        let padded = count.next_power_of_two() * lane;
        let is_packed = if !self.vector.is_vector() {
            count.is_power_of_two() && lane.is_power_of_two() && lane >= 8
        } else if count == 1 {
            let is_half = param.float && lane == 16;
            is_native && if self.short_vectors { !is_half } else { is_half }
        } else if count.is_power_of_two() {
            is_native && (param.float || padded >= shortest || !self.short_vectors)
        } else {
            is_native && padded <= 128 && (param.float || padded >= shortest)
        };
        let promoted = lane.next_power_of_two().max(shortest / count).max(8);
        if is_packed {
            Lanes::Packed
        } else if self.vector.is_vector() && count > 1 && count.is_power_of_two() && promoted * count <= 128 {
            Lanes::Promoted(Type::vector(count, Type::scalar(promoted)))
        } else {
            Lanes::Apart
        }
    }

    /// The type, number and bank of the pieces that the bits of a value travel in.
    fn split(&self, param: Param) -> (Type, usize, Bank) {
        let count = |piece: Type| param.ty.bits().div_ceil(piece.bits()) as usize;
        match param.ty {
            ty if ty.is_vector() && !self.vector.is_vector() => (self.word, count(self.word), Bank::Gpr),
            ty if ty.is_vector() && self.short_vectors && ty.bits() <= 64 => (Type::S64, 1, Bank::Fpr),
            ty if ty.is_vector() => (self.vector, count(self.vector), Bank::Fpr),
            Type::S32 | Type::S64 if param.float => (param.ty, 1, Bank::Fpr),
            Type::S16 if param.float && self.vector.is_vector() => (Type::S32, 1, Bank::Fpr),
            Type::S128 if param.float && self.vector.is_vector() => (self.vector, 1, Bank::Fpr),
            ty if ty.is_pointer() => (ty, 1, Bank::Gpr),
            ty if ty.bits() <= 32 => (Type::S32, 1, Bank::Gpr),
            _ => (self.word, count(self.word), Bank::Gpr),
        }
    }

    /// As [`Abi::split`], for each lane of a vector whose lanes travel apart.
    fn split_lane(&self, param: Param) -> (Type, usize, Bank) {
        let lane = param.lane();
        match self.split(lane) {
            // It is a vector of one lane.
            _ if self.short_vectors && lane.ty.bits() == 64 => (Type::S64, 1, Bank::Fpr),
            (piece, count, bank) if self.vector.is_vector() => (piece, count.next_power_of_two(), bank),
            split => split,
        }
    }

    fn units<'a>(&self, params: impl Iterator<Item = &'a Param>) -> impl Iterator<Item = Unit> {
        (0..).zip(params).flat_map(|(value, &param)| {
            let (lanes, (piece, count, bank)) = match self.lanes(param) {
                Lanes::Packed => (1, self.split(param)),
                Lanes::Promoted(ty) => (1, self.split(Param::int(ty))),
                Lanes::Apart => (param.ty.lanes(), self.split_lane(param)),
            };
            (0..lanes).map(move |lane| Unit { value, lane, lanes: lanes as usize, param, piece, count, bank })
        })
    }

    /// Plain arguments that take the places that `param` does, and of which none is ever divided between registers
    /// and the stack.
    pub fn indivisible_parts(&self, param: Param) -> SmallVec<[Param; 4]> {
        let mut parts = SmallVec::new();
        let mut begins_with_pair = param == Param::int(Type::S128);
        for unit in self.units([&param].into_iter()) {
            begins_with_pair |= self.in_order && unit.begins_words();
            if self.is_x87(unit) {
                parts.push(param.lane());
            } else if unit.bank == Bank::Fpr && !unit.piece.is_vector() {
                parts.push(Param::float(unit.piece));
            } else {
                parts.extend(std::iter::repeat_n(Param::int(unit.piece), unit.count));
            }
        }
        if begins_with_pair {
            parts.remove(0);
            parts[0] = Param::int(Type::S128);
        }
        parts
    }

    fn assign<'a>(&self, params: impl Iterator<Item = &'a Param>, mut out: Assignment) -> Assignment {
        let slot = u64::from(self.word.bytes());
        // The pieces that are left of a group that went on the stack. They lie there with no gaps.
        let mut stacked = 0;
        // The value after the last member of the latest block.
        let mut block_end = 0;
        for unit in self.units(params) {
            let Unit { param, piece, count, bank, .. } = unit;
            // The members of a block of halves lie on the stack as they do in an array.
            let is_half = unit.scalar_float() == Some(Type::S16) && !piece.is_vector();
            let on_stack = if is_half { Type::S16 } else { piece };
            let size = u64::from(on_stack.bytes());
            let used = &mut out.used[bank as usize];
            // What goes all in registers or all on the stack: the number of pieces, and their alignment there.
            let group = match (param.role, self.struct_argument) {
                (Role::ByVal { size, align }, _) => {
                    let offset = out.stack_size.next_multiple_of(slot.max(align.into()));
                    out.stack_size = offset + slot.max(size.into());
                    out.pieces.push(unit.piece_at(piece, Location::Stack(offset)));
                    continue;
                }
                (Role::StructReturn, Some(reg)) => {
                    out.pieces.push(unit.piece_at(piece, Location::Reg(reg)));
                    continue;
                }
                _ if self.is_x87(unit) => (2, 16),
                _ if unit.value < block_end => (1, size),
                (Role::Block { members, align }, _) => {
                    block_end = unit.value + members;
                    if self.in_order && (bank == Bank::Fpr || size == slot) {
                        (count * unit.lanes * members as usize, align.into())
                    } else {
                        (1, size)
                    }
                }
                _ if self.in_order && unit.begins_words() => {
                    *used = used.next_multiple_of(2);
                    (2, 16)
                }
                (Role::Value, _) if param.ty == Type::S128 && !param.float => (2, 16),
                _ => (1, size),
            };
            let regs = if self.is_x87(unit) { &[] } else { self.arguments[bank as usize] };
            for index in 0..count {
                let (together, align) = if index == 0 { group } else { (1, size) };
                if stacked == 0 && *used + together > regs.len() {
                    stacked = together;
                    out.stack_size = out.stack_size.next_multiple_of(slot.max(align));
                    *used = if self.in_order { regs.len() } else { *used };
                }
                if stacked > 0 {
                    out.pieces.push(unit.piece_at(on_stack, Location::Stack(out.stack_size)));
                    stacked -= 1;
                    out.stack_size += size;
                } else {
                    out.pieces.push(unit.piece_at(piece, Location::Reg(regs[*used])));
                    *used += 1;
                }
            }
        }
        out.stack_size = out.stack_size.next_multiple_of(slot);
        out
    }

    /// Where a unit begins in the struct of arguments, if those before it end at `end`.
    fn start_of(&self, unit: Unit, end: u64, is_extra: bool) -> u64 {
        let natural = match unit.param.role {
            Role::ByVal { align, .. } => align.into(),
            _ if unit.lane > 0 => 1,
            _ => u64::from(unit.param.ty.bytes().next_power_of_two()),
        };
        let align = natural.clamp(self.word.bytes().into(), self.stack_align);
        // LLVM aligns some values otherwise on the stack than in registers. No `va_list` could follow that.
        match unit.scalar_float() {
            _ if is_extra => end.next_multiple_of(align),
            _ if unit.param.copied().is_some() && end >= self.home_area => end.next_multiple_of(natural),
            Some(Type::S128) if !unit.param.ty.is_vector() && end >= self.home_area => {
                end.next_multiple_of(16)
            }
            Some(Type::S128) if !unit.param.ty.is_vector() => end,
            Some(Type::S32) if end < self.home_area => end,
            _ => end.next_multiple_of(align),
        }
    }

    /// Gives each value its offset in the struct of arguments, and from that its registers.
    fn assign_by_offset<'a>(
        &self,
        params: impl Iterator<Item = &'a Param>,
        fixed: Option<u32>,
        mut out: Assignment,
    ) -> Assignment {
        let ([ints, floats], word) = (self.arguments, u64::from(self.word.bytes()));
        for (index, unit) in self.units(params).enumerate() {
            let Unit { mut piece, mut count, bank, .. } = unit;
            let size = match unit.param.role {
                Role::ByVal { size, .. } => u64::from(size),
                _ => u64::from(piece.bytes()) * count as u64,
            };
            let start = self.start_of(unit, out.stack_size, fixed.is_some_and(|fixed| unit.value >= fixed));
            out.stack_size = start + size.next_multiple_of(word);
            // Only the floats that come before every other argument get float registers.
            let leads = bank == Bank::Fpr && fixed.is_none() && out.used[1] == index;
            if leads && let Some(&reg) = floats.get(index) {
                out.used[1] += 1;
                out.pieces.push(unit.piece_at(piece, Location::Reg(reg)));
                continue;
            }
            if let Role::ByVal { .. } = unit.param.role {
                out.pieces.push(unit.piece_at(piece, Location::Stack(start)));
                (piece, count) =
                    (self.word, (out.stack_size.min(self.home_area).saturating_sub(start) / word) as usize);
            } else if bank == Bank::Fpr && start < self.home_area {
                (piece, count) = (self.word, (size / word) as usize);
            }
            for offset in (start..).step_by(word as usize).take(count) {
                let reg = ints.get((offset / word) as usize);
                out.pieces.push(
                    unit.piece_at(piece, reg.map_or(Location::Stack(offset), |&reg| Location::Reg(reg))),
                );
            }
        }
        out.used[0] = ints.len().min((out.stack_size / word) as usize);
        out
    }

    /// Places parameters. `hidden` is the pointer for results that do not fit registers; it is value 0.
    pub fn assign_params(&self, signature: &Signature, hidden: Option<&Param>) -> Assignment {
        let params = hidden.into_iter().chain(&signature.params);
        let fixed = signature.fixed_params.map(|fixed| fixed + u32::from(hidden.is_some()));
        self.assign_after(params, fixed, Assignment::default())
    }

    fn assign_after<'a>(
        &self,
        params: impl Iterator<Item = &'a Param>,
        fixed: Option<u32>,
        start: Assignment,
    ) -> Assignment {
        match self.home_area {
            0 => self.assign(params, start),
            _ => self.assign_by_offset(params, fixed, start),
        }
    }

    /// The size and alignment of one argument, made of `params`, when no register is left for it.
    pub fn stack_footprint(&self, params: &[Param]) -> (u64, u64) {
        // From one word past a round offset, the padding shows the alignment.
        let stack_size = self.home_area + u64::from(self.word.bytes());
        let start = Assignment { used: self.arguments.map(<[_]>::len), stack_size, ..Assignment::default() };
        let placed = self.assign_after(params.iter(), Some(0), start);
        let offset = match placed.pieces.first() {
            Some(&Piece { location: Location::Stack(offset), .. }) => offset,
            _ => stack_size,
        };
        (placed.stack_size - offset, offset - self.home_area)
    }

    /// The registers that a result may take.
    fn result_registers(&self, unit: Unit) -> &'static [PhysReg] {
        let regs = self.results[unit.bank as usize];
        if unit.param.float && unit.param.ty.is_vector() && !self.vector.is_vector() && unit.bank == Bank::Gpr
        {
            return &[];
        }
        // x86-64 has fewer for scalars than for vectors.
        match unit.scalar_float() {
            _ if !self.x87 => regs,
            Some(Type::S16) if !unit.piece.is_vector() => &regs[..3],
            Some(Type::S32 | Type::S64 | Type::S128) => &regs[..2],
            _ => regs,
        }
    }

    /// Places results, if they all fit registers.
    pub fn assign_results(&self, signature: &Signature) -> Option<Assignment> {
        let mut out = Assignment::default();
        let mut on_x87 = 0;
        for unit in self.units(signature.results.iter()) {
            let regs = self.result_registers(unit);
            let used = &mut out.used[unit.bank as usize];
            let fits = *used + unit.count <= regs.len();
            // In C's convention, LLVM goes on to x87's stack when the vector registers run out.
            let overflows = self.x87 && !fits && signature.convention == Convention::C;
            match unit.scalar_float() {
                Some(ty) if self.is_x87(unit) || overflows && matches!(ty, Type::S32 | Type::S64) => {
                    on_x87 += 1;
                    out.pieces.push(unit.piece_at(ty, Location::X87));
                }
                _ if fits => {
                    let taken = &regs[*used..][..unit.count];
                    out.pieces.extend(taken.iter().map(|&reg| unit.piece_at(unit.piece, Location::Reg(reg))));
                    *used += unit.count;
                }
                _ => return None,
            }
        }
        (on_x87 <= 2).then_some(out)
    }
}

impl Assignment {
    pub fn uses_x87(&self) -> bool {
        self.pieces.iter().any(|piece| piece.location == Location::X87)
    }
}
