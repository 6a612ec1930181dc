; A function that moves the stack pointer is marked.
define void @f(ptr %saved) {
  call void @llvm.stackrestore.p0(ptr %saved)
  ret void
}
