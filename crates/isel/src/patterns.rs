//! Selection patterns as named rules. [`mod@mirlin_mir::rules`] has the notation for what they match.
//!
//! An action is a function that is called with the selector first, or some opcodes in brackets with their inputs:
//!
//! | Action | Emits |
//! |---|---|
//! | `[A](a, 1)` | That instruction. Its result is the generic one's, and a register is made ready as an input |
//! | `[A32, A64](a)` | The one for the width of the result |
//! | `[[A, B], [C, D]](a)` | The one for the width of the result, and then of the first input |
//! | `[A8, A16, A32, A64](a)` | The one for the width of a lane. [`NO`] stands for one that there is not |

use crate::Selector;
use crate::common::width;
use crate::lanes::{NO, lane_size};
use mirlin_mir::rules::Look;
use mirlin_mir::{Function, Inst, Opcode, Operand, PhysReg, Reg};
use smallvec::SmallVec;

impl Look for Selector<'_> {
    #[inline]
    fn code(&self) -> &Function {
        self.func
    }

    #[inline]
    fn definition(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.foldable(reg, opcode)
    }
}

/// The forms of an instruction.
pub trait Forms {
    /// The one for the instruction being selected.
    fn choose(self, s: &Selector<'_>, inst: Inst) -> Option<Opcode>;
}

impl Forms for [Opcode; 1] {
    #[inline]
    fn choose(self, _: &Selector<'_>, _: Inst) -> Option<Opcode> {
        Some(self[0])
    }
}

impl Forms for [Opcode; 2] {
    #[inline]
    fn choose(self, s: &Selector<'_>, _: Inst) -> Option<Opcode> {
        Some(self[width(s, s.result())])
    }
}

impl Forms for [[Opcode; 2]; 2] {
    #[inline]
    fn choose(self, s: &Selector<'_>, inst: Inst) -> Option<Opcode> {
        Some(self[width(s, s.result())][width(s, s.func.reg(inst, 1))])
    }
}

impl Forms for [Opcode; 4] {
    fn choose(self, s: &Selector<'_>, _: Inst) -> Option<Opcode> {
        Some(self[lane_size(s, s.result())?]).filter(|&form| form != NO)
    }
}

pub type Operands = SmallVec<[Operand; 8]>;

/// What an action may give an instruction.
pub trait Input {
    fn add_to(self, operands: &mut Operands, s: &mut Selector<'_>);
}

impl Input for Reg {
    #[inline]
    fn add_to(self, operands: &mut Operands, s: &mut Selector<'_>) {
        operands.push(s.input(self));
    }
}

impl<const N: usize> Input for [Operand; N] {
    #[inline]
    fn add_to(self, operands: &mut Operands, _: &mut Selector<'_>) {
        operands.extend_from_slice(&self);
    }
}

macro_rules! plain_inputs {
    ($($type:ty),*) => {$(
        impl Input for $type {
            #[inline]
            fn add_to(self, operands: &mut Operands, _: &mut Selector<'_>) {
                operands.push(self.into());
            }
        }
    )*};
}
plain_inputs!(Operand, PhysReg, i64);

/// Defines a function that selects an instruction by some rules, and a constant with their paths. It returns `None` if it
/// cannot. The function `swapped` says whether a commutative instruction is better with its inputs exchanged.
#[macro_export]
macro_rules! patterns {
    (
        $visible:vis fn $function:ident($s:ident, $inst:ident), as $names:ident $(, swapped: $swapped:path)?;
        $($name:ident: $($opcode:ident)|+ ($($inputs:tt)*) $(if $($(let $pattern:pat =)? $condition:expr),+)? => $head:tt $(:: $tail:ident)* ($($arg:expr),*);)*
    ) => {
        mirlin_mir::rules! {
            $visible fn $function($s: $crate::Selector<'_>, $inst) -> Option<()>, as $names
                $(, swapped: $s.func.is($inst, mirlin_mir::Traits::COMMUTES) && $swapped($s, $inst))?;
            $($name: $($opcode)|+ ($($inputs)*) $(if $($(let $pattern =)? $condition),+)? => $crate::patterns!(@act $s, $inst, $head $(:: $tail)* ($($arg),*));)*
        }
    };
    (@act $s:ident, $inst:ident, [$($forms:tt)*] ($($arg:expr),*)) => {{
        let opcode = $crate::patterns::Forms::choose([$($forms)*], $s, $inst)?;
        let mut operands = $crate::patterns::Operands::new();
        operands.extend($s.func.defs($inst).first().copied());
        $($crate::patterns::Input::add_to($arg, &mut operands, $s);)*
        $s.emit(opcode, &operands)
    }};
    (@act $s:ident, $inst:ident, $($function:ident)::+ ($($arg:expr),*)) => {
        $($function)::+($s $(, $arg)*)
    };
}
