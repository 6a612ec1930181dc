; Constants of more than 56 bits are kept apart from their operands, and must come through inlining and threading.
; level: -O3
; targets: x86_64 aarch64
; sample
define i64 @mix(i64 %a) {
  %x = xor i64 %a, 81985529216486895
  %r = mul i64 %x, -7046029254386353131
  ret i64 %r
}
define i64 @f(i64 %a) {
entry:
  %negative = icmp slt i64 %a, 0
  br i1 %negative, label %other, label %join
other:
  br label %join
join:
  %key = phi i64 [ 72057594037927936, %entry ], [ %a, %other ]
  switch i64 %key, label %default [ i64 -9223372036854775808, label %least  i64 72057594037927936, label %mixed ]
least:
  ret i64 36028797018963968
mixed:
  %r = call i64 @mix(i64 %a)
  ret i64 %r
default:
  ret i64 -36028797018963969
}
