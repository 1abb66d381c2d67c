//! What a client is told while its call runs.

use std::time::Duration;

use rmcp::model::{ProgressNotificationParam, ProgressToken};

/// How often a call is looked at. One that is quicker sends nothing.
pub(crate) const INTERVAL: Duration = Duration::from_millis(250);
const LOOKS_IN_A_SECOND: u32 = 4;

/// MCP wants each notification's `progress` above the last, and clients give up on a call that falls silent. So while
/// no step ends, as in an export or a script, the figure creeps towards the next whole number once a second.
#[derive(Default)]
pub(crate) struct Pulse {
    looks: u32,
    done: usize,
    total: usize,
    looks_since_a_step: u32,
}

impl Pulse {
    /// Called after each [`INTERVAL`] with the engine's last report.
    pub fn look(&mut self, token: &ProgressToken, (done, total): (usize, usize)) -> Option<ProgressNotificationParam> {
        self.looks += 1;
        // A replay counts its own steps, and then the one step that it is.
        if done > self.done {
            (self.done, self.total, self.looks_since_a_step) = (done, total, 0);
        }
        let waited = self.looks_since_a_step;
        self.looks_since_a_step += 1;
        if !waited.is_multiple_of(LOOKS_IN_A_SECOND) {
            return None;
        }
        let progress = self.done as f64 + f64::from(waited) / f64::from(waited + LOOKS_IN_A_SECOND);
        let mut news = ProgressNotificationParam::new(token.clone(), progress);
        news.total = Some(self.total as f64).filter(|total| *total > 0.0 && *total >= progress);
        let steps =
            if self.total > 0 { format!("{} of {} steps done, ", self.done, self.total) } else { String::new() };
        news.message = Some(format!("{steps}working for {} s", self.looks / LOOKS_IN_A_SECOND));
        Some(news)
    }
}

#[cfg(test)]
mod tests {
    use rmcp::model::NumberOrString;

    use super::*;

    #[test]
    fn progress_rises_at_least_once_a_second_and_never_passes_its_total() {
        let (mut pulse, token) = (Pulse::default(), ProgressToken(NumberOrString::Number(1)));
        let reports = [(0, 0), (2, 9), (9, 9), (1, 1)].into_iter().flat_map(|report| [report; 12]);
        let told: Vec<_> = reports.map(|report| pulse.look(&token, report)).collect();
        assert!(told.windows(4).all(|second| second.iter().any(Option::is_some)));
        let told: Vec<_> = told.into_iter().flatten().collect();
        assert!(told.is_sorted_by(|earlier, later| earlier.progress < later.progress));
        assert!(told.iter().all(|news| news.total.is_none_or(|total| news.progress <= total)));
        let [waiting, begun] = [&told[2], &told[3]].map(|news| (news.total, news.message.as_deref().unwrap()));
        assert_eq!([waiting, begun], [(None, "working for 2 s"), (Some(9.0), "2 of 9 steps done, working for 3 s")]);
    }
}
