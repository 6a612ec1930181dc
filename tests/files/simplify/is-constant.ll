; What has been folded is constant. The interpreter always answers no, so this is not run.
; alone
define i1 @is_constant() { %x = add i32 1, 2  %r = call i1 @llvm.is.constant.i32(i32 %x)  ret i1 %r }
declare i1 @llvm.is.constant.i32(i32)
