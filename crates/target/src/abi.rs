//! Calling conventions as data, and the assigner that places parameters and results by them.

use crate::Aggregates;
use mirlin_mir::{Bank, FloatFormat, Opcode, Param, PhysReg, Role, Signature, Type};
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
    /// A double word starts at an even register, a [`Role::Block`] stays together, and once a value has gone on
    /// the stack no later one gets a register of its bank.
    pub in_order: bool,
    /// A vector of up to 64 bits is passed as a double is.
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
}

/// One register's worth of a value. The first piece of a `byval` one is its place on the stack, and any others are
/// the registers that carry its leading words.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// The index of the value. The pieces of a value are together, in the order of its bytes in memory.
    pub value: u32,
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

impl Abi {
    fn is_x87(&self, param: &Param) -> bool {
        self.x87 && param.float && param.ty == FloatFormat::X87.ty
    }

    /// Whether the results are a `long double`, or a complex one, and so have no pieces.
    pub fn returns_on_x87(&self, signature: &Signature) -> bool {
        matches!(signature.results.len(), 1 | 2) && signature.results.iter().all(|result| self.is_x87(result))
    }

    /// The type, number and bank of the pieces that a value travels in.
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

    fn assign<'a>(
        &self,
        params: impl Iterator<Item = &'a Param>,
        regs: [&[PhysReg]; 2],
        mut out: Assignment,
    ) -> Assignment {
        let slot = u64::from(self.word.bytes());
        // The pieces that are left of a group that went on the stack. They lie there with no gaps.
        let mut stacked = 0;
        for (value, &param) in (0..).zip(params) {
            let (ty, count, bank) = self.split(param);
            // The members of a block of halves lie on the stack as they do in an array.
            let on_stack = if param.float && param.ty == Type::S16 { param.ty } else { ty };
            let (size, is_pair) = (u64::from(on_stack.bytes()), bank == Bank::Gpr && count == 2);
            // What goes all in registers or all on the stack: the number of pieces, and their alignment there.
            let group = match (param.role, self.struct_argument) {
                (Role::ByVal { size, align }, _) => {
                    let offset = out.stack_size.next_multiple_of(slot.max(align.into()));
                    out.stack_size = offset + u64::from(size);
                    out.pieces.push(Piece { value, ty, location: Location::Stack(offset) });
                    continue;
                }
                (Role::StructReturn, Some(reg)) => {
                    out.pieces.push(Piece { value, ty, location: Location::Reg(reg) });
                    continue;
                }
                (Role::Block { members, align }, _) if self.in_order => {
                    (count * members as usize, size.max(align.into()))
                }
                _ if is_pair => (2, 2 * size),
                _ => (1, size),
            };
            let (regs, used) =
                (if self.is_x87(&param) { &[] } else { regs[bank as usize] }, &mut out.used[bank as usize]);
            if self.in_order && is_pair {
                *used = used.next_multiple_of(2);
            }
            for index in 0..count {
                if stacked == 0 && *used + if index == 0 { group.0 } else { 1 } > regs.len() {
                    stacked = if index == 0 { group.0 } else { 1 };
                    out.stack_size = out.stack_size.next_multiple_of(slot.max(group.1));
                    *used = if self.in_order { regs.len() } else { *used };
                }
                let (ty, location) = if stacked > 0 {
                    (stacked, out.stack_size) = (stacked - 1, out.stack_size + size);
                    (on_stack, Location::Stack(out.stack_size - size))
                } else {
                    *used += 1;
                    (ty, Location::Reg(regs[*used - 1]))
                };
                out.pieces.push(Piece { value, ty, location });
            }
        }
        out.stack_size = out.stack_size.next_multiple_of(slot);
        out
    }

    /// Gives each value its offset in the struct of arguments, and from that its registers.
    fn assign_by_offset<'a>(
        &self,
        params: impl Iterator<Item = &'a Param>,
        variadic: bool,
        mut out: Assignment,
    ) -> Assignment {
        let ([ints, floats], word) = (self.arguments, u64::from(self.word.bytes()));
        for (value, &param) in (0..).zip(params) {
            let (mut ty, mut count, bank) = self.split(param);
            let (size, align) = match param.role {
                Role::ByVal { size, align } => (u64::from(size), u64::from(align)),
                _ => (u64::from(ty.bytes()) * count as u64, u64::from(param.ty.bytes().next_power_of_two())),
            };
            let start = out.stack_size.next_multiple_of(align.clamp(word, self.stack_align));
            out.stack_size = start + size.next_multiple_of(word);
            // Only the floats that come before every other argument get float registers.
            let leads = bank == Bank::Fpr && !variadic && out.used[1] == value as usize;
            if let Some(&reg) = floats.get(out.used[1]).filter(|_| leads) {
                out.used[1] += 1;
                out.pieces.push(Piece { value, ty, location: Location::Reg(reg) });
                continue;
            }
            if let Role::ByVal { .. } = param.role {
                out.pieces.push(Piece { value, ty, location: Location::Stack(start) });
                (ty, count) =
                    (self.word, (out.stack_size.min(self.home_area).saturating_sub(start) / word) as usize);
            } else if bank == Bank::Fpr && start < self.home_area {
                (ty, count) = (self.word, (size / word) as usize);
            }
            for offset in (start..).step_by(word as usize).take(count) {
                let reg = ints.get((offset / word) as usize);
                out.pieces.push(Piece {
                    value,
                    ty,
                    location: reg.map_or(Location::Stack(offset), |&reg| Location::Reg(reg)),
                });
            }
        }
        out.used[0] = ints.len().min((out.stack_size / word) as usize);
        out
    }

    /// Places parameters. `hidden` is the pointer for results that do not fit registers; it is value 0.
    pub fn assign_params(&self, signature: &Signature, hidden: Option<&Param>) -> Assignment {
        let params = hidden.into_iter().chain(&signature.params);
        self.assign_after(params, signature.fixed_params.is_some(), Assignment::default())
    }

    fn assign_after<'a>(
        &self,
        params: impl Iterator<Item = &'a Param>,
        variadic: bool,
        start: Assignment,
    ) -> Assignment {
        match self.home_area {
            0 => self.assign(params, self.arguments, start),
            _ => self.assign_by_offset(params, variadic, start),
        }
    }

    /// The size and alignment of one argument, made of `params`, when no register is left for it.
    pub fn stack_footprint(&self, params: &[Param]) -> (u64, u64) {
        // From one word past a round offset, the padding shows the alignment.
        let stack_size = self.home_area + u64::from(self.word.bytes());
        let start = Assignment { used: self.arguments.map(<[_]>::len), stack_size, ..Assignment::default() };
        let placed = self.assign_after(params.iter(), true, start);
        let offset = match placed.pieces.first() {
            Some(&Piece { location: Location::Stack(offset), .. }) => offset,
            _ => stack_size,
        };
        (placed.stack_size - offset, offset - self.home_area)
    }

    /// Places results, if they all fit registers.
    pub fn assign_results(&self, signature: &Signature) -> Option<Assignment> {
        let results = if self.returns_on_x87(signature) { &[] } else { &signature.results[..] };
        Some(self.assign(results.iter(), self.results, Assignment::default()))
            .filter(|results| results.stack_size == 0)
    }
}
