; error: 3:17: the intrinsic 'llvm.x86.rdpmc' is not supported yet
define i64 @f() {
  %t = call i64 @llvm.x86.rdpmc()
  ret i64 %t
}
