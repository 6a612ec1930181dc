//! Little-endian AArch64 (Armv8.0), under AAPCS64 or Apple's variant of it.
//!
//! x16 and x17 are never allocated: they serve stubs, atomic loops and offsets that are out of range.
//!
//! | File | Job |
//! |---|---|
//! | `regs`, `slots`, `insts` | The tables of registers and instructions |
//! | `features`, `intrinsics` | What the code can use beyond the baseline |
//! | `syntax/` | Inline assembly: its constraints, and reading its instructions |
//! | `abi/aapcs`, `abi/apple` | The calling conventions |
//! | `legal` | Which operations and types it has |
//! | `select/` | The patterns |
//! | `quick` | The sequences of the quick tier |
//! | `conditions` | What the flags say after a comparison |
//! | `frame`, `machine` | Prologues and epilogues; copies, spills and branches |
//! | `encoding`, `encode`, `asm` | From a row of the table to bytes, or to assembly |
//! | `fixups`, `mach_o` | The fields that refer to an address; their relocations and the compact form of a frame on macOS |
//! | `immediates`, `memory` | The constants and the accesses that an instruction can hold |

mod abi {
    pub mod aapcs;
    pub mod apple;
}
mod asm;
mod conditions;
mod encode;
mod encoding;
mod features;
mod fixups;
mod frame;
pub mod immediates;
pub mod insts;
mod intrinsics;
mod legal;
mod mach_o;
mod machine;
pub mod memory;
mod peephole;
mod quick;
pub mod regs;
mod select;
mod slots;
mod syntax;

pub use conditions::Condition;
pub use syntax::samples as assembly_samples;

use abi::aapcs::CALLEE_SAVED;
use mirlin_mir::Hardening::{AllSignedReturns, BranchTargets, ShadowStack, SignedReturns};
use mirlin_mir::{Isa, Operand, RegMaskDesc, SymbolFlag, SymbolRef, VaList};
use mirlin_target::{Backend, Elf, Quick, System};
use object::elf;
use regs::*;

/// The ways to refer to a symbol, in the order of `Isa::symbol_flags`. Each page is followed by the offset in it.
pub mod flag {
    use mirlin_mir::SymbolFlag;

    pub const NONE: SymbolFlag = SymbolFlag::NONE;
    pub const PAGE: SymbolFlag = SymbolFlag::new(1);
    pub const GOT_PAGE: SymbolFlag = SymbolFlag::new(3);
    pub const TLS_PAGE: SymbolFlag = SymbolFlag::new(5);
}

// An extended register's operand is one of these, plus a shift of up to 4.
pub const UXTW: i64 = 2 << 3;
pub const UXTX: i64 = 3 << 3;
pub const SXTW: i64 = 6 << 3;

/// The number of the system register that holds the thread pointer.
pub const TPIDR_EL0: i64 = 0xde82;

/// The `brk` that debuggers step over.
const BREAKPOINT: i64 = 0xf000;
const YIELD: i64 = 1;
/// The barrier that orders all accesses among the processors that share memory.
const INNER_SHAREABLE: i64 = 11;

/// An address must stay near the data whose page it names.
const MAX_SYMBOL_OFFSET: u32 = 1 << 20;

/// The page that `flag` names, and the offset in it.
fn in_page(target: SymbolRef, flag: SymbolFlag) -> [Operand; 2] {
    [flag, SymbolFlag::new(flag.index() + 1)].map(|flag| SymbolRef { flag, ..target }.into())
}

pub static ISA: Isa = LINUX;

static MACOS: Isa = Isa {
    triple: "arm64-apple-macos",
    system: System::MacOs,
    long_double: mirlin_mir::Type::S64,
    reg_masks: &[RegMaskDesc { name: "csr_darwin_aarch64_aapcs", preserved: CALLEE_SAVED }],
    va_list: VaList::POINTER,
    ..LINUX
};

const LINUX: Isa = Isa {
    triple: "aarch64-linux-gnu",
    architecture: "aarch64",
    system: System::Linux,
    pointer_bits: 64,
    big_endian: false,
    max_int_align: 16,
    max_vector_align: 16,
    long_double: mirlin_mir::Type::S128,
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
    features: features::TABLE,
    intrinsics: intrinsics::TABLE,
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

pub static BACKEND: Backend = Backend {
    names: &["aarch64", "arm64"],
    systems: &[(&ISA, &abi::aapcs::ABI), (&MACOS, &abi::apple::ABI)],
    legalize: |func, cx| mirlin_legalize::legalize(func, cx, &legal::RULES),
    select: mirlin_isel::select_instructions::<select::AArch64>,
    rules: &[select::rules::SCALAR, select::rules::VECTOR],
    quick: Some(Quick {
        assembler: |_| &quick::AArch64,
        legalize_values: |func, cx| mirlin_legalize::legalize_values(func, cx, &legal::RULES),
    }),
    machine: &machine::AArch64,
    encoder: &encode::AArch64,
    syntax: Some(&syntax::AArch64),
    fixups: fixups::FIXUPS,
    function_align: 4,
    padding: 0,
    elf: Elf {
        machine: elf::EM_AARCH64,
        absolute: &[elf::R_AARCH64_ABS32, elf::R_AARCH64_ABS64],
        relative: &[elf::R_AARCH64_PREL32, elf::R_AARCH64_PREL64],
        code: fixups::ELF_RELOCATIONS,
        hardening: (
            0xc000_0000,
            &[(BranchTargets, 1), (SignedReturns, 2), (AllSignedReturns, 2), (ShadowStack, 4)],
        ),
        ..Elf::PLAIN
    },
    mach_o: Some(&mach_o::MACH_O),
    coff: None,
};
