; Two objects keep apart. The JIT's call goes through the quick tier, which lays out its own frame.
; level: -O0
; targets: x86_64 aarch64
; check: f(3, 4) = -1
define i32 @f(i32 %a, i32 %b) {
  %first = alloca [2 x i32]
  %second = alloca [2 x i32]
  store volatile i32 %a, ptr %first
  store volatile i32 %b, ptr %second
  %x = load volatile i32, ptr %first
  %y = load volatile i32, ptr %second
  %difference = sub i32 %x, %y
  ret i32 %difference
}
