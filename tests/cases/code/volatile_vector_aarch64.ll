; A volatile vector is read and written whole.
; has: str w
; never: strb
; never: ldrb
define void @f(ptr %p, ptr %q) {
  %old = load volatile <4 x i8>, ptr %p, align 4
  %new = udiv <4 x i8> <i8 100, i8 101, i8 102, i8 103>, %old
  store volatile <4 x i8> %new, ptr %q, align 4
  ret void
}
