//! The registers that the allocator may use. Most functions have the same, so they are worked out once.

use super::preg;
use mirlin_mir::{Function, Isa, PhysReg, Units};
use mirlin_target::{Abi, Context};
use regalloc2::{MachineEnv, PRegSet};

/// All that the registers depend on.
#[derive(Clone, Copy)]
struct Terms {
    isa: &'static Isa,
    abi: &'static Abi,
    uses_frame_pointer: bool,
    reserved: Units,
    optimize: bool,
}

impl PartialEq for Terms {
    fn eq(&self, other: &Terms) -> bool {
        let Terms { isa, abi, uses_frame_pointer, reserved, optimize } = *self;
        std::ptr::eq(isa, other.isa)
            && std::ptr::eq(abi, other.abi)
            && uses_frame_pointer == other.uses_frame_pointer
            && reserved == other.reserved
            && optimize == other.optimize
    }
}

pub(crate) struct Registers {
    terms: Terms,
    pub env: MachineEnv,
    pub(super) allocatable: PRegSet,
    /// None, and then those that each of the register masks does not preserve.
    pub(super) clobbers: Vec<PRegSet>,
}

impl Registers {
    /// Those for `func`. `kept` has those of the last function.
    pub fn of<'a>(func: &Function, cx: &Context<'_>, kept: &'a mut Option<Registers>) -> &'a Registers {
        let terms = Terms {
            isa: func.isa,
            abi: cx.target.abi,
            uses_frame_pointer: cx.uses_frame_pointer(func),
            reserved: cx.reserved(func),
            optimize: cx.optimize,
        };
        kept.take_if(|kept| kept.terms != terms);
        kept.get_or_insert_with(|| Registers::new(terms))
    }

    fn new(terms: Terms) -> Registers {
        let Terms { isa, abi, .. } = terms;
        let set_of = |regs: &[PhysReg]| regs.iter().filter_map(|&reg| preg(isa, reg)).collect::<PRegSet>();
        let frame_pointer = terms.uses_frame_pointer.then_some(abi.frame_pointer);
        let fixed = abi.allocatable[0].iter().filter(|&&reg| isa.reg(reg).units & terms.reserved != 0);
        let reserved = set_of(frame_pointer.as_slice()) | fixed.filter_map(|&reg| preg(isa, reg)).collect();
        let usable = [0, 1, 2]
            .map(|bank| set_of(abi.allocatable.get(bank).copied().unwrap_or(&[])) & reserved.invert());
        let lasting = set_of(abi.callee_saved);
        let env = MachineEnv {
            preferred_regs_by_class: usable.map(|regs| regs & lasting.invert()),
            // Fastalloc takes registers in turn, so every function would have to save them all.
            non_preferred_regs_by_class: usable
                .map(|regs| if terms.optimize { regs & lasting } else { PRegSet::empty() }),
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let allocatable = PRegSet::from(&env);
        let by_masks = isa.reg_masks.iter().map(|mask| allocatable & set_of(mask.preserved).invert());
        Registers {
            terms,
            env,
            allocatable,
            clobbers: [PRegSet::empty()].into_iter().chain(by_masks).collect(),
        }
    }
}
