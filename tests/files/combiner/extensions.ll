; What widening leaves. Each function is named for the rule that rewrites it.
; targets: x86_64 aarch64
; sample
define i32 @needless_sext(i8 %a) { %x = lshr i8 %a, 1  %r = sext i8 %x to i32  ret i32 %r }
define i64 @extend_constant(i64 %a) { %x = sext i32 -5 to i64  %r = mul i64 %a, %x  ret i64 %r }
define i1 @select_and(i32 %a, i32 %b) { %x = icmp eq i32 %a, 0  %y = icmp eq i32 %b, 0  %r = select i1 %x, i1 %y, i1 false  ret i1 %r }
define i1 @select_or(i32 %a, i32 %b) { %x = icmp eq i32 %a, 0  %y = icmp eq i32 %b, 0  %r = select i1 %x, i1 true, i1 %y  ret i1 %r }
define i32 @not_compare(i32 %a, i32 %b) { %x = icmp ult i32 %a, %b  %y = zext i1 %x to i32  %r = xor i32 %y, 1  ret i32 %r }
define i64 @zext_trunc(i64 %a) { %x = lshr i64 %a, 32  %y = trunc i64 %x to i32  %r = zext i32 %y to i64  ret i64 %r }
define i64 @extend_zero(i64 %a) { %x = zext i32 0 to i64  %r = mul i64 %a, %x  ret i64 %r }
define i32 @truth_set(i32 %a, i32 %b) { %x = icmp ult i32 %a, %b  %y = zext i1 %x to i32  %z = icmp ne i32 %y, 0  %r = select i1 %z, i32 %a, i32 9  ret i32 %r }
define i32 @truth_clear(i32 %a, i32 %b) { %x = icmp ult i32 %a, %b  %y = zext i1 %x to i32  %z = icmp eq i32 %y, 0  %r = select i1 %z, i32 %a, i32 9  ret i32 %r }
define double @double_float(double %a) { %r = fmul double %a, 2.0  ret double %r }
