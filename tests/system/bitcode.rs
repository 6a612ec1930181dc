//! Bitcode gives what the same module gives as text, whether that is an object or an error. Damage is an error.

use mirlin::{Compiler, ErrorKind, Format, Jit, Module, OptLevel, Options, Text};
use mirlin_llvm::demands::{DEMANDS, Place};
use std::fs;
use std::path::{Path, PathBuf};
use support::programs::{LIBRARIES, LUA, SQLITE};
use support::*;

/// The object, or the message of the error.
fn outcome(bytes: &[u8], machine: &Machine, options: Options) -> Result<Vec<u8>, String> {
    let text = Text::from_bytes("in", bytes).unwrap().for_target(machine.target());
    let compiled = Compiler::new(options).unwrap().compile_text(&text, Format::Object);
    compiled.map_err(|error| error.message().to_owned())
}

fn at(level: OptLevel) -> Options {
    let mut options = Options::default();
    options.opt_level = level;
    options
}

/// Returns whether they compile.
#[track_caller]
fn assert_alike(bitcode: &Path, text: &Path, machine: &Machine, level: OptLevel) -> bool {
    let [ours, expected] = [bitcode, text].map(|path| outcome(&fs::read(path).unwrap(), machine, at(level)));
    let errors = [&ours, &expected].map(|outcome| outcome.as_ref().err());
    assert!(
        ours == expected,
        "{bitcode:?} and {text:?} differ for {} at {level:?}: {errors:?}",
        machine.triple
    );
    ours.is_ok()
}

/// What one of LLVM's tools makes of a file. It is empty if the tool fails.
fn converted(program: &str, input: &Path, extension: &str) -> PathBuf {
    remembered(&(program, fs::read(input).unwrap()), extension, |output| {
        let status = attempt(tool(program).arg(input).arg("-o").arg(output)).status;
        assert!(matches!(status.code(), Some(0 | 1)), "{program}: {status}");
        if !status.success() {
            fs::write(output, "").unwrap();
        }
    })
}

/// The bitcode of a file of IR, and the text that LLVM prints for that, unless LLVM refuses the file.
fn assembled(ir: &Path) -> Option<(PathBuf, PathBuf)> {
    let bitcode = converted("llvm-as-22", ir, "bc");
    (fs::metadata(&bitcode).unwrap().len() > 0)
        .then(|| (bitcode.clone(), converted("llvm-dis-22", &bitcode, "ll")))
}

fn assembled_text(ir: &str) -> Option<(PathBuf, PathBuf)> {
    assembled(&remembered(&ir, "ll", |path| fs::write(path, ir).unwrap()))
}

/// The bitcode and the text that one of the two versions of clang writes for a file.
fn by_clang(clang: &str, source: &Path, machine: &Machine, flags: &[&str]) -> [PathBuf; 2] {
    [("-c", "bc"), ("-S", "ll")].map(|(form, extension)| {
        remembered(&(clang, fs::read(source).unwrap(), machine.triple, flags), extension, |output| {
            let mut command = tool(clang);
            command.arg(format!("--target={}", machine.triple)).args(["-w", "-fPIC", "-emit-llvm", form]);
            run(command.args(flags).arg(source).arg("-o").arg(output));
        })
    })
}

fn cases(folders: &[&str], extensions: &[&str]) -> Vec<PathBuf> {
    let entries =
        folders.iter().flat_map(|folder| fs::read_dir(in_repository("tests/cases").join(folder)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| extensions.iter().any(|&extension| path.extension().unwrap() == extension));
    paths.sort();
    paths
}

#[test]
fn the_cases_that_are_written_as_ir() {
    let mut compiled = 0;
    for (index, path) in cases(&["run", "faults", "code", "errors", "toolchain"], &["ll"]).iter().enumerate()
    {
        if let Some((bitcode, text)) = assembled(path) {
            compiled +=
                usize::from(assert_alike(&bitcode, &text, &MACHINES[index % 4], OPT_LEVELS[index % 3]));
        }
    }
    assert!(compiled > 25, "{compiled}");
}

#[test]
fn what_clang_writes_for_macos_and_windows() {
    for (machine, (level, own)) in OTHER_SYSTEMS
        .iter()
        .flat_map(|machine| LEVELS.into_iter().zip(OPT_LEVELS).map(move |level| (machine, level)))
    {
        let library = machine.is_windows().then_some("tests/system/systems/library.c");
        for source in library.into_iter().chain(["tests/cases/run/nested-handlers.cpp"]) {
            let (bitcode, text) = assembled(&machine.ir_of(&in_repository(source), level, &["-g"])).unwrap();
            assert!(assert_alike(&bitcode, &text, machine, own), "{source} for {}", machine.triple);
        }
    }
}

#[test]
fn what_compilers_seldom_write() {
    for (index, module) in include_str!("bitcode/rare.ll").split("\n----\n").enumerate() {
        let (bitcode, text) = assembled_text(module).unwrap_or_else(|| panic!("LLVM refuses {module}"));
        for level in [OptLevel::O0, OptLevel::O3] {
            assert!(assert_alike(&bitcode, &text, &X86_64, level) || index > 5, "{module}");
        }
    }
}

#[test]
fn arrays_of_numbers() {
    let hole = "i32 0, ".repeat(100);
    let (bitcode, text) = assembled_text(&format!(
        "@a = global [4 x i16] [i16 0, i16 -2, i16 256, i16 0]
        @b = constant [102 x i32] [i32 1, {hole} i32 16777216]
        @c = global {{ i8, [2 x i64] }} {{ i8 1, [2 x i64] [i64 -9223372036854775808, i64 258] }}
        @d = global [3 x float] [float -0.0, float 0x7FF4000000000000, float 0x36A0000000000000]
        @e = global [2 x [2 x double]] [[2 x double] [double 0.1, double 0.0], [2 x double] zeroinitializer]
        define [2 x i32] @f() {{ ret [2 x i32] [i32 1, i32 2] }}"
    ))
    .unwrap();
    for machine in MACHINES {
        assert!(assert_alike(&bitcode, &text, machine, OptLevel::O0));
    }
}

#[test]
fn each_attribute_is_honoured_or_refused_alike() {
    let codes = fs::read_to_string("/usr/include/llvm-22/llvm/Bitcode/LLVMBitCodes.h").unwrap();
    let count = codes.lines().filter(|line| line.trim_start().starts_with("ATTR_KIND_")).count();
    assert_eq!(count, 105, "the table of attributes must have the new ones");
    let rows = DEMANDS.iter().filter(|row| matches!(row.place, Place::Keyword | Place::Parameter));
    let mut harmless = String::new();
    for (row, name) in rows.flat_map(|row| row.names().map(move |name| (row, name))) {
        let argument = match name {
            "align" => " 64",
            "alignstack" | "dereferenceable" | "dereferenceable_or_null" | "vscale_range" => "(16)",
            "allocsize" => "(0)",
            "allockind" => "(\"free\")",
            "memory" | "captures" => "(none)",
            "nofpclass" => "(nan)",
            "range" => "(i128 1, 18446744073709551617)",
            "initializes" => "((0, 4), (8, 12))",
            "byval" | "byref" | "sret" | "inalloca" | "preallocated" | "elementtype" => "(i64)",
            _ => "",
        };
        let attribute = format!("{name}{argument}");
        let module = match row.place {
            _ if name == "builtin" => {
                "define void @calls(ptr %p) { call void %p() builtin ret void }\n".to_owned()
            }
            Place::Keyword => format!("define void @f.{name}(ptr %p) {attribute} {{ ret void }}\n"),
            _ => format!("define void @p.{name}(ptr {attribute} %p) {{ ret void }}\n"),
        };
        if outcome(module.as_bytes(), &X86_64, at(OptLevel::O0)).is_ok() {
            harmless += &module;
        } else {
            assert_unverified_alike(&module);
        }
    }
    assert_unverified_alike(&harmless);
}

/// LLVM's verifier would refuse many of the attributes where they stand.
fn assert_unverified_alike(module: &str) {
    let text = remembered(&module, "ll", |path| fs::write(path, module).unwrap());
    let bitcode = remembered(&("unverified", module), "bc", |path| {
        run(tool("llvm-as-22").arg("-disable-verify").arg(&text).arg("-o").arg(path));
    });
    assert_alike(&bitcode, &text, &X86_64, OptLevel::O0);
}

/// Each file takes one target and one set of flags, and with `FULL` all of them.
fn clangs_bitcode(clang: &str, sources: &[PathBuf], flags: &[(&[&str], OptLevel)]) {
    let builds: Vec<_> =
        MACHINES.iter().flat_map(|machine| flags.iter().map(move |flags| (machine, flags))).collect();
    for (index, source) in sources.iter().enumerate() {
        let chosen =
            builds.iter().enumerate().filter(|build| is_full() || build.0 == index * 7 % builds.len());
        for (_, &(machine, &(flags, level))) in chosen {
            let [bitcode, text] = by_clang(clang, source, machine, flags);
            assert!(assert_alike(&bitcode, &text, machine, level), "{source:?}");
        }
    }
}

/// Those that need no flags of their own.
fn programs() -> Vec<PathBuf> {
    let mut sources = cases(&["run", "faults"], &["c", "cpp"]);
    sources.retain(|path| {
        fs::read_to_string(path).is_ok_and(|text| !text.contains("flags:") && text.len() < 20_000)
    });
    sources.retain(|path| !path.ends_with("branch-over-huge-block.c"));
    sources
}

#[test]
fn clang_22() {
    let flags: [(&[&str], _); 5] = [
        (&["-O0"], OptLevel::O0),
        (&["-O0", "-g"], OptLevel::O0),
        (&["-O2", "-g", "-fstack-protector-all"], OptLevel::O2),
        (&["-O2", "-g", "-flto=thin"], OptLevel::O2),
        (&["-O2", "-g", "-Xclang", "-disable-llvm-passes"], OptLevel::O3),
    ];
    let sources = programs()
        .into_iter()
        .enumerate()
        .filter(|(index, path)| is_full() || index % 2 == 0 || path.extension().unwrap() == "cpp");
    clangs_bitcode("clang-22", &sources.map(|source| source.1).collect::<Vec<_>>(), &flags);
}

/// It has every kind of debug record, and classes.
#[test]
fn debug_information() {
    for (name, flags) in
        [("tour.c", ["-O2", "-g"]), ("classes.cpp", ["-O2", "-g"]), ("classes.cpp", ["-O0", "-g3"])]
    {
        let source = in_repository("tests/system/debugger").join(name);
        let [bitcode, text] = by_clang("clang-22", &source, &X86_64, &flags);
        assert!(assert_alike(&bitcode, &text, &X86_64, OptLevel::O2));
        assert!(name != "tour.c" || fs::read_to_string(text).unwrap().contains("#dbg_assign("));
    }
}

/// It has typed pointers, calls of `llvm.dbg.value`, and more kinds of constant expression.
#[test]
fn clang_14() {
    let names = "run/exceptions.cpp run/library-and-data.c run/homogeneous-aggregates.c run/hot-and-cold.c \
        faults/computed-goto-live-values.c faults/varargs-mixed-types.c faults/weak-symbols-and-aliases.c faults/subword-atomics.c";
    let sources: Vec<_> =
        names.split_whitespace().map(|name| in_repository("tests/cases").join(name)).collect();
    let flags: [(&[&str], _); 3] =
        [(&["-O0", "-g"], OptLevel::O0), (&["-O2", "-g"], OptLevel::O2), (&["-O1"], OptLevel::O3)];
    clangs_bitcode("clang-14", &sources, &flags);
}

#[test]
fn rustc() {
    let folder = scratch();
    let file = |name: &str| folder.path().join(name);
    let program = "use std::collections::HashMap;
        #[derive(Debug)] pub enum Shape { Point, Circle(f32), Wide(u128, Option<Box<Shape>>) }
        pub fn count(words: &str, shape: Shape) -> String {
            let mut counts = HashMap::new();
            words.split(' ').for_each(|word| *counts.entry(word).or_insert(0u8) += 1);
            format!(\"{shape:?} {}\", counts.len())
        }";
    fs::write(file("a.rs"), program).unwrap();
    for (flags, level) in [("-Copt-level=0", OptLevel::O0), ("-Copt-level=2", OptLevel::O2)] {
        let mut rustc = tool("rustc");
        rustc.args([
            "--crate-type=lib",
            "--emit=obj,llvm-bc",
            "-Clinker-plugin-lto",
            "-Ccodegen-units=1",
            "-g",
            flags,
        ]);
        run(rustc.arg(file("a.rs")).arg("--out-dir").arg(folder.path()));
        for name in ["a.o", "a.bc"] {
            run(tool("llvm-dis-22").arg(file(name)).arg("-o").arg(file("a.ll")));
            assert!(assert_alike(&file(name), &file("a.ll"), &X86_64, level));
        }
    }
}

#[test]
fn real_programs() {
    let all = [&LUA, &SQLITE].into_iter().chain(LIBRARIES);
    for program in all.take(if is_full() { usize::MAX } else { 1 }) {
        for (level, opt_level) in LEVELS.into_iter().zip(OPT_LEVELS).take(if is_full() { 2 } else { 1 }) {
            let machine = sampled(level)[0];
            for text in [program.ir(machine, level), program.debug_ir(machine, level)] {
                assert!(assert_alike(&converted("llvm-as-22", &text, "bc"), &text, machine, opt_level));
            }
        }
    }
}

#[test]
fn threads_modules_and_the_jit() {
    let [path, _] =
        by_clang("clang-22", &in_repository("tests/cases/run/exceptions.cpp"), &X86_64, &["-O0", "-g"]);
    let bytes = fs::read(path).unwrap();
    for level in [OptLevel::O0, OptLevel::O3] {
        let mut options = at(level);
        options.threads = 3;
        assert!(outcome(&bytes, &X86_64, options).unwrap() == outcome(&bytes, &X86_64, at(level)).unwrap());
    }
    let module = Module::parse(&Text::llvm_bitcode("in.bc", &bytes)).unwrap();
    let object = Compiler::new(at(OptLevel::O0)).unwrap().compile(&module, Format::Object).unwrap();
    assert!(object == outcome(&bytes, &X86_64, at(OptLevel::O0)).unwrap());

    let bytes = fs::read(assembled_text("define i32 @answer() { ret i32 42 }").unwrap().0).unwrap();
    let mut jit = Jit::new(Options::default()).unwrap();
    jit.load(&Module::parse(&Text::llvm_bitcode("in.bc", &bytes)).unwrap()).unwrap();
    let answer: extern "C" fn() -> i32 = unsafe { std::mem::transmute(jit.address("answer").unwrap()) };
    assert_eq!(answer(), 42);
}

/// Past a million, the reader of text looks a number up as it does a name.
#[test]
fn a_function_with_a_million_values() {
    let sums: String =
        (2..1_000_100).map(|number| format!("%{} = add i32 %{number}, 1\n", number + 1)).collect();
    let module = format!(
        "define i32 @f(i32 %0) {{\n%2 = add i32 %0, 1\n{sums}br label %end\nend: ret i32 %1000100 }}"
    );
    let (bitcode, text) = assembled_text(&module).unwrap();
    assert!(assert_alike(&bitcode, &text, &X86_64, OptLevel::O0));
}

#[test]
fn the_command_knows_it_by_how_it_begins() {
    let folder = scratch();
    let file = |name: &str| folder.path().join(name);
    let module = "target triple = \"aarch64-unknown-linux-gnu\"\ndefine i32 @main() { ret i32 7 }";
    let (bitcode, text) = assembled_text(module).unwrap();
    let expected = run(tool(command_path()).arg(text).args(["-o", "-"]));
    let bytes = fs::read(bitcode).unwrap();
    let header = [0x0b17_c0de, 0, 20, bytes.len() as u32, 0].map(u32::to_le_bytes);
    fs::write(file("plain.bc"), &bytes).unwrap();
    fs::write(file("wrapped.o"), [header.as_flattened(), &bytes, &[0; 12]].concat()).unwrap();
    run(tool(command_path()).arg(file("plain.bc")));
    assert_eq!(fs::read_to_string(file("plain.s")).unwrap(), expected);
    assert_eq!(run(tool(command_path()).arg(file("wrapped.o")).args(["-o", "-"])), expected);
    assert_eq!(
        run(tool(command_path()).args(["-x", "ir"]).stdin(fs::File::open(file("plain.bc")).unwrap())),
        expected
    );

    let (bitcode, _) = assembled_text("define i32 @main() { ret i32 7 }").unwrap();
    assert_eq!(attempt(tool(command_path()).arg("run").arg(bitcode)).status.code(), Some(7));
}

#[test]
fn an_error_names_the_file_the_function_and_the_instruction() {
    let module = "define void @f(ptr %0) {\n%2 = load i32, ptr %0\n%3 = addrspacecast ptr %0 to ptr addrspace(1)\nret void }";
    let bytes = fs::read(assembled_text(module).unwrap().0).unwrap();
    let error = Module::parse(&Text::llvm_bitcode("in.bc", &bytes)).map(drop).unwrap_err();
    let expected = "in.bc: in function 'f': the instruction 'addrspacecast' is not supported yet
  %3 = addrspacecast ptr %0 to ptr addrspace(1)
       ^";
    assert_eq!((error.to_string().as_str(), error.line_and_column()), (expected, None));

    let error = Module::parse(&Text::llvm_bitcode("in.bc", &bytes[..bytes.len() / 2])).map(drop).unwrap_err();
    assert_eq!(error.to_string(), "in.bc: the bitcode is damaged: a block is cut short");
    assert_eq!(error.kind(), ErrorKind::Parse);
}

/// A file that has only the block that says who wrote it, with no abbreviations.
fn identification(producer: &str, epoch: u64) -> Vec<u8> {
    let mut bits = Vec::new();
    let mut put = |value: u64, width: usize| bits.extend((0..width).map(|bit| value >> bit & 1));
    for (code, operands) in [(1, producer.bytes().map(u64::from).collect()), (2, vec![epoch])] {
        put(3, 2);
        put(code, 6);
        put(operands.len() as u64, 6);
        // Each takes two chunks of six bits.
        operands.iter().for_each(|operand| put(operand & 31 | 32 | operand >> 5 << 6, 12));
    }
    bits.resize((bits.len() + 2).next_multiple_of(32), 0);
    let body = bits.chunks(8).map(|byte| byte.iter().rev().fold(0, |all, &bit| all << 1 | bit as u8));
    let header = [0xdec0_4342, 1 | 13 << 2 | 2 << 10, bits.len() as u32 / 32].map(u32::to_le_bytes);
    header.into_iter().flatten().chain(body).collect()
}

#[test]
fn another_version_or_epoch_is_refused_by_name() {
    let message =
        |producer, epoch| outcome(&identification(producer, epoch), &X86_64, Options::default()).unwrap_err();
    assert!(message("LLVM23.1.0", 0).contains("from LLVM 23"));
    assert!(message("LLVM13.0.1", 0).contains("from LLVM 13"));
    assert!(message("LLVM22.1.0", 1).contains("unknown epoch 1"));
    assert!(message("LLVM22.1.0", 0).contains("cut short"));
}

#[test]
fn damage_is_an_error_or_still_compiles() {
    let source = in_repository("tests/cases/faults/computed-goto-live-values.c");
    let rare = include_str!("bitcode/rare.ll")
        .split("\n----\n")
        .take(6)
        .map(|module| assembled_text(module).unwrap().0);
    let by_clangs =
        ["clang-22", "clang-14"].map(|clang| by_clang(clang, &source, &X86_64, &["-O1", "-g"])[0].clone());
    let mut random = fastrand::Rng::with_seed(18);
    for path in rare.chain(by_clangs) {
        let sound = fs::read(&path).unwrap();
        for round in 0..if is_full() { 20_000 } else { 600 } {
            let mut bytes = sound.clone();
            let at = random.usize(..bytes.len());
            match round % 8 {
                0 => bytes.truncate(at),
                1 => bytes[at] = random.u8(..),
                2 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = 0xff),
                _ => bytes[at] ^= 1 << random.u8(..8),
            }
            let text = Text::llvm_bitcode("in.bc", &bytes).for_target(X86_64.target());
            // Assembly does not spell out the zeros of large data, as an object must.
            if let Err(error) =
                Compiler::new(checked(OptLevel::O0)).unwrap().compile_text(&text, Format::Assembly)
            {
                assert!(error.kind() != ErrorKind::Bug, "{path:?}, round {round}: {error}");
            } else {
                assert!(round % 8 != 0, "{path:?} compiles when it is cut at {at}");
            }
        }
    }
}
