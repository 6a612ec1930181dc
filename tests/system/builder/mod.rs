//! The builder can say all that text can, and its methods mean what their docs say.

mod everything;
mod linking;
mod lookups;
mod meanings;

use mirlin::*;
use support::*;

fn declare(module: &mut Module, name: &str, params: &[Param], results: &[Param]) -> FunctionId {
    module
        .declare_function(name, Signature::new(params.to_vec(), results.to_vec()), Linkage::External)
        .unwrap()
}

fn define(module: &mut Module, id: &FunctionId, body: impl FnOnce(&mut FunctionBuilder)) {
    let mut b = FunctionBuilder::new(id);
    body(&mut b);
    module.define_function(b).unwrap();
}

fn host_module() -> Module {
    Module::new(Target::host().unwrap())
}

fn parse(text: &str) -> Result<Module> {
    Module::parse(&Text::detect("in", text))
}
