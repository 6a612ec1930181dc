; A copy into the middle of an object keeps each part in its place.
; level: -O3
; targets: x86_64
; check: f(1, 2) = 21
define i32 @f(i32 %a, i32 %b) {
  %from = alloca [2 x i32]
  %to = alloca [4 x i32]
  %second = getelementptr i32, ptr %from, i32 1
  store i32 %a, ptr %from
  store i32 %b, ptr %second
  %middle = getelementptr i32, ptr %to, i32 1
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %middle, ptr align 4 %from, i32 8, i1 false)
  %third = getelementptr i32, ptr %to, i32 2
  %ones = load i32, ptr %middle
  %tens = load i32, ptr %third
  %scaled = mul i32 %tens, 10
  %sum = add i32 %scaled, %ones
  ret i32 %sum
}
