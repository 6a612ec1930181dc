; error: 2:17: target 'sparc-sun-solaris' is not supported; the targets are: x86_64-linux-gnu, x86_64-apple-macos, x86_64-pc-windows-gnu, x86_64-pc-windows-msvc, aarch64-linux-gnu, arm64-apple-macos, mipsel-linux-gnu, mips-linux-gnu
target triple = "sparc-sun-solaris"
