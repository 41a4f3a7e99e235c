"""The paper's evaluation (§IV), scaled to two cores. docs/figures.md gives the method.

`workloads` names the cameras, whose `footage` is played in a `timed` run to Gecko (`cluster`, `pod`)
or to the `baselines` (`worker`, `gate`), on three `nodes`. `results` scores the `journal` of each
run, and `tables` and `plots` show it.
"""

from tests.harness.data import ROOT

HOME = ROOT / "build/evaluation"
