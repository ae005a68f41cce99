//! Times one round at a time, so that a driver can alternate TFHE-rs with toruslab.

use std::time::Instant;

use tfhe::core_crypto::prelude::*;

use crate::batch::Batch;
use crate::client::{Client, Word};
use crate::server::{RotationKey, Scratch, Server, SwitchingKey, random_switching_key};
use crate::settings::Settings;

/// Inputs take turns, so that no branch predictor learns one mask.
const INPUTS: usize = 16;

struct Worker<W: Word> {
    scratch: Scratch<W>,
    batch: Option<Batch<W>>,
    done: usize,
}

impl<W: Word> Worker<W> {
    /// The output for input `first`. A batch takes the inputs after it too.
    fn evaluate<'a>(
        &'a mut self,
        server: &Server<W>,
        inputs: &'a [LweCiphertextOwned<W>],
        first: usize,
    ) -> LweCiphertextView<'a, W> {
        match &mut self.batch {
            None => {
                self.done += 1;
                server.evaluate(&inputs[first], &mut self.scratch).as_view()
            }
            Some(batch) => {
                batch.evaluate(server, &inputs[first..], &mut self.scratch);
                self.done += batch.outputs.lwe_ciphertext_count().0;
                batch.outputs.get(0)
            }
        }
    }
}

/// For each line of standard input, a duration in seconds, runs a round of at least that long on
/// each of `threads`, and prints the round's seconds over its evaluations.
pub fn serve<W: Word>(switches: bool, rotates: bool, settings: &Settings) -> Result<(), String> {
    let random = settings.is("random_keys", "true");
    let mut client = Client::<W>::new(settings)?;
    let mut server = Server::without_keys(&client, settings);
    server.builders = ThreadCount(settings.count("builders")?);
    if switches {
        let key = match random {
            true => random_switching_key(&client, settings)?,
            false => client.switching_key(settings)?,
        };
        server.switching_key = Some(match settings.is("narrow_switch", "true") {
            true => SwitchingKey::narrow(&key),
            false => SwitchingKey::Full(key),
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
    let threads = settings.count("threads")?;
    let batch = settings.count("batch")?;
    let mut workers: Vec<_> = (0..threads)
        .map(|_| Worker {
            scratch: server.scratch(),
            batch: (batch > 1).then(|| Batch::new(&server, batch)),
            done: 0,
        })
        .collect();

    // Never time the wrong thing.
    for index in 0..if random { 0 } else { 4 } {
        let output = workers[0].evaluate(&server, &inputs, index);
        if client.error(index, &output, rotates).abs() * 4.0 * client.base as f64 >= 1.0 {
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
    worker: &mut Worker<W>,
    min_seconds: f64,
) -> f64 {
    let (start, before) = (Instant::now(), worker.done);
    loop {
        std::hint::black_box(worker.evaluate(server, inputs, worker.done % INPUTS));
        let elapsed = start.elapsed().as_secs_f64();
        if elapsed >= min_seconds {
            return (worker.done - before) as f64 / elapsed;
        }
    }
}
