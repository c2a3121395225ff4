//! A tokio server with a client of its own, beside a rayon pool and a pool on a channel.
//! Nearly all of its threads are idle. Every tenth request stalls in `audit`, which holds a lock.
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{mpsc, Arc, Mutex};
use std::thread;
use std::time::Duration;

use rayon::prelude::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

static LEDGER: parking_lot::Mutex<u64> = parking_lot::Mutex::new(0);

fn audit() {
    let mut ledger = LEDGER.lock();
    thread::sleep(Duration::from_millis(80));
    *ledger += 1;
}

fn balance() -> u64 {
    *LEDGER.lock()
}

async fn answer(mut socket: tokio::net::TcpStream, jobs: mpsc::Sender<()>) {
    while let Ok(number) = socket.read_u8().await {
        if number % 10 == 0 {
            jobs.send(()).unwrap();
            audit();
        }
        socket.write_u8(number).await.unwrap();
    }
}

fn ask(address: SocketAddr) {
    let mut socket = TcpStream::connect(address).unwrap();
    for number in 0..80 {
        socket.write_all(&[number]).unwrap();
        socket.read_exact(&mut [0]).unwrap();
        thread::sleep(Duration::from_millis(2));
    }
}

fn start_pool() -> mpsc::Sender<()> {
    let (sender, receiver) = mpsc::channel();
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..3 {
        let receiver = Arc::clone(&receiver);
        thread::spawn(move || loop {
            let job = receiver.lock().unwrap().recv();
            if job.is_err() {
                break;
            }
            thread::sleep(Duration::from_millis(10));
            std::hint::black_box(balance());
        });
    }
    sender
}

fn main() {
    std::hint::black_box((0..1000u64).into_par_iter().sum::<u64>());
    let jobs = start_pool();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(4)
        .enable_io()
        .build()
        .unwrap();
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let client = tokio::task::spawn_blocking(move || ask(address));
        let (socket, _) = listener.accept().await.unwrap();
        tokio::spawn(answer(socket, jobs.clone()));
        client.await.unwrap();
    });
}
