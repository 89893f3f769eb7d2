//! Seeded choices, for scenarios that proptest cannot drive.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRng, TestRunner};

pub struct Dice(TestRng);

/// `PILLION_TEST_SEED`, or a fixed one.
pub fn seed() -> u64 {
    setting("PILLION_TEST_SEED").unwrap_or(1)
}

pub fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Runs `cases` cases, times `PILLION_FUZZ_FACTOR`.
pub fn runner(cases: u32) -> TestRunner {
    let cases = cases * setting("PILLION_FUZZ_FACTOR").unwrap_or(1) as u32;
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(seed()), None);
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed,
        failure_persistence,
        max_shrink_iters: 200,
        ..Default::default()
    })
}

impl Dice {
    /// Each actor has a stream of its own, so that its choices do not depend on the others' pace.
    pub fn of(actor: usize) -> Dice {
        let bytes = [seed(), actor as u64, 0, 0].map(u64::to_le_bytes);
        Dice(TestRng::from_seed(RngAlgorithm::ChaCha, bytes.as_flattened()))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }
}
