//! What a pointer may point into, and what an instruction may write.
//!
//! `G_PTR_ADD` never leads from one object to another. So accesses are apart if they are in different objects, or at
//! different constant distances from one pointer. A stack object whose address goes nowhere but to such accesses is
//! out of the reach of calls and of every other pointer. What a `noalias` parameter points to is such an object too. Beyond
//! that, accesses are apart if the front end has given them different classes.
//!
//! A lifetime marker is no write. It only makes an object's contents undefined, and any value will do for those.

use crate::code::{is_block_move, is_hint, uses, with_constant};
use crate::program::Program;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{EntityRef, Function, Inst, Operand, Param, Reg, StackSlot, Symbol, Traits, sign_extend};

/// The most constant additions that are seen through.
const MAX_STEPS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Slot(StackSlot),
    Symbol(Symbol),
    Value(Reg),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Object {
    Slot(StackSlot),
    /// Data that this module defines.
    Data(Symbol),
    /// What the `noalias` parameter of this index points to.
    Argument(u32),
    /// Anything but this function's frame.
    Outside,
    Unknown,
}

/// Some bytes of memory.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub object: Object,
    pub base: Base,
    pub offset: i64,
    pub size: Option<u32>,
    pub class: u8,
}

pub(crate) struct Aliases<'a> {
    program: &'a Program,
    objects: SecondaryMap<Reg, Option<Object>>,
    /// By stack object, and then by parameter.
    is_exposed: Vec<bool>,
    slot_count: usize,
}

/// A pointer as a base and a constant.
pub(crate) fn split(func: &Function, mut pointer: Reg) -> (Base, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let Some((inner, more)) = with_constant(func, pointer, G_PTR_ADD) else { break };
        pointer = inner;
        offset = offset.wrapping_add(more);
    }
    let (base, more) = match func.def(pointer).map(|def| (func.opcode(def), func.operands(def))) {
        Some((G_FRAME_INDEX, &[_, Operand::Stack(slot)])) => (Base::Slot(slot), 0),
        Some((G_GLOBAL_VALUE, &[_, Operand::Symbol(to)])) => (Base::Symbol(to.symbol), to.offset),
        _ => (Base::Value(pointer), 0),
    };
    (base, sign_extend(offset.wrapping_add(more.into()), func.isa.pointer_bits))
}

/// What a load, store or block move does to memory, unless it is volatile or atomic.
#[derive(Clone, Copy, Default)]
pub(crate) struct Access {
    pub reads: Option<Reg>,
    pub writes: Option<Reg>,
    pub size: Option<u32>,
    pub class: u8,
}

impl Access {
    #[inline]
    pub fn of(func: &Function, inst: Inst) -> Option<Access> {
        let opcode = func.opcode(inst);
        if matches!(opcode, G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE) {
            let access = func.mem(inst);
            let pointer = Some(func.reg(inst, 1));
            let (reads, writes) = if opcode == G_STORE { (None, pointer) } else { (pointer, None) };
            return access.is_plain().then_some(Access {
                reads,
                writes,
                size: Some(access.ty.bytes()),
                class: access.class,
            });
        }
        let is_plain = |operand: &Operand| !matches!(operand, Operand::Mem(access) if !access.is_plain());
        (is_block_move(func, inst) && func.operands(inst).iter().all(is_plain)).then(|| {
            let [to, from, size] = func.regs_of(inst);
            let size = func.constant_value(size).filter(|size| (0..1 << 30).contains(size));
            Access {
                reads: func.is(inst, Traits::LOADS).then_some(from),
                writes: Some(to),
                size: size.map(|size| size as u32),
                class: 0,
            }
        })
    }
}

/// The inputs of `inst` whose values may be kept or passed on, rather than only accessed.
pub(crate) fn handed_on(func: &Function, inst: Inst) -> &[Operand] {
    match (Access::of(func, inst), func.opcode(inst)) {
        (Some(_), G_STORE) => &func.inputs(inst)[..1],
        (Some(_), _) => &[],
        _ if func.is_record(inst) || func.is_lifetime_marker(inst) => &[],
        _ => func.inputs(inst),
    }
}

/// Whether an instruction may touch memory in a way that its operands do not show.
#[inline]
fn is_opaque(func: &Function, inst: Inst) -> bool {
    let is_branch = func.is(inst, Traits::TERMINATOR) && !func.is(inst, Traits::EFFECT | Traits::CALL);
    func.has_effect(inst) && !is_branch && !is_hint(func, inst) && func.opcode(inst) != G_PARAMS
}

impl Place {
    /// Whether all of `other` is within this.
    pub fn covers(&self, other: &Place) -> bool {
        let (Some(size), Some(other_size)) = (self.size, other.size) else { return false };
        let start = other.offset.wrapping_sub(self.offset);
        self.base == other.base && (0..=i64::from(size) - i64::from(other_size)).contains(&start)
    }
}

impl<'a> Aliases<'a> {
    pub fn new(func: &Function, cfg: &Cfg, program: &'a Program) -> Aliases<'a> {
        // After a second return, control has come by a path that the graph lacks.
        let params = func.signature.as_ref().map_or(&[][..], |signature| &signature.params[..]);
        let slot_count = func.frame.objects.len();
        let is_exposed = vec![crate::promote::returns_twice(func); slot_count + params.len()];
        let mut aliases = Aliases {
            program,
            objects: SecondaryMap::with_capacity(func.regs.len()),
            is_exposed,
            slot_count,
        };
        aliases.objects.resize(func.regs.len());
        let mut merges = Vec::new();
        for inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
            if aliases.trace(func, inst, params) {
                continue;
            }
            // The inputs of a PHI may be made later.
            if func.is_phi(inst) { merges.push(inst) } else { aliases.expose(func, inst) }
        }
        for phi in merges {
            aliases.expose(func, phi);
        }
        aliases
    }

    /// Notes the objects that the results of `inst` point into. Returns true if its inputs go no further than that.
    #[inline]
    fn trace(&mut self, func: &Function, inst: Inst, params: &[Param]) -> bool {
        match func.opcode(inst) {
            opcode @ (G_PTR_ADD | COPY | G_FRAME_INDEX) => {
                let pointer = func.reg(inst, 0);
                self.objects[pointer] = Some(self.object(func, pointer));
                opcode != COPY || uses(func, inst).all(|input| func.ty(input) == func.ty(pointer))
            }
            G_PHI if func.ty(func.reg(inst, 0)).is_pointer() => {
                let object = self.walked_by(func, inst);
                self.objects[func.reg(inst, 0)] = object;
                object.is_some()
            }
            G_PARAMS => {
                for (index, param) in params.iter().enumerate() {
                    if param.is_unaliased && param.ty.is_pointer() {
                        self.objects[func.reg(inst, index)] = Some(Object::Argument(index as u32));
                    }
                }
                true
            }
            opcode => matches!(opcode, G_ICMP | G_CONSTANT | G_BR | G_BRCOND),
        }
    }

    /// Notes the objects whose addresses `inst` hands on.
    #[inline]
    fn expose(&mut self, func: &Function, inst: Inst) {
        let hidden = |aliases: &Self, operand: Operand| {
            let object = match operand {
                Operand::Stack(slot) => Object::Slot(slot),
                _ => aliases.objects[operand.reg()?]?,
            };
            aliases.index_of(object).filter(|&index| !aliases.is_exposed[index])
        };
        if func.inputs(inst).iter().all(|&input| hidden(self, input).is_none()) {
            return;
        }
        for &operand in handed_on(func, inst) {
            if let Some(index) = hidden(self, operand) {
                self.is_exposed[index] = true;
            }
        }
    }

    fn index_of(&self, object: Object) -> Option<usize> {
        match object {
            Object::Slot(slot) => Some(slot.index()),
            Object::Argument(index) => Some(self.slot_count + index as usize),
            _ => None,
        }
    }

    /// The object of a PHI that starts from one pointer which has been seen, and otherwise only steps from itself.
    fn walked_by(&self, func: &Function, phi: Inst) -> Option<Object> {
        let own = func.reg(phi, 0);
        let before = |&pointer: &Reg| Some(func.reg(func.def_with(pointer, G_PTR_ADD)?, 1));
        let is_step = |input: Reg| {
            std::iter::successors(Some(input), before).take(MAX_STEPS).any(|pointer| pointer == own)
        };
        let mut starts = func.phi_inputs(phi).map(|input| input.0).filter(|&input| !is_step(input));
        let start = starts.next().filter(|_| starts.next().is_none())?;
        self.objects[start].filter(|&object| object != Object::Unknown)
    }

    fn object(&self, func: &Function, mut pointer: Reg) -> Object {
        loop {
            if let Some(object) = self.objects[pointer] {
                return object;
            }
            let Some(def) = func.def(pointer) else { return Object::Unknown };
            match (func.opcode(def), func.operands(def)) {
                (G_PTR_ADD | COPY, &[_, Operand::Reg(from), ..]) if func.ty(from).is_pointer() => {
                    pointer = from
                }
                (G_FRAME_INDEX, &[_, Operand::Stack(slot)]) => return Object::Slot(slot),
                (G_GLOBAL_VALUE, &[_, Operand::Symbol(to)]) if self.program.data(to.symbol).is_some() => {
                    return Object::Data(to.symbol);
                }
                (G_GLOBAL_VALUE | G_PARAMS, _) => return Object::Outside,
                _ => return Object::Unknown,
            }
        }
    }

    pub fn place(&self, func: &Function, pointer: Reg, size: Option<u32>) -> Place {
        let (base, offset) = split(func, pointer);
        Place { object: self.object(func, pointer), base, offset, size, class: 0 }
    }

    /// The place of `access` at one of its pointers.
    pub fn accessed(&self, func: &Function, pointer: Reg, access: Access) -> Place {
        Place { class: access.class, ..self.place(func, pointer, access.size) }
    }

    /// Whether only the accesses that name it can reach an object.
    pub fn is_private(&self, object: Object) -> bool {
        self.index_of(object).is_some_and(|index| !self.is_exposed[index])
    }

    pub fn may_overlap(&self, func: &Function, a: &Place, b: &Place) -> bool {
        if let (true, Some(a_size), Some(b_size)) = (a.base == b.base, a.size, b.size) {
            let distance = sign_extend(b.offset.wrapping_sub(a.offset), func.isa.pointer_bits);
            return -i64::from(b_size) < distance && distance < a_size.into();
        }
        match (a.object, b.object) {
            _ if a.class != b.class && a.class != 0 && b.class != 0 => false,
            (Object::Unknown, other) | (other, Object::Unknown) => !self.is_private(other),
            (Object::Outside, Object::Data(_)) | (Object::Data(_), Object::Outside) => true,
            (a, b) => a == b,
        }
    }

    /// Whether an instruction may write any memory that the function can see.
    #[inline]
    pub fn writes(&self, func: &Function, inst: Inst) -> bool {
        is_opaque(func, inst) && !(func.opcode(inst) == G_CALL && self.program.only_reads(func, inst))
    }

    /// Whether an instruction of which [`Aliases::writes`] holds may change `place`.
    pub fn may_change(&self, func: &Function, inst: Inst, place: &Place) -> bool {
        match (place.object, Access::of(func, inst)) {
            (Object::Data(symbol), _) if self.program.data(symbol).is_some_and(|data| !data.writable) => {
                false
            }
            (_, Some(access @ Access { writes: Some(to), .. })) => {
                self.may_overlap(func, &self.accessed(func, to, access), place)
            }
            _ => !self.is_private(place.object),
        }
    }

    pub fn may_read(&self, func: &Function, inst: Inst, place: &Place) -> bool {
        match Access::of(func, inst) {
            Some(access) => access
                .reads
                .is_some_and(|from| self.may_overlap(func, &self.accessed(func, from, access), place)),
            // If a call never returns, the caller's caller may still see what a parameter points to.
            None => {
                is_opaque(func, inst)
                    && !(self.is_private(place.object) && matches!(place.object, Object::Slot(_)))
            }
        }
    }

    pub fn is_aligned(&self, func: &Function, place: &Place, align: u64) -> bool {
        let known = match place.base {
            Base::Slot(slot) => Some(func.frame.objects[slot].align),
            Base::Symbol(symbol) => self.program.symbols()[symbol].align,
            Base::Value(_) => None,
        };
        (known.unwrap_or(1) | place.offset as u64).is_multiple_of(align)
    }

    /// Whether `place` is certainly there to be read.
    pub fn exists(&self, func: &Function, place: &Place) -> bool {
        let extent = match place.base {
            Base::Slot(slot) => Some(func.frame.objects[slot].size),
            Base::Symbol(symbol) => self.program.data(symbol).map(|data| data.size()),
            Base::Value(_) => None,
        };
        let end =
            u64::try_from(place.offset).ok().zip(place.size).map(|(start, size)| start + u64::from(size));
        extent.zip(end).is_some_and(|(extent, end)| end <= extent)
    }
}
