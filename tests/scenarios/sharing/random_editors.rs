//! Editors open, type, ask, cancel, close and die at random, through the real binary and with real timing.
//! The multiplexer's own tests try far more orders of events, with none.

use proptest::prelude::*;
use serde_json::json;

use super::*;

const FILES: [&str; 2] = ["a.toy", "b.toy"];

/// Answers after a delay, about the text that it holds by then, as rust-analyzer does.
const LAGGING: &str = "const hover = server.handlers['textDocument/hover'];
    server.handlers['textDocument/hover'] = async (params, { cancelled }) => {
        const delay = new Promise((resolve) => setTimeout(resolve, params.delay));
        await Promise.race([delay, cancelled.then(() => { throw { code: -32800, message: 'cancelled' }; })]);
        return hover(params);
    };";

#[derive(Clone, Copy, Debug)]
enum Action {
    Type,
    Ask,
    AskAndCancel,
    Close,
    Die,
}

struct Seat {
    editor: Editor,
    open: [bool; 2],
    /// Each request with the text that it must give, and whether it was cancelled.
    asked: Vec<(i64, String, bool)>,
}

impl Seat {
    fn new(editor: Editor) -> Seat {
        Seat { editor, open: [false; 2], asked: Vec::new() }
    }

    fn check_replies(&mut self) {
        for (id, text, was_cancelled) in self.asked.drain(..) {
            let reply = self.editor.response(id);
            assert!(
                reply["result"]["contents"] == text || (was_cancelled && reply["error"]["code"] == -32800),
                "{reply}, not {text}"
            );
        }
    }
}

fn steps() -> impl Strategy<Value = Vec<(Action, usize, usize, u32)>> {
    use Action::*;
    let action =
        prop_oneof![8 => Just(Type), 8 => Just(Ask), 2 => Just(AskAndCancel), 2 => Just(Close), 1 => Just(Die)];
    prop::collection::vec((action, 0..3usize, 0..2usize, 0..15u32), 150)
}

#[test]
fn each_reply_is_what_a_private_server_would_give() {
    require!("node");
    let case = |steps| {
        play(steps);
        Ok(())
    };
    crate::harness::dice::runner(2).run(&steps(), case).unwrap();
}

fn play(steps: Vec<(Action, usize, usize, u32)>) {
    let (project, server) = toy(LAGGING);
    let mut seats = [(); 3].map(|()| Seat::new(editor_on(&project, &server)));
    for (number, (action, seat, file, delay)) in steps.into_iter().enumerate() {
        let (seat, path) = (&mut seats[seat], FILES[file]);
        if !std::mem::replace(&mut seat.open[file], true) {
            seat.editor.open(path);
        }
        match action {
            Action::Type => {
                seat.check_replies();
                seat.editor.replace(path, if delay % 2 == 0 { "\n" } else { " " }, &format!(" 😀{number}\n"));
            }
            Action::Ask | Action::AskAndCancel => {
                let params = json!({ "textDocument": { "uri": seat.editor.uri(path) }, "delay": delay });
                let (id, cancels) =
                    (seat.editor.begin("textDocument/hover", params), matches!(action, Action::AskAndCancel));
                seat.asked.push((id, seat.editor.text(path), cancels));
                if cancels {
                    seat.editor.notify("$/cancelRequest", json!({ "id": id }));
                }
            }
            Action::Close => {
                seat.check_replies();
                seat.editor.close(path);
                seat.open[file] = false;
            }
            Action::Die => *seat = Seat::new(editor_on(&project, &server)),
        }
    }
    seats.iter_mut().for_each(Seat::check_replies);
    assert_eq!(server.pids().len(), 1);
}
