//! The wire, against a bridge that misbehaves.

use std::{
    ffi::OsString,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Command as Program},
    time::Duration,
};

use libtest_mimic::Trial;
use semloop_contracts::{ErrorKind, Receipt};
use semloop_engine::{Caller, Command, Engine, Root, Settings, calls::Query};
use semloop_remote::{Endpoint, Patience, Remote};
use serde_json::{Value, json};

use crate::{support::*, trial, trials};

pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

fn arguments(site: &Site) -> Vec<OsString> {
    vec![checkout().join("cli/tests/hosts/test_bridge.py").into(), checkout().into(), site.root.clone().into()]
}

pub fn command_line(site: &Site) -> String {
    let words = arguments(site);
    shlex::try_join([PYTHON].into_iter().chain(words.iter().map(|word| word.to_str().unwrap()))).unwrap()
}

fn execute(engine: &Engine, steps: &[Value]) -> Receipt {
    engine.execute(Command::Transaction, json!({"steps": steps, "timeout_s": 5}), &Caller::named("test"))
}

/// Whatever a bridge does at whatever call, the outcome is clear and the next request finds the committed state.
fn survives(method: &str, fault: &str, wanted: Option<(ErrorKind, &str)>) {
    let site = Site::new();
    let patience = Patience { quick: Duration::from_secs(if fault == "hang" { 3 } else { 60 }), ..Patience::default() };
    let remote = Remote::discover(Endpoint::Command(PYTHON.into(), arguments(&site)), patience).unwrap();
    let engine =
        Engine::open(&site.path(DOC), Box::new(remote), Settings::new(Root::confined(&site.root).unwrap())).unwrap();
    assert!(execute(&engine, &[cube("first", 0.0)]).committed);

    site.write("fault", format!("{method} {fault}"));
    let mut steps = vec![block("second", [1.0, 2.0, 3.0], [20.0, 0.0, 0.0]), shift("first", [0.0, 5.0, 0.0])];
    steps.extend((method == "abort").then(|| shift("nothing", [1.0; 3])));
    let receipt = execute(&engine, &steps);
    assert!(!site.path("fault").exists(), "the fault never happened");
    assert_eq!(receipt.error.as_ref().map(|error| error.kind), wanted.map(|(kind, _)| kind), "{:?}", receipt.error);
    if let (Some(error), Some((_, phrase))) = (&receipt.error, wanted) {
        mentions(&error.message, &[phrase]);
    }

    let verify: Query = serde_json::from_value(json!({"name": "verify"})).unwrap();
    assert_eq!(engine.call(Ok(verify), &Caller::default()).reply.result["matches"], true);
    let after = execute(&engine, &[shift("first", [1.0, 0.0, 0.0])]);
    let (count, y) = if receipt.committed { (2, 5.0) } else { (1, 0.0) };
    assert_eq!(after.model.after.map(|model| model.active_entity_count), Some(count), "{:?}", after.error);
    assert_eq!(after.entity_states[0].bounds.unwrap().min, [1.0, y, 0.0]);
}

fn misbehaviours() -> Vec<Trial> {
    use ErrorKind::*;
    let everywhere = [
        ("stray", "Recompute finished"),
        ("malformed", "no valid reply"),
        ("not_text", "no valid reply"),
        ("wrong_id", "answered request"),
        ("die", "out of memory"),
    ];
    let mut cases = vec![
        ("apply", "oversized", Some((ProviderUnavailable, "over 1048576 bytes"))),
        ("apply", "false_kind", Some((GeometryExecutionFailed, "made up"))),
        ("changes", "no_result", Some((ProviderUnavailable, "without a result"))),
        ("changes", "wrong_type", Some((ProviderUnavailable, "no valid reply"))),
        ("changes", "negative_volume", Some((SemanticStateInvalid, "impossible figures"))),
        ("shape", "bad_index", Some((ProviderUnavailable, "do not fit together"))),
        ("begin", "hang", Some((ProviderUnavailable, "did not answer in 3 s"))),
        ("apply", "hang", Some((Timeout, "never commit"))),
        ("shape", "hang", Some((Timeout, "never commit"))),
        ("commit", "hang", None),
        ("abort", "hang", Some((ObjectNotFound, "nothing"))),
    ];
    for (fault, phrase) in everywhere {
        cases.extend(
            ["begin", "apply", "changes", "shape"].map(|method| (method, fault, Some((ProviderUnavailable, phrase)))),
        );
        // By then the document has the commit, or the step has failed for a reason of its own.
        cases.extend([("commit", fault, None), ("abort", fault, Some((ObjectNotFound, "nothing")))]);
    }
    let case =
        |(method, fault, wanted)| trial(format!("bridge_{fault}_at_{method}"), move || survives(method, fault, wanted));
    cases.into_iter().map(case).collect()
}

fn a_bridge_that_cannot_be_trusted_is_turned_away() {
    let site = Site::new();
    for (fault, phrase) in
        [("other_protocol", "speaks protocol 99"), ("loose_tolerance", "tolerance"), ("die", "out of memory")]
    {
        site.write("fault", format!("hello {fault}"));
        mentions(site.cli(&["doctor", "--provider-command", &command_line(&site)]).exits(1), &[phrase]);
    }
    mentions(site.cli(&["doctor", "--provider-command", "no-such-program-here"]).exits(1), &["cannot be started"]);
    mentions(site.cli(&["doctor", "--provider-command", &command_line(&site)]).exits(0), &["boxes: works"]);
}

fn a_document_never_starts_its_bridge_by_itself() {
    let site = Site::new();
    site.write("plan.json", json!({"steps": [cube("a", 0.0)]}).to_string());
    site.cli(&["run", "plan.json", "--doc", DOC, "--provider-command", &command_line(&site)]).exits(0);
    mentions(site.cli(&["run", "plan.json", "--doc", DOC]).exits(1), &["`boxes`", "--provider-command"]);
    mentions(site.cli(&["run", "plan.json", "--doc", DOC, "--provider", "builtin"]).exits(1), &["belongs to"]);
}

fn the_example_bridge_conforms_and_is_audited_as_weaker() {
    let site = Site::new();
    let report = site.cli(&["conform", "--provider-command", &command_line(&site)]);
    report.exits(0);
    let counts = crate::exact::counts(&report.stdout);
    assert!(counts[0] >= 40 && counts[1] == 0 && counts[2] > 0, "{counts:?}");
    let baseline = checkout().join("schemas/capabilities-builtin.json");
    let audit =
        site.cli(&["audit", "--provider-command", &command_line(&site), "--baseline", baseline.to_str().unwrap()]);
    mentions(audit.exits(1), &["WEAKER  action.hole is no longer offered"]);
}

pub struct LiveHost(Child);

impl LiveHost {
    pub fn start(site: &Site, verdict_timeout_s: &str) -> Self {
        let _ = std::fs::remove_file(site.path("address.json"));
        let host =
            Self(Program::new(PYTHON).args(arguments(site)).args(["listen", verdict_timeout_s]).spawn().unwrap());
        wait_until(|| site.path("address.json").exists());
        host
    }
}

impl Drop for LiveHost {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let met = (0..6000).any(|_| {
        condition() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(met, "it never happened");
}

fn a_person_s_edit_in_a_live_host_is_recorded_and_guarded() {
    let site = Site::new();
    let _host = LiveHost::start(&site, "60");
    let mut server = site.start(DOC, &["--provider-socket", "address.json"]).initialized();
    server.commit(&[cube("a", 0.0)]);
    site.write("person", "");
    wait_until(|| !site.path("person").exists());
    server.fails("stale_entity_state", "execute_transaction", json!({"steps": [shift("a", [1.0, 0.0, 0.0])]}));
    let seen = server.state("a");
    close_point(&seen["bounds"]["min"], [0.0, 70.0, 0.0]);
    let guarded = json!({"steps": [shift("a", [1.0, 0.0, 0.0])], "if_match": seen["semantic_fingerprint"]});
    close_point(&server.call("execute_transaction", guarded)["entity_states"][0]["bounds"]["min"], [1.0, 70.0, 0.0]);
    mentions(site.cli(&["log", DOC]).exits(0), &["outside_edit", "moved by [0, 70, 0]"]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&site.path("address.json").metadata().unwrap()) & 0o077, 0);
}

/// Sends one line to a listening bridge, and gives its answer; null if it hangs up.
fn exchange(stream: &TcpStream, method: &str, params: Value) -> Value {
    let _ = writeln!(&mut &*stream, "{}", json!({"id": 1, "method": method, "params": params}));
    let mut line = String::new();
    let _ = BufReader::new(stream).read_line(&mut line);
    serde_json::from_str(&line).unwrap_or_default()
}

fn address(site: &Site) -> (TcpStream, String) {
    let address: Value = serde_json::from_slice(&site.read("address.json")).unwrap();
    let stream = TcpStream::connect(("127.0.0.1", address["port"].as_u64().unwrap() as u16)).unwrap();
    (stream, text(&address["token"]).to_owned())
}

fn a_listening_bridge_serves_nobody_without_the_token() {
    let site = Site::new();
    let _host = LiveHost::start(&site, "60");
    let (stream, _) = address(&site);
    for (method, params) in [("scan", json!({})), ("hello", json!({"protocol": 1, "proof": "0"})), ("reset", json!({}))]
    {
        mentions(text(&exchange(&stream, method, params)["error"]["message"]), &["token"]);
    }
}

fn a_bridge_aborts_when_no_verdict_comes() {
    use sha2::{Digest, Sha256};
    let site = Site::new();
    let _host = LiveHost::start(&site, "1");
    let greeted = || {
        let (stream, token) = address(&site);
        let nonce = exchange(&stream, "challenge", json!({"nonce": "n"}))["result"]["nonce"].take();
        let proof = format!("{:x}", Sha256::digest(format!("engine:{}:{token}", text(&nonce))));
        assert_eq!(exchange(&stream, "hello", json!({"protocol": 1, "proof": proof}))["result"]["protocol"], 1);
        stream
    };
    let silent = greeted();
    let solid = json!({"box": {"origin": [0, 0, 0], "size": [1, 1, 1]}});
    let create = json!({"op": "create", "id": 1, "solid": solid, "placement": [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0], "properties": {}});
    exchange(&silent, "begin", json!({"label": "left open"}));
    exchange(&silent, "apply", json!({"operations": [create], "shapes": {}}));
    assert_eq!(items(&exchange(&silent, "scan", json!({}))["result"]).len(), 1);
    assert_eq!(exchange(&greeted(), "scan", json!({}))["result"], json!([]));
}

fn a_stranger_on_the_port_learns_nothing() {
    let (site, stranger, token) = (Site::new(), TcpListener::bind("127.0.0.1:0").unwrap(), "f".repeat(64));
    site.write("address.json", json!({"port": stranger.local_addr().unwrap().port(), "token": token}).to_string());
    let heard = std::thread::spawn(move || {
        let (stream, _) = stranger.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let guess = json!({"id": 1, "result": {"proof": "0", "nonce": "0"}});
        lines.inspect(|_| drop(writeln!(&mut &stream, "{guess}"))).collect::<Vec<_>>()
    });
    mentions(site.cli(&["doctor", "--provider-socket", "address.json"]).exits(1), &["does not know the token"]);
    let heard = heard.join().unwrap();
    assert!(heard.len() == 1 && heard[0].contains("challenge") && !heard[0].contains(&token), "{heard:?}");
}

pub fn trials() -> Vec<Trial> {
    let named = trials![
        a_bridge_that_cannot_be_trusted_is_turned_away,
        a_document_never_starts_its_bridge_by_itself,
        the_example_bridge_conforms_and_is_audited_as_weaker,
        a_person_s_edit_in_a_live_host_is_recorded_and_guarded,
        a_listening_bridge_serves_nobody_without_the_token,
        a_bridge_aborts_when_no_verdict_comes,
        a_stranger_on_the_port_learns_nothing,
    ];
    named.into_iter().chain(misbehaviours()).collect()
}
