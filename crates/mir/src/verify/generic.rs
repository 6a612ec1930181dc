//! The operands and types of generic instructions.

use super::{check_count, check_immediate, runtime, split_trailing};
use crate::op::*;
use crate::{
    Aggregate, Domain, Error, FloatFormat, Frame, Function, Inst, InstDesc, InstFlags, MemAccess, Opcode,
    Operand, Param, Result, Role, Signature, Slot, SymbolFlag, SymbolTable, Traits, Type, sign_extend,
};

pub(super) fn check(func: &Function, symbols: &SymbolTable, inst: Inst) -> Result<()> {
    let desc = func.desc(inst);
    let opcode = func.opcode(inst);
    let (operands, trailing) = split_trailing(func.operands(inst));
    check_accesses(desc, opcode, trailing)?;
    if matches!(opcode, G_PARAMS | G_CALL | G_RETURN) {
        return check_call(func, symbols, inst, operands);
    }
    if opcode == G_INLINEASM {
        return super::assembly::check_generic(func, inst);
    }
    if opcode == G_INTRINSIC {
        let (&[result], &[Operand::Intrinsic(index), ref inputs @ ..]) = (func.defs(inst), func.inputs(inst))
        else {
            return Err(Error::new("expected one result, and an intrinsic with its inputs"));
        };
        let row = &func.isa.intrinsics[usize::from(index)];
        row.check(func, inputs)?;
        let expected = row.result(func, inputs);
        require!(type_of(func, result)? == expected, "the result of 'llvm.{}' has type {expected}", row.name);
        return Ok(());
    }
    if opcode == G_UNMERGE_VALUES {
        require!(func.inputs(inst).len() == 1, "G_UNMERGE_VALUES takes one input");
        return check_pieces(func, type_of(func, func.inputs(inst)[0])?, func.defs(inst));
    }

    check_count(func, inst, operands.len(), desc.slots.len())?;
    let mut types = [Type::NONE; 3];
    for (index, (&slot, &operand)) in desc.slots.iter().zip(operands).enumerate() {
        let Slot::Value(domain, variable) = slot else {
            check_immediate(func, slot, operand, index)?;
            continue;
        };
        let ty = type_of(func, operand)?;
        let expected = &mut types[usize::from(variable)];
        if *expected == Type::NONE {
            require!(holds(domain, ty), "operand {index} has type {ty}, but must be {}", describe(domain));
            *expected = ty;
        }
        require!(ty == *expected, "operand {index} has type {ty}, but must have type {expected}");
    }

    let [t0, t1, t2] = types;
    if t0.is_vector() || t1.is_vector() || t2.is_vector() {
        check_lanes(desc, opcode, types)?;
    }
    match opcode {
        G_CONSTANT | G_FCONSTANT => check_constant(func, t0, operands[1])?,
        G_FRAME_INDEX => require!(matches!(operands[1], Operand::Stack(_)), "expected a stack object"),
        G_JUMP_TABLE | G_BRJT => {
            require!(matches!(operands[1], Operand::JumpTable(_)), "expected a jump table")
        }
        G_ICMP => require!(matches!(operands[1], Operand::IntPredicate(_)), "expected an integer predicate"),
        G_FCMP => require!(matches!(operands[1], Operand::FloatPredicate(_)), "expected a float predicate"),
        G_PTR_ADD | G_PTRMASK => {
            require!(t0.bits() == t1.bits(), "the integer must be as wide as the pointer")
        }
        G_TRUNC | G_TRUNC_SSAT_S | G_TRUNC_SSAT_U | G_TRUNC_USAT_U | G_FPTRUNC => {
            require!(t0.bits() < t1.bits(), "the result must be narrower than the input")
        }
        G_ZEXT | G_SEXT | G_ANYEXT | G_FPEXT => {
            require!(t0.bits() > t1.bits(), "the result must be wider than the input");
        }
        G_SEXT_INREG => {
            let widths = 1..i64::from(t0.element().bits());
            require!(widths.contains(&func.imm(inst, 2)), "the width must be less than the type's");
        }
        G_BSWAP => require!(t0.element().bits() % 8 == 0, "the width must be whole bytes"),
        G_SCMP | G_UCMP => require!(t0.element().bits() > 1, "the result needs at least two bits"),
        G_BITCAST => {
            require!(t0.bits() == t1.bits(), "a bit cast cannot change the size");
            require!(t0.element().is_pointer() == t1.element().is_pointer(), "use G_PTRTOINT or G_INTTOPTR");
        }
        G_MERGE_VALUES | G_BUILD_VECTOR => {
            require!(t0.is_vector() == (opcode == G_BUILD_VECTOR), "only G_BUILD_VECTOR makes a vector");
            check_pieces(func, t0, &operands[1..])?;
        }
        G_EXTRACT_VECTOR_ELT => require!(t1.is_vector() && t0 == t1.element(), "expected a vector of {t0}"),
        G_INSERT_VECTOR_ELT => require!(t0.is_vector() && t1 == t0.element(), "expected a vector of {t1}"),
        G_SHUFFLE_VECTOR => {
            let Operand::Shuffle(mask) = operands[3] else {
                return Err(Error::new("expected a shuffle mask"));
            };
            let mask = func.words(mask);
            require!(t0.is_vector() && t1.is_vector(), "a shuffle takes and gives vectors");
            require!(t0.element() == t1.element(), "a shuffle cannot change the element type");
            require!(mask.len() == t0.lanes() as usize, "the mask must have one entry for each result lane");
            let in_range = |&lane: &u64| lane == u64::MAX || lane < u64::from(2 * t1.lanes());
            require!(mask.iter().all(in_range), "the mask names a lane that the inputs do not have");
        }
        G_SWIZZLE => require!(
            t0.is_vector() && t0.element() == Type::S8 && t0.lanes() <= 256,
            "expected up to 256 lanes of s8"
        ),
        G_LANE_MASK => require!(
            t1.is_vector() && !t0.is_vector() && t0.bits() >= t1.lanes(),
            "expected a vector, and a bit for each lane"
        ),
        G_DOT_PRODUCT => require!(
            t0.is_vector() && t0.bits() == t1.bits() && 2 * t0.lanes() == t1.lanes(),
            "the result must have half the lanes, at twice the width"
        ),
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_TRAP | G_GET_CONTEXT | G_SET_CONTEXT | G_REFERENCE => {
            runtime::check_generic(func, inst)?
        }
        G_LANDINGPAD => require!(t1 == Type::S32, "the selector must have type s32"),
        G_FRAME_ADDRESS | G_RETURN_ADDRESS => {
            require!((0..256).contains(&func.imm(inst, 1)), "the depth must be between 0 and 255")
        }
        G_OBJECT_SIZE => require!((0..8).contains(&func.imm(inst, 2)), "the flags must be between 0 and 7"),
        G_PREFETCH => require!(
            matches!([1, 2, 3].map(|index| operands[index].imm()), [Some(0..=1), Some(0..=3), Some(0..=1)]),
            "expected 0 or 1, a locality from 0 to 3, and 0 or 1"
        ),
        G_READ_REGISTER => require!(matches!(operands[1], Operand::Phys(_)), "expected a physical register"),
        G_MEMSET | G_MEMSET_INLINE => {
            require!(t2 == Type::S8, "the byte to fill with must have type s8");
            runtime::check_generic(func, inst)?;
        }
        G_DYN_STACKALLOC => {
            let align = func.imm(inst, 2) as u64;
            require!(align.is_power_of_two() && align <= Frame::MAX_SIZE, "{align} is not a valid alignment");
        }
        G_VASTART => {
            let variadic = func.signature.as_ref().is_some_and(|signature| signature.fixed_params.is_some());
            require!(variadic, "the function's signature is not variadic");
        }
        G_VAARG => {
            let signature = func.signature_of(inst).map(|signature| &func.signatures[signature]);
            let signature = signature.filter(|signature| signature.params.is_empty());
            let signature =
                signature.ok_or_else(|| Error::new("expected a signature such as '() -> (i32)'"))?;
            check_signature(signature)?;
            check_values(func, &operands[..1], &signature.results, "result")?;
        }
        G_PHI => super::machine::check_phi(operands, |value| Ok(type_of(func, value)? == t0))?,
        G_GLOBAL_VALUE => {
            let plain = matches!(operands[1], Operand::Symbol(to) if to.flag == SymbolFlag::NONE && symbols.contains(to.symbol));
            require!(plain, "expected a plain symbol of this module");
        }
        G_BRINDIRECT => require!(operands[1..].iter().all(|to| to.block().is_some()), "expected blocks"),
        G_SWITCH => check_cases(func, t0, &operands[2..])?,
        _ if func.is(inst, Traits::LOADS | Traits::STORES) => check_access(opcode, t0, func.mem(inst))?,
        _ if step_of(opcode).is_some() => {
            require!(t1.is_vector() && t0 == t1.element(), "expected a vector of {t0}");
        }
        _ => {}
    }
    Ok(())
}

#[inline]
fn type_of(func: &Function, operand: Operand) -> Result<Type> {
    let Operand::Reg(reg) = operand else {
        return Err(Error::new("a value of a generic instruction must be a whole virtual register"));
    };
    require!(func.ty(reg) != Type::NONE, "{reg} has no type of 1 to {} bits", Type::MAX_BITS);
    Ok(func.ty(reg))
}

#[inline]
fn holds(domain: Domain, ty: Type) -> bool {
    match domain {
        Domain::Int => ty.element().is_scalar(),
        Domain::Float => FloatFormat::find(ty.element()).is_some(),
        Domain::Pointer => ty.element().is_pointer(),
        Domain::IntOrPointer | Domain::Any => true,
    }
}

fn describe(domain: Domain) -> &'static str {
    match domain {
        Domain::Int => "an integer",
        Domain::Float => "a float of 16, 32, 64, 80 or 128 bits",
        Domain::Pointer => "a pointer",
        Domain::IntOrPointer | Domain::Any => "a value",
    }
}

fn updates_floats(opcode: Opcode) -> bool {
    let desc = &TABLE[usize::from(opcode.0)];
    desc.traits.contains(Traits::STORES) && matches!(desc.slots[0], Slot::Value(Domain::Float, _))
}

fn check_lanes(desc: &InstDesc, opcode: Opcode, [t0, t1, t2]: [Type; 3]) -> Result<()> {
    let allowed = match opcode {
        G_SELECT if !t1.is_vector() => true,
        _ if desc.traits.contains(Traits::LANEWISE) => {
            t1 == Type::NONE || t1 == t0.with_element(t1.element())
        }
        G_PHI | G_OPAQUE | G_BITCAST | G_SHUFFLE_VECTOR | G_SWIZZLE | G_LANE_MASK | G_DOT_PRODUCT => true,
        _ if updates_floats(opcode) => !t1.is_vector(),
        G_LOAD | G_STORE | G_VAARG | G_BUILD_VECTOR | G_INSERT_VECTOR_ELT => {
            !t1.is_vector() && !t2.is_vector()
        }
        G_EXTRACT_VECTOR_ELT => !t2.is_vector(),
        _ => step_of(opcode).is_some() && !desc.traits.contains(Traits::STORES),
    };
    require!(allowed, "{} cannot take this mix of vectors and scalars", desc.name);
    Ok(())
}

fn check_constant(func: &Function, ty: Type, value: Operand) -> Result<()> {
    let fits = match value {
        Operand::Wide(words) => func.words(words).len() == ty.bits().div_ceil(64) as usize,
        _ => func.value_of(value).is_some_and(|value| value == sign_extend(value, ty.bits())),
    };
    require!(fits, "expected a constant of type {ty}");
    Ok(())
}

fn check_cases(func: &Function, ty: Type, cases: &[Operand]) -> Result<()> {
    let mut values = Vec::with_capacity(cases.len() / 2);
    for case in cases.chunks(2) {
        require!(matches!(case, [_, Operand::Block(_)]), "each case is a constant and a block");
        check_constant(func, ty, case[0])?;
        let words = if let Operand::Wide(words) = case[0] { func.words(words) } else { &[] };
        values.push((func.int_word(case[0], 0), words));
    }
    values.sort_unstable();
    require!(values.windows(2).all(|pair| pair[0] != pair[1]), "two cases have the same value");
    Ok(())
}

/// Checks that `pieces` are the lanes of a vector, or equal parts of a scalar.
fn check_pieces(func: &Function, whole: Type, pieces: &[Operand]) -> Result<()> {
    let count = pieces.len().max(1) as u32;
    let piece = if whole.is_vector() { whole.element() } else { Type::scalar(whole.bits() / count) };
    let adds_up = !whole.is_pointer() && piece.bits() as usize * pieces.len() == whole.bits() as usize;
    require!(adds_up, "{} pieces cannot make a {whole}", pieces.len());
    for &operand in pieces {
        require!(type_of(func, operand)? == piece, "each piece must have type {piece}");
    }
    Ok(())
}

fn check_accesses(desc: &InstDesc, opcode: Opcode, trailing: &[Operand]) -> Result<()> {
    let expected = match opcode {
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE => 2,
        G_VASTART => trailing.len(),
        _ => usize::from(desc.traits.intersects(Traits::LOADS | Traits::STORES)),
    };
    require!(
        trailing.len() == expected && trailing.iter().all(|operand| matches!(operand, Operand::Mem(_))),
        "{} takes {expected} memory operand(s) and no implicit ones",
        desc.name
    );
    Ok(())
}

fn check_access(opcode: Opcode, ty: Type, access: MemAccess) -> Result<()> {
    let in_memory = access.ty.bits();
    let in_register = ty.bits();
    let fits = match opcode {
        G_ZEXTLOAD | G_SEXTLOAD => in_memory < in_register && access.ty.is_scalar(),
        _ if ty.is_scalar() => in_memory == in_register || in_memory < in_register && access.ty.is_scalar(),
        _ => in_memory == in_register,
    };
    require!(fits && in_memory > 0, "a {ty} cannot be kept in memory as a {}", access.ty);
    if !matches!(opcode, G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE) {
        require!(access.ordering.is_some(), "an atomic update needs an ordering");
    }
    if access.ordering.is_some() {
        require!(
            (!ty.is_vector() || updates_floats(opcode)) && in_memory >= 8 && in_memory.is_power_of_two(),
            "an atomic access must be a scalar of a power of two bytes"
        );
    }
    Ok(())
}

pub(super) fn check_signature(signature: &Signature) -> Result<()> {
    let count = signature.params.len().max(signature.results.len());
    if count > Function::MAX_DEFS {
        return Err(Error::limit(format!("a signature has at most {} values", Function::MAX_DEFS)));
    }
    require!(
        !signature.is_tail() || signature.fixed_params.is_none(),
        "the tail convention cannot be variadic"
    );
    for (index, param) in signature.params.iter().chain(&signature.results).enumerate() {
        require!(param.ty != Type::NONE, "a parameter has no type of 1 to {} bits", Type::MAX_BITS);
        require!(!param.float || holds(Domain::Float, param.ty), "expected {}", describe(Domain::Float));
        match param.role {
            Role::Value | Role::Member { .. } => {}
            Role::Fragment => require!(param.ty.is_scalar() && !param.float, "inreg needs an integer"),
            Role::Block { members, align } => {
                let alike = signature
                    .params
                    .iter()
                    .skip(index)
                    .take_while(|next| (next.ty, next.float) == (param.ty, param.float));
                require!(
                    members > 0 && alike.take(members as usize).count() == members as usize,
                    "a block needs its number of like parameters"
                );
                require!(
                    align.is_power_of_two() && align <= 16,
                    "the alignment of a block is a power of two up to 16"
                );
            }
            _ => require!(param.ty.is_pointer(), "byval, sret and an aggregate need a pointer"),
        }
        if let Some((size, align)) = param.copied() {
            require!(
                u64::from(size.max(align)) <= Frame::MAX_SIZE && align.is_power_of_two(),
                "what is passed by value must have at most {} bytes, and an alignment that is a power of two",
                Frame::MAX_SIZE
            );
        }
        require!(param.aggregate().is_none_or(Aggregate::is_consistent), "no aggregate has this description");
    }
    for result in &signature.results {
        require!(
            matches!(result.role, Role::Value | Role::Member { .. } | Role::Aggregate(_)),
            "a result cannot be byval, sret, inreg or a block"
        );
    }
    require!(
        signature.results.iter().all(|result| result.aggregate().is_none())
            || signature.params.iter().all(|param| param.role != Role::StructReturn),
        "a signature that returns an aggregate cannot have an sret parameter"
    );
    Ok(())
}

fn check_call(func: &Function, symbols: &SymbolTable, inst: Inst, operands: &[Operand]) -> Result<()> {
    let (defs, inputs) = operands.split_at(func.num_defs(inst).min(operands.len()));
    if func.opcode(inst) == G_CALL {
        let [callee, Operand::Signature(signature), args @ ..] = inputs else {
            return Err(Error::new("G_CALL takes a callee, a signature and the arguments"));
        };
        let direct = matches!(callee, Operand::Symbol(to) if to.offset == 0 && to.flag == SymbolFlag::NONE && symbols.contains(to.symbol));
        require!(direct || type_of(func, *callee)?.is_pointer(), "the callee must be a symbol or a pointer");
        let signature = &func.signatures[*signature];
        check_signature(signature)?;
        check_values(func, args, &signature.params, "argument")?;
        if func.flags(inst).contains(InstFlags::MUST_TAIL) {
            runtime::check_tail_call(func, inst)?;
        }
        return check_values(func, defs, &signature.results, "result");
    }
    let Some(signature) = &func.signature else {
        return Err(Error::new("the function has no signature"));
    };
    if func.opcode(inst) == G_RETURN {
        require!(defs.is_empty(), "G_RETURN has no results");
        let ends_funclet = inputs.is_empty() && func.frame.funclets.is_some();
        return check_values(func, inputs, if ends_funclet { &[] } else { &signature.results }, "result");
    }
    require!(func.first(func.layout[0]) == Some(inst), "G_PARAMS must be the function's first instruction");
    require!(inputs.is_empty(), "G_PARAMS takes no inputs");
    check_values(func, defs, &signature.params, "parameter")
}

fn check_values(func: &Function, values: &[Operand], params: &[Param], what: &str) -> Result<()> {
    require!(
        values.len() == params.len(),
        "the signature has {} {what}(s), not {}",
        params.len(),
        values.len()
    );
    for (index, (&value, param)) in values.iter().zip(params).enumerate() {
        let ty = type_of(func, value)?;
        require!(ty == param.ty, "{what} {index} has type {ty}, but the signature says {}", param.ty);
    }
    Ok(())
}
