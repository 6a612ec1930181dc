//! From a module, or from text, to output.

mod batch;
mod jobs;
mod threads;
mod view;
mod whole;

pub(crate) use view::Columns;
pub use view::PassView;

use crate::module::Language;
use crate::pipeline::{self, Pipeline, Product, Tiers, Timings, Workspace};
use crate::{Module, OptLevel, Options, RelocationModel, Text};
use jobs::Input;
use mirlin_emit::{Assembly, Emitter, Finished, Image, SectionOptions, Writer, write_object};
use mirlin_llvm::Reader;
use mirlin_mir::{self as mir, Result, SparseBytes};
use mirlin_target::{Context, Placement, Target};
use std::time::Duration;
use threads::Team;

/// What a [`Compiler`] writes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Format {
    /// A relocatable object: ELF, Mach-O or COFF, by the target's system.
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
    workspace: Option<Workspace>,
    timings: Timings,
    redefinable: bool,
    leaves_memory: bool,
}

impl Compiler {
    /// Fails if the options name an unknown pass, or start and stop points that make no sense together.
    pub fn new(options: Options) -> Result<Compiler> {
        Ok(Compiler {
            pipeline: Pipeline::new(&options)?,
            workspace: None,
            redefinable: false,
            leaves_memory: false,
            timings: Timings::new(options.time_passes),
            options,
        })
    }

    /// The names of the passes, in the order in which they first run.
    pub fn passes() -> impl Iterator<Item = &'static str> {
        pipeline::names()
    }

    /// For the tests: the paths of the generic rewrites, or else of a target's selection rules.
    #[doc(hidden)]
    pub fn rules(target: Option<crate::Target>) -> Vec<&'static str> {
        match target {
            Some(target) => target.0.rules.concat(),
            None => [mirlin_opt::RULES, mirlin_legalize::RULES].concat().concat(),
        }
    }

    /// The time spent so far in each pass, in the `quick` tier, and on `output`. Empty unless [`Options::time_passes`] is set.
    pub fn timings(&self) -> impl Iterator<Item = (&'static str, Duration)> + '_ {
        self.timings.iter()
    }

    /// The routes that functions have taken so far, if the quick tier was asked for and [`Options::time_passes`] is set.
    pub fn tiers(&self) -> Option<Tiers> {
        (self.timings.is_enabled() && self.timings.tiers != Tiers::default()).then_some(self.timings.tiers)
    }

    /// Compiles a module. With a stop point among the options, the output is MIR text whatever `format` says.
    pub fn compile(&mut self, module: &Module, format: Format) -> Result<Vec<u8>> {
        self.emit(module.target.0, &Input::Module(&module.inner), format)?.into_vec()
    }

    /// Compiles text as [`Compiler::compile`] would its module. LLVM IR, as text or bitcode, is read one function at a
    /// time, which takes less time and memory than making a [`Module`] of it. At `-O3`, this can also inline the bodies that
    /// are `available_externally`, which a module does not keep.
    pub fn compile_text(&mut self, text: &Text<'_>, format: Format) -> Result<Vec<u8>> {
        self.compile_text_sparsely(text, format)?.into_vec()
    }

    /// For the command, which writes long stretches of zeros without holding them.
    #[doc(hidden)]
    pub fn compile_text_sparsely(&mut self, text: &Text<'_>, format: Format) -> Result<SparseBytes> {
        if text.language != Language::Llvm {
            let module = self.timings.measure(pipeline::READING, || Module::parse(text))?;
            return self.emit(module.target.0, &Input::Module(&module.inner), format);
        }
        let target = text.target()?.0;
        let reader = self
            .timings
            .measure(pipeline::READING, || Reader::new(text.source, target.isa, text.processor))?;
        let output = self.emit(target, &Input::Reader(&reader), format);
        self.discard(reader);
        output
    }

    /// For the prover: the functions of a module as the last pass, or the quick tier, leaves them.
    #[doc(hidden)]
    pub fn listing(&mut self, target: Target, module: &mir::Module) -> Result<Vec<mir::Function>> {
        let optimised = self.optimise(target, &Input::Module(module), Placement::Static)?;
        let input = Input::Module(optimised.as_ref().unwrap_or(module));
        let product = if self.pipeline.stops_early { Product::Mir } else { Product::Listing };
        let mut functions = Vec::new();
        self.each_function(target, &input, Placement::Static, product, |finished, _| {
            functions.push(finished.func.clone());
            Ok(())
        })?;
        Ok(functions)
    }

    /// For the command, whose end frees memory far quicker: a compilation does not free its largest tables.
    #[doc(hidden)]
    pub fn leave_memory(&mut self) {
        self.leaves_memory = true;
    }

    fn discard<T>(&self, tables: T) {
        if self.leaves_memory {
            std::mem::forget(tables);
        }
    }

    /// Compiles a module for this process, without a [`Jit`](crate::Jit). Its symbols are bound when it is loaded.
    #[cfg(feature = "jit")]
    pub fn compile_for_jit(&mut self, module: &Module) -> Result<crate::Compiled> {
        let redefinable = self.redefinable || !self.pipeline.optimises();
        let mut compile = |inner: &mir::Module| self.image_for_jit(module.target.0, inner);
        Ok(crate::Compiled(mirlin_jit::Unit::compile(&module.inner, redefinable, &mut compile)?.into_owned()))
    }

    /// Whether `-O3` keeps [`Compiler::compile_for_jit`]'s exported functions from assuming anything of each other,
    /// so that they can be loaded as [redefinable](crate::Jit::set_redefinable). The other levels never assume it.
    #[cfg(feature = "jit")]
    pub fn set_redefinable(&mut self, redefinable: bool) {
        self.redefinable = redefinable;
    }

    #[cfg(feature = "jit")]
    pub(crate) fn image_for_jit(&mut self, target: Target, module: &mir::Module) -> Result<Image> {
        if self.pipeline.stops_early {
            return Err(mir::Error::new("code cannot be run if the pipeline stops early"));
        }
        let native = mir::FeatureChoice::adding(target.isa.features.native());
        let target = Target { features: native.then(target.features), ..target };
        let optimised = self.optimise(target, &Input::Module(module), Placement::Jit)?;
        self.image(target, &Input::Module(optimised.as_ref().unwrap_or(module)), Placement::Jit)
    }

    fn emit(&mut self, target: Target, input: &Input<'_>, format: Format) -> Result<SparseBytes> {
        let placement = match self.options.relocation_model {
            RelocationModel::Pic => Placement::Pic,
            RelocationModel::Static => Placement::Static,
        };
        let optimised = self.optimise(target, input, placement)?;
        let input = &optimised.as_ref().map_or(*input, Input::Module);
        match if self.pipeline.stops_early { Format::Mir } else { format } {
            Format::Object => {
                let image = self.image(target, input, placement)?;
                let symbols = &input.module().symbols;
                let object = self.timings.measure(pipeline::OUTPUT, || write_object(&image, symbols));
                self.discard(image);
                object
            }
            Format::Assembly => {
                let emitter = Assembly::emitter(target, self.section_options(input.module(), placement));
                Ok(self.write(emitter, target, input, placement)?.text.into_bytes().into())
            }
            Format::Mir => {
                let mut out = String::new();
                mir::text::print_header(input.module(), &target.full_triple(), &mut out);
                self.each_function(target, input, placement, Product::Mir, |finished, symbols| {
                    mir::text::print_function(&finished.func, symbols, &mut out);
                    Ok(())
                })?;
                Ok(out.into_bytes().into())
            }
        }
    }

    fn section_options(&self, module: &mir::Module, placement: Placement) -> SectionOptions {
        // The JIT places each function by itself, unless data holds the distance between two.
        let is_code = |symbol: mir::Symbol| module.symbols[symbol].kind == mir::SymbolKind::Function;
        let mut addresses = module.data.iter().flat_map(|data| &data.addresses);
        let are_apart = placement == Placement::Jit
            && module.functions.len() > 1
            && !addresses.any(|address| address.minus.is_some_and(is_code));
        SectionOptions {
            function_sections: self.options.function_sections || are_apart,
            data_sections: self.options.data_sections,
            is_static: self.options.relocation_model == RelocationModel::Static,
            for_linker: placement != Placement::Jit,
        }
    }

    fn image(&mut self, target: Target, input: &Input<'_>, placement: Placement) -> Result<Image> {
        self.write(
            Image::emitter(target, self.section_options(input.module(), placement)),
            target,
            input,
            placement,
        )
    }

    fn write<W: Writer + Send>(
        &mut self,
        mut emitter: Emitter<W>,
        target: Target,
        input: &Input<'_>,
        placement: Placement,
    ) -> Result<W> {
        let product = if W::KNOWS_OFFSETS { Product::Bytes } else { Product::Listing };
        self.each_function(target, input, placement, product, |finished, symbols| {
            emitter.add_function(finished, symbols)
        })?;
        self.timings.measure(pipeline::OUTPUT, || emitter.finish(input.module()))
    }

    /// Takes each function through the pipeline, and hands it to `output`.
    fn each_function(
        &mut self,
        target: Target,
        input: &Input<'_>,
        placement: Placement,
        product: Product,
        output: impl FnMut(&mut Finished, &mir::SymbolTable) -> Result<()> + Send,
    ) -> Result<()> {
        let cx = self.context(target, input, placement);
        self.with_team(|team| jobs::Jobs::new(input, &cx, team.pipeline, product, output).run(team))
    }

    fn with_team<T>(&mut self, work: impl FnOnce(&mut Team<'_>) -> Result<T>) -> Result<T> {
        let Compiler { options, pipeline, workspace, timings, .. } = self;
        let own = workspace.get_or_insert_with(|| pipeline.workspace());
        // A pass that failed may have left its buffers in any state.
        work(&mut Team { threads: options.threads, pipeline, workspace: own, timings })
            .inspect_err(|_| *workspace = None)
    }

    /// What the optimiser makes of the module, if it runs.
    fn optimise(
        &mut self,
        target: Target,
        input: &Input<'_>,
        placement: Placement,
    ) -> Result<Option<mir::Module>> {
        let cx = self.context(target, input, placement);
        let redefinable = self.redefinable && placement == Placement::Jit;
        let optimises = self.pipeline.optimises();
        optimises.then(|| self.with_team(|team| whole::optimise(input, &cx, redefinable, team))).transpose()
    }

    fn context<'a>(&self, target: Target, input: &'a Input<'_>, placement: Placement) -> Context<'a> {
        Context {
            target,
            symbols: &input.module().symbols,
            placement,
            optimize: self.options.opt_level != OptLevel::O0,
            force_long_branches: self.options.force_mips_long_branch,
            verify: self.options.verify,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mirlin_mir::{EntityRef, Reg};

    #[test]
    fn a_panic_is_an_error_that_names_the_pass_and_the_function() {
        let text = "define i32 @sound(i32 %a) { ret i32 %a } define i32 @broken(i32 %a) { ret i32 %a }";
        let sound = Module::parse(&Text::llvm_ir("in.ll", text)).unwrap();
        let mut broken = sound.clone();
        let func = &mut broken.inner.functions[1];
        let last = func.last(func.layout[0]).unwrap();
        func.operands_mut(last)[0] = Reg::new(1 << 20).into();

        for (opt_level, threads) in [(OptLevel::O0, 1), (OptLevel::O2, 2), (OptLevel::O3, 1)] {
            let mut compiler = Compiler::new(Options { opt_level, threads, ..Options::default() }).unwrap();
            let before = compiler.compile(&sound, Format::Object).unwrap();
            let error = compiler.compile(&broken, Format::Object).unwrap_err();
            assert!(error.message().starts_with("this is a bug in mirlin: index out of bounds"), "{error}");
            assert!(Compiler::passes().chain(["quick"]).any(|pass| Some(pass) == error.pass()), "{error}");
            assert_eq!((error.function(), error.kind()), (Some("broken"), crate::ErrorKind::Bug));
            assert_eq!(compiler.compile(&sound, Format::Object).unwrap(), before);
        }
    }
}
