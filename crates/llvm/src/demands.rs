//! The one table of all that LLVM's code generator reads beside the instructions, and what becomes of each here.
//! `docs/llvm-ir.md` is derived from it.

use crate::lexer::Lexer;
use mirlin_mir::FixedMap;
use mirlin_mir::{Error, Result};
use std::sync::LazyLock;
use {Place::*, Verdict::*};

/// Where a name stands in the input.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    /// On a function or a call, without quotes.
    Keyword,
    /// On a function, a call or a global variable, in quotes.
    Quoted,
    /// On a parameter, an argument or a result.
    Parameter,
    /// A word in the definition of a global variable or a function.
    Global,
    Attachment,
    ModuleFlag,
    NamedMetadata,
    /// In `target-features` or `-mattr`, with its sign, for the triples that begin with this text.
    Feature(&'static str),
    /// In `target-cpu` or `-mcpu`, likewise.
    Processor(&'static str),
}

impl Place {
    /// What a message calls a name that stands here.
    pub fn noun(self) -> &'static str {
        match self {
            Keyword | Quoted => "function attribute",
            Parameter => "attribute",
            Global => "property",
            Attachment => "metadata attachment",
            ModuleFlag => "module flag",
            NamedMetadata => "named metadata",
            Feature(_) => "feature",
            Processor(_) => "processor",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Verdict {
    Honoured,
    /// The code is right without it.
    Harmless,
    /// An error where it would shape code, unless its value is one of these words or turns it off.
    Refused(&'static str),
    /// An error on a declaration or a call too, since the caller has a part in it.
    RefusedInCalls,
    /// An error until LLVM's instrumenting pass has run, which declares a symbol that begins with one of these words.
    Awaits(&'static str),
}

pub struct Demand {
    pub place: Place,
    /// Separated by blanks, or by commas if they have blanks of their own.
    names: &'static str,
    pub verdict: Verdict,
    /// What is done, or why nothing need be, or what is missing.
    pub reason: &'static str,
}

const fn row(place: Place, verdict: Verdict, names: &'static str, reason: &'static str) -> Demand {
    Demand { place, names, verdict, reason }
}

const REFUSED: Verdict = Refused("");
const X86: &str = "x86_64";
const ARM: &str = "aarch64";
const MIPS: &str = "mips";

const OPTIMISATION: &str = "It only permits or forbids an optimisation, and the code is right without that";
const TUNING: &str = "It only chooses among sequences that mean the same";
const OTHER_FORMATS: &str = "LLVM reads it only for other targets";
const PROTECTED: &str = "Every function of the module gets this protection";
const HARDENING: &str = "The code would lack this protection";
const INSTRUMENTATION: &str = "The code would lack this instrumentation";
const CONVENTION: &str = "It changes the calling convention";
const SOFT: &str = "The code has only integer registers, and the runtime does its float arithmetic. Passing a vector is refused";
const BASELINE: &str = "The code needs the target's baseline";

#[rustfmt::skip]
pub static DEMANDS: &[Demand] = &[
    row(Keyword, Honoured, "alwaysinline inlinehint noinline", "The inliner follows it"),
    row(Keyword, Honoured, "memory readnone readonly willreturn", "At `-O3`, a call that only reads and is sure to return may be dropped or shared"),
    row(Keyword, Honoured, "nobuiltin", "Otherwise `-O3` may do the work of `sqrt` and `sqrtf` itself"),
    row(Keyword, Honoured, "allocsize", "It answers `llvm.objectsize` at `-O3`"),
    row(Keyword, Honoured, "align", "The function is aligned"),
    row(Keyword, Honoured, "nonlazybind", "Calls go through the global offset table"),
    row(Keyword, Honoured, "nounwind uwtable", "A function that cannot unwind, and asks for no table, gets none"),
    row(Keyword, Honoured, "noreturn", "The stack protector checks its guard before a call that only throws"),
    row(Keyword, Honoured, "returns_twice", "Values outlast a second return"),
    row(Keyword, Honoured, "ssp sspstrong sspreq", "The stack protector guards the frame"),
    row(Keyword, Harmless, "allockind argmemonly builtin convergent inaccessiblemem_or_argmemonly inaccessiblememonly jumptable \
        mustprogress nocallback nocreateundeforpoison nodivergencesource noduplicate nofree norecurse \
        nosync optforfuzzing speculatable vscale_range writeonly", OPTIMISATION),
    row(Keyword, Harmless, "cold hot minsize optdebug optnone optsize", TUNING),
    row(Keyword, Harmless, "nomerge", "Merged calls differ only in the source line that a debugger shows"),
    row(Keyword, Harmless, "noredzone", "No code keeps data below the stack pointer"),
    row(Keyword, Harmless, "null_pointer_is_valid", "No pass concludes anything from an access through a null pointer"),
    row(Keyword, Harmless, "coro_elide_safe coro_only_destroy_when_complete disable_sanitizer_instrumentation nocf_check \
        nosanitize_bounds nosanitize_coverage", "It speaks to a pass that has run already, or whose request is refused"),
    row(Keyword, Honoured, "noprofile skipprofile", "The function awaits no instrumentation for coverage"),
    row(Keyword, Harmless, "hybrid_patchable", OTHER_FORMATS),
    row(Keyword, Awaits("__asan_init __asan_report_ __asan_handle_no_return"), "sanitize_address", INSTRUMENTATION),
    row(Keyword, Awaits("__hwasan_init __hwasan_handle_vfork"), "sanitize_hwaddress", INSTRUMENTATION),
    row(Keyword, Awaits("__msan_init __msan_get_context_state"), "sanitize_memory", INSTRUMENTATION),
    row(Keyword, Awaits("__tsan_init"), "sanitize_thread", INSTRUMENTATION),
    row(Keyword, Awaits("__tysan_init"), "sanitize_type", INSTRUMENTATION),
    row(Keyword, Awaits("__nsan_init"), "sanitize_numerical_stability", INSTRUMENTATION),
    row(Keyword, Awaits("__rtsan_ensure_initialized"), "sanitize_realtime sanitize_realtime_blocking", INSTRUMENTATION),
    row(Keyword, Awaits("__alloc_token_"), "sanitize_alloc_token", INSTRUMENTATION),
    row(Keyword, REFUSED, "fn_ret_thunk_extern safestack sanitize_memtag shadowcallstack speculative_load_hardening", HARDENING),
    row(Keyword, Honoured, "naked", "The function has no prologue"),
    row(Keyword, Refused("4 8 16"), "alignstack", "The function realigns its stack, to 16 bytes at most"),
    row(Keyword, Honoured, "noimplicitfloat", "Memory is moved in integer registers"),
    row(Keyword, Honoured, "strictfp", "Constrained operations stay in order with calls, and follow the rounding mode"),
    row(Keyword, REFUSED, "presplitcoroutine", "LLVM's coroutine passes have yet to run"),
    row(Keyword, RefusedInCalls, "preallocated", CONVENTION),

    row(Quoted, Honoured, "bss-section data-section implicit-section-name relro-section rodata-section",
        "The definition goes in that section"),
    row(Quoted, Honoured, "disable-tail-calls", "Only the calls that must be jumps are"),
    row(Quoted, Honoured, "dontcall-error", "A call that is left is an error"),
    row(Quoted, Honoured, "frame-pointer", "The function keeps one"),
    row(Quoted, Honoured, "no-jump-tables", "Switches become comparisons"),
    row(Quoted, Honoured, "stack-protector-buffer-size", "It says which arrays are large to the stack protector"),
    row(Quoted, Honoured, "target-cpu target-features", "See the processors and features below"),
    row(Quoted, Harmless, "approx-func-fp-math denormal-fp-math denormal-fp-math-f32 less-precise-fpmad no-infs-fp-math \
        no-nans-fp-math no-signed-zeros-fp-math no-trapping-math reciprocal-estimates unsafe-fp-math",
        "It permits a loss of exactness, and arithmetic follows IEEE 754 all the same"),
    row(Quoted, Harmless, "indirect-tls-seg-refs min-legal-vector-width no-builtins no-realign-stack nomicromips nomips16 \
        prefer-vector-width profile-sample-accurate short-call tune-cpu use-sample-profile", TUNING),
    row(Quoted, Harmless, "no-stack-arg-probe probe-stack", "Large frames are always probed, with no call"),
    row(Quoted, Harmless, "dontcall-warn warn-stack-size", "It asks only for a warning"),
    row(Quoted, Harmless, "no-inline-line-tables", "The line table says more than was asked"),
    row(Quoted, Harmless, "allow_direct_access_in_hot_patch_function", "It refines a request that is refused"),
    row(Quoted, REFUSED, "loader-replaceable marked_for_windows_hot_patching", "The object would lack what it asks for"),
    row(Quoted, Honoured, "branch-target-enforcement guarded-control-stack sign-return-address", PROTECTED),
    row(Quoted, Refused("a_key"), "sign-return-address-key", "Return addresses are signed with the A key"),
    row(Quoted, Harmless, "xray-ignore-loops xray-log-args xray-skip-entry xray-skip-exit \
        patchable-function-entry-section mnop-mcount mrecord-mcount", "It refines a request that is refused"),
    row(Quoted, REFUSED, "branch-protection-pauth-lr ptrauth-auth-traps \
        ptrauth-calls ptrauth-indirect-gotos ptrauth-returns aarch64-jump-table-hardening", HARDENING),
    row(Quoted, Refused("skip"), "zero-call-used-regs", HARDENING),
    row(Quoted, Refused("4096"), "stack-probe-size", "Probes are 4,096 bytes apart"),
    row(Quoted, REFUSED, "fentry-call instrument-function-entry instrument-function-exit \
        instrument-function-exit-inlined patchable-function patchable-function-entry patchable-function-prefix \
        xray-instruction-threshold", INSTRUMENTATION),
    row(Quoted, Refused("xray-never"), "function-instrument", INSTRUMENTATION),
    row(Quoted, Honoured, "instrument-function-entry-inlined", "The function calls `mcount`. Another hook is refused, and so is MIPS"),
    row(Quoted, Honoured, "stackrealign", "The function may be called with a stack that is aligned only to a word"),
    row(Quoted, Honoured, "use-soft-float", "Refused without the feature `+soft-float`"),
    row(Quoted, REFUSED, "interrupt no_caller_saved_registers split-stack", "It needs another prologue"),
    row(Quoted, REFUSED, "micromips mips16", BASELINE),
    row(Quoted, RefusedInCalls, "aarch64_in_za aarch64_in_zt0 aarch64_inout_za aarch64_inout_zt0 aarch64_new_za aarch64_new_zt0 \
        aarch64_out_za aarch64_out_zt0 aarch64_preserves_za aarch64_preserves_zt0 aarch64_pstate_sm_body \
        aarch64_pstate_sm_compatible aarch64_pstate_sm_enabled aarch64_za_state_agnostic no_callee_saved_registers", CONVENTION),
    row(Quoted, RefusedInCalls, "long-call trap-func-name", "It needs another kind of call"),

    row(Parameter, Honoured, "align alignstack byval elementtype inreg signext sret zeroext", "It says how the value is passed"),
    row(Parameter, Honoured, "noalias", "At `-O3`, no other pointer is taken to reach the same memory"),
    row(Parameter, Honoured, "initializes readnone writeonly", "Debug information allows for a store that was dropped"),
    row(Parameter, Harmless, "allocalign allocptr captures dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null \
        immarg nocapture noext nofpclass nofree nonnull noundef range readonly returned writable", OPTIMISATION),
    row(Parameter, RefusedInCalls, "byref inalloca nest preallocated swiftasync swifterror swiftself", CONVENTION),

    row(Global, Honoured, "align comdat section", "The definition is placed so"),
    row(Global, Honoured, "dso_local dso_preemptable thread_local", "It chooses how code reaches the symbol"),
    row(Global, Honoured, "externally_initialized", "No pass assumes the initial value"),
    row(Global, Honoured, "unnamed_addr", "The linker may merge a local string or small constant"),
    row(Global, Honoured, "personality", "Landing pads use it"),
    row(Global, Harmless, "local_unnamed_addr", OPTIMISATION),
    row(Global, Harmless, "no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit", "Only LLVM's instrumenting passes read it"),
    row(Global, Honoured, "dllexport dllimport", "On Windows the symbol is exported, or reached through the import table"),
    row(Global, Honoured, "code_model", "Large data may lie at any distance"),
    row(Global, Honoured, "ifunc", "The loader asks the resolver. The JIT and the interpreter refuse it"),
    row(Global, Refused("0"), "addrspace", "There is one address space"),
    row(Global, REFUSED, "gc partition prefix prologue", "The object would lack what it asks for"),
    row(Global, REFUSED, "sanitize_memtag", HARDENING),

    row(Attachment, Honoured, "dbg DIAssignID", "It becomes debug information"),
    row(Attachment, Honoured, "tbaa", "At `-O3`, accesses of two of the scalar types of C and C++ are taken to be apart"),
    row(Attachment, Honoured, "prof", "Unlikely blocks go to the end of the function"),
    row(Attachment, Honoured, "associated", "The linker drops the data together with the other symbol"),
    row(Attachment, Honoured, "func_sanitize", "The signature stands before the function"),
    row(Attachment, Harmless, "alias.scope align callback callees captures dereferenceable dereferenceable_or_null fpmath \
        invariant.group invariant.load irr_loop llvm.access.group llvm.loop llvm.mem.parallel_loop_access make.implicit mmra noalias \
        noalias.addrspace nofree nonnull noundef range tbaa.struct type vcall_visibility", OPTIMISATION),
    row(Attachment, Harmless, "nontemporal section_prefix unpredictable", TUNING),
    row(Attachment, Harmless, "alloc_token annotation callee_type callsite coro.outside.frame heapallocsite \
        llvm.preserve.access.index memprof nosanitize srcloc", "Only other passes, targets or reports of LLVM read it"),
    row(Attachment, Harmless, "implicit.ref", OTHER_FORMATS),
    row(Attachment, REFUSED, "absolute_symbol exclude pcsections", "The object would lack what it asks for"),
    row(Attachment, REFUSED, "kcfi_type", HARDENING),

    row(ModuleFlag, Honoured, "PIE Level,", "Thread-local data is reached as in an executable"),
    row(ModuleFlag, Honoured, "RtLibUseGOT", "Calls of runtime helpers go through the global offset table"),
    row(ModuleFlag, Honoured, "SemanticInterposition", "No pass assumes the definition of a symbol that may be interposed"),
    row(ModuleFlag, Harmless, "CG Profile, CSProfileSummary, PIC Level, ProfileSummary, SkipRaxSetup, direct-access-external-data", TUNING),
    row(ModuleFlag, Harmless, "DWARF64, Debug Info Version", "The debug information is 32-bit DWARF, which says the same"),
    row(ModuleFlag, Honoured, "Dwarf Version,", "Below 5, it is DWARF 4"),
    row(ModuleFlag, Harmless, "frame-pointer uwtable probe-stack stack-probe-size", "It is for functions that LLVM's passes make, and each function says it again"),
    row(ModuleFlag, Harmless, "cfi-normalize-integers, kcfi-arity, kcfi-offset", "It refines a request that is refused"),
    row(ModuleFlag, Honoured, "CodeView", "On Windows the debug information is CodeView. With only a version of DWARF, it is that"),
    row(ModuleFlag, Honoured, "cfguard ehcontguard", "Refused on Windows, unless it asks only for Control Flow Guard's table, which the linker can do without"),
    row(ModuleFlag, Harmless, "CodeViewGHash, MaxTLSAlign, SDK Version, import-call-optimization, ms-kernel, wchar_size", "It only informs the linker or another tool"),
    row(ModuleFlag, Honoured, "Code Model, Large Data Threshold", "Data that the model calls large may lie at any distance. Code must lie within 2 GiB"),
    row(ModuleFlag, Honoured, "branch-target-enforcement cf-protection-branch cf-protection-return guarded-control-stack \
        sign-return-address sign-return-address-all", PROTECTED),
    row(ModuleFlag, REFUSED, "aarch64-elf-pauthabi-platform aarch64-elf-pauthabi-version branch-protection-pauth-lr \
        function_return_thunk_extern indirect_branch_cs_prefix kcfi ptrauth-elf-got ptrauth-sign-personality \
        sign-return-address-with-bkey", HARDENING),
    row(ModuleFlag, REFUSED, "stack-protector-guard stack-protector-guard-offset stack-protector-guard-reg stack-protector-guard-symbol",
        "The guard is always the C library's"),
    row(ModuleFlag, Refused("aapcs o32"), "override-stack-alignment target-abi", CONVENTION),
    row(ModuleFlag, REFUSED, "Objective-C Image Info Section,", "The object would lack what it asks for"),

    row(NamedMetadata, Honoured, "llvm.dbg.cu llvm.module.flags", "It is read"),
    row(NamedMetadata, Harmless, "llvm.commandline llvm.ident llvm.pseudo_probe_desc llvm.stats", "It only records how the file was made"),
    row(NamedMetadata, Awaits("__llvm_gcov_"), "llvm.gcov", INSTRUMENTATION),
    row(NamedMetadata, Honoured, "llvm.linker.options", "An object for macOS or Windows tells the linker. Refused for ELF"),
    row(NamedMetadata, REFUSED, "llvm.dependent-libraries", "The linker would not be told"),

    row(Feature(X86), Honoured, "+avx", "Vectors of 256 bits travel in ymm registers. A long one with odd lanes is refused"),
    row(Feature(X86), Honoured, "+avx512f", "It moves vectors of more than 256 bits to wider registers, so passing those is refused"),
    row(Feature(X86), Honoured, "+cx16", "Atomics of 128 bits need no library"),
    row(Feature(X86), REFUSED, "+16bit-mode +32bit-mode +x32 -64bit -64bit-mode -cmov", BASELINE),
    row(Feature(X86), Honoured, "+soft-float", SOFT),
    row(Feature(X86), Honoured, "-sse -sse2", "The same, but without `+soft-float` passing a float is refused"),
    row(Feature(X86), Honoured, "-x87", "Refused unless SSE is off too"),
    row(Feature(ARM), Honoured, "-fp-armv8", SOFT),
    row(Feature(ARM), Honoured, "-neon", "Refused unless floats are off too"),
    row(Feature(ARM), Honoured, "+strict-align", "An access that may be misaligned is made of smaller ones"),
    row(Feature(ARM), Honoured, "+reserve-x9 +reserve-x10 +reserve-x11 +reserve-x12 +reserve-x13 +reserve-x14 +reserve-x18 +reserve-x20 \
        +reserve-x21 +reserve-x22 +reserve-x23 +reserve-x24 +reserve-x25 +reserve-x26 +reserve-x27 +reserve-x28", "The code leaves the register alone"),
    row(Feature(X86), REFUSED, "+harden-sls-ijmp +harden-sls-ret +lvi-cfi +lvi-load-hardening +retpoline +retpoline-external-thunk \
        +retpoline-indirect-branches +retpoline-indirect-calls +seses +tagged-globals", HARDENING),
    row(Feature(ARM), REFUSED, "+tpidr-el1 +tpidr-el2 +tpidr-el3 +tpidrro-el0", BASELINE),
    row(Feature(ARM), REFUSED, "+call-saved-x8 +call-saved-x9 +call-saved-x10 +call-saved-x11 +call-saved-x12 +call-saved-x13 \
        +call-saved-x14 +call-saved-x15 +call-saved-x18 +reserve-lr-for-ra +reserve-x1 +reserve-x2 +reserve-x3 +reserve-x4 +reserve-x5 \
        +reserve-x6 +reserve-x7 +reserve-x15", CONVENTION),
    row(Feature(ARM), REFUSED, "+fix-cortex-a53-835769 +harden-sls-blr +harden-sls-retbr +tagged-globals", HARDENING),
    row(Feature(MIPS), REFUSED, "+abs2008 +i6400 +i6500 +micromips +mips16 +mips32r6 +mips64r6 +nan2008 +ptr64 +single-float +soft-float \
        -mips1 -mips2 -mips32 -mips32r2", BASELINE),
    row(Feature(MIPS), REFUSED, "+long-calls +noabicalls +xgot", "It needs another kind of call"),
    row(Feature(MIPS), REFUSED, "+use-indirect-jump-hazard", HARDENING),

    row(Processor(MIPS), REFUSED, "i6400 i6500 mips1 mips2 mips3 mips4 mips5 mips32 mips32r6 mips64 mips64r6", BASELINE),
];

static BY_NAME: LazyLock<FixedMap<(Place, &str), &Demand>> = LazyLock::new(|| {
    let entries = |demand: &'static Demand| demand.names().map(move |name| ((demand.place, name), demand));
    DEMANDS.iter().flat_map(entries).collect()
});

/// The row of a name. One that has none is unknown to LLVM, or for a feature only permits more instructions.
#[inline]
pub fn find(place: Place, name: &str) -> Option<&'static Demand> {
    BY_NAME.get((place, name))
}

impl Demand {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let separator = if self.names.contains(',') { ',' } else { ' ' };
        self.names.split(separator).map(str::trim).filter(|name| !name.is_empty())
    }

    /// Whether it is an error with this value.
    pub(crate) fn refuses(&self, value: &str) -> bool {
        match self.verdict {
            Refused(harmless) => {
                !matches!(value, "false" | "none" | "0")
                    && !harmless.split_whitespace().any(|word| word == value)
            }
            RefusedInCalls => true,
            Honoured | Harmless | Awaits(_) => false,
        }
    }

    pub(crate) fn refusal(&self, name: &str) -> Error {
        let noun = self.place.noun();
        Error::unsupported(match self.verdict {
            Awaits(_) => {
                format!("the {noun} '{name}' awaits one of LLVM's instrumenting passes; run that first")
            }
            _ => format!("the {noun} '{name}' is not supported yet"),
        })
    }
}

/// Fails if `name`, which stands at the offset `at`, is refused with this value.
#[inline]
pub(crate) fn check(place: Place, name: &str, value: &str, lexer: &Lexer<'_>, at: usize) -> Result<()> {
    match find(place, name) {
        Some(demand) if demand.refuses(value) => Err(lexer.source.locate(at, demand.refusal(name))),
        _ => Ok(()),
    }
}
