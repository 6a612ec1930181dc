//! Frame layout, prologue and epilogues, and the end of the remaining pseudo-instructions.

use mirlin_mir::analysis::UnitEffects;
use mirlin_mir::op::*;
use mirlin_mir::{
    Buffer, EntityRef, Error, Function, Inst, Operand, PhysReg, Result, StackSlot, Traits, Units,
};
use mirlin_target::{Context, FrameLayout, StackUsage};
use std::hint::cold_path;

/// What the body asks of the frame.
#[derive(Default)]
struct Needs {
    written: Units,
    has_calls: bool,
    call_frame: u64,
    /// Each operand that names a stack object.
    references: Vec<(Inst, usize, StackSlot)>,
    /// The objects in stack maps.
    mapped: Vec<StackSlot>,
    /// Each return and tail call, with the bytes of arguments that it leaves for its callee to pop.
    returns: Vec<(Inst, u64)>,
}

/// Needs a function with no virtual registers. Gives one in which every instruction has an encoding.
pub fn lower_frame(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let abi = cx.target.abi;
    let machine = cx.target.machine;
    machine.prepare(func, cx)?;
    let mut needs = Needs::default();
    for index in 0..func.layout.len() {
        let mut next = func.first(func.layout[index]);
        while let Some(inst) = next {
            next = func.next(inst);
            needs.note(func, inst);
            if func.opcode(inst) == INLINEASM
                && (cx.uses_frame_pointer(func) || abi.keeps_records && !func.frame.is_naked)
            {
                check_frame_pointer(func, inst, abi.frame_pointer)?;
            }
            if func.is(inst, Traits::PSEUDO) {
                lower_pseudo(func, cx, inst, &mut needs).map_err(|error| error.or_at(inst))?;
            }
        }
    }

    if needs.has_calls && abi.keeps_records {
        needs.written |= func.isa.reg(abi.return_address).units;
    }
    let popped = func.signature.as_ref().map_or(0, |signature| abi.popped(signature));
    let arguments = needs.returns.iter().map(|&(_, left)| left).fold(popped, u64::max);
    let mut frame =
        FrameLayout::new(func, abi, needs.written, cx.uses_frame_pointer(func), arguments - popped);
    let depth = place_objects(func, &needs, machine.save_area(&frame), frame.frame_pointer, abi.stack_align)?;
    let usage = StackUsage {
        has_calls: needs.has_calls,
        call_frame: needs.call_frame,
        popped,
        is_dynamic: func.frame.dynamic,
    };
    frame.complete(func, cx, depth, usage)?;
    for object in func.frame.objects.values_mut().filter(|object| object.fixed) {
        object.offset += frame.growth as i64;
    }

    for (inst, index, slot) in needs.references {
        machine
            .resolve_stack(func, inst, index, func.frame.objects[slot].offset, &frame)
            .map_err(|error| error.or_at(inst))?;
    }
    for (inst, left) in needs.returns {
        machine.epilogue(func, func.before(inst), &frame, (arguments - left) as i64);
    }
    machine.prologue(func, func.prologue_position(), &frame);
    machine.finish(func, cx);
    crate::unwinding::sink_past_unwinds(func, machine.jump());
    Ok(())
}

impl Needs {
    #[inline]
    fn note(&mut self, func: &Function, inst: Inst) {
        if func.is(inst, Traits::FIXED) {
            self.written |= func.isa.units(func.desc(inst).implicit_defs);
        }
        let mut left = 0;
        let (operands, defs) = func.list(inst);
        for def in &operands[..defs] {
            if let Operand::Phys(reg) = *def {
                self.written |= func.isa.reg(reg).units;
            }
        }
        for (index, operand) in operands.iter().enumerate() {
            // These are rare, so the test is easier to predict than the choice among them.
            if !matches!(
                operand,
                Operand::ImplicitDef(_) | Operand::Stack(_) | Operand::StackMap(_) | Operand::Pops(_)
            ) {
                continue;
            }
            cold_path();
            match *operand {
                Operand::ImplicitDef(reg) => self.written |= func.isa.reg(reg).units,
                Operand::Stack(slot) => self.references.push((inst, index, slot)),
                Operand::StackMap(slots) => {
                    self.mapped.extend(func.words(slots).iter().map(|&slot| StackSlot::new(slot as usize)))
                }
                Operand::Pops(bytes) => left = bytes.into(),
                _ => {}
            }
        }
        if func.is(inst, Traits::RETURN) {
            self.returns.push((inst, left));
        } else {
            // Inline assembly may hold a call.
            self.has_calls |= func.is(inst, Traits::CALL) || func.opcode(inst) == INLINEASM;
        }
    }
}

fn lower_pseudo(func: &mut Function, cx: &Context<'_>, inst: Inst, needs: &mut Needs) -> Result<()> {
    let abi = cx.target.abi;
    let machine = cx.target.machine;
    let opcode = func.opcode(inst);
    match (opcode, func.operands(inst)) {
        (COPY, &[Operand::Phys(to), Operand::Phys(from), ..]) if to != from => {
            return machine.lower_copy(func, inst, to, from);
        }
        (COPY | IMPLICIT_DEF | KEEP_ALIVE, _) => {}
        _ if opcode == abi.call_frame_setup || opcode == abi.call_frame_destroy => {
            let size = (func.imm(inst, 0) as u64).next_multiple_of(abi.stack_align);
            let popped = if opcode == abi.call_frame_destroy { func.imm(inst, 1) } else { 0 };
            needs.call_frame = needs.call_frame.max(size);
            if func.frame.dynamic {
                let amount =
                    if opcode == abi.call_frame_setup { -(size as i64) } else { size as i64 - popped };
                machine.adjust_stack(func, func.before(inst), amount);
            } else if popped != 0 {
                return Err(Error::new(
                    "a callee can pop its arguments only in a frame with 'hasOpaqueSPAdjustment'",
                ));
            }
        }
        _ => {
            if !machine.expand(func, inst) {
                return Err(Error::new("this pseudo-instruction cannot remain after register allocation"));
            }
        }
    }
    func.hand_facts_up(inst);
    func.erase(inst);
    Ok(())
}

/// Places the objects that are used below `depth`, and returns the new depth. The small and busy ones go
/// nearest the register that addresses them, where displacements are short. But a guard comes first and then the
/// buffers, so that an overflow reaches it before anything else that matters. What the runtime of funclets knows of is near the top too.
fn place_objects(
    func: &mut Function,
    needs: &Needs,
    mut depth: u64,
    from_top: bool,
    stack_align: u64,
) -> Result<u64> {
    let objects = &mut func.frame.objects;
    let mut uses = vec![0u64; objects.len()];
    for &(_, _, slot) in needs.references.iter() {
        uses[slot.index()] += 1;
    }
    for slot in needs.mapped.iter() {
        uses[slot.index()] = uses[slot.index()].max(1);
    }
    let mut order: Vec<StackSlot> =
        objects.keys().filter(|&slot| uses[slot.index()] > 0 && !objects[slot].fixed).collect();
    let bytes_per_use = |slot: StackSlot| objects[slot].size * 64 / uses[slot.index()];
    order.sort_by_cached_key(|&slot| if from_top { bytes_per_use(slot) } else { !bytes_per_use(slot) });
    if let Some(funclets) = &func.frame.funclets {
        let known: rustc_hash::FxHashSet<_> = funclets.objects().collect();
        order.sort_by_key(|slot| (*slot != funclets.link, !known.contains(slot)));
    }
    if objects.values().any(|object| object.buffer == Buffer::Guard) {
        order.sort_by_key(|&slot| std::cmp::Reverse(objects[slot].buffer));
    }
    for slot in order {
        let object = &mut objects[slot];
        if object.align > stack_align {
            return Err(Error::new(format!(
                "{slot} needs more alignment than the stack has, which only the legalizer can give"
            )));
        }
        depth = (depth + object.size).next_multiple_of(object.align);
        object.offset = -(depth as i64);
    }
    Ok(depth)
}

fn check_frame_pointer(func: &Function, assembly: Inst, frame_pointer: PhysReg) -> Result<()> {
    let effects = UnitEffects::of(func, assembly);
    let frame_pointer = func.isa.reg(frame_pointer);
    if (effects.reads | effects.writes) & frame_pointer.units != 0 {
        let message =
            format!("inline assembly takes '{}', which is this function's frame pointer", frame_pointer.name);
        return Err(Error::at(assembly, message));
    }
    Ok(())
}
