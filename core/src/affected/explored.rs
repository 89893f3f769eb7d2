//! Follows dependents from the changes until it has every test that could notice them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};

use rustc_hash::FxHashMap;

use super::Side;
use super::dependents::{Edge, Node};
use super::go::Cover;
use super::suite::Test;
use crate::Result;
use crate::index::FileId;

/// This many of the nearest nodes are followed whatever else is known, so that the nearest tests have true distances.
const NEAREST_NODES: usize = 64;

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
        let nearest = seeds.len() + NEAREST_NODES;
        let (mut pending, mut queued) = (BinaryHeap::new(), 0);
        loop {
            // After the nearest come the lowest packages, where a way to an `init` covers the most.
            pending.extend((queued..explored.nodes.len()).map(|position| {
                let weight = |file| side.linking().weight(file);
                let file = go_file(side, explored.nodes[position]).filter(|_| position >= nearest);
                (file.map_or(usize::MAX, weight), Reverse(position))
            }));
            queued = explored.nodes.len();
            let Some((_, Reverse(position))) = pending.pop() else { break };
            check()?;
            let node = explored.nodes[position];
            let is_covered = |file: &FileId| position >= nearest && explored.cover.holds(side.linking(), *file);
            let edges = match go_file(side, node).filter(is_covered) {
                Some(file) => vec![side.loader_of_go_file(file).into()],
                None => side.dependents(node, position < seeds.len()),
            };
            explored.connect(side, position, edges);
        }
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

    fn position(&mut self, node: Node) -> u32 {
        *self.positions.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.edges.push(Vec::new());
            self.is_sure.push(false);
            self.nodes.len() as u32 - 1
        })
    }

    fn connect(&mut self, side: &Side, from: usize, edges: Vec<Edge>) {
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

fn go_file(side: &Side, node: Node) -> Option<FileId> {
    match node {
        Node::Symbol(symbol) if side.is_go(symbol.file) => Some(symbol.file),
        _ => None,
    }
}
