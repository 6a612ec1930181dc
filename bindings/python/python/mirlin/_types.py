"""The commonest types."""

from mirlin._core import Type

boolean = Type.unsigned(1)
i8 = Type.signed(8)
i16 = Type.signed(16)
i32 = Type.signed(32)
i64 = Type.signed(64)
i128 = Type.signed(128)
u8 = Type.unsigned(8)
u16 = Type.unsigned(16)
u32 = Type.unsigned(32)
u64 = Type.unsigned(64)
u128 = Type.unsigned(128)
f16 = Type.floating(16)
f32 = Type.floating(32)
f64 = Type.floating(64)
ptr = Type.pointer()


def pointer(to: Type) -> Type:
    """A pointer that knows what it points to, so that `p[i]` loads and stores."""
    return Type.pointer(to)
