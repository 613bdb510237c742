//! One of several outcomes, each with its weight, in constant time.

/// Inverts running sums of probabilities, with a guide to where each search should begin (Chen and
/// Asau, 1974).
#[derive(Clone, Debug)]
pub(super) struct Choice {
    /// The last is infinite, so every search ends.
    sums: Vec<f64>,
    guide: Vec<u32>,
}

impl Choice {
    /// In proportion to weights, of which at least one is positive.
    pub(super) fn new(weights: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
        Self::with_rest(weights[..last].iter().map(|weight| weight / total))
    }

    /// By these probabilities, and one more outcome for whatever they leave.
    pub(super) fn with_rest(probabilities: impl Iterator<Item = f64>) -> Self {
        let running = probabilities.scan(0.0, |sum, probability| {
            *sum += probability;
            Some(*sum)
        });
        let sums: Vec<f64> = running.chain([f64::INFINITY]).collect();
        // Spare cells make most searches end at once, which the processor can predict.
        let (cells, mut outcome) = ((sums.len() + 255).next_power_of_two(), 0);
        let first_in = |cell: usize| {
            while sums[outcome] < cell as f64 / cells as f64 {
                outcome += 1;
            }
            outcome as u32
        };
        Self { guide: (0..cells).map(first_in).collect(), sums }
    }

    /// The outcome for a uniform u in (0, 1).
    #[inline]
    pub(super) fn at(&self, u: f64) -> usize {
        let mut outcome = self.guide[(u * self.guide.len() as f64) as u32 as usize] as usize;
        while self.sums[outcome] < u {
            outcome += 1;
        }
        outcome
    }
}
