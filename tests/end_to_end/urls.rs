//! Documents from URLs, served on loopback.

use crate::sandbox::letters::text_model;
use crate::sandbox::{Sandbox, column};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

fn answer(mut stream: TcpStream, asked: &mpsc::Sender<String>) -> std::io::Result<()> {
    let request: Vec<String> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let path = request[0].split(' ').nth(1).unwrap();
    asked.send(path.into()).unwrap();
    let mut head = |status: &str| write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n");
    match path {
        "/moved" => head("302 Found\r\nLocation: /page"),
        "/loop" => head("302 Found\r\nLocation: /loop"),
        "/page" => head("200 OK").and_then(|()| {
            write!(
                stream,
                "<img src=/image><a href=/link>My card</a> was stolen with the wallet and pin"
            )
        }),
        "/russian" => head("200 OK\r\nContent-Type: text/plain; charset=KOI8-R")
            .and_then(|()| stream.write_all(&encoding_rs::KOI8_R.encode("долг").0)),
        "/endless" => head("200 OK")
            .and_then(|()| std::io::copy(&mut std::io::repeat(b'a'), &mut stream).map(drop)),
        "/silent" => head("200 OK").and_then(|()| stream.read(&mut [0]).map(drop)),
        _ => head("404 Not Found"),
    }
}

/// Starts a server, and returns its address and the paths that it is asked for.
fn serve() -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (sender, asked) = mpsc::channel();
    let site = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (stream, sender) in listener.incoming().zip(std::iter::repeat(sender)) {
            std::thread::spawn(move || answer(stream?, &sender));
        }
    });
    (site, asked)
}

#[test]
fn the_character_set_that_a_server_declares_is_used() {
    let (site, _asked) = serve();
    let sandbox = Sandbox::with("m.slm", text_model("svm", 3));
    let search = format!("export NO_PROXY=127.0.0.1; scorelet search m.slm {site}/russian долг");
    assert!(sandbox.ok(&search).contains("/russian"));
}

#[test]
fn a_socks_proxy_is_used_and_an_unknown_kind_is_an_error() {
    let (site, asked) = serve();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = proxy.local_addr().unwrap();
    let (sender, greeting) = mpsc::channel();
    std::thread::spawn(move || {
        let mut version = [0];
        let mut stream = proxy.accept().unwrap().0;
        stream.read_exact(&mut version).unwrap();
        sender.send(version[0]).unwrap();
    });
    let sandbox = Sandbox::with("m.slm", text_model("svm", 3));
    let predict = |scheme: &str| {
        format!(
            "unset NO_PROXY no_proxy; export ALL_PROXY={scheme}://{address}; scorelet predict m.slm {site}/page"
        )
    };
    sandbox.fails(&predict("socks5"), &["cannot read"]);
    assert_eq!(greeting.try_recv(), Ok(5));
    sandbox.fails(&predict("carrier-pigeon"), &["ALL_PROXY"]);
    assert!(asked.try_recv().is_err());
}

#[test]
fn only_given_urls_are_fetched_and_each_within_the_limits() {
    let (site, asked) = serve();
    let sandbox = Sandbox::with("m.slm", text_model("svm", 3));
    sandbox.write("urls.csv", format!("body\n{site}/cell\n"));
    sandbox.ok("scorelet predict m.slm urls.csv");

    let urls =
        ["moved", "missing", "loop", "endless", "silent"].map(|path| format!("{site}/{path}"));
    let causes = [
        "/missing: http status: 404",
        "/loop: too many redirects",
        "/endless: it is larger than the limit",
        "/silent: timeout",
    ];
    let predicted = sandbox.fails(
        &format!(
            "export NO_PROXY=127.0.0.1 no_proxy=127.0.0.1; scorelet predict m.slm {}",
            urls.join(" ")
        ),
        &causes,
    );
    assert_eq!(column(&predicted, "document"), urls);
    assert_eq!(column(&predicted, "prediction"), ["cards", "", "", "", ""]);
    let mut asked: Vec<String> = asked.try_iter().collect();
    asked.sort();
    asked.dedup();
    assert_eq!(asked, ["/endless", "/loop", "/missing", "/moved", "/page", "/silent"]);
}

#[test]
fn an_https_url_starts_a_tls_handshake() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/page", listener.local_addr().unwrap());
    let (sender, received) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut start = [0; 6];
        stream.read_exact(&mut start).unwrap();
        sender.send(start).unwrap();
    });
    let sandbox = Sandbox::with("m.slm", text_model("svm", 3));
    let command = "export NO_PROXY=127.0.0.1 no_proxy=127.0.0.1; scorelet predict m.slm";
    sandbox.fails(&format!("{command} {url}"), &[&url]);
    // This is a handshake record of any length, whose first message is a client's hello.
    assert!(matches!(received.try_recv(), Ok([22, 3, _, _, _, 1])));
}
