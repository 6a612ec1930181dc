//! The system's thread-specific data, whose destructors run when a thread ends.

pub type Destructor = extern "C" fn(usize);

cfg_select! {
    windows => {
        /// The function that makes a key, in LLVM IR that leaves an `i64` in `%key`.
        pub const CREATE: [&str; 2] = [
            "declare i32 @FlsAlloc(ptr)",
            "%index = call i32 @FlsAlloc(ptr @say)\n %key = zext i32 %index to i64",
        ];

        unsafe extern "system" {
            fn FlsAlloc(destructor: Destructor) -> u32;
            fn FlsSetValue(key: u32, value: usize) -> i32;
        }

        pub fn create(destructor: Destructor) -> u64 {
            unsafe { FlsAlloc(destructor) }.into()
        }

        pub fn set(key: u64, value: usize) {
            assert_ne!(unsafe { FlsSetValue(key as u32, value) }, 0);
        }
    }
    _ => {
        pub const CREATE: [&str; 2] = [
            "declare i32 @pthread_key_create(ptr, ptr)",
            "%place = alloca i64
            store i64 0, ptr %place
            %status = call i32 @pthread_key_create(ptr %place, ptr @say)
            %key = load i64, ptr %place",
        ];

        unsafe extern "C" {
            // On Linux a key is the low half.
            fn pthread_key_create(key: &mut u64, destructor: Destructor) -> i32;
            fn pthread_setspecific(key: u64, value: usize) -> i32;
        }

        pub fn create(destructor: Destructor) -> u64 {
            let mut key = 0;
            assert_eq!(unsafe { pthread_key_create(&mut key, destructor) }, 0);
            key
        }

        pub fn set(key: u64, value: usize) {
            assert_eq!(unsafe { pthread_setspecific(key, value) }, 0);
        }
    }
}
