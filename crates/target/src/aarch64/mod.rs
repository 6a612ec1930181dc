//! Little-endian AArch64 (Armv8.0), under AAPCS64.
//!
//! x16 and x17 are never allocated: they serve stubs, atomic loops and offsets that are out of range.

mod asm;
mod encode;
mod encoding;
mod frame;
pub mod immediates;
pub mod insts;
mod machine;
pub mod memory;
pub mod regs;

use crate::{Abi, Aggregates, Arch, Elf, Flavor, SavedBank, Target};
use mirlin_mir::{Isa, Operand, PhysReg, RegMaskDesc, Type, VaList};
use object::elf;
use regs::*;

/// A condition code, numbered as in the encoding. Flipping the lowest bit negates it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Condition {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Operand {
        Operand::Imm(condition as i64)
    }
}

/// The ways to refer to a symbol, in the order of `Isa::symbol_flags`. Each page is followed by the offset in it.
pub mod flag {
    pub const NONE: u8 = 0;
    pub const PAGE: u8 = 1;
    pub const GOT_PAGE: u8 = 3;
    pub const TLS_PAGE: u8 = 5;
}

// An extended register's operand is one of these, plus a shift of up to 4.
pub const UXTW: i64 = 2 << 3;
pub const UXTX: i64 = 3 << 3;
pub const SXTW: i64 = 6 << 3;

/// The number of the system register that holds the thread pointer.
pub const TPIDR_EL0: i64 = 0xde82;

const CALLEE_SAVED: &[PhysReg] =
    &[FP, LR, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28, D8, D9, D10, D11, D12, D13, D14, D15];

#[rustfmt::skip]
const ALLOCATABLE: &[PhysReg] = &[
    X0, X1, X2, X3, X4, X5, X6, X7, X8, X9, X10, X11, X12, X13, X14, X15, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28,
];

pub static ISA: Isa = Isa {
    triple: "aarch64-linux-gnu",
    pointer_bits: 64,
    big_endian: false,
    max_int_align: 16,
    max_vector_align: 16,
    strict_alignment: false,
    float_pairs: false,
    branch_clobbers: &[],
    insts: insts::DESCS,
    address: &[],
    regs: REGS,
    classes: CLASSES,
    sub_regs: SUB_REGS,
    reg_masks: &[
        RegMaskDesc { name: "csr_aarch64_aapcs", preserved: CALLEE_SAVED },
        // This one also promises that x0 is preserved, which is safe to forget.
        RegMaskDesc { name: "csr_aarch64_aapcs_thisreturn", preserved: CALLEE_SAVED },
    ],
    bank_names: ["gpr", "fpr"],
    symbol_flags: &[
        "",
        "aarch64-page",
        "aarch64-pageoff, aarch64-nc",
        "aarch64-page, aarch64-got",
        "aarch64-pageoff, aarch64-got, aarch64-nc",
        "aarch64-page, aarch64-tls",
        "aarch64-pageoff, aarch64-nc, aarch64-tls",
    ],
    va_list: VaList { exhausted: &[0; 32], cursor: 0 },
};

const ARGUMENTS: [&[PhysReg]; 2] = [XS.split_at(8).0, QS.split_at(8).0];

pub static TARGET: Target = Target {
    arch: Arch::AArch64,
    names: &["aarch64", "arm64"],
    isa: &ISA,
    abi: Abi {
        word: Type::S64,
        vector: Type::vector(2, Type::S64),
        arguments: ARGUMENTS,
        results: ARGUMENTS,
        struct_argument: Some(X8),
        struct_return: None,
        in_order: true,
        short_vectors: true,
        x87: false,
        aggregates: Aggregates::ByMembers,
        saved_banks: &[SavedBank { base: 8, offset: 24, end: 0 }, SavedBank { base: 16, offset: 28, end: 0 }],
        allocatable: [ALLOCATABLE, DS],
        callee_saved: CALLEE_SAVED,
        stack_pointer: SP,
        frame_pointer: FP,
        context: X21,
        tail_call: X15,
        exception: [X0, X1],
        frame_records: true,
        stack_align: 16,
        home_area: 0,
        call_frame_setup: insts::ADJCALLSTACKDOWN,
        call_frame_destroy: insts::ADJCALLSTACKUP,
    },
    elf: Elf {
        machine: elf::EM_AARCH64,
        absolute: &[elf::R_AARCH64_ABS32, elf::R_AARCH64_ABS64],
        relative: &[elf::R_AARCH64_PREL32, elf::R_AARCH64_PREL64],
        function_align: 4,
        padding: 0,
        return_address: LR,
        entry_frame_size: 0,
        has_red_zone: false,
        flavor: Flavor::PLAIN,
    },
    machine: &machine::AArch64,
};
