//! Waits through the standard library, and prints "FUNCTION waited NANOSECONDS" by its own clock.
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::sync::mpsc::{channel, Receiver};
use std::sync::Mutex;
use std::thread::{sleep, spawn, JoinHandle};
use std::time::{Duration, Instant};

const ROUNDS: usize = 50;
const DELAY: Duration = Duration::from_millis(60);

static TABLE_LOCK: Mutex<u64> = Mutex::new(0);

type Waited = (&'static str, Duration);

#[inline(never)]
fn on_sleep() -> Waited {
    let start = Instant::now();
    sleep(DELAY);
    ("on_sleep", start.elapsed())
}

#[inline(never)]
fn on_mutex() -> Waited {
    let start = Instant::now();
    *TABLE_LOCK.lock().unwrap() += 1;
    ("on_mutex", start.elapsed())
}

#[inline(never)]
fn on_condition(receiver: Receiver<()>) -> Waited {
    let start = Instant::now();
    receiver.recv().unwrap();
    ("on_condition", start.elapsed())
}

#[inline(never)]
fn on_join(thread: JoinHandle<()>) -> Waited {
    let start = Instant::now();
    thread.join().unwrap();
    ("on_join", start.elapsed())
}

#[inline(never)]
fn on_socket(mut socket: UnixStream) -> Waited {
    let start = Instant::now();
    socket.read_exact(&mut [0]).unwrap();
    ("on_socket", start.elapsed())
}

#[inline(never)]
fn on_child(mut child: Child) -> Waited {
    let start = Instant::now();
    child.wait().unwrap();
    ("on_child", start.elapsed())
}

fn later(action: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    spawn(|| {
        sleep(DELAY);
        action()
    })
}

fn main() {
    let trials: [fn() -> Waited; 6] = [
        on_sleep,
        || {
            let (sender, receiver) = channel();
            spawn(move || {
                let _guard = TABLE_LOCK.lock().unwrap();
                sender.send(()).unwrap();
                sleep(DELAY);
            });
            receiver.recv().unwrap();
            on_mutex()
        },
        || {
            let (sender, receiver) = channel();
            later(move || sender.send(()).unwrap());
            on_condition(receiver)
        },
        || on_join(later(|| ())),
        || {
            let (near, mut far) = UnixStream::pair().unwrap();
            later(move || far.write_all(b"x").unwrap());
            on_socket(near)
        },
        || on_child(Command::new("sleep").arg("0.06").spawn().unwrap()),
    ];
    let threads = trials.map(|trial| {
        spawn(move || {
            for _ in 0..ROUNDS {
                let (name, time) = trial();
                println!("{name} waited {}", time.as_nanos());
            }
        })
    });
    for thread in threads {
        thread.join().unwrap();
    }
}
