//! A runtime that throws by itself, as `docs/cranelift.md` describes.

use crate::cases::{Case, Cases};
use mirlin::cranelift_codegen::data_value::DataValue::{I8, I64};
use support::{MACHINES, OPT_LEVELS};

/// The exception matches a tag that equals its context. One that nothing catches ends in a trap.
const RUNTIME: &str = "
function %catcher(i64, i8) -> i8 system_v {
    ss0 = explicit_slot 64, align = 16
    sig0 = (iptr, i64) system_v
    fn0 = %raise sig0
block0(v0: i64, v1: i8):
    v2 = stack_addr.iptr ss0
    v3 = uextend.iptr v1
    v4 = iconst.iptr 3
    v5 = iconst.i8 1
    v6 = iconst.i8 2
    v7 = iconst.i8 3
    try_call fn0(v2, v0), sig0, block1(v1), [
        context v3, tag1: block1(v5), tag2: block1(v6), context v4, tag1: block1(v1), default: block1(v7) ]
block1(v8: i8):
    return v8
}

function %raise(iptr, i64) system_v {
    fn0 = %matches(iptr, i32, iptr) -> i32 system_v
    fn1 = %stop(i32, i32) -> i32 system_v
    fn2 = %_Unwind_ForcedUnwind(iptr, iptr, iptr) -> i32 system_v
block0(v0: iptr, v1: i64):
    v2 = iconst.iptr 0
    v3 = func_addr.iptr fn0
    v4 = func_addr.iptr fn1
    store v1, v0
    store v2, v0+8
    store v3, v0+32
    v5 = call fn2(v0, v4, v2)
    trap user1
}

function %matches(iptr, i32, iptr) -> i32 system_v {
block0(v0: iptr, v1: i32, v2: iptr):
    v3 = ireduce.i8 v1
    v4 = ireduce.i8 v2
    v5 = icmp eq v3, v4
    v6 = uextend.i32 v5
    return v6
}

function %stop(i32, i32) -> i32 system_v {
block0(v0: i32, v1: i32):
    v2 = iconst.i32 16
    v3 = band v1, v2
    trapnz v3, user1
    return v3
}";

#[test]
fn an_exception_chooses_its_handler_by_the_context_and_a_foreign_one_goes_on() {
    let [ours, foreign] = [*b"MRLNCLIF", *b"OTHERLNG"].map(i64::from_be_bytes);
    let cases = [(ours, 1), (ours, 2), (ours, 9), (foreign, 1)];
    let cases = Cases {
        text: RUNTIME.to_owned(),
        functions: cranelift_reader::parse_functions(&RUNTIME.replace("iptr", "i64")).unwrap(),
        cases: cases.map(|(class, context)| Case { function: 0, args: vec![I64(class), I8(context)] }).into(),
        has_constants: false,
    };
    let expected = [Some(1), Some(2), Some(3), None].map(|handler| handler.map(|number| vec![I8(number)]));
    for (machine, level) in MACHINES.iter().flat_map(|machine| OPT_LEVELS.map(|level| (machine, level))) {
        assert_eq!(cases.in_mirlin(machine, level).unwrap(), expected, "{} {level:?}", machine.triple);
    }
}
