; A counter that cannot overflow is widened, with what is made of it. One that may wrap is not.
; level: -O3
; check: exact(4, 3) = 30
; check: wraps(2147483647, 3) = -1
define i32 @exact(i32 %n, i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i64 [ 0, %entry ], [ %more, %loop ]
  %scaled = mul nsw i32 %i, %k
  %index = add nsw i32 %scaled, 3
  %wide = sext i32 %index to i64
  %more = add i64 %total, %wide
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %r = trunc i64 %more to i32
  ret i32 %r
}
define i32 @wraps(i32 %first, i32 %n) {
entry:
  %end = add i32 %first, %n
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %end
  br i1 %again, label %loop, label %done
done:
  %high = ashr i64 %wide, 32
  %r = trunc i64 %high to i32
  ret i32 %r
}
; The other term is made after the counter's loop, so it is no invariant of that.
define i32 @later(i32 %n, i32 %k) {
entry:
  br label %first
first:
  %i = phi i32 [ 0, %entry ], [ %next, %first ]
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %first, label %between
between:
  %twice = shl i32 %k, 1
  br label %second
second:
  %total = phi i64 [ 0, %between ], [ %more, %second ]
  %index = add nsw i32 %i, %twice
  %wide = sext i32 %index to i64
  %more = add i64 %total, %wide
  %goes_on = icmp ult i64 %more, 100
  br i1 %goes_on, label %second, label %done
done:
  ret i32 %index
}
