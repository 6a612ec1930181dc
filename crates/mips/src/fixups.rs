//! The fields of MIPS instructions that refer to an address.
//!
//! An object keeps an addend in its field. So the kinds that only a linker can resolve have bits too, which hold that.

use crate::halves;
use mirlin_mir::{Error, Result};
use mirlin_target::fixups::{Site, signed};
use object::elf::*;

const R_MIPS_PCHI16: RelocationType = RelocationType(64);
const R_MIPS_PCLO16: RelocationType = RelocationType(65);

fn in_words(bytes: i64, bits: u32) -> Result<u64> {
    if bytes % 4 != 0 {
        return Err(Error::new("a branch leads to an address that is not a multiple of 4"));
    }
    signed(bytes >> 2, bits)
}

fn high(site: Site) -> Result<u64> {
    Ok(halves(site.value as i64)[0] as u64)
}

fn low(site: Site) -> Result<u64> {
    Ok(site.value & 0xffff)
}

mirlin_target::fixups! {
    BRANCH          4 Symbol   R_MIPS_PC16           |site| in_words(site.distance(), 16);
    JUMP            4 Absolute R_MIPS_26             |site| in_words(site.value as i64, 26);
    HIGH            4 Symbol   R_MIPS_HI16           high;
    LOW             4 Symbol   R_MIPS_LO16           low;
    RELATIVE_HIGH   4 Symbol   R_MIPS_PCHI16         |site| Ok(halves(site.distance())[0] as u64);
    RELATIVE_LOW    4 Symbol   R_MIPS_PCLO16         |site| Ok(site.distance() as u64 & 0xffff);
    GOT             4 Got      R_MIPS_GOT16          high;
    GOT_CALL        4 Got      R_MIPS_CALL16         low;
    GENERAL_DYNAMIC 4 Symbol   R_MIPS_TLS_GD         low;
    INITIAL_EXEC    4 Symbol   R_MIPS_TLS_GOTTPREL   low;
    LOCAL_EXEC_HIGH 4 Symbol   R_MIPS_TLS_TPREL_HI16 low;
    LOCAL_EXEC_LOW  4 Symbol   R_MIPS_TLS_TPREL_LO16 low;
}
