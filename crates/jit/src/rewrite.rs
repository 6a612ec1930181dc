//! What is changed in a module before it is compiled. It is copied only if something is.
//!
//! A symbol that is not marked as defined is reached through the table of addresses, even if its definition is in
//! the module. So the linker can bind it to something else, such as a stub, and at any distance.

use mirlin_mir::op::*;
use mirlin_mir::*;
use std::borrow::Cow;

/// The name of [`crate::thread_local::Variable::address`].
pub(crate) const THREAD_LOCAL_ADDRESS: &str = "mirlin.thread_local_address";
pub(crate) const DSO_HANDLE: &str = "__dso_handle";

/// The functions that glibc links into each library, since they pass its handle on: the name, the function behind
/// it, the number of parameters, and of null arguments between those and the handle.
const WITH_HANDLE: [(&str, &str, usize, usize); 3] = [
    ("atexit", "__cxa_atexit", 1, 1),
    ("at_quick_exit", "__cxa_at_quick_exit", 1, 0),
    ("pthread_atfork", "__register_atfork", 3, 0),
];

/// With this much data, some of it may be out of the reach of a displacement.
const FAR_DATA: u64 = 1 << 30;

pub(crate) fn reach_large_data(module: &mut Cow<'_, Module>) {
    let extent = |data: &Data| data.size + module.symbols[data.symbol].align.unwrap_or(0);
    if module.data.iter().map(extent).sum::<u64>() >= FAR_DATA {
        let Module { data, aliases, symbols, .. } = module.to_mut();
        for symbol in data.iter().map(|data| data.symbol).chain(aliases.iter().map(|alias| alias.symbol)) {
            symbols[symbol].defined = false;
        }
    }
}

/// Defines those of [`WITH_HANDLE`] that the module declares, unless they are `given` from outside.
pub(crate) fn define_exit_functions(module: &mut Cow<'_, Module>, given: impl Fn(&str) -> bool) {
    for (name, callee, count, nulls) in WITH_HANDLE {
        let wanted = |&symbol: &Symbol| !module.symbols[symbol].defined && !given(name);
        let Some(symbol) = module.symbols.find(name).filter(wanted) else { continue };
        let Module { isa, symbols, functions, .. } = module.to_mut();
        let data = &mut symbols[symbol];
        (data.kind, data.linkage, data.defined) = (SymbolKind::Function, Linkage::Internal, true);

        let (mut func, pointer) = (Function::new(isa, symbol), isa.pointer());
        let signature = |count| Signature::new(vec![Param::int(pointer); count], [Param::I32]);
        func.signature = Some(signature(count));
        let at = Position::end_of(func.new_block());
        func.layout.push(at.block);
        let mut args: Vec<Operand> = (0..count).map(|_| func.new_reg(pointer).into()).collect();
        func.insert_with_defs(at, G_PARAMS, count, &args);
        args.extend((0..nulls).map(|_| Operand::from(func.cursor(at).constant(pointer, 0))));
        args.push(
            func.cursor(at).value(G_GLOBAL_VALUE, pointer, operands![symbols.intern(DSO_HANDLE)]).into(),
        );
        let (status, called) = (func.new_reg(Type::S32), func.signatures.push(signature(args.len())));
        let call = [operands![status, symbols.intern(callee), called], &args[..]].concat();
        func.insert_with_defs(at, G_CALL, 1, &call);
        func.insert(at, G_RETURN, operands![status]);
        functions.push(func);
    }
}

/// Makes each thread-local symbol stand for its [`crate::thread_local::Variable`], and each use of it a call.
/// Its definition becomes plain data, which is the template for the copies.
pub(crate) fn call_for_thread_locals(module: &mut Cow<'_, Module>) -> Result<()> {
    let is_thread_local = |data: &SymbolData| data.kind == SymbolKind::ThreadLocal;
    let all: Vec<_> =
        module.symbols.iter().filter(|entry| is_thread_local(entry.1)).map(|entry| entry.0).collect();
    if all.is_empty() {
        return Ok(());
    }
    let Module { isa, symbols, functions, data, .. } = module.to_mut();
    for data in data {
        if let Some(address) = data.addresses.iter().find(|to| is_thread_local(&symbols[to.symbol])) {
            let (holder, held) = (&symbols[data.symbol].name, &symbols[address.symbol].name);
            return Err(Error::new(format!(
                "data '{holder}' cannot hold the address of thread-local '{held}'"
            )));
        }
    }

    let (helper, pointer) = (symbols.intern(THREAD_LOCAL_ADDRESS), isa.pointer());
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
            let (at, result, address) = (func.before(inst), func.reg(inst, 0), func.new_reg(pointer));
            let variable = func.cursor(at).value(G_GLOBAL_VALUE, pointer, operands![to.symbol]);
            func.insert_with_defs(at, G_CALL, 1, operands![address, helper, signature, variable]);
            let offset = func.cursor(at).constant(isa.word(), to.offset.into());
            func.replace(inst, G_PTR_ADD, operands![result, address, offset]);
        }
    }
    for symbol in all {
        (symbols[symbol].kind, symbols[symbol].defined) = (SymbolKind::Data, false);
    }
    Ok(())
}

/// Takes out the functions that can be compiled apart from the module. The others have places within them that an
/// alias or a label names.
pub(crate) fn take_separable(module: &mut Module) -> Vec<Function> {
    let aliased: rustc_hash::FxHashSet<_> = module.aliases.iter().map(|alias| alias.target).collect();
    let is_separable = |func: &mut Function| {
        !aliased.contains(&func.symbol) && func.blocks.values().all(|block| block.label.is_none())
    };
    let taken: Vec<_> = module.functions.extract_if(.., is_separable).collect();
    taken.iter().for_each(|func| make_outside(&mut module.symbols[func.symbol]));
    taken
}

fn make_outside(data: &mut SymbolData) {
    (data.defined, data.linkage) = (false, Linkage::External);
    if data.kind == SymbolKind::Label {
        data.kind = SymbolKind::Unknown;
    }
}

/// A module of one function, with only the symbols that it uses, so that its cost does not grow with the rest.
pub(crate) fn alone(func: &Function, symbols: &SymbolTable) -> Module {
    let (mut module, mut func) = (Module::new(func.isa), func.clone());
    module.symbols.nodes = symbols.nodes.clone();
    let mut carry_over = |symbol: &mut Symbol| {
        let data = &symbols[*symbol];
        *symbol = module.symbols.intern(&data.name);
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
    func.all_insts().collect::<Vec<_>>().into_iter().for_each(|inst| carry_all(func.operands_mut(inst)));
    func.debug.iter_mut().flat_map(|debug| debug.terms_mut()).for_each(|terms| carry_all(terms));
    module.functions.push(func);
    module
}
