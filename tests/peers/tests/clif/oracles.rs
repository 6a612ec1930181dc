//! Running test functions: as objects from mirlin and from Cranelift, and in each one's interpreter.

use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::ControlFlow;
use cranelift_module::Module as _;
use cranelift_object::{ObjectBuilder, ObjectModule};
use mirlin::cranelift_codegen::data_value::DataValue;
use mirlin::cranelift_codegen::ir::{ExternalName, Function, GlobalValueData, UserExternalName};
use mirlin::cranelift_codegen::settings::{self, Configurable};
use mirlin::cranelift_codegen::{Context, isa};
use mirlin::{Compiler, Format, Module, OptLevel};
use support::{Machine, X86_64, checked, in_repository, run, scratch};

/// A result, or `None` for a trap.
pub type Outcome = Option<u64>;

/// The functions to call, and the arguments to call each with.
pub struct Calls {
    pub names: Vec<String>,
    pub inputs: Vec<[u64; 3]>,
}

pub fn name(func: &Function) -> String {
    func.name.to_string()[1..].to_owned()
}

impl Calls {
    pub fn each(&self) -> impl Iterator<Item = (&str, [u64; 3])> {
        self.names.iter().flat_map(|name| self.inputs.iter().map(move |&input| (name.as_str(), input)))
    }

    #[track_caller]
    pub fn compare(&self, found: &[Outcome], expected: &[Outcome], what: &str) {
        assert_eq!([found.len(), expected.len()], [self.each().count(); 2], "{what}");
        for ((name, input), (found, expected)) in self.each().zip(found.iter().zip(expected)) {
            assert!(found == expected, "{what}: {name}{input:x?} gives {found:x?}, not {expected:x?}");
        }
    }

    /// Links an object with the driver, for which `signals` are traps.
    pub fn in_object(&self, machine: &Machine, object: &[u8], signals: &str) -> Vec<Outcome> {
        let folder = scratch();
        let [object_file, table] = ["code.o", "table.c"].map(|name| folder.path().join(name));
        let declarations: String = self.names.iter().map(|name| format!("long long {name}();\n")).collect();
        std::fs::write(
            &table,
            format!("{declarations}void *const functions[] = {{{}, 0}};\n", self.names.join(", ")),
        )
        .unwrap();
        std::fs::write(&object_file, object).unwrap();
        let inputs: String =
            self.inputs.iter().map(|[a, b, c]| format!("{{{a}ull,{b}ull,{c}ull}},")).collect();
        let flags = [&format!("-DINPUTS={inputs}"), &format!("-DSIGNALS={signals}"), "-Wl,-z,noexecstack"];
        let printed = run(&mut machine
            .link(&[&object_file, &table, &in_repository("tests/peers/tests/clif/driver.c")], &flags));
        printed.lines().map(|line| (line != "trap").then(|| u64::from_str_radix(line, 16).unwrap())).collect()
    }

    pub fn in_mirlin(&self, machine: &Machine, level: OptLevel, module: &Module) -> Vec<Outcome> {
        let object = Compiler::new(checked(level)).unwrap().compile(module, Format::Object).unwrap();
        self.in_object(machine, &object, "SIGILL,SIGTRAP")
    }

    /// This also shows that the translation relies on nothing that generic MIR leaves undefined.
    pub fn in_mirlin_interpreter(&self, module: &Module) -> Vec<Outcome> {
        let call = |(name, input): (&str, [u64; 3])| match mirlin::Interpreter::new(module)
            .unwrap()
            .call(name, &input.map(u128::from))
        {
            Ok(results) => Some(results[0].unwrap_or_else(|| panic!("{name}{input:x?} is poison")) as u64),
            Err(error) if error.message() == "trap" => None,
            Err(error) => panic!("{error}"),
        };
        self.each().map(call).collect()
    }

    pub fn in_cranelift_interpreter(&self, functions: &[Function]) -> Vec<Outcome> {
        let mut store = FunctionStore::default();
        functions.iter().for_each(|func| store.add(func.name.to_string(), func));
        let call = |(name, input): (&str, [u64; 3])| {
            let mut interpreter =
                Interpreter::new(InterpreterState::default().with_function_store(store.clone()));
            match interpreter
                .call_by_name(&format!("%{name}"), &input.map(|bits| DataValue::I64(bits as i64)))
            {
                Ok(ControlFlow::Return(results)) if let [DataValue::I64(bits)] = results[..] => {
                    Some(bits as u64)
                }
                Ok(ControlFlow::Trap(_)) => None,
                other => panic!("{name}: {other:?}"),
            }
        };
        self.each().map(call).collect()
    }

    pub fn in_cranelift(&self, functions: &[Function]) -> Vec<Outcome> {
        self.in_object(&X86_64, &cranelift_object(functions), "SIGILL,SIGFPE")
    }
}

/// What Cranelift's own compiler makes of the functions, for x86-64 with SSE4.2.
pub fn cranelift_object(functions: &[Function]) -> Vec<u8> {
    use cranelift_module::Linkage::{Export, Import};
    let mut flags = settings::builder();
    for name in
        ["is_pic", "preserve_frame_pointers", "enable_llvm_abi_extensions", "enable_multi_ret_implicit_sret"]
    {
        flags.enable(name).unwrap();
    }
    // mirlin has run Cranelift's verifier on the same functions.
    flags.set("enable_verifier", "false").unwrap();
    flags.set("tls_model", "elf_gd").unwrap();
    let mut isa = isa::lookup_by_name("x86_64-unknown-linux-gnu").unwrap();
    isa.enable("sse42").unwrap();
    let isa = isa.finish(settings::Flags::new(flags)).unwrap();
    let mut module = ObjectModule::new(
        ObjectBuilder::new(isa, "test", cranelift_module::default_libcall_names()).unwrap(),
    );
    for func in functions {
        // `cranelift-module` numbers its functions in namespace 0, and its data in namespace 1.
        let (mut func, text) =
            (func.clone(), |name: &ExternalName| name.display(None).to_string()[1..].to_owned());
        for (id, callee) in &func.dfg.ext_funcs.clone() {
            let declared =
                module.declare_function(&text(&callee.name), Import, &func.dfg.signatures[callee.signature]);
            let user =
                func.declare_imported_user_function(UserExternalName::new(0, declared.unwrap().as_u32()));
            func.dfg.ext_funcs[id].name = ExternalName::User(user);
        }
        for value in func.stencil.global_values.values_mut() {
            let GlobalValueData::Symbol { name, tls, .. } = value else { unreachable!() };
            let declared = module.declare_data(&text(name), Import, true, *tls).unwrap();
            *name = ExternalName::User(
                func.params.ensure_user_func_name(UserExternalName::new(1, declared.as_u32())),
            );
        }
        let id = module.declare_function(&name(&func), Export, &func.signature).unwrap();
        module.define_function(id, &mut Context::for_function(func)).unwrap();
    }
    module.finish().emit().unwrap()
}
