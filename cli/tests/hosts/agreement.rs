//! Seeded random plans, run step by step on both kernels. `SEMLOOP_PLANS` sets how many, and `SEMLOOP_SEED` the first.

use fastrand::Rng;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{support::*, trials};

/// Flat faces lie on a grid, so that they are often flush. Radii lie off it, so that nothing is tangent.
struct Dice(Rng);

impl Dice {
    fn on_grid(&mut self, steps: std::ops::RangeInclusive<i32>) -> f64 {
        5.0 * f64::from(self.0.i32(steps))
    }

    fn point(&mut self) -> [f64; 3] {
        [(); 3].map(|()| self.on_grid(0..=4))
    }

    fn radius(&mut self) -> f64 {
        self.on_grid(0..=1) + 1.3 + 2.4 * self.0.f64()
    }

    fn axis(&mut self) -> [f64; 3] {
        let square = [[0.0, 0.0, 1.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0], [0.0, -1.0, 0.0]];
        if self.0.u8(..4) > 0 { square[self.0.usize(..4)] } else { [(); 3].map(|()| self.0.f64() - 0.4) }
    }

    fn profile(&mut self) -> Value {
        let (x, y) = (self.on_grid(2..=4), self.on_grid(2..=4));
        let outline = match self.0.u8(..3) {
            0 => json!({"polygon": [[5, 0], [5.0 + x, 0], [5.0 + x, 5], [10, y], [5, y]]}),
            1 => json!({"rectangle": {"min": [5, 0], "max": [5.0 + x, y], "corner_radius": 3.3}}),
            _ => json!({"slot": {"from": [10, 5], "to": [x + 5.0, y], "width": 7.3}}),
        };
        json!({"plane": {"origin": self.point()}, "outline": outline})
    }

    fn maker(&mut self) -> (&'static str, Value) {
        let (at, axis, radius, height) = (self.point(), self.axis(), self.radius(), self.on_grid(2..=6));
        match self.0.u8(..9) {
            0..=2 => {
                ("create_box", json!({"origin": at, "dimensions": [height, self.on_grid(1..=6), self.on_grid(1..=6)]}))
            }
            3 => ("create_cylinder", json!({"origin": at, "axis": axis, "radius": radius, "height": height})),
            4 => (
                "create_cone",
                json!({"origin": at, "axis": axis, "radius": radius, "top_radius": self.radius(), "height": height}),
            ),
            5 => ("create_sphere", json!({"center": at, "radius": radius + 5.0})),
            6 => ("create_torus", json!({"center": at, "axis": axis, "radius": 10, "tube_radius": radius % 5.0})),
            7 => (
                "extrude",
                json!({"profile": self.profile(), "distance": height, "taper_degrees": 3 * self.0.i32(-1..=1)}),
            ),
            _ => {
                let profile = self.profile();
                let degrees = [360, 90, 200][self.0.usize(..3)];
                (
                    "revolve",
                    json!({"axis_origin": profile["plane"]["origin"], "axis": [0, 1, 0], "profile": profile, "degrees": degrees}),
                )
            }
        }
    }

    fn feature(&mut self) -> Value {
        let (size, side) = (0.7 + 2.6 * self.0.f64(), ["x", "y", "z"][self.0.usize(..3)]);
        let near = [(); 3].map(|()| 40.0 * self.0.f64() - 5.0);
        let edges = [
            json!({"near": near}),
            json!({"direction": [0, 0, 1]}),
            json!({"at_max": side}),
            json!({"convex": false}),
            json!({}),
        ];
        let (edges, face) = (&edges[self.0.usize(..5)], json!({"near": near, "type": "plane"}));
        let (action, mut params) = match self.0.u8(..11) {
            0..=2 => ("fillet", json!({"edges": edges, "radius": size})),
            3..=5 => ("chamfer", json!({"edges": edges, "distance": size})),
            6 | 7 => {
                ("shell", json!({"thickness": size, "open_faces": self.0.bool().then(|| json!({"at_max": side}))}))
            }
            8 => ("draft", json!({"faces": face, "degrees": 2.0 * size, "neutral_plane": {"origin": [0, 0, 10]}})),
            9 => ("offset_faces", json!({"faces": face, "distance": 2.0 * size - 4.0})),
            _ => ("delete_faces", json!({"faces": {"near": near, "type": "cylinder"}})),
        };
        params["target"] = json!("part");
        step(action, params)
    }

    /// The features that come down to booleans.
    fn construction(&mut self) -> Value {
        let (at, radius, operation) = (self.point(), self.radius() % 5.0, ["union", "difference"][self.0.usize(..2)]);
        let (plane, disc) =
            (json!({"origin": at, "normal": self.axis()}), json!({"circle": {"center": [0, 0], "radius": radius}}));
        let from_start = |by: [f64; 3]| [0, 1, 2].map(|axis| at[axis] + by[axis]);
        let (action, mut params) = match self.0.u8(..6) {
            0 => ("split", json!({"plane": plane, "keep": (["above", "below"][self.0.usize(..2)])})),
            1 => ("mirror_join", json!({"plane": plane})),
            2 => {
                let pattern = json!({"rectangular": {"steps": [[5, 5, 0]], "counts": [2]}});
                ("hole", json!({"at": [[at[0] + 2.6, at[1] + 2.6, 100]], "thread": "M4", "pattern": pattern}))
            }
            3 => {
                let bend = json!({"arc_to": from_start([10.0, 0.0, 20.0]), "via": from_start([4.0, 0.0, 18.0])});
                let path = json!({"start": at, "segments": [{"line_to": from_start([0.0, 0.0, 10.0])}, bend]});
                ("sweep", json!({"operation": operation, "profile": {"outline": disc}, "path": path}))
            }
            4 => {
                let square =
                    json!({"plane": {"origin": at}, "outline": {"rectangle": {"min": [-6, -4], "max": [6, 4]}}});
                let top = json!({"plane": {"origin": from_start([2.0, 1.0, 17.0])}, "outline": disc});
                ("loft", json!({"operation": operation, "profiles": [square, top]}))
            }
            _ => (
                "extrude",
                json!({"operation": "difference", "profile": {"plane": plane, "outline": disc}, "distance": "through"}),
            ),
        };
        params["target"] = json!("part");
        json!({"action": action, "params": params, "expect": {"solids": {"min": 1}}})
    }

    fn edit(&mut self) -> Value {
        let (action, mut params) = match self.0.u8(..12) {
            0 => ("move_entity", json!({"vector": [self.on_grid(-1..=1), self.on_grid(-1..=1), 0]})),
            1 => (
                "rotate_entity",
                json!({"axis_origin": [15, 15, 15], "axis": self.axis(), "degrees": ([90, 37][self.0.usize(..2)])}),
            ),
            2 => ("mirror_entity", json!({"plane_point": [15, 15, 15], "plane_normal": self.axis()})),
            3 => ("scale_entity", json!({"factors": 1.5, "origin": [15, 15, 15]})),
            4 | 5 => {
                let at = [[self.on_grid(1..=5), self.on_grid(1..=5), 100.0]];
                ("hole", json!({"at": at, "diameter": self.radius() % 5.0 * 2.0}))
            }
            _ => {
                let (action, mut params) = self.maker();
                params["operation"] =
                    json!(["union", "union", "difference", "difference", "intersect"][self.0.usize(..5)]);
                (action, params)
            }
        };
        params["target"] = json!("part");
        json!({"action": action, "params": params, "expect": {"solids": {"min": 1}}})
    }
}

/// How two receipts disagree, if they do.
fn disagreement(faceted: &Value, exact: &Value) -> Option<String> {
    if faceted["error"]["kind"] != exact["error"]["kind"] {
        return Some(format!("builtin: {}; build123d: {}", faceted["error"], exact["error"]));
    }
    let [one, two] = [faceted, exact].map(|receipt| &receipt["entity_states"][0]);
    let differs = |path: &str, accuracy: &str| {
        let [a, b] = [one, two].map(|state| state.pointer(path).and_then(Value::as_f64).unwrap_or(0.0));
        let allowed: f64 = [one, two].iter().filter_map(|state| state["accuracy"][accuracy].as_f64()).sum();
        ((a - b).abs() > allowed + 1e-6 * a.abs().max(1.0)).then(|| format!("{path} is {a} and {b}, ± {allowed}"))
    };
    let mut corners =
        ["min", "max"].into_iter().flat_map(|side| (0..3).map(move |axis| format!("/bounds/{side}/{axis}")));
    differs("/volume", "volume")
        .or_else(|| differs("/solids", ""))
        .or_else(|| corners.find_map(|path| differs(&path, "length")))
}

fn random_plans_agree_on_both_kernels() {
    compare(|dice| dice.edit(), false);
}

/// Either kernel may refuse a feature that the other can make, but they never commit different shapes.
fn random_features_agree_on_both_kernels_or_are_refused() {
    compare(
        |dice| match dice.0.u8(..4) {
            0 => dice.edit(),
            1 => dice.construction(),
            _ => dice.feature(),
        },
        true,
    );
}

fn compare(next_step: fn(&mut Dice) -> Value, may_refuse: bool) {
    let setting = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, plans) = (setting("SEMLOOP_SEED", 1), setting("SEMLOOP_PLANS", 25));
    let sites = [Site::new(), Site::new()];
    let mut servers = [sites[0].serve(), sites[1].serve_exact()];
    let (mut faults, mut committed, mut refused, mut one_sided) = (Vec::new(), 0, 0, 0);
    for seed in first..first + plans {
        let mut dice = Dice(Rng::with_seed(seed));
        let (action, mut params) = dice.maker();
        params["name"] = json!("part");
        let steps: Vec<Value> =
            [step(action, params)].into_iter().chain((0..6).map(|_| next_step(&mut dice))).collect();
        for (at, step) in steps.iter().enumerate() {
            let foreseen = servers[1].attempt("execute_transaction", json!({"steps": [step], "dry_run": true}));
            let refuses = |receipt: &Value| !receipt["error"].is_null();
            if may_refuse
                && refuses(&foreseen)
                    != refuses(&servers[0].attempt("execute_transaction", json!({"steps": [step], "dry_run": true})))
            {
                one_sided += 1;
                continue;
            }
            let [faceted, exact] =
                servers.each_mut().map(|it| it.attempt("execute_transaction", json!({"steps": [step]})));
            let unforeseen =
                (foreseen["model"]["after"] != exact["model"]["after"]).then(|| "the dry run differs".to_owned());
            if let Some(fault) =
                disagreement(&faceted, &exact).filter(|_| !(may_refuse && refuses(&exact))).or(unforeseen)
            {
                faults.push(format!("seed {seed}, step {}: {fault}\n  {}", at + 1, json!(steps[..=at])));
                break;
            }
            *if exact["committed"] == true { &mut committed } else { &mut refused } += 1;
        }
        for server in &mut servers {
            assert_eq!(server.query("verify", json!({}))["matches"], true, "seed {seed}");
            server.call("restore", json!({"to": 0}));
        }
    }
    println!(
        "{plans} plans: both committed {committed} steps, both refused {refused}, one refused {one_sided}, {} plans disagreed",
        faults.len()
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(committed > 2 * plans);
}

pub fn trials() -> Vec<Trial> {
    trials![random_plans_agree_on_both_kernels, random_features_agree_on_both_kernels_or_are_refused]
}
