//! The intrinsics that the reader expands itself, on boundary values.

use super::*;
use std::fmt::Write;

const INTEGERS: [&str; 7] = ["0", "1", "-1", "77", "-300", "32767", "-32768"];
const FLOATS: [&str; 5] = ["0.0", "0.5", "-0.75", "2.5", "-100.5"];
const VECTORS: [&str; 2] = ["<i32 1, i32 -2, i32 3, i32 40>", "<i32 0, i32 0, i32 -7, i32 8>"];
const MASKS: [&str; 3] = ["zeroinitializer", "<i1 0, i1 1, i1 1, i1 0>", "splat (i1 1)"];

/// A program that prints the bytes of each call's result.
#[derive(Default)]
struct Program {
    globals: String,
    body: String,
    count: usize,
}

impl Program {
    /// Calls with every mix of values. An argument is a type, or a type and a constant after `=`.
    fn call(&mut self, result: &str, name: &str, args: &[&str]) {
        let mut mixes = vec![Vec::<(&str, &str, bool)>::new()];
        for arg in args {
            let (ty, values, is_constant) = match arg.split_once('=') {
                Some((ty, value)) => (ty, vec![value], true),
                None if arg.contains("x i32") => (*arg, VECTORS.to_vec(), false),
                None if arg.contains("x i1") => (*arg, MASKS.to_vec(), false),
                None if arg.starts_with('i') => (*arg, INTEGERS.to_vec(), false),
                None => (*arg, FLOATS.to_vec(), false),
            };
            let longer = |mix: &Vec<_>| {
                values
                    .iter()
                    .map(|&value| [&mix[..], &[(ty, value, is_constant)]].concat())
                    .collect::<Vec<_>>()
            };
            mixes = mixes.iter().flat_map(longer).collect();
        }
        for mix in mixes {
            self.count += 1;
            let at = self.count;
            let mut passed = Vec::new();
            for (index, &(ty, value, is_constant)) in mix.iter().enumerate() {
                if is_constant {
                    passed.push(format!("{ty} {value}"));
                } else {
                    writeln!(self.globals, "@a{at}.{index} = global {ty} {value}").unwrap();
                    writeln!(self.body, "%a{at}.{index} = load volatile {ty}, ptr @a{at}.{index}").unwrap();
                    passed.push(format!("{ty} %a{at}.{index}"));
                }
            }
            let label =
                format!("{name} {:?}", mix.iter().map(|arg| arg.1).collect::<Vec<_>>()).replace('"', "");
            writeln!(self.globals, "@n{at} = constant [{} x i8] c\"{label}\\00\"", label.len() + 1).unwrap();
            writeln!(self.body, "%r{at} = call {result} @llvm.{name}({})", passed.join(", ")).unwrap();
            writeln!(self.body, "store {result} %r{at}, ptr @result call void @show(ptr @n{at})").unwrap();
        }
    }

    fn check(&self, machines: &[Machine]) {
        let Program { globals, body, count } = self;
        let text = format!(
            r#"{globals}
            @result = global <8 x i32> zeroinitializer
            @format = constant [28 x i8] c"%s %x %x %x %x %x %x %x %x\0A\00"
            declare i32 @printf(ptr, ...)
            define void @show(ptr %name) noinline {{
              {}
              call i32 (ptr, ...) @printf(ptr @format, ptr %name {})
              store <8 x i32> zeroinitializer, ptr @result
              ret void
            }}
            define i32 @main() {{ {body} ret i32 0 }}"#,
            (0..8)
                .map(|at| format!("%w{at} = load i32, ptr getelementptr (i32, ptr @result, i32 {at})\n"))
                .collect::<String>(),
            (0..8).map(|at| format!(", i32 %w{at}")).collect::<String>(),
        );
        for machine in machines {
            assert_eq!(agrees_with_llc(machine, &text).lines().count(), *count);
        }
    }
}

#[test]
fn fixed_point_and_carryless_arithmetic() {
    let mut program = Program::default();
    for name in ["smul.fix.sat", "umul.fix.sat", "smul.fix", "umul.fix"] {
        let ty = if name.ends_with("sat") { "i16" } else { "i32" };
        program.call(ty, &format!("{name}.{ty}"), &[ty, ty, "i32=7"]);
    }
    for divisor in ["i16=3", "i16=-200"] {
        program.call("i16", "sdiv.fix.sat.i16", &["i16", divisor, "i32=7"]);
        program.call("i16", "udiv.fix.sat.i16", &["i16", divisor, "i32=7"]);
    }
    program.call("i32", "sdiv.fix.i32", &["i32", "i32=-200", "i32=7"]);
    program.call("i64", "readsteadycounter", &[]);
    program.call("i16", "clmul.i16", &["i16", "i16"]);
    program.check(MACHINES);
}

#[test]
fn functions_of_the_maths_library() {
    let mut program = Program::default();
    for (ty, suffix) in [("float", "f32"), ("double", "f64")] {
        for name in ["atan", "tanh", "sinh", "exp10", "canonicalize"] {
            program.call(ty, &format!("{name}.{suffix}"), &[ty]);
        }
        for name in ["atan2", "minimumnum", "maximumnum"] {
            program.call(ty, &format!("{name}.{suffix}"), &[ty, ty]);
        }
        program.call(ty, &format!("maximumnum.{suffix}"), &[&format!("{ty}=0x7FF8000000000000"), ty]);
        program.call(ty, &format!("ldexp.{suffix}.i32"), &[ty, "i32"]);
        program.call(ty, &format!("powi.{suffix}.i32"), &[ty, "i32=3"]);
        program.call(&format!("{{{ty}, i32}}"), &format!("frexp.{suffix}.i32"), &[ty]);
        program.call(&format!("{{{ty}, {ty}}}"), &format!("modf.{suffix}"), &[ty]);
        program.call(&format!("{{{ty}, {ty}}}"), &format!("sincos.{suffix}"), &[ty]);
        program.call("i64", &format!("llround.i64.{suffix}"), &[ty]);
        program.call("i64", &format!("llrint.i64.{suffix}"), &[ty]);
    }
    program.call("<2 x float>", "atan.v2f32", &["<2 x float>=<float 0.5, float 3.0>"]);
    program.call("<4 x float>", "ldexp.v4f32.v4i32", &["<4 x float>=splat (float 1.5)", "<4 x i32>"]);
    program.call("half", "ldexp.f16.i32", &["half", "i32=2"]);
    // llc needs functions for `half` that libgcc lacks on MIPS.
    program.check(&MACHINES[..2]);
}

#[test]
fn moving_and_numbering_lanes() {
    let mut program = Program::default();
    let four = "<4 x i32>";
    program.call(four, "vector.reverse.v4i32", &[four]);
    program.call(four, "vector.splice.left.v4i32", &[four, four, "i32=1"]);
    program.call(four, "vector.splice.right.v4i32", &[four, four, "i32=1"]);
    program.call("<2 x i32>", "vector.extract.v2i32.v4i32", &[four, "i64=2"]);
    program.call(four, "vector.insert.v4i32.v2i32", &[four, "<2 x i32>=<i32 5, i32 6>", "i64=2"]);
    program.call("<8 x i32>", "vector.interleave2.v8i32", &[four, four]);
    program.call("{<2 x i32>, <2 x i32>}", "vector.deinterleave2.v4i32", &[four]);
    program.call(four, "stepvector.v4i32", &[]);
    program.call("i32", "experimental.cttz.elts.i32.v4i1", &["<4 x i1>", "i1=false"]);
    program.check(MACHINES);
    // On AArch64, llc takes the wrong lane.
    program.call("i32", "experimental.vector.extract.last.active.v4i32", &[four, "<4 x i1>", "i32=-9"]);
    program.check(&[X86_64]);
}
