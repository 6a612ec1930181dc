//! The features that the code can use, beyond SSE2, and the processors that have them.

use mirlin_mir::{Feature, FeatureTable, Features};

// Each takes in those that it implies.
pub(crate) const POPCNT: Features = Features::bit(0);
pub(crate) const LZCNT: Features = Features::bit(1);
pub(crate) const BMI: Features = Features::bit(2);
pub(crate) const BMI2: Features = Features::bit(3);
const SSE3: Features = Features::bit(4);
pub(crate) const SSSE3: Features = Features::bit(5).and(SSE3);
pub(crate) const SSE41: Features = Features::bit(6).and(SSSE3);
pub(crate) const SSE42: Features = Features::bit(7).and(SSE41);
/// A function that adds AVX to a module with SSE4.2 adds only this.
pub(crate) const AVX_ALONE: Features = Features::bit(8);
pub(crate) const AVX: Features = AVX_ALONE.and(SSE42);
pub(crate) const AVX2: Features = Features::bit(9).and(AVX);
pub(crate) const FMA: Features = Features::bit(10).and(AVX);
const AVX512: Features = Features::bit(11).and(AVX2).and(FMA).and(F16C);
pub(crate) const F16C: Features = Features::bit(12).and(AVX);
pub(crate) const MOVBE: Features = Features::bit(13);
pub(crate) const CX16: Features = Features::bit(14);

const V2: Features = SSE42.and(POPCNT).and(CX16);
const V3: Features = V2.and(AVX2).and(FMA).and(LZCNT).and(BMI).and(BMI2).and(F16C).and(MOVBE);

macro_rules! features {
    ($($name:tt $bits:ident $detected:tt;)*) => {
        &[$(Feature {
            name: $name,
            bits: $bits,
            #[cfg(target_arch = "x86_64")]
            is_native: || std::arch::is_x86_feature_detected!($detected),
            #[cfg(not(target_arch = "x86_64"))]
            is_native: || false,
        },)* Feature::restriction("soft-float", Features::SOFT_FLOAT)]
    };
}

#[rustfmt::skip]
pub(crate) const TABLE: FeatureTable = FeatureTable {
    // LLVM's name, and then Rust's.
    features: features! {
        "popcnt"  POPCNT "popcnt";
        "lzcnt"   LZCNT  "lzcnt";
        "bmi"     BMI    "bmi1";
        "bmi2"    BMI2   "bmi2";
        "movbe"   MOVBE  "movbe";
        "cx16"    CX16   "cmpxchg16b";
        "sse3"    SSE3   "sse3";
        "ssse3"   SSSE3  "ssse3";
        "sse4.1"  SSE41  "sse4.1";
        "sse4.2"  SSE42  "sse4.2";
        "avx"     AVX    "avx";
        "avx2"    AVX2   "avx2";
        "fma"     FMA    "fma";
        "f16c"    F16C   "f16c";
        "avx512f" AVX512 "avx512f";
    },
    implying: &[
        ("-sse -sse2", Features::SOFT_FLOAT),
        ("fma4 sm3 vpclmulqdq xop", AVX),
        ("avxifma avxneconvert avxvnni avxvnniint16 avxvnniint8 sha512 sm4 vaes", AVX2),
        ("amx-avx512 avx10.1 avx10.1-256 avx10.1-512 avx10.2 avx10.2-256 avx10.2-512 avx512bf16 avx512bitalg avx512bw avx512cd \
          avx512dq avx512er avx512fp16 avx512ifma avx512pf avx512vbmi avx512vbmi2 avx512vl avx512vnni avx512vp2intersect \
          avx512vpopcntdq", AVX512),
    ],
    processors: &[
        ("athlon64-sse3 k8-sse3 opteron-sse3", SSE3),
        ("nocona", SSE3.and(CX16)),
        ("core2", SSSE3.and(CX16)),
        ("atom bonnell", SSSE3.and(CX16).and(MOVBE)),
        ("penryn", SSE41.and(CX16)),
        ("amdfam10 barcelona", SSE3.and(POPCNT).and(LZCNT).and(CX16)),
        ("btver1", SSSE3.and(POPCNT).and(LZCNT).and(CX16)),
        ("x86-64-v2 corei7 nehalem westmere", V2),
        ("goldmont goldmont-plus silvermont slm tremont", V2.and(MOVBE)),
        ("corei7-avx sandybridge", V2.and(AVX)),
        ("core-avx-i ivybridge", V2.and(F16C)),
        ("bdver1", V2.and(AVX).and(LZCNT)),
        ("btver2", V2.and(F16C).and(LZCNT).and(BMI).and(MOVBE)),
        ("bdver2 bdver3", V2.and(FMA).and(F16C).and(LZCNT).and(BMI)),
        ("x86-64-v3 alderlake arrowlake arrowlake-s bdver4 broadwell clearwaterforest core-avx2 gracemont grandridge haswell \
          lunarlake meteorlake pantherlake raptorlake sierraforest skylake wildcatlake znver1 znver2 znver3", V3),
        ("x86-64-v4 cannonlake cascadelake cooperlake diamondrapids emeraldrapids graniterapids graniterapids-d icelake-client \
          icelake-server knl knm novalake rocketlake sapphirerapids skx skylake-avx512 tigerlake znver4 znver5", V3.and(AVX512)),
    ],
};
