//! `.clif` files, whose functions `cranelift-reader` parses.

use crate::conventions::is_foreign;
use crate::header::{self, Settings, offset_in};
use crate::interface::{frontend_config, symbol_name};
use crate::runtime::has_stack_maps;
use crate::screen::screen;
use crate::{Fault, exceptions, guarded, translate_or_fault};
use cranelift_codegen::ir::{self, entities::AnyEntity};
use cranelift_reader::{Details, Location, ParseOptions, parse_test};
use mirlin_mir::{Error, Function, Isa, Linkage, Module, Result, Source, SymbolData, SymbolKind};

/// The function that Cranelift's test runner gives a file to throw with.
const THROW: &str = "__cranelift_throw";

/// Reads and translates a whole file. Every name that it does not define is external, and so are its functions, but for
/// those in a foreign convention.
pub fn parse_module(source: Source<'_>, isa: &'static Isa) -> Result<Module> {
    let settings = header::settings(source)?;
    screen(source)?;
    let mut module = Module::new(isa);
    add_functions(&mut module, source, settings, |_, signature| {
        if is_foreign(signature.call_conv) { Linkage::Internal } else { Linkage::External }
    })?;
    if module.symbols.find(THROW).is_some_and(|symbol| module.symbols[symbol].kind == SymbolKind::Unknown) {
        let text = include_str!("throw.clif")
            .replace("iptr", &frontend_config(isa).pointer_type().to_string())
            .replace("CLASS", &exceptions::CLASS.to_string());
        add_functions(
            &mut module,
            Source { name: THROW, text: &text, binary: None },
            settings,
            |name, _| {
                if name == THROW { Linkage::Weak } else { Linkage::Internal }
            },
        )?;
    }
    Ok(module)
}

fn add_functions(
    module: &mut Module,
    source: Source<'_>,
    settings: Settings,
    linkage: impl Fn(&str, &ir::Signature) -> Linkage,
) -> Result<()> {
    let functions = &source.text[header::end(source)..];
    let locate = |place: Location, error: Error| {
        let line = functions.lines().nth(place.line_number.saturating_sub(1));
        source.locate(line.map_or(source.text.len(), |line| offset_in(source, line.trim_start())), error)
    };
    let file = guarded(|| parse_test(functions, ParseOptions::default()))
        .map_err(|error| source.locate(0, error))?
        .map_err(|error| locate(error.location, Error::new(error.message)))?;
    let place =
        |details: &Details<'_>, entity: AnyEntity| details.map.location(entity).unwrap_or(details.location);

    let mut symbols = Vec::new();
    for (func, details) in &file.functions {
        let name = func.name.to_string();
        let name = name.strip_prefix('%').unwrap_or(&name);
        let data = SymbolData {
            name: name.to_owned(),
            kind: SymbolKind::Function,
            linkage: linkage(name, &func.signature),
            ..SymbolData::default()
        };
        let symbol = module.symbols.declare_as(data).map_err(|error| locate(details.location, error))?;
        module.symbols.define(symbol)?;
        symbols.push(symbol);
    }
    let stack_maps = file.functions.iter().any(|(func, _)| has_stack_maps(func));
    for ((func, details), symbol) in file.functions.iter().zip(symbols) {
        let mut empty = Function::new(module.isa, symbol);
        empty.frame.reserves_context = settings.pinned_register;
        empty.frame.stack_maps = stack_maps;
        let translated = declare_thread_locals(func, module)
            .and_then(|()| translate_or_fault(func, empty, module, settings.canonical_nans))
            .map_err(|Fault(entity, error)| {
                let error = Function::new(module.isa, symbol).explain(error, &module.symbols);
                locate(place(details, entity), error)
            })?;
        module.functions.push(translated);
    }
    Ok(())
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
