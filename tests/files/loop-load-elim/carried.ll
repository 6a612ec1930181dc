; The next iteration takes what this one stored, unless a store that may overlap comes between.
; level: -O3
define void @cell(ptr %total, ptr %from, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %total
  %new = add i32 %old, %i
  store i32 %new, ptr %total
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
define void @neighbour(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr i32, ptr %p, i32 1
  %own = load i32, ptr %p
  %other = load i32, ptr %next
  %sum = add i32 %own, %other
  store i32 %sum, ptr %next
  store i32 %other, ptr %p
  %again = icmp ne ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}
define void @overlapped(ptr %total, ptr %other, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %total
  %new = add i32 %old, %i
  store i32 %new, ptr %total
  store i32 %i, ptr %other
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
