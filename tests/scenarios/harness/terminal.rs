//! A real terminal, in tmux, with a server of its own.

use super::project::Run;
use super::{PATIENCE, Project, eventually};

pub struct Terminal<'a>(&'a Project);

impl<'a> Terminal<'a> {
    pub fn start(project: &'a Project, command: &[&str]) -> Terminal<'a> {
        let terminal = Terminal(project);
        terminal.tmux(&[&["new-session", "-d", "-x", "160", "-y", "30"], command].concat());
        terminal
    }

    /// Takes tmux's names for keys, and types anything else.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    #[track_caller]
    pub fn until_shown(&self, text: &str) {
        let start = std::time::Instant::now();
        eventually(text, || {
            let screen = self.tmux(&["capture-pane", "-p"]).stdout;
            assert!(screen.contains(text) || start.elapsed() < PATIENCE / 2, "no `{text}` on the screen:\n{screen}");
            screen.contains(text).then_some(())
        });
    }

    pub fn tmux(&self, arguments: &[&str]) -> Run {
        Run::of(self.0.program("tmux").arg("-S").arg(self.0.home.join("tmux")).args(arguments), "")
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        // The editor takes a moment to go, in which it would replace a daemon that was merely killed.
        self.0.run(&["stop"]);
        self.tmux(&["kill-server"]);
    }
}
