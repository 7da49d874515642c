//! Headless Chromium, driven over its DevTools pipe with a real mouse and keys.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(90);
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe \
    --window-size=1400,900";

pub(crate) struct Chromium {
    process: Child,
    heard: Receiver<Value>,
    calls: u64,
    session: Option<Value>,
    /// Each exception, console line, dialog and refused load.
    pub(crate) complaints: Vec<Value>,
    _profile: TempDir,
}

impl Chromium {
    pub(crate) fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // The pipe is descriptors 3 and 4, which a shell can arrange.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#])
            .arg(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (tell, heard) = mpsc::channel();
        let messages =
            BufReader::new(process.stdout.take().unwrap()).split(0).map_while(Result::ok);
        thread::spawn(move || {
            messages
                .map_while(|it| serde_json::from_slice(&it).ok())
                .try_for_each(|it| tell.send(it))
        });
        let mut browser =
            Self { process, heard, calls: 0, session: None, complaints: vec![], _profile: profile };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Runtime", "Log", "Page"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub(crate) fn open(&mut self, page: &Path, fragment: &str) {
        self.call(
            "Page.navigate",
            json!({ "url": format!("file://{}{fragment}", page.display()) }),
        );
    }

    pub(crate) fn eval(&mut self, expression: &str) -> Value {
        let script = json!({ "expression": expression, "returnByValue": true });
        self.call("Runtime.evaluate", script)["result"]["value"].take()
    }

    #[track_caller]
    pub(crate) fn until(&mut self, condition: &str) {
        self.wait_for(condition, &true.into());
    }

    /// Waits until the elements that match have this text between them.
    #[track_caller]
    pub(crate) fn shows(&mut self, selector: &str, text: &str) {
        let all = format!("[...document.querySelectorAll('{selector}')]");
        self.wait_for(&format!("{all}.map(it => it.textContent).join('')"), &text.into());
    }

    /// Clicks the middle of an element.
    pub(crate) fn click(&mut self, selector: &str) {
        let bounds = format!("document.querySelector('{selector}').getBoundingClientRect()");
        let at =
            self.eval(&format!("(it => [it.x + it.width / 2, it.y + it.height / 2])({bounds})"));
        for kind in ["mousePressed", "mouseReleased"] {
            let click =
                json!({ "type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", click);
        }
    }

    pub(crate) fn press(&mut self, key: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({ "type": kind, "key": key }));
        }
    }

    #[track_caller]
    fn wait_for(&mut self, expression: &str, wanted: &Value) {
        let deadline = Instant::now() + PATIENCE / 3;
        loop {
            let found = self.eval(expression);
            if found == *wanted {
                return;
            }
            assert!(Instant::now() < deadline, "{expression} is {found}; {:?}", self.complaints);
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        const ABSENT: &str =
            "Chromium should answer: put `chromium` on PATH, or name it in CHROMIUM";
        self.send(method, params).expect(ABSENT);
        loop {
            let mut message = self.heard.recv_timeout(PATIENCE).expect(ABSENT);
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            if let Some(
                "Runtime.exceptionThrown"
                | "Runtime.consoleAPICalled"
                | "Log.entryAdded"
                | "Page.javascriptDialogOpening",
            ) = message["method"].as_str()
            {
                self.complaints.push(message);
            }
        }
    }

    fn send(&mut self, method: &str, params: Value) -> std::io::Result<()> {
        self.calls += 1;
        let mut call = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        self.process.stdin.as_mut().expect("it is piped").write_all(format!("{call}\0").as_bytes())
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.session = None;
        // It has gone once its pipe has closed.
        _ = self.send("Browser.close", json!({}));
        while self.heard.recv_timeout(PATIENCE / 9).is_ok() {}
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
