; Only AArch64 has an instruction for it.
; targets: aarch64
define i32 @reverse(i32 %a) {
  %r = call i32 @llvm.bitreverse.i32(i32 %a)
  ret i32 %r
}
declare i32 @llvm.bitreverse.i32(i32)
