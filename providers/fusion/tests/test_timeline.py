"""What an agent's steps become in the timeline."""

import math

from client import box, move, step
from harness import InFusion

PLATE = box("plate", (40, 20, 10))


class Timeline(InFusion):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def assert_adds(self, features, *steps):
        """Gives the volume of the last step's result."""
        before, commits = self.person("[len(timeline()), state.commits]")
        receipt = self.server.commit(*steps)
        added = self.person(f"timeline()[{before}:]")
        self.assertEqual(
            [it.removesuffix("Feature") for it in added if it not in ("Sketch", "ConstructionPlane")], features
        )
        self.assertEqual(self.person("state.commits"), commits + 1)
        self.assert_verified(self.server)
        return receipt["entity_states"][-1]["volume"] if receipt.get("entity_states") else None

    def test_makers(self):
        self.assertEqual(self.assert_adds(["Extrude"], box("a", origin=(3, 4, 5))), 1000)
        ring = step("create_torus", name="ring", radius=10, tube_radius=2, axis=[1, 2, 3])
        self.assertAlmostEqual(self.assert_adds(["Revolve"], ring), 80 * math.pi**2, 2)
        square = {"outline": {"polygon": [[-1, -1], [1, -1], [1, 1], [-1, 1]]}}
        path = {"start": [0, 0, 0], "segments": [{"line_to": [0, 0, 10]}, {"line_to": [10, 0, 10]}]}
        self.assertEqual(self.assert_adds(["Sweep"], step("sweep", name="bar", profile=square, path=path)), 80)

    def test_holes_of_one_size_are_one_feature(self):
        self.server.commit(PLATE)
        bored = step(
            "hole", target="plate", at=[[5, 5, 10], [5, 15, 10]], diameter=2, counterbore={"diameter": 4, "depth": 3}
        )
        self.assertAlmostEqual(self.assert_adds(["Hole"], bored), 8000 - 2 * math.pi * (10 + 3 * 3), 2)
        sunk = step("hole", target="plate", at=[[20, 10, 10]], diameter=2, depth=5, countersink={"diameter": 4})
        self.assertAlmostEqual(self.assert_adds(["Hole"], sunk), 8000 - math.pi * (38 + 4 + 7 / 3), 2)

    def test_features_on_a_body_that_has_been_turned(self):
        turn = step("rotate_entity", target="plate", axis_origin=[0, 0, 0], axis=[0, 0, 1], degrees=30)
        for feature, params, volume in [
            ("fillet", {"edges": {"direction": [0, 0, 1]}, "radius": 5}, 8000 - 250 * (4 - math.pi)),
            ("chamfer", {"edges": {"at_max": "z"}, "distance": 3}, 7496),
            ("shell", {"thickness": 2, "open_faces": {"at_max": "z"}}, 3392),
        ]:
            self.server.commit(PLATE, turn)
            self.assertAlmostEqual(
                self.assert_adds([feature.title()], step(feature, target="plate", **params)), volume, 2
            )
            self.assert_adds(["Remove"], step("delete_entity", target="plate"))

    def test_transforms_and_patterns(self):
        self.server.commit(PLATE)
        self.assert_adds(["Move"], move("plate", [50, 0, 0]))
        self.assert_adds(["Scale"], step("scale_entity", target="plate", factors=[2, 1, 1], origin=[0, 0, 0]))
        self.assert_adds(
            ["Mirror", "Remove"], step("mirror_entity", target="plate", plane_point=[0, 0, 0], plane_normal=[1, 0, 0])
        )
        self.assert_adds(["RectangularPattern"], step("linear_array", target="plate", count=3, vector=[0, 0, 30]))
        about = {"target": 1, "axis_origin": [0, 0, 0], "axis": [0, 0, 1]}
        self.assert_adds(["CircularPattern"], step("radial_array", count=3, degrees=90, **about))
        self.assert_adds(["CopyPasteBody", "Move"] * 2, step("radial_array", count=2, degrees=25, **about))

    def test_components_and_materials(self):
        self.server.commit(PLATE, step("set_material", name="oak", color=[181, 136, 84]))
        self.server.commit(step("set_properties", target="plate", material="oak"))
        self.server.commit(step("create_component", targets=["plate"], name="shelf"))
        self.server.commit(step("place_instance", definition="shelf", origin=[0, 0, 300], name="upper"))
        shown = "[(it.component.name, it.isLightBulbOn, it.transform2.asArray()[11]) for it in root()._occurrences]"
        self.assertEqual(self.person(shown), [["shelf", True, 0], ["shelf", True, 30]])
        self.person("tint = body('plate').appearance.appearanceProperties.itemById('opaque_albedo').value\nNone")
        self.assertEqual(self.person("[tint.red, tint.green, tint.blue]"), [181, 136, 84])

    def test_what_it_lacks_is_refused_by_name(self):
        self.server.commit(PLATE, step("group_entities", targets=["plate"], name="set"))
        refusal = self.server.refuses("unsupported_geometry_action", step("scale_entity", target="set", factors=2))
        self.assertIn("no scaled or mirrored groups and instances", refusal["error"]["message"])
