//! A server process that listens, and MCP clients for it.

use std::{
    io::{BufRead, BufReader},
    net::SocketAddr,
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    support::{BINARY, DOC, PATIENCE, Site},
    wire::{Connection, Headers, Response},
};

pub const INITIALIZE: &str = r#"{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params":
    {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}}"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generation {
    Sessions,
    Stateless,
}

pub const GENERATIONS: [Generation; 2] = [Generation::Sessions, Generation::Stateless];

struct Process(Child);

pub struct Served {
    process: Process,
    log: String,
    later_log: mpsc::Receiver<String>,
    pub address: SocketAddr,
    pub token: Option<String>,
}

impl Site {
    pub fn serve_command(&self, flags: &[&str]) -> Command {
        let mut command = self.command(BINARY);
        command.args(["serve", "--root", ".", "--doc", DOC]).args(flags);
        command
    }

    pub fn token_file(&self) -> std::path::PathBuf {
        self.outside.join("home/http-token")
    }

    /// A server on a free port, with the token that it made.
    pub fn listen(&self, flags: &[&str]) -> Served {
        let mut served = Served::spawn(self.serve_command(&["--http", "127.0.0.1:0"]).args(flags));
        served.token = std::fs::read_to_string(self.token_file()).ok().map(|token| token.trim().to_owned());
        served
    }
}

impl Served {
    /// Takes the address from the log, so that no test talks to anything but its own server.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let (output, (deliver, lines)) = (BufReader::new(process.stderr.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| deliver.send(line + "\n")));
        let (mut log, mut address) = (String::new(), None);
        while address.is_none()
            && let Ok(line) = lines.recv_timeout(PATIENCE)
        {
            let url = line.split_once("listening on http://").map(|(_, url)| url.trim_end());
            address = url.and_then(|url| url.strip_suffix("/mcp")?.parse().ok());
            log += &line;
        }
        let process = Process(process);
        let address = address.unwrap_or_else(|| panic!("the server does not listen: {log}"));
        Self { process, log, later_log: lines, address, token: None }
    }

    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// The usual headers, with `changes` in place of those of the same name. An empty value leaves one out.
    pub fn headers(&self, changes: &[(&'static str, &str)]) -> Headers {
        let mut headers = vec![
            ("Host", self.address.to_string()),
            ("Authorization", self.token.as_ref().map(|token| format!("Bearer {token}")).unwrap_or_default()),
            ("Content-Type", "application/json".to_owned()),
            ("Accept", "application/json, text/event-stream".to_owned()),
        ];
        headers.retain(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
        headers.extend(changes.iter().map(|(name, value)| (*name, (*value).to_owned())));
        headers.retain(|(_, value)| !value.is_empty());
        headers
    }

    pub fn exchange(&self, method_and_path: &str, changes: &[(&'static str, &str)], body: &str) -> Response {
        let mut connection = Connection::to(self.address);
        connection.send(method_and_path, &self.headers(changes), body.len(), body);
        connection.response()
    }

    /// The status of a handshake with these headers.
    pub fn status(&self, changes: &[(&'static str, &str)]) -> u16 {
        self.exchange("POST /mcp", changes, INITIALIZE).status
    }

    pub fn client(&self, generation: Generation) -> Client {
        let connection = Connection::to(self.address);
        let mut client =
            Client { connection, generation, headers: self.headers(&[]), session: String::new(), last_id: 0 };
        if generation == Generation::Stateless {
            client.headers.push(("MCP-Protocol-Version", "2026-07-28".to_owned()));
            return client;
        }
        client.session = client.post(INITIALIZE).headers["mcp-session-id"].clone();
        client.headers.push(("Mcp-Session-Id", client.session.clone()));
        client.headers.push(("MCP-Protocol-Version", "2025-11-25".to_owned()));
        assert_eq!(client.post(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#).status, 202);
        client
    }

    /// Sends a signal, and gives the exit status and the whole log.
    #[cfg(unix)]
    pub fn signal(mut self, name: &str) -> (ExitStatus, String) {
        let kill = format!("kill -s {name} {}", self.process.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        loop {
            match self.later_log.recv_timeout(PATIENCE) {
                Err(mpsc::RecvTimeoutError::Disconnected) => return (self.process.0.wait().unwrap(), self.log.clone()),
                line => self.log += &line.expect("the server does not stop"),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Client {
    pub connection: Connection,
    pub session: String,
    generation: Generation,
    headers: Headers,
    last_id: u64,
}

impl Client {
    pub fn post(&mut self, body: &str) -> Response {
        self.connection.send("POST /mcp", &self.headers, body.len(), body);
        self.connection.response()
    }

    /// Sends a request without waiting, and gives its id.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        let mut headers = self.headers.clone();
        if self.generation == Generation::Stateless {
            headers.push(("Mcp-Method", method.to_owned()));
            headers
                .extend(params["name"].as_str().or(params["uri"].as_str()).map(|name| ("Mcp-Name", name.to_owned())));
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = json!({"name": "modern", "version": "7"});
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        self.last_id += 1;
        let body = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string();
        self.connection.send("POST /mcp", &headers, body.len(), &body);
        self.last_id
    }

    /// The result, which must come as plain JSON.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let response = self.connection.response();
        let mut answer = response.json();
        assert!(response.status == 200 && answer["id"] == id && answer["result"].is_object(), "{response:?}");
        assert!(!response.headers.contains_key("mcp-session-id"));
        answer["result"].take()
    }

    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))["structuredContent"].take()
    }

    /// The receipt of a call that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let receipt = self.attempt(tool, arguments);
        assert!(receipt.is_object() && receipt["error"].is_null(), "{tool} failed: {receipt}");
        receipt
    }

    #[track_caller]
    pub fn entity_count(&mut self) -> Value {
        self.call("document_info", json!({}))["result"]["active_entity_count"].take()
    }

    /// What `reconcile_operation` says, once its status is as `wanted`.
    pub fn await_operation(&mut self, id: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let since = Instant::now();
        loop {
            let found = self.call("reconcile_operation", json!({"operation_id": id}))["result"].take();
            if wanted(&found["status"]) {
                return found;
            }
            assert!(since.elapsed() < PATIENCE, "{found}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn fate(&mut self, id: &str) -> Value {
        self.await_operation(id, |status| status != "running")
    }

    /// Starts a transaction that asks for progress, and returns once some of its steps are done.
    pub fn begin(&mut self, plan: Value) -> u64 {
        let params = json!({"name": "execute_transaction", "arguments": plan, "_meta": {"progressToken": "p"}});
        let id = self.send("tools/call", params);
        assert_eq!(self.connection.response().headers["content-type"], "text/event-stream");
        while self.connection.event()["params"]["progress"].as_f64().expect("it has ended already") < 1.0 {}
        id
    }
}
