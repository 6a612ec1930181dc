//! Attributes of parameters and functions.

use crate::lexer::Lexer;
use crate::types::{Shape, Ty, Types};
use mirlin_mir::{Convention, Extension, Inlining, Param, Result, Role, Signature, Type};
use rustc_hash::FxHashMap;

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
}

impl Passing {
    #[inline]
    pub fn parse<'a>(lexer: &mut Lexer<'a>, types: &mut Types<'a>) -> Result<Passing> {
        let mut passing = Passing::default();
        lexer.eat_word("noundef");
        while lexer.peek().is_ascii_lowercase() && passing.parse_one(lexer, types)? {}
        Ok(passing)
    }

    fn parse_one<'a>(&mut self, lexer: &mut Lexer<'a>, types: &mut Types<'a>) -> Result<bool> {
        let start = lexer.pos;
        match lexer.word() {
            "noundef" | "nonnull" | "noalias" | "readonly" | "nocapture" | "nofree" | "returned"
            | "immarg" | "writable" | "dead_on_unwind" | "allocalign" | "allocptr" | "noext" => {}
            "captures"
            | "dereferenceable"
            | "dereferenceable_or_null"
            | "range"
            | "nofpclass"
            | "dead_on_return" => {
                if lexer.peek() == b'(' {
                    // A range is written half open, so its brackets need not match in kind.
                    lexer.skip_group()?;
                }
            }
            word @ ("writeonly" | "readnone" | "initializes") => {
                self.is_unread = true;
                if word == "initializes" {
                    lexer.skip_group()?;
                }
            }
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
            word @ ("byval" | "elementtype") => {
                lexer.expect(b'(')?;
                *(if word == "byval" { &mut self.by_value } else { &mut self.element }) =
                    Some(types.parse(lexer)?);
                lexer.expect(b')')?;
            }
            "sret" => {
                self.struct_return = true;
                lexer.skip_group()?;
            }
            "inreg" => self.in_register = true,
            word @ ("nest" | "byref" | "inalloca" | "preallocated" | "swiftself" | "swiftasync"
            | "swifterror") => {
                return Err(lexer.error_at(start, format!("the attribute '{word}' is not supported yet")));
            }
            _ => {
                lexer.pos = start;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// As [`Passing::push_params`], for an argument. The members of an array form a block.
    #[inline]
    pub fn push_argument(self, ty: Ty, types: &Types<'_>, signature: &mut Signature) -> Result<()> {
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
                if *member == Param::int(Type::S128) {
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
            if offsets != signature.result_offsets(types.isa).0 {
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
        }
        params.extend([param]);
        Ok(())
    }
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
pub(crate) fn convention(lexer: &mut Lexer<'_>) -> Result<Convention> {
    match lexer.peek_word() {
        "x86_64_sysvcc" => lexer.word_with("a convention", |_| Some(Convention::C)),
        word if word.ends_with("cc") || word.starts_with("cc") => lexer
            .try_word(Convention::from_name)
            .ok_or_else(|| lexer.unsupported(&format!("the calling convention '{word}'"))),
        _ => Ok(Convention::C),
    }
}

/// The attributes of a function or call that change its code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effects<'a> {
    pub frame_pointer: bool,
    /// It needs that only if it calls something.
    pub unless_leaf: bool,
    pub returns_twice: bool,
    pub no_tail_calls: bool,
    pub inlining: Option<Inlining>,
    /// An attribute that a definition cannot have yet, and its offset.
    pub unsupported: Option<(&'a str, usize)>,
}

/// The `attributes #N = { ... }` of a file.
pub(crate) type Groups<'a> = FxHashMap<u64, Effects<'a>>;

/// Attributes that ask for code which we do not generate.
const UNSUPPORTED: &[&str] = &[
    "naked",
    "ssp",
    "sspstrong",
    "sspreq",
    "safestack",
    "shadowcallstack",
    "strictfp",
    "alignstack",
    "speculative_load_hardening",
    "fn_ret_thunk_extern",
    "presplitcoroutine",
    "split-stack",
    "stackrealign",
    "fentry-call",
    "patchable-function-entry",
    "patchable-function-prefix",
    "function-instrument",
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
    "zero-call-used-regs",
    "no_caller_saved_registers",
    "use-soft-float",
    "sign-return-address",
];

impl<'a> Effects<'a> {
    /// Reads one attribute, or a reference to a group.
    pub fn parse_one(&mut self, lexer: &mut Lexer<'a>, groups: &Groups<'a>) -> Result<()> {
        let start = lexer.pos;
        if lexer.eat(b'#') {
            let undefined =
                |lexer: &Lexer<'_>| lexer.error_at(start, "this group of attributes is not defined");
            let group = groups.get(&lexer.number()?).ok_or_else(|| undefined(lexer))?;
            self.frame_pointer |= group.frame_pointer;
            self.unless_leaf |= group.unless_leaf;
            self.returns_twice |= group.returns_twice;
            self.no_tail_calls |= group.no_tail_calls;
            self.inlining = self.inlining.or(group.inlining);
            self.unsupported = self.unsupported.or(group.unsupported);
            return Ok(());
        }
        let token = |lexer: &mut Lexer<'a>| match lexer.peek() {
            b'"' => lexer.raw_string(),
            _ => lexer.word_with("an attribute", |word| (!word.is_empty()).then_some(word)),
        };
        let name = token(lexer)?;
        let value = if lexer.eat(b'=') { token(lexer)? } else { "" };
        if lexer.peek() == b'(' {
            lexer.skip_group()?;
        }
        match (name, value) {
            (_, "false" | "none") => {}
            ("frame-pointer", _) => {
                (self.frame_pointer, self.unless_leaf) = (true, value.starts_with("non-leaf"))
            }
            ("returns_twice", _) => self.returns_twice = true,
            ("noinline", _) => self.inlining = Some(Inlining::Never),
            ("alwaysinline", _) => self.inlining = Some(Inlining::Always),
            ("inlinehint", _) => self.inlining = self.inlining.or(Some(Inlining::Hint)),
            ("disable-tail-calls", _) => self.no_tail_calls = true,
            _ if UNSUPPORTED.contains(&name) => self.unsupported = Some((name, start)),
            _ => {}
        }
        Ok(())
    }
}
