; The first two objects share a slot. The third lives throughout.
declare void @use(ptr)
define void @f() {
  %first = alloca [64 x i8]
  %second = alloca [32 x i8]
  %third = alloca [32 x i8]
  call void @llvm.lifetime.start.p0(ptr %third)
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
  call void @use(ptr %third)
  ret void
}
