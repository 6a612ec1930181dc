//! AArch64 as a host. `mod.rs` says what each item does.

use crate::os::personality_directive;
use crate::stubs::STUB_SIZE;
use object::elf::*;

pub const NAMES: &[&str] = &["aarch64", "arm64"];

/// An instruction for each number `\n`. It takes three lines, since to Apple's assembler a semicolon starts a comment.
macro_rules! for_each {
    ($numbers:literal, $instruction:literal) => {
        concat!(".irp n, ", $numbers, "\n", $instruction, "\n.endr")
    };
}

pub fn stub(distance: u32) -> [u8; STUB_SIZE] {
    // adr x17, slot; ldar x16, [x17]; br x16; udf #0
    let words = [0x1000_0011 | distance << 3, 0xc8df_fe30, 0xd61f_0200, 0];
    std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
}

#[unsafe(naked)]
pub extern "C" fn trampoline() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-224]!",
        ".cfi_def_cfa_offset 224",
        ".cfi_offset x29, -224",
        ".cfi_offset x30, -216",
        "mov x29, sp",
        // The address for a result in memory is in x8.
        "mrs x9, fpsr",
        for_each!("0, 1, 2, 3, 4, 5, 6, 7, 8, 9", r"str x\n, [sp, #16 + 8 * \n]"),
        for_each!("0, 1, 2, 3, 4, 5, 6, 7", r"str q\n, [sp, #96 + 16 * \n]"),
        "mov x0, x17",
        "bl {first_call}",
        "mov x16, x0",
        for_each!("0, 1, 2, 3, 4, 5, 6, 7", r"ldr q\n, [sp, #96 + 16 * \n]"),
        for_each!("0, 1, 2, 3, 4, 5, 6, 7, 8, 9", r"ldr x\n, [sp, #16 + 8 * \n]"),
        "msr fpsr, x9",
        "ldp x29, x30, [sp], #224",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "br x16",
        ".cfi_endproc",
        first_call = sym crate::lazy::first_call,
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn call_outermost(first: u64, second: u64, third: u64, function: u64) -> i32 {
    std::arch::naked_asm!(
        ".cfi_startproc",
        personality_directive!(),
        ".cfi_undefined x30",
        "stp x29, x30, [sp, #-16]!",
        ".cfi_def_cfa_offset 16",
        "blr x3",
        "ldp x29, x30, [sp], #16",
        ".cfi_def_cfa_offset 0",
        "ret",
        ".cfi_endproc",
        #[cfg(not(target_os = "macos"))]
        ".Lmirlin_personality: b {personality}",
        personality = sym crate::os::personality,
    )
}

pub const DESCRIPTOR_RELOCATIONS: &[(RelocationType, Option<RelocationType>)] = &[
    (R_AARCH64_TLSDESC_ADR_PAGE21, Some(R_AARCH64_ADR_PREL_PG_HI21)),
    (R_AARCH64_TLSDESC_LD64_LO12, Some(R_AARCH64_LDST64_ABS_LO12_NC)),
    (R_AARCH64_TLSDESC_ADD_LO12, Some(R_AARCH64_ADD_ABS_LO12_NC)),
    (R_AARCH64_TLSDESC_CALL, None),
];

/// Its callers expect every register but x0 to be as it was.
#[unsafe(naked)]
pub extern "C" fn thread_offset() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "sub sp, sp, #672",
        ".cfi_def_cfa_offset 672",
        "str x30, [sp]",
        ".cfi_offset x30, -672",
        for_each!("1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18", r"str x\n, [sp, #8 * \n]"),
        for_each!("0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", r"str q\n, [sp, #160 + 16 * \n]"),
        for_each!("16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31", r"str q\n, [sp, #160 + 16 * \n]"),
        "bl {address}",
        "mrs x1, tpidr_el0",
        "sub x0, x0, x1",
        for_each!("16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31", r"ldr q\n, [sp, #160 + 16 * \n]"),
        for_each!("0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", r"ldr q\n, [sp, #160 + 16 * \n]"),
        for_each!("1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18", r"ldr x\n, [sp, #8 * \n]"),
        "ldr x30, [sp]",
        "add sp, sp, #672",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
        address = sym crate::descriptors::Descriptor::address,
    )
}
