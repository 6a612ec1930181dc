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

/// With `debug`, each location is a line.
fn program(target: Target, debug: bool) -> Module {
    let mut module = Module::new(target);
    module.reserve_context();
    let file = debug.then(|| module.debug_info().file("traps.src", ".").unwrap());
    let start = |module: &mut Module, b: &mut FunctionBuilder, line: u32| {
        let scope = file.map(|file| module.debug_info().function("f", file, line, None).unwrap());
        match scope {
            Some(scope) => b.set_debug_function(scope),
            None => b.set_source_location(line),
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
        match scope {
            Some(scope) => b.set_debug_location(module.debug_info().location(scope, line, 1).unwrap()),
            None => b.set_source_location(line),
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
    assert_eq!(interpreted(&program(MIPS.target(), false), CASES.len()), expected());
    check_everywhere(|target| program(target, false), &expected());
    check_resuming(|target| program(target, false));
}

#[test]
fn with_debug_information_the_location_is_the_line() {
    assert_eq!(interpreted(&program(X86_64.target(), true), CASES.len()), expected());
    check_everywhere(|target| program(target, true), &expected());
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
        let (mut module, tables) = (program(machine.target(), false), CodeTables::default());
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
    let mut module = program(Target::host().unwrap(), false);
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
