# The types of the native module. `BLESS=1 cargo test --test system bindings::` rewrites the generated parts.

import builtins
from collections.abc import Callable as _Function
from collections.abc import Sequence
from types import TracebackType
from typing import Any, ClassVar, Final, Self, TypeAlias, TypedDict, Unpack, final, type_check_only

__version__: Final[str]
DIVISION_BY_ZERO: Final[builtins.int]
"""The code of the trap that `//` and `%` have for a zero divisor."""
DIVISION_OVERFLOW: Final[builtins.int]
"""The code of the trap that `//` has for the least number over -1."""

_Scalar: TypeAlias = Value | builtins.float | None
_OperandLike: TypeAlias = (
    Operand
    | Value
    | Register
    | builtins.int
    | Block
    | Symbol
    | StackObject
    | IntPredicate
    | FloatPredicate
    | SubRegister
    | RegisterMask
)

class Error(Exception):
    """What mirlin refuses, or what stops a program that it runs."""

    kind: ErrorKind
    message: str
    """The cause, without the place."""
    line: builtins.int | None
    column: builtins.int | None
    pass_name: str | None
    function: str | None
    instruction: str | None
    """The instruction at fault, as MIR text."""
    function_text: str | None
    """The whole of a function whose definition was refused, as MIR text."""
    trap: Trap | None

@type_check_only
class _Options(TypedDict, total=False):
    # The rest of this class is generated.
    opt_level: builtins.int
    """The tier."""
    relocation_model: RelocationModel
    """What an object may be linked into. The JIT ignores it."""
    function_sections: bool
    """Put each function in a section of its own."""
    data_sections: bool
    """Put each data object in a section of its own."""
    frame_pointer: bool
    """Keep a frame pointer in every function."""
    force_mips_long_branch: bool
    """On MIPS, expand every direct branch as if it were out of range. Other targets ignore it."""
    staged: bool
    """At `O0`, take every function through the staged passes instead of the quick tier, as `-global-isel` does. To
    start, stop, print or view passes implies this.
    """
    threads: builtins.int
    """The number of threads that share a module's functions; 0 means 1. The output does not depend on it."""
    start_before: str | None
    """Skip the passes before this one."""
    start_after: str | None
    """Skip the passes up to and including this one."""
    stop_before: str | None
    """Stop before this pass. The output is then MIR text."""
    stop_after: str | None
    """Stop after this pass. The output is then MIR text."""
    trace_phi: bool
    """Print each PHI that is made from edge copies to standard error, with its input from each predecessor."""
    print_var_locs: bool
    """Print where assignment tracking puts each variable to standard error, as `VariableLocations` displays."""
    explain_missed: bool
    """At `O3`, print a line to standard error for each call that is not inlined and each innermost loop that is not
    vectorised, with the reason.
    """
    verify: bool
    """Run the verifier after each pass, and regalloc2's checker. Input is verified in any case."""
    print_after_all: bool
    """Print each function to standard error after each pass."""
    view_passes: PassView | None
    """Record each function after each pass here, for an HTML page."""
    filter_print_funcs: Sequence[str]
    """Print or record only the functions with these names. Empty means all."""
    time_passes: bool
    """Measure each pass, for `Compiler.timings`."""

@final
class Type:
    """The type of a value, a parameter or a result, with what operators take its bits for."""

    @staticmethod
    def signed(bits: builtins.int) -> Type:
        """A signed integer of any width."""
    @staticmethod
    def unsigned(bits: builtins.int) -> Type:
        """An unsigned integer of any width."""
    @staticmethod
    def floating(bits: builtins.int) -> Type:
        """A float of 16, 32, 64, 80 or 128 bits."""
    @staticmethod
    def pointer(to: Type | None = None) -> Type:
        """A pointer, for any target. One that knows what it points `to` can be indexed."""
    def vector(self, lanes: builtins.int) -> Type:
        """A vector that has this type in each lane."""
    @property
    def bits(self) -> builtins.int: ...
    @property
    def lanes(self) -> builtins.int: ...
    @property
    def element(self) -> Type: ...
    @property
    def pointee(self) -> Type | None: ...
    @property
    def is_pointer(self) -> bool: ...
    @property
    def is_signed(self) -> bool: ...
    # The rest of this class is generated.
    def zero_extended(self) -> Type:
        """Zero-extends a narrow integer, as C does for `bool` and unsigned types."""
    def sign_extended(self) -> Type:
        """Sign-extends a narrow integer, as C does for signed types."""
    def unaliased(self) -> Type:
        """Promises that whatever memory is reached through this pointer, and is written during the call, is then
        reached in no other way (C's `restrict`, LLVM's `noalias`). It counts only in a function's own signature,
        at `-O3`.
        """
    def by_value(self, size: builtins.int, align: builtins.int) -> Type:
        """Passes a copy of the `size` bytes that this pointer points to, on the stack (LLVM's `byval`)."""
    def fragment(self) -> Type:
        """Marks this integer as the last bytes of a struct, which lie where a load of the whole register would put
        them (LLVM's `inreg`).
        """
    def first_of_block(self, members: builtins.int, align: builtins.int) -> Type:
        """Marks this as the first of `members` like parameters that form an array, aligned to `align` bytes. AArch64
        keeps them together.
        """
    def member_at(self, offset: builtins.int) -> Type:
        """Marks this as the field at `offset` of a struct that is passed or returned field by field, as in LLVM IR."""
    @property
    def is_float(self) -> bool:
        """Whether it is a float, or a vector of floats."""
    def struct_return(self) -> Type:
        """Marks this pointer as the place for a result that is returned in memory (LLVM's `sret`)."""

@final
class Module:
    """Functions and data that are compiled together. `str(module)` is its MIR text."""

    def __new__(cls, target: Target | None = None) -> Self:
        """An empty module, by default for the host."""
    @staticmethod
    def parse(
        text: str | builtins.bytes | bytearray,
        *,
        name: str = "<string>",
        target: Target | None = None,
        cpu: str = "",
        features: str = "",
    ) -> Module:
        """Reads LLVM IR or MIR. Without a `target` it is the one that the text names, or else the host."""
    def define_function(self, builder: FunctionBuilder) -> None:
        """Verifies a function's body and adds it, as leaving `with builder:` does."""
    @property
    def debug_info(self) -> DebugInfo: ...
    # The rest of this class is generated.
    @property
    def target(self) -> Target:
        """The target that the module is for."""
    def reserve_context(self) -> None:
        """Keeps one register for the runtime's context in every function, whether it is defined already or later:
        r15, x21 or `$s7`. No function allocates, saves or restores it.
        """
    def enable_stack_maps(self) -> None:
        """Gives every call in every function a stack map, so that a collector can walk the stack and find the
        references. Each function then has a frame pointer.
        """
    def function_text(self, name: str) -> str:
        """One function of the module, as MIR text."""
    def trace_phis(self, name: str) -> str:
        """The PHIs that a function's variables become, each with its input from each predecessor. It is what
        `Options.trace_phi` prints.
        """
    def remove_function(self, name: str) -> Function:
        """Takes away a function's body, as after an error that names it. The function stays declared: give it
        another body through the result, or leave it to the linker.
        """
    def variable_locations(self, function: str) -> VariableLocations:
        """Runs assignment tracking on a copy of a function that has debug information."""
    def define_data(self, symbol: Symbol, contents: Data) -> None:
        """Gives a data object its contents. After an error the module is as it was."""
    def anonymous_data(self, contents: Data) -> Symbol:
        """Defines a private data object that needs no name."""
    def string(self, bytes: builtins.bytes | bytearray) -> Symbol:
        """A constant of these bytes and then a zero, as C's string literals are. Equal strings have the same id, and
        the linker may merge them with those of other objects.
        """
    def define_alias(self, name: str, linkage: Linkage, target: Symbol, offset: builtins.int) -> Symbol:
        """Defines `name` as the place `offset` bytes into `target`, which the module must define too. With an offset
        of zero, an alias of a function can be found and called.
        """
    def define_indirect_function(
        self,
        name: str,
        signature: Signature,
        linkage: Linkage,
        resolver: Function,
    ) -> Function:
        """Defines `name` as the function whose address `resolver` returns when the program is loaded: GNU's `ifunc`.
        The module must define the resolver. Only objects can have one.
        """
    def set_visibility(self, symbol: Symbol, visibility: Visibility) -> None:
        """Says who can see a symbol once it is linked."""
    def set_dll_storage(self, symbol: Symbol, storage: DllStorage) -> None:
        """Says that a DLL defines a symbol, or that the one which it is linked into exports it. Other systems than
        Windows ignore it.
        """
    def add_linker_option(self, option: str, value: str | None = None) -> None:
        """Has the object give the linker an option, such as `-lz` or `/DEFAULTLIB:ws2_32`, with its argument if that
        is a word of its own. Only macOS and Windows have a place for it; to write an ELF object is then an error.
        """
    def set_code_view(self, is_used: bool) -> None:
        """Chooses between CodeView and DWARF on Windows. Without this, MSVC's flavour has the first and MinGW's the
        second.
        """
    def set_dso_local(self, symbol: Symbol) -> None:
        """Promises that a symbol ends up in the same executable or library and is not interposed, so code reaches it
        directly.
        """
    def set_section(self, symbol: Symbol, name: str) -> None:
        """Puts a definition in the section of this name."""
    def set_comdat(self, symbol: Symbol, group: str) -> None:
        """Puts a definition in a group, of which the linker keeps one copy from all its objects. Its linkage is
        usually weak.
        """
    def set_copies(self, symbol: Symbol, copies: Copies) -> None:
        """Says what is known of the other definitions of a weak symbol, which decides whether it may be inlined or
        dropped.
        """
    def set_alignment(self, symbol: Symbol, bytes: builtins.int) -> None:
        """Aligns a function or data object to at least this many bytes, which is a power of two. Of a declaration it
        is a promise.
        """
    def associate(self, data: Symbol, other: Symbol) -> None:
        """Makes the linker keep or drop `data` together with `other`."""
    def set_externally_initialized(self, data: Symbol) -> None:
        """Says that something outside the program may write `data` before it starts, so no pass relies on its
        contents.
        """
    def set_prefix(self, function: Function, bytes: builtins.bytes | bytearray) -> None:
        """Puts bytes just before a function's code, where a program can read them from its address."""
    def forbid_calls(self, function: Function, message: str) -> None:
        """Makes any call of a function that is left after optimisation an error with this message."""
    def set_allocation_size(self, function: Function, size: builtins.int, count: builtins.int | None = None) -> None:
        """Says that a function returns a new object, whose size is the parameter `size`, times the parameter `count`
        if there is one. `FunctionBuilder.object_size` uses that.
        """
    def set_purity(self, function: Function, purity: Purity) -> None:
        """Says what every call of a function may do. It is undefined behaviour if one does more."""
    def set_inlining(self, function: Function, inlining: Inlining) -> None:
        """Tells the inliner, which runs at `OptLevel.O3`, how to treat a function."""
    def mark_used(self, symbol: Symbol) -> None:
        """Keeps a definition that nothing refers to, through the optimiser. The linker may still drop it."""
    def retain(self, symbol: Symbol) -> None:
        """Keeps a definition that nothing refers to, through the optimiser and the linker's `--gc-sections`."""
    def allow_interposition(self, symbol: Symbol) -> None:
        """Says that another library may replace a definition by one that means something else, so no pass relies on
        it.
        """
    def set_mergeable(self, data: Symbol, kind: Mergeable) -> None:
        """Lets the linker merge constant data with its equals in other objects. Its address then need not be its
        own.
        """
    def set_thread_model(self, data: Symbol, model: ThreadModel) -> None:
        """Lets code reach thread-local data by a quicker model than the general one."""
    def mark_large(self, data: Symbol) -> None:
        """Lets data lie more than 2 GiB from the code, as the medium and large code models do. Every module that
        uses it must say so.
        """
    def call_without_plt(self, function: Function) -> None:
        """Calls a function through the global offset table, and not the procedure linkage table."""
    def call_helpers_without_plt(self) -> None:
        """Does so for the helpers that compiled code calls by itself, such as `memcpy`, unless the module declares
        them.
        """
    def harden(self, hardening: Hardening) -> None:
        """Gives every function a protection, and says so in the object. To compile fails if the target lacks it."""
    def add_assembly(self, text: str) -> None:
        """Adds lines of assembly outside any function. They may define functions and data, which the module then
        declares by their names. `docs/assembly.md` says what they may have.
        """
    def add_constructor(self, function: Function, priority: builtins.int) -> None:
        """Makes a function, which has no parameters or results, run before `main` or when a `Jit` loads the module.
        Lower priorities run earlier. C's default is 65535, and its runtime reserves those up to 100.
        """
    def add_destructor(self, function: Function, priority: builtins.int) -> None:
        """Makes a function, which has no parameters or results, run at exit or when a `Jit` frees the module. Lower
        priorities run later.
        """
    def add_initializer(
        self,
        function: Function,
        priority: builtins.int,
        at_exit: bool,
        key: Symbol | None = None,
    ) -> None:
        """Adds a constructor, or with `at_exit` a destructor. One that has a `key` is for that data, and does not
        run if the linker drops the data's comdat for another copy.
        """
    def declare_function(self, name: str, signature: Signature, linkage: Linkage = ...) -> Function:
        """Declares a function. If it is never defined, the linker or the JIT's host must provide it. To declare a
        name again gives the same id, and is an error unless the declarations agree.
        """
    def declare_data(self, name: str, linkage: Linkage = ...) -> Symbol:
        """Declares a data object, or gives its id again. If it is never defined, the linker or the JIT's host must
        provide it.
        """
    def declare_thread_local(self, name: str, linkage: Linkage = ...) -> Symbol:
        """Declares a data object of which each thread has its own copy, or gives its id again."""
    def declare_label(self) -> Symbol:
        """Declares a new name for the address of a block, which `FunctionBuilder.label_block` must give to one."""
    def find_symbol(self, name: str) -> Symbol | None:
        """The function, data object or alias of this name, in a module that was built or read."""
    def find_function(self, name: str) -> Function | None:
        """The function of this name, in a module that was built or read. MIR text gives no signature to one that it
        only declares, so that is found only after `Module.declare_function`.
        """
    @property
    def functions(self) -> list[Function]:
        """Every function that `Module.find_function` finds."""
    def name_of(self, symbol: Symbol) -> str:
        """The name of a symbol."""
    def is_defined(self, symbol: Symbol) -> bool:
        """Whether the module has a symbol's definition."""

@final
class DebugInfo:
    """Adds to a module's description of its source. Sizes and offsets are in bytes."""

    # The rest of this class is generated.
    def use_dwarf_4(self) -> None:
        """Writes DWARF 4, for readers that lack 5."""
    def file(self, name: str, directory: str) -> DebugFile:
        """A file. A `name` that is not absolute is taken from `directory`."""
    def unit(self, file: DebugFile, producer: str, language: builtins.int) -> None:
        """Names the main file, the compiler, and the language by its `DW_LANG_` number. Without this they are the
        first file, mirlin, and C. Only the first call counts.
        """
    def basic_type(self, name: str, size: builtins.int, encoding: Encoding) -> DebugType:
        """A number, a character or a truth value."""
    def pointer_type(self, to: DebugType | None = None) -> DebugType:
        """A pointer to a type, or to anything."""
    def alias_type(self, name: str, ty: DebugType) -> DebugType:
        """Another name for a type."""
    def array_type(self, element: DebugType, count: builtins.int) -> DebugType:
        """An array."""
    def enum_type(self, name: str, base: DebugType, values: Sequence[tuple[str, builtins.int]]) -> DebugType:
        """An integer type whose values have names."""
    def struct_type(self, name: str, size: builtins.int) -> DebugType:
        """A struct. Its fields come later, from `DebugInfo.set_fields`, so that they can point to it."""
    def union_type(self, name: str, size: builtins.int) -> DebugType:
        """A union. Its members come from `DebugInfo.set_fields`."""
    def set_fields(self, whole: DebugType, fields: Sequence[tuple[str, DebugType, builtins.int]]) -> None:
        """Gives a struct or union the name, type and offset of each field."""
    def function(self, name: str, file: DebugFile, line: builtins.int, result: DebugType | None = None) -> DebugScope:
        """A function. Give it to `FunctionBuilder.set_debug_function`."""
    def block(self, parent: DebugScope) -> DebugScope:
        """A block within a scope. Its variables can be seen wherever the code has a location in it."""
    def inlined(self, scope: DebugScope, call: DebugLocation) -> DebugScope:
        """A scope of a callee, as it is inlined at `call`. Give each call a location of its own."""
    def location(self, scope: DebugScope, line: builtins.int, column: builtins.int) -> DebugLocation:
        """A new location. Lines and columns count from 1; a zero is none."""
    def variable(self, scope: DebugScope, name: str, line: builtins.int, ty: DebugType) -> DebugVariable:
        """A local variable. One serves for all the calls at which its function is inlined."""
    def parameter(
        self,
        function: DebugScope,
        index: builtins.int,
        name: str,
        line: builtins.int,
        ty: DebugType,
    ) -> DebugVariable:
        """A parameter of a function, counted from 0."""
    def global_(self, symbol: Symbol, name: str, file: DebugFile, line: builtins.int, ty: DebugType) -> None:
        """Describes a data object of the module."""

@final
class Function:
    """A declared function: what is needed to call it or to build its body."""

    @property
    def name(self) -> str: ...
    @property
    def module(self) -> Module: ...
    def __call__(self, *args: _Scalar) -> Any:
        """Appends a call to the builder that the arguments are from. It gives None, a `Value` or a tuple."""
    # The rest of this class is generated.
    @property
    def symbol(self) -> Symbol:
        """The function's name, for taking its address."""
    @property
    def target(self) -> Target:
        """The target of the module that declares it."""
    @property
    def signature(self) -> Signature:
        """The signature that it was declared with."""

@final
class FunctionBuilder:
    """Builds the body of a function. Leaving `with builder:` defines it, and `str(builder)` is its MIR so far."""

    def __new__(cls, function: Function) -> Self: ...
    @staticmethod
    def raw(function: Function) -> FunctionBuilder:
        """Starts a body that takes its parameters from physical registers itself. Fill it with `instruction`."""
    def __enter__(self) -> Self: ...
    def __exit__(
        self, kind: type[BaseException] | None, value: BaseException | None, traceback: TracebackType | None, /
    ) -> None: ...
    @property
    def function(self) -> Function: ...
    @property
    def params(self) -> list[Value]: ...
    def param(self, index: builtins.int) -> Value:
        """A parameter, counted from 0."""
    def constant(self, ty: Type, value: _Scalar) -> Value:
        """A constant of any type, which for a vector is in each lane. A value of that type is given back."""
    def set(self, variable: Variable, value: _Scalar) -> None:
        """Copies a value or a number into a variable."""
    def ret(self, *results: _Scalar) -> None:
        """Ends the block by returning values or numbers."""
    # The rest of this class is generated.
    def type_of(self, value: Value) -> Type:
        """The type of a value."""
    def atomic_exchange(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores `value`, and gives what was there. As every atomic update does, it takes one indivisible step,
        which is sequentially consistent unless the access has another ordering.
        """
    def atomic_add(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Adds `value` in memory, wrapping, and gives what was there."""
    def atomic_sub(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Subtracts `value` in memory, wrapping, and gives what was there."""
    def atomic_and(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores `old & value`, and gives `old`."""
    def atomic_nand(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores `old & value` with every bit flipped, and gives `old`."""
    def atomic_or(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores `old | value`, and gives `old`."""
    def atomic_xor(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores `old ^ value`, and gives `old`."""
    def atomic_smin(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores the lesser of signed `old` and `value`, and gives `old`."""
    def atomic_smax(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores the greater of signed `old` and `value`, and gives `old`."""
    def atomic_umin(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores the lesser of unsigned `old` and `value`, and gives `old`."""
    def atomic_umax(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores the greater of unsigned `old` and `value`, and gives `old`."""
    def atomic_usub_sat(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores unsigned `old - value`, or zero if `value` is greater, and gives `old`."""
    def atomic_usub_if_enough(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores unsigned `old - value`, or `old` if `value` is greater, and gives `old`."""
    def atomic_increment_wrapping(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores `old + 1`, or zero if unsigned `old` is at least `value`, and gives `old`."""
    def atomic_decrement_wrapping(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores `old - 1`, or `value` if unsigned `old` is zero or greater than that, and gives `old`."""
    def atomic_fadd(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Adds a float in memory, and gives what was there."""
    def atomic_fsub(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Subtracts a float in memory, and gives what was there."""
    def atomic_fmin_num(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores the lesser float, or the other if one is a NaN, and gives what was there."""
    def atomic_fmax_num(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores the greater float, or the other if one is a NaN, and gives what was there."""
    def atomic_fminimum(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores the lesser float, or a NaN if either is one, and gives what was there."""
    def atomic_fmaximum(self, address: Value, value: Value, access: Access = ...) -> Value:
        """Stores the greater float, or a NaN if either is one, and gives what was there."""
    def compare_exchange(self, address: Value, expected: Value, new: Value, access: Access = ...) -> Value:
        """Stores `new` if memory holds `expected`, and gives what was there. It never fails spuriously, so it has
        stored just if that equals `expected`. The ordering holds in both cases.
        """
    def fence(self, ordering: AtomicOrdering) -> None:
        """Orders this thread's accesses as other threads see them, as C's `atomic_thread_fence` does."""
    def signal_fence(self, ordering: AtomicOrdering) -> None:
        """Orders this thread's accesses as its own signal handlers see them. It is no code."""
    def call(self, callee: Function, args: Sequence[Value]) -> list[Value]:
        """Calls a function, and gives its results. It is undefined behaviour if its definition has another
        signature.
        """
    def call_variadic(self, callee: Function, extra: Sequence[Type], args: Sequence[Value]) -> list[Value]:
        """Calls a variadic function. `extra` describes the arguments that follow the fixed ones."""
    def call_indirect(self, address: Value, signature: Signature, args: Sequence[Value]) -> list[Value]:
        """Calls the function at an address."""
    def tail_call(self, callee: Function, args: Sequence[Value]) -> None:
        """Ends the block by returning what `callee` returns, with a jump in place of the call at every level. Unless
        both have the tail convention, the callee's arguments must need no more stack than this function's own.
        """
    def tail_call_indirect(self, address: Value, signature: Signature, args: Sequence[Value]) -> None:
        """A tail call of the function at an address."""
    def allow_tail_call(self) -> None:
        """Directly after a call: promises that the callee does not touch this function's frame. If its results are
        then returned, `-O2` makes it a jump where it can. Unlike `FunctionBuilder.tail_call`, it otherwise stays
        a call.
        """
    def mark_throwing(self) -> None:
        """Directly after a call: says that it never returns but may unwind, so the stack protector checks its guard
        first.
        """
    def set_jump(self, buffer: Value) -> Value:
        """C's `__builtin_setjmp`, on x86-64 only. The buffer has five words, of which the first must hold the frame
        address and the third the saved stack. The 32-bit result is 0, and then 1 after each
        `FunctionBuilder.long_jump`.
        """
    def long_jump(self, buffer: Value) -> None:
        """C's `__builtin_longjmp`, on x86-64 only. It ends the block. The function that set the buffer must not have
        returned.
        """
    def calls_returns_twice(self) -> None:
        """Declares that this function calls one that can return twice. The C library's, such as `setjmp`, are known
        by name.
        """
    def va_start(self) -> Value:
        """In a variadic function: a pointer to a new `va_list`, at the first of the extra arguments. It needs no
        `va_end`.
        """
    def va_copy(self, list: Value) -> Value:
        """A pointer to a new `va_list` that is as far on as `list`."""
    def va_arg(self, list: Value, param: Type) -> Value:
        """Takes the next argument from a list. `param` must be as the caller passed it: C passes a `float` as a
        `double`, and a narrow integer as an `int`.
        """
    def va_list_argument(self, list: Value) -> Value:
        """The pointer to pass for a parameter that C declares as `va_list`, as that of `vprintf`. The callee uses
        the list up.
        """
    def new_block(self) -> Block:
        """Makes a block. Blocks are laid out in the order in which they are first switched to."""
    def mark_cold(self) -> None:
        """Says that the current block rarely runs. At `-O2` it goes out of the way, and has the last claim on
        registers.
        """
    @property
    def current_block(self) -> Block:
        """The block that is being appended to."""
    @property
    def is_ended(self) -> bool:
        """Whether the current block has its end: a jump, a branch or a return."""
    def switch_to(self, block: Block) -> None:
        """Appends to `block` from now on."""
    def variable(self, name: str, ty: Type) -> Variable:
        """A variable. It holds nothing until it is set, and to read it before then, on any path, is a mistake.
        `name` is for messages.
        """
    def get(self, variable: Variable) -> Value:
        """What a variable holds now. Setting it later does not change this value."""
    def phi(self, ty: Type) -> Value:
        """A value that depends on the edge by which the current block is entered, for a front end that has SSA form.
        Give it one input for each predecessor with `FunctionBuilder.add_incoming`.
        """
    def add_incoming(self, phi: Value, value: Value, predecessor: Block) -> None:
        """Makes `phi` be `value` when its block is entered from `predecessor`."""
    def jump(self, target: Block) -> None:
        """Ends the block with a jump."""
    def branch(self, condition: Value, yes: Block, no: Block) -> None:
        """Ends the block with a jump to `yes` if `condition`, which has one bit, is set, or else to `no`."""
    def branch_nonzero(self, value: Value, yes: Block, no: Block) -> None:
        """Ends the block with a jump to `yes` if an integer or pointer of any width is not zero, or else to `no`."""
    def jump_by_index(self, index: Value, targets: Sequence[Block]) -> None:
        """Ends the block with a jump to entry `index` of `targets`. An index past the last is undefined behaviour,
        so most front ends want `FunctionBuilder.switch`, which makes a table where that pays.
        """
    def label_block(self, block: Block, label: Symbol) -> None:
        """Makes `label`, from `Module.declare_label`, the address of a block. Code takes it with
        `FunctionBuilder.address_of`, and data with `Data.address`.
        """
    def jump_indirect(self, address: Value, targets: Sequence[Block]) -> None:
        """Ends the block with a jump to the address of a block. It is undefined behaviour unless that is one of
        `targets`.
        """
    def switch(self, value: Value, cases: Sequence[tuple[builtins.int, Block]], default: Block) -> None:
        """Ends the block with a jump to the case that equals `value`, or else to `default`. The cases must differ."""
    def avoid_jump_tables(self) -> None:
        """Makes every switch of the function a tree of comparisons, never an indirect jump."""
    def unreachable(self) -> None:
        """Ends a block whose end is never reached. To reach it is undefined behaviour."""
    def set_source_location(self, location: builtins.int) -> None:
        """Marks the instructions that follow with a number of the front end's choice, which their traps report. Zero
        is no mark. Without debug information it stays with every instruction through every pass, and shows in
        errors too.
        """
    def set_debug_function(self, function: DebugScope) -> None:
        """Says which function of the source this is. It comes before any other debug information for the body."""
    def set_debug_location(self, location: DebugLocation) -> None:
        """Gives the instructions and records that follow a place in the source."""
    def debug_variable(self, variable: DebugVariable, kept: Variable) -> None:
        """Says that the source's variable is `kept`: it is assigned wherever that is set. The record goes in an open
        block.
        """
    def debug_declare(self, variable: DebugVariable, address: Value) -> None:
        """Says that a variable is at `address` for its whole life."""
    def debug_value(self, variable: DebugVariable, value: Value | None = None) -> None:
        """Says that from here on a variable equals `value`, or with `None` that it is unknown."""
    def new_assignment(self) -> Assignment:
        """A new id, for a front end that removes or moves the stores to a variable's home."""
    def debug_assign(
        self,
        variable: DebugVariable,
        value: Value | None,
        assignment: Assignment,
        address: Value,
    ) -> None:
        """Says that here the source assigns `value` to a variable whose home is at `address`. The home is current
        wherever the last store to it belongs to the variable's last assignment.
        """
    def tag_store(self, assignment: Assignment) -> None:
        """Makes the store, copy or fill that was just appended part of an assignment."""
    def tag_stack_object(self, address: Value, assignment: Assignment) -> None:
        """Makes the coming of a stack object an assignment. From its record on, the object is the variable's home."""
    def unwind_to(self, pad: Block, personality: Function, clauses: Sequence[Clause]) -> None:
        """Directly after a call of any kind: makes it go to `pad` if it unwinds and one of `clauses` applies. The
        first that does decides. The builder goes on in a new block, where the call has returned.

        A function has one personality function, such as C++'s `__gxx_personality_v0`.
        """
    def landing_pad(self) -> tuple[Value, Value]:
        """In a block that only unwinding leads to: the pointer to the exception, and the 32-bit selector of the
        clause.
        """
    def selector(self, ty: Symbol | None = None) -> Value:
        """The selector that a landing pad of this function gets for `Clause.catch` of `ty`."""
    def resume(self, exception: Value) -> None:
        """Ends the block by letting an exception go on to the caller."""
    def fadd(self, a: Value, b: Value) -> Value:
        """`a + b`, on floats. As all their arithmetic does, it rounds to nearest, and the bits of a NaN that it
        makes are not specified.
        """
    def fsub(self, a: Value, b: Value) -> Value:
        """`a - b`, on floats."""
    def fmul(self, a: Value, b: Value) -> Value:
        """`a * b`, on floats. It is never fused with an addition."""
    def fdiv(self, a: Value, b: Value) -> Value:
        """`a / b`, on floats. A zero divisor gives an infinity or a NaN, and never a trap."""
    def frem(self, a: Value, b: Value) -> Value:
        """The remainder of `a / b` on floats, which has the sign of `a`. It calls the maths library's `fmod`."""
    def fpow(self, a: Value, b: Value) -> Value:
        """`a` to the power of `b`. It calls the maths library's `pow`."""
    def fmin_num(self, a: Value, b: Value) -> Value:
        """The lesser float. If one is a NaN, it is the other. Of two zeros it may be either."""
    def fmax_num(self, a: Value, b: Value) -> Value:
        """The greater float. If one is a NaN, it is the other. Of two zeros it may be either."""
    def fminimum(self, a: Value, b: Value) -> Value:
        """The lesser float, or a NaN if either is one. `-0.0` is less than `0.0`."""
    def fmaximum(self, a: Value, b: Value) -> Value:
        """The greater float, or a NaN if either is one. `0.0` is greater than `-0.0`."""
    def fcopysign(self, a: Value, b: Value) -> Value:
        """`a` with the sign of `b`. No other bit changes, even of a NaN."""
    def fadd_reassoc(self, a: Value, b: Value) -> Value:
        """`a + b` on floats, with the flag `reassoc`: `-O3` may regroup a loop's sum, which changes its rounding."""
    def fsub_reassoc(self, a: Value, b: Value) -> Value:
        """`a - b` on floats, with the flag `reassoc`."""
    def fmul_reassoc(self, a: Value, b: Value) -> Value:
        """`a * b` on floats, with the flag `reassoc`."""
    def fma(self, a: Value, b: Value, c: Value) -> Value:
        """`a * b + c`, rounded once. Where the target has no such instruction, it calls the maths library."""
    def fneg(self, a: Value) -> Value:
        """A float with its sign flipped. Unlike `0.0 - a`, this makes `-0.0` of `0.0`."""
    def fabs(self, a: Value) -> Value:
        """A float with its sign cleared. No other bit changes, even of a NaN."""
    def fsqrt(self, a: Value) -> Value:
        """The square root. A number below zero gives a NaN, and `-0.0` stays as it is."""
    def ffloor(self, a: Value) -> Value:
        """The whole number at or below a float. As in every rounding, a zero result keeps the sign, and an infinity
        stays.
        """
    def fceil(self, a: Value) -> Value:
        """The whole number at or above a float."""
    def ftrunc(self, a: Value) -> Value:
        """A float without its fraction."""
    def fround(self, a: Value) -> Value:
        """The nearest whole number. A half goes away from zero."""
    def fround_even(self, a: Value) -> Value:
        """The nearest whole number. A half goes to the even one."""
    def frint(self, a: Value) -> Value:
        """A whole number by the current rounding mode, as C's `rint`."""
    def fnearbyint(self, a: Value) -> Value:
        """A whole number by the current rounding mode, as C's `nearbyint`, which raises no inexact flag."""
    def fexp(self, a: Value) -> Value:
        """e to the power of `a`. It calls the maths library's `exp`, and is as accurate as that."""
    def fexp2(self, a: Value) -> Value:
        """Two to the power of `a`. It calls the maths library's `exp2`."""
    def flog(self, a: Value) -> Value:
        """The natural logarithm. It calls the maths library's `log`, so zero gives minus infinity, and less a NaN."""
    def flog2(self, a: Value) -> Value:
        """The logarithm to base two. It calls the maths library's `log2`."""
    def flog10(self, a: Value) -> Value:
        """The logarithm to base ten. It calls the maths library's `log10`."""
    def fsin(self, a: Value) -> Value:
        """The sine of an angle in radians. It calls the maths library's `sin`."""
    def fcos(self, a: Value) -> Value:
        """The cosine of an angle in radians. It calls the maths library's `cos`."""
    def ftan(self, a: Value) -> Value:
        """The tangent of an angle in radians. It calls the maths library's `tan`."""
    def fptrunc(self, to: Type, a: Value) -> Value:
        """A float rounded to a narrower one. One that is too large becomes an infinity."""
    def fpext(self, to: Type, a: Value) -> Value:
        """A float as a wider one, exactly."""
    def fptosi(self, to: Type, a: Value) -> Value:
        """A float as a signed integer, toward zero. A NaN, or a number that does not fit, gives poison."""
    def fptoui(self, to: Type, a: Value) -> Value:
        """A float as an unsigned integer, toward zero. A NaN, or a number that does not fit, gives poison."""
    def fptosi_sat(self, to: Type, a: Value) -> Value:
        """A float as a signed integer, toward zero, or the nearest that the type holds. A NaN gives zero."""
    def fptoui_sat(self, to: Type, a: Value) -> Value:
        """A float as an unsigned integer, toward zero, or the nearest that the type holds. A NaN gives zero."""
    def sitofp(self, to: Type, a: Value) -> Value:
        """A signed integer as the nearest float."""
    def uitofp(self, to: Type, a: Value) -> Value:
        """An unsigned integer as the nearest float."""
    def fcmp(self, predicate: FloatPredicate, a: Value, b: Value) -> Value:
        """Compares floats. The result has one bit for each lane. The two zeros are equal, and a NaN is unordered,
        even with itself.
        """
    def is_float_class(self, a: Value, classes: builtins.int) -> Value:
        """Whether a float is in one of some classes. From the lowest, the bits of `classes` stand for a signalling
        NaN, a quiet NaN, the negative infinity, normal, subnormal and zero, and the positive zero, subnormal,
        normal and infinity.
        """
    def stack_object(self, size: builtins.int, align: builtins.int) -> Value:
        """The address of `size` new bytes in the function's frame. It can be used in any block. The bytes may be
        anything at first.
        """
    def stack_buffer(self, size: builtins.int, align: builtins.int) -> Value:
        """As `FunctionBuilder.stack_object`, for an array that a program might overrun. Every `Protector` guards it."""
    def stack_object_of_kind(self, size: builtins.int, align: builtins.int, kind: Buffer) -> Value:
        """As `FunctionBuilder.stack_object`, and says what the object is to the `Protector`."""
    def dynamic_stack_object(self, size: Value, align: builtins.int) -> Value:
        """The address of `size` new bytes on the stack, which last until the function returns or the stack is
        restored. The size is unsigned.
        """
    def start_lifetime(self, object: Value) -> None:
        """Begins the life of a stack object. An object that has such a start holds nothing before it, and may share
        its place with others whose lives are apart from its own.
        """
    def end_lifetime(self, object: Value) -> None:
        """Ends the life of a stack object, until its next start."""
    def save_stack(self) -> Value:
        """The stack pointer, for `FunctionBuilder.restore_stack`."""
    def restore_stack(self, saved: Value) -> None:
        """Frees the dynamic stack objects that were made since this function saved the stack."""
    def frame_address_at(self, depth: builtins.int) -> Value:
        """The frame pointer of the caller that is `depth` calls up, where 0 is this function. Each frame on the way
        must have a frame pointer. On MIPS the depth must be 0.
        """
    def return_address(self, depth: builtins.int) -> Value:
        """Where the function that is `depth` calls up returns to, as for `FunctionBuilder.frame_address_at`."""
    def keep_frame_pointer(self) -> None:
        """Gives the function a frame pointer, whatever the options say."""
    def choose_features(self, list: str) -> None:
        """Adds or removes features of the processor for this function alone, by a list such as `+avx2,-fma`. That
        changes its instructions, and never how it is called. Call it only where the processor has what is added.
        """
    def save_all_registers(self) -> None:
        """Makes the prologue save every callee-saved register, so that a conservative collector finds them in the
        frame.
        """
    def make_naked(self) -> None:
        """Leaves out the prologue. The body must be inline assembly that finds its own arguments and returns by
        itself.
        """
    def realign_stack(self) -> None:
        """Lets the function be called with a stack that is aligned only to a word."""
    def forbid_implicit_floats(self) -> None:
        """Keeps copies and fills of memory out of the vector registers."""
    def protect_stack(self, strength: Protector) -> None:
        """Asks for the stack protector, which calls the C library's `__stack_chk_fail` if a buffer was overrun."""
    def omit_unwind_table(self) -> None:
        """Promises that nothing unwinds through the function, so that an object needs no unwind table for it."""
    def add(self, a: Value, b: Value) -> Value:
        """`a + b`, wrapping."""
    def sub(self, a: Value, b: Value) -> Value:
        """`a - b`, wrapping."""
    def mul(self, a: Value, b: Value) -> Value:
        """`a * b`, wrapping."""
    def smul_high(self, a: Value, b: Value) -> Value:
        """The upper half of the signed product of twice the width."""
    def umul_high(self, a: Value, b: Value) -> Value:
        """The upper half of the unsigned product of twice the width."""
    def sdiv(self, a: Value, b: Value) -> Value:
        """Signed `a / b`, toward zero. To divide by zero, or the least number by -1, is undefined behaviour."""
    def udiv(self, a: Value, b: Value) -> Value:
        """Unsigned `a / b`. To divide by zero is undefined behaviour."""
    def srem(self, a: Value, b: Value) -> Value:
        """The signed remainder, which has the sign of `a`. To divide by zero, or the least number by -1, is
        undefined behaviour.
        """
    def urem(self, a: Value, b: Value) -> Value:
        """The unsigned remainder. To divide by zero is undefined behaviour."""
    def and_(self, a: Value, b: Value) -> Value:
        """`a & b`."""
    def or_(self, a: Value, b: Value) -> Value:
        """`a | b`."""
    def xor(self, a: Value, b: Value) -> Value:
        """`a ^ b`."""
    def shl(self, a: Value, b: Value) -> Value:
        """`a << b`. The amount is unsigned, and of any width. A shift by the width of `a` or more gives poison."""
    def lshr(self, a: Value, b: Value) -> Value:
        """`a >> b`, filling with zeros. A shift by the width or more gives poison."""
    def ashr(self, a: Value, b: Value) -> Value:
        """`a >> b`, filling with the sign. A shift by the width or more gives poison."""
    def rotl(self, a: Value, b: Value) -> Value:
        """`a` rotated left by `b`, which is taken modulo the width."""
    def rotr(self, a: Value, b: Value) -> Value:
        """`a` rotated right by `b`, which is taken modulo the width."""
    def smin(self, a: Value, b: Value) -> Value:
        """The lesser of two signed numbers."""
    def smax(self, a: Value, b: Value) -> Value:
        """The greater of two signed numbers."""
    def umin(self, a: Value, b: Value) -> Value:
        """The lesser of two unsigned numbers."""
    def umax(self, a: Value, b: Value) -> Value:
        """The greater of two unsigned numbers."""
    def sadd_sat(self, a: Value, b: Value) -> Value:
        """Signed `a + b`, or the nearest number that the type holds."""
    def uadd_sat(self, a: Value, b: Value) -> Value:
        """Unsigned `a + b`, or all ones if that is too large."""
    def ssub_sat(self, a: Value, b: Value) -> Value:
        """Signed `a - b`, or the nearest number that the type holds."""
    def usub_sat(self, a: Value, b: Value) -> Value:
        """Unsigned `a - b`, or zero if `b` is greater."""
    def sshl_sat(self, a: Value, b: Value) -> Value:
        """Signed `a << b`, or the nearest number that the type holds. A shift by the width or more gives poison."""
    def ushl_sat(self, a: Value, b: Value) -> Value:
        """Unsigned `a << b`, or all ones if a bit is lost. A shift by the width or more gives poison."""
    def add_nsw(self, a: Value, b: Value) -> Value:
        """`a + b`, with the flag `nsw`: a signed overflow gives poison, which lets `-O3` widen an index."""
    def sub_nsw(self, a: Value, b: Value) -> Value:
        """`a - b`, with the flag `nsw`: a signed overflow gives poison."""
    def mul_nsw(self, a: Value, b: Value) -> Value:
        """`a * b`, with the flag `nsw`: a signed overflow gives poison."""
    def shl_nsw(self, a: Value, b: Value) -> Value:
        """`a << b`, with the flag `nsw`: a signed overflow gives poison."""
    def add_nuw(self, a: Value, b: Value) -> Value:
        """`a + b`, with the flag `nuw`: an unsigned overflow gives poison."""
    def sub_nuw(self, a: Value, b: Value) -> Value:
        """`a - b`, with the flag `nuw`: an unsigned overflow gives poison."""
    def mul_nuw(self, a: Value, b: Value) -> Value:
        """`a * b`, with the flag `nuw`: an unsigned overflow gives poison."""
    def shl_nuw(self, a: Value, b: Value) -> Value:
        """`a << b`, with the flag `nuw`: an unsigned overflow gives poison."""
    def add_imm(self, a: Value, b: builtins.int) -> Value:
        """`a + b`, wrapping. The number is truncated or sign-extended to each lane of `a`, as in every `_imm`
        method.
        """
    def sub_imm(self, a: Value, b: builtins.int) -> Value:
        """`a - b`, wrapping, where `b` is a number."""
    def mul_imm(self, a: Value, b: builtins.int) -> Value:
        """`a * b`, wrapping, where `b` is a number."""
    def sdiv_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.sdiv` by a number."""
    def udiv_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.udiv` by a number."""
    def srem_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.srem` by a number."""
    def urem_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.urem` by a number."""
    def and_imm(self, a: Value, b: builtins.int) -> Value:
        """`a & b`, where `b` is a number."""
    def or_imm(self, a: Value, b: builtins.int) -> Value:
        """`a | b`, where `b` is a number."""
    def xor_imm(self, a: Value, b: builtins.int) -> Value:
        """`a ^ b`, where `b` is a number."""
    def shl_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.shl` by a number."""
    def lshr_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.lshr` by a number."""
    def ashr_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.ashr` by a number."""
    def rotl_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.rotl` by a number."""
    def rotr_imm(self, a: Value, b: builtins.int) -> Value:
        """`FunctionBuilder.rotr` by a number."""
    def sadd_overflow(self, a: Value, b: Value) -> tuple[Value, Value]:
        """`a + b`, wrapping, and one bit that is set if the signed sum does not fit."""
    def uadd_overflow(self, a: Value, b: Value) -> tuple[Value, Value]:
        """`a + b`, wrapping, and one bit that is the carry."""
    def ssub_overflow(self, a: Value, b: Value) -> tuple[Value, Value]:
        """`a - b`, wrapping, and one bit that is set if the signed difference does not fit."""
    def usub_overflow(self, a: Value, b: Value) -> tuple[Value, Value]:
        """`a - b`, wrapping, and one bit that is the borrow."""
    def smul_overflow(self, a: Value, b: Value) -> tuple[Value, Value]:
        """`a * b`, wrapping, and one bit that is set if the signed product does not fit."""
    def umul_overflow(self, a: Value, b: Value) -> tuple[Value, Value]:
        """`a * b`, wrapping, and one bit that is set if the unsigned product does not fit."""
    def funnel_shl(self, high: Value, low: Value, amount: Value) -> Value:
        """The upper half of the two joined and shifted left. The amount is taken modulo the width of one, so zero
        gives `high`.
        """
    def funnel_shr(self, high: Value, low: Value, amount: Value) -> Value:
        """The lower half of the two joined and shifted right. The amount is taken modulo the width of one, so zero
        gives `low`.
        """
    def abs(self, a: Value) -> Value:
        """The magnitude of a signed number. The least number stays as it is."""
    def swap_bytes(self, a: Value) -> Value:
        """`a` with its bytes in reverse order. Its width must be whole bytes."""
    def reverse_bits(self, a: Value) -> Value:
        """`a` with its bits in reverse order."""
    def count_ones(self, a: Value) -> Value:
        """The number of bits that are set."""
    def leading_zeros(self, a: Value) -> Value:
        """The number of zeros above the highest bit that is set. Zero gives the width."""
    def trailing_zeros(self, a: Value) -> Value:
        """The number of zeros below the lowest bit that is set. Zero gives the width."""
    def leading_zeros_of_nonzero(self, a: Value) -> Value:
        """The number of zeros above the highest bit that is set. Zero gives poison."""
    def trailing_zeros_of_nonzero(self, a: Value) -> Value:
        """The number of zeros below the lowest bit that is set. Zero gives poison."""
    def scmp(self, to: Type, a: Value, b: Value) -> Value:
        """-1, 0 or 1, as signed `a` is less than, equal to or greater than `b`. The result has at least two bits."""
    def ucmp(self, to: Type, a: Value, b: Value) -> Value:
        """-1, 0 or 1, as unsigned `a` is less than, equal to or greater than `b`. The result has at least two bits."""
    def neg(self, a: Value) -> Value:
        """`0 - a`, wrapping."""
    def not_(self, a: Value) -> Value:
        """`a` with every bit flipped. Of a condition, that is its opposite."""
    def icmp(self, predicate: IntPredicate, a: Value, b: Value) -> Value:
        """Compares integers or pointers. The result has one bit for each lane."""
    def icmp_imm(self, predicate: IntPredicate, a: Value, b: builtins.int) -> Value:
        """Compares an integer or a pointer with a number."""
    def new_value(self, ty: Type) -> Value:
        """A generic virtual register, for an instruction to define."""
    def new_value_in_bank(self, ty: Type, bank: RegisterBank) -> Value:
        """A generic virtual register that has its bank, for an instruction to define."""
    def new_value_in(self, class_: RegisterClass) -> Value:
        """A virtual register of a class, for an instruction to define."""
    def new_stack_object(self, size: builtins.int, align: builtins.int) -> StackObject:
        """`size` new bytes in the frame, for instructions to name."""
    def new_fixed_stack_object(self, size: builtins.int, offset: builtins.int) -> StackObject:
        """The `size` bytes that the caller has put `offset` bytes from the first stack argument, for instructions to
        name.
        """
    def moves_stack_pointer(self) -> None:
        """Declares that the function's own instructions move the stack pointer, so that its frame is found from
        another register.
        """
    def allow_in_delay_slot(self) -> None:
        """On MIPS: lets the instruction that was just appended be encoded in the delay slot of the branch that
        follows it.
        """
    def symbol_operand(self, symbol: Symbol, offset: builtins.int, flags: Sequence[str]) -> Operand:
        """The address `offset` bytes past a symbol, or the part of it that the target's `flags` name, such as
        `aarch64-page`.
        """
    def constant_operand(self, bytes: builtins.bytes | bytearray) -> Operand:
        """The address of these bytes in the constant pool. They are padded and aligned to a power of two."""
    def jump_table_operand(self, targets: Sequence[Block]) -> Operand:
        """A table of branch targets. One indirect branch must name it."""
    def trap_operand(self, code: builtins.int) -> Operand:
        """After the operands of a target's instruction: its fault is a trap with `code`, at the source location that
        is set now.
        """
    def stack_map_operand(self, objects: Sequence[StackObject]) -> Operand:
        """After the operands of a target's call: the stack objects that hold references."""
    def pops_operand(self, bytes: builtins.int) -> Operand:
        """After the operands of a target's tail call: the bytes of stack arguments that the callee pops."""
    def frame_base_operand(self, register: Register, offset: builtins.int) -> Operand:
        """For `CFI_INSTRUCTION`: the canonical frame address is now a register plus an offset."""
    def saved_register_operand(self, register: Register, offset: builtins.int) -> Operand:
        """For `CFI_INSTRUCTION`: the caller's value of a register is at an offset from the canonical frame address."""
    def remember_state_operand(self) -> Operand:
        """For `CFI_INSTRUCTION`: the directives from here to the end of the block are undone as control leaves it."""
    def flip_signature_operand(self) -> Operand:
        """For `CFI_INSTRUCTION` on AArch64: the return address is now signed if it was not, and the other way round."""
    def set_property(self, property: Property, holds: bool) -> None:
        """Declares whether the function has a property. The verifier checks that it does."""
    def instruction(self, opcode: Opcode, results: Sequence[_OperandLike], inputs: Sequence[_OperandLike]) -> None:
        """Appends any instruction, with its operands in LLVM's order. The implicit registers that every instance of
        the opcode has need not be given.
        """
    def zext_load(self, ty: Type, stored: Type, address: Value, access: Access = ...) -> Value:
        """Reads an integer of the narrower type `stored`, and widens it with zeros."""
    def sext_load(self, ty: Type, stored: Type, address: Value, access: Access = ...) -> Value:
        """Reads an integer of the narrower type `stored`, and widens it with its sign."""
    def copy_bytes(self, to: Value, from_: Value, size: Value, access: Access = ...) -> None:
        """Copies `size` bytes. The two places may overlap. With a size of zero, the pointers may be anything."""
    def copy_disjoint_bytes(self, to: Value, from_: Value, size: Value, access: Access = ...) -> None:
        """Copies `size` bytes. It is undefined behaviour if the two places overlap in part."""
    def copy_bytes_inline(self, to: Value, from_: Value, size: Value, access: Access = ...) -> None:
        """Copies `size` bytes between places that do not overlap, and never calls the C library for it."""
    def fill_bytes(self, to: Value, byte: Value, size: Value, access: Access = ...) -> None:
        """Sets `size` bytes to the 8-bit value `byte`. With a size of zero, the pointer may be anything."""
    def fill_bytes_inline(self, to: Value, byte: Value, size: Value, access: Access = ...) -> None:
        """Sets `size` bytes to the 8-bit value `byte`, and never calls the C library for it."""
    def load(self, ty: Type, address: Value, access: Access = ...) -> Value:
        """Reads a `ty` from memory. An address that is not aligned as `access` says is undefined behaviour."""
    def store(self, value: Value, address: Value, access: Access = ...) -> None:
        """Writes `value` to memory. An integer is zero-extended to whole bytes, so one bit is stored as C's `_Bool`
        is.
        """
    def prefetch(self, address: Value, for_write: bool, locality: builtins.int, is_data: bool) -> None:
        """Hints that data, or else code, at `address` will soon be read or written. It never faults. `locality` runs
        from 0, for one use, to 3, for keeping it in every cache.
        """
    def thread_pointer(self) -> Value:
        """The pointer from which the system finds this thread's data."""
    def stack_guard(self) -> Value:
        """The C library's secret word, which the stack protector puts in a frame."""
    def breakpoint(self) -> None:
        """Stops in a debugger, which can go on from here. With none, the process gets `SIGTRAP`."""
    def spin_hint(self) -> None:
        """Tells the processor that this is a loop that waits for another thread."""
    def rounding_mode(self) -> Value:
        """The rounding mode in 32 bits, as C's `FLT_ROUNDS`: 0 toward zero, 1 to nearest, 2 upward and 3 downward."""
    def set_rounding_mode(self, mode: Value) -> None:
        """Sets the rounding mode, as `FunctionBuilder.rounding_mode` numbers it. Passes still take arithmetic to
        round to nearest, so they may fold it, or move it past this.
        """
    def cycle_counter(self) -> Value:
        """The processor's 64-bit count of cycles or ticks. Its rate and its start depend on the machine."""
    def intrinsic(self, name: str, inputs: Sequence[Value]) -> Value:
        """The result of one of the target's intrinsics, by LLVM's name, such as `llvm.x86.sse2.pmadd.wd`. An input
        that is an immediate must be a constant, and a byte is given as 32 bits. The processor must have the
        instruction, whatever features were chosen. `docs/support.md` says which there are.
        """
    def assembly(
        self,
        text: str,
        constraints: str,
        dialect: Dialect,
        inputs: Sequence[Value],
        types: Sequence[Type],
    ) -> list[Value]:
        """Inline assembly, with a template and constraints as LLVM has them, such as `bswap $0` and `=r,0`. There is
        a result, of the type given, for each output that is not marked `*`. If there are labels, written `!i`,
        one more of 32 bits says which was jumped to, from 1, or is 0; branch on that. It always runs, and in
        order with every access of memory. `docs/assembly.md` says what the text may have.
        """
    def read_register(self, register: Register) -> Value:
        """The word in a register that is never allocated, such as the stack pointer. Any other is refused."""
    def trap(self, code: builtins.int) -> None:
        """Ends the block with a trap. `CodeTables.trap` gives `code`, and the source location that is set now."""
    def abort(self) -> None:
        """Ends the block with a trap that has no code, and is in no table, as C's `__builtin_trap` does."""
    def trap_if(self, condition: Value, code: builtins.int) -> None:
        """Traps if `condition`, which has one bit, is set. The builder goes on in a new block."""
    def checked_sdiv(self, a: Value, b: Value, by_zero: builtins.int, overflow: builtins.int) -> Value:
        """Signed `a / b`, with a trap if `b` is zero, and another if the least number is divided by -1. After any
        checked division, the builder may be in a new block.
        """
    def checked_udiv(self, a: Value, b: Value, by_zero: builtins.int) -> Value:
        """Unsigned `a / b`, with a trap if `b` is zero."""
    def checked_srem(self, a: Value, b: Value, by_zero: builtins.int) -> Value:
        """The signed remainder, with a trap if `b` is zero. That of the least number by -1 is zero."""
    def checked_urem(self, a: Value, b: Value, by_zero: builtins.int) -> Value:
        """The unsigned remainder, with a trap if `b` is zero."""
    def checked_fptosi(self, to: Type, a: Value, not_a_number: builtins.int, overflow: builtins.int) -> Value:
        """A float as a signed integer, toward zero, with one trap for a NaN and another for a number that does not
        fit. The builder goes on in a new block.
        """
    def checked_fptoui(self, to: Type, a: Value, not_a_number: builtins.int, overflow: builtins.int) -> Value:
        """As `FunctionBuilder.checked_fptosi`, for an unsigned integer. A number above -1 and below 0 gives 0."""
    def set_stack_limit_chain(
        self,
        param: builtins.int | None,
        offsets: Sequence[builtins.int],
        code: builtins.int,
    ) -> None:
        """Makes the function trap with `code` before its frame would reach below a limit that is any number of loads
        away. The chain starts from a parameter, or with `None` from the context register. Each step loads the
        word at an offset from the value so far. With no steps, the start itself is the limit.
        """
    def context(self) -> Value:
        """The pointer in the context register. That needs `Module.reserve_context`."""
    def set_context(self, pointer: Value) -> None:
        """Puts a pointer in the context register, where it stays after this function returns. C expects the register
        to be preserved, so a function that C calls must put the old value back.
        """
    def mark_reference(self, reference: Value) -> None:
        """Says that a collector may change `reference` during any call. It is a pointer, or a tagged integer as wide
        as one. Mark each reference where it comes from: a parameter, a load or a call. Copies, variables, PHIs,
        selects, and the pointers and offsets that are made of it follow from that. It needs
        `Module.enable_stack_maps`.
        """
    def stack_map(self, objects: Sequence[Value]) -> None:
        """Directly before a call: adds the first word of each of these stack objects to its stack map. It is for a
        front end that keeps its references in memory itself.
        """
    def frame_address(self) -> Value:
        """The function's frame pointer, from which `CodeTables.visit_roots` finds the references of its callers."""
    def trunc(self, to: Type, a: Value) -> Value:
        """The low bits of `a`. The result is narrower."""
    def trunc_sat(self, to: Type, a: Value) -> Value:
        """A signed integer as the nearest that a narrower signed one can be."""
    def trunc_sat_to_unsigned(self, to: Type, a: Value) -> Value:
        """A signed integer as the nearest that a narrower unsigned one can be."""
    def trunc_sat_unsigned(self, to: Type, a: Value) -> Value:
        """An unsigned integer as the nearest that a narrower one can be."""
    def zext(self, to: Type, a: Value) -> Value:
        """`a` widened with zeros."""
    def sext(self, to: Type, a: Value) -> Value:
        """`a` widened with its sign, so one set bit gives -1."""
    def anyext(self, to: Type, a: Value) -> Value:
        """`a` widened with bits that may be anything."""
    def ptr_to_int(self, to: Type, a: Value) -> Value:
        """A pointer as an integer, truncated or widened with zeros."""
    def int_to_ptr(self, to: Type, a: Value) -> Value:
        """An integer as a pointer, truncated or widened with zeros."""
    def bitcast(self, to: Type, a: Value) -> Value:
        """The bits of `a` as a vector or scalar of the same size, as a store and a load would give them. So the
        order of lanes follows the target's byte order.
        """
    def freeze(self, a: Value) -> Value:
        """`a`, or if that is poison, some value that is the same for all its uses."""
    def opaque(self, a: Value) -> Value:
        """`a`, in such a way that no pass can tell. It is computed even if nothing uses the result."""
    def ptr_add(self, a: Value, b: Value) -> Value:
        """The pointer `a` moved by `b` bytes. `b` is as wide as a pointer. It must not lead from one object into
        another.
        """
    def ptr_mask(self, a: Value, b: Value) -> Value:
        """The pointer `a` without the bits that are clear in `b`, which is as wide as a pointer."""
    def generic(self, name: str, types: Sequence[Type], inputs: Sequence[Value]) -> list[Value]:
        """Any generic instruction whose operands are all values, by its name in MIR text, for a front end that reads
        such names. `types` has that of each result. Each opcode also has a method of its own.
        """
    def int(self, ty: Type, value: builtins.int) -> Value:
        """An integer or pointer constant: `value`, truncated or sign-extended to `ty`, or to each lane of it."""
    def int_bits(self, ty: Type, words: Sequence[builtins.int]) -> Value:
        """An integer constant of any width, from its 64-bit words, the lowest first. It is truncated or widened with
        zeros.
        """
    def float_bits(self, ty: Type, words: Sequence[builtins.int]) -> Value:
        """A float constant of any format, from the 64-bit words of its bits, the lowest first."""
    def f32(self, value: builtins.float) -> Value:
        """A 32-bit float constant."""
    def f64(self, value: builtins.float) -> Value:
        """A 64-bit float constant."""
    def float(self, ty: Type, value: builtins.float) -> Value:
        """The float constant that is nearest to `value` in any format, or a vector that has it in each lane."""
    def undefined(self, ty: Type) -> Value:
        """A value that may be anything. Unlike poison, it is some number."""
    def resize_unsigned(self, to: Type, a: Value) -> Value:
        """An integer at any width: as it is, truncated, or widened with zeros."""
    def resize_signed(self, to: Type, a: Value) -> Value:
        """An integer at any width: as it is, truncated, or widened with its sign."""
    def sext_in_register(self, a: Value, bits: builtins.int) -> Value:
        """The low `bits` bits of `a`, widened with their sign to the type of `a`. They are at least one, and not
        all.
        """
    def merge(self, parts: Sequence[Value]) -> Value:
        """The integer that is made of these parts, which have one width. The lowest comes first, in either byte
        order.
        """
    def unmerge(self, part: Type, whole: Value) -> list[Value]:
        """The equal parts of an integer, the lowest first, or the lanes of a vector. Each has the type `part`."""
    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        """`yes` if `condition` is set, or else `no`. It has one bit, or one for each lane. The value that is not
        chosen may be poison.
        """
    def address_of(self, symbol: Symbol) -> Value:
        """The address of a function, a data object or a label. For thread-local data it is that of this thread's
        copy. A weak symbol that nothing defines gives null.
        """
    def offset(self, pointer: Value, bytes: builtins.int) -> Value:
        """The address `bytes` bytes from `pointer`."""
    def is_constant(self, a: Value) -> Value:
        """One bit, which is set if `-O3` finds that `a` is a constant. At other levels it is clear."""
    def object_size(self, pointer: Value, lower: bool, null_is_unknown: bool, dynamic: bool) -> Value:
        """A bound on the bytes from `pointer` to the end of its object, which only `-O3` looks for. If nothing is
        known, a `lower` bound is zero and an upper one is all ones. A `dynamic` answer may be computed at run
        time. Null has no bytes, unless `null_is_unknown`.
        """
    def keep_alive(self, a: Value) -> None:
        """Uses `a` here, with no code. So it is computed, and a reference stays live until this point."""
    def reduce_add(self, vector: Value) -> Value:
        """The sum of the lanes, wrapping."""
    def reduce_mul(self, vector: Value) -> Value:
        """The product of the lanes, wrapping."""
    def reduce_and(self, vector: Value) -> Value:
        """The bits that every lane has. Of a comparison, whether it holds in all lanes."""
    def reduce_or(self, vector: Value) -> Value:
        """The bits that any lane has. Of a comparison, whether it holds in any lane."""
    def reduce_xor(self, vector: Value) -> Value:
        """The bits that an odd number of lanes have."""
    def reduce_smin(self, vector: Value) -> Value:
        """The least signed lane."""
    def reduce_smax(self, vector: Value) -> Value:
        """The greatest signed lane."""
    def reduce_umin(self, vector: Value) -> Value:
        """The least unsigned lane."""
    def reduce_umax(self, vector: Value) -> Value:
        """The greatest unsigned lane."""
    def reduce_fmin_num(self, vector: Value) -> Value:
        """The least float. It is a NaN only if every lane is."""
    def reduce_fmax_num(self, vector: Value) -> Value:
        """The greatest float. It is a NaN only if every lane is."""
    def reduce_fminimum(self, vector: Value) -> Value:
        """The least float, or a NaN if any lane is one. `-0.0` is less than `0.0`."""
    def reduce_fmaximum(self, vector: Value) -> Value:
        """The greatest float, or a NaN if any lane is one. `0.0` is greater than `-0.0`."""
    def reduce_fadd(self, start: Value, vector: Value) -> Value:
        """`start` plus each lane in turn from the first, rounded at each step."""
    def reduce_fmul(self, start: Value, vector: Value) -> Value:
        """`start` times each lane in turn from the first, rounded at each step."""
    def vector(self, lanes: Sequence[Value]) -> Value:
        """A vector of these lanes, which have one type. In memory, the first is at the lowest address."""
    def splat(self, lanes: builtins.int, value: Value) -> Value:
        """A vector that has `value` in each of its lanes."""
    def extract_lane(self, vector: Value, index: Value) -> Value:
        """One lane of a vector. The index is unsigned, and one past the last lane gives poison."""
    def extract_lane_imm(self, vector: Value, index: builtins.int) -> Value:
        """The lane of a vector that has this number."""
    def insert_lane(self, vector: Value, value: Value, index: Value) -> Value:
        """A vector with one lane replaced. The index is unsigned, and one past the last lane makes every lane
        poison.
        """
    def insert_lane_imm(self, vector: Value, value: Value, index: builtins.int) -> Value:
        """A vector with the lane that has this number replaced."""
    def swizzle(self, table: Value, indices: Value) -> Value:
        """For each byte of `indices`, the byte of `table` that it numbers, or zero if there is none."""
    def lane_mask(self, to: Type, vector: Value) -> Value:
        """The top bit of each lane, with the first lane's lowest, in an integer that has room for them."""
    def dot_product(self, a: Value, b: Value) -> Value:
        """Multiplies signed lanes exactly, and adds each two neighbours in a lane of twice the width, wrapping."""
    def shuffle(self, a: Value, b: Value, mask: Sequence[builtins.int]) -> Value:
        """A vector of the lanes that `mask` numbers, counting through those of `a` and then those of `b`. It may
        have another length than they do. An entry of all ones leaves its lane poison.
        """

@final
class Value:
    """A value in one function. Operators on it append to its builder."""

    __array_ufunc__: ClassVar[None]
    @property
    def type(self) -> Type: ...
    @property
    def builder(self) -> FunctionBuilder: ...
    def to(self, ty: Type) -> Value:
        """The same number in another type. A float saturates as an integer, and an integer wraps."""
    def view(self, ty: Type) -> Value:
        """The same bits, read as another type of their size."""
    def __add__(self, other: _Scalar, /) -> Value: ...
    def __radd__(self, other: builtins.float, /) -> Value: ...
    def __sub__(self, other: _Scalar, /) -> Value: ...
    def __rsub__(self, other: builtins.float, /) -> Value: ...
    def __mul__(self, other: _Scalar, /) -> Value: ...
    def __rmul__(self, other: builtins.float, /) -> Value: ...
    def __truediv__(self, other: _Scalar, /) -> Value: ...
    def __rtruediv__(self, other: builtins.float, /) -> Value: ...
    def __floordiv__(self, other: _Scalar, /) -> Value: ...
    def __rfloordiv__(self, other: builtins.float, /) -> Value: ...
    def __mod__(self, other: _Scalar, /) -> Value: ...
    def __rmod__(self, other: builtins.float, /) -> Value: ...
    def __and__(self, other: _Scalar, /) -> Value: ...
    def __rand__(self, other: builtins.float, /) -> Value: ...
    def __or__(self, other: _Scalar, /) -> Value: ...
    def __ror__(self, other: builtins.float, /) -> Value: ...
    def __xor__(self, other: _Scalar, /) -> Value: ...
    def __rxor__(self, other: builtins.float, /) -> Value: ...
    def __lshift__(self, other: _Scalar, /) -> Value: ...
    def __rlshift__(self, other: builtins.float, /) -> Value: ...
    def __rshift__(self, other: _Scalar, /) -> Value: ...
    def __rrshift__(self, other: builtins.float, /) -> Value: ...
    def __pow__(self, other: _Scalar, modulus: None = None, /) -> Value: ...
    def __rpow__(self, other: builtins.float, modulus: None = None, /) -> Value: ...
    def __neg__(self) -> Value: ...
    def __abs__(self) -> Value: ...
    def __invert__(self) -> Value: ...
    def __lt__(self, other: _Scalar, /) -> Value: ...
    def __le__(self, other: _Scalar, /) -> Value: ...
    def __gt__(self, other: _Scalar, /) -> Value: ...
    def __ge__(self, other: _Scalar, /) -> Value: ...
    def __eq__(self, other: _Scalar, /) -> Value: ...  # type: ignore[override]
    def __ne__(self, other: _Scalar, /) -> Value: ...  # type: ignore[override]
    def __hash__(self) -> builtins.int: ...
    def __getitem__(self, index: Value | builtins.int, /) -> Value: ...
    def __setitem__(self, index: Value | builtins.int, value: _Scalar, /) -> None: ...

@final
class Variable:
    """A register of one function that may be written many times. mirlin places the PHIs that this calls for."""

    @property
    def type(self) -> Type: ...
    @property
    def value(self) -> Value:
        """What it holds now. To assign this sets it, in the builder's current block."""
    @value.setter
    def value(self, value: _Scalar) -> None: ...

@final
class Block:
    """A basic block of one function. Within `with block:` its builder appends to it, and afterwards goes back."""

    def __enter__(self) -> Self: ...
    def __exit__(
        self, kind: type[BaseException] | None, value: BaseException | None, traceback: TracebackType | None, /
    ) -> None: ...

@final
class Compiler:
    """Compiles modules, without the GIL. Compilers share nothing."""

    def __new__(cls, **options: Unpack[_Options]) -> Self: ...
    def compile_text(
        self,
        text: str | builtins.bytes | bytearray,
        format: Format = ...,
        *,
        name: str = "<string>",
        target: Target | None = None,
        cpu: str = "",
        features: str = "",
    ) -> builtins.bytes:
        """Compiles text as `compile` would the result of `Module.parse`, in less time and memory."""
    def compile_for_jit(self, module: Module) -> Compiled:
        """Compiles a module for this process, without a `Jit`."""
    # The rest of this class is generated.
    @staticmethod
    def passes() -> list[str]:
        """The names of the passes, in the order in which they first run."""
    @property
    def timings(self) -> list[tuple[str, builtins.float]]:
        """The time spent so far in each pass, in the `quick` tier, and on `output`. Empty unless
        `Options.time_passes` is set.
        """
    @property
    def tiers(self) -> Tiers | None:
        """The routes that functions have taken so far, if the quick tier was asked for and `Options.time_passes` is
        set.
        """
    def compile(self, module: Module, format: Format = ...) -> builtins.bytes:
        """Compiles a module. With a stop point among the options, the output is MIR text whatever `format` says."""
    def set_redefinable(self, redefinable: bool) -> None:
        """Whether `-O3` keeps `Compiler.compile_for_jit`'s exported functions from assuming anything of each other,
        so that they can be loaded as redefinable. The other levels never assume it.
        """

@final
class Compiled:
    """A module as `Compiler.compile_for_jit` made it. Any `Jit` may load it, as often as it likes."""

    @property
    def functions(self) -> dict[str, builtins.bytes]:
        """The machine code of each function, by name."""

@final
class Jit:
    """Compiles modules into this process, without the GIL."""

    def __new__(cls, **options: Unpack[_Options]) -> Self: ...
    def define_symbol(self, name: str, target: object) -> None:
        """Gives a name to an address, a writable buffer, a ctypes function or pointer, or a `Callable`."""
    def set_resolver(self, resolver: _Function[[str], object]) -> None:
        """Sets a function that finds the host's symbols by name. It gives what `define_symbol` takes, or None."""
    def load(self, module: Module) -> LoadedModule:
        """Compiles and loads a module. A symbol that cannot be found is an error now, before anything runs."""
    def load_compiled(self, compiled: Compiled) -> LoadedModule:
        """Loads what was compiled elsewhere, as `load` would its module."""
    def function(
        self, name: str, *, module: LoadedModule | None = None, signature: Signature | None = None
    ) -> Callable:
        """A loaded function. With `module` it is that one's own. One from `load_object` needs its `signature`."""
    def free(self, *modules: LoadedModule) -> None:
        """Frees all of these modules or none. It is refused while another module or a callable uses one."""
    # The rest of this class is generated.
    def set_lazy(self, lazy: bool) -> None:
        """Whether each function is compiled on its first call, by the thread that makes it. `Jit.load` still reports
        what is wrong with a module, but a first call can run out of memory: make calls within `Jit.catch`.
        """
    def set_redefinable(self, redefinable: bool) -> None:
        """Whether a module's exported functions can be replaced, and replace those that could be. To redefine a
        function, load a module that defines it with the same signature. Its address stays the same, and every
        call that starts after that, on any thread, reaches the new code. The old module stays until it is freed.
        """
    def set_debugger(self, register: bool) -> None:
        """Whether code is registered with gdb, which then shows its frames by name and can break on its functions.
        Only Linux has that: elsewhere each load is then an error.
        """
    def set_perf_map(self, write: bool) -> None:
        """Whether functions are listed in `/tmp/perf-PID.map`, where `perf` finds their names. Only Linux has that:
        elsewhere each load is then an error.
        """
    def allow_constructors(self) -> None:
        """Lets modules have constructors, which `Jit.load` runs, and destructors, which run when the module is freed
        or the process exits. Without this, such a module is refused.

        They run with all the rights of this process.
        """
    def load_object(self, object: builtins.bytes | bytearray) -> LoadedModule:
        """Loads an object that mirlin wrote for this machine, with `RelocationModel.PIC`. It is an error if a byte
        of it has changed since, or if functions are to be redefinable. It reads only ELF, so on macOS and Windows
        it is always an error.
        """
    def address(self, name: str) -> builtins.int:
        """The address of a function or data that a loaded module defines with a linkage that is not local; for
        thread-local data, that of this thread's copy. To call a function, transmute this to the `extern "C" fn`
        type that matches its signature, or `extern "C-unwind" fn` if anything may unwind out of it.
        """
    def address_in(self, module: LoadedModule, name: str) -> builtins.int:
        """The address of one module's own definition, whatever other modules define. It may be internal, so many
        modules can use one name. A redefined function still has its old code here. `-O3` drops an internal
        function that nothing needs, unless it is marked as used; so must a private symbol be.
        """
    def exporter(self, name: str) -> LoadedModule | None:
        """The loaded module whose definition `Jit.address` gives for a name."""
    @property
    def tables(self) -> CodeTables:
        """The traps and stack maps of all that is loaded. They follow later loads, lazy functions and frees."""

@final
class Callable:
    """A loaded function. It keeps its code alive, and runs without the GIL."""

    @property
    def name(self) -> str: ...
    @property
    def address(self) -> builtins.int:
        """The address of its code, which is valid while this object lives."""
    @property
    def signature(self) -> Signature: ...
    def __call__(self, *args: object) -> Any:
        """Takes ints, floats and buffers. It gives None, one result or a tuple. A trap or a fault raises `Error`."""

@final
class Interpreter:
    """Runs the generic functions of a copy of a module, slowly and for any target."""

    def __new__(cls, module: Module) -> Self: ...
    def set_limit(self, instructions: builtins.int) -> None:
        """Makes it an error to run more than `instructions` further instructions."""
    def call(self, name: str, *args: builtins.float | None) -> Any:
        """Calls a function. It gives None, one result or a tuple, and a result that is poison is None."""

# The rest of this file is generated.

@final
class ErrorKind:
    """The class of an `Error`, for a program to act on. The message has the details."""

    PARSE: ClassVar[ErrorKind]
    """Text or an object cannot be read."""
    INVALID: ClassVar[ErrorKind]
    """A function, an option or a call breaks a rule. The caller has made a mistake."""
    UNSUPPORTED: ClassVar[ErrorKind]
    """The input is well formed, but asks for something that mirlin or the target cannot do."""
    LIMIT: ClassVar[ErrorKind]
    """The input is past a limit of size or nesting."""
    SYMBOL: ClassVar[ErrorKind]
    """A name is not defined, is defined twice, or is still in use."""
    RUN: ClassVar[ErrorKind]
    """The program that was being run has stopped, by a trap or by undefined behaviour."""
    SYSTEM: ClassVar[ErrorKind]
    """The system has refused memory or a file, or the linker has failed."""
    BUG: ClassVar[ErrorKind]
    """mirlin is at fault."""

@final
class Trap:
    """Why and where compiled code stopped."""

    @property
    def code(self) -> builtins.int:
        """The front end's own code."""
    @property
    def location(self) -> builtins.int:
        """The front end's number for the source location, or else the line in its debug information, or else zero."""

@final
class Target:
    """A machine to compile for."""

    @staticmethod
    def from_triple(triple: str) -> Target:
        """The target that a triple such as `x86_64-linux-gnu`, `arm64-apple-macos14` or `x86_64-pc-windows-msvc`
        names. The architecture alone means Linux.
        """
    @staticmethod
    def host() -> Target:
        """The machine that this process runs on."""
    @staticmethod
    def all() -> list[Target]:
        """Every target that this build has. Each architecture is a Cargo feature."""
    def with_features(self, list: str) -> Target:
        """The same target with features added or removed, by a list such as `+popcnt`, as `-mattr` takes it. One
        that the code does not use changes nothing. `docs/support.md` lists those that it does.
        """
    def with_processor(self, name: str) -> Target:
        """The same target with exactly the features of a processor, such as `x86-64-v3` or `native`, as `-mcpu`
        takes it. An unknown one has the baseline. Without this an object has the baseline, and the JIT has this
        machine's features.
        """
    @property
    def triple(self) -> str:
        """The target's triple, without any version of its system."""
    @property
    def pointer(self) -> Type:
        """The type of a pointer."""
    @property
    def word(self) -> Type:
        """The integer type that is as wide as a pointer."""
    @property
    def long_double(self) -> Type:
        """C's `long double`: x87's 80 bits on x86-64, 128 bits on AArch64, and a `double` on MIPS, on Apple's arm64
        and with MSVC.
        """
    def aggregate(self, shape: Shape) -> Type:
        """A parameter or result that is a struct, union or array by value, passed as this target's C compiler would.

        Its `Value` is a pointer to the bytes. A callee has its own copy of a parameter. A call's result is in the
        caller's frame, and lasts until that same call runs again or the caller returns.
        """
    def shape(self, value: Type) -> Shape:
        """The shape of a scalar or vector, as this target's C compiler lays it out."""
    def opcode(self, name: str) -> Opcode:
        """The opcode that has this name in MIR text. In Rust, each is also a constant of the module `opcodes`."""
    def register(self, name: str) -> Register:
        """The physical register that LLVM calls `name`, such as `$w0` or `w0`."""
    def register_class(self, name: str) -> RegisterClass:
        """The register class that LLVM calls `name`, such as `gpr32`."""
    def sub_register(self, name: str) -> SubRegister:
        """The sub-register index that LLVM calls `name`, such as `sub_32`."""
    def register_mask(self, name: str) -> RegisterMask:
        """The set of preserved registers that LLVM calls `name`, such as `csr_64`."""

@final
class Signature:
    """The parameters and results of a function or a call."""

    def __new__(cls, params: Sequence[Type], results: Sequence[Type]) -> Self:
        """A signature in the platform's C convention. There may be any number of results."""
    @property
    def params(self) -> list[Type]:
        """The parameters. For a variadic call, the extra arguments are among them."""
    @property
    def results(self) -> list[Type]:
        """The results."""
    @property
    def is_variadic(self) -> bool:
        """Whether there is a `...` after the parameters."""
    def fast_convention(self) -> Signature:
        """Changes to LLVM's `fastcc`, for calls within one program. It places values as C does."""
    def preserve_most_convention(self) -> Signature:
        """Changes to clang's `preserve_most`, for a slow path: the callee keeps nearly every integer register. MIPS
        lacks it.
        """
    def preserve_none_convention(self) -> Signature:
        """Changes to clang's `preserve_none`, for an interpreter's tail calls: the callee keeps only the frame
        pointer. Each value must be a scalar that gets a register. MIPS lacks it.
        """
    def windows_convention(self) -> Signature:
        """Changes to Microsoft's convention for x86-64, C's `ms_abi`. Each value must be a scalar of up to 64 bits."""
    def tail_convention(self) -> Signature:
        """Changes to the tail convention, in which a tail call works whatever the arguments of the caller and the
        callee. It is not variadic, and is not for C to call.
        """
    def variadic(self, extra: Sequence[Type]) -> Signature:
        """Adds `...` after the parameters. For a call, `extra` describes the arguments passed there."""

@final
class Shape:
    """A type as C lays it out in memory. `Target.aggregate` makes a parameter or result of one.

    A size past 1 GiB, or an alignment that is not a power of two, is an error in the function that uses it.
    """

    @staticmethod
    def int(ty: Type) -> Shape:
        """An integer or a pointer, or a vector of them. Its size is rounded up to a power of two. A vector is
        aligned to that, and a scalar to that or to 16 bytes, whichever is less.

        AArch64 and macOS align no vector to more than 16 bytes, so for a longer one use `Target.shape`. It is an
        error to pass an aggregate there whose layout depends on the difference.
        """
    @staticmethod
    def float(ty: Type) -> Shape:
        """A float of 16, 32, 64, 80 or 128 bits, or a vector of floats; the verifier refuses another scalar.
        `Target.long_double` says which is `long double`. On MIPS, clang aligns a 128-bit vector as this does, but
        gcc to 8 bytes.
        """
    @staticmethod
    def complex(part: Type) -> Shape:
        """C's `_Complex` of a float: the real part, and then the imaginary one."""
    @staticmethod
    def structure(fields: Sequence[Shape]) -> Shape:
        """A struct: each field follows the last, at a multiple of its alignment."""
    @staticmethod
    def packed(fields: Sequence[Shape]) -> Shape:
        """A struct with no padding, aligned to one byte.

        MSVC does not pack a struct that has an `aligned` field, so it is an error to pass one that holds such
        there.
        """
    @staticmethod
    def union(members: Sequence[Shape]) -> Shape:
        """A union: every member is at the start."""
    @staticmethod
    def array(element: Shape, count: builtins.int) -> Shape:
        """An array. By value, it travels as a struct that holds it does."""
    def aligned(self, align: builtins.int) -> Shape:
        """This type as a field with `_Alignas(align)`."""
    @property
    def size(self) -> builtins.int:
        """C's `sizeof`."""
    @property
    def align(self) -> builtins.int:
        """C's `_Alignof`."""
    @property
    def offsets(self) -> list[builtins.int]:
        """The offset of each field of a struct or union."""

@final
class Symbol:
    """A name in a `Module`."""

@final
class Data:
    """The contents of a data object, given in order. Nothing is put between them."""

    @staticmethod
    def constant(align: builtins.int) -> Data:
        """Empty data that the program only reads, aligned to `align` bytes."""
    @staticmethod
    def variable(align: builtins.int) -> Data:
        """Empty data that the program may write, aligned to `align` bytes."""
    def bytes(self, bytes: builtins.bytes | bytearray) -> Data:
        """Appends bytes."""
    def zeros(self, count: builtins.int) -> Data:
        """Appends zero bytes."""
    def int(self, ty: Type, value: builtins.int) -> Data:
        """Appends an integer in the target's byte order, truncated or sign-extended to the bytes of `ty`."""
    def f32(self, value: builtins.float) -> Data:
        """Appends a 32-bit float in the target's byte order."""
    def f64(self, value: builtins.float) -> Data:
        """Appends a 64-bit float in the target's byte order."""
    def address(self, symbol: Symbol, offset: builtins.int) -> Data:
        """Appends a pointer to `offset` bytes past `symbol`."""
    def address_as(self, ty: Type, symbol: Symbol, offset: builtins.int) -> Data:
        """Appends such an address as an integer of 32 or 64 bits. The linker refuses one that does not fit."""
    def relative(self, symbol: Symbol, offset: builtins.int) -> Data:
        """Appends the signed 32-bit distance from this very field to `offset` bytes past `symbol`. It needs no work
        when the program is loaded, but the symbol must end up in the same executable or library.
        """
    def difference(self, ty: Type, symbol: Symbol, base: Symbol, offset: builtins.int) -> Data:
        """Appends `symbol - base + offset` as an integer of 32 or 64 bits. `base` is this data object, or lies in
        the same section as `symbol`, as two labels of a function do.
        """

@final
class Linkage:
    """Who can see a symbol, and what happens when several objects define it."""

    EXTERNAL: ClassVar[Linkage]
    """Visible to other objects, or defined by one."""
    INTERNAL: ClassVar[Linkage]
    """Local to this module."""
    PRIVATE: ClassVar[Linkage]
    """Local to this module, and left out of the object's symbol table."""
    WEAK: ClassVar[Linkage]
    """Gives way to another definition. If nothing defines it, its address is null."""
    COMMON: ClassVar[Linkage]
    """Zero-filled data that merges with other definitions."""

@final
class Visibility:
    """Who can see an external symbol once it is linked."""

    DEFAULT: ClassVar[Visibility]
    """Other libraries can, and may interpose it."""
    HIDDEN: ClassVar[Visibility]
    """Only its own executable or library can."""
    PROTECTED: ClassVar[Visibility]
    """Other libraries can, but its own always uses this definition."""

@final
class DllStorage:
    """How a symbol crosses the edge of a DLL. Only Windows makes anything of it."""

    NONE: ClassVar[DllStorage]
    """It does not, or the linker sees to that."""
    IMPORT: ClassVar[DllStorage]
    """A DLL defines it, so code takes its address from the import table."""
    EXPORT: ClassVar[DllStorage]
    """The DLL or executable that defines it exports it."""

@final
class Copies:
    """What is known of the other definitions of a weak symbol."""

    MAY_DIFFER: ClassVar[Copies]
    """Nothing."""
    WEAK_ODR: ClassVar[Copies]
    """They all mean the same, so this one may be inlined."""
    LINK_ONCE_ODR: ClassVar[Copies]
    """Also, each module that uses the symbol has one, so this one may be dropped."""

@final
class Inlining:
    """What a front end asks of the inliner, which runs at `-O3`."""

    AUTO: ClassVar[Inlining]
    """Inline the function where it is small, or has one caller."""
    NEVER: ClassVar[Inlining]
    """Never inline it, or assume anything of its body."""
    HINT: ClassVar[Inlining]
    """Inline it even if it is somewhat larger."""
    ALWAYS: ClassVar[Inlining]
    """Inline it whatever its size, wherever that is possible."""

@final
class Purity:
    """What a front end promises of every call of a function. Only `-O3` makes use of it."""

    IMPURE: ClassVar[Purity]
    """Nothing."""
    READ_ONLY: ClassVar[Purity]
    """It returns, and does nothing on the way but read memory (GCC's `pure`)."""
    PURE: ClassVar[Purity]
    """It returns what its arguments alone decide, and does nothing else (GCC's `const`)."""
    BUILTIN: ClassVar[Purity]
    """It is the C library's function of its name, so an instruction may do its work."""

@final
class Mergeable:
    """What the linker may merge a constant with. Its address then need not be its own."""

    NO: ClassVar[Mergeable]
    CONSTANT: ClassVar[Mergeable]
    """Constants with the same bytes."""
    STRING: ClassVar[Mergeable]
    """Strings that end with the same characters, of 8, 16 or 32 bits."""
    STRING16: ClassVar[Mergeable]
    STRING32: ClassVar[Mergeable]

@final
class ThreadModel:
    """How code finds thread-local data. Each model assumes more than the one before, and is quicker."""

    GENERAL_DYNAMIC: ClassVar[ThreadModel]
    LOCAL_DYNAMIC: ClassVar[ThreadModel]
    INITIAL_EXEC: ClassVar[ThreadModel]
    LOCAL_EXEC: ClassVar[ThreadModel]

@final
class Access:
    """How a load or store touches memory."""

    @staticmethod
    def aligned(bytes: builtins.int) -> Access:
        """An access whose address is a multiple of `bytes`, which is a power of two."""
    @staticmethod
    def natural() -> Access:
        """An access whose address is a multiple of its size, once that is rounded up to a power of two."""
    def volatile(self) -> Access:
        """Makes the access happen exactly once, in its place."""
    def trapping(self, code: builtins.int) -> Access:
        """Makes a fault of this load or store a trap with `code`. It then happens exactly once, in its place: when
        it traps, every earlier store has been made, and no later one.
        """
    def of_class(self, class_: builtins.int) -> Access:
        """Promises that no access of another class touches the same bytes, as with the types of C. Class 0, the
        default, may meet any. Only `-O3` makes use of it, and not for an access that is volatile, trapping or
        atomic.
        """
    def atomic(self, ordering: AtomicOrdering) -> Access:
        """Makes the access indivisible, and orders it with others. It must be of a scalar of a power of two bytes.
        One that is wider than a pointer, or is not aligned to its size, may call `libatomic`.
        """

@final
class AtomicOrdering:
    """The ordering of an atomic access, as in C++."""

    UNORDERED: ClassVar[AtomicOrdering]
    """Indivisible, and nothing more, as Java's plain fields are."""
    RELAXED: ClassVar[AtomicOrdering]
    """All threads also agree on the order of the accesses to this place."""
    ACQUIRE: ClassVar[AtomicOrdering]
    """No later access of the thread comes before it."""
    RELEASE: ClassVar[AtomicOrdering]
    """No earlier access of the thread comes after it."""
    ACQ_REL: ClassVar[AtomicOrdering]
    """Both of those."""
    SEQ_CST: ClassVar[AtomicOrdering]
    """All threads also agree on the order of all such accesses."""

@final
class IntPredicate:
    """How to compare integers or pointers. `U` is unsigned and `S` is signed."""

    EQ: ClassVar[IntPredicate]
    NE: ClassVar[IntPredicate]
    UGT: ClassVar[IntPredicate]
    UGE: ClassVar[IntPredicate]
    ULT: ClassVar[IntPredicate]
    ULE: ClassVar[IntPredicate]
    SGT: ClassVar[IntPredicate]
    SGE: ClassVar[IntPredicate]
    SLT: ClassVar[IntPredicate]
    SLE: ClassVar[IntPredicate]

@final
class FloatPredicate:
    """How to compare floats. If an operand is a NaN, `O` predicates are false and `U` predicates true."""

    FALSE: ClassVar[FloatPredicate]
    OEQ: ClassVar[FloatPredicate]
    OGT: ClassVar[FloatPredicate]
    OGE: ClassVar[FloatPredicate]
    OLT: ClassVar[FloatPredicate]
    OLE: ClassVar[FloatPredicate]
    ONE: ClassVar[FloatPredicate]
    ORD: ClassVar[FloatPredicate]
    UNO: ClassVar[FloatPredicate]
    UEQ: ClassVar[FloatPredicate]
    UGT: ClassVar[FloatPredicate]
    UGE: ClassVar[FloatPredicate]
    ULT: ClassVar[FloatPredicate]
    ULE: ClassVar[FloatPredicate]
    UNE: ClassVar[FloatPredicate]
    TRUE: ClassVar[FloatPredicate]

@final
class Hardening:
    """A protection that the processor enforces, where all of a program has it. Older processors run the code as it
    is.
    """

    BRANCH_TARGETS: ClassVar[Hardening]
    """An indirect call or jump can reach only a marked place: IBT on x86-64, and BTI on AArch64."""
    SHADOW_STACK: ClassVar[Hardening]
    """The code runs with a second stack of return addresses: SHSTK on x86-64, and GCS on AArch64."""
    SIGNED_RETURNS: ClassVar[Hardening]
    """On AArch64, a return address is signed while it is on the stack."""
    ALL_SIGNED_RETURNS: ClassVar[Hardening]
    """The same, even where it stays in its register."""

@final
class Dialect:
    """The syntax of inline assembly."""

    GNU: ClassVar[Dialect]
    """That of the GNU assembler, which on x86-64 is AT&T's."""
    INTEL: ClassVar[Dialect]
    """On x86-64, Intel's."""

@final
class Protector:
    """Which frames get a guard between their buffers and their return address."""

    NONE: ClassVar[Protector]
    BASIC: ClassVar[Protector]
    """Those with a large array of characters, or with a dynamic allocation."""
    STRONG: ClassVar[Protector]
    """Also those with any array, or with an object whose address escapes."""
    ALL: ClassVar[Protector]

@final
class Buffer:
    """What a stack object is to the protector. Later ones lie nearer the return address."""

    NONE: ClassVar[Buffer]
    """Nothing can overrun it."""
    ADDRESS_TAKEN: ClassVar[Buffer]
    """Its address escapes."""
    SMALL: ClassVar[Buffer]
    """It is or holds an array, of fewer bytes than the front end's threshold."""
    LARGE: ClassVar[Buffer]
    """It is or holds a larger array."""
    CHARACTERS: ClassVar[Buffer]
    """A large array of characters."""
    GUARD: ClassVar[Buffer]
    """The secret word that the protector adds."""

@final
class Clause:
    """What a landing pad is for. A type is a symbol that the personality function understands, such as a
    `type_info`.
    """

    @staticmethod
    def cleanup() -> Clause:
        """It runs for any exception that passes, with the selector 0, and then resumes it."""
    @staticmethod
    def catch(value: Symbol | None = None) -> Clause:
        """It catches this type, or with `None` any. `FunctionBuilder.selector` gives the selector."""
    @staticmethod
    def filter(value: Sequence[Symbol]) -> Clause:
        """It catches whatever has none of these types, with a negative selector."""

@final
class Opcode:
    """An opcode as a front end names it. `mirlin::opcodes` has a constant for each."""

@final
class Operand:
    """An operand for `FunctionBuilder.instruction`. The commonest kinds convert into it with `into`."""

    @staticmethod
    def value(value: Value) -> Operand:
        """A virtual register."""
    @staticmethod
    def part(value: Value, detail: SubRegister) -> Operand:
        """The low part of a virtual register."""
    @staticmethod
    def register(value: Register) -> Operand:
        """A physical register."""
    @staticmethod
    def no_register() -> Operand:
        """`$noreg`."""
    @staticmethod
    def immediate(value: builtins.int) -> Operand:
        """An integer. For `G_CONSTANT` and `G_FCONSTANT`, the bits sign-extended from the type's width."""
    @staticmethod
    def block(value: Block) -> Operand:
        """A branch target, or a PHI's predecessor."""
    @staticmethod
    def symbol(value: Symbol) -> Operand:
        """A function or data object."""
    @staticmethod
    def stack(value: StackObject) -> Operand:
        """A stack object, as the base of an address."""
    @staticmethod
    def int_predicate(value: IntPredicate) -> Operand:
        """The predicate of a `G_ICMP`."""
    @staticmethod
    def float_predicate(value: FloatPredicate) -> Operand:
        """The predicate of a `G_FCMP`."""
    @staticmethod
    def sub_register(value: SubRegister) -> Operand:
        """The last operand of `SUBREG_TO_REG` or `INSERT_SUBREG`."""
    @staticmethod
    def mask(value: RegisterMask) -> Operand:
        """The registers that a call preserves."""
    @staticmethod
    def implicit_use(value: Register) -> Operand:
        """A register that the instruction reads beside those in its row of the table, such as an argument."""
    @staticmethod
    def implicit_def(value: Register) -> Operand:
        """A register that the instruction writes beside those in its row of the table, such as a call's result."""
    @staticmethod
    def load(value: Type, detail: Access) -> Operand:
        """What a generic load reads."""
    @staticmethod
    def store(value: Type, detail: Access) -> Operand:
        """What a generic store writes."""

@final
class Register:
    """A target's physical register, from `Target.register`."""

@final
class RegisterClass:
    """A target's register class, from `Target.register_class`."""

@final
class RegisterBank:
    """A register file."""

    GENERAL: ClassVar[RegisterBank]
    """Integers and pointers."""
    FLOAT: ClassVar[RegisterBank]
    """Floats and vectors."""

@final
class RegisterMask:
    """A target's set of preserved registers, from `Target.register_mask`."""

@final
class SubRegister:
    """A target's sub-register index, from `Target.sub_register`."""

@final
class StackObject:
    """An object in one function's frame, from `FunctionBuilder.new_stack_object`."""

@final
class Property:
    """How far through the pipeline a function is. A property that is not set is inferred from the instructions."""

    LEGALIZED: ClassVar[Property]
    """It uses only the generic opcodes and types that the target has."""
    REG_BANK_SELECTED: ClassVar[Property]
    """Every virtual register has a bank or a class."""
    SELECTED: ClassVar[Property]
    """It has no generic instructions."""
    NO_V_REGS: ClassVar[Property]
    """It has no virtual registers."""
    FRAME_LOWERED: ClassVar[Property]
    """It has its prologue and epilogues."""
    SSA: ClassVar[Property]
    """No virtual register has two definitions. This one is not inferred: it holds unless it is declared not to, as
    `FunctionBuilder.variable` does. A register may then have several, if all are `COPY`.
    """

@final
class DebugFile:
    """A source file."""

@final
class DebugType:
    """A type of the source language."""

@final
class DebugScope:
    """A function or a block of the source, perhaps as it is inlined at one call."""

@final
class DebugVariable:
    """A parameter or local variable of the source, or some bytes of one."""

    def fragment(self, offset: builtins.int, size: builtins.int) -> DebugVariable:
        """The `size` bytes that start `offset` bytes into the variable, such as a field that is kept in a register."""

@final
class DebugLocation:
    """A line and column in a scope."""

@final
class Encoding:
    """How a debugger shows the bytes of a basic type."""

    BOOLEAN: ClassVar[Encoding]
    """As true or false."""
    CHARACTER: ClassVar[Encoding]
    """As a character, and a pointer to it as a string."""
    FLOAT: ClassVar[Encoding]
    """As a float."""
    SIGNED: ClassVar[Encoding]
    """As a signed integer."""
    UNSIGNED: ClassVar[Encoding]
    """As an unsigned integer."""

@final
class Assignment:
    """Links an assignment in the source to the stores that carry it out, wherever those end up."""

@final
class VariableLocations:
    """Where the variables of one function are, in its generic MIR. It displays as `-print-var-locs` prints it."""

    @property
    def function(self) -> str:
        """The function's name."""

@final
class RelocationModel:
    """What an object may be linked into."""

    PIC: ClassVar[RelocationModel]
    """A shared library or any executable."""
    STATIC: ClassVar[RelocationModel]
    """An executable only, so that nothing the module defines can be interposed."""

@final
class Format:
    """What a `Compiler` writes."""

    OBJECT: ClassVar[Format]
    """A relocatable object: ELF, Mach-O or COFF, by the target's system."""
    ASSEMBLY: ClassVar[Format]
    """Assembly text."""
    MIR: ClassVar[Format]
    """MIR text."""

@final
class PassView:
    """A record of functions after every pass, which displays as one self-contained HTML page.

    Clones share the record. Give one to a `Compiler` or a `Jit` in `Options.view_passes`. If a pass fails, the
    record has the passes before it.
    """

    def __new__(cls) -> Self:
        """An empty record."""

@final
class Tiers:
    """How many functions took each route, where the quick tier was asked for."""

    @property
    def quick(self) -> builtins.int:
        """Those that the quick tier took as they were."""
    @property
    def legalized(self) -> builtins.int:
        """Those that went through the legalizer first."""
    @property
    def staged(self) -> builtins.int:
        """Those that went through the staged passes instead."""

@final
class Linker:
    """Links objects with the C library into an executable."""

    def __new__(cls, target: Target) -> Self:
        """Links with the system's own driver if `target` is the host: `cc`, MinGW's `gcc` or Microsoft's `cl`.
        Otherwise that is the target's gcc, such as `aarch64-linux-gnu-gcc` or `x86_64-w64-mingw32-gcc`, or for
        macOS and MSVC `clang` with LLVM's linker.
        """
    def driver(self, program: str) -> Linker:
        """Links with another driver that takes gcc's flags, such as `g++` or `clang`; or with `cl` or `clang-cl`."""
    def relocation_model(self, model: RelocationModel) -> Linker:
        """Says what the objects were compiled for. The default is position-independent code."""
    def arg(self, arg: str) -> Linker:
        """Adds one argument after the objects: a library, another file or a flag. No shell sees it."""
    def link(self, objects: Sequence[builtins.bytes | bytearray]) -> builtins.bytes:
        """Returns the bytes of the executable. If the driver fails, the error has what it printed."""

@final
class LoadedModule:
    """A module that a `Jit` has loaded. Dropping this frees nothing: see `Jit.free`."""

@final
class CodeTables:
    """The traps and the stack maps of some code, by address.

    `Jit.tables` gives those of the JIT. For a linked program, make empty tables and add its sections. Clones
    share their entries, and any thread may use one. A lookup allocates nothing, and waits only for a thread that
    is adding or removing code, so the handler of a fault in compiled code may make one.
    """

    def add_traps(self, target: Target, bytes: builtins.bytes | bytearray, address: builtins.int) -> None:
        """Adds the section `mirlin_traps` of a linked program, whose `bytes` lie at `address`."""
    def add_stack_maps(self, target: Target, bytes: builtins.bytes | bytearray, address: builtins.int) -> None:
        """Adds the section `mirlin_stack_maps` of a linked program, whose `bytes` lie at `address`."""
    def trap(self, address: builtins.int) -> Trap | None:
        """What a fault of the instruction at `address` means, if the front end gave it a code."""
    def stack_map(self, return_address: builtins.int) -> StackMap | None:
        """The map of the call that returns to an address. Every call in a function that has stack maps has one."""

@final
class StackMap:
    """Where the live references are in a frame, while one of its calls runs."""

    @property
    def offsets(self) -> list[builtins.int]:
        """The distance in bytes from the frame pointer to each slot."""
