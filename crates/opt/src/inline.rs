//! Replacing a call by the callee's body, which is already optimised.

use crate::code::{cost, graph, map_of, marked_object};
use crate::copy::{Copier, assignment, set_assignment};
use crate::program::{Program, direct_callee};
use crate::records;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::cold_blocks;
use mirlin_mir::debug::Key;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Buffer, Emit, EntityRef, Frame, Function, Inlining, Inst, InstFlags, Node, Operand, Param,
    Position, Protector, Reg, Result, SourceLoc, StackSlot, Symbol, debug, edit, operands,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most that a callee may cost beyond the call: anywhere but in cold code, with a hint, and for its only caller.
const SMALL: u32 = 24;
const HINTED: u32 = 60;
const ONLY_CALLER: u32 = 1000;
/// More is allowed in a loop, and for each argument that is a constant or a stack object, which may fold away.
const IN_LOOP: u32 = 30;
const FOR_KNOWN_ARGUMENT: u32 = 8;
/// The most that a caller grows to, but for callees that must be inlined or are no larger than the call.
const MAX_CALLER: u32 = 10_000;
/// The longest chain of only callers that is collapsed. It bounds how often an instruction is copied.
const MAX_DEPTH: u32 = 6;
/// The most stack that a callee may bring along, and that inlining may add to a frame, in bytes.
const MAX_CALLEE_FRAME: u64 = 1024;
const MAX_ADDED_FRAME: u64 = 4096;
/// The size below which C compilers call an array small, unless told otherwise.
const SMALL_ARRAY: u32 = 8;

/// What decides whether a function is worth inlining.
#[derive(Clone, Copy)]
pub(crate) struct Callee {
    cost: u32,
    length: usize,
    frame: u64,
    depth: u32,
    handles_exceptions: bool,
}

impl Callee {
    /// `None` if the function needs a frame of its own.
    pub fn of(func: &Function, depth: u32) -> Option<Callee> {
        let signature = func.signature.as_ref()?;
        let copies = signature.params.iter().chain(&signature.results).filter_map(|param| param.copied());
        let frame = func
            .frame
            .objects
            .values()
            .map(|object| object.size)
            .chain(copies.map(|copy| copy.0.into()))
            .sum();
        let mut callee = Callee { cost: 0, length: 0, frame, depth, handles_exceptions: false };
        for inst in func.all_insts().filter(|&inst| !func.is_record(inst)) {
            match func.opcode(inst) {
                G_DYN_STACKALLOC | G_STACKSAVE | G_STACKRESTORE | G_FRAME_ADDRESS | G_RETURN_ADDRESS => {
                    return None;
                }
                G_SETJMP | G_LONGJMP | G_BRINDIRECT => return None,
                G_CALL if func.flags(inst).contains(InstFlags::MUST_TAIL) => return None,
                opcode => callee.handles_exceptions |= matches!(opcode, UNWIND | G_RESUME),
            }
            callee.cost += cost(func, inst);
            callee.length += 1;
        }
        let has_labels = func.blocks.values().any(|block| block.label.is_some());
        (signature.fixed_params.is_none() && !func.frame.exposes_returns_twice && !has_labels)
            .then_some(callee)
    }
}

/// The personality function of a function's handlers, and the type that each selector stands for.
#[derive(Clone, Default)]
struct Handlers {
    personality: Option<Symbol>,
    types: FxHashMap<u16, Option<Symbol>>,
}

impl Handlers {
    /// Takes in those of `func`, if they agree. Selectors are plain constants in its code, so they cannot be renumbered.
    fn admit(&mut self, func: &Function) -> bool {
        let handlers: Vec<_> = func
            .layout
            .iter()
            .filter_map(|&block| func.unwind_of(block))
            .map(|unwind| func.handler(unwind))
            .collect();
        let types = || handlers.iter().flat_map(|handler| &handler.clauses).flat_map(|clause| clause.types());
        let personality = handlers.first().map(|handler| handler.personality);
        let agrees = self.personality.zip(personality).is_none_or(|(own, other)| own == other)
            && types().all(|ty| self.types.get(&ty.selector).is_none_or(|&known| known == ty.symbol));
        if agrees {
            self.personality = self.personality.or(personality);
            self.types.extend(types().map(|ty| (ty.selector, ty.symbol)));
        }
        agrees
    }
}

/// The `UNWIND` that takes the exceptions of a call.
fn unwind_after(func: &Function, call: Inst) -> Option<Inst> {
    let mut rest = std::iter::successors(func.next(call), |&inst| func.next(inst));
    rest.find(|&inst| !func.is_record(inst)).filter(|&next| func.opcode(next) == UNWIND)
}

fn is_compatible(func: &Function, call: Inst, body: &Function) -> bool {
    let (used, Some(own)) = (func.call(call).1, &body.signature) else { return false };
    let are_alike = |a: &[Param], b: &[Param]| {
        let kind = |param: &Param| (param.ty, param.float, param.copied());
        a.iter().map(kind).eq(b.iter().map(kind))
    };
    // An aggregate result is copied after the inlined body, which would part a tail call in that from the return.
    let would_lose_jump = used.is_tail()
        && func.flags(call).contains(InstFlags::TAIL)
        && used.results.iter().any(|result| result.copied().is_some());
    are_alike(&used.params, &own.params)
        && are_alike(&used.results, &own.results)
        && !func.flags(call).contains(InstFlags::MUST_TAIL)
        && !would_lose_jump
        && can_share_frame(&func.frame, &body.frame)
        // The callee would lose the instructions that it was written for.
        && func.frame.features.added.contains(body.frame.features.added)
        && func.frame.features.added.restrictions() == body.frame.features.added.restrictions()
        && (func.frame.features == body.frame.features || !passes_long_vectors(body))
}

/// Features decide where such a vector travels.
fn passes_long_vectors(func: &Function) -> bool {
    let mut params =
        func.signatures.values().flat_map(|signature| signature.params.iter().chain(&signature.results));
    params.any(|param| param.ty.is_vector() && param.ty.bits() > 128)
}

/// Whether the caller's frame gives a runtime all that the callee's would.
fn can_share_frame(caller: &Frame, callee: &Frame) -> bool {
    let code = |frame: &Frame| frame.stack_limit.as_ref().map(|limit| limit.code);
    (caller.reserves_context, caller.stack_maps) == (callee.reserves_context, callee.stack_maps)
        && !callee.is_naked
        && (code(callee).is_none() || code(caller) == code(callee))
}

/// Gives the caller's frame what the callee's code needs of it.
fn merge_frames(caller: &mut Frame, callee: &Function) {
    caller.keeps_frame_pointer |= callee.frame.keeps_frame_pointer;
    caller.no_implicit_floats |= callee.frame.no_implicit_floats;
    caller.no_jump_tables |= callee.frame.no_jump_tables;
    caller.saves_all_registers |= callee.frame.saves_all_registers;
    caller.no_unwind_table &= callee.layout.iter().all(|&block| callee.unwind_of(block).is_none());
    // As in LLVM, a function with no protector gets none: it may be the one that sets the guard.
    if caller.protector != Protector::None {
        caller.protector = caller.protector.max(callee.frame.protector);
    }
}

fn choose(func: &mut Function, program: &mut Program) -> Vec<(Inst, Symbol)> {
    let cfg = graph(func);
    let direct = |inst: Inst| Some((inst, direct_callee(func, inst)?));
    let mut calls: Vec<_> =
        cfg.order().iter().flat_map(|&block| func.insts(block)).filter_map(direct).collect();
    calls.retain(|&(call, symbol)| {
        let obstacle = program.callee(symbol).is_none().then(|| program.why_not_callee(symbol));
        program.allows(func, call, symbol, obstacle)
    });
    if calls.is_empty() {
        return calls;
    }
    let loops = cfg.loops();
    let mut handlers = Handlers::default();
    let cold = cold_blocks(func, &cfg, loops);
    let mut size = func.all_insts().map(|inst| cost(func, inst)).sum::<u32>();
    let mut frame = 0;
    handlers.admit(func);
    calls.retain(|&(call, symbol)| {
        let Some((body, callee)) =
            program.callee(symbol).filter(|callee| is_compatible(func, call, callee.0))
        else {
            return program.allows(
                func,
                call,
                symbol,
                Some("its signature, frame or features do not suit the caller"),
            );
        };
        let block = func.block_of(call);
        let hint = program.symbols()[symbol].inlining;
        let growth = callee.cost.saturating_sub(cost(func, call));
        let is_known = |&arg: &Reg| {
            func.def(arg)
                .is_some_and(|def| matches!(func.opcode(def), G_CONSTANT | G_GLOBAL_VALUE | G_FRAME_INDEX))
        };
        let allowed = (if hint == Inlining::Hint { HINTED } else { SMALL })
            + IN_LOOP * loops.depth(block).min(1)
            + FOR_KNOWN_ARGUMENT * crate::code::uses(func, call).filter(is_known).count().min(4) as u32;
        let is_small = growth <= allowed && !cold[block];
        let is_only = program.has_one_caller(symbol) && growth <= ONLY_CALLER && callee.depth < MAX_DEPTH;
        let fits = size + growth <= MAX_CALLER
            && callee.frame <= MAX_CALLEE_FRAME
            && frame + callee.frame <= MAX_ADDED_FRAME;
        let is_free = hint == Inlining::Always || growth == 0 && callee.frame == 0;
        let obstacle = if !is_free && cold[block] {
            Some("the call rarely runs")
        } else if !is_free && !is_small && !is_only {
            Some("it is too large")
        } else if !is_free && !fits {
            Some("the caller or its frame would grow too large")
        } else if callee.handles_exceptions && (unwind_after(func, call).is_some() || !handlers.admit(body)) {
            // A resumed exception has no selector, so a handler cannot be put within another.
            Some("its exception handlers do not go with the caller's")
        } else if !program.spend(callee.length) {
            Some("the module has grown all that it may")
        } else {
            None
        };
        if !program.allows(func, call, symbol, obstacle) {
            return false;
        }
        size = size.saturating_add(growth);
        frame += callee.frame;
        program.depth = program.depth.max(callee.depth + u32::from(!is_small));
        true
    });
    calls
}

pub fn inline_calls(func: &mut Function, program: &mut Program) -> Result<bool> {
    let calls = choose(func, program);
    if calls.is_empty() {
        return Ok(false);
    }
    let mut inliner =
        Inliner { next_id: records::free_id(func), func, origins: SecondaryMap::new(), added: Vec::new() };
    // From the last, so that splitting a block moves each instruction once.
    for &(call, symbol) in calls.iter().rev() {
        program.with_body(symbol, |body, program| inliner.inline(call, body, program))?;
    }
    let Inliner { origins, mut added, .. } = inliner;
    added.reverse();
    edit::place_after(func, added.concat());
    let cfg = func.cfg();
    edit::repair_phis(func, &cfg, |block| origins[block].unwrap_or(block));
    edit::remove_unreachable(func);
    Ok(true)
}

struct Inliner<'a> {
    func: &'a mut Function,
    /// The block that each new one is a piece of, as PHIs list it.
    origins: SecondaryMap<Block, Option<Block>>,
    /// For each call, its new blocks after the one that it was in.
    added: Vec<Vec<(Block, Block)>>,
    next_id: u32,
}

impl Inliner<'_> {
    fn inline(&mut self, call: Inst, body: &Function, program: &mut Program) -> Result<()> {
        let func = &mut *self.func;
        let site = func.before(call);
        let unwind = unwind_after(func, call);
        let signature = func.call(call).1.clone();
        let handler = unwind.map(|unwind| func.operands(unwind).to_vec());
        let map = map_of(func, call);
        let references = map.map_or(Vec::new(), |map| func.operands(map).to_vec());
        for inst in unwind.into_iter().chain(map) {
            func.erase(inst);
        }
        let rest = edit::split_before(func, call);
        let mut copier = Copier::new(body, func);
        let mut scopes = Scopes::new(func, body, site.loc, program)?;
        let mut blocks = Vec::new();
        let mut returns = Vec::new();
        let mut ids = FxHashMap::default();
        let mut renumber = |id: u32| match id {
            u32::MAX => id,
            _ => *ids.entry(id).or_insert_with(|| {
                self.next_id = self.next_id.saturating_add(1);
                self.next_id - 1
            }),
        };
        merge_frames(&mut func.frame, body);
        // Unless the inlined call was a tail call too, those within it may now be handed the caller's frame.
        let kept_flags =
            if handler.is_none() { func.flags(call) & InstFlags::TAIL } else { InstFlags::empty() };
        let first_slot = func.frame.objects.len();
        let mut marked = FxHashSet::default();
        let way_in =
            func.insert(Position { before: None, ..site }, G_BR, operands![copier.block(body.layout[0])]);
        for &block in &body.layout {
            let mut end = Position::end_of(copier.block(block));
            blocks.push(end.block);
            for inst in body
                .insts(block)
                .filter(|&inst| scopes.keeps_records() || !body.is_record(inst))
                .collect::<Vec<_>>()
            {
                end.loc = scopes.locate(body.loc(inst), program)?;
                match body.opcode(inst) {
                    G_PARAMS => {
                        for (index, param) in signature.params.iter().enumerate() {
                            let value =
                                own_copy(func, end, func.reg(call, func.num_defs(call) + 2 + index), param);
                            let own = copier.operand(body.operand(inst, index), func);
                            func.insert(end, COPY, &[own, value.into()]);
                        }
                    }
                    G_RETURN => {
                        let values: Vec<_> =
                            body.operands(inst).iter().map(|&value| copier.operand(value, func)).collect();
                        returns.push((values, end.block));
                        func.insert(end, G_BR, operands![rest]);
                    }
                    opcode => {
                        let copy = copier.copy(inst, func, end);
                        set_assignment(func, copy, assignment(body, inst).map(&mut renumber));
                        if opcode == DBG_ASSIGN {
                            func.operands_mut(copy)[3] = i64::from(renumber(body.imm(inst, 3) as u32)).into();
                        }
                        marked.extend(marked_object(func, copy).map(|slot| (opcode, slot)));
                        if opcode != G_CALL {
                            continue;
                        }
                        func.set_flags(copy, body.flags(inst) & kept_flags);
                        add_to_map(func, copy, &references);
                        if let Some(handler) = &handler {
                            let next = func.new_block();
                            func.insert(end, UNWIND, handler);
                            func.insert(end, G_BR, operands![next]);
                            self.origins[end.block] = Some(site.block);
                            self.origins[next] = Some(copier.block(block));
                            end.block = next;
                            blocks.push(next);
                        }
                    }
                }
            }
        }

        let slots = first_slot..func.frame.objects.len();
        let at = func.before(call);
        let merged: Vec<_> = (signature.results.iter().enumerate())
            .map(|(index, result)| {
                let inputs: Vec<_> =
                    returns.iter().flat_map(|(values, from)| [values[index], (*from).into()]).collect();
                func.insert_value(at, G_PHI, result.ty, &inputs).1
            })
            .collect();
        for (index, (value, result)) in merged.into_iter().zip(&signature.results).enumerate() {
            let value = own_copy(func, at, value, result);
            func.insert(at, COPY, operands![func.reg(call, index), value]);
        }
        // The callee's objects live only while it runs, so those of other calls can have the same memory.
        let pad = handler.and_then(|handler| handler[0].block()).map(|pad| func.start_of(pad));
        for slot in slots.map(StackSlot::new) {
            if let Some(pad) = pad {
                func.insert(pad, LIFETIME_END, operands![slot]);
            }
            for (marker, at) in [(LIFETIME_START, func.before(way_in)), (LIFETIME_END, at)] {
                if !marked.contains(&(marker, slot)) {
                    func.insert(at, marker, operands![slot]);
                }
            }
        }
        func.erase(call);
        self.origins[rest] = Some(site.block);
        self.added.push(blocks.into_iter().chain([rest]).map(|block| (site.block, block)).collect());
        Ok(())
    }
}

/// What was live across the inlined call is live across each call within it.
fn add_to_map(func: &mut Function, call: Inst, references: &[Operand]) {
    match map_of(func, call) {
        _ if references.is_empty() => {}
        Some(map) => func.replace(map, STACK_MAP, &[func.operands(map), references].concat()),
        None => _ = func.insert(func.before(call), STACK_MAP, references),
    }
}

/// `value`, or if `param` passes what it points to, a pointer to a copy of that.
fn own_copy(func: &mut Function, at: Position, value: Reg, param: &Param) -> Reg {
    let Some((size, align)) = param.copied() else { return value };
    let slot = func.frame.allocate(size.max(1).into(), align.into());
    // What it holds is not known here, so the protector takes it for an array.
    func.frame.objects[slot].buffer = if size < SMALL_ARRAY { Buffer::Small } else { Buffer::Large };
    let mut cursor = func.cursor(at);
    let copy = cursor.stack_address(slot);
    // The result of one run of a call may be passed to the next.
    cursor.move_bytes(G_MEMMOVE, copy, value, size.into(), 1);
    copy
}

/// The source locations of one inlined body.
enum Scopes {
    /// Neither function has debug information, so locations are the front end's own numbers.
    Plain,
    /// Only one has, so all is put down to the call.
    Call(SourceLoc),
    /// Each location gets a copy whose chain of calls ends in this one.
    Nested { call: Node, copies: FxHashMap<Node, Node> },
}

impl Scopes {
    fn new(func: &Function, body: &Function, call: SourceLoc, program: &mut Program) -> Result<Scopes> {
        let subprogram = match (&func.debug, &body.debug) {
            (None, None) => return Ok(Scopes::Plain),
            (Some(own), Some(_)) => own.subprogram,
            _ => return Ok(Scopes::Call(call)),
        };
        // Two calls may share a location, and each needs one of its own.
        let nowhere = debug::Place::nowhere(subprogram);
        let place = call.node().and_then(|call| program.symbols().nodes.place(call)).unwrap_or(nowhere);
        Ok(Scopes::Nested { call: program.nodes_mut().add_location(place)?, copies: FxHashMap::default() })
    }

    fn keeps_records(&self) -> bool {
        matches!(self, Scopes::Nested { .. })
    }

    fn locate(&mut self, loc: SourceLoc, program: &mut Program) -> Result<SourceLoc> {
        let (call, copies, node) = match (self, loc.node()) {
            (Scopes::Call(call), _) => return Ok(*call),
            (Scopes::Plain, _) | (_, None) => return Ok(loc),
            (Scopes::Nested { call, copies }, Some(node)) => (*call, copies, node),
        };
        let nodes = program.nodes_mut();
        let chain = std::iter::successors(Some(node), |&inner| nodes.node(inner, Key::InlinedAt));
        let missing: Vec<_> = chain
            .take_while(|link| !copies.contains_key(link))
            .filter_map(|link| Some((link, nodes.place(link)?)))
            .collect();
        for (link, place) in missing.into_iter().rev() {
            let outer = place.inlined_at.and_then(|outer| copies.get(&outer).copied()).unwrap_or(call);
            copies.insert(link, nodes.add_location(debug::Place { inlined_at: Some(outer), ..place })?);
        }
        Ok(copies.get(&node).map_or(SourceLoc::default(), |&copy| SourceLoc::of(copy)))
    }
}
