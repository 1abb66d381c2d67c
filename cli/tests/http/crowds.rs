//! Many clients at once.

use std::sync::Barrier;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{
    served::{Client, GENERATIONS},
    support::{DOC, Site, close, cube, trial},
};

const CLIENTS: usize = 32;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("no_update_to_a_shared_entity_is_lost", || share_one_entity(5)),
        // Every commit makes the other clients try again, so this takes minutes.
        trial("no_update_is_lost_in_100_moves_each", || share_one_entity(100)).with_ignored_flag(true),
        trial("clients_on_separate_entities_never_conflict", keep_to_separate_entities),
    ]
}

/// Runs `work` for each client at once, on a model with these cubes. Gives the results, and where the cubes end up.
fn together(cubes: &[String], work: impl Fn(usize, &mut Client) -> usize + Sync) -> (Vec<usize>, Vec<Value>) {
    let site = Site::new();
    let served = site.listen(&[]);
    let steps: Vec<_> = cubes.iter().map(|name| cube(name, 0.0)).collect();
    served.client(GENERATIONS[0]).call("execute_transaction", json!({"steps": steps}));
    let clients: Vec<_> = (0..CLIENTS).map(|at| served.client(GENERATIONS[at % 2])).collect();
    let (start, work) = (&Barrier::new(CLIENTS), &work);
    let results = std::thread::scope(|scope| {
        let spawn = |(at, mut client)| {
            scope.spawn(move || {
                start.wait();
                work(at, &mut client)
            })
        };
        let threads: Vec<_> = clients.into_iter().enumerate().map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    site.assert_sound(DOC);
    let mut reader = served.client(GENERATIONS[0]);
    (results, cubes.iter().map(|name| look(&mut reader, name).0).collect())
}

/// A cube's lowest X, and its fingerprint.
fn look(client: &mut Client, name: &str) -> (Value, Value) {
    let mut seen = client.call("get_entity_state", json!({"target": name}));
    (seen["result"]["bounds"]["min"][0].take(), seen["entity_fingerprint"].take())
}

/// The place is absolute, so that without the guard one client would overwrite another's move.
fn move_on_by_one(client: &mut Client, name: &str) -> Value {
    let (x, fingerprint) = look(client, name);
    let matrix = json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x.as_f64().unwrap() + 1.0, 0, 0, 1]);
    let params = json!({"target": name, "matrix": matrix});
    client.attempt("execute_geometry", json!({"action": "transform_entity", "params": params, "if_match": fingerprint}))
}

fn share_one_entity(moves: usize) {
    let (retries, places) = together(&["shared".to_owned()], |_, client| {
        let (mut done, mut retries) = (0, 0);
        while done < moves {
            let receipt = move_on_by_one(client, "shared");
            if receipt["committed"] == true {
                done += 1;
            } else {
                assert_eq!(receipt["error"]["kind"], "stale_entity_state", "{receipt}");
                retries += 1;
            }
        }
        retries
    });
    close(&places[0], (CLIENTS * moves) as f64, 0.0);
    let retries: usize = retries.iter().sum();
    assert!(retries > 0, "the clients never met");
    eprintln!("{} moves took {retries} retries", CLIENTS * moves);
}

fn keep_to_separate_entities() {
    const MOVES: usize = 25;
    let names: Vec<_> = (0..CLIENTS).map(|at| format!("cube-{at}")).collect();
    let (commits, places) = together(&names, |at, client| {
        (0..MOVES).filter(|_| move_on_by_one(client, &names[at])["committed"] == true).count()
    });
    assert_eq!(commits, [MOVES; CLIENTS]);
    places.iter().for_each(|x| close(x, MOVES as f64, 0.0));
}
