//! One module that has every opcode and key of the text, made only with the builder.

use super::*;
use mirlin::FunctionBuilder as B;
use mirlin_mir::{op, text};

fn arithmetic(b: &mut B) -> Vec<Value> {
    let [x, y] = [1, 2].map(|index| b.param(index));
    let mut made = Vec::new();
    made.extend(
        [
            B::add,
            B::sub,
            B::mul,
            B::smul_high,
            B::umul_high,
            B::sdiv,
            B::udiv,
            B::srem,
            B::urem,
            B::and,
            B::or,
            B::xor,
            B::shl,
            B::lshr,
            B::ashr,
            B::rotl,
            B::rotr,
            B::smin,
            B::smax,
            B::umin,
            B::umax,
            B::sadd_sat,
            B::uadd_sat,
            B::ssub_sat,
            B::usub_sat,
            B::sshl_sat,
            B::ushl_sat,
            B::add_nsw,
            B::add_nuw,
            B::fadd,
            B::fadd_reassoc,
            B::fsub_reassoc,
            B::fmul_reassoc,
            B::fsub,
            B::fmul,
            B::fdiv,
            B::frem,
            B::fpow,
            B::fmin_num,
            B::fmax_num,
            B::fminimum,
            B::fmaximum,
            B::fcopysign,
        ]
        .map(|method| method(b, x, y)),
    );
    made.extend(
        [
            B::abs,
            B::swap_bytes,
            B::reverse_bits,
            B::count_ones,
            B::leading_zeros,
            B::trailing_zeros,
            B::leading_zeros_of_nonzero,
            B::trailing_zeros_of_nonzero,
            B::freeze,
            B::opaque,
            B::is_constant,
            B::fneg,
            B::fabs,
            B::fsqrt,
            B::ffloor,
            B::fceil,
            B::ftrunc,
            B::fround,
            B::fround_even,
            B::frint,
            B::fnearbyint,
            B::fexp,
            B::fexp2,
            B::flog,
            B::flog2,
            B::flog10,
            B::fsin,
            B::fcos,
            B::ftan,
        ]
        .map(|method| method(b, x)),
    );
    made.extend(
        [
            B::sadd_overflow,
            B::uadd_overflow,
            B::ssub_overflow,
            B::usub_overflow,
            B::smul_overflow,
            B::umul_overflow,
        ]
        .map(|method| method(b, x, y).1),
    );
    made.extend([B::funnel_shl, B::funnel_shr, B::fma].map(|method| method(b, x, y, x)));
    made.extend([B::scmp, B::ucmp].map(|method| method(b, Type::S8, x, y)));
    made.extend(
        [
            B::zext,
            B::sext,
            B::anyext,
            B::fpext,
            B::fptosi,
            B::fptoui,
            B::fptosi_sat,
            B::fptoui_sat,
            B::sitofp,
            B::uitofp,
        ]
        .map(|method| method(b, Type::S64, x)),
    );
    made.extend(
        [B::trunc, B::trunc_sat, B::trunc_sat_to_unsigned, B::trunc_sat_unsigned, B::fptrunc]
            .map(|method| method(b, Type::S16, x)),
    );
    let less = b.icmp(IntPredicate::Slt, x, y);
    let whole = b.merge(&[x, y]);
    made.extend(b.unmerge(Type::S16, whole));
    made.extend([
        b.select(less, x, y),
        b.fcmp(FloatPredicate::Olt, x, y),
        b.is_float_class(x, 3),
        b.sext_in_register(x, 5),
    ]);
    made.extend([b.undefined(Type::S32), b.float(Type::S16, 1.5), b.int_bits(Type::scalar(200), &[1, 2, 3])]);

    let vector = b.vector(&[x, y, y, x]);
    let bytes = b.trunc(Type::vector(4, Type::S8), vector);
    made.extend([b.swizzle(bytes, bytes), b.lane_mask(Type::S8, vector), b.dot_product(vector, vector)]);
    made.extend(
        [
            B::reduce_add,
            B::reduce_mul,
            B::reduce_and,
            B::reduce_or,
            B::reduce_xor,
            B::reduce_smin,
            B::reduce_smax,
            B::reduce_umin,
            B::reduce_umax,
            B::reduce_fmin_num,
            B::reduce_fmax_num,
            B::reduce_fminimum,
            B::reduce_fmaximum,
        ]
        .map(|method| method(b, vector)),
    );
    made.extend([B::reduce_fadd, B::reduce_fmul].map(|method| method(b, x, vector)));
    made.extend([
        b.extract_lane(vector, x),
        b.insert_lane(vector, x, y),
        b.shuffle(vector, vector, &[5, u32::MAX]),
    ]);
    made.push(b.bitcast(Type::S128, vector));
    made
}

fn memory(b: &mut B, target: Target) -> Vec<Value> {
    let [p, x, y] = [0, 1, 2].map(|index| b.param(index));
    let access = Access::natural();
    let mut made = Vec::new();
    made.extend(
        [
            B::atomic_exchange,
            B::atomic_add,
            B::atomic_sub,
            B::atomic_and,
            B::atomic_nand,
            B::atomic_or,
            B::atomic_xor,
            B::atomic_smin,
            B::atomic_smax,
            B::atomic_umin,
            B::atomic_umax,
            B::atomic_usub_sat,
            B::atomic_usub_if_enough,
            B::atomic_increment_wrapping,
            B::atomic_decrement_wrapping,
            B::atomic_fadd,
            B::atomic_fsub,
            B::atomic_fmin_num,
            B::atomic_fmax_num,
            B::atomic_fminimum,
            B::atomic_fmaximum,
        ]
        .map(|method| method(b, p, x, access)),
    );
    made.extend([B::zext_load, B::sext_load].map(|method| method(b, Type::S32, Type::S8, p, access)));
    made.extend([
        b.compare_exchange(p, x, y, access),
        b.load(Type::S32, p, access.atomic(AtomicOrdering::Acquire)),
    ]);
    b.fence(AtomicOrdering::SeqCst);
    b.prefetch(p, true, 3, true);

    let object = b.stack_buffer(64, 8);
    let [size, byte] = [target.word(), Type::S8].map(|ty| b.int(ty, 24));
    b.start_lifetime(object);
    for copy in [B::copy_bytes, B::copy_disjoint_bytes, B::copy_bytes_inline] {
        copy(b, object, p, size, access);
    }
    for fill in [B::fill_bytes, B::fill_bytes_inline] {
        fill(b, object, byte, size, access);
    }
    b.end_lifetime(object);
    let saved = b.save_stack();
    let block = b.dynamic_stack_object(size, 16);
    b.store(x, block, access.volatile());
    b.store(x, block, access.of_class(7));
    b.restore_stack(saved);
    let number = b.ptr_to_int(target.word(), p);
    made.extend([b.int_to_ptr(target.pointer(), number), b.ptr_mask(p, size), b.offset(p, 1)]);
    made.push(b.object_size(p, true, false, false));
    made
}

fn processor(b: &mut B, target: Target) -> Vec<Value> {
    let mode = b.rounding_mode();
    b.set_rounding_mode(mode);
    b.spin_hint();
    b.breakpoint();
    b.keep_alive(mode);
    let context = b.context();
    b.set_context(context);
    let stack_pointer = target.register("rsp").or(target.register("sp")).unwrap();
    let mut made =
        vec![b.thread_pointer(), b.stack_guard(), b.cycle_counter(), b.read_register(stack_pointer)];
    made.extend([b.frame_address(), b.return_address(0)]);
    made
}

fn define_values(module: &mut Module) {
    let target = module.target();
    let id = declare(module, "values", &[Param::int(target.pointer()), Param::I32, Param::I32], &[]);
    define(module, &id, |b| {
        b.protect_stack(Protector::Strong);
        b.keep_frame_pointer();
        b.save_all_registers();
        b.realign_stack();
        b.forbid_implicit_floats();
        b.avoid_jump_tables();
        b.set_stack_limit_chain(Some(0), &[8, 16], 7);
        for value in [arithmetic(b), memory(b, target), processor(b, target)].concat() {
            let place = b.param(0);
            b.store(value, place, Access::aligned(1).volatile());
        }
        b.ret(&[]);
    });
}

fn define_control(module: &mut Module) {
    let target = module.target();
    let pointer = Param::int(target.pointer());
    let [callee, personality] =
        ["callee", "__gcc_personality_v0"].map(|name| declare(module, name, &[], &[]));
    let label = module.declare_label().unwrap();
    let id = module.declare_function(
        "control",
        Signature::new([pointer, Param::I32], []).variadic([]),
        Linkage::External,
    );
    define(module, &id.unwrap(), |b| {
        let [p, x] = [0, 1].map(|index| b.param(index));
        let [table, indirect, labelled, pad, fails, throws, join] = [(); 7].map(|()| b.new_block());
        let entry = b.current_block();
        b.calls_returns_twice();
        b.mark_reference(p);
        let list = b.va_start();
        let extra = b.va_arg(list, Param::I32);
        b.switch(extra, &[(1, table), (2, indirect), (3, throws)], join);
        b.switch_to(table);
        b.jump_by_index(x, &[indirect, fails, indirect]);
        b.switch_to(indirect);
        b.label_block(labelled, label);
        let address = b.address_of(label);
        b.jump_indirect(address, &[labelled]);
        b.switch_to(labelled);
        let root = b.stack_object(8, 8);
        b.store(p, root, Access::natural());
        b.stack_map(&[root]);
        b.call(&callee, &[]);
        b.unwind_to(pad, &personality, &[Clause::Cleanup]);
        let returned = b.current_block();
        b.branch_nonzero(x, join, fails);
        b.switch_to(join);
        let merged = b.phi(Type::S32);
        b.add_incoming(merged, x, entry);
        b.add_incoming(merged, extra, returned);
        b.store(merged, p, Access::natural());
        b.call(&callee, &[]);
        b.allow_tail_call();
        b.ret(&[]);
        b.switch_to(pad);
        let (exception, _) = b.landing_pad();
        b.resume(exception);
        b.switch_to(throws);
        b.call(&callee, &[]);
        b.mark_throwing();
        b.abort();
        b.switch_to(fails);
        b.trap(3);
    });
    let id = declare(module, "jumps", &[], &[]);
    define(module, &id, |b| {
        b.omit_unwind_table();
        b.tail_call(&callee, &[]);
    });
}

fn define_described(module: &mut Module, data: SymbolId) {
    let mut info = module.debug_info();
    let file = info.file("all.src", ".").unwrap();
    let int = info.basic_type("int", 4, Encoding::Signed).unwrap();
    let scope = info.function("described", file, 1, None).unwrap();
    let location = info.location(scope, 2, 1).unwrap();
    let variables = ["a", "b", "c", "d"].map(|name| info.variable(scope, name, 2, int).unwrap());
    info.global(data, "data", file, 1, int).unwrap();
    let id = declare(module, "described", &[Param::I32], &[]);
    let mut b = B::new(&id);
    b.set_debug_function(scope);
    b.set_debug_location(location);
    let x = b.param(0);
    let homes = [(); 2].map(|()| b.stack_object(4, 4));
    let kept = b.variable("kept", Type::S32);
    let assignment = b.new_assignment();
    b.debug_variable(variables[0], kept);
    b.set(kept, x);
    b.debug_value(variables[1], Some(x));
    b.debug_declare(variables[2], homes[0]);
    b.debug_assign(variables[3], Some(x), assignment, homes[1]);
    b.ret(&[]);
    // Defining it replaces the variable.
    assert!(["DBG_VARIABLE", "COPY"].iter().all(|opcode| b.to_text(module).unwrap().contains(opcode)));
    module.define_function(b).unwrap();
}

fn define_symbols(module: &mut Module) -> Result<SymbolId> {
    let [data, other] = ["data", "other"].map(|name| module.declare_data(name, Linkage::Weak).unwrap());
    let own = module.declare_thread_local("own", Linkage::Internal)?;
    for symbol in [data, other, own] {
        module.define_data(symbol, Data::variable(4).zeros(4))?;
    }
    module.set_visibility(data, Visibility::Hidden)?;
    module.set_dso_local(data)?;
    module.set_comdat(data, "data")?;
    module.set_copies(data, Copies::WeakOdr)?;
    module.set_externally_initialized(data)?;
    module.set_section(other, "others")?;
    module.associate(other, data)?;
    module.retain(other)?;
    module.allow_interposition(other)?;
    module.set_thread_model(own, ThreadModel::InitialExec)?;
    module.string("text")?;
    module.define_alias("alias", Linkage::External, data, 2)?;
    module.call_helpers_without_plt();

    let allocate = declare(module, "allocate", &[Param::I32], &[]);
    module.set_allocation_size(&allocate, 0, None)?;
    module.forbid_calls(&allocate, "not here")?;
    module.call_without_plt(&allocate)?;
    let start = declare(module, "start", &[], &[]);
    define(module, &start, |b| b.ret(&[]));
    module.set_inlining(&start, Inlining::Never)?;
    let length =
        declare(module, "length", &[Param::int(module.target().pointer()).unaliased()], &[Param::I32]);
    module.set_purity(&length, Purity::ReadOnly)?;
    module.set_prefix(&start, b"mark")?;
    module.set_alignment(start.symbol(), 64)?;
    module.add_initializer(&start, 200, false, Some(data))?;
    Ok(data)
}

fn portable(target: Target) -> Module {
    let mut module = Module::new(target);
    module.reserve_context();
    module.enable_stack_maps();
    define_values(&mut module);
    define_control(&mut module);
    let data = define_symbols(&mut module).unwrap();
    define_described(&mut module, data);
    module
}

/// What only x86-64 has, and what only a target's own instructions use.
fn particular() -> Module {
    use opcodes::x86_64::*;
    let target = X86_64.target();
    let mut module = Module::new(target);
    let id = declare(&mut module, "nonlocal", &[Param::int(target.pointer())], &[]);
    define(&mut module, &id, |b| {
        let buffer = b.param(0);
        b.choose_features("+popcnt");
        let one = b.int(Type::S32, 1);
        b.intrinsic("llvm.x86.sse42.crc32.32.32", &[one, one]);
        b.assembly("bswap $0", "=r,0", Dialect::Intel, &[one], &[Type::S32]);
        b.set_jump(buffer);
        b.long_jump(buffer);
    });
    module.add_assembly(".globl marked; marked: ret");
    let resolver = declare(&mut module, "resolver", &[], &[Param::int(target.pointer())]);
    define(&mut module, &resolver, |b| {
        b.make_naked();
        b.assembly("lea marked(%rip), %rax; ret", "", Dialect::Gnu, &[], &[]);
        b.unreachable();
    });
    module
        .define_indirect_function(
            "chosen",
            Signature::new([], []).windows_convention(),
            Linkage::External,
            &resolver,
        )
        .unwrap();
    let large = module.anonymous_data(Data::constant(8).zeros(8)).unwrap();
    module.mark_large(large).unwrap();
    module.debug_info().use_dwarf_4();

    let [eax, rip, rsp] = ["eax", "rip", "rsp"].map(|name| target.register(name).unwrap());
    let [gr32, gr64] = ["gr32", "gr64"].map(|name| target.register_class(name).unwrap());
    let low = target.sub_register("sub_32bit").unwrap();
    let none = Operand::NoRegister;
    let mut b = B::raw(&declare(&mut module, "selected", &[], &[Param::I32]));
    b.moves_stack_pointer();
    let [loaded, incoming, merged] = [(); 3].map(|()| b.new_value_in(gr32));
    let [undefined, inserted, widened] = [(); 3].map(|()| b.new_value_in(gr64));
    let (entry, next) = (b.current_block(), b.new_block());
    let constant = b.constant_operand(&7u32.to_le_bytes());
    let argument = b.new_fixed_stack_object(4, 0);
    let trap = b.trap_operand(9);
    b.instruction(MOV32rm, &[loaded.into()], &[rip.into(), 1.into(), none, constant, none]);
    b.instruction(MOV32rm, &[incoming.into()], &[argument.into(), 1.into(), none, 0.into(), none, trap]);
    b.instruction(opcodes::IMPLICIT_DEF, &[undefined.into()], &[]);
    b.instruction(
        opcodes::INSERT_SUBREG,
        &[inserted.into()],
        &[undefined.into(), incoming.into(), low.into()],
    );
    b.instruction(opcodes::SUBREG_TO_REG, &[widened.into()], &[0.into(), loaded.into(), low.into()]);
    b.switch_to(next);
    b.instruction(opcodes::PHI, &[merged.into()], &[loaded.into(), entry.into()]);
    b.instruction(opcodes::COPY, &[eax.into()], &[merged.into()]);
    b.instruction(RET, &[], &[0.into(), Operand::ImplicitUse(eax)]);
    module.define_function(b).unwrap();

    let mut b = B::raw(&declare(&mut module, "framed", &[], &[]));
    let base = b.frame_base_operand(rsp, 8);
    b.instruction(opcodes::CFI_INSTRUCTION, &[], &[base]);
    b.instruction(RET, &[], &[0.into()]);
    module.define_function(b).unwrap();
    module
}

fn delayed() -> Module {
    use opcodes::mips::*;
    let target = MIPS.target();
    let [v0, zero] = ["v0", "zero"].map(|name| target.register(name).unwrap());
    let mut module = Module::new(target);
    let mut b = B::raw(&declare(&mut module, "delayed", &[], &[Param::I32]));
    b.instruction(ADDiu, &[v0.into()], &[zero.into(), 7.into()]);
    b.allow_in_delay_slot();
    b.instruction(RetRA, &[], &[Operand::ImplicitUse(v0)]);
    module.define_function(b).unwrap();
    module
}

#[test]
fn the_builder_makes_every_opcode_and_key_of_the_text() {
    let mut hardened = Module::new(X86_64.target());
    hardened.harden(Hardening::BranchTargets);
    let mut for_windows = Module::new(WINDOWS_GNU.target());
    let imported = for_windows.declare_data("imported", Linkage::External).unwrap();
    for_windows.set_dll_storage(imported, DllStorage::Import).unwrap();
    for_windows.set_code_view(true);
    for_windows.add_linker_option("-lz", None);
    let printed = [portable(X86_64.target()), particular(), delayed(), hardened, for_windows]
        .map(|module| module.to_string())
        .concat();
    let words: std::collections::HashSet<_> = printed.split([' ', '\n', ',']).collect();
    let unprinted = [
        // `define_described` sees it.
        "DBG_VARIABLE",
        // The legalizer makes it of `G_INLINEASM`.
        "INLINEASM",
        // The reader of LLVM IR makes it of Microsoft's pads.
        "funclets",
        // Other spellings of what is printed beside a register's definition, and as `G_DYN_STACKALLOC`.
        "registers",
        "type",
    ];
    let is_missing = |word: &&str| {
        !words.contains(word) && !words.contains(format!("{word}:").as_str()) && !unprinted.contains(word)
    };
    let missing: Vec<_> =
        op::TABLE.iter().map(|desc| desc.name).chain(text::vocabulary()).filter(is_missing).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn that_module_reads_back_and_compiles_on_every_target_at_every_level() {
    for module in Target::all().map(portable).chain([particular(), delayed()]) {
        let printed = module.to_string();
        assert_eq!(parse(&printed).unwrap().to_string().lines().count(), printed.lines().count());
        for level in OPT_LEVELS {
            for format in [Format::Object, Format::Assembly] {
                let outcome = Compiler::new(checked(level)).unwrap().compile(&module, format);
                outcome.unwrap_or_else(|error| panic!("{:?} {level:?}: {error}", module.target()));
            }
        }
    }
}

#[test]
fn the_opcode_of_another_target_is_refused() {
    let mut module = Module::new(X86_64.target());
    let mut b = B::raw(&declare(&mut module, "f", &[], &[]));
    b.instruction(opcodes::aarch64::RET_ReallyLR, &[], &[]);
    assert_eq!(
        module.define_function(b).unwrap_err().message(),
        "x86_64-linux-gnu has no opcode 'RET_ReallyLR'"
    );
}
