//! The `mirlin` command.

mod files;
mod flags;
mod heap;
mod recycling;

use files::{Input, Output};
use flags::{Common, Compile, FileType, Language, Run};
use mirlin::{Compiler, Error, Format, Interpreter, Jit, Module, Result, Target, Text};
use std::io::Write;
use std::path::{Path, PathBuf};
#[cfg(unix)]
use std::process::exit;
use std::time::Duration;

#[cfg(windows)]
#[allow(unsafe_code)]
unsafe extern "C" {
    /// There Rust's own goes past the C library.
    safe fn exit(status: i32) -> !;
}

#[global_allocator]
static ALLOCATOR: recycling::Recycling = recycling::Recycling;

fn main() {
    let args: Vec<_> = std::env::args_os().collect();
    let outcome = match args.get(1).is_some_and(|first| first == "run") {
        true => flags::parse(&args[1..], true).map(run),
        false => flags::parse(&args, false).map(compile),
    };
    // Through the C library, so that a program that was run has its output flushed.
    exit(match outcome {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            1
        }
        // Help and the version come this way too.
        Err(usage) => (usage.print().is_err() || usage.use_stderr()).into(),
    });
}

fn text<'a>(input: &'a Input, flags: &'a Common, features: &'a str) -> Result<Text<'a>> {
    let text = match flags.language.or(input.language()) {
        None | Some(Language::Ir) if input.is_bitcode() => Text::llvm_bitcode(&input.name, &input.bytes),
        None => Text::detect(&input.name, input.text()?),
        Some(Language::Ir) => Text::llvm_ir(&input.name, input.text()?),
        Some(Language::Mir) => Text::mir(&input.name, input.text()?),
        #[cfg(feature = "cranelift")]
        Some(Language::Clif) => Text::clif(&input.name, input.text()?),
        #[cfg(not(feature = "cranelift"))]
        Some(Language::Clif) => {
            return Err(Error::new(format!(
                "{}: to read Cranelift IR, build mirlin with the feature 'cranelift'",
                input.name
            )));
        }
    };
    let text = text.for_processor(&flags.mcpu, features);
    let text = match &flags.mtriple {
        Some(triple) => text.for_target(Target::from_triple(triple)?),
        None => text,
    };
    match &flags.march {
        // Only the architecture changes, so the system that the triple names must still be ours.
        Some(name) => Ok(text.for_target(text.target().and(Target::from_triple(&name.replace('-', "_")))?)),
        None => Ok(text),
    }
}

fn compile(flags: Compile) -> Result<i32> {
    let options = flags.options();
    heap::prepare(flags.file.metadata().map_or(0, |metadata| metadata.len()), options.threads);
    let stops = options.stop_before.is_some() || options.stop_after.is_some();
    let view = options.view_passes.clone();
    let mut compiler = Compiler::new(options)?;
    compiler.leave_memory();
    let input = Input::read(&flags.file)?;
    // The second extension is for Windows.
    let (format, extensions) = match flags.filetype {
        FileType::Asm => (Format::Assembly, ["s", "s"]),
        FileType::Exe if !stops => (Format::Object, ["out", "exe"]),
        _ => (Format::Object, ["o", "obj"]),
    };
    let features = flags.common.mattr.join(",");
    let text = text(&input, &flags.common, &features)?;
    let is_executable = extensions[0] == "out";
    let mut bytes = compiler.compile_text_sparsely(&text, format)?;
    if is_executable {
        bytes = flags.linker(text.target()?).link(&[&bytes.into_vec()?])?.into();
    }

    let mut outputs = Vec::new();
    if stops || flags.filetype != FileType::Null {
        let path = match flags.output.clone() {
            Some(path) => path,
            None if flags.file == Path::new("-") => PathBuf::from("-"),
            None => files::beside(
                &flags.file,
                extensions[usize::from(text.target()?.triple().contains("windows"))],
            ),
        };
        outputs.push(Output { path, bytes, is_executable });
    }
    if let Some((page, view)) = flags.view_passes.zip(view) {
        let input = Some(&flags.file).filter(|&file| file != Path::new("-"));
        if outputs.iter().map(|output| &output.path).chain(input).any(|other| files::is_same(other, &page)) {
            return Err(Error::new(format!(
                "{}: the page would replace the input or the output",
                page.display()
            )));
        }
        outputs.push(Output {
            path: page,
            bytes: view.to_string().into_bytes().into(),
            is_executable: false,
        });
    }
    files::write(&outputs)?;
    let total: Duration = compiler.timings().map(|(_, time)| time).sum();
    for (name, time) in compiler.timings().chain((!total.is_zero()).then_some(("total", total))) {
        let share = 100.0 * time.as_secs_f64() / total.as_secs_f64();
        let _ = writeln!(std::io::stderr(), "{:10.4} s {share:5.1}%  {name}", time.as_secs_f64());
    }
    if let Some(tiers) = compiler.tiers() {
        let _ = writeln!(std::io::stderr(), "{tiers}");
    }
    // The process ends next, which frees these far quicker.
    std::mem::forget((compiler, outputs));
    Ok(0)
}

#[allow(unsafe_code)]
fn run(flags: Run) -> Result<i32> {
    let input = Input::read(Path::new(&flags.program[0]))?;
    let module = Module::parse(&text(&input, &flags.common, &flags.common.mattr.join(","))?)?;
    // SAFETY: to run the program in this process is what the user asked for.
    unsafe {
        match flags.interpret {
            true => Interpreter::run_main(&module, &flags.program),
            false => Jit::new(flags.common.options())?.run_main(&module, &flags.program),
        }
    }
}
