"""A script for `sandbox.agent`, in Claude's place. It learns what people want from its prompt alone."""
# ruff: noqa: F821

import os
from pathlib import Path


def add_test(name, parcels, orders):
    test = f"\n    def test_{name}(self):\n        self.assertEqual(list_orders({parcels}), {orders})\n"
    write("test_orders.py", Path("test_orders.py").read_text() + test)


assert "An order with two parcels" in prompts[0]
if os.environ["STEERSMAN_PHASE"] == "plan":
    way = "Keep their order" if "in which they first appear" in prompt else "Sort them"
    say(f"1. List each order once.\n2. {way}.")
elif "an empty list" in prompt:
    add_test("an_empty_list", [], [])
else:
    way = "dict.fromkeys" if "Keep their order" in prompt else "set"
    write("orders.py", f'def list_orders(parcels):\n    return list({way}(p["order"] for p in parcels))\n')
    add_test("each_is_listed_once", [{"order": 9}, {"order": 7}, {"order": 9}], [9, 7])
    assert "OK" in run("make test")
