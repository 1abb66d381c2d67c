//! `semloop view`, beside a server that writes the document.

use std::{
    io::{BufRead, BufReader, Write},
    net::SocketAddr,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{
    install,
    support::{BINARY, DOC, Site, cube, items, mentions, shift, step, text, trial},
    trials,
    wire::{Connection, Response},
};

const MARKUP: &str = r#"<img src=x onerror=alert(1)></span><script>alert("&amp;")</script>"#;

pub fn trials() -> Vec<Trial> {
    trials![
        the_viewer_needs_its_own_token_and_host_and_only_reads,
        the_viewer_says_why_it_cannot_start,
        the_viewer_reviews_entries_and_outlives_a_shrink,
    ]
}

pub fn browser_trials(chromium: Option<PathBuf>) -> Vec<Trial> {
    let [one, two] = [(); 2].map(|()| chromium.clone().unwrap_or_default());
    vec![
        trial("chromium_sees_a_commit_arrive_and_opens_its_diff", move || follow(&one)),
        trial("chromium_reaches_both_ends_of_a_large_document", move || crowd(&two)),
    ]
}

struct Viewer {
    process: Child,
    url: String,
    address: SocketAddr,
    bearer: String,
}

impl Viewer {
    /// Takes the address from what it prints, so that no test talks to anything but its own viewer.
    fn start(site: &Site) -> Self {
        let mut command = site.command(BINARY);
        let mut process = command.args(["view", DOC]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (address, token) = url.strip_prefix("http://").and_then(|rest| rest.split_once("/#token=")).unwrap();
        Self { process, address: address.parse().unwrap(), bearer: format!("Bearer {token}"), url }
    }

    /// With the right host and token, unless `changes` has others. An empty value leaves a header out.
    fn ask(&self, request: &str, changes: &[(&'static str, &str)]) -> Response {
        let mut headers = vec![("Host", self.address.to_string()), ("Authorization", self.bearer.clone())];
        headers.retain(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
        headers.extend(changes.iter().filter(|(_, value)| !value.is_empty()).map(|(name, it)| (*name, it.to_string())));
        let mut connection = Connection::to(self.address);
        connection.send(request, &headers, 0, "");
        connection.response()
    }

    fn get(&self, call: &str) -> Value {
        self.ask(&format!("GET /api/{call}"), &[]).json()
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn the_viewer_needs_its_own_token_and_host_and_only_reads() {
    let site = Site::new();
    site.serve().commit(&[cube("secret", 0.0)]);
    let (viewer, other) = (Viewer::start(&site), Viewer::start(&site));
    assert!(viewer.address.ip().is_loopback());
    let calls = ["head", "entries?first=0&count=9", "review?seq=2", "scene?revision=1", "entity?revision=1&id=1"];
    for call in calls.into_iter().chain(["meshes?revision=1&shapes=0"]) {
        for (header, value, status) in [
            ("Authorization", "", 401),
            ("Authorization", &other.bearer, 401),
            ("Host", "cad.example", 403),
            ("Origin", "https://cad.example", 403),
        ] {
            let response = viewer.ask(&format!("GET /api/{call}"), &[(header, value)]);
            assert!(response.status == status && !response.body.contains("secret"), "{call}: {response:?}");
        }
        assert_eq!(viewer.ask(&format!("POST /api/{call}"), &[]).status, 405);
    }
    let page = viewer.ask("GET /", &[("Authorization", "")]);
    mentions(&page.headers["content-security-policy"], &["default-src 'none'", "script-src 'self';", "trusted-types"]);
    assert!(page.status == 200 && !page.body.contains(DOC));
    assert_eq!(viewer.ask("GET /", &[("Host", "cad.example")]).status, 403);
    for (path, status) in [
        (DOC, 404),
        ("api/other", 404),
        ("api/review", 400),
        ("api/review?seq=two", 400),
        ("api/review?seq=99", 404),
        ("api/scene?revision=99", 404),
        ("api/meshes?revision=1&shapes=7", 404),
    ] {
        assert_eq!(viewer.ask(&format!("GET /{path}"), &[]).status, status, "{path}");
    }
    assert_eq!(viewer.get("head")["entries"], 2);
}

fn the_viewer_says_why_it_cannot_start() {
    let site = Site::new();
    mentions(site.cli(&["view", DOC]).exits(1), &["there is no document"]);
    assert!(!site.path(DOC).exists());
    site.serve().commit(&[cube("a", 0.0)]);
    let first = Viewer::start(&site);
    mentions(site.cli(&["view", DOC, "--port", &first.address.port().to_string()]).exits(1), &["another --port"]);
}

fn the_viewer_reviews_entries_and_outlives_a_shrink() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    let viewer = Viewer::start(&site);
    server.refused("already_exists", &[cube("a", 0.0)]);
    server.commit(&[step("set_camera", json!({"eye": [9, 9, 9], "target": [0, 0, 0]}))]);
    (0..5).for_each(|_| drop(server.commit(&[shift("a", [1.0, 0.0, 0.0])])));
    let seqs = |call: &str| items(&viewer.get(call)).iter().map(|entry| entry["seq"].clone()).collect::<Value>();
    assert_eq!(seqs("entries?first=2&count=3"), json!([3, 4, 5]));
    assert_eq!(
        [2, 3, 4, 5].map(|seq| viewer.get(&format!("review?seq={seq}"))["from"].as_u64()),
        [Some(0), None, None, Some(1)]
    );
    assert_eq!(viewer.get("review?seq=5")["checks"]["items"][0]["action"], "move_entity");
    server.stop();
    site.cli(&["shrink", DOC, "--keep", "1"]).exits(0);
    let all = seqs("entries?first=0&count=99");
    assert_eq!(viewer.get("head")["entries"], items(&all).len());
    assert_eq!(viewer.get("review?seq=9")["changes"]["total"], 1);
    mentions(text(&viewer.get("review?seq=8")["lost"]), &["shrunk"]);
    site.assert_sound(DOC);
}

/// Runs a story of `browser.js`, and does what it asks for.
fn browse(chromium: &Path, story: &str, address: &str, mut oblige: impl FnMut(&str)) {
    let job = json!({"executablePath": chromium, "address": address, "story": story, "name": MARKUP});
    let mut command = Command::new("node");
    command.arg(install::node_folder().join("browser.js")).arg(job.to_string());
    let mut node = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for request in BufReader::new(node.stdout.take().unwrap()).lines() {
        oblige(&request.unwrap());
        writeln!(node.stdin.as_mut().unwrap()).unwrap();
    }
    assert!(node.wait().unwrap().success());
}

fn follow(chromium: &Path) {
    let site = Site::new();
    let mut server = site.start(DOC, &[]);
    server.initialize("2025-06-18", MARKUP);
    let mut viewer = Some(Viewer::start(&site));
    let address = viewer.as_ref().unwrap().url.clone();
    let moved = |volume: u32| {
        let mut moved = shift(MARKUP, [2.0, 0.0, 0.0]);
        moved["expect"] = json!({"volume": volume});
        [moved]
    };
    let square = |x: f64, z: f64, side: f64| {
        let points = [[x, -5.0, z], [x + side, -5.0, z], [x + side, -5.0, z + side], [x, -5.0, z + side]];
        step("create_face", json!({"points": points}))
    };
    browse(chromium, "follow", &address, |request| match request {
        "create" => drop(server.commit(&[cube(MARKUP, 0.0)])),
        "move" => drop(server.commit(&moved(1000))),
        "refuse" => drop(server.refused("validation_failed", &moved(999))),
        "draw" => drop(server.commit(&[square(3.0, 1.0, 1.0), square(5.0, 3.0, 4.0)])),
        "stop" => viewer = None,
        other => panic!("{other}"),
    });
    assert!(viewer.is_none(), "the story ended early");
}

fn crowd(chromium: &Path) {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0), step("linear_array", json!({"target": 1, "count": 19_999, "vector": [20, 0, 0]}))]);
    (1..=250).for_each(|id| drop(server.commit(&[shift(id, [0.0, 0.0, 5.0])])));
    browse(chromium, "crowd", &Viewer::start(&site).url, |request| panic!("{request}"));
}
