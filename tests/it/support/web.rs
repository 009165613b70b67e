//! The binary as an HTTP server on loopback, and the least of a client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

pub struct Listener {
    pub process: Child,
    /// Host and port.
    pub address: String,
    pub path: String,
}

impl Listener {
    /// The viewer prints its URL on stdout, the MCP server on stderr.
    pub fn start(mut command: Command, on_stdout: bool) -> Self {
        let (stdout, stderr) =
            if on_stdout { (Stdio::piped(), Stdio::null()) } else { (Stdio::null(), Stdio::piped()) };
        let mut process = command.stdout(stdout).stderr(stderr).spawn().unwrap();
        let output: Box<dyn Read> =
            if on_stdout { Box::new(process.stdout.take().unwrap()) } else { Box::new(process.stderr.take().unwrap()) };
        let line = BufReader::new(output).lines().map(Result::unwrap).find(|line| line.contains("://")).expect("a URL");
        let url = line.rsplit(' ').next().unwrap().to_owned();
        let rest = url.split_once("://").unwrap().1;
        let (address, path) = rest.split_at(rest.find('/').unwrap());
        Self { process, address: address.into(), path: path.into() }
    }

    pub fn connect(&self) -> BufReader<TcpStream> {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        BufReader::new(stream)
    }

    pub fn request(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        exchange(&mut self.connect(), line, headers, body)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Reply {
    pub status: u16,
    /// With the names in lower case.
    pub head: String,
    pub body: String,
}

pub fn head(line: &str, headers: &[&str], length: usize) -> String {
    let unless_given = |name: &str, value: &str| match headers.iter().any(|header| header.starts_with(name)) {
        true => String::new(),
        false => format!("{name}: {value}\r\n"),
    };
    let usual = unless_given("Host", "localhost") + &unless_given("Content-Type", "application/json");
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    format!("{line} HTTP/1.1\r\n{usual}{headers}Content-Length: {length}\r\n\r\n")
}

pub fn exchange(stream: &mut BufReader<impl Read + Write>, line: &str, headers: &[&str], body: &str) -> Reply {
    stream.get_mut().write_all((head(line, headers, body.len()) + body).as_bytes()).unwrap();
    read_reply(stream)
}

pub fn read_reply(stream: &mut impl BufRead) -> Reply {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert!(stream.read_line(&mut head).unwrap() > 0, "the connection closed after {head:?}");
    }
    let length =
        head.lines().find_map(|line| line.strip_prefix("content-length: ")).map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    stream.read_exact(&mut body).unwrap();
    Reply { status: head[9..12].parse().unwrap(), head, body: String::from_utf8(body).unwrap() }
}
