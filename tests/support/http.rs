//! An HTTP server on loopback that follows a script, and keeps what it was sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// The path and query, still escaped.
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub at: Instant,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self
            .headers
            .iter()
            .find(|it| it.0.eq_ignore_ascii_case(name));
        found.map(|it| it.1.as_str())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// The query, decoded, as a JSON map.
    pub fn query(&self) -> Value {
        decode(self.target.split_once('?').unwrap_or_default().1)
    }

    /// A form body, decoded, as a JSON map.
    pub fn form(&self) -> Value {
        decode(&self.body)
    }
}

fn decode(pairs: &str) -> Value {
    let pairs = url::form_urlencoded::parse(pairs.as_bytes());
    pairs.into_owned().collect()
}

/// What the server does with one request.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// With none, it closes the connection.
    status: Option<u16>,
    headers: String,
    body: String,
    delay: Duration,
    hangs: bool,
}

impl Answer {
    pub fn text(status: u16, body: &str) -> Answer {
        Answer {
            status: Some(status),
            body: body.to_owned(),
            ..Answer::default()
        }
    }

    pub fn json(status: u16, body: Value) -> Answer {
        Answer::text(status, &body.to_string()).header("Content-Type", "application/json")
    }

    /// Reads the request, and closes the connection.
    pub fn cut() -> Answer {
        Answer::default()
    }

    /// Reads the request, and says nothing until the client gives up.
    pub fn hang() -> Answer {
        Answer {
            hangs: true,
            ..Answer::default()
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Answer {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn after(self, delay: Duration) -> Answer {
        Answer { delay, ..self }
    }
}

/// Stops listening when dropped.
pub struct Server {
    address: SocketAddr,
    seen: Arc<Mutex<Vec<Seen>>>,
    stopping: Arc<AtomicBool>,
    accepting: Option<JoinHandle<()>>,
}

impl Server {
    /// Gives these answers in turn, and then the last one for ever.
    pub fn scripted(script: impl IntoIterator<Item = Answer>) -> Server {
        Server::scripted_on(TcpListener::bind("127.0.0.1:0").unwrap(), script)
    }

    pub fn scripted_on(listener: TcpListener, script: impl IntoIterator<Item = Answer>) -> Server {
        let script: Vec<_> = script.into_iter().collect();
        Server::start(listener, move |turn, _| {
            script[turn.min(script.len() - 1)].clone()
        })
    }

    /// Answers each request by what it holds.
    pub fn answering(answer: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        Server::start(listener, move |_, seen| answer(seen))
    }

    fn start(
        listener: TcpListener,
        answer: impl Fn(usize, &Seen) -> Answer + Send + Sync + 'static,
    ) -> Server {
        let mut server = Server {
            address: listener.local_addr().unwrap(),
            seen: Arc::default(),
            stopping: Arc::default(),
            accepting: None,
        };
        let (all, stopping) = (server.seen.clone(), server.stopping.clone());
        let answer = Arc::new(move |seen: Seen| {
            let mut all = all.lock().unwrap();
            let answer = answer(all.len(), &seen);
            all.push(seen);
            answer
        });
        server.accepting = Some(thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for stream in streams.take_while(|_| !stopping.load(Ordering::SeqCst)) {
                let answer = answer.clone();
                thread::spawn(move || write(&stream, answer(read(&stream)?)));
            }
        }));
        server
    }

    /// The whole address of a path such as `/v2/slots`, or the base address for `""`.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        let _wakes_the_listener = TcpStream::connect(self.address);
        self.accepting.take().map(JoinHandle::join);
    }
}

fn read(stream: &TcpStream) -> io::Result<Seen> {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = head.take_while(|line| !line.is_empty()).collect();
    let (first, headers) = head.split_first().ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut first = first.split(' ').map(str::to_owned);
    let headers = headers.iter().filter_map(|line| line.split_once(':'));
    let mut seen = Seen {
        method: first.next().unwrap_or_default(),
        target: first.next().unwrap_or_default(),
        headers: headers
            .map(|(name, value)| (name.into(), value.trim().into()))
            .collect(),
        body: String::new(),
        at: Instant::now(),
    };
    let length = seen
        .header("content-length")
        .map_or(0, |it| it.parse().unwrap());
    reader.take(length).read_to_string(&mut seen.body)?;
    Ok(seen)
}

fn write(mut stream: &TcpStream, answer: Answer) -> io::Result<()> {
    if answer.hangs {
        io::copy(&mut stream, &mut io::sink())?;
    }
    thread::sleep(answer.delay);
    let Some(status) = answer.status else {
        return Ok(());
    };
    let (headers, length, body) = (answer.headers, answer.body.len(), answer.body);
    let head = format!("HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {length}\r\n");
    stream.write_all(format!("{head}{headers}\r\n{body}").as_bytes())
}
