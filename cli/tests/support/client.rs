//! An MCP client on stdio. It fails the test on any line that is not JSON-RPC, and on any reply that is too long.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

use semloop_contracts::limits::MAX_REPLY_BYTES;
use serde_json::{Value, json};

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(300);

pub struct Server {
    process: Child,
    lines: mpsc::Receiver<String>,
    last_id: u64,
    pub has_own_replies: bool,
    /// Messages that came while another was awaited, in order.
    pub unclaimed: Vec<Value>,
}

impl Server {
    pub fn spawn(command: &mut Command) -> Self {
        Self::spawn_logging(command, Stdio::null())
    }

    pub fn spawn_logging(command: &mut Command, log: impl Into<Stdio>) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let (mut output, (deliver, lines)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            let mut line = Vec::new();
            // A kill can cut the last line short.
            while output.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                let _ = deliver.send(String::from_utf8(std::mem::take(&mut line)).unwrap());
            }
        });
        Self { process, lines, last_id: 0, has_own_replies: true, unclaimed: Vec::new() }
    }

    /// For another system's tools, whose replies have their own sizes and their own use of `isError`.
    pub fn with_foreign_replies(mut self) -> Self {
        self.has_own_replies = false;
        self
    }

    #[track_caller]
    pub fn initialized(mut self) -> Self {
        self.initialize("2025-06-18", "tests");
        self
    }

    #[track_caller]
    pub fn initialize(&mut self, revision: &str, client: &str) -> Value {
        let client = json!({"name": client, "version": "1"});
        let params = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client});
        let result = self.request("initialize", params);
        self.notify("notifications/initialized", json!({}));
        result
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(line.as_ref()).and_then(|()| input.write_all(b"\n")).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and gives its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_line(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub fn send_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The first message that `wanted` accepts, or nothing if the output ends before one.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        if let Some(at) = self.unclaimed.iter().position(&wanted) {
            return Some(self.unclaimed.remove(at));
        }
        loop {
            let line = match self.lines.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Disconnected) => return None,
                line => line.expect("the server hangs"),
            };
            let message = checked(&line, self.has_own_replies);
            if wanted(&message) {
                return Some(message);
            }
            self.unclaimed.push(message);
        }
    }

    /// The whole answer to a request, be it a result or an error.
    #[track_caller]
    pub fn answer(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        self.wait_for(|message| message.get("id") == Some(&id)).expect("the server closed its output")
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut answer = self.answer(id);
        assert!(answer["result"].is_object(), "protocol error: {answer}");
        answer["result"].take()
    }

    /// The receipt that answers [`Self::send_call`], of a success or a failure.
    #[track_caller]
    pub fn receipt(&mut self, id: u64) -> Value {
        let mut answer = self.answer(id);
        assert!(answer["result"]["structuredContent"].is_object(), "no receipt: {answer}");
        answer["result"]["structuredContent"].take()
    }

    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.send_call(tool, arguments);
        self.receipt(id)
    }

    /// The receipt of a call that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let receipt = self.attempt(tool, arguments);
        assert!(receipt["error"].is_null(), "{tool} failed: {}", receipt["error"]);
        receipt
    }

    #[track_caller]
    pub fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments)["result"].take()
    }

    /// The message and hint of a call that must fail with this kind.
    #[track_caller]
    pub fn fails(&mut self, kind: &str, tool: &str, arguments: Value) -> String {
        let asked = format!("{tool} {:.300}", arguments.to_string());
        let error = self.attempt(tool, arguments)["error"].take();
        assert_eq!(error["kind"], kind, "{asked} gave {error}");
        format!("{} {}", super::text(&error["message"]), super::text(&error["hint"]))
    }

    #[track_caller]
    pub fn commit(&mut self, steps: &[Value]) -> Value {
        let receipt = self.call("execute_transaction", json!({"steps": steps}));
        assert_eq!(receipt["committed"], true);
        receipt
    }

    /// As [`Self::fails`], for steps that must leave the model and its revision as they were.
    #[track_caller]
    pub fn refused(&mut self, kind: &str, steps: &[Value]) -> String {
        let before = self.context();
        let message = self.fails(kind, "execute_transaction", json!({"steps": steps}));
        assert_eq!(self.context(), before);
        assert_eq!(self.query("verify", json!({}))["matches"], true);
        message
    }

    #[track_caller]
    pub fn query(&mut self, name: &str, params: Value) -> Value {
        self.result("query", json!({"name": name, "params": params}))
    }

    #[track_caller]
    pub fn state(&mut self, target: impl Into<Value>) -> Value {
        self.result("get_entity_state", json!({"target": target.into()}))
    }

    #[track_caller]
    pub fn info(&mut self) -> Value {
        self.result("document_info", json!({}))
    }

    #[track_caller]
    pub fn context(&mut self) -> Value {
        self.call("document_info", json!({}))["context"].take()
    }

    #[track_caller]
    pub fn fingerprint(&mut self) -> Value {
        self.info()["model_fingerprint"].take()
    }

    /// The lists under `keys`, each joined from all the pages of a call.
    #[track_caller]
    pub fn pages<const N: usize>(&mut self, tool: &str, mut arguments: Value, keys: [&str; N]) -> [Vec<Value>; N] {
        let mut lists = keys.map(|_| Vec::new());
        loop {
            let page = self.result(tool, arguments.clone());
            lists.iter_mut().zip(keys).for_each(|(list, key)| list.extend_from_slice(super::items(&page[key])));
            if page["next_cursor"].is_null() {
                return lists;
            }
            arguments["cursor"] = page["next_cursor"].clone();
        }
    }

    /// What the server wrote before it died can still be read.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Closes the input, and waits for the process to end by itself. Its last answers can still be read.
    #[track_caller]
    pub fn stop(&mut self) -> ExitStatus {
        self.process.stdin = None;
        self.wait_for(|_| false);
        self.process.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[track_caller]
fn checked(line: &str, is_own_reply: bool) -> Value {
    let message: Value = serde_json::from_str(line).unwrap_or_else(|error| panic!("{error} on stdout: {line}"));
    assert_eq!(message["jsonrpc"], "2.0", "{line}");
    if !is_own_reply {
        return message;
    }
    let result = &message["result"];
    if result.get("tools").is_none() {
        let picture = result["content"][1]["data"].as_str().map_or(0, str::len);
        assert!(line.len() - picture <= MAX_REPLY_BYTES, "a reply of {} bytes: {line:.600}", line.len() - picture);
    }
    if let Some(receipt) = result.get("structuredContent") {
        assert_eq!(result["isError"] == true, !receipt["error"].is_null(), "{line}");
    }
    message
}
