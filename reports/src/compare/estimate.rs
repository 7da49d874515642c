//! The change in one figure, and how sure it is, from one value for each run.
//!
//! Values are weighed as `ln(value + knee)`. Well above the knee that compares ratios, which tames
//! a heavy tail, and below it differences, so that 0.1 ms against 0.3 ms is no great matter.

use std::collections::BTreeMap;

use distrs::StudentsT;

use super::rules::Margin;

/// Runs that happen to agree to the last digit do not make a figure exact.
const LEAST_ERROR: f64 = 0.002;

/// A run's seed, and its value of the figure.
pub(super) type Reading = (u64, f64);

/// Runs that differ only by chance: the base's values, and the new ones.
type Block = [Vec<f64>; 2];

#[derive(Debug)]
pub(super) struct Estimate {
    pub base: f64,
    pub new: f64,
    pub doubt: Doubt,
    blocks: Vec<Block>,
    knee: f64,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Doubt {
    /// Playing them again would give the same values.
    None,
    /// There are too few runs to tell.
    Untold,
    /// The standard error of the change on the log scale, and its degrees of freedom.
    Noise { error: f64, freedom: f64 },
}

impl Estimate {
    /// Compares like seed with like, or if no seed is on both sides, all with all.
    /// Neither side is empty. `repeatable` is whether a seed always gives the same value.
    pub(super) fn new(sides: [&[Reading]; 2], knee: f64, repeatable: bool) -> Self {
        let mut seeds = BTreeMap::<u64, Block>::new();
        for (side, readings) in sides.iter().enumerate() {
            for &(seed, value) in *readings {
                let values = &mut seeds.entry(seed).or_default()[side];
                // A repeat that is bound to agree is no further evidence.
                if !(repeatable && values.contains(&value)) {
                    values.push(value);
                }
            }
        }
        let (mut blocks, lone): (Vec<_>, Vec<_>) =
            seeds.into_values().partition(|block| block.iter().all(|side| !side.is_empty()));
        if repeatable && !blocks.is_empty() {
            let [base, new] = centres(&blocks);
            return Self { base, new, doubt: Doubt::None, blocks, knee };
        }
        if blocks.is_empty() {
            let all = |side: usize| lone.iter().flat_map(|it| it[side].clone()).collect();
            blocks.push([all(0), all(1)]);
        }
        let logs = |values: &Vec<f64>| values.iter().map(|it| (it + knee).ln()).collect();
        let logs: Vec<Block> = blocks.iter().map(|block| block.each_ref().map(logs)).collect();
        // To a millionth, which takes the logarithm's rounding away.
        let [base, new] = centres(&logs).map(|log| ((log.exp() - knee) * 1e6).round() / 1e6 + 0.0);
        Self { base, new, doubt: noise(&logs), blocks, knee }
    }

    /// How many runs of each side were used.
    pub(super) fn runs(&self) -> [usize; 2] {
        [0, 1].map(|side| self.blocks.iter().map(|block| block[side].len()).sum())
    }

    /// The 95% interval of the change.
    pub(super) fn interval(&self) -> Option<[f64; 2]> {
        let reach = match self.doubt {
            Doubt::None => return Some([self.new - self.base; 2]),
            Doubt::Untold => return None,
            Doubt::Noise { error, freedom } => StudentsT::ppf(0.975, freedom) * error,
        };
        let new = |shift: f64| ((self.new + self.knee) * shift.exp() - self.knee).max(0.0);
        Some([new(-reach) - self.base, new(reach) - self.base])
    }

    /// The p-values of "it rose by no more than the margin" and "it fell by no more than that".
    pub(super) fn chances(&self, margin: Margin) -> Option<[f64; 2]> {
        let chance = |low: f64, high: f64| {
            let bar = low + margin.above(low);
            match self.doubt {
                Doubt::None => Some(if high > bar { 0.0 } else { 1.0 }),
                Doubt::Untold => None,
                Doubt::Noise { error, freedom } => {
                    let excess = ((high + self.knee) / (bar + self.knee)).ln();
                    Some(StudentsT::cdf(-excess / error, freedom))
                }
            }
        };
        Some([chance(self.base, self.new)?, chance(self.new, self.base)?])
    }

    /// Whether every new run is over the margin above every base run of its seed.
    pub(super) fn is_always_worse(&self, margin: Margin) -> bool {
        let is_over = |base: &f64, new: &f64| *new > base + margin.above(*base);
        self.blocks.iter().all(|[base, new]| base.iter().all(|b| new.iter().all(|n| is_over(b, n))))
    }
}

/// Each side's mean, with the same weight for every block.
fn centres(blocks: &[Block]) -> [f64; 2] {
    [0, 1].map(|side| mean(&blocks.iter().map(|block| mean(&block[side])).collect::<Vec<_>>()))
}

/// From the repeats within each seed if all have some, and else from how the seeds disagree.
fn noise(blocks: &[Block]) -> Doubt {
    let fewer = |[base, new]: &Block| base.len().min(new.len());
    let (variance, freedom) = if blocks.iter().all(|block| fewer(block) > 1) {
        let variance: f64 = blocks.iter().flatten().map(|side| variance_of_mean(side)).sum();
        // Student's when the sides have as many runs, and on the safe side when they do not.
        let freedom: usize = blocks.iter().map(|block| 2 * (fewer(block) - 1)).sum();
        (variance / (blocks.len() as f64).powi(2), freedom)
    } else {
        let changes: Vec<_> = blocks.iter().map(|[base, new]| mean(new) - mean(base)).collect();
        (variance_of_mean(&changes), blocks.len() - 1)
    };
    match freedom {
        0 => Doubt::Untold,
        _ => Doubt::Noise { error: variance.sqrt().max(LEAST_ERROR), freedom: freedom as f64 },
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance_of_mean(values: &[f64]) -> f64 {
    let (mean, count) = (mean(values), values.len() as f64);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count
}

/// Holm's correction: each p-value becomes the least error rate of the whole family at which it
/// would count.
pub(super) fn allow_for_number(mut chances: Vec<&mut f64>) {
    chances.sort_by(|a, b| a.total_cmp(b));
    let (count, mut least) = (chances.len(), 0.0_f64);
    for (rank, chance) in chances.into_iter().enumerate() {
        least = least.max(*chance * (count - rank) as f64).min(1.0);
        *chance = least;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_MARGIN: Margin = Margin { relative: 0.0, absolute: 0.0 };

    /// Of values whose logarithms are given, with their seeds.
    fn estimate(base: &[Reading], new: &[Reading]) -> Estimate {
        let raised = |side: &[Reading]| side.iter().map(|&(s, v)| (s, v.exp())).collect::<Vec<_>>();
        Estimate::new([&raised(base), &raised(new)], 0.0, false)
    }

    #[test]
    fn repeats_of_one_seed_give_students_test() {
        // A difference of 2.267 and an error of sqrt(2/3) make t = 2.776, the tables' 2.5% at 4.
        let it = estimate(&[(1, 1.0), (1, 2.0), (1, 3.0)], &[(1, 3.267), (1, 4.267), (1, 5.267)]);
        assert!((it.chances(NO_MARGIN).unwrap()[0] - 0.025).abs() < 1e-4, "{it:?}");
        assert!(it.interval().unwrap()[0].abs() < 0.01, "{it:?}");
    }

    #[test]
    fn seeds_are_paired_so_that_their_differences_are_not_noise() {
        let base = [(1, 1.0), (2, 5.0), (3, 9.0), (4, 0.0)];
        let it = estimate(&base, &[(3, 9.51), (2, 5.5), (1, 1.49)]);
        assert!(it.chances(NO_MARGIN).unwrap()[0] < 1e-3, "{it:?}");
        assert_eq!(it.runs(), [3, 3]);
    }

    #[test]
    fn one_run_on_either_side_tells_nothing() {
        let it = estimate(&[(1, 1.0), (1, 1.0), (1, 1.0)], &[(1, 9.0)]);
        assert_eq!((it.chances(NO_MARGIN), it.interval()), (None, None));
    }

    #[test]
    fn holm_scales_each_chance_by_the_number_left() {
        let mut chances = [0.25, 0.0078125, 0.1875, 0.75];
        allow_for_number(chances.iter_mut().collect());
        assert_eq!(chances, [0.5625, 0.03125, 0.5625, 0.75]);
    }
}
