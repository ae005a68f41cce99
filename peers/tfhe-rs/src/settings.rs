//! `KEY=VALUE` arguments, with the keys of a toruslab parameter set.

use std::collections::HashMap;
use std::str::FromStr;

use tfhe::core_crypto::commons::math::random::Gaussian;
use tfhe::core_crypto::prelude::*;

pub struct Settings(HashMap<String, String>);

impl Settings {
    pub fn parse(arguments: &[String]) -> Result<Self, String> {
        let pair = |argument: &String| match argument.split_once('=') {
            Some((key, value)) => Ok((key.to_string(), value.to_string())),
            None => Err(format!("{argument:?} is not KEY=VALUE")),
        };
        arguments
            .iter()
            .map(pair)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.0.get(key).is_some_and(|found| found == value)
    }

    pub fn get<T: FromStr>(&self, key: &str) -> Result<T, String> {
        let text = self.0.get(key).ok_or(format!("{key} is missing"))?;
        text.parse()
            .map_err(|_| format!("{key} cannot be {text:?}"))
    }

    /// At least 1, which is also the default.
    pub fn count(&self, key: &str) -> Result<usize, String> {
        match self.0.contains_key(key) {
            true => Ok(self.get::<usize>(key)?.max(1)),
            false => Ok(1),
        }
    }

    pub fn noise(&self, section: &str) -> Result<Gaussian<f64>, String> {
        let stddev = self.get::<f64>(&format!("{section}.log2_sigma"))?.exp2();
        Ok(Gaussian::from_dispersion_parameter(
            StandardDev(stddev),
            0.0,
        ))
    }

    pub fn gadget(
        &self,
        section: &str,
    ) -> Result<(DecompositionBaseLog, DecompositionLevelCount), String> {
        Ok((
            DecompositionBaseLog(self.get(&format!("{section}.log2_base"))?),
            DecompositionLevelCount(self.get(&format!("{section}.levels"))?),
        ))
    }
}
