//! Calling conventions, and keeping those that mirlin only stands in for inside the module.

use crate::interface::symbol_name;
use crate::{Fault, unsupported};
use cranelift_codegen::ir::{self, InstructionData as Data};
use cranelift_codegen::isa::CallConv;
use mirlin_mir::{Convention, Error, Result, SymbolTable};

pub(crate) fn convention(source: CallConv) -> Result<Convention> {
    match source {
        CallConv::SystemV => Ok(Convention::C),
        CallConv::Tail => Ok(Convention::Tail),
        CallConv::Probestack => Err(unsupported(format_args!("the calling convention {source}"))),
        CallConv::Fast
        | CallConv::Winch
        | CallConv::WindowsFastcall
        | CallConv::AppleAarch64
        | CallConv::PreserveAll => Ok(Convention::Fast),
    }
}

/// Whether other compilers follow this convention and mirlin does not, so that both ends of a call must be mirlin's.
pub fn is_foreign(source: CallConv) -> bool {
    matches!(source, CallConv::WindowsFastcall | CallConv::AppleAarch64 | CallConv::PreserveAll)
}

/// The error for a foreign convention that other code could see.
pub fn exposed(source: CallConv) -> Error {
    Error::unsupported(format!(
        "the calling convention {source} is supported only for direct calls of a function with internal linkage"
    ))
}

/// Checks that each call in a foreign convention goes to a function of the module, and that the address of such a
/// function is only called.
pub(crate) fn check_calls(source: &ir::Function, symbols: &SymbolTable) -> Result<(), Fault> {
    let dfg = &source.dfg;
    if !dfg.signatures.values().any(|signature| is_foreign(signature.call_conv)) {
        return Ok(());
    }
    let addressed = |value: ir::Value| match dfg.insts[dfg.value_def(value).inst()?] {
        Data::FuncAddr { func_ref, .. } => Some(func_ref),
        _ => None,
    };
    let is_local = |callee: ir::FuncRef| {
        let name = symbol_name(&dfg.ext_funcs[callee].name, source);
        name.is_ok_and(|name| symbols.find(&name).is_some_and(|symbol| symbols[symbol].is_module_local()))
    };
    for inst in source.layout.blocks().flat_map(|block| source.layout.block_insts(block)) {
        let mut values = dfg.inst_values(inst);
        let callee = match dfg.insts[inst] {
            Data::Call { func_ref, .. } | Data::TryCall { func_ref, .. } => Some(func_ref),
            Data::CallIndirect { .. } | Data::TryCallIndirect { .. } => values.next().and_then(addressed),
            _ => None,
        };
        let unknown = if callee.is_some_and(is_local) { None } else { dfg.call_signature(inst) };
        let escaping = values.filter_map(addressed).map(|function| dfg.ext_funcs[function].signature);
        let mut seen =
            unknown.into_iter().chain(escaping).map(|signature| dfg.signatures[signature].call_conv);
        if let Some(foreign) = seen.find(|&convention| is_foreign(convention)) {
            return Err(Fault(inst.into(), exposed(foreign)));
        }
    }
    Ok(())
}
