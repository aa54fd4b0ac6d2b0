//! The static analysis of message passing. In each program, `// A` marks a line for the expectations.

use gbt_model::messages::{Graph, Op};
use gbt_passes::messages::message_graph;
use gbt_program::Program;
use gbt_syntax::Cfg;
use std::path::Path;

struct Analysed {
    text: String,
    graph: Graph,
}

fn analyse(text: &str) -> Analysed {
    let text = format!("use std::sync::{{Arc, Mutex, mpsc}}; use std::thread;{text}");
    let cfg = Cfg::from_lines(["test"]);
    let source = Program::load(Path::new("lib.rs"), Path::new("/w"), "demo", &cfg, |_| Ok(text.clone()));
    assert!(source.unparsed.is_empty());
    Analysed { graph: message_graph(&[source]), text }
}

impl Analysed {
    fn mark(&self, line: u32) -> &str {
        self.text.lines().nth(line as usize - 1).unwrap().rsplit_once("// ").map_or("?", |(_, mark)| mark)
    }

    /// Each pair that may match, as its two marks.
    fn pairs(&self) -> String {
        let sites = |is: fn(Op) -> bool| self.graph.sites.iter().filter(move |site| is(site.op));
        let all = sites(Op::sends).flat_map(|send| sites(Op::receives).map(move |receive| (send, receive)));
        let matching = all.filter(|(send, receive)| !send.channels.is_disjoint(&receive.channels));
        let names = matching
            .map(|(send, receive)| format!("{}{}", self.mark(send.at.line), self.mark(receive.at.line)));
        names.collect::<Vec<_>>().join(" ")
    }

    /// Whether each channel has many senders, and many receivers.
    fn classes(&self) -> Vec<(bool, bool)> {
        self.graph.channels.iter().map(|channel| (channel.many_senders, channel.many_receivers)).collect()
    }
}

#[test]
fn two_channels_do_not_mix() {
    let found = analyse(
        "fn f() {
            let (tx, rx) = mpsc::channel();
            let other = tx.clone();
            thread::spawn(move || tx.send(1)); // A
            thread::spawn(move || other.send(2)); // B
            assert_eq!(rx.recv(), Ok(1)); // X
            let (tx, rx) = mpsc::sync_channel(0);
            thread::spawn(move || tx.try_send(3)); // C
            for _ in rx {} // Y
        }",
    );
    assert_eq!(found.pairs(), "AX BX CY");
    assert_eq!(found.classes(), [(true, false), (false, false)]);
    assert_eq!(found.graph.channels.iter().map(|channel| channel.bounded).collect::<Vec<_>>(), [false, true]);
    assert_eq!(found.graph.threads.len(), 3);
}

#[test]
fn ends_are_followed_through_fields_calls_and_a_shared_receiver() {
    let found = analyse(
        "struct Pool { tx: Option<mpsc::Sender<u8>> }
        struct Log { tx: mpsc::Sender<u8> }
        impl Pool {
            fn new() -> Self {
                let (tx, rx) = mpsc::channel();
                let rx = Arc::new(Mutex::new(rx));
                for _ in 0..4 { work(Arc::clone(&rx)); }
                Self { tx: Some(tx) }
            }
            fn run(&self) { self.tx.as_ref().unwrap().send(1); } // A
        }
        impl Log { fn write(&self) { self.tx.send(2); } } // B
        fn work(jobs: Arc<Mutex<mpsc::Receiver<u8>>>) {
            thread::Builder::new().spawn(move || loop {
                let job = jobs.lock().unwrap().recv(); // X
            });
        }",
    );
    assert_eq!(found.pairs(), "AX");
    assert_eq!(found.classes(), [(false, true)]);
    let sites: Vec<_> = found.graph.sites.iter().map(|site| (found.mark(site.at.line), site.op)).collect();
    assert_eq!(sites, [("A", Op::Send), ("B", Op::Send), ("X", Op::Recv), ("X", Op::Lock)]);
}

#[test]
fn a_sender_inside_a_message_reaches_the_receiver() {
    let found = analyse(
        "enum Request { Get(mpsc::Sender<u8>), Stop }
        fn f() {
            let (tx, rx) = mpsc::channel();
            thread::spawn(move || while let Ok(Request::Get(reply)) = rx.recv() { // X
                reply.send(1); // A
            });
            let (reply, answer) = mpsc::channel();
            tx.send(Request::Get(reply)); // B
            answer.recv_timeout(LIMIT); // Y
        }",
    );
    assert_eq!(found.pairs(), "AY BX");
}

#[test]
fn going_over_a_collection_of_receivers_is_not_a_receive() {
    let found = analyse(
        "fn f() {
            let (txs, rxs): (Vec<_>, Vec<_>) = (0..3).map(|_| mpsc::channel()).unzip();
            for (i, tx) in txs.iter().enumerate() { tx.send(i); } // A
            for rx in rxs.iter() {
                rx.try_iter().count(); // X
            }
        }",
    );
    assert_eq!(found.pairs(), "AX");
}

#[test]
fn a_loop_multiplies_senders_only_if_the_channel_is_made_outside_it() {
    let found = analyse(
        "fn f() {
            let (all, _) = mpsc::channel();
            thread::scope(|s| for _ in 0..3 {
                let (one, _) = mpsc::channel();
                s.spawn(|| { all.send(1); one.send(1); });
            });
        }",
    );
    assert_eq!(found.classes(), [(true, false), (false, false)]);
}

#[test]
fn the_channels_of_other_crates_and_removed_code_are_not_sites() {
    let found = analyse(
        "fn f(socket: UdpSocket) {
            let (tx, rx) = futures::channel::mpsc::channel(1);
            tx.send(1); socket.send(b); io::stdout().lock();
            #[cfg(windows)] { let (tx, _) = mpsc::channel(); tx.send(1); }
        }",
    );
    assert_eq!(found.graph, Graph::default());
}

#[test]
fn tokio_s_ends_are_followed_through_awaits_and_subscriptions() {
    let found = analyse(
        "use tokio::sync::{broadcast, oneshot};
        async fn f() {
            let (news, _) = broadcast::channel(1);
            let (reply, answer) = oneshot::channel();
            let mut listener = news.subscribe();
            tokio::spawn(async move { reply.send(1) }); // A
            news.send(2); // B
            tokio::select! {
                _ = answer => {} // X
                _ = listener.recv(), if true => {} // Y
            }
        }",
    );
    assert_eq!(found.pairs(), "AX BY");
}

#[test]
fn the_arms_of_a_selection_are_sites_on_its_line() {
    let found = analyse(
        "use crossbeam_channel::{select, unbounded as open};
        fn f() {
            let (a, b) = (open(),
                open());
            a.0.send(1); // A
            b.0.send(2); // B
            select! { // X
                recv(a.1) -> _ => {}
                recv(b.1) -> m => drop(m),
                default => {}
            }
        }",
    );
    assert_eq!(found.pairs(), "AX BX");
    assert_eq!(found.graph.sites[2].op, Op::TryRecv);
}

#[test]
fn a_flow_keeps_branches_and_loops() {
    let found = analyse(
        "fn f(rx: mpsc::Receiver<u8>, tx: mpsc::Sender<u8>) {
            while let Ok(n) = rx.recv() {
                if n > 0 { tx.send(n); } else { tx.try_send(n); break; }
            }
            tx.send(0);
        }",
    );
    let nodes = &found.graph.flows[0].nodes;
    let edges: Vec<_> = nodes.iter().map(|node| (node.first, Vec::from_iter(node.next.clone()))).collect();
    assert_eq!(edges, [(true, vec![1, 2, 3]), (false, vec![0]), (false, vec![3]), (false, vec![])]);
}
