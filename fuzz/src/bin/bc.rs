//! Fuzzes the reader of LLVM bitcode, and the passes behind it.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(mirlin_fuzz::compile_bitcode(bytes)));
