//! Calling conventions as data, and the assigner that places parameters and results by them.

use mirlin_mir::{Bank, Opcode, Param, PhysReg, Role, Signature, Type};
use smallvec::SmallVec;

/// A target's C convention and use of registers. Arrays of two are indexed by [`Bank`].
pub struct Abi {
    pub word: Type,
    /// The type of a whole vector register.
    pub vector: Type,
    pub arguments: [&'static [PhysReg]; 2],
    pub results: [&'static [PhysReg]; 2],
    /// Where a function returns the address of a result in memory, if it must.
    pub struct_return: Option<PhysReg>,
    /// What the allocator may use; it prefers those that are not callee-saved.
    pub allocatable: [&'static [PhysReg]; 2],
    pub callee_saved: &'static [PhysReg],
    pub stack_pointer: PhysReg,
    pub frame_pointer: PhysReg,
    pub stack_align: u64,
    /// The pseudo-instructions around a call. The first operand of each is the size of the stack arguments.
    pub call_frame_setup: Opcode,
    pub call_frame_destroy: Opcode,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    Reg(PhysReg),
    /// This many bytes from the first stack argument.
    Stack(u64),
}

/// One register's worth of a value, or all the bytes of a `byval` one.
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
    /// The type, number and bank of the pieces that a value travels in.
    fn split(&self, param: Param) -> (Type, usize, Bank) {
        let count = |piece: Type| param.ty.bits().div_ceil(piece.bits()) as usize;
        match param.ty {
            ty if ty.is_vector() => (self.vector, count(self.vector), Bank::Fpr),
            ty if param.float => (ty, 1, Bank::Fpr),
            ty if ty.is_pointer() => (ty, 1, Bank::Gpr),
            ty if ty.bits() <= 32 => (Type::S32, 1, Bank::Gpr),
            _ => (self.word, count(self.word), Bank::Gpr),
        }
    }

    fn assign<'a>(&self, params: impl Iterator<Item = &'a Param>, regs: [&[PhysReg]; 2]) -> Assignment {
        let mut out = Assignment::default();
        let slot = u64::from(self.word.bytes());
        for (value, &param) in (0..).zip(params) {
            let (ty, count, bank) = self.split(param);
            let mut on_stack = |size: u64, align: u64| {
                let offset = out.stack_size.next_multiple_of(align.max(slot));
                out.stack_size = offset + size.next_multiple_of(slot);
                Location::Stack(offset)
            };
            if let Role::ByVal { size, align } = param.role {
                out.pieces.push(Piece { value, ty, location: on_stack(size.into(), align.into()) });
                continue;
            }
            let (regs, used) = (regs[bank as usize], &mut out.used[bank as usize]);
            // A double word is never split between a register and the stack, and is aligned there.
            let pair = bank == Bank::Gpr && count == 2;
            let in_memory = pair && *used + count > regs.len();
            for index in 0..count {
                let size = u64::from(ty.bytes());
                let location = match regs.get(*used).filter(|_| !in_memory) {
                    Some(&reg) => {
                        *used += 1;
                        Location::Reg(reg)
                    }
                    None => on_stack(size, if pair && index == 0 { 2 * size } else { size }),
                };
                out.pieces.push(Piece { value, ty, location });
            }
        }
        out
    }

    /// Places parameters. `hidden` is the pointer for results that do not fit registers; it is value 0.
    pub fn assign_params(&self, signature: &Signature, hidden: Option<&Param>) -> Assignment {
        self.assign(hidden.into_iter().chain(&signature.params), self.arguments)
    }

    /// Places results, if they all fit registers.
    pub fn assign_results(&self, signature: &Signature) -> Option<Assignment> {
        Some(self.assign(signature.results.iter(), self.results)).filter(|results| results.stack_size == 0)
    }
}
