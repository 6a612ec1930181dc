; A narrow count is made in a register, whose other bits must not count.
; targets: x86_64
; sample
define i8 @trailing(i8 %a) { %r = call i8 @llvm.cttz.i8(i8 %a, i1 false)  ret i8 %r }
define i8 @leading(i8 %a) { %r = call i8 @llvm.ctlz.i8(i8 %a, i1 false)  ret i8 %r }
declare i8 @llvm.cttz.i8(i8, i1)
declare i8 @llvm.ctlz.i8(i8, i1)
