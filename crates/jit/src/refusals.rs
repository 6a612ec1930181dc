//! What `load` refuses before it compiles, and which functions it must compile to find out.

use crate::os::{self, find_in_process};
use crate::rewrite::THREAD_LOCAL_ADDRESS;
use mirlin_emit::{Image, STACK_MAP_SECTION, TRAP_SECTION};
use mirlin_mir::op::*;
use mirlin_mir::{
    Error, Frame, Function, Inst, InstFlags, Module, Opcode, Operand, RegData, Result, Symbol, SymbolData,
    SymbolKind, SymbolTable, Type,
};
use std::sync::LazyLock;

/// The JIT takes these tables from the compiler alone, so what a front end put in them would be lost.
const TABLES: [&str; 3] = [".eh_frame", TRAP_SECTION, STACK_MAP_SECTION];
/// A linker would have these run, each with any suffix that gives a priority.
const NEVER_RUN: [&str; 5] = [".ctors", ".dtors", ".init", ".fini", ".preinit_array"];

pub(crate) fn check_names(module: &Module) -> Result<()> {
    if module.symbols.find(THREAD_LOCAL_ADDRESS).is_some() {
        return Err(Error::symbol(format!("the name '{THREAD_LOCAL_ADDRESS}' is reserved in the JIT")));
    }
    for (_, data) in module.symbols.declared().filter(|(_, data)| data.defined) {
        if data.kind == SymbolKind::Indirect {
            return Err(Error::unsupported(format!(
                "the JIT cannot load '{}', which is an ifunc",
                data.name
            )));
        }
        let Some(section) = data.section.as_deref() else { continue };
        let reason = if TABLES.contains(&section) {
            "holds a table of its own there"
        } else if is_never_run(section) {
            "does not run it; use a constructor or a destructor"
        } else {
            continue;
        };
        return Err(Error::unsupported(format!(
            "'{}' cannot be in section '{section}': the JIT {reason}",
            data.name
        )));
    }
    Ok(())
}

/// Whether compiled code may use the process's function of this name.
pub(crate) fn check_import(name: &str) -> Result<()> {
    match os::REFUSED.iter().find(|refused| refused.0 == name) {
        Some((_, reason)) => {
            Err(Error::unsupported(format!("on {} the JIT cannot call '{name}': {reason}", os::NAME)))
        }
        None => Ok(()),
    }
}

fn is_never_run(section: &str) -> bool {
    NEVER_RUN.contains(&section.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('.'))
        || os::LISTS.iter().any(|part| section.contains(part))
}

/// What inline assembly can make, and only a linker or a loader can do.
pub(crate) fn check_assembled(image: &Image, symbols: &SymbolTable) -> Result<()> {
    let needs_loader = |&(symbol, data): &(Symbol, &SymbolData)| {
        matches!(data.kind, SymbolKind::ThreadLocal | SymbolKind::Indirect) && image.places[symbol].is_some()
    };
    match symbols.declared().find(needs_loader) {
        Some((_, data)) => Err(Error::unsupported(format!(
            "the JIT cannot load '{}', which is {}",
            data.name,
            data.kind.name()
        ))),
        None => check_object(image),
    }
}

pub(crate) fn check_object(image: &Image) -> Result<()> {
    if let Some(section) = image.sections.iter().find(|section| is_never_run(&section.key.name)) {
        return Err(Error::unsupported(format!(
            "the JIT does not run the object's section '{}'",
            section.key.name
        )));
    }
    Ok(())
}

/// The opcodes that may become a call of a function that this process lacks.
static WITHOUT_HELPER: LazyLock<Vec<Opcode>> = LazyLock::new(|| {
    let is_lacking = |name: &str| {
        let suffixes = if os::HAS_WIDE_FLOATS { &["", "f", "l", "f128"][..] } else { &["", "f"] };
        suffixes.iter().any(|suffix| find_in_process(&format!("{name}{suffix}")).is_none())
    };
    MATH_FUNCTIONS.iter().filter(|(_, name)| is_lacking(name)).map(|&(opcode, _)| opcode).collect()
});
static HAS_LIBATOMIC: LazyLock<bool> = LazyLock::new(|| find_in_process("__atomic_load").is_some());

/// Whether a function has anything that the passes may refuse. Verified generic code compiles but for these things,
/// so a function that has none of them can wait for its first call.
pub(crate) fn may_be_refused(func: &Function, symbols: &SymbolTable) -> bool {
    let is_doubtful_operand = |operand: &Operand| match operand {
        Operand::Phys(_) => true,
        Operand::Symbol(to) => symbols[to.symbol].call_error.is_some(),
        Operand::Mem(access) => access.get().ordering.is_some() && !*HAS_LIBATOMIC,
        _ => false,
    };
    let is_doubtful = |inst: Inst| {
        let opcode = func.opcode(inst);
        opcode.0 >= FIRST_TARGET
            || matches!(opcode, G_INLINEASM | G_INTRINSIC)
            || func.operands(inst).iter().any(is_doubtful_operand)
            || func.flags(inst).contains(InstFlags::MUST_TAIL) && !func.has_tail_convention()
            || MATH_FUNCTIONS.iter().any(|entry| entry.0 == opcode) && WITHOUT_HELPER.contains(&opcode)
    };
    let is_foreign_float = |data: &RegData| {
        let is = |bits| data.ty.element() == Type::scalar(bits);
        !cfg!(target_arch = "x86_64") && is(80) || !os::HAS_WIDE_FLOATS && (is(80) || is(128))
    };
    func.properties.is_lowered()
        || func.signature.is_none()
        || func.frame.is_naked
        // Their tables reach the types that they name only within one image.
        || func.frame.funclets.is_some()
        // Nor does a first call keep all the registers that these promise.
        || func.signatures.values().chain(&func.signature).any(|signature| signature.has_rare_convention())
        // The other half is ample for what the allocator spills.
        || stack_bytes(func) > Frame::MAX_SIZE / 2
        || func.regs.values().any(is_foreign_float)
        || func.all_insts().any(is_doubtful)
}

/// The most that a function's objects and arguments can take.
fn stack_bytes(func: &Function) -> u64 {
    let objects = func.frame.objects.values().map(|object| object.size.saturating_add(object.align));
    let signatures = func.signatures.values().chain(&func.signature);
    let values = signatures.flat_map(|signature| signature.params.iter().chain(&signature.results));
    let copies =
        values.filter_map(|value| value.copied()).map(|(size, align)| u64::from(size) + u64::from(align));
    objects.chain(copies).fold(0, u64::saturating_add)
}
