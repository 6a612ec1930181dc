; A map between arrays that may overlap, with a check of bounds; and a total. Without vectors, a loop on scalars is unrolled.
; level: -O3
; check: both(40, 1) = 31980
; check: both(40, 0) = 2340
; check: both(3, 1) = 12
; check: both(70, 1) = -1
define i32 @map(ptr %to, ptr %from, i32 %count, i32 %length) noinline {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %total = phi i32 [0, %entry], [%more, %body]
  %again = icmp slt i32 %i, %count
  br i1 %again, label %check, label %done
check:
  %fits = icmp ult i32 %i, %length
  br i1 %fits, label %body, label %outside
body:
  %source = getelementptr i32, ptr %from, i32 %i
  %element = load i32, ptr %source
  %step = mul i32 %i, 3
  %mapped = add i32 %element, %step
  %place = getelementptr i32, ptr %to, i32 %i
  store i32 %mapped, ptr %place
  %more = add i32 %total, %mapped
  %next = add nsw i32 %i, 1
  br label %head
outside:
  ret i32 -1
done:
  ret i32 %total
}

define i32 @both(i32 %count, i32 %lead) {
  %array = alloca [65 x i32]
  call void @llvm.memset.p0.i32(ptr %array, i8 0, i32 260, i1 false)
  %to = getelementptr i32, ptr %array, i32 %lead
  %total = call i32 @map(ptr %to, ptr %array, i32 %count, i32 64)
  ret i32 %total
}
