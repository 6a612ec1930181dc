//! The features that the code can use, beyond Armv8.0, and the processors that have them.

use mirlin_mir::{Feature, FeatureTable, Features};

pub(crate) const LSE: Features = Features::bit(0);
const CRC: Features = Features::bit(1);
const FP16: Features = Features::bit(2);
const DOT_PRODUCT: Features = Features::bit(3);
const AES: Features = Features::bit(4);
const SHA2: Features = Features::bit(5);
const SHA3: Features = Features::bit(6).and(SHA2);
const V8_1: Features = Features::bit(7).and(LSE).and(CRC);
const V8_2: Features = Features::bit(8).and(V8_1);

const EARLY: Features = CRC.and(AES).and(SHA2);
const LATER: Features = V8_2.and(FP16).and(DOT_PRODUCT);

macro_rules! features {
    ($($name:literal $bits:ident $detected:tt;)* [$($number:literal)*]) => {
        &[$(Feature {
            name: $name,
            bits: $bits,
            #[cfg(target_arch = "aarch64")]
            is_native: || std::arch::is_aarch64_feature_detected!($detected),
            #[cfg(not(target_arch = "aarch64"))]
            is_native: || false,
        },)*
        Feature::restriction("soft-float", Features::SOFT_FLOAT),
        Feature::restriction("strict-align", Features::STRICT_ALIGNMENT),
        $(Feature::restriction(concat!("reserve-x", $number), Features::fixed_register($number)),)*]
    };
}

#[rustfmt::skip]
pub(crate) const TABLE: FeatureTable = FeatureTable {
    // LLVM's name, and then Rust's for it or for something that comes with it.
    features: features! {
        "lse"      LSE         "lse";
        "crc"      CRC         "crc";
        "fullfp16" FP16        "fp16";
        "dotprod"  DOT_PRODUCT "dotprod";
        "aes"      AES         "aes";
        "sha2"     SHA2        "sha2";
        "sha3"     SHA3        "sha3";
        "v8.1a"    V8_1        "rdm";
        "v8.2a"    V8_2        "dpb";
        // The registers that can be reserved. The others carry arguments, or serve the frame.
        [9 10 11 12 13 14 18 20 21 22 23 24 25 26 27 28]
    },
    implying: &[
        ("-fp-armv8", Features::SOFT_FLOAT),
        ("v8.3a v8.4a v8.5a v8.6a v8.7a v8.8a v8.9a v9a v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a", V8_2),
    ],
    processors: &[
        ("cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73", EARLY),
        ("cortex-a55 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-x1 neoverse-n1", LATER.and(EARLY)),
        ("cortex-a510 cortex-a520 cortex-a710 cortex-a715 cortex-a720 cortex-x2 cortex-x3 cortex-x4 neoverse-n2 neoverse-v2", LATER),
        ("ampere1 apple-m1 apple-m2 apple-m3 apple-m4 neoverse-v1", LATER.and(EARLY).and(SHA3)),
    ],
};
