//! The notation for methods that differ only in their opcode, and the bodies that several subjects share.

use super::{FunctionBuilder, Value};
use crate::Type;
use mirlin_mir::Opcode;

/// A body and its signature, then a row for each method: its docs, its name and its opcode. Each calls the body with its
/// opcode and its arguments. The generator of the bindings reads this notation too.
macro_rules! operations {
    ($body:ident $params:tt -> $result:ty; $($(#[$doc:meta])* $name:ident $opcode:ident;)*) => {
        $(operations!(@method $(#[$doc])* $name $opcode $body $params $result);)*
    };
    (@method $(#[$doc:meta])* $name:ident $opcode:ident $body:ident ($($param:ident: $type:ty),*) $result:ty) => {
        $(#[$doc])*
        #[doc = ""]
        #[doc = concat!("It is `", stringify!($opcode), "` in MIR text.")]
        pub fn $name(&mut self, $($param: $type),*) -> $result {
            self.$body(mirlin_mir::op::$opcode, $($param),*)
        }
    };
}

impl FunctionBuilder {
    #[inline]
    pub(super) fn unary(&mut self, opcode: Opcode, a: Value) -> Value {
        let ty = self.type_of(a);
        self.convert(opcode, ty, a)
    }

    #[inline]
    pub(super) fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let inputs = [self.input(a), self.input(b)];
        self.value(opcode, ty, &inputs)
    }

    pub(super) fn ternary(&mut self, opcode: Opcode, a: Value, b: Value, c: Value) -> Value {
        let ty = self.type_of(a);
        let inputs = [self.input(a), self.input(b), self.input(c)];
        self.value(opcode, ty, &inputs)
    }

    #[inline]
    pub(super) fn convert(&mut self, opcode: Opcode, to: Type, a: Value) -> Value {
        let input = self.input(a);
        self.value(opcode, to, &[input])
    }

    /// An instruction that gives a pointer, and takes nothing.
    pub(super) fn pointer(&mut self, opcode: Opcode) -> Value {
        self.value(opcode, self.func.isa.pointer(), &[])
    }

    /// An instruction that has one input, and no result.
    pub(super) fn consume(&mut self, opcode: Opcode, a: Value) {
        let input = self.input(a);
        self.func.insert(self.at, opcode, &[input]);
    }
}
