; An address, an immediate and a comparison are folded into their uses.
define i32 @f(ptr %p, i32 %a) {
  %q = getelementptr i8, ptr %p, i32 8
  %b = load i32, ptr %q
  %sum = add i32 %b, 5
  %c = icmp ult i32 %sum, %a
  br i1 %c, label %yes, label %no
yes:
  ret i32 %sum
no:
  ret i32 %a
}
