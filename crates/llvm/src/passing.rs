//! Attributes of parameters and results, and calling conventions.

use crate::demands::{self, Place, Verdict};
use crate::lexer::Lexer;
use crate::types::{Shape, Ty, Types};
use mirlin_mir::{Convention, Extension, Param, Result, Role, Signature, System, Type};

/// What the attributes of a parameter or result say about how it is passed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passing {
    extension: Option<Extension>,
    by_value: Option<Ty>,
    struct_return: bool,
    in_register: bool,
    stack_align: Option<u64>,
    pub align: Option<u64>,
    /// What an operand of inline assembly points to.
    pub element: Option<Ty>,
    /// The callee does not read what it points to, so a store before the call may have been dropped.
    pub is_unread: bool,
    pub is_unaliased: bool,
}

impl Passing {
    #[inline]
    pub fn parse<'a>(lexer: &mut Lexer<'a>, types: &mut Types<'a>) -> Result<Passing> {
        let mut passing = Passing::default();
        lexer.eat_word("noundef");
        // No attribute begins as the commonest types do.
        if matches!(
            lexer.rest(),
            [b'i', b'0'..=b'9', ..] | [b'p', b't', b'r', b' ', ..] | [b'v', b'o', b'i', b'd', ..]
        ) {
            return Ok(passing);
        }
        while matches!(lexer.peek(), b'a'..=b'z' | b'"') && passing.parse_one(lexer, types)? {}
        Ok(passing)
    }

    fn parse_one<'a>(&mut self, lexer: &mut Lexer<'a>, types: &mut Types<'a>) -> Result<bool> {
        let start = lexer.pos;
        // LLVM's code generator reads none of these.
        if lexer.peek() == b'"' {
            lexer.raw_string()?;
            if lexer.eat(b'=') {
                lexer.raw_string()?;
            }
            return Ok(true);
        }
        let word = lexer.peek_word();
        let Some(demand) = demands::find(Place::Parameter, word) else { return Ok(false) };
        if demand.verdict == Verdict::RefusedInCalls {
            return Err(lexer.source.locate(start, demand.refusal(word)));
        }
        lexer.advance(word.len());
        match word {
            "writeonly" | "readnone" | "initializes" => self.is_unread = true,
            "noalias" => self.is_unaliased = true,
            "zeroext" => self.extension = Some(Extension::Zero),
            "signext" => self.extension = Some(Extension::Sign),
            "align" => {
                let parenthesised = lexer.eat(b'(');
                self.align = Some(lexer.number()?);
                if parenthesised {
                    lexer.expect(b')')?;
                }
            }
            "alignstack" => {
                lexer.expect(b'(')?;
                self.stack_align = Some(lexer.alignment(8)?);
                lexer.expect(b')')?;
            }
            "byval" | "elementtype" => {
                lexer.expect(b'(')?;
                *(if word == "byval" { &mut self.by_value } else { &mut self.element }) =
                    Some(types.parse(lexer)?);
                lexer.expect(b')')?;
            }
            "sret" => self.struct_return = true,
            "inreg" => self.in_register = true,
            _ => {}
        }
        if lexer.peek() == b'(' {
            lexer.skip_group()?;
        }
        Ok(true)
    }

    /// As [`Passing::push_params`], for an argument. The members of an array form a block.
    #[inline]
    pub fn push_argument(self, ty: Ty, types: &Types<'_>, signature: &mut Signature) -> Result<()> {
        if !matches!(ty, Ty::Void | Ty::Aggregate(_)) {
            signature.params.push(self.param(ty, types)?);
            return Ok(());
        }
        let start = signature.params.len();
        self.push_params(ty, types, &mut signature.params)?;
        if let (Some(Shape::Array { .. }), [first, rest @ ..]) =
            (types.shape(ty), &mut signature.params[start..])
            && rest.iter().all(|member| member == first)
        {
            let align = self.stack_align.unwrap_or(types.align(ty)).min(16) as u32;
            first.role = Role::Block { members: rest.len() as u32 + 1, align };
        } else if let Ty::Aggregate(_) = ty {
            for (member, offset) in signature.params[start..].iter_mut().zip(leaf_offsets(ty, types)?) {
                // Apple's arm64 packs a narrow integer only if it is by itself.
                let is_narrow = [Type::S1, Type::S8, Type::S16].map(Param::int).contains(member);
                if *member == Param::int(Type::S128) || is_narrow && types.isa.system == System::MacOs {
                    member.role = Role::Member { offset: offset as u32 };
                }
            }
        }
        Ok(())
    }

    /// As [`Passing::push_params`], for the result. The fields of nested and packed structs keep their offsets.
    #[inline]
    pub fn push_result(self, ty: Ty, types: &Types<'_>, signature: &mut Signature) -> Result<()> {
        self.push_params(ty, types, &mut signature.results)?;
        if let Ty::Aggregate(_) = ty {
            let offsets = leaf_offsets(ty, types)?;
            if offsets != signature.result_offsets(types.isa).0
                || matches!(signature.results[..], [only] if is_two_words(only, types))
            {
                for (member, offset) in signature.results.iter_mut().zip(offsets) {
                    member.role = Role::Member { offset: offset as u32 };
                }
            }
        }
        Ok(())
    }

    /// Adds the parameters that a value of `ty` becomes: one for each scalar in it.
    #[inline]
    fn push_params(self, ty: Ty, types: &Types<'_>, params: &mut impl Extend<Param>) -> Result<()> {
        if matches!(ty, Ty::Void | Ty::Aggregate(_)) {
            return types.each_leaf(ty, 0, &mut |leaf, _| leaf.param().map(|param| params.extend([param])));
        }
        params.extend([self.param(ty, types)?]);
        Ok(())
    }

    #[inline]
    pub fn param(self, ty: Ty, types: &Types<'_>) -> Result<Param> {
        let mut param = ty.param()?;
        param.extension = self.extension.unwrap_or(Extension::Any);
        if let Some(pointee) = self.by_value {
            let clamp = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX);
            param =
                param.by_value(clamp(types.size(pointee)), clamp(self.align.unwrap_or(types.align(pointee))));
        } else if self.struct_return {
            param.role = Role::StructReturn;
        } else if self.in_register
            && param.ty.is_scalar()
            && !param.float
            && !param.ty.bits().is_multiple_of(32)
        {
            param.role = Role::Fragment;
        } else if is_two_words(param, types) {
            param.role = Role::Member { offset: 0 };
        }
        Ok(param)
    }
}

/// On Windows LLVM passes an `i128` as two words, and leaves C's `__int128` to the front end.
#[inline]
fn is_two_words(param: Param, types: &Types<'_>) -> bool {
    param.ty == Type::S128 && !param.float && types.isa.system.is_windows()
}

fn leaf_offsets(ty: Ty, types: &Types<'_>) -> Result<Vec<u64>> {
    let mut offsets = Vec::new();
    types.each_leaf(ty, 0, &mut |_, offset| {
        offsets.push(offset);
        Ok(())
    })?;
    Ok(offsets)
}

#[inline]
pub(crate) fn convention(lexer: &mut Lexer<'_>, system: System) -> Result<Convention> {
    let word = lexer.peek_word();
    if !word.ends_with("cc") && !word.starts_with("cc") && !word.ends_with("_pcs") {
        return Ok(Convention::C);
    }
    let start = lexer.clone();
    lexer.word();
    let name = if word == "cc" { &format!("cc{}", lexer.number()?) } else { word };
    match name {
        "ccc" | "cc0" => Ok(Convention::C),
        "x86_64_sysvcc" if !system.is_windows() => Ok(Convention::C),
        "win64cc" | "cc79" if system.is_windows() => Ok(Convention::C),
        "fastcc" | "cc8" => Ok(Convention::Fast),
        "preserve_mostcc" | "cc14" => Ok(Convention::PreserveMost),
        "preserve_nonecc" | "cc21" => Ok(Convention::PreserveNone),
        "win64cc" | "cc79" => Ok(Convention::Windows),
        "cxx_fast_tlscc" | "cc17" if system == System::MacOs => Ok(Convention::ThreadLocal),
        "tailcc" | "cc18" => Ok(Convention::Tail),
        _ => Err(start.unsupported(&format!("the calling convention '{name}'"))),
    }
}
