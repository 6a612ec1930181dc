//! What a target declares about each opcode.
//!
//! The first step of a rule whose types match decides. Where none does, the shared order applies: pack or
//! scalarize a vector, widen an odd width, narrow a multi-word integer, and lower the rest to simpler operations.
//! So a target lists only what it can do, and is total as soon as it has the small core that lowerings end in.

use crate::calls::CallLowering;
use crate::processor::Processor;
use crate::sweep::Legalizer;
use mirlin_mir::op::{self, *};
use mirlin_mir::{Domain, InstDesc, Opcode, Slot, Type};
use mirlin_target::Features;
use std::sync::OnceLock;

/// A set of kinds of type.
pub type Types = u16;

pub const S32: Types = 1;
pub const S64: Types = 1 << 1;
pub const S128: Types = 1 << 2;
pub const POINTER: Types = 1 << 3;
// The vectors that fill a 128-bit register, by the width of a lane.
pub const V8: Types = 1 << 4;
pub const V16: Types = 1 << 5;
pub const V32: Types = 1 << 6;
pub const V64: Types = 1 << 7;
const ONE_LANE: Types = 1 << 8;
const OTHER: Types = 1 << 9;
/// A kind of vector that fills 256 bits is this many bits from its like in 128.
const WIDER: u32 = 6;
pub const LANES: Types = V8 | V16 | V32 | V64;
pub const V128: Types = LANES | ONE_LANE;
pub const V256: Types = LANES << WIDER;
pub const SCALAR: Types = S32 | S64;
pub const ANY: Types = !0;

#[inline]
pub(crate) fn kind(ty: Type) -> Types {
    match ty {
        Type::S32 => S32,
        Type::S64 => S64,
        Type::S128 => S128,
        _ if ty.is_pointer() => POINTER,
        _ if ty.bits() == 128 && ty.element().is_scalar() && ty.lanes() <= 16 => {
            ONE_LANE >> ty.lanes().ilog2()
        }
        _ if ty.bits() == 256 && ty.element().is_scalar() && matches!(ty.lanes(), 4..=32) => {
            (ONE_LANE << WIDER) >> (ty.lanes() / 2).ilog2()
        }
        _ => OTHER,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// For a memory access, this also needs a size that one instruction can move.
    Legal,
    /// Legal unless an input has already been taken apart.
    LegalIfWhole,
    /// Legal if the result is mostly used as a float.
    LegalIfFloat,
    /// For a shift of a vector: legal if every lane has the same amount.
    LegalIfUniform,
    /// Call the runtime.
    Libcall,
}

/// The steps for some opcodes.
pub struct Rule {
    opcodes: Vec<Opcode>,
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
struct Step {
    /// The sets that type indices 0 and 1 must be in.
    types: [Types; 2],
    features: Features,
    action: Action,
}

pub fn rule(opcodes: &[Opcode]) -> Rule {
    Rule { opcodes: opcodes.to_vec(), steps: Vec::new() }
}

impl Rule {
    /// Takes `action` when type indices 0 and 1 are in these sets.
    pub fn when(mut self, first: Types, second: Types, action: Action) -> Rule {
        self.steps.push(Step { types: [first, second], features: Features::BASELINE, action });
        self
    }

    /// Keeps the steps so far for a processor that has `features`.
    pub fn needs(mut self, features: Features) -> Rule {
        for step in &mut self.steps {
            step.features = features;
        }
        self
    }

    pub fn legal(self, types: Types) -> Rule {
        self.when(types, ANY, Action::Legal)
    }

    pub fn legal_pair(self, first: Types, second: Types) -> Rule {
        self.when(first, second, Action::Legal)
    }

    /// Takes `action` for these vectors, where a second type has lanes of the same width.
    pub fn on_lanes(self, types: Types, action: Action) -> Rule {
        let kinds = [V8, V16, V32, V64].into_iter().filter(|kind| types & kind != 0);
        kinds.fold(self, |rule, kind| rule.when(kind, kind, action))
    }

    pub fn libcall(self, types: Types) -> Rule {
        self.when(types, ANY, Action::Libcall)
    }
}

/// What lowerings end in, for a target whose integer registers hold a `word`.
pub fn core(word: Types) -> Vec<Rule> {
    let int = S32 | word;
    let math: Vec<_> =
        MATH_FUNCTIONS.iter().map(|entry| entry.0).filter(|&opcode| opcode != G_FRINT).collect();
    vec![
        rule(&[G_IMPLICIT_DEF, G_PHI, G_OPAQUE, G_CONSTANT, G_LOAD, G_STORE]).legal(int | POINTER),
        rule(&[G_FRAME_INDEX, G_GLOBAL_VALUE, G_JUMP_TABLE, G_PTR_ADD, G_THREAD_POINTER]).legal(POINTER),
        rule(&[G_PTRTOINT]).legal(word),
        rule(&[G_INTTOPTR]).legal_pair(POINTER, word),
        // Integers.
        rule(&[G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_BSWAP, G_SEXT_INREG, G_ZEXTLOAD, G_SEXTLOAD])
            .legal(int),
        rule(&[G_UMULH, G_SMULH]).legal(word),
        rule(&[G_SHL, G_LSHR, G_ASHR]).legal_pair(int, int),
        rule(&[G_ICMP]).legal_pair(S32, int | POINTER),
        rule(&[G_SELECT]).legal_pair(int | POINTER, S32),
        // Floats.
        rule(&[G_FCONSTANT, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FSQRT]).legal(SCALAR),
        rule(&[G_FPEXT, G_FPTRUNC]).legal_pair(SCALAR, SCALAR),
        rule(&[G_FPTOSI]).legal_pair(int, SCALAR),
        rule(&[G_SITOFP]).legal_pair(SCALAR, int),
        rule(&[G_FCMP]).legal_pair(S32, SCALAR),
        rule(&math).libcall(SCALAR),
        // Control flow.
        rule(&[G_BR, G_BRINDIRECT, G_TRAP, G_DEBUGTRAP, G_FENCE, G_SPIN_HINT, G_PREFETCH]).legal(ANY),
        rule(&[G_BRCOND]).legal(S32),
        rule(&[G_BRJT]).legal_pair(POINTER, word),
    ]
}

pub fn rotates(types: Types) -> Vec<Rule> {
    vec![rule(&[G_ROTL, G_ROTR]).legal_pair(types, types)]
}

/// For a target whose 64-bit registers have 32-bit halves, and which has flags.
pub fn words_of_64_bits() -> Vec<Rule> {
    vec![
        rule(&[G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF]).legal_pair(S32, S32).legal_pair(S64, S64),
        rule(&[G_UADDO, G_SADDO, G_USUBO, G_SSUBO]).legal_pair(SCALAR, S32),
        rule(&[G_TRUNC]).legal_pair(S32, S64),
        rule(&[G_ZEXT, G_SEXT, G_ANYEXT]).legal_pair(S64, S32),
        rule(&[G_FNEG, G_FABS]).legal(SCALAR),
        rule(&[G_FADD, G_FSUB, G_FMUL, G_FDIV]).libcall(S128),
    ]
}

/// What the legalizer needs of a target to keep vectors in 128-bit registers.
pub fn vectors_of_128_bits() -> Vec<Rule> {
    vec![
        rule(&[G_OPAQUE, G_ADD, G_SUB, G_AND, G_OR, G_XOR]).legal(LANES),
        rule(&[G_ICMP]).on_lanes(LANES, Action::Legal),
        rule(&[G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FSQRT]).legal(V32 | V64),
        rule(&[G_FCMP]).on_lanes(V32 | V64, Action::Legal),
        rule(&[G_LOAD]).legal(V128),
        rule(&[G_STORE]).when(V128, ANY, Action::LegalIfWhole),
        rule(&[G_BITCAST]).when(V128, V128, Action::LegalIfWhole),
    ]
}

/// For a processor that holds 256 bits in a register once it has the first features, and with the second does there all that `sets`
/// do on 128.
pub fn vectors_of_256_bits(sets: &[&[Rule]], [holds, computes]: [Features; 2]) -> Vec<Rule> {
    let widen = |step: &Step| {
        let types =
            step.types.map(|set| if set == ANY || set & LANES == 0 { set } else { (set & LANES) << WIDER });
        let features = step.features.and(computes);
        (types != step.types).then_some(Step { types, features, ..*step })
    };
    let twins = sets.iter().copied().flatten().map(|rule| Rule {
        opcodes: rule.opcodes.clone(),
        steps: rule.steps.iter().filter_map(widen).collect(),
    });
    let extensions = [V8, V16, V32]
        .into_iter()
        .fold(rule(&[G_ZEXT, G_SEXT]), |rule, kind| rule.legal_pair(kind << 1 << WIDER, kind));
    let own = [
        rule(&[G_LOAD, G_OPAQUE]).legal(V256).needs(holds),
        rule(&[G_STORE]).when(V256, ANY, Action::LegalIfWhole).needs(holds),
        rule(&[G_BITCAST]).when(V256, V256, Action::LegalIfWhole).needs(holds),
        extensions.needs(computes),
    ];
    own.into_iter().chain(twins).collect()
}

#[derive(Clone, Default)]
pub(crate) struct Entry {
    /// The operand that has each of the type indices 0 and 1.
    pub typed_operands: [Option<u8>; 2],
    steps: Vec<Step>,
}

impl Entry {
    #[inline(always)]
    pub fn action(&self, types: [Type; 2], features: Features) -> Option<Action> {
        let [first, second] = [kind(types[0]), kind(types[1])];
        let matches = |step: &&Step| {
            step.types[0] & first != 0 && step.types[1] & second != 0 && features.contains(step.features)
        };
        self.steps.iter().find(matches).map(|step| step.action)
    }
}

/// A target's rules, by opcode.
pub struct Rules {
    entries: Vec<Entry>,
    pub(crate) calls: &'static dyn CallLowering,
    pub(crate) processor: &'static dyn Processor,
    soft: OnceLock<Box<Rules>>,
}

impl Rules {
    /// Earlier sets of rules come first.
    pub fn new(
        sets: impl IntoIterator<Item = Vec<Rule>>,
        calls: &'static dyn CallLowering,
        processor: &'static dyn Processor,
    ) -> Rules {
        let entry = |opcode: u16| {
            let slots = op::TABLE[usize::from(opcode)].slots;
            let position = |index: u8| {
                slots.iter().position(|slot| matches!(slot, Slot::Value(_, own) if *own == index))
            };
            Entry {
                typed_operands: [0, 1].map(|index| position(index).map(|at| at as u8)),
                steps: Vec::new(),
            }
        };
        let mut entries: Vec<_> = (0..op::FIRST_TARGET).map(entry).collect();
        for rule in sets.into_iter().flatten() {
            for opcode in rule.opcodes {
                entries[usize::from(opcode.0)].steps.extend(&rule.steps);
            }
        }
        Rules { entries, calls, processor, soft: OnceLock::new() }
    }

    /// The same with no float and no vector.
    pub(crate) fn for_soft_float(&self) -> &Rules {
        let restrict = |(entry, desc): (&Entry, &InstDesc)| {
            let takes_floats = desc.slots.iter().any(|slot| matches!(slot, Slot::Value(Domain::Float, _)));
            let without_vectors =
                |step: &Step| Step { types: step.types.map(|set| set & !(V128 | V256)), ..*step };
            Entry {
                steps: entry.steps.iter().filter(|_| !takes_floats).map(without_vectors).collect(),
                ..*entry
            }
        };
        let entries = || self.entries.iter().zip(&op::TABLE).map(restrict).collect();
        self.soft.get_or_init(|| Box::new(Rules { entries: entries(), soft: OnceLock::new(), ..*self }))
    }

    #[inline]
    pub(crate) fn entry(&self, opcode: Opcode) -> &Entry {
        &self.entries[usize::from(opcode.0)]
    }
}

impl Legalizer<'_> {
    pub(crate) fn is_legal(&self, opcode: Opcode, types: [Type; 2]) -> bool {
        self.rules.entry(opcode).action(types, self.cx.target.features.added) == Some(Action::Legal)
    }
}
