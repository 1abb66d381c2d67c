//! The build123d provider, through the real binary.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{bridges::wait_until, finish, support::*, trial, trials};

/// The three figures of a last line such as `3 passed, 0 failed, 1 skipped`.
pub fn counts(report: &str) -> Vec<usize> {
    report.lines().last().unwrap().split(' ').filter_map(|word| word.parse().ok()).collect()
}

fn build123d_conforms() {
    let report = finish(&mut Site::new().with_host(&["conform", "--provider", "build123d"]));
    report.exits(0);
    let counts = counts(&report.stdout);
    assert!(counts[0] >= 150 && counts[1] == 0, "{counts:?}");
}

fn the_cdt_tools_work_on_it() {
    let site = Site::new();
    let mut command = site.with_host(&["serve", "--root", ".", "--doc", DOC, "--provider", "build123d"]);
    let mut client = crate::cdt::Cdt::new(Server::spawn(command.args(crate::cdt::FLAGS)));
    assert_eq!(client.ask("system_status")["runtime"]["semloop_provider"], "build123d");
    crate::cdt::core_flow(&mut client);
}

fn a_draft_of_the_housing_is_replayed_to_exact_step() {
    let site = Site::new();
    site.cli(&["run", checkout().join("examples/housing.json").to_str().unwrap(), "--doc", "draft.semloop"]).exits(0);
    let replay = ["replay", "draft.semloop", "--provider", "build123d", "--out", DOC];
    mentions(finish(&mut site.with_host(&replay)).exits(0), &["all 2 entities agree"]);
    let mut server = site.serve_exact();
    let written = server.result("model_export", json!({"file": "housing.step", "targets": ["housing"]}));
    close(&written["volume"], 24_053.046_806, 0.0);
    let taller = server.commit(&[step("set_parameter", json!({"name": "height", "value": 30}))]);
    close(&taller["entity_states"][0]["volume"], housing_volume(30.0), 0.0);
}

fn doctor_tries_the_host() {
    mentions(finish(&mut Site::new().with_host(&["doctor"])).exits(0), &["build123d: works", "step"]);
}

/// The processes that a server has started.
fn workers(server: &Server) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", server.pid())).unwrap();
    let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.unwrap().path().join("children")).ok());
    lists.flat_map(|list| list.split_whitespace().map(str::to_owned).collect::<Vec<_>>()).collect()
}

/// A step that keeps OpenCASCADE busy for minutes.
fn endless() -> Value {
    let grid = json!({"origin": [0.05, 0.05, 10], "steps": [[0.099, 0, 0], [0, 0.099, 0]], "counts": [100, 100]});
    step("hole", json!({"target": "a", "at": {"grid": grid}, "diameter": 0.05}))
}

fn start_endless(server: &mut Server) -> (u64, String) {
    let call = server.send_call(
        "execute_transaction",
        json!({"steps": [shift("b", [0.0, 50.0, 0.0]), endless()], "timeout_s": 3000}),
    );
    wait_until(|| server.result("system_status", json!({}))["running"]["seconds"].as_f64() > Some(1.0));
    let [worker] = &workers(server)[..] else { panic!("not one worker") };
    (call, worker.clone())
}

fn assert_three_cubes(server: &mut Server, context: &Value) {
    assert_eq!(server.query("verify", json!({}))["matches"], true);
    assert_eq!(&server.context(), context);
    let hole = step("hole", json!({"target": "b", "at": [[25, 5, 10]], "diameter": 2}));
    let drilled = &server.commit(&[hole])["entity_states"][0];
    close(&drilled["volume"], 1000.0 - 10.0 * std::f64::consts::PI, 0.0);
    close_point(&drilled["bounds"]["min"], [20.0, 0.0, 0.0]);
}

fn a_killed_worker_is_replaced_and_loses_nothing() {
    let site = Site::new();
    let mut server = site.serve_exact();
    let context = server.commit(&[cube("a", 0.0), cube("b", 20.0), cube("c", 40.0)])["context"].take();
    let (call, worker) = start_endless(&mut server);
    assert!(std::process::Command::new("sh").args(["-c", "kill -9 $0", &worker]).status().unwrap().success());
    let receipt = server.receipt(call);
    assert_eq!(receipt["error"]["kind"], "provider_unavailable");
    assert_eq!(receipt["rollback"], json!({"attempted": true, "verified": true, "rebuilt": true}));
    assert_three_cubes(&mut server, &context);
}

fn a_worker_that_overruns_is_replaced_and_loses_nothing() {
    let site = Site::new();
    let mut server = site.serve_exact();
    let context = server.commit(&[cube("a", 0.0), cube("b", 20.0), cube("c", 40.0)])["context"].take();
    let late = json!({"steps": [shift("b", [0.0, 50.0, 0.0]), endless()], "timeout_s": 3, "operation_id": "late"});
    server.fails("timeout", "execute_transaction", late);
    assert_three_cubes(&mut server, &context);
    assert_eq!(server.result("reconcile_operation", json!({"operation_id": "late"}))["status"], "rolled_back");
}

fn a_busy_worker_dies_with_its_server() {
    let site = Site::new();
    let mut server = site.serve_exact();
    let context = server.commit(&[cube("a", 0.0), cube("b", 20.0), cube("c", 40.0)])["context"].take();
    let (_, worker) = start_endless(&mut server);
    server.kill();
    wait_until(|| std::fs::read_to_string(format!("/proc/{worker}/stat")).map_or(true, |stat| stat.contains(") Z")));
    assert_three_cubes(&mut site.serve_exact(), &context);
}

/// Imports a file, and takes it through each exact format.
fn round_trip(file: &std::path::Path, volume: f64, allowance: f64) -> Value {
    let site = Site::new();
    site.write("part.STP", std::fs::read(file).unwrap());
    let mut server = site.serve_exact();
    let import = |file: &str| json!({"steps": [step("import_file", json!({"file": file}))], "timeout_s": 280});
    let first = server.call("execute_transaction", import("part.STP"));
    for format in ["step", "iges", "brep"] {
        let file = format!("again.{format}");
        close(&server.result("model_export", json!({"file": file, "targets": [1]}))["volume"], volume, allowance);
        for receipt in [&first, &server.call("execute_transaction", import(&file))] {
            let [state] = items(&receipt["entity_states"]) else { panic!("not one entity: {receipt}") };
            close(&state["volume"], volume, allowance);
            assert_eq!(state["solids"], 1);
        }
    }
    first
}

fn outside_files() -> Vec<Trial> {
    // For the last file this is the volume that its author recorded in it.
    let files: [(&str, f64, f64, &[&str]); 8] = [
        ("plates/gt.step", 45_486.726, 5e-4, &[]),
        ("plates/broken_1_wrong_spacing.step", 45_486.726, 5e-4, &[]),
        ("plates/broken_2_missing_hole.step", 46_115.044, 5e-4, &[]),
        ("plates/l_bracket.step", 3500.0, 0.0, &[]),
        ("meshes/featuretype.STEP", 190_447.659, 5e-4, &[]),
        ("nist/nist_ctc_01_asme1_ap203.stp", 14_642_823.5, 0.05, &["stray curves"]),
        ("nist/nist_ctc_05_asme1_ap242.stp", 12_694_917.7, 0.05, &["stray curves"]),
        ("nist/nist_ctc_05_asme1_ap203.stp", 12_694_914.7, 0.05, &["1 stray faces", "the file records 1269491"]),
    ];
    let case = |(file, volume, allowance, notes): (&'static str, _, _, &'static [&str])| {
        trial(file, move || {
            mentions(round_trip(&outside_data().join(file), volume, allowance)["notes"].to_string(), notes)
        })
    };
    let others = trials![
        a_part_that_is_not_what_its_file_records_is_refused,
        plates_that_differ_only_in_where_the_holes_are_differ
    ];
    files.into_iter().map(case).chain(others).map(|trial| trial.with_ignored_flag(!outside_data().is_dir())).collect()
}

fn a_part_that_is_not_what_its_file_records_is_refused() {
    let site = Site::new();
    let original = std::fs::read_to_string(outside_data().join("nist/nist_ctc_05_asme1_ap203.stp")).unwrap();
    site.write("part.step", original.replace("7.746912251592E2", "7.646912251592E2"));
    let mut server = site.serve_exact();
    let refusal = server.refused("invalid_geometry", &[step("import_file", json!({"file": "part.step"}))]);
    mentions(refusal, &["measures 1269492", "records 1253104", "accept_mismatch"]);
    let accepted = server.commit(&[step("import_file", json!({"file": "part.step", "accept_mismatch": true}))]);
    mentions(accepted["notes"].to_string(), &["records 1253104"]);
}

fn plates_that_differ_only_in_where_the_holes_are_differ() {
    let site = Site::new();
    let mut server = site.serve_exact();
    let [right, again, wrong] = ["gt", "gt", "broken_1_wrong_spacing"].map(|name| {
        site.write("plate.step", std::fs::read(outside_data().join(format!("plates/{name}.step"))).unwrap());
        let trial =
            json!({"steps": [step("import_file", json!({"file": "plate.step", "name": "plate"}))], "dry_run": true});
        server.call("execute_transaction", trial)["entity_states"][0]["semantic_fingerprint"].take()
    });
    assert!(right == again && right != wrong);
}

fn exact_files_as_people_save_them_read_alike_and_cut_ones_are_refused() {
    let site = Site::new();
    let mut server = site.serve_exact();
    server.commit(&[block("Träger", [10.0, 20.0, 30.0], [0.0; 3])]);
    for format in ["step", "iges", "brep"] {
        server.call("model_export", json!({"file": format!("clean.{format}"), "targets": [1]}));
        let clean = String::from_utf8(site.read(&format!("clean.{format}"))).unwrap().replace("\r\n", "\n");
        let file = format!("Gehäuse.{}", format.to_uppercase());
        let import = [step("import_file", json!({"file": file}))];
        for saved in [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), format!("{clean}\n\n")] {
            site.write(&file, saved);
            close(&server.commit(&import)["entity_states"][0]["volume"], 6000.0, 0.0);
        }
        for damaged in [&clean.as_bytes()[..clean.len() * 2 / 3], b"", b"solid not this format"] {
            site.write(&file, damaged);
            mentions(server.refused("invalid_argument", &import), &["not a whole"]);
        }
    }
}

pub fn trials() -> Vec<Trial> {
    let processes = trials![a_killed_worker_is_replaced_and_loses_nothing, a_busy_worker_dies_with_its_server];
    let anywhere = trials![
        build123d_conforms,
        a_draft_of_the_housing_is_replayed_to_exact_step,
        doctor_tries_the_host,
        the_cdt_tools_work_on_it,
        a_worker_that_overruns_is_replaced_and_loses_nothing,
        exact_files_as_people_save_them_read_alike_and_cut_ones_are_refused,
    ];
    let processes = processes.into_iter().map(|trial| trial.with_ignored_flag(!cfg!(target_os = "linux")));
    anywhere.into_iter().chain(processes).chain(outside_files()).collect()
}

fn without_the_host_a_server_starts_and_says_how_to_get_it() {
    let site = Site::new();
    let mut server = site.start(DOC, &["--provider", "build123d"]).initialized();
    assert_eq!(server.info()["provider"], "build123d");
    let advice = server.fails("provider_unavailable", "execute_transaction", json!({"steps": [cube("a", 0.0)]}));
    mentions(advice, &["semloop host install build123d"]);
    mentions(site.cli(&["doctor"]).exits(0), &["builtin: works", "semloop host install build123d"]);
    site.cli(&["doctor", "--provider", "build123d"]).exits(1);
}

fn an_audit_needs_no_host() {
    let site = Site::new();
    let baseline =
        |name: &str| checkout().join(format!("schemas/capabilities-{name}.json")).to_str().unwrap().to_owned();
    for name in ["builtin", "build123d"] {
        mentions(
            site.cli(&["audit", "--provider", name, "--baseline", &baseline(name)]).exits(0),
            &["Nothing changed"],
        );
    }
    site.cli(&["audit", "--provider", "build123d", "--write", "exact.json"]).exits(0);
    let weaker = site.cli(&["audit", "--baseline", "exact.json"]).exits(1);
    mentions(weaker, &["WEAKER  the provider: exact was true", "`step` is no longer among its formats"]);
}

fn a_failed_install_does_not_count_and_can_be_removed() {
    let site = Site::new();
    let failed =
        finish(site.command(BINARY).env("SEMLOOP_PYTHON", "no-such-python").args(["host", "install", "build123d"]));
    mentions(failed.exits(1), &["Python 3.11"]);
    mentions(site.cli(&["doctor", "--provider", "build123d"]).exits(1), &["is not installed"]);
    site.cli(&["host", "uninstall", "build123d"]).exits(0);
    assert!(!site.outside.join("home/hosts/build123d").exists());
}

pub fn trials_without_the_host() -> Vec<Trial> {
    trials![
        without_the_host_a_server_starts_and_says_how_to_get_it,
        an_audit_needs_no_host,
        a_failed_install_does_not_count_and_can_be_removed,
    ]
}
