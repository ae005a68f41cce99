//! Times the crate `tfhe-ntt` one round at a time, so that a driver can alternate it with toruslab.
//!
//! It prints `ready`. For each line of standard input, a duration in seconds, it then runs a round
//! of at least that long and prints the seconds that one transform took and the number of
//! transforms. It ends when its input does.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

const USAGE: &str = "usage: tfhe-ntt-timer forward|backward PRIME DEGREE";
/// Transforms between two readings of the clock.
const BURST: u32 = 16;

/// One transform in place, on a buffer that is aligned as ours is.
macro_rules! transform {
    ($module:ident, $word:ty, $forward:expr, $prime:expr, $degree:expr) => {{
        let plan = tfhe_ntt::$module::Plan::try_new($degree, $prime as $word)
            .ok_or(format!("{} has no transform of degree {}", $prime, $degree))?;
        let mut words: Vec<$word> = (0..$degree as u64 + 64)
            .map(|i| (i.wrapping_mul(0x9E37_79B9_7F4A_7C15) % $prime) as $word)
            .collect();
        let start = words.as_ptr().align_offset(64);
        Box::new(move || {
            let polynomial = black_box(&mut words[start..start + $degree]);
            if $forward {
                plan.fwd(polynomial)
            } else {
                plan.inv(polynomial)
            }
        })
    }};
}

fn prepare(arguments: &[&str]) -> Result<Box<dyn FnMut()>, String> {
    let [direction @ ("forward" | "backward"), prime, degree] = arguments else {
        return Err(USAGE.into());
    };
    let forward = *direction == "forward";
    let prime: u64 = prime.parse().map_err(|_| USAGE)?;
    let degree: usize = degree.parse().map_err(|_| USAGE)?;
    Ok(if prime >> 32 == 0 {
        transform!(prime32, u32, forward, prime, degree)
    } else {
        transform!(prime64, u64, forward, prime, degree)
    })
}

fn serve() -> Result<(), String> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut transform = prepare(&arguments.iter().map(String::as_str).collect::<Vec<_>>())?;
    println!("ready");
    for request in std::io::stdin().lines() {
        let request = request.map_err(|error| error.to_string())?;
        let min_seconds: f64 = request.trim().parse().map_err(|_| "expected seconds")?;
        let start = Instant::now();
        let mut count = 0;
        let seconds = loop {
            (0..BURST).for_each(|_| transform());
            count += BURST;
            let elapsed = start.elapsed().as_secs_f64();
            if elapsed >= min_seconds {
                break elapsed;
            }
        };
        println!("{:e} {count}", seconds / f64::from(count));
    }
    Ok(())
}

fn main() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::from(2)
        }
    }
}
