//! What a person at a terminal sees and a pipe does not. Python lends the terminal.

use libtest_mimic::Trial;
use serde_json::json;

use crate::{bridges::PYTHON, support::*, trials};

const ON_A_TERMINAL: &str = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
const CLEAR_THE_LINE: &str = "\r\x1b[2K";

pub fn trials() -> Vec<Trial> {
    trials![long_commands_show_progress_on_a_terminal_alone]
}

fn long_commands_show_progress_on_a_terminal_alone() {
    let (watched, piped) = (Site::new(), Site::new());
    for site in [&watched, &piped] {
        site.write("plan.json", json!({"steps": [cube("a", 0.0), cube("b", 20.0)]}).to_string());
    }
    let commands: [(&[&str], &[&str]); 5] = [
        (&["run", "plan.json", "--doc", DOC, "--export", "a.stl"], &["Running the plan", "Writing a.stl"]),
        (&["replay", DOC, "--out", "again.semloop"], &["Replaying"]),
        (&["verify", DOC], &["Verifying"]),
        (&["shrink", DOC], &["Shrinking"]),
        (&["conform", "--filter", "guards/"], &["Running the scenarios", "] 1/"]),
    ];
    for (arguments, shown) in commands {
        let mut terminal = watched.command(PYTHON);
        terminal.env("TERM", "xterm").env_remove("NO_COLOR").args(["-c", ON_A_TERMINAL, BINARY]).args(arguments);
        let (seen, quiet) = (finish(&mut terminal).exits(0), piped.cli(arguments));
        mentions(&seen, shown);
        let left_on_screen: Vec<_> = seen.split('\n').filter_map(|line| line.rsplit(CLEAR_THE_LINE).next()).collect();
        assert!(!left_on_screen.concat().contains(shown[0]), "{seen:?}");
        assert_eq!(left_on_screen.len(), quiet.exits(0).split('\n').count(), "{seen:?}");
        assert!(quiet.stderr.is_empty() && !quiet.stdout.contains('\r'), "{quiet:?}");
    }
}
