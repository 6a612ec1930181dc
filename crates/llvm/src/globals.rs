//! Global variables, aliases and the headers of functions.

use crate::attributes::{self, Effects, Groups, Passing};
use crate::constants::Constants;
use crate::index;
use crate::lexer::{Attachment, Lexer};
use crate::types::{Ty, Types};
use mirlin_mir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// What function bodies need to know of the rest of the file.
pub(crate) struct Globals<'a> {
    pub module: Module,
    pub groups: Groups<'a>,
    /// An error if it has a type that is not supported. That is harmless until the function is called or defined.
    pub signatures: FxHashMap<Symbol, Result<Signature>>,
    /// For each function, the blocks whose address is taken.
    pub labels: FxHashMap<Symbol, FxHashMap<&'a str, Symbol>>,
    /// The functions that are known not to read what some parameter points to.
    pub non_readers: FxHashSet<Symbol>,
    /// The function that a direct call reaches instead of the one that it names.
    pub stand_ins: FxHashMap<Symbol, Symbol>,
    pub weights: FxHashMap<Node, usize>,
}

/// A function whose body is still to be read.
pub(crate) struct Definition<'a> {
    pub symbol: Symbol,
    pub start: usize,
    pub body: usize,
    pub result: Ty,
    pub params: Vec<(Ty, Option<&'a str>)>,
    pub effects: Effects<'a>,
    pub subprogram: Option<Node>,
    /// The offset of its personality function.
    pub personality: Option<usize>,
}

struct TopLevel<'a> {
    globals: Globals<'a>,
    types: Types<'a>,
    unmerged_comdats: Vec<&'a str>,
}

pub(crate) fn read<'a>(
    source: Source<'a>,
    start: usize,
    isa: &'static Isa,
) -> Result<(Globals<'a>, Types<'a>, Vec<Definition<'a>>)> {
    let index = index::scan(source, start)?;
    let mut module = Module::new(isa);
    if index.has_debug_info {
        module.symbols.nodes = text::parse_metadata(source, isa, &index.metadata)?.into();
    }
    let globals = Globals {
        module,
        groups: index.groups,
        signatures: FxHashMap::default(),
        labels: FxHashMap::default(),
        non_readers: FxHashSet::default(),
        stand_ins: FxHashMap::default(),
        weights: index.weights,
    };
    let mut top =
        TopLevel { globals, types: Types::new(isa, &index.types), unmerged_comdats: index.unmerged_comdats };

    // Every name is declared before any initialiser is read.
    let mut definitions = Vec::new();
    for start in index.functions {
        definitions
            .extend(top.function(Lexer::new(source, start)).map_err(|error| source.locate(start, error))?);
    }
    let mut variables = Vec::new();
    for start in index.globals {
        variables.push((
            start,
            top.declare_variable(Lexer::new(source, start)).map_err(|error| source.locate(start, error))?,
        ));
    }
    top.declare_labels(source)?;
    for definition in &mut definitions {
        top.keep_if_always_inlined(definition).map_err(|error| source.locate(definition.start, error))?;
    }
    for (start, variable) in variables {
        top.define_variable(variable).map_err(|error| source.locate(start, error))?;
    }
    Ok((top.globals, top.types, definitions))
}

/// A global that has been read as far as its type.
struct Variable<'a> {
    lexer: Lexer<'a>,
    symbol: Symbol,
    keyword: &'a str,
    linkage: &'a str,
}

/// Reads the words before a global's type into `data`. Returns the linkage as it was written.
fn prefix<'a>(lexer: &mut Lexer<'a>, data: &mut SymbolData) -> Result<&'a str> {
    let mut linkage = "";
    loop {
        let word = lexer.peek_word();
        match word {
            "external" | "available_externally" | "appending" => linkage = word,
            "private" | "internal" | "common" | "weak" | "weak_odr" | "linkonce" | "linkonce_odr"
            | "extern_weak" => {
                (linkage, data.linkage) = (word, Linkage::from_name(word).unwrap_or(Linkage::Weak));
                data.copies = match word {
                    "weak_odr" => Copies::Same,
                    "linkonce_odr" => Copies::Everywhere,
                    _ => Copies::MayDiffer,
                };
            }
            "hidden" | "protected" | "default" => {
                data.visibility = Visibility::from_name(word).unwrap_or_default()
            }
            "dso_local" => data.dso_local = true,
            "thread_local" => data.kind = SymbolKind::ThreadLocal,
            "dso_preemptable" | "unnamed_addr" | "local_unnamed_addr" | "externally_initialized" => {}
            "addrspace" | "ifunc" | "dllimport" | "dllexport" => return Err(lexer.unsupported(word)),
            _ => return Ok(linkage),
        }
        lexer.advance(word.len());
        // The thread-local model is only a promise that allows quicker code.
        if word == "thread_local" && lexer.peek() == b'(' {
            lexer.skip_group()?;
        }
    }
}

impl<'a> TopLevel<'a> {
    fn declare(&mut self, name: &str, data: SymbolData) -> Result<Symbol> {
        let symbols = &mut self.globals.module.symbols;
        let symbol = symbols.declare(name, data.kind)?;
        symbols[symbol] = SymbolData { name: std::mem::take(&mut symbols[symbol].name), ..data };
        Ok(symbol)
    }

    /// Reads `section`, `comdat` or `align`, if one is next.
    fn placement(&mut self, lexer: &mut Lexer<'a>, symbol: Symbol) -> Result<bool> {
        let data = &mut self.globals.module.symbols[symbol];
        if lexer.eat_word("section") {
            data.section = Some(lexer.text()?);
        } else if lexer.eat_word("align") {
            data.align = Some(lexer.alignment(Frame::MAX_SIZE.ilog2())?);
        } else if lexer.eat_word("comdat") {
            let mut name = data.name.as_str();
            if lexer.eat(b'(') {
                name = lexer.name(b'$')?;
                lexer.expect(b')')?;
            }
            data.comdat = (!self.unmerged_comdats.contains(&name)).then(|| name.to_owned());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Reads an attachment. As in LLVM, debug information counts only if the module lists a compile unit.
    fn debug_attachment(&self, lexer: &mut Lexer<'a>) -> Result<Option<Node>> {
        let counts = self.globals.module.symbols.nodes.unit.is_some();
        Ok(lexer
            .attachment()?
            .filter(|attached| counts && attached.0 == Attachment::Debug)
            .map(|attached| attached.1))
    }

    fn function(&mut self, mut lexer: Lexer<'a>) -> Result<Option<Definition<'a>>> {
        let (start, has_body) = (lexer.pos, lexer.word() == "define");
        while lexer.peek() == b'!' {
            lexer.attachment()?;
        }
        let mut data = SymbolData { kind: SymbolKind::Function, ..SymbolData::default() };
        data.defined = prefix(&mut lexer, &mut data)? != "available_externally" && has_body;
        let mut signature = Signature::default();
        signature.convention = attributes::convention(&mut lexer)?;
        let passing = Passing::parse(&mut lexer, &mut self.types)?;
        // Intrinsics are known by name where they are called, and may have types that nothing else can.
        let name_at = memchr::memchr(b'@', lexer.rest()).unwrap_or(0);
        if !has_body && lexer.rest()[name_at..].starts_with(b"@llvm.") {
            lexer.advance(name_at);
            if let Some(function) = crate::body::library_function(lexer.name(b'@')?) {
                self.globals.module.symbols.intern(&function);
            }
            return Ok(None);
        }
        let result = self.types.parse(&mut lexer)?;
        let mut supported = passing.push_result(result, &self.types, &mut signature);
        let symbol = self.declare(&lexer.global_name()?, data)?;

        let mut params = Vec::new();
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
            self.globals.non_readers.extend(passing.is_unread.then_some(symbol));
            supported = supported.and(passing.push_argument(ty, &self.types, &mut signature));
            params.push((ty, if lexer.peek() == b'%' { Some(lexer.name(b'%')?) } else { None }));
            more = lexer.more_before(b')')?;
        }

        let (mut effects, mut subprogram, mut personality) = (Effects::default(), None, None);
        while if has_body { lexer.peek() != b'{' } else { !lexer.at_line_start() && !lexer.rest().is_empty() }
        {
            match lexer.peek_word() {
                word @ ("gc" | "prefix" | "prologue" | "addrspace" | "partition") => {
                    return Err(lexer.unsupported(word));
                }
                // It may be declared further on.
                "personality" => {
                    lexer.word();
                    personality = Some(lexer.pos);
                    self.types.parse(&mut lexer)?;
                    if !lexer.eat_word("null") {
                        lexer.global_name()?;
                    }
                }
                _ if lexer.peek() == b'!' => subprogram = self.debug_attachment(&mut lexer)?.or(subprogram),
                _ if self.placement(&mut lexer, symbol)? => {}
                _ => effects.parse_one(&mut lexer, &self.globals.groups)?,
            }
        }
        let data = &mut self.globals.module.symbols[symbol];
        (data.returns_twice, data.inlining) = (effects.returns_twice, effects.inlining.unwrap_or_default());
        self.globals.signatures.insert(symbol, supported.map(|()| signature));
        Ok(has_body.then_some(Definition {
            symbol,
            start,
            body: lexer.pos,
            result,
            params,
            effects,
            subprogram,
            personality,
        }))
    }

    /// No library need have a function that is `available_externally` and `alwaysinline`, and no level is sure to
    /// inline it. So its body becomes a local function for the calls to reach. Its address is still the library's.
    fn keep_if_always_inlined(&mut self, definition: &mut Definition<'a>) -> Result<()> {
        let data = &self.globals.module.symbols[definition.symbol];
        if !data.defined && data.inlining == Inlining::Always {
            let local = SymbolData {
                linkage: Linkage::Internal,
                visibility: Visibility::Default,
                defined: true,
                ..data.clone()
            };
            let local = self.declare(&format!("{}.always_inline", local.name), local)?;
            self.globals.signatures.insert(local, self.globals.signatures[&definition.symbol].clone());
            let labels = self.globals.labels.get(&definition.symbol).cloned();
            self.globals.labels.extend(labels.map(|labels| (local, labels)));
            self.globals.stand_ins.insert(std::mem::replace(&mut definition.symbol, local), local);
        }
        Ok(())
    }

    fn declare_variable(&mut self, mut lexer: Lexer<'a>) -> Result<Variable<'a>> {
        let name = lexer.global_name()?;
        lexer.expect(b'=')?;
        let mut data = SymbolData { kind: SymbolKind::Data, ..SymbolData::default() };
        let linkage = prefix(&mut lexer, &mut data)?;
        let known = |word: &'a str| matches!(word, "global" | "constant" | "alias").then_some(word);
        let keyword = lexer.word_with("'global', 'constant' or 'alias'", known)?;
        data.defined = keyword == "alias"
            || !matches!(linkage, "external" | "extern_weak" | "available_externally" | "appending");
        Ok(Variable { symbol: self.declare(&name, data)?, lexer, keyword, linkage })
    }

    /// Makes a symbol for each `blockaddress(@f, %block)`, so that reading a body never has to add one.
    fn declare_labels(&mut self, source: Source<'a>) -> Result<()> {
        const KEYWORD: &str = "blockaddress(";
        for found in memchr::memmem::find_iter(source.text.as_bytes(), KEYWORD) {
            let mut lexer = Lexer::new(source, found + KEYWORD.len());
            // The keyword may also be text in a string or comment. A real mistake is reported when it is read.
            let symbols = &mut self.globals.module.symbols;
            let function = (lexer.peek() == b'@').then(|| lexer.global_name().ok()).flatten();
            let Some(function) = function.and_then(|name| symbols.find(&name)).filter(|_| lexer.eat(b','))
            else {
                continue;
            };
            let Ok(block) = lexer.name(b'%') else { continue };
            let labels = self.globals.labels.entry(function).or_default();
            if !labels.contains_key(block) {
                let label =
                    symbols.declare(&text::label_name(&symbols[function].name, block), SymbolKind::Label)?;
                (symbols[label].linkage, symbols[label].defined) = (Linkage::Private, true);
                labels.insert(block, label);
            }
        }
        Ok(())
    }

    fn constants<'s>(&'s mut self, lexer: &'s mut Lexer<'a>) -> Constants<'s, 'a> {
        Constants { lexer, types: &mut self.types, globals: &self.globals }
    }

    fn define_variable(
        &mut self,
        Variable { mut lexer, symbol, keyword, linkage }: Variable<'a>,
    ) -> Result<()> {
        let ty = self.types.parse(&mut lexer)?;
        if keyword == "alias" {
            return self.alias(lexer, symbol);
        }
        let mut data = Data::new(symbol, keyword == "global");
        if !matches!(linkage, "external" | "extern_weak") {
            self.constants(&mut lexer).initializer(ty, &mut data)?;
        }

        while lexer.eat(b',') {
            if lexer.peek() == b'!' {
                let variable = self.debug_attachment(&mut lexer)?;
                self.globals.module.symbols[symbol].debug.extend(variable);
            } else if !self.placement(&mut lexer, symbol)? {
                return Err(lexer.expected("'align', 'section' or 'comdat'"));
            }
        }
        if !lexer.at_line_start() && !lexer.rest().is_empty() {
            return Err(lexer.expected("the end of the line"));
        }
        let module = &mut self.globals.module;
        let SymbolData { align, section, .. } = &mut module.symbols[symbol];
        align.get_or_insert(self.types.preferred_align(ty, section.is_some()));
        match (linkage, module.symbols[symbol].name.as_str()) {
            ("appending", "llvm.used" | "llvm.compiler.used") => {
                data.addresses.iter().for_each(|address| module.symbols[address.symbol].is_used = true)
            }
            ("appending", name @ ("llvm.global_ctors" | "llvm.global_dtors")) => {
                let at_exit = name == "llvm.global_dtors";
                let (entry, stride) = self.types.member(ty, 1)?;
                let field = self.types.member(entry, 1)?.1;
                // Each entry is a priority, a function, and the data that it initialises.
                for address in data.addresses.iter().filter(|address| address.offset as i64 % stride == field)
                {
                    let byte = |index: u64| {
                        data.bytes.get((address.offset - field as u64 + index) as usize).copied().unwrap_or(0)
                    };
                    let priority =
                        u16::from_le_bytes(if module.isa.big_endian { [3, 2] } else { [0, 1] }.map(byte));
                    module.initializers.push(Initializer { function: address.symbol, priority, at_exit });
                }
            }
            ("appending", name) => {
                return Err(Error::new(format!("the appending global '{name}' is not supported yet")));
            }
            _ if module.symbols[symbol].defined => module.data.push(data),
            _ => {}
        }
        Ok(())
    }

    fn alias(&mut self, mut lexer: Lexer<'a>, symbol: Symbol) -> Result<()> {
        if lexer.peek() == b'(' {
            lexer.skip_group()?;
        }
        lexer.expect(b',')?;
        let pointer = Ty::Int(self.globals.module.isa.pointer());
        // A constant expression stands here without its type.
        let value = if lexer.peek_word() == "ptr" {
            self.constants(&mut lexer).typed_scalar()?.1
        } else {
            self.constants(&mut lexer).scalar(pointer)?
        };
        let target = value
            .symbol
            .filter(|_| value.minus.is_none())
            .ok_or_else(|| Error::new("an alias needs a symbol"))?;
        let module = &mut self.globals.module;
        module.symbols[symbol].kind = module.symbols[target].kind;
        module.aliases.push(Alias { symbol, target, offset: value.low() });
        Ok(())
    }
}
