//! What is known of each value.

use cranelift_entity::packed_option::PackedOption;
use mirlin_mir::{Bank, EntityRef, Inst, Reg, StackSlot, SymbolRef};
use mirlin_target::assembler::Register;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// How a use gets a value.
#[derive(Clone, Copy, Default)]
pub(crate) enum Source {
    /// From the register or the slot that it was put in.
    #[default]
    Computed,
    // Each use makes these three again. A constant is sign-extended from its type's width.
    Constant(i64),
    Object(StackSlot, i32),
    Symbol(SymbolRef),
    /// Its one use loads it from this place in the frame.
    Loaded(StackSlot, i32),
    /// Its one use does the work of its definition. If it has no use, nothing does.
    Folded {
        /// For an address: the additions that it stands for, and whether one of them is of a variable.
        steps: u8,
        has_index: bool,
    },
}

/// Where a computed value is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Place {
    Register(Register),
    Slot(StackSlot),
}

impl Place {
    #[inline]
    pub fn index(self) -> usize {
        match self {
            Place::Register(register) => register.index(),
            Place::Slot(slot) => Register::COUNT + slot.index(),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Value {
    pub source: Source,
    /// The uses that are still to come. A loop that the value must outlast counts as one.
    pub uses: u32,
    /// The last instruction that uses it.
    pub user: PackedOption<Inst>,
    /// The positions of its definition, of the last block in which it is live, and of the end of such a loop.
    pub start: u32,
    pub end: u32,
    pub loop_end: u32,
    /// The stretch of code between two effects in which it is defined, and whether its last use is in that too.
    pub epoch: u32,
    pub is_near: bool,
    /// A use takes it as a float.
    pub is_float: bool,
    /// The register that a call wants it in.
    pub hint: Option<Register>,

    pub register: Option<Register>,
    /// Once it has a slot, that holds it on every path that goes on to a use.
    pub slot: PackedOption<StackSlot>,
    /// Its register and its slot have zeros above it.
    pub is_zero_extended: bool,
}

impl Value {
    #[inline]
    pub fn bank(&self) -> Bank {
        if self.is_float { Bank::Fpr } else { Bank::Gpr }
    }

    #[inline]
    pub fn is_computed(&self) -> bool {
        matches!(self.source, Source::Computed)
    }

    /// The best place to read a computed value from.
    #[inline]
    pub fn place(&self) -> Place {
        match self.register {
            Some(register) => Place::Register(register),
            None => Place::Slot(self.slot.expect("a live value is in a register or a slot")),
        }
    }
}

/// The second walk borrows the slice, which is one step nearer than the vector.
#[derive(Default)]
pub(crate) struct Values<S = Vec<Value>>(S);

impl Values {
    pub fn reset(&mut self, count: usize) {
        if count > self.0.capacity() {
            // To grow it would copy what is no longer needed.
            self.0 = Vec::new();
            self.0.reserve(count + count / 2);
        }
        self.0.clear();
        self.0.resize(count, Value::default());
    }

    pub fn borrowed(&mut self) -> Values<&mut [Value]> {
        Values(&mut self.0)
    }
}

impl<S: Deref<Target = [Value]>> Index<Reg> for Values<S> {
    type Output = Value;

    #[inline(always)]
    fn index(&self, reg: Reg) -> &Value {
        &self.0[reg.index()]
    }
}

impl<S: DerefMut<Target = [Value]>> IndexMut<Reg> for Values<S> {
    #[inline(always)]
    fn index_mut(&mut self, reg: Reg) -> &mut Value {
        &mut self.0[reg.index()]
    }
}
