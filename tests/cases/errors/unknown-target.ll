; error: 2:18: target 'sparc-sun-solaris' is not supported; the targets are: x86_64-linux-gnu
target triple = "sparc-sun-solaris"
