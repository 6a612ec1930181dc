//! What is changed in a module before it is compiled. It is copied only if something is.
//!
//! A symbol that is not marked as defined is reached through the table of addresses, even if its definition is in
//! the module. So it may lie at any distance.

use crate::exits::Substitute;
use crate::refusals::may_be_refused;
use mirlin_mir::op::*;
use mirlin_mir::{
    Data, Emit, Error, Function, Inst, Linkage, Module, Operand, Param, Position, Result, Signature, Symbol,
    SymbolData, SymbolKind, SymbolTable, Type, operands,
};
use rustc_hash::FxHashSet;
use std::borrow::Cow;

/// The name of [`crate::thread_local::Variable::address`].
pub(crate) const THREAD_LOCAL_ADDRESS: &str = "mirlin.thread_local_address";
pub(crate) const DSO_HANDLE: &str = "__dso_handle";

/// With this much data, some of it may be out of the reach of a displacement.
const FAR_DATA: u64 = 1 << 30;

pub(crate) fn reach_large_data(module: &mut Cow<'_, Module>) {
    let extent = |data: &Data| data.size() + module.symbols[data.symbol].align.unwrap_or(0);
    if module.data.iter().map(extent).sum::<u64>() >= FAR_DATA {
        let Module { data, aliases, symbols, .. } = module.to_mut();
        for symbol in data.iter().map(|data| data.symbol).chain(aliases.iter().map(|alias| alias.symbol)) {
            symbols[symbol].defined = false;
        }
    }
}

/// The host's panics and backtraces pass through any frame, whatever the front end expects.
pub(crate) fn keep_unwind_tables(module: &mut Cow<'_, Module>) {
    if module.functions.iter().any(|func| func.frame.no_unwind_table) {
        for func in module.to_mut().functions.iter_mut() {
            func.frame.no_unwind_table = false;
        }
    }
}

/// Defines a function that calls a substitute, with the `handle` of the module that will use it.
pub(crate) fn define_substitute(module: &mut Module, substitute: &Substitute, handle: u64) -> Result<Symbol> {
    let symbol = module.symbols.declare(substitute.name, SymbolKind::Function)?;
    module.symbols.define(symbol)?;
    let pointer = module.isa.pointer();
    let signature = |count| Signature::new(vec![Param::int(pointer); count], [Param::I32]);
    let mut func = Function::new(module.isa, symbol);
    func.signature = Some(signature(substitute.arguments));
    let at = Position::end_of(func.new_block());
    func.layout.push(at.block);
    let params: Vec<Operand> = (0..substitute.arguments).map(|_| func.new_reg(pointer).into()).collect();
    func.insert_with_defs(at, G_PARAMS, params.len(), &params);
    let callee = func.cursor(at).constant(pointer, substitute.code as i64);
    let handle = func.cursor(at).constant(pointer, handle as i64);
    let called = func.signatures.push(signature(1 + params.len()));
    let status = func.new_reg(Type::S32);
    func.insert_with_defs(at, G_CALL, 1, &[operands![status, callee, called, handle], &params[..]].concat());
    func.insert(at, G_RETURN, operands![status]);
    module.functions.push(func);
    Ok(symbol)
}

/// Makes each thread-local symbol stand for its [`crate::thread_local::Variable`], and each use of it a call.
/// Its definition becomes plain data, which is the template for the copies.
pub(crate) fn call_for_thread_locals(module: &mut Module, all: &FxHashSet<Symbol>) -> Result<()> {
    let is_thread_local = |data: &SymbolData| data.kind == SymbolKind::ThreadLocal;
    let Module { isa, symbols, functions, data, .. } = module;
    for data in data {
        if let Some(address) = data.addresses.iter().find(|to| is_thread_local(&symbols[to.symbol])) {
            let holder = &symbols[data.symbol].name;
            let held = &symbols[address.symbol].name;
            return Err(Error::new(format!(
                "data '{holder}' cannot hold the address of thread-local '{held}'"
            )));
        }
    }

    let helper = symbols.intern(THREAD_LOCAL_ADDRESS)?;
    let pointer = isa.pointer();
    for func in functions {
        let used = |inst: Inst| {
            func.operands(inst).iter().find_map(|&operand| match operand {
                Operand::Symbol(to) if is_thread_local(&symbols[to.symbol]) => Some((inst, to)),
                _ => None,
            })
        };
        let mut signature = None;
        for (inst, to) in
            func.all_insts().filter(|&inst| !func.is_record(inst)).filter_map(used).collect::<Vec<_>>()
        {
            if func.opcode(inst) != G_GLOBAL_VALUE || func.properties.is_lowered() {
                let message =
                    "in the JIT, thread-local data needs a G_GLOBAL_VALUE that is not yet legalized";
                return Err(func.explain(Error::at(inst, message), symbols));
            }
            let signature = *signature.get_or_insert_with(|| {
                func.signatures.push(Signature::new([Param::int(pointer)], [Param::int(pointer)]))
            });
            let at = func.before(inst);
            let result = func.reg(inst, 0);
            let address = func.new_reg(pointer);
            let variable = func.cursor(at).value(G_GLOBAL_VALUE, pointer, operands![to.symbol]);
            func.insert_with_defs(at, G_CALL, 1, operands![address, helper, signature, variable]);
            let offset = func.cursor(at).constant(isa.word(), to.offset.into());
            func.replace(inst, G_PTR_ADD, operands![result, address, offset]);
        }
    }
    for &symbol in all {
        symbols[symbol].kind = SymbolKind::Data;
        symbols[symbol].defined = false;
    }
    Ok(())
}

/// Takes out the functions that can be compiled later, and apart from the module. The others have places within them
/// that an alias or a label names, have a prefix, or may be refused.
pub(crate) fn take_separable(module: &mut Module) -> Vec<Function> {
    // Assembly may name any function, and expects it to be near.
    let has_assembly = |func: &Function| func.all_insts().any(|inst| func.opcode(inst) == G_INLINEASM);
    if !module.symbols.assembly.is_empty() || module.functions.iter().any(has_assembly) {
        return Vec::new();
    }
    let aliased: FxHashSet<_> = module.aliases.iter().map(|alias| alias.target).collect();
    let is_separable = |func: &mut Function| {
        !aliased.contains(&func.symbol)
            && func.blocks.values().all(|block| block.label.is_none())
            && module.symbols[func.symbol].prefix.is_empty()
            && !may_be_refused(func, &module.symbols)
    };
    let taken: Vec<_> = module.functions.extract_if(.., is_separable).collect();
    for func in taken.iter() {
        make_outside(&mut module.symbols[func.symbol]);
    }
    // The optimiser no longer sees all the callers of those that stay.
    for func in module.functions.iter() {
        module.symbols[func.symbol].is_used = true;
    }
    taken
}

fn make_outside(data: &mut SymbolData) {
    data.defined = false;
    data.linkage = Linkage::External;
    if data.kind == SymbolKind::Label {
        data.kind = SymbolKind::Unknown;
    }
}

/// A module of one function, with only the symbols that it uses, so that its cost does not grow with the rest.
pub(crate) fn alone(func: &Function, symbols: &SymbolTable) -> Module {
    let mut module = Module::new(func.isa);
    let mut func = func.clone();
    module.symbols.nodes = symbols.nodes.clone();
    module.symbols.hardening.clone_from(&symbols.hardening);
    let mut carry_over = |symbol: &mut Symbol| {
        let data = &symbols[*symbol];
        *symbol = module
            .symbols
            .intern(&data.name)
            .expect("it has fewer symbols than the module that it is cut from");
        module.symbols[*symbol].clone_from(data);
        make_outside(&mut module.symbols[*symbol]);
    };
    carry_over(&mut func.symbol);
    let mut carry_all = |operands: &mut [Operand]| {
        for operand in operands {
            if let Operand::Symbol(to) = operand {
                carry_over(&mut to.symbol);
            }
        }
    };
    for inst in func.all_insts().collect::<Vec<_>>() {
        carry_all(func.operands_mut(inst));
    }
    for terms in func.debug.iter_mut().flat_map(|debug| debug.terms_mut()) {
        carry_all(terms);
    }
    module.functions.push(func);
    module
}
