//! Cutting values into the pieces that registers carry, and giving those their places.

use super::{Assignment, CallingConvention, Location, Piece};
use mirlin_mir::{Bank, Param, PhysReg, Type};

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

impl Lanes {
    /// For a vector that cannot travel as it is, where registers hold vectors of `shortest` to 128 bits.
    pub fn promoted_or_apart(vector: Type, shortest: u32) -> Lanes {
        let count = vector.lanes();
        let lane = vector.element().bits().next_power_of_two().max(shortest / count).max(8);
        if count > 1 && count.is_power_of_two() && lane * count <= 128 {
            Lanes::Promoted(Type::vector(count, Type::scalar(lane)))
        } else {
            Lanes::Apart
        }
    }
}

/// A value as `count` pieces of one type, for registers of one bank.
#[derive(Clone, Copy)]
pub struct Split {
    pub piece: Type,
    pub count: usize,
    pub bank: Bank,
}

impl Split {
    /// As many pieces as cover a `whole`.
    pub fn covering(whole: Type, piece: Type, bank: Bank) -> Split {
        Split { piece, count: whole.bits().div_ceil(piece.bits()) as usize, bank }
    }

    /// A pointer, or bits that travel as an integer does.
    pub fn integer(ty: Type, word: Type) -> Split {
        let piece = match ty.bits() {
            _ if ty.is_pointer() => ty,
            ..=32 => Type::S32,
            _ => word,
        };
        Split::covering(ty, piece, Bank::Gpr)
    }

    /// A scalar, where a 128-bit `vector` register holds every float but x87's.
    pub fn scalar(param: Param, word: Type, vector: Type) -> Split {
        match param.ty {
            Type::S16 | Type::S32 if param.float => Split::covering(param.ty, Type::S32, Bank::Fpr),
            Type::S64 if param.float => Split::covering(param.ty, Type::S64, Bank::Fpr),
            Type::S128 if param.float => Split::covering(param.ty, vector, Bank::Fpr),
            ty => Split::integer(ty, word),
        }
    }

    pub fn padded_to_power_of_two(self) -> Split {
        Split { count: self.count.next_power_of_two(), ..self }
    }
}

/// A value, or one of its lanes if those travel apart, as `count` pieces of one type.
#[derive(Clone, Copy)]
pub struct Unit {
    pub value: u32,
    pub lane: u32,
    pub lanes: usize,
    /// The whole value.
    pub param: Param,
    pub piece: Type,
    pub count: usize,
    pub bank: Bank,
}

impl Unit {
    pub fn piece_at(self, ty: Type, location: Location) -> Piece {
        Piece { value: self.value, lane: self.lane, ty, location, by_reference: false }
    }

    /// The format of a scalar float, or of a lane that travels as one.
    pub fn scalar_float(self) -> Option<Type> {
        let element = self.param.ty.element();
        (self.param.float && self.lanes == self.param.ty.lanes() as usize).then_some(element)
    }

    /// The type of a piece on the stack. The members of a block of halves lie there as they do in an array.
    pub fn piece_on_stack(self) -> Type {
        if self.scalar_float() == Some(Type::S16) && !self.piece.is_vector() { Type::S16 } else { self.piece }
    }

    /// A plain parameter for each piece.
    pub fn piece_params(self) -> impl Iterator<Item = Param> {
        let is_float = self.bank == Bank::Fpr && !self.piece.is_vector();
        std::iter::repeat_n(
            if is_float { Param::float(self.piece) } else { Param::int(self.piece) },
            self.count,
        )
    }
}

pub fn units<'a>(
    convention: &impl CallingConvention,
    params: impl IntoIterator<Item = &'a Param>,
) -> impl Iterator<Item = Unit> {
    (0..).zip(params).flat_map(|(value, &param)| {
        let travels = if param.ty.is_vector() { convention.lanes(param) } else { Lanes::Packed };
        let (lanes, Split { piece, count, bank }) = match travels {
            Lanes::Packed => (1, convention.split(param)),
            Lanes::Promoted(ty) => (1, convention.split(Param::int(ty))),
            Lanes::Apart => (param.ty.lanes(), convention.split_lane(param.lane())),
        };
        (0..lanes).map(move |lane| Unit { value, lane, lanes: lanes as usize, param, piece, count, bank })
    })
}

/// Pieces that go all in registers or all on the stack, where they lie with no gaps.
#[derive(Clone, Copy)]
pub struct Group {
    pub pieces: usize,
    pub align: u64,
}

impl Group {
    pub const ALIGNED_PAIR: Group = Group { pieces: 2, align: 16 };

    /// One piece of `unit`, by itself.
    pub fn single(unit: Unit) -> Group {
        Group { pieces: 1, align: unit.piece_on_stack().bytes().into() }
    }
}

/// For the conventions that take each bank's registers in turn, and then slots on the stack.
pub struct Placer {
    pub placed: Assignment,
    /// The least room, and alignment, of what goes on the stack.
    pub slot: u64,
    /// Whether a register that a group passed over may go to a later value.
    backfills: bool,
    /// The pieces that are left of a group that went on the stack.
    stacked: usize,
}

impl Placer {
    pub fn new(start: Assignment, word: Type, backfills: bool) -> Placer {
        Placer { placed: start, slot: word.bytes().into(), backfills, stacked: 0 }
    }

    /// Places a `byval` argument.
    pub fn copy_to_stack(&mut self, unit: Unit, size: u32, align: u32) {
        let offset = self.placed.stack_size.next_multiple_of(self.slot.max(align.into()));
        self.placed.stack_size = offset + self.slot.max(size.into());
        self.placed.pieces.push(unit.piece_at(unit.piece, Location::Stack(offset)));
    }

    /// Places the pieces of `unit`, of which the first begins `group`.
    pub fn place(&mut self, unit: Unit, mut group: Group, regs: &[PhysReg]) {
        let Assignment { pieces, used, stack_size, .. } = &mut self.placed;
        let used = &mut used[unit.bank as usize];
        for _ in 0..unit.count {
            if self.stacked == 0 && *used + group.pieces > regs.len() {
                self.stacked = group.pieces;
                *stack_size = stack_size.next_multiple_of(self.slot.max(group.align));
                if !self.backfills {
                    *used = regs.len();
                }
            }
            if self.stacked > 0 {
                pieces.push(unit.piece_at(unit.piece_on_stack(), Location::Stack(*stack_size)));
                self.stacked -= 1;
                *stack_size += u64::from(unit.piece_on_stack().bytes());
            } else {
                pieces.push(unit.piece_at(unit.piece, Location::Reg(regs[*used])));
                *used += 1;
            }
            group = Group::single(unit);
        }
    }

    pub fn finish(mut self) -> Assignment {
        self.placed.stack_size = self.placed.stack_size.next_multiple_of(self.slot);
        self.placed
    }
}
