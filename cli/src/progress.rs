//! One line on standard error while a command works. It is shown only on a terminal, and leaves nothing behind.

use std::{sync::Arc, time::Duration};

use indicatif::{ProgressBar, ProgressStyle};
use semloop_engine::Caller;

use crate::account::printable;

const WAITING: &str = "{spinner} {prefix}, {elapsed} {wide_msg}";
const COUNTING: &str = "{spinner} {prefix}, {elapsed} [{bar:24}] {pos}/{len}";

pub struct Progress(ProgressBar);

impl Progress {
    pub fn start(doing: &str) -> Self {
        let bar = ProgressBar::no_length().with_style(style(WAITING)).with_prefix(printable(doing));
        if !bar.is_hidden() {
            bar.tick();
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Shows the line for as long as `work` takes.
    pub fn during<T>(doing: &str, work: impl FnOnce() -> T) -> T {
        let _shown = Self::start(doing);
        work()
    }

    pub fn count(&self, done: usize, total: usize) {
        count(&self.0, done, total);
    }

    pub fn remark(&self, text: &str) {
        self.0.set_message(printable(text));
    }

    /// Takes the line away while `print` prints.
    pub fn aside(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }

    /// A caller whose steps are counted here.
    pub fn caller(&self, name: String) -> Caller {
        let bar = self.0.clone();
        Caller { progress: Some(Arc::new(move |done, total| count(&bar, done, total))), ..Caller::named(name) }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn count(bar: &ProgressBar, done: usize, total: usize) {
    // A replay counts its own steps, and then the one step that it is.
    if bar.length().is_none_or(|length| length < total as u64) {
        bar.set_length(total as u64);
        bar.set_style(style(COUNTING));
    }
    bar.set_position(bar.position().max(done as u64));
}

/// In ASCII, which every console has.
fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid").tick_chars(r"-\|/ ").progress_chars("=> ")
}
