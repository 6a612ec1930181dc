//! Answering `G_OBJECT_SIZE`, on which `_FORTIFY_SOURCE` rests.
//!
//! A pointer is traced back through offsets, selects and PHIs to the objects that it may be in. An exact answer is given
//! as soon as there is one. Inlining may yet sharpen any other, so bounds and "unknown" wait for the end.

use crate::code::{before_call, give_number, with_constant};
use crate::program::{Program, direct_callee};
use mirlin_mir::op::object_size::{DYNAMIC, MINIMUM, NULL_IS_UNKNOWN, unknown};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Function, Inst, IntPredicate, Operand, Position, Reg, operands, zero_extend};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most pointers that are looked at for one question.
const MAX_STEPS: usize = 100;

/// What to make of a pointer that may be in one of several places.
#[derive(Clone, Copy)]
enum Mode {
    Exact,
    Minimum,
    Maximum,
}

/// How a pointer is made.
enum Source {
    /// The start of an object of this size.
    Object(u64),
    /// The start of an object whose size is a value, or the product of two.
    Allocation(Reg, Option<Reg>),
    Copy(Reg),
    Offset(Reg, Reg),
    Select(Reg, [Reg; 2]),
    Phi(Vec<(Reg, Block)>),
}

/// The bytes of an object that lie before a pointer, and from it on. One is negative if the pointer is outside.
#[derive(Clone, Copy, PartialEq)]
struct Span {
    before: i64,
    after: i64,
}

impl Span {
    fn join(self, other: Span, mode: Mode) -> Option<Span> {
        let pick = match mode {
            Mode::Exact => return (self == other).then_some(self),
            Mode::Minimum => i64::min,
            Mode::Maximum => i64::max,
        };
        Some(Span { before: pick(self.before, other.before), after: pick(self.after, other.after) })
    }
}

/// The size of a pointer's object and the offset in it, at run time.
#[derive(Clone, Copy)]
struct Extent {
    size: Reg,
    offset: Reg,
}

struct Tracer<'a> {
    func: &'a mut Function,
    program: &'a Program,
    /// The flags of the question in hand.
    flags: i64,
    extents: FxHashMap<Reg, Extent>,
}

/// Answers the questions that have an exact answer. Returns whether there were any.
pub(crate) fn answer_exact(func: &mut Function, program: &Program) -> bool {
    let mut tracer = Tracer { func, program, flags: 0, extents: FxHashMap::default() };
    let mut changed = false;
    for question in questions(tracer.func) {
        tracer.flags = tracer.func.imm(question, 2);
        if let Some(size) = tracer.constant_size(question, Mode::Exact) {
            give_number(tracer.func, question, size);
            changed = true;
        } else if tracer.flags & DYNAMIC != 0 && tracer.is_traceable(tracer.func.reg(question, 1)) {
            tracer.compute_size(question);
            changed = true;
        }
    }
    changed
}

/// Answers each question that is left with a bound, or else with "unknown". Returns whether there were any.
pub(crate) fn answer_all(func: &mut Function, program: &Program) -> bool {
    let questions = questions(func);
    let mut tracer = Tracer { func, program, flags: 0, extents: FxHashMap::default() };
    for &question in &questions {
        tracer.flags = tracer.func.imm(question, 2);
        let mode = if tracer.flags & MINIMUM != 0 { Mode::Minimum } else { Mode::Maximum };
        let size = tracer.constant_size(question, mode).unwrap_or(unknown(tracer.flags));
        give_number(tracer.func, question, size);
    }
    !questions.is_empty()
}

fn questions(func: &Function) -> Vec<Inst> {
    func.all_insts().filter(|&inst| func.opcode(inst) == G_OBJECT_SIZE).collect()
}

impl Tracer<'_> {
    fn source(&self, pointer: Reg) -> Option<Source> {
        let func = &*self.func;
        if !func.ty(pointer).is_pointer() {
            return None;
        }
        let def = func.def(pointer)?;
        Some(match (func.opcode(def), func.inputs(def)) {
            (G_FRAME_INDEX, &[Operand::Stack(slot)]) => Source::Object(func.frame.objects[slot].size),
            (G_GLOBAL_VALUE, &[Operand::Symbol(to)]) => Source::Object(self.program.data(to.symbol)?.size()),
            (G_CONSTANT, &[Operand::ZERO]) if self.flags & NULL_IS_UNKNOWN == 0 => Source::Object(0),
            (G_PARAMS, _) => {
                let index = func.defs(def).iter().position(|&param| param == pointer.into())?;
                Source::Object(func.signature.as_ref()?.params[index].copied()?.0.into())
            }
            (G_DYN_STACKALLOC, &[Operand::Reg(size), _]) => Source::Allocation(size, None),
            (G_CALL, [_, _, args @ ..]) if func.num_defs(def) == 1 => {
                let (size, count) = self.program.symbols()[direct_callee(func, def)?].alloc_size?;
                let arg =
                    |index: u32| args.get(index as usize)?.reg().filter(|&arg| func.ty(arg).is_scalar());
                match count {
                    Some(count) => Source::Allocation(arg(size)?, Some(arg(count)?)),
                    None => Source::Allocation(arg(size)?, None),
                }
            }
            (COPY, &[Operand::Reg(from)]) => Source::Copy(from),
            (G_PTR_ADD, &[Operand::Reg(base), Operand::Reg(offset)]) => Source::Offset(base, offset),
            (G_SELECT, &[Operand::Reg(condition), Operand::Reg(yes), Operand::Reg(no)]) => {
                Source::Select(condition, [yes, no])
            }
            (G_PHI, _) if func.inputs(def).len() <= 2 * MAX_STEPS => {
                Source::Phi(func.phi_inputs(def).collect())
            }
            _ => return None,
        })
    }

    /// The offset that a `G_GLOBAL_VALUE` has in its operand.
    fn own_offset(&self, pointer: Reg) -> i64 {
        match self.func.def_with(pointer, G_GLOBAL_VALUE).map(|def| self.func.operand(def, 1)) {
            Some(Operand::Symbol(to)) => to.offset.into(),
            _ => 0,
        }
    }

    fn constant_size(&self, question: Inst, mode: Mode) -> Option<i64> {
        let [result, pointer] = self.func.regs_of(question);
        let mut steps = MAX_STEPS;
        let span = self.span(pointer, mode, &mut steps)?;
        let size = if span.before < 0 { 0 } else { span.after.max(0) };
        (zero_extend(size, self.func.ty(result).bits().min(64)) == size as u64).then_some(size)
    }

    /// A cycle of PHIs uses up the steps.
    fn span(&self, pointer: Reg, mode: Mode, steps: &mut usize) -> Option<Span> {
        *steps = steps.checked_sub(1)?;
        let within = |size: i64, offset: i64| Some(Span { before: offset, after: size.checked_sub(offset)? });
        let amount = |reg: Reg| self.func.constant_value(reg).filter(|&amount| amount >= 0);
        let choices = match self.source(pointer)? {
            Source::Object(size) => return within(size.try_into().ok()?, self.own_offset(pointer)),
            Source::Allocation(size, count) => {
                return within(amount(size)?.checked_mul(count.map_or(Some(1), amount)?)?, 0);
            }
            Source::Offset(..) => {
                let (base, offset) = with_constant(self.func, pointer, G_PTR_ADD)?;
                let Span { before, after } = self.span(base, mode, steps)?;
                return Some(Span { before: before.checked_add(offset)?, after: after.checked_sub(offset)? });
            }
            Source::Copy(from) => vec![from],
            Source::Select(_, choices) => choices.into(),
            Source::Phi(inputs) => inputs.into_iter().map(|input| input.0).collect(),
        };
        let (&first, others) = choices.split_first()?;
        let first = self.span(first, mode, steps)?;
        others.iter().try_fold(first, |span, &other| span.join(self.span(other, mode, steps)?, mode))
    }

    /// Whether every way that `pointer` is made begins at an object whose size can be had.
    fn is_traceable(&self, pointer: Reg) -> bool {
        let mut seen = FxHashSet::default();
        let mut work = vec![pointer];
        while let Some(pointer) = work.pop() {
            if !seen.insert(pointer) {
                continue;
            }
            match self.source(pointer) {
                _ if seen.len() > MAX_STEPS => return false,
                None => return false,
                Some(Source::Object(_) | Source::Allocation(..)) => {}
                Some(Source::Copy(from) | Source::Offset(from, _)) => work.push(from),
                Some(Source::Select(_, choices)) => work.extend(choices),
                Some(Source::Phi(inputs)) => work.extend(inputs.iter().map(|input| input.0)),
            }
        }
        true
    }

    fn compute_size(&mut self, question: Inst) {
        let [result, pointer] = self.func.regs_of(question);
        let Extent { size, offset } = self.extent(pointer);
        let ty = self.func.ty(result);
        let mut out = self.func.cursor(self.func.before(question));
        // A negative offset is a large one too.
        let is_outside = out.icmp(IntPredicate::Ult, size, offset);
        let rest = out.binary(G_SUB, size, offset);
        let zero = out.constant(out.func.isa.word(), 0);
        let answer = out.select(is_outside, zero, rest);
        let answer = out.resize(G_ZEXT, answer, ty);
        self.func.replace(question, COPY, operands![result, answer]);
    }

    /// Computes the extent of a traceable pointer where that is defined, so that it is there wherever the pointer is.
    fn extent(&mut self, pointer: Reg) -> Extent {
        if let Some(&extent) = self.extents.get(&pointer) {
            return extent;
        }
        let (source, def) =
            self.source(pointer).zip(self.func.def(pointer)).expect("the pointer is traceable");
        let word = self.func.isa.word();
        let at = match self.func.opcode(def) {
            G_PARAMS => self.func.after(def),
            _ => before_call(self.func, def),
        };
        let extent = match source {
            Source::Object(size) => {
                let offset = self.own_offset(pointer);
                let mut out = self.func.cursor(at);
                Extent { size: out.constant(word, size as i64), offset: out.constant(word, offset) }
            }
            Source::Allocation(size, count) => {
                let mut out = self.func.cursor(at);
                let mut size = out.resize(G_ZEXT, size, word);
                if let Some(count) = count {
                    let count = out.resize(G_ZEXT, count, word);
                    size = out.binary(G_MUL, size, count);
                }
                Extent { size, offset: out.constant(word, 0) }
            }
            Source::Copy(from) => self.extent(from),
            Source::Offset(base, more) => {
                let Extent { size, offset } = self.extent(base);
                let mut out = self.func.cursor(at);
                let more = out.resize(G_SEXT, more, word);
                Extent { size, offset: out.binary(G_ADD, offset, more) }
            }
            Source::Select(condition, choices) => {
                let [yes, no] = choices.map(|choice| self.extent(choice));
                let mut out = self.func.cursor(at);
                let size = out.select(condition, yes.size, no.size);
                Extent { size, offset: out.select(condition, yes.offset, no.offset) }
            }
            Source::Phi(inputs) => return self.merge(pointer, &inputs, at),
        };
        self.extents.insert(pointer, extent);
        extent
    }

    /// The results are noted first, since in a loop the inputs are made from them.
    fn merge(&mut self, pointer: Reg, inputs: &[(Reg, Block)], at: Position) -> Extent {
        let word = self.func.isa.word();
        let merged = Extent { size: self.func.new_reg(word), offset: self.func.new_reg(word) };
        self.extents.insert(pointer, merged);
        let mut sizes = vec![merged.size.into()];
        let mut offsets = vec![merged.offset.into()];
        for &(input, from) in inputs {
            let Extent { size, offset } = self.extent(input);
            sizes.extend_from_slice(operands![size, from]);
            offsets.extend_from_slice(operands![offset, from]);
        }
        self.func.insert(at, G_PHI, &sizes);
        self.func.insert(at, G_PHI, &offsets);
        merged
    }
}
