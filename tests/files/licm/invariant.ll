; The multiplication leaves the loop.
; alone
; check: sum(4, 3) = 36
define i32 @sum(i32 %n, i32 %k) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %total = phi i32 [0, %entry], [%more, %body]
  %again = icmp slt i32 %i, %n
  br i1 %again, label %body, label %done
body:
  %square = mul i32 %k, %k
  %more = add i32 %total, %square
  %next = add nsw i32 %i, 1
  br label %head
done:
  ret i32 %total
}
