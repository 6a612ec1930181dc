//! The instructions that only assembly has, in the notation of the table of instructions. `(a|b=400)` is a choice of spellings, each with
//! the bits that it flips. `#2N` is the bytes of two registers.

use crate::slots::*;
use mirlin_mir::Slot;

const HINT: Slot = Slot::Imm(0, 127);
const SYSTEM_REGISTER: Slot = Slot::Imm(0x8000, 0xffff);

macro_rules! others {
    ($($template:literal ($($slot:ident),*) $bits:literal;)*) => {
        /// The encodings stay text until they are needed, since the loader would copy their pages in every run.
        pub(super) static OTHERS: &[(&str, &[Slot], &str)] = &[$(($template, &[$($slot),*], $bits)),*];
    };
}

others! {
    // Integers.
    "(adc|adcs=20000000|sbc=40000000|sbcs=60000000) {0}, {1}, {2}" (W, W, W)                    "1A000000 dnm x";
    "(eon|bics=20000000) {0}, {1}, {2}{3}"                       (W, W, W, SHIFT_OR_ROTATE)   "4A200000 dnmS x";
    "(add|sub=40000000) {0}, {1}, {2}{3}"                        (WSP, WSP, W, EXTEND)        "0B200000 dnmE";
    "(adds|subs=40000000) {0}, {1}, {2}{3}"                      (W, WSP, W, EXTEND)          "2B200000 dnmE";
    "(adds|subs=40000000) {0}, {1}, {2}{3}"                      (X, XSP, W, EXTEND)          "AB200000 dnmE";
    "(adds|subs=40000000) {0}, {1}, {2}, uxtx"                   (X, XSP, X)                  "AB206000 dnm";
    "ccmn {0}, {1}, {2}, {3}"                                    (W, W, BIT16, CC)            "3A400000 nmoc x";
    "ccmn {0}, {1}, {2}, {3}"                                    (W, BIT32, BIT16, CC)        "3A400800 nroc x";
    "bfm {0}, {1}, {2}, {3}"                                     (W, W, BIT32, BIT32)         "33000000 dnrs";
    "bfm {0}, {1}, {2}, {3}"                                     (X, X, BIT64, BIT64)         "B3400000 dnrs";
    "(rev16|cls=1000) {0}, {1}"                                  (W, W)                       "5AC00400 dn x";
    "rev32 {0}, {1}"                                             (X, X)                       "DAC00800 dn";
    "(smsubl|umsubl=800000) {0}, {1}, {2}, {3}"                  (X, W, W, X)                 "9B208000 dnma";
    "adr {0}, {1}"                                               (X, SYMBOL)                  "10000000 dD";

    // Loads and stores that change their base, of pairs, and of small floats.
    "(strb|ldrb=400000|strh=40000000|ldrh=40400000|ldrsb=C00000|ldrsh=40C00000|str=80000000|ldr=80400000) {0}, [{1}], {2}" (W, XSP, S9)                 "38000400 dnu";
    "(strb|ldrb=400000|strh=40000000|ldrh=40400000|ldrsb=C00000|ldrsh=40C00000|str=80000000|ldr=80400000) {0}, [{1}, {2}]!" (W, XSP, S9)                 "38000C00 dnu";
    "(ldrsb=800000|ldrsh=40800000|ldrsw=80800000|str=C0000000|ldr=C0400000) {0}, [{1}], {2}" (X, XSP, S9)                 "38000400 dnu";
    "(ldrsb=800000|ldrsh=40800000|ldrsw=80800000|str=C0000000|ldr=C0400000) {0}, [{1}, {2}]!" (X, XSP, S9)                 "38000C00 dnu";
    "(str|ldr=400000) (b|h=40000000|s=80000000|d=C0000000|q=800000){0#}, [{1}], {2}" (Q, XSP, S9)                 "3C000400 dnu";
    "(str|ldr=400000) (b|h=40000000|s=80000000|d=C0000000|q=800000){0#}, [{1}, {2}]!" (Q, XSP, S9)                 "3C000C00 dnu";
    "(str|ldr=400000) b{0#}, [{1}, {2}]"                         (Q, BASE, OFFSET)            "3D000000 dni *1";
    "(str|ldr=400000) h{0#}, [{1}, {2}]"                         (Q, BASE, OFFSET)            "7D000000 dni *2";
    "(stur|ldur=400000) (b|h=40000000){0#}, [{1}, {2}]"          (Q, XSP, S9)                 "3C000000 dnu";
    "(stnp|ldnp=400000) {0}, {1}, [{2}, {3}]" (W, W, XSP, S7)              "28000000 danp x *4";
    "(stp|ldp=400000) {0}, {1}, [{2}], {3}"                      (W, W, XSP, S7)              "28800000 danp x *4";
    "(stp|ldp=400000) {0}, {1}, [{2}, {3}]!"                     (W, W, XSP, S7)              "29800000 danp x *4";
    "(stnp|ldnp=400000) {0}, {1}, [{2}, {3}]" (S, S, XSP, S7)              "2C000000 danp *4";
    "(stp|ldp=400000) {0}, {1}, [{2}], {3}"                      (S, S, XSP, S7)              "2C800000 danp *4";
    "(stp|ldp=400000) {0}, {1}, [{2}, {3}]!"                     (S, S, XSP, S7)              "2D800000 danp *4";
    "(stnp|ldnp=400000) {0}, {1}, [{2}, {3}]" (D, D, XSP, S7)              "6C000000 danp *8";
    "(stp|ldp=400000) {0}, {1}, [{2}], {3}"                      (D, D, XSP, S7)              "6C800000 danp *8";
    "(stp|ldp=400000) {0}, {1}, [{2}, {3}]!"                     (D, D, XSP, S7)              "6D800000 danp *8";
    "(stnp|ldnp=400000) {0}, {1}, [{2}, {3}]" (Q, Q, XSP, S7)              "AC000000 danp *16";
    "(stp|ldp=400000) {0}, {1}, [{2}], {3}"                      (Q, Q, XSP, S7)              "AC800000 danp *16";
    "(stp|ldp=400000) {0}, {1}, [{2}, {3}]!"                     (Q, Q, XSP, S7)              "AD800000 danp *16";
    "ldr {0}, {1}"                                               (W, SYMBOL)                  "18000000 dJ y";
    "ldr (s|d=40000000|q=80000000){0#}, {1}"                     (Q, SYMBOL)                  "1C000000 dJ";
    "prfm {0}, [{1}, {2}]"                                       (BIT32, BASE, OFFSET)        "F9800000 oni *8";

    // Atomics.
    "(ldxr|ldaxr=8000)(b|h=40000000|=80000000) {0}, [{1}]"       (W, XSP)                     "085F7C00 dn";
    "(ldxr|ldaxr=8000) {0}, [{1}]"                               (X, XSP)                     "C85F7C00 dn";
    "(stxr|stlxr=8000)(b|h=40000000|=80000000) {0}, {1}, [{2}]"  (W, W, XSP)                  "08007C00 mdn";
    "(stxr|stlxr=8000) {0}, {1}, [{2}]"                          (W, X, XSP)                  "C8007C00 mdn";
    "(ldxp|ldaxp=8000) {0}, {1}, [{2}]"                          (W, W, XSP)                  "887F0000 dan y";
    "(stxp|stlxp=8000) {0}, {1}, {2}, [{3}]"                     (W, W, W, XSP)               "88200000 mdan";
    "(stxp|stlxp=8000) {0}, {1}, {2}, [{3}]"                     (W, X, X, XSP)               "C8200000 mdan";
    "ldapr(b|h=40000000|=80000000) {0}, [{1}]"                   (W, XSP)                     "38BFC000 dn";
    "ldapr {0}, [{1}]"                                           (X, XSP)                     "F8BFC000 dn";
    "(ldadd|ldclr=1000|ldeor=2000|ldset=3000|ldsmax=4000|ldsmin=5000|ldumax=6000|ldumin=7000|swp=8000)(|a=800000|l=400000|al=C00000)(b|h=40000000) {0}, {1}, [{2}]" (W, W, XSP)                  "38200000 mdn";
    "(ldadd|ldclr=1000|ldeor=2000|ldset=3000|ldsmax=4000|ldsmin=5000|ldumax=6000|ldumin=7000|swp=8000)(|a=800000|l=400000|al=C00000) {0}, {1}, [{2}]" (W, W, XSP)                  "B8200000 mdn y";
    "cas(|a=400000|l=8000|al=408000)(b|h=40000000) {0}, {1}, [{2}]" (W, W, XSP)                  "08A07C00 mdn";
    "cas(|a=400000|l=8000|al=408000) {0}, {1}, [{2}]"            (W, W, XSP)                  "88A07C00 mdn y";

    // The system.
    "(svc|hvc=3|smc=2|hlt=400001) {0}"                           (U16)                        "D4000001 k";
    "udf {0}"                                                    (BIT32)                      "00000000 o";
    "hint {0}"                                                   (HINT)                       "D503201F k";
    "(dsb|isb=40|clrex=C0) {0}"                                  (BARRIER)                    "D503309F B";
    "(ssbb|pssbb=400)"                                           ()                           "D503309F";
    "(sb|eret=39C331F)"                                          ()                           "D50330FF";
    "mrs {0}, {1}"                                               (X, SYSTEM_REGISTER)         "D5200000 dk";
    "msr {0}, {1}"                                               (SYSTEM_REGISTER, X)         "D5000000 kd";
    "msr (daifset|daifclr=20|dit=80), {0}"                       (FLAG)                       "D50340DF B";
    "msr (daifset|daifclr=20), {0}"                              (BARRIER)                    "D50340DF B";
    "dc (zva|cvac=E00|cvau=F00|civac=A00|cvap=800), {0}"         (X)                          "D50B7420 d";
    "ic ivau, {0}"                                               (X)                          "D50B7520 d";

    // Floats.
    "(fmax|fmin=1000|fmaxnm=2000|fminnm=3000|fnmul=C000) {0}, {1}, {2}" (S, S, S)                    "1E204800 dnm";
    "(fmax|fmin=1000|fmaxnm=2000|fminnm=3000|fnmul=C000) {0}, {1}, {2}" (D, D, D)                    "1E604800 dnm";
    "(fmsub|fnmadd=208000|fnmsub=200000) {0}, {1}, {2}, {3}"     (S, S, S, S)                 "1F008000 dnma";
    "fcmpe {0}, {1}"                                             (S, S)                       "1E202010 nm";
    "(fcmp|fcmpe=10) {0}, #0.0"                                  (S)                          "1E202008 n";
    "fcvt(n|p=80000|m=100000|a=40000)(s|u=10000) {0}, {1}"       (W, S)                       "1E200000 dn x";
    "fcvt h{0#}, {1}"                                            (Q, S)                       "1E23C000 dn";
    "fcvt {0}, h{1#}"                                            (S, Q)                       "1EE24000 dn";
    "(fmsub|fnmadd=208000|fnmsub=200000) {0}, {1}, {2}, {3}"     (D, D, D, D)                 "1F408000 dnma";
    "fcmpe {0}, {1}"                                             (D, D)                       "1E602010 nm";
    "(fcmp|fcmpe=10) {0}, #0.0"                                  (D)                          "1E602008 n";
    "fcvt(n|p=80000|m=100000|a=40000)(s|u=10000) {0}, {1}"       (W, D)                       "1E600000 dn x";
    "fcvt h{0#}, {1}"                                            (Q, D)                       "1E63C000 dn";
    "fcvt {0}, h{1#}"                                            (D, Q)                       "1EE2C000 dn";
    "(fmul|fdiv=1000|fadd=2000|fsub=3000) h{0#}, h{1#}, h{2#}"   (Q, Q, Q)                    "1EE00800 dnm";
    "fmov h{0#}, {1}"                                            (Q, W)                       "1EE70000 dn";
    "fmov {0}, h{1#}"                                            (W, Q)                       "1EE60000 dn";
    "fmov {0}.d[1], {1}"                                         (Q, X)                       "9EAF0000 dn v";
    "fmov {0}, {1}.d[1]"                                         (X, Q)                       "9EAE0000 dn v";

    // NEON.
    "(bic|orn=800000|bit=20C00000|bif=20800000) {0}.T, {1}.T, {2}.T" (Q, Q, Q, ARRANGEMENT)       "0E601C00 dnmq @03";
    "(cmge|cmhs=20000000|cmtst=B000) {0}.T, {1}.T, {2}.T"        (Q, Q, Q, ARRANGEMENT)       "0E203C00 dnmA @BF";
    "(mla|mls=20000000|saba=E800|uaba=2000E800) {0}.T, {1}.T, {2}.T" (Q, Q, Q, ARRANGEMENT)       "0E209400 dnmA @3F";
    "(cmgt|cmge=20000000|cmeq=1000|cmle=20001000|cmlt=2000) {0}.T, {1}.T, #0" (Q, Q, ARRANGEMENT)          "0E208800 dnA @BF";
    "rev32 {0}.T, {1}.T"                                         (Q, Q, ARRANGEMENT)          "2E200800 dnA @0F";
    "(rev16|rbit=20404000) {0}.T, {1}.T"                         (Q, Q, ARRANGEMENT)          "0E201800 dnq @03";
    "(s|u=20000000)adalp {0}.P, {1}.T"                           (Q, Q, ARRANGEMENT)          "0E206800 dnA @3F";
    "(s|u=20000000)(addl|subl=2000|abal=5000|abdl=7000|mlal=8000|mlsl=A000)Z {0}.W, {1}.T, {2}.T" (Q, Q, Q, ARRANGEMENT)       "0E200000 dnmA @3F";
    "(s|u=20000000)(addw|subw=2000)Z {0}.W, {1}.W, {2}.T"        (Q, Q, Q, ARRANGEMENT)       "0E201000 dnmA @3F";
    "(|r=20000000)(addhn|subhn=2000)Z {0}.T, {1}.W, {2}.W"       (Q, Q, Q, ARRANGEMENT)       "0E204000 dnmA @3F";
    "(xtn|sqxtun=20000000|sqxtn=6000|uqxtn=20006000)Z {0}.T, {1}.W" (Q, Q, ARRANGEMENT)          "0E212800 dnA @3F";
    "pmull2 {0}.1q, {1}.2d, {2}.2d"                              (Q, Q, Q)                    "4EE0E000 dnm v";
    "(s|u=20000000)(sra|rshr=3000|rsra=2000) {0}.T, {1}.T, {3}"  (Q, Q, ARRANGEMENT, BY64)    "0F001400 dnzR @BF";
    "(s|u=20000000)qshl {0}.T, {1}.T, {3}"                       (Q, Q, ARRANGEMENT, BIT64)   "0F007400 dnzU @BF";
    "(s|u=20000000)shllZ {0}.W, {1}.T, {3}"                      (Q, Q, ARRANGEMENT, BIT32)   "0F00A400 dnzU @3F";
    "(shrn|rshrn=800|sqshrn=1000|uqshrn=20001000|sqrshrn=1800|uqrshrn=20001800|sqshrun=20000000|sqrshrun=20000800)Z {0}.T, {1}.W, {3}" (Q, Q, ARRANGEMENT, BY32)    "0F008400 dnzR @3F";
    "fmls {0}.T, {1}.T, {2}.T"                                   (Q, Q, Q, ARRANGEMENT)       "0EA0CC00 dnmF @B0";
    "(fadd|fsub=800000|fmul=20000800|fdiv=20002800|fmla=1800|fmls=801800|fmax=2000|fmin=802000) {0}.T, {1}.T, {2}.T" (Q, Q, Q, ARRANGEMENT)       "0E401400 dnmq @0C";
    "(fcmgt|fcmge=20000000|fcmeq=1000|fcmle=20001000|fcmlt=2000) {0}.T, {1}.T, #0.0" (Q, Q, ARRANGEMENT)          "0EA0C800 dnF @B0";
    "fcvtlZ {0}.W, {1}.T"                                        (Q, Q, ARRANGEMENT)          "0E617800 dnq @30";
    "fcvtnZ {0}.T, {1}.W"                                        (Q, Q, ARRANGEMENT)          "0E616800 dnq @30";
    "addp d{0#}, {1}.2d"                                         (Q, Q)                       "5EF1B800 dn v";
    "faddp s{0#}, {1}.2s"                                        (Q, Q)                       "7E30D800 dn v";
    "faddp d{0#}, {1}.2d"                                        (Q, Q)                       "7E70D800 dn v";
    "(add|sub=20000000) {0}, {1}, {2}"                           (D, D, D)                    "5EE08400 dnm";

    // By one lane.
    "(mul|mla=20008000|mls=2000C000|sqdmulh=4000|sqrdmulh=5000) {0}.T, {1}.T, {2}.E[{4}]" (Q, Q, Q, ARRANGEMENT, BIT8) "0F008000 dnmAI @3C";
    "(s|u=20000000)(mull|mlal=8000|mlsl=C000)Z {0}.W, {1}.T, {2}.E[{4}]" (Q, Q, Q, ARRANGEMENT, BIT8) "0F00A000 dnmAI @3C";
    "(fmul|fmla=8000|fmls=C000) {0}.T, {1}.T, {2}.E[{4}]"        (Q, Q, Q, ARRANGEMENT, BIT8) "0F009000 dnmAI @B0";
    "(s|u=20000000)dot {0}.T, {1}.B, {2}.4b[{4}]"                (Q, Q, Q, ARRANGEMENT, BIT8) "0F00E000 dnmAI @30";
    "dup {0}.T, {1}.E[{3}]"                                      (Q, Q, ARRANGEMENT, BIT16)   "0E000400 dnwh @BF";
    "dup E{0#}, {1}.E[{3}]"                                      (Q, Q, ARRANGEMENT, BIT16)   "1E000400 dnwh @AA";
    "dup {0}.T, {1}"                                             (Q, W, ARRANGEMENT)          "0E000C00 dnw @0F";
    "ins {0}.E[{3}], {1}"                                        (Q, W, ARRANGEMENT, BIT16)   "0E001C00 dnwh @0A";
    "ins {0}.E[{3}], {1}.E[{4}]"                                 (Q, Q, ARRANGEMENT, BIT16, BIT16) "2E000400 dnwhg @AA";
    "(umov|smov=1000) {0}, {1}.E[{3}]"                           (W, Q, ARRANGEMENT, BIT16)   "0E003C00 dnwh @05";
    "smov {0}, {1}.E[{3}]"                                       (X, Q, ARRANGEMENT, BIT16)   "0E002C00 dnwh @2A";
    "ext {0}.8b, {1}.8b, {2}.8b, {3}"                            (Q, Q, Q, BIT8)              "2E000000 dnme v";

    // Constants.
    "movi {0}.T, {1}"                                            (Q, BYTE, ARRANGEMENT)       "0F00E400 dvq @03";
    "movi {0}.2d, {1}"                                           (Q, BYTE)                    "6F00E400 dV v";
    "movi {0}, {1}"                                              (D, BYTE)                    "2F00E400 dV";
    "(movi|mvni=20000000|orr=1000|bic=20001000) {0}.T, {1}(|, lsl #0|, lsl #8=2000)" (Q, BYTE, ARRANGEMENT)       "0F008400 dvq @0C";
    "(movi|mvni=20000000|orr=1000|bic=20001000) {0}.T, {1}(|, lsl #0|, lsl #8=2000|, lsl #16=4000|, lsl #24=6000)" (Q, BYTE, ARRANGEMENT)       "0F000400 dvq @30";

    // Lists of registers.
    "(tbl|tbx=1000) {1}.T, <{0}.16b, {0+}.16b>, {2}.T"           (Q, Q, Q, ARRANGEMENT)       "0E002000 ndmq @03";
    "(tbl|tbx=1000) {1}.T, <{0}.16b, {0+}.16b, {0++}.16b>, {2}.T" (Q, Q, Q, ARRANGEMENT)       "0E004000 ndmq @03";
    "(tbl|tbx=1000) {1}.T, <{0}.16b, {0+}.16b, {0++}.16b, {0+++}.16b>, {2}.T" (Q, Q, Q, ARRANGEMENT)       "0E006000 ndmq @03";
    "(st|ld=400000)1 <{0}.T>, [{1}](|, #1N=9F0000)"              (Q, XSP, ARRANGEMENT)        "0C007000 dnZ @FF";
    "(st|ld=400000)1 <{0}.T>, [{1}], {2}"                        (Q, XSP, X_NOT_ZERO, ARRANGEMENT) "0C807000 dnmZ @FF";
    "(st|ld=400000)1 <{0}.T, {0+}.T>, [{1}](|, #2N=9F0000)"      (Q, XSP, ARRANGEMENT)        "0C00A000 dnZ @FF";
    "(st|ld=400000)1 <{0}.T, {0+}.T>, [{1}], {2}"                (Q, XSP, X_NOT_ZERO, ARRANGEMENT) "0C80A000 dnmZ @FF";
    "(st|ld=400000)1 <{0}.T, {0+}.T, {0++}.T>, [{1}](|, #3N=9F0000)" (Q, XSP, ARRANGEMENT)        "0C006000 dnZ @FF";
    "(st|ld=400000)1 <{0}.T, {0+}.T, {0++}.T>, [{1}], {2}"       (Q, XSP, X_NOT_ZERO, ARRANGEMENT) "0C806000 dnmZ @FF";
    "(st|ld=400000)1 <{0}.T, {0+}.T, {0++}.T, {0+++}.T>, [{1}](|, #4N=9F0000)" (Q, XSP, ARRANGEMENT)        "0C002000 dnZ @FF";
    "(st|ld=400000)1 <{0}.T, {0+}.T, {0++}.T, {0+++}.T>, [{1}], {2}" (Q, XSP, X_NOT_ZERO, ARRANGEMENT) "0C802000 dnmZ @FF";
    "(st|ld=400000)2 <{0}.T, {0+}.T>, [{1}](|, #2N=9F0000)"      (Q, XSP, ARRANGEMENT)        "0C008000 dnZ @BF";
    "(st|ld=400000)2 <{0}.T, {0+}.T>, [{1}], {2}"                (Q, XSP, X_NOT_ZERO, ARRANGEMENT) "0C808000 dnmZ @BF";
    "(st|ld=400000)3 <{0}.T, {0+}.T, {0++}.T>, [{1}](|, #3N=9F0000)" (Q, XSP, ARRANGEMENT)        "0C004000 dnZ @BF";
    "(st|ld=400000)3 <{0}.T, {0+}.T, {0++}.T>, [{1}], {2}"       (Q, XSP, X_NOT_ZERO, ARRANGEMENT) "0C804000 dnmZ @BF";
    "(st|ld=400000)4 <{0}.T, {0+}.T, {0++}.T, {0+++}.T>, [{1}](|, #4N=9F0000)" (Q, XSP, ARRANGEMENT)        "0C000000 dnZ @BF";
    "(st|ld=400000)4 <{0}.T, {0+}.T, {0++}.T, {0+++}.T>, [{1}], {2}" (Q, XSP, X_NOT_ZERO, ARRANGEMENT) "0C800000 dnmZ @BF";
    "ld1r <{0}.T>, [{1}]"                                        (Q, XSP, ARRANGEMENT)        "0D40C000 dnZ @FF";
    "(st|ld=400000)1 <{0}.s>[(0|1=1000|2=40000000|3=40001000)], [{1}](|, #4=9F0000)" (Q, XSP)                     "0D008000 dn v";
    "(st|ld=400000)1 <{0}.d>[(0|1=40000000)], [{1}](|, #8=9F0000)" (Q, XSP)                     "0D008400 dn v";
}
