//! For test binaries with their own `main`, whose tests need programs that may be missing.

use libtest_mimic::Trial;

pub fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

#[macro_export]
macro_rules! trials {
    ($($test:ident),* $(,)?) => { vec![$($crate::support::trial(stringify!($test), $test)),*] };
}

/// Whether a program is there. In CI it has to be.
pub fn available<T>(name: &str, found: Result<T, String>) -> Option<T> {
    if let Err(why) = &found {
        assert!(std::env::var_os("CI").is_none(), "{name} is needed in CI: {why}");
        eprintln!("Ignoring the tests that need {name}: {why}");
    }
    found.ok()
}

/// The trials, ignored unless what they need is there.
pub fn needing(is_there: bool, trials: Vec<Trial>) -> impl Iterator<Item = Trial> {
    trials.into_iter().map(move |trial| if is_there { trial } else { trial.with_ignored_flag(true) })
}
