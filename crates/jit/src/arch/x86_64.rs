//! x86-64 as a host. `mod.rs` says what each item does.

use crate::stubs::STUB_SIZE;
use object::elf::*;
use std::sync::atomic::{AtomicBool, Ordering};

pub const IS_HOST: bool = true;

/// For the trampoline, which only a stub leads to.
static HAS_AVX: AtomicBool = AtomicBool::new(false);

pub fn stub(distance: u32) -> [u8; STUB_SIZE] {
    HAS_AVX.store(is_x86_feature_detected!("avx"), Ordering::Relaxed);
    // lea slot(%rip), %r11; jmp *(%r11)
    let [a, b, c, d] = (distance - 7).to_le_bytes();
    [0x4c, 0x8d, 0x1d, a, b, c, d, 0x41, 0xff, 0x23, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc]
}

#[unsafe(naked)]
pub extern "C" fn trampoline() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        // A variadic call has the number of its float arguments in rax.
        r".irp reg, rax, rdi, rsi, rdx, rcx, r8, r9, r10; push \reg; .endr",
        "sub rsp, 272",
        r".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups [rsp + 32 * \n], xmm\n; .endr",
        // The upper halves carry something only if one is not zero. To load zeros there would slow the code that follows.
        "mov byte ptr [rsp + 260], 0",
        "cmp byte ptr [rip + {has_avx}], 0",
        "je 2f",
        r".irp n, 0, 1, 2, 3, 4, 5, 6, 7; vmovups [rsp + 32 * \n], ymm\n; .endr",
        r".irp n, 1, 2, 3, 4, 5, 6, 7; vorps ymm0, ymm0, ymm\n; .endr",
        "vextractf128 xmm0, ymm0, 1",
        "vptest xmm0, xmm0",
        "setnz [rsp + 260]",
        "vzeroupper",
        "2: stmxcsr [rsp + 256]",
        "mov rdi, r11",
        "call {first_call}",
        "mov r11, rax",
        "ldmxcsr [rsp + 256]",
        r".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups xmm\n, [rsp + 32 * \n]; .endr",
        "cmp byte ptr [rsp + 260], 0",
        "je 3f",
        r".irp n, 0, 1, 2, 3, 4, 5, 6, 7; vmovups ymm\n, [rsp + 32 * \n]; .endr",
        "3: add rsp, 272",
        r".irp reg, r10, r9, r8, rcx, rdx, rsi, rdi, rax, rbp; pop \reg; .endr",
        ".cfi_def_cfa rsp, 8",
        ".cfi_restore rbp",
        "jmp r11",
        ".cfi_endproc",
        first_call = sym crate::lazy::first_call,
        has_avx = sym HAS_AVX,
    )
}

#[unsafe(naked)]
pub unsafe extern "C" fn call_outermost(first: u64, second: u64, third: u64, function: u64) -> i32 {
    std::arch::naked_asm!(
        ".cfi_startproc",
        // A 32-bit distance, and so to a symbol that no other library can interpose.
        ".cfi_personality 0x1b, .Lmirlin_personality",
        ".cfi_undefined rip",
        "push rax",
        ".cfi_def_cfa_offset 16",
        "call rcx",
        "pop rcx",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
        ".Lmirlin_personality: jmp {personality}",
        personality = sym crate::process::personality,
    )
}

/// The processor keeps its caches coherent.
pub fn publish(_code: &[u8]) {}

pub fn synchronize() {}

pub const DESCRIPTOR_RELOCATIONS: &[(RelocationType, Option<RelocationType>)] =
    &[(R_X86_64_TLSGD, Some(R_X86_64_PC32))];

pub extern "C" fn thread_offset() {}
