//! Shows the progress of a request.

use indicatif::{ProgressBar, ProgressStyle};
use pillion_protocol::wire::Progress;

/// A line on stderr, drawn only on a terminal and only once there is progress to show.
pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    pub fn new() -> ProgressLine {
        ProgressLine(ProgressBar::no_length())
    }

    pub fn show(&self, progress: Progress) {
        let template = if progress.count.is_some() { "{msg} {wide_bar} {pos}/{len}" } else { "{wide_msg}" };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.0.set_style(style);
        }
        self.0.set_message(progress.message);
        if let Some((done, total)) = progress.count {
            self.0.set_length(total);
            self.0.set_position(done);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
