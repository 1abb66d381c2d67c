//! Mutants of what a bridge sends.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{
    bridges::{LiveHost, command_line},
    support::*,
    trials,
};

pub fn trials() -> Vec<Trial> {
    trials![
        fuzzed_replies_lose_nothing,
        fuzzed_greetings_are_answered,
        fuzzed_edits_of_a_person_are_answered,
        a_container_inside_itself_is_not_taken_in
    ]
}

/// A round records the honest reply to one call, and then has the bridge send mutants in its place.
fn fuzzed_replies_lose_nothing() {
    fuzz::rounds(3, |random| {
        let site = Site::new();
        let mut subject = fuzz::Subject::start(&site, DOC, &["--provider-command", &command_line(&site)]);
        subject.server.commit(&[cube("first", 0.0)]);
        let steps = [block("second", [1.0, 2.0, 3.0], [20.0, 0.0, 0.0]), shift("first", [0.0, 5.0, 0.0])];
        let (trial, before) = (json!({"steps": steps, "dry_run": true}), subject.server.fingerprint());
        let method = *mutate::pick(random, &["changes", "shape"]);
        site.write("fault", format!("{method} record"));
        subject.server.call("execute_transaction", trial.clone());
        let honest: Value = serde_json::from_slice(&site.read("reply")).unwrap();
        for _ in 0..12 {
            let forged = match random.u8(..6) {
                0 => mutate::bytes(random, honest.to_string().as_bytes()),
                _ => mutate::json(random, &honest).to_string().into(),
            };
            subject.note(format!("{method} gives {}", String::from_utf8_lossy(&forged)));
            site.write("reply", forged);
            site.write("fault", format!("{method} forge"));
            let receipt = subject.attempt("execute_transaction", &trial);
            if receipt["error"].is_null() {
                let second = items(&receipt["entity_states"]).iter().find(|it| it["name"] == "second").unwrap();
                close(&second["volume"], 6.0, second["accuracy"]["volume"].as_f64().unwrap());
            }
        }
        site.write("fault", "");
        assert_eq!(subject.server.query("verify", json!({}))["matches"], true);
        assert_eq!(subject.server.fingerprint(), before);
        subject.server.commit(&steps);
        12
    });
}

fn fuzzed_greetings_are_answered() {
    let site = Site::new();
    site.write("plan.json", json!({"steps": [cube("a", 0.0)]}).to_string());
    let run = || finish(&mut site.capped(&["run", "plan.json", "--provider-command", &command_line(&site)]));
    site.write("fault", "hello record");
    run().exits(0);
    let honest: Value = serde_json::from_slice(&site.read("reply")).unwrap();
    fuzz::rounds(4, |random| {
        let forged = mutate::json(random, &honest).to_string();
        site.write("reply", &forged);
        site.write("fault", "hello forge");
        let run = run();
        assert!(matches!(run.status, Some(0 | 1)) && !run.stderr.contains("panicked"), "{forged:.900}: {run:?}");
        1
    });
}

/// A triangle in a definition, which a group shows twice.
fn drawing() -> Value {
    let [a, b, c] = [[0, 0, 0], [4, 0, 0], [0, 3, 0]];
    let bodies = [
        (None, json!("definition")),
        (Some(2), json!({"edge": [a, b]})),
        (Some(2), json!({"edge": [b, c]})),
        (Some(2), json!({"edge": [c, a]})),
        (Some(2), json!({"face": {"loops": [[a, b, c]], "edges": [3, 4, 5]}})),
        (None, json!("group")),
        (Some(7), json!({"instance": 2})),
        (Some(7), json!({"instance": 2})),
    ];
    let placement = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0];
    let reading = |(id, (parent, body))| json!({"id": id, "parent": parent, "placement": placement, "properties": {}, "body": body});
    json!({"present": Value::from_iter((2..).zip(bodies).map(reading)), "absent": []})
}

/// Nothing predicts what a person does, so more of these get into the model. Some make a container hold itself.
fn fuzzed_edits_of_a_person_are_answered() {
    fuzz::rounds(1, |random| {
        let site = Site::new();
        let _host = LiveHost::start(&site, "60");
        let mut subject = fuzz::Subject::start(&site, DOC, &["--provider-socket", "address.json"]);
        subject.server.commit(&[cube("first", 0.0)]);
        for attempt in 0..=8 {
            let mut edit = drawing();
            for _ in 0..attempt % 3 {
                edit["present"][random.usize(5..8)]["parent"] = json!(mutate::pick(random, &[2, 2, 7, 8, 1, 99]));
            }
            let edit = if attempt > 0 && attempt % 3 != 2 { mutate::json(random, &edit) } else { edit };
            site.write("reply", edit.to_string());
            site.write("fault", "look forge");
            let info = subject.attempt("document_info", &json!({}));
            assert!(attempt > 0 || info["result"]["active_entity_count"] == 2, "{info}");
            for (tool, arguments) in [
                ("object_list", json!({})),
                ("get_entity_state", json!({"target": random.u8(2..10)})),
                ("render_view", json!({"size": 64})),
                ("model_export", json!({"file": "a.obj", "overwrite": true})),
                ("query", json!({"name": "interference"})),
                ("query", json!({"name": "integrity_report"})),
                ("query", json!({"name": "measure", "params": {"target": random.u8(2..10)}})),
                ("query", json!({"name": "query_topology", "params": {"target": 6}})),
            ] {
                subject.note(edit.to_string());
                subject.attempt(tool, &arguments);
            }
        }
        site.assert_sound(DOC);
        8
    });
}

fn a_container_inside_itself_is_not_taken_in() {
    let site = Site::new();
    let _host = LiveHost::start(&site, "60");
    let mut subject = fuzz::Subject::start(&site, DOC, &["--provider-socket", "address.json"]);
    subject.server.commit(&[cube("first", 0.0)]);
    let (before, mut edit) = (subject.server.fingerprint(), drawing());
    edit["present"][5]["parent"] = json!(2);
    site.write("reply", edit.to_string());
    site.write("fault", "look forge");
    mentions(subject.attempt("document_info", &json!({})).to_string(), &["contains itself"]);
    assert_eq!(subject.server.fingerprint(), before);
    subject.server.commit(&[shift("first", [1.0; 3])]);
}
