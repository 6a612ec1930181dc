//! Fuzzes the reader of MIR text, and the passes behind it.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(mirlin_fuzz::compile(
    bytes,
    |name, text| mirlin::Text::mir(name, text)
)));
