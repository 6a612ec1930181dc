//! The choices that belong to one compiler.

/// How hard to work on the code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
#[non_exhaustive]
pub enum OptLevel {
    /// Compile as quickly as possible. On x86-64 and AArch64 that is the quick tier, which has no passes.
    O0,
    /// Combine instructions, divide by constants without dividing, make tail calls, allocate registers with care,
    /// and lay out blocks.
    #[default]
    O2,
    /// Optimise the generic MIR first, for a front end that does not: promote stack slots, inline, propagate
    /// constants, and remove what is redundant.
    O3,
}

/// What an object may be linked into.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum RelocationModel {
    /// A shared library or any executable.
    #[default]
    Pic,
    /// An executable only, so that nothing the module defines can be interposed.
    Static,
}

/// The options of a [`Compiler`](crate::Compiler) or [`Jit`](crate::Jit). Start from the default, and set fields.
///
/// A start or stop point is the name of a pass, or `NAME,N` for its Nth instance.
/// [`Compiler::passes`](crate::Compiler::passes) lists the names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The tier.
    pub opt_level: OptLevel,
    /// What an object may be linked into. The JIT ignores it.
    pub relocation_model: RelocationModel,
    /// Put each function in a section of its own.
    pub function_sections: bool,
    /// Put each data object in a section of its own.
    pub data_sections: bool,
    /// Keep a frame pointer in every function.
    pub frame_pointer: bool,
    /// On MIPS, expand every direct branch as if it were out of range. Other targets ignore it.
    pub force_mips_long_branch: bool,
    /// At `O0`, take every function through the staged passes instead of the quick tier, as `-global-isel` does.
    /// To start, stop, print or view passes implies this.
    pub staged: bool,
    /// The number of threads that share a module's functions; 0 means 1. The output does not depend on it.
    pub threads: usize,
    /// Skip the passes before this one.
    pub start_before: Option<String>,
    /// Skip the passes up to and including this one.
    pub start_after: Option<String>,
    /// Stop before this pass. The output is then MIR text.
    pub stop_before: Option<String>,
    /// Stop after this pass. The output is then MIR text.
    pub stop_after: Option<String>,
    /// Print each PHI that is made from edge copies to standard error, with its input from each predecessor.
    pub trace_phi: bool,
    /// Print where assignment tracking puts each variable to standard error, as [`crate::VariableLocations`] displays.
    pub print_var_locs: bool,
    /// At `O3`, print a line to standard error for each call that is not inlined and each innermost loop that is not
    /// vectorised, with the reason.
    pub explain_missed: bool,
    /// Run the verifier after each pass, and regalloc2's checker. Input is verified in any case.
    pub verify: bool,
    /// Print each function to standard error after each pass.
    pub print_after_all: bool,
    /// Record each function after each pass here, for an HTML page.
    pub view_passes: Option<crate::PassView>,
    /// Print or record only the functions with these names. Empty means all.
    pub filter_print_funcs: Vec<String>,
    /// Measure each pass, for [`Compiler::timings`](crate::Compiler::timings).
    pub time_passes: bool,
}

impl Options {
    pub(crate) fn has_start_point(&self) -> bool {
        self.start_before.is_some() || self.start_after.is_some()
    }
}
