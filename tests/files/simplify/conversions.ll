; Each function is named for the rule that rewrites it.
; alone
; sample
define i16 @trunc_extension(i8 %a) { %x = sext i8 %a to i32  %r = trunc i32 %x to i16  ret i16 %r }
define i32 @sext_positive(i8 %a) { %x = lshr i8 %a, 1  %r = sext i8 %x to i32  ret i32 %r }
define i32 @zext_trunc(i32 %a) { %x = lshr i32 %a, 24  %y = trunc i32 %x to i8  %r = zext i8 %y to i32  ret i32 %r }
define i64 @bitcast_back(i64 %a) { %x = bitcast i64 %a to <2 x i32>  %r = bitcast <2 x i32> %x to i64  ret i64 %r }
define float @fneg_back(float %a) { %x = fneg float %a  %r = fneg float %x  ret float %r }
define i8 @trunc_trunc(i32 %a) { %x = trunc i32 %a to i16  %r = trunc i16 %x to i8  ret i8 %r }
define i32 @extend_zext(i8 %a) { %x = zext i8 %a to i16  %r = zext i16 %x to i32  ret i32 %r }
define i32 @sext_sext(i8 %a) { %x = sext i8 %a to i16  %r = sext i16 %x to i32  ret i32 %r }
define i8 @trunc_mask(i32 %a) { %x = and i32 %a, 4095  %r = trunc i32 %x to i8  ret i8 %r }
define i8 @trunc_one_side(i32 %a, i32 %b) { %x = shl i32 %a, 8  %y = or i32 %x, %b  %r = trunc i32 %y to i8  ret i8 %r }
define i32 @built_lane(i32 %a, i32 %b) { %x = insertelement <2 x i32> <i32 1, i32 2>, i32 %a, i32 0  %r = extractelement <2 x i32> <i32 3, i32 4>, i32 1  ret i32 %r }
