//! `mle completions`.

use clap::CommandFactory;
use mle_core::Result;

/// Print the script that completes `mle` in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle completions bash > ~/.local/share/bash-completion/completions/mle
  mle completions fish > ~/.config/fish/completions/mle.fish")]
pub(crate) struct Args {
    /// The shell to write for
    shell: clap_complete::Shell,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "mle", &mut script);
        crate::shell::print(&String::from_utf8_lossy(&script))
    }
}
