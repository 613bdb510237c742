//! Flags for the library's remedies.
//!
//! A remedy knows nothing of flags, but it calls an option by its name, however the rest is worded.
//! The flag goes at the end of that clause, if the subcommand has it.

use clap::CommandFactory;
use mle_core::Error;

/// The name of each option, and how to give it here.
const OPTIONS: [(&str, &str); 31] = [
    ("bandwidth", "--bandwidth H"),
    ("binomial", "--family binomial"),
    ("bootstrap", "--bootstrap N"),
    ("categorical", "`factor(…)` in the formula"),
    ("components", "--components auto"),
    ("covariance", "--covariance KIND"),
    ("decimal", "--decimal point|comma"),
    ("empirical", "--family empirical"),
    ("encoding", "--encoding utf-16le"),
    ("Firth's", "--firth"),
    ("fix", "--fix NAME=VALUE"),
    ("HC1", "--robust hc1"),
    ("header", "--header yes|no"),
    ("L2", "--l2 1"),
    ("limits", "--truncate LO,HI"),
    ("multinomial", "--family multinomial"),
    ("Newton's", "--method newton"),
    ("nonparametric", "--resample nonparametric"),
    ("offset", "`offset(log(…))` in the formula"),
    ("profile", "--interval profile"),
    ("ridge", "--ridge 1"),
    ("saved", "from `--save`"),
    ("separator", "--separator CHAR"),
    ("shrinkage", "--shrinkage 0.1"),
    ("skip", "--skip LINES"),
    ("smoothing", "`classify --smoothing 1`"),
    ("start", "--start NAME=VALUE"),
    ("total", "--total N"),
    ("trials", "--trials COL"),
    ("Wald", "--interval wald"),
    ("wider", "--width W"),
];

/// "use Firth's correction or an L2 penalty" gains `(--firth)` and `(--l2 1)`.
pub(crate) fn with_flags(error: Error) -> Error {
    let Some(remedy) = error.remedy() else { return error };
    let (mut words, mut flag) = (remedy.split(' ').peekable(), None);
    let mut flagged = Vec::new();
    while let Some(word) = words.next() {
        let (word, stop) = word.split_at(word.trim_end_matches([',', ';']).len());
        // As in "fix `df`".
        let name = words.peek().and_then(|next| next.split('`').nth(1)).unwrap_or("NAME");
        flag = flag.or_else(|| Some(flag_for(word)?.replace("NAME", name)));
        let ends_clause = !stop.is_empty() || matches!(words.peek(), None | Some(&"or"));
        flagged.push(match flag.take_if(|_| ends_clause) {
            Some(flag) => format!("{word} ({flag}){stop}"),
            None => format!("{word}{stop}"),
        });
    }
    error.with_remedy(flagged.join(" "))
}

fn flag_for(word: &str) -> Option<&'static str> {
    let (_, usage) = OPTIONS.iter().find(|(name, _)| *name == word)?;
    let Some(flag) = usage.strip_prefix("--") else { return Some(usage) };
    let mle = crate::Cli::command();
    let mut known = mle.find_subcommand(std::env::args_os().nth(1)?)?.get_arguments();
    known.any(|known| known.get_long() == flag.split(' ').next()).then_some(usage)
}
