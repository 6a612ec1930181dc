//! x86-64 with SSE2, under the System V ABI.

mod asm;
mod encode;
mod encoding;
mod frame;
pub mod insts;
mod machine;
mod peephole;
pub mod regs;

pub use machine::memory_moves;

use crate::{Abi, Aggregates, Arch, Elf, Flavor, SavedBank, Target};
use mirlin_mir::{Isa, Operand, RegMaskDesc, Slot, Type, VaList};
use object::elf;
use regs::*;

/// A condition code, numbered as in the encoding. Flipping the lowest bit negates it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Condition {
    Below = 2,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Parity = 10,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Operand {
        Operand::Imm(condition as i64)
    }
}

/// The ways to refer to a symbol, in the order of `Isa::symbol_flags`.
pub mod flag {
    pub const NONE: u8 = 0;
    pub const GOTPCREL: u8 = 1;
    pub const PLT: u8 = 2;
    pub const GOTTPOFF: u8 = 3;
    pub const TPOFF: u8 = 4;
}

/// The operands of the address `base + displacement`.
pub fn address(base: impl Into<Operand>, displacement: impl Into<Operand>) -> [Operand; 5] {
    [base.into(), Operand::Imm(1), Operand::NoReg, displacement.into(), Operand::NoReg]
}

const CALLEE_SAVED: &[mirlin_mir::PhysReg] = &[RBX, R12, R13, R14, R15, RBP];

/// The bytes of integer registers, and of all registers, that a variadic function saves.
pub const VA_INT_BYTES: u8 = 6 * 8;
const VA_SAVE_BYTES: u8 = VA_INT_BYTES + 8 * 16;

pub static ISA: Isa = Isa {
    triple: "x86_64-linux-gnu",
    pointer_bits: 64,
    big_endian: false,
    max_int_align: 16,
    max_vector_align: u64::MAX,
    strict_alignment: false,
    float_pairs: false,
    branch_clobbers: &[],
    insts: insts::DESCS,
    // Base, scale, index, displacement, segment.
    address: &[
        Slot::Base(GR64),
        Slot::Imm(1, 8),
        Slot::OptionalReg(GR64),
        Slot::Displacement,
        Slot::OptionalReg(GR16),
    ],
    regs: REGS,
    classes: CLASSES,
    sub_regs: SUB_REGS,
    reg_masks: &[RegMaskDesc { name: "csr_64", preserved: CALLEE_SAVED }],
    bank_names: ["gpr", "vecr"],
    symbol_flags: &["", "x86-gotpcrel", "x86-plt", "x86-gottpoff", "x86-tpoff"],
    va_list: VaList {
        exhausted: &[
            VA_INT_BYTES,
            0,
            0,
            0,
            VA_SAVE_BYTES,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
        ],
        cursor: 8,
    },
};

pub static TARGET: Target = Target {
    arch: Arch::X86_64,
    names: &["x86_64", "amd64"],
    isa: &ISA,
    abi: Abi {
        word: Type::S64,
        vector: Type::vector(2, Type::S64),
        arguments: [&[RDI, RSI, RDX, RCX, R8, R9], XMMS.split_at(8).0],
        // C uses two integer registers; LLVM's code returns a third value in rcx, and vectors in up to four registers.
        results: [&[RAX, RDX, RCX], XMMS.split_at(4).0],
        struct_argument: None,
        struct_return: Some(RAX),
        in_order: false,
        short_vectors: false,
        x87: true,
        aggregates: Aggregates::ByHalves,
        saved_banks: &[
            SavedBank { base: 16, offset: 0, end: VA_INT_BYTES as i64 },
            SavedBank { base: 16, offset: 4, end: VA_SAVE_BYTES as i64 },
        ],
        allocatable: [&[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R12, R13, R14, R15, RBP], XMMS],
        callee_saved: CALLEE_SAVED,
        stack_pointer: RSP,
        frame_pointer: RBP,
        context: R15,
        tail_call: R11,
        exception: [RAX, RDX],
        frame_records: true,
        stack_align: 16,
        home_area: 0,
        call_frame_setup: insts::ADJCALLSTACKDOWN64,
        call_frame_destroy: insts::ADJCALLSTACKUP64,
    },
    elf: Elf {
        machine: elf::EM_X86_64,
        absolute: &[elf::R_X86_64_32, elf::R_X86_64_64],
        relative: &[elf::R_X86_64_PC32, elf::R_X86_64_PC64],
        function_align: 16,
        padding: 0xcc,
        return_address: RIP,
        entry_frame_size: 8,
        has_red_zone: true,
        flavor: Flavor::PLAIN,
    },
    machine: &machine::X86,
};
