//! The secret keys, and all that needs them.

use tfhe::core_crypto::commons::math::random::Gaussian;
use tfhe::core_crypto::prelude::*;

use crate::settings::Settings;

pub trait Word: UnsignedTorus + CastFrom<usize> + CastInto<usize> + Sync + Send + 'static {
    /// The key switch of TFHE-rs's KS32 sets.
    fn switch_to_32_bits(
        key: &LweKeyswitchKeyOwned<u32>,
        input: &LweCiphertextOwned<Self>,
        output: &mut LweCiphertextOwned<u32>,
    );
}

impl Word for u32 {
    fn switch_to_32_bits(
        key: &LweKeyswitchKeyOwned<u32>,
        input: &LweCiphertextOwned<u32>,
        output: &mut LweCiphertextOwned<u32>,
    ) {
        keyswitch_lwe_ciphertext(key, input, output);
    }
}

impl Word for u64 {
    fn switch_to_32_bits(
        key: &LweKeyswitchKeyOwned<u32>,
        input: &LweCiphertextOwned<u64>,
        output: &mut LweCiphertextOwned<u32>,
    ) {
        keyswitch_lwe_ciphertext_with_scalar_change(key, input, output);
    }
}

pub struct Client<W: Word> {
    pub lwe_key: LweSecretKeyOwned<W>,
    pub ring_key: GlweSecretKeyOwned<W>,
    pub base: usize,
    lwe_noise: Gaussian<f64>,
    ring_noise: Gaussian<f64>,
    masks: EncryptionRandomGenerator<DefaultRandomGenerator>,
}

impl<W: Word> Client<W> {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let mut seeder = new_seeder();
        let mut secrets = SecretRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed());
        Ok(Self {
            lwe_key: LweSecretKey::generate_new_binary(
                LweDimension(settings.get("lwe.dimension")?),
                &mut secrets,
            ),
            ring_key: GlweSecretKey::generate_new_binary(
                GlweDimension(settings.get("ring.rank")?),
                PolynomialSize(settings.get("ring.degree")?),
                &mut secrets,
            ),
            base: settings.get("base")?,
            lwe_noise: settings.noise("lwe")?,
            ring_noise: settings.noise("ring")?,
            masks: EncryptionRandomGenerator::new(seeder.seed(), seeder.as_mut()),
        })
    }

    /// The distance between digits, which have a padding bit.
    pub fn step(&self) -> W {
        W::ONE << (W::BITS - 1 - self.base.ilog2() as usize)
    }

    fn encode(&self, index: usize) -> W {
        W::cast_from(index % self.base) * self.step()
    }

    /// The digit `index` modulo the base, under the ring key's coefficients or the LWE key.
    pub fn encrypt(&mut self, index: usize, under_ring_key: bool) -> LweCiphertextOwned<W> {
        let message = Plaintext(self.encode(index));
        let (key, noise) = match under_ring_key {
            true => (self.ring_key.as_lwe_secret_key(), self.ring_noise),
            false => (self.lwe_key.as_view(), self.lwe_noise),
        };
        let modulus = CiphertextModulus::new_native();
        allocate_and_encrypt_new_lwe_ciphertext(&key, message, noise, modulus, &mut self.masks)
    }

    /// The phase less that digit, as a fraction of the modulus.
    pub fn error(&self, index: usize, sample: &LweCiphertextView<W>, under_ring_key: bool) -> f64 {
        let key = match under_ring_key {
            true => self.ring_key.as_lwe_secret_key(),
            false => self.lwe_key.as_view(),
        };
        let error = decrypt_lwe_ciphertext(&key, sample)
            .0
            .wrapping_sub(self.encode(index));
        let (negative, magnitude) = match error >> (W::BITS - 1) == W::ONE {
            true => (true, error.wrapping_neg()),
            false => (false, error),
        };
        let fraction: f64 = magnitude.into_torus();
        if negative { -fraction } else { fraction }
    }

    pub fn rotation_key(&mut self, settings: &Settings) -> Result<LweBootstrapKeyOwned<W>, String> {
        let (log2_base, levels) = settings.gadget("rotation")?;
        Ok(par_allocate_and_generate_new_lwe_bootstrap_key(
            &self.lwe_key,
            &self.ring_key,
            log2_base,
            levels,
            self.ring_noise,
            CiphertextModulus::new_native(),
            &mut self.masks,
        ))
    }

    pub fn multi_bit_key(
        &mut self,
        settings: &Settings,
    ) -> Result<LweMultiBitBootstrapKeyOwned<W>, String> {
        let (log2_base, levels) = settings.gadget("rotation")?;
        Ok(par_allocate_and_generate_new_lwe_multi_bit_bootstrap_key(
            &self.lwe_key,
            &self.ring_key,
            log2_base,
            levels,
            LweBskGroupingFactor(settings.get("rotation.unfolding")?),
            self.ring_noise,
            CiphertextModulus::new_native(),
            &mut self.masks,
        ))
    }

    pub fn switching_key(
        &mut self,
        settings: &Settings,
    ) -> Result<LweKeyswitchKeyOwned<W>, String> {
        let (log2_base, levels) = settings.gadget("keyswitch")?;
        Ok(allocate_and_generate_new_lwe_keyswitch_key(
            &self.ring_key.as_lwe_secret_key(),
            &self.lwe_key,
            log2_base,
            levels,
            self.lwe_noise,
            CiphertextModulus::new_native(),
            &mut self.masks,
        ))
    }
}
