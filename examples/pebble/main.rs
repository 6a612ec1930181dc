//! Pebble, a small language on mirlin. `docs/tutorial.md` describes it and walks through this compiler.
//!
//! Text goes through `lexer`, `parser`, `check` and `generate` to become a module. This file writes the module as an
//! object; `repl` runs it instead. `syntax` has the tree, `types` the types and declarations, and
//! `describe` their debug information. `runtime.c` collects garbage and reports faults in a linked program, and
//! `runtime` does in the REPL.

mod check;
mod describe;
mod generate;
mod lexer;
mod parser;
mod repl;
mod runtime;
mod syntax;
mod types;

use clap::Parser;
use mirlin::{Compiler, Format, Module, OptLevel, Options, Target};
use std::error::Error;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Compiles a Pebble program to an object. With no program, starts a REPL.
#[derive(Parser)]
#[command(name = "pebble")]
struct Args {
    /// The program
    #[arg(requires = "output")]
    file: Option<PathBuf>,
    /// The object to write, whose name ends in .o
    #[arg(short, requires = "file")]
    output: Option<PathBuf>,
    /// x86_64, aarch64, mipsel or mips [default: this machine]
    #[arg(long, requires = "file", value_parser = Target::from_triple)]
    target: Option<Target>,
    /// How hard to optimise
    #[arg(short = 'O', default_value = "2", value_parser = ["0", "2", "3"])]
    level: String,
    /// Make debug information, and in the REPL hand it to gdb
    #[arg(short = 'g')]
    debug: bool,
    /// Run mirlin's verifier after each pass
    #[arg(long)]
    verify: bool,
}

pub fn main() -> ExitCode {
    run(Args::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run(args: Args) -> Result<ExitCode, Box<dyn Error>> {
    let mut options = Options::default();
    options.opt_level = match args.level.as_str() {
        "0" => OptLevel::O0,
        "2" => OptLevel::O2,
        _ => OptLevel::O3,
    };
    options.verify = args.verify;
    let Some((file, output)) = args.file.zip(args.output) else {
        return Ok(if repl::run(options, args.debug)? { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    };
    let target = args.target.map_or_else(Target::host, Ok)?;
    let source = fs::read(&file).map_err(|error| format!("{}: {error}", file.display()))?;
    let (name, folder) = (file.to_string_lossy(), std::env::current_dir()?.display().to_string());
    let module = translate(&source, target, args.debug.then_some([&name, &folder]));
    let module = module.map_err(|error| error.in_file(file.display()))?;
    let object = Compiler::new(options)?.compile(&module, Format::Object)?;
    write_whole(&output, &object).map_err(|error| format!("{}: {error}", output.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn translate(source: &[u8], target: Target, path: Option<[&str; 2]>) -> syntax::Result<Module> {
    let lines = (1..).zip(source.split(|&byte| byte == b'\n'));
    let tokens = lines.flat_map(|(number, line)| lexer::lex(number, line)).collect();
    let mut program = parser::Parser::new(tokens).program()?;
    let mut globals = types::Globals::new(target);
    check::check(&mut globals, &mut program)?;
    generate::generate(&globals, &program, path)
}

/// Writes all of an object or none of it, and never over a source file or a device.
fn write_whole(path: &Path, object: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|_| path.extension().is_some_and(|extension| extension == "o"));
    let folder = folder.ok_or_else(|| io::Error::other("an object's name must end in .o"))?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(object)?;
    Ok(file.persist(path).map(drop)?)
}
