; error: 2:17: target 'sparc-sun-solaris' is not supported; the targets are: x86_64-linux-gnu, aarch64-linux-gnu, mipsel-linux-gnu, mips-linux-gnu
target triple = "sparc-sun-solaris"
