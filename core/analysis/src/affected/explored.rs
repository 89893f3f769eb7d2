//! Follows dependents from the changes until it has every test that could notice them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};

use pillion_workspace::Result;
use rustc_hash::FxHashMap;

use super::Side;
use super::dependents::Node;
use super::go::Cover;
use super::suite::Test;
use crate::index::FileId;

/// This many of the nearest nodes are followed whatever else is known, so that the nearest tests have true distances.
const NEAREST_NODES: usize = 64;

/// Past this many Go declarations beyond guarded edges, the callers lead nearly everywhere and rule out next to no test.
const MAX_DOUBTFUL_NODES: usize = 1000;

/// The part of the dependency graph that lies between the seeds, which come first, and the tests.
#[derive(Default)]
pub(super) struct Explored {
    pub nodes: Vec<Node>,
    /// For each node, its dependents, each with its guard.
    pub edges: Vec<Vec<(u32, Option<u32>)>>,
    pub seed_count: usize,
    positions: FxHashMap<Node, u32>,
    /// For each node, whether a way leads there from a seed with no guard.
    is_sure: Vec<bool>,
    /// For each node, whether a way leads there from a seed that takes each guarded edge to its guard. Every selected
    /// test is among these. The other nodes are doubtful, and serve only to rule some of those tests out.
    is_needed: Vec<bool>,
    /// The Go code whose every test is sure to be selected, so that nothing is gained by following it.
    cover: Cover,
}

impl Explored {
    pub fn from_seeds(side: &Side, seeds: &BTreeSet<Node>, check: &dyn Fn() -> Result<()>) -> Result<Explored> {
        let mut explored = Explored { seed_count: seeds.len(), ..Explored::default() };
        for seed in seeds {
            let position = explored.position(*seed);
            explored.make_sure(side, position);
        }
        explored.follow_needed(side, check)?;
        explored.follow_doubtful(side, check)?;
        explored.connect_packages_to_their_tests(side);
        Ok(explored)
    }

    /// For each node that the allowed edges lead to, the one before it on a shortest way from a seed. A seed has itself.
    pub fn shortest_ways(&self, allows: impl Fn(u32, Option<u32>) -> bool) -> Vec<Option<u32>> {
        let mut previous = vec![None; self.nodes.len()];
        let mut queue: VecDeque<u32> = (0..self.seed_count as u32).collect();
        queue.iter().for_each(|seed| previous[*seed as usize] = Some(*seed));
        while let Some(from) = queue.pop_front() {
            for &(to, guard) in &self.edges[from as usize] {
                if previous[to as usize].is_none() && allows(to, guard) {
                    previous[to as usize] = Some(from);
                    queue.push_back(to);
                }
            }
        }
        previous
    }

    fn follow_needed(&mut self, side: &Side, check: &dyn Fn() -> Result<()>) -> Result<()> {
        let (mut pending, mut next): (_, Vec<usize>) = (BinaryHeap::new(), (0..self.seed_count).collect());
        loop {
            for position in next {
                if !std::mem::replace(&mut self.is_needed[position], true) {
                    // After the nearest come the lowest packages, where a way to an `init` covers the most.
                    let weight = self.far_go_file(side, position).map(|file| side.linking().weight(file));
                    pending.push((weight.unwrap_or(usize::MAX), Reverse(position)));
                }
            }
            let Some((_, Reverse(position))) = pending.pop() else { return Ok(()) };
            check()?;
            self.follow(side, position);
            next = self.edges[position].iter().map(|(to, guard)| guard.unwrap_or(*to) as usize).collect();
        }
    }

    fn follow_doubtful(&mut self, side: &Side, check: &dyn Fn() -> Result<()>) -> Result<()> {
        let can_rule_out = (0..self.nodes.len()).any(|position| self.is_unsure_test(side, position));
        let mut allowance = if can_rule_out { MAX_DOUBTFUL_NODES } else { NEAREST_NODES };
        for position in 0.. {
            match self.is_needed.get(position) {
                None => break,
                Some(true) => continue,
                Some(false) => check()?,
            }
            if self.far_go_file(side, position).is_some() {
                if allowance == 0 {
                    self.replace_doubtful_edges();
                    break;
                }
                allowance -= 1;
            }
            self.follow(side, position);
        }
        Ok(())
    }

    /// Lets every test that passes a guard count, where what lies beyond the edge is not known in full.
    fn replace_doubtful_edges(&mut self) {
        for (to, guard) in self.edges.iter_mut().flatten() {
            if !self.is_needed[*to as usize] {
                *to = guard.take().unwrap_or(*to);
            }
        }
    }

    fn is_unsure_test(&self, side: &Side, position: usize) -> bool {
        self.is_needed[position]
            && !self.is_sure[position]
            && match self.nodes[position] {
                Node::Test(Test::One { test, .. }) if side.is_go(test.file) => {
                    !self.cover.holds(side.linking(), test.file)
                }
                node => matches!(node, Node::Test(_) | Node::PackageTests(_)),
            }
    }

    /// The file of a Go declaration that is not among the nearest nodes.
    fn far_go_file(&self, side: &Side, position: usize) -> Option<FileId> {
        match self.nodes[position] {
            Node::Symbol(symbol) if position >= self.seed_count + NEAREST_NODES && side.is_go(symbol.file) => {
                Some(symbol.file)
            }
            _ => None,
        }
    }

    fn position(&mut self, node: Node) -> u32 {
        *self.positions.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.edges.push(Vec::new());
            self.is_sure.push(false);
            self.is_needed.push(false);
            self.nodes.len() as u32 - 1
        })
    }

    fn follow(&mut self, side: &Side, from: usize) {
        let edges = match self.far_go_file(side, from).filter(|file| self.cover.holds(side.linking(), *file)) {
            Some(file) => vec![side.loader_of_go_file(file).into()],
            None => side.dependents(self.nodes[from], from < self.seed_count),
        };
        for edge in edges {
            let (to, guard) = (self.position(edge.to), edge.guard.map(|guard| self.position(Node::Symbol(guard))));
            self.edges[from].push((to, guard));
            if self.is_sure[from] && guard.is_none() && !self.is_sure[to as usize] {
                self.make_sure(side, to);
            }
        }
    }

    fn make_sure(&mut self, side: &Side, position: u32) {
        let mut pending = vec![position as usize];
        while let Some(position) = pending.pop() {
            if std::mem::replace(&mut self.is_sure[position], true) {
                continue;
            }
            match self.nodes[position] {
                Node::Package(package) => self.cover.add(side.linking(), package),
                Node::PackageTests(package) => self.cover.add_tests(side.linking(), package),
                _ => {}
            }
            let unguarded = self.edges[position].iter().filter(|(_, guard)| guard.is_none());
            pending.extend(unguarded.map(|(to, _)| *to as usize));
        }
    }

    /// A test can pass a guard with an object that was made as its package loaded.
    fn connect_packages_to_their_tests(&mut self, side: &Side) {
        for (position, node) in (0..).zip(&self.nodes) {
            if let Node::Test(Test::One { test, .. }) = node
                && side.is_go(test.file)
                && let Some(package) = self.positions.get(&side.loader_of_go_file(test.file))
            {
                self.edges[*package as usize].push((position, None));
            }
        }
    }
}
