//! Finds the tests that reach the changes, without those that only a guarded edge led to.

use std::collections::BTreeSet;

use pillion_workspace::Result;

use super::dependents::Node;
use super::explored::Explored;
use super::{SelectedTest, Side};

/// The most memory, in words, for a set of tests at each node. Past it guards are coarser, which selects more.
const MAX_SET_WORDS: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Reached {
    pub tests: Vec<SelectedTest>,
    /// The seeds that lead to no test.
    pub unreached: Vec<Node>,
}

/// For each node, the tests that reach it, one bit each.
struct TestSets {
    bits: Vec<u64>,
    width: usize,
}

pub(super) fn tests_reaching(
    side: &Side,
    seeds: &BTreeSet<Node>,
    wants_chains: bool,
    check: &dyn Fn() -> Result<()>,
) -> Result<Reached> {
    let explored = Explored::from_seeds(side, seeds, check)?;
    let is_end = |position: &u32| matches!(explored.nodes[*position as usize], Node::Test(_) | Node::PackageTests(_));
    let ends: Vec<u32> = (0..explored.nodes.len() as u32).filter(is_end).collect();
    let sets = TestSets::solve(&explored, &ends, check)?;
    let ways = explored.shortest_ways(|_, guard| guard.is_none_or(|guard| sets.is_reached(guard)));
    let (mut reached, mut packages, mut package_ways) = (Reached::default(), Vec::new(), Vec::new());
    for (bit, position) in ends.into_iter().enumerate() {
        if ways[position as usize].is_none() || !(0..explored.seed_count as u32).any(|seed| sets.holds(seed, bit)) {
            continue;
        }
        let (distance, mut chain) = (way_back(&ways, position).count().saturating_sub(1) as u32, Vec::new());
        if wants_chains {
            check()?;
            let own_ways = explored
                .shortest_ways(|to, guard| sets.holds(to, bit) && guard.is_none_or(|guard| sets.holds(guard, bit)));
            chain.extend(way_back(&own_ways, position).filter_map(|step| side.label(explored.nodes[step as usize])));
        }
        match explored.nodes[position as usize] {
            Node::Test(test) => reached.tests.push(SelectedTest { distance, chain, ..side.spell(test) }),
            Node::PackageTests(package) => {
                packages.push(package);
                package_ways.push((distance, chain));
            }
            _ => {}
        }
    }
    for (tests, (distance, chain)) in side.tests_of_packages(&packages).into_iter().zip(package_ways) {
        reached.tests.extend(tests.into_iter().map(|test| SelectedTest { distance, chain: chain.clone(), ..test }));
    }
    reached.unreached =
        (0..).zip(seeds).filter(|(position, _)| !sets.is_reached(*position)).map(|(_, seed)| *seed).collect();
    Ok(reached)
}

/// The nodes before this one, back to a seed.
fn way_back(ways: &[Option<u32>], from: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(from), |at| ways[*at as usize].filter(|previous| previous != at)).skip(1)
}

impl TestSets {
    fn solve(explored: &Explored, tests: &[u32], check: &dyn Fn() -> Result<()>) -> Result<TestSets> {
        let count = explored.nodes.len();
        // With too little room, tests share bits. One then passes a guard if any of those that share its bit does.
        let width = tests.len().div_ceil(64).min(MAX_SET_WORDS / count.max(1)).max(1);
        let mut sets = TestSets { bits: vec![0; count * width], width };
        for (bit, position) in tests.iter().enumerate() {
            sets.bits[*position as usize * width + bit / 64 % width] |= 1 << (bit % 64);
        }
        let mut readers: Vec<Vec<u32>> = vec![Vec::new(); count];
        for (from, edges) in (0..).zip(&explored.edges) {
            for read in edges.iter().flat_map(|(to, guard)| [Some(*to), *guard]).flatten() {
                if readers[read as usize].last() != Some(&from) {
                    readers[read as usize].push(from);
                }
            }
        }
        // Later nodes lie nearer to the tests, so going backwards settles most in one pass.
        let mut is_stale = vec![true; count];
        while is_stale.contains(&true) {
            check()?;
            for node in (0..count).rev() {
                if std::mem::take(&mut is_stale[node]) && sets.gather(node, &explored.edges[node]) {
                    readers[node].iter().for_each(|reader| is_stale[*reader as usize] = true);
                }
            }
        }
        Ok(sets)
    }

    /// Adds to a node's set what its edges bring, and says whether that was anything new.
    fn gather(&mut self, node: usize, edges: &[(u32, Option<u32>)]) -> bool {
        let mut set = self.set(node as u32).to_vec();
        for &(to, guard) in edges {
            let brought = self.set(to).iter().zip(self.set(guard.unwrap_or(to)));
            set.iter_mut().zip(brought).for_each(|(word, (tests, allowed))| *word |= tests & allowed);
        }
        let is_new = set != self.set(node as u32);
        self.bits[node * self.width..][..self.width].copy_from_slice(&set);
        is_new
    }

    fn set(&self, node: u32) -> &[u64] {
        &self.bits[node as usize * self.width..][..self.width]
    }

    fn holds(&self, node: u32, bit: usize) -> bool {
        self.set(node)[bit / 64 % self.width] & (1 << (bit % 64)) != 0
    }

    fn is_reached(&self, node: u32) -> bool {
        self.set(node).iter().any(|word| *word != 0)
    }
}
