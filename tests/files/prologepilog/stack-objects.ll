; Objects in a small frame, and in one that is probed.
; check: small(3, 4) = -1
; check: large(5, 9000) = 5
define i32 @small(i32 %a, i32 %b) {
  %first = alloca i32
  %second = alloca i32
  store volatile i32 %a, ptr %first
  store volatile i32 %b, ptr %second
  %x = load volatile i32, ptr %first
  %y = load volatile i32, ptr %second
  %difference = sub i32 %x, %y
  ret i32 %difference
}

define i32 @large(i32 %a, i32 %index) "probe-stack"="inline-asm" {
  %array = alloca [20000 x i32]
  %place = getelementptr i32, ptr %array, i32 %index
  store volatile i32 %a, ptr %place
  %x = load volatile i32, ptr %place
  ret i32 %x
}
