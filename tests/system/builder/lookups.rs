//! Finding things again, printing them, and the kinds of error.

use super::*;

#[test]
fn a_repeated_declaration_has_the_same_id_unless_it_disagrees() {
    let mut module = host_module();
    let first = declare(&mut module, "f", &[Param::I32], &[]);
    assert_eq!(declare(&mut module, "f", &[Param::I32], &[]).symbol(), first.symbol());
    let data = module.declare_data("memcpy", Linkage::Internal).unwrap();
    assert_eq!(module.declare_data("memcpy", Linkage::Internal).unwrap(), data);
    assert_eq!(module.name_of(data).unwrap(), "memcpy");
    for (error, message) in [
        (
            module.declare_function("f", Signature::default(), Linkage::External).map(drop),
            "function 'f' is declared twice, as (i32) -> () and as () -> ()",
        ),
        (
            module.declare_function("f", first.signature().clone(), Linkage::Weak).map(drop),
            "symbol 'f' is declared twice, first as external function",
        ),
        (
            module.declare_data("f", Linkage::External).map(drop),
            "symbol 'f' is declared twice, first as external function",
        ),
    ] {
        assert_eq!(
            error.map_err(|error| (error.kind(), error.message().to_owned())),
            Err((ErrorKind::Symbol, message.to_owned()))
        );
    }
}

#[test]
fn what_was_read_can_be_found_and_built_on() {
    let ir = "@base = global i32 40  @twin = alias i32 (i32), ptr @add  declare double @cos(double)
        define i32 @add(i32 %x) { %b = load i32, ptr @base  %s = add i32 %x, %b  ret i32 %s }";
    let from_ir = parse(ir).unwrap();
    assert_eq!(from_ir.find_function("cos").unwrap().signature().to_string(), "(double) -> (double)");
    for mut module in [parse(&from_ir.to_string()).unwrap(), from_ir] {
        assert!(module.find_symbol("nothing").is_none() && module.find_symbol("memcpy").is_none());
        assert!(module.find_function("base").is_none());
        let (twin, base) = (module.find_function("twin").unwrap(), module.find_symbol("base").unwrap());
        let cos = declare(&mut module, "cos", &[Param::F64], &[Param::F64]);
        assert_eq!([base, cos.symbol()].map(|symbol| module.is_defined(symbol).unwrap()), [true, false]);
        let id = declare(&mut module, "twice", &[], &[Param::I32]);
        define(&mut module, &id, |b| {
            let address = b.address_of(base);
            let value = b.load(Type::S32, address, Access::natural());
            let sum = b.call(&twin, &[value]);
            b.ret(&sum);
        });
        assert_eq!(Interpreter::new(&module).unwrap().call("twice", &[]).unwrap(), [Some(80)]);
        assert_eq!(module.functions().count(), 4);
    }
}

#[test]
fn anonymous_data_takes_no_name_that_is_in_use_and_equal_strings_are_one() {
    let mut module = host_module();
    let named = module.declare_data("anonymous.0", Linkage::External).unwrap();
    let [first, other, again] = ["a", "a\0b", "a"].map(|text| module.string(text).unwrap());
    assert!(first == again && first != other && first != named);
    let before = module.to_string();
    assert!(module.anonymous_data(Data::constant(3)).is_err());
    assert_eq!(module.to_string(), before);
    let mut reread = parse(&before).unwrap();
    let new = reread.string("a").unwrap();
    assert_eq!(reread.name_of(new).unwrap(), "anonymous.3");
}

#[test]
fn each_loaded_module_has_its_own_addresses() {
    let text = |number: i32, linkage: &str| {
        parse(&format!(
            "@count = internal global i32 {number}  @own = internal thread_local global i32 {number}
            @weak = weak global i32 {number}  @hidden = private global i32 0
            @llvm.used = appending global [1 x ptr] [ptr @floor]
            define internal i32 @floor() {{ %c = load i32, ptr @count  ret i32 %c }}
            define {linkage} i32 @answer() {{ ret i32 {number} }}"
        ))
        .unwrap()
    };
    let call =
        |address: *const u8| unsafe { std::mem::transmute::<*const u8, extern "C" fn() -> i32>(address)() };
    let read = |address: *const u8| unsafe { address.cast::<i32>().read() };
    for level in OPT_LEVELS {
        for (lazy, redefinable) in [(false, false), (true, false), (false, true), (true, true)] {
            let mut jit = Jit::new(checked(level)).unwrap();
            jit.set_lazy(lazy);
            jit.set_redefinable(redefinable);
            let first = jit.load(&text(1, if redefinable { "" } else { "weak" })).unwrap();
            let second = jit.load(&text(2, "")).unwrap();
            assert_eq!((call(jit.address("answer").unwrap()), jit.exporter("answer")), (2, Some(second)));
            for (module, number) in [(first, 1), (second, 2)] {
                let address = |name: &str| jit.address_in(module, name).unwrap();
                assert_eq!(
                    [call(address("answer")), call(address("floor")), read(address("own"))],
                    [number; 3]
                );
                unsafe { address("count").cast_mut().cast::<i32>().write(10 * number) };
                assert_eq!([call(address("floor")), read(address("weak"))], [10 * number, 1]);
                assert_eq!(jit.address_in(module, "hidden").unwrap_err().kind(), ErrorKind::Symbol);
            }
            jit.free_together(&[first, second]).unwrap();
            assert!(jit.address_in(first, "count").unwrap_err().message().contains("freed already"));
        }
    }
}

#[test]
fn a_function_prints_while_it_is_built_and_after_it_is_refused() {
    let mut module = host_module();
    let mut b = FunctionBuilder::new(&declare(&mut module, "f", &[Param::I32], &[Param::I64]));
    let [next, never] = [(); 2].map(|()| b.new_block());
    let (x, entry) = (b.param(0), b.current_block());
    b.branch_nonzero(x, next, never);
    b.switch_to(next);
    let phi = b.phi(Type::S32);
    b.add_incoming(phi, x, entry);
    let text = b.to_text(&module).unwrap();
    assert!(
        text.ends_with("  bb.1:\n    successors: %bb.2\n    %3:_(s32) = G_PHI %0, %bb.0\n  bb.2:\n...\n"),
        "{text}"
    );
    assert!(b.to_text(&host_module()).is_err());

    b.ret(&[phi]);
    let error = module.define_function(b).unwrap_err();
    let text = error.function_text().unwrap();
    assert!(
        text.contains("name: f\n")
            && text.contains(error.instruction().unwrap())
            && text.contains("G_BRCOND"),
        "{text}"
    );
}

#[test]
fn the_pointer_of_another_target_is_a_mistake() {
    let mut module = Module::new(MIPS.target());
    let mut b =
        FunctionBuilder::new(&declare(&mut module, "f", &[Param::int(X86_64.target().pointer())], &[]));
    b.ret(&[]);
    assert_eq!(
        module.define_function(b).unwrap_err().message(),
        "the pointer type of another target is used"
    );
}

#[test]
fn an_error_has_a_kind() {
    use ErrorKind::*;
    let compile =
        |text: &str| Compiler::new(checked(OptLevel::O2))?.compile(&parse(text)?, Format::Object).map(drop);
    let load = |text: &str| Jit::new(checked(OptLevel::O2))?.load(&parse(text)?).map(drop);
    let interpret = |text: &str| Interpreter::new(&parse(text)?)?.call("f", &[]).map(drop);
    let mut late = Options::default();
    late.start_before = Some("regalloc".into());
    let empty = "define void @f() { ret void }";
    let cases = [
        (compile("define void @f( {"), Parse),
        (compile("name: f\nbody: |\n  bb.0:\n    G_NOTHING\n"), Parse),
        (Text::from_bytes("in", b"BC\xc0\xde").and_then(|text| Module::parse(&text)).map(drop), Parse),
        (Jit::new(Options::default()).unwrap().load_object(b"text").map(drop), Parse),
        (compile(&mir_function("bb.0:; %0:_(s32) = G_ADD %1(s32), %1; UNREACHABLE")), Invalid),
        (Compiler::new(late).unwrap().compile(&parse(empty).unwrap(), Format::Object).map(drop), Invalid),
        (compile("define void @f() { call void asm \"kmovw %k1, %eax\", \"\"()  ret void }"), Unsupported),
        (compile("define void @f() \"hotpatch\" safestack { ret void }"), Unsupported),
        (
            compile("define void @f() { call void @g()  ret void } declare void @g() \"dontcall-error\""),
            Unsupported,
        ),
        (Target::from_triple("z80-none").map(drop), Unsupported),
        (
            compile(&format!("@g = global {}i8{} zeroinitializer", "[1 x ".repeat(300), "]".repeat(300))),
            Limit,
        ),
        (compile("@g = global [3000000000 x i8] zeroinitializer"), Limit),
        (load("declare void @nowhere() define void @f() { call void @nowhere()  ret void }"), Symbol),
        (interpret("define void @g() { ret void }"), Symbol),
        (interpret("define i8 @f() { %q = udiv i8 1, 0  ret i8 %q }"), Run),
        (Linker::new(Target::host().unwrap()).link(&[]).map(drop), System),
    ];
    for (index, (outcome, kind)) in cases.into_iter().enumerate() {
        let error = outcome.expect_err(&index.to_string());
        assert_eq!(error.kind(), kind, "{error}");
    }
}
