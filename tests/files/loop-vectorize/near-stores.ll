; Each store is read four iterations later, so no more than four are taken at once.
; level: -O3
; targets: x86_64
; check: last(40) = 10
define void @follow(ptr %array, i32 %count) noinline {
entry:
  %end = zext i32 %count to i64
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %source = getelementptr i32, ptr %array, i64 %i
  %element = load i32, ptr %source
  %more = add i32 %element, 1
  %place = getelementptr i32, ptr %source, i64 4
  store i32 %more, ptr %place
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i32 @last(i32 %count) {
  %array = alloca [64 x i32]
  call void @llvm.memset.p0.i32(ptr %array, i8 0, i32 256, i1 false)
  call void @follow(ptr %array, i32 %count)
  %place = getelementptr i32, ptr %array, i32 43
  %element = load i32, ptr %place
  ret i32 %element
}
