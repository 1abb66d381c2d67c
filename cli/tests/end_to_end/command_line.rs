//! `semloop run` and `print-config`.

use std::f64::consts::PI;

use serde_json::{Value, json};

use crate::support::*;

fn example(name: &str) -> String {
    checkout().join("examples").join(name).to_str().unwrap().to_owned()
}

fn site_with_plan(steps: &[Value]) -> Site {
    let site = Site::new();
    site.write("plan.json", json!({"steps": steps}).to_string());
    site
}

#[test]
fn the_flange_has_its_closed_form() {
    let (site, plan) = (Site::new(), example("flange.json"));
    let added = PI * (50.0 * 50.0 * 10.0 + 25.0 * 25.0 * 50.0);
    let volume = added - PI * (20.0 * 20.0 * 60.0 + 6.0 * 4.5 * 4.5 * 10.0);
    let account = site.cli(&["run", &plan, "--export", "flange.3mf", "--export", "flange.png"]).exits(0);
    mentions(account, &["expect.volume", "checks passed", "Wrote flange.3mf", "Wrote flange.png"]);
    assert_eq!(site.files(), ["flange.3mf", "flange.png"]);

    let built = site.cli(&["run", &plan, "--json"]).json()["entity_states"][0].take();
    close(&built["volume"], volume, built["accuracy"]["volume"].as_f64().unwrap().min(volume * FACETING));
    let imported = site.serve().commit(&[step("import_file", json!({"file": "flange.3mf"}))]);
    close(&imported["entity_states"][0]["volume"], volume, volume * FACETING);
}

#[test]
fn the_bracket_follows_its_width() {
    let receipt = Site::new().cli(&["run", &example("bracket.json"), "--set", "width=90", "--json"]).json();
    let section = 5.0 * (90.0 + 40.0 - 5.0) - (1.0 - PI / 4.0) * (9.0 * 9.0 - 4.0 * 4.0);
    let (built, volume) = (&receipt["entity_states"][1], section * 30.0 - 2.0 * PI * 3.0 * 3.0 * 5.0);
    close(&built["volume"], volume, built["accuracy"]["volume"].as_f64().unwrap().min(volume * FACETING));
}

#[test]
fn the_wrong_edit_is_caught_and_rolled_back() {
    let (site, plan) = (Site::new(), example("wrong-edit.json"));
    mentions(site.cli(&["run", &plan, "--export", "plate.stl"]).exits(1), &["FAILED", "Rolled back, and verified"]);
    assert!(site.files().is_empty());
    let receipt = site.cli(&["run", &plan, "--json"]).json();
    assert_eq!((&receipt["committed"], &receipt["error"]["step"]), (&json!(false), &json!(2)));
    assert_eq!(receipt["model"]["after_rollback"], receipt["model"]["before"]);
}

#[test]
fn exit_statuses_tell_wrong_usage_from_refusal() {
    let site = site_with_plan(&[cube("a", 0.0)]);
    for wrong in [&[][..], &["run"], &["run", "plan.json", "--jsno"], &["print-config", "--client", "nobody"]] {
        site.cli(wrong).exits(2);
    }
    for command in [
        &["run", "absent"][..],
        &["log", "absent"],
        &["verify", "absent"],
        &["shrink", "absent"],
        &["diff", "absent", "0"],
    ] {
        mentions(site.cli(command).exits(1), &["absent", "Check the path"]);
    }
    assert_eq!(site.cli(&["run", "absent", "--json"]).json()["error"]["kind"], "model_not_found");
    assert_eq!(site.files(), ["plan.json"]);
}

#[test]
fn a_document_keeps_runs_but_not_dry_runs() {
    let site = site_with_plan(&[cube("a", 0.0)]);
    let dry = site.cli(&["run", "plan.json", "--doc", "part.semloop", "--dry-run", "--json", "--export", "a.stl"]);
    mentions(dry.exits(0), &["a.stl was not written"]);
    assert_eq!(site.files(), ["plan.json"]);
    let real = site.cli(&["run", "plan.json", "--doc", "part.semloop", "--json", "--export", "a.stl"]).json();
    assert_eq!((&dry.json()["committed"], &real["committed"]), (&json!(false), &json!(true)));
    assert_eq!(dry.json()["model"]["after"], real["model"]["after"]);
    assert_eq!(site.files(), ["a.stl", "part.semloop", "plan.json"]);

    site.write("plan.json", json!({"steps": [shift("a", [5.0, 0.0, 0.0])]}).to_string());
    site.cli(&["run", "plan.json", "--doc", "part.semloop", "--dry-run"]).exits(0);
    site.cli(&["run", "plan.json", "--doc", "part.semloop"]).exits(0);
    assert_eq!(site.cli(&["diff", "part.semloop", "1"]).exits(0), "\"a\" (id 1) moved by [5, 0, 0] mm\n");
}

#[test]
fn an_export_that_must_fail_stops_the_run_before_it_commits() {
    let site = site_with_plan(&[cube("a", 0.0)]);
    site.write("taken.stl", "mine");
    let run = |exports: &[&str]| site.cli(&[&["run", "plan.json", "--doc", DOC], exports].concat());
    mentions(run(&["--export", "taken.stl"]).exits(1), &["--overwrite"]);
    mentions(run(&["--export", "a.dwg"]).exits(1), &[".3mf"]);
    mentions(run(&["--export", "a.stl", "--export", "a.stl"]).exits(1), &["twice"]);
    assert!(!site.path(DOC).exists() && site.read("taken.stl") == b"mine");
    run(&["--export", "taken.stl", "--export", "../new/a.stl", "--overwrite"]).exits(0);
    assert_eq!([site.read("taken.stl").len(), site.read("../new/a.stl").len()], [84 + 12 * 50; 2]);
}

#[test]
fn a_plan_reads_the_same_however_it_was_saved() {
    let site = Site::new();
    let plan = format!("{:#}\n", json!({"$schema": "plan.schema.json", "steps": [cube("équerre 𝔸", 0.0)]}));
    let marked = format!("\u{feff}{plan}");
    let forms = [
        plan.replace('\n', "\r\n").into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
    ];
    for bytes in forms {
        site.write("Pièce 1.JSON", bytes);
        let run = site.cli(&["run", "Pièce 1.JSON", "--json", "--export", "Pièce 1.STL", "--overwrite"]);
        mentions(run.exits(0), &["12 triangles, closed, volume 1000"]);
        assert_eq!(run.json()["entity_states"][0]["name"], "équerre 𝔸");
    }
}

#[test]
fn a_plan_that_cannot_be_trusted_is_refused_with_the_cause() {
    let site = Site::new();
    let cases: [(&[u8], &[&str]); 5] = [
        (b"{\"unit\": \"mm\",\n\"unit\": \"in\", \"steps\": []}", &["\"unit\" is given twice", "line 2"]),
        (b"{\n\"steps\": \"\xe9querre\"}", &["line 2", "UTF-8"]),
        (b"{\"steps\": [],}", &["trailing comma"]),
        (b"", &["not valid JSON"]),
        (b"[]", &["steps"]),
    ];
    for (bytes, cause) in cases {
        site.write("plan.json", bytes);
        mentions(site.cli(&["run", "plan.json"]).exits(1), cause);
    }
}

#[test]
fn each_clients_settings_start_a_server_on_a_document_of_its_own() {
    let site = Site::new();
    for client in ["generic", "claude-desktop", "claude-code", "cursor", "vscode", "gemini", "codex"] {
        let printed = site.cli(&["print-config", "--client", client]);
        let settings = match client {
            "vscode" => printed.json()["servers"]["semloop"].take(),
            "codex" => (printed.stdout.strip_prefix("[mcp_servers.semloop]\n").unwrap().lines())
                .map(|line| line.split_once(" = ").unwrap())
                .map(|(key, value)| (key, serde_json::from_str::<Value>(value).unwrap()))
                .collect(),
            _ => printed.json()["mcpServers"]["semloop"].take(),
        };
        let mut command = site.command(text(&settings["command"]));
        let mut server = Server::spawn(command.args(items(&settings["args"]).iter().map(text))).initialized();
        assert_eq!(server.commit(&[cube("a", 0.0)])["affected"]["created"], json!([1]));
        assert!(site.outside.join(format!("home/models/{client}.semloop")).exists());
    }
}

#[test]
fn printed_settings_allow_scripts_only_when_asked() {
    let site = Site::new();
    for flag in [None, Some("--allow-scripts"), Some("--allow-scripts=unconfined")] {
        let settings = finish(site.command(BINARY).arg("print-config").args(flag)).json();
        let arguments: Vec<_> = items(&settings["mcpServers"]["semloop"]["args"]).iter().map(text).collect();
        assert_eq!(arguments.iter().copied().find(|argument| argument.starts_with("--allow-scripts")), flag);
        let mut server = Server::spawn(site.command(BINARY).args(arguments)).initialized();
        assert_eq!(server.result("help", json!({"topic": "run_script"}))["available"], flag.is_some());
    }
}
