//! Random input for the parsers that Pillion has of its own: each gives an answer or a plain error.

use std::cell::RefCell;

use pillion_analysis::symbol::Name;
use pillion_lsp_proxy::framing::{self, Decoder, Frame};
use pillion_protocol::tools::{self, Effect, Param, Shape};
use pillion_runner::output;
use pillion_workspace::Text;
use pillion_workspace::text::Position;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::harness::Project;
use crate::harness::bridge::Bridge;
use crate::harness::dice::runner;

/// What the parsers give a meaning to, and what tends to break them.
const PIECES: &[&str] = &[
    "a.go",
    "b.py",
    "sub/",
    "Cart",
    "Total",
    "total",
    "::",
    ":",
    ".",
    "..",
    "@",
    "#",
    "L",
    "-",
    "–",
    ",",
    "$",
    "*",
    "(",
    ")",
    "(*",
    "<",
    ">",
    "[",
    "]",
    "{",
    "}",
    "->",
    "\\",
    "operator",
    "dep:",
    "r",
    "c",
    "j",
    "0",
    "1",
    "2",
    "7",
    "4294967296",
    "18446744073709551615",
    "99999999999999999999",
    " ",
    "\t",
    "\n",
    "\r\n",
    "\r",
    "\0",
    "é",
    "😀",
    "İ",
    "\u{FEFF}",
    "%",
    "\"",
    "'",
];

fn words() -> impl Strategy<Value = String> + Clone {
    vec(select(PIECES), 0..6).prop_map(|pieces| pieces.concat())
}

#[test]
fn a_message_is_read_after_any_bytes_and_in_any_pieces() {
    let parts =
        ["Content-Length:", "content-type: x", " ", "\r\n", "\n", "-", "3", "99999999999999999999", "{}", ":", "é"];
    let part = prop_oneof![select(parts.to_vec()).prop_map(|part| part.as_bytes().to_vec()), vec(any::<u8>(), 0..4)];
    let outcome = runner(2000).run(&(vec(part, 0..12), words(), 1..40usize), |(junk, body, piece)| {
        // The junk may announce a body of its own, or leave a header open. The blank lines end either.
        let junk = junk.concat();
        let digits = junk.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        prop_assume!(digits.map(<[u8]>::len).all(|length| !(4..10).contains(&length)));
        let mut bytes = [junk, b"\r\n".repeat(600)].concat();
        framing::encode(&body, &mut bytes);
        let (mut decoder, mut frames) = (Decoder::default(), Vec::new());
        for chunk in bytes.chunks(piece * 16) {
            decoder.push(chunk);
            frames.extend(std::iter::from_fn(|| decoder.next_frame()));
        }
        prop_assert_eq!(frames.last(), Some(&Frame::Body(body)));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn offsets_and_positions_map_to_each_other() {
    let coordinate = || prop_oneof![0..8u32, any::<u32>()];
    let outcome = runner(2000).run(&(vec(words(), 0..4), coordinate(), coordinate()), |(text, line, character)| {
        let text = Text::from(text.concat());
        let is_inside_an_ending = |offset: usize| text[..offset].ends_with('\r') && text[offset..].starts_with('\n');
        for offset in (0..=text.len()).filter(|offset| text.is_char_boundary(*offset) && !is_inside_an_ending(*offset))
        {
            prop_assert_eq!(text.offset_of(text.position_of(offset)), offset);
        }
        let position = Position { line, character };
        let offset = text.offset_of(position);
        prop_assert!(text.is_char_boundary(offset) && !is_inside_an_ending(offset));
        prop_assert!(text.position_of(offset) <= position);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn any_name_gives_a_pattern_that_finds_its_last_part() {
    let outcome = runner(1000).run(&vec(words(), 0..3), |written| {
        let name = Name::parse(&written.concat());
        prop_assert!(name.pattern().unwrap().is_match(name.last()), "{name:?}");
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn damaged_test_output_is_read_without_inventing_failures() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/core/runner/src/output/samples")).unwrap();
    let mut samples: Vec<String> =
        folder.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    samples.sort();
    let damage = (any::<Index>(), 0..60usize, words());
    let outcome = runner(500).run(&(vec(select(samples), 1..3), vec(damage, 1..12)), |(samples, damages)| {
        let mut text = samples.concat();
        for (place, length, words) in damages {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), &words);
        }
        let mut findings = output::read(&text);
        output::junit::read(&text, &mut findings);
        prop_assert!(findings.failures.len() <= text.lines().count());
        Ok(())
    });
    outcome.unwrap();
}

/// This reaches the parsers of symbol ids, ranges, revisions, handles and patterns through the tools that use them.
#[test]
fn no_arguments_make_a_tool_hit_a_bug() {
    let project = Project::new(
        "//- a.go\npackage a\n\ntype Cart struct{}\n\n// Total é😀\nfunc (c *Cart) Total() int { return c.Total() }\n\
         //- b.py\nclass Cart:\n    def total(self):\n        return 'İ'\n//- sub/a.go\npackage sub",
    );
    project.commit("start");
    let bridge = RefCell::new(Bridge::connect(&project));
    // What these would run or declare is a shell's input, not Pillion's.
    let is_fuzzed = |tool: &&tools::Tool| tool.effect != Effect::Runs && tool.name != "declare_command";
    let calls = tools::all().iter().filter(is_fuzzed).map(|tool| (Just(tool.name), object_of(tool.arguments())));
    let outcome = runner(1000).run(&prop::strategy::Union::new(calls), |(tool, arguments)| {
        let reply = bridge.borrow_mut().call(tool, arguments).expect("the bridge died");
        let is_sound = !reply.text.is_empty() && !["hit a bug", "daemon died"].iter().any(|it| reply.text.contains(it));
        prop_assert!(is_sound, "{}", reply.text);
        if !reply.is_error && tools::named(tool).unwrap().effect == Effect::Writes {
            bridge.borrow_mut().call("revert", json!({ "checkpointId": "r1", "force": true })).unwrap().ok();
        }
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

fn object_of(params: Vec<&Param>) -> BoxedStrategy<Value> {
    let member = |param: &Param| {
        let likely: &[&str] = match param.name.as_str() {
            "path" | "target" => &["a.go", "b.py", "sub"],
            "symbol" | "query" | "oldText" | "anchor" => &["Total", "total", "a.go::Cart", "b.py:2"],
            _ => &[],
        };
        let value = match likely {
            [] => value_of(&param.shape),
            _ => prop_oneof![select(likely).prop_map(Value::from), value_of(&param.shape)].boxed(),
        };
        let chance = if param.required || !likely.is_empty() { 0.9 } else { 0.2 };
        (Just(param.name.clone()), prop::option::weighted(chance, value))
    };
    let members: Vec<_> = params.into_iter().filter(|param| param.name != "check").map(member).collect();
    members.prop_map(|members| members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()).boxed()
}

fn value_of(shape: &Shape) -> BoxedStrategy<Value> {
    match shape {
        Shape::Text | Shape::TextOrObject => words().prop_map(Value::from).boxed(),
        Shape::Integer => {
            select(vec![0, 1, 2, 3, 7, 500, u32::MAX.into(), i64::MAX as u64, u64::MAX]).prop_map(Value::from).boxed()
        }
        Shape::Boolean => any::<bool>().prop_map(Value::from).boxed(),
        Shape::Choice(choices) => select(*choices).prop_map(Value::from).boxed(),
        Shape::List(item) => vec(value_of(item), 0..3).prop_map(Value::from).boxed(),
        Shape::Fields(params) => object_of(params.iter().collect()),
        Shape::Object => Just(json!({})).boxed(),
    }
}
