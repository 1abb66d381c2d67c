//! Clients that leave, and servers that are told to stop.

use libtest_mimic::Trial;
use serde_json::json;

use crate::{
    served::Generation,
    support::{DOC, Site, cube, endless, items},
    trials,
    wire::Connection,
};

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        leaving_without_a_session_rolls_the_edit_back,
        leaving_a_session_lets_the_edit_land_whole,
        a_request_that_is_cut_short_does_nothing,
    ];
    #[cfg(unix)]
    trials.extend(trials![signals_roll_back_and_close_the_document]);
    trials
}

fn leaving_without_a_session_rolls_the_edit_back() {
    let site = Site::new();
    let served = site.listen(&[]);
    let mut witness = served.client(Generation::Sessions);
    let before = witness.call("execute_geometry", cube("kept", -20.0))["context"].take();
    served.client(Generation::Stateless).begin(endless());
    assert_eq!(witness.fate("long")["receipt"]["error"]["kind"], "cancelled");

    let (mut silent, mut plan) = (served.client(Generation::Stateless), endless());
    plan["operation_id"] = json!("silent");
    silent.send("tools/call", json!({"name": "execute_transaction", "arguments": plan}));
    witness.await_operation("silent", |status| status == "running");
    drop(silent);
    assert_eq!(witness.fate("silent")["status"], "rolled_back");

    let verified = witness.call("query", json!({"name": "verify"}));
    assert_eq!((&verified["result"]["matches"], &verified["context"]), (&json!(true), &before));
}

fn leaving_a_session_lets_the_edit_land_whole() {
    let site = Site::new();
    let served = site.listen(&[]);
    let mut plan = endless();
    let steps = [&items(&plan["steps"])[..12], &[cube("last", -20.0)]].concat();
    plan["steps"] = json!(steps);
    let (mut leaver, mut witness) = (served.client(Generation::Sessions), served.client(Generation::Stateless));
    leaver.send("tools/call", json!({"name": "execute_transaction", "arguments": plan}));
    witness.await_operation("long", |status| status != "not_started");
    drop(leaver);
    assert_eq!(witness.fate("long")["status"], "committed");
    assert_eq!(witness.entity_count(), 2);
    site.assert_sound(DOC);
}

fn a_request_that_is_cut_short_does_nothing() {
    let site = Site::new();
    let served = site.listen(&[]);
    let mut client = served.client(Generation::Sessions);
    let params = json!({"name": "execute_geometry", "arguments": cube("a", 0.0)});
    let body = json!({"jsonrpc": "2.0", "id": "cut", "method": "tools/call", "params": params}).to_string();
    let mut connection = Connection::to(served.address);
    connection.send("POST /mcp", &served.headers(&[("Mcp-Session-Id", &client.session)]), body.len() + 1, &body);
    connection.stop_sending();
    assert_eq!(connection.response().status, 400);
    assert_eq!(client.entity_count(), 0);
}

#[cfg(unix)]
fn signals_roll_back_and_close_the_document() {
    for (signal, generation) in ["INT", "TERM"].into_iter().zip(crate::served::GENERATIONS) {
        let site = Site::new();
        let served = site.listen(&[]);
        let mut client = served.client(generation);
        let before = client.call("execute_geometry", cube("kept", -20.0))["context"].take();
        let write_ahead_log = site.path(&format!("{DOC}-wal"));
        assert!(write_ahead_log.exists());
        client.begin(endless());
        let (status, log) = served.signal(signal);
        assert!(status.success() && !log.contains("panicked"), "{status}: {log}");
        assert!(!write_ahead_log.exists(), "the document was not closed");
        let mut next = site.serve();
        assert_eq!(next.context(), before);
        assert_eq!(next.result("reconcile_operation", json!({"operation_id": "long"}))["status"], "rolled_back");
        site.assert_sound(DOC);
    }
}
