//! A calling convention places a signature with no function and no pass.

use mirlin_mir::{Param, Signature};
use mirlin_target::{Location, Target};

#[test]
fn each_convention_can_be_asked_alone() {
    let signature = Signature::new([Param::I32, Param::F64, Param::I64], [Param::I64]);
    for (triple, expected) in [
        ("x86_64", "rdi xmm0 rsi -> rax"),
        ("aarch64", "x0 q0 x1 -> x0"),
        // A double takes an even pair of registers, and the stack has room for the four that carry arguments.
        ("mipsel", "a0 a2 a3 16 20 -> v0 v1"),
    ] {
        let target = Target::find(crate::BACKENDS, triple).unwrap();
        let describe = |assignment: mirlin_target::Assignment| {
            let places = assignment.pieces.iter().map(|piece| match piece.location {
                Location::Reg(reg) => target.isa.reg(reg).name.to_owned(),
                Location::Stack(offset) => offset.to_string(),
                Location::FloatStack => "st".to_owned(),
            });
            places.collect::<Vec<_>>().join(" ")
        };
        let params = describe(target.abi.assign_params(&signature, None));
        let results = describe(target.abi.assign_results(&signature).unwrap());
        assert_eq!(format!("{params} -> {results}"), expected, "{triple}");
    }
}
