//! Where each kind of record of debug information has its fields.

use crate::bitcode::codes::metadata::*;
use mirlin_mir::debug::Key::{self, *};
use mirlin_mir::debug::Kind;

/// What a field holds.
#[derive(Clone, Copy)]
pub enum Holds {
    Number,
    /// A string, a constant or a node, or else nothing.
    Metadata,
    /// A number, or since LLVM 21 metadata, if the record's first field has this bit.
    Bits(u64),
    /// That of an enumerator: a width, and two fields on, its words.
    Integer,
    /// Whether the field has this bit.
    Truth(u64),
    DwarfTag,
    DwarfEncoding,
    DwarfLanguage,
    NodeFlags,
    SubprogramFlags,
}

use Holds::*;

pub struct Layout {
    /// `List` for a kind that MIR has no use for.
    pub kind: Kind,
    /// The fields that may name nodes, in the order in which LLVM numbers those.
    pub children: &'static [usize],
    /// The fields that MIR keeps, in the order of the text.
    pub fields: &'static [(Key, usize, Holds)],
}

#[rustfmt::skip]
pub fn layout(code: u64) -> Layout {
    let kept = |kind, children, fields| Layout { kind, children, fields };
    let unused = |children| Layout { kind: Kind::List, children, fields: &[] };
    match code {
        SUBRANGE => kept(Kind::Subrange, &[1, 2, 3, 4], &[(Count, 1, Metadata), (LowerBound, 2, Metadata)]),
        ENUMERATOR => kept(Kind::Enumerator, &[], &[(Name, 2, Metadata), (Value, 1, Integer)]),
        BASIC_TYPE => kept(Kind::BasicType, &[], &[
            (Tag, 1, DwarfTag), (Name, 2, Metadata), (Size, 3, Bits(2)), (Encoding, 5, DwarfEncoding), (Flags, 6, NodeFlags),
        ]),
        FILE => kept(Kind::File, &[], &[(Filename, 1, Metadata), (Directory, 2, Metadata)]),
        DERIVED_TYPE => kept(Kind::DerivedType, &[3, 5, 6, 11, 13], &[
            (Tag, 1, DwarfTag), (Name, 2, Metadata), (Scope, 5, Metadata), (File, 3, Metadata), (Line, 4, Number),
            (BaseType, 6, Metadata), (Size, 7, Bits(2)), (Offset, 9, Bits(2)), (Flags, 10, NodeFlags), (ExtraData, 11, Metadata),
        ]),
        COMPOSITE_TYPE => kept(Kind::CompositeType, &[3, 5, 6, 11, 13, 14, 16, 17, 18, 19, 20, 21, 23, 25], &[
            (Tag, 1, DwarfTag), (Name, 2, Metadata), (Scope, 5, Metadata), (File, 3, Metadata), (Line, 4, Number),
            (BaseType, 6, Metadata), (Size, 7, Bits(4)), (Offset, 9, Bits(4)), (Flags, 10, NodeFlags), (Elements, 11, Metadata),
            (Discriminator, 16, Metadata),
        ]),
        SUBROUTINE_TYPE => kept(Kind::FunctionType, &[2], &[(Flags, 1, NodeFlags), (Types, 2, Metadata)]),
        COMPILE_UNIT => kept(Kind::Unit, &[2, 9, 10, 12, 13, 15], &[
            (Language, 1, DwarfLanguage), (File, 2, Metadata), (Producer, 3, Metadata), (Enums, 9, Metadata),
            (RetainedTypes, 10, Metadata), (Globals, 12, Metadata),
        ]),
        SUBPROGRAM => kept(Kind::Subprogram, &[4, 1, 6, 12, 14, 15, 8, 13, 17, 18], &[
            (Name, 2, Metadata), (LinkageName, 3, Metadata), (Scope, 1, Metadata), (File, 4, Metadata), (Line, 5, Number),
            (Type, 6, Metadata), (ScopeLine, 7, Number), (Flags, 11, NodeFlags), (SpFlags, 9, SubprogramFlags),
            (Declaration, 14, Metadata),
        ]),
        LEXICAL_BLOCK => kept(Kind::Block, &[2, 1], &[
            (Scope, 1, Metadata), (File, 2, Metadata), (Line, 3, Number), (Column, 4, Number),
        ]),
        LEXICAL_BLOCK_FILE => kept(Kind::BlockInFile, &[2, 1], &[
            (Scope, 1, Metadata), (File, 2, Metadata), (Discriminator, 3, Number),
        ]),
        NAMESPACE => kept(Kind::Namespace, &[1], &[(Name, 2, Metadata), (Scope, 1, Metadata), (ExportSymbols, 0, Truth(2))]),
        GLOBAL_VARIABLE => kept(Kind::Global, &[1, 4, 6, 9, 10, 12], &[
            (Name, 2, Metadata), (LinkageName, 3, Metadata), (Scope, 1, Metadata), (File, 4, Metadata), (Line, 5, Number),
            (Type, 6, Metadata), (IsLocal, 7, Truth(1)), (Declaration, 9, Metadata),
        ]),
        LOCAL_VARIABLE => kept(Kind::Local, &[1, 3, 5, 9], &[
            (Name, 2, Metadata), (Arg, 6, Number), (Scope, 1, Metadata), (File, 3, Metadata), (Line, 4, Number),
            (Type, 5, Metadata), (Flags, 7, NodeFlags),
        ]),
        GLOBAL_EXPRESSION => kept(Kind::GlobalExpression, &[1], &[(Var, 1, Metadata), (Expr, 2, Metadata)]),
        TEMPLATE_TYPE => unused(&[2]),
        TEMPLATE_VALUE => unused(&[3, 5]),
        OBJC_PROPERTY => unused(&[2, 7]),
        IMPORTED_ENTITY => unused(&[2, 3, 6, 7]),
        MODULE => unused(&[1, 2]),
        MACRO_FILE => unused(&[3, 4]),
        LABEL => unused(&[1, 3]),
        STRING_TYPE => unused(&[3]),
        COMMON_BLOCK => unused(&[1, 2, 4]),
        GENERIC_SUBRANGE => unused(&[1, 2, 3, 4]),
        SUBRANGE_TYPE => unused(&[2, 4, 8, 9, 10, 11, 12]),
        _ => unused(&[]),
    }
}

/// Each flag's mask, the bits that it has there, and its name. A flag takes its bits from those after it.
pub type Flags = &'static [(u64, u64, &'static str)];

const fn bit(index: u32, name: &'static str) -> (u64, u64, &'static str) {
    (1 << index, 1 << index, name)
}

#[rustfmt::skip]
pub const NODE_FLAGS: Flags = &[
    (3, 1, "DIFlagPrivate"), (3, 2, "DIFlagProtected"), (3, 3, "DIFlagPublic"),
    (3 << 16, 1 << 16, "DIFlagSingleInheritance"), (3 << 16, 2 << 16, "DIFlagMultipleInheritance"),
    (3 << 16, 3 << 16, "DIFlagVirtualInheritance"), (0x24, 0x24, "DIFlagIndirectVirtualBase"),
    bit(2, "DIFlagFwdDecl"), bit(3, "DIFlagAppleBlock"), bit(5, "DIFlagVirtual"), bit(6, "DIFlagArtificial"),
    bit(7, "DIFlagExplicit"), bit(8, "DIFlagPrototyped"), bit(9, "DIFlagObjcClassComplete"), bit(10, "DIFlagObjectPointer"),
    bit(11, "DIFlagVector"), bit(12, "DIFlagStaticMember"), bit(13, "DIFlagLValueReference"),
    bit(14, "DIFlagRValueReference"), bit(15, "DIFlagExportSymbols"), bit(18, "DIFlagIntroducedVirtual"),
    bit(19, "DIFlagBitField"), bit(20, "DIFlagNoReturn"), bit(22, "DIFlagTypePassByValue"),
    bit(23, "DIFlagTypePassByReference"), bit(24, "DIFlagEnumClass"), bit(25, "DIFlagThunk"), bit(26, "DIFlagNonTrivial"),
    bit(27, "DIFlagBigEndian"), bit(28, "DIFlagLittleEndian"), bit(29, "DIFlagAllCallsDescribed"),
    bit(30, "DIFlagNameIsSimplified"),
];

#[rustfmt::skip]
pub const SUBPROGRAM_FLAGS: Flags = &[
    bit(0, "DISPFlagVirtual"), bit(1, "DISPFlagPureVirtual"), bit(2, "DISPFlagLocalToUnit"), bit(3, "DISPFlagDefinition"),
    bit(4, "DISPFlagOptimized"), bit(5, "DISPFlagPure"), bit(6, "DISPFlagElemental"), bit(7, "DISPFlagRecursive"),
    bit(8, "DISPFlagMainSubprogram"), bit(9, "DISPFlagDeleted"), bit(11, "DISPFlagObjCDirect"),
];
