; A body that is only lent for inlining, and that no library has.
; not by llc: it leaves the call, which does not link.

define available_externally i32 @nowhere(i32 %x) alwaysinline {
  %sum = add i32 %x, 1
  ret i32 %sum
}

; Its address is still that of the library's function, which gives another result.
define available_externally i32 @abs(i32 %x) alwaysinline {
  ret i32 100
}

define i32 @main() {
  %a = call i32 @nowhere(i32 -8)
  %slot = alloca ptr
  store volatile ptr @abs, ptr %slot
  %library = load volatile ptr, ptr %slot
  %b = call i32 %library(i32 %a)
  %c = call i32 @abs(i32 %a)
  %sum = add i32 %b, %c
  %status = sub i32 %sum, 107
  ret i32 %status
}
