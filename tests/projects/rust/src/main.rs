//! Each crate does some work whose answer is known, or is found in a plain way too.

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use rayon::prelude::*;
use sha2::{Digest, Sha256, Sha512};
use std::io::{Read, Write};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

async fn echo(text: String) -> std::io::Result<String> {
    let (mut near, mut far) = tokio::io::duplex(64);
    let writer = tokio::spawn(async move {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        far.write_all(text.as_bytes()).await
    });
    let mut heard = String::new();
    near.read_to_string(&mut heard).await?;
    writer.await??;
    Ok(heard)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text: String = (0..3000)
        .map(|n| format!("line {n}: {} née {:x}\n", ["alpha", "beta", "gamma"][n % 3], n * n))
        .collect();

    assert_eq!(regex::Regex::new(r"(?i)(ALPHA|gamma) n\w+")?.find_iter(&text).count(), 2000);
    assert_eq!(&regex::Regex::new(r"line (\d+): beta née 31\n")?.captures(&text).ok_or("no match")?[1], "7");
    assert_eq!(memchr::memchr_iter(b'\n', text.as_bytes()).count(), 3000);
    assert_eq!(memchr::memmem::find(text.as_bytes(), b"line 2999:"), text.find("line 2999:"));
    assert_eq!(memchr::memrchr3(b'b', b'h', b'z', text.as_bytes()), text.rfind(['b', 'h', 'z']));

    // From FIPS 180.
    let million = vec![b'a'; 1_000_000];
    assert!(format!("{:x}", Sha256::digest(&million)).starts_with("cdc76e5c9914fb9281a1c7e284d73e67"));
    assert!(format!("{:x}", Sha512::digest(&million)).starts_with("e718483d0ce769644e2e42c7bc15b463"));

    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes())?;
    let (packed, mut unpacked) = (encoder.finish()?, String::new());
    GzDecoder::new(&packed[..]).read_to_string(&mut unpacked)?;
    assert!(unpacked == text && packed.len() < text.len() / 2);
    let mut crc = flate2::Crc::new();
    crc.update(&million);
    assert_eq!(crc.sum(), 0xdc25_bfbc);

    let mut numbers: Vec<u64> = (0..100_000u64).into_par_iter().map(|n| n * 7919 % 100_000).collect();
    numbers.par_sort();
    assert!(numbers.into_iter().eq(0..100_000));
    std::panic::set_hook(Box::new(|_| {}));
    let unwound = std::panic::catch_unwind(|| rayon::join(|| (), || panic!("on purpose"))).is_err();
    drop(std::panic::take_hook());
    assert!(unwound);

    assert_eq!(tokio::runtime::Runtime::new()?.block_on(echo(text.clone()))?, text);
    println!("all agree");
    Ok(())
}
