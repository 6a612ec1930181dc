//! The fields of x86-64 instructions that refer to an address.

use mirlin_mir::Result;
use mirlin_target::fixups::{Site, signed, thread_local};
use object::elf::*;

fn relative(site: Site) -> Result<u64> {
    signed(site.distance(), 32)
}

mirlin_target::fixups! {
    SHORT_BRANCH      1 Symbol R_X86_64_PC8           |site| signed(site.distance(), 8);
    BRANCH            4 Call   R_X86_64_PLT32         relative;
    RIP_RELATIVE      4 Symbol R_X86_64_PC32          relative;
    SIGN_EXTENDED     4 Symbol R_X86_64_32S           |site| signed(site.value as i64, 32);
    GOT               4 Got    R_X86_64_GOTPCREL      relative;
    // A linker may change these instructions to ones that need no table.
    GOT_RELAXABLE     4 Got    R_X86_64_GOTPCRELX     relative;
    GOT_RELAXABLE_REX 4 Got    R_X86_64_REX_GOTPCRELX relative;
    GENERAL_DYNAMIC   4 Symbol R_X86_64_TLSGD         thread_local;
    INITIAL_EXEC      4 Symbol R_X86_64_GOTTPOFF      thread_local;
    LOCAL_EXEC        4 Symbol R_X86_64_TPOFF32       thread_local;
}
