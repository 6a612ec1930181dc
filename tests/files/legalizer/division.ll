; Multiplication and division by constants. Each function is named for its rule.
; targets: x86_64 mipsel
; sample
define i32 @power_of_two(i32 %a) { %x = mul i32 %a, 8  %y = udiv i32 %x, 2  %r = urem i32 %y, 64  ret i32 %r }
define i32 @udiv(i32 %a) { %r = udiv i32 %a, 10  ret i32 %r }
define i32 @udiv_long_factor(i32 %a) { %r = udiv i32 %a, 7  ret i32 %r }
define i32 @urem(i32 %a) { %r = urem i32 %a, 10  ret i32 %r }
define i32 @sdiv(i32 %a) { %r = sdiv i32 %a, 7  ret i32 %r }
define i32 @sdiv_negated(i32 %a) { %r = sdiv i32 %a, -8  ret i32 %r }
define i32 @srem(i32 %a) { %r = srem i32 %a, 4  ret i32 %r }
