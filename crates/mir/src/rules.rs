//! The notation for named rules, which selection patterns and generic rewrites share, and a count of those that fire.
//!
//! A rule is `name: OPCODE(inputs) if conditions => action;`. The first that matches wins, and nothing is emitted before that.
//!
//! | An input | Matches |
//! |---|---|
//! | `a` | Any register, and names it |
//! | `-1` | That integer constant |
//! | `G_XOR(b, -1)` | The result of such an instruction, if the pass may look through it. `a @ G_XOR(..)` names it too |
//! | `value @ immediate` | What the function `immediate(context, register)` finds, which the pattern before `@` takes apart |
//! | `{ Operand::Imm(bits) }` | An operand that is no register, by a Rust pattern |
//! | `_`, `..` | Anything; anything more |
//!
//! Conditions are separated by commas. Each is an expression, or `let PATTERN = EXPRESSION`.

use crate::op::*;
use crate::{Function, Inst, Opcode, Reg};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

/// What a rule may ask of the pass that tries it.
pub trait Look {
    fn code(&self) -> &Function;

    /// The definition of `reg`, if it has this opcode and a rule may look through it.
    #[inline]
    fn definition(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.code().def_with(reg, opcode)
    }
}

/// A matcher for any integer constant of up to 64 bits.
#[inline]
pub fn constant(context: &impl Look, reg: Reg) -> Option<i64> {
    context.code().constant_value(reg)
}

/// The shift or mask, and its second input, that does what a multiplication or an unsigned division or remainder by
/// `number` does, if that is a power of two.
pub fn for_power_of_two(opcode: Opcode, number: u64) -> Option<(Opcode, i64)> {
    match opcode {
        _ if !number.is_power_of_two() => None,
        G_MUL => Some((G_SHL, number.ilog2().into())),
        G_UDIV => Some((G_LSHR, number.ilog2().into())),
        G_UREM => Some((G_AND, (number - 1) as i64)),
        _ => None,
    }
}

/// How often each rule has fired, by its path.
pub type Counts = BTreeMap<&'static str, u64>;

thread_local! {
    static IS_COUNTING: Cell<bool> = const { Cell::new(false) };
    static COUNTS: RefCell<Counts> = const { RefCell::new(Counts::new()) };
}

/// Counts the rules that fire on this thread during `work`.
pub fn count(work: impl FnOnce()) -> Counts {
    IS_COUNTING.set(true);
    work();
    IS_COUNTING.set(false);
    COUNTS.take()
}

#[doc(hidden)]
#[inline]
pub fn note(rule: &'static str) {
    #[cold]
    fn add(rule: &'static str) {
        COUNTS.with_borrow_mut(|counts| *counts.entry(rule).or_default() += 1);
    }
    if IS_COUNTING.get() {
        add(rule);
    }
}

/// Defines a function that tries some rules on an instruction, and a constant with their paths. `swapped` says whether to
/// exchange the two inputs first. An action gives the function's result; where no rule matches, that is `None`.
#[macro_export]
macro_rules! rules {
    (
        $(#[$doc:meta])* $visible:vis fn $function:ident($context:ident: $type:ty, $inst:ident) -> $result:ty, as $names:ident $(, swapped: $swapped:expr)?;
        $($name:ident: $($opcode:ident)|+ ($($inputs:tt)*) $(if $($(let $pattern:pat =)? $condition:expr),+)? => $action:expr;)*
    ) => {
        pub const $names: &[&str] = &[$(concat!(module_path!(), "::", stringify!($name))),*];

        $(#[$doc])*
        #[inline]
        $visible fn $function($context: &mut $type, $inst: $crate::Inst) -> $result {
            let opcode = $crate::rules::Look::code($context).opcode($inst);
            let swap = usize::from(false $(|| $swapped)?);
            $('rule: {
                if !matches!(opcode, $($opcode)|+) {
                    break 'rule;
                }
                $crate::match_inputs!('rule, $context, $inst, swap, 0; $($inputs)*);
                $($($crate::match_inputs!(@condition 'rule, $(let $pattern =)? $condition);)+)?
                $crate::rules::note(concat!(module_path!(), "::", stringify!($name)));
                return $action.into();
            })*
            None
        }
    };
}

/// Binds the inputs of `$inst` from `$index` on, or leaves the block `$rule`.
#[doc(hidden)]
#[macro_export]
macro_rules! match_inputs {
    (@condition $rule:lifetime, let $pattern:pat = $value:expr) => { let $pattern = $value else { break $rule }; };
    (@condition $rule:lifetime, $condition:expr) => { let true = $condition else { break $rule }; };
    (@operand $context:ident, $inst:ident, $swap:expr, $index:expr) => {
        $crate::rules::Look::code($context).inputs($inst)[$index ^ $swap]
    };
    ($rule:lifetime, $context:ident, $inst:ident, $swap:expr, $index:expr; $(..)?) => {};
    ($rule:lifetime, $context:ident, $inst:ident, $swap:expr, $index:expr; _ $(, $($rest:tt)*)?) => {
        $crate::match_inputs!($rule, $context, $inst, $swap, ($index + 1); $($($rest)*)?);
    };
    ($rule:lifetime, $context:ident, $inst:ident, $swap:expr, $index:expr; { $operand:pat } $(, $($rest:tt)*)?) => {
        #[allow(irrefutable_let_patterns)]
        let $operand = $crate::match_inputs!(@operand $context, $inst, $swap, $index) else { break $rule };
        $crate::match_inputs!($rule, $context, $inst, $swap, ($index + 1); $($($rest)*)?);
    };
    ($rule:lifetime, $context:ident, $inst:ident, $swap:expr, $index:expr; $name:ident $(, $($rest:tt)*)?) => {
        let Some($name) = $crate::match_inputs!(@operand $context, $inst, $swap, $index).reg() else { break $rule };
        $crate::match_inputs!($rule, $context, $inst, $swap, ($index + 1); $($($rest)*)?);
    };
    ($rule:lifetime, $context:ident, $inst:ident, $swap:expr, $index:expr; $name:ident @ $opcode:ident($($inner:tt)*) $(, $($rest:tt)*)?) => {
        $crate::match_inputs!($rule, $context, $inst, $swap, $index; $name);
        let Some(_inner) = $crate::rules::Look::definition($context, $name, $opcode) else { break $rule };
        $crate::match_inputs!($rule, $context, _inner, 0, 0; $($inner)*);
        $crate::match_inputs!($rule, $context, $inst, $swap, ($index + 1); $($($rest)*)?);
    };
    ($rule:lifetime, $context:ident, $inst:ident, $swap:expr, $index:expr; $opcode:ident($($inner:tt)*) $(, $($rest:tt)*)?) => {
        $crate::match_inputs!($rule, $context, $inst, $swap, $index; reg @ $opcode($($inner)*) $(, $($rest)*)?);
    };
    ($rule:lifetime, $context:ident, $inst:ident, $swap:expr, $index:expr; $found:tt @ $matcher:path $(, $($rest:tt)*)?) => {
        $crate::match_inputs!($rule, $context, $inst, $swap, $index; reg);
        let Some($found) = $matcher($context, reg) else { break $rule };
        $crate::match_inputs!($rule, $context, $inst, $swap, ($index + 1); $($($rest)*)?);
    };
    ($rule:lifetime, $context:ident, $inst:ident, $swap:expr, $index:expr; $number:literal $(, $($rest:tt)*)?) => {
        $crate::match_inputs!($rule, $context, $inst, $swap, $index; $number @ $crate::rules::constant $(, $($rest)*)?);
    };
}
