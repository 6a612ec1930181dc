; Loads of neighbouring bytes do not become one load below the point where their memory is freed.
; has: ldrb
; has: ldrb
; has: add sp,
; never: ldrh
declare void @fill(ptr)
define i32 @gather(i64 %n) {
  %mark = call ptr @llvm.stacksave()
  %p = alloca i8, i64 %n
  call void @fill(ptr %p)
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  call void @llvm.stackrestore(ptr %mark)
  %low = zext i8 %a to i32
  %wide = zext i8 %b to i32
  %high = shl i32 %wide, 8
  %r = or i32 %low, %high
  ret i32 %r
}
