//! The tree that the parser makes and the checker completes, and errors about a place in it.

use super::types::Type;
use mirlin::{FloatPredicate, IntPredicate};

/// How deeply blocks, expressions and structs may nest. It bounds every recursion in this compiler.
pub const MAX_NESTING: usize = 256;

/// The function that holds the statements of a REPL entry. No program can spell its name.
pub const ENTRY: &str = "pebble.entry";

/// A line and a column, each counted from 1. Columns count characters; 0 is a whole line.
#[derive(Clone, Copy)]
pub struct Pos {
    pub line: u32,
    pub column: u32,
}

pub struct Error(Pos, String);

pub type Result<T> = std::result::Result<T, Error>;

impl Pos {
    pub fn error(self, message: impl ToString) -> Error {
        Error(self, message.to_string())
    }

    pub fn check_nesting(self, depth: usize) -> Result<()> {
        require(depth <= MAX_NESTING, self, format_args!("nested more than {MAX_NESTING} deep"))
    }
}

pub fn require(holds: bool, pos: Pos, otherwise: impl ToString) -> Result<()> {
    if holds { Ok(()) } else { Err(pos.error(otherwise)) }
}

impl Error {
    pub fn in_file(self, file: impl std::fmt::Display) -> String {
        let Error(Pos { line, column }, message) = self;
        match column {
            0 => format!("{file}:{line}: {message}"),
            _ => format!("{file}:{line}:{column}: {message}"),
        }
    }
}

pub struct Name {
    pub text: String,
    pub pos: Pos,
}

/// A field or a parameter.
pub struct Binding {
    pub name: Name,
    pub type_name: Name,
}

/// A `struct` or an `object`.
pub struct Record {
    pub name: Name,
    pub fields: Vec<Binding>,
    pub is_object: bool,
}

#[derive(Default)]
pub struct Program {
    pub records: Vec<Record>,
    pub functions: Vec<Function>,
}

pub struct Function {
    pub name: Name,
    pub params: Vec<Binding>,
    pub variadic: bool,
    pub result: Option<Name>,
    /// An `extern` function has none.
    pub body: Option<Vec<Stmt>>,
}

pub struct Stmt {
    pub pos: Pos,
    pub kind: StmtKind,
}

pub enum StmtKind {
    Let { name: Name, type_name: Option<Name>, value: Expr },
    Assign { place: Expr, value: Expr },
    If { condition: Expr, yes: Vec<Stmt>, no: Vec<Stmt> },
    While { condition: Expr, body: Vec<Stmt> },
    Break,
    Continue,
    Return(Option<Expr>),
    Discard(Expr),
    // The expression that ends a REPL entry.
    Show(Expr),
}

pub struct Expr {
    pub pos: Pos,
    pub op: Op,
    pub operands: Vec<Expr>,
    /// The length of the longest path down through the operands.
    pub height: usize,
    /// Set by the checker.
    pub ty: Type,
}

pub enum Op {
    Int(i64),
    Float(f64),
    Bool(bool),
    Str(String),
    Nil,
    Negate,
    Not,
    Binary(Binary),
    Call(String),
    // The checker replaces these three, and the call of a type's name,
    Variable(String),
    Field(String),
    Cast(Name),
    // with these. A function's locals are numbered as they are declared, parameters first.
    Local(usize),
    Member { offset: u64 },
    Convert,
    Construct { layout: usize },
}

#[derive(Clone, Copy)]
pub enum Binary {
    Or,
    And,
    Compare(IntPredicate, FloatPredicate),
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}
