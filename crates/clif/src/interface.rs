//! Types, signatures and names.

use crate::conventions::convention;
use crate::unsupported;
use cranelift_codegen::ir::{self, ArgumentExtension, ArgumentPurpose, ExternalName, LibCall};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use mirlin_mir::{Error, Isa, Param, Result, Signature, Type};
use std::borrow::Cow;
use target_lexicon::PointerWidth;

/// What `cranelift-frontend` needs to know of a target.
pub fn frontend_config(isa: &Isa) -> TargetFrontendConfig {
    TargetFrontendConfig {
        default_call_conv: CallConv::SystemV,
        pointer_width: if isa.word() == Type::S32 { PointerWidth::U32 } else { PointerWidth::U64 },
        // The largest page that Linux uses on any of our targets.
        page_size_align_log2: 16,
    }
}

/// A dynamic vector has the scale 1, as in Cranelift's back end for AArch64, and so is its base type.
pub(crate) fn value_type(source: ir::Type) -> Result<Type> {
    let fixed = if source.is_dynamic_vector() { source.dynamic_to_vector() } else { Some(source) };
    let ty = match fixed {
        Some(fixed) if fixed.is_vector() => Type::vector(fixed.lane_count(), Type::scalar(fixed.lane_bits())),
        Some(fixed) => Type::scalar(fixed.bits()),
        None => Type::NONE,
    };
    if ty == Type::NONE {
        return Err(unsupported(format_args!("the type {source}")));
    }
    Ok(ty)
}

/// Cranelift keeps addresses in integers, which must be as wide as the target's pointers.
pub(crate) fn check_address(ty: Type, isa: &Isa) -> Result<()> {
    if ty == isa.word() {
        return Ok(());
    }
    Err(Error::new(format!(
        "an address is an i{} on {}, not an i{}",
        isa.word().bits(),
        isa.triple,
        ty.bits()
    )))
}

fn param(source: &ir::AbiParam, isa: &Isa) -> Result<Param> {
    let ty = value_type(source.value_type)?;
    let pointer = || check_address(ty, isa).map(|()| Param::int(isa.pointer()));
    Ok(match (source.purpose, source.extension) {
        (ArgumentPurpose::StructArgument(size), _) => pointer()?.by_value(size, isa.word().bytes()),
        (ArgumentPurpose::StructReturn, _) => pointer()?.struct_return(),
        _ if source.value_type.lane_type().is_float() => Param::float(ty),
        _ if ty.is_vector() => Param::int(ty),
        (_, ArgumentExtension::None) => Param::int(ty),
        (_, ArgumentExtension::Uext) => Param::int(ty).zero_extended(),
        (_, ArgumentExtension::Sext) => Param::int(ty).sign_extended(),
    })
}

/// Translates a signature. Every convention but `system_v` becomes one of mirlin's own, which Cranelift's code cannot call.
pub fn signature(source: &ir::Signature, isa: &Isa) -> Result<Signature> {
    let mut signature = Signature::default();
    signature.convention = convention(source.call_conv)?;
    let is_struct =
        |purpose| matches!(purpose, ArgumentPurpose::StructReturn | ArgumentPurpose::StructArgument(_));
    if source.returns.iter().any(|result| is_struct(result.purpose)) {
        return Err(Error::new("only a parameter can be 'sret' or 'sarg'"));
    }
    signature.params = source.params.iter().map(|each| param(each, isa)).collect::<Result<_>>()?;
    signature.results = source.returns.iter().map(|each| param(each, isa)).collect::<Result<_>>()?;
    Ok(signature)
}

const LIBRARY: &[(LibCall, &str)] = &[
    (LibCall::CeilF32, "ceilf"),
    (LibCall::CeilF64, "ceil"),
    (LibCall::FloorF32, "floorf"),
    (LibCall::FloorF64, "floor"),
    (LibCall::TruncF32, "truncf"),
    (LibCall::TruncF64, "trunc"),
    (LibCall::NearestF32, "nearbyintf"),
    (LibCall::NearestF64, "nearbyint"),
    (LibCall::FmaF32, "fmaf"),
    (LibCall::FmaF64, "fma"),
    (LibCall::Memcpy, "memcpy"),
    (LibCall::Memset, "memset"),
    (LibCall::Memmove, "memmove"),
    (LibCall::Memcmp, "memcmp"),
];

/// The symbol that a name stands for: `%f` is `f`, `u0:1` is itself, and a library call is the C function.
pub(crate) fn symbol_name<'a>(name: &'a ExternalName, func: &ir::Function) -> Result<Cow<'a, str>> {
    let found = match name {
        ExternalName::TestCase(name) => str::from_utf8(name.raw())
            .ok()
            .filter(|name| !name.is_empty() && !name.contains('\0'))
            .map(Cow::from),
        ExternalName::User(id) => func.params.user_named_funcs().get(*id).map(|name| name.to_string().into()),
        ExternalName::LibCall(call) => {
            let entry = LIBRARY.iter().find(|entry| entry.0 == *call);
            Some(entry.ok_or_else(|| unsupported(format_args!("the library call {call}")))?.1.into())
        }
        ExternalName::KnownSymbol(known) => return Err(unsupported(format_args!("the symbol {known}"))),
    };
    found.ok_or_else(|| Error::new("the name is missing, is not UTF-8, or holds a NUL character"))
}
