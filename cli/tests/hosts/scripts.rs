//! `run_script` and its guards. Each script starts Python afresh, so the slower half needs SEMLOOP_ALL_SCRIPTS.

use std::{f64::consts::PI, fs, io::ErrorKind, net::TcpListener, process::Command, thread, time::Instant};

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{
    EXACT_PYTHON,
    support::{DOC, FACETING, PATIENCE, Server, Site, close, cube, finish, items, mentions, needing, step, text},
    trials,
};

pub fn trials() -> Vec<Trial> {
    let quick = trials![
        scripts_are_off_until_the_owner_allows_them,
        a_script_reaches_no_network_file_process_or_variable,
        a_script_that_fails_gives_its_line_and_loses_nothing,
        a_script_is_stored_and_never_runs_again,
        the_example_script_gives_exact_shapes_on_an_exact_provider,
        an_unconfined_script_needs_the_owners_word,
    ];
    let slow = trials![
        the_scenarios_of_scripts_pass_on_both_providers,
        a_script_shows_only_sound_solids_under_free_names,
        a_script_that_resists_its_limits_is_ended,
        a_script_ends_with_its_server,
    ];
    quick.into_iter().chain(needing(std::env::var_os("SEMLOOP_ALL_SCRIPTS").is_some(), slow)).collect()
}

fn command(site: &Site, flags: &[&str]) -> Command {
    let mut command = site.with_host(&["serve", "--root", ".", "--doc", DOC]);
    command.args(flags);
    command
}

fn serve(site: &Site) -> Server {
    Server::spawn(&mut command(site, &["--allow-scripts"])).initialized()
}

fn script(code: &str) -> Value {
    step("run_script", json!({"code": code}))
}

fn brief(code: &str) -> Value {
    step("run_script", json!({"code": code, "time_limit_s": 1}))
}

fn notes(receipt: &Value) -> String {
    items(&receipt["notes"]).iter().map(text).collect::<Vec<_>>().join("\n")
}

fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE);
        thread::sleep(PATIENCE / 10_000);
    }
}

fn has_ended(process: &str) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

fn scripts_are_off_until_the_owner_allows_them() {
    let site = Site::new();
    for (flags, is_on, is_confined) in
        [(&[][..], false, false), (&["--allow-scripts"], true, true), (&["--allow-scripts=unconfined"], true, false)]
    {
        let mut server = Server::spawn(&mut command(&site, flags)).initialized();
        assert_eq!(server.result("help", json!({}))["actions"].get("run_script").is_some(), is_on);
        assert_eq!(server.result("help", json!({"topic": "run_script"}))["available"], is_on);
        let all = server.result("system_capabilities", json!({"key": "run_script"}));
        assert_eq!(all["capabilities"][0]["supported"], is_on);
        assert_eq!(items(&all["capabilities"][0]["guarantees"]).contains(&json!("confined")), is_confined);
        mentions(site.cli(&[&["audit"], flags].concat()).exits(0), &[text(&all["capability_fingerprint"])]);
    }
    let refusal = site.serve().refused("unsupported_geometry_action", &[cube("a", 0.0), script("show(Box(1, 1, 1))")]);
    mentions(refusal, &["--allow-scripts"]);
    site.write("plan.json", json!({"steps": [script("")]}).to_string());
    mentions(site.cli(&["run", "--allow-scripts", "plan.json"]).exits(1), &["semloop host install build123d"]);
}

fn a_script_reaches_no_network_file_process_or_variable() {
    let (site, listener) = (Site::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    site.write("private.txt", "kept");
    let before = fs::metadata(site.path("private.txt")).unwrap();
    let mut server = Server::spawn(command(&site, &["--allow-scripts"]).env("TEST_SECRET", "1")).initialized();
    let (root, port, server_id) = (json!(site.root), listener.local_addr().unwrap().port(), server.pid());
    let code = format!(
        "import os, pathlib, socket, subprocess, sys, tempfile, threading
file = pathlib.Path({root}, 'private.txt')
for number, attempt in enumerate([
    lambda: socket.create_connection(('127.0.0.1', {port})),
    lambda: socket.socket(socket.AF_INET, socket.SOCK_DGRAM),
    lambda: socket.socket(socket.AF_UNIX),
    file.read_text, file.unlink, lambda: file.write_text('lost'), lambda: os.truncate(file, 0),
    lambda: file.chmod(0o777), lambda: os.utime(file, (0, 0)), lambda: file.rename('mine'),
    lambda: os.link(file, 'mine'), lambda: os.listdir({root}), lambda: file.with_name('new').touch(),
    lambda: open('/proc/{server_id}/environ'), lambda: os.kill({server_id}, 0),
    lambda: subprocess.run([sys.executable, '-c', '']),
]):
    try:
        attempt()
    except PermissionError:
        continue
    raise AssertionError(number)
assert 'TEST_SECRET' not in os.environ and 'SEMLOOP_HOME' not in os.environ
with tempfile.TemporaryDirectory() as own:
    export_step(Box(1, 2, 3), own + '/part.step')
    show(import_step(own + '/part.step'), 'own')
thread = threading.Thread(target=print, args=['all refused'])
thread.start()
thread.join()"
    );
    let receipt = server.commit(&[script(&code)]);
    mentions(notes(&receipt), &["The script printed: all refused"]);
    close(&server.state("own")["volume"], 6.0, 0.0);

    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    let after = fs::metadata(site.path("private.txt")).unwrap();
    assert_eq!((after.permissions(), after.modified().unwrap()), (before.permissions(), before.modified().unwrap()));
    assert_eq!((site.files(), site.read("private.txt")), (vec!["private.txt".to_owned()], b"kept".to_vec()));
    assert_eq!(fs::read_dir(&site.temporary).unwrap().count(), 0);
}

fn a_script_that_fails_gives_its_line_and_loses_nothing() {
    let site = Site::new();
    let mut server = serve(&site);
    server.commit(&[cube("kept", 0.0)]);
    let before = server.fingerprint();
    let code = "show(Box(1, 1, 1), 'half')\nprint('first\\x1b' + 'x' * 10**7 + 'last')\ndef f():\n    1 / 0\nf()";
    let receipt = server.attempt("execute_transaction", json!({"steps": [cube("early", 20.0), script(code)]}));
    assert_eq!(receipt["error"]["message"], "line 4: ZeroDivisionError: division by zero");
    mentions(notes(&receipt), &["printed: firstxxx", "bytes left out", "xxxlast"]);
    mentions(server.refused("timeout", &[brief("x = 0\nwhile True: x += 1")]), &["line 2", "after 1 s"]);
    mentions(server.refused("complexity_budget_exceeded", &[script("\n\nbytearray(5 << 30)")]), &["line 3", "4 GiB"]);
    mentions(server.refused("object_not_found", &[script("entity('kept')")]), &["line 1", "'kept'", "`entities`"]);
    assert_eq!(server.fingerprint(), before);
}

fn a_script_is_stored_and_never_runs_again() {
    let site = Site::new();
    let mut server = serve(&site);
    let code = "import random\nradius = 2 + random.random()\nprint(radius)\n\
                show(entity('inner') - Pos(5, 5) * Cylinder(radius, 40), 'inner')";
    let mut inside = step("run_script", json!({"code": code, "entities": ["inner"]}));
    inside["within"] = json!("set");
    let group = step("group_entities", json!({"targets": ["inner"], "name": "set"}));
    let parameter = |name: &str, value: f64| step("set_parameter", json!({"name": name, "value": value}));
    let inner = step("create_box", json!({"name": "inner", "dimensions": ["side", 10, 10]}));
    let lift = step("move_entity", json!({"target": "inner", "vector": [0, 0, "lift"]}));
    let steps = [parameter("side", 10.0), parameter("lift", 1.0), inner, group, inside, lift];
    let request = json!({"steps": steps, "operation_id": "once"});
    let receipt = server.call("execute_transaction", request.clone());
    mentions(notes(&receipt), &["came as triangles"]);
    let radius: f64 = text(&receipt["notes"][0]).rsplit(' ').next().unwrap().parse().unwrap();
    let (bore, state, fingerprint) = (PI * radius * radius * 10.0, server.state("inner"), server.fingerprint());
    close(&state["volume"], 1000.0 - bore, FACETING * bore);
    assert_eq!((&state["persistent_id"], &state["parent"]), (&json!(1), &json!(2)));
    server.kill();

    // This server has neither leave to run scripts nor a Python to run them with.
    let mut server = site.serve();
    assert_eq!(server.query("verify", json!({}))["matches"], true);
    assert_eq!(server.call("execute_transaction", request)["mutation"]["replayed"], true);
    server.call("restore", json!({"to": 0}));
    server.call("restore", json!({"to": 1}));
    assert_eq!(server.fingerprint(), fingerprint);
    let crossing = server.refused("unsupported_geometry_action", &[parameter("side", 12.0)]);
    mentions(crossing, &["recipe step 3 (run_script)", "frozen"]);
    let lifted = &server.commit(&[parameter("lift", 5.0)])["entity_states"][0];
    close(&lifted["bounds"]["min"][2], 5.0, 0.0);
    assert_eq!(lifted["volume"], state["volume"]);
}

fn the_example_script_gives_exact_shapes_on_an_exact_provider() {
    let site = Site::new();
    let mut server = Server::spawn(&mut command(&site, &["--allow-scripts", "--provider", "build123d"])).initialized();
    let mut example = server.result("help", json!({"topic": "run_script"}))["example"]["arguments"].take();
    example["timeout_s"] = json!(PATIENCE.as_secs());
    server.call("execute_transaction", example);
    close(&server.state(1)["volume"], 8000.0 - 1000.0, 0.0);
    close(&server.state("pin")["volume"], PI * 25.0 * 20.0, 0.0);
    close(&server.state("pin")["bounds"]["center"][0], 60.0, 0.0);
}

fn an_unconfined_script_needs_the_owners_word() {
    let site = Site::new();
    let launcher = format!("#!{}\n{}", EXACT_PYTHON.get().unwrap().display(), include_str!("without_landlock.py"));
    // Written by another process, since a file that any thread here has open for writing cannot be run.
    finish(site.command("sh").args(["-c", "printf %s \"$0\" > python && chmod +x python", &launcher])).exits(0);
    let code = format!(
        "import subprocess, sys\nchild = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(900)'])\n\
         open({}, 'w').write(str(child.pid))\nshow(Box(1, 1, 1), 'a')",
        json!(site.path("child"))
    );
    site.write("plan.json", json!({"steps": [script(&code)]}).to_string());
    let run = |flag| {
        finish(site.with_host(&["run", flag, "plan.json"]).env(semloop_build123d::PYTHON_VARIABLE, site.path("python")))
    };
    mentions(run("--allow-scripts").exits(1), &["cannot confine", "Landlock failed", "--allow-scripts=unconfined"]);
    assert!(!site.path("child").exists());
    mentions(run("--allow-scripts=unconfined").exits(0), &["ran unconfined"]);
    eventually(|| has_ended(&String::from_utf8(site.read("child")).unwrap()));
}

fn the_scenarios_of_scripts_pass_on_both_providers() {
    for provider in ["builtin", "build123d"] {
        let arguments = ["conform", "--allow-scripts", "--provider", provider, "--filter", "scripts/"];
        mentions(finish(&mut Site::new().with_host(&arguments)).exits(0), &["2 passed, 0 failed, 0 skipped"]);
    }
}

fn a_script_shows_only_sound_solids_under_free_names() {
    let site = Site::new();
    let mut server = serve(&site);
    server.commit(&[cube("kept", 0.0)]);
    let crossed = "show(extrude(Face(Wire.make_polygon([(0, 0), (9, 5), (9, 0), (0, 9)])), 3, dir=(0, 0, 1)), 'a')";
    // What the script hands back is its own to write.
    let forged = "show(Box(1, 1, 1), 'a')\nshow.__self__.shown['a']['shape']['triangles']['mesh']['triangles']";
    for (kind, code, words) in [
        ("invalid_geometry", crossed, "not a valid solid"),
        ("invalid_geometry", "show(Circle(1), 'a')", "no solid"),
        ("invalid_geometry", &format!("{forged}[0] = (0, 1, 999)"), "malformed"),
        ("invalid_geometry", &format!("{forged}.pop()"), "not closed"),
        ("already_exists", "show(Box(1, 1, 1), 'kept')", "`entities`"),
        ("no_effect", "Box(1, 1, 1)", "showed nothing"),
        ("geometry_execution_failed", "x = 1\ny = (", "line 2: SyntaxError"),
    ] {
        mentions(server.refused(kind, &[script(code)]), &[words]);
    }
    let code = "show(Sphere(5), 'ball')\nshow(Torus(9, 2), 'ring')\nshow([Box(2, 2, 2), Pos(1) * Box(2, 2, 2)], 'two')";
    server.commit(&[script(code)]);
    for (name, volume) in [("ball", 4.0 / 3.0 * PI * 125.0), ("ring", 2.0 * PI * PI * 9.0 * 4.0), ("two", 12.0)] {
        close(&server.state(name)["volume"], volume, FACETING * volume);
    }
}

fn a_script_that_resists_its_limits_is_ended() {
    let site = Site::new();
    let mut server = serve(&site);
    mentions(server.refused("complexity_budget_exceeded", &[script(&"#".repeat((1 << 20) + 1))]), &["1048576"]);
    for (kind, key, value, limit) in [
        ("complexity_budget_exceeded", "entities", json!(vec![1; 1001]), "1000"),
        ("invalid_argument", "time_limit_s", json!(600.1), "600"),
    ] {
        mentions(server.refused(kind, &[step("run_script", json!({"code": "pass", key: value}))]), &[limit]);
    }
    let deaf = "import signal\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\nwhile True: print('busy')";
    mentions(server.refused("timeout", &[brief(deaf)]), &["after 1 s"]);
    let filler = "import time\nfor n in range(3): open(str(n), 'wb').truncate(100 << 20)\ntime.sleep(99)";
    mentions(server.refused("complexity_budget_exceeded", &[script(filler)]), &["256 MiB"]);
    mentions(server.refused("geometry_execution_failed", &[script("import os\nos.abort()")]), &["SIGABRT"]);
    assert_eq!(fs::read_dir(&site.temporary).unwrap().count(), 0);
}

fn a_script_ends_with_its_server() {
    let site = Site::new();
    let mut server = serve(&site);
    let code = "import os, time\nopen('draft', 'w').write(str(os.getpid()))\nos.rename('draft', 'id')\ntime.sleep(600)";
    let sleeper = step("run_script", json!({"code": code, "time_limit_s": 600}));
    server.send_call("execute_transaction", json!({"steps": [sleeper], "timeout_s": 600}));
    let id = || {
        let folder = fs::read_dir(&site.temporary).ok()?.next()?.ok()?.path();
        fs::read_to_string(folder.join("files/work/id")).ok()
    };
    eventually(|| id().is_some());
    assert!(!has_ended(&id().unwrap()));
    server.kill();
    eventually(|| has_ended(&id().unwrap()));
    site.write("plan.json", json!({"steps": [cube("a", 0.0)]}).to_string());
    site.cli(&["run", "plan.json"]).exits(0);
    assert_eq!(fs::read_dir(&site.temporary).unwrap().count(), 0, "the next command removes the script's folder");
}
