//! A sign of life during long work.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Work that is done sooner than this shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// A bar on standard error, if that is a terminal. Drop it before printing, and it is wiped.
pub(crate) struct Progress {
    done: Arc<AtomicU64>,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// A bar of `steps`, or a spinner where their number is not known.
    pub(crate) fn new(task: &'static str, steps: Option<u64>) -> Self {
        let done = Arc::new(AtomicU64::new(0));
        let painter = io::stderr().is_terminal().then(|| {
            let (done, (stop, stopped)) = (Arc::clone(&done), mpsc::channel());
            let is_running =
                move |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            let paint = move || {
                if !is_running(PATIENCE) {
                    return;
                }
                let bar = bar(task, steps);
                while is_running(REDRAW) {
                    bar.set_position(done.load(Ordering::Relaxed));
                    bar.tick();
                }
                bar.finish_and_clear();
            };
            thread::Builder::new().spawn(paint).ok().map(|painter| (stop, painter))
        });
        Self { done, painter: painter.flatten() }
    }

    /// A bar for work that prints as it goes. It stays away if that output shares the terminal.
    pub(crate) fn beside_output(task: &'static str, steps: u64) -> Self {
        if io::stdout().is_terminal() {
            return Self { done: Arc::default(), painter: None };
        }
        Self::new(task, Some(steps))
    }

    /// Counts finished steps, from any thread.
    pub(crate) fn advance(&self, steps: u64) {
        self.done.fetch_add(steps, Ordering::Relaxed);
    }
}

fn bar(task: &'static str, steps: Option<u64>) -> ProgressBar {
    let (bar, template) = match steps {
        Some(steps) => (ProgressBar::new(steps), "{msg} {wide_bar} {percent}%, {eta} left"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg}, {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style());
    bar.with_style(style).with_message(task)
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            _ = painter.join();
        }
    }
}
