// Workers take jobs from one channel, and then queue for a second lock in the same function.
use std::sync::{mpsc, Arc, Mutex};
use std::thread;
use std::time::Duration;

static LEDGER: Mutex<u64> = Mutex::new(0);

fn worker(jobs: Arc<Mutex<mpsc::Receiver<u64>>>) {
    loop {
        let receiver = jobs.lock().unwrap(); // waits for work
        let Ok(job) = receiver.recv() else { return };
        drop(receiver);
        let mut ledger = LEDGER.lock().unwrap(); // waits within a job
        thread::sleep(Duration::from_millis(job));
        *ledger += job;
    }
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    let jobs = Arc::new(Mutex::new(receiver));
    let workers: Vec<_> = (0..3)
        .map(|_| jobs.clone())
        .map(|jobs| thread::spawn(|| worker(jobs)))
        .collect();
    thread::sleep(Duration::from_millis(200));
    for _ in 0..3 {
        sender.send(100).unwrap();
    }
    drop(sender);
    for worker in workers {
        worker.join().unwrap();
    }
}
