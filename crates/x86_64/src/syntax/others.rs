//! The instructions that only assembly has. A line is mnemonics, operands in Intel's order, and an encoding as in the table of
//! instructions. A `*` stands for each condition. A register that goes nowhere is a tied input, and only VEX's twin writes it.

use crate::encoding::Encoding;
use crate::regs;
use crate::slots::{I8, I16, I32, I64, LABEL, MEM, R8, R16, R32, R64, S32, U8, V128, V256};
use mirlin_mir::Slot;

const U16: Slot = Slot::Imm(0, u16::MAX as i64);
const AL: Slot = Slot::Fixed(regs::AL);
const AX: Slot = Slot::Fixed(regs::AX);
const EAX: Slot = Slot::Fixed(regs::EAX);
const CL: Slot = Slot::Fixed(regs::CL);
const DX: Slot = Slot::Fixed(regs::DX);
const XMM0: Slot = Slot::Fixed(regs::XMM0);

pub(super) struct Other {
    pub mnemonics: &'static str,
    pub slots: &'static [Slot],
    pub encoding: Encoding,
}

macro_rules! others {
    ($($mnemonics:literal ($($slot:ident),*) $bits:literal;)*) => {
        pub(super) static OTHERS: &[Other] =
            &[$(Other { mnemonics: $mnemonics, slots: &[$($slot),*], encoding: Encoding::parse($bits, &[$($slot),*]) }),*];
    };
}

others! {
    // Moves.
    "mov"                  (R8, I8)                     "B0 oi";
    "mov"                  (R16, I16)                   "66 B8 oi";
    "mov"                  (R32, I32)                   "B8 oi";
    "mov"                  (R64, S32)                   "W C7 /0 mi +r";
    "mov movabs"           (R64, I64)                   "W B8 oi";
    "movzx"                (R32, R8)                    "0F B6 rm +w";
    "movzx"                (R32, R16)                   "0F B7 rm +q";
    "movsx"                (R32, R8)                    "0F BE rm +w";
    "movsx"                (R32, R16)                   "0F BF rm +q";
    "movsx movsxd"         (R64, R32)                   "W 63 rm";
    "cmov*"                (R32, R32)                   "0F 40 rm +w";
    "set*"                 (R8)                         "0F 90 /0 m";
    "xchg"                 (R32, R32)                   "87 rm +b +r";
    "xchg"                 (MEM, R32)                   "87 mr +b";
    "xadd"                 (R32, R32)                   "0F C1 mr +b";
    "cmpxchg"              (R32, R32)                   "0F B1 mr +b";
    "cmpxchg8b"            (MEM)                        "0F C7 /1 m";
    "cmpxchg16b"           (MEM)                        "W 0F C7 /1 m";
    "movnti"               (MEM, R32)                   "0F C3 mr +q";
    "push"                 (R64)                        "50 o";
    "push"                 (R64)                        "FF /6 m";
    "push"                 (S32)                        "68 i +i8";
    "pop"                  (R64)                        "58 o";
    "pop"                  (R64)                        "8F /0 m";

    // Arithmetic.
    "adc"                  (R32, MEM)                   "13 rm +b";
    "adc"                  (R32, I32)                   "81 /2 mi +i8 +a15 +b";
    "sbb"                  (R32, MEM)                   "1B rm +b";
    "sbb"                  (R32, I32)                   "81 /3 mi +i8 +a1D +b";
    "test"                 (R32, MEM)                   "85 rm +b";
    "imul"                 (R32, I32)                   "69 bi +i8 +w";
    "adcx"                 (R32, R32)                   "66 0F 38 F6 rm +q";
    "adox"                 (R32, R32)                   "F3 0F 38 F6 rm +q";
    "mulx"                 (R32, R32, R32)              "V F2 0F 38 F6 rvm +q";
    "blsmsk"               (R32, R32)                   "V 0F 38 F3 /2 vm +q";
    "blsi"                 (R32, R32)                   "V 0F 38 F3 /3 vm +q";
    "crc32"                (R32, R8)                    "F2 0F 38 F0 rm";
    "crc32"                (R32, R16)                   "F2 0F 38 F1 rm +h";
    "crc32"                (R32, R32)                   "F2 0F 38 F1 rm +q";
    "crc32"                (R64, R8)                    "F2 W 0F 38 F0 rm";

    // Shifts and bits.
    "rol"                  (R32)                        "D1 /0 m +b";
    "rol"                  (R32, CL)                    "D3 /0 m- +b";
    "ror"                  (R32)                        "D1 /1 m +b";
    "ror"                  (R32, CL)                    "D3 /1 m- +b";
    "rcl"                  (R32)                        "D1 /2 m +b";
    "rcl"                  (R32, CL)                    "D3 /2 m- +b";
    "rcr"                  (R32)                        "D1 /3 m +b";
    "rcr"                  (R32, CL)                    "D3 /3 m- +b";
    "shl sal"              (R32)                        "D1 /4 m +b";
    "shl sal"              (R32, CL)                    "D3 /4 m- +b";
    "shr"                  (R32)                        "D1 /5 m +b";
    "shr"                  (R32, CL)                    "D3 /5 m- +b";
    "sar"                  (R32)                        "D1 /7 m +b";
    "sar"                  (R32, CL)                    "D3 /7 m- +b";
    "rcl"                  (R32, U8)                    "C1 /2 mi +1 +b";
    "rcr"                  (R32, U8)                    "C1 /3 mi +1 +b";
    "sal"                  (R32, U8)                    "C1 /4 mi +1 +b";
    "shld"                 (R32, R32, U8)               "0F A4 mri +w";
    "shld"                 (R32, R32, CL)               "0F A5 mr- +w";
    "shrd"                 (R32, R32, U8)               "0F AC mri +w";
    "shrd"                 (R32, R32, CL)               "0F AD mr- +w";
    "bt"                   (R32, U8)                    "0F BA /4 mi +w";
    "bts"                  (R32, R32)                   "0F AB mr +w";
    "bts"                  (R32, U8)                    "0F BA /5 mi +w";
    "btr"                  (R32, R32)                   "0F B3 mr +w";
    "btr"                  (R32, U8)                    "0F BA /6 mi +w";
    "btc"                  (R32, R32)                   "0F BB mr +w";
    "btc"                  (R32, U8)                    "0F BA /7 mi +w";

    // Control flow.
    "jmp"                  (LABEL)                      "EB j";
    "jmp"                  (LABEL)                      "E9 l";
    "jmp"                  (R64)                        "FF /4 m";
    "j*"                   (LABEL)                      "70 j";
    "j*"                   (LABEL)                      "0F 80 l";
    "call"                 (LABEL)                      "E8 l";
    "call"                 (R64)                        "FF /2 m";
    "ret"                  ()                           "C3";
    "ret"                  (U16)                        "C2 i";
    "jrcxz"                (LABEL)                      "E3 j";
    "loop"                 (LABEL)                      "E2 j";
    "int"                  (U8)                         "CD i";
    "nop"                  (R32)                        "0F 1F /0 m +w";
    "ud1"                  (R32, R32)                   "0F B9 rm +w";
    "xbegin"               (LABEL)                      "C7 F8 l";
    "xabort"               (U8)                         "C6 F8 i";

    // Those with no operand, and strings.
    "nop"                  ()                           "90";
    "leave"                ()                           "C9";
    "pushf pushfq"         ()                           "9C";
    "popf popfq"           ()                           "9D";
    "sahf"                 ()                           "9E";
    "lahf"                 ()                           "9F";
    "cbw cbtw"             ()                           "66 98";
    "cwde cwtl"            ()                           "98";
    "cdqe cltq"            ()                           "W 98";
    "cwd cwtd"             ()                           "66 99";
    "cdq"                  ()                           "99";
    "cqo"                  ()                           "W 99";
    "cmc"                  ()                           "F5";
    "clc"                  ()                           "F8";
    "stc"                  ()                           "F9";
    "cli"                  ()                           "FA";
    "sti"                  ()                           "FB";
    "cld"                  ()                           "FC";
    "std"                  ()                           "FD";
    "hlt"                  ()                           "F4";
    "syscall"              ()                           "0F 05";
    "sysretq"              ()                           "W 0F 07";
    "iretq"                ()                           "W CF";
    "cpuid"                ()                           "0F A2";
    "rdtscp"               ()                           "0F 01 F9";
    "rdpmc"                ()                           "0F 33";
    "rdmsr"                ()                           "0F 32";
    "wrmsr"                ()                           "0F 30";
    "swapgs"               ()                           "0F 01 F8";
    "wbinvd"               ()                           "0F 09";
    "clac"                 ()                           "0F 01 CA";
    "stac"                 ()                           "0F 01 CB";
    "xgetbv"               ()                           "0F 01 D0";
    "xsetbv"               ()                           "0F 01 D1";
    "xend"                 ()                           "0F 01 D5";
    "xtest"                ()                           "0F 01 D6";
    "rdpkru"               ()                           "0F 01 EE";
    "wrpkru"               ()                           "0F 01 EF";
    "serialize"            ()                           "0F 01 E8";
    "monitor"              ()                           "0F 01 C8";
    "mwait"                ()                           "0F 01 C9";
    "lfence"               ()                           "0F AE E8";
    "sfence"               ()                           "0F AE F8";
    "emms"                 ()                           "0F 77";
    "vzeroall"             ()                           "L 0F 77";
    "fninit"               ()                           "DB E3";
    "fnclex"               ()                           "DB E2";
    "fwait wait"           ()                           "9B";
    "movsb"                ()                           "A4";
    "movsw"                ()                           "66 A5";
    "movsd movsl"          ()                           "A5";
    "movsq"                ()                           "W A5";
    "cmpsb"                ()                           "A6";
    "cmpsw"                ()                           "66 A7";
    "cmpsd cmpsl"          ()                           "A7";
    "cmpsq"                ()                           "W A7";
    "stosb"                ()                           "AA";
    "stosw"                ()                           "66 AB";
    "stosd stosl"          ()                           "AB";
    "stosq"                ()                           "W AB";
    "lodsb"                ()                           "AC";
    "lodsw"                ()                           "66 AD";
    "lodsd lodsl"          ()                           "AD";
    "lodsq"                ()                           "W AD";
    "scasb"                ()                           "AE";
    "scasw"                ()                           "66 AF";
    "scasd scasl"          ()                           "AF";
    "scasq"                ()                           "W AF";

    // The processor's state.
    "rdrand"               (R32)                        "0F C7 /6 m +w +r";
    "rdseed"               (R32)                        "0F C7 /7 m +w +r";
    "rdfsbase"             (R32)                        "F3 0F AE /0 m +q +r";
    "rdgsbase"             (R32)                        "F3 0F AE /1 m +q +r";
    "wrfsbase"             (R32)                        "F3 0F AE /2 m +q +r";
    "wrgsbase"             (R32)                        "F3 0F AE /3 m +q +r";
    "rdpid"                (R64)                        "F3 0F C7 /7 m +r";
    "rdsspq"               (R64)                        "F3 W 0F 1E /1 m +r";
    "incsspq"              (R64)                        "F3 W 0F AE /5 m +r";
    "fxsave"               (MEM)                        "0F AE /0 m";
    "fxrstor"              (MEM)                        "0F AE /1 m";
    "fxsave64"             (MEM)                        "W 0F AE /0 m";
    "fxrstor64"            (MEM)                        "W 0F AE /1 m";
    "xsave"                (MEM)                        "0F AE /4 m";
    "xrstor"               (MEM)                        "0F AE /5 m";
    "xsave64"              (MEM)                        "W 0F AE /4 m";
    "xrstor64"             (MEM)                        "W 0F AE /5 m";
    "clflush"              (MEM)                        "0F AE /7 m";
    "clflushopt"           (MEM)                        "66 0F AE /7 m";
    "clwb"                 (MEM)                        "66 0F AE /6 m";
    "prefetchw"            (MEM)                        "0F 0D /1 m";
    "vldmxcsr"             (MEM)                        "V 0F AE /2 m";
    "vstmxcsr"             (MEM)                        "V 0F AE /3 m";
    "fnstenv"              (MEM)                        "D9 /6 m";
    "fldenv"               (MEM)                        "D9 /4 m";
    "fnstsw"               (MEM)                        "DD /7 m";
    "sgdt"                 (MEM)                        "0F 01 /0 m";
    "sidt"                 (MEM)                        "0F 01 /1 m";
    "lgdt"                 (MEM)                        "0F 01 /2 m";
    "lidt"                 (MEM)                        "0F 01 /3 m";
    "invlpg"               (MEM)                        "0F 01 /7 m";
    "fnstsw"               (AX)                         "DF E0 -";
    "in"                   (AL, DX)                     "EC --";
    "in"                   (AL, U8)                     "E4 -i";
    "out"                  (DX, AL)                     "EE --";
    "out"                  (U8, AL)                     "E6 i-";
    "in"                   (AX, DX)                     "66 ED --";
    "in"                   (AX, U8)                     "66 E5 -i";
    "out"                  (DX, AX)                     "66 EF --";
    "out"                  (U8, AX)                     "66 E7 i-";
    "in"                   (EAX, DX)                    "ED --";
    "in"                   (EAX, U8)                    "E5 -i";
    "out"                  (DX, EAX)                    "EF --";
    "out"                  (U8, EAX)                    "E7 i-";

    // Moves of vectors.
    "movaps"               (MEM, V128)                  "0F 29 mr +y";
    "movapd"               (V128, V128)                 "66 0F 28 rm +y";
    "movapd"               (MEM, V128)                  "66 0F 29 mr +y";
    "movups"               (V128, V128)                 "0F 10 rm +y";
    "movupd"               (V128, V128)                 "66 0F 10 rm +y";
    "movupd"               (MEM, V128)                  "66 0F 11 mr +y";
    "movdqa"               (V128, V128)                 "66 0F 6F rm +y";
    "movdqa"               (MEM, V128)                  "66 0F 7F mr +y";
    "movdqu"               (V128, V128)                 "F3 0F 6F rm +y";
    "movdqu"               (MEM, V128)                  "F3 0F 7F mr +y";
    "movss"                (V128, V128, V128)           "F3 0F 10 r-m +x +r";
    "movsd"                (V128, V128, V128)           "F2 0F 10 r-m +x +r";
    "movq"                 (V128, V128)                 "F3 0F 7E rm +x";
    "movq"                 (MEM, V128)                  "66 0F D6 mr +x";
    "movlps"               (V128, V128, MEM)            "0F 12 r-m +x";
    "movlps"               (MEM, V128)                  "0F 13 mr +x";
    "movlpd"               (V128, V128, MEM)            "66 0F 12 r-m +x";
    "movlpd"               (MEM, V128)                  "66 0F 13 mr +x";
    "movhps"               (V128, V128, MEM)            "0F 16 r-m +x";
    "movhps"               (MEM, V128)                  "0F 17 mr +x";
    "movhpd"               (V128, V128, MEM)            "66 0F 16 r-m +x";
    "movhpd"               (MEM, V128)                  "66 0F 17 mr +x";
    "movhlps"              (V128, V128, V128)           "0F 12 r-m +x +r";
    "movlhps"              (V128, V128, V128)           "0F 16 r-m +x +r";
    "movddup"              (V128, V128)                 "F2 0F 12 rm +y";
    "movsldup"             (V128, V128)                 "F3 0F 12 rm +y";
    "movshdup"             (V128, V128)                 "F3 0F 16 rm +y";
    "movntps"              (MEM, V128)                  "0F 2B mr +y";
    "movntpd"              (MEM, V128)                  "66 0F 2B mr +y";
    "movntdq"              (MEM, V128)                  "66 0F E7 mr +y";
    "movntdqa"             (V128, MEM)                  "66 0F 38 2A rm +y";
    "lddqu"                (V128, MEM)                  "F2 0F F0 rm +y";
    "maskmovdqu"           (V128, V128)                 "66 0F F7 rm +x +r";
    "pextrw"               (R32, V128, U8)              "66 0F C5 rmi +x +r";
    "pextrb"               (R32, V128, U8)              "66 0F 3A 14 mri +x";
    "pextrw"               (R32, V128, U8)              "66 0F 3A 15 mri +x";
    "pextrd"               (R32, V128, U8)              "66 0F 3A 16 mri +x";
    "pextrq"               (R64, V128, U8)              "66 W 0F 3A 16 mri +x";
    "extractps"            (R32, V128, U8)              "66 0F 3A 17 mri +x";
    "pinsrb"               (V128, V128, R32, U8)        "66 0F 3A 20 r-mi +x";
    "pinsrd"               (V128, V128, R32, U8)        "66 0F 3A 22 r-mi +x";
    "pinsrq"               (V128, V128, R64, U8)        "66 W 0F 3A 22 r-mi +x";

    // The rest of SSE.
    "andpd"                (V128, V128, V128)           "66 0F 54 r-m +y";
    "andnpd"               (V128, V128, V128)           "66 0F 55 r-m +y";
    "orpd"                 (V128, V128, V128)           "66 0F 56 r-m +y";
    "xorpd"                (V128, V128, V128)           "66 0F 57 r-m +y";
    "pandn"                (V128, V128, V128)           "66 0F DF r-m +y";
    "unpcklps"             (V128, V128, V128)           "0F 14 r-m +y";
    "unpckhps"             (V128, V128, V128)           "0F 15 r-m +y";
    "unpcklpd"             (V128, V128, V128)           "66 0F 14 r-m +y";
    "unpckhpd"             (V128, V128, V128)           "66 0F 15 r-m +y";
    "shufpd"               (V128, V128, V128, U8)       "66 0F C6 r-mi +y";
    "blendps"              (V128, V128, V128, U8)       "66 0F 3A 0C r-mi +y";
    "blendpd"              (V128, V128, V128, U8)       "66 0F 3A 0D r-mi +y";
    "vsqrtss"              (V128, V128, V128)           "V F3 0F 51 rvm";
    "vsqrtsd"              (V128, V128, V128)           "V F2 0F 51 rvm";
    "vcvtss2sd"            (V128, V128, V128)           "V F3 0F 5A rvm";
    "pblendvb"             (V128, V128)                 "66 0F 38 10 rm";
    "pblendvb"             (V128, V128, XMM0)           "66 0F 38 10 rm-";
    "blendvps"             (V128, V128)                 "66 0F 38 14 rm";
    "blendvps"             (V128, V128, XMM0)           "66 0F 38 14 rm-";
    "blendvpd"             (V128, V128)                 "66 0F 38 15 rm";
    "blendvpd"             (V128, V128, XMM0)           "66 0F 38 15 rm-";
    "sha256rnds2"          (V128, V128)                 "0F 38 CB rm";
    "sha256rnds2"          (V128, V128, XMM0)           "0F 38 CB rm-";

    // The rest of AVX and AVX2.
    "vinserti128"          (V256, V256, V128, U8)       "L 66 0F 3A 38 rvmi";
    "vextracti128"         (V128, V256, U8)             "L 66 0F 3A 39 mri";
    "vperm2i128"           (V256, V256, V256, U8)       "L 66 0F 3A 46 rvmi";
    "vpermpd"              (V256, V256, U8)             "L 66 W 0F 3A 01 rmi";
    "vpermps"              (V256, V256, V256)           "L 66 0F 38 16 rvm";
    "vpermilps"            (V128, V128, U8)             "V 66 0F 3A 04 rmi +y";
    "vpermilpd"            (V128, V128, U8)             "V 66 0F 3A 05 rmi +y";
    "vbroadcastss"         (V128, V128)                 "V 66 0F 38 18 rm +y1";
    "vbroadcastsd"         (V256, V128)                 "L 66 0F 38 19 rm";
    "vbroadcastf128"       (V256, MEM)                  "L 66 0F 38 1A rm";
    "vbroadcasti128"       (V256, MEM)                  "L 66 0F 38 5A rm";
    "vmaskmovps"           (V128, V128, MEM)            "V 66 0F 38 2C rvm +y";
    "vmaskmovps"           (MEM, V128, V128)            "V 66 0F 38 2E mvr +y";
    "vmaskmovpd"           (V128, V128, MEM)            "V 66 0F 38 2D rvm +y";
    "vmaskmovpd"           (MEM, V128, V128)            "V 66 0F 38 2F mvr +y";
    "vpmaskmovd"           (V128, V128, MEM)            "V 66 0F 38 8C rvm +y";
    "vpmaskmovd"           (MEM, V128, V128)            "V 66 0F 38 8E mvr +y";
    "vpmaskmovq"           (V128, V128, MEM)            "V 66 W 0F 38 8C rvm +y";
    "vpmaskmovq"           (MEM, V128, V128)            "V 66 W 0F 38 8E mvr +y";

    // FMA. Each stands for its three orders, and for floats and doubles.
    "vfmaddsub#p"          (V128, V128, V128)           "V 66 0F 38 96 rvm +y";
    "vfmsubadd#p"          (V128, V128, V128)           "V 66 0F 38 97 rvm +y";
    "vfmadd#p"             (V128, V128, V128)           "V 66 0F 38 98 rvm +y";
    "vfmadd#s"             (V128, V128, V128)           "V 66 0F 38 99 rvm";
    "vfmsub#p"             (V128, V128, V128)           "V 66 0F 38 9A rvm +y";
    "vfmsub#s"             (V128, V128, V128)           "V 66 0F 38 9B rvm";
    "vfnmadd#p"            (V128, V128, V128)           "V 66 0F 38 9C rvm +y";
    "vfnmadd#s"            (V128, V128, V128)           "V 66 0F 38 9D rvm";
    "vfnmsub#p"            (V128, V128, V128)           "V 66 0F 38 9E rvm +y";
    "vfnmsub#s"            (V128, V128, V128)           "V 66 0F 38 9F rvm";
}
