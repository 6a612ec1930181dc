//! Registers, classes and sub-register indices.

use mirlin_mir::{Bank, ClassDesc, PhysReg, RegClass, RegDesc, SubReg, SubRegDesc};

pub const GR32: RegClass = RegClass(0);
pub const GR64: RegClass = RegClass(1);
pub const GR8: RegClass = RegClass(2);
pub const GR16: RegClass = RegClass(3);
pub const FR32: RegClass = RegClass(4);
pub const FR64: RegClass = RegClass(5);
pub const VR128: RegClass = RegClass(6);
pub const VR256: RegClass = RegClass(7);

pub(super) static CLASSES: &[ClassDesc] = &[
    ClassDesc { name: "gr32", bank: Bank::Gpr, bits: 32, regs: DWORDS },
    ClassDesc { name: "gr64", bank: Bank::Gpr, bits: 64, regs: QWORDS },
    ClassDesc { name: "gr8", bank: Bank::Gpr, bits: 8, regs: BYTES },
    ClassDesc { name: "gr16", bank: Bank::Gpr, bits: 16, regs: WORDS },
    ClassDesc { name: "fr32", bank: Bank::Fpr, bits: 32, regs: XMMS },
    ClassDesc { name: "fr64", bank: Bank::Fpr, bits: 64, regs: XMMS },
    ClassDesc { name: "vr128", bank: Bank::Fpr, bits: 128, regs: XMMS },
    ClassDesc { name: "vr256", bank: Bank::Fpr, bits: 256, regs: YMMS },
    // These leave out only a register that is never allocated.
    ClassDesc { name: "gr32_nosp", bank: Bank::Gpr, bits: 32, regs: DWORDS },
    ClassDesc { name: "gr64_nosp", bank: Bank::Gpr, bits: 64, regs: QWORDS },
    ClassDesc { name: "gr64_with_sub_8bit", bank: Bank::Gpr, bits: 64, regs: QWORDS },
    // The allocator keeps the address of a tail call out of the epilogue's way, whatever its class.
    ClassDesc { name: "gr64_tc", bank: Bank::Gpr, bits: 64, regs: QWORDS },
];

pub const SUB_8BIT: SubReg = SubReg(0);
pub const SUB_16BIT: SubReg = SubReg(1);
pub const SUB_32BIT: SubReg = SubReg(2);
pub const SUB_XMM: SubReg = SubReg(3);

pub(super) static SUB_REGS: &[SubRegDesc] = &[
    SubRegDesc { name: "sub_8bit", class: GR8 },
    SubRegDesc { name: "sub_16bit", class: GR16 },
    SubRegDesc { name: "sub_32bit", class: GR32 },
    SubRegDesc { name: "sub_xmm", class: VR128 },
];

/// DWARF numbers the first eight registers in another order than the encoding does.
const DWARF: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];

// An integer register has three units: its low byte, its second byte, and the rest.
// Writing 32 bits clears the upper half, so eax and rax have the same units.
mirlin_target::rows::registers! {
    QWORDS: Some(GR64), |n| (n, 0b111 << (3 * n), DWARF[n as usize]), [
        RAX "rax" RCX "rcx" RDX "rdx" RBX "rbx" RSP "rsp" RBP "rbp" RSI "rsi" RDI "rdi"
        R8 "r8" R9 "r9" R10 "r10" R11 "r11" R12 "r12" R13 "r13" R14 "r14" R15 "r15"
    ];
    DWORDS: Some(GR32), |n| (n, 0b111 << (3 * n), DWARF[n as usize]), [
        EAX "eax" ECX "ecx" EDX "edx" EBX "ebx" ESP "esp" EBP "ebp" ESI "esi" EDI "edi"
        R8D "r8d" R9D "r9d" R10D "r10d" R11D "r11d" R12D "r12d" R13D "r13d" R14D "r14d" R15D "r15d"
    ];
    WORDS: Some(GR16), |n| (n, 0b011 << (3 * n), DWARF[n as usize]), [
        AX "ax" CX "cx" DX "dx" BX "bx" SP "sp" BP "bp" SI "si" DI "di"
        R8W "r8w" R9W "r9w" R10W "r10w" R11W "r11w" R12W "r12w" R13W "r13w" R14W "r14w" R15W "r15w"
    ];
    BYTES: Some(GR8), |n| (n, 0b001 << (3 * n), DWARF[n as usize]), [
        AL "al" CL "cl" DL "dl" BL "bl" SPL "spl" BPL "bpl" SIL "sil" DIL "dil"
        R8B "r8b" R9B "r9b" R10B "r10b" R11B "r11b" R12B "r12b" R13B "r13b" R14B "r14b" R15B "r15b"
    ];
    XMMS: Some(VR128), |n| (n, 1 << (48 + n), 17 + n), [
        XMM0 "xmm0" XMM1 "xmm1" XMM2 "xmm2" XMM3 "xmm3" XMM4 "xmm4" XMM5 "xmm5" XMM6 "xmm6" XMM7 "xmm7"
        XMM8 "xmm8" XMM9 "xmm9" XMM10 "xmm10" XMM11 "xmm11" XMM12 "xmm12" XMM13 "xmm13" XMM14 "xmm14" XMM15 "xmm15"
    ];
    YMMS: Some(VR256), |n| (n, 1 << (48 + n), 17 + n), [
        YMM0 "ymm0" YMM1 "ymm1" YMM2 "ymm2" YMM3 "ymm3" YMM4 "ymm4" YMM5 "ymm5" YMM6 "ymm6" YMM7 "ymm7"
        YMM8 "ymm8" YMM9 "ymm9" YMM10 "ymm10" YMM11 "ymm11" YMM12 "ymm12" YMM13 "ymm13" YMM14 "ymm14" YMM15 "ymm15"
    ];
    SPECIALS: None, |n| (n, 1 << (64 + n), [16, 49, 54, 55, 64, 0][n as usize]), [
        RIP "rip" EFLAGS "eflags" FS "fs" GS "gs" MXCSR "mxcsr" SSP "ssp"
    ];
}
