use pillion_workspace::{Author, Cause, Revision, WorkPath};

use super::track::{Track, Writer};
use crate::history::LogEntry;

fn entry(revision: u64) -> LogEntry {
    let author = Author::Agent { id: "1".to_owned(), name: "a".to_owned() };
    LogEntry { revision: Revision(revision), time: 0, author, cause: Cause::Unknown, head: None }
}

/// Each version after the first is an agent's, unless it starts with `@`.
fn track(versions: &[&str]) -> Track {
    let mut track = Track::new(Some(versions[0]));
    for (revision, text) in (2..).zip(&versions[1..]) {
        match text.strip_prefix('@') {
            Some(text) => track.advance(Some(text), Writer::Person),
            None => track.advance(Some(text), Writer::Agent(&entry(revision))),
        }
    }
    track
}

fn undone(mut track: Track) -> String {
    track.undo(&Vec::from_iter(0..track.hunks.len()));
    track.text().unwrap().to_owned()
}

#[test]
fn a_line_that_the_person_rewrites_is_theirs() {
    assert_eq!(undone(track(&["a\nb\nc\n", "A\nB\nC\n", "@A\nmine\nC\n"])), "a\nmine\nc\n");
    assert!(track(&["a\n", "A\n", "@mine\n"]).hunks.is_empty());
    assert!(track(&["a\nb\n", "b\n", "@a\nb\n"]).hunks.is_empty());
}

#[test]
fn a_hunk_that_the_person_takes_away_and_brings_back_is_pending_again() {
    assert_eq!(undone(track(&["a\nb\nc\n", "A\nb\n", "@a\nb\nc\n", "@mine\nA\nb\n"])), "mine\na\nb\nc\n");
    assert_eq!(undone(track(&["a\nb\n", "A\nb\n", "@mine\nb\n", "mine\nb\nc\n", "@A\nb\nc\n"])), "a\nb\n");
    assert!(track(&["a\nb\n", "A\nB\n", "@a\nb\n", "@A\nmine\n"]).hunks.is_empty());
}

#[test]
fn a_formatter_leaves_a_hunk_pending() {
    assert_eq!(undone(track(&["x\nf(1)\n", "x\nf(1, 'b')\n", "@x;\nf(\n  1,\n  \"b\",\n);\n"])), "x;\nf(1)\n");
    assert_eq!(undone(track(&["a\nb\n", "a\nB\n", "@if:\r\n  a\r\n  B\r\n"])), "if:\r\n  a\r\n  b\r\n");
}

#[test]
fn a_later_edit_joins_a_hunk_and_may_cancel_it() {
    let joined = track(&["a\nb", "A\nb", "AA\nb\nc"]);
    assert!(joined.hunks.iter().all(|hunk| hunk.origin.revision == Revision(3)));
    assert_eq!(undone(joined), "a\nb");
    assert!(track(&["a\nb\n", "b\n", "a\nb\n"]).hunks.is_empty());
}

#[test]
fn an_id_outlasts_changes_elsewhere_and_never_passes_to_a_twin() {
    let ids = |track: &Track| Vec::from_iter(track.identify(&WorkPath::default()).into_iter().map(|(id, _)| id));
    let mut twins = track(&["a\n1\na\n", "b\n1\nb\n"]);
    let [first, second] = <[String; 2]>::try_from(ids(&twins)).unwrap();
    twins.keep(&[0]);
    twins.advance(Some("typed\nb\n1\nb\n"), Writer::Person);
    assert!(first != second && ids(&twins) == [second]);
}

#[test]
fn undoing_all_in_any_order_gives_the_persons_text_alone() {
    for seed in 1..=2_000_u64 {
        let mut state = seed;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % limit
        };
        let mut text = Vec::from_iter((0..8).map(|number| format!("base{number}\n")));
        let (base, mut typed, mut erased) = (text.clone(), Vec::new(), Vec::new());
        let mut track = Track::new(Some(&text.concat()));
        for step in 0..12 {
            let start = below(text.len() + 1);
            let removed = start..(start + below(3)).min(text.len());
            let is_agents = below(2) == 0;
            let added =
                (0..below(3)).map(|line| format!("{}{step}.{line}\n", if is_agents { "agent" } else { "typed" }));
            let added = Vec::from_iter(added);
            if !is_agents && text[removed.clone()].iter().any(|line| line.starts_with("agent")) {
                continue;
            }
            let removed = Vec::from_iter(text.splice(removed, added.clone()));
            if is_agents {
                track.advance(Some(&text.concat()), Writer::Agent(&entry(step)));
            } else {
                track.advance(Some(&text.concat()), Writer::Person);
                typed.extend(added);
                erased.extend(removed);
            }
        }
        let at_once = undone(track.clone());
        while !track.hunks.is_empty() {
            track.undo(&[below(track.hunks.len())]);
        }
        assert_eq!(track.text(), Some(at_once.as_str()), "seed {seed}");
        let mut found = Vec::from_iter(at_once.split_inclusive('\n').map(str::to_owned));
        let mut wanted = Vec::from_iter(base.into_iter().chain(typed).filter(|line| !erased.contains(line)));
        assert!(found.iter().filter(|line| line.starts_with("base")).is_sorted(), "seed {seed}");
        found.sort();
        wanted.sort();
        assert_eq!(found, wanted, "seed {seed}");
    }
}
