; Each half of an object becomes a value, and one that escapes stays in memory.
; alone
; check: f(5, 2) = 3
define i32 @f(i32 %a, i32 %b) {
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i32 4
  store i32 %a, ptr %pair
  store i32 %b, ptr %second
  %x = load i32, ptr %pair
  %y = load i32, ptr %second
  %r = sub i32 %x, %y
  ret i32 %r
}
define void @use(ptr %p) { ret void }
define i32 @escapes() {
  %slot = alloca i32
  call void @use(ptr %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}
