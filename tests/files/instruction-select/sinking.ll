; A value is made in the one arm that needs it, unless it is loaded before a store. A counter steps last.
; sample
define i32 @one_arm(i32 %a, i32 %b) {
  %x = mul i32 %a, %b
  %y = xor i32 %x, %a
  %c = icmp ult i32 %a, 7
  br i1 %c, label %yes, label %no
yes:
  ret i32 %y
no:
  ret i32 %b
}
define i32 @before_a_store(ptr %p, ptr %q, i32 %a) {
  %old = load i32, ptr %p
  %x = add i32 %old, %a
  store i32 %a, ptr %q
  %c = icmp eq i32 %a, 0
  br i1 %c, label %yes, label %no
yes:
  ret i32 %x
no:
  ret i32 1
}
define void @counter(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %p, i32 1
  store i8 1, ptr %p
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
define i32 @either(i32 %a, i32 %b) {
  %c = icmp uge i32 %a, %b
  %d = icmp eq i32 %a, 7
  %e = select i1 %c, i1 true, i1 %d
  br i1 %e, label %yes, label %no
yes:
  ret i32 %a
no:
  ret i32 %b
}
