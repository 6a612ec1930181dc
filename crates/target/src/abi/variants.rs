//! The conventions that differ from C's in the registers that carry arguments, or in those that a call keeps.

use super::{Abi, Assignment, Location, Params, Piece};
use mirlin_mir::{Bank, Convention, Error, Param, PhysReg, Result, Role, Signature};

pub struct Variant {
    pub convention: Convention,
    /// By bank. With none, values travel as in C.
    pub arguments: [&'static [PhysReg]; 2],
    /// Each argument has a word on the stack, and a register of either bank stands for it while there is one.
    pub is_positional: bool,
    /// What the callee keeps beyond what C's does, unless it has a result there.
    pub also_kept: &'static [PhysReg],
}

impl Variant {
    pub(super) fn place_params(&self, abi: &Abi, params: Params<'_>) -> Assignment {
        let mut placed = Assignment::default();
        let word = u64::from(abi.word.bytes());
        for (value, &param) in (0..).zip(params.iter()) {
            let split = abi.convention.split(param);
            // A variadic function looks for its extra arguments in the integer registers.
            let bank = if params.fixed.is_some_and(|fixed| value >= fixed) { Bank::Gpr } else { split.bank }
                as usize;
            let index = if self.is_positional { value as usize } else { placed.used[bank] };
            let location = self.arguments[bank]
                .get(index)
                .map_or(Location::Stack(word * index as u64), |&reg| Location::Reg(reg));
            placed.used[bank] += 1;
            placed.pieces.push(Piece { value, lane: 0, ty: split.piece, location, by_reference: false });
        }
        if self.is_positional {
            placed.stack_size = word * placed.pieces.len().max(self.arguments[0].len()) as u64;
        }
        placed
    }
}

impl Abi {
    #[inline]
    pub fn variant(&self, signature: &Signature) -> Option<&'static Variant> {
        let variants = if signature.has_rare_convention() { self.variants } else { &[] };
        variants.iter().find(|variant| variant.convention == signature.convention)
    }

    /// Whether a register that C's callee keeps is free to one in that convention.
    pub fn is_lost_to_preserve_none(&self, reg: PhysReg) -> bool {
        reg != self.frame_pointer && reg != self.return_address
    }

    /// Fails unless the signature's convention is here and has a place for each value.
    pub fn check_variant(&self, signature: &Signature, is_own: bool) -> Result<&'static Variant> {
        let refusal = |what: &str| {
            Error::unsupported(format!(
                "the calling convention '{}' is not supported {what}",
                signature.convention.name()
            ))
        };
        let variant = self.variant(signature).ok_or_else(|| refusal("on this target"))?;
        if variant.arguments[0].is_empty() {
            return Ok(variant);
        }
        let is_plain = |param: &Param| {
            let has_plain_role = param.role == Role::Value
                || param.role == Role::StructReturn && self.struct_argument.is_none();
            has_plain_role && !param.ty.is_vector() && param.ty.bits() <= self.word.bits()
        };
        let is_on_stack = |piece: &Piece| matches!(piece.location, Location::Stack(_));
        if !signature.params.iter().chain(&signature.results).all(is_plain)
            || signature.results.len() > 2 - usize::from(variant.is_positional)
        {
            Err(refusal("with a value that is more than a word"))
        } else if signature.is_variadic() && (is_own || !variant.is_positional) {
            Err(refusal("for this variadic function"))
        } else if !variant.is_positional && self.assign_params(signature, None).pieces.iter().any(is_on_stack)
        {
            Err(refusal("with so many parameters"))
        } else {
            Ok(variant)
        }
    }
}
