; A lane that is masked off touches no memory, even through a null pointer.
@numbers = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
@bits = global <4 x i32> <i32 1, i32 0, i32 0, i32 1>
@format = constant [17 x i8] c"%d %d %d %d, %d\0A\00"

declare i32 @printf(ptr, ...)

define internal void @show(ptr %at, i32 %step) {
  %v = load <4 x i32>, ptr %at, align 4
  %a = extractelement <4 x i32> %v, i32 0
  %b = extractelement <4 x i32> %v, i32 1
  %c = extractelement <4 x i32> %v, i32 2
  %d = extractelement <4 x i32> %v, i32 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d, i32 %step)
  ret void
}

define i32 @main() {
  %bits = load volatile <4 x i32>, ptr @bits
  %mask = icmp ne <4 x i32> %bits, zeroinitializer
  %upper = getelementptr i32, ptr @numbers, i32 4
  %all = getelementptr i32, ptr @numbers, <4 x i32> <i32 7, i32 0, i32 0, i32 1>
  %places = select <4 x i1> %mask, <4 x ptr> %all, <4 x ptr> zeroinitializer

  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %upper, <4 x i1> %mask, <4 x i32> splat (i32 -1))
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %loaded, ptr @numbers, <4 x i1> %mask)
  call void @show(ptr @numbers, i32 1)
  %expanded = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %upper, <4 x i1> %mask, <4 x i32> %loaded)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %expanded, <4 x ptr> align 4 %places, <4 x i1> %mask)
  call void @show(ptr %upper, i32 2)
  %gathered = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %places, <4 x i1> %mask, <4 x i32> %bits)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %gathered, ptr align 4 @numbers, <4 x i1> %mask)
  call void @show(ptr @numbers, i32 3)
  ret i32 0
}
