//! The agents, people and shell of the soak. Each checks all that it sees against the model.

use serde_json::{Value, json};

use super::model::{FILES, HOOKED_FILE, Model, Numbers, Part, TYPIST, is_open_in, line, name, numbers, text};
use crate::edits::replace;
use crate::harness::Reply;
use crate::harness::bridge::Bridge;
use crate::harness::dice::Dice;
use crate::harness::editor::Editor;
use crate::hooks::Chat;

struct Agent<'a> {
    model: &'a Model,
    id: usize,
    bridge: Bridge,
    /// Its latest edit: the revision, and each file with its number before.
    undo: Option<(String, [(usize, u64); 2])>,
}

pub fn agent(model: &Model, id: usize) {
    let (_part, mut dice) = (Part(model), Dice::of(id));
    let mut agent = Agent { model, id, bridge: Bridge::connect(&model.project), undo: None };
    for number in (1..).take_while(|_| model.goes_on()) {
        let file = dice.below(FILES.len());
        let other = (file + 1 + dice.below(FILES.len() - 1)) % FILES.len();
        match dice.below(10) {
            0..4 => agent.edit([file.min(other), file.max(other)], number),
            4..6 => agent.revert(),
            6..8 => agent.check(file),
            8 => agent.look_up(["references", "find", "context"][dice.below(3)], file),
            _ => drop(agent.call("checkpoint", json!({})).map(Reply::ok)),
        }
        model.step();
    }
}

/// Types in one file, and has the others of its language open.
pub fn person(model: &Model, editor: &Editor, own: usize) {
    let (_part, mut dice) = (Part(model), Dice::of(100 + own));
    let mut number = 0;
    while model.await_steps(1 + dice.below(3)) {
        let file = dice.below(FILES.len());
        match dice.below(12) {
            0 => save(model, editor, own),
            1 if file != own && is_open_in(own, file) => {
                let _alone = model.files[file].write();
                editor.reload(FILES[file]);
            }
            _ => {
                editor.replace(FILES[own], &line(own, TYPIST, number), &line(own, TYPIST, number + 1));
                number += 1;
                model.acknowledged.lock()[own][TYPIST] = number;
                model.count("keystrokes");
                // A server that was just killed may answer with an error, but there is an answer.
                editor.response(editor.begin("textDocument/documentSymbol", editor.document(FILES[own])));
            }
        }
    }
}

/// Like a person whose editor says that the file has changed, it takes the merge that Pillion shows.
pub fn save(model: &Model, editor: &Editor, file: usize) {
    let _alone = model.files[file].write();
    let shown = model.project.ok("read_range", json!({ "path": FILES[file] }));
    let expected = model.acknowledged.lock()[file];
    assert_eq!(numbers(file, &shown), expected, "before a save:\n{shown}\nthe buffer:\n{}", editor.text(FILES[file]));
    editor.set_text(FILES[file], &text(file, &expected));
    editor.save(FILES[file]);
    model.count("saves");
}

pub fn shell(model: &Model) {
    let _part = Part(model);
    for branch in ["left", "right"].iter().cycle().take_while(|_| model.await_steps(15)) {
        model.project.git(&["checkout", "--quiet", branch]);
        model.count("branch switches");
    }
}

/// An agent that edits by its shell, and a person who then keeps every agent's hunks or undoes this one's.
pub fn hooks_and_review(model: &Model) {
    let (_part, mut dice, project) = (Part(model), Dice::of(200), &model.project);
    for number in (1..).take_while(|_| model.await_steps(4)) {
        let conversation = format!("chat{}", number / 10);
        let (chat, written) = (Chat(project, &conversation), format!("HOOKED = {number}\n"));
        chat.prompt(&format!("Count to {number}"));
        chat.shell(&format!("count {number}"), || project.write(HOOKED_FILE, &written));
        chat.fire("Stop", json!({}));
        model.count("turns with hooks");
        let pending = || {
            let listing = project.call("review", json!({ "path": HOOKED_FILE }));
            listing.data["hunks"].as_array().unwrap_or_else(|| panic!("{}", listing.text)).first().cloned()
        };
        // There is none if the daemon was killed between the two hooks.
        let Some(hunk) = pending() else { continue };
        assert_eq!(hunk["new"], written);
        let (arguments, expected, outcome) = match dice.below(2) {
            0 => (json!({ "keep": ["all"] }), &hunk["new"], "hunks kept"),
            _ => (json!({ "undo": [hunk["id"]] }), &hunk["old"], "hunks undone"),
        };
        let (reply, found) = (project.call("review", arguments), project.read(HOOKED_FILE));
        // A call that is made again after a kill finds its hunk gone.
        assert!(!reply.is_error || reply.text.contains("is already reviewed"), "{}", reply.text);
        assert_eq!((expected, pending()), (&found.into(), None), "{}", reply.text);
        model.count(outcome);
        model.count("reviews");
    }
}

impl Agent<'_> {
    fn edit(&mut self, files: [usize; 2], number: u64) {
        let before = files.map(|file| (file, self.number_in(file)));
        let edit = |(file, old)| replace(FILES[file], &line(file, self.id, old), &line(file, self.id, number));
        let arguments = json!({ "edits": before.map(edit), "format": false });
        let reply = self.write("apply", arguments, files.map(|file| (file, number)));
        let revision = |reply: String| reply.split_once("→ ").unwrap().1.split(':').next().unwrap().to_owned();
        self.undo = reply.map(|reply| (revision(reply), before));
    }

    fn revert(&mut self) {
        if let Some((revision, before)) = self.undo.take() {
            // The shell moves HEAD.
            self.write("revert", json!({ "checkpointId": revision, "only": true, "force": true }), before);
        }
    }

    /// An answer says whether the write was made. With none, it is in both files or in neither.
    fn write(&mut self, tool: &'static str, arguments: Value, after: [(usize, u64); 2]) -> Option<String> {
        let _in_flight = after.map(|(file, _)| self.model.files[file].read());
        let before = after.map(|(file, _)| (file, self.number_in(file)));
        let reply = self.call(tool, arguments.clone());
        if reply.is_none() {
            // Writes take turns, so after this one the lost call has been made or cancelled.
            let edit = json!({ "path": format!("turn{}.txt", self.id), "content": "" });
            self.model.project.ok("create_file", edit.clone());
            self.model.project.ok("delete_file", json!({ "path": edit["path"] }));
        }
        let found = after.map(|(file, _)| (file, self.read(file)[self.id]));
        let (allowed, outcome) = match &reply {
            Some(reply) if reply.is_error => {
                let is_fair = ["is typing", "keeps changing", "expired", "left before"];
                assert!(is_fair.iter().any(|cause| reply.text.contains(cause)), "{arguments}: {}", reply.text);
                ([before, before], "writes refused")
            }
            Some(_) => ([after, after], if tool == "apply" { "edits" } else { "reverts" }),
            None => ([before, after], "writes with no answer"),
        };
        assert!(allowed.contains(&found), "{tool} {arguments} from {before:?} left {found:?}: {reply:?}");
        found.iter().for_each(|(file, number)| self.model.acknowledged.lock()[*file][self.id] = *number);
        self.model.count(outcome);
        reply.filter(|reply| !reply.is_error).map(|reply| reply.text)
    }

    fn check(&mut self, file: usize) {
        let _in_flight = self.model.files[file].read();
        assert_eq!(self.read(file)[self.id], self.number_in(file), "agent {} in {}", self.id, FILES[file]);
    }

    fn look_up(&mut self, tool: &str, file: usize) {
        let _in_flight = self.model.files[file].read();
        let symbol = name(file, self.id);
        let arguments = if tool == "find" { json!({ "query": symbol }) } else { json!({ "symbol": symbol }) };
        if let Some(reply) = self.call(tool, arguments) {
            assert!(reply.text.contains(&symbol) && !reply.is_error, "{tool}: {}", reply.text);
            self.model.count("look-ups");
        }
    }

    /// It must show every keystroke from before the call.
    fn read(&mut self, file: usize) -> Numbers {
        let typed = self.model.acknowledged.lock()[file][TYPIST];
        let call = || self.call("read_range", json!({ "path": FILES[file] }));
        let shown = std::iter::repeat_with(call).flatten().next().unwrap().ok();
        let found = numbers(file, &shown);
        assert!(found[TYPIST] >= typed && !shown.contains("conflict"), "keystroke {typed} is missing:\n{shown}");
        self.model.count("reads");
        found
    }

    /// None when the bridge was killed, and then a new one is connected.
    fn call(&mut self, tool: &str, arguments: Value) -> Option<Reply> {
        self.model.bridges.lock().insert(self.id, self.bridge.pid());
        let reply = self.bridge.call(tool, arguments);
        if self.model.bridges.lock().remove(&self.id).is_none() {
            self.bridge = Bridge::connect(&self.model.project);
        } else {
            assert!(reply.is_some(), "a bridge died unasked");
        }
        reply
    }

    fn number_in(&self, file: usize) -> u64 {
        self.model.acknowledged.lock()[file][self.id]
    }
}
