; Two choices are one only if they have an arm in common, and a total that grows by choice grows by a chosen amount.
; level: -O3
; targets: x86_64
; check: both(40) = 465
define i32 @classify(ptr %array, i32 %count) noinline {
entry:
  %end = zext i32 %count to i64
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %total = phi i32 [0, %entry], [%kept, %loop]
  %place = getelementptr i32, ptr %array, i64 %i
  %element = load i32, ptr %place
  %is_small = icmp slt i32 %element, 10
  %is_middling = icmp slt i32 %element, 30
  %inner = select i1 %is_small, i32 1, i32 2
  %class = select i1 %is_middling, i32 %inner, i32 30
  store i32 %class, ptr %place
  %grown = add i32 %total, %element
  %kept = select i1 %is_middling, i32 %grown, i32 %total
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i32 %kept
}

define i32 @both(i32 %count) {
entry:
  %array = alloca [64 x i32]
  br label %fill
fill:
  %i = phi i32 [0, %entry], [%next, %fill]
  %place = getelementptr i32, ptr %array, i32 %i
  store volatile i32 %i, ptr %place
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %fill, label %done
done:
  %total = call i32 @classify(ptr %array, i32 %count)
  %late = getelementptr i32, ptr %array, i32 31
  %class = load i32, ptr %late
  %sum = add i32 %total, %class
  ret i32 %sum
}
