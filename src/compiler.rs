//! From a module, or from text, to output.

mod view;

pub(crate) use view::Columns;
pub use view::PassView;

use crate::module::Language;
use crate::pipeline::{self, PASSES, Pipeline, Timings, Workspace};
use crate::{Module, OptLevel, Options, RelocationModel, Text};
use mirlin_emit::{Assembly, Image, SectionOptions, write_elf};
use mirlin_legalize::Rules;
use mirlin_llvm::Reader;
use mirlin_mir::{self as mir, EntityRef, Error, Function, Properties, Result, Symbol};
use mirlin_regalloc::Allocator;
use mirlin_target::{Arch, Context, Placement, Target};
use std::time::Duration;

/// What a [`Compiler`] writes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Format {
    /// A relocatable ELF object.
    Object,
    /// Assembly text.
    Assembly,
    /// MIR text.
    Mir,
}

/// Compiles modules. It has its own options and buffers; compilers share nothing, and an error leaves both the
/// compiler and the module fit for further use.
pub struct Compiler {
    options: Options,
    pipeline: Pipeline,
    workspace: Option<(Arch, Workspace)>,
    timings: Timings,
}

/// Where functions come from, one at a time.
enum Input<'a> {
    Module(&'a mir::Module, usize),
    Reader(Box<Reader<'a>>),
}

impl Input<'_> {
    fn module(&self) -> &mir::Module {
        match self {
            Input::Module(module, _) => module,
            Input::Reader(reader) => reader.module(),
        }
    }

    fn next_function(&mut self, func: &mut Function) -> Result<bool> {
        match self {
            Input::Module(module, next) => {
                *next += 1;
                Ok(module.functions.get(*next - 1).map(|source| func.clone_from(source)).is_some())
            }
            Input::Reader(reader) => reader.next_function(func),
        }
    }
}

impl Compiler {
    /// Fails if the options name an unknown pass, or start and stop points that make no sense together.
    pub fn new(options: Options) -> Result<Compiler> {
        Ok(Compiler {
            pipeline: Pipeline::new(&options)?,
            workspace: None,
            timings: Timings::new(options.time_passes),
            options,
        })
    }

    /// The names of the passes, in order.
    pub fn passes() -> impl Iterator<Item = &'static str> {
        PASSES.iter().map(|pass| pass.name)
    }

    /// The time spent so far in each pass, and on `output`. Empty unless [`Options::time_passes`] is set.
    pub fn timings(&self) -> impl Iterator<Item = (&'static str, Duration)> + '_ {
        self.timings.iter()
    }

    /// Compiles a module. With a stop point among the options, the output is MIR text whatever `format` says.
    pub fn compile(&mut self, module: &Module, format: Format) -> Result<Vec<u8>> {
        self.emit(module.target.0, Input::Module(&module.inner, 0), format)
    }

    /// Compiles text as [`Compiler::compile`] would its module. LLVM IR is read one function at a time, which
    /// takes less time and memory than making a [`Module`] of it.
    pub fn compile_text(&mut self, text: &Text<'_>, format: Format) -> Result<Vec<u8>> {
        if text.language != Language::Llvm {
            let module = self.timings.measure(Timings::READING, || Module::parse(text))?;
            return self.compile(&module, format);
        }
        let target = text.prepare()?.0;
        let reader = self.timings.measure(Timings::READING, || Reader::new(text.source, target.isa))?;
        self.emit(target, Input::Reader(Box::new(reader)), format)
    }

    /// Compiles a module for this process.
    pub(crate) fn compile_for_jit(&mut self, target: &'static Target, module: &mir::Module) -> Result<Image> {
        if self.pipeline.stops_early {
            return Err(Error::new("code cannot be run if the pipeline stops early"));
        }
        self.image(target, &mut Input::Module(module, 0), Placement::Jit)
    }

    fn emit(&mut self, target: &'static Target, mut input: Input<'_>, format: Format) -> Result<Vec<u8>> {
        let placement = match self.options.relocation_model {
            RelocationModel::Pic => Placement::Pic,
            RelocationModel::Static => Placement::Static,
        };
        match if self.pipeline.stops_early { Format::Mir } else { format } {
            Format::Object => {
                let image = self.image(target, &mut input, placement)?;
                self.timings.measure(Timings::OUTPUT, || write_elf(&image, &input.module().symbols))
            }
            Format::Assembly => {
                let mut assembly = Assembly::new(target, self.section_options());
                self.each_function(target, &mut input, placement, |func, symbols| {
                    pipeline::require(func, Properties::NO_VREGS)
                        .and_then(|()| assembly.add_function(func, symbols))
                })?;
                assembly.finish(input.module()).map(String::into_bytes)
            }
            Format::Mir => {
                let mut out = String::new();
                mir::text::print_header(input.module(), &mut out);
                self.each_function(target, &mut input, placement, |func, symbols| {
                    mir::text::print_function(func, symbols, &mut out);
                    Ok(())
                })?;
                Ok(out.into_bytes())
            }
        }
    }

    fn section_options(&self) -> SectionOptions {
        SectionOptions {
            function_sections: self.options.function_sections,
            data_sections: self.options.data_sections,
            is_static: self.options.relocation_model == RelocationModel::Static,
        }
    }

    fn image(
        &mut self,
        target: &'static Target,
        input: &mut Input<'_>,
        placement: Placement,
    ) -> Result<Image> {
        let mut image = Image::new(target, self.section_options());
        self.each_function(target, input, placement, |func, symbols| {
            pipeline::require(func, Properties::NO_VREGS).and_then(|()| image.add_function(func, symbols))
        })?;
        self.timings
            .measure(Timings::OUTPUT, || image.finish(input.module(), placement != Placement::Jit))?;
        Ok(image)
    }

    /// Takes each function through the pipeline, and hands it to `output`.
    fn each_function(
        &mut self,
        target: &'static Target,
        input: &mut Input<'_>,
        placement: Placement,
        mut output: impl FnMut(&Function, &mir::SymbolTable) -> Result<()>,
    ) -> Result<()> {
        self.workspace.take_if(|(arch, _)| *arch != target.arch);
        let fresh = || {
            (
                target.arch,
                Workspace { rules: Rules::new(target), allocator: Allocator::default(), phis: Vec::new() },
            )
        };
        let (_, workspace) = self.workspace.get_or_insert_with(fresh);
        let (optimize, verify) = (self.options.opt_level != OptLevel::O0, self.options.verify);

        let force_long_branches = self.options.force_mips_long_branch;

        let mut func = Function::new(target.isa, Symbol::new(0));
        while self.timings.measure(Timings::READING, || input.next_function(&mut func))? {
            let symbols = &input.module().symbols;
            // After allocation it is too late to set a register aside.
            func.frame.keeps_frame_pointer |=
                self.options.frame_pointer && !func.properties.contains(Properties::NO_VREGS);
            self.pipeline.run(
                &mut func,
                &Context { target, symbols, placement, optimize, force_long_branches, verify },
                workspace,
                &mut self.timings,
            )?;
            self.timings
                .measure(Timings::OUTPUT, || output(&func, symbols))
                .map_err(|error| func.explain(error, symbols))?;
        }
        Ok(())
    }
}
