; Where each way stores to the same place, one store takes the chosen value, and the lesser alignment.
; level: -O3
; targets: x86_64
define void @f(ptr %array, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %join]
  %offset = shl i64 %i, 2
  %place = getelementptr i8, ptr %array, i64 %offset
  %element = load i32, ptr %place, align 1
  %is_small = icmp slt i32 %element, 10
  br i1 %is_small, label %small, label %large
small:
  store i32 1, ptr %place, align 4
  br label %join
large:
  store i32 2, ptr %place, align 1
  br label %join
join:
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}
