//! The numbers of blocks and records, and the words of the text that numbers stand for.

pub mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const USE_LISTS: u64 = 18;
    pub const THIN_SUMMARY: u64 = 20;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
    pub const FULL_SUMMARY: u64 = 24;
    pub const SYMBOLS: u64 = 25;
    pub const SYNC_SCOPES: u64 = 26;
}

pub mod module {
    pub const VERSION: u64 = 1;
    pub const TRIPLE: u64 = 2;
    pub const DATA_LAYOUT: u64 = 3;
    pub const ASSEMBLY: u64 = 4;
    pub const SECTION: u64 = 5;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const COLLECTOR: u64 = 11;
    pub const COMDAT: u64 = 12;
    pub const NAMES_OFFSET: u64 = 13;
    pub const ALIAS: u64 = 14;
    pub const SOURCE_FILENAME: u64 = 16;
    pub const HASH: u64 = 17;
    pub const IFUNC: u64 = 18;
}

pub mod ty {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const DOUBLE: u64 = 4;
    pub const LABEL: u64 = 5;
    pub const OPAQUE: u64 = 6;
    pub const INTEGER: u64 = 7;
    pub const TYPED_POINTER: u64 = 8;
    pub const HALF: u64 = 10;
    pub const ARRAY: u64 = 11;
    pub const VECTOR: u64 = 12;
    pub const X86_FP80: u64 = 13;
    pub const FP128: u64 = 14;
    pub const PPC_FP128: u64 = 15;
    pub const METADATA: u64 = 16;
    pub const X86_MMX: u64 = 17;
    pub const LITERAL_STRUCT: u64 = 18;
    pub const NAME: u64 = 19;
    pub const NAMED_STRUCT: u64 = 20;
    pub const FUNCTION: u64 = 21;
    pub const TOKEN: u64 = 22;
    pub const BFLOAT: u64 = 23;
    pub const X86_AMX: u64 = 24;
    pub const POINTER: u64 = 25;
    pub const TARGET: u64 = 26;
}

pub mod constant {
    pub const SET_TYPE: u64 = 1;
    pub const NULL: u64 = 2;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const WIDE_INTEGER: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const STRING: u64 = 8;
    pub const C_STRING: u64 = 9;
    pub const BINARY: u64 = 10;
    pub const CAST: u64 = 11;
    pub const PLAIN_GEP: u64 = 12;
    pub const SELECT: u64 = 13;
    pub const EXTRACT_ELEMENT: u64 = 14;
    pub const INSERT_ELEMENT: u64 = 15;
    pub const SHUFFLE: u64 = 16;
    pub const COMPARE: u64 = 17;
    pub const RESIZING_SHUFFLE: u64 = 19;
    pub const INBOUNDS_GEP: u64 = 20;
    pub const BLOCK_ADDRESS: u64 = 21;
    pub const DATA: u64 = 22;
    pub const GEP_WITH_INRANGE_INDEX: u64 = 24;
    pub const NEGATE: u64 = 25;
    pub const POISON: u64 = 26;
    pub const DSO_LOCAL_EQUIVALENT: u64 = 27;
    pub const NO_CFI: u64 = 29;
    pub const ASSEMBLY: u64 = 30;
    pub const GEP_WITH_INRANGE: u64 = 31;
    pub const GEP: u64 = 32;
    pub const PTRAUTH: u64 = 33;
    pub const DEACTIVATED_PTRAUTH: u64 = 34;
}

pub mod function {
    pub const BLOCK_COUNT: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const EXTRACT_ELEMENT: u64 = 6;
    pub const INSERT_ELEMENT: u64 = 7;
    pub const SHUFFLE: u64 = 8;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const SWITCH: u64 = 12;
    pub const INVOKE: u64 = 13;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const VA_ARG: u64 = 23;
    pub const EXTRACT_VALUE: u64 = 26;
    pub const INSERT_VALUE: u64 = 27;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const INDIRECT_BRANCH: u64 = 31;
    pub const SAME_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const LOCATION: u64 = 35;
    pub const FENCE: u64 = 36;
    pub const RESUME: u64 = 39;
    pub const ATOMIC_LOAD: u64 = 41;
    pub const GEP: u64 = 43;
    pub const STORE: u64 = 44;
    pub const ATOMIC_STORE: u64 = 45;
    pub const CMPXCHG: u64 = 46;
    pub const LANDING_PAD: u64 = 47;
    pub const CLEANUP_RETURN: u64 = 48;
    pub const CATCH_RETURN: u64 = 49;
    pub const CATCH_PAD: u64 = 50;
    pub const CLEANUP_PAD: u64 = 51;
    pub const CATCH_SWITCH: u64 = 52;
    pub const BUNDLE: u64 = 55;
    pub const NEGATE: u64 = 56;
    pub const CALLBR: u64 = 57;
    pub const FREEZE: u64 = 58;
    pub const ATOMICRMW: u64 = 59;
    pub const BLOCK_ADDRESS_USERS: u64 = 60;
    pub const DEBUG_VALUE: u64 = 61;
    pub const DEBUG_DECLARE: u64 = 62;
    pub const DEBUG_ASSIGN: u64 = 63;
    pub const DEBUG_SIMPLE_VALUE: u64 = 64;
    pub const DEBUG_LABEL: u64 = 65;
    pub const DEBUG_DECLARE_VALUE: u64 = 66;
}

pub mod metadata {
    pub const VALUE: u64 = 2;
    pub const TUPLE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_TUPLE: u64 = 5;
    pub const KIND: u64 = 6;
    pub const LOCATION: u64 = 7;
    pub const NAMED: u64 = 10;
    pub const ATTACHMENT: u64 = 11;
    pub const GENERIC: u64 = 12;
    pub const SUBRANGE: u64 = 13;
    pub const ENUMERATOR: u64 = 14;
    pub const BASIC_TYPE: u64 = 15;
    pub const FILE: u64 = 16;
    pub const DERIVED_TYPE: u64 = 17;
    pub const COMPOSITE_TYPE: u64 = 18;
    pub const SUBROUTINE_TYPE: u64 = 19;
    pub const COMPILE_UNIT: u64 = 20;
    pub const SUBPROGRAM: u64 = 21;
    pub const LEXICAL_BLOCK: u64 = 22;
    pub const LEXICAL_BLOCK_FILE: u64 = 23;
    pub const NAMESPACE: u64 = 24;
    pub const TEMPLATE_TYPE: u64 = 25;
    pub const TEMPLATE_VALUE: u64 = 26;
    pub const GLOBAL_VARIABLE: u64 = 27;
    pub const LOCAL_VARIABLE: u64 = 28;
    pub const EXPRESSION: u64 = 29;
    pub const OBJC_PROPERTY: u64 = 30;
    pub const IMPORTED_ENTITY: u64 = 31;
    pub const MODULE: u64 = 32;
    pub const MACRO_FILE: u64 = 34;
    pub const STRINGS: u64 = 35;
    pub const GLOBAL_ATTACHMENT: u64 = 36;
    pub const GLOBAL_EXPRESSION: u64 = 37;
    pub const INDEX_OFFSET: u64 = 38;
    pub const INDEX: u64 = 39;
    pub const LABEL: u64 = 40;
    pub const STRING_TYPE: u64 = 41;
    pub const COMMON_BLOCK: u64 = 44;
    pub const GENERIC_SUBRANGE: u64 = 45;
    pub const ARGUMENT_LIST: u64 = 46;
    pub const SUBRANGE_TYPE: u64 = 48;
    pub const FIXED_POINT_TYPE: u64 = 49;
}

/// The keywords of one field, by number, and what a message calls the field. A number that is not in use has `-`.
pub struct Words(&'static str, &'static [&'static str]);

impl Words {
    pub fn get(&self, number: impl Into<u64>) -> mirlin_mir::Result<&'static str> {
        let number = number.into();
        let word = self.1.get(number as usize).copied().filter(|&word| word != "-");
        word.ok_or_else(|| super::unknown(self.0, number))
    }
}

#[rustfmt::skip]
mod words {
    use super::Words;

    pub const INTEGER_OPERATORS: Words = Words("integer operator", &[
        "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    ]);
    pub const FLOAT_OPERATORS: Words = Words("float operator", &["fadd", "fsub", "fmul", "-", "fdiv", "-", "frem"]);
    pub const CASTS: Words = Words("cast", &[
        "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext", "ptrtoint", "inttoptr",
        "bitcast", "addrspacecast", "ptrtoaddr",
    ]);
    /// Those of floats come first.
    pub const PREDICATES: Words = Words("predicate", &[
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
        "-", "-", "-", "-", "-", "-", "-", "-", "-", "-", "-", "-", "-", "-", "-", "-",
        "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
    ]);
    pub const FIRST_INTEGER_PREDICATE: u8 = 32;
    pub const ORDERINGS: Words = Words("atomic ordering", &[
        "-", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst",
    ]);
    pub const UPDATES: Words = Words("atomic operation", &[
        "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
        "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
    ]);
    pub const LINKAGES: Words = Words("linkage", &[
        "", "-", "appending", "internal", "-", "-", "-", "extern_weak", "common", "private", "-", "-",
        "available_externally", "-", "-", "-", "weak", "weak_odr", "linkonce", "linkonce_odr",
    ]);
    pub const VISIBILITIES: Words = Words("visibility", &["", "hidden", "protected"]);
    pub const DLL_STORAGE: Words = Words("storage class", &["", "dllimport", "dllexport"]);
    pub const THREAD_MODELS: Words = Words("thread-local model", &[
        "", "thread_local", "thread_local(localdynamic)", "thread_local(initialexec)", "thread_local(localexec)",
    ]);
    pub const UNNAMED_ADDRESSES: Words = Words("kind of unnamed address", &["", "unnamed_addr", "local_unnamed_addr"]);
    pub const CODE_MODELS: Words = Words("code model", &["", "tiny", "small", "kernel", "medium", "large"]);
    pub const COMDAT_KINDS: Words = Words("kind of comdat", &[
        "-", "any", "exactmatch", "largest", "nodeduplicate", "samesize",
    ]);
    pub const ATTRIBUTES: Words = Words("attribute", &[
        "-", "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
        "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn",
        "nounwind", "optsize",
        "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
        "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin", "cold", "optnone",
        "inalloca", "nonnull",
        "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself",
        "swifterror", "norecurse", "inaccessiblememonly",
        "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
        "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening",
        "immarg", "willreturn", "nofree", "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid",
        "noundef", "byref",
        "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage",
        "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",
        "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory",
        "nofpclass", "optdebug", "writable",
        "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes",
        "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
        "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
        "nocreateundeforpoison",
    ]);

    /// The others are written `ccN`.
    pub const CONVENTIONS: &[(u64, &str)] = &[
        (0, ""), (8, "fastcc"), (9, "coldcc"), (10, "ghccc"), (13, "anyregcc"), (14, "preserve_mostcc"),
        (15, "preserve_allcc"), (16, "swiftcc"), (17, "cxx_fast_tlscc"), (18, "tailcc"), (19, "cfguard_checkcc"),
        (20, "swifttailcc"), (21, "preserve_nonecc"), (64, "x86_stdcallcc"), (65, "x86_fastcallcc"), (66, "arm_apcscc"),
        (67, "arm_aapcscc"), (68, "arm_aapcs_vfpcc"), (70, "x86_thiscallcc"), (77, "intel_ocl_bicc"),
        (78, "x86_64_sysvcc"), (79, "win64cc"), (80, "x86_vectorcallcc"), (83, "x86_intrcc"), (92, "x86_regcallcc"),
        (97, "aarch64_vector_pcs"), (98, "aarch64_sve_vector_pcs"), (107, "graalcc"),
    ];

    // These are by bit.
    pub const WRAP_FLAGS: &[&str] = &["nuw", "nsw"];
    pub const GEP_FLAGS: &[&str] = &["inbounds", "nusw", "nuw"];
    pub const FAST_MATH_FLAGS: &[&str] = &["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
    pub const ASSEMBLY_FLAGS: &[&str] = &["sideeffect", "alignstack", "inteldialect", "unwind"];
    pub const SANITIZER_FLAGS: &[&str] = &[
        ", no_sanitize_address", ", no_sanitize_hwaddress", ", sanitize_memtag", ", sanitize_address_dyninit",
    ];
}

pub use words::*;

/// The flags that a binary operator may have, by bit.
pub fn flags_of(operator: &str) -> &'static [&'static str] {
    match operator {
        "add" | "sub" | "mul" | "shl" => WRAP_FLAGS,
        "udiv" | "sdiv" | "lshr" | "ashr" => &["exact"],
        "or" => &["disjoint"],
        _ if operator.starts_with('f') => FAST_MATH_FLAGS,
        _ => &[],
    }
}
