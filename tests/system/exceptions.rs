//! Exceptions from the builder, and Rust's panics. `cases/run/exceptions.cpp` has those of C++.

use mirlin::*;
use std::path::Path;
use support::*;

const DRIVER: &str = r#"
#include <cstdio>
extern "C" int classify(int), guarded(int);
extern "C" int provoke(int n) { if (n == 1) throw 1; if (n == 2) throw 2.0; if (n == 3) throw 'c'; return 40; }
int main() {
  for (int n = 0; n < 4; n++) std::printf("%d ", classify(n));
  try { guarded(0), guarded(3); } catch (char c) { std::printf("%c", c); }
}
"#;

/// `classify` catches a `double` and an `int`, and by a filter whatever is not an `int`. `guarded` only cleans up.
fn module(target: Target) -> Result<Module> {
    let (mut module, pointer) = (Module::new(target), Param::int(target.pointer()));
    let mut declare = |name, params: &[Param], results: &[Param]| {
        module.declare_function(name, Signature::new(params.to_vec(), results.to_vec()), Linkage::External)
    };
    let [classify, guarded, provoke, putchar] =
        ["classify", "guarded", "provoke", "putchar"].map(|name| declare(name, &[Param::I32], &[Param::I32]));
    let (classify, guarded, provoke, putchar) = (classify?, guarded?, provoke?, putchar?);
    let (begin, end) =
        (declare("__cxa_begin_catch", &[pointer], &[])?, declare("__cxa_end_catch", &[], &[])?);
    let personality = declare("__gxx_personality_v0", &[], &[])?;
    let (int, double) =
        (module.declare_data("_ZTIi", Linkage::External)?, module.declare_data("_ZTId", Linkage::External)?);

    let mut b = FunctionBuilder::new(&classify);
    let (n, result, pad, done) = (b.param(0), b.variable("result", Type::S32), b.new_block(), b.new_block());
    let before = b.add(n, n);
    b.set(result, before);
    let returned = b.call(&provoke, &[n])[0];
    b.unwind_to(
        pad,
        &personality,
        &[Clause::Catch(Some(double)), Clause::Filter(vec![int]), Clause::Catch(Some(int))],
    );
    b.set(result, returned);
    b.jump(done);
    b.switch_to(pad);
    let (exception, selector) = b.landing_pad();
    b.call(&begin, &[exception]);
    b.call(&end, &[]);
    let mut sum = b.get(result);
    for (ty, bonus) in [(int, 100), (double, 200)] {
        let (wanted, bonus, zero) = (b.selector(Some(ty)), b.int(Type::S32, bonus), b.int(Type::S32, 0));
        let matches = b.icmp(IntPredicate::Eq, selector, wanted);
        let bonus = b.select(matches, bonus, zero);
        sum = b.add(sum, bonus);
    }
    b.set(result, sum);
    b.jump(done);
    b.switch_to(done);
    let result = b.get(result);
    b.ret(&[result]);
    module.define_function(b)?;

    let mut b = FunctionBuilder::new(&guarded);
    let (n, pad) = (b.param(0), b.new_block());
    let results = b.call(&provoke, &[n]);
    b.unwind_to(pad, &personality, &[Clause::Cleanup]);
    b.ret(&results);
    b.switch_to(pad);
    let (exception, mark) = (b.landing_pad().0, b.int(Type::S32, b'!'.into()));
    b.call(&putchar, &[mark]);
    b.resume(exception);
    module.define_function(b).map(|()| module)
}

#[test]
fn the_builder_catches_filters_and_cleans_up() {
    let folder = scratch();
    let [object, driver] = ["built.o", "driver.cpp"].map(|name| folder.path().join(name));
    std::fs::write(&driver, DRIVER).unwrap();
    for machine in MACHINES {
        for level in OPT_LEVELS {
            let module = module(machine.target()).unwrap();
            std::fs::write(
                &object,
                Compiler::new(checked(level)).unwrap().compile(&module, Format::Object).unwrap(),
            )
            .unwrap();
            let printed = run(&mut machine.link(&[&object, &driver], &["-lstdc++"]));
            assert_eq!(printed, "40 102 204 6 !c", "{} {level:?}", machine.triple);
        }
    }
}

#[test]
fn a_rust_program_prints_what_rustc_makes_it_print() {
    let folder = scratch();
    let [ir, object, theirs] = ["panics.ll", "panics.o", "theirs"].map(|name| folder.path().join(name));
    let libraries = run(tool("rustc").args(["--print", "target-libdir"]));
    let files = std::fs::read_dir(libraries.trim()).unwrap().map(|entry| entry.unwrap().path());
    let is_std = |path: &Path| {
        path.file_name().unwrap().to_string_lossy().starts_with("libstd-")
            && path.extension().unwrap() == "so"
    };
    let std = files.into_iter().find(|path| is_std(path)).unwrap();

    for (level, number) in ALL_LEVELS.into_iter().zip([0, 2, 0]) {
        run(tool("rustc")
            .args([
                "--edition=2024",
                "-g",
                "-Cprefer-dynamic",
                "-Ccodegen-units=1",
                &format!("-Copt-level={number}"),
            ])
            .arg(format!("--emit=llvm-ir={},link={}", ir.display(), theirs.display()))
            .arg(in_repository("tests/programs/panics.rs")));
        run(&mut X86_64.mirlin(level, &ir, &object));
        let expected = run(tool(&theirs).env("LD_LIBRARY_PATH", libraries.trim()));
        assert!(expected.contains("[0, 1, 2, 3]\n[true, true, false]"), "{expected}");
        assert_eq!(
            run(X86_64.link(&[&object, &std], &[]).env("LD_LIBRARY_PATH", libraries.trim())),
            expected
        );
    }
}
