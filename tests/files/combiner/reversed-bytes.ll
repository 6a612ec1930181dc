; Bytes that are gathered against their order in memory: one load and a swap, or on the other byte order a load alone.
; targets: x86_64 mips
define i32 @f(ptr %p) {
  %at = getelementptr i8, ptr %p, i32 1
  %first = load i8, ptr %p, align 2
  %second = load i8, ptr %at
  %high = zext i8 %first to i32
  %low = zext i8 %second to i32
  %shifted = shl i32 %high, 8
  %both = or i32 %shifted, %low
  ret i32 %both
}
