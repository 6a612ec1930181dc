//! The top level of a file, and what global variables and functions have in common.

use crate::attributes::Groups;
use crate::constants::Constants;
use crate::demands::{self, Demand, Place, Verdict};
use crate::features::Processor;
use crate::functions::Definition;
use crate::index;
use crate::lexer::{Lexer, Name};
use crate::metadata::{self, Flags, Item, Metadata};
use crate::types::{Ty, Types};
use mirlin_mir::{
    Copies, DllStorage, Frame, Isa, Linkage, Module, Node, Result, Signature, Source, Symbol, SymbolData,
    SymbolKind, ThreadModel, Visibility, text,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// What function bodies need to know of the rest of the file.
pub(crate) struct Globals<'a> {
    pub module: Module,
    pub groups: Groups<'a>,
    pub metadata: Metadata<'a>,
    /// What the command says of the processor.
    pub processor: Processor<'a>,
    pub callees: FxHashMap<Symbol, Callee>,
    /// For each function, the blocks whose address is taken.
    pub labels: FxHashMap<Symbol, FxHashMap<Name<'a>, Symbol>>,
    /// The function that a direct call reaches instead of the one that it names.
    pub stand_ins: FxHashMap<Symbol, Symbol>,
}

/// What a call needs to know of a function.
#[derive(Clone)]
pub(crate) struct Callee {
    /// An error if it has a type that is not supported. That is harmless until the function is called or defined.
    pub signature: Result<Signature>,
    /// It is known not to read what some parameter points to.
    pub leaves_unread: bool,
    pub never_returns: bool,
    pub never_unwinds: bool,
}

pub(crate) struct TopLevel<'a> {
    pub globals: Globals<'a>,
    pub types: Types<'a>,
    pub flags: Flags,
    unmerged_comdats: FxHashSet<String>,
}

pub(crate) fn read<'a>(
    source: Source<'a>,
    start: usize,
    isa: &'static Isa,
    processor: Processor<'a>,
) -> Result<(Globals<'a>, Types<'a>, Vec<Definition<'a>>)> {
    let index = index::scan(source, start)?;
    let flags = index.metadata.flags(source, isa.system)?;
    let mut module = Module::new(isa);
    module.symbols.assembly = index.assembly;
    module.symbols.linker_options = index.metadata.linker_options(source, isa.system)?;
    if let Some(nodes) = index.metadata.debug_nodes() {
        module.symbols.nodes = text::parse_metadata(source, isa, &nodes)?.into();
    }
    let globals = Globals {
        module,
        groups: index.groups,
        metadata: index.metadata,
        processor,
        callees: FxHashMap::default(),
        labels: FxHashMap::default(),
        stand_ins: FxHashMap::default(),
    };
    let types = Types::new(isa, &index.types);
    let mut top = TopLevel { globals, types, flags, unmerged_comdats: index.unmerged_comdats };

    // Every name is declared before any initialiser is read.
    top.globals.module.symbols.reserve(index.functions.len() + index.globals.len());
    let mut definitions = Vec::with_capacity(index.functions.len());
    top.globals.callees.reserve(index.functions.len());
    for start in index.functions {
        definitions
            .extend(top.function(Lexer::new(source, start)).map_err(|error| source.locate(start, error))?);
    }
    let mut variables = Vec::with_capacity(index.globals.len());
    top.globals.module.data.reserve(index.globals.len());
    for start in index.globals {
        variables.push((
            start,
            top.declare_variable(Lexer::new(source, start)).map_err(|error| source.locate(start, error))?,
        ));
    }
    top.check_instrumented(source, &definitions)?;
    top.declare_labels(source)?;
    for definition in &mut definitions {
        top.keep_if_always_inlined(definition).map_err(|error| source.locate(definition.start, error))?;
    }
    for (start, variable) in variables {
        top.define_variable(variable).map_err(|error| source.locate(start, error))?;
    }
    let symbols = &mut top.globals.module.symbols;
    symbols.is_dwarf_4 = flags.is_dwarf_4;
    symbols.code_view = flags.code_view.filter(|_| isa.system.is_windows());
    let by_flags =
        metadata::HARDENING_FLAGS.iter().zip(flags.hardening).filter(|row| row.1).map(|row| row.0.1);
    by_flags
        .chain(definitions.iter().flat_map(Definition::hardening))
        .for_each(|hardening| symbols.harden(hardening));
    if flags.helpers_without_plt {
        top.globals.module.symbols.call_helpers_without_plt();
    }
    Ok((top.globals, top.types, definitions))
}

/// What the words before a global's type say, beyond what a symbol keeps.
#[derive(Clone, Copy, Default)]
pub(crate) struct Prefix<'a> {
    /// As it was written.
    pub linkage: &'a str,
    pub is_unnamed: bool,
}

impl<'a> TopLevel<'a> {
    /// Reads the words before a global's type into `data`.
    pub fn prefix(&self, lexer: &mut Lexer<'a>, data: &mut SymbolData) -> Result<Prefix<'a>> {
        let mut prefix = Prefix::default();
        loop {
            lexer.address_space()?;
            let start = lexer.pos;
            match lexer.word() {
                word @ ("external" | "available_externally" | "appending") => prefix.linkage = word,
                word @ ("private" | "internal" | "common" | "weak" | "weak_odr" | "linkonce"
                | "linkonce_odr" | "extern_weak") => {
                    prefix.linkage = word;
                    data.linkage = Linkage::from_name(word).unwrap_or(Linkage::Weak);
                    data.copies = match word {
                        "weak_odr" => Copies::WeakOdr,
                        "linkonce_odr" => Copies::LinkOnceOdr,
                        _ => Copies::MayDiffer,
                    };
                }
                word if let Some(visibility) = Visibility::from_name(word) => data.visibility = visibility,
                "dso_local" => data.dso_local = true,
                "thread_local" => {
                    (data.kind, data.thread_model) = (SymbolKind::ThreadLocal, thread_model(lexer)?)
                }
                "unnamed_addr" => prefix.is_unnamed = true,
                "externally_initialized" => data.externally_initialized = true,
                "dllimport" => data.dll = DllStorage::Import,
                "dllexport" => data.dll = DllStorage::Export,
                "dso_preemptable" | "local_unnamed_addr" => {}
                word => {
                    demands::check(Place::Global, word, "", lexer, start)?;
                    lexer.pos = start;
                    break;
                }
            }
        }
        let is_bound = data.dso_local || data.is_module_local() || data.visibility != Visibility::Default;
        data.interposable = self.flags.semantic_interposition && !is_bound;
        if self.flags.is_executable && data.kind == SymbolKind::ThreadLocal {
            let possible = if is_bound { ThreadModel::LocalExec } else { ThreadModel::InitialExec };
            data.thread_model = data.thread_model.max(possible);
        }
        Ok(prefix)
    }

    /// Reads a property such as `section` or `comdat`, or an attachment, if one is next. Debug information goes to `debug`.
    pub fn property(&mut self, lexer: &mut Lexer<'a>, symbol: Symbol, debug: &mut Vec<Node>) -> Result<bool> {
        if lexer.peek() == b'!' && !lexer.at_entity() {
            return self.attachment(lexer, symbol, debug).map(|()| true);
        }
        let start = lexer.pos;
        let word = lexer.peek_word();
        if matches!(word, "personality" | "ifunc") || demands::find(Place::Global, word).is_none() {
            return Ok(false);
        }
        let data = &mut self.globals.module.symbols[symbol];
        match word {
            "addrspace" => return lexer.address_space().map(|()| true),
            _ => lexer.advance(word.len()),
        }
        match word {
            "section" => data.section = Some(lexer.text()?).filter(|name| !name.is_empty()),
            "align" => data.align = Some(lexer.alignment(Frame::MAX_SIZE.ilog2())?),
            "code_model" => data.is_large = lexer.raw_string()? == "large",
            "comdat" => {
                let mut name = data.name.clone();
                if lexer.eat(b'(') {
                    name = lexer.comdat_name()?;
                    lexer.expect(b')')?;
                }
                if !self.unmerged_comdats.contains(&name) {
                    data.comdat = Some(name);
                } else if data.section.is_some() && data.kind != SymbolKind::Function {
                    // Such a group keeps a table's entry, which nothing names, with what it describes.
                    data.retained = true;
                }
            }
            _ => {
                let value = if lexer.peek() == b'"' { lexer.raw_string()? } else { "" };
                demands::check(Place::Global, word, value, lexer, start)?;
            }
        }
        Ok(true)
    }

    fn attachment(&mut self, lexer: &mut Lexer<'a>, symbol: Symbol, debug: &mut Vec<Node>) -> Result<()> {
        let start = lexer.pos;
        match lexer.name(b'!')? {
            // As in LLVM, debug information counts only if the module lists a compile unit.
            "dbg" if self.globals.module.symbols.nodes.unit.is_some() => debug.push(lexer.node()?),
            "associated" => {
                if let [Item::Symbol(at)] = metadata::list(self.globals.metadata.follow(lexer)?)?[..] {
                    let other = self.constants(&mut Lexer::new(lexer.source, at)).symbol()?;
                    self.globals.module.symbols[symbol].associated = Some(other);
                }
            }
            "func_sanitize" => {
                let isa = self.globals.module.isa;
                for item in metadata::list(self.globals.metadata.follow(lexer)?)? {
                    let Item::Text(word) = item else {
                        return Err(lexer.error_at(start, "expected numbers"));
                    };
                    let word =
                        word.parse::<i64>().map_err(|_| lexer.error_at(start, "expected numbers"))? as u32;
                    let bytes = if isa.big_endian { word.to_be_bytes() } else { word.to_le_bytes() };
                    self.globals.module.symbols[symbol].prefix.extend(bytes);
                }
            }
            name => {
                demands::check(Place::Attachment, name, "", lexer, start)?;
                lexer.skip_metadata()?;
            }
        }
        Ok(())
    }

    /// Fails if the file asks for instrumentation that LLVM's optimiser has yet to add.
    fn check_instrumented(&self, source: Source<'a>, definitions: &[Definition<'a>]) -> Result<()> {
        let symbols = &self.globals.module.symbols;
        let mut satisfied: Vec<&Demand> = Vec::new();
        let mut check = |demand: &'static Demand, name: &str, at: usize| {
            let Verdict::Awaits(signs) = demand.verdict else { return Ok(()) };
            if satisfied.iter().any(|&earlier| std::ptr::eq(earlier, demand)) {
                return Ok(());
            }
            let is_sign = |data: &SymbolData| signs.split(' ').any(|sign| data.name.starts_with(sign));
            let is_flagged = name == "sanitize_address" && self.flags.has_address_checks;
            if !is_flagged && !symbols.iter().any(|(_, data)| is_sign(data)) {
                return Err(source.locate(at, demand.refusal(name)));
            }
            satisfied.push(demand);
            Ok(())
        };
        for Definition { attributes, .. } in
            definitions.iter().filter(|definition| symbols[definition.symbol].defined)
        {
            for attribute in attributes.iter() {
                check(attribute.demand, attribute.name, attribute.at)?;
            }
            if !attributes.has("noprofile") && !attributes.has("skipprofile") {
                self.globals.metadata.demands().try_for_each(|(demand, name, at)| check(demand, name, at))?;
            }
        }
        Ok(())
    }

    /// Makes a symbol for each `blockaddress(@f, %block)`, so that reading a body never has to add one.
    fn declare_labels(&mut self, source: Source<'a>) -> Result<()> {
        const KEYWORD: &str = "blockaddress";
        for found in memchr::memmem::find_iter(source.text.as_bytes(), KEYWORD) {
            let mut lexer = Lexer::new(source, found + KEYWORD.len());
            // The keyword may also be text in a string or comment. A real mistake is reported when it is read.
            let symbols = &mut self.globals.module.symbols;
            if !lexer.eat(b'(') || lexer.clone().try_name(b'@').is_none() {
                continue;
            }
            let Some(function) =
                lexer.global_name(self.types.isa.system).ok().and_then(|name| symbols.find(&name))
            else {
                continue;
            };
            if !lexer.eat(b',') || lexer.clone().try_name(b'%').is_none() {
                continue;
            }
            let block = lexer.local_name()?;
            let labels = self.globals.labels.entry(function).or_default();
            if let std::collections::hash_map::Entry::Vacant(entry) = labels.entry(block) {
                let label = symbols
                    .declare(&text::label_name(&symbols[function].name, block.text), SymbolKind::Label)?;
                symbols[label].linkage = Linkage::Private;
                symbols[label].defined = true;
                entry.insert(label);
            }
        }
        Ok(())
    }

    pub fn constants<'s>(&'s mut self, lexer: &'s mut Lexer<'a>) -> Constants<'s, 'a> {
        Constants { lexer, types: &mut self.types, globals: &self.globals }
    }

    pub fn pointer(&self) -> Ty {
        Ty::Int(self.globals.module.isa.pointer())
    }
}

/// Reads what follows `thread_local`.
fn thread_model(lexer: &mut Lexer<'_>) -> Result<ThreadModel> {
    if !lexer.eat(b'(') {
        return Ok(ThreadModel::GeneralDynamic);
    }
    let model = lexer.word_with("a thread-local model", |word| match word {
        "localdynamic" => Some(ThreadModel::LocalDynamic),
        "initialexec" => Some(ThreadModel::InitialExec),
        "localexec" => Some(ThreadModel::LocalExec),
        _ => None,
    })?;
    lexer.expect(b')').map(|()| model)
}
