; Each function is named for the rule that rewrites it.
; alone
; sample
define i32 @by_zero(i32 %a) { %r = shl i32 %a, 0  ret i32 %r }
define i32 @by_one(i32 %a) { %r = sdiv i32 %a, 1  ret i32 %r }
define i32 @needless_mask(i32 %a) { %x = lshr i32 %a, 24  %r = and i32 %x, 255  ret i32 %r }
define i32 @and_disjoint(i32 %a) { %x = shl i32 %a, 8  %r = and i32 %x, 255  ret i32 %r }
define i32 @mul_zero(i32 %a) { %r = mul i32 %a, 0  ret i32 %r }
define i32 @or_ones(i32 %a) { %r = or i32 -1, %a  ret i32 %r }
define i32 @and_one_side(i32 %a, i32 %b) { %x = shl i32 %a, 8  %y = or i32 %x, %b  %r = and i32 %y, 255  ret i32 %r }
define i32 @sub_constant(i32 %a) { %r = sub nsw i32 %a, 5  ret i32 %r }
define i32 @sub_least(i32 %a) { %r = sub nsw i32 %a, -2147483648  ret i32 %r }
define i32 @mul_power(i32 %a) { %r = mul nsw i32 %a, 8  ret i32 %r }
define i32 @udiv_power(i32 %a) { %r = udiv i32 %a, 8  ret i32 %r }
define i32 @urem_power(i32 %a) { %r = urem i32 %a, 8  ret i32 %r }
define i32 @sdiv_positive(i32 %a) { %x = and i32 %a, 1023  %r = sdiv i32 %x, 7  ret i32 %r }
define i32 @srem_positive(i32 %a) { %x = and i32 %a, 1023  %r = srem i32 %x, 7  ret i32 %r }
define i32 @add_add(i32 %a) { %x = add nsw i32 %a, 3  %r = add nsw i32 %x, 4  ret i32 %r }
define i32 @mul_mul(i32 %a) { %x = mul i32 %a, 3  %r = mul i32 %x, 5  ret i32 %r }
define i32 @and_and(i32 %a) { %x = and i32 %a, 60  %r = and i32 %x, 15  ret i32 %r }
define i32 @or_or(i32 %a) { %x = or i32 %a, 1  %r = or i32 %x, 4  ret i32 %r }
define i32 @xor_xor(i32 %a) { %x = xor i32 %a, 3  %r = xor i32 %x, 5  ret i32 %r }
define i32 @shl_shl(i32 %a) { %x = shl i32 %a, 3  %r = shl i32 %x, 4  ret i32 %r }
define i32 @lshr_lshr(i32 %a) { %x = lshr i32 %a, 3  %r = lshr i32 %x, 4  ret i32 %r }
define i32 @ashr_ashr(i32 %a) { %x = ashr i32 %a, 3  %r = ashr i32 %x, 4  ret i32 %r }
define i32 @lshr_all(i32 %a) { %x = and i32 %a, 255  %r = lshr i32 %x, 8  ret i32 %r }
define i32 @ashr_positive(i32 %a) { %x = and i32 %a, 255  %r = ashr i32 %x, 2  ret i32 %r }
define i32 @lshr_one_side(i32 %a, i32 %b) { %x = and i32 %b, 255  %y = or i32 %a, %x  %r = lshr i32 %y, 8  ret i32 %r }
define i32 @shl_lshr(i32 %a) { %x = shl i32 %a, 4  %r = lshr i32 %x, 4  ret i32 %r }
define i32 @lshr_shl(i32 %a) { %x = lshr i32 %a, 4  %r = shl i32 %x, 4  ret i32 %r }
define i32 @ashr_shl(i32 %a) { %x = ashr i32 %a, 4  %r = shl i32 %x, 4  ret i32 %r }
define i32 @and_self(i32 %a) { %r = and i32 %a, %a  ret i32 %r }
define i32 @sub_self(i32 %a) { %r = sub i32 %a, %a  ret i32 %r }
define i32 @shift_zero(i32 %a) { %r = shl i32 0, %a  ret i32 %r }
define i32 @ashr_ones(i32 %a) { %r = ashr i32 -1, %a  ret i32 %r }
define i32 @sub_first(i32 %a, i32 %b) { %x = add i32 %a, %b  %r = sub i32 %x, %a  ret i32 %r }
define i32 @sub_second(i32 %a, i32 %b) { %x = add i32 %a, %b  %r = sub i32 %x, %b  ret i32 %r }
define i32 @rotate(i32 %a) { %x = shl i32 %a, 5  %y = lshr i32 %a, 27  %r = or i32 %x, %y  ret i32 %r }
