; Each function is named for the rule that rewrites it.
; alone
; sample
define i1 @not_compare(i32 %a, i32 %b) { %x = icmp ult i32 %a, %b  %r = xor i1 %x, true  ret i1 %r }
define i1 @compare_self(i32 %a) { %r = icmp sle i32 %a, %a  ret i1 %r }
define i1 @never_equal(i32 %a) { %x = shl i32 %a, 1  %r = icmp eq i32 %x, 1  ret i1 %r }
define i1 @out_of_range(i32 %a) { %x = and i32 %a, 255  %r = icmp slt i32 %x, 256  ret i1 %r }
define i1 @bit_set(i1 %a) { %r = icmp ne i1 %a, 0  ret i1 %r }
define i1 @bit_clear(i1 %a) { %r = icmp eq i1 %a, 0  ret i1 %r }
define i1 @below_most(i32 %a) { %r = icmp ult i32 %a, -1  ret i1 %r }
define i1 @at_most(i32 %a) { %r = icmp uge i32 %a, -1  ret i1 %r }
define i1 @known_sum(i32 %a) { %x = icmp eq i32 %a, 5  br i1 %x, label %yes, label %no  yes: ret i1 true  no: %y = add i32 %a, 2  %r = icmp eq i32 %y, 7  ret i1 %r }
define i1 @zext_bound(i8 %a) { %x = zext i8 %a to i32  %r = icmp slt i32 %x, 100  ret i1 %r }
define i1 @sext_bound(i8 %a) { %x = sext i8 %a to i32  %r = icmp slt i32 %x, -5  ret i1 %r }
define i1 @select_bound(i1 %a) { %x = select i1 %a, i32 3, i32 9  %r = icmp ult i32 %x, 5  ret i1 %r }
define i1 @xor_zero(i32 %a, i32 %b) { %x = xor i32 %a, %b  %r = icmp eq i32 %x, 0  ret i1 %r }
define i1 @constant_first(i32 %a) { %r = icmp slt i32 5, %a  ret i1 %r }
define i1 @zext_both(i8 %a, i8 %b) { %x = zext i8 %a to i32  %y = zext i8 %b to i32  %r = icmp slt i32 %x, %y  ret i1 %r }
define i1 @sext_both(i8 %a, i8 %b) { %x = sext i8 %a to i32  %y = sext i8 %b to i32  %r = icmp slt i32 %x, %y  ret i1 %r }
define i1 @never_negative(float %a) { %x = call float @llvm.fabs.f32(float %a)  %r = fcmp olt float %x, 0.0  ret i1 %r }
define i32 @select_known(i32 %a, i32 %b) { %r = select i1 true, i32 %a, i32 %b  ret i32 %r }
define i32 @select_same(i1 %c, i32 %a) { %r = select i1 %c, i32 %a, i32 %a  ret i32 %r }
define i32 @select_bit(i1 %c) { %r = select i1 %c, i32 1, i32 0  ret i32 %r }
define i32 @select_not_bit(i1 %c) { %r = select i1 %c, i32 0, i32 1  ret i32 %r }
declare float @llvm.fabs.f32(float)
