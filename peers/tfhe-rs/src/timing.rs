//! Times one round at a time, so that a driver can alternate TFHE-rs with toruslab.

use std::time::Instant;

use tfhe::core_crypto::prelude::*;

use crate::client::{Client, Word};
use crate::server::{RotationKey, Scratch, Server, random_switching_key};
use crate::settings::Settings;

/// Inputs take turns, so that no branch predictor learns one mask.
const INPUTS: usize = 16;

/// For each line of standard input, a duration in seconds, runs a round of at least that long on
/// each of `threads`, and prints the round's seconds over its evaluations.
pub fn serve<W: Word>(switches: bool, rotates: bool, settings: &Settings) -> Result<(), String> {
    let random = settings.is("random_keys", "true");
    let mut client = Client::<W>::new(settings)?;
    let mut server = Server::without_keys(&client, settings);
    if switches {
        server.switching_key = Some(match random {
            true => random_switching_key(&client, settings)?,
            false => client.switching_key(settings)?,
        });
    }
    if rotates {
        server.rotation_key = Some(if settings.is("rotation.method", "unfolded") {
            RotationKey::multi_bit(&client.multi_bit_key(settings)?)
        } else if random {
            RotationKey::random(&client, settings)?
        } else {
            RotationKey::classic(&client.rotation_key(settings)?)
        });
    }
    let inputs: Vec<_> = (0..INPUTS)
        .map(|index| client.encrypt(index, switches))
        .collect();
    let threads = settings.get::<usize>("threads")?.max(1);
    let mut workers: Vec<_> = (0..threads).map(|_| (server.scratch(), 0)).collect();

    // Never time the wrong thing.
    for (index, input) in inputs.iter().enumerate().take(if random { 0 } else { 4 }) {
        let output = server.evaluate(input, &mut workers[0].0);
        if client.error(index, &output.as_view(), rotates).abs() * 4.0 * client.base as f64 >= 1.0 {
            return Err(format!("input {index} decrypts wrongly"));
        }
    }

    println!("ready");
    for request in std::io::stdin().lines() {
        let line = request.map_err(|error| error.to_string())?;
        let seconds = line
            .trim()
            .parse()
            .map_err(|_| format!("{line:?} is no duration"))?;
        let (server, inputs) = (&server, &inputs);
        let (own, others) = workers.split_at_mut(1);
        let rate: f64 = std::thread::scope(|scope| {
            let spawned: Vec<_> = others
                .iter_mut()
                .map(|worker| scope.spawn(move || rate(server, inputs, worker, seconds)))
                .collect();
            rate(server, inputs, &mut own[0], seconds)
                + spawned
                    .into_iter()
                    .map(|thread| thread.join().unwrap())
                    .sum::<f64>()
        });
        println!("{:e}", 1.0 / rate);
    }
    Ok(())
}

/// One thread's evaluations a second.
fn rate<W: Word>(
    server: &Server<W>,
    inputs: &[LweCiphertextOwned<W>],
    (scratch, done): &mut (Scratch<W>, usize),
    min_seconds: f64,
) -> f64 {
    let (start, before) = (Instant::now(), *done);
    loop {
        std::hint::black_box(server.evaluate(&inputs[*done % INPUTS], scratch));
        *done += 1;
        let elapsed = start.elapsed().as_secs_f64();
        if elapsed >= min_seconds {
            return (*done - before) as f64 / elapsed;
        }
    }
}
