//! Parsing the YAML documents: the module's header, and one for each function.

use super::body::{BodyParser, Objects, Opcodes};
use super::scanner::Scanner;
use super::yaml::{Node, Text};
use super::{BANNER, FORMAT, PROPERTY_KEYS, literal, parse_metadata};
use crate::{
    Alias, Buffer, Copies, Data, EntityRef, Frame, Function, Initializer, Inlining, Isa, JumpTable, Linkage,
    Mergeable, Module, Operand, Param, Position, Properties, Protector, Purity, Result, Source, StackLimit,
    StackObject, Symbol, SymbolData, SymbolKind, SymbolTable, ThreadModel, Traits, Type, Visibility, debug,
    op, verify,
};
use rustc_hash::FxHashMap;

const FUNCTION_KEYS: &str = "name signature subprogram alignment features exposesReturnsTwice legalized regBankSelected selected \
    noVRegs frameLowered isSSA registers frameInfo stackLimit funclets stack fixedStack constants jumpTable body";
const FRAME_KEYS: &str = "keepsFramePointer hasOpaqueSPAdjustment reservesContext stackMaps protector \
    noJumpTables noUnwindTable savesAllRegisters naked realignsStack noImplicitFloats";
const SYMBOL_KEYS: &str = "name kind linkage visibility dll dsoLocal inlining purity copies used retained interposable \
    externallyInitialized noPlt large threadModel mergeable callError allocSize associated prefix alignment section comdat debug";
const STACK_KEYS: &str = "id size alignment offset type buffer";
const HEADER_KEYS: &str = "triple helpersNoPlt hardening assembly dwarf4 codeView linkerOptions symbols data aliases initializers metadata";
const DATA_KEYS: &str = "name writable contents";
const ALIAS_KEYS: &str = "name target offset";
const INITIALIZER_KEYS: &str = "function priority atExit key";
const LIMIT_KEYS: &str = "parameter loads trap sourceLoc";
pub(super) const KEYS: [&str; 9] = [
    FUNCTION_KEYS,
    FRAME_KEYS,
    SYMBOL_KEYS,
    STACK_KEYS,
    HEADER_KEYS,
    DATA_KEYS,
    ALIAS_KEYS,
    INITIALIZER_KEYS,
    LIMIT_KEYS,
];

// What LLVM writes beside those, and mirlin derives or has no use for.
const DERIVED_FUNCTION_KEYS: &str = "tracksRegLiveness liveins noPhis failedISel hasWinCFI hasFakeUses \
    callsEHReturn callsUnwindInit hasEHContTarget hasEHScopes hasEHFunclets isOutlined debugInstrRef \
    failsVerification tracksDebugUserValues entry_values callSites debugValueSubstitutions machineFunctionInfo";
const DERIVED_FRAME_KEYS: &str = "isFrameAddressTaken isReturnAddressTaken hasStackMap hasPatchPoint stackSize \
    offsetAdjustment maxAlignment adjustsStack stackProtector functionContext cvBytesOfCalleeSavedRegisters \
    hasVAStart hasMustTailInVarArgFunc hasTailCall isCalleeSavedInfoValid localFrameSize savePoint restorePoint \
    hasCalls maxCallFrameSize";
const DERIVED_STACK_KEYS: &str = "name stack-id isImmutable isAliased callee-saved-register callee-saved-restored \
    local-offset debug-info-variable debug-info-expression debug-info-location";

/// What the IR module at the top of one of LLVM's own files gives.
pub struct Embedded {
    /// Its symbols and data. No function or label is defined yet.
    pub module: Module,
    /// Each function that has a body there, with its signature and frame, and no blocks.
    pub functions: FxHashMap<Symbol, Function>,
}

/// Reads the IR that runs from an offset to the end of a source.
pub type ReadEmbedded<'a> = &'a dyn Fn(Source<'_>, usize) -> Result<Embedded>;

/// The triple that the text names, if any.
pub fn parse_triple(source: Source<'_>) -> Result<Option<String>> {
    let text = Text::new(source);
    match text.documents().next().transpose()? {
        Some(first) if first.is_map() => first.optional("triple", |node| node.string().map(String::from)),
        Some(first) => Ok(first.string().ok().and_then(literal::triple).map(String::from)),
        None => Ok(None),
    }
}

/// Reads and verifies a module.
pub fn parse_module(
    source: Source<'_>,
    isa: &'static Isa,
    read_embedded: ReadEmbedded<'_>,
) -> Result<Module> {
    if let Some(rest) = source.text.strip_prefix(BANNER) {
        let format = rest.lines().next().unwrap_or(rest).trim();
        if !format.parse().is_ok_and(|format: u32| format <= FORMAT) {
            let message = format!("this version of mirlin reads MIR formats up to {FORMAT}, not '{format}'");
            return Err(source.error(BANNER.len(), message));
        }
    }
    let text = Text::new(source);
    let opcodes = isa.opcodes().map(|opcode| (isa.desc(opcode).name, opcode)).collect();
    let mut reader = Reader { source, module: Module::new(isa), opcodes, prepared: FxHashMap::default() };
    for (index, document) in text.documents().enumerate() {
        match document? {
            document if document.is_empty() => {}
            document if document.get("name").or(document.get("body")).is_some() => {
                reader.function(&document)?
            }
            document if document.is_map() && index == 0 => reader.header(&document)?,
            document
                if index == 0
                    && let Some(range) = document.lines() =>
            {
                let embedded =
                    read_embedded(Source { text: &source.text[..range.end], ..source }, range.start)?;
                reader.module = embedded.module;
                reader.prepared = embedded.functions;
            }
            document => return Err(document.error("expected a function, with a name and a body")),
        }
    }
    Ok(reader.module)
}

struct Reader<'a> {
    source: Source<'a>,
    module: Module,
    opcodes: Opcodes,
    /// The functions of the embedded IR that still await their bodies.
    prepared: FxHashMap<Symbol, Function>,
}

/// Reads the whole of a node's value with a scanner.
fn scan<T>(
    node: &Node<'_>,
    isa: &'static Isa,
    read: impl FnOnce(&mut Scanner<'_>) -> Result<T>,
) -> Result<T> {
    let mut scanner = Scanner::new(node.string()?, isa);
    let whole = |value: T, scanner: &mut Scanner<'_>| match scanner.rest().trim().is_empty() {
        true => Ok(value),
        false => Err(scanner.expected("nothing more")),
    };
    read(&mut scanner)
        .and_then(|value| whole(value, &mut scanner))
        .map_err(|error| node.locate(scanner.pos, error))
}

fn alignment(node: &Node<'_>) -> Result<u64> {
    let valid = |align: &u64| align.is_power_of_two() && *align <= Frame::MAX_SIZE;
    node.parse_with("a power of two", |text| text.parse().ok().filter(valid))
}

/// The variant that `key` names, or the default.
fn choice<T: Default>(
    entry: &Node<'_>,
    key: &str,
    what: &str,
    from_name: fn(&str) -> Option<T>,
) -> Result<T> {
    Ok(entry.optional(key, |node| node.parse_with(what, from_name))?.unwrap_or_default())
}

impl Reader<'_> {
    /// The symbol that `node` names, declared as a `kind` if it is not declared yet.
    fn symbol(&mut self, node: &Node<'_>, kind: SymbolKind) -> Result<Symbol> {
        let symbols = &mut self.module.symbols;
        let name = node.string()?;
        match symbols.find(name).filter(|&symbol| symbols[symbol].kind != SymbolKind::Unknown) {
            Some(symbol) => Ok(symbol),
            None => symbols.declare(name, kind).map_err(|error| node.locate(0, error)),
        }
    }

    fn declared(&self, node: &Node<'_>) -> Result<Symbol> {
        self.module.symbols.find(node.string()?).ok_or_else(|| node.error("this symbol is not declared"))
    }

    fn define(&mut self, entry: &Node<'_>, kind: SymbolKind) -> Result<Symbol> {
        let name = entry.require("name")?;
        let symbol = self.symbol(name, kind)?;
        self.module.symbols.define(symbol).map_err(|error| name.locate(0, error))?;
        Ok(symbol)
    }

    fn declare_symbol(&mut self, entry: &Node<'_>) -> Result<()> {
        entry.check_keys(&[SYMBOL_KEYS])?;
        let name = entry.require("name")?;
        let text = |key: &str| Ok(entry.optional(key, Node::string)?.map(String::from));
        let node = |node: &Node<'_>| scan(node, self.module.isa, |scanner| scanner.node());
        let data = SymbolData {
            name: name.string()?.to_owned(),
            kind: entry.require("kind")?.parse_with("a kind of symbol", SymbolKind::from_name)?,
            linkage: choice(entry, "linkage", "a linkage", Linkage::from_name)?,
            visibility: choice(entry, "visibility", "a visibility", Visibility::from_name)?,
            dll: choice(entry, "dll", "a kind of DLL storage", crate::DllStorage::from_name)?,
            dso_local: entry.flag("dsoLocal")?,
            inlining: choice(entry, "inlining", "a choice of inlining", Inlining::from_name)?,
            purity: choice(entry, "purity", "a kind of purity", Purity::from_name)?,
            copies: choice(entry, "copies", "a kind of copies", Copies::from_name)?,
            is_used: entry.flag("used")?,
            retained: entry.flag("retained")?,
            interposable: entry.flag("interposable")?,
            externally_initialized: entry.flag("externallyInitialized")?,
            no_plt: entry.flag("noPlt")?,
            is_large: entry.flag("large")?,
            thread_model: choice(entry, "threadModel", "a thread-local model", ThreadModel::from_name)?,
            mergeable: choice(entry, "mergeable", "a kind of merging", Mergeable::from_name)?,
            call_error: text("callError")?,
            alloc_size: match entry.list("allocSize")? {
                [] => None,
                [size] => Some((size.number()?, None)),
                [size, count] => Some((size.number()?, Some(count.number()?))),
                [_, _, extra, ..] => return Err(extra.error("expected one or two parameters")),
            },
            align: entry.optional("alignment", alignment)?,
            prefix: entry
                .optional("prefix", |node| scan(node, self.module.isa, |scanner| scanner.string()))?
                .unwrap_or_default(),
            section: text("section")?,
            comdat: text("comdat")?,
            debug: entry.list("debug")?.iter().map(node).collect::<Result<_>>()?,
            ..SymbolData::default()
        };
        self.module.symbols.declare_as(data).map(drop).map_err(|error| name.locate(0, error))
    }

    fn header(&mut self, header: &Node<'_>) -> Result<()> {
        header.check_keys(&[HEADER_KEYS])?;
        let isa = self.module.isa;
        if let Some(metadata) = header.get("metadata") {
            let range = metadata
                .lines()
                .ok_or_else(|| metadata.error("expected 'metadata: |' and indented lines"))?;
            let lines =
                self.source.text[range.clone()].split_inclusive('\n').scan(range.start, |start, line| {
                    *start += line.len();
                    Some(
                        (!matches!(line.trim_start().as_bytes(), [] | [b';', ..]))
                            .then_some(*start - line.len()),
                    )
                });
            self.module.symbols.nodes =
                parse_metadata(self.source, isa, &lines.flatten().collect::<Vec<_>>())?.into();
        }
        for entry in header.list("symbols")? {
            self.declare_symbol(entry)?;
        }
        for entry in header.list("symbols")? {
            if let Some(other) = entry.get("associated") {
                let symbol = self.declared(entry.require("name")?)?;
                self.module.symbols[symbol].associated = Some(self.declared(other)?);
            }
        }
        for entry in header.list("hardening")? {
            self.module.symbols.harden(entry.parse_with("a kind of hardening", crate::Hardening::from_name)?);
        }
        self.module.symbols.assembly = header.optional("assembly", Node::string)?.unwrap_or("").to_owned();
        self.module.symbols.is_dwarf_4 = header.flag("dwarf4")?;
        self.module.symbols.code_view = header.optional("codeView", Node::boolean)?;
        for option in header.list("linkerOptions")? {
            option.check_keys(&["words"])?;
            let words = option.list("words")?.iter().map(|word| word.string().map(String::from));
            self.module.symbols.linker_options.push(words.collect::<Result<_>>()?);
        }
        if header.flag("helpersNoPlt")? {
            self.module.symbols.call_helpers_without_plt();
        }
        for entry in header.list("data")? {
            entry.check_keys(&[DATA_KEYS])?;
            let mut data = Data::new(self.define(entry, SymbolKind::Data)?, entry.flag("writable")?);
            let Module { isa, symbols, .. } = &mut self.module;
            scan(entry.require("contents")?, isa, |scanner| contents(scanner, symbols, &mut data))?;
            self.module.data.push(data);
        }
        for entry in header.list("aliases")? {
            entry.check_keys(&[ALIAS_KEYS])?;
            let symbol = self.define(entry, SymbolKind::Data)?;
            let target = self.module.symbols.intern(entry.require("target")?.string()?)?;
            self.module.aliases.push(Alias {
                symbol,
                target,
                offset: entry.optional("offset", Node::number)?.unwrap_or(0),
            });
        }
        for entry in header.list("initializers")? {
            entry.check_keys(&[INITIALIZER_KEYS])?;
            let function = self.symbol(entry.require("function")?, SymbolKind::Function)?;
            let priority = entry.optional("priority", Node::number)?.unwrap_or(u16::MAX);
            let key = entry.optional("key", |node| self.declared(node))?;
            self.module.initializers.push(Initializer {
                function,
                priority,
                at_exit: entry.flag("atExit")?,
                key,
            });
        }
        Ok(())
    }

    fn function(&mut self, document: &Node<'_>) -> Result<()> {
        document.check_keys(&[FUNCTION_KEYS, DERIVED_FUNCTION_KEYS])?;
        let isa = self.module.isa;
        let symbol = self.define(document, SymbolKind::Function)?;
        let prepared = self.prepared.remove(&symbol);
        let from_llvm = prepared.is_some();
        let mut func = prepared.unwrap_or_else(|| Function::new(isa, symbol));
        let signature =
            document.optional("signature", |node| scan(node, isa, |scanner| scanner.signature()))?;
        func.signature = signature.or(func.signature);
        let subprogram = document.optional("subprogram", |node| scan(node, isa, |scanner| scanner.node()))?;
        func.debug = subprogram.map(debug::Debug::new).or(func.debug);
        if let Some(align) = document.optional("alignment", alignment)? {
            self.module.symbols[func.symbol].align = Some(align);
        }
        let mut objects = Objects::default();
        read_frame(document, &mut func.frame, &mut objects)?;
        let funclets = document
            .optional("funclets", |node| super::funclets::read(node, &objects, &mut self.module.symbols))?;
        func.frame.funclets = funclets.map(Into::into);
        if let Some(list) = document.get("features") {
            func.frame.features =
                func.isa.features.exact_list(list.string()?).map_err(|fault| list.error(fault))?;
        }
        for entry in document.list("constants")? {
            entry.check_keys(&["id value alignment isTargetSpecific"])?;
            let mut data = Data::new(func.symbol, false);
            scan(entry.require("value")?, isa, |scanner| {
                contents(scanner, &mut self.module.symbols, &mut data)
            })?;
            let size =
                data.size().next_power_of_two().max(entry.optional("alignment", alignment)?.unwrap_or(1));
            if !data.addresses.is_empty() || size > Type::MAX_BITS.into() {
                return Err(entry.error("a constant must be a number or a short string of bytes"));
            }
            data.push_zeros(size - data.size())?;
            declare(&mut objects, "%const.", entry, func.constants.push(data.bytes.into_vec()?).into())?;
        }
        let tables = document
            .optional("jumpTable", |node| node.check_keys(&["kind entries"]).and(node.list("entries")))?;
        for entry in tables.unwrap_or_default() {
            entry.check_keys(&["id blocks"])?;
            declare(&mut objects, "%jump-table.", entry, func.jump_tables.push(Vec::new()).into())?;
        }

        let range = document.require("body")?.lines();
        let range = range.ok_or_else(|| document.error("expected 'body: |' followed by indented lines"))?;
        let text = &self.source.text[range.clone()];
        let mut body = BodyParser::new(text, &mut func, &mut self.module.symbols, &self.opcodes, &objects);
        for entry in document.list("registers")? {
            entry.check_keys(&["id class preferred-register flags"])?;
            let reg = body.reg_named(entry.require("id")?.string()?);
            let class = entry.require("class")?;
            body.constrain(reg, class.string()?).map_err(|error| class.locate(0, error))?;
        }
        for (index, entry) in tables.unwrap_or_default().iter().enumerate() {
            for node in entry.list("blocks")? {
                let block = scan(node, isa, |scanner| {
                    scanner.expect("%bb.").and_then(|()| body.block_numbered(scanner.index()?))
                })?;
                body.func.jump_tables[JumpTable::new(index)].push(block);
            }
        }
        body.parse().map_err(|error| self.source.locate(range.start + body.scanner.pos, error))?;
        let mut offsets = body.offsets;
        // LLVM leaves out the empty list of successors for a last block that ends in a call which never returns.
        if let Some(&last) = func.layout.last().filter(|&&last| from_llvm && func.falls_through(last)) {
            func.insert(Position::end_of(last), op::UNREACHABLE, &[]);
            offsets.push(range.len());
        }

        func.properties = infer_properties(&func);
        for (key, property) in PROPERTY_KEYS {
            if let Some(holds) = document.optional(key, Node::boolean)? {
                func.properties.set(property, holds);
            }
        }
        // LLVM says that allocated code is not in SSA form, but only virtual registers matter here.
        if func.properties.contains(Properties::NO_VREGS) {
            func.properties |= Properties::SSA;
        }
        // LLVM keeps lifetime markers until after selection. They are hints, and it is too late to use them.
        if func.properties.is_lowered() {
            let markers: Vec<_> = func.all_insts().filter(|&inst| func.is_lifetime_marker(inst)).collect();
            for marker in markers {
                func.erase(marker);
            }
        }
        verify(&func, &self.module.symbols).map_err(|error| {
            document.locate(0, self.source.locate_insts(error, &|inst| range.start + offsets[inst.index()]))
        })?;
        func.note_returns_twice(&self.module.symbols);
        self.module.functions.push(func);
        Ok(())
    }
}

fn declare(objects: &mut Objects, prefix: &'static str, entry: &Node<'_>, object: Operand) -> Result<()> {
    let id = entry.require("id")?;
    objects.insert((prefix, id.number()?), object).map_or(Ok(()), |_| Err(id.error("this id is used twice")))
}

fn read_frame(document: &Node<'_>, frame: &mut Frame, objects: &mut Objects) -> Result<()> {
    frame.exposes_returns_twice = document.flag("exposesReturnsTwice")?;
    if let Some(info) = document.get("frameInfo") {
        info.check_keys(&[FRAME_KEYS, DERIVED_FRAME_KEYS])?;
        frame.keeps_frame_pointer |= info.flag("keepsFramePointer")?;
        frame.dynamic = info.flag("hasOpaqueSPAdjustment")?;
        frame.reserves_context = info.flag("reservesContext")?;
        frame.stack_maps = info.flag("stackMaps")?;
        frame.protector = choice(info, "protector", "a strength of protector", Protector::from_name)?;
        frame.no_jump_tables |= info.flag("noJumpTables")?;
        frame.no_unwind_table |= info.flag("noUnwindTable")?;
        frame.saves_all_registers = info.flag("savesAllRegisters")?;
        frame.is_naked |= info.flag("naked")?;
        frame.realigns_stack |= info.flag("realignsStack")?;
        frame.no_implicit_floats |= info.flag("noImplicitFloats")?;
    }
    if let Some(limit) = document.get("stackLimit") {
        limit.check_keys(&[LIMIT_KEYS])?;
        frame.stack_limit = Some(StackLimit {
            param: limit.optional("parameter", Node::number)?,
            loads: limit.list("loads")?.iter().map(Node::number).collect::<Result<_>>()?,
            code: limit.require("trap")?.number()?,
        });
        frame.limit_location = limit.optional("sourceLoc", Node::number)?.unwrap_or_default();
    }
    let mut entries = Vec::new();
    for (key, fixed) in [("fixedStack", true), ("stack", false)] {
        for entry in document.list(key)? {
            entry.check_keys(&[STACK_KEYS, DERIVED_STACK_KEYS])?;
            entries.push((entry.require("id")?.number::<u32>()?, fixed, entry));
        }
    }
    entries.sort_by_key(|entry| entry.0);
    for (_, fixed, entry) in entries {
        let variable = entry.optional("type", Node::string)? == Some("variable-sized");
        frame.dynamic |= variable;
        let size = if variable { 0 } else { entry.require("size")?.number()? };
        let natural = u64::next_power_of_two(size.min(16));
        let align = entry.optional("alignment", alignment)?.unwrap_or(natural);
        let offset = entry.optional("offset", Node::number)?.unwrap_or(0);
        let buffer = choice(entry, "buffer", "a kind of buffer", Buffer::from_name)?;
        let slot = frame.objects.push(StackObject { size, align, offset, fixed, buffer });
        declare(objects, if fixed { "%fixed-stack." } else { "%stack." }, entry, slot.into())?;
    }
    Ok(())
}

/// `i32 7, double 1.5, c"text\00", zero 16, ptr @f + 8, i32 @a - @b`.
fn contents(scanner: &mut Scanner<'_>, symbols: &mut SymbolTable, data: &mut Data) -> Result<()> {
    let mut more = !scanner.rest().is_empty();
    while more {
        if scanner.eat_word("zero") {
            data.push_zeros(scanner.number()?)?;
        } else if scanner.eat_word("c") {
            data.push_bytes(&scanner.string()?)?;
        } else {
            let Param { ty, float, .. } = scanner.ir_type()?;
            if matches!(ty.bits(), 32 | 64) && scanner.rest().starts_with(['@', '&']) {
                let symbol = scanner.symbol(symbols)?;
                let subtracts =
                    scanner.rest().strip_prefix('-').is_some_and(|rest| rest.trim_start().starts_with('@'));
                let minus = if subtracts && scanner.eat("-") { Some(scanner.symbol(symbols)?) } else { None };
                data.push_address(ty.bytes() as u8, symbol, scanner.offset()?, minus)?;
            } else {
                let words = scanner.word_with("a constant that its type can hold", |word| match float {
                    _ if ty.is_vector() => None,
                    true => literal::float(word, ty),
                    false => literal::integer(word, ty.bits()),
                })?;
                data.push_int(scanner.isa, &words, ty.bytes() as usize)?;
            }
        }
        more = scanner.eat(",");
    }
    Ok(())
}

/// The properties of a function that does not declare them.
pub fn infer_properties(func: &Function) -> Properties {
    let mut properties = Properties::all() - Properties::FRAME_LOWERED;
    for inst in func.all_insts().filter(|&inst| !func.is_record(inst)) {
        match func.opcode(inst) {
            op::G_PARAMS | op::G_CALL | op::G_RETURN | op::G_SWITCH | op::G_INLINEASM => {
                return Properties::SSA;
            }
            op::CFI_INSTRUCTION => properties |= Properties::FRAME_LOWERED,
            _ if func.is(inst, Traits::GENERIC) => properties -= Properties::SELECTED | Properties::NO_VREGS,
            _ => {}
        }
        for reg in func.operands(inst).iter().filter_map(|operand| operand.reg()) {
            properties -= Properties::NO_VREGS;
            if func.regs[reg].class.is_none() {
                properties -= Properties::SELECTED;
            }
            if func.bank(reg).is_none() {
                properties -= Properties::BANKED;
            }
        }
    }
    properties
}
