//! Fuzzes the reader of LLVM IR, and the passes behind it.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(mirlin_fuzz::compile(bytes, |name, text| {
    mirlin::Text::llvm_ir(name, text)
})));
