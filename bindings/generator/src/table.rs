//! The classes of the API, and what is left out of the bindings or written by hand.

/// How C holds a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// By value, in this many 64-bit words. The first tells a real one from zeros.
    Id(usize),
    /// By a pointer, which it frees.
    Handle,
    /// As a number.
    Enum,
    /// As the module that `Module::debug_info` makes it from.
    OfModule,
}

pub struct Row {
    pub name: &'static str,
    /// What follows `mirlin_` in C.
    pub c: &'static str,
    pub python: &'static str,
    pub storage: Storage,
    /// Those of `eq`, `hash`, `display` and `clone` that it has, and `custom` if Python's class is written by hand.
    pub traits: &'static str,
}

const fn row(
    name: &'static str,
    c: &'static str,
    python: &'static str,
    storage: Storage,
    traits: &'static str,
) -> Row {
    Row { name, c, python, storage, traits }
}

const fn plain(name: &'static str, c: &'static str, storage: Storage, traits: &'static str) -> Row {
    row(name, c, name, storage, traits)
}

use Storage::{Enum, Handle, Id, OfModule};

#[rustfmt::skip]
pub const CLASSES: &[Row] = &[
    plain("Error",             "error",              Handle,   "display custom"),
    plain("ErrorKind",         "failure",            Enum,     ""),
    plain("Trap",              "trap_info",          Id(2),    "eq hash"),
    plain("Target",            "target",             Id(7),    "eq"),
    plain("Type",              "type",               Id(2),    "eq display custom"),
    row(  "Param",             "param",    "Type",   Id(5),    "eq display custom"),
    plain("Signature",         "signature",          Handle,   "eq hash display clone"),
    plain("Shape",             "shape",              Handle,   "eq clone"),

    plain("Text",              "text",               Handle,   "custom"),
    plain("Module",            "module",             Handle,   "display"),
    row(  "SymbolId",          "symbol",   "Symbol", Id(2),    "eq hash"),
    row(  "FunctionId",        "function", "Function", Handle, "clone custom"),
    plain("Data",              "data",               Handle,   "clone"),
    plain("Linkage",           "linkage",            Enum,     ""),
    plain("Visibility",        "visibility",         Enum,     ""),
    plain("DllStorage",        "dll_storage",        Enum,     ""),
    plain("Copies",            "copies",             Enum,     ""),
    plain("Inlining",          "inlining",           Enum,     ""),
    plain("Purity",            "purity",             Enum,     ""),
    plain("Mergeable",         "mergeable",          Enum,     ""),
    plain("ThreadModel",       "thread_model",       Enum,     ""),

    plain("FunctionBuilder",   "builder",            Handle,   "custom"),
    plain("Value",             "value",              Id(3),    "eq custom"),
    plain("Variable",          "variable",           Id(4),    "eq custom"),
    plain("Block",             "block",              Id(3),    "eq custom"),
    plain("Access",            "access",             Id(4),    ""),
    plain("AtomicOrdering",    "ordering",           Enum,     ""),
    plain("IntPredicate",      "int_predicate",      Enum,     ""),
    plain("FloatPredicate",    "float_predicate",    Enum,     ""),
    plain("Hardening",         "hardening",          Enum,     ""),
    plain("Dialect",           "dialect",            Enum,     ""),
    plain("Protector",         "protector",          Enum,     ""),
    plain("Buffer",            "buffer",             Enum,     ""),
    plain("Clause",            "clause",             Handle,   "clone"),

    plain("Opcode",            "opcode",             Id(4),    "eq hash"),
    plain("Operand",           "operand",            Id(7),    ""),
    plain("Register",          "register",           Id(4),    "eq"),
    plain("RegisterClass",     "register_class",     Id(4),    "eq"),
    plain("RegisterBank",      "register_bank",      Enum,     ""),
    plain("RegisterMask",      "register_mask",      Id(4),    "eq"),
    plain("SubRegister",       "sub_register",       Id(4),    "eq"),
    plain("StackObject",       "stack_object",       Id(3),    "eq"),
    plain("Property",          "property",           Enum,     ""),

    plain("DebugInfo",         "debug",              OfModule, "custom"),
    plain("DebugFile",         "source_file",        Id(2),    "eq hash"),
    plain("DebugType",         "source_type",        Id(2),    "eq hash"),
    plain("DebugScope",        "source_scope",       Id(3),    "eq hash"),
    plain("DebugVariable",     "source_variable",    Id(4),    "eq hash"),
    plain("DebugLocation",     "source_location",    Id(2),    "eq hash"),
    plain("Encoding",          "encoding",           Enum,     ""),
    plain("Assignment",        "assignment",         Id(3),    "eq hash"),
    plain("VariableLocations", "variable_locations", Handle,   "display"),

    plain("Options",           "options",            Handle,   "clone custom"),
    plain("OptLevel",          "opt_level",          Enum,     "custom"),
    plain("RelocationModel",   "relocation_model",   Enum,     ""),
    plain("Format",            "format",             Enum,     ""),
    plain("PassView",          "pass_view",          Handle,   "display clone"),
    plain("Tiers",             "tiers",              Id(5),    ""),
    plain("Compiler",          "compiler",           Handle,   "custom"),
    plain("Compiled",          "compiled",           Handle,   "custom"),
    plain("Linker",            "linker",             Handle,   "clone"),
    plain("Jit",               "jit",                Handle,   "custom"),
    row(  "ModuleId",          "loaded", "LoadedModule", Id(2), "eq hash"),
    plain("CodeTables",        "tables",             Handle,   ""),
    plain("StackMap",          "frame_map",          Handle,   ""),
    plain("Interpreter",       "interpreter",        Handle,   "custom"),
];

/// The files of the inner crate `mir` that define public classes, with each one's name there and in the API.
#[rustfmt::skip]
pub const INNER: &[(&str, &[(&str, &str)])] = &[
    ("error.rs",       &[("Error", "Error"), ("ErrorKind", "ErrorKind")]),
    ("runtime.rs",     &[("Trap", "Trap")]),
    ("types.rs",       &[("Type", "Type")]),
    ("signature.rs",   &[("Param", "Param"), ("Signature", "Signature")]),
    ("shape.rs",       &[("Shape", "Shape")]),
    ("isa.rs",         &[("NamedOpcode", "Opcode")]),
    ("hardening.rs",   &[("Hardening", "Hardening")]),
    ("assembly.rs",    &[("Dialect", "Dialect")]),
    ("frame.rs",       &[("Protector", "Protector"), ("Buffer", "Buffer")]),
    ("operand/mod.rs", &[("IntPredicate", "IntPredicate"), ("FloatPredicate", "FloatPredicate"), ("Ordering", "AtomicOrdering")]),
    ("module.rs",      &[("Linkage", "Linkage"), ("Visibility", "Visibility"), ("DllStorage", "DllStorage"), ("Copies", "Copies"), ("Inlining", "Inlining"),
                         ("Purity", "Purity"), ("Mergeable", "Mergeable"), ("ThreadModel", "ThreadModel")]),
];

/// The classes and members that neither binding has, and why.
#[rustfmt::skip]
pub const LEFT_OUT: &[(&str, &str)] = &[
    ("StackLimit FunctionBuilder::set_stack_limit", "set_stack_limit_chain says the same"),
    ("OwnOperand Operand::Own",                     "only the builder makes one"),
    ("ClifFunctionId Target::clif_config Module::declare_clif_function Module::import_clif_symbol \
      Module::define_clif_function",                "they take Cranelift's Rust types"),
    ("LocationChange LocationDefinition VariableLocation VariableLocations::lasting VariableLocations::changes",
                                                    "the text of the whole has them"),
    ("Jit::run_main",                               "it takes over the process"),
    ("Jit::catch",                                  "nothing unwinds into another language"),
    ("CodeTables::visit_roots",                     "include/mirlin.h walks frames, and CodeTables::stack_map has each one's offsets"),
];

/// The classes and members whose Rust form suits neither language. Each binding has its own.
pub const BY_HAND: &str = "Text Interpreter CompiledFunction Module::parse Module::define_function Compiler::compile_text \
    Compiled::functions Compiled::function Jit::set_resolver Jit::set_lazy_handler Error::line_and_column";

/// What C also has its own form of. A lazy JIT needs a handler there.
pub const BY_HAND_IN_C: &str = "Jit::set_lazy Module::debug_info";

/// What Python also has its own form of. Its `Type` is Rust's `Param`.
pub const BY_HAND_IN_PYTHON: &str = "Error Type Param::int Param::float Param::value_type Module::new Module::debug_info \
    FunctionBuilder::new FunctionBuilder::raw FunctionBuilder::param FunctionBuilder::ret FunctionBuilder::set \
    FunctionBuilder::to_text Compiler::new Compiler::compile_for_jit Jit::new Jit::define_symbol Jit::load \
    Jit::load_compiled Jit::free Jit::free_together";

/// C's name for each tuple, and for its fields, by the Rust types in it.
#[rustfmt::skip]
pub const TUPLES: &[(&str, &str, &[&str])] = &[
    ("Value Value",       "value_pair", &["first", "second"]),
    ("i128 Block",        "case",       &["value", "target"]),
    ("str i64",           "enumerator", &["name", "value"]),
    ("str DebugType u64", "field",      &["name", "type", "offset"]),
    ("str Duration",      "timing",     &["pass", "seconds"]),
];
