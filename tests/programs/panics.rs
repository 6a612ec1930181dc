//! Threads, panics that run destructors, collections, formatting and 128-bit numbers.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::sync::{Mutex, mpsc};

static DROPPED: Mutex<Vec<u32>> = Mutex::new(Vec::new());

struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        DROPPED.lock().unwrap().push(self.0);
    }
}

fn descend(depth: u32) -> u32 {
    let _guard = Guard(depth);
    if depth == 0 { black_box([1, 2])[black_box(2)] } else { descend(depth - 1) + 1 }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let caught = std::panic::catch_unwind(|| descend(3)).unwrap_err();
    println!("{:?} {:?}", caught.downcast_ref::<String>(), DROPPED.lock().unwrap());

    let (sender, receiver) = mpsc::channel();
    let workers = [3u128, 7, 11].map(|base| {
        let sender = sender.clone();
        std::thread::spawn(move || sender.send((base, base.checked_pow(40).expect("too large"))).unwrap())
    });
    drop(sender);
    println!("{:?}", workers.map(|worker| worker.join().is_ok()));
    let powers: HashMap<u128, u128> = receiver.iter().collect();
    for (base, power) in powers.into_iter().collect::<BTreeMap<_, _>>() {
        println!("{base:>3} {power:#x} {} {:e} {}", power % 1_000_000_007, power as f64, -(power as i128) / 1_000);
    }
}
