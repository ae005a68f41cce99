//! Lets toruslab bootstrap with TFHE-rs's public keys and ciphertexts. The secret keys stay here.
//!
//! Files are arrays of 64-bit little-endian values, in TFHE-rs's own order.

use std::path::{Path, PathBuf};

use tfhe::core_crypto::prelude::*;

use crate::client::Client;
use crate::server::{RotationKey, Server, SwitchingKey};
use crate::settings::Settings;

/// Writes `rotation`, `keyswitch` and `inputs` in `folder`, where input i is the digit i modulo the
/// base. After a line of standard input it reads `outputs`, their bootstraps with the identity, and
/// writes the errors of those to `errors` and of its own to `peer_errors`, as doubles.
pub fn serve(settings: &Settings) -> Result<(), String> {
    let folder: PathBuf = settings.get("folder")?;
    let mut client = Client::<u64>::new(settings)?;
    let mut server = Server::without_keys(&client, settings);
    let (rotation, switching) = (
        client.rotation_key(settings)?,
        client.switching_key(settings)?,
    );
    let count = settings.get("samples")?;
    let inputs: Vec<_> = (0..count)
        .map(|index| client.encrypt(index, true))
        .collect();
    write(&folder.join("rotation"), rotation.as_ref().iter().copied())?;
    write(
        &folder.join("keyswitch"),
        switching.as_ref().iter().copied(),
    )?;
    write(
        &folder.join("inputs"),
        inputs
            .iter()
            .flat_map(|input| input.as_ref().iter().copied()),
    )?;
    server.rotation_key = Some(RotationKey::classic(&rotation));
    server.switching_key = Some(SwitchingKey::Full(switching));
    println!("ready");

    let mut scratch = server.scratch();
    let own = inputs.iter().enumerate().map(|(index, input)| {
        client
            .error(index, &server.evaluate(input, &mut scratch).as_view(), true)
            .to_bits()
    });
    write(&folder.join("peer_errors"), own)?;

    std::io::stdin()
        .read_line(&mut String::new())
        .map_err(|error| error.to_string())?;
    let bytes =
        std::fs::read(folder.join("outputs")).map_err(|error| format!("outputs: {error}"))?;
    let words: Vec<u64> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|word| u64::from_le_bytes(*word))
        .collect();
    let size = client.ring_key.as_ref().len() + 1;
    if words.len() != count * size {
        return Err(format!(
            "outputs has {} words, but must have {}",
            words.len(),
            count * size
        ));
    }
    let errors = words.chunks(size).enumerate().map(|(index, sample)| {
        let sample = LweCiphertext::from_container(sample, CiphertextModulus::new_native());
        client.error(index, &sample, true).to_bits()
    });
    write(&folder.join("errors"), errors)?;
    println!("done");
    Ok(())
}

fn write(path: &Path, words: impl Iterator<Item = u64>) -> Result<(), String> {
    let bytes: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
    std::fs::write(path, bytes).map_err(|error| format!("{}: {error}", path.display()))
}
