//! The real server is killed, or runs out of disk, while commits stream in.
//!
//! `SEMLOOP_KILLS` sets the number of kills, and `SEMLOOP_SEED` the seed of their moments.

mod support;

use std::time::Instant;

use serde_json::{Value, json};

use self::support::*;

const MARKERS: u64 = 8;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

fn set_up(server: &mut Server) {
    let markers = (1..=MARKERS).map(|at| cube(&format!("marker {at}"), 0.0));
    server.commit(&markers.chain([cube("gauge", 0.0)]).collect::<Vec<_>>());
}

/// Commit `number` moves every marker by 1, and replaces the gauge with a shape that is new to the document.
fn commit(number: u64) -> Value {
    let gauge = [
        step("delete_entity", json!({"target": "gauge"})),
        block("gauge", [10.0 + number as f64, 10.0, 10.0], [0.0; 3]),
    ];
    let steps: Vec<_> = (1..=MARKERS).map(|id| shift(id, [1.0, 0.0, 0.0])).chain(gauge).collect();
    json!({"steps": steps, "operation_id": format!("commit {number}")})
}

/// How many commits the model shows, on which all its parts must agree.
fn commits_shown(server: &mut Server) -> u64 {
    let list = server.result("object_list", json!({}));
    let (gauge, markers) = items(&list["objects"]).split_last().unwrap();
    let count = gauge["persistent_id"].as_u64().unwrap() - MARKERS - 1;
    assert_eq!(markers.len() as u64, MARKERS);
    markers.iter().for_each(|marker| close(&marker["bounds"]["min"][0], count as f64, 0.0));
    close(&gauge["volume"], 100.0 * (10 + count) as f64, 0.0);
    count
}

/// After a restart: nothing acknowledged is lost, and retries of the next commit apply it once. Gives whether it had landed.
fn settle(site: &Site, server: &mut Server, acknowledged: u64) -> bool {
    site.assert_sound(DOC);
    let (shown, next) = (commits_shown(server), acknowledged + 1);
    assert!(shown == acknowledged || shown == next, "{acknowledged} were acknowledged, and {shown} are there");
    let fate = server.result("reconcile_operation", json!({"operation_id": format!("commit {next}")}));
    assert_eq!(fate["status"] == "committed", shown == next, "{fate}");
    for is_replay in [shown == next, true] {
        assert_eq!(server.call("execute_transaction", commit(next))["mutation"]["replayed"], is_replay);
    }
    assert_eq!(commits_shown(server), next);
    assert_eq!(server.query("verify", json!({}))["matches"], true);
    shown == next
}

#[test]
fn a_kill_loses_no_acknowledged_commit_and_leaves_no_partial_one() {
    /// Verifying reads the whole history, so a long run moves on to a new document now and then.
    const KILLS_PER_DOCUMENT: u64 = 25;
    let (kills, seed) = (setting("SEMLOOP_KILLS", 25), setting("SEMLOOP_SEED", 1));
    let (mut random, mut answered, mut landed) = (fastrand::Rng::with_seed(seed), 0, 0);
    for first in (0..kills).step_by(KILLS_PER_DOCUMENT as usize) {
        let site = Site::new();
        let (mut server, mut acknowledged) = (site.serve(), 0);
        set_up(&mut server);
        for kill in first..kills.min(first + KILLS_PER_DOCUMENT) {
            println!("seed {seed}, kill {kill}");
            let (started, streamed) = (Instant::now(), random.u32(1..4));
            for _ in 0..streamed {
                acknowledged += 1;
                server.call("execute_transaction", commit(acknowledged));
            }
            // Timed by the commits just seen, so that kills fall inside one on a machine of any speed.
            let wait = (started.elapsed() / streamed).mul_f64(random.f64() * 1.2);
            let id = server.send_call("execute_transaction", commit(acknowledged + 1));
            std::thread::sleep(wait);
            server.kill();
            if let Some(reply) = server.wait_for(|message| message["id"] == id) {
                assert_eq!(reply["result"]["structuredContent"]["committed"], true);
                (acknowledged, answered) = (acknowledged + 1, answered + 1);
            }
            server = site.serve();
            landed += u64::from(settle(&site, &mut server, acknowledged));
            acknowledged += 1;
        }
    }
    println!(
        "{kills} kills: {} before the commit, {landed} before its reply, {answered} after",
        kills - landed - answered
    );
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_grow_refuses_commits_and_loses_none() {
    for blocks in [400, 555, 1000] {
        let site = Site::new();
        // With the signal ignored, a write past the limit fails as it would on a full disk.
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" serve --root . --doc {DOC}");
        let mut server = Server::spawn(site.command("sh").args(["-c", &script, BINARY])).initialized();
        set_up(&mut server);
        let mut receipts = (0..1000).map(|done| (done, server.attempt("execute_transaction", commit(done + 1))));
        let (acknowledged, refusal) = receipts.find(|(_, receipt)| receipt["committed"] == false).unwrap();
        assert_eq!(refusal["error"]["kind"], "transaction_commit_failed", "{refusal}");
        assert_eq!((&refusal["error"]["retryable"], &refusal["rollback"]["verified"]), (&json!(true), &json!(true)));
        assert_eq!(commits_shown(&mut server), acknowledged);
        assert_eq!(server.query("verify", json!({}))["matches"], true);
        server.kill();
        assert!(!settle(&site, &mut site.serve(), acknowledged));
    }
}
