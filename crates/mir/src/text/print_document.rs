//! Printing the YAML documents.

use super::metadata::print_metadata;
use super::print_body::{offset_text, print_body};
use super::{BANNER, FORMAT, PROPERTY_KEYS, literal};
use crate::{
    Alias, Block, Buffer, Constant, Copies, Data, DataPiece, EntityRef, Function, Initializer, Inlining,
    JumpTable, Linkage, Mergeable, Module, Protector, Purity, StackLimit, StackObject, StackSlot, Symbol,
    SymbolData, SymbolKind, SymbolTable, ThreadModel, Traits, Visibility,
};
use std::fmt::{self, Write};

/// Appends the banner and the document for everything but the functions. `triple` has any version of the system.
pub fn print_header(module: &Module, triple: &str, out: &mut String) {
    let _ = write_header(module, triple, out);
}

/// Appends the document for one function.
pub fn print_function(func: &Function, symbols: &SymbolTable, out: &mut String) {
    let _ = write_function(func, symbols, out);
}

/// Any text as a YAML scalar.
pub(super) fn scalar(text: &str) -> String {
    if text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        return text.to_owned();
    }
    let escape = |c: char| match c {
        ' '..='~' if c != '"' && c != '\\' => c.to_string(),
        '\n' => "\\n".to_owned(),
        _ => format!("\\U{:08X}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// Writes a list of one-line maps under `key`, unless it is empty.
pub(super) fn write_list(out: &mut String, key: &str, entries: impl Iterator<Item = String>) -> fmt::Result {
    for (index, entry) in entries.enumerate() {
        if index == 0 {
            writeln!(out, "{key}:")?;
        }
        writeln!(out, "    - {{ {entry} }}")?;
    }
    Ok(())
}

fn write_header(module: &Module, triple: &str, out: &mut String) -> fmt::Result {
    let name = |symbol: Symbol| scalar(&module.symbols[symbol].name);
    writeln!(out, "{BANNER}{FORMAT}\n---\ntriple: {triple}")?;
    if module.symbols.iter().any(|(_, data)| data.kind == SymbolKind::Unknown && data.no_plt) {
        writeln!(out, "helpersNoPlt: true")?;
    }
    if module.symbols.is_dwarf_4 {
        writeln!(out, "dwarf4: true")?;
    }
    if let Some(code_view) = module.symbols.code_view {
        writeln!(out, "codeView: {code_view}")?;
    }
    let option_entry = |words: &Vec<String>| {
        format!("words: [ {} ]", words.iter().map(|word| scalar(word)).collect::<Vec<_>>().join(", "))
    };
    write_list(out, "linkerOptions", module.symbols.linker_options.iter().map(option_entry))?;
    if !module.symbols.hardening.is_empty() {
        let names: Vec<_> = module.symbols.hardening.iter().map(|hardening| hardening.name()).collect();
        writeln!(out, "hardening: [ {} ]", names.join(", "))?;
    }
    if !module.symbols.assembly.is_empty() {
        writeln!(out, "assembly: {}", scalar(&module.symbols.assembly))?;
    }
    let declared =
        module.symbols.iter().map(|(_, data)| data).filter(|data| data.kind != SymbolKind::Unknown);
    write_list(out, "symbols", declared.map(|data| symbol_entry(data, &module.symbols)))?;
    let data_entry = |data: &Data| {
        let pieces: Vec<_> = data.pieces().iter().map(|piece| piece_text(piece, module)).collect();
        format!("name: {}, writable: {}, contents: '{}'", name(data.symbol), data.writable, pieces.join(", "))
    };
    write_list(out, "data", module.data.iter().map(data_entry))?;
    let alias_entry = |alias: &Alias| {
        format!("name: {}, target: {}, offset: {}", name(alias.symbol), name(alias.target), alias.offset)
    };
    write_list(out, "aliases", module.aliases.iter().map(alias_entry))?;
    let initializer_entry = |entry: &Initializer| {
        let Initializer { function, priority, at_exit, key } = *entry;
        let key = key.map_or(String::new(), |key| format!(", key: {}", name(key)));
        format!("function: {}, priority: {priority}, atExit: {at_exit}{key}", name(function))
    };
    write_list(out, "initializers", module.initializers.iter().map(initializer_entry))?;
    print_metadata(&module.symbols.nodes, out)?;
    writeln!(out, "...")
}

fn symbol_entry(data: &SymbolData, symbols: &SymbolTable) -> String {
    let fields = [
        Some(format!("name: {}, kind: {}", scalar(&data.name), data.kind.name())),
        (data.linkage != Linkage::External).then(|| format!("linkage: {}", data.linkage.name())),
        (data.visibility != Visibility::Default).then(|| format!("visibility: {}", data.visibility.name())),
        (data.dll != crate::DllStorage::None).then(|| format!("dll: {}", data.dll.name())),
        data.dso_local.then(|| "dsoLocal: true".to_owned()),
        (data.inlining != Inlining::Auto).then(|| format!("inlining: {}", data.inlining.name())),
        (data.purity != Purity::Impure).then(|| format!("purity: {}", data.purity.name())),
        (data.copies != Copies::MayDiffer).then(|| format!("copies: {}", data.copies.name())),
        data.is_used.then(|| "used: true".to_owned()),
        data.retained.then(|| "retained: true".to_owned()),
        data.interposable.then(|| "interposable: true".to_owned()),
        data.externally_initialized.then(|| "externallyInitialized: true".to_owned()),
        data.is_large.then(|| "large: true".to_owned()),
        data.no_plt.then(|| "noPlt: true".to_owned()),
        (data.thread_model != ThreadModel::GeneralDynamic)
            .then(|| format!("threadModel: {}", data.thread_model.name())),
        (data.mergeable != Mergeable::No).then(|| format!("mergeable: {}", data.mergeable.name())),
        data.call_error.as_ref().map(|message| format!("callError: {}", scalar(message))),
        data.alloc_size.map(|parameters| match parameters {
            (size, None) => format!("allocSize: [ {size} ]"),
            (size, Some(count)) => format!("allocSize: [ {size}, {count} ]"),
        }),
        data.associated.map(|other| format!("associated: {}", scalar(&symbols[other].name))),
        (!data.prefix.is_empty()).then(|| format!("prefix: '{}'", literal::quoted(&data.prefix))),
        data.align.map(|align| format!("alignment: {align}")),
        data.section.as_ref().map(|section| format!("section: {}", scalar(section))),
        data.comdat.as_ref().map(|comdat| format!("comdat: {}", scalar(comdat))),
        (!data.debug.is_empty()).then(|| {
            format!(
                "debug: [ {} ]",
                data.debug.iter().map(|node| format!("'{node}'")).collect::<Vec<_>>().join(", ")
            )
        }),
    ];
    fields.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn piece_text(piece: &DataPiece<'_>, module: &Module) -> String {
    let name = |symbol: Symbol| literal::name(&module.symbols[symbol].name);
    match piece {
        DataPiece::Bytes(bytes) => format!("c{}", literal::quoted(bytes)),
        DataPiece::Zeros(count) => format!("zero {count}"),
        DataPiece::Address(address) => {
            let minus = address.minus.map_or(String::new(), |minus| format!(" - @{}", name(minus)));
            format!("i{} @{}{minus}{}", 8 * address.size, name(address.symbol), offset_text(address.addend))
        }
    }
}

fn write_function(func: &Function, symbols: &SymbolTable, out: &mut String) -> fmt::Result {
    writeln!(out, "---\nname: {}", scalar(&symbols[func.symbol].name))?;
    if let Some(signature) = &func.signature {
        writeln!(out, "signature: '{signature}'")?;
    }
    if let Some(debug) = &func.debug {
        writeln!(out, "subprogram: '{}'", debug.subprogram)?;
    }
    for (key, property) in PROPERTY_KEYS {
        writeln!(out, "{key}: {}", func.properties.contains(property))?;
    }
    writeln!(out, "tracksRegLiveness: true")?;
    write_frame(func, out)?;
    func.frame.funclets.iter().try_for_each(|funclets| super::funclets::write(funclets, symbols, out))?;
    let constant_entry = |(id, bytes): (Constant, &Vec<u8>)| {
        format!("id: {}, value: 'c{}'", id.index(), literal::quoted(bytes))
    };
    write_list(out, "constants", func.constants.iter().map(constant_entry))?;
    let table_entry = |(id, targets): (JumpTable, &Vec<Block>)| {
        let targets: Vec<_> = targets.iter().map(|target| format!("'{target}'")).collect();
        format!("id: {}, blocks: [ {} ]", id.index(), targets.join(", "))
    };
    write_list(
        out,
        "jumpTable:\n  kind: label-difference32\n  entries",
        func.jump_tables.iter().map(table_entry),
    )?;
    writeln!(out, "body: |")?;
    print_body(func, symbols, out)?;
    writeln!(out, "...")
}

fn write_frame(func: &Function, out: &mut String) -> fmt::Result {
    let frame = &func.frame;
    if frame.features != Default::default() {
        writeln!(out, "features: '{}'", func.isa.features.spell(frame.features))?;
    }
    if frame.exposes_returns_twice {
        writeln!(out, "exposesReturnsTwice: true")?;
    }
    if let Some(StackLimit { param, loads, code }) = &frame.stack_limit {
        let param = param.map_or(String::new(), |index| format!("parameter: {index}, "));
        writeln!(
            out,
            "stackLimit: {{ {param}loads: {loads:?}, trap: {code}, sourceLoc: {} }}",
            frame.limit_location
        )?;
    }
    let fields = [
        frame.reserves_context.then(|| "reservesContext: true".to_owned()),
        frame.stack_maps.then(|| "stackMaps: true".to_owned()),
        (frame.protector != Protector::None).then(|| format!("protector: {}", frame.protector.name())),
        frame.no_jump_tables.then(|| "noJumpTables: true".to_owned()),
        frame.no_unwind_table.then(|| "noUnwindTable: true".to_owned()),
        frame.saves_all_registers.then(|| "savesAllRegisters: true".to_owned()),
        frame.is_naked.then(|| "naked: true".to_owned()),
        frame.realigns_stack.then(|| "realignsStack: true".to_owned()),
        frame.no_implicit_floats.then(|| "noImplicitFloats: true".to_owned()),
        frame.keeps_frame_pointer.then(|| "keepsFramePointer: true".to_owned()),
        frame.dynamic.then(|| "hasOpaqueSPAdjustment: true".to_owned()),
        // LLVM does not work this out for itself.
        func.all_insts().any(|inst| func.is(inst, Traits::CALL)).then(|| "adjustsStack: true".to_owned()),
    ];
    let fields: Vec<_> = fields.into_iter().flatten().collect();
    if !fields.is_empty() {
        writeln!(out, "frameInfo: {{ {} }}", fields.join(", "))?;
    }
    for (key, fixed) in [("fixedStack", true), ("stack", false)] {
        let objects = frame.objects.iter().filter(|(_, object)| object.fixed == fixed);
        let entry = |(slot, object): (StackSlot, &StackObject)| {
            let StackObject { size, align, offset, buffer, .. } = *object;
            let place = format!("id: {}, size: {size}, alignment: {align}, offset: {offset}", slot.index());
            if buffer == Buffer::None { place } else { format!("{place}, buffer: {}", buffer.name()) }
        };
        write_list(out, key, objects.map(entry))?;
    }
    Ok(())
}
