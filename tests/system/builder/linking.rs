//! What the builder says of data and symbols, as a linked program and its object show it.

use super::*;
use object::{Object, ObjectComdat, ObjectSection, ObjectSymbol};

/// `pick(i)` goes through a table of block addresses, and `hop(i)` through one of distances between blocks.
fn define_dispatch(module: &mut Module) -> Result<()> {
    let target = module.target();
    for name in ["pick", "hop", "choose"] {
        let labels = [module.declare_label()?, module.declare_label()?, module.declare_label()?];
        let entry = |data: Data, &label: &SymbolId| match name {
            "hop" => data.difference(Type::S32, label, labels[0], 0),
            _ => data.address(label, 0),
        };
        let table = module.anonymous_data(labels.iter().fold(Data::constant(8), entry))?;
        let id = declare(module, name, &[Param::I32], &[Param::I32]);
        define(module, &id, |b| {
            let arms = labels.map(|_| b.new_block());
            let index = b.param(0);
            let wide = b.resize_unsigned(target.word(), index);
            let offset = b.mul_imm(wide, if name == "hop" { 4 } else { target.pointer().bytes().into() });
            let start = b.address_of(table);
            let place = b.ptr_add(start, offset);
            if name == "choose" {
                b.jump_by_index(index, &arms);
            } else if name == "pick" {
                let address = b.load(target.pointer(), place, Access::natural());
                b.jump_indirect(address, &arms);
            } else {
                let distance = b.load(Type::S32, place, Access::natural());
                let distance = b.resize_signed(target.word(), distance);
                let first = b.address_of(labels[0]);
                let address = b.ptr_add(first, distance);
                b.jump_indirect(address, &arms);
            }
            for ((arm, label), number) in arms.into_iter().zip(labels).zip([11, 22, 33]) {
                b.label_block(arm, label);
                b.switch_to(arm);
                let number = b.int(Type::S32, number);
                b.ret(&[number]);
            }
        });
    }
    Ok(())
}

fn library(target: Target) -> Result<Module> {
    let mut module = Module::new(target);
    define_dispatch(&mut module)?;
    let hello = module.string("hello")?;
    let record = module.declare_data("record", Linkage::External)?;
    module.set_alignment(record, 256)?;
    module.define_data(record, Data::constant(8).f64(2.5).int(Type::S16, -2).zeros(2).relative(hello, 1))?;
    module.define_alias("small", Linkage::External, record, 8)?;
    module.set_section(record, "records")?;

    let pick = module.find_function("pick").unwrap();
    module.define_alias("same", Linkage::External, pick.symbol(), 0)?;
    let same = module.find_function("same").unwrap();
    let shared = module.declare_function("shared", same.signature().clone(), Linkage::Weak)?;
    module.set_comdat(shared.symbol(), "shared")?;
    module.set_visibility(shared.symbol(), Visibility::Hidden)?;
    define(&mut module, &shared, |b| {
        let index = b.param(0);
        let result = b.call(&same, &[index]);
        b.allow_tail_call();
        b.ret(&result);
    });
    for (name, is_used) in [("kept", true), ("dropped", false)] {
        let id = module.declare_function(name, Signature::default(), Linkage::Internal)?;
        define(&mut module, &id, |b| b.ret(&[]));
        if is_used {
            module.mark_used(id.symbol())?;
        }
    }
    Ok(module)
}

const MAIN: &str = r#"#include <stdint.h>
#include <stdio.h>
int pick(int), hop(int), choose(int), same(int), shared(int);
extern const struct { double real; short small; int distance; } record;
extern const short small;
int main(void) {
  const char *text = (const char *)&record.distance + record.distance;
  printf("%d %d %d %d %d %g %d %s %d\n", pick(1), hop(2), choose(0), same(2), shared(1), record.real, small, text,
         (int)((uintptr_t)&record % 256));
}"#;

#[test]
fn c_sees_the_labels_aliases_and_data() {
    let folder = scratch();
    let [main, path] = ["main.c", "library.o"].map(|name| folder.path().join(name));
    std::fs::write(&main, MAIN).unwrap();
    for machine in MACHINES {
        for level in OPT_LEVELS {
            let bytes = Compiler::new(checked(level))
                .unwrap()
                .compile(&library(machine.target()).unwrap(), Format::Object)
                .unwrap();
            std::fs::write(&path, &bytes).unwrap();
            assert_eq!(
                run(&mut machine.link(&[&path, &main], &[])),
                "22 33 11 33 22 2.5 -2 ello 0\n",
                "{} {level:?}",
                machine.triple
            );

            let file = object::File::parse(&bytes[..]).unwrap();
            assert_eq!(file.section_by_name("records").unwrap().size(), 16);
            assert_eq!(file.comdats().map(|group| group.name().unwrap()).collect::<Vec<_>>(), ["shared"]);
            assert_eq!(file.symbol_by_name("shared").unwrap().scope(), object::SymbolScope::Linkage);
            assert!(file.symbol_by_name("kept").is_some());
            assert_eq!(file.symbol_by_name("dropped").is_none(), level == OptLevel::O3);
        }
    }
}

#[test]
fn so_does_the_jit() {
    for (level, lazy) in OPT_LEVELS.into_iter().zip([false, true, false]) {
        let mut jit = Jit::new(checked(level)).unwrap();
        jit.set_lazy(lazy);
        jit.load(&library(Target::host().unwrap()).unwrap()).unwrap();
        for name in ["pick", "hop", "choose", "same", "shared"] {
            let f: extern "C" fn(i32) -> i32 = unsafe { std::mem::transmute(jit.address(name).unwrap()) };
            assert_eq!([0, 1, 2].map(|index| f(index)), [11, 22, 33], "{name}");
        }
        unsafe {
            let field = jit.address("record").unwrap().add(12);
            let text = field.offset(field.cast::<i32>().read() as isize);
            assert_eq!(std::ffi::CStr::from_ptr(text.cast()), c"ello");
        }
    }
}

#[test]
fn a_label_belongs_to_one_block() {
    let mut module = host_module();
    let label = module.declare_label().unwrap();
    let data = module.declare_data("data", Linkage::External).unwrap();
    let mut attempt = |name: &str, label: SymbolId, count: usize| {
        let mut b = FunctionBuilder::new(&declare(&mut module, name, &[], &[]));
        for _ in 0..count {
            let next = b.new_block();
            b.label_block(next, label);
            b.jump(next);
            b.switch_to(next);
        }
        b.ret(&[]);
        module.define_function(b).map_err(|error| error.message().to_owned())
    };
    let refusal =
        |block: &str| Err(format!("the label of {block} is not a label, or is that of another block"));
    assert_eq!(attempt("f", label, 2), refusal("%bb.2"));
    assert_eq!(attempt("f", data, 1), refusal("%bb.1"));
    assert_eq!(attempt("f", label, 1), Ok(()));
    assert_eq!(attempt("g", label, 1), refusal("%bb.1"));
}
