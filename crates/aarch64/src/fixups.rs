//! The fields of AArch64 instructions that refer to an address.

use mirlin_mir::Result;
use mirlin_target::fixups::{Site, signed, thread_local};
use object::elf::*;

/// A distance in instructions, as a field of `bits` bits at bit `at`.
fn branch(site: Site, bits: u32, at: u32) -> Result<u64> {
    Ok(signed(site.distance() >> 2, bits)? << at)
}

fn page(site: Site) -> Result<u64> {
    split((site.value >> 12) as i64 - (site.place >> 12) as i64)
}

/// The field of `adr` and `adrp`.
fn split(distance: i64) -> Result<u64> {
    let bits = signed(distance, 21)?;
    Ok((bits & 3) << 29 | (bits >> 2) << 5)
}

/// The offset in a page, in units of `2^scale` bytes.
fn in_page(site: Site, scale: u32) -> Result<u64> {
    Ok(((site.value & 0xfff) >> scale) << 10)
}

mirlin_target::fixups! {
    CALL                4 Call   R_AARCH64_CALL26                      |site| branch(site, 26, 0);
    JUMP                4 Call   R_AARCH64_JUMP26                      |site| branch(site, 26, 0);
    CONDITIONAL_BRANCH  4 Symbol R_AARCH64_CONDBR19                    |site| branch(site, 19, 5);
    TEST_BRANCH         4 Symbol R_AARCH64_TSTBR14                     |site| branch(site, 14, 5);
    LITERAL             4 Symbol R_AARCH64_LD_PREL_LO19                |site| branch(site, 19, 5);
    NEAR_ADDRESS        4 Symbol R_AARCH64_ADR_PREL_LO21               |site| split(site.distance());
    PAGE                4 Symbol R_AARCH64_ADR_PREL_PG_HI21            page;
    ADD_OFFSET          4 Symbol R_AARCH64_ADD_ABS_LO12_NC             |site| in_page(site, 0);
    OFFSET_8            4 Symbol R_AARCH64_LDST8_ABS_LO12_NC           |site| in_page(site, 0);
    OFFSET_16           4 Symbol R_AARCH64_LDST16_ABS_LO12_NC          |site| in_page(site, 1);
    OFFSET_32           4 Symbol R_AARCH64_LDST32_ABS_LO12_NC          |site| in_page(site, 2);
    OFFSET_64           4 Symbol R_AARCH64_LDST64_ABS_LO12_NC          |site| in_page(site, 3);
    OFFSET_128          4 Symbol R_AARCH64_LDST128_ABS_LO12_NC         |site| in_page(site, 4);
    GOT_PAGE            4 Got    R_AARCH64_ADR_GOT_PAGE                page;
    GOT_OFFSET          4 Got    R_AARCH64_LD64_GOT_LO12_NC            |site| in_page(site, 3);
    DESCRIPTOR_PAGE     4 Symbol R_AARCH64_TLSDESC_ADR_PAGE21          thread_local;
    DESCRIPTOR_LOAD     4 Symbol R_AARCH64_TLSDESC_LD64_LO12           thread_local;
    DESCRIPTOR_ADD      4 Symbol R_AARCH64_TLSDESC_ADD_LO12            thread_local;
    DESCRIPTOR_CALL     4 Symbol R_AARCH64_TLSDESC_CALL                thread_local;
    INITIAL_EXEC_PAGE   4 Symbol R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21   thread_local;
    INITIAL_EXEC_OFFSET 4 Symbol R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC thread_local;
    LOCAL_EXEC_HIGH     4 Symbol R_AARCH64_TLSLE_MOVW_TPREL_G1         thread_local;
    LOCAL_EXEC_LOW      4 Symbol R_AARCH64_TLSLE_MOVW_TPREL_G0_NC      thread_local;
}
