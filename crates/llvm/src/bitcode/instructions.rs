//! An instruction as it is kept between its record and its translation.

use super::codes::function as code;
use super::stream::Span;
use super::types::TypeId;
use super::values::ValueId;

#[derive(Clone, Copy)]
pub struct Instruction {
    pub op: Op,
    /// That of the result.
    pub ty: TypeId,
    /// The number that the result has in the text.
    pub number: u32,
    /// One more than its index in the function's locations, or zero.
    pub location: u32,
    /// Such as `nsw` or `fast`, by bit.
    pub flags: u8,
}

/// How memory is accessed. The numbers are those of the record.
#[derive(Clone, Copy)]
pub struct Access {
    /// One more than its logarithm, or zero.
    pub align: u8,
    pub is_volatile: bool,
    /// Zero if it is not atomic.
    pub ordering: u8,
    pub scope: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CallKind {
    Plain,
    Tail,
    MustTail,
    NoTail,
    Invoke,
    Branching,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub kind: CallKind,
    pub convention: u16,
    pub attributes: u32,
    pub ty: TypeId,
    /// How many of the operands are blocks. The callee and the arguments follow those.
    pub targets: u32,
    pub operands: Span,
}

/// A block is its index, and a list is a run of the function's operands.
#[derive(Clone, Copy)]
pub enum Op {
    Binary {
        operator: u8,
        a: ValueId,
        b: ValueId,
    },
    Cast {
        operator: u8,
        value: ValueId,
    },
    Compare {
        predicate: u8,
        a: ValueId,
        b: ValueId,
    },
    Select {
        condition: ValueId,
        yes: ValueId,
        no: ValueId,
    },
    /// One that is only a keyword and a list of values, by its code.
    Listed {
        code: u8,
        values: Span,
    },
    ExtractValue {
        whole: ValueId,
        indices: Span,
    },
    InsertValue {
        whole: ValueId,
        member: ValueId,
        indices: Span,
    },
    /// Pairs of a value and a block.
    Phi {
        inputs: Span,
    },
    Alloca {
        element: TypeId,
        count: ValueId,
        align: u8,
        marks: u8,
        space: u32,
    },
    Gep {
        element: TypeId,
        base: ValueId,
        indices: Span,
    },
    Load {
        address: ValueId,
        access: Access,
    },
    Store {
        value: ValueId,
        address: ValueId,
        access: Access,
    },
    Fence {
        access: Access,
    },
    Update {
        operator: u8,
        address: ValueId,
        value: ValueId,
        access: Access,
    },
    Exchange {
        address: ValueId,
        expected: ValueId,
        new: ValueId,
        access: Access,
        failure: u8,
        is_weak: bool,
    },
    Call(Call),
    NextArgument {
        list: ValueId,
    },
    /// Pairs of a value and whether it is a filter.
    LandingPad {
        is_cleanup: bool,
        clauses: Span,
    },
    Return {
        value: Option<ValueId>,
    },
    Jump {
        target: u32,
    },
    Branch {
        condition: ValueId,
        yes: u32,
        no: u32,
    },
    /// Pairs of a value and a block.
    Switch {
        value: ValueId,
        default: u32,
        cases: Span,
    },
    IndirectBranch {
        address: ValueId,
        targets: Span,
    },
}

impl Op {
    #[inline(always)]
    pub fn is_terminator(&self) -> bool {
        match *self {
            Op::Return { .. } | Op::Jump { .. } | Op::Branch { .. } | Op::Switch { .. } => true,
            Op::IndirectBranch { .. } => true,
            Op::Call(call) => matches!(call.kind, CallKind::Invoke | CallKind::Branching),
            Op::Listed { code, .. } => matches!(
                code.into(),
                code::UNREACHABLE
                    | code::RESUME
                    | code::CLEANUP_RETURN
                    | code::CATCH_RETURN
                    | code::CATCH_SWITCH
            ),
            _ => false,
        }
    }
}
