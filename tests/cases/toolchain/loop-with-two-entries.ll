; A loop that has a second way in has no one place to hoist to.
@g = internal global i32 0
define internal i32 @f(i1 %c, i32 %a, i32 %b) noinline {
entry:
  br i1 %c, label %side, label %head
head:
  %i = phi i32 [0, %entry], [%j, %head], [1, %side]
  %m = mul i32 %a, %b
  %j = add i32 %i, %m
  store volatile i32 %j, ptr @g
  %more = icmp ult i32 %j, 100
  br i1 %more, label %head, label %side
side:
  %r = phi i32 [0, %entry], [%j, %head]
  store volatile i32 %r, ptr @g
  %v = load volatile i32, ptr @g
  %done = icmp ne i32 %v, 0
  br i1 %done, label %out, label %head
out:
  ret i32 %r
}
define i32 @main() {
  %r = call i32 @f(i1 true, i32 5, i32 7)
  %bad = icmp ne i32 %r, 106
  %s = zext i1 %bad to i32
  ret i32 %s
}
