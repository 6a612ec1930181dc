//! Until the frame is finished, the code between a call and its `UNWIND` is taken to run on both paths. It holds the
//! allocator's moves, and what restores the stack pointer. The unwinder would skip it, so each path gets a copy.

use mirlin_mir::{Function, Opcode, Position, edit};

pub(crate) fn sink_past_unwinds(func: &mut Function, jump: Opcode) {
    let unwinds: Vec<_> = func.layout.iter().filter_map(|&block| func.unwind_of(block)).collect();
    if unwinds.is_empty() {
        return;
    }
    edit::make_jumps_explicit(func, jump);
    let mut returned = Vec::new();
    for unwind in unwinds {
        let call = func.unwinding_call(unwind).expect("the verifier checks that UNWIND follows a call");
        let Some(first) = func.next(call).filter(|&first| first != unwind) else { continue };
        let block = func.block_of(call);
        let rest = edit::split_before(func, first);
        let stub = func.new_block();
        for inst in func.insts(rest).take_while(|&inst| inst != unwind).collect::<Vec<_>>() {
            let copy = func.duplicate(inst, Position::end_of(stub));
            for debug in func.debug.iter_mut() {
                debug.facts[copy] = debug.facts[inst].clone();
            }
        }
        let pad = std::mem::replace(&mut func.operands_mut(unwind)[0], stub.into());
        func.insert(Position { loc: func.loc(unwind), ..Position::end_of(stub) }, jump, &[pad]);
        func.move_to(unwind, Position::end_of(block));
        func.layout.push(stub);
        returned.push((block, rest));
    }
    edit::place_after(func, returned);
}
