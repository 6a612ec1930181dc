//! Stack memory that the frame's fixed layout cannot give, and the addresses of frames, and the context register.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, EntityRef, Function, Inst, IntPredicate, MemAccess, Opcode, Operand, Reg, StackLimit, Type,
    operands,
};
use mirlin_target::{Context, FrameLayout};

/// What the address of a stack object is sure to be a multiple of, if it asks.
pub(crate) fn frame_align(func: &Function, cx: &Context<'_>) -> u64 {
    if func.frame.realigns_stack { cx.target.abi.word.bytes().into() } else { cx.target.abi.stack_align }
}

/// Pads each object that needs more alignment than the stack has, and rounds its address up where it is taken.
/// So no target needs to realign its stack, or to spend a register on the unaligned one.
pub(crate) fn realign_objects(func: &mut Function, stack_align: u64) {
    if func.frame.objects.values().all(|object| object.align <= stack_align) {
        return;
    }
    // An object that a target instruction names cannot be moved, so it is left for `prologepilog` to refuse.
    let mut movable: Vec<_> = func.frame.objects.values().map(|object| object.align > stack_align).collect();
    for inst in func.all_insts().filter(|&inst| func.opcode(inst) != G_FRAME_INDEX) {
        for operand in func.operands(inst) {
            if let Operand::Stack(slot) = operand {
                movable[slot.index()] = false;
            }
        }
    }
    for inst in func.all_insts().collect::<Vec<_>>() {
        if let (G_FRAME_INDEX, &[result, Operand::Stack(slot)]) = (func.opcode(inst), func.operands(inst))
            && movable[slot.index()]
        {
            let align = func.frame.objects[slot].align;
            let mut cursor = func.cursor(func.before(inst));
            let start = cursor.stack_address(slot);
            let rounded = cursor.round_up(start, align, stack_align);
            func.replace(inst, COPY, &[result, rounded.into()]);
        }
    }
    for (_, object) in func.frame.objects.iter_mut().filter(|(slot, _)| movable[slot.index()]) {
        object.size = object.size + object.align - stack_align;
        object.align = stack_align;
    }
}

impl Legalizer<'_> {
    pub fn lower_stack(&mut self, inst: Inst) -> bool {
        let address = match self.func.opcode(inst) {
            G_STACKSAVE => self.stack_pointer(),
            opcode @ (G_FRAME_ADDRESS | G_RETURN_ADDRESS) => match self.func.imm(inst, 1) {
                1.. if !self.cx.target.abi.frame_records => {
                    return self.fail("this target cannot find the frame of a caller");
                }
                depth if opcode == G_RETURN_ADDRESS && self.cx.symbols.signs_returns() => {
                    let signed = self.frame_address(opcode, depth);
                    self.rules.processor.unsigned_address(self, signed)
                }
                depth => self.frame_address(opcode, depth),
            },
            G_STACKRESTORE => {
                self.set_stack_pointer(self.func.reg(inst, 0));
                return true;
            }
            _ => {
                let size = self.resize(G_ZEXT, self.func.reg(inst, 1), self.word);
                self.grow_stack(size, self.func.imm(inst, 2) as u64)
            }
        };
        self.replace(inst, address)
    }

    pub fn lower_context(&mut self, inst: Inst) -> bool {
        if self.func.opcode(inst) == G_SET_CONTEXT {
            self.inst(COPY, operands![self.cx.target.abi.context, self.func.reg(inst, 0)]);
            return true;
        }
        let context = self.context();
        self.replace(inst, context)
    }

    fn context(&mut self) -> Reg {
        self.raw(COPY, self.func.isa.pointer(), operands![self.cx.target.abi.context])
    }

    /// If the function has a limit: traps unless the stack pointer may go down from `old` to `new`.
    fn check_limit(&mut self, old: Reg, new: Reg) {
        let Some(StackLimit { param, loads, code }) = self.func.frame.stack_limit.clone() else { return };
        let pointer = self.func.isa.pointer();
        let base = match (param, self.incoming.limit_base) {
            (None, _) => self.context(),
            (Some(_), Some(base)) => self.reinterpret(base, pointer),
            (Some(_), None) => {
                self.fail("a stack limit that is found from a parameter needs G_PARAMS");
                return;
            }
        };
        let limit = loads.into_iter().fold(base, |address, offset| {
            let address = self.offset(address, offset.into());
            self.load_part(pointer, address, 0, MemAccess::load(pointer, pointer.bytes().into()))
        });
        let limit = self.as_scalar(limit);
        let is_below = self.icmp(IntPredicate::Ult, new, limit);
        let wraps = self.icmp(IntPredicate::Ugt, new, old);
        let overflows = self.binary(G_OR, is_below, wraps);
        let trap = self.new_block();
        let rest = self.new_block();
        self.inst(G_BRCOND, operands![overflows, trap]);
        self.inst(G_BR, operands![rest]);
        self.switch_to(trap);
        self.inst(G_TRAP, operands![i64::from(code)]);
        self.inst(UNREACHABLE, &[]);
        self.switch_to(rest);
    }

    fn frame_address(&mut self, opcode: Opcode, depth: i64) -> Reg {
        let target = self.cx.target;
        let pointer = self.func.isa.pointer();
        if opcode == G_RETURN_ADDRESS && !target.abi.frame_records {
            let entry = self.func.start_of(self.func.layout[0]);
            return self.func.insert_value(entry, COPY, pointer, operands![target.abi.return_address]).1;
        }
        self.func.frame.keeps_frame_pointer = true;
        self.is_frame_exposed |= opcode == G_FRAME_ADDRESS;
        let own = self.raw(COPY, pointer, operands![target.abi.frame_pointer]);
        let word = u64::from(pointer.bytes());
        let mut field = |record: Reg, offset: u64| {
            self.load_part(pointer, record, offset, MemAccess::load(pointer, word))
        };
        let record = (0..depth).fold(own, |record, _| field(record, 0));
        if opcode == G_FRAME_ADDRESS { record } else { field(record, word) }
    }

    /// New memory in the frame.
    pub fn temporary(&mut self, size: u64, align: u64) -> Reg {
        let known = align.min(frame_align(self.func, self.cx));
        let slot = self.func.frame.allocate(size + align - known, known);
        let address = self.stack_address(slot);
        self.round_up(address, align, known)
    }

    pub fn stack_pointer(&mut self) -> Reg {
        self.raw(COPY, self.func.isa.pointer(), operands![self.cx.target.abi.stack_pointer])
    }

    pub fn set_stack_pointer(&mut self, value: Reg) {
        self.func.frame.dynamic = true;
        self.inst(COPY, operands![self.cx.target.abi.stack_pointer, value]);
    }

    /// Moves the stack pointer down by at least `size` to a multiple of `align`, and returns it. It goes a page at a
    /// time and reads a byte at each stop, so as not to step over the guard.
    pub fn grow_stack(&mut self, size: Reg, align: u64) -> Reg {
        let pointer = self.func.isa.pointer();
        let old = self.stack_pointer();
        let old = self.as_scalar(old);
        let lowered = self.binary(G_SUB, old, size);
        let aligned = self.binary_imm(G_AND, lowered, -(align.max(self.cx.target.abi.stack_align) as i64));
        self.check_limit(old, aligned);
        self.repeat([old], |this, [above]| {
            let left = this.binary(G_SUB, above, aligned);
            let step = this.binary_imm(G_UMIN, left, FrameLayout::PROBE_STEP as i64);
            let next = this.binary(G_SUB, above, step);
            let address = this.reinterpret(next, pointer);
            this.set_stack_pointer(address);
            let probe = MemAccess { volatile: true, ..MemAccess::load(Type::S8, 1) };
            this.load_part(Type::S8, address, 0, probe);
            ([next], this.icmp(IntPredicate::Ne, next, aligned))
        });
        self.reinterpret(aligned, pointer)
    }
}
