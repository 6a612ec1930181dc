//! The library as a front end meets it.

use mirlin::*;
use support::{OPT_LEVELS, checked};

fn declare(module: &mut Module, name: &str, params: &[Param], results: &[Param]) -> FunctionId {
    module
        .declare_function(name, Signature::new(params.to_vec(), results.to_vec()), Linkage::External)
        .unwrap()
}

/// `pick(i)` adds entry `i` of a table to a counter, through a stack object, and returns the counter.
fn stateful() -> Module {
    let mut module = Module::new(Target::host().unwrap());
    let [table, counter, pointer] =
        ["table", "counter", "pointer"].map(|name| module.declare_data(name, Linkage::Internal).unwrap());
    module.define_data(table, Data::constant(1).bytes([9, 1, 10, 100])).unwrap();
    module.define_data(counter, Data::variable(4).zeros(4)).unwrap();
    module.define_data(pointer, Data::constant(8).address(table, 1)).unwrap();

    let mut b = FunctionBuilder::new(&declare(&mut module, "pick", &[Param::I64], &[Param::I32]));
    let (index, known, unknown) = (b.param(0), b.new_block(), b.new_block());
    b.switch(index, &[(0, known), (1, known), (2, known)], unknown);
    b.switch_to(unknown);
    let failure = b.int(Type::S32, -1);
    b.ret(&[failure]);

    b.switch_to(known);
    let (copy, size, pointer, counter) =
        (b.stack_object(3, 64), b.int(Type::S32, 3), b.address_of(pointer), b.address_of(counter));
    let entries = b.load(module.target().pointer(), pointer, Access::aligned(8));
    b.copy_bytes(copy, entries, size, Access::aligned(1));
    let place = b.ptr_add(copy, index);
    let (entry, old) = (
        b.load(Type::S8, place, Access::aligned(1)),
        b.load(Type::S32, counter, Access::aligned(4).volatile()),
    );
    let entry = b.zext(Type::S32, entry);
    let new = b.generic("G_UADDSAT", &[Type::S32], &[old, entry])[0];
    b.store(new, counter, Access::aligned(4));
    b.ret(&[new]);
    module.define_function(b).unwrap();
    module
}

#[test]
fn the_interpreter_and_the_jit_agree() {
    let (module, calls) = (stateful(), [(2, 100), (0, 101), (7, -1), (1, 111)]);
    let reread = Module::parse(&Text::mir("printed", &module.to_string())).unwrap();
    let mut interpreter = Interpreter::new(&reread).unwrap();
    for (index, expected) in calls {
        assert_eq!(interpreter.call("pick", &[index as u128]).unwrap(), [Some(u128::from(expected as u32))]);
    }
    for level in OPT_LEVELS {
        let mut jit = Jit::new(checked(level)).unwrap();
        jit.load(&module).unwrap();
        let pick: extern "C" fn(i64) -> i32 = unsafe { std::mem::transmute(jit.address("pick").unwrap()) };
        assert_eq!(calls.map(|(index, _)| (index, pick(index))), calls);
        assert!(jit.address("counter").is_err());
    }
}

#[test]
fn a_module_calls_an_earlier_one_and_the_c_library() {
    let mut module = Module::new(Target::host().unwrap());
    let pointer = Param::int(module.target().pointer());
    let pick = declare(&mut module, "pick", &[Param::I64], &[Param::I32]);
    let sprintf = module
        .declare_function(
            "sprintf",
            Signature::new([pointer; 2], [Param::I32]).variadic([]),
            Linkage::External,
        )
        .unwrap();
    let mut b = FunctionBuilder::new(&declare(&mut module, "show", &[pointer; 2], &[]));
    let (buffer, format, index, half) = (b.param(0), b.param(1), b.int(Type::S64, 1), b.f64(0.5));
    let picked = b.call(&pick, &[index])[0];
    b.call_variadic(&sprintf, &[Param::I32, Param::F64], &[buffer, format, picked, half]);
    b.ret(&[]);
    module.define_function(b).unwrap();

    let mut jit = Jit::new(checked(OptLevel::O2)).unwrap();
    assert_eq!(jit.load(&module).unwrap_err().message(), "unresolved symbol(s): 'pick'");
    jit.load(&stateful()).unwrap();
    jit.load(&module).unwrap();
    let show: extern "C" fn(*mut u8, *const std::ffi::c_char) =
        unsafe { std::mem::transmute(jit.address("show").unwrap()) };
    let mut buffer = [0; 7];
    show(buffer.as_mut_ptr(), c"%d %g".as_ptr());
    assert_eq!(&buffer, b"10 0.5\0");
}

/// Its constructors call `putchar` with `a` and `b`, its `main` with `c`, and its destructors with `d` and `e`.
fn spelling(target: Target) -> Module {
    let mut module = Module::new(target);
    let putchar = declare(&mut module, "putchar", &[Param::I32], &[Param::I32]);
    let mut define = |name: &str, letter: u8, results: &[Param]| {
        let id = declare(&mut module, name, &[], results);
        let mut b = FunctionBuilder::new(&id);
        let (letter, zero) = (b.int(Type::S32, letter.into()), b.int(Type::S32, 0));
        b.call(&putchar, &[letter]);
        b.ret(&[zero][..results.len()]);
        module.define_function(b).unwrap();
        id
    };
    let main = define("main", b'c', &[Param::I32]);
    let [a, b, d, e] = ["a", "b", "d", "e"].map(|name| define(name, name.as_bytes()[0], &[]));
    module.add_constructor(&b, u16::MAX).unwrap();
    module.add_constructor(&a, 200).unwrap();
    module.add_destructor(&d, 1000).unwrap();
    module.add_destructor(&e, 200).unwrap();
    for unfit in [main, putchar] {
        assert!(module.add_constructor(&unfit, 200).unwrap_err().message().contains("parameters or results"));
    }
    assert!(Module::new(target).add_destructor(&a, 200).unwrap_err().message().contains("another module"));
    module
}

#[test]
fn constructors_and_destructors_run_in_order_of_priority() {
    let folder = support::scratch();
    let path = folder.path().join("spelling.o");
    for machine in support::MACHINES {
        let mut compiler = Compiler::new(checked(OptLevel::O2)).unwrap();
        std::fs::write(&path, compiler.compile(&spelling(machine.target()), Format::Object).unwrap())
            .unwrap();
        assert_eq!(support::run(&mut machine.link(&[&path], &[])), "abcde");
    }

    static SPELLED: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());
    extern "C" fn note(letter: i32) -> i32 {
        SPELLED.lock().unwrap().push(letter as u8);
        letter
    }
    let mut jit = Jit::new(checked(OptLevel::O0)).unwrap();
    jit.define_symbol("putchar", note as *const u8);
    unsafe { jit.allow_constructors() };
    let loaded = jit.load(&spelling(Target::host().unwrap())).unwrap();
    assert_eq!(*SPELLED.lock().unwrap(), b"ab");
    jit.free(loaded).unwrap();
    assert_eq!(*SPELLED.lock().unwrap(), b"abde");
}

#[test]
fn a_mistake_in_building_is_an_error_and_leaves_the_module_usable() {
    let mut module = Module::new(Target::host().unwrap());
    let (f, g) = (
        declare(&mut module, "f", &[Param::I32], &[Param::I32]),
        declare(&mut module, "g", &[Param::I32], &[]),
    );
    let foreign = FunctionBuilder::new(&g).param(0);
    let mut refusal = |build: &dyn Fn(&mut FunctionBuilder) -> Value| {
        let mut b = FunctionBuilder::new(&f);
        let result = build(&mut b);
        b.ret(&[result]);
        module.define_function(b).map_err(|error| error.to_string())
    };
    assert_eq!(
        refusal(&|_| foreign).unwrap_err(),
        "in function 'f': %0 of another builder is used in %bb.0\nnote: it was made by a builder of 'g'"
    );
    assert_eq!(refusal(&|b| b.param(1)).unwrap_err(), "in function 'f': the function has no parameter 1");
    assert_eq!(
        refusal(&|b| b.int(Type::S8, 1)).unwrap_err(),
        "in function 'f': result 0 has type s8, but the signature says s32\n  G_RETURN %1"
    );
    assert!(
        refusal(&|b| b.int(Type::scalar(1 << 20), 1)).unwrap_err().contains("no type of 1 to 16384 bits")
    );
    assert_eq!(refusal(&|b| b.param(0)), Ok(()));
    assert_eq!(refusal(&|b| b.param(0)).unwrap_err(), "symbol 'f' is defined twice");
}

#[test]
fn the_interpreter_reports_poison_and_undefined_behaviour() {
    let ir = "define i8 @shift(i8 %n) { %r = shl i8 1, %n  ret i8 %r }
        define i8 @stored(i8 %n) { %p = alloca i8  %r = shl i8 1, %n  store i8 %r, ptr %p  %l = load i8, ptr %p  ret i8 %l }
        define i8 @divide(i8 %n) { %r = sdiv i8 -128, %n  ret i8 %r }
        define i8 @read(ptr %p) { %r = load i8, ptr %p  ret i8 %r }
        define void @spin() { br label %again  again: br label %again }";
    let module = Module::parse(&Text::llvm_ir("in.ll", ir)).unwrap();
    let mut interpreter = Interpreter::new(&module).unwrap();
    for name in ["shift", "stored"] {
        assert_eq!([7, 8].map(|amount| interpreter.call(name, &[amount]).unwrap()[0]), [Some(128), None]);
    }
    interpreter.set_limit(1000);
    for (name, args, message) in [
        ("divide", &[0][..], "by zero"),
        ("divide", &[255], "overflows"),
        ("read", &[8], "outside any object"),
        ("spin", &[], "limit"),
    ] {
        let error = interpreter.call(name, args).unwrap_err();
        assert!(
            error.message().contains(message)
                && error.function() == Some(name)
                && error.instruction().is_some(),
            "{error}"
        );
    }
}

#[test]
fn a_condition_of_more_than_one_bit_is_a_mistake() {
    let uses: [fn(&mut FunctionBuilder, Value); 3] = [
        |b, wide| _ = b.select(wide, wide, wide),
        |b, wide| b.trap_if(wide, 1),
        |b, wide| {
            let next = b.new_block();
            b.branch(wide, next, next);
            b.switch_to(next);
        },
    ];
    for use_as_condition in uses {
        let mut module = Module::new(Target::host().unwrap());
        let id = module.declare_function("f", Signature::new([Param::I32], []), Linkage::External).unwrap();
        let mut b = FunctionBuilder::new(&id);
        let wide = b.param(0);
        use_as_condition(&mut b, wide);
        b.ret(&[]);
        let error = module.define_function(b).unwrap_err();
        assert_eq!(error.message(), "the condition in %bb.0 is s32, not s1; compare it with zero");
    }
}
