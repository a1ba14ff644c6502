"""The six-leg cycle, with its two free corners optimised, beats both cycles of Beeler's thesis."""

import cycles

engine = {"T_c": 300, "T_h": 500, "V_min": "0.2 L", "V_max": "1 L", "gamma": "5/3", "K": 0.4}
for name in ("lossy-carnot", "heat-loss"):
    print(f"{name}: {cycles.named(name, **engine).value():.6f}")

best = cycles.named("six-leg", **engine).optimise(["V_y", "V_x"])
corners = ", ".join(f"{name} = {best.values[name]:.4e} m^3" for name in ("V_y", "V_x"))
print(f"six-leg: {best.value():.6f}, with {corners}")
