//! x86-64, under the System V ABI or Microsoft's.
//!
//! | File | Job |
//! |---|---|
//! | `regs`, `slots`, `insts`, `intrinsics` | The tables of registers, instructions and intrinsics |
//! | `twins`, `vex` | The rows of AVX, derived from those of SSE; and putting them in their place |
//! | `syntax/` | Inline assembly: its constraints, and reading its instructions |
//! | `abi/sysv`, `abi/win64` | The calling conventions |
//! | `features` | What the code can use beyond the baseline |
//! | `legal`, `sequences` | Which operations and types it has, and which it makes of a few intrinsics |
//! | `select/` | The patterns |
//! | `quick` | The sequences of the quick tier |
//! | `conditions` | What the flags say after a comparison |
//! | `frame`, `machine` | Prologues and epilogues; copies, spills and branches |
//! | `encoding`, `encode`, `asm` | From a row of the table to bytes, or to assembly |
//! | `fixups` | The fields that refer to an address |
//! | `mach_o`, `coff` | Their relocations on macOS and on Windows, and how each describes a frame |
//! | `funclets` | The stubs through which Microsoft's runtime enters a function again |
//! | `x87` | The stack of registers for `long double` |
//! | `peephole` | Shorter forms of allocated code |

mod abi {
    pub mod sysv;
    pub mod win64;
}
mod asm;
mod coff;
mod conditions;
mod encode;
mod encoding;
mod features;
mod fixups;
mod frame;
mod funclets;
pub mod insts;
mod intrinsics;
mod legal;
mod mach_o;
mod machine;
mod peephole;
mod quick;
pub mod regs;
mod select;
mod sequences;
mod slots;
mod syntax;
mod twins;
mod vex;
mod x87;

pub use conditions::Condition;
pub use machine::memory_moves;
pub use syntax::samples as assembly_samples;

use abi::sysv::{CALLEE_SAVED, VA_INT_BYTES, VA_SAVE_BYTES};
use mirlin_mir::{Hardening, Isa, Operand, RegMaskDesc, Slot, SymbolKind, SymbolRef, VaList};
use mirlin_target::{Backend, Context, Elf, Quick, System};
use object::elf;
use regs::*;

/// The ways to refer to a symbol, in the order of `Isa::symbol_flags`.
pub mod flag {
    use mirlin_mir::SymbolFlag;

    pub const NONE: SymbolFlag = SymbolFlag::NONE;
    pub const GOTPCREL: SymbolFlag = SymbolFlag::new(1);
    pub const PLT: SymbolFlag = SymbolFlag::new(2);
    /// The slot that has a thread-local's offset, or on macOS the address of its descriptor.
    pub const GOTTPOFF: SymbolFlag = SymbolFlag::new(3);
    /// A thread-local's offset from the thread pointer, or on Windows in the block of its executable or library.
    pub const TPOFF: SymbolFlag = SymbolFlag::new(4);
}

/// The operands of the address `base + displacement`.
pub fn address(base: impl Into<Operand>, displacement: impl Into<Operand>) -> [Operand; 5] {
    [base.into(), Operand::ONE, Operand::NoReg, displacement.into(), Operand::NoReg]
}

/// Whether `symbol(%rip)` reaches `to`.
fn is_direct(cx: &Context<'_>, to: SymbolRef) -> bool {
    /// The small code model keeps symbols this far from the end of the range of a displacement.
    const MAX_OFFSET: u32 = 1 << 24;
    cx.is_near(to.symbol)
        && cx.symbols[to.symbol].kind != SymbolKind::ThreadLocal
        && to.offset.unsigned_abs() < MAX_OFFSET
}

/// Where glibc and musl keep the stack protector's value, from the thread pointer.
const STACK_GUARD: [Operand; 5] =
    [Operand::NoReg, Operand::ONE, Operand::NoReg, Operand::small(0x28), Operand::Phys(FS)];

pub static ISA: Isa = LINUX;

static MACOS: Isa = Isa {
    triple: "x86_64-apple-macos",
    system: System::MacOs,
    max_vector_align: 16,
    symbol_flags: &["", "x86-gotpcrel", "x86-plt", "x86-tlvp"],
    ..LINUX
};

static WINDOWS_GNU: Isa = WINDOWS;

static WINDOWS_MSVC: Isa = Isa {
    triple: "x86_64-pc-windows-msvc",
    system: System::WindowsMsvc,
    long_double: mirlin_mir::Type::S64,
    ..WINDOWS
};

const WINDOWS: Isa = Isa {
    triple: "x86_64-pc-windows-gnu",
    system: System::WindowsGnu,
    reg_masks: &[RegMaskDesc { name: "csr_win64", preserved: abi::win64::CALLEE_SAVED }],
    symbol_flags: &["", "x86-coffstub", "x86-plt", "x86-gottpoff", "x86-secrel"],
    va_list: VaList::POINTER,
    ..LINUX
};

const LINUX: Isa = Isa {
    triple: "x86_64-linux-gnu",
    architecture: "x86_64",
    system: System::Linux,
    pointer_bits: 64,
    big_endian: false,
    max_int_align: 16,
    max_vector_align: u64::MAX,
    long_double: mirlin_mir::FloatFormat::X87.ty,
    strict_alignment: false,
    float_pairs: false,
    branch_clobbers: &[],
    insts: &twins::DESCS,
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
    features: features::TABLE,
    intrinsics: intrinsics::TABLE,
    symbol_flags: &["", "x86-gotpcrel", "x86-plt", "x86-gottpoff", "x86-tpoff"],
    va_list: VaList {
        exhausted: &{
            let mut list = [0; 24];
            list[0] = VA_INT_BYTES;
            list[4] = VA_SAVE_BYTES;
            list
        },
        cursor: 8,
    },
};

pub static BACKEND: Backend = Backend {
    names: &["x86_64", "amd64"],
    systems: &[
        (&ISA, &abi::sysv::ABI),
        (&MACOS, &abi::sysv::APPLE),
        (&WINDOWS_GNU, &abi::win64::GNU),
        (&WINDOWS_MSVC, &abi::win64::MSVC),
    ],
    legalize: |func, cx| mirlin_legalize::legalize(func, cx, &legal::RULES),
    select: |func, cx| {
        mirlin_isel::select_instructions::<select::X86>(func, cx)?;
        if cx.has(features::AVX) {
            vex::use_twins(func);
        }
        Ok(())
    },
    rules: &[select::rules::SCALAR, select::rules::VECTOR],
    quick: Some(Quick {
        assembler: |system| if system.is_windows() { &quick::WINDOWS } else { &quick::X86 },
        legalize_values: |func, cx| mirlin_legalize::legalize_values(func, cx, &legal::RULES),
    }),
    machine: &machine::X86,
    encoder: &encode::X86,
    syntax: Some(&syntax::X86),
    fixups: fixups::FIXUPS,
    function_align: 16,
    padding: 0xcc,
    elf: Elf {
        machine: elf::EM_X86_64,
        absolute: &[elf::R_X86_64_32, elf::R_X86_64_64],
        relative: &[elf::R_X86_64_PC32, elf::R_X86_64_PC64],
        code: fixups::ELF_RELOCATIONS,
        hardening: (0xc000_0002, &[(Hardening::BranchTargets, 1), (Hardening::ShadowStack, 2)]),
        ..Elf::PLAIN
    },
    mach_o: Some(&mach_o::MACH_O),
    coff: Some(&coff::X86),
};
