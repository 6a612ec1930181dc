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
//! | `frame`, `machine` | Prologues and epilogues; copies, spills, branches and relocations |
//! | `encoding`, `encode`, `asm` | From a row of the table to bytes, or to assembly |
//! | `global_pointer` | Keeping `$gp` right |

mod abi {
    pub mod o32;
}
mod asm;
mod encode;
mod encoding;
mod frame;
mod global_pointer;
pub mod insts;
mod legal;
mod machine;
pub mod regs;
mod select;

use abi::o32::CALLEE_SAVED;
use machine::Mips;
use mirlin_mir::{Isa, RegMaskDesc, VaList};
use mirlin_target::{Elf, Flavor, Target};
use object::elf;
use regs::*;

/// The paths of its selection rules.
pub const RULES: &[&[&str]] = &[select::rules::SCALAR];

/// The ways to refer to a symbol, in the order of `Isa::symbol_flags`.
pub mod flag {
    pub const NONE: u8 = 0;
    pub const HIGH: u8 = 1;
    pub const LOW: u8 = 2;
    /// The entry for a global symbol, or for the 64 KiB page of a local one.
    pub const GOT: u8 = 3;
    /// An entry that the dynamic linker may fill in at the first call.
    pub const GOT_CALL: u8 = 4;
    pub const TLS_DESCRIPTOR: u8 = 5;
    pub const TLS_OFFSET: u8 = 6;
    /// The halves of a distance from the thread pointer that the linker knows.
    pub const TLS_HIGH: u8 = 7;
    pub const TLS_LOW: u8 = 8;
}

/// The operands of the `lui` and the `addiu` that make `value`. The second is signed, and the first allows for that.
pub fn halves(value: i64) -> [i64; 2] {
    [value.wrapping_add(0x8000) >> 16 & 0xffff, (value as i16).into()]
}

const fn isa(triple: &'static str, big_endian: bool) -> Isa {
    Isa {
        triple,
        pointer_bits: 32,
        big_endian,
        max_int_align: 8,
        max_vector_align: u64::MAX,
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

/// MIPS32 release 2, o32, delay slots already filled, and calls through `$t9`.
const FLAGS: u32 = 0x7000_1005;
const FLAG_PIC: u32 = 2;

/// Version 0; MIPS32 release 2; integer and float registers of 32 bits; the FPXX ABI; no odd float registers.
const ABI_FLAGS: [u8; 24] = {
    let mut bytes = [0; 24];
    bytes.split_at_mut(8).0.copy_from_slice(&[0, 0, 32, 2, 1, 1, 0, 5]);
    bytes
};

macro_rules! preamble {
    ($options:literal) => {
        concat!(
            "\t.module\tfp=xx\n\t.module\tnooddspreg\n\t.abicalls\n",
            $options,
            "\t.set\tmips32r2\n\t.set\tnoreorder\n\t.set\tnomacro\n\t.set\tnoat\n"
        )
    };
}

const fn target(names: &'static [&'static str], isa: &'static Isa, machine: &'static Mips) -> Target {
    Target {
        names,
        isa,
        abi: abi::o32::ABI,
        elf: Elf {
            machine: elf::EM_MIPS,
            absolute: &[elf::R_MIPS_32],
            relative: &[encode::R_MIPS_PC32],
            function_align: 4,
            padding: 0,
            return_address: RA,
            entry_frame_size: 0,
            has_red_zone: false,
            flavor: Flavor {
                flags: [FLAGS | FLAG_PIC, FLAGS],
                preamble: [preamble!(""), preamble!("\t.option\tpic0\n")],
                attributes: Some((".MIPS.abiflags", elf::SectionType(0x7000_002a), &ABI_FLAGS)),
                has_relative_cfi: false,
                implicit_addends: true,
                low_half: |kind, is_local| {
                    (kind == elf::R_MIPS_HI16 || kind == elf::R_MIPS_GOT16 && is_local)
                        .then_some(elf::R_MIPS_LO16)
                },
            },
        },
        legalize: |func, cx| mirlin_legalize::legalize(func, cx, &legal::RULES),
        select: mirlin_isel::select_instructions::<select::Mips>,
        machine,
    }
}

static LITTLE_ISA: Isa = isa("mipsel-linux-gnu", false);
static BIG_ISA: Isa = isa("mips-linux-gnu", true);

pub static LITTLE: Target = target(&["mipsel"], &LITTLE_ISA, &Mips { big_endian: false });
pub static BIG: Target = target(&["mips"], &BIG_ISA, &Mips { big_endian: true });
