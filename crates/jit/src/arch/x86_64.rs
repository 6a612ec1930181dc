//! x86-64 as a host. `mod.rs` says what each item does.

use crate::stubs::STUB_SIZE;
use object::elf::*;
use std::sync::atomic::{AtomicBool, Ordering};

pub const NAMES: &[&str] = &["x86_64"];

/// For the trampoline, which only a stub leads to.
static HAS_AVX: AtomicBool = AtomicBool::new(false);

pub fn stub(distance: u32) -> [u8; STUB_SIZE] {
    HAS_AVX.store(is_x86_feature_detected!("avx"), Ordering::Relaxed);
    // lea slot(%rip), %r11; jmp *(%r11)
    let [a, b, c, d] = (distance - 7).to_le_bytes();
    [0x4c, 0x8d, 0x1d, a, b, c, d, 0x41, 0xff, 0x23, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc]
}

/// It saves the registers that carry arguments in either convention.
#[unsafe(naked)]
pub extern "C" fn trampoline() {
    std::arch::naked_asm!(
        #[cfg(unix)]
        concat!(
            ".cfi_startproc\n",
            "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n",
            "mov rbp, rsp; .cfi_def_cfa_register rbp",
        ),
        #[cfg(windows)]
        concat!(
            ".seh_proc {this}\n",
            "push rbp; .seh_pushreg rbp\n",
            "mov rbp, rsp; .seh_setframe rbp, 0; .seh_endprologue",
        ),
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
        #[cfg(unix)]
        "mov rdi, r11; call {first_call}",
        // The callee owns the four words above its return address.
        #[cfg(windows)]
        "mov rcx, r11; sub rsp, 32; call {first_call}; add rsp, 32",
        "mov r11, rax",
        "ldmxcsr [rsp + 256]",
        r".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups xmm\n, [rsp + 32 * \n]; .endr",
        "cmp byte ptr [rsp + 260], 0",
        "je 3f",
        r".irp n, 0, 1, 2, 3, 4, 5, 6, 7; vmovups ymm\n, [rsp + 32 * \n]; .endr",
        "3: add rsp, 272",
        r".irp reg, r10, r9, r8, rcx, rdx, rsi, rdi, rax, rbp; pop \reg; .endr",
        #[cfg(unix)]
        ".cfi_def_cfa rsp, 8; .cfi_restore rbp; jmp r11; .cfi_endproc",
        // By the prefix the unwinder knows that the jump ends an epilogue.
        #[cfg(windows)]
        "rex64 jmp r11; .seh_endproc",
        #[cfg(windows)]
        this = sym trampoline,
        first_call = sym crate::lazy::first_call,
        has_avx = sym HAS_AVX,
    )
}

#[cfg(unix)]
#[unsafe(naked)]
pub unsafe extern "C" fn call_outermost(first: u64, second: u64, third: u64, function: u64) -> i32 {
    std::arch::naked_asm!(
        ".cfi_startproc",
        crate::os::personality_directive!(),
        ".cfi_undefined rip",
        "push rax",
        ".cfi_def_cfa_offset 16",
        "call rcx",
        "pop rcx",
        ".cfi_def_cfa_offset 8",
        "ret",
        ".cfi_endproc",
        #[cfg(not(target_os = "macos"))]
        ".Lmirlin_personality: jmp {personality}",
        personality = sym crate::os::personality,
    )
}

/// Here the frame has its caller, and the personality function ends the search for a handler.
#[cfg(windows)]
#[unsafe(naked)]
pub unsafe extern "C-unwind" fn call_outermost(first: u64, second: u64, third: u64, function: u64) -> i32 {
    std::arch::naked_asm!(
        ".seh_proc {this}",
        ".seh_handler {personality}, @except",
        "sub rsp, 40",
        ".seh_stackalloc 40",
        ".seh_endprologue",
        "call r9",
        // The unwinder calls no handler for a return address that is in an epilogue.
        "nop",
        "add rsp, 40",
        "ret",
        ".seh_endproc",
        this = sym call_outermost,
        personality = sym crate::os::personality,
    )
}

pub const DESCRIPTOR_RELOCATIONS: &[(RelocationType, Option<RelocationType>)] =
    &[(R_X86_64_TLSGD, Some(R_X86_64_PC32))];

pub extern "C" fn thread_offset() {}
