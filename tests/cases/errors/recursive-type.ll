; error: nested deeper than the limit of 256
%t = type { i32, %t }
@g = external global %t
