//! The outcome of a run, for people, programs and CI servers.

use std::collections::BTreeMap;

use quick_xml::escape::escape;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", content = "reason", rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

#[derive(Clone, Debug, Serialize)]
pub struct Case {
    pub name: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub seconds: f64,
}

pub struct Report {
    pub provider: String,
    pub cases: Vec<Case>,
}

impl Report {
    pub fn passed(&self) -> usize {
        self.cases.iter().filter(|case| case.verdict == Verdict::Passed).count()
    }

    pub fn failed(&self) -> usize {
        self.cases.iter().filter(|case| matches!(case.verdict, Verdict::Failed(_))).count()
    }

    pub fn skipped(&self) -> usize {
        self.cases.len() - self.passed() - self.failed()
    }

    /// A run in which nothing ran proves nothing.
    pub fn conforms(&self) -> bool {
        self.failed() == 0 && self.passed() > 0
    }

    /// How many cases were skipped for each reason.
    pub fn skip_reasons(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for case in &self.cases {
            if let Verdict::Skipped(reason) = &case.verdict {
                *counts.entry(reason.as_str()).or_default() += 1;
            }
        }
        counts
    }

    pub fn summary(&self) -> String {
        format!("{} passed, {} failed, {} skipped", self.passed(), self.failed(), self.skipped())
    }

    pub fn to_json(&self) -> Value {
        json!({
            "provider": self.provider, "conforms": self.conforms(),
            "passed": self.passed(), "failed": self.failed(), "skipped": self.skipped(),
            "skip_reasons": self.skip_reasons(), "cases": self.cases,
        })
    }

    pub fn to_junit(&self) -> String {
        let seconds = self.cases.iter().fold(0.0, |sum, case| sum + case.seconds);
        let (name, tests, failed, skipped) =
            (attribute(&self.provider), self.cases.len(), self.failed(), self.skipped());
        let counts = format!(r#"tests="{tests}" failures="{failed}" skipped="{skipped}" time="{seconds:.3}""#);
        let cases: String = self.cases.iter().map(junit_case).collect();
        let header = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
        format!("{header}\n<testsuites>\n<testsuite name=\"{name}\" {counts}>\n{cases}</testsuite>\n</testsuites>\n")
    }
}

fn junit_case(Case { name, verdict, seconds }: &Case) -> String {
    let (topic, name) = name.split_once('/').unwrap_or(("", name));
    let body = match verdict {
        Verdict::Passed => String::new(),
        Verdict::Failed(why) => format!(r#"<failure message="{}"/>"#, attribute(why)),
        Verdict::Skipped(why) => format!(r#"<skipped message="{}"/>"#, attribute(why)),
    };
    let (topic, name) = (attribute(topic), attribute(name));
    format!("  <testcase classname=\"{topic}\" name=\"{name}\" time=\"{seconds:.3}\">{body}</testcase>\n")
}

/// XML cannot hold control characters, even escaped.
fn attribute(text: &str) -> String {
    escape(text.replace(char::is_control, " ")).into_owned()
}
