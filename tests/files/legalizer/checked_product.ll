; A product by a constant overflows if the other factor is above a bound.
; check: f(89478485) = 0
; check: f(89478486) = 1
define i32 @f(i32 %a) {
  %pair = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %a, i32 48)
  %overflowed = extractvalue { i32, i1 } %pair, 1
  %r = zext i1 %overflowed to i32
  ret i32 %r
}
