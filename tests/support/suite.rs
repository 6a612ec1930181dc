//! Running many small functions at once. They are named `f0`, `f1` and so on, and each takes three 128-bit integers
//! and returns one. A case is a function's number, its inputs and the expected result.

use super::{Machine, attempt, in_repository, scratch};
use mirlin::*;

/// For `programs/suite.c`, since C has no 128-bit integers on a 32-bit target.
const CALL: &str = "---
name: call
signature: '(ptr) -> ()'
body: |
  bb.0:
    %p:_(p0) = G_PARAMS
    %all:_(<4 x s128>) = G_LOAD %p :: (load (<4 x s128>), align 16)
    %index:_(s128), %a:_(s128), %b:_(s128), %c:_(s128) = G_UNMERGE_VALUES %all
    %number:_(sWORD) = G_TRUNC %index
    %bits:_(sWORD) = G_CONSTANT iWORD WORD
    %eight:_(sWORD) = G_CONSTANT iWORD 8
    %size:_(sWORD) = G_UDIV %bits, %eight
    %offset:_(sWORD) = G_MUL %number, %size
    %table:_(p0) = G_GLOBAL_VALUE @functions
    %entry:_(p0) = G_PTR_ADD %table, %offset
    %f:_(p0) = G_LOAD %entry :: (load (p0))
    %r:_(s128) = G_CALL %f, (i128, i128, i128) -> (i128), %a, %b, %c
    G_STORE %r, %p :: (store (s128))
    G_RETURN
";

/// The module that has `count` such functions in `text`.
pub fn module(machine: &Machine, text: &str, count: usize) -> Module {
    let entries: Vec<_> = (0..count).map(|index| format!("ptr @f{index}")).collect();
    let call = CALL.replace("WORD", &machine.target().word().bits().to_string());
    let text = format!("data: [{{ name: functions, contents: '{}' }}]\n{text}{call}", entries.join(", "));
    Module::parse(&Text::mir("suite", &text).for_target(machine.target())).unwrap()
}

/// What a linked object gives for each case. The list is cut short if the program crashes.
pub fn in_object(machine: &Machine, module: &Module, options: &Options, cases: &[[u128; 5]]) -> Vec<u128> {
    let folder = scratch();
    let in_order = |number: u128| if machine.is_big_endian() { number.swap_bytes() } else { number };
    let [object, input] = ["suite.o", "cases"].map(|name| folder.path().join(name));
    std::fs::write(&object, Compiler::new(options.clone()).unwrap().compile(module, Format::Object).unwrap())
        .unwrap();
    std::fs::write(
        &input,
        cases.as_flattened().iter().flat_map(|&number| in_order(number).to_le_bytes()).collect::<Vec<_>>(),
    )
    .unwrap();
    let mut program = machine.link(&[&object, &in_repository("tests/programs/suite.c")], &[]);
    let output = attempt(program.stdin(std::fs::File::open(input).unwrap()));
    output.stdout.as_chunks().0.iter().map(|&bytes| in_order(u128::from_le_bytes(bytes))).collect()
}
