; Two adjacent bytes are one load where the target allows, and a mask that changes nothing goes.
define i32 @f(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 1
  %low = load i8, ptr %p
  %high = load i8, ptr %q
  %a = zext i8 %low to i32
  %b = zext i8 %high to i32
  %c = shl i32 %b, 8
  %d = or i32 %a, %c
  %r = and i32 %d, 65535
  ret i32 %r
}
