"""Fit an agent's loop blind, from V, P and T alone, and derive the efficiency of what was found."""

import discovery
import fitting

best = discovery.optimum("heat-loss", dV="200 mL")
fit = fitting.fit(best.loop.trace)
print(fit)

cycle = fit.cycle
print(f"\nSymbols: {', '.join(cycle.values)}")
print(f"Efficiency of the fitted equations: {cycle.value():.10f}")
print(f"Efficiency of the engine's loop:    {best.efficiency:.10f}")
