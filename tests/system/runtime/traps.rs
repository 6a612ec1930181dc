//! Trap codes, and stack limits.

use super::*;

const NULL: u8 = 0;
const BY_ZERO: u8 = 2;
const OVERFLOW: u8 = 3;
const STACK: u8 = 255;

/// What the program's cases have at hand. The optimiser cannot know that `zero` is.
struct Case<'a> {
    b: &'a mut FunctionBuilder,
    target: Target,
    zero: Value,
    /// They use ever more stack: with the limit in the context, behind a parameter on the stack, and in large steps.
    endless: &'a [FunctionId; 3],
}

impl Case<'_> {
    fn int(&mut self, ty: Type, value: i128) -> Value {
        let (zero, value) = (self.b.zext(ty, self.zero), self.b.int(ty, value));
        self.b.add(zero, value)
    }

    fn null(&mut self) -> Value {
        let address = self.int(self.target.word(), 8);
        self.b.int_to_ptr(self.target.pointer(), address)
    }

    fn load(&mut self, ty: Type, align: u64) -> Value {
        let null = self.null();
        self.b.load(ty, null, Access::aligned(align).trapping(NULL))
    }

    fn store(&mut self, ty: Type) -> Value {
        let (value, null) = (self.int(ty, 1), self.null());
        self.b.store(value, null, Access::aligned(1).trapping(NULL));
        value
    }

    fn sdiv(&mut self, ty: Type, a: i128, b: i128) -> Value {
        let (a, b) = (self.int(ty, a), self.int(ty, b));
        self.b.checked_sdiv(a, b, BY_ZERO, OVERFLOW)
    }

    fn divide(
        &mut self,
        how: fn(&mut FunctionBuilder, Value, Value, u8) -> Value,
        a: i128,
        b: i128,
    ) -> Value {
        let (a, b) = (self.int(Type::S32, a), self.int(Type::S32, b));
        how(self.b, a, b, BY_ZERO)
    }

    fn trap(&mut self) -> Value {
        let (zero, never) = (self.b.int(Type::S8, 0), self.b.trunc(Type::S1, self.zero));
        self.b.trap_if(never, 8);
        let always = self.b.icmp(IntPredicate::Eq, self.zero, zero);
        self.b.trap_if(always, 9);
        zero
    }

    fn recurse(&mut self, which: usize) -> Value {
        let (context, outer) = (self.b.param(0), self.b.context());
        self.b.set_context(context);
        let args = vec![context; if which == 1 { 10 } else { 1 }];
        self.b.call(&self.endless[which], &args);
        self.b.set_context(outer);
        self.zero
    }

    fn allocate(&mut self, size: i128) -> Value {
        let size = self.int(self.target.word(), size);
        let memory = self.b.dynamic_stack_object(size, 8);
        self.b.store(self.zero, memory, Access::aligned(1).volatile());
        self.zero
    }
}

enum Outcome {
    Gives(i64),
    /// At the location of the case, which is 10 more than its number.
    Traps(u8),
    /// In the prologue of the function that has this location.
    Overflows(u32),
}

type Body = fn(&mut Case<'_>) -> Value;

const CASES: &[(Body, Outcome)] = {
    use Outcome::*;
    &[
        (|c| c.load(Type::S32, 4), Traps(NULL)),
        // The same code as the last, which must not be merged with it.
        (|c| c.load(Type::S32, 4), Traps(NULL)),
        (|c| c.load(Type::S16, 1), Traps(NULL)),
        (|c| c.load(Type::S128, 1), Traps(NULL)),
        (|c| [c.load(Type::vector(4, Type::S32), 4), c.zero][1], Traps(NULL)),
        (|c| c.store(Type::S32), Traps(NULL)),
        (|c| c.store(Type::S64), Traps(NULL)),
        (|c| c.sdiv(Type::S32, 7, 0), Traps(BY_ZERO)),
        (|c| c.sdiv(Type::S64, 7, 0), Traps(BY_ZERO)),
        (|c| c.sdiv(Type::S32, i32::MIN.into(), -1), Traps(OVERFLOW)),
        (|c| c.sdiv(Type::S128, i128::MIN, -1), Traps(OVERFLOW)),
        (|c| c.sdiv(Type::S64, -7, -1), Gives(7)),
        (|c| c.divide(FunctionBuilder::checked_udiv, 7, 0), Traps(BY_ZERO)),
        (|c| c.divide(FunctionBuilder::checked_udiv, -1, -1), Gives(1)),
        (|c| c.divide(FunctionBuilder::checked_urem, 7, 0), Traps(BY_ZERO)),
        (|c| c.divide(FunctionBuilder::checked_urem, 7, 4), Gives(3)),
        (|c| c.divide(FunctionBuilder::checked_srem, 7, 0), Traps(BY_ZERO)),
        (|c| c.divide(FunctionBuilder::checked_srem, i32::MIN.into(), -1), Gives(0)),
        (|c| c.trap(), Traps(9)),
        (|c| c.trap(), Traps(9)),
        (|c| c.allocate(1000), Gives(0)),
        (|c| c.allocate(100 << 20), Traps(STACK)),
        (|c| c.allocate(-64), Traps(STACK)),
        (|c| c.recurse(0), Overflows(100)),
        (|c| c.recurse(1), Overflows(101)),
        (|c| c.recurse(2), Overflows(102)),
    ]
};

/// What gives a trap its location.
#[derive(Clone, Copy, PartialEq)]
enum Located {
    Number,
    Line,
    /// The lines are others, so it shows which is used.
    NumberBesideLine,
}

fn program(target: Target, located: Located) -> Module {
    let has_numbers = located != Located::Line;
    let line_of = |location: u32| if has_numbers { location + 5000 } else { location };
    let mut module = Module::new(target);
    module.reserve_context();
    let file = (located != Located::Number).then(|| module.debug_info().file("traps.src", ".").unwrap());
    let start = |module: &mut Module, b: &mut FunctionBuilder, line: u32| {
        let scope = file.map(|file| module.debug_info().function("f", file, line_of(line), None).unwrap());
        if has_numbers {
            b.set_source_location(line);
        }
        if let Some(scope) = scope {
            b.set_debug_function(scope);
        }
        scope
    };

    let endless = [(0, 1, 500), (1, 10, 500), (2, 1, 40_000)].map(|(which, count, size)| {
        let signature = Signature::new(vec![pointer(&module); count], []);
        let signature = if which == 1 { signature.tail_convention() } else { signature };
        let id = module.declare_function(&format!("endless{which}"), signature, Linkage::External).unwrap();
        module.set_inlining(&id, Inlining::Never).unwrap();
        let mut b = FunctionBuilder::new(&id);
        start(&mut module, &mut b, 100 + which);
        let limit = match which {
            0 => StackLimit::Context { offset: LIMIT_OFFSET },
            _ => StackLimit::Param { index: count as u32 - 1, offset: LIMIT_OFFSET },
        };
        b.set_stack_limit(limit, STACK);
        let (memory, context) = (b.stack_object(size, 8), b.param(0));
        b.store(context, memory, Access::aligned(8).volatile());
        b.call(&id, &vec![context; count]);
        b.load(Type::S8, memory, Access::aligned(8).volatile());
        b.ret(&[]);
        module.define_function(b).unwrap();
        id
    });

    let signature = Signature::new([pointer(&module), Param::I32], [Param::I64]);
    let mut b =
        FunctionBuilder::new(&module.declare_function("entry", signature, Linkage::External).unwrap());
    let scope = start(&mut module, &mut b, 1);
    b.set_stack_limit(StackLimit::Param { index: 0, offset: LIMIT_OFFSET }, STACK);
    let (context, which) = (b.param(0), b.param(1));
    let zero = b.load(Type::S8, context, Access::aligned(1));
    let blocks: Vec<_> = (0..CASES.len() as i128).map(|number| (number, b.new_block())).collect();
    b.switch(which, &blocks[1..], blocks[0].1);
    for ((line, (body, _)), (_, block)) in (10..).zip(CASES).zip(blocks) {
        b.switch_to(block);
        if let Some(scope) = scope {
            b.set_debug_location(module.debug_info().location(scope, line_of(line), 1).unwrap());
        }
        if has_numbers {
            b.set_source_location(line);
        }
        let value = body(&mut Case { b: &mut b, target, zero, endless: &endless });
        let value = match b.type_of(value).bits() {
            64 => value,
            ..64 => b.sext(Type::S64, value),
            _ => b.trunc(Type::S64, value),
        };
        b.ret(&[value]);
    }
    module.define_function(b).unwrap();
    module
}

fn expected() -> Vec<String> {
    let outcome = |(line, (_, outcome)): (u32, &(Body, Outcome))| match outcome {
        Outcome::Gives(value) => value.to_string(),
        Outcome::Traps(code) => format!("trap {code} at {line}"),
        Outcome::Overflows(line) => format!("trap {STACK} at {line}"),
    };
    (10..).zip(CASES).map(outcome).collect()
}

#[test]
fn each_fault_maps_to_its_code_and_location() {
    assert_eq!(interpreted(&program(MIPS.target(), Located::Number), CASES.len()), expected());
    check_everywhere(|target| program(target, Located::Number), &expected());
    check_resuming(|target| program(target, Located::Number));
}

#[test]
fn with_debug_information_the_location_is_the_line() {
    assert_eq!(interpreted(&program(X86_64.target(), Located::Line), CASES.len()), expected());
    check_everywhere(|target| program(target, Located::Line), &expected());
}

#[test]
fn a_number_can_stand_beside_debug_information() {
    assert_eq!(interpreted(&program(X86_64.target(), Located::NumberBesideLine), CASES.len()), expected());
    check_everywhere(|target| program(target, Located::NumberBesideLine), &expected());
    check_resuming(|target| program(target, Located::NumberBesideLine));
    let folder = scratch();
    let path = folder.path().join("out.o");
    let module = program(X86_64.target(), Located::NumberBesideLine);
    std::fs::write(&path, compile(&module, &checked(OptLevel::O0), Format::Object)).unwrap();
    assert!(run(tool("llvm-dwarfdump-22").arg("--debug-line").arg(path)).contains(" 5010 "));
}

#[test]
fn such_a_number_survives_inlining() {
    let program = |target: Target| {
        let mut module = Module::new(target);
        let file = module.debug_info().file("traps.src", ".").unwrap();
        let inner = declare(&mut module, "inner", Signature::new([Param::I32], [Param::I64]));
        let entry = Signature::new([pointer(&module), Param::I32], [Param::I64]);
        let entry = module.declare_function("entry", entry, Linkage::External).unwrap();
        for (id, line) in [(&inner, 10), (&entry, 20)] {
            let scope = module.debug_info().function("f", file, line, None).unwrap();
            let location = module.debug_info().location(scope, line, 1).unwrap();
            define(&mut module, id, |b| {
                b.set_debug_function(scope);
                b.set_debug_location(location);
                b.set_source_location(line + 1000);
                let which = b.param(usize::from(line == 20));
                if line == 20 {
                    let result = b.call(&inner, &[which]);
                    return b.ret(&result);
                }
                let is_first = b.icmp_imm(IntPredicate::Eq, which, 0);
                b.trap_if(is_first, 1);
                b.set_source_location(0);
                b.trap(2);
            });
        }
        module
    };
    check_everywhere(program, &["trap 1 at 1010".into(), "trap 2 at 10".into()]);
}

/// Each even case stores around an access that traps, and the next gives what memory then holds.
fn stores_around_a_trap(target: Target) -> Module {
    let mut module = Module::new(target);
    let cells = module.declare_data("cells", Linkage::Internal).unwrap();
    module.define_data(cells, Data::variable(8).zeros(8)).unwrap();
    let word = Access::natural();
    let risk = declare(&mut module, "risk", Signature::new([Param::int(target.pointer())], []));
    define(&mut module, &risk, |b| {
        let address = b.param(0);
        b.load(Type::S32, address, word.trapping(NULL));
        b.ret(&[]);
    });
    define_entry(&mut module, 2 * 7, |b, which| {
        let first = b.address_of(cells);
        let second = b.offset(first, 4);
        let put = |b: &mut FunctionBuilder, place: Value, number: i128| {
            let value = b.int(Type::S32, number);
            b.store(value, place, word);
        };
        if which % 2 == 1 {
            let [high, low] = [first, second].map(|place| b.zext_load(Type::S64, Type::S32, place, word));
            put(b, first, 0);
            put(b, second, 0);
            let high = b.mul_imm(high, 100);
            let both = b.add(high, low);
            return b.ret(&[both]);
        }
        let context = b.param(0);
        let null = b.load(target.pointer(), context, word);
        let zero = b.ptr_to_int(Type::S32, null);
        // The first store is dead, and the last could join it, were it not for the trap.
        put(b, first, 1);
        match which / 2 {
            0 => _ = b.load(Type::S32, null, word.trapping(NULL)),
            1 => b.store(zero, null, word.trapping(NULL)),
            2 => _ = b.call(&risk, &[null]),
            3 => _ = b.atomic_add(null, zero, word.trapping(NULL)),
            4 => _ = b.checked_udiv(zero, zero, NULL),
            // The load and the store could be one instruction.
            5 => {
                let old = b.load(Type::S32, second, word);
                let new = b.add_imm(old, 7);
                b.load(Type::S32, null, word.trapping(NULL));
                b.store(new, second, word);
            }
            // The stores could be kept in a register until the loop ends. Its fourth iteration traps.
            _ => {
                let [turn, done] = [(); 2].map(|()| b.new_block());
                b.jump(turn);
                b.switch_to(turn);
                let old = b.load(Type::S32, first, word);
                let new = b.add_imm(old, 1);
                b.store(new, first, word);
                let is_safe = b.icmp_imm(IntPredicate::Ult, new, 5);
                let address = b.select(is_safe, context, null);
                b.load(Type::S32, address, word.trapping(NULL));
                b.store(new, second, word);
                let more = b.icmp_imm(IntPredicate::Ult, new, 50);
                b.branch(more, turn, done);
                b.switch_to(done);
            }
        }
        put(b, first, 2);
        put(b, second, 3);
        let nothing = b.int(Type::S64, -1);
        b.ret(&[nothing]);
    });
    module
}

#[test]
fn at_a_trap_every_earlier_store_has_been_made_and_no_later_one() {
    let held = [100, 100, 100, 100, 100, 100, 504];
    let expected: Vec<_> =
        held.iter().flat_map(|held| ["trap 0 at 0".to_owned(), held.to_string()]).collect();
    assert_eq!(interpreted(&stores_around_a_trap(X86_64.target()), expected.len()), expected);
    check_linked(stores_around_a_trap, &expected);
}

/// These are loops, or calls of libatomic, on some targets.
#[test]
fn atomic_accesses_trap_too() {
    let text = "name: entry\nsignature: '(ptr, i32) -> (i64)'\nbody: |\n  bb.0:
    %context:_(p0), %which:_(s32) = G_PARAMS
    %null:_(p0) = G_LOAD %context :: (load (p0))
    %wide:_(s64) = G_ZEXT %which
    G_SWITCH %which, %bb.1, i32 1, %bb.2, i32 2, %bb.3, i32 3, %bb.4
  bb.1:
    %0:_(s32) = G_ATOMIC_CMPXCHG %null, %which, %which, source-loc 1 :: (load store seq_cst trap(7) (s32))
    G_RETURN %wide
  bb.2:
    %1:_(s32) = G_ATOMICRMW_OR %null, %which, source-loc 2 :: (load store seq_cst trap(7) (s32))
    G_RETURN %wide
  bb.3:
    G_STORE %wide, %null, source-loc 3 :: (store seq_cst trap(7) (s64))
    G_RETURN %wide
  bb.4:
    %2:_(s128) = G_LOAD %null, source-loc 4 :: (load seq_cst trap(7) (s128))
    G_RETURN %wide\n";
    let program = |target| Module::parse(&Text::mir("in.mir", text).for_target(target)).unwrap();
    check_everywhere(program, &[1, 2, 3, 4].map(|location| format!("trap 7 at {location}")));
}

#[test]
fn the_tables_of_a_linked_program_can_be_read_for_any_target() {
    use object::{Object, ObjectSection, ObjectSymbol};
    let folder = scratch();
    let path = folder.path().join("out.o");
    for (machine, driver) in MACHINES.iter().zip(DRIVERS.iter()) {
        let (mut module, tables) = (program(machine.target(), Located::Number), CodeTables::default());
        module.enable_stack_maps();
        std::fs::write(&path, compile(&module, &checked(OptLevel::O2), Format::Object)).unwrap();
        machine.link(&[&path, driver], &[]);
        let bytes = std::fs::read(path.with_extension("exe")).unwrap();
        let file = object::File::parse(&bytes[..]).unwrap();
        let [traps, maps] =
            ["mirlin_traps", "mirlin_stack_maps"].map(|name| file.section_by_name(name).unwrap());
        tables.add_traps(machine.target(), traps.data().unwrap(), traps.address()).unwrap();
        tables.add_stack_maps(machine.target(), maps.data().unwrap(), maps.address()).unwrap();

        let symbol = file.symbol_by_name("endless0").unwrap();
        let code = symbol.address()..symbol.address() + symbol.size();
        let found: Vec<_> =
            code.clone().filter_map(|address| tables.trap(address)).map(outcome_of_trap).collect();
        assert_eq!(found, ["trap 255 at 100"; 8][..if machine.triple == AARCH64.triple { 8 } else { 4 }]);
        let found: Vec<_> = code.filter_map(|address| tables.stack_map(address)).collect();
        assert!(matches!(&found[..], [only] if only.offsets().is_empty()), "{found:?}");

        for cut in [1, 4, 15] {
            let error =
                tables.add_traps(machine.target(), &traps.data().unwrap()[..16 + cut], 0).unwrap_err();
            assert_eq!(error.message(), "the record at offset 16 of the table is cut short");
        }
        assert!(tables.add_stack_maps(machine.target(), &[0xff; 64], 0).is_err());
    }
}

#[test]
fn the_jit_forgets_the_tables_of_what_it_frees() {
    let _turn = in_process::ONE_AT_A_TIME.lock();
    let mut module = program(Target::host().unwrap(), Located::Number);
    module.enable_stack_maps();
    let mut jit = Jit::new(checked(OptLevel::O0)).unwrap();
    let (tables, id) = (jit.tables(), jit.load(&module).unwrap());
    let start = jit.address("endless0").unwrap().addr() as u64;
    let has_entries = || {
        [
            (start..start + 200).any(|at| tables.trap(at).is_some()),
            (start..start + 200).any(|at| tables.stack_map(at).is_some()),
        ]
    };
    assert_eq!(has_entries(), [true; 2]);
    jit.free(id).unwrap();
    assert_eq!(has_entries(), [false; 2]);
}
