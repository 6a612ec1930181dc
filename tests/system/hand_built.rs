//! MIR that enters the pipeline part of the way along: through the API, and from llc.

use mirlin::*;
use support::programs::LUA;
use support::*;

/// The machines that [`Route`] knows.
const ROUTED: &[Machine] = &[X86_64, AARCH64];

/// Builds the functions of the files in `tests/cases/driven`, for one target and one route.
struct Route {
    target: Target,
    is_x86: bool,
    selected: bool,
    b: FunctionBuilder,
}

impl Route {
    fn pick<T>(&self, x86: T, aarch64: T) -> T {
        if self.is_x86 { x86 } else { aarch64 }
    }

    fn register(&self, name: &str) -> Register {
        self.target.register(name).unwrap()
    }

    fn argument(&self, index: usize) -> Register {
        self.register(self.pick(["edi", "esi"], ["w0", "w1"])[index])
    }

    fn result(&self) -> Register {
        self.register(self.pick("$eax", "$w0"))
    }

    fn fresh(&mut self) -> Value {
        let class = self.target.register_class(self.pick("gr32", "gpr32")).unwrap();
        if self.selected { self.b.new_value_in(class) } else { self.b.new_value(Type::S32) }
    }

    fn emit(&mut self, opcode: &str, results: &[Operand], inputs: &[Operand]) {
        self.b.instruction(self.target.opcode(opcode).unwrap(), results, inputs);
    }

    /// The first of the opcodes is generic; the others are x86-64's and AArch64's.
    fn opcode<'a>(&self, [generic, x86, aarch64]: [&'a str; 3]) -> &'a str {
        if self.selected { self.pick(x86, aarch64) } else { generic }
    }

    fn value(&mut self, opcodes: [&str; 3], inputs: &[Operand]) -> Value {
        let result = self.fresh();
        self.emit(self.opcode(opcodes), &[result.into()], inputs);
        result
    }

    fn read(&mut self, register: Register) -> Value {
        self.value(["COPY"; 3], &[register.into()])
    }

    fn constant(&mut self, value: i64) -> Value {
        self.value(["G_CONSTANT", "MOV32ri", "MOVi32imm"], &[value.into()])
    }

    fn finish(&mut self, value: Value) {
        let result = self.result();
        self.emit("COPY", &[result.into()], &[value.into()]);
        let operands = [0.into(), Operand::ImplicitUse(result)];
        self.emit(self.pick("RET", "RET_ReallyLR"), &[], &operands[self.pick(0, 1)..]);
    }

    fn add(&mut self, _: SymbolId) {
        let (a, b) = (self.read(self.argument(0)), self.read(self.argument(1)));
        let sum = self.value(ADD, &[a.into(), b.into()]);
        self.finish(sum);
    }

    fn sum(&mut self, _: SymbolId) {
        let (entry, body, done) = (self.b.current_block(), self.b.new_block(), self.b.new_block());
        let start = self.read(self.argument(0));
        let zero =
            if self.selected && !self.is_x86 { self.read(self.register("wzr")) } else { self.constant(0) };
        let one = (!self.selected).then(|| self.constant(1));
        self.emit(self.opcode(JUMP), &[], &[body.into()]);

        self.b.switch_to(body);
        let (next_total, next_n, phi) = (self.fresh(), self.fresh(), ["G_PHI", "PHI", "PHI"]);
        let n = self.value(phi, &[start.into(), entry.into(), next_n.into(), body.into()]);
        let total = self.value(phi, &[zero.into(), entry.into(), next_total.into(), body.into()]);
        self.emit(self.opcode(ADD), &[next_total.into()], &[total.into(), n.into()]);
        if let Some(one) = one {
            self.emit("G_SUB", &[next_n.into()], &[n.into(), one.into()]);
            let more = self.b.icmp(IntPredicate::Ne, next_n, zero);
            self.emit("G_BRCOND", &[], &[more.into(), body.into()]);
        } else if self.is_x86 {
            self.emit("SUB32ri", &[next_n.into()], &[n.into(), 1.into()]);
            self.emit("JCC_1", &[], &[body.into(), 5.into()]);
        } else {
            self.emit("SUBSWri", &[next_n.into()], &[n.into(), 1.into(), 0.into()]);
            self.emit("Bcc", &[], &[1.into(), body.into()]);
        }
        self.emit(self.opcode(JUMP), &[], &[done.into()]);
        self.b.switch_to(done);
        self.finish(next_total);
    }

    fn call_ext(&mut self, ext: SymbolId) {
        let (x, seven, [first, second]) =
            (self.read(self.argument(0)), self.constant(7), [0, 1].map(|index| self.argument(index)));
        let mask = self.target.register_mask(self.pick("csr_64", "csr_aarch64_aapcs")).unwrap();
        self.emit(
            self.pick("ADJCALLSTACKDOWN64", "ADJCALLSTACKDOWN"),
            &[],
            &[0.into(); 3][..self.pick(3, 2)],
        );
        self.emit("COPY", &[first.into()], &[x.into()]);
        self.emit("COPY", &[second.into()], &[seven.into()]);
        let registers =
            [Operand::ImplicitUse(first), Operand::ImplicitUse(second), Operand::ImplicitDef(self.result())];
        self.emit(
            self.pick("CALL64pcrel32", "BL"),
            &[],
            &[&[ext.into(), mask.into()], &registers[..]].concat(),
        );
        self.emit(self.pick("ADJCALLSTACKUP64", "ADJCALLSTACKUP"), &[], &[0.into(); 2]);
        let returned = self.read(self.result());
        let sum = self.value(ADD, &[returned.into(), x.into()]);
        self.finish(sum);
    }
}

const ADD: [&str; 3] = ["G_ADD", "ADD32rr", "ADDWrr"];
const JUMP: [&str; 3] = ["G_BR", "JMP_1", "B"];

fn declare(module: &mut Module, name: &str, params: usize) -> FunctionId {
    module
        .declare_function(name, Signature::new(vec![Param::I32; params], [Param::I32]), Linkage::External)
        .unwrap()
}

fn route(target: Target, selected: bool, function: &FunctionId) -> Route {
    Route { target, is_x86: target.triple().starts_with("x86"), selected, b: FunctionBuilder::raw(function) }
}

fn built(target: Target, selected: bool) -> Module {
    let mut module = Module::new(target);
    let ext = declare(&mut module, "ext", 2).symbol();
    for (name, params, build) in [
        ("add", 2, Route::add as fn(&mut Route, SymbolId)),
        ("sum", 1, Route::sum),
        ("call_ext", 1, Route::call_ext),
    ] {
        let mut route = route(target, selected, &declare(&mut module, name, params));
        build(&mut route, ext);
        module.define_function(route.b).unwrap();
    }
    module
}

fn entering(selected: bool, level: OptLevel) -> Options {
    let mut options = checked(level);
    *if selected { &mut options.start_after } else { &mut options.start_before } =
        Some(if selected { "finalize-isel" } else { "legalizer" }.into());
    options
}

extern "C" fn ext(a: i32, b: i32) -> i32 {
    a * 10 - b
}

#[test]
#[allow(unsafe_code)]
fn the_api_gives_the_code_of_the_files() {
    for (machine, selected) in ROUTED.iter().flat_map(|machine| [(machine, false), (machine, true)]) {
        let name = format!(
            "{}_{}.mir",
            if selected { "selected" } else { "generic" },
            machine.triple.split('-').next().unwrap()
        );
        let text = std::fs::read_to_string(in_repository("tests/cases/driven").join(&name)).unwrap();
        let modules = [
            Module::parse(&Text::mir(&name, &text).for_target(machine.target())).unwrap(),
            built(machine.target(), selected),
        ];
        for options in [OptLevel::O0, OptLevel::O2].map(|level| entering(selected, level)) {
            let mut compiler = Compiler::new(options.clone()).unwrap();
            let [from_text, from_api] = modules
                .each_ref()
                .map(|module| section(&compiler.compile(module, Format::Object).unwrap(), ".text"));
            assert_eq!(from_text, from_api, "{name}");
            if machine.is_host() {
                let mut jit = Jit::new(options).unwrap();
                jit.define_symbol("ext", ext as *const u8);
                jit.load(&modules[1]).unwrap();
                // SAFETY: each takes at most two integers and returns one.
                let function = |name| unsafe {
                    std::mem::transmute::<*const u8, extern "C" fn(i32, i32) -> i32>(
                        jit.address(name).unwrap(),
                    )
                };
                assert_eq!(
                    [function("add")(2, 40), function("sum")(1000, 0), function("call_ext")(5, 0)],
                    [42, 500500, 48]
                );
            }
        }
    }
}

#[test]
fn mistakes_in_selected_mir_name_the_instruction() {
    let target = AARCH64.target();
    let refusal = |build: &dyn Fn(&mut Route, Value)| {
        let mut module = Module::new(target);
        let mut route = route(target, true, &declare(&mut module, "f", 1));
        let x = route.read(route.argument(0));
        build(&mut route, x);
        route.finish(x);
        module.define_function(route.b).unwrap_err().to_string()
    };
    let count = refusal(&|route, x| _ = route.value(ADD, &[x.into()]));
    assert_eq!(count, "in function 'f': ADDWrr takes 2 input(s), not 1\n  %1:gpr32 = ADDWrr %0");
    let class = refusal(&|route, x| _ = route.value(["ADDXrr"; 3], &[x.into(), x.into()]));
    assert_eq!(
        class,
        "in function 'f': operand 0 must be a register of class gpr64\n  %1:gpr32 = ADDXrr %0, %0"
    );
    let property = refusal(&|route, _| route.b.set_property(Property::NoVRegs, true));
    assert_eq!(
        property,
        "in function 'f': %0 is virtual, but the function has the property noVRegs\n  %0:gpr32 = COPY $w0"
    );
    let foreign = refusal(&|route, _| _ = route.read(X86_64.target().register("eax").unwrap()));
    assert_eq!(foreign, "in function 'f': a name from the tables of x86_64-linux-gnu is used");
    assert_eq!(target.opcode("ADD32rr").unwrap_err().message(), "aarch64-linux-gnu has no opcode 'ADD32rr'");
}

#[test]
fn after_an_instruction_that_cannot_be_selected_the_rest_compiles() {
    for machine in ROUTED {
        let mut options = checked(OptLevel::O2);
        options.start_after = Some("legalizer".into());
        let (mut compiler, mut module) = (Compiler::new(options).unwrap(), Module::new(machine.target()));
        for (name, opcode) in [("good", "G_BSWAP"), ("bad", "G_CTPOP")] {
            let mut route = route(machine.target(), false, &declare(&mut module, name, 1));
            let x = route.read(route.argument(0));
            let result = route.value([opcode; 3], &[x.into()]);
            route.finish(result);
            module.define_function(route.b).unwrap();
        }
        let error = compiler.compile(&module, Format::Object).unwrap_err();
        let place = (error.pass(), error.function(), error.instruction());
        assert_eq!(place, (Some("instruction-select"), Some("bad"), Some("%1:gpr(s32) = G_CTPOP %0")));

        let bad = module.remove_function("bad").unwrap();
        let without = section(&compiler.compile(&module, Format::Object).unwrap(), ".text");
        let mut mended = route(machine.target(), false, &bad);
        mended.add(bad.symbol());
        module.define_function(mended.b).unwrap();
        let with = section(&compiler.compile(&module, Format::Object).unwrap(), ".text");
        assert!(!without.is_empty() && with.len() > without.len() && with.starts_with(&without));
    }
}

#[test]
fn compilers_on_two_threads_do_not_disturb_each_other() {
    let job = |machine: &Machine, start: Option<&str>, stop: &str| {
        let ir = std::fs::read_to_string(LUA.ir(machine, "-O2")).unwrap();
        let mut options = checked(OptLevel::O2);
        (options.start_before, options.stop_after) = (start.map(String::from), Some(stop.into()));
        let mut compiler = Compiler::new(options).unwrap();
        move || compiler.compile_text(&Text::llvm_ir("lua.ll", &ir), Format::Object).unwrap()
    };
    let (mut first, mut second) =
        (job(&X86_64, None, "regalloc"), job(&AARCH64, Some("legalizer"), "instruction-select"));
    let alone = [first(), second()];
    let together =
        [std::thread::spawn(first), std::thread::spawn(second)].map(|thread| thread.join().unwrap());
    assert!(alone == together && alone[0] != alone[1]);
}

#[test]
fn lua_compiles_from_the_mir_of_llc() {
    let (ir, folder) = (LUA.ir(&AARCH64, "-O2"), scratch());
    let [mir, object] = ["lua.mir", "lua.o"].map(|name| folder.path().join(name));
    let output = || run(AARCH64.link(&[&object], &["-pie"]).arg(LUA.workload()));
    run(&mut AARCH64.llc("-O0", &ir, &object));
    let expected = output();
    run(tool("llc-22")
        .args(["-O0", "-relocation-model=pic", "-global-isel", "-stop-after=irtranslator"])
        .arg(&ir)
        .arg("-o")
        .arg(&mir));
    for level in LEVELS {
        run(tool(command_path())
            .args([level, "-start-after=irtranslator", "-verify-machineinstrs", "-filetype=obj"])
            .arg(&mir));
        assert_eq!(output(), expected);
    }
}

#[test]
fn small_programs_compile_from_the_mir_of_llc() {
    let folder = scratch();
    let [ir, mir, object] = ["case.ll", "case.mir", "case.o"].map(|name| folder.path().join(name));
    for source in
        std::fs::read_dir(in_repository("tests/cases/faults")).unwrap().map(|entry| entry.unwrap().path())
    {
        let is_c = source.extension().unwrap() == "c";
        if is_c {
            run(AARCH64.clang("-O2").arg(&source).arg("-o").arg(&ir));
        }
        run(AARCH64
            .llc("-O0", if is_c { &ir } else { &source }, &mir)
            .args(["-global-isel", "-stop-after=irtranslator"]));
        run(AARCH64.mirlin("-O2", &mir, &object).arg("-start-after=irtranslator"));
        run(&mut AARCH64.link(&[&object], &["-pie"]));
    }
}
