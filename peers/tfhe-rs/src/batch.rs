//! TFHE-rs's batched bootstrap, which reads its key once for several inputs.

use tfhe::core_crypto::prelude::*;

use crate::client::Word;
use crate::server::{RotationKey, Scratch, Server};

pub struct Batch<W: Word> {
    switched: LweCiphertextListOwned<W>,
    accumulators: GlweCiphertextListOwned<W>,
    pub outputs: LweCiphertextListOwned<W>,
    buffers: ComputationBuffers,
}

impl<W: Word> Batch<W> {
    pub fn new(server: &Server<W>, count: usize) -> Self {
        let (size, degree) = (
            server.identity.glwe_size(),
            server.identity.polynomial_size(),
        );
        let extracted = size.to_glwe_dimension().to_equivalent_lwe_dimension(degree);
        let modulus = CiphertextModulus::new_native();
        let list = |size| LweCiphertextList::new(W::ZERO, size, LweCiphertextCount(count), modulus);
        let tables = server.identity.as_ref().repeat(count);
        let mut buffers = ComputationBuffers::new();
        buffers.resize(
            batch_programmable_bootstrap_lwe_ciphertext_mem_optimized_requirement::<W>(
                size,
                degree,
                CiphertextCount(count),
                server.fft.as_view(),
            )
            .unaligned_bytes_required(),
        );
        Self {
            switched: list(server.lwe_size),
            accumulators: GlweCiphertextList::from_container(tables, size, degree, modulus),
            outputs: list(extracted.to_lwe_size()),
            buffers,
        }
    }

    /// Takes as many of `inputs` as it has room for. TFHE-rs's batch has no centred modulus switch.
    pub fn evaluate(
        &mut self,
        server: &Server<W>,
        inputs: &[LweCiphertextOwned<W>],
        scratch: &mut Scratch<W>,
    ) {
        let Some(RotationKey::Classic(key)) = &server.rotation_key else {
            panic!("only the classic bootstrap has a batch");
        };
        for (mut switched, input) in self.switched.iter_mut().zip(inputs.iter().cycle()) {
            let source = server.switch(input, &mut scratch.switching);
            switched.as_mut().copy_from_slice(source.as_ref());
        }
        batch_programmable_bootstrap_lwe_ciphertext_mem_optimized(
            &self.switched,
            &mut self.outputs,
            &self.accumulators,
            key,
            server.fft.as_view(),
            self.buffers.stack(),
        );
    }
}
