"""Fit a laboratory file: a small Stirling engine, logged with a gauge sensor and saved by a spreadsheet."""

import tempfile
from pathlib import Path

import numpy as np

import cycles
import fitting

DEAD_VOLUME, ATMOSPHERE = 40e-6, 101325.0


def write_sample(path: Path) -> None:
    """Five and a half noisy loops, with a title, a row of units, semicolons and decimal commas."""
    loop = cycles.named("stirling", gas="air", n=0.004, T_c=300, T_h=420, V_min=50e-6, V_max=100e-6).trace(50)
    samples = np.arange(30, 1130) % (len(loop) - 1)
    noise = np.random.default_rng(0).standard_normal((2, len(samples)))
    swept = (loop.V[samples] - DEAD_VOLUME) * 1e6 + 0.05 * noise[0]
    gauge = (loop.P[samples] - ATMOSPHERE) / 1e3 + 0.3 * noise[1]
    rows = [
        f"{0.002 * index:.3f};{V:.2f};{P:.1f}" for index, (V, P) in enumerate(zip(swept, gauge, strict=True))
    ]
    lines = ["Stirling engine", "", "Time;Volume;Pressure", "s;cm³;kPa", *rows, "End of log"]
    path.write_text("\n".join(lines).replace(".", ","), encoding="utf-8")


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "stirling.csv")
    write_sample(path)
    fit = fitting.fit(path, gas="air", V_offset="40 cm3", P_offset="1 atm")

print(fit)
print(f"\nThe generating cycle does {0.004 * 8.314462618 * (420 - 300) * np.log(2):.4f} J a loop.")
print(f"The fitted legs give the efficiency {fit.cycle.value('efficiency'):.4f}.")
