; An overflow is read from the flags, and a branch on it needs no register.
; targets: x86_64 aarch64
; sample
define i32 @branch(i32 %a, i32 %b) {
  %both = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %overflows = extractvalue { i32, i1 } %both, 1
  br i1 %overflows, label %failed, label %fits
fits:
  %sum = extractvalue { i32, i1 } %both, 0
  ret i32 %sum
failed:
  ret i32 7
}
define i64 @borrow(i64 %a, i64 %b) {
  %both = call { i64, i1 } @llvm.usub.with.overflow.i64(i64 %a, i64 %b)
  %difference = extractvalue { i64, i1 } %both, 0
  %borrows = extractvalue { i64, i1 } %both, 1
  %wide = zext i1 %borrows to i64
  %r = xor i64 %difference, %wide
  ret i64 %r
}
