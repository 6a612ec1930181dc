//! What an ELF file says of MIPS code.

use crate::fixups;
use mirlin_target::Elf;
use object::elf::*;

const R_MIPS_PC32: RelocationType = RelocationType(248);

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

pub(crate) const ELF: Elf = Elf {
    machine: EM_MIPS,
    absolute: &[R_MIPS_32],
    relative: &[R_MIPS_PC32],
    code: fixups::ELF_RELOCATIONS,
    flags: |is_static| if is_static { FLAGS } else { FLAGS | FLAG_PIC },
    preamble: |is_static| if is_static { preamble!("\t.option\tpic0\n") } else { preamble!("") },
    attributes: Some((".MIPS.abiflags", SectionType(0x7000_002a), &ABI_FLAGS)),
    hardening: Elf::PLAIN.hardening,
    has_relative_cfi: false,
    implicit_addends: true,
    low_half: |kind, is_local| {
        (kind == R_MIPS_HI16 || kind == R_MIPS_GOT16 && is_local).then_some(R_MIPS_LO16)
    },
};
