//! The target-independent opcodes. Names and operand order are LLVM's, except for `UNREACHABLE`, `UNWIND`,
//! `KEEP_ALIVE`, `STACK_MAP`, inline assembly and the rows under "Debug records", "Calls and switches" and "Runtimes". The interpreter
//! defines what each means.

use crate::{Domain, InstDesc, Opcode, Slot, Traits};

// A letter is a domain, and a digit is a type index.
const I0: Slot = Slot::Value(Domain::Int, 0);
const I1: Slot = Slot::Value(Domain::Int, 1);
const I2: Slot = Slot::Value(Domain::Int, 2);
const F0: Slot = Slot::Value(Domain::Float, 0);
const F1: Slot = Slot::Value(Domain::Float, 1);
const P0: Slot = Slot::Value(Domain::Pointer, 0);
const P1: Slot = Slot::Value(Domain::Pointer, 1);
const K0: Slot = Slot::Value(Domain::IntOrPointer, 0);
const K1: Slot = Slot::Value(Domain::IntOrPointer, 1);
const A0: Slot = Slot::Value(Domain::Any, 0);
const A1: Slot = Slot::Value(Domain::Any, 1);
const IMM: Slot = Slot::Imm(i64::MIN, i64::MAX);
const BLOCK: Slot = Slot::Block;
const SYMBOL: Slot = Slot::Symbol;
const OTHER: Slot = Slot::Other;

macro_rules! opcodes {
    ($($($name:ident)+ ($($def:ident),*) = ($($input:ident),*) $($trait:ident)|*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($($name,)+)* End }
        $($(pub const $name: Opcode = Opcode(Index::$name as u16);)+)*

        crate::named_opcodes!($($($name)+)*);

        /// The number of the first opcode of a target.
        pub const FIRST_TARGET: u16 = Index::End as u16;

        const NAMES: [&str; FIRST_TARGET as usize] = [$($(stringify!($name),)+)*];
        /// Each shape, with the number of opcodes in a row that have it.
        const SHAPES: &[(usize, InstDesc)] = &[$((
            [$(Index::$name),+].len(),
            InstDesc {
                name: "",
                defs: <[Slot]>::len(&[$($def),*]) as u8,
                slots: &[$($def,)* $($input,)*],
                traits: Traits::empty()$(.union(Traits::$trait))*,
                implicit_uses: &[],
                implicit_defs: &[],
            },
        )),*];
    };
}

opcodes! {
    // Valid at every stage.
    COPY (OTHER) = (OTHER) PSEUDO;
    PHI (OTHER) = () VARIADIC | PSEUDO;
    IMPLICIT_DEF (OTHER) = () PSEUDO;
    SUBREG_TO_REG (OTHER) = (IMM, OTHER, OTHER) PSEUDO;
    INSERT_SUBREG (OTHER) = (OTHER, OTHER, OTHER) TIED | PSEUDO;
    CFI_INSTRUCTION () = (OTHER) EFFECT;
    UNREACHABLE () = () TERMINATOR | BARRIER;
    UNWIND () = (BLOCK, SYMBOL) TERMINATOR | VARIADIC;
    KEEP_ALIVE () = (OTHER) EFFECT | PSEUDO;
    STACK_MAP () = () EFFECT | VARIADIC | PSEUDO;
    INLINEASM () = (OTHER) EFFECT | VARIADIC;

    // A stack object that has these markers holds nothing before a start or after an end. `stack-coloring` removes them.
    LIFETIME_START LIFETIME_END () = (OTHER) EFFECT | PSEUDO;

    // Debug records. They are gone before any pass that chooses code.
    DBG_VALUE DBG_DECLARE DBG_ASSIGN DBG_VARIABLE () = (OTHER, IMM, IMM) VARIADIC | PSEUDO;

    // Values and addresses.
    G_IMPLICIT_DEF (A0) = () LANEWISE;
    G_PHI (A0) = () VARIADIC;
    G_FREEZE (A0) = (A0) LANEWISE;
    G_IS_CONSTANT (I0) = (A1);
    // The input, but no pass may know that.
    G_OPAQUE (A0) = (A0) EFFECT;
    // The bytes from the pointer to the end of its object. The second input is a sum of `object_size`'s flags.
    G_OBJECT_SIZE (I0) = (P1, IMM);
    G_CONSTANT (K0) = (OTHER);
    G_FCONSTANT (F0) = (OTHER);
    G_FRAME_INDEX G_JUMP_TABLE (P0) = (OTHER);
    G_GLOBAL_VALUE (P0) = (SYMBOL);
    G_PTR_ADD G_PTRMASK (P0) = (P0, I1) LANEWISE;

    // Integers.
    G_ADD G_MUL G_AND G_OR G_XOR G_UMULH G_SMULH (I0) = (I0, I0) LANEWISE | COMMUTES;
    G_SMIN G_SMAX G_UMIN G_UMAX G_UADDSAT G_SADDSAT (I0) = (I0, I0) LANEWISE | COMMUTES;
    G_SUB G_SDIV G_UDIV G_SREM G_UREM G_USUBSAT G_SSUBSAT (I0) = (I0, I0) LANEWISE;
    G_SHL G_LSHR G_ASHR G_ROTL G_ROTR G_USHLSAT G_SSHLSAT (I0) = (I0, I1) LANEWISE;
    G_FSHL G_FSHR (I0) = (I0, I0, I1) LANEWISE;
    G_ABS G_BSWAP G_BITREVERSE (I0) = (I0) LANEWISE;
    G_CTLZ G_CTLZ_ZERO_UNDEF G_CTTZ G_CTTZ_ZERO_UNDEF G_CTPOP (I0) = (I1) LANEWISE;
    G_UADDO G_SADDO G_USUBO G_SSUBO G_UMULO G_SMULO (I0, I1) = (I0, I0) LANEWISE;
    G_SCMP G_UCMP (I0) = (I1, I1) LANEWISE;
    G_ICMP (I0) = (OTHER, K1, K1) LANEWISE;
    G_SELECT (A0) = (I1, A0, A0) LANEWISE;

    // Conversions that keep bits.
    G_TRUNC G_ZEXT G_SEXT G_ANYEXT G_TRUNC_SSAT_S G_TRUNC_SSAT_U G_TRUNC_USAT_U (I0) = (I1) LANEWISE;
    G_SEXT_INREG (I0) = (I0, IMM) LANEWISE;
    G_PTRTOINT (I0) = (P1) LANEWISE;
    G_INTTOPTR (P0) = (I1) LANEWISE;
    G_BITCAST (A0) = (A1);
    G_MERGE_VALUES (I0) = (I1) VARIADIC;
    G_UNMERGE_VALUES () = () VARIADIC;

    // Floats.
    G_FADD G_FMUL G_FMINNUM G_FMAXNUM G_FMINIMUM G_FMAXIMUM (F0) = (F0, F0) LANEWISE | COMMUTES;
    G_FSUB G_FDIV G_FREM G_FPOW G_FCOPYSIGN (F0) = (F0, F0) LANEWISE;
    G_FMA (F0) = (F0, F0, F0) LANEWISE;
    G_FNEG G_FABS G_FSQRT G_FFLOOR G_FCEIL G_FRINT G_FNEARBYINT (F0) = (F0) LANEWISE;
    G_INTRINSIC_TRUNC G_INTRINSIC_ROUND G_INTRINSIC_ROUNDEVEN (F0) = (F0) LANEWISE;
    G_FEXP G_FEXP2 G_FLOG G_FLOG2 G_FLOG10 G_FSIN G_FCOS G_FTAN (F0) = (F0) LANEWISE;
    G_FPEXT G_FPTRUNC (F0) = (F1) LANEWISE;
    G_FPTOSI G_FPTOUI G_FPTOSI_SAT G_FPTOUI_SAT (I0) = (F1) LANEWISE;
    G_SITOFP G_UITOFP (F0) = (I1) LANEWISE;
    G_FCMP (I0) = (OTHER, F1, F1) LANEWISE;
    G_IS_FPCLASS (I0) = (F1, IMM) LANEWISE;

    // Vectors.
    G_BUILD_VECTOR (A0) = (A1) VARIADIC;
    G_EXTRACT_VECTOR_ELT (A0) = (A1, I2);
    G_INSERT_VECTOR_ELT (A0) = (A0, A1, I2);
    G_SHUFFLE_VECTOR (A0) = (A1, A1, OTHER);
    G_SWIZZLE (I0) = (I0, I0);
    G_LANE_MASK (I0) = (I1);
    G_DOT_PRODUCT (I0) = (I1, I1);
    G_VECREDUCE_ADD G_VECREDUCE_MUL G_VECREDUCE_AND G_VECREDUCE_OR G_VECREDUCE_XOR (I0) = (I1);
    G_VECREDUCE_SMIN G_VECREDUCE_SMAX G_VECREDUCE_UMIN G_VECREDUCE_UMAX (I0) = (I1);
    G_VECREDUCE_FMIN G_VECREDUCE_FMAX G_VECREDUCE_FMINIMUM G_VECREDUCE_FMAXIMUM (F0) = (F1);
    G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL (F0) = (F0, F1);

    // Memory.
    G_LOAD (A0) = (P1) LOADS;
    G_ZEXTLOAD G_SEXTLOAD (I0) = (P1) LOADS;
    G_STORE () = (A0, P1) STORES;
    G_MEMCPY G_MEMMOVE () = (P0, P0, I1, IMM) LOADS | STORES;
    G_MEMSET () = (P0, I2, I1, IMM) STORES;
    // These never become calls.
    G_MEMCPY_INLINE () = (P0, P0, I1) LOADS | STORES;
    G_MEMSET_INLINE () = (P0, I2, I1) STORES;
    // The address; 1 for a write; the locality, from 0 to 3; 1 for data and 0 for code.
    G_PREFETCH () = (P0, IMM, IMM, IMM) EFFECT;
    G_FENCE () = (IMM, IMM) EFFECT;
    G_ATOMIC_CMPXCHG (K0) = (P1, K0, K0) LOADS | STORES;
    G_ATOMICRMW_XCHG (K0) = (P1, K0) LOADS | STORES;
    G_ATOMICRMW_ADD G_ATOMICRMW_SUB G_ATOMICRMW_AND G_ATOMICRMW_NAND (I0) = (P1, I0) LOADS | STORES;
    G_ATOMICRMW_OR G_ATOMICRMW_XOR G_ATOMICRMW_MAX G_ATOMICRMW_MIN (I0) = (P1, I0) LOADS | STORES;
    G_ATOMICRMW_UMAX G_ATOMICRMW_UMIN G_ATOMICRMW_USUB_SAT (I0) = (P1, I0) LOADS | STORES;
    G_ATOMICRMW_UINC_WRAP G_ATOMICRMW_UDEC_WRAP G_ATOMICRMW_USUB_COND (I0) = (P1, I0) LOADS | STORES;
    G_ATOMICRMW_FADD G_ATOMICRMW_FSUB G_ATOMICRMW_FMAX G_ATOMICRMW_FMIN (F0) = (P1, F0) LOADS | STORES;
    G_ATOMICRMW_FMAXIMUM G_ATOMICRMW_FMINIMUM (F0) = (P1, F0) LOADS | STORES;

    // The stack.
    G_DYN_STACKALLOC (P0) = (I1, IMM) EFFECT;
    G_STACKSAVE (P0) = () EFFECT;
    G_STACKRESTORE G_VASTART () = (P0) EFFECT;

    // Control flow.
    G_BR () = (BLOCK) TERMINATOR | BARRIER;
    G_BRCOND () = (I0, BLOCK) TERMINATOR;
    G_BRINDIRECT () = (P0) TERMINATOR | BARRIER | INDIRECT | VARIADIC;
    G_BRJT () = (P0, OTHER, I1) TERMINATOR | BARRIER;
    G_TRAP () = () EFFECT | VARIADIC;

    // Calls and switches.
    G_PARAMS () = () EFFECT | VARIADIC;
    G_CALL () = () CALL | VARIADIC;
    G_VAARG (A0) = (P1, OTHER) EFFECT;
    G_RETURN () = () TERMINATOR | BARRIER | RETURN | VARIADIC;
    G_SWITCH () = (I0, BLOCK) TERMINATOR | BARRIER | VARIADIC;
    G_LANDINGPAD (P0, I1) = ();
    G_RESUME () = (P0) TERMINATOR | BARRIER;
    G_FRAME_ADDRESS G_RETURN_ADDRESS (P0) = (IMM) EFFECT;
    G_SETJMP (I0) = (P1) EFFECT;
    G_LONGJMP () = (P0) EFFECT;

    // The processor. Rounding modes are numbered as for C's `FLT_ROUNDS`.
    G_DEBUGTRAP G_SPIN_HINT () = () EFFECT;
    G_GET_ROUNDING G_READCYCLECOUNTER (I0) = () EFFECT;
    G_SET_ROUNDING () = (I0) EFFECT;
    G_READ_REGISTER (I0) = (OTHER) EFFECT;
    G_INTRINSIC (A0) = (OTHER) VARIADIC;
    G_INLINEASM () = () EFFECT | VARIADIC;
    G_THREAD_POINTER (P0) = () EFFECT;
    // The value that the C library wants in a protected frame.
    G_STACK_GUARD (P0) = () EFFECT;

    // Runtimes.
    G_GET_CONTEXT (P0) = () EFFECT;
    G_SET_CONTEXT () = (P0) EFFECT;
    G_REFERENCE () = (K0) EFFECT;
}

pub static TABLE: [InstDesc; FIRST_TARGET as usize] = {
    let mut table = [const { InstDesc { ..SHAPES[0].1 } }; FIRST_TARGET as usize];
    let mut index = 0;
    let mut shape = 0;
    let mut left = SHAPES[0].0;
    while index < table.len() {
        if left == 0 {
            shape += 1;
            left = SHAPES[shape].0;
        }
        table[index] = InstDesc { name: NAMES[index], ..SHAPES[shape].1 };
        if index >= G_IMPLICIT_DEF.0 as usize {
            table[index].traits = table[index].traits.union(Traits::GENERIC);
        }
        index += 1;
        left -= 1;
    }
    table
};

/// The second operand of a `G_FENCE` that orders all threads. With zero, it orders only signal handlers.
pub const SYSTEM_SCOPE: i64 = 1;

/// The flags of `G_OBJECT_SIZE`.
pub mod object_size {
    /// The answer is a lower bound, and 0 if nothing is known. Otherwise it is an upper bound, and then -1.
    pub const MINIMUM: i64 = 1;
    /// Nothing is known of a null pointer. Otherwise its size is 0.
    pub const NULL_IS_UNKNOWN: i64 = 2;
    /// The answer may be computed at run time.
    pub const DYNAMIC: i64 = 4;

    /// The answer when nothing is known.
    pub fn unknown(flags: i64) -> i64 {
        if flags & MINIMUM == 0 { -1 } else { 0 }
    }
}

/// The operation that a vector reduction or an atomic update repeats.
/// `G_ATOMICRMW_NAND` gives `G_AND`, whose result it then inverts.
pub fn step_of(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        G_VECREDUCE_ADD | G_ATOMICRMW_ADD => G_ADD,
        G_ATOMICRMW_SUB => G_SUB,
        G_VECREDUCE_MUL => G_MUL,
        G_VECREDUCE_AND | G_ATOMICRMW_AND | G_ATOMICRMW_NAND => G_AND,
        G_VECREDUCE_OR | G_ATOMICRMW_OR => G_OR,
        G_VECREDUCE_XOR | G_ATOMICRMW_XOR => G_XOR,
        G_VECREDUCE_SMIN | G_ATOMICRMW_MIN => G_SMIN,
        G_VECREDUCE_SMAX | G_ATOMICRMW_MAX => G_SMAX,
        G_VECREDUCE_UMIN | G_ATOMICRMW_UMIN => G_UMIN,
        G_VECREDUCE_UMAX | G_ATOMICRMW_UMAX => G_UMAX,
        G_VECREDUCE_FMIN | G_ATOMICRMW_FMIN => G_FMINNUM,
        G_VECREDUCE_FMAX | G_ATOMICRMW_FMAX => G_FMAXNUM,
        G_VECREDUCE_SEQ_FADD | G_ATOMICRMW_FADD => G_FADD,
        G_VECREDUCE_SEQ_FMUL => G_FMUL,
        G_ATOMICRMW_FSUB => G_FSUB,
        G_ATOMICRMW_USUB_SAT => G_USUBSAT,
        G_VECREDUCE_FMINIMUM | G_ATOMICRMW_FMINIMUM => G_FMINIMUM,
        G_VECREDUCE_FMAXIMUM | G_ATOMICRMW_FMAXIMUM => G_FMAXIMUM,
        _ => return None,
    })
}

/// The C function that computes a float opcode on doubles. Other formats add their suffix to the name.
pub const MATH_FUNCTIONS: &[(Opcode, &str)] = &[
    (G_FREM, "fmod"),
    (G_FPOW, "pow"),
    (G_FMA, "fma"),
    (G_FSQRT, "sqrt"),
    (G_FFLOOR, "floor"),
    (G_FCEIL, "ceil"),
    (G_FRINT, "rint"),
    (G_FNEARBYINT, "nearbyint"),
    (G_INTRINSIC_TRUNC, "trunc"),
    (G_INTRINSIC_ROUND, "round"),
    (G_INTRINSIC_ROUNDEVEN, "roundeven"),
    (G_FEXP, "exp"),
    (G_FEXP2, "exp2"),
    (G_FLOG, "log"),
    (G_FLOG2, "log2"),
    (G_FLOG10, "log10"),
    (G_FSIN, "sin"),
    (G_FCOS, "cos"),
    (G_FTAN, "tan"),
];

/// Whether an opcode is one whose overflow the 64-bit targets read from their flags. That is its second result.
#[inline]
pub fn sets_overflow(opcode: Opcode) -> bool {
    matches!(opcode, G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_SMULO)
}
