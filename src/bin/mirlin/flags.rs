//! The command line. Like `llc`, it takes one dash or two, and `=` or a space.

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, CommandFactory, Parser, ValueEnum};
use mirlin::{Linker, OptLevel, Options, PassView, RelocationModel, Target};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FileType {
    Asm,
    Obj,
    Exe,
    Null,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Language {
    Ir,
    Mir,
    Clif,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Model {
    Pic,
    Static,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FramePointer {
    All,
    NonLeaf,
    Reserved,
    None,
}

// The flags that compiling and running share.
#[derive(Args)]
pub struct Common {
    /// Optimisation level: 0 compiles quickest; 1 and 2 choose better code; 3 optimises the input first
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    /// The language of the input [default: by its extension, else by how it begins]
    #[arg(short = 'x', value_name = "LANGUAGE")]
    pub language: Option<Language>,
    /// Target triple [default: the file's, else the host's]
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,
    /// Architecture, in place of the triple's: x86-64, aarch64, mipsel or mips
    #[arg(long, value_name = "NAME")]
    pub march: Option<String>,
    /// Processor; the code uses only the baseline, and input that would be wrong with that is refused
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    pub mcpu: String,
    /// Features to add (+name) or remove (-name)
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, action = ArgAction::Append)]
    pub mattr: Vec<String>,
    /// Keep a frame pointer in every function, unless this is none
    #[arg(long, value_name = "WHEN")]
    frame_pointer: Option<FramePointer>,
    /// At -O0, use the staged passes instead of the quick tier
    #[arg(long)]
    global_isel: bool,
    /// Compile functions on this many threads; the output is the same
    #[arg(long, value_name = "N", default_value_t = 1)]
    threads: usize,
    /// Skip the passes before PASS, or before its Nth instance
    #[arg(long, value_name = "PASS[,N]")]
    start_before: Option<String>,
    /// Skip the passes up to and including PASS
    #[arg(long, value_name = "PASS[,N]")]
    start_after: Option<String>,
    /// Print each PHI that is made from edge copies to standard error
    #[arg(long)]
    trace_phi: bool,
    /// Print where assignment tracking puts each variable to standard error
    #[arg(long)]
    print_var_locs: bool,
    /// At -O3, say why each call is not inlined and each loop is not vectorised
    #[arg(long)]
    explain_missed: bool,
    /// Verify after each pass, and check the register allocation
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Print each function to standard error after each pass
    #[arg(long)]
    print_after_all: bool,
    /// Print or view only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',', action = ArgAction::Append)]
    filter_print_funcs: Vec<String>,
}

/// Compiles LLVM IR, MIR or Cranelift IR text, with the flags of llc. A flag may have one dash or two.
#[derive(Parser)]
#[command(name = "mirlin", version, args_override_self = true)]
#[command(
    override_usage = "mirlin [OPTIONS] [FILE]\n       mirlin run [-O<LEVEL>] [--interpret] <FILE> [ARGS]..."
)]
pub struct Compile {
    /// A .ll, .mir or .clif file, or - for standard input
    #[arg(default_value = "-")]
    pub file: PathBuf,
    /// Output file, or - for standard output [default: FILE with the extension .s, .o or .out]
    #[arg(short = 'o', value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    pub filetype: FileType,
    #[command(flatten)]
    pub common: Common,
    /// What the object may be linked into
    #[arg(long, value_name = "MODEL", default_value = "pic")]
    relocation_model: Model,
    /// The C compiler driver that links an executable [default: cc, or the target's gcc]
    #[arg(long, value_name = "PROGRAM")]
    linker: Option<OsString>,
    /// One more argument for the linker, such as a library or another file
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, action = ArgAction::Append)]
    link_arg: Vec<OsString>,
    /// Put each function in a section of its own
    #[arg(long)]
    function_sections: bool,
    /// Put each data object in a section of its own
    #[arg(long)]
    data_sections: bool,
    /// Stop before PASS, and write MIR text
    #[arg(long, value_name = "PASS[,N]")]
    stop_before: Option<String>,
    /// Stop after PASS, and write MIR text
    #[arg(long, value_name = "PASS[,N]")]
    stop_after: Option<String>,
    /// Run only PASS, and write MIR text
    #[arg(long, value_name = "PASS", conflicts_with_all = ["start_before", "start_after", "stop_before", "stop_after"])]
    run_pass: Option<String>,
    /// Write an HTML page that shows each function after every pass
    #[arg(long, value_name = "FILE")]
    pub view_passes: Option<PathBuf>,
    /// Print the time of each pass to standard error
    #[arg(long)]
    time_passes: bool,
    /// Expand every direct branch on MIPS; other targets ignore it
    #[arg(long)]
    force_mips_long_branch: bool,
    /// Accepted for llc's sake; there is no fallback
    #[arg(long, value_name = "N")]
    global_isel_abort: Option<u8>,
}

/// Runs a program's main function in this process, and exits with its status.
#[derive(Parser)]
#[command(name = "mirlin run", version, args_override_self = true)]
pub struct Run {
    #[command(flatten)]
    pub common: Common,
    /// Interpret the generic MIR instead of compiling it
    #[arg(long)]
    pub interpret: bool,
    /// A .ll, .mir or .clif file, or - for standard input, and then the program's arguments
    #[arg(value_name = "FILE", required = true, trailing_var_arg = true)]
    pub program: Vec<OsString>,
}

impl Common {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.opt_level = [OptLevel::O0, OptLevel::O2, OptLevel::O2, OptLevel::O3][usize::from(self.level)];
        options.frame_pointer = self.frame_pointer.is_some_and(|when| when != FramePointer::None);
        options.trace_phi = self.trace_phi;
        options.explain_missed = self.explain_missed;
        options.print_var_locs = self.print_var_locs;
        options.start_before = self.start_before.clone();
        options.start_after = self.start_after.clone();
        options.verify = self.verify_machineinstrs;
        options.print_after_all = self.print_after_all;
        options.threads = self.threads;
        options.staged = self.global_isel;
        options.filter_print_funcs = self.filter_print_funcs.clone();
        options
    }
}

impl Compile {
    pub fn options(&self) -> Options {
        let mut options = self.common.options();
        options.relocation_model =
            if self.relocation_model == Model::Pic { RelocationModel::Pic } else { RelocationModel::Static };
        options.function_sections = self.function_sections;
        options.data_sections = self.data_sections;
        options.view_passes = self.view_passes.is_some().then(PassView::new);
        options.start_before = options.start_before.or(self.run_pass.clone());
        options.stop_before = self.stop_before.clone();
        options.stop_after = self.stop_after.clone().or(self.run_pass.clone());
        options.time_passes = self.time_passes;
        options.force_mips_long_branch = self.force_mips_long_branch;
        options
    }

    pub fn linker(&self, target: Target) -> Linker {
        let linker = Linker::new(target).relocation_model(self.options().relocation_model);
        self.link_arg.iter().fold(self.linker.iter().fold(linker, Linker::driver), Linker::arg)
    }
}

/// Parses `args`, which begin with the command's name. If `ends_at_file`, the words after the file are not flags.
pub fn parse<T: Parser + CommandFactory>(args: &[OsString], ends_at_file: bool) -> Result<T, clap::Error> {
    // llc lets a switch have a value, as in -function-sections=false.
    let command = T::command().mut_args(|arg| match arg.get_action() {
        ArgAction::SetTrue => {
            let optional = arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
            optional
                .value_parser(BoolishValueParser::new())
                .default_value("false")
                .default_missing_value("true")
                .hide_default_value(true)
                .hide_possible_values(true)
        }
        _ => arg,
    });
    let takes_value = |name: &str| {
        let is_named = |arg: &&clap::Arg| {
            arg.get_long() == Some(name) || arg.get_short().is_some_and(|short| name.chars().eq([short]))
        };
        command.get_arguments().find(is_named).is_some_and(|arg| !arg.is_require_equals_set())
    };

    let mut rest = args.iter();
    let mut words: Vec<OsString> = rest.next().cloned().into_iter().collect();
    while let Some(word) = rest.next() {
        let Some(flag) = word
            .to_str()
            .filter(|word| word.starts_with('-'))
            .map(|word| word.trim_start_matches('-'))
            .filter(|flag| !flag.is_empty())
        else {
            words.push(word.clone());
            if ends_at_file || word == "--" {
                break;
            }
            continue;
        };
        let is_short = flag.starts_with('O') || flag.split('=').next().is_some_and(|name| name.len() == 1);
        words.push(format!("{}{flag}", if is_short { "-" } else { "--" }).into());
        if takes_value(flag) {
            words.extend(rest.next().cloned());
        }
    }
    words.extend(rest.cloned());
    T::from_arg_matches(&command.try_get_matches_from(words)?)
}
