//! `.clif` files. `cranelift-reader` parses the functions. It knows only the targets that Cranelift was built with,
//! so the lines before them are read here.

use crate::interface::symbol_name;
use crate::runtime::has_stack_maps;
use crate::{Fault, guarded, translate_or_fault, unsupported};
use cranelift_codegen::ir::{self, entities::AnyEntity};
use cranelift_reader::{Details, Location, ParseOptions, parse_test};
use mirlin_mir::{Error, Function, Isa, Module, Result, Source, SymbolKind};

/// Settings that change what a function does. The others choose how Cranelift compiles it.
const REFUSED_SETTINGS: &[&str] = &["enable_nan_canonicalization", "enable_probestack"];

/// The parser fills a function's tables up to the number in a name such as `v7`.
const NUMBERED: &[&str] = &["v", "block", "ss", "dss", "gv", "sig", "fn"];
/// By how much the largest numbers of all functions together may exceed the size of the text.
const SPARE_NUMBERS: usize = 1 << 20;

fn offset_in(source: Source<'_>, part: &str) -> usize {
    part.as_ptr().addr() - source.text.as_ptr().addr()
}

/// Each line, without its comment.
fn code(source: Source<'_>) -> impl Iterator<Item = &str> {
    source.text.lines().map(|line| line.split_once(';').map_or(line, |(code, _)| code))
}

fn is_header(line: &str) -> bool {
    matches!(line.split_whitespace().next(), None | Some("test" | "set" | "target" | "feature"))
}

/// The target that the file names. Of several, it is `preferred` if that is among them, and otherwise the first.
pub fn parse_triple(source: Source<'_>, preferred: impl Fn(&str) -> bool) -> Option<String> {
    let lines = code(source).take_while(|line| is_header(line));
    let named: Vec<_> = lines
        .filter_map(|line| line.trim_start().strip_prefix("target")?.split_whitespace().next())
        .collect();
    named.iter().find(|triple| preferred(triple)).or(named.first()).map(|&triple| triple.to_owned())
}

/// Each setting that the file gives, with its name and whether it is on.
fn settings(source: Source<'_>) -> impl Iterator<Item = (&str, bool)> {
    code(source).take_while(|line| is_header(line)).flat_map(str::split_whitespace).map(|word| {
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        (name, !matches!(value, "false" | "off" | "no" | "0"))
    })
}

/// Checks what the parser does not, and returns the offset of the first function.
fn scan(source: Source<'_>) -> Result<usize> {
    if let Some((name, _)) = settings(source).find(|(name, is_on)| *is_on && REFUSED_SETTINGS.contains(name))
    {
        return Err(source.locate(offset_in(source, name), unsupported(format_args!("the setting {name}"))));
    }
    let mut largest = 0;
    let mut earlier = 0;
    let limit = SPARE_NUMBERS + source.text.len();
    let separates = |c: char| !c.is_alphanumeric() && c != '_' && c != '%';
    for word in code(source).flat_map(|line| line.split(separates)) {
        let (prefix, number) = word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        match (prefix, number.parse::<u32>()) {
            ("function", _) => earlier += std::mem::take(&mut largest),
            // The parser panics on some uses of these.
            ("dt", Ok(_)) | ("dyn_scale_target_const", _) => {
                return Err(source.locate(offset_in(source, word), unsupported("a dynamic vector type")));
            }
            (_, Ok(number)) if NUMBERED.contains(&prefix) => largest = largest.max(number as usize),
            _ => {}
        }
        if earlier + largest > limit {
            let message = format!("the number in {word} is larger than the limit of {}", limit - earlier);
            return Err(source.locate(offset_in(source, word), Error::limit(message)));
        }
    }
    Ok(code(source).find(|line| !is_header(line)).map_or(source.text.len(), |line| offset_in(source, line)))
}

/// Reads and translates a whole file. Its functions are external, and so is every name that it does not define.
pub fn parse_module(source: Source<'_>, isa: &'static Isa) -> Result<Module> {
    let functions = &source.text[scan(source)?..];
    let locate = |place: Location, error: Error| {
        let line = functions.lines().nth(place.line_number.saturating_sub(1));
        source.locate(line.map_or(source.text.len(), |line| offset_in(source, line.trim_start())), error)
    };
    let file = guarded(|| parse_test(functions, ParseOptions::default()))
        .map_err(|error| source.locate(0, error))?
        .map_err(|error| locate(error.location, Error::new(error.message)))?;
    let place =
        |details: &Details<'_>, entity: AnyEntity| details.map.location(entity).unwrap_or(details.location);

    let mut module = Module::new(isa);
    let mut symbols = Vec::new();
    for (func, details) in &file.functions {
        let name = func.name.to_string();
        let declared = module.symbols.declare(name.strip_prefix('%').unwrap_or(&name), SymbolKind::Function);
        let symbol = declared.map_err(|error| locate(details.location, error))?;
        module.symbols.define(symbol)?;
        symbols.push(symbol);
    }
    let pinned = settings(source).filter(|&(name, _)| name == "enable_pinned_reg").last();
    let stack_maps = file.functions.iter().any(|(func, _)| has_stack_maps(func));
    for ((func, details), symbol) in file.functions.iter().zip(symbols) {
        let mut empty = Function::new(isa, symbol);
        empty.frame.reserves_context = pinned.is_some_and(|(_, is_on)| is_on);
        empty.frame.stack_maps = stack_maps;
        let translated = declare_thread_locals(func, &mut module)
            .and_then(|()| translate_or_fault(func, empty, &mut module))
            .map_err(|Fault(entity, error)| {
                locate(place(details, entity), Function::new(isa, symbol).explain(error, &module.symbols))
            })?;
        module.functions.push(translated);
    }
    Ok(module)
}

fn declare_thread_locals(func: &ir::Function, module: &mut Module) -> Result<(), Fault> {
    for (id, data) in &func.global_values {
        if let ir::GlobalValueData::Symbol { name, tls: true, .. } = data {
            let name = symbol_name(name, func).map_err(|error| Fault(id.into(), error))?;
            if module.symbols.find(&name).is_none() {
                module.symbols.declare(&name, SymbolKind::ThreadLocal)?;
            }
        }
    }
    Ok(())
}
