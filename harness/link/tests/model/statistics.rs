//! Each setting alone, over many datagrams.

use proptest::prelude::*;

use crate::{Run, config, number, numbered};

const COUNT: u64 = 20_000;

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

/// Within five standard deviations of a binomial count.
#[track_caller]
fn assert_share(found: u64, percent: u32) {
    let (count, share) = (COUNT as f64, f64::from(percent) / 100.0);
    assert_near(found as f64, count * share, 5.0 * (count * share * (1.0 - share)).sqrt());
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn quantile(sorted: &[f64], quantile: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * quantile) as usize]
}

fn mean_burst(run: &Run) -> f64 {
    let bursts = run.numbers().windows(2).filter(|pair| pair[1] > pair[0] + 1).count();
    run.counts.lost as f64 / bursts as f64
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn delay_is_exact(seed: u64, delay_us in 0..2_000_000u32) {
        let run = Run::new(&format!("delay={delay_us}us"), seed, 100, 777, 8);
        prop_assert_eq!(run.delays_ms(), [f64::from(delay_us) / 1e3; 100]);
    }

    #[test]
    fn uniform_jitter_fills_its_range_in_order_at_any_pace(
        seed: u64,
        jitter in 2..20u32,
        every_us in prop::sample::select(&[500, 3_000, 16_667, 100_000][..]),
    ) {
        let run = Run::new(&format!("delay=40ms,jitter={jitter}ms"), seed, 5 * COUNT, every_us, 8);
        let (delays, jitter) = (run.delays_ms(), f64::from(jitter));
        prop_assert!(run.numbers().is_sorted());
        prop_assert!(delays[0] >= 40.0 - jitter && quantile(&delays, 1.0) <= 40.0 + jitter);
        for at in [0.01, 0.25, 0.5, 0.75, 0.99] {
            assert_near(quantile(&delays, at), 40.0 + jitter * (2.0 * at - 1.0), 0.12 * jitter);
        }
    }

    #[test]
    fn normal_jitter_is_a_standard_deviation(seed: u64, every_us in 10_000..100_000u64) {
        let run = Run::new("delay=100ms,jitter=10ms,distribution=normal", seed, COUNT, every_us, 8);
        let delays = run.delays_ms();
        prop_assert!(run.numbers().is_sorted());
        for (at, expected) in [(0.023, 80.0), (0.159, 90.0), (0.5, 100.0), (0.977, 120.0)] {
            assert_near(quantile(&delays, at), expected, 1.5);
        }
    }

    #[test]
    fn a_long_tail_keeps_the_mean_and_has_rare_spikes(seed: u64) {
        let spec = "delay=100ms,jitter=10ms,distribution=long-tail";
        let delays = Run::new(spec, seed, COUNT, 100_000, 8).delays_ms();
        assert_near(mean(&delays), 100.0, 0.7);
        assert_near(quantile(&delays, 0.99), 162.8, 10.0);
        prop_assert!(delays[0] >= 90.0 && quantile(&delays, 1.0) <= 300.0);
    }

    #[test]
    fn loss_is_independent_unless_it_comes_in_bursts(seed: u64, percent in 2..50u32) {
        let run = Run::new(&format!("loss={percent}%"), seed, COUNT, 1000, 8);
        assert_share(run.counts.lost, percent);
        assert_near(mean_burst(&run), 100.0 / f64::from(100 - percent), 0.1);
    }

    #[test]
    fn bursts_keep_the_loss_and_have_their_length(seed: u64, loss in 5..40u32, burst in 2..8u32) {
        let run = Run::new(&format!("loss={loss}%,burst={burst}"), seed, 10 * COUNT, 1000, 8);
        let (loss, burst) = (f64::from(loss), f64::from(burst));
        assert_near(100.0 * run.counts.lost as f64 / run.counts.packets as f64, loss, 0.12 * loss);
        assert_near(mean_burst(&run), burst, 0.1 * burst);
    }

    #[test]
    fn loss_too_high_for_its_bursts_is_still_kept(seed: u64) {
        assert_share(Run::new("loss=90%,burst=2", seed, COUNT, 1000, 8).counts.lost, 90);
    }

    #[test]
    fn duplicates_are_exact_copies(seed: u64, percent in 1..=100u32) {
        let run = Run::new(&format!("duplicate={percent}%"), seed, COUNT, 1000, 8);
        let twins = run.out.windows(2).filter(|pair| pair[0] == pair[1]).count() as u64;
        assert_share(twins, percent);
        prop_assert_eq!((run.counts.duplicated, run.counts.reordered), (twins, 0));
    }

    #[test]
    fn the_reordered_share_is_overtaken(seed: u64, percent in 1..20u32, every_us in 1..50_000u64) {
        let run = Run::new(&format!("delay=9ms,reorder={percent}%"), seed, COUNT, every_us, 8);
        let mut newest = 0;
        let overtaken = run.numbers().into_iter().filter(|&number| {
            newest = newest.max(number);
            number < newest
        });
        prop_assert_eq!(run.counts.reordered, overtaken.count() as u64);
        assert_share(run.counts.reordered, percent);
        prop_assert!(quantile(&run.delays_ms(), 1.0) <= 209.0);
    }

    #[test]
    fn corruption_flips_one_bit(seed: u64, percent in 1..=100u32) {
        let run = Run::new(&format!("corrupt={percent}%"), seed, COUNT, 1, 20);
        let mut damaged = 0;
        for delivery in &run.out {
            let pairs = delivery.payload.iter().zip(numbered(delivery.entered_us, 20));
            let flipped: u32 = pairs.map(|(got, sent)| (got ^ sent).count_ones()).sum();
            prop_assert!(flipped <= 1);
            damaged += u64::from(flipped);
        }
        assert_share(damaged, percent);
        prop_assert_eq!(run.counts.corrupted, damaged);
    }

    #[test]
    fn a_rate_is_met_and_its_queue_bounds_the_wait(kbit in 100..5_000u32, by_time: bool) {
        let queue = if by_time { "100ms".into() } else { format!("{}B", kbit * 100 / 8) };
        let run = Run::new(&format!("rate={kbit}kbit,queue={queue}"), 0, COUNT, 100, 200);
        let (kbit, last_ms) = (f64::from(kbit), run.out[run.out.len() - 1].due_us as f64 / 1e3);
        let one_ms = 1600.0 / kbit;
        assert_near(run.out.len() as f64 * 1600.0 / last_ms, kbit, 0.001 * kbit);
        assert_near(quantile(&run.delays_ms(), 1.0), 100.0, one_ms + 0.1);
        prop_assert!(run.counts.dropped > 0 && run.counts.lost == 0);
    }

    #[test]
    fn bunches_come_together_in_order_and_within_their_time(seed: u64, longest in 40..200u32) {
        let run = Run::new(&format!("bunch={longest}ms"), seed, 5 * COUNT, 1000, 8);
        let bunches = run.out.chunk_by(|a, b| a.due_us == b.due_us).count();
        let (delays, longest) = (run.delays_ms(), f64::from(longest));
        assert_near(run.out.len() as f64 / bunches as f64, longest / 2.0, 0.05 * longest);
        assert_near(mean(&delays), longest / 3.0, 0.03 * longest);
        prop_assert!(quantile(&delays, 1.0) <= longest && run.numbers().is_sorted());
    }

    #[test]
    fn wifi_bunches_and_loses_in_bursts_at_a_games_pace(seed: u64) {
        let run = Run::new("wifi", seed, 5 * COUNT, 33_333, 100);
        let together = run.out.windows(2).filter(|pair| pair[0].due_us == pair[1].due_us).count();
        prop_assert!(together > run.out.len() / 5);
        assert_near(mean_burst(&run), 3.0, 0.7);
    }
}

#[test]
fn the_mtu_is_the_largest_payload_that_passes() {
    let dropped = |bytes| Run::new("mtu=1200", 0, 10, 1000, bytes).counts.dropped;
    assert_eq!([dropped(1200), dropped(1201)], [0, 10]);
}

#[test]
fn an_outage_ends_each_period() {
    let run = Run::new("outage=2s,outage_every=5s", 0, 11, 1_000_000, 8);
    assert_eq!((run.numbers(), run.counts.lost), (vec![0, 1, 2, 5, 6, 7, 10], 4));
}

#[test]
fn a_trace_gives_1504_bytes_a_line_charges_32_for_headers_and_repeats() {
    let due_ms = |count, every_us, bytes| Run::new("trace=t", 0, count, every_us, bytes).due_ms();
    assert_eq!(due_ms(6, 0, 1472), [10, 10, 30, 100, 110, 110]);
    assert_eq!(due_ms(4, 0, 1473), [10, 30, 100, 110]);
    assert_eq!(due_ms(7, 0, 500), [10, 10, 10, 10, 10, 30, 30]);
    assert_eq!(due_ms(33, 0, 62)[31..], [10, 30], "16 of 94 bytes fit a line");
    assert_eq!(due_ms(3, 0, 1970), [10, 30, 100]);
    assert_eq!(due_ms(5, 50_000, 8), [10, 100, 100, 200, 200], "unused chances are gone");
}

#[test]
fn a_reordered_datagram_that_none_overtakes_still_arrives() {
    let run = Run::new("reorder=100%", 0, 2, 1_000_000, 8);
    assert_eq!((run.due_ms(), run.counts.reordered), (vec![200, 1200], 0));
}

#[test]
fn which_datagrams_are_lost_does_not_depend_on_timing() {
    let survivors = |every_us| {
        let run = Run::new("loss=20%,burst=2,duplicate=9%,jitter=9ms", 3, 999, every_us, 8);
        run.out.iter().map(number).collect::<Vec<_>>()
    };
    assert_eq!(survivors(10), survivors(50_000));
}
