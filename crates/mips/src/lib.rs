//! MIPS32 release 2 in both byte orders, under the o32 ABI with FPXX floats.
//!
//! `$at` is never allocated: it serves long branches, atomic loops and offsets that are out of range. Nor is `$gp`,
//! which the body can read anywhere; `global_pointer` makes that true.
//!
//! | File | Job |
//! |---|---|
//! | `regs`, `insts` | The tables of registers and instructions |
//! | `abi/o32` | The calling convention |
//! | `legal` | Which operations and types it has |
//! | `select/` | The patterns |
//! | `frame`, `machine` | Prologues and epilogues; copies, spills and branches |
//! | `encoding`, `encode`, `asm` | From a row of the table to bytes, or to assembly |
//! | `fixups` | The fields that refer to an address |
//! | `elf` | What an ELF file says of the code |
//! | `global_pointer` | Keeping `$gp` right |

mod abi {
    pub mod o32;
}
mod asm;
mod elf;
mod encode;
mod encoding;
mod fixups;
mod frame;
mod global_pointer;
pub mod insts;
mod legal;
mod machine;
pub mod regs;
mod select;

use abi::o32::CALLEE_SAVED;
use mirlin_mir::{Isa, RegMaskDesc, VaList};
use mirlin_target::{Abi, Backend, System};
use regs::*;

/// The ways to refer to a symbol, in the order of `Isa::symbol_flags`.
pub mod flag {
    use mirlin_mir::SymbolFlag;

    pub const NONE: SymbolFlag = SymbolFlag::NONE;
    pub const HIGH: SymbolFlag = SymbolFlag::new(1);
    pub const LOW: SymbolFlag = SymbolFlag::new(2);
    /// The entry for a global symbol, or for the 64 KiB page of a local one.
    pub const GOT: SymbolFlag = SymbolFlag::new(3);
    /// An entry that the dynamic linker may fill in at the first call.
    pub const GOT_CALL: SymbolFlag = SymbolFlag::new(4);
    pub const TLS_DESCRIPTOR: SymbolFlag = SymbolFlag::new(5);
    pub const TLS_OFFSET: SymbolFlag = SymbolFlag::new(6);
    /// The halves of a distance from the thread pointer that the linker knows.
    pub const TLS_HIGH: SymbolFlag = SymbolFlag::new(7);
    pub const TLS_LOW: SymbolFlag = SymbolFlag::new(8);
}

/// The operands of the `lui` and the `addiu` that make `value`. The second is signed, and the first allows for that.
pub fn halves(value: i64) -> [i64; 2] {
    [value.wrapping_add(0x8000) >> 16 & 0xffff, (value as i16).into()]
}

const fn isa(triple: &'static str, big_endian: bool) -> Isa {
    Isa {
        triple,
        architecture: "mips",
        system: System::Linux,
        pointer_bits: 32,
        big_endian,
        max_int_align: 8,
        max_vector_align: u64::MAX,
        long_double: mirlin_mir::Type::S64,
        strict_alignment: true,
        float_pairs: true,
        branch_clobbers: insts::DIRECT.defs,
        insts: insts::DESCS,
        address: &[],
        regs: REGS,
        classes: CLASSES,
        sub_regs: &[],
        reg_masks: &[
            RegMaskDesc { name: "csr_o32_fpxx", preserved: CALLEE_SAVED },
            RegMaskDesc { name: "csr_o32", preserved: CALLEE_SAVED },
        ],
        bank_names: ["gprb", "fprb"],
        features: mirlin_mir::FeatureTable::EMPTY,
        intrinsics: &[],
        symbol_flags: &[
            "",
            "mips-abs-hi",
            "mips-abs-lo",
            "mips-got",
            "mips-got-call",
            "mips-tlsgd",
            "mips-gottprel",
            "mips-tprel-hi",
            "mips-tprel-lo",
        ],
        va_list: VaList { exhausted: &[0; 4], cursor: 0 },
    }
}

const fn backend(
    names: &'static [&'static str],
    systems: &'static [(&'static Isa, &'static Abi)],
    encoder: &'static encode::Mips,
) -> Backend {
    Backend {
        names,
        systems,
        legalize: |func, cx| mirlin_legalize::legalize(func, cx, &legal::RULES),
        select: mirlin_isel::select_instructions::<select::Mips>,
        rules: &[select::rules::SCALAR],
        quick: None,
        machine: &machine::Mips,
        encoder,
        syntax: None,
        fixups: fixups::FIXUPS,
        function_align: 4,
        padding: 0,
        elf: elf::ELF,
        mach_o: None,
        coff: None,
    }
}

static LITTLE_ISA: Isa = isa("mipsel-linux-gnu", false);
static BIG_ISA: Isa = isa("mips-linux-gnu", true);

pub static LITTLE: Backend =
    backend(&["mipsel"], &[(&LITTLE_ISA, &abi::o32::ABI)], &encode::Mips(&LITTLE_ISA));
pub static BIG: Backend = backend(&["mips"], &[(&BIG_ISA, &abi::o32::ABI)], &encode::Mips(&BIG_ISA));
