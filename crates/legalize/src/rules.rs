//! What a target declares about each opcode.
//!
//! The first step of a rule whose types match decides. Where none does, the shared order applies: pack or
//! scalarize a vector, widen an odd width, narrow a multi-word integer, and lower the rest to simpler operations.
//! So a target lists only what it can do, and is total as soon as it has the small core that lowerings end in.

use crate::calls::Convention;
use crate::processor::Processor;
use crate::{aarch64, mips, x86_64};
use mirlin_mir::op::{self, *};
use mirlin_mir::{Opcode, Slot, Type};
use mirlin_target::{Arch, Target};
use std::sync::OnceLock;

/// A set of kinds of type.
pub(crate) type Types = u16;

pub(crate) const S32: Types = 1;
pub(crate) const S64: Types = 1 << 1;
pub(crate) const S128: Types = 1 << 2;
pub(crate) const POINTER: Types = 1 << 3;
// The vectors that fill a 128-bit register, by the width of a lane.
pub(crate) const V8: Types = 1 << 4;
pub(crate) const V16: Types = 1 << 5;
pub(crate) const V32: Types = 1 << 6;
pub(crate) const V64: Types = 1 << 7;
const ONE_LANE: Types = 1 << 8;
const OTHER: Types = 1 << 9;
pub(crate) const LANES: Types = V8 | V16 | V32 | V64;
pub(crate) const V128: Types = LANES | ONE_LANE;
pub(crate) const SCALAR: Types = S32 | S64;
pub(crate) const ANY: Types = !0;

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
        _ => OTHER,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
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
pub(crate) struct Rule {
    opcodes: Vec<Opcode>,
    steps: Vec<([Types; 2], Action)>,
}

pub(crate) fn rule(opcodes: &[Opcode]) -> Rule {
    Rule { opcodes: opcodes.to_vec(), steps: Vec::new() }
}

impl Rule {
    /// Takes `action` when type indices 0 and 1 are in these sets.
    pub fn when(mut self, first: Types, second: Types, action: Action) -> Rule {
        self.steps.push(([first, second], action));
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

/// What every target can do. A target's own rules come first.
fn any_target(word: Types) -> Vec<Rule> {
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
        rule(&[G_SHL, G_LSHR, G_ASHR, G_ROTL, G_ROTR]).legal_pair(int, int),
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

/// What the 64-bit targets can do beside that.
fn any_64_bit_target() -> Vec<Rule> {
    vec![
        rule(&[G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF]).legal_pair(S32, S32).legal_pair(S64, S64),
        rule(&[G_TRUNC]).legal_pair(S32, S64),
        rule(&[G_ZEXT, G_SEXT, G_ANYEXT]).legal_pair(S64, S32),
        rule(&[G_FNEG, G_FABS]).legal(SCALAR),
        rule(&[G_FADD, G_FSUB, G_FMUL, G_FDIV]).libcall(S128),
        // Vectors.
        rule(&[G_OPAQUE, G_ADD, G_SUB, G_AND, G_OR, G_XOR]).legal(LANES),
        rule(&[G_ICMP]).on_lanes(LANES, Action::Legal),
        rule(&[G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FSQRT]).legal(V32 | V64),
        rule(&[G_FCMP]).on_lanes(V32 | V64, Action::Legal),
        rule(&[G_LOAD]).legal(V128),
        rule(&[G_STORE]).when(V128, ANY, Action::LegalIfWhole),
        rule(&[G_BITCAST]).when(V128, V128, Action::LegalIfWhole),
    ]
}

#[derive(Clone, Default)]
pub(crate) struct Entry {
    /// The operand that has each of the type indices 0 and 1.
    pub typed_operands: [Option<u8>; 2],
    steps: Vec<([Types; 2], Action)>,
}

impl Entry {
    #[inline]
    pub fn action(&self, types: [Type; 2]) -> Option<Action> {
        let kinds = types.map(kind);
        self.steps
            .iter()
            .find(|(sets, _)| sets[0] & kinds[0] != 0 && sets[1] & kinds[1] != 0)
            .map(|step| step.1)
    }
}

/// A target's rules, by opcode.
pub struct Rules {
    entries: Vec<Entry>,
    pub(crate) convention: &'static dyn Convention,
    pub(crate) processor: &'static dyn Processor,
}

impl Rules {
    /// They are made once, which matters to a JIT that compiles little.
    pub fn of(target: &Target) -> &'static Rules {
        static BY_ARCH: [OnceLock<Rules>; 3] = [const { OnceLock::new() }; 3];
        BY_ARCH[target.arch as usize].get_or_init(|| Rules::new(target))
    }

    fn new(target: &Target) -> Rules {
        let (rules, convention, processor): (_, &dyn Convention, &dyn Processor) = match target.arch {
            Arch::X86_64 => (x86_64::rules(), &x86_64::SystemV, &x86_64::X86),
            Arch::AArch64 => (aarch64::rules(), &aarch64::Aapcs, &aarch64::Armv8),
            Arch::Mips => (mips::rules(), &mips::O32, &mips::Mips32),
        };
        let entry = |opcode: u16| {
            let slots = target.isa.desc(Opcode(opcode)).slots;
            let position = |index: u8| {
                slots.iter().position(|slot| matches!(slot, Slot::Value(_, own) if *own == index))
            };
            Entry {
                typed_operands: [0, 1].map(|index| position(index).map(|at| at as u8)),
                steps: Vec::new(),
            }
        };
        let mut entries: Vec<_> = (0..op::FIRST_TARGET).map(entry).collect();
        let word = kind(target.abi.word);
        for rule in rules.into_iter().chain(any_target(word)).chain(if word == S64 {
            any_64_bit_target()
        } else {
            Vec::new()
        }) {
            for opcode in rule.opcodes {
                entries[usize::from(opcode.0)].steps.extend(&rule.steps);
            }
        }
        Rules { entries, convention, processor }
    }

    #[inline]
    pub(crate) fn entry(&self, opcode: Opcode) -> &Entry {
        &self.entries[usize::from(opcode.0)]
    }

    pub(crate) fn is_legal(&self, opcode: Opcode, types: [Type; 2]) -> bool {
        self.entry(opcode).action(types) == Some(Action::Legal)
    }
}
