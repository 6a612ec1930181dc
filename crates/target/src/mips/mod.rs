//! MIPS32 release 2 in both byte orders, under the o32 ABI with FPXX floats.
//!
//! `$at` is never allocated: it serves long branches, atomic loops and offsets that are out of range. Nor is `$gp`,
//! which the body can read anywhere; `global_pointer` makes that true.

mod asm;
mod encode;
mod encoding;
mod frame;
mod global_pointer;
pub mod insts;
mod machine;
pub mod regs;

use crate::{Abi, Aggregates, Arch, Elf, Flavor, Target};
use machine::Mips;
use mirlin_mir::{Isa, PhysReg, RegMaskDesc, Type, VaList};
use object::elf;
use regs::*;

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

const CALLEE_SAVED: &[PhysReg] = &[D15, D14, D13, D12, D11, D10, RA, FP, S7, S6, S5, S4, S3, S2, S1, S0];

#[rustfmt::skip]
const ALLOCATABLE: &[PhysReg] = &[V0, V1, A0, A1, A2, A3, T0, T1, T2, T3, T4, T5, T6, T7, T8, T9, S0, S1, S2, S3, S4, S5, S6, S7, FP];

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
        arch: Arch::Mips,
        names,
        isa,
        abi: Abi {
            word: Type::S32,
            vector: Type::S64,
            arguments: [&[A0, A1, A2, A3], &[D6, D7]],
            // C uses two integer registers; LLVM's code returns two more values in the first arguments'.
            results: [&[V0, V1, A0, A1], &[D0, D1]],
            struct_argument: None,
            struct_return: Some(V0),
            in_order: false,
            short_vectors: false,
            x87: false,
            aggregates: Aggregates::AsWords,
            saved_banks: &[],
            allocatable: [ALLOCATABLE, DOUBLES],
            callee_saved: CALLEE_SAVED,
            stack_pointer: SP,
            frame_pointer: FP,
            context: S7,
            tail_call: T9,
            exception: [A0, A1],
            frame_records: false,
            stack_align: 8,
            home_area: 16,
            call_frame_setup: insts::ADJCALLSTACKDOWN,
            call_frame_destroy: insts::ADJCALLSTACKUP,
        },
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
        machine,
    }
}

static LITTLE_ISA: Isa = isa("mipsel-linux-gnu", false);
static BIG_ISA: Isa = isa("mips-linux-gnu", true);

pub static LITTLE: Target = target(&["mipsel"], &LITTLE_ISA, &Mips { big_endian: false });
pub static BIG: Target = target(&["mips"], &BIG_ISA, &Mips { big_endian: true });
