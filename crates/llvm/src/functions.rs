//! The headers of functions.

use crate::attributes::Attributes;
use crate::features::Processor;
use crate::globals::{Callee, TopLevel};
use crate::lexer::{Lexer, Name};
use crate::passing::{self, Passing};
use crate::types::Ty;
use mirlin_mir::{
    Error, Frame, Hardening, Inlining, Linkage, Node, Protector, Purity, Result, Signature, Symbol,
    SymbolData, SymbolKind, Visibility,
};

/// A function whose body is still to be read.
pub(crate) struct Definition<'a> {
    pub symbol: Symbol,
    pub start: usize,
    pub body: usize,
    pub result: Ty,
    pub params: Vec<(Ty, Option<Name<'a>>)>,
    pub attributes: Attributes<'a>,
    pub subprogram: Option<Node>,
    /// The offset of its personality function.
    pub personality: Option<usize>,
}

impl<'a> Definition<'a> {
    /// What the attributes ask of the frame.
    pub fn frame(&self) -> Frame {
        let has = |name: &str| self.attributes.has(name);
        let protector =
            [Protector::All, Protector::Strong, Protector::Basic].into_iter().find(|kind| has(kind.name()));
        let is_naked = has("naked");
        Frame {
            is_naked,
            realigns_stack: has("stackrealign") || self.attributes.iter().any(|own| own.name == "alignstack"),
            no_implicit_floats: has("noimplicitfloat"),
            keeps_frame_pointer: has("frame-pointer"),
            protector: protector.filter(|_| !is_naked).unwrap_or_default(),
            no_jump_tables: has("no-jump-tables"),
            no_unwind_table: has("nounwind") && !has("uwtable") && self.personality.is_none(),
            ..Frame::default()
        }
    }

    pub fn hardening(&self) -> impl Iterator<Item = Hardening> {
        let has = |name: &str| self.attributes.has(name);
        let asked = [
            has("branch-target-enforcement").then_some(Hardening::BranchTargets),
            has("guarded-control-stack").then_some(Hardening::ShadowStack),
            has("sign-return-address").then_some(Hardening::SignedReturns),
            (self.attributes.get("sign-return-address") == Some("all"))
                .then_some(Hardening::AllSignedReturns),
        ];
        asked.into_iter().flatten()
    }

    pub fn processor(&self) -> Processor<'a> {
        let get = |name: &str| self.attributes.get(name).unwrap_or("");
        Processor { name: get("target-cpu"), features: get("target-features") }
    }

    pub fn is_soft(&self) -> bool {
        self.attributes.has("use-soft-float")
    }
}

impl<'a> TopLevel<'a> {
    pub fn function(&mut self, mut lexer: Lexer<'a>) -> Result<Option<Definition<'a>>> {
        let start = lexer.pos;
        let has_body = lexer.word() == "define";
        // A declaration's attachments only describe it.
        while lexer.peek() == b'!' {
            lexer.name(b'!')?;
            lexer.skip_metadata()?;
        }
        if !has_body && is_intrinsic(lexer.clone())? {
            return Ok(None);
        }
        let mut data = SymbolData { kind: SymbolKind::Function, ..SymbolData::default() };
        data.defined = self.prefix(&mut lexer, &mut data)?.linkage != "available_externally" && has_body;
        let mut signature = Signature::default();
        signature.convention = passing::convention(&mut lexer, self.types.isa.system)?;
        let passing = Passing::parse(&mut lexer, &mut self.types)?;
        let result = self.types.parse(&mut lexer)?;
        let mut supported = passing.push_result(result, &self.types, &mut signature);
        data.name = lexer.global_name(self.types.isa.system)?.into_owned();
        let symbol = self.globals.module.symbols.declare_as(data)?;

        let mut params = Vec::new();
        let mut leaves_unread = false;
        lexer.expect(b'(')?;
        let mut more = !lexer.eat(b')');
        while more {
            if lexer.eat_word("...") {
                signature = signature.variadic([]);
                lexer.expect(b')')?;
                break;
            }
            let ty = self.types.parse(&mut lexer)?;
            let passing = Passing::parse(&mut lexer, &mut self.types)?;
            leaves_unread |= passing.is_unread;
            supported = supported.and(passing.push_argument(ty, &self.types, &mut signature));
            if let (Ty::Int(_), true, Some(param)) =
                (ty, passing.is_unaliased && has_body, signature.params.last_mut())
            {
                param.is_unaliased = true;
            }
            params.push((ty, if lexer.peek() == b'%' { Some(lexer.local_name()?) } else { None }));
            more = lexer.more_before(b')')?;
        }

        let mut attributes = Attributes::default();
        let mut debug = Vec::new();
        let mut personality = None;
        loop {
            attributes.extend(&Attributes::parse(&mut lexer, &self.globals.groups)?);
            // It may be declared further on.
            if lexer.eat_word("personality") {
                personality = Some(lexer.pos);
                self.types.parse(&mut lexer)?;
                let is_one_token = lexer.peek() == b'@' || lexer.peek_word() == "null";
                if is_one_token { lexer.skip_token()? } else { lexer.skip_group()? }
            } else if !self.property(&mut lexer, symbol, &mut debug)? {
                break;
            }
        }
        if if has_body { lexer.peek() != b'{' } else { !lexer.at_entity() } {
            return Err(lexer.expected("an attribute"));
        }
        describe(&mut self.globals.module.symbols[symbol], &attributes)?;
        let callee = Callee {
            signature: supported.map(|()| signature),
            leaves_unread,
            never_returns: attributes.has("noreturn"),
            never_unwinds: attributes.has("nounwind"),
        };
        self.globals.callees.insert(symbol, callee);
        let body = lexer.pos;
        let subprogram = debug.pop();
        Ok(has_body.then_some(Definition {
            symbol,
            start,
            body,
            result,
            params,
            attributes,
            subprogram,
            personality,
        }))
    }

    /// No library need have a function that is `available_externally` and `alwaysinline`, and no level is sure to
    /// inline it. So its body becomes a local function for the calls to reach. Its address is still the library's.
    pub fn keep_if_always_inlined(&mut self, definition: &mut Definition<'a>) -> Result<()> {
        let symbols = &mut self.globals.module.symbols;
        let data = &symbols[definition.symbol];
        if !data.defined && data.inlining == Inlining::Always {
            let local = symbols.declare_as(SymbolData {
                name: format!("{}.always_inline", data.name),
                linkage: Linkage::Internal,
                visibility: Visibility::Default,
                interposable: false,
                defined: true,
                ..data.clone()
            })?;
            self.globals.callees.insert(local, self.globals.callees[&definition.symbol].clone());
            let labels = self.globals.labels.get(&definition.symbol).cloned();
            self.globals.labels.extend(labels.map(|labels| (local, labels)));
            self.globals.stand_ins.insert(std::mem::replace(&mut definition.symbol, local), local);
        }
        Ok(())
    }
}

/// Intrinsics are known by name where they are called, and may have types that nothing else can.
fn is_intrinsic(mut lexer: Lexer<'_>) -> Result<bool> {
    while !matches!(lexer.rest(), [] | [b'@', ..]) {
        lexer.skip_token()?;
    }
    Ok(lexer.at_intrinsic())
}

fn purity(data: &SymbolData, attributes: &Attributes<'_>) -> Purity {
    let memory = attributes.get("memory");
    let is_calm =
        || attributes.has("willreturn") && attributes.has("nounwind") && !attributes.has("returns_twice");
    if !data.defined && matches!(data.name.as_str(), "sqrt" | "sqrtf") && !attributes.has("nobuiltin") {
        Purity::Builtin
    } else if !is_calm() {
        Purity::Impure
    } else if memory == Some("none") || attributes.has("readnone") {
        Purity::Pure
    } else if memory.is_some_and(|memory| !memory.contains("write")) || attributes.has("readonly") {
        Purity::ReadOnly
    } else {
        Purity::Impure
    }
}

/// Gives a function's symbol what its attributes say.
fn describe(data: &mut SymbolData, attributes: &Attributes<'_>) -> Result<()> {
    let wishes =
        [("noinline", Inlining::Never), ("alwaysinline", Inlining::Always), ("inlinehint", Inlining::Hint)];
    data.inlining =
        wishes.into_iter().find(|wish| attributes.has(wish.0)).map_or(Inlining::Auto, |wish| wish.1);
    // A profile would count the call of a body that is inlined as one of its caller.
    if attributes.has("naked") || attributes.has("instrument-function-entry-inlined") {
        data.inlining = Inlining::Never;
    }
    data.purity = purity(data, attributes);
    data.returns_twice = attributes.has("returns_twice");
    data.no_plt = attributes.has("nonlazybind");
    data.call_error = attributes.text("dontcall-error");
    data.section = data.section.take().or(attributes.text("implicit-section-name"));
    if let Some(parameters) = attributes.get("allocsize") {
        let mut parameters = parameters.split(',').map_while(|index| index.trim().parse().ok());
        data.alloc_size = parameters.next().map(|size| (size, parameters.next()));
    }
    if let Some(align) = attributes.get("align") {
        let valid =
            align.parse().ok().filter(|&bytes: &u64| bytes.is_power_of_two() && bytes <= Frame::MAX_SIZE);
        data.align = Some(valid.ok_or_else(|| {
            Error::new(format!("the alignment '{align}' is not a power of two up to 2^30"))
        })?);
    }
    Ok(())
}
