//! Which of the parents and offspring survive, and in which order.

use super::{Archive, Individual, POPULATION};
use crate::goals::Cost;
use crate::values::Random;
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// Keeps the best candidate for each active objective, then the Pareto fronts that fit, best first.
pub(super) fn select(population: &mut Vec<Individual>, archive: &Archive<'_>, random: &mut Random) {
    population.retain_mut(|individual| {
        individual.costs.retain(|(objective, _)| archive.is_open(*objective));
        !individual.costs.is_empty()
    });
    // Shuffling settles ties by chance, and gives every objective's best the same ranks over time.
    (1..population.len()).for_each(|index| population.swap(index, random.below(index + 1)));
    // Always preferring the smaller candidate would stop a string or a list from growing across a plateau.
    let by_size = random.chance(0.3);
    let mut order = preferred(population, by_size);
    let mut rest: Vec<usize> =
        (0..population.len()).filter(|index| order.binary_search(index).is_err()).collect();
    while order.len() < POPULATION && !rest.is_empty() {
        let mut front = take_front(population, &mut rest);
        if order.len() + front.len() > POPULATION {
            front = most_distinct(population, &front, POPULATION - order.len());
        }
        order.extend(front);
    }
    let mut all: Vec<Option<Individual>> = population.drain(..).map(Some).collect();
    population.extend(order.into_iter().filter_map(|index| all[index].take()));
}

/// Front 0, in the order of the population.
fn preferred(population: &[Individual], by_size: bool) -> Vec<usize> {
    let lasts = population.iter().filter_map(|individual| individual.costs.last());
    let end = lasts.map(|(objective, _)| objective + 1).max();
    let mut best = vec![(Cost::UNREACHED, (0, 0), usize::MAX); end.unwrap_or_default()];
    for (index, individual) in population.iter().enumerate() {
        let weight = (individual.bulk, if by_size { individual.size } else { 0 });
        for (objective, cost) in &individual.costs {
            best[*objective] = best[*objective].min((*cost, weight, index));
        }
    }
    let mut front: Vec<usize> =
        best.into_iter().map(|(_, _, index)| index).filter(|index| *index != usize::MAX).collect();
    front.sort_unstable();
    front.dedup();
    front
}

/// Takes out of `rest` those that no other in it dominates.
fn take_front(population: &[Individual], rest: &mut Vec<usize>) -> Vec<usize> {
    let dominated = |index: &usize| {
        rest.iter().any(|other| dominates(&population[*other].costs, &population[*index].costs))
    };
    let (behind, front) = rest.iter().copied().partition(dominated);
    *rest = behind;
    front
}

/// Whether `a` is no worse than `b` on every objective, and better on one.
fn dominates(a: &[(usize, Cost)], b: &[(usize, Cost)]) -> bool {
    if a.len() < b.len() {
        return false;
    }
    let mut better = a.len() > b.len();
    let mut ours = a.iter();
    for (objective, theirs) in b {
        match ours.find(|(other, _)| other >= objective) {
            Some((other, cost)) if other == objective && cost <= theirs => better |= cost < theirs,
            _ => return false,
        }
    }
    better
}

/// The `count` of `front` that are best on some objective together with the fewest others.
fn most_distinct(population: &[Individual], front: &[usize], count: usize) -> Vec<usize> {
    let mut best: BTreeMap<usize, (Cost, usize)> = BTreeMap::new();
    for (objective, cost) in front.iter().flat_map(|index| &population[*index].costs) {
        let (least, sharers) = best.entry(*objective).or_insert((*cost, 0));
        match cost.cmp(least) {
            Ordering::Less => (*least, *sharers) = (*cost, 1),
            Ordering::Equal => *sharers += 1,
            Ordering::Greater => {}
        }
    }
    let sharers = |(objective, cost): &(usize, Cost)| {
        Some(best[objective]).filter(|best| best.0 == *cost).map(|best| best.1)
    };
    let mut chosen = front.to_vec();
    chosen.sort_by_cached_key(|index| {
        population[*index].costs.iter().filter_map(sharers).min().unwrap_or(usize::MAX)
    });
    chosen.truncate(count);
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn sparse_dominance_is_pareto_dominance(a in [0..4u8, 0..4u8, 0..4u8], b in [0..4u8, 0..4u8, 0..4u8]) {
            // 3 stands for an objective that the candidate came nowhere near.
            let sparse = |costs: [u8; 3]| -> Vec<_> {
                (0..3).filter(|at| costs[*at] < 3).map(|at| (at, Cost::of_distance((costs[at] + 1).into()))).collect()
            };
            let expected = a != b && a.iter().zip(&b).all(|(a, b)| a <= b);
            prop_assert_eq!(dominates(&sparse(a), &sparse(b)), expected);
        }
    }
}
