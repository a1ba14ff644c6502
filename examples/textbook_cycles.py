"""Derive textbook cycles, and compare two of them."""

import cycles

for name in ("carnot", "otto", "diesel", "brayton"):
    print(f"{name}: {cycles.as_text(cycles.named(name).efficiency)}")

otto = cycles.named("otto", gamma=1.4, r=10, T_c=300, T_h=2000)
diesel = cycles.named("diesel", gamma=1.4, r=18)
cut_offs = [1.5, 2, 3, 4]
print(f"Otto, compressing tenfold: {otto.value():.4f}")
print(
    f"Diesel, compressing 18-fold, with cut-off ratios {cut_offs}: {diesel.function()(r_c=cut_offs).round(4)}"
)

equal = cycles.crossing(otto, diesel, "r_c", between=(1.1, 6))
print(f"The two are equally efficient at a cut-off ratio of {equal:.3f}")
