//! Signatures: what a calling convention needs to know of parameters and results.

use crate::{Aggregate, Isa, Type};
use smallvec::SmallVec;

/// How a narrow integer fills the register that carries it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Extension {
    Any,
    Zero,
    Sign,
}

/// What a parameter is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Role {
    Value,
    /// The callee gets a pointer to its own copy of the bytes, made among the stack arguments.
    ByVal {
        size: u32,
        align: u32,
    },
    /// A struct, union or array by value, as the target's C compiler passes it. The value is a pointer to its bytes.
    Aggregate(Aggregate),
    /// Points to the memory for the result.
    StructReturn,
    /// The last bytes of a struct (LLVM's `inreg`). They lie where a load of the whole register would put them.
    Fragment,
    /// The first of `members` parameters of one type that are an array or a homogeneous aggregate. Some conventions
    /// pass them all in registers, or else all on the stack with this alignment.
    Block {
        members: u32,
        align: u32,
    },
    /// A field of a struct that is passed or returned as a value. A result that does not fit registers lies at this
    /// offset, and x86-64 may divide a 128-bit argument between a register and the stack. On Windows that travels as
    /// two words, and not as C's `__int128`.
    Member {
        offset: u32,
    },
}

/// One parameter or result: a [`Type`], and how it is passed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub struct Param {
    #[doc(hidden)]
    pub ty: Type,
    #[doc(hidden)]
    pub float: bool,
    #[doc(hidden)]
    pub extension: Extension,
    #[doc(hidden)]
    pub role: Role,
    #[doc(hidden)]
    pub is_unaliased: bool,
}

impl Param {
    /// C's `_Bool`, as the result of a comparison is.
    pub const BOOL: Param = Param::int(Type::S1).zero_extended();
    /// C's `signed char`.
    pub const I8: Param = Param::int(Type::S8).sign_extended();
    /// C's `unsigned char`.
    pub const U8: Param = Param::int(Type::S8).zero_extended();
    /// C's `short`.
    pub const I16: Param = Param::int(Type::S16).sign_extended();
    /// C's `unsigned short`.
    pub const U16: Param = Param::int(Type::S16).zero_extended();
    /// C's `int`, signed or not.
    pub const I32: Param = Param::int(Type::S32);
    /// C's `long long`, signed or not.
    pub const I64: Param = Param::int(Type::S64);
    /// C's `_Float16`.
    pub const F16: Param = Param::float(Type::S16);
    /// C's `float`.
    pub const F32: Param = Param::float(Type::S32);
    /// C's `double`.
    pub const F64: Param = Param::float(Type::S64);

    /// An integer or a pointer, or a vector of them.
    pub const fn int(ty: Type) -> Param {
        Param { ty, float: false, extension: Extension::Any, role: Role::Value, is_unaliased: false }
    }

    /// A float, or a vector of floats.
    pub const fn float(ty: Type) -> Param {
        Param { float: true, ..Param::int(ty) }
    }

    /// Zero-extends a narrow integer, as C does for `bool` and unsigned types.
    pub const fn zero_extended(self) -> Param {
        Param { extension: Extension::Zero, ..self }
    }

    /// Sign-extends a narrow integer, as C does for signed types.
    pub const fn sign_extended(self) -> Param {
        Param { extension: Extension::Sign, ..self }
    }

    /// Promises that whatever memory is reached through this pointer, and is written during the call, is then reached in
    /// no other way (C's `restrict`, LLVM's `noalias`). It counts only in a function's own signature, at `-O3`.
    pub const fn unaliased(self) -> Param {
        Param { is_unaliased: true, ..self }
    }

    /// Passes a copy of the `size` bytes that this pointer points to, on the stack (LLVM's `byval`).
    pub const fn by_value(self, size: u32, align: u32) -> Param {
        Param { role: Role::ByVal { size, align }, ..self }
    }

    /// Marks this integer as the last bytes of a struct, which lie where a load of the whole register would put them
    /// (LLVM's `inreg`).
    pub const fn fragment(self) -> Param {
        Param { role: Role::Fragment, ..self }
    }

    /// Marks this as the first of `members` like parameters that form an array, aligned to `align` bytes. AArch64 keeps
    /// them together.
    pub const fn first_of_block(self, members: u32, align: u32) -> Param {
        Param { role: Role::Block { members, align }, ..self }
    }

    /// Marks this as the field at `offset` of a struct that is passed or returned field by field, as in LLVM IR.
    pub const fn member_at(self, offset: u32) -> Param {
        Param { role: Role::Member { offset }, ..self }
    }

    /// Whether it is a float, or a vector of floats.
    pub const fn is_float(self) -> bool {
        self.float
    }

    /// The type of the value that stands for it.
    pub const fn value_type(self) -> Type {
        self.ty
    }

    #[doc(hidden)]
    #[inline]
    pub fn aggregate(self) -> Option<Aggregate> {
        if let Role::Aggregate(aggregate) = self.role { Some(aggregate) } else { None }
    }

    /// The size and alignment of what the callee gets a copy of, if that is not the value itself.
    #[doc(hidden)]
    pub fn copied(self) -> Option<(u32, u32)> {
        match self.role {
            Role::ByVal { size, align } | Role::Aggregate(Aggregate { size, align, .. }) => {
                Some((size, align))
            }
            _ => None,
        }
    }

    /// One lane of a vector, as a parameter of its own.
    #[doc(hidden)]
    pub const fn lane(self) -> Param {
        Param { ty: self.ty.element(), role: Role::Value, ..self }
    }

    #[doc(hidden)]
    pub const fn with_role(self, role: Role) -> Param {
        Param { role, ..self }
    }

    /// Marks this pointer as the place for a result that is returned in memory (LLVM's `sret`).
    pub const fn struct_return(self) -> Param {
        Param { role: Role::StructReturn, ..self }
    }
}

crate::operand::named! {
    /// A calling convention.
    #[derive(Default)]
    Convention {
        /// The platform's convention for C.
        #[default]
        C "ccc",
        /// For calls within one program. It places values as `C` does.
        Fast "fastcc",
        /// As `C`, but the callee pops its stack arguments, and aggregates always travel in memory. So a call in tail
        /// position needs nothing of the caller's frame.
        Tail "tailcc",
        /// As `C`, but the callee keeps nearly every integer register.
        PreserveMost "preserve_mostcc",
        /// The callee keeps only the frame pointer, and more arguments go in registers.
        PreserveNone "preserve_nonecc",
        /// Microsoft's, on x86-64.
        Windows "win64cc",
        /// As `C`, but the callee keeps nearly every register. On macOS, C++ reaches a thread-local variable by such a call.
        ThreadLocal "cxx_fast_tlscc",
    }
}

/// The parameters and results of a function or a call.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
#[non_exhaustive]
pub struct Signature {
    #[doc(hidden)]
    pub convention: Convention,
    /// For a variadic call, this lists the extra arguments too.
    #[doc(hidden)]
    pub params: SmallVec<[Param; 6]>,
    #[doc(hidden)]
    pub results: SmallVec<[Param; 1]>,
    /// The number of parameters before the `...`, if there is one.
    #[doc(hidden)]
    pub fixed_params: Option<u32>,
}

impl Signature {
    /// A signature in the platform's C convention. There may be any number of results.
    pub fn new(
        params: impl IntoIterator<Item = Param>,
        results: impl IntoIterator<Item = Param>,
    ) -> Signature {
        let params = params.into_iter().collect();
        let results = results.into_iter().collect();
        Signature { params, results, ..Signature::default() }
    }

    /// The parameters. For a variadic call, the extra arguments are among them.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The results.
    pub fn results(&self) -> &[Param] {
        &self.results
    }

    /// Whether there is a `...` after the parameters.
    pub fn is_variadic(&self) -> bool {
        self.fixed_params.is_some()
    }

    /// Changes to LLVM's `fastcc`, for calls within one program. It places values as C does.
    pub fn fast_convention(self) -> Signature {
        Signature { convention: Convention::Fast, ..self }
    }

    /// Changes to clang's `preserve_most`, for a slow path: the callee keeps nearly every integer register. MIPS lacks it.
    pub fn preserve_most_convention(self) -> Signature {
        Signature { convention: Convention::PreserveMost, ..self }
    }

    /// Changes to clang's `preserve_none`, for an interpreter's tail calls: the callee keeps only the frame pointer. Each value
    /// must be a scalar that gets a register. MIPS lacks it.
    pub fn preserve_none_convention(self) -> Signature {
        Signature { convention: Convention::PreserveNone, ..self }
    }

    /// Changes to Microsoft's convention for x86-64, C's `ms_abi`. Each value must be a scalar of up to 64 bits.
    pub fn windows_convention(self) -> Signature {
        Signature { convention: Convention::Windows, ..self }
    }

    /// Whether some targets lack its convention.
    #[doc(hidden)]
    #[inline]
    pub fn has_rare_convention(&self) -> bool {
        !matches!(self.convention, Convention::C | Convention::Fast | Convention::Tail)
    }

    #[doc(hidden)]
    #[inline]
    pub fn has_aggregates(&self) -> bool {
        self.params.iter().chain(&self.results).any(|param| param.aggregate().is_some())
    }

    /// The offset of each result in the memory for those that do not fit registers, and the size of that memory.
    /// They lie as the fields of one struct do in LLVM's IR, unless a [`Role::Member`] says otherwise.
    #[doc(hidden)]
    pub fn result_offsets(&self, isa: &Isa) -> (Vec<u64>, u64) {
        let mut size = 0u64;
        let place = |result: &Param| {
            let bytes = u64::from(result.ty.bytes());
            let mut align = bytes.next_power_of_two();
            if !result.float && !result.ty.is_vector() {
                align = align.min(isa.max_int_align);
            }
            let offset = match result.role {
                Role::Member { offset } => offset.into(),
                _ => size.next_multiple_of(align),
            };
            size = size.max(offset + bytes.next_multiple_of(align));
            offset
        };
        (self.results.iter().map(place).collect(), size)
    }

    /// Changes to the tail convention, in which a tail call works whatever the arguments of the caller and the callee.
    /// It is not variadic, and is not for C to call.
    pub fn tail_convention(self) -> Signature {
        Signature { convention: Convention::Tail, ..self }
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_tail(&self) -> bool {
        self.convention == Convention::Tail
    }

    /// Adds `...` after the parameters. For a call, `extra` describes the arguments passed there.
    pub fn variadic(mut self, extra: impl IntoIterator<Item = Param>) -> Signature {
        self.fixed_params.get_or_insert(self.params.len() as u32);
        self.params.extend(extra);
        self
    }
}
