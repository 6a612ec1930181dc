//! From a loop to its [`Plan`]. Branches within it become selects, and each way out becomes a guard.

use super::plan::{Access, Carried, Guard, Id, Input, Motion, Node, Plan};
use crate::Obstacle;
use crate::code::{cannot_fault, is_hint, one_way, two_way};
use crate::loops::Loop;
use mirlin_mir::analysis::{Cfg, Dominators};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, InstFlags, IntPredicate, Operand, Reg, Traits, Type, sign_extend};
use rustc_hash::FxHashMap;

const MAX_NODES: usize = 400;
/// The most elements from one that is loaded to the next.
const MAX_STRIDE: i64 = 4;

/// A store that waits for the other paths to make theirs.
#[derive(Clone, Copy)]
struct Store {
    address: Id,
    value: Id,
    align: u64,
}

/// How a block ends.
#[derive(Clone, Copy, Default)]
struct Passage {
    /// The condition under which it runs, unless it always does.
    mask: Option<Id>,
    store: Option<Store>,
}

/// What the plan is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Vectors,
    /// The iterations stay in order, so their accesses may be anywhere. None is listed.
    Scalars,
}

struct Reader<'a> {
    purpose: Purpose,
    func: &'a Function,
    cfg: &'a Cfg,
    found: &'a Loop,
    plan: Plan,
    values: FxHashMap<Reg, Id>,
    passages: FxHashMap<Block, Passage>,
    now: Passage,
    /// The loads that not every iteration makes, by their place in the plan's accesses.
    conditional: Vec<usize>,
    /// An invariant load has come after a store, so it may give another value before the loop than in it.
    has_late_load: bool,
}

pub(super) fn read(func: &Function, cfg: &Cfg, found: &Loop, purpose: Purpose) -> Result<Plan, Obstacle> {
    let (&[entry], &[latch]) = (&found.entries[..], &found.latches[..]) else {
        return Err("it has several ways in, or back to its start");
    };
    let mut reader = Reader {
        purpose,
        func,
        cfg,
        found,
        plan: Plan::default(),
        values: FxHashMap::default(),
        passages: FxHashMap::default(),
        now: Passage::default(),
        conditional: Vec::new(),
        has_late_load: false,
    };
    let input = |phi: Inst, way: Block| func.phi_input(phi, way).ok_or("a PHI lacks an input");
    for phi in func.phis(found.header) {
        reader.carry(phi, input(phi, entry)?, input(phi, latch)?)?;
    }
    let dominators = Dominators::new(cfg);
    for &block in &found.blocks {
        reader.block(block, dominators.dominates(block, latch))?;
    }
    for index in 0..reader.plan.carried.len() {
        reader.plan.carried[index].next = reader.value(input(reader.plan.carried[index].phi, latch)?)?;
    }
    reader.finish()
}

fn check_type(ty: Type) -> Result<Type, Obstacle> {
    let fits = !ty.is_vector() && matches!(ty.bits(), 1 | 8 | 16 | 32 | 64);
    if fits { Ok(ty) } else { Err("it has a vector, or a number of an unusual width") }
}

impl Reader<'_> {
    fn value(&mut self, reg: Reg) -> Result<Id, Obstacle> {
        if let Some(&id) = self.values.get(&reg) {
            return Ok(id);
        }
        let ty = check_type(self.func.ty(reg))?;
        let (opcode, input) = match self.func.def(reg).map(|def| (self.func.opcode(def), def)) {
            Some((opcode @ (G_CONSTANT | G_FCONSTANT), def)) => {
                (opcode, Input::Number(self.func.imm(def, 1)))
            }
            _ => (COPY, Input::Other(reg.into())),
        };
        Ok(self.plan.add(Node { inputs: [input].into_iter().collect(), ..Node::new(opcode, ty, &[]) }))
    }

    fn carry(&mut self, phi: Inst, first: Reg, next: Reg) -> Result<(), Obstacle> {
        let func = self.func;
        let result = func.reg(phi, 0);
        let ty = check_type(func.ty(result))?;
        let mut node = Node::new(G_PHI, ty, &[self.value(first)?]);
        node.inputs.push(Input::Other(result.into()));
        let mut motion = Motion::Varying;
        if let Some(def) = func.def(next).filter(|&def| func.operand(def, 0) == next.into())
            && let &[Operand::Reg(from), Operand::Reg(by)] = func.inputs(def)
            && let Some(number) =
                func.constant_value(by).filter(|_| from == result && func.ty(by).bits() == ty.bits())
        {
            let step = match func.opcode(def) {
                G_ADD | G_PTR_ADD | G_UADDO | G_SADDO => number,
                G_SUB | G_USUBO | G_SSUBO => number.wrapping_neg(),
                _ => 0,
            };
            if let linear @ Motion::Linear(_) = Motion::of_step(step, ty) {
                motion = linear;
                // Of a subtraction, the flags say something else than of the step.
                node.flags = if func.opcode(def) == G_ADD { func.flags(def) } else { InstFlags::empty() };
            }
        }
        let node = self.plan.push(node, motion);
        self.values.insert(result, node);
        self.plan.carried.push(Carried { phi, node, next: node });
        Ok(())
    }

    fn is_inside(&self, block: Block) -> bool {
        self.cfg.loops().contains(self.found.header, block)
    }

    /// The condition under which an iteration takes an edge within the loop.
    fn edge_mask(&mut self, from: Block, to: Block) -> Result<Id, Obstacle> {
        let mask = self.passages.get(&from).ok_or("it has a cycle within it")?.mask;
        let fork = two_way(self.func, from)
            .filter(|(_, [yes, no])| yes != no && self.is_inside(*yes) && self.is_inside(*no));
        let Some((condition, [yes, _])) = fork else {
            return Ok(mask.unwrap_or_else(|| self.plan.number(Type::S1, 1)));
        };
        let mut condition = self.value(condition)?;
        if mask.is_some() {
            // It may be poison where its block does not run.
            condition = self.plan.add(Node::new(G_FREEZE, Type::S1, &[condition]));
        }
        let taken = if to == yes { condition } else { self.plan.not(condition) };
        Ok(mask.map_or(taken, |mask| self.plan.binary(G_AND, mask, taken)))
    }

    /// Of `inputs`, the value that comes by the edge that is taken.
    fn merge(&mut self, block: Block, inputs: &[(Id, Block)]) -> Result<Id, Obstacle> {
        let (&(mut merged, _), others) = inputs.split_last().ok_or("a PHI lacks an input")?;
        for &(value, from) in others {
            let mask = self.edge_mask(from, block)?;
            merged = self.plan.select(mask, value, merged);
        }
        Ok(merged)
    }

    fn enter(&mut self, block: Block, always_runs: bool) -> Result<(), Obstacle> {
        let preds = self.cfg.preds(block);
        self.now = Passage::default();
        for &from in preds.iter().filter(|_| !always_runs) {
            let edge = self.edge_mask(from, block)?;
            self.now.mask = Some(self.now.mask.map_or(edge, |others| self.plan.binary(G_OR, others, edge)));
        }
        for phi in self.func.phis(block) {
            let inputs = self.func.phi_inputs(phi).map(|(value, from)| Ok((self.value(value)?, from)));
            let inputs = inputs.collect::<Result<Vec<_>, Obstacle>>()?;
            let merged = self.merge(block, &inputs)?;
            self.values.insert(self.func.reg(phi, 0), merged);
        }
        let stores: Vec<_> =
            preds.iter().filter_map(|&from| Some((self.passages.get(&from)?.store?, from))).collect();
        let Some(&(first, _)) = stores.first() else { return Ok(()) };
        let is_alike = |other: &Store| {
            other.address == first.address
                && self.plan.nodes[other.value].ty == self.plan.nodes[first.value].ty
        };
        if stores.len() < preds.len() || !stores.iter().all(|(other, _)| is_alike(other)) {
            return Err("it stores only in some iterations");
        }
        let values: Vec<_> = stores.iter().map(|&(store, from)| (store.value, from)).collect();
        let align = stores.iter().fold(first.align, |align, (store, _)| align.min(store.align));
        let value = self.merge(block, &values)?;
        self.store(Store { value, align, ..first })
    }

    fn block(&mut self, block: Block, always_runs: bool) -> Result<(), Obstacle> {
        let func = self.func;
        if !always_runs && self.purpose == Purpose::Scalars {
            return Err("it branches");
        }
        if block != self.found.header {
            self.enter(block, always_runs)?;
        }
        let is_work = |&inst: &Inst| {
            !(func.is_phi(inst)
                || func.is_record(inst)
                || is_hint(func, inst) && !func.is_lifetime_marker(inst)
                || func.is(inst, Traits::TERMINATOR))
        };
        for inst in func.insts(block).filter(is_work) {
            if self.plan.nodes.len() > MAX_NODES {
                return Err("it is too long");
            }
            self.plan.loc = func.loc(inst);
            self.instruction(inst)?;
        }
        self.passages.insert(block, self.now);
        match two_way(func, block) {
            Some((condition, [yes, no])) if self.is_inside(yes) != self.is_inside(no) => {
                let condition = self.value(condition)?;
                self.require(condition, self.is_inside(yes))
            }
            Some(_) => Ok(()),
            None => one_way(func, block).map(drop).ok_or("it has a switch, or a call that may unwind"),
        }
    }

    /// Adds the guards under which `condition` has this outcome.
    fn require(&mut self, condition: Id, outcome: bool) -> Result<(), Obstacle> {
        let node = self.plan.nodes[condition].clone();
        let motion = |id: Id| self.plan.motions[id];
        let guard = match (node.opcode, self.plan.comparison(condition)) {
            _ if motion(condition) == Motion::Invariant => Guard::Is(condition, outcome),
            _ if let Some(opposite) = self.plan.complemented(condition) => {
                return self.require(opposite, !outcome);
            }
            (G_AND | G_OR, _) if (node.opcode == G_AND) == outcome && self.plan.guards.len() < MAX_NODES => {
                return node.values().try_for_each(|part| self.require(part, outcome));
            }
            (_, Some((predicate, a, b))) => {
                let predicate = if outcome { predicate } else { predicate.opposite() };
                match (motion(a), motion(b)) {
                    _ if predicate == IntPredicate::Eq => return Err("it ends as soon as a counter moves"),
                    (Motion::Linear(_), Motion::Invariant) => Guard::Compares(predicate, a, b),
                    (Motion::Invariant, Motion::Linear(_)) => Guard::Compares(predicate.swapped(), b, a),
                    _ => return Err("where it ends is not known before it begins"),
                }
            }
            _ => return Err("where it ends is not known before it begins"),
        };
        self.plan.guards.push(guard);
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Result<(), Obstacle> {
        let func = self.func;
        let opcode = func.opcode(inst);
        match opcode {
            G_CONSTANT | G_FCONSTANT => return Ok(()),
            G_CALL => return Err("it makes a call"),
            G_LOAD | G_STORE if !func.mem(inst).is_plain() => {
                return Err("it has an access that is volatile, atomic or may trap");
            }
            G_LOAD | G_STORE if func.mem(inst).ty == func.ty(func.reg(inst, 0)) => {}
            G_FRAME_INDEX | G_GLOBAL_VALUE | COPY | G_BITCAST => {}
            _ if func.is(inst, Traits::LANEWISE) => {}
            _ => return Err("it has an instruction that has no form for vectors"),
        }
        let mut node = Node::new(opcode, check_type(func.ty(func.reg(inst, 0)))?, &[]);
        node.flags = func.flags(inst);
        for &input in func.inputs(inst) {
            node.inputs
                .push(input.reg().map_or(Ok(Input::Other(input)), |reg| self.value(reg).map(Input::Value))?);
        }
        let result = match opcode {
            G_LOAD | G_STORE if self.purpose == Purpose::Scalars => {
                let id = self.access_in_order(node);
                if opcode == G_STORE {
                    return Ok(());
                }
                id
            }
            G_STORE => {
                let [value, address] = node.first();
                return self.store(Store { address, value, align: func.mem(inst).align() });
            }
            G_LOAD => self.load(node, func.mem(inst).align())?,
            COPY if self.plan.nodes[node.first::<1>()[0]].ty != node.ty => {
                return Err("it has a copy that changes a type");
            }
            COPY => node.first::<1>()[0],
            G_SEXT | G_ZEXT => self.plan.extend(opcode, node.first::<1>()[0], node.ty),
            G_SELECT => {
                let [condition, yes, no] = node.first();
                if self.plan.nodes[condition].ty == Type::S1 && self.purpose == Purpose::Vectors {
                    self.plan.select(condition, yes, no)
                } else {
                    self.plan.add(node)
                }
            }
            _ if func.num_defs(inst) == 2 => {
                let (result, overflows) = self
                    .checked(&node)
                    .filter(|_| func.ty(func.reg(inst, 1)) == Type::S1)
                    .ok_or("it checks for an overflow that it cannot foresee")?;
                self.values.insert(func.reg(inst, 1), overflows);
                result
            }
            _ => {
                let id = self.plan.add(node);
                if !cannot_fault(func, inst) {
                    self.check_speculation(id)?;
                }
                id
            }
        };
        self.values.insert(func.reg(inst, 0), result);
        Ok(())
    }

    /// For a node that may fault. An invariant one is made before the loop, as the first iteration would make it.
    fn check_speculation(&self, id: Id) -> Result<(), Obstacle> {
        if self.now.mask.is_some() || self.has_late_load && self.plan.motions[id] == Motion::Invariant {
            return Err("what may fault would run where it did not");
        }
        Ok(())
    }

    /// The result of an operation that checks for overflow, and a comparison that says whether there is one.
    fn checked(&mut self, node: &Node) -> Option<(Id, Id)> {
        use IntPredicate::*;
        let [a, b] = node.first();
        let plan = &mut self.plan;
        let least = sign_extend(1 << (node.ty.bits() - 1), node.ty.bits());
        let (opcode, predicate, bound) = match (node.opcode, plan.constant(b)) {
            (G_UADDO, _) => (G_ADD, Ugt, plan.not(b)),
            (G_USUBO, _) => (G_SUB, Ult, b),
            (G_SADDO, Some(number @ 0..)) => (G_ADD, Sgt, plan.number(node.ty, !least - number)),
            (G_SADDO, Some(number)) => (G_ADD, Slt, plan.number(node.ty, least - number)),
            (G_SSUBO, Some(number @ 0..)) => (G_SUB, Slt, plan.number(node.ty, least + number)),
            (G_SSUBO, Some(number)) => (G_SUB, Sgt, plan.number(node.ty, !least + number)),
            (G_UMULO, Some(number @ 1..)) => {
                let most = u64::MAX >> (64 - node.ty.bits());
                (G_MUL, Ugt, plan.number(node.ty, (most / number as u64) as i64))
            }
            _ => return None,
        };
        Some((plan.binary(opcode, a, b), plan.compare(predicate, a, bound)))
    }

    fn access_in_order(&mut self, mut node: Node) -> Id {
        let place = node.inputs.len() - 2;
        if let Input::Value(address) = node.inputs[place]
            && let Motion::Linear(_) = self.plan.motions[address]
        {
            // Neighbours then share one base.
            let (base, offset) = self.plan.split(address);
            let offset = self.plan.number(self.func.isa.word(), offset);
            node.inputs[place] = Input::Value(self.plan.binary(G_PTR_ADD, base, offset));
        }
        self.plan.push(node, Motion::Varying)
    }

    fn access(&mut self, node: Node, address: Id, ty: Type, align: u64) -> Result<Id, Obstacle> {
        let is_store = node.opcode == G_STORE;
        let size = i64::from(ty.bytes());
        let step = self.plan.motions[address].step().ok_or("an address does not move by a constant step")?;
        match (step / size, is_store) {
            _ if self.now.store.is_some() => return Err("it stores only in some iterations"),
            _ if ty.bits() < 8 => return Err("it accesses single bits"),
            _ if step % size != 0 => return Err("its accesses overlap, or lie apart"),
            (-1 | 1, _) | (0 | 2..=MAX_STRIDE, false) => {}
            (0, true) => return Err("it stores to one place again and again"),
            _ => return Err("its accesses lie too far apart"),
        }
        let (base, offset) = self.plan.split(address);
        if i32::try_from(offset).is_err() {
            return Err("its accesses lie too far apart");
        }
        let node = self.plan.push(node, if step == 0 { Motion::Invariant } else { Motion::Varying });
        self.plan.accesses.push(Access {
            node,
            base,
            offset,
            step,
            size,
            align: align.min(size as u64),
            is_store,
        });
        Ok(node)
    }

    fn load(&mut self, node: Node, align: u64) -> Result<Id, Obstacle> {
        let [address] = node.first();
        let ty = node.ty;
        let id = self.access(node, address, ty, align)?;
        if self.plan.motions[id] == Motion::Invariant {
            self.check_speculation(id)?;
            self.has_late_load = self.plan.accesses.iter().any(|access| access.is_store);
        } else if self.now.mask.is_some() {
            self.conditional.push(self.plan.accesses.len() - 1);
        }
        Ok(id)
    }

    fn store(&mut self, store: Store) -> Result<(), Obstacle> {
        if self.now.mask.is_some() && self.now.store.is_none() {
            self.now.store = Some(store);
            return Ok(());
        }
        let ty = self.plan.nodes[store.value].ty;
        self.access(Node::new(G_STORE, ty, &[store.value]), store.address, ty, store.align).map(drop)
    }

    fn finish(mut self) -> Result<Plan, Obstacle> {
        for &index in &self.conditional {
            let own = self.plan.accesses[index];
            let is_certain = |&(other, access): &(usize, &Access)| {
                (access.base, access.offset, access.size) == (own.base, own.offset, own.size)
                    && !self.conditional.contains(&other)
            };
            let certain = self
                .plan
                .accesses
                .iter()
                .enumerate()
                .find(is_certain)
                .ok_or("it loads only in some iterations")?;
            self.plan.accesses[index].align = certain.1.align;
        }
        if !self.plan.guards.iter().any(|guard| matches!(guard, Guard::Compares(..))) {
            return Err("where it ends is not known before it begins");
        }
        Ok(self.plan)
    }
}
