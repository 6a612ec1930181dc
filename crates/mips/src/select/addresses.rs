//! The addresses of symbols, constants and jump tables, and the one addressing mode.

use super::{new_constant, word};
use crate::flag;
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::MAX_ADDRESS_STEPS;
use mirlin_mir::op::*;
use mirlin_mir::{Operand, PhysReg, Reg, SymbolFlag, SymbolRef, ThreadModel, operands};
use mirlin_target::Placement;

/// The table has an entry for each page that an address names, so one must stay near its symbol.
const MAX_OFFSET: u32 = 1 << 20;

fn flagged(target: Operand, flag: SymbolFlag) -> Operand {
    match target {
        Operand::Symbol(to) => SymbolRef { flag, ..to }.into(),
        other => other,
    }
}

/// A register and the low half that add up to `target`, unless only the global offset table has its address.
pub(super) fn in_halves(s: &mut Selector<'_>, target: Operand) -> Option<[Operand; 2]> {
    let high = match target {
        _ if s.cx.placement == Placement::Static => word(s, LUi, &[flagged(target, flag::HIGH)]),
        Operand::Symbol(to) if !s.cx.symbols[to.symbol].is_module_local() => return None,
        Operand::Symbol(to) if to.offset.unsigned_abs() >= MAX_OFFSET => return None,
        _ => word(s, LW, operands![GP, flagged(target, flag::GOT)]),
    };
    Some([high, flagged(target, flag::LOW)])
}

fn add_offset(s: &mut Selector<'_>, to: Reg, base: Operand, offset: i32) -> Option<()> {
    match i16::try_from(offset) {
        Ok(0) => s.emit(COPY, operands![to, base]),
        Ok(offset) => s.emit(ADDiu, operands![to, base, i64::from(offset)]),
        Err(_) => {
            let offset = new_constant(s, offset.into());
            s.emit(ADDu, operands![to, base, offset])
        }
    }
}

pub(super) fn materialize(s: &mut Selector<'_>, to: Reg, target: Operand) -> Option<()> {
    match (in_halves(s, target), target) {
        (Some([high, low]), _) => s.emit(ADDiu, operands![to, high, low]),
        (None, Operand::Symbol(target)) if target.offset != 0 => {
            let base = s.func.new_reg_in(GPR32);
            materialize(s, base, target.symbol.into());
            add_offset(s, to, base.into(), target.offset)
        }
        (None, _) => s.emit(LW, operands![to, GP, flagged(target, flag::GOT)]),
    }
}

/// Where the kernel emulates this instruction, it has a quick path for v1.
pub(super) fn thread_pointer(s: &mut Selector<'_>) -> PhysReg {
    s.emit(RDHWR, operands![V1, HWR29, 0]);
    V1
}

pub(super) fn thread_local(s: &mut Selector<'_>, to: Reg, target: SymbolRef) -> Option<()> {
    let variable = target.symbol.into();
    let distance = match s.cx.thread_model(target.symbol) {
        ThreadModel::LocalExec => {
            let high = word(s, LUi, &[flagged(variable, flag::TLS_HIGH)]);
            Some(word(s, ADDiu, &[high, flagged(variable, flag::TLS_LOW)]))
        }
        ThreadModel::InitialExec => Some(word(s, LW, operands![GP, flagged(variable, flag::TLS_OFFSET)])),
        ThreadModel::LocalDynamic | ThreadModel::GeneralDynamic => None,
    };
    let address = if let Some(distance) = distance {
        let pointer = thread_pointer(s);
        word(s, ADDu, operands![pointer, distance])
    } else {
        let helper = s.cx.helper("__tls_get_addr").ok()?;
        let home_area = s.cx.target.abi.home_area as i64;
        let [descriptor, global_pointer] = [A0, GP].map(Operand::ImplicitUse);
        s.emit(ADJCALLSTACKDOWN, operands![home_area, 0]);
        s.emit(LW, operands![T9, GP, flagged(helper.into(), flag::GOT_CALL)]);
        s.emit(ADDiu, operands![A0, GP, flagged(variable, flag::TLS_DESCRIPTOR)]);
        s.emit(
            JALRPseudo,
            operands![T9, Operand::RegMask(0), descriptor, global_pointer, Operand::ImplicitDef(V0)],
        );
        s.emit(ADJCALLSTACKUP, operands![home_area, 0]);
        word(s, COPY, operands![V0])
    };
    add_offset(s, to, address, target.offset)
}

/// `pointer` as a base and a number, to which up to `spare` can still be added.
pub(super) fn with_number(s: &mut Selector<'_>, pointer: Reg, spare: i64) -> (Operand, i64) {
    let (base, offset) = peel(s, pointer, spare);
    let object = s.func.def_with(base, G_FRAME_INDEX).map(|object| s.func.operand(object, 1));
    (object.unwrap_or_else(|| s.input(base)), offset)
}

/// `pointer` as a base and an offset, which may be the low half of a symbol.
pub(super) fn of(s: &mut Selector<'_>, pointer: Reg) -> [Operand; 2] {
    let (base, offset) = peel(s, pointer, 0);
    let symbol =
        s.func.def_with(base, G_GLOBAL_VALUE).map(|def| s.symbol(def)).filter(|&to| !s.is_thread_local(to));
    let symbol =
        symbol.and_then(|to| Some(SymbolRef { offset: to.offset.checked_add(offset as i32)?, ..to }));
    symbol.and_then(|to| in_halves(s, to.into())).unwrap_or_else(|| {
        let (base, offset) = with_number(s, pointer, 0);
        [base, offset.into()]
    })
}

/// Takes as many constant additions off `pointer` as 16 bits can hold.
fn peel(s: &Selector<'_>, pointer: Reg, spare: i64) -> (Reg, i64) {
    let step = |&(base, offset): &(Reg, i64)| {
        let [_, inner, distance] = s.func.regs_of(s.func.def_with(base, G_PTR_ADD)?);
        let sum = offset + s.func.constant_value(distance)?;
        (i64::from(i16::MIN)..=i64::from(i16::MAX) - spare).contains(&sum).then_some((inner, sum))
    };
    std::iter::successors(Some((pointer, 0)), step).take(1 + MAX_ADDRESS_STEPS).last().unwrap_or((pointer, 0))
}
