"""A cycle of one's own: a triangle, on whose slope the heat changes sign."""

import cycles
from cycles import Cycle, Leg

triangle = Cycle(
    "triangle",
    cycles.substance("monatomic"),
    start={"P": "P_0", "V": "V_0"},
    legs=[
        Leg("isochoric", to={"P": "2*P_0"}),
        Leg("linear", to={"P": "P_0", "V": "2*V_0"}),
        Leg("isobaric"),
    ],
)
print("efficiency:", triangle.efficiency)
print(cycles.derive(triangle, working=True, P_0="1 bar", V_0="1 L", n=0.04))
