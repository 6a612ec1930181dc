//! Calling conventions: where parameters and results go. None of this needs a function or a pass.
//!
//! | File | Job |
//! |---|---|
//! | `units` | Cutting values into the pieces that registers carry, and giving those their places |
//! | `aggregates` | C's structs, unions and arrays as plain parameters |
//! | `soft` | Any convention, with floats in integer registers |
//! | `variants` | `preserve_most`, `preserve_none` and Microsoft's |

mod aggregates;
mod soft;
mod units;
mod variants;

pub use aggregates::{Classified, Passing};
pub use soft::Soft;
pub use units::{Group, Lanes, Placer, Split, Unit, units};
pub use variants::Variant;

use mirlin_mir::{Aggregate, Bank, Features, Function, Opcode, Param, PhysReg, Signature, Type, Units};
use smallvec::SmallVec;

/// The rules by which one convention places values.
pub trait CallingConvention: Sync {
    /// What becomes of the lanes of a vector.
    fn lanes(&self, vector: Param) -> Lanes;

    /// The pieces that the bits of a value travel in.
    fn split(&self, param: Param) -> Split;

    /// The same for one lane of a vector whose lanes travel apart.
    fn split_lane(&self, lane: Param) -> Split;

    /// Whether the pieces of an argument in C's convention travel [by reference](Piece::by_reference).
    fn is_by_reference(&self, _: Param) -> bool {
        false
    }

    /// Places parameters after those of `start`.
    fn place_params(&self, params: Params<'_>, start: Assignment) -> Assignment;

    /// Places results, if they all fit registers.
    fn place_results(&self, signature: &Signature) -> Option<Assignment>;

    /// How a struct, union or array travels while there are registers to spare, or else.
    fn pass_aggregate(&self, whole: Aggregate, has_registers: bool) -> Passing;

    /// How an aggregate is returned. One that is not in pieces goes to a place that the caller gives.
    fn return_aggregate(&self, whole: Aggregate) -> Passing {
        self.pass_aggregate(whole, true)
    }

    /// Plain arguments that take the places that the extra argument `param` does, and of which none is ever divided
    /// between saved registers and the stack.
    fn indivisible_parts(&self, param: Param) -> SmallVec<[Param; 4]>;

    /// The fields of a new `va_list`, given the registers of each bank that the named parameters take.
    fn va_list(&self, used: [usize; 2]) -> Vec<ListField>;
}

/// One field of a new `va_list`.
#[derive(Clone, Copy)]
pub enum ListField {
    Number(i32),
    /// An address among the saved registers. All the integer argument registers have a place, and then all the float ones.
    Saved(i64),
    /// The address of the first extra argument on the stack.
    OnStack,
}

/// A target's calling convention and use of registers. Arrays of two are indexed by [`Bank`].
pub struct Abi {
    pub convention: &'static dyn CallingConvention,
    /// What takes its place where some features are chosen. The first that fits does.
    pub successors: &'static [(Features, &'static Abi)],
    /// The conventions that a signature can name, beyond those that every target has.
    pub variants: &'static [Variant],
    pub word: Type,
    /// The type of a whole float register.
    pub vector: Type,
    pub arguments: [&'static [PhysReg]; 2],
    /// Where the address for a result in memory is passed, if not as an ordinary argument.
    pub struct_argument: Option<PhysReg>,
    /// Where a function returns the address of a result in memory, if it must.
    pub struct_return: Option<PhysReg>,
    pub variadics: Variadics,
    /// What the allocator may use; it prefers those that are not callee-saved.
    pub allocatable: [&'static [PhysReg]; 2],
    pub callee_saved: &'static [PhysReg],
    /// They are saved in groups of so many, whole or not at all.
    pub saved_together: usize,
    pub stack_pointer: PhysReg,
    pub frame_pointer: PhysReg,
    /// The callee-saved register that a runtime may reserve.
    pub context: PhysReg,
    /// Holds the address of an indirect tail call. No epilogue touches it, and it carries no argument.
    pub tail_call: PhysReg,
    /// Where the unwinder leaves an exception and its selector.
    pub exception: [PhysReg; 2],
    /// The register that holds the return address, and the distance from the stack pointer to the canonical
    /// frame address on entry. If that is not zero, the return address is on top of the stack.
    pub return_address: PhysReg,
    pub entry_frame_size: i32,
    /// Whether signal handlers spare what an epilogue has just popped.
    pub has_red_zone: bool,
    /// The frame pointer points to the caller's frame pointer and the return address.
    pub frame_records: bool,
    /// Each function that calls, or saves a register, has such a record. The frame pointer is never allocated.
    pub keeps_records: bool,
    /// How far below the frame pointer of a function that calls `setjmp` the address lies that the unwinder knows its frame by.
    pub established_below: i64,
    pub stack_align: u64,
    /// The most that a caller aligns an argument that is copied to the stack.
    pub max_argument_align: u64,
    /// The room that a caller leaves on the stack for the arguments that travel in registers.
    pub home_area: u64,
    /// The pseudo-instructions around a call. The first operand of each is the size of the stack arguments. The second
    /// of the last is how much of that the callee has popped.
    pub call_frame_setup: Opcode,
    pub call_frame_destroy: Opcode,
}

/// Where a variadic function keeps the registers that carry its extra arguments.
#[derive(Clone, Copy)]
pub enum Variadics {
    /// They are all integer registers, and go to the home area. A `va_list` is a pointer to the next argument.
    HomeArea,
    /// None does. A `va_list` is such a pointer too.
    OnStack,
    /// They go to a register save area in the callee's frame, and a `va_list` has a place in each bank.
    SaveArea {
        banks: [SavedBank; 2],
        /// A value that is aligned to 16 bytes starts at an even register, and once one has gone on the stack no later one
        /// gets a register of its bank.
        is_in_order: bool,
    },
}

/// Where a `va_list` keeps its place among the saved argument registers of one bank.
#[derive(Clone, Copy)]
pub struct SavedBank {
    /// The fields that hold an address, and the next register's 32-bit offset from it.
    pub base: u64,
    pub offset: u64,
    /// The offset after the last register.
    pub end: i64,
}

/// The parameters of a function or a call.
#[derive(Clone, Copy)]
pub struct Params<'a> {
    /// The pointer for results that do not fit registers. It is value 0.
    pub hidden: Option<&'a Param>,
    pub listed: &'a [Param],
    /// For a variadic call: the number of values that are not extra arguments.
    pub fixed: Option<u32>,
    /// They are for the tail convention, in which nothing may point into the caller's frame.
    pub is_tail: bool,
}

impl<'a> Params<'a> {
    pub fn iter(self) -> impl Iterator<Item = &'a Param> {
        self.hidden.into_iter().chain(self.listed)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    Reg(PhysReg),
    /// This many bytes from the first stack argument.
    Stack(u64),
    /// On the processor's stack of float registers, below the results before it.
    FloatStack,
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
    /// The caller makes a copy, and the location has the address of that.
    pub by_reference: bool,
}

/// Where a list of values goes.
#[derive(Default)]
pub struct Assignment {
    pub pieces: SmallVec<[Piece; 8]>,
    /// The registers used of each bank.
    pub used: [usize; 2],
    pub stack_size: u64,
    /// A bit for each float argument register whose value also goes in the integer one of the same index.
    pub mirrored: u8,
}

impl Assignment {
    pub fn uses_float_stack(&self) -> bool {
        self.pieces.iter().any(|piece| piece.location == Location::FloatStack)
    }

    /// Gives a result the next of `regs`, if enough are left.
    pub fn take_registers(&mut self, unit: Unit, regs: &[PhysReg]) -> bool {
        let used = &mut self.used[unit.bank as usize];
        let Some(taken) = regs.get(*used..*used + unit.count) else { return false };
        *used += unit.count;
        self.pieces.extend(taken.iter().map(|&reg| unit.piece_at(unit.piece, Location::Reg(reg))));
        true
    }
}

impl Abi {
    #[inline]
    pub fn lanes(&self, param: Param) -> Lanes {
        if param.ty.is_vector() { self.convention.lanes(param) } else { Lanes::Packed }
    }

    /// Places parameters. `hidden` is the pointer for results that do not fit registers; it is value 0.
    pub fn assign_params(&self, signature: &Signature, hidden: Option<&Param>) -> Assignment {
        let fixed = signature.fixed_params.map(|fixed| fixed + u32::from(hidden.is_some()));
        let params = Params { hidden, listed: &signature.params, fixed, is_tail: signature.is_tail() };
        match self.variant(signature) {
            Some(variant) if !variant.arguments[0].is_empty() => variant.place_params(self, params),
            _ => self.convention.place_params(params, Assignment::default()),
        }
    }

    /// The registers that the front end keeps for itself.
    #[inline]
    pub fn reserved(&self, func: &Function) -> Units {
        let context = func.isa.units(func.frame.reserves_context.then_some(self.context).as_slice());
        if func.frame.features.added.restrictions() == Features::BASELINE {
            return context;
        }
        let regs =
            func.isa.regs.iter().filter(|reg| reg.class == func.isa.class_for(Bank::Gpr, self.word.bits()));
        let fixed =
            regs.filter(|reg| func.is_restricted_to(Features::fixed_register(u32::from(reg.number) % 32)));
        fixed.fold(context, |units, reg| units | reg.units)
    }

    /// Places results, if they all fit registers.
    pub fn assign_results(&self, signature: &Signature) -> Option<Assignment> {
        self.convention.place_results(signature)
    }

    /// The integer and the float register of each argument that is [mirrored](Assignment::mirrored).
    pub fn mirrors(&self, assignment: &Assignment) -> impl Iterator<Item = [PhysReg; 2]> + use<> {
        let (mirrored, arguments) = (assignment.mirrored, self.arguments);
        let indices =
            (0..u8::BITS - mirrored.leading_zeros()).filter(move |index| mirrored >> index & 1 == 1);
        indices.map(move |index| arguments.map(|bank| bank[index as usize]))
    }

    /// For a variadic call: the number of float registers that carry arguments, if the callee may want to know.
    #[inline]
    pub fn variadic_floats(&self, signature: &Signature, assignment: &Assignment) -> Option<usize> {
        let is_wanted = signature.is_variadic() && matches!(self.variadics, Variadics::SaveArea { .. });
        is_wanted.then_some(assignment.used[Bank::Fpr as usize])
    }

    /// The argument registers that the named parameters leave, with their types and places, and the size of the area.
    pub fn unnamed_registers(&self, used: [usize; 2]) -> (Vec<(PhysReg, Type, u64)>, u64) {
        let mut unnamed = Vec::new();
        let mut size = 0;
        let banks = [self.word, self.vector].into_iter().zip(self.arguments).zip(used);
        let count = match self.variadics {
            Variadics::OnStack => 0,
            Variadics::HomeArea => 1,
            Variadics::SaveArea { .. } => 2,
        };
        for ((ty, regs), named) in banks.take(count) {
            let offsets = (size..).step_by(ty.bytes() as usize);
            unnamed.extend(regs.iter().zip(offsets).skip(named).map(|(&reg, offset)| (reg, ty, offset)));
            size += u64::from(ty.bytes()) * regs.len() as u64;
        }
        (unnamed, size)
    }

    /// The size and alignment of one argument, made of `params`, when no register is left for it.
    pub fn stack_footprint(&self, params: &[Param]) -> (u64, u64) {
        // From one word past a round offset, the padding shows the alignment.
        let stack_size = self.home_area + u64::from(self.word.bytes());
        let start = Assignment { used: self.arguments.map(<[_]>::len), stack_size, ..Assignment::default() };
        let placed = self
            .convention
            .place_params(Params { hidden: None, listed: params, fixed: Some(0), is_tail: false }, start);
        let offset = match placed.pieces.first() {
            Some(&Piece { location: Location::Stack(offset), .. }) => offset,
            _ => stack_size,
        };
        (placed.stack_size - offset, offset - self.home_area)
    }
}
