//! What a C compiler's driver links into each program, because no DLL exports it, or none that behaves as C says.

/// Defines a function that gives the address of each name. One that is listed with `maths` also has forms that end in `f` and `l`.
macro_rules! linked {
    ($find:ident: $($name:ident)* $(; maths: $($maths:ident)*)?) => {
        fn $find(name: &str) -> Option<u64> {
            Some(match name {
                $(stringify!($name) => address_of!(stringify!($name)),)*
                $($(
                    stringify!($maths) => address_of!(stringify!($maths)),
                    concat!(stringify!($maths), "f") => address_of!(concat!(stringify!($maths), "f")),
                    concat!(stringify!($maths), "l") => address_of!(concat!(stringify!($maths), "l")),
                )*)?
                _ => return None,
            })
        }
    };
}

macro_rules! address_of {
    ($name:expr) => {{
        unsafe extern "C" {
            #[link_name = $name]
            static SYMBOL: u8;
        }
        (&raw const SYMBOL).expose_provenance() as u64
    }};
}

linked! {
    in_either:
    atexit printf fprintf sprintf snprintf vprintf vfprintf vsprintf vsnprintf scanf fscanf sscanf vscanf vfscanf vsscanf
    __divti3 __udivti3 __modti3 __umodti3 __powisf2 __powidf2
}

#[cfg(target_env = "msvc")]
#[link(name = "legacy_stdio_definitions")]
unsafe extern "C" {}

#[cfg(target_env = "msvc")]
linked! {
    in_own: __security_cookie __security_check_cookie
}

#[cfg(not(target_env = "msvc"))]
linked! {
    in_own:
    __acrt_iob_func _Unwind_Resume __gcc_personality_seh0 __addtf3 __subtf3 __multf3 __divtf3 __powixf2
    __mingw_printf __mingw_fprintf __mingw_sprintf __mingw_snprintf
    __mingw_vprintf __mingw_vfprintf __mingw_vsprintf __mingw_vsnprintf
    __mingw_scanf __mingw_fscanf __mingw_sscanf __mingw_vscanf __mingw_vfscanf __mingw_vsscanf
    __mingw_strtod __mingw_strtof __mingw_strtold strtof strtold strtoll strtoull strtoimax strtoumax atoll llabs lldiv imaxabs
    feclearexcept fegetround feraiseexcept fesetround fetestexcept;
    maths:
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor fma fmax fmin
    fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter
    pow remainder remquo rint round scalbn sin sincos sinh sqrt tan tanh tgamma trunc
}

pub(super) fn find(name: &str) -> Option<u64> {
    in_either(name).or_else(|| in_own(name))
}
