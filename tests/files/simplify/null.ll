; An address is zero if its pointer is null. A part of one may be zero otherwise.
; alone
define i1 @whole(ptr %p) {
  %n = ptrtoint ptr %p to i64
  %r = icmp eq i64 %n, 0
  ret i1 %r
}
define i1 @part(ptr %p) {
  %n = ptrtoint ptr %p to i16
  %r = icmp eq i16 %n, 0
  ret i1 %r
}
