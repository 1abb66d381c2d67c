//! Just enough HTTP/1.1 to choose every header, and to stop half way through a request.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::{Shutdown, SocketAddr, TcpStream},
};

use serde_json::Value;

use crate::support::PATIENCE;

pub type Headers = Vec<(&'static str, String)>;

pub struct Connection(BufReader<TcpStream>);

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    /// Empty for a stream, which [`Connection::event`] reads.
    pub body: String,
}

impl Response {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.headers["content-type"], "application/json", "{self:?}");
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Connection {
    pub fn to(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).and_then(|()| stream.set_nodelay(true)).unwrap();
        Self(BufReader::new(stream))
    }

    /// `length` is what the request claims, however much of it `body` has.
    pub fn send(&mut self, method_and_path: &str, headers: &Headers, length: usize, body: &str) {
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let request = format!("{method_and_path} HTTP/1.1\r\n{headers}Content-Length: {length}\r\n\r\n{body}");
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
    }

    pub fn stop_sending(&self) {
        self.0.get_ref().shutdown(Shutdown::Write).unwrap();
    }

    pub fn response(&mut self) -> Response {
        let status = self.line().split(' ').nth(1).expect("no response").parse().unwrap();
        let mut headers = HashMap::new();
        while let Some((name, value)) = self.line().split_once(": ") {
            headers.insert(name.to_ascii_lowercase(), value.to_owned());
        }
        let body = self.text(headers.get("content-length").map_or(0, |length| length.parse().unwrap()));
        Response { status, headers, body }
    }

    /// The next message of an event stream, in which each chunk is one event.
    pub fn event(&mut self) -> Value {
        loop {
            let length = usize::from_str_radix(&self.line(), 16).unwrap();
            assert_ne!(length, 0, "the stream has ended");
            let event = self.text(length + 2);
            if let Some(data) =
                event.lines().find_map(|line| line.strip_prefix("data: ")).filter(|data| !data.is_empty())
            {
                return serde_json::from_str(data).unwrap();
            }
        }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    fn text(&mut self, length: usize) -> String {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }
}
