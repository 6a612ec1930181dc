//! What inline assembly asks of an architecture: where its operands may go, how they are written, and what its instructions are.

mod line;

pub use line::{Expression, Line, Scope};

use crate::Code;
use mirlin_mir::assembly::Dialect;
use mirlin_mir::{PhysReg, Result, Type};

/// Where a constraint lets an operand be.
#[derive(Clone, Copy)]
pub enum Allowed {
    /// Any of these, in order of preference.
    Registers(&'static [PhysReg]),
    Memory,
    /// A number that passes this test, as the signed value of its type, and with the bits of that.
    Number(fn(i64, u32) -> bool),
    Symbol,
}

/// An operand that has its place.
#[derive(Clone, Copy)]
pub enum Placed<'a> {
    /// With the bits of the value in it.
    Register(PhysReg, u32),
    /// At the address in a register.
    Memory(PhysReg),
    Number(i64),
    /// The text for a symbol or a label.
    Symbol(&'a str),
}

/// The ways in which assemblers differ before they come to an instruction.
pub struct Lexicon {
    /// What begins a comment, beside `//`, and beside `#` at the start of a statement.
    pub comment: &'static str,
    pub apple_comment: &'static str,
    /// The bytes of a `.word`.
    pub word: u8,
    /// Whether `.align` takes an exponent, and not a number of bytes.
    pub aligns_by_exponent: bool,
    /// The instructions that do nothing, from the longest.
    pub nops: &'static [&'static [u8]],
    pub has_intel_dialect: bool,
}

pub trait Syntax: Sync {
    fn lexicon(&self) -> &'static Lexicon;

    /// Encodes the instruction that is all of `line`. A fixup's symbol is one of the line's scope.
    fn assemble(&self, line: &mut Line<'_>, code: &mut Code) -> Result<()>;

    /// The register that a constraint or a directive names. `Ok(None)` is one that compiled code keeps nothing in.
    fn register(&self, name: &str) -> Result<Option<PhysReg>>;

    /// What a letter of a constraint allows a value of this type, beside the letters that all architectures have.
    fn allowed(&self, code: &str, ty: Type) -> Option<Allowed>;

    /// `None` if the modifier does not suit the operand.
    fn spell(&self, operand: Placed<'_>, modifier: &str, dialect: Dialect) -> Option<String>;

    /// Statements that leave 0 or 1 in a register, by a condition of the flags.
    fn read_flag(&self, condition: &str, to: PhysReg) -> String;

    /// Statements that put a small number in a register, with the flags as they are, and go to `label`.
    fn load_and_jump(&self, number: usize, to: PhysReg, label: &str) -> String;
}
