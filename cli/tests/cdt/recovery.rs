//! Operation ids.

use serde_json::{Value, json};

use crate::{client::*, support::*};

pub fn operations_replay_across_a_restart(cdt: &mut Cdt, site: &Site) {
    let [kept, undone, unsent] = ["a", "b", "c"].map(|digit| digit.repeat(32));
    let good = with(with(box_request("Cube", [2.0; 3], [0.0; 3]), "if_context", cdt.guard()), "operation_id", &*kept);
    let first = cdt.call("execute_geometry", good.clone());
    let bad = with(box_request("Cube", [1.0; 3], [0.0; 3]), "operation_id", &*undone);
    let refusal = cdt.rollback(Some("already_exists"), "execute_geometry", bad.clone());
    // More than the original's journal holds. Afterwards `bad` would commit if it ran again.
    for _ in 0..130 {
        cdt.call("tag_create", json!({"name": "Filler"}));
    }
    let last = cdt.on("delete_entity", &first["persistent_id"]);
    cdt.server.kill();
    cdt.server = Cdt::start(site).server;

    for (sent, stored) in [(&good, &first), (&bad, &refusal)] {
        let mut replay = with(stored.clone(), "journal_status", "replayed");
        replay["mutation"]["replayed"] = json!(true);
        assert_eq!(cdt.attempt("execute_geometry", sent.clone()), replay);
        cdt.envelope("mutation_id_reuse", "execute_geometry", with(sent.clone(), "unit", "mm"));
    }
    assert_eq!(cdt.ask("document_info")["active_entity_count"], 0);

    cdt.envelope("context_mismatch", "execute_geometry", with(good, "operation_id", &*unsent));
    let mut reconcile = |id: &str, evidence: Value| {
        let reply = cdt.call("reconcile_operation", with(evidence, "operation_id", id));
        json!([reply["journal"], reply["status"], reply["receipt"]])
    };
    assert_eq!(reconcile(&kept, json!({})), json!(["committed", "committed", first]));
    assert_eq!(reconcile(&undone, json!({})), json!(["rolled_back", "rolled_back", refusal]));
    assert_eq!(reconcile(text(&last["mutation"]["id"]), json!({}))[2], last);
    let at = |receipt: &Value| json!({"model_fingerprint": receipt["after"]["model_fingerprint"], "context": receipt["context"]});
    assert_eq!(reconcile(&unsent, json!({"before": at(&last)})), json!(["miss", "not_started", null]));
    assert_eq!(reconcile(&unsent, json!({"before": at(&first)}))[1], "diverged_unknown");
    assert_eq!(reconcile(&unsent, json!({"expect_post": last["after"]}))[1], "committed_but_receipt_lost");
}
