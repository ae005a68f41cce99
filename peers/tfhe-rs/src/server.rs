//! TFHE-rs's key switch and bootstrap of the identity, in reused scratch space.

use tfhe::core_crypto::prelude::*;

use crate::client::{Client, Word};
use crate::settings::Settings;

pub enum RotationKey {
    Classic(FourierLweBootstrapKeyOwned),
    MultiBit(FourierLweMultiBitBootstrapKeyOwned),
}

impl RotationKey {
    pub fn classic<W: Word>(key: &LweBootstrapKeyOwned<W>) -> Self {
        let mut fourier = FourierLweBootstrapKey::new(
            key.input_lwe_dimension(),
            key.glwe_size(),
            key.polynomial_size(),
            key.decomposition_base_log(),
            key.decomposition_level_count(),
        );
        convert_standard_lwe_bootstrap_key_to_fourier(key, &mut fourier);
        Self::Classic(fourier)
    }

    pub fn multi_bit<W: Word>(key: &LweMultiBitBootstrapKeyOwned<W>) -> Self {
        let mut fourier = FourierLweMultiBitBootstrapKey::new(
            key.input_lwe_dimension(),
            key.glwe_size(),
            key.polynomial_size(),
            key.decomposition_base_log(),
            key.decomposition_level_count(),
            key.grouping_factor(),
        );
        convert_standard_lwe_multi_bit_bootstrap_key_to_fourier(key, &mut fourier);
        Self::MultiBit(fourier)
    }

    /// Noise of a real key's size. It takes as long to use, and far less to make.
    pub fn random<W: Word>(client: &Client<W>, settings: &Settings) -> Result<Self, String> {
        let (log2_base, levels) = settings.gadget("rotation")?;
        let mut fourier = FourierLweBootstrapKey::new(
            client.lwe_key.lwe_dimension(),
            client.ring_key.glwe_dimension().to_glwe_size(),
            client.ring_key.polynomial_size(),
            log2_base,
            levels,
        );
        for (index, value) in fourier.as_mut_view().data().iter_mut().enumerate() {
            value.re = scrambled(2 * index) as isize as f64 / isize::MAX as f64;
            value.im = scrambled(2 * index + 1) as isize as f64 / isize::MAX as f64;
        }
        Ok(Self::Classic(fourier))
    }
}

pub fn random_switching_key<W: Word>(
    client: &Client<W>,
    settings: &Settings,
) -> Result<LweKeyswitchKeyOwned<W>, String> {
    let (log2_base, levels) = settings.gadget("keyswitch")?;
    let mut key = LweKeyswitchKey::new(
        W::ZERO,
        log2_base,
        levels,
        client.ring_key.as_lwe_secret_key().lwe_dimension(),
        client.lwe_key.lwe_dimension(),
        CiphertextModulus::new_native(),
    );
    for (index, word) in key.as_mut().iter_mut().enumerate() {
        *word = W::cast_from(scrambled(index));
    }
    Ok(key)
}

fn scrambled(index: usize) -> usize {
    let product = index.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (product ^ (product >> 29)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

pub enum SwitchingKey<W: Word> {
    Full(LweKeyswitchKeyOwned<W>),
    Narrow(LweKeyswitchKeyOwned<u32>),
}

impl<W: Word> SwitchingKey<W> {
    /// The same key, rounded to 32 bits.
    pub fn narrow(key: &LweKeyswitchKeyOwned<W>) -> Self {
        let dropped = W::BITS - 32;
        let rounded = key.as_ref().iter().map(|word| {
            let top: usize = (word.wrapping_add((W::ONE << dropped) >> 1) >> dropped).cast_into();
            top as u32
        });
        Self::Narrow(LweKeyswitchKey::from_container(
            rounded.collect(),
            key.decomposition_base_log(),
            key.decomposition_level_count(),
            key.output_lwe_size(),
            CiphertextModulus::new_native(),
        ))
    }
}

/// The steps whose keys it has, one after the other.
pub struct Server<W: Word> {
    pub switching_key: Option<SwitchingKey<W>>,
    pub rotation_key: Option<RotationKey>,
    centred: bool,
    /// For the multi-bit bootstrap: they build each group's sample, and the calling thread uses it.
    pub builders: ThreadCount,
    pub identity: GlweCiphertextOwned<W>,
    pub lwe_size: LweSize,
    pub fft: Fft,
}

pub struct Switching<W: Word> {
    narrow: LweCiphertextOwned<u32>,
    switched: LweCiphertextOwned<W>,
}

/// What one thread writes to.
pub struct Scratch<W: Word> {
    pub switching: Switching<W>,
    accumulator: GlweCiphertextOwned<W>,
    output: LweCiphertextOwned<W>,
    buffers: ComputationBuffers,
}

impl<W: Word> Server<W> {
    pub fn without_keys(client: &Client<W>, settings: &Settings) -> Self {
        let degree = client.ring_key.polynomial_size();
        Self {
            switching_key: None,
            rotation_key: None,
            centred: settings.is("modswitch.method", "centred"),
            builders: ThreadCount(1),
            identity: generate_programmable_bootstrap_glwe_lut(
                degree,
                client.ring_key.glwe_dimension().to_glwe_size(),
                client.base,
                CiphertextModulus::new_native(),
                client.step(),
                |digit| digit,
            ),
            lwe_size: client.lwe_key.lwe_dimension().to_lwe_size(),
            fft: Fft::new(degree),
        }
    }

    pub fn scratch(&self) -> Scratch<W> {
        let (size, degree) = (self.identity.glwe_size(), self.identity.polynomial_size());
        let extracted = size.to_glwe_dimension().to_equivalent_lwe_dimension(degree);
        let modulus = CiphertextModulus::new_native();
        let mut buffers = ComputationBuffers::new();
        buffers.resize(
            blind_rotate_assign_mem_optimized_requirement::<W>(size, degree, self.fft.as_view())
                .unaligned_bytes_required(),
        );
        Scratch {
            switching: Switching {
                narrow: LweCiphertext::new(0, self.lwe_size, CiphertextModulus::new_native()),
                switched: LweCiphertext::new(W::ZERO, self.lwe_size, modulus),
            },
            accumulator: self.identity.clone(),
            output: LweCiphertext::new(W::ZERO, extracted.to_lwe_size(), modulus),
            buffers,
        }
    }

    /// Without a switching key, the input itself.
    pub fn switch<'a>(
        &self,
        input: &'a LweCiphertextOwned<W>,
        Switching { narrow, switched }: &'a mut Switching<W>,
    ) -> &'a LweCiphertextOwned<W> {
        match &self.switching_key {
            None => return input,
            Some(SwitchingKey::Full(key)) => keyswitch_lwe_ciphertext(key, input, switched),
            Some(SwitchingKey::Narrow(key)) => {
                W::switch_to_32_bits(key, input, narrow);
                for (word, half) in switched.as_mut().iter_mut().zip(narrow.as_ref()) {
                    *word = W::cast_from(*half as usize) << (W::BITS - 32);
                }
            }
        }
        switched
    }

    pub fn evaluate<'a>(
        &self,
        input: &'a LweCiphertextOwned<W>,
        scratch: &'a mut Scratch<W>,
    ) -> &'a LweCiphertextOwned<W> {
        let Scratch {
            switching,
            accumulator,
            output,
            buffers,
        } = scratch;
        let input = self.switch(input, switching);
        match &self.rotation_key {
            None => return input,
            Some(RotationKey::MultiBit(key)) => multi_bit_programmable_bootstrap_lwe_ciphertext(
                input,
                output,
                &self.identity,
                key,
                self.builders,
                false,
            ),
            Some(RotationKey::Classic(key)) => {
                let bits = key.polynomial_size().to_blind_rotation_input_modulus_log();
                let exponents = match self.centred {
                    true => lwe_ciphertext_centered_binary_modulus_switch::<W, usize, _>(
                        input.as_view(),
                        bits,
                    ),
                    false => lwe_ciphertext_modulus_switch::<W, usize, _>(input.as_view(), bits),
                };
                accumulator.as_mut().copy_from_slice(self.identity.as_ref());
                let (fft, stack) = (self.fft.as_view(), buffers.stack());
                blind_rotate_assign_mem_optimized(&exponents, accumulator, key, fft, stack);
                extract_lwe_sample_from_glwe_ciphertext(accumulator, output, MonomialDegree(0));
            }
        }
        output
    }
}
